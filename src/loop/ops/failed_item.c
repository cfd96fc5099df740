/* Stops asking for the item that fails a condition where a policy denies that. */
#include "loop/ops/failed_item.h"

#include "codec/command/command.h"
#include "loop/client.h"
#include "loop/ops/command.h"
#include "loop/telemetry.h"

/* A program that names more such tables than this pays a second request for writes to the others. */
enum { MAX_TABLES = 256 };

struct dyna_denied_table {
    struct dyna_denied_table *next;
    dyna_str_t name; /* empty for transactions and statements, which are about no one table */
    unsigned number; /* from 1 */
};

bool dyna_failed_item_is_forbidden(const dyna_request_t *request) {
    for (const struct dyna_denied_table *table = request->task->client->denied_tables; table;
         table = table->next)
        if (table->name.len == request->table.len &&
            (!table->name.len || dyna_str_equal(table->name, request->table)))
            return true;
    return false;
}

void dyna_failed_item_prepare(dyna_failed_item_t *state, dyna_request_t *request) {
    assert(dyna_on_loop_thread(request->task->client));
    bool omitted = dyna_failed_item_is_forbidden(request) && dyna_command_omit_failed_item(&request->body);
    *state = omitted ? DYNA_FAILED_ITEM_OMITTED : DYNA_FAILED_ITEM_ASKED;
}

bool dyna_failed_item_try_without(dyna_failed_item_t *state, dyna_request_t *request) {
    if (*state != DYNA_FAILED_ITEM_ASKED || !dyna_command_omit_failed_item(&request->body)) return false;
    *state = DYNA_FAILED_ITEM_ON_TRIAL;
    return true;
}

/* Without memory the client does not remember, and the next write finds out again. */
void dyna_failed_item_end_trial(dyna_failed_item_t *state, const dyna_request_t *request, bool denied) {
    if (*state != DYNA_FAILED_ITEM_ON_TRIAL) return;
    *state = DYNA_FAILED_ITEM_OMITTED;
    dyna_client_t *client = request->task->client;
    struct dyna_denied_table table = {.next = client->denied_tables};
    table.number = table.next ? table.next->number + 1 : 1;
    if (denied || table.number > MAX_TABLES || dyna_failed_item_is_forbidden(request)) return;
    table.name = dyna_arena_str(client->arena, request->table);
    struct dyna_denied_table *kept = dyna_arena_copy(client->arena, &table, sizeof table);
    if (!kept || (request->table.ptr && !table.name.ptr)) return;
    client->denied_tables = kept;
    dyna_log(
        client, DYNA_LOG_INFO, "write.failed_item_denied",
        "a policy denies ReturnValuesOnConditionCheckFailure for %s, so a get follows each failed condition",
        table.name.len ? table.name.ptr : "transactions and statements");
}

bool dyna_failed_item_resend(dyna_failed_item_t *state, dyna_request_t *request, const dyna_reply_t *reply) {
    const dyna_error_t *error = reply->fault ? &reply->fault->error : NULL;
    bool allowed =
        !error || error->code == DYNA_E_CONDITION_FAILED || error->code == DYNA_E_TRANSACTION_CANCELLED;
    dyna_failed_item_end_trial(state, request, !allowed);
    if (allowed || !dyna_failed_item_denied(error) || !dyna_failed_item_try_without(state, request))
        return false;
    dyna_command_send(request);
    return true;
}

bool dyna_failed_item_known(dyna_failed_item_t state, dyna_client_t *client, dyna_node_t stored) {
    return state == DYNA_FAILED_ITEM_ASKED ? dyna_client_gets_failed_item(client, stored.at != NULL)
                                           : stored.at != NULL;
}
