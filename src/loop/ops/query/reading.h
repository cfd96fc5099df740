/* What the state machines of queries and scans share: a plan, fetchers that each request and decode one reply
 * at a time, and the ways in which a read pauses and ends.
 *
 * Whatever its machine is doing, a read is in one of these states:
 *   running   Its fetchers wait for replies, and pages are delivered as they become ready.
 *   paused    The callback has paused it. Replies may arrive, and nothing is delivered.
 *   failed    It is paused and a request has failed. The error is delivered when it resumes. */
#pragma once

#include "codec/query/page_buffer.h"
#include "core/aws/capacity_limiter.h"
#include "loop/request/request.h"

/* Skipped items do not count toward `take`, so a single page ends early at this many, to bound its memory. */
enum { DYNA_MAX_UNFIT_IN_PAGE = 256 };

typedef struct dyna_reading dyna_reading_t;

typedef struct {
    dyna_request_t request;
    dyna_cursor_t *cursor;
    dyna_link_t waiting; /* in the reading's list, until `max_capacity` lets it send */
    double reserved;     /* capacity units */
} dyna_fetcher_t;

typedef struct {
    dyna_task_type_t task; /* with dyna_reading_abort, and dyna_reading_dispose in its `dispose` */
    /* Takes a fetcher's decoded reply. The machine owns the buffer; `reply` is borrowed. Failures do not come
     * here. */
    void (*on_buffer)(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply);
    /* Called before the read's position is written to `arena`. It moves the cursors past what was delivered,
     * or returns false if they cannot express that. May be NULL. */
    bool (*update_cursors)(dyna_reading_t *reading, bool failed, dyna_arena_t *arena);
} dyna_reading_type_t;

/* Each machine's struct begins with this. */
struct dyna_reading {
    dyna_task_t task;
    dyna_read_plan_t plan;
    dyna_fetcher_t *fetchers; /* at most one for each cursor */
    size_t fetcher_count;
    uint64_t remaining;  /* items still wanted, if `capped` */
    unsigned shortfalls; /* replies that held fewer items than the service examined */
    bool capped, one_page, prefetch;

    dyna_capacity_limiter_t limiter;
    dyna_link_t waiting; /* the fetchers that the limiter holds back, in order */
    dyna_alarm_t limiter_alarm;

    bool paused;
    bool position_lost; /* the cursors have moved past items that were not delivered */
    bool failed;        /* if so, `fault` says why, or is NULL if memory ran out */
    dyna_fault_t *fault;
    dyna_page_buffer_t *faulty; /* holds the item that a mapping error is about */
};

extern const dyna_reading_type_t dyna_read_pages_type, dyna_read_one_page_type, dyna_read_first_type,
    dyna_read_count_type, dyna_parallel_scan_type, dyna_fan_out_type;

/* Encodes `read` into a new task's reading. On the caller's thread. */
dyna_code_t dyna_reading_init(dyna_reading_t *reading, const dyna_read_t *read,
                              const dyna_read_options_t *options);

/* Has an idle fetcher fetch what follows in `cursor`. */
DYNA_MUST_USE dyna_code_t dyna_reading_fetch(dyna_fetcher_t *fetcher, dyna_cursor_t *cursor);

/* The same, and a failure ends the read, now or when it resumes. False then: do not touch it again. */
bool dyna_reading_fetch_or_fail(dyna_fetcher_t *fetcher, dyna_cursor_t *cursor);

/* The `start` of a machine with one cursor. */
void dyna_reading_start_cursor(dyna_task_t *task);

/* The next cursor from `*next` on that is not done, or NULL. */
dyna_cursor_t *dyna_reading_next_cursor(dyna_reading_t *reading, size_t *next);

/* Moves `cursor` past all of `buffer` and counts its items toward `take`. False if that failed: the buffer is
 * dropped, and the read has failed. */
bool dyna_reading_pass(dyna_reading_t *reading, dyna_cursor_t *cursor, dyna_page_buffer_t *buffer);

static inline bool dyna_reading_has_enough(const dyna_reading_t *reading) {
    return reading->capped && reading->remaining == 0;
}

/* Delivers and drops a buffer that is not the last. True if the read
 * goes on now. Otherwise it has paused or ended: do not touch it again. */
bool dyna_reading_deliver(dyna_reading_t *reading, dyna_page_buffer_t *buffer);

/* The first line of a machine's `resume`. False if the read had failed meanwhile, and has now ended. */
bool dyna_reading_resume(dyna_reading_t *reading);

/* Ends a paged read with `buffer` (may be NULL) as its last page, and drops that. */
void dyna_reading_finish(dyna_reading_t *reading, dyna_page_buffer_t *buffer);

/* Ends any read with the last error, now or when it resumes, and drops `buffer` (may be NULL). */
void dyna_reading_fail(dyna_reading_t *reading, dyna_page_buffer_t *buffer);

/* The same with any error. */
void dyna_reading_fail_with(dyna_reading_t *reading, const dyna_error_t *error, dyna_page_buffer_t *faulty);

void dyna_reading_abort(dyna_task_t *task, const dyna_error_t *why);
void dyna_reading_dispose(dyna_task_t *task);
