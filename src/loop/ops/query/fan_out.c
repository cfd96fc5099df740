/* Queries of several partitions, merged by sort key. Its states:
 *   opening     It awaits the first replies.
 *   merging     It takes items in order, until those of a partition are used up.
 *   delivering  The page goes to the user.
 *   refilling   That partition is read, and its reply leads back to merging.
 *
 * A heap orders the partitions by their next item. A partition with no item in memory is ordered by a lower
 * bound of its next item (its hint, or the key where it stopped), and is read only when it comes to the top.
 * A partition without such a bound is read while opening. */
#include "loop/ops/query/reading.h"

enum { MAX_SORT_ATTRIBUTES = 4 };

typedef struct {
    dyna_cursor_t *cursor;
    dyna_page_buffer_t *buffer; /* NULL, or with an item at `next` */
    size_t next;
    uint64_t kept_by; /* the number of the merged page that already keeps the buffer alive */
    dyna_value_t order[MAX_SORT_ATTRIBUTES];
} source_t;

typedef struct {
    dyna_reading_t reading;
    source_t *sources, **heap;
    size_t heap_count;
    size_t next_to_open, fetching;
    dyna_page_buffer_t *merged;
    uint64_t merged_number;
} fan_out_t;

/* ---- The order of sources ---- */

/* The packed key by which a source is ordered; empty if it has none yet. */
static dyna_str_t bound_of(const source_t *source) {
    if (source->buffer) return source->buffer->keys[source->next];
    return source->cursor->hint.len ? source->cursor->hint : dyna_cursor_at(source->cursor);
}

static void note_order(const dyna_read_plan_t *plan, source_t *source) {
    dyna_open_key_t key;
    if (!dyna_packed_key_open(bound_of(source), &key)) key.count = 0;
    dyna_item_t item = dyna_open_key_item(&key);
    for (uint32_t i = 0; i < plan->sort_count; i++) {
        const dyna_value_t *value = dyna_item_find(&item, plan->keys[plan->partition_count + i]);
        source->order[i] = value ? *value : dyna_value_of_kind(DYNA_VALUE_UNSET);
    }
}

/* Kinds differ only in a forged token or a wrong reply, where any order will do. */
static int compare_values(const dyna_value_t *a, const dyna_value_t *b) {
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return a->kind == DYNA_VALUE_UNSET ? 0 : dyna_value_compare(a, b);
}

static bool precedes(const dyna_read_plan_t *plan, const source_t *a, const source_t *b) {
    for (uint32_t i = 0; i < plan->sort_count; i++) {
        int order = compare_values(&a->order[i], &b->order[i]);
        if (order) return (order < 0) != plan->descending;
    }
    return a < b;
}

static void push(fan_out_t *fan, source_t *source) {
    const dyna_read_plan_t *plan = &fan->reading.plan;
    note_order(plan, source);
    size_t at = fan->heap_count++;
    for (; at && precedes(plan, source, fan->heap[(at - 1) / 2]); at = (at - 1) / 2)
        fan->heap[at] = fan->heap[(at - 1) / 2];
    fan->heap[at] = source;
}

static source_t *pop(fan_out_t *fan) {
    const dyna_read_plan_t *plan = &fan->reading.plan;
    assert(fan->heap_count > 0);
    source_t *top = fan->heap[0], *last = fan->heap[--fan->heap_count];
    size_t at = 0;
    for (size_t child = 1; child < fan->heap_count; at = child, child = 2 * at + 1) {
        if (child + 1 < fan->heap_count && precedes(plan, fan->heap[child + 1], fan->heap[child])) child++;
        if (!precedes(plan, fan->heap[child], last)) break;
        fan->heap[at] = fan->heap[child];
    }
    fan->heap[at] = last;
    return top;
}

/* ---- Merging ---- */

static dyna_code_t open_merged(fan_out_t *fan) {
    if (fan->merged) return DYNA_OK;
    fan->merged_number++;
    fan->merged = dyna_page_buffer_from(fan->reading.task.pool);
    return fan->merged ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_page_buffer_t *take_merged(fan_out_t *fan) {
    dyna_page_buffer_t *merged = fan->merged;
    fan->merged = NULL;
    return merged;
}

/* Puts a source back into the heap, past its buffer if that is used up, unless its partition has ended. */
static dyna_code_t requeue(fan_out_t *fan, source_t *source) {
    if (source->next == source->buffer->page.count) {
        DYNA_TRY(dyna_cursor_move(source->cursor, source->buffer->after));
        dyna_page_buffer_drop(&source->buffer);
    }
    if (!source->cursor->done) push(fan, source);
    return DYNA_OK;
}

static dyna_code_t merge_one(fan_out_t *fan) {
    source_t *source = pop(fan);
    DYNA_TRY(open_merged(fan));
    if (source->kept_by != fan->merged_number) DYNA_TRY(dyna_page_buffer_keep(fan->merged, source->buffer));
    source->kept_by = fan->merged_number;
    DYNA_TRY(dyna_page_buffer_add_items(fan->merged, &fan->reading.plan, source->buffer, source->next, 1));
    source->next++;
    if (fan->reading.capped) fan->reading.remaining--;
    return requeue(fan, source);
}

/* Whether the merged page is to be delivered before another reply is waited for. */
static bool merged_is_due(const fan_out_t *fan) {
    if (!fan->merged) return false;
    if (!fan->reading.one_page) return true;
    const dyna_page_t *page = &fan->merged->page;
    return page->unfit_count >= DYNA_MAX_UNFIT_IN_PAGE || (!fan->reading.capped && page->count);
}

static void advance(fan_out_t *fan) {
    dyna_reading_t *reading = &fan->reading;
    while (fan->heap_count && fan->heap[0]->buffer && !dyna_reading_has_enough(reading)) {
        if (merge_one(fan) == DYNA_OK) continue;
        dyna_reading_fail(reading, NULL);
        return;
    }
    bool due = merged_is_due(fan);
    if (!fan->heap_count || dyna_reading_has_enough(reading) || (due && reading->one_page)) {
        dyna_reading_finish(reading, take_merged(fan));
        return;
    }
    if (due && !dyna_reading_deliver(reading, take_merged(fan))) return;
    fan->fetching = 1;
    dyna_reading_fetch_or_fail(&reading->fetchers[0], pop(fan)->cursor);
}

/* The next partition that has no place in the heap until it is read, or NULL. */
static dyna_cursor_t *next_to_open(fan_out_t *fan) {
    dyna_cursor_t *cursor;
    do cursor = dyna_reading_next_cursor(&fan->reading, &fan->next_to_open);
    while (cursor && (cursor->at.len || cursor->hint.len));
    return cursor;
}

static dyna_code_t receive(fan_out_t *fan, source_t *source, dyna_page_buffer_t *buffer, dyna_node_t reply) {
    *source = (source_t){.cursor = source->cursor, .buffer = buffer};
    DYNA_TRY(open_merged(fan));
    DYNA_TRY(dyna_page_buffer_add_rest(fan->merged, buffer, reply));
    return requeue(fan, source);
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t reply) {
    fan_out_t *fan = (fan_out_t *)reading;
    if (receive(fan, &fan->sources[fetcher->cursor - reading->plan.cursors], buffer, reply) != DYNA_OK) {
        reading->position_lost = true;
        dyna_reading_fail(reading, NULL);
        return;
    }
    dyna_cursor_t *cursor = next_to_open(fan);
    if (cursor)
        dyna_reading_fetch_or_fail(fetcher, cursor);
    else if (--fan->fetching == 0)
        advance(fan);
}

static void start(dyna_task_t *task) {
    fan_out_t *fan = (fan_out_t *)task;
    dyna_reading_t *reading = &fan->reading;
    size_t count = reading->plan.cursor_count;
    fan->heap = dyna_arena_alloc(task->arena, count + 1, sizeof(source_t *));
    fan->sources = fan->heap ? dyna_arena_alloc(task->arena, count + 1, sizeof *fan->sources) : NULL;
    if (!fan->sources) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        source_t *source = &fan->sources[i];
        source->cursor = &reading->plan.cursors[i];
        if (bound_of(source).len) push(fan, source);
    }
    dyna_cursor_t *cursor;
    while (fan->fetching < reading->fetcher_count && (cursor = next_to_open(fan)))
        if (!dyna_reading_fetch_or_fail(&reading->fetchers[fan->fetching++], cursor)) return;
    if (!fan->fetching) advance(fan);
}

static void resume(dyna_task_t *task) {
    if (dyna_reading_resume((dyna_reading_t *)task)) advance((fan_out_t *)task);
}

/* ---- The position ---- */

/* Moves a cursor past the items of its buffer that were merged, and notes the sort key of the next. That hint
 * may die with `arena`: only a position reads it while the source has its buffer. */
static dyna_code_t update_cursor(const dyna_read_plan_t *plan, source_t *source, dyna_arena_t *arena) {
    if (source->next) DYNA_TRY(dyna_cursor_move(source->cursor, source->buffer->keys[source->next - 1]));
    if (!plan->sort_count) return DYNA_OK;
    dyna_attribute_t hint[MAX_SORT_ATTRIBUTES];
    for (uint32_t i = 0; i < plan->sort_count; i++)
        hint[i] = (dyna_attribute_t){plan->keys[plan->partition_count + i], source->order[i]};
    return dyna_packed_key_make(dyna_item(hint, plan->sort_count), arena, &source->cursor->hint);
}

static bool update_cursors(dyna_reading_t *reading, bool failed, dyna_arena_t *arena) {
    fan_out_t *fan = (fan_out_t *)reading;
    if (failed && (reading->one_page || (fan->merged && fan->merged->page.count))) return false;
    for (size_t i = 0; fan->sources && i < reading->plan.cursor_count; i++)
        if (fan->sources[i].buffer && update_cursor(&reading->plan, &fan->sources[i], arena) != DYNA_OK)
            return false;
    return true;
}

static void dispose(dyna_task_t *task) {
    fan_out_t *fan = (fan_out_t *)task;
    for (size_t i = 0; fan->sources && i < fan->reading.plan.cursor_count; i++)
        dyna_page_buffer_drop(&fan->sources[i].buffer);
    dyna_page_buffer_drop(&fan->merged);
    dyna_reading_dispose(task);
}

const dyna_reading_type_t dyna_fan_out_type = {
    .task = {.size = sizeof(fan_out_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = start,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_buffer = on_buffer,
    .update_cursors = update_cursors,
};
