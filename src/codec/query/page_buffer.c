/* Decodes the replies of queries and scans into page buffers, and gathers items from several. */
#include "codec/query/page_buffer.h"

#include "codec/command/command.h"
#include "codec/command/repair.h"
#include "codec/expr/expr.h"
#include "codec/record/key.h"
#include "codec/record/record.h"

/* Twice the distinct keys that fit in the 1 MB of a page. */
enum { MAX_ITEMS = 1 << 19 };

dyna_page_buffer_t *dyna_page_buffer_new(dyna_arena_t *arena) {
    dyna_page_buffer_t *buffer = dyna_arena_alloc(arena, 1, sizeof *buffer);
    if (buffer) buffer->arena = dyna_arena_ref(arena);
    return buffer;
}

dyna_page_buffer_t *dyna_page_buffer_from(dyna_pool_t *pool) {
    dyna_arena_t *arena = dyna_arena_from(pool, sizeof(dyna_page_buffer_t));
    dyna_page_buffer_t *buffer = arena ? dyna_page_buffer_new(arena) : NULL;
    dyna_arena_free(arena);
    return buffer;
}

void dyna_page_buffer_drop(dyna_page_buffer_t **buffer) {
    if (*buffer) dyna_arena_free((*buffer)->arena);
    *buffer = NULL;
}

/* An array of `used` elements with room for `extra` more: itself, or a larger copy. NULL if memory ran out.
 */
static void *with_room(dyna_arena_t *arena, const void *array, size_t size, size_t used, size_t extra,
                       size_t *room) {
    if (used + extra <= *room) return (void *)array;
    size_t wanted = 2 * used + extra;
    void *larger = dyna_arena_take(arena, wanted * size);
    if (!larger) return NULL;
    if (used) memcpy(larger, array, used * size);
    *room = wanted;
    return larger;
}

static dyna_code_t add_unfit(dyna_page_buffer_t *buffer, const dyna_unfit_t *unfit, size_t count) {
    dyna_page_t *page = &buffer->page;
    dyna_unfit_t *all =
        with_room(buffer->arena, page->unfit, sizeof *all, page->unfit_count, count, &buffer->unfit_room);
    if (!all) return DYNA_E_NO_MEMORY;
    memcpy(all + page->unfit_count, unfit, count * sizeof *all);
    page->unfit = all;
    page->unfit_count += count;
    return DYNA_OK;
}

dyna_code_t dyna_page_buffer_add_items(dyna_page_buffer_t *into, const dyna_read_plan_t *plan,
                                       const dyna_page_buffer_t *from, size_t first, size_t count) {
    dyna_page_t *page = &into->page;
    size_t size = plan->item_size;
    char *all = with_room(into->arena, page->items, size, page->count, count, &into->item_room);
    if (!all) return DYNA_E_NO_MEMORY;
    memcpy(all + page->count * size, (const char *)from->page.items + first * size, count * size);
    page->items = (const void *)all;
    page->count += count;
    return DYNA_OK;
}

dyna_code_t dyna_page_buffer_add_rest(dyna_page_buffer_t *into, const dyna_page_buffer_t *from,
                                      dyna_node_t reply) {
    into->page.scanned += from->page.scanned;
    DYNA_TRY(dyna_capacity_add(&into->page.capacity, reply, into->arena));
    if (!from->page.unfit_count) return DYNA_OK;
    DYNA_TRY(dyna_page_buffer_keep(into, from));
    return add_unfit(into, from->page.unfit, from->page.unfit_count);
}

/* ---- Reading a reply ---- */

static bool passes_client_filter(const dyna_read_plan_t *plan, dyna_node_t item) {
    if ((plan->client_filter & DYNA_CLIENT_FILTER_EXPIRED) &&
        dyna_node_expired(plan->expiring, item, plan->now_ms))
        return false;
    if (plan->client_filter & DYNA_CLIENT_FILTER_TABLE_KEY) return dyna_node_has_key_of(plan->entity, item);
    if (!(plan->client_filter & DYNA_CLIENT_FILTER_DISCRIMINATOR)) return true;
    return plan->collection ? dyna_collection_kind(plan->collection, item) != 0
                            : dyna_node_fits(plan->entity, item);
}

static dyna_code_t read_item(const dyna_read_plan_t *plan, dyna_node_t item, dyna_arena_t *arena, void *out) {
    if (plan->collection) return dyna_collection_read(plan->collection, item, plan->partial, arena, out);
    DYNA_TRY(dyna_record_read(plan->entity->record, item, plan->partial, arena, out));
    return plan->selected ? dyna_select_verify(plan->selected, plan->entity, item) : DYNA_OK;
}

/* Records the item that the last error is about, and says whether the read goes on. */
static dyna_code_t record_unfit(dyna_page_buffer_t *buffer, const dyna_read_plan_t *plan, dyna_node_t item) {
    dyna_unfit_t unfit = {.message = dyna_arena_str(buffer->arena, dyna_s(dyna_last_error()->message)).ptr};
    if (!unfit.message) return DYNA_E_NO_MEMORY;
    dyna_code_t code = dyna_item_read(item, buffer->arena, &unfit.item);
    if (code == DYNA_E_MAPPING)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply holds something that is no item");
    DYNA_TRY(code);
    unfit.item.partial = plan->partial;
    DYNA_TRY(add_unfit(buffer, &unfit, 1));
    return plan->skip_unfit ? DYNA_OK : dyna_fail(DYNA_E_MAPPING, "%s", unfit.message);
}

static dyna_code_t read_key(const dyna_read_plan_t *plan, dyna_node_t item, dyna_arena_t *arena,
                            dyna_str_t *key) {
    return dyna_packed_key_read(item, plan->keys, plan->key_count, arena, key);
}

static dyna_code_t take_item(dyna_page_buffer_t *buffer, const dyna_read_plan_t *plan, dyna_node_t item) {
    dyna_page_t *page = &buffer->page;
    if (plan->client_filter && !passes_client_filter(plan, item)) return DYNA_OK;
    if (!plan->counts) {
        dyna_code_t code =
            read_item(plan, item, buffer->arena, (char *)page->items + page->count * plan->item_size);
        if (code != DYNA_OK) return code == DYNA_E_NO_MEMORY ? code : record_unfit(buffer, plan, item);
    }
    if (plan->merges) DYNA_TRY(read_key(plan, item, buffer->arena, &buffer->keys[page->count]));
    page->count++;
    return DYNA_OK;
}

static dyna_code_t read_items(dyna_page_buffer_t *buffer, const dyna_read_plan_t *plan, dyna_node_t items,
                              uint64_t remaining) {
    size_t count = dyna_node_count(items);
    if (dyna_node_kind(items) != DYNA_NODE_ARRAY || count > MAX_ITEMS)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no list of items, or one that no page could hold");
    if (!count) return DYNA_OK;
    size_t room = remaining && remaining < count ? (size_t)remaining : count;
    if (!plan->counts && !(buffer->page.items = dyna_arena_take(buffer->arena, room * plan->item_size)))
        return DYNA_E_NO_MEMORY;
    if (plan->merges && !(buffer->keys = dyna_arena_take(buffer->arena, room * sizeof *buffer->keys)))
        return DYNA_E_NO_MEMORY;

    dyna_node_t previous = {0};
    DYNA_EACH_ELEMENT (item, items) {
        if (buffer->page.count == room) return read_key(plan, previous, buffer->arena, &buffer->after);
        DYNA_TRY(take_item(buffer, plan, item));
        previous = item;
    }
    return DYNA_OK;
}

static dyna_code_t read_count(dyna_page_buffer_t *buffer, dyna_node_t reply) {
    int64_t count;
    if (!dyna_node_int64(dyna_node_get(reply, "Count"), &count) || count < 0 || count > MAX_ITEMS)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no count, or one that no page could hold");
    buffer->page.count = (size_t)count;
    return DYNA_OK;
}

dyna_code_t dyna_page_buffer_read(dyna_page_buffer_t *buffer, const dyna_read_plan_t *plan, dyna_node_t reply,
                                  uint64_t remaining) {
    if (plan->counts && !plan->client_filter)
        DYNA_TRY(read_count(buffer, reply));
    else
        DYNA_TRY(read_items(buffer, plan, dyna_node_get(reply, "Items"), remaining));

    int64_t scanned;
    if (dyna_node_int64(dyna_node_get(reply, "ScannedCount"), &scanned) && scanned > 0)
        buffer->page.scanned = (uint64_t)scanned;
    DYNA_TRY(dyna_capacity_add(&buffer->page.capacity, reply, buffer->arena));

    /* Only a reply without a key is the end, however few items it has. */
    dyna_node_t key = dyna_node_get(reply, "LastEvaluatedKey");
    dyna_node_kind_t kind = dyna_node_kind(key);
    bool ends = kind == DYNA_NODE_MISSING || kind == DYNA_NODE_NULL ||
                (kind == DYNA_NODE_OBJECT && !dyna_node_count(key));
    return ends || buffer->after.len ? DYNA_OK
                                     : dyna_packed_key_read(key, NULL, 0, buffer->arena, &buffer->after);
}
