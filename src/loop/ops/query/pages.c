/* A query or scan of one cursor, a page for each reply.
 *
 *     fetching --reply--> delivering --continue--> fetching
 *                             '--pause--> paused --resume--> fetching, or delivering if a reply is held
 *
 * With prefetch the next request leaves before a page is delivered, so one reply can arrive during a pause.
 */
#include "loop/ops/query/reading.h"

typedef struct {
    dyna_reading_t reading;
    bool prefetching;
    dyna_page_buffer_t *held;
} stream_t;

static void fetch_next(stream_t *stream) {
    dyna_reading_t *reading = &stream->reading;
    if (!stream->prefetching) dyna_reading_fetch_or_fail(&reading->readers[0], &reading->plan.cursors[0]);
}

static void deliver(stream_t *stream, dyna_page_buffer_t *sheet) {
    dyna_reading_t *reading = &stream->reading;
    dyna_cursor_t *cursor = &reading->plan.cursors[0];
    if (!dyna_reading_pass(reading, cursor, sheet)) return;
    if (cursor->done || dyna_reading_has_enough(reading)) {
        dyna_reading_finish(reading, sheet);
        return;
    }
    /* A prefetch that cannot start is tried again as an ordinary fetch, after this page. */
    stream->prefetching = reading->prefetch && dyna_reading_fetch(&reading->readers[0], cursor) == DYNA_OK;
    if (dyna_reading_deliver(reading, sheet)) fetch_next(stream);
}

static void on_sheet(dyna_reading_t *reading, dyna_fetcher_t *reader, dyna_page_buffer_t *sheet,
                     dyna_node_t reply) {
    (void)reader, (void)reply;
    stream_t *stream = (stream_t *)reading;
    if (reading->paused)
        stream->held = sheet;
    else
        deliver(stream, sheet);
}

static void resume(dyna_task_t *task) {
    stream_t *stream = (stream_t *)task;
    if (!dyna_reading_resume(&stream->reading)) return;
    dyna_page_buffer_t *held = stream->held;
    stream->held = NULL;
    if (held)
        deliver(stream, held);
    else
        fetch_next(stream);
}

static void dispose(dyna_task_t *task) {
    dyna_page_buffer_drop(&((stream_t *)task)->held);
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_read_pages_type = {
    .task = {.size = sizeof(stream_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = dyna_reading_start_cursor,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_sheet = on_sheet,
};
