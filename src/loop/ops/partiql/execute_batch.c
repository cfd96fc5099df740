/* A batch of PartiQL statements, one request after another.
 *
 *     sending --reply--> sending the next 25, until none is left
 *        ^        '--some were throttled--> waiting --.
 *        '--------------------------------------------' */
#include "codec/command/command.h"
#include "loop/ops/failed_item.h"
#include "loop/ops/partiql/execute.h"

enum { MAX_STATEMENTS = 25, MAX_STALLS = 8 };

typedef struct {
    dyna_statement_list_t list;
    dyna_capacity_mode_t capacity;
    size_t next;                    /* the first statement that no request has held */
    size_t current[MAX_STATEMENTS]; /* those of the current request */
    size_t current_count;
} progress_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    progress_t progress;
    dyna_statement_result_t *results;
    unsigned stalls; /* requests in a row of which all was throttled */
    dyna_failed_item_t failed_item;
    bool sending;
    bool repeated; /* the current statements were in an attempt that went unanswered */
} batch_t;

static void take_next(progress_t *progress) {
    progress->current_count = 0;
    while (progress->current_count < MAX_STATEMENTS && progress->next < progress->list.count)
        progress->current[progress->current_count++] = progress->next++;
}

static dyna_code_t write_request(const progress_t *progress, dyna_buf_t *body) {
    body->len = 0;
    return dyna_statements_batch_body(body, &progress->list, progress->current, progress->current_count,
                                      progress->capacity);
}

static void mark_unanswered(batch_t *batch) {
    for (size_t i = 0; !batch->progress.list.reads && i < batch->progress.current_count; i++)
        batch->results[batch->progress.current[i]] =
            (dyna_statement_result_t){.code = DYNA_E_OUTCOME_UNKNOWN};
}

static void end_incomplete(batch_t *batch, const dyna_error_t *cause) {
    dyna_fault_t fault;
    dyna_fault_copy(&fault, cause);
    fault.error.cause = fault.error.code;
    dyna_task_end(&batch->task, dyna_fault_reword(&fault, DYNA_E_BATCH_INCOMPLETE,
                                                  "the batch is incomplete: %s", fault.message));
}

static void finish(batch_t *batch) {
    size_t failures = 0, first = 0;
    for (size_t i = batch->progress.list.count; i-- > 0;)
        if (batch->results[i].code != DYNA_OK) failures++, first = i;
    if (!failures) {
        dyna_task_end(&batch->task, NULL);
        return;
    }
    dyna_fault_t fault;
    dyna_code_t code = batch->results[first].code;
    dyna_fault_set(&fault, code,
                   "%zu of %zu statements did not succeed, the first being statement %zu with %s", failures,
                   batch->progress.list.count, first + 1, dyna_code_name(code));
    DYNA_FAULT_TEXT(fault.operation, batch->request.operation);
    DYNA_FAULT_TEXT(fault.service_code, batch->results[first].service_code);
    fault.error.transient = code == DYNA_E_THROTTLED;
    end_incomplete(batch, &fault.error);
}

static dyna_code_t write_current(batch_t *batch) {
    DYNA_TRY(write_request(&batch->progress, &batch->request.body));
    if (batch->failed_item == DYNA_FAILED_ITEM_ON_TRIAL)
        dyna_command_omit_failed_item(&batch->request.body);
    else
        dyna_failed_item_prepare(&batch->failed_item, &batch->request);
    return DYNA_OK;
}

static void send_current(dyna_task_t *task) {
    batch_t *batch = (batch_t *)task;
    assert(!batch->sending);
    if (!batch->progress.current_count) {
        take_next(&batch->progress);
        batch->repeated = false;
    }
    if (!batch->progress.current_count) {
        finish(batch);
        return;
    }
    batch->sending = write_current(batch) == DYNA_OK && dyna_request_send(&batch->request) == DYNA_OK;
    if (!batch->sending) end_incomplete(batch, dyna_last_error());
}

/* Records each answer. The throttled statements are kept for the next request, and so are those that may have
 * been denied only for asking for their failed item. */
static dyna_code_t read_answers(batch_t *batch, dyna_node_t reply) {
    progress_t *progress = &batch->progress;
    dyna_statements_result_t *result = batch->task.result;
    dyna_node_t answers = dyna_node_get(reply, "Responses");
    size_t i = 0, kept = 0;
    bool on_trial = batch->failed_item == DYNA_FAILED_ITEM_ON_TRIAL, denied = false;
    mark_unanswered(batch);
    DYNA_TRY(dyna_statements_answered(answers, progress->current_count));
    DYNA_EACH_ELEMENT (answer, answers) {
        size_t position = progress->current[i++];
        dyna_statement_result_t own;
        DYNA_TRY(dyna_statement_result_read(&own, dyna_node_get(answer, "Error"),
                                            dyna_node_get(answer, "Item"),
                                            progress->list.items[position].whole_items, batch->task.arena));
        bool tries_again = own.code == DYNA_E_THROTTLED;
        if (own.code == DYNA_E_ACCESS_DENIED) {
            denied = true;
            dyna_failed_item_try_without(&batch->failed_item, &batch->request);
            tries_again = !on_trial && batch->failed_item == DYNA_FAILED_ITEM_ON_TRIAL;
        }
        if (tries_again) progress->current[kept++] = position;
        /* A refusal says nothing of the unanswered attempt, which may be its very cause. */
        if (own.code != DYNA_OK && !progress->list.reads && (own.code == DYNA_E_SERVER || batch->repeated))
            own.code = DYNA_E_OUTCOME_UNKNOWN;
        batch->results[position] = own;
    }
    if (on_trial) dyna_failed_item_end_trial(&batch->failed_item, &batch->request, denied);
    batch->stalls = kept == progress->current_count ? batch->stalls + 1 : 0;
    progress->current_count = kept;
    return dyna_capacity_add(&result->capacity, reply, batch->task.arena);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    batch_t *batch = (batch_t *)request->task;
    assert(batch->sending);
    batch->sending = false;
    batch->repeated |= reply->repeated;
    if (reply->fault) {
        const dyna_error_t *error = &reply->fault->error;
        if (dyna_failed_item_denied(error) && dyna_failed_item_try_without(&batch->failed_item, request)) {
            send_current(&batch->task);
            return;
        }
        if (error->maybe_applied) mark_unanswered(batch);
        end_incomplete(batch, error);
    } else if (read_answers(batch, reply->json) != DYNA_OK) {
        end_incomplete(batch, dyna_last_error());
    } else if (batch->stalls >= MAX_STALLS) {
        finish(batch);
    } else if (batch->progress.current_count) {
        dyna_task_wait(&batch->task, dyna_client_throttle_wait(batch->task.client, batch->stalls),
                       send_current);
    } else {
        send_current(&batch->task);
    }
}

static void abort_batch(dyna_task_t *task, const dyna_error_t *why) {
    if (((batch_t *)task)->sending && why->maybe_applied) mark_unanswered((batch_t *)task);
    dyna_task_end(task, why);
}

static void dispose(dyna_task_t *task) { dyna_request_free(&((batch_t *)task)->request); }

static const dyna_task_type_t batch_type = {.size = sizeof(batch_t),
                                            .result_size = sizeof(dyna_statements_result_t),
                                            .start = send_current,
                                            .abort = abort_batch,
                                            .dispose = dispose};

static dyna_code_t encode(progress_t *progress, const dyna_statement_t *statements, size_t count,
                          const dyna_execute_batch_opts_t *opts, dyna_arena_t *arena) {
    progress->capacity = opts ? opts->capacity : DYNA_CAPACITY_NONE;
    return dyna_statements_encode(&progress->list, statements, count, opts && opts->consistent, arena);
}

static dyna_code_t prepare(batch_t *batch, const dyna_execute_batch_opts_t *opts) {
    size_t count = batch->progress.list.count;
    dyna_request_init(&batch->request, &batch->task, dyna_s("BatchExecuteStatement"), on_reply);
    batch->request.arena = batch->task.arena;
    batch->request.effect = dyna_statement_effect(batch->progress.list.reads, opts && opts->repeatable);
    if (count && !(batch->results = dyna_arena_alloc(batch->task.arena, count, sizeof *batch->results)))
        return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) batch->results[i].code = DYNA_E_BATCH_INCOMPLETE;
    *(dyna_statements_result_t *)batch->task.result =
        (dyna_statements_result_t){.statements = batch->results, .count = count};
    return DYNA_OK;
}

static dyna_code_t start(dyna_client_t *client, const dyna_statement_t *statements, size_t count,
                         const dyna_execute_batch_opts_t *opts, dyna_sink_t sink) {
    batch_t *batch = dyna_task_new(client, &batch_type, opts ? &opts->call : NULL, sink);
    if (!batch) return dyna_last_error()->code;
    dyna_code_t code = encode(&batch->progress, statements, count, opts, batch->task.arena);
    return dyna_task_start(&batch->task, code == DYNA_OK ? prepare(batch, opts) : code);
}

dyna_code_t dyna_execute_batch(dyna_client_t *client, const dyna_statement_t *statements, size_t count,
                               const dyna_execute_batch_opts_t *opts, dyna_statements_cb callback,
                               void *ctx) {
    return start(client, statements, count, opts, dyna_statements_sink(callback, ctx));
}

dyna_statements_future_t dyna_execute_batch_future(dyna_client_t *client, const dyna_statement_t *statements,
                                                   size_t count, const dyna_execute_batch_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_statements_future_t){
        dyna_future_started(future, start(client, statements, count, opts, dyna_future_sink(future)))};
}

dyna_code_t dyna_execute_batch_render(const dyna_statement_t *statements, size_t count,
                                      const dyna_execute_batch_opts_t *opts, dyna_arena_t *arena,
                                      dyna_str_t *json) {
    progress_t progress = {0};
    dyna_buf_t body = {0};
    *json = dyna_s(NULL);
    DYNA_TRY(encode(&progress, statements, count, opts, arena));
    take_next(&progress);
    return count ? dyna_json_finish(&body, write_request(&progress, &body), arena, json) : DYNA_OK;
}
