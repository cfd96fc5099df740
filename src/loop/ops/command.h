/* What the state machines of commands on single items share. */
#pragma once

#include "codec/command/write.h"
#include "loop/request/request.h"

/* Sends the request, or ends its task with the reason why that failed. */
static inline void dyna_command_send(dyna_request_t *request) {
    if (dyna_request_send(request) != DYNA_OK) dyna_task_end(request->task, dyna_last_error());
}

/* The effect of a single write. `plan` says whether it may be repeated, and the options whether that is
 * wanted. */
dyna_effect_t dyna_command_effect(const dyna_client_t *client, const dyna_write_opts_t *opts,
                                  const dyna_write_plan_t *plan);

/* Gives the request a copy of the table's name. */
static inline dyna_code_t dyna_command_name(dyna_request_t *request, const dyna_table_t *table) {
    request->table = dyna_arena_str(request->task->arena, table->name);
    return request->table.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* Gives the names of the table's partition key and sort key, in `arena` unless they are constants. */
dyna_code_t dyna_command_key_names(const dyna_table_t *table, dyna_arena_t *arena, dyna_str_t names[2]);

/* The time to encode a write with. Without a client, when a request is only rendered, it is the system's. */
int64_t dyna_command_time(const dyna_write_t *write);

/* Ends the task after a successful reply. If `read`, the outcome of decoding it, is an error, the task ends
 * with the last error, to which the request's operation, table and id are added. */
void dyna_command_end(const dyna_request_t *request, const dyna_reply_t *reply, dyna_code_t read);

/* The code of a single write's failed reply, and the item that came with it. A write that was sent as a
 * transaction has its fault reworded to what the plain write would have met. */
dyna_code_t dyna_command_failure(const dyna_reply_t *reply, dyna_node_t *stored);

/* Rewords a request's fault: "PutItem on Shop: <why>". */
const dyna_error_t *dyna_command_reword(dyna_fault_t *fault, dyna_code_t code, const char *why);
