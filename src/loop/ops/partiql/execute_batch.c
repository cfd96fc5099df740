/* A batch of PartiQL statements, one request after another.
 *
 *     sending --reply--> sending the next 25, until none is left
 *        ^        '--some were throttled--> waiting --.
 *        '--------------------------------------------' */
#include "codec/command/command.h"
#include "loop/ops/partiql/execute.h"

enum { MAX_STATEMENTS = 25, MAX_STALLS = 8 };

typedef struct {
    dyna_statement_list_t list;
    dyna_capacity_mode_t capacity;
    size_t next;                   /* the first statement that was never loaded */
    size_t loaded[MAX_STATEMENTS]; /* those of the current request */
    size_t loaded_count;
} load_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    load_t load;
    dyna_statement_result_t *results;
    unsigned stalls; /* requests in a row of which all was throttled */
    bool sending;
    bool repeated; /* the loaded statements were in an attempt that went unanswered */
} batch_t;

static void load_next(load_t *load) {
    load->loaded_count = 0;
    while (load->loaded_count < MAX_STATEMENTS && load->next < load->list.count)
        load->loaded[load->loaded_count++] = load->next++;
}

static dyna_code_t write_request(const load_t *load, dyna_buf_t *body) {
    body->len = 0;
    DYNA_BUF_LITERAL(body, "{\"Statements\":[");
    for (size_t i = 0; i < load->loaded_count; i++) {
        dyna_json_comma(body);
        dyna_buf_str(body, load->list.items[load->loaded[i]].json);
    }
    dyna_buf_char(body, ']');
    DYNA_TRY(dyna_command_reports(body, load->capacity, false));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

static void mark_unanswered(batch_t *batch) {
    for (size_t i = 0; !batch->load.list.reads && i < batch->load.loaded_count; i++)
        batch->results[batch->load.loaded[i]] = (dyna_statement_result_t){.code = DYNA_E_OUTCOME_UNKNOWN};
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
    for (size_t i = batch->load.list.count; i-- > 0;)
        if (batch->results[i].code != DYNA_OK) failures++, first = i;
    if (!failures) {
        dyna_task_end(&batch->task, NULL);
        return;
    }
    dyna_fault_t fault;
    dyna_code_t code = batch->results[first].code;
    dyna_fault_set(&fault, code,
                   "%zu of %zu statements did not succeed, the first being statement %zu with %s", failures,
                   batch->load.list.count, first + 1, dyna_code_name(code));
    DYNA_FAULT_TEXT(fault.operation, batch->request.operation);
    DYNA_FAULT_TEXT(fault.service_code, batch->results[first].service_code);
    fault.error.transient = code == DYNA_E_THROTTLED;
    end_incomplete(batch, &fault.error);
}

static void send_load(dyna_task_t *task) {
    batch_t *batch = (batch_t *)task;
    if (!batch->load.loaded_count) {
        load_next(&batch->load);
        batch->repeated = false;
    }
    if (!batch->load.loaded_count) {
        finish(batch);
        return;
    }
    batch->sending = write_request(&batch->load, &batch->request.body) == DYNA_OK &&
                     dyna_request_send(&batch->request) == DYNA_OK;
    if (!batch->sending) end_incomplete(batch, dyna_last_error());
}

/* Records each answer, and leaves the throttled statements loaded. */
static dyna_code_t read_answers(batch_t *batch, dyna_node_t reply) {
    load_t *load = &batch->load;
    dyna_statements_result_t *result = batch->task.result;
    dyna_node_t answers = dyna_node_get(reply, "Responses");
    size_t i = 0, throttled = 0;
    mark_unanswered(batch);
    DYNA_TRY(dyna_statements_answered(answers, load->loaded_count));
    DYNA_EACH_ELEMENT (answer, answers) {
        size_t position = load->loaded[i++];
        dyna_statement_result_t own;
        DYNA_TRY(dyna_statement_result_read(&own, dyna_node_get(answer, "Error"),
                                            dyna_node_get(answer, "Item"),
                                            load->list.items[position].whole_items, batch->task.arena));
        if (own.code == DYNA_E_THROTTLED) load->loaded[throttled++] = position;
        /* A refusal says nothing of the unanswered attempt, which may be its very cause. */
        if (own.code != DYNA_OK && !load->list.reads && (own.code == DYNA_E_SERVER || batch->repeated))
            own.code = DYNA_E_OUTCOME_UNKNOWN;
        batch->results[position] = own;
    }
    batch->stalls = throttled == load->loaded_count ? batch->stalls + 1 : 0;
    load->loaded_count = throttled;
    return dyna_capacity_add(&result->capacity, reply, batch->task.arena);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    batch_t *batch = (batch_t *)request->task;
    batch->sending = false;
    batch->repeated |= reply->repeated;
    if (reply->fault) {
        if (reply->fault->error.maybe_applied) mark_unanswered(batch);
        end_incomplete(batch, &reply->fault->error);
    } else if (read_answers(batch, reply->json) != DYNA_OK) {
        end_incomplete(batch, dyna_last_error());
    } else if (batch->stalls >= MAX_STALLS) {
        finish(batch);
    } else if (batch->load.loaded_count) {
        dyna_task_wait(&batch->task, dyna_client_throttle_wait(batch->task.client, batch->stalls), send_load);
    } else {
        send_load(&batch->task);
    }
}

static void abort_batch(dyna_task_t *task, const dyna_error_t *why) {
    if (((batch_t *)task)->sending && why->maybe_applied) mark_unanswered((batch_t *)task);
    dyna_task_end(task, why);
}

static void dispose(dyna_task_t *task) { dyna_request_free(&((batch_t *)task)->request); }

static const dyna_task_type_t batch_type = {.size = sizeof(batch_t),
                                            .result_size = sizeof(dyna_statements_result_t),
                                            .start = send_load,
                                            .abort = abort_batch,
                                            .dispose = dispose};

static dyna_code_t encode(load_t *load, const dyna_statement_t *statements, size_t count,
                          const dyna_execute_batch_opts_t *opts, dyna_arena_t *arena) {
    load->capacity = opts ? opts->capacity : DYNA_CAPACITY_NONE;
    return dyna_statements_encode(&load->list, statements, count, opts && opts->consistent, arena);
}

static dyna_code_t prepare(batch_t *batch, const dyna_execute_batch_opts_t *opts) {
    size_t count = batch->load.list.count;
    dyna_request_init(&batch->request, &batch->task, dyna_s("BatchExecuteStatement"), on_reply);
    batch->request.arena = batch->task.arena;
    batch->request.effect = dyna_statement_effect(batch->load.list.reads, opts && opts->repeatable);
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
    dyna_code_t code = encode(&batch->load, statements, count, opts, batch->task.arena);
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
    load_t load = {0};
    dyna_buf_t body = {0};
    *json = dyna_s(NULL);
    DYNA_TRY(encode(&load, statements, count, opts, arena));
    load_next(&load);
    return count ? dyna_json_finish(&body, write_request(&load, &body), arena, json) : DYNA_OK;
}
