/* What users do with a lease: release it, renew it now, and make a transaction depend on it. The first two
 * are small tasks that wait for the lease, whose host does the work. */
#include "loop/ops/lease/lease.h"

typedef struct {
    dyna_task_t task;
    dyna_lease_t *lease; /* the task's arena keeps it */
    dyna_link_t link;    /* in the lease's `waiters` */
    bool renews, answered;
    uint64_t earlier_writes; /* a renewal counts only if it was sent after these */
    dyna_fault_t failure;
} waiter_t;

DYNA_DEFINE_SINK(status_sink, dyna_status_t)

void dyna_lease_tell_waiters(dyna_lease_t *lease, bool renewal_ended, const dyna_error_t *renewal) {
    for (dyna_link_t *link = lease->waiters.next; link != &lease->waiters; link = link->next) {
        waiter_t *waiter = DYNA_CONTAINER(link, waiter_t, link);
        if (renewal_ended && !waiter->answered && lease->writes > waiter->earlier_writes) {
            waiter->answered = true;
            if (renewal) dyna_fault_copy(&waiter->failure, renewal);
        }
        dyna_task_wake(waiter->task.op);
    }
}

static void end_if_done(dyna_task_t *task) {
    waiter_t *waiter = (waiter_t *)task;
    if (!waiter->renews) {
        if (waiter->lease->state == DYNA_LEASE_STATE_RELEASED) dyna_task_end(task, NULL);
    } else if (!dyna_lease_held(waiter->lease)) {
        dyna_task_end(task,
                      dyna_fault_set(&waiter->failure, DYNA_E_CONDITION_FAILED, "the lease has ended: %s",
                                     dyna_lease_end_name(waiter->lease->end)));
    } else if (waiter->answered) {
        dyna_task_end(task, waiter->failure.error.code ? &waiter->failure.error : NULL);
    }
}

static void start(dyna_task_t *task) {
    waiter_t *waiter = (waiter_t *)task;
    dyna_list_append(&waiter->lease->waiters, &waiter->link);
    waiter->earlier_writes = waiter->lease->writes;
    if (waiter->renews) dyna_lease_renew_soon(waiter->lease);
    end_if_done(task);
}

static void dispose(dyna_task_t *task) { dyna_unlink(&((waiter_t *)task)->link); }

static const dyna_task_type_t waiter_type = {.size = sizeof(waiter_t),
                                             .result_size = sizeof(dyna_status_t),
                                             .start = start,
                                             .resume = end_if_done,
                                             .dispose = dispose};

static dyna_code_t do_nothing(const dyna_client_t *client, void *ctx) {
    (void)client, (void)ctx;
    return DYNA_OK;
}

/* A result that is kept can outlive the client. Fails unless the lease's client is still there. */
static dyna_code_t check_client(const dyna_lease_t *lease) {
    if (!lease) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the lease is NULL");
    return dyna_with_client(lease->host_op, do_nothing, NULL);
}

static dyna_code_t start_waiter(dyna_lease_t *lease, bool renews, dyna_sink_t sink) {
    DYNA_TRY(check_client(lease));
    waiter_t *waiter = dyna_task_new(lease->spec.table.client, &waiter_type, NULL, sink);
    if (!waiter) return dyna_last_error()->code;
    waiter->lease = lease;
    waiter->renews = renews;
    return dyna_task_start(&waiter->task, dyna_arena_keep(waiter->task.arena, lease->arena));
}

static dyna_future_t *new_future(const dyna_lease_t *lease) {
    return dyna_future_new(check_client(lease) == DYNA_OK ? lease->spec.table.client : NULL);
}

void dyna_resign(dyna_lease_t *lease, const dyna_error_t *outcome) {
    if (!lease || lease->spec.on_shard || atomic_flag_test_and_set(&lease->resigned)) return;
    if (lease->outcome && outcome) dyna_fault_copy(lease->outcome, outcome);
    dyna_op_t host = lease->host_op;
    /* Once the lease is marked, the loop's thread may free it at any moment. */
    dyna_arena_t *arena = dyna_arena_ref(lease->arena);
    lease->release_wanted = true;
    dyna_lease_mark_ended(lease, DYNA_LEASE_RELEASED);
    dyna_arena_free(arena);
    dyna_task_wake(host);
}

/* `sink` is NULL if nobody waits. */
static dyna_code_t release(dyna_lease_t *lease, const dyna_sink_t *sink) {
    if (lease && lease->spec.on_shard)
        return dyna_fail(DYNA_E_MISUSE, "the lease on a shard is released by its group");
    dyna_code_t code = sink ? start_waiter(lease, false, *sink) : DYNA_OK;
    dyna_resign(lease, NULL);
    return code;
}

dyna_code_t dyna_lease_release(dyna_lease_t *lease, dyna_lease_cb callback, void *ctx) {
    dyna_sink_t sink = status_sink(callback, ctx);
    return release(lease, callback ? &sink : NULL);
}

dyna_lease_future_t dyna_lease_release_future(dyna_lease_t *lease) {
    dyna_future_t *future = new_future(lease);
    dyna_sink_t sink = dyna_future_sink(future);
    return (dyna_lease_future_t){dyna_future_started(future, release(lease, &sink))};
}

dyna_code_t dyna_lease_renew(dyna_lease_t *lease, dyna_lease_cb callback, void *ctx) {
    return start_waiter(lease, true, status_sink(callback, ctx));
}

dyna_lease_future_t dyna_lease_renew_future(dyna_lease_t *lease) {
    dyna_future_t *future = new_future(lease);
    return (dyna_lease_future_t){
        dyna_future_started(future, start_waiter(lease, true, dyna_future_sink(future)))};
}

dyna_step_t dyna_tx_lease_held(dyna_tx_t *tx, const dyna_lease_t *lease) {
    /* Without a lease the step has no table, so the transaction is refused rather than sent unfenced. */
    static const dyna_lease_t none;
    if (!lease) lease = &none;
    const dyna_lease_spec_t *spec = &lease->spec;
    dyna_item_key_t key = dyna_item_pk(dyna_value_str(spec->partition));
    if (spec->table.sort_key) key.sort = dyna_value_str(spec->sort);
    const dyna_condition_t ours[] = {dyna_eq(dyna_path("owner"), dyna_value_s(lease->owner.text)),
                                     dyna_eq(dyna_path("fence"), dyna_value_int(lease->fence))};
    return dyna_tx_check(tx, spec->table, key,
                         &(dyna_check_opts_t){.condition = dyna_all(NULL, ours, DYNA_COUNT(ours))});
}
