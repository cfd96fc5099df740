/* dyna_lock_acquire and dyna_lock_try. One task acquires the lock and then holds it, so that a full queue can
 * never keep a lock from being renewed or released.
 *
 * Its states:
 *   contending  Nothing has been delivered. It may end here like any other call.
 *   holding     It has `delivered` the lease, which may since have been lost, and waits for its release.
 *   releasing   The lease is being released. Then the task ends, without another result. */
#include "loop/ops/lease/contender.h"

enum { POLLS_A_LEASE = 3 };

typedef struct {
    dyna_task_t task;
    dyna_lease_spec_t spec;
    dyna_contender_t contender;
    uint64_t wait_ms;
    void (*on_lost)(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx); /* NULL once called */
    void *hook_ctx;
    bool is_try, delivered, draining;
} lock_t;

DYNA_DEFINE_SINK(lock_sink, dyna_lock_result_t)

static void report_end(lock_t *lock, dyna_lease_end_t reason) {
    assert(lock->delivered);
    dyna_lease_t *lease = lock->contender.lease;
    void (*on_lost)(dyna_lease_t *, dyna_lease_end_t, void *) = lock->on_lost;
    lock->on_lost = NULL;
    dyna_lease_mark_ended(lease, reason);
    dyna_callback_enter();
    if (on_lost) on_lost(lease, lease->end, lock->hook_ctx);
    dyna_callback_leave();
}

static void release(lock_t *lock) {
    if (lock->contender.lease->state >= DYNA_LEASE_STATE_RELEASING) return;
    report_end(lock, DYNA_LEASE_RELEASED);
    dyna_lease_give_up(lock->contender.lease);
}

static void on_contended(dyna_contender_t *contender, const dyna_error_t *error) {
    lock_t *lock = DYNA_CONTAINER(contender, lock_t, contender);
    dyna_fault_t fault;
    assert(dyna_on_loop_thread(lock->task.client) && !lock->delivered);
    if (contender->lease->state == DYNA_LEASE_STATE_HELD) {
        ((dyna_lock_result_t *)lock->task.result)->lease = contender->lease;
        lock->delivered = true;
        if (dyna_task_deliver_early(&lock->task) == DYNA_STOP) {
            lock->on_lost = NULL; /* its future was freed, so nobody has seen the lease */
            release(lock);
        } else if (lock->draining) {
            dyna_task_stop_last(&lock->task);
        }
        return;
    }
    if (!error && !lock->is_try && lock->draining) {
        error = dyna_fault_set(&fault, DYNA_E_CLOSED, "the client is draining");
    } else if (!error && !lock->is_try) {
        error = dyna_fault_set(&fault, DYNA_E_TIMEOUT, "another still held the lock after %llu ms",
                               (unsigned long long)lock->wait_ms);
        fault.error.transient = true;
    }
    dyna_task_end(&lock->task, error);
}

static void on_take(dyna_lease_t *lease, const dyna_error_t *error, const dyna_lease_item_t *item) {
    dyna_contender_on_take(&((lock_t *)lease->host)->contender, error, item);
}

static void on_lost(dyna_lease_t *lease) { report_end(lease->host, lease->end); }

static void on_released(dyna_lease_t *lease) {
    assert(lease->state == DYNA_LEASE_STATE_RELEASED);
    dyna_contenders_wake(lease);
    dyna_task_end(lease->host, NULL);
}

static void start(dyna_task_t *task) {
    static const dyna_lease_events_t events = {on_take, on_lost, on_released};
    lock_t *lock = (lock_t *)task;
    dyna_lease_t *lease = dyna_lease_new(task, &lock->spec, &events, lock);
    lock->contender =
        (dyna_contender_t){.lease = lease, .polls_a_lease = POLLS_A_LEASE, .on_done = on_contended};
    if (!lease || dyna_arena_keep(task->arena, lease->arena) != DYNA_OK ||
        dyna_contender_start(&lock->contender, lock->wait_ms) != DYNA_OK)
        dyna_task_end(task, dyna_last_error());
}

static void resume(dyna_task_t *task) {
    lock_t *lock = (lock_t *)task;
    if (lock->delivered && lock->contender.lease->release_wanted) release(lock);
}

static void stop(dyna_task_t *task, const dyna_error_t *why) {
    lock_t *lock = (lock_t *)task;
    if (why->code != DYNA_E_CLOSED) {
        if (!lock->delivered) dyna_task_end(task, why);
        return;
    }
    bool others_have_ended = lock->draining;
    lock->draining = true;
    if (!lock->delivered)
        dyna_contender_give_up(&lock->contender);
    else if (others_have_ended)
        release(lock);
    else
        dyna_task_stop_last(task); /* the calls that are still running may rely on the lock */
}

static void abort_lock(dyna_task_t *task, const dyna_error_t *why) {
    lock_t *lock = (lock_t *)task;
    if (lock->delivered) report_end(lock, DYNA_LEASE_CLOSED);
    dyna_task_end(task, why);
}

static void dispose(dyna_task_t *task) {
    dyna_contender_stop(&((lock_t *)task)->contender);
    dyna_lease_close(((lock_t *)task)->contender.lease);
}

static const dyna_task_type_t lock_type = {.size = sizeof(lock_t),
                                           .result_size = sizeof(dyna_lock_result_t),
                                           .start = start,
                                           .stop = stop,
                                           .abort = abort_lock,
                                           .resume = resume,
                                           .dispose = dispose};

static dyna_code_t acquire(dyna_table_t table, dyna_str_t name, const dyna_lock_opts_t *opts, bool is_try,
                           dyna_sink_t sink) {
    static const dyna_lock_opts_t defaults;
    if (!opts) opts = &defaults;
    lock_t *lock = dyna_task_new(table.client, &lock_type, &opts->call, sink);
    if (!lock) return dyna_last_error()->code;
    lock->spec = DYNA_LEASE_SPEC(table, opts);
    lock->is_try = is_try;
    lock->wait_ms = opts->wait_ms || is_try ? opts->wait_ms : UINT64_MAX;
    lock->on_lost = opts->on_lost;
    lock->hook_ctx = opts->hook_ctx || !sink.fn ? opts->hook_ctx : sink.ctx;
    return dyna_task_start(&lock->task, dyna_lock_spec_prepare(&lock->spec, name, &lock->task));
}

static dyna_code_t acquire_with_callback(dyna_table_t table, dyna_str_t name, const dyna_lock_opts_t *opts,
                                         bool is_try, dyna_lock_cb callback, void *ctx) {
    if (!callback)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a lock needs a callback, or it could never be released");
    return acquire(table, name, opts, is_try, lock_sink(callback, ctx));
}

static dyna_lock_future_t acquire_with_future(dyna_table_t table, dyna_str_t name,
                                              const dyna_lock_opts_t *opts, bool is_try) {
    dyna_future_t *future = dyna_future_new(table.client);
    return (dyna_lock_future_t){
        dyna_future_started(future, acquire(table, name, opts, is_try, dyna_future_sink(future)))};
}

dyna_code_t dyna_lock_acquire(dyna_table_t table, dyna_str_t name, const dyna_lock_opts_t *opts,
                              dyna_lock_cb callback, void *ctx) {
    return acquire_with_callback(table, name, opts, false, callback, ctx);
}

dyna_lock_future_t dyna_lock_acquire_future(dyna_table_t table, dyna_str_t name,
                                            const dyna_lock_opts_t *opts) {
    return acquire_with_future(table, name, opts, false);
}

dyna_code_t dyna_lock_try(dyna_table_t table, dyna_str_t name, const dyna_lock_opts_t *opts,
                          dyna_lock_cb callback, void *ctx) {
    return acquire_with_callback(table, name, opts, true, callback, ctx);
}

dyna_lock_future_t dyna_lock_try_future(dyna_table_t table, dyna_str_t name, const dyna_lock_opts_t *opts) {
    return acquire_with_future(table, name, opts, true);
}
