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
} pages_t;

static void fetch_next(pages_t *pages) {
    dyna_reading_t *reading = &pages->reading;
    if (!pages->prefetching) dyna_reading_fetch_or_fail(&reading->fetchers[0], &reading->plan.cursors[0]);
}

static void deliver(pages_t *pages, dyna_page_buffer_t *buffer) {
    dyna_reading_t *reading = &pages->reading;
    dyna_cursor_t *cursor = &reading->plan.cursors[0];
    if (!dyna_reading_pass(reading, cursor, buffer)) return;
    if (cursor->done || dyna_reading_has_enough(reading)) {
        dyna_reading_finish(reading, buffer);
        return;
    }
    /* A prefetch that cannot start is tried again as an ordinary fetch, after this page. */
    pages->prefetching = reading->prefetch && dyna_reading_fetch(&reading->fetchers[0], cursor) == DYNA_OK;
    if (dyna_reading_deliver(reading, buffer)) fetch_next(pages);
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    (void)fetcher, (void)reply;
    pages_t *pages = (pages_t *)reading;
    assert(!pages->held); /* only one request is ever under way */
    if (reading->paused)
        pages->held = buffer;
    else
        deliver(pages, buffer);
}

static void resume(dyna_task_t *task) {
    pages_t *pages = (pages_t *)task;
    if (!dyna_reading_resume(&pages->reading)) return;
    dyna_page_buffer_t *held = pages->held;
    pages->held = NULL;
    if (held)
        deliver(pages, held);
    else
        fetch_next(pages);
}

static void dispose(dyna_task_t *task) {
    dyna_page_buffer_drop(&((pages_t *)task)->held);
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_read_pages_type = {
    .task = {.size = sizeof(pages_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = dyna_reading_start_cursor,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_buffer = on_buffer,
};
