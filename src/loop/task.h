/* A task is one call of the user's: a state machine that sends requests and ends exactly once.
 *
 * A verb makes a task on the caller's thread, encodes its arguments into it, and starts it. From then on
 * all of it runs on the loop. Start, resume, cancel, deadline and close reach a task from the top of the
 * loop, never from inside a user's callback, so a state machine needs no guard against re-entry.
 *
 * The states of a task:
 *   new       The verb has it. dyna_task_start queues it, or discards it.
 *   queued    It has its `op`, and the dispatcher has yet to call `start`.
 *   running   It is `started`, and waits for a reply, an alarm or a wake.
 *   paused    The user has paused a paged read. dyna_resume makes it run again.
 *   aborted   A cancel, the deadline or a close has reached it in any of the last three states.
 *   ended     dyna_task_end has delivered its last result and freed it.
 *
 * The functions here are for the loop's thread unless they say otherwise. */
#pragma once

#include "core/arena.h"
#include "core/buf.h"
#include "core/fault.h"
#include "core/list.h"
#include "loop/alarm.h"

#include <assert.h>
#include <dynaloop/call.h>

/* The size of the largest result or page struct. Each must read as empty when all but its head is zeroed. */
enum { DYNA_MAX_RESULT_SIZE = 256 };

typedef struct dyna_task dyna_task_t;

typedef struct {
    size_t size;        /* of the state machine's struct, which begins with a dyna_task_t */
    size_t result_size; /* of its result or page */
    bool paged;         /* the result begins with DYNA_PAGE_HEAD */
    /* Its writes only keep its own leases and checkpoints. The user has none to look for or to repeat, so
     * they do not mark its error as `maybe_applied`. */
    bool writes_for_itself;
    void (*start)(dyna_task_t *task);
    /* Called at most once, on a cancel, the deadline or a close, in any state and even before `start`. The
     * task's requests are already dropped, without their callbacks, and its wait is stopped. It must end the
     * task, now or later. If it is NULL, the task ends with `why`. */
    void (*abort)(dyna_task_t *task, const dyna_error_t *why);
    /* For a task that must send requests before it ends, such as to release a lease. If it is set, then once
     * the task has started, a cancel or the deadline calls it in place of `abort`, with the task's requests
     * and wait left alone. So does the start of a drain, with DYNA_E_CLOSED. It can be called several times,
     * and a close still aborts the task. */
    void (*stop)(dyna_task_t *task, const dyna_error_t *why);
    /* Called when the user resumes a paused task, and after dyna_task_wake. */
    void (*resume)(dyna_task_t *task);
    /* Frees what is not in the task's arena and stops its own alarms: after the last callback, or on a
     * discard. May be NULL. */
    void (*dispose)(dyna_task_t *task);
} dyna_task_type_t;

struct dyna_task {
    const dyna_task_type_t *type;
    dyna_client_t *client;
    dyna_pool_t *pool;   /* the client's */
    dyna_arena_t *arena; /* holds the task and its last result; lives as long as either */
    void *result;        /* zeroed at first; dyna_task_end fills its head and delivers it */
    dyna_op_t op;
    bool maybe_applied; /* a write succeeded or went unanswered; dyna_task_end marks any error with it */
    /* What holds its encoded arguments outside `arena`, if anything: by default the body of its first
     * request. dyna_task_start counts it towards `max_queued_bytes`. */
    const dyna_buf_t *arguments;

    /* The rest belongs to task.c, dispatch.c and request/request.c. */
    dyna_sink_t sink;
    dyna_call_opts_t call;
    size_t queued_bytes;           /* what it counts towards `max_queued_bytes` */
    dyna_link_t ready;             /* in the dispatcher's list while it has signals */
    dyna_link_t requests;          /* the list of its flights */
    dyna_link_t children, sibling; /* tasks whose `call.parent` it is; zeroed until there is one */
    dyna_alarm_t deadline, wait;
    void (*after_wait)(dyna_task_t *task);
    atomic_uint signals; /* the DYNA_SIGNAL_* bits that it has yet to act on */
    bool started, paused, aborted, stops_last, cancels_children;
};

/* A zeroed state machine, or NULL with the last error set (return dyna_last_error()->code). `call` may be
 * NULL. Any thread that may call verbs. */
void *dyna_task_new(dyna_client_t *client, const dyna_task_type_t *type, const dyna_call_opts_t *call,
                    dyna_sink_t sink);

/* The last line of a verb. If `encoded` is DYNA_OK, hands the task to the loop, unless the client is full
 * or closing; otherwise discards it. Either way the verb must not touch it again. */
DYNA_MUST_USE dyna_code_t dyna_task_start(dyna_task_t *task, dyna_code_t encoded);

/* Frees a task that was never started, but has served on the loop as the owner of requests and a wait. */
void dyna_task_discard(dyna_task_t *task);

/* Drops its requests, delivers `task->result` with a copy of `error` (NULL: success), and frees the task. */
void dyna_task_end(dyna_task_t *task, const dyna_error_t *error);

/* Delivers a page that is not the last. `page` lies in `memory`; its head is filled here. On DYNA_STOP the
 * caller ends the task; on DYNA_PAUSE it waits for `resume`, or for `abort` (a task that was cancelled
 * meanwhile pauses). The deadline starts again with each page and leaves out pauses. */
dyna_flow_t dyna_task_page(dyna_task_t *task, void *page, dyna_arena_t *memory);

/* Delivers `task->result` as a success while the task goes on. Its deadline is over, and dyna_task_end will
 * deliver nothing. DYNA_STOP means that the result went to a future that had been freed. */
dyna_flow_t dyna_task_deliver_early(dyna_task_t *task);

/* During a drain: has `stop` called again once only tasks that have asked for this are left. */
void dyna_task_stop_last(dyna_task_t *task);

/* Calls `then` after `delay_ms`. A task has one such wait; more take alarms on dyna_client_alarms. */
void dyna_task_wait(dyna_task_t *task, uint64_t delay_ms, void (*then)(dyna_task_t *task));

/* Has `resume` called from the top of the loop, paused or not, if the task still runs. Any thread that may
 * call verbs: how a writer or a conflict run hands work to its task. */
void dyna_task_wake(dyna_op_t op);

/* Cancels the calls whose `call.parent` is this task, and those that start later. For the loop's thread. */
void dyna_task_cancel_children(dyna_task_t *task);

/* Calls `use` with the client of a call that has started, and keeps that client from being freed meanwhile;
 * DYNA_E_CLOSED if it is gone. `use` may only read its options. Any thread. */
dyna_code_t dyna_with_client(dyna_op_t op, dyna_code_t (*use)(const dyna_client_t *client, void *ctx),
                             void *ctx);

/* Call these before and after a user's function other than the sink (a skip hook, modify's change), so that
 * an await in it is refused. Any thread. */
void dyna_callback_enter(void);
void dyna_callback_leave(void);

/* Whether this thread may touch what belongs to the client's loop, for `assert`. If the client owns its loop,
 * only the client's thread may. An application's loop can be run by one thread after another, and libuv does
 * not say by which, so for a client on such a loop the answer is always yes. */
bool dyna_on_loop_thread(const dyna_client_t *client);

/* ---- What state machines need of their client ---- */

/* Any thread may get the set, but only the loop's may set an alarm in it. */
dyna_alarms_t *dyna_client_alarms(dyna_client_t *client);
/* A wait before retry `retry` (from 0), with full jitter: uniform below min(base_ms * 2^retry, cap_ms). */
uint64_t dyna_client_jitter(dyna_client_t *client, uint32_t base_ms, uint32_t cap_ms, unsigned retry);
/* The same with the client's own base and cap for throttling. */
uint64_t dyna_client_throttle_wait(dyna_client_t *client, unsigned retry);
/* Milliseconds since 1970 on the client's clock, which decides what has expired; for NULL, the system's. Any
 * thread. */
int64_t dyna_client_now_ms(const dyna_client_t *client);
/* dyna_uptime_ms, unless a test has given the client a clock. Only differences mean anything. Any thread. */
uint64_t dyna_client_uptime_ms(const dyna_client_t *client);
/* Whether the server is known to send the item that fails a condition, as AWS and the fake do. Pass
 * `just_sent` if it has just done so, and the client remembers that. */
bool dyna_client_gets_failed_item(dyna_client_t *client, bool just_sent);
/* DYNA_E_MISUSE in a process that was forked from the one that made the client. Any thread. */
dyna_code_t dyna_client_check_process(const dyna_client_t *client);
/* NULL, which stands for the allocator, in such a process. Any thread. */
dyna_pool_t *dyna_client_pool(const dyna_client_t *client);
/* The client's copy of its options, with defaults filled in. Any thread. */
const struct dyna_client_opts *dyna_client_options(const dyna_client_t *client);
