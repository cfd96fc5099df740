/* The state machine that sends a batch's queue, for batches and the bulk writer.
 *
 * Each sender is idle, has a request under way, or waits to send its leftovers again. After a failure nothing
 * new goes out, and the run ends when the requests under way have, so that the remainder is exact. */
#pragma once

#include "codec/command/batch_queue.h"
#include "core/spinlock.h"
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
    bool failed;
    dyna_fault_t fault; /* the first failure */
};

/* Prepares a new task, whose `queue` and hooks the caller sets. It will send at most `entries`. */
dyna_code_t dyna_batch_run_init(dyna_batch_run_t *run, const dyna_batch_opts_t *opts, size_t entries);

/* For the task's type: `start` and `resume`, `abort`, and `dispose`. */
void dyna_batch_run_advance(dyna_task_t *task);
void dyna_batch_run_abort(dyna_task_t *task, const dyna_error_t *why);
void dyna_batch_run_dispose(dyna_task_t *task);

/* Writes the positions of the unfinished entries. */
void dyna_batch_run_remaining(const dyna_batch_run_t *run, size_t *positions);
