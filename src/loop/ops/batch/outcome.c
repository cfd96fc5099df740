/* Ends a batch or a bulk writer: fills in its result, and words its error. */
#include "loop/ops/batch/run.h"

#include <stdio.h>
#include <stdlib.h>

enum { POSITIONS_TEXT_SIZE = 200 };

static int compare_positions(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static const size_t *sorted(size_t *positions, size_t count) {
    if (count) qsort(positions, count, sizeof *positions, compare_positions);
    return positions;
}

/* Writes ascending positions as "positions 3, 25-49", and "..." for those that do not fit. */
static const char *positions_text(char text[POSITIONS_TEXT_SIZE], const size_t *positions, size_t count) {
    enum { LONGEST_RANGE = sizeof ", 18446744073709551615-18446744073709551615, ..." };
    size_t len = (size_t)snprintf(text, POSITIONS_TEXT_SIZE, count == 1 ? "position" : "positions");
    size_t i = 0;
    for (; i < count && len + LONGEST_RANGE <= POSITIONS_TEXT_SIZE; i++) {
        size_t first = positions[i];
        len += (size_t)snprintf(text + len, POSITIONS_TEXT_SIZE - len, "%s %zu", i ? "," : "", first);
        while (i + 1 < count && positions[i + 1] == positions[i] + 1) i++;
        if (positions[i] != first)
            len += (size_t)snprintf(text + len, POSITIONS_TEXT_SIZE - len, "-%zu", positions[i]);
    }
    if (i < count) (void)snprintf(text + len, POSITIONS_TEXT_SIZE - len, ", ...");
    return text;
}

void dyna_batch_name_chunk(dyna_fault_t *fault, const dyna_batch_chunk_t *chunk) {
    size_t positions[DYNA_BATCH_MAX_GETS];
    char text[POSITIONS_TEXT_SIZE];
    for (size_t i = 0; i < chunk->count; i++) positions[i] = chunk->entries[i]->sent->position;
    dyna_fault_reword(fault, fault->error.code, "the request for %s was rejected: %s",
                      positions_text(text, sorted(positions, chunk->count), chunk->count), fault->message);
}

void dyna_batch_run_remaining(const dyna_batch_run_t *run, size_t *positions) {
    for (dyna_link_t *link = run->queue->pending.next; link != &run->queue->pending; link = link->next)
        *positions++ = DYNA_PENDING_ENTRY(link)->position;
}

/* A permanent failure with nothing done keeps its own code, such as that of a missing table. */
static const dyna_error_t *failure(dyna_batch_run_t *run, const dyna_batch_result_t *result) {
    dyna_fault_t *fault = &run->fault;
    bool wrote = run->task.maybe_applied;
    if (!result->done && !fault->error.transient && !wrote) return &fault->error;
    fault->error.cause = fault->error.code;
    /* Repeating the whole call would apply writes twice. */
    if (wrote) fault->error.transient = false;
    return dyna_fault_reword(
        fault, DYNA_E_BATCH_INCOMPLETE, "the batch stopped with %zu done and %zu remaining: %s%s",
        result->done, result->remaining_count, fault->message, wrote ? "; to go on, send its remainder" : "");
}

static const dyna_error_t *uncertainty(dyna_batch_run_t *run, const dyna_batch_result_t *result) {
    char text[POSITIONS_TEXT_SIZE];
    dyna_fault_set(
        &run->fault, DYNA_E_OUTCOME_UNKNOWN,
        "the batch is done, but an earlier write to the same key went unanswered and may still undo %s: "
        "read the keys that `uncertain` lists, or write them again later",
        positions_text(text, result->uncertain, result->uncertain_count));
    DYNA_FAULT_TEXT(run->fault.operation, dyna_s("BatchWriteItem"));
    return &run->fault.error;
}

void dyna_batch_run_end(dyna_batch_run_t *run, const dyna_error_t *aborted) {
    assert(dyna_on_loop_thread(run->task.client) && !run->ended);
    dyna_batch_result_t *result = run->task.result;
    dyna_batch_queue_t *queue = run->queue;
    dyna_alarm_stop(dyna_client_alarms(run->task.client), &run->wait);
    dyna_lock(&run->lock);
    run->ended = true;
    dyna_unlock(&run->lock);
    result->requests = run->requests;
    result->remaining_count = queue->pending_count;
    result->done = queue->added - result->remaining_count;
    result->resent_count = queue->resent.count;
    result->resent = sorted(queue->resent.items, queue->resent.count);
    result->uncertain_count = queue->uncertain.count;
    result->uncertain = sorted(queue->uncertain.items, queue->uncertain.count);
    run->on_ending(run, result);
    const dyna_error_t *error = aborted;
    if (!error && run->failed) error = failure(run, result);
    if (!error && result->uncertain_count) error = uncertainty(run, result);
    dyna_task_end(&run->task, error);
}
