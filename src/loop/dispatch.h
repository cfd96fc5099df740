/* Brings starts, cancels and resumes, from any thread and any callback, to the top of the client's loop. */
#pragma once

#include "loop/task.h"

enum {
    DYNA_SIGNAL_START = 1 << 0,
    DYNA_SIGNAL_RESUME = 1 << 1,
    DYNA_SIGNAL_WAKE = 1 << 2,
    DYNA_SIGNAL_CANCEL = 1 << 3,
    DYNA_SIGNAL_CLOSE = 1 << 4
};

typedef enum { DYNA_OPEN, DYNA_DRAINING, DYNA_CLOSING, DYNA_CLOSED } dyna_phase_t;

typedef struct {
    uint64_t id;
    dyna_link_t registered;
    bool threaded;
    uv_idle_t idle;
    uv_async_t async;    /* if `threaded` */
    atomic_uint senders; /* threads inside uv_async_send, which the handle must outlast */
    uv_mutex_t lock;     /* if `threaded`; guards all below, and each task's `ready`, `signals` and kin */
    dyna_phase_t phase;
    bool woken, owes_send;
    dyna_link_t ready;
    struct dyna_slot *slots;
    uint32_t slot_count, first_free, max_tasks;
    atomic_uint tasks;
} dyna_dispatch_t;

/* After a failure there is nothing to close. */
dyna_code_t dyna_dispatch_init(dyna_dispatch_t *dispatch, uv_loop_t *loop, bool threaded, uint32_t max_tasks);

/* Stops listening. The owner then closes the handles, and after that frees. */
void dyna_dispatch_stop(dyna_dispatch_t *dispatch);
void dyna_dispatch_free(dyna_dispatch_t *dispatch);

static inline void dyna_dispatch_lock(dyna_dispatch_t *dispatch) {
    if (dispatch->threaded) uv_mutex_lock(&dispatch->lock);
}

void dyna_dispatch_unlock_and_send(dyna_dispatch_t *dispatch);

static inline void dyna_dispatch_unlock(dyna_dispatch_t *dispatch) {
    if (!dispatch->threaded) return;
    if (dispatch->owes_send)
        dyna_dispatch_unlock_and_send(dispatch);
    else
        uv_mutex_unlock(&dispatch->lock);
}

/* Under the lock: moves on to draining or closing, unless the client is further already. */
void dyna_dispatch_advance(dyna_dispatch_t *dispatch, dyna_phase_t phase);

/* Gives the task its handle and queues its start. */
dyna_code_t dyna_dispatch_add(dyna_dispatch_t *dispatch, dyna_task_t *task);

/* From now on the task's handle names nothing. */
void dyna_dispatch_remove(dyna_dispatch_t *dispatch, dyna_task_t *task);

/* Says that this thread runs the own loop of `dispatch`; for NULL, of none. */
void dyna_dispatch_claim_thread(dyna_dispatch_t *dispatch);

/* Whether this thread is inside a callback of any client. */
bool dyna_in_callback(void);

/* task.c: acts on the signals that a task has collected. */
void dyna_task_signalled(dyna_task_t *task, unsigned signals);

/* Whether an abort is on its way to the task. */
static inline bool dyna_task_abort_pending(const dyna_task_t *task) {
    unsigned signals = atomic_load_explicit(&task->signals, memory_order_relaxed);
    return !task->aborted && (signals & (DYNA_SIGNAL_CANCEL | DYNA_SIGNAL_CLOSE));
}
