/* Renews a lease until it is lost or given up, and then frees its item. One alarm serves as the time of the
 * next renewal, as the limit on the request under way, and as the lease's end. */
#include "loop/ops/lease/lease.h"
#include "loop/telemetry.h"

enum {
    FIRST_RETRY_MS = 100,
    MAX_REPEATS = 5,       /* of a renewal after a transaction conflict, and of a release after any failure */
    CONFLICT_WAIT_MS = 10, /* the first ceiling of the wait before those */
    MAX_RELEASE_WAIT_MS = 2000
};

static dyna_client_t *client_of(const dyna_lease_t *lease) { return lease->spec.table.client; }
static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t time_until(const dyna_lease_t *lease, uint64_t time_ms) {
    uint64_t now_ms = dyna_lease_now(lease);
    return now_ms < time_ms ? time_ms - now_ms : 0;
}

static void set_alarm(dyna_lease_t *lease, uint64_t delay_ms, void (*on_due)(dyna_alarm_t *alarm)) {
    dyna_alarm_set(dyna_client_alarms(client_of(lease)), &lease->alarm, delay_ms, on_due);
}

static uint64_t repeat_wait(dyna_lease_t *lease, unsigned repeat) {
    return dyna_client_jitter(client_of(lease), CONFLICT_WAIT_MS, lease->spec.lease_ms / 6, repeat);
}

/* ---- Losing it ---- */

static void lose(dyna_lease_t *lease, dyna_lease_end_t reason) {
    dyna_lease_mark_ended(lease, reason);
    lease->state = DYNA_LEASE_STATE_LOST;
    dyna_request_drop(&lease->request);
    dyna_alarm_stop(dyna_client_alarms(client_of(lease)), &lease->alarm);
    if (lease->end != DYNA_LEASE_RELEASED)
        dyna_log(client_of(lease), DYNA_LOG_WARNING, "lease.lost", "a lease in table %s was lost: %s",
                 lease->spec.table.name.ptr, dyna_lease_end_name(lease->end));
    dyna_lease_tell_waiters(lease, false, NULL);
    lease->events->on_lost(lease);
}

static void on_check_too_slow(dyna_alarm_t *alarm) {
    lose(DYNA_CONTAINER(alarm, dyna_lease_t, alarm), DYNA_LEASE_TAKEN_OVER);
}

static void on_checked(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_lease_t *lease = dyna_lease_of(request);
    dyna_lease_end_t assumed = DYNA_LEASE_TAKEN_OVER;
    if (!reply->fault && !dyna_node_get(reply->json, "Item").at)
        atomic_compare_exchange_strong(&lease->end, &assumed, DYNA_LEASE_DELETED);
    lose(lease, DYNA_LEASE_TAKEN_OVER);
}

/* The item that fails a condition does not always come with the failure, so its absence proves no deletion.
 */
static void on_refused(dyna_lease_t *lease, dyna_node_t item) {
    if (dyna_failed_item_known(lease->failed_item, client_of(lease), item)) {
        lose(lease, item.at ? DYNA_LEASE_TAKEN_OVER : DYNA_LEASE_DELETED);
        return;
    }
    dyna_lease_mark_ended(lease, DYNA_LEASE_TAKEN_OVER);
    lease->state = DYNA_LEASE_STATE_CHECKING;
    bool sent = dyna_lease_send_read(lease, on_checked) == DYNA_OK;
    set_alarm(lease, sent ? smaller(lease->spec.lease_ms / 6, MAX_RELEASE_WAIT_MS) : 0, on_check_too_slow);
}

/* ---- Renewing it ---- */

static void on_renewal_due(dyna_alarm_t *alarm);

static void renew_after(dyna_lease_t *lease, uint64_t delay_ms) {
    set_alarm(lease, smaller(delay_ms, time_until(lease, lease->held_until_ms)), on_renewal_due);
}

static void count_from(dyna_lease_t *lease, uint64_t sent_ms) {
    lease->held_until_ms = sent_ms + lease->spec.lease_ms;
    lease->failures = lease->conflicts = 0;
    renew_after(lease, lease->renew_again ? 0 : time_until(lease, sent_ms + lease->spec.lease_ms / 3));
}

void dyna_lease_begin_holding(dyna_lease_t *lease, int64_t fence, uint64_t sent_ms) {
    assert(lease->state == DYNA_LEASE_STATE_TAKING);
    lease->state = DYNA_LEASE_STATE_HELD;
    lease->fence = fence;
    count_from(lease, sent_ms);
}

static void renewal_failed(dyna_lease_t *lease, const dyna_error_t *error) {
    enum { MAX_DOUBLINGS = 20 };
    if (error->code == DYNA_E_TRANSACTION_CONFLICT && lease->conflicts < MAX_REPEATS) {
        renew_after(lease, repeat_wait(lease, lease->conflicts++));
        return;
    }
    dyna_lease_tell_waiters(lease, true, error);
    if (!lease->failures)
        dyna_log(client_of(lease), DYNA_LOG_WARNING, "lease.renewal_failed",
                 "a lease could not be renewed, and goes on trying: %s", error->message);
    lease->conflicts = 0;
    uint64_t wait_ms = (uint64_t)FIRST_RETRY_MS << smaller(lease->failures++, MAX_DOUBLINGS);
    renew_after(lease, smaller(wait_ms, lease->spec.lease_ms / 6));
}

static void on_renewed(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_lease_t *lease = dyna_lease_of(request);
    dyna_code_t code = reply->fault ? reply->fault->error.code : DYNA_OK;
    if (!dyna_lease_held(lease)) {
        lose(lease, DYNA_LEASE_EXPIRED);
    } else if (!reply->fault) {
        count_from(lease, lease->sent_ms);
        dyna_lease_tell_waiters(lease, true, NULL);
    } else if (code == DYNA_E_CONDITION_FAILED) {
        on_refused(lease, dyna_node_get(reply->json, "Item"));
    } else if (code == DYNA_E_RESOURCE_NOT_FOUND) {
        lose(lease, DYNA_LEASE_TABLE_NOT_FOUND);
    } else {
        renewal_failed(lease, &reply->fault->error);
    }
}

static void on_renewal_due(dyna_alarm_t *alarm) {
    static const dyna_error_t unanswered = {
        DYNA_ERROR_FIELDS(DYNA_E_TIMEOUT, "the renewal was not answered in time"), .transient = true};
    dyna_lease_t *lease = DYNA_CONTAINER(alarm, dyna_lease_t, alarm);
    assert(lease->state == DYNA_LEASE_STATE_HELD);
    if (!dyna_lease_held(lease)) {
        lose(lease, DYNA_LEASE_EXPIRED);
        return;
    }
    if (lease->request.flight) dyna_lease_tell_waiters(lease, true, &unanswered);
    lease->renew_again = false;
    if (dyna_lease_send_write(lease, DYNA_LEASE_RENEW, on_renewed) != DYNA_OK) {
        dyna_fault_t fault;
        renewal_failed(lease, dyna_fault_copy(&fault, dyna_last_error()));
        return;
    }
    /* A request gets half the time that is left, so that one on a silent connection leaves room for more. */
    uint64_t limit_ms = time_until(lease, lease->held_until_ms) / 2;
    renew_after(lease, limit_ms > FIRST_RETRY_MS ? limit_ms : FIRST_RETRY_MS);
}

void dyna_lease_renew_soon(dyna_lease_t *lease) {
    if (lease->state != DYNA_LEASE_STATE_HELD || lease->renew_again) return;
    lease->renew_again = true;
    /* After a failure the next try is near anyway, and keeps to its backoff. */
    if (!lease->request.flight && !lease->failures) renew_after(lease, 0);
}

/* ---- Freeing the item ---- */

static void on_released(dyna_alarm_t *alarm) {
    dyna_lease_t *lease = DYNA_CONTAINER(alarm, dyna_lease_t, alarm);
    lease->state = DYNA_LEASE_STATE_RELEASED;
    dyna_request_drop(&lease->request);
    dyna_alarm_stop(dyna_client_alarms(client_of(lease)), alarm);
    dyna_lease_tell_waiters(lease, false, NULL);
    lease->events->on_released(lease);
}

static void release_failed(dyna_lease_t *lease, const char *why) {
    dyna_log(client_of(lease), DYNA_LOG_WARNING, "lease.release_failed",
             "a lease could not be released, so others must wait until it runs out: %s", why);
    set_alarm(lease, 0, on_released);
}

static void send_release(dyna_alarm_t *alarm);

static void on_release_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_lease_t *lease = dyna_lease_of(request);
    const dyna_error_t *error = reply->fault ? &reply->fault->error : NULL;
    if (!error || error->code == DYNA_E_CONDITION_FAILED)
        on_released(&lease->alarm);
    else if ((error->transient || error->maybe_applied || error->code == DYNA_E_TRANSACTION_CONFLICT) &&
             lease->failures <= MAX_REPEATS)
        set_alarm(lease, repeat_wait(lease, lease->failures - 1), send_release);
    else
        release_failed(lease, error->message);
}

static void send_release(dyna_alarm_t *alarm) {
    dyna_lease_t *lease = DYNA_CONTAINER(alarm, dyna_lease_t, alarm);
    if (lease->failures++ > MAX_REPEATS)
        release_failed(lease, "no request was answered");
    else if (dyna_lease_send_write(lease, DYNA_LEASE_FREE, on_release_reply) != DYNA_OK)
        release_failed(lease, "out of memory");
    else
        set_alarm(lease, smaller(lease->spec.lease_ms / 3, MAX_RELEASE_WAIT_MS), send_release);
}

void dyna_lease_give_up(dyna_lease_t *lease) {
    assert(dyna_on_loop_thread(client_of(lease)));
    assert(lease->state >= DYNA_LEASE_STATE_HELD && lease->state <= DYNA_LEASE_STATE_LOST);
    dyna_lease_mark_ended(lease, DYNA_LEASE_RELEASED);
    lease->state = DYNA_LEASE_STATE_RELEASING;
    lease->failures = 0;
    dyna_request_drop(&lease->request);
    if (lease->end == DYNA_LEASE_RELEASED || lease->end == DYNA_LEASE_EXPIRED)
        send_release(&lease->alarm);
    else
        set_alarm(lease, 0, on_released);
}
