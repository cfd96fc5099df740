/* The state machine that sends a batch's queue, for batches and the bulk writer.
 *
 * A sender is idle or has one request under way. What a request leaves undone goes back into the queue. The
 * states of a run:
 *   sending  Idle senders take ready entries, as many at once as the pace allows.
 *   waiting  `wait` is set, for a backoff or for `max_capacity`. Requests under way go on.
 *   failed   Nothing new goes out. The run ends when no request is under way, so that the remainder is exact.
 *   ended    Its result has been made. A cancel, the deadline or a close leads here from any state. */
#pragma once

#include "codec/command/batch_queue.h"
#include "core/aws/capacity_limiter.h"
#include "core/spinlock.h"
#include "loop/ops/batch/pace.h"
#include "loop/request/request.h"

typedef struct dyna_batch_run dyna_batch_run_t;

struct dyna_batch_run {
    dyna_task_t task;
    dyna_batch_opts_t opts;
    /* After each request that succeeded; may be NULL. */
    void (*on_progress)(dyna_batch_run_t *run);
    /* Just before the end: fills in the result's `queue`, `remaining` and items. */
    void (*on_ending)(dyna_batch_run_t *run, dyna_batch_result_t *result);

    dyna_spinlock_t lock; /* guards the next four */
    dyna_batch_queue_t *queue;
    size_t requests;
    bool input_ended; /* nothing more will be added */
    bool ended;

    struct dyna_batch_sender *senders;
    size_t sender_count, under_way;
    dyna_batch_pace_t pace;
    dyna_capacity_limiter_t limiter;
    uint64_t paused_until_ms;
    uint64_t advised_until_ms; /* by x-amz-retry-after */
    dyna_alarm_t wait;
    bool answered;  /* the endpoint is known to answer */
    bool in_outage; /* its start has been logged */
    bool cached;    /* it is of gets, and its client has a cache */
    bool failed;
    dyna_fault_t fault; /* the first failure */
};

/* Prepares a new task, whose `queue` and hooks the caller sets. It will send at most `entries`. */
dyna_code_t dyna_batch_run_init(dyna_batch_run_t *run, const dyna_batch_opts_t *opts, size_t entries);

/* For the task's type: `start` and `resume`, `abort`, and `dispose`. */
void dyna_batch_run_advance(dyna_task_t *task);
void dyna_batch_run_abort(dyna_task_t *task, const dyna_error_t *why);
void dyna_batch_run_dispose(dyna_task_t *task);

/* Ends the task: with `aborted` if that is given, and otherwise with the run's own outcome. */
void dyna_batch_run_end(dyna_batch_run_t *run, const dyna_error_t *aborted);

/* Adds to the message of `fault` which writes or keys the request for `chunk` held. */
void dyna_batch_name_chunk(dyna_fault_t *fault, const dyna_batch_chunk_t *chunk);

/* Writes the positions of the unfinished entries. */
void dyna_batch_run_remaining(const dyna_batch_run_t *run, size_t *positions);
