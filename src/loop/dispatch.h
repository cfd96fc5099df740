/* Brings starts, cancels and resumes, from any thread and any callback, to the top of the client's loop. */
#pragma once

#include "loop/embedded.h"
#include "loop/fork.h"
#include "loop/task.h"

/* A signal is something that a task has been asked to do. Signals collect in `task->signals` until the next
 * round, in which the dispatcher serves every task that has any. */
enum {
    DYNA_SIGNAL_START = 1 << 0,
    DYNA_SIGNAL_RESUME = 1 << 1,
    DYNA_SIGNAL_WAKE = 1 << 2,
    DYNA_SIGNAL_CANCEL = 1 << 3,
    DYNA_SIGNAL_CLOSE = 1 << 4,
    DYNA_SIGNAL_DRAIN = 1 << 5 /* only for a task whose type has `stop` */
};

/* A client only moves down this list, and may skip draining. */
typedef enum {
    DYNA_CLIENT_OPEN,
    DYNA_CLIENT_DRAINING, /* its calls run on, and only callbacks may start new ones */
    DYNA_CLIENT_CLOSING,  /* its calls are being aborted, and new ones are refused */
    DYNA_CLIENT_CLOSED    /* no call is left, and its handles are closing */
} dyna_client_state_t;

typedef struct {
    uint64_t id;            /* names the client in a dyna_op_t */
    dyna_link_t registered; /* in the list of all clients */
    bool threaded;          /* the client has a loop and a thread of its own */
    unsigned fork_depth;    /* of the process that made it */
    dyna_loop_t *embedded;  /* set if the application steps the client's loop */
    uv_idle_t idle;
    /* A task may set this, on the loop's thread, to have it called once when the current round has ended. */
    void (*after_round)(dyna_client_t *client);
    uv_async_t async;    /* wakes the loop from another thread; unless `threaded`, only for a cancel */
    atomic_uint senders; /* threads inside uv_async_send, which the handle must outlast */
    uv_mutex_t lock;     /* if `threaded`; guards all below, and each task's signals and links */
    dyna_client_state_t state;
    bool woken;                   /* a round is due */
    bool owes_send;               /* whoever unlocks must call uv_async_send */
    dyna_link_t ready;            /* the tasks that have signals */
    struct dyna_task_slot *slots; /* indexed by the `slot` of a dyna_op_t */
    uint32_t slot_count, first_free, max_tasks;
    size_t queued_bytes; /* the sum of its tasks' */
    atomic_uint tasks;
    uint32_t stopping_last; /* the tasks that have `stops_last` set */
} dyna_dispatch_t;

/* After a failure there is nothing to close. */
dyna_code_t dyna_dispatch_init(dyna_dispatch_t *dispatch, uv_loop_t *loop, bool threaded, uint32_t max_tasks);

/* After this no dyna_op_t finds the client. The owner then closes the handles, and after that frees it. */
void dyna_dispatch_stop(dyna_dispatch_t *dispatch);
void dyna_dispatch_free(dyna_dispatch_t *dispatch);

/* Whether the client is that of a process from which this one was forked. */
static inline bool dyna_dispatch_inherited(const dyna_dispatch_t *dispatch) {
    return dispatch->fork_depth != dyna_fork_depth;
}

/* Whether a client on `loop` has yet to be told to drain or close. For that loop's thread. */
bool dyna_dispatch_any_open(const uv_loop_t *loop);

/* Holds the list of all clients still, across a fork. */
void dyna_dispatch_lock_registry(void);
void dyna_dispatch_unlock_registry(void);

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

/* Moves on to draining or closing, unless the client is further already. The caller holds the lock. */
void dyna_dispatch_advance(dyna_dispatch_t *dispatch, dyna_client_state_t state);

/* Gives the task its `op` and queues its start. Any thread that may call verbs. */
dyna_code_t dyna_dispatch_add(dyna_dispatch_t *dispatch, dyna_task_t *task);

/* From now on the task's `op` names nothing. */
void dyna_dispatch_remove(dyna_dispatch_t *dispatch, dyna_task_t *task);

/* Queues signals for a task that has not ended. */
void dyna_dispatch_signal(dyna_dispatch_t *dispatch, dyna_task_t *task, unsigned signals);

/* Records that this thread is the client's own. NULL records that it is no client's. */
void dyna_dispatch_claim_thread(dyna_dispatch_t *dispatch);

/* Whether this thread is inside a callback of any client. */
bool dyna_in_callback(void);

/* Acts on the signals that a task has collected. It is defined in task.c. */
void dyna_task_signalled(dyna_task_t *task, unsigned signals);

/* Whether an abort is on its way to the task. */
static inline bool dyna_task_abort_pending(const dyna_task_t *task) {
    unsigned signals = atomic_load_explicit(&task->signals, memory_order_relaxed);
    if (!(signals & (DYNA_SIGNAL_CANCEL | DYNA_SIGNAL_CLOSE)) || task->aborted) return false;
    return !task->type->stop || (signals & DYNA_SIGNAL_CLOSE);
}
