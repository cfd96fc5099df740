/* Makes and closes a lease, sends its requests, and answers whether it is held. */
#include "loop/ops/lease/lease.h"

#include "core/clock.h"

#include <dynaloop/client.h>

dyna_lease_t *dyna_lease_new(dyna_task_t *task, const dyna_lease_spec_t *spec,
                             const dyna_lease_events_t *events, void *host) {
    enum { STRING_BYTES = 256 };
    dyna_arena_t *arena = dyna_arena_from(task->pool, sizeof(dyna_lease_t) + STRING_BYTES);
    if (!arena) return NULL;
    dyna_lease_t *lease = dyna_arena_alloc(arena, 1, sizeof *lease);
    lease->arena = arena;
    lease->spec = *spec;
    lease->host_op = task->op;
    lease->test_clock = dyna_client_options(task->client)->clock;
    lease->test_clock_ctx = dyna_client_options(task->client)->clock_ctx;
    lease->events = events;
    lease->host = host;
    dyna_list_init(&lease->waiters);
    if (dyna_lease_spec_keep(&lease->spec, arena) != DYNA_OK || dyna_lease_id_new(&lease->owner) != DYNA_OK) {
        dyna_arena_free(arena);
        return NULL;
    }
    dyna_request_init(&lease->request, task, dyna_s(NULL), NULL);
    lease->request.table = lease->spec.table.name;
    if (dyna_failed_item_is_forbidden(&lease->request)) lease->failed_item = DYNA_FAILED_ITEM_OMITTED;
    return lease;
}

void dyna_lease_close(dyna_lease_t *lease) {
    if (!lease) return;
    assert(dyna_on_loop_thread(lease->spec.table.client));
    dyna_lease_mark_ended(lease, DYNA_LEASE_CLOSED);
    lease->state = DYNA_LEASE_STATE_RELEASED;
    dyna_request_free(&lease->request);
    dyna_alarm_stop(dyna_client_alarms(lease->spec.table.client), &lease->alarm);
    dyna_lease_tell_waiters(lease, false, NULL);
    dyna_arena_free(lease->arena);
}

uint64_t dyna_lease_now(const dyna_lease_t *lease) {
    return lease->test_clock ? (uint64_t)lease->test_clock(lease->test_clock_ctx) : dyna_uptime_ms();
}

static dyna_code_t send_request(dyna_lease_t *lease, bool writes, dyna_lease_reply_cb on_reply) {
    dyna_request_t *request = &lease->request;
    request->operation = dyna_s(writes ? "UpdateItem" : "GetItem");
    /* A write is never resent as it is. If one `rvn` were stored twice, with a renewal in between, a
     * contender that saw it the first time would take the lock while that renewal still runs. */
    request->effect = writes ? DYNA_EFFECT_ONCE_ONLY_WRITE : DYNA_EFFECT_READ;
    request->urgent = request->caller_retries = lease->state != DYNA_LEASE_STATE_TAKING;
    /* A write that has waited out an outage would otherwise win a lease that is already over. */
    request->written_ms = writes ? &lease->sent_ms : NULL;
    request->on_reply = on_reply;
    return dyna_request_send(request);
}

dyna_code_t dyna_lease_send_read(dyna_lease_t *lease, dyna_lease_reply_cb on_reply) {
    dyna_request_drop(&lease->request);
    dyna_lease_get_body(&lease->request.body, &lease->spec);
    return send_request(lease, false, on_reply);
}

dyna_code_t dyna_lease_send_write(dyna_lease_t *lease, dyna_lease_write_kind_t kind,
                                  dyna_lease_reply_cb on_reply) {
    dyna_request_drop(&lease->request);
    dyna_lease_write_t write = {.kind = kind,
                                .owner = lease->owner,
                                .stale_rvn = lease->stale_rvn,
                                .checkpoint = lease->checkpoint,
                                .now_ms = dyna_client_now_ms(lease->spec.table.client),
                                .asks_for_item = lease->failed_item == DYNA_FAILED_ITEM_ASKED};
    lease->writes++;
    lease->sent_ms = dyna_lease_now(lease);
    DYNA_TRY(dyna_lease_id_new(&write.rvn));
    dyna_lease_write_body(&lease->request.body, &lease->spec, &write);
    return send_request(lease, true, on_reply);
}

/* The first reason stays. */
static void record_end(dyna_lease_t *lease, dyna_lease_end_t reason) {
    dyna_lease_end_t none = DYNA_LEASE_HELD;
    atomic_compare_exchange_strong(&lease->end, &none, reason);
}

void dyna_lease_mark_ended(dyna_lease_t *lease, dyna_lease_end_t reason) {
    if (dyna_lease_held(lease)) record_end(lease, reason);
}

bool dyna_lease_held(const dyna_lease_t *lease) {
    if (!lease || lease->end != DYNA_LEASE_HELD) return false;
    if (dyna_lease_now(lease) < lease->held_until_ms) return true;
    /* Recorded, so that a renewal which is answered a moment later cannot bring the lease back. */
    record_end((dyna_lease_t *)lease, DYNA_LEASE_EXPIRED);
    return false;
}

dyna_lease_end_t dyna_lease_ended(const dyna_lease_t *lease) {
    if (!lease) return DYNA_LEASE_RELEASED;
    return dyna_lease_held(lease) ? DYNA_LEASE_HELD : lease->end;
}

int64_t dyna_lease_fence(const dyna_lease_t *lease) { return lease ? lease->fence : 0; }

const char *dyna_lease_end_name(dyna_lease_end_t reason) {
    static const char *const names[] = {"held",    "released", "taken_over", "deleted", "table_not_found",
                                        "expired", "closed"};
    return (size_t)reason < DYNA_COUNT(names) ? names[reason] : "unknown";
}
