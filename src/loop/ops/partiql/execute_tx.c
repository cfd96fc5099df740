/* A transaction of PartiQL statements: one request. */
#include "codec/command/command.h"
#include "codec/command/transaction.h"
#include "loop/ops/failed_item.h"
#include "loop/ops/partiql/execute.h"

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    dyna_statement_list_t list;
    dyna_failed_item_t failed_item;
    bool own_token; /* the caller's, under which each request must be the same */
} transaction_t;

/* `answers` are the Responses of a success, or the CancellationReasons; a write that succeeded has none. */
static dyna_code_t read_answers(transaction_t *tx, dyna_node_t answers, bool cancelled) {
    dyna_arena_t *arena = tx->task.arena;
    bool answered = cancelled || tx->list.reads;
    if (answered) DYNA_TRY(dyna_statements_answered(answers, tx->list.count));
    dyna_statement_result_t *results = dyna_arena_alloc(arena, tx->list.count, sizeof *results);
    if (!results) return DYNA_E_NO_MEMORY;
    size_t i = 0;
    DYNA_EACH_ELEMENT (answer, answered ? answers : (dyna_node_t){0}) {
        DYNA_TRY(dyna_statement_result_read(&results[i], cancelled ? answer : (dyna_node_t){0},
                                            dyna_node_get(answer, "Item"), tx->list.items[i].whole_items,
                                            arena));
        i++;
    }
    dyna_statements_result_t *result = tx->task.result;
    result->statements = results;
    result->count = tx->list.count;
    return DYNA_OK;
}

/* Names the first statement at fault. The transaction is transient if all its failures are. */
static void explain(const dyna_statements_result_t *result, dyna_fault_t *fault) {
    size_t first = result->count;
    bool transient = true;
    for (size_t i = result->count; i-- > 0;) {
        dyna_code_t code = result->statements[i].code;
        if (code == DYNA_OK) continue;
        first = i;
        transient &= code == DYNA_E_TRANSACTION_CONFLICT || code == DYNA_E_THROTTLED;
    }
    if (first == result->count) return;
    fault->error.cause = result->statements[first].code;
    fault->error.transient = transient;
    dyna_fault_reword(fault, fault->error.code, "%s: statement %zu: %s", fault->message, first + 1,
                      dyna_cancellation_text(fault->error.cause));
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    transaction_t *tx = (transaction_t *)request->task;
    dyna_statements_result_t *result = tx->task.result;
    if (dyna_failed_item_resend(&tx->failed_item, request, reply)) return;
    if (!reply->fault) {
        dyna_code_t code = read_answers(tx, dyna_node_get(reply->json, "Responses"), false);
        if (code == DYNA_OK) code = dyna_capacity_add(&result->capacity, reply->json, tx->task.arena);
        dyna_command_end(request, reply, code);
        return;
    }
    if (reply->fault->error.code == DYNA_E_TRANSACTION_CANCELLED &&
        read_answers(tx, dyna_node_get(reply->json, "CancellationReasons"), true) == DYNA_OK)
        explain(result, reply->fault);
    dyna_task_end(&tx->task, &reply->fault->error);
}

static void send_request(dyna_task_t *task) {
    transaction_t *tx = (transaction_t *)task;
    if (!tx->own_token) dyna_failed_item_prepare(&tx->failed_item, &tx->request);
    dyna_command_send(&tx->request);
}

static void dispose(dyna_task_t *task) { dyna_request_free(&((transaction_t *)task)->request); }

static const dyna_task_type_t transaction_type = {.size = sizeof(transaction_t),
                                                  .result_size = sizeof(dyna_statements_result_t),
                                                  .start = send_request,
                                                  .dispose = dispose};

static dyna_code_t start(dyna_client_t *client, const dyna_statement_t *statements, size_t count,
                         const dyna_tx_opts_t *opts, dyna_sink_t sink) {
    transaction_t *tx = dyna_task_new(client, &transaction_type, opts ? &opts->call : NULL, sink);
    if (!tx) return dyna_last_error()->code;
    dyna_request_init(&tx->request, &tx->task, dyna_s("ExecuteTransaction"), on_reply);
    dyna_code_t code =
        dyna_statements_tx_body(&tx->request.body, statements, count, opts, tx->task.arena, &tx->list);
    tx->own_token = opts && opts->token;
    tx->request.arena = tx->task.arena;
    tx->request.effect = tx->list.reads ? DYNA_EFFECT_READ : DYNA_EFFECT_TOKEN_WRITE;
    return dyna_task_start(&tx->task, code);
}

dyna_code_t dyna_execute_tx(dyna_client_t *client, const dyna_statement_t *statements, size_t count,
                            const dyna_tx_opts_t *opts, dyna_statements_cb callback, void *ctx) {
    return start(client, statements, count, opts, dyna_statements_sink(callback, ctx));
}

dyna_statements_future_t dyna_execute_tx_future(dyna_client_t *client, const dyna_statement_t *statements,
                                                size_t count, const dyna_tx_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_statements_future_t){
        dyna_future_started(future, start(client, statements, count, opts, dyna_future_sink(future)))};
}

dyna_code_t dyna_execute_tx_render(const dyna_statement_t *statements, size_t count,
                                   const dyna_tx_opts_t *opts, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_statement_list_t list;
    dyna_buf_t body = {0};
    return dyna_json_finish(&body, dyna_statements_tx_body(&body, statements, count, opts, arena, &list),
                            arena, json);
}
