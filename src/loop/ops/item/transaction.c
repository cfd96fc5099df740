/* Transactions: a builder that encodes each step as it comes, and the task that sends them. Its states:
 *   sending   The transaction is under way. Its reply ends the task, but for one case:
 *   reading   A step's condition failed, and the server did not send the item that would tell why.
 *             Gets do, one step after another.
 * From either, a transaction that failed only for meeting a NULL goes back to sending: see
 * codec/command/null_resend.h. */
#include "codec/command/transaction.h"
#include "codec/command/get.h"
#include "codec/command/null_resend.h"
#include "loop/ops/command.h"
#include "loop/ops/failed_item.h"

typedef struct step {
    struct step *next;
    const char *verb;
    dyna_str_t table;
    dyna_write_plan_t write;
    dyna_get_plan_t get;
    dyna_str_t key_names[2];      /* of a put that has a condition */
    dyna_guard_failure_t failure; /* after a cancellation */
    bool rewritten;               /* it met a NULL, and now suits its item */
    bool needs_item;              /* its condition failed, and its item has yet to be read */
} step_t;

struct dyna_tx {
    dyna_client_t *client;
    dyna_arena_t *arena; /* holds this struct and its steps */
    dyna_buf_t body;
    step_t *first, **end;
    uint32_t count;
    dyna_timestamp_t as_of; /* if set, decides what has expired */
    bool writes;
    bool holds_clock; /* a step holds the time at which it was added */
    dyna_code_t code; /* the first thing wrong with it */
    const char *problem;
};

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    dyna_tx_t *tx;
    dyna_failed_item_t failed_item;
    bool own_token; /* the caller's, under which each request must be the same */

    /* After a cancellation. */
    dyna_fault_t *cancellation;
    dyna_step_result_t *results;
    dyna_request_t read;
    step_t *step;    /* the next to look at, or the one that is being read */
    size_t position; /* of that step */
} send_t;

DYNA_DEFINE_SINK(tx_sink, dyna_tx_result_t)

/* ---- Building ---- */

dyna_tx_t *dyna_tx_new(dyna_client_t *client) {
    dyna_pool_t *pool = client ? dyna_client_pool(client) : NULL;
    dyna_arena_t *arena = dyna_arena_from(pool, sizeof(dyna_tx_t) + 4 * sizeof(step_t));
    if (!arena) return NULL;
    dyna_tx_t *tx = dyna_arena_take(arena, sizeof *tx);
    *tx = (dyna_tx_t){.client = client, .arena = arena, .body.pool = pool, .end = &tx->first};
    dyna_tx_open(&tx->body);
    return tx;
}

void dyna_tx_free(dyna_tx_t *tx) {
    if (!tx) return;
    dyna_buf_free(&tx->body);
    dyna_arena_free(tx->arena);
}

static dyna_code_t refuse(const char *problem) {
    dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s", problem);
    return DYNA_E_INVALID_ARGUMENT;
}

void dyna_tx_as_of(dyna_tx_t *tx, dyna_timestamp_t time) {
    if (!tx || tx->code != DYNA_OK) return;
    tx->as_of = time;
    if (time.set && !tx->count) return;
    tx->code = DYNA_E_INVALID_ARGUMENT;
    tx->problem = "dyna_tx_as_of takes a time that is set, and comes before the first step";
}

static dyna_code_t begin_step(dyna_tx_t *tx, const dyna_table_t *table, const char *verb, bool writes,
                              step_t **step) {
    DYNA_TRY(dyna_table_check(table));
    if (tx->count == DYNA_MAX_TX_STEPS) return refuse("a transaction takes at most 100 steps");
    if (tx->count && writes != tx->writes) return refuse("gets and writes do not mix in one transaction");
    if (table->client != tx->client) return refuse("its table belongs to another client");
    *step = dyna_arena_alloc(tx->arena, 1, sizeof **step);
    if (!*step) return DYNA_E_NO_MEMORY;
    (*step)->verb = verb;
    (*step)->table = dyna_arena_str(tx->arena, table->name);
    *tx->end = *step;
    tx->end = &(*step)->next;
    tx->writes = writes;
    dyna_json_comma(&tx->body);
    return (*step)->table.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_step_t end_step(dyna_tx_t *tx, const char *verb, dyna_code_t encoded) {
    if (encoded == DYNA_OK) return (dyna_step_t){++tx->count};
    tx->code = encoded;
    tx->problem =
        dyna_arena_printf(tx->arena, "step %u (%s): %s", tx->count + 1, verb, dyna_last_error()->message).ptr;
    return (dyna_step_t){0};
}

static bool has_call_options(const dyna_call_opts_t *call) {
    return call->timeout_ms || call->max_attempts || call->op || call->trace || call->parent.client;
}

static dyna_code_t add_write(dyna_tx_t *tx, const dyna_write_t *write) {
    const dyna_write_opts_t *opts = write->opts;
    step_t *step;
    if (opts->returns) return refuse("a transaction returns no items, so a step takes no .returns");
    if (opts->exactly_once || opts->repeatable || opts->capacity || opts->metrics ||
        has_call_options(&opts->call))
        return refuse(".exactly_once, .repeatable, .capacity, .metrics and .call are not for a step, but for "
                      "its transaction");
    DYNA_TRY(begin_step(tx, write->table, dyna_write_step_name(write->kind), true, &step));
    int64_t now_ms = tx->as_of.set ? dyna_timestamp_to_unix_ms(tx->as_of) : dyna_command_time(write);
    DYNA_TRY(dyna_write_step(&tx->body, write, now_ms, tx->arena, &step->write));
    tx->holds_clock |= !tx->as_of.set && step->write.guards.checks_expiry && step->write.guards.written;
    bool puts = strcmp(step->verb, "Put") == 0;
    return puts && step->write.guards.written
               ? dyna_command_key_names(write->table, tx->arena, step->key_names)
               : DYNA_OK;
}

dyna_step_t dyna_tx_add_write(dyna_tx_t *tx, dyna_write_kind_t kind, const dyna_table_t *table,
                              const void *subject, const void *opts) {
    if (!tx || tx->code != DYNA_OK) return (dyna_step_t){0};
    dyna_write_t write = dyna_write_of(kind, table, subject, opts);
    return end_step(tx, dyna_write_step_name(kind), add_write(tx, &write));
}

static dyna_code_t add_get(dyna_tx_t *tx, const dyna_table_t *table, const void *key,
                           const dyna_get_opts_t *opts) {
    step_t *step;
    if (opts && (opts->capacity || has_call_options(&opts->call)))
        return refuse(".capacity and .call are not for a step, but for its transaction");
    DYNA_TRY(begin_step(tx, table, "Get", false, &step));
    return dyna_get_step(&tx->body, table, key, opts, tx->arena, &step->get);
}

dyna_step_t dyna_tx_add_get(dyna_tx_t *tx, const dyna_table_t *table, const void *key, const void *opts) {
    if (!tx || tx->code != DYNA_OK) return (dyna_step_t){0};
    return end_step(tx, "Get", add_get(tx, table, key, opts));
}

static dyna_code_t check_built(const dyna_tx_t *tx, const dyna_tx_opts_t *opts) {
    if (!tx || (tx->code != DYNA_OK && !tx->problem)) return dyna_fail_no_memory();
    if (tx->code != DYNA_OK) return dyna_fail(tx->code, "%s", tx->problem);
    if (opts->token && tx->holds_clock)
        return refuse(
            "a step tests a time to live against the clock, so a later request under this .token would "
            "differ: fix the time with dyna_tx_as_of, or give the step .include_expired");
    return tx->count ? dyna_buf_check(&tx->body) : refuse("a transaction needs at least one step");
}

static const dyna_tx_opts_t *or_defaults(const dyna_tx_opts_t *opts) {
    static const dyna_tx_opts_t defaults;
    return opts ? opts : &defaults;
}

dyna_code_t dyna_tx_render(const dyna_tx_t *tx, const dyna_tx_opts_t *opts, dyna_arena_t *arena,
                           dyna_str_t *json) {
    DYNA_TRY(check_built(tx, or_defaults(opts)));
    dyna_buf_t body = {0};
    dyna_buf_add(&body, tx->body.data, tx->body.len);
    return dyna_json_finish(&body, dyna_tx_close(&body, tx->writes, or_defaults(opts)), arena, json);
}

/* ---- The reply ---- */

const dyna_step_result_t *dyna_tx_step(const dyna_tx_result_t *result, dyna_step_t step) {
    static const dyna_step_result_t none;
    return step.number && step.number <= result->count ? &result->steps[step.number - 1] : &none;
}

static dyna_step_result_t *new_step_results(const send_t *send) {
    dyna_step_result_t *results = dyna_arena_alloc(send->task.arena, send->tx->count, sizeof *results);
    dyna_step_result_t *result = results;
    for (const step_t *step = send->tx->first; results && step; step = step->next, result++) {
        const dyna_entity_t *entity = send->tx->writes ? step->write.guards.entity : step->get.entity;
        result->entity = entity == &dyna_item_entity ? NULL : entity;
    }
    return results;
}

static void set_steps(send_t *send, const dyna_step_result_t *steps) {
    dyna_tx_result_t *result = send->task.result;
    result->steps = steps;
    result->count = send->tx->count;
}

static dyna_code_t read_items(const send_t *send, dyna_node_t responses, dyna_step_result_t *results) {
    if (dyna_node_count(responses) != send->tx->count || dyna_node_kind(responses) != DYNA_NODE_ARRAY)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply does not answer each get");
    dyna_timestamp_t as_of = send->tx->as_of;
    int64_t now_ms = as_of.set ? dyna_timestamp_to_unix_ms(as_of) : dyna_client_now_ms(send->task.client);
    const step_t *step = send->tx->first;
    unsigned number = 0;
    DYNA_EACH_ELEMENT (response, responses) {
        dyna_code_t code =
            dyna_get_decode(&step->get, response, now_ms, send->task.arena, &results[number++].item);
        if (code != DYNA_OK) return dyna_fail(code, "step %u: %s", number, dyna_last_error()->message);
        step = step->next;
    }
    return DYNA_OK;
}

static dyna_code_t read_success(send_t *send, dyna_node_t json) {
    dyna_tx_result_t *result = send->task.result;
    dyna_step_result_t *results = new_step_results(send);
    if (!results) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_capacity_add(&result->capacity, json, send->task.arena));
    DYNA_TRY(dyna_metrics_add(&result->metrics, json, dyna_s(NULL), send->task.arena));
    if (!send->tx->writes) DYNA_TRY(read_items(send, dyna_node_get(json, "Responses"), results));
    size_t position = 0;
    for (const step_t *step = send->tx->first; step; step = step->next)
        results[position++].version = step->write.stored_version;
    set_steps(send, results);
    return DYNA_OK;
}

static dyna_reason_t reason_of(dyna_code_t code) {
    switch (code) {
    case DYNA_OK: return DYNA_REASON_NONE;
    case DYNA_E_CONDITION_FAILED: return DYNA_REASON_CONDITION_FAILED;
    case DYNA_E_NOT_FOUND: return DYNA_REASON_NOT_FOUND;
    case DYNA_E_WRONG_ENTITY: return DYNA_REASON_WRONG_ENTITY;
    case DYNA_E_VERSION_CONFLICT: return DYNA_REASON_VERSION_CONFLICT;
    case DYNA_E_EXPIRED: return DYNA_REASON_EXPIRED;
    case DYNA_E_TRANSACTION_CONFLICT: return DYNA_REASON_TRANSACTION_CONFLICT;
    case DYNA_E_THROTTLED: return DYNA_REASON_THROTTLED;
    case DYNA_E_VALIDATION: return DYNA_REASON_VALIDATION;
    case DYNA_E_COLLECTION_TOO_LARGE: return DYNA_REASON_COLLECTION_TOO_LARGE;
    default: return DYNA_REASON_OTHER;
    }
}

static dyna_code_t explain_step(send_t *send, step_t *step, dyna_node_t stored, bool read_later,
                                dyna_step_result_t *result) {
    dyna_buf_t *body = &send->request.body;
    size_t len = body->len;
    step->failure = dyna_guards_explain(&step->write.guards, stored);
    DYNA_TRY(dyna_update_prepare_resend(body, &step->write, (size_t)(result - send->results), stored,
                                        read_later && !send->own_token, send->task.arena, &step->rewritten));
    for (step_t *later = step->next; later; later = later->next) later->write.subject_at += body->len - len;
    if (step->rewritten && send->own_token)
        step->failure.why = "an action meets a NULL, which takes another request than .token allows: remove "
                            "that attribute first";
    return dyna_guards_current(&step->write.guards, stored, send->task.arena, &result->item);
}

static dyna_code_t read_reasons(send_t *send, dyna_node_t json) {
    dyna_step_result_t *result = send->results = new_step_results(send);
    if (!result) return DYNA_E_NO_MEMORY;
    step_t *step = send->tx->first;
    DYNA_EACH_ELEMENT (reason, dyna_node_get(json, "CancellationReasons")) {
        if (!step) break;
        dyna_code_t code = dyna_cancellation_code(reason);
        dyna_node_t stored = dyna_node_get(reason, "Item");
        step->failure = (dyna_guard_failure_t){code, dyna_cancellation_text(code)};
        step->rewritten = false;
        result->service_code = dyna_node_str(dyna_node_get(reason, "Code"));
        result->service_message = dyna_node_str(dyna_node_get(reason, "Message"));
        if (code == DYNA_E_CONDITION_FAILED && step->write.guards.written) {
            step->needs_item = !dyna_failed_item_known(send->failed_item, send->task.client, stored);
            if (!step->needs_item) DYNA_TRY(explain_step(send, step, stored, false, result));
        }
        step = step->next;
        result++;
    }
    return DYNA_OK;
}

/* Which step's failure becomes the error's cause. A conflict wins, because the other steps may have failed
 * only for being built from stale reads. */
static int precedence(dyna_code_t code) {
    if (code == DYNA_E_VERSION_CONFLICT) return 3;
    return code == DYNA_E_TRANSACTION_CONFLICT ? 2 : code != DYNA_OK;
}

static void end_cancelled(send_t *send) {
    dyna_fault_t *fault = send->cancellation;
    unsigned number = 0;
    bool transient = true;
    fault->error.cause = DYNA_OK;
    dyna_command_reword(fault, DYNA_E_TRANSACTION_CANCELLED, "the transaction was cancelled");
    for (const step_t *step = send->tx->first; step; step = step->next) {
        /* A step that merely met a NULL would have gone through with the others. */
        dyna_code_t code = step->rewritten && !send->own_token ? DYNA_OK : step->failure.code;
        send->results[number++].reason = reason_of(code);
        if (code == DYNA_OK) continue;
        dyna_fault_reword(fault, fault->error.code, "%s; step %u (%s on %s): %s", fault->message, number,
                          step->verb, step->table.ptr, step->failure.why);
        transient &= code == DYNA_E_TRANSACTION_CONFLICT || code == DYNA_E_THROTTLED;
        if (precedence(code) > precedence(fault->error.cause)) fault->error.cause = code;
    }
    fault->error.transient = transient && fault->error.cause != DYNA_OK;
    set_steps(send, send->results);
    dyna_task_end(&send->task, &fault->error);
}

static void end_without_memory(send_t *send, dyna_fault_t *fault) {
    dyna_task_end(&send->task,
                  dyna_command_reword(fault, DYNA_E_NO_MEMORY, "out of memory for why it was cancelled"));
}

static dyna_code_t send_read(send_t *send, const step_t *step) {
    dyna_str_t subject = dyna_sn(send->request.body.data + step->write.subject_at, step->write.subject_len);
    send->read.table = step->table;
    send->read.body.len = 0;
    DYNA_TRY(dyna_get_subject_body(&send->read.body, step->table, subject,
                                   step->key_names[0].ptr ? step->key_names : NULL, send->task.arena));
    return dyna_request_send(&send->read);
}

static bool failed_for_nulls_alone(const send_t *send) {
    bool rewritten = false;
    for (const step_t *step = send->tx->first; step; step = step->next) {
        if (step->failure.code != DYNA_OK && !step->rewritten) return false;
        rewritten |= step->rewritten;
    }
    return rewritten;
}

static void resend_or_end(send_t *send) {
    if (send->own_token || !failed_for_nulls_alone(send))
        end_cancelled(send);
    else if (dyna_tx_renew_token(&send->request.body) == DYNA_OK)
        dyna_command_send(&send->request);
    else
        dyna_task_end(&send->task, dyna_last_error());
}

/* Reads the next item that is needed, or sends again or ends the task. A step whose item cannot be read stays
 * a failed condition. */
static void read_next_item(send_t *send) {
    for (; send->step; send->step = send->step->next, send->position++) {
        if (!send->step->needs_item) continue;
        send->step->needs_item = false;
        if (send_read(send, send->step) == DYNA_OK) return;
    }
    resend_or_end(send);
}

static void on_item_read(dyna_request_t *request, const dyna_reply_t *reply) {
    send_t *send = (send_t *)request->task;
    assert(send->cancellation && send->step);
    if (reply->fault || explain_step(send, send->step, dyna_node_get(reply->json, "Item"), true,
                                     &send->results[send->position]) == DYNA_OK)
        read_next_item(send);
    else
        end_without_memory(send, send->cancellation);
}

static void on_cancelled(send_t *send, const dyna_reply_t *reply) {
    send->cancellation = dyna_arena_take(send->task.arena, sizeof *send->cancellation);
    if (!send->cancellation || read_reasons(send, reply->json) != DYNA_OK) {
        end_without_memory(send, reply->fault);
        return;
    }
    dyna_fault_copy(send->cancellation, &reply->fault->error);
    if (!send->read.task) dyna_request_init(&send->read, &send->task, dyna_s("GetItem"), on_item_read);
    send->read.arena = send->task.arena;
    send->step = send->tx->first;
    send->position = 0;
    read_next_item(send);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    send_t *send = (send_t *)request->task;
    if (dyna_failed_item_resend(&send->failed_item, request, reply)) return;
    if (!reply->fault)
        dyna_command_end(request, reply, read_success(send, reply->json));
    else if (reply->fault->error.code == DYNA_E_TRANSACTION_CANCELLED)
        on_cancelled(send, reply);
    else
        dyna_task_end(&send->task, &reply->fault->error);
}

/* ---- Sending ---- */

static void start(dyna_task_t *task) {
    send_t *send = (send_t *)task;
    if (!send->own_token) dyna_failed_item_prepare(&send->failed_item, &send->request);
    dyna_command_send(&send->request);
}

static void dispose(dyna_task_t *task) {
    send_t *send = (send_t *)task;
    dyna_request_free(&send->request);
    dyna_request_free(&send->read);
    dyna_tx_free(send->tx);
}

static const dyna_task_type_t send_type = {
    .size = sizeof(send_t), .result_size = sizeof(dyna_tx_result_t), .start = start, .dispose = dispose};

static dyna_code_t encode(send_t *send, const dyna_tx_opts_t *opts) {
    dyna_tx_t *tx = send->tx;
    dyna_request_t *request = &send->request;
    DYNA_TRY(check_built(tx, opts));
    dyna_request_init(request, &send->task, dyna_s(tx->writes ? "TransactWriteItems" : "TransactGetItems"),
                      on_reply);
    request->arena = send->task.arena;
    request->effect = tx->writes ? DYNA_EFFECT_TOKEN_WRITE : DYNA_EFFECT_READ;
    /* An ARN picks the account's host. Otherwise a transaction is about no one table. */
    if (strncmp(tx->first->table.ptr, "arn:", 4) == 0) request->table = tx->first->table;
    send->own_token = opts->token != NULL;
    request->body = tx->body;
    tx->body = (dyna_buf_t){0};
    return dyna_tx_close(&request->body, tx->writes, opts);
}

static dyna_code_t send_tx(dyna_tx_t *tx, const dyna_tx_opts_t *opts, dyna_sink_t sink) {
    if (!tx) return dyna_fail_no_memory();
    send_t *send = dyna_task_new(tx->client, &send_type, &opts->call, sink);
    if (!send) {
        dyna_tx_free(tx);
        return dyna_last_error()->code;
    }
    send->tx = tx;
    return dyna_task_start(&send->task, encode(send, opts));
}

dyna_code_t dyna_tx_send(dyna_tx_t *tx, const dyna_tx_opts_t *opts, dyna_tx_cb callback, void *ctx) {
    return send_tx(tx, or_defaults(opts), tx_sink(callback, ctx));
}

dyna_tx_future_t dyna_tx_send_future(dyna_tx_t *tx, const dyna_tx_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(tx ? tx->client : NULL);
    return (dyna_tx_future_t){
        dyna_future_started(future, send_tx(tx, or_defaults(opts), dyna_future_sink(future)))};
}
