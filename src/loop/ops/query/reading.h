/* What the state machines of queries and scans share: a plan, readers that fetch and decode one reply each,
 * and the ways in which a read pauses and ends. */
#pragma once

#include "codec/query/page_buffer.h"
#include "loop/request/request.h"

/* Skipped items do not count toward `take`, so this many end a single page early, to bound its memory. */
enum { DYNA_MAX_UNFIT_PILED = 256 };

typedef struct dyna_reading dyna_reading_t;

typedef struct {
    dyna_request_t request;
    dyna_cursor_t *cursor;
} dyna_fetcher_t;

typedef struct {
    dyna_task_type_t task; /* with dyna_reading_abort, and dyna_reading_dispose in its `dispose` */
    /* A reader's reply, decoded. The machine owns the sheet; `reply` is borrowed. Failures do not come here.
     */
    void (*on_sheet)(dyna_reading_t *reading, dyna_fetcher_t *reader, dyna_page_buffer_t *sheet,
                     dyna_node_t reply);
    /* Before the cursors' position is written to `arena`: brings them up to date, or returns false if they
     * cannot say what was delivered. May be NULL. */
    bool (*settle)(dyna_reading_t *reading, bool failed, dyna_arena_t *arena);
} dyna_reading_type_t;

/* The start of each machine's struct. */
struct dyna_reading {
    dyna_task_t task;
    dyna_read_plan_t plan;
    dyna_fetcher_t *readers; /* at most one for each cursor */
    size_t reader_count;
    uint64_t owed; /* items still wanted, if `capped` */
    unsigned shortfalls;
    bool capped, one_page, prefetch;

    bool paused;
    bool lost;   /* the cursors have moved past items that were not delivered */
    bool failed; /* while paused; `fault` is NULL if memory ran out */
    dyna_fault_t *fault;
    dyna_page_buffer_t *faulty;
};

extern const dyna_reading_type_t dyna_read_pages_type, dyna_read_one_page_type, dyna_read_first_type,
    dyna_read_count_type, dyna_parallel_scan_type, dyna_fan_out_type;

/* Encodes `read` into a new task's reading. On the caller's thread. */
dyna_code_t dyna_reading_init(dyna_reading_t *reading, const dyna_read_t *read,
                              const dyna_read_options_t *options);

/* Has an idle reader fetch what follows in `cursor`. */
DYNA_MUST_USE dyna_code_t dyna_reading_fetch(dyna_fetcher_t *reader, dyna_cursor_t *cursor);

/* The same, and a failure ends the read, now or when it resumes. False then: do not touch it again. */
bool dyna_reading_fetch_or_fail(dyna_fetcher_t *reader, dyna_cursor_t *cursor);

/* The `start` of a machine with one cursor. */
void dyna_reading_start_cursor(dyna_task_t *task);

/* The next cursor from `*next` on that is not done, or NULL. */
dyna_cursor_t *dyna_reading_next_cursor(dyna_reading_t *reading, size_t *next);

/* Moves `cursor` past all of `sheet` and counts its items toward `take`. False if that failed: the sheet is
 * dropped, and the read has failed. */
bool dyna_reading_pass(dyna_reading_t *reading, dyna_cursor_t *cursor, dyna_page_buffer_t *sheet);

static inline bool dyna_reading_has_enough(const dyna_reading_t *reading) {
    return reading->capped && reading->owed == 0;
}

/* Delivers and drops a sheet that is not the last. True if the read
 * goes on now. Otherwise it has paused or ended: do not touch it again. */
bool dyna_reading_deliver(dyna_reading_t *reading, dyna_page_buffer_t *sheet);

/* The first line of a machine's `resume`. False if the read had failed meanwhile, and has now ended. */
bool dyna_reading_resume(dyna_reading_t *reading);

/* Ends a paged read with `sheet` (may be NULL) as its last page, and drops that. */
void dyna_reading_finish(dyna_reading_t *reading, dyna_page_buffer_t *sheet);

/* Ends any read with the last error, now or when it resumes, and drops `sheet` (may be NULL). */
void dyna_reading_fail(dyna_reading_t *reading, dyna_page_buffer_t *sheet);

void dyna_reading_abort(dyna_task_t *task, const dyna_error_t *why);
void dyna_reading_dispose(dyna_task_t *task);
