/* A scan of all segments at once. Each reader follows one segment to its end, then takes the next:
 *
 *     fetching --reply--> waiting its turn --delivered--> fetching, or idle when no segment is left
 *
 * A reader fetches again only after its page was delivered, so a paused scan holds one reply for each. */
#include "loop/ops/query/reading.h"

typedef struct {
    dyna_fetcher_t *reader;
    dyna_page_buffer_t *sheet;
} arrival_t;

typedef struct {
    dyna_reading_t reading;
    size_t next_cursor, busy_readers;
    arrival_t *waiting; /* a ring with a place for each reader */
    size_t first_waiting, waiting_count;
    dyna_fetcher_t *served; /* its page was delivered, and it has not fetched since */
} scan_t;

static void start(dyna_task_t *task) {
    scan_t *scan = (scan_t *)task;
    dyna_reading_t *reading = &scan->reading;
    scan->waiting = dyna_arena_alloc(task->arena, reading->reader_count, sizeof *scan->waiting);
    if (!scan->waiting) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    dyna_cursor_t *cursor;
    while (scan->busy_readers < reading->reader_count &&
           (cursor = dyna_reading_next_cursor(reading, &scan->next_cursor)))
        if (!dyna_reading_fetch_or_fail(&reading->readers[scan->busy_readers++], cursor)) return;
    if (!scan->busy_readers) dyna_reading_finish(reading, NULL);
}

static arrival_t take_waiting(scan_t *scan) {
    arrival_t arrival = scan->waiting[scan->first_waiting];
    scan->first_waiting = (scan->first_waiting + 1) % scan->reading.reader_count;
    scan->waiting_count--;
    return arrival;
}

/* Delivers the page that has waited longest. True if the scan goes on now. */
static bool serve_next(scan_t *scan) {
    dyna_reading_t *reading = &scan->reading;
    arrival_t arrival = take_waiting(scan);
    dyna_fetcher_t *reader = arrival.reader;
    if (!dyna_reading_pass(reading, reader->cursor, arrival.sheet)) return false;
    if (reader->cursor->done) reader->cursor = dyna_reading_next_cursor(reading, &scan->next_cursor);
    if (!reader->cursor && --scan->busy_readers == 0) {
        dyna_reading_finish(reading, arrival.sheet);
        return false;
    }
    scan->served = reader->cursor ? reader : NULL;
    return dyna_reading_deliver(reading, arrival.sheet);
}

static void advance(scan_t *scan) {
    do {
        dyna_fetcher_t *served = scan->served;
        scan->served = NULL;
        if (served && !dyna_reading_fetch_or_fail(served, served->cursor)) return;
    } while (scan->waiting_count && serve_next(scan));
}

static void on_sheet(dyna_reading_t *reading, dyna_fetcher_t *reader, dyna_page_buffer_t *sheet,
                     dyna_node_t reply) {
    (void)reply;
    scan_t *scan = (scan_t *)reading;
    scan->waiting[(scan->first_waiting + scan->waiting_count++) % reading->reader_count] =
        (arrival_t){reader, sheet};
    if (!reading->paused) advance(scan);
}

static void resume(dyna_task_t *task) {
    if (dyna_reading_resume((dyna_reading_t *)task)) advance((scan_t *)task);
}

static void dispose(dyna_task_t *task) {
    scan_t *scan = (scan_t *)task;
    while (scan->waiting_count) {
        arrival_t arrival = take_waiting(scan);
        dyna_page_buffer_drop(&arrival.sheet);
    }
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_parallel_scan_type = {
    .task = {.size = sizeof(scan_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = start,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_sheet = on_sheet,
};
