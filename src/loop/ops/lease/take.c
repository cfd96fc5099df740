/* Takes a lease's item with one conditional write, and settles the outcome when that leaves it open. */
#include "loop/ops/lease/lease.h"

#include <dynaloop/client.h>

static void fail(dyna_lease_t *lease, const dyna_error_t *error) {
    dyna_fault_t fault;
    lease->state = DYNA_LEASE_STATE_IDLE;
    lease->events->on_take(lease, dyna_fault_copy(&fault, error), NULL);
}

/* `node` is the item as our write found it if `written`, and otherwise as it is now. */
static void settle(dyna_lease_t *lease, dyna_node_t node, bool written) {
    dyna_lease_item_t item;
    if (dyna_lease_item_read(node, &item) != DYNA_OK) {
        fail(lease, dyna_last_error());
        return;
    }
    if (written)
        dyna_lease_begin_holding(lease, item.fence + 1, lease->sent_ms);
    else if (lease->unsettled && dyna_lease_id_equal(&item.owner, &lease->owner))
        dyna_lease_begin_holding(lease, item.fence, lease->unsettled_ms);
    else
        lease->state = DYNA_LEASE_STATE_IDLE;
    lease->events->on_take(lease, NULL, &item);
}

static void on_read(dyna_request_t *request, const dyna_reply_t *reply) {
    if (reply->fault)
        fail(dyna_lease_of(request), &reply->fault->error);
    else
        settle(dyna_lease_of(request), dyna_node_get(reply->json, "Item"), false);
}

static void settle_by_reading(dyna_lease_t *lease) {
    if (dyna_lease_send_read(lease, on_read) != DYNA_OK) fail(lease, dyna_last_error());
}

static void on_written(dyna_request_t *request, const dyna_reply_t *reply);

static void write_again(dyna_alarm_t *alarm) {
    dyna_lease_t *lease = DYNA_CONTAINER(alarm, dyna_lease_t, alarm);
    if (dyna_lease_send_write(lease, DYNA_LEASE_TAKE, on_written) != DYNA_OK) fail(lease, dyna_last_error());
}

/* The next write tells what became of this one, since it finds our owner id if this one was applied. */
static void after_no_answer(dyna_lease_t *lease, dyna_fault_t *fault) {
    dyna_task_t *task = lease->request.task;
    const dyna_client_opts_t *opts = dyna_client_options(task->client);
    if (!lease->unsettled) lease->unsettled_ms = lease->sent_ms;
    lease->unsettled = true;
    if (++lease->failures < (task->call.max_attempts ? task->call.max_attempts : opts->max_attempts)) {
        uint64_t wait_ms = dyna_client_jitter(task->client, opts->retry_base_ms, lease->spec.lease_ms / 6,
                                              lease->failures - 1);
        dyna_alarm_set(dyna_client_alarms(task->client), &lease->alarm, wait_ms, write_again);
        return;
    }
    fault->error.transient = true; /* trying again is safe: at worst it waits for one lease */
    fail(lease, &fault->error);
}

static void on_written(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_lease_t *lease = dyna_lease_of(request);
    dyna_code_t code = reply->fault ? reply->fault->error.code : DYNA_OK;
    dyna_node_t refusing = dyna_node_get(reply->json, "Item");
    bool asked = lease->failed_item == DYNA_FAILED_ITEM_ASKED;
    dyna_failed_item_end_trial(&lease->failed_item, request,
                               code != DYNA_OK && code != DYNA_E_CONDITION_FAILED);
    if (!reply->fault && asked) {
        settle(lease, dyna_node_get(reply->json, "Attributes"), true);
    } else if (!reply->fault) {
        /* Without the old item, a read has to find the fencing token. */
        lease->unsettled = true;
        lease->unsettled_ms = lease->sent_ms;
        settle_by_reading(lease);
    } else if (asked && dyna_failed_item_denied(&reply->fault->error)) {
        lease->failed_item = DYNA_FAILED_ITEM_ON_TRIAL;
        write_again(&lease->alarm);
    } else if (reply->fault->error.maybe_applied) {
        after_no_answer(lease, reply->fault);
    } else if (code == DYNA_E_CONDITION_FAILED && refusing.at) {
        dyna_client_gets_failed_item(request->task->client, true);
        settle(lease, refusing, false);
    } else if (code != DYNA_E_CONDITION_FAILED && code != DYNA_E_TRANSACTION_CONFLICT) {
        fail(lease, &reply->fault->error);
    } else {
        settle_by_reading(lease);
    }
}

static void begin(dyna_lease_t *lease) {
    assert(dyna_on_loop_thread(lease->spec.table.client) && lease->state == DYNA_LEASE_STATE_IDLE);
    lease->state = DYNA_LEASE_STATE_TAKING;
    lease->failures = 0;
}

static dyna_code_t idle_unless_sent(dyna_lease_t *lease, dyna_code_t sent) {
    if (sent != DYNA_OK) lease->state = DYNA_LEASE_STATE_IDLE;
    return sent;
}

dyna_code_t dyna_lease_read(dyna_lease_t *lease) {
    begin(lease);
    return idle_unless_sent(lease, dyna_lease_send_read(lease, on_read));
}

dyna_code_t dyna_lease_take(dyna_lease_t *lease, const dyna_lease_id_t *stale_rvn) {
    begin(lease);
    lease->stale_rvn = *stale_rvn;
    return idle_unless_sent(lease, dyna_lease_send_write(lease, DYNA_LEASE_TAKE, on_written));
}
