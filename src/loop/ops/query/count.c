/* A count over any number of cursors. Each reader follows one cursor to its end, then takes the next.
 *
 *     fetching --reply--> fetching, until all cursors have ended or `take` is reached */
#include "loop/ops/query/reading.h"

#include "codec/command/command.h"

typedef struct {
    dyna_reading_t reading;
    size_t next_cursor, busy_readers;
    uint64_t count;
} counting_t;

static void finish(counting_t *counting) {
    dyna_count_result_t *result = counting->reading.task.result;
    result->count = counting->count;
    dyna_task_end(&counting->reading.task, NULL);
}

static void start(dyna_task_t *task) {
    counting_t *counting = (counting_t *)task;
    dyna_reading_t *reading = &counting->reading;
    counting->busy_readers = reading->reader_count;
    for (size_t i = 0; i < reading->reader_count; i++)
        if (!dyna_reading_fetch_or_fail(&reading->readers[i],
                                        &reading->plan.cursors[counting->next_cursor++]))
            return;
    if (!counting->busy_readers) finish(counting);
}

static void on_sheet(dyna_reading_t *reading, dyna_fetcher_t *reader, dyna_page_buffer_t *sheet,
                     dyna_node_t reply) {
    counting_t *counting = (counting_t *)reading;
    dyna_count_result_t *result = reading->task.result;
    counting->count +=
        reading->capped && reading->owed < sheet->page.count ? reading->owed : sheet->page.count;
    result->scanned += sheet->page.scanned;
    if (!dyna_reading_pass(reading, reader->cursor, sheet)) return;
    dyna_page_buffer_drop(&sheet);
    if (dyna_capacity_add(&result->capacity, reply, reading->task.arena) != DYNA_OK) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    dyna_cursor_t *cursor =
        reader->cursor->done ? dyna_reading_next_cursor(reading, &counting->next_cursor) : reader->cursor;
    if (dyna_reading_has_enough(reading) || (!cursor && --counting->busy_readers == 0))
        finish(counting);
    else if (cursor)
        dyna_reading_fetch_or_fail(reader, cursor);
}

const dyna_reading_type_t dyna_read_count_type = {
    .task = {.size = sizeof(counting_t),
             .result_size = sizeof(dyna_count_result_t),
             .start = start,
             .abort = dyna_reading_abort,
             .dispose = dyna_reading_dispose},
    .on_sheet = on_sheet,
};
