/* The first item of a query.
 *
 *     fetching --reply without an item--> fetching, until one has an item or the partition ends */
#include "loop/ops/query/reading.h"

#include "codec/command/command.h"

static dyna_code_t take_reply(dyna_task_t *task, const dyna_page_buffer_t *buffer, dyna_node_t reply) {
    dyna_item_result_t *result = task->result;
    DYNA_TRY(dyna_capacity_add(&result->capacity, reply, task->arena));
    if (!buffer->page.count) return DYNA_OK;
    DYNA_TRY(dyna_arena_keep(task->arena, buffer->arena));
    result->item = buffer->page.items;
    return DYNA_OK;
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    if (!dyna_reading_pass(reading, fetcher->cursor, buffer)) return;
    dyna_code_t code = take_reply(&reading->task, buffer, reply);
    dyna_page_buffer_drop(&buffer);
    if (code != DYNA_OK)
        dyna_reading_fail(reading, NULL);
    else if (fetcher->cursor->done || dyna_reading_has_enough(reading))
        dyna_task_end(&reading->task, NULL);
    else
        dyna_reading_fetch_or_fail(fetcher, fetcher->cursor);
}

const dyna_reading_type_t dyna_read_first_type = {
    .task = {.size = sizeof(dyna_reading_t),
             .result_size = sizeof(dyna_item_result_t),
             .start = dyna_reading_start_cursor,
             .abort = dyna_reading_abort,
             .dispose = dyna_reading_dispose},
    .on_buffer = on_buffer,
};
