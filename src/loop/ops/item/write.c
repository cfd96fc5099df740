/* A put, update or delete. Its states:
 *   writing   The write is under way. Its reply ends the task, but for one case:
 *   reading   The condition failed, and the server did not send the item that would tell why. A get does.
 * From either, an update that met a NULL goes back to writing: see codec/command/null_resend.h. */
#include "codec/command/get.h"
#include "codec/command/null_resend.h"
#include "codec/command/transaction.h"
#include "loop/ops/command.h"
#include "loop/ops/failed_item.h"

typedef struct {
    dyna_task_t task;
    dyna_request_t request, read;
    dyna_write_plan_t plan;
    dyna_failed_item_t failed_item;
    dyna_returns_t returns;
    bool puts, exactly_once, wants_reports;
    dyna_str_t key_names[2]; /* of a put that has a condition */
    dyna_fault_t *failure;   /* the write's error, in the state `reading` */
} write_t;

static dyna_str_t subject_of(const write_t *write) {
    return dyna_sn(write->request.body.data + write->plan.subject_at, write->plan.subject_len);
}

/* ---- Success ---- */

static dyna_code_t read_returned(write_t *write, dyna_node_t json, const void **item) {
    const dyna_guards_t *guards = &write->plan.guards;
    dyna_arena_t *arena = write->task.arena;
    if (write->puts && write->returns == DYNA_RETURN_NEW)
        return dyna_write_stored_item(guards->entity, subject_of(write), arena, item);
    dyna_node_t attributes = dyna_node_get(json, "Attributes");
    if (write->returns == DYNA_RETURN_OLD ? !dyna_guards_item_exists(guards, attributes) : !attributes.at)
        return DYNA_OK;
    return dyna_command_item(guards->entity, attributes, write->returns >= DYNA_RETURN_UPDATED_OLD, arena,
                             item);
}

static dyna_code_t read_success(write_t *write, dyna_node_t json) {
    dyna_item_result_t *result = write->task.result;
    dyna_arena_t *arena = write->task.arena;
    result->version = write->plan.stored_version;
    if (write->wants_reports) {
        DYNA_TRY(dyna_capacity_add(&result->capacity, json, arena));
        DYNA_TRY(dyna_metrics_add(&result->metrics, json,
                                  write->exactly_once ? dyna_s(NULL) : write->request.table, arena));
    }
    const void *item = NULL;
    if (write->returns) DYNA_TRY(read_returned(write, json, &item));
    result->item = item;
    return DYNA_OK;
}

/* ---- A failed condition ---- */

static void end_with_reason(write_t *write, dyna_fault_t *fault, dyna_node_t stored) {
    dyna_item_result_t *result = write->task.result;
    dyna_guard_failure_t failure = dyna_guards_explain(&write->plan.guards, stored);
    const void *current = NULL;
    if (dyna_guards_current(&write->plan.guards, stored, write->task.arena, &current) != DYNA_OK)
        failure =
            (dyna_guard_failure_t){DYNA_E_NO_MEMORY, "out of memory for the item that failed the condition"};
    result->current = current;
    dyna_task_end(&write->task, dyna_command_reword(fault, failure.code, failure.why));
}

static void end_without_reason(write_t *write, dyna_fault_t *fault) {
    dyna_task_end(&write->task,
                  dyna_command_reword(fault, DYNA_E_CONDITION_FAILED,
                                      "a condition failed, and the item could not be read to tell which"));
}

static void resend_or_end(write_t *write, dyna_fault_t *fault, dyna_node_t stored, bool read_later) {
    bool again = false;
    dyna_code_t code = dyna_update_prepare_resend(&write->request.body, &write->plan, 0, stored, read_later,
                                                  write->task.arena, &again);
    if (again && write->exactly_once) code = dyna_tx_renew_token(&write->request.body);
    if (code != DYNA_OK)
        dyna_task_end(&write->task, dyna_last_error());
    else if (again)
        dyna_command_send(&write->request);
    else
        end_with_reason(write, fault, stored);
}

static void on_stored_item(dyna_request_t *request, const dyna_reply_t *reply) {
    write_t *write = (write_t *)request->task;
    assert(write->failure);
    if (reply->fault)
        end_without_reason(write, write->failure);
    else
        resend_or_end(write, write->failure, dyna_node_get(reply->json, "Item"), true);
}

static dyna_code_t read_stored_item(write_t *write, const dyna_fault_t *fault) {
    write->failure = dyna_arena_take(write->task.arena, sizeof *write->failure);
    if (!write->failure) return DYNA_E_NO_MEMORY;
    dyna_fault_copy(write->failure, &fault->error);

    dyna_request_t *read = &write->read;
    if (!read->task) dyna_request_init(read, &write->task, dyna_s("GetItem"), on_stored_item);
    read->table = write->request.table;
    read->arena = write->task.arena;
    read->body.len = 0;
    DYNA_TRY(dyna_get_subject_body(&read->body, read->table, subject_of(write),
                                   write->puts ? write->key_names : NULL, write->task.arena));
    return dyna_request_send(read);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    write_t *write = (write_t *)request->task;
    if (dyna_failed_item_resend(&write->failed_item, request, reply)) return;
    dyna_node_t stored;
    if (!reply->fault)
        dyna_command_end(request, reply, read_success(write, reply->json));
    else if (dyna_command_failure(reply, &stored) != DYNA_E_CONDITION_FAILED || !write->plan.guards.written)
        dyna_task_end(&write->task, &reply->fault->error);
    else if (dyna_failed_item_known(write->failed_item, write->task.client, stored))
        resend_or_end(write, reply->fault, stored, false);
    else if (read_stored_item(write, reply->fault) != DYNA_OK)
        end_without_reason(write, reply->fault);
}

/* ---- Starting ---- */

static void start(dyna_task_t *task) {
    write_t *write = (write_t *)task;
    if (write->plan.guards.written) dyna_failed_item_prepare(&write->failed_item, &write->request);
    dyna_command_send(&write->request);
}

static void dispose(dyna_task_t *task) {
    dyna_request_free(&((write_t *)task)->request);
    dyna_request_free(&((write_t *)task)->read);
}

static const dyna_task_type_t write_type = {
    .size = sizeof(write_t), .result_size = sizeof(dyna_item_result_t), .start = start, .dispose = dispose};

static dyna_code_t encode(write_t *write, const dyna_write_t *given) {
    dyna_request_t *request = &write->request;
    dyna_request_init(request, &write->task, dyna_s(NULL), on_reply);
    request->arena = write->task.arena;
    DYNA_TRY(dyna_write_body(&request->body, given, dyna_command_time(given), write->task.arena, &write->plan,
                             &request->operation));
    request->effect = dyna_command_effect(write->task.client, given->opts, &write->plan);
    write->puts = given->kind == DYNA_WRITE_PUT;
    write->returns = given->opts->returns;
    write->exactly_once = given->opts->exactly_once;
    write->wants_reports = given->opts->capacity || given->opts->metrics;
    if (write->puts && write->plan.guards.written)
        DYNA_TRY(dyna_command_key_names(given->table, write->task.arena, write->key_names));
    return dyna_command_name(request, given->table);
}

dyna_code_t dyna_write_start(dyna_write_kind_t kind, const dyna_table_t *table, const void *subject,
                             const void *opts, dyna_sink_t sink) {
    dyna_write_t given = dyna_write_of(kind, table, subject, opts);
    write_t *write = dyna_task_new(table->client, &write_type, &given.opts->call, sink);
    if (!write) return dyna_last_error()->code;
    return dyna_task_start(&write->task, encode(write, &given));
}

dyna_future_t *dyna_write_start_future(dyna_write_kind_t kind, const dyna_table_t *table, const void *subject,
                                       const void *opts) {
    dyna_future_t *future = dyna_future_new(table->client);
    return dyna_future_started(future,
                               dyna_write_start(kind, table, subject, opts, dyna_future_sink(future)));
}

dyna_code_t dyna_write_json(dyna_write_kind_t kind, const dyna_table_t *table, const void *subject,
                            const void *opts, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_write_t given = dyna_write_of(kind, table, subject, opts);
    dyna_write_plan_t plan = {0};
    dyna_buf_t body = {0};
    dyna_str_t operation;
    dyna_code_t code = dyna_write_body(&body, &given, dyna_command_time(&given), arena, &plan, &operation);
    return dyna_json_finish(&body, code, arena, json);
}
