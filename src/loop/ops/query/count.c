/* A count over any number of cursors. Each fetcher follows one cursor to its end, then takes the next.
 *
 *     fetching --reply--> fetching, until all cursors have ended or `take` is reached */
#include "loop/ops/query/reading.h"

#include "codec/command/command.h"

typedef struct {
    dyna_reading_t reading;
    size_t next_cursor, busy_fetchers;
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
    counting->busy_fetchers = reading->fetcher_count;
    for (size_t i = 0; i < reading->fetcher_count; i++)
        if (!dyna_reading_fetch_or_fail(&reading->fetchers[i],
                                        &reading->plan.cursors[counting->next_cursor++]))
            return;
    if (!counting->busy_fetchers) finish(counting);
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    counting_t *counting = (counting_t *)reading;
    dyna_count_result_t *result = reading->task.result;
    counting->count +=
        reading->capped && reading->remaining < buffer->page.count ? reading->remaining : buffer->page.count;
    result->scanned += buffer->page.scanned;
    if (!dyna_reading_pass(reading, fetcher->cursor, buffer)) return;
    dyna_page_buffer_drop(&buffer);
    if (dyna_capacity_add(&result->capacity, reply, reading->task.arena) != DYNA_OK) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    dyna_cursor_t *cursor =
        fetcher->cursor->done ? dyna_reading_next_cursor(reading, &counting->next_cursor) : fetcher->cursor;
    if (dyna_reading_has_enough(reading) || (!cursor && --counting->busy_fetchers == 0))
        finish(counting);
    else if (cursor)
        dyna_reading_fetch_or_fail(fetcher, cursor);
}

const dyna_reading_type_t dyna_read_count_type = {
    .task = {.size = sizeof(counting_t),
             .result_size = sizeof(dyna_count_result_t),
             .start = start,
             .abort = dyna_reading_abort,
             .dispose = dyna_reading_dispose},
    .on_buffer = on_buffer,
};
