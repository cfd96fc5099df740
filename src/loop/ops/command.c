/* Words the errors of commands on single items, and gives them the time to be encoded with. */
#include "loop/ops/command.h"

#include "codec/command/transaction.h"

#include <dynaloop/client.h>
#include <time.h>

dyna_code_t dyna_command_key_names(const dyna_table_t *table, dyna_arena_t *arena, dyna_str_t names[2]) {
    names[0] = dyna_table_partition_key(table);
    names[1] = dyna_table_sort_key(table);
    for (size_t i = 0; !table->entity && i < 2 && names[i].ptr; i++) {
        names[i] = dyna_arena_str(arena, names[i]);
        if (!names[i].ptr) return DYNA_E_NO_MEMORY;
    }
    return DYNA_OK;
}

int64_t dyna_command_time(const dyna_write_t *write) {
    if (!dyna_write_sees_expiry(write)) return 0;
    return write->table->client ? dyna_client_now_ms(write->table->client) : (int64_t)time(NULL) * 1000;
}

dyna_effect_t dyna_command_effect(const dyna_client_t *client, const dyna_write_opts_t *opts,
                                  const dyna_write_plan_t *plan) {
    if (opts->exactly_once) return DYNA_EFFECT_TOKEN_WRITE;
    bool wanted = opts->repeatable || dyna_client_options(client)->repeatable_writes;
    return wanted && plan->repeatable ? DYNA_EFFECT_REPEATABLE_WRITE : DYNA_EFFECT_ONCE_ONLY_WRITE;
}

const dyna_error_t *dyna_command_reword(dyna_fault_t *fault, dyna_code_t code, const char *why) {
    return dyna_fault_reword(fault, code, "%s%s%s: %s", fault->operation, fault->table[0] ? " on " : "",
                             fault->table, why);
}

void dyna_command_end(const dyna_request_t *request, const dyna_reply_t *reply, dyna_code_t read) {
    if (read == DYNA_OK) {
        dyna_task_end(request->task, NULL);
        return;
    }
    dyna_fault_t fault;
    dyna_fault_copy(&fault, dyna_last_error());
    DYNA_FAULT_TEXT(fault.operation, request->operation);
    DYNA_FAULT_TEXT(fault.table, request->table);
    DYNA_FAULT_TEXT(fault.request_id, reply->request_id);
    fault.error.http_status = 200;
    dyna_task_end(request->task, dyna_command_reword(&fault, read, fault.message));
}

dyna_code_t dyna_command_failure(const dyna_reply_t *reply, dyna_node_t *stored) {
    dyna_fault_t *fault = reply->fault;
    *stored = dyna_node_get(reply->json, "Item");
    if (fault->error.code != DYNA_E_TRANSACTION_CANCELLED) return fault->error.code;

    dyna_node_t reason = dyna_node_enter(dyna_node_get(reply->json, "CancellationReasons"), DYNA_NODE_ARRAY);
    dyna_code_t code = dyna_node_more(reason) ? dyna_cancellation_code(reason) : DYNA_OK;
    if (code == DYNA_OK) return fault->error.code;
    *stored = dyna_node_get(reason, "Item");
    dyna_command_reword(fault, code, dyna_cancellation_text(code));
    fault->error.transient = code == DYNA_E_TRANSACTION_CONFLICT || code == DYNA_E_THROTTLED;
    return code;
}
