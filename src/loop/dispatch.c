/* The dispatcher: it finds tasks by their dyna_op_t, collects their signals, and serves them in rounds. */
#include "loop/dispatch.h"

#include "loop/client.h"
#include "loop/future.h"

#include <dynaloop/internal/cpp.h>
#include <pthread.h>
#include <sched.h>

enum { FIRST_SLOTS = 64 };

struct dyna_task_slot {
    dyna_task_t *task;
    uint32_t generation, next_free;
    /* The generation that another thread has cancelled, or 0. A client on the application's loop has no lock
     * of its own, so this and the place of the slots are under the registry's. */
    uint32_t cancelled;
};

/* A dyna_op_t names its client by a number that is looked up in this list, so it may outlive the client. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static dyna_link_t registry = {&registry, &registry};
static uint64_t last_id;

static _Thread_local unsigned callback_depth;
static _Thread_local const dyna_dispatch_t *thread_owner;

void dyna_dispatch_lock_registry(void) { pthread_mutex_lock(&registry_lock); }
void dyna_dispatch_unlock_registry(void) { pthread_mutex_unlock(&registry_lock); }

void dyna_callback_enter(void) { callback_depth++; }

void dyna_callback_leave(void) {
    assert(callback_depth > 0);
    callback_depth--;
}

bool dyna_in_callback(void) { return callback_depth > 0; }
void dyna_dispatch_claim_thread(dyna_dispatch_t *dispatch) { thread_owner = dispatch; }

bool dyna_on_loop_thread(const dyna_client_t *client) {
    return !client->dispatch.threaded || thread_owner == &client->dispatch;
}

static void on_idle(uv_idle_t *idle);

/* Makes sure that a round is due. The caller holds the lock. */
static void wake(dyna_dispatch_t *dispatch) {
    if (dispatch->woken) return;
    dispatch->woken = true;
    if (dispatch->threaded && thread_owner != dispatch)
        dispatch->owes_send = true;
    else
        uv_idle_start(&dispatch->idle, on_idle);
    if (dispatch->embedded) dyna_loop_request_step(dispatch->embedded);
}

/* Wakes the loop's thread only after unlocking, or that thread would at once block on the lock. */
void dyna_dispatch_unlock_and_send(dyna_dispatch_t *dispatch) {
    dispatch->owes_send = false;
    dispatch->senders++;
    uv_mutex_unlock(&dispatch->lock);
    uv_async_send(&dispatch->async);
    dispatch->senders--;
}

/* The caller holds the lock. */
static void signal_task(dyna_dispatch_t *dispatch, dyna_task_t *task, unsigned signal) {
    signal |= atomic_load_explicit(&task->signals, memory_order_relaxed);
    atomic_store_explicit(&task->signals, signal, memory_order_relaxed);
    if (!dyna_linked(&task->ready)) dyna_list_append(&dispatch->ready, &task->ready);
    wake(dispatch);
}

void dyna_dispatch_signal(dyna_dispatch_t *dispatch, dyna_task_t *task, unsigned signals) {
    dyna_dispatch_lock(dispatch);
    signal_task(dispatch, task, signals);
    dyna_dispatch_unlock(dispatch);
}

/* Tells the tasks that want to know that the client is draining. The caller holds the lock. */
static void signal_drain(dyna_dispatch_t *dispatch) {
    dispatch->stopping_last = 0;
    for (uint32_t i = 0; i < dispatch->slot_count; i++) {
        dyna_task_t *task = dispatch->slots[i].task;
        if (!task || !task->type->stop) continue;
        task->stops_last = false;
        signal_task(dispatch, task, DYNA_SIGNAL_DRAIN);
    }
}

void dyna_task_stop_last(dyna_task_t *task) {
    dyna_dispatch_t *dispatch = &task->client->dispatch;
    dyna_dispatch_lock(dispatch);
    assert(dispatch->state != DYNA_CLIENT_OPEN && !task->stops_last);
    task->stops_last = true;
    dispatch->stopping_last++;
    wake(dispatch);
    dyna_dispatch_unlock(dispatch);
}

/* Serves the tasks that are ready now. Those that this makes ready wait for the loop's next turn. */
static void run_round(dyna_dispatch_t *dispatch) {
    assert(dyna_on_loop_thread(DYNA_CONTAINER(dispatch, dyna_client_t, dispatch)));
    dyna_link_t end;
    dyna_callback_enter();
    dyna_dispatch_lock(dispatch);
    assert(dispatch->state != DYNA_CLIENT_CLOSED);
    dyna_list_append(&dispatch->ready, &end);
    while (dispatch->ready.next != &end) {
        dyna_task_t *task = DYNA_CONTAINER(dispatch->ready.next, dyna_task_t, ready);
        dyna_unlink(&task->ready);
        unsigned signals = atomic_load_explicit(&task->signals, memory_order_relaxed);
        atomic_store_explicit(&task->signals, 0, memory_order_relaxed);
        dyna_dispatch_unlock(dispatch);
        dyna_task_signalled(task, signals);
        dyna_dispatch_lock(dispatch);
    }
    dyna_unlink(&end);
    void (*after_round)(dyna_client_t * client) = dispatch->after_round;
    if (after_round) {
        dispatch->after_round = NULL;
        dyna_dispatch_unlock(dispatch);
        after_round(DYNA_CONTAINER(dispatch, dyna_client_t, dispatch));
        dyna_dispatch_lock(dispatch);
    }
    if (dispatch->stopping_last && dispatch->stopping_last == dispatch->tasks) signal_drain(dispatch);
    bool more = dispatch->woken = !dyna_list_empty(&dispatch->ready);
    bool shutting_down = dispatch->state != DYNA_CLIENT_OPEN;
    bool finished = shutting_down && dispatch->tasks == 0;
    if (finished) dispatch->state = DYNA_CLIENT_CLOSED;
    dyna_dispatch_unlock(dispatch);
    dyna_callback_leave();
    if (more)
        uv_idle_start(&dispatch->idle, on_idle);
    else
        uv_idle_stop(&dispatch->idle);
    if (shutting_down) dyna_client_shut_down(DYNA_CONTAINER(dispatch, dyna_client_t, dispatch), finished);
}

static void on_idle(uv_idle_t *idle) { run_round(DYNA_CONTAINER(idle, dyna_dispatch_t, idle)); }
static void on_async(uv_async_t *async) { run_round(DYNA_CONTAINER(async, dyna_dispatch_t, async)); }

static void on_foreign_cancel(uv_async_t *async) {
    dyna_dispatch_t *dispatch = DYNA_CONTAINER(async, dyna_dispatch_t, async);
    dyna_dispatch_lock_registry();
    for (struct dyna_task_slot *slot = dispatch->slots;
         slot && slot != dispatch->slots + dispatch->slot_count; slot++) {
        if (slot->task && slot->cancelled && slot->cancelled == slot->generation)
            signal_task(dispatch, slot->task, DYNA_SIGNAL_CANCEL);
        slot->cancelled = 0;
    }
    dyna_dispatch_unlock_registry();
}

dyna_code_t dyna_dispatch_init(dyna_dispatch_t *dispatch, uv_loop_t *loop, bool threaded,
                               uint32_t max_tasks) {
    DYNA_TRY(dyna_fork_init());
    *dispatch =
        (dyna_dispatch_t){.threaded = threaded, .fork_depth = dyna_fork_depth, .max_tasks = max_tasks};
    if (threaded && uv_mutex_init(&dispatch->lock) != 0) return dyna_fail_no_memory();
    int status = uv_async_init(loop, &dispatch->async, threaded ? on_async : on_foreign_cancel);
    if (status != 0) {
        if (threaded) uv_mutex_destroy(&dispatch->lock);
        return dyna_fail(DYNA_E_CONFIG, "cannot set up the client's loop: %s", uv_strerror(status));
    }
    if (!threaded) uv_unref((uv_handle_t *)&dispatch->async);
    uv_idle_init(loop, &dispatch->idle);
    dyna_list_init(&dispatch->ready);
    dyna_dispatch_lock_registry();
    dispatch->id = ++last_id;
    dispatch->embedded = dyna_loop_of(loop);
    dyna_list_append(&registry, &dispatch->registered);
    dyna_dispatch_unlock_registry();
    return DYNA_OK;
}

bool dyna_dispatch_any_open(const uv_loop_t *loop) {
    bool open = false;
    dyna_dispatch_lock_registry();
    for (dyna_link_t *link = registry.next; link != &registry && !open; link = link->next) {
        const dyna_dispatch_t *dispatch = DYNA_CONTAINER(link, dyna_dispatch_t, registered);
        open = dispatch->idle.loop == loop && dispatch->state == DYNA_CLIENT_OPEN;
    }
    dyna_dispatch_unlock_registry();
    return open;
}

void dyna_dispatch_stop(dyna_dispatch_t *dispatch) {
    dyna_dispatch_lock_registry();
    dyna_unlink(&dispatch->registered);
    dyna_dispatch_unlock_registry();
    while (dispatch->senders) sched_yield();
}

void dyna_dispatch_free(dyna_dispatch_t *dispatch) {
    assert(dispatch->tasks == 0 && !dyna_linked(&dispatch->registered));
    if (dispatch->threaded) uv_mutex_destroy(&dispatch->lock);
    dyna_free(dispatch->slots);
}

void dyna_dispatch_advance(dyna_dispatch_t *dispatch, dyna_client_state_t state) {
    assert(state == DYNA_CLIENT_DRAINING || state == DYNA_CLIENT_CLOSING);
    if (state <= dispatch->state) return;
    dispatch->state = state;
    if (state == DYNA_CLIENT_DRAINING) signal_drain(dispatch);
    for (uint32_t i = 0; state == DYNA_CLIENT_CLOSING && i < dispatch->slot_count; i++)
        if (dispatch->slots[i].task) signal_task(dispatch, dispatch->slots[i].task, DYNA_SIGNAL_CLOSE);
    wake(dispatch);
}

static dyna_code_t add_slots(dyna_dispatch_t *dispatch) {
    uint32_t count = dispatch->slot_count ? 2 * dispatch->slot_count : FIRST_SLOTS;
    struct dyna_task_slot *slots = dyna_malloc(count * sizeof *slots);
    if (!slots) return DYNA_E_NO_MEMORY;
    if (!dispatch->threaded) dyna_dispatch_lock_registry();
    for (uint32_t i = 0; i < count; i++)
        slots[i] =
            i < dispatch->slot_count ? dispatch->slots[i] : (struct dyna_task_slot){.next_free = i + 1};
    struct dyna_task_slot *previous = dispatch->slots;
    dispatch->slots = slots;
    dispatch->slot_count = count;
    if (!dispatch->threaded) dyna_dispatch_unlock_registry();
    dyna_free(previous);
    return DYNA_OK;
}

/* Gives NULL once the call has ended. The caller holds the lock. */
static dyna_task_t *find_task(const dyna_dispatch_t *dispatch, dyna_op_t op) {
    if (op.client != dispatch->id || op.slot >= dispatch->slot_count) return NULL;
    const struct dyna_task_slot *slot = &dispatch->slots[op.slot];
    return slot->generation == op.generation ? slot->task : NULL;
}

static void join_parent(dyna_dispatch_t *dispatch, dyna_task_t *task) {
    dyna_task_t *parent = find_task(dispatch, task->call.parent);
    if (!parent) return;
    if (!dyna_linked(&parent->children)) dyna_list_init(&parent->children);
    dyna_list_append(&parent->children, &task->sibling);
    if (parent->cancels_children) signal_task(dispatch, task, DYNA_SIGNAL_CANCEL);
}

void dyna_task_cancel_children(dyna_task_t *task) {
    assert(dyna_on_loop_thread(task->client));
    dyna_dispatch_t *dispatch = &task->client->dispatch;
    dyna_dispatch_lock(dispatch);
    task->cancels_children = true;
    for (dyna_link_t *link = task->children.next; link && link != &task->children; link = link->next)
        signal_task(dispatch, DYNA_CONTAINER(link, dyna_task_t, sibling), DYNA_SIGNAL_CANCEL);
    dyna_dispatch_unlock(dispatch);
}

static dyna_code_t add_locked(dyna_dispatch_t *dispatch, dyna_task_t *task) {
    if (dispatch->state > DYNA_CLIENT_DRAINING ||
        (dispatch->state == DYNA_CLIENT_DRAINING && callback_depth == 0))
        return dyna_fail(DYNA_E_CLOSED, "the client is closing");
    unsigned tasks = atomic_load_explicit(&dispatch->tasks, memory_order_relaxed);
    if (tasks >= dispatch->max_tasks)
        return dyna_fail(DYNA_E_BUSY, "%u calls are under way, which is max_connections + max_queued", tasks);
    if (task->queued_bytes && dispatch->queued_bytes >= task->client->opts.max_queued_bytes)
        return dyna_fail(DYNA_E_BUSY, "the calls under way hold %zu bytes, which reaches max_queued_bytes",
                         dispatch->queued_bytes);
    if (dispatch->first_free == dispatch->slot_count) DYNA_TRY(add_slots(dispatch));
    struct dyna_task_slot *slot = &dispatch->slots[dispatch->first_free];
    task->op = (dyna_op_t){dispatch->id, dispatch->first_free, ++slot->generation};
    slot->task = task;
    dispatch->queued_bytes += task->queued_bytes;
    dispatch->first_free = slot->next_free;
    atomic_store_explicit(&dispatch->tasks, tasks + 1, memory_order_relaxed);
    if (task->call.op) *task->call.op = task->op;
    task->call.op = NULL;
    dyna_future_bind(task->sink, task->op, task->type->paged);
    bool drains = dispatch->state == DYNA_CLIENT_DRAINING && task->type->stop;
    signal_task(dispatch, task, drains ? DYNA_SIGNAL_START | DYNA_SIGNAL_DRAIN : DYNA_SIGNAL_START);
    if (task->call.parent.client) join_parent(dispatch, task);
    return DYNA_OK;
}

dyna_code_t dyna_dispatch_add(dyna_dispatch_t *dispatch, dyna_task_t *task) {
    dyna_dispatch_lock(dispatch);
    dyna_code_t code = add_locked(dispatch, task);
    dyna_dispatch_unlock(dispatch);
    return code;
}

void dyna_dispatch_remove(dyna_dispatch_t *dispatch, dyna_task_t *task) {
    dyna_dispatch_lock(dispatch);
    struct dyna_task_slot *slot = &dispatch->slots[task->op.slot];
    assert(slot->task == task); /* a task ends once */
    slot->task = NULL;
    dispatch->queued_bytes -= task->queued_bytes;
    slot->next_free = dispatch->first_free;
    dispatch->first_free = task->op.slot;
    dyna_unlink(&task->ready);
    dyna_unlink(&task->sibling);
    dyna_unlink(&task->children); /* the children stay linked to each other until each ends */
    unsigned tasks = atomic_load_explicit(&dispatch->tasks, memory_order_relaxed);
    atomic_store_explicit(&dispatch->tasks, tasks - 1, memory_order_relaxed);
    if (dispatch->state != DYNA_CLIENT_OPEN) {
        dispatch->stopping_last -= task->stops_last;
        wake(dispatch);
    }
    dyna_dispatch_unlock(dispatch);
}

/* The caller holds the registry's lock. */
static dyna_dispatch_t *find_dispatch(dyna_op_t op) {
    for (dyna_link_t *link = registry.next; link != &registry; link = link->next) {
        dyna_dispatch_t *dispatch = DYNA_CONTAINER(link, dyna_dispatch_t, registered);
        if (dispatch->id == op.client) return dispatch;
    }
    return NULL;
}

dyna_code_t dyna_with_client(dyna_op_t op, dyna_code_t (*use)(const dyna_client_t *client, void *ctx),
                             void *ctx) {
    dyna_dispatch_lock_registry();
    dyna_dispatch_t *dispatch = find_dispatch(op);
    dyna_code_t code = dispatch ? use(DYNA_CONTAINER(dispatch, dyna_client_t, dispatch), ctx)
                                : dyna_fail(DYNA_E_CLOSED, "the client was closed");
    dyna_dispatch_unlock_registry();
    return code;
}

static void signal_op(dyna_op_t op, unsigned signal) {
    if (!op.client) return;
    dyna_dispatch_lock_registry();
    dyna_dispatch_t *dispatch = find_dispatch(op);
    if (dispatch && !(dispatch->threaded && dyna_dispatch_inherited(dispatch))) {
        dyna_dispatch_lock(dispatch);
        dyna_task_t *task = find_task(dispatch, op);
        if (task) signal_task(dispatch, task, signal);
        dyna_dispatch_unlock(dispatch);
    }
    dyna_dispatch_unlock_registry();
}

void dyna_cancel_from_any_thread(dyna_op_t op) {
    dyna_dispatch_lock_registry();
    dyna_dispatch_t *dispatch = find_dispatch(op);
    bool threaded = dispatch && dispatch->threaded;
    if (dispatch && !threaded && op.slot < dispatch->slot_count) {
        /* The cancel of a call that has ended must not replace that of a later call in the same slot. */
        uint32_t *cancelled = &dispatch->slots[op.slot].cancelled;
        if (!*cancelled || (int32_t)(op.generation - *cancelled) > 0) *cancelled = op.generation;
        uv_async_send(&dispatch->async);
    }
    dyna_dispatch_unlock_registry();
    if (threaded) dyna_cancel(op);
}

void dyna_cancel(dyna_op_t op) { signal_op(op, DYNA_SIGNAL_CANCEL); }
void dyna_resume(dyna_op_t op) { signal_op(op, DYNA_SIGNAL_RESUME); }
void dyna_task_wake(dyna_op_t op) { signal_op(op, DYNA_SIGNAL_WAKE); }
