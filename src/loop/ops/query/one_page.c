/* One page of one cursor: replies are gathered until it holds `take` items, and delivered together.
 *
 *     fetching --reply--> fetching, until the page is full or the cursor ends */
#include "loop/ops/query/reading.h"

typedef struct {
    dyna_reading_t reading;
    dyna_page_buffer_t *gathered;
} one_page_t;

static dyna_code_t gather_reply(one_page_t *read, const dyna_page_buffer_t *buffer, dyna_node_t reply) {
    if (!read->gathered && !(read->gathered = dyna_page_buffer_from(read->reading.task.pool)))
        return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_page_buffer_add_rest(read->gathered, buffer, reply));
    if (!buffer->page.count) return DYNA_OK;
    DYNA_TRY(dyna_page_buffer_keep(read->gathered, buffer));
    return dyna_page_buffer_add_items(read->gathered, &read->reading.plan, buffer, 0, buffer->page.count);
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    one_page_t *read = (one_page_t *)reading;
    if (!dyna_reading_pass(reading, fetcher->cursor, buffer)) return;
    bool full = fetcher->cursor->done || reading->remaining == 0;
    if (full && !read->gathered) {
        dyna_reading_finish(reading, buffer);
        return;
    }
    if (gather_reply(read, buffer, reply) != DYNA_OK) {
        dyna_reading_fail(reading, buffer);
        return;
    }
    dyna_page_buffer_drop(&buffer);
    if (!full && read->gathered->page.unfit_count < DYNA_MAX_UNFIT_IN_PAGE) {
        dyna_reading_fetch_or_fail(fetcher, fetcher->cursor);
        return;
    }
    dyna_page_buffer_t *page = read->gathered;
    read->gathered = NULL;
    dyna_reading_finish(reading, page);
}

/* After a failure the cursor has moved past gathered items that were never delivered, so there is no
 * position to continue from. */
static bool update_cursors(dyna_reading_t *reading, bool failed, dyna_arena_t *arena) {
    (void)reading, (void)arena;
    return !failed;
}

static void dispose(dyna_task_t *task) {
    dyna_page_buffer_drop(&((one_page_t *)task)->gathered);
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_read_one_page_type = {
    .task = {.size = sizeof(one_page_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = dyna_reading_start_cursor,
             .abort = dyna_reading_abort,
             .dispose = dispose},
    .on_buffer = on_buffer,
    .update_cursors = update_cursors,
};
