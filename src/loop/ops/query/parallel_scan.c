/* A scan of all segments at once. Each fetcher follows one segment to its end, then takes the next:
 *
 *     fetching --reply--> waiting its turn --delivered--> fetching, or idle when no segment is left
 *
 * A fetcher fetches again only after its page was delivered, so a paused scan holds one reply for each. */
#include "loop/ops/query/parallel_scan.h"

typedef struct dyna_scan_arrival {
    dyna_fetcher_t *fetcher;
    dyna_page_buffer_t *buffer;
} arrival_t;

static void start(dyna_task_t *task) {
    dyna_parallel_scan_t *scan = (dyna_parallel_scan_t *)task;
    dyna_reading_t *reading = &scan->reading;
    scan->waiting = dyna_arena_alloc(task->arena, reading->fetcher_count, sizeof *scan->waiting);
    if (!scan->waiting) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    dyna_cursor_t *cursor;
    while (scan->busy_fetchers < reading->fetcher_count &&
           (cursor = dyna_reading_next_cursor(reading, &scan->next_cursor)))
        if (!dyna_reading_fetch_or_fail(&reading->fetchers[scan->busy_fetchers++], cursor)) return;
    if (!scan->busy_fetchers) dyna_reading_finish(reading, NULL);
}

static arrival_t take_waiting(dyna_parallel_scan_t *scan) {
    arrival_t arrival = scan->waiting[scan->first_waiting];
    scan->first_waiting = (scan->first_waiting + 1) % scan->reading.fetcher_count;
    scan->waiting_count--;
    return arrival;
}

/* Delivers the page that has waited longest. True if the scan goes on now. */
static bool serve_next(dyna_parallel_scan_t *scan) {
    dyna_reading_t *reading = &scan->reading;
    arrival_t arrival = take_waiting(scan);
    dyna_fetcher_t *fetcher = arrival.fetcher;
    if (!dyna_reading_pass(reading, fetcher->cursor, arrival.buffer)) return false;
    if (fetcher->cursor->done) fetcher->cursor = dyna_reading_next_cursor(reading, &scan->next_cursor);
    if (!fetcher->cursor && --scan->busy_fetchers == 0) {
        dyna_reading_finish(reading, arrival.buffer);
        return false;
    }
    scan->served = fetcher->cursor ? fetcher : NULL;
    return dyna_reading_deliver(reading, arrival.buffer);
}

static void advance(dyna_parallel_scan_t *scan) {
    do {
        dyna_fetcher_t *served = scan->served;
        scan->served = NULL;
        if (served && !dyna_reading_fetch_or_fail(served, served->cursor)) return;
    } while (scan->waiting_count && serve_next(scan));
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    (void)reply;
    dyna_parallel_scan_t *scan = (dyna_parallel_scan_t *)reading;
    assert(scan->waiting_count < reading->fetcher_count);
    scan->waiting[(scan->first_waiting + scan->waiting_count++) % reading->fetcher_count] =
        (arrival_t){fetcher, buffer};
    if (!reading->paused) advance(scan);
}

static void resume(dyna_task_t *task) {
    if (dyna_reading_resume((dyna_reading_t *)task)) advance((dyna_parallel_scan_t *)task);
}

static void dispose(dyna_task_t *task) {
    dyna_parallel_scan_t *scan = (dyna_parallel_scan_t *)task;
    while (scan->waiting_count) {
        arrival_t arrival = take_waiting(scan);
        dyna_page_buffer_drop(&arrival.buffer);
    }
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_parallel_scan_type = {
    .task = {.size = sizeof(dyna_parallel_scan_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = start,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_buffer = on_buffer,
};
