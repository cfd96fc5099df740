/* One page of one cursor: replies are piled up until it holds `take` items, and delivered together.
 *
 *     fetching --reply--> fetching, until the page is full or the cursor ends */
#include "loop/ops/query/reading.h"

typedef struct {
    dyna_reading_t reading;
    dyna_page_buffer_t *pile;
} gather_t;

static dyna_code_t add_to_pile(gather_t *gather, const dyna_page_buffer_t *sheet, dyna_node_t reply) {
    if (!gather->pile && !(gather->pile = dyna_page_buffer_from(gather->reading.task.pool)))
        return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_page_buffer_add_rest(gather->pile, sheet, reply));
    if (!sheet->page.count) return DYNA_OK;
    DYNA_TRY(dyna_page_buffer_keep(gather->pile, sheet));
    return dyna_page_buffer_add_items(gather->pile, &gather->reading.plan, sheet, 0, sheet->page.count);
}

static void on_sheet(dyna_reading_t *reading, dyna_fetcher_t *reader, dyna_page_buffer_t *sheet,
                     dyna_node_t reply) {
    gather_t *gather = (gather_t *)reading;
    if (!dyna_reading_pass(reading, reader->cursor, sheet)) return;
    bool full = reader->cursor->done || reading->owed == 0;
    if (full && !gather->pile) {
        dyna_reading_finish(reading, sheet);
        return;
    }
    if (add_to_pile(gather, sheet, reply) != DYNA_OK) {
        dyna_reading_fail(reading, sheet);
        return;
    }
    dyna_page_buffer_drop(&sheet);
    if (!full && gather->pile->page.unfit_count < DYNA_MAX_UNFIT_PILED) {
        dyna_reading_fetch_or_fail(reader, reader->cursor);
        return;
    }
    dyna_page_buffer_t *page = gather->pile;
    gather->pile = NULL;
    dyna_reading_finish(reading, page);
}

/* After a failure the cursor stands past a pile that nobody got. */
static bool settle(dyna_reading_t *reading, bool failed, dyna_arena_t *arena) {
    (void)reading, (void)arena;
    return !failed;
}

static void dispose(dyna_task_t *task) {
    dyna_page_buffer_drop(&((gather_t *)task)->pile);
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_read_one_page_type = {
    .task = {.size = sizeof(gather_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = dyna_reading_start_cursor,
             .abort = dyna_reading_abort,
             .dispose = dispose},
    .on_sheet = on_sheet,
    .settle = settle,
};
