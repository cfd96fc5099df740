/* A three-way merge of attribute values, so that changing one element of a list, set, map or JSON field
 * leaves the others as they were stored. `stored` and `before` have the same shape, position by position. */
#include "codec/record/kept.h"

enum { NONE = -1 };

typedef struct {
    const dyna_value_t *stored, *before;
    dyna_value_t *after;
} versions_t;

static bool has_elements(const dyna_value_t *value) {
    return value->kind == DYNA_VALUE_L || dyna_value_kind_is_set(value->kind);
}

/* Equal values hash alike, so the order within a map or set must not count. */
static uint64_t deep_hash(const dyna_value_t *value) {
    uint64_t hash = dyna_value_hash(value);
    for (size_t i = 0; has_elements(value) && i < value->as.list.count; i++)
        hash = (value->kind == DYNA_VALUE_L ? hash * 31 : hash) + deep_hash(&value->as.list.items[i]);
    for (size_t i = 0; value->kind == DYNA_VALUE_M && i < value->as.map.count; i++) {
        const dyna_attribute_t *attribute = &value->as.map.attributes[i];
        hash += dyna_seeded_hash(deep_hash(&attribute->value), attribute->name);
    }
    return value->kind == DYNA_VALUE_BOOL ? hash + value->as.boolean : hash;
}

/* Sets `origin[i]` to the position in `before` of an element that equals `after[i]`, or to NONE, and marks
 * that position as `used`. Equal elements are paired in order. */
static dyna_code_t pair_elements(const versions_t *lists, ptrdiff_t *origin, bool *used,
                                 dyna_arena_t *arena) {
    const dyna_value_t *before = lists->before->as.list.items, *after = lists->after->as.list.items;
    size_t count = lists->before->as.list.count, buckets = count + 1;
    ptrdiff_t *first = dyna_arena_take(arena, (buckets + count) * sizeof *first);
    if (!first) return DYNA_E_NO_MEMORY;
    ptrdiff_t *next = first + buckets;
    for (size_t i = 0; i < buckets; i++) first[i] = NONE;
    for (size_t i = count; i-- > 0;) {
        ptrdiff_t *head = &first[deep_hash(&before[i]) % buckets];
        next[i] = *head;
        *head = (ptrdiff_t)i;
    }
    for (size_t i = 0; i < lists->after->as.list.count; i++) {
        ptrdiff_t *link = &first[deep_hash(&after[i]) % buckets];
        while (*link != NONE && !dyna_value_equal(&before[*link], &after[i])) link = &next[*link];
        origin[i] = *link;
        if (*link == NONE) continue;
        used[*link] = true;
        *link = next[*link];
    }
    return DYNA_OK;
}

static dyna_code_t merge_elements(const dyna_type_t *element, const versions_t *lists, dyna_arena_t *arena) {
    const dyna_value_t *stored = lists->stored->as.list.items, *before = lists->before->as.list.items;
    dyna_value_t *after = (dyna_value_t *)lists->after->as.list.items;
    size_t old_count = lists->before->as.list.count, count = lists->after->as.list.count;
    ptrdiff_t *origin = dyna_arena_alloc(arena, count + 1, sizeof *origin);
    bool *used = dyna_arena_alloc(arena, old_count + 1, sizeof *used);
    if (!origin || !used) return DYNA_E_NO_MEMORY;
    DYNA_TRY(pair_elements(lists, origin, used, arena));
    /* An element without an equal is taken for a change of the one that followed its predecessor. */
    size_t next_old = 0;
    for (size_t i = 0; i < count; i++) {
        if (origin[i] != NONE) {
            after[i] = stored[origin[i]];
            next_old = (size_t)origin[i] + 1;
        } else if (next_old < old_count && !used[next_old]) {
            used[next_old] = true;
            DYNA_TRY(dyna_kept_merge(element, &stored[next_old], &before[next_old], &after[i], arena));
            next_old++;
        }
    }
    return DYNA_OK;
}

static dyna_code_t merge_members(const dyna_type_t *element, const versions_t *maps, dyna_arena_t *arena) {
    dyna_attribute_t *members = (dyna_attribute_t *)maps->after->as.map.attributes;
    for (size_t i = 0; i < maps->after->as.map.count; i++) {
        const dyna_value_t *stored = dyna_item_find(&maps->stored->as.map, members[i].name);
        const dyna_value_t *before = dyna_item_find(&maps->before->as.map, members[i].name);
        if (stored && before) DYNA_TRY(dyna_kept_merge(element, stored, before, &members[i].value, arena));
    }
    return DYNA_OK;
}

/* A set reads as a JSON array. The changed array is stored as such a set again, if it can be one. */
static dyna_code_t restore_set(dyna_value_kind_t kind, dyna_value_t *array, dyna_arena_t *arena) {
    size_t count = array->as.list.count;
    if (!count) return DYNA_OK;
    dyna_value_t *items = dyna_arena_copy(arena, array->as.list.items, count * sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    dyna_code_t code = DYNA_OK;
    for (size_t i = 0; kind == DYNA_VALUE_BS && i < count && code == DYNA_OK; i++) {
        if (items[i].kind != DYNA_VALUE_S) continue;
        items[i].kind = DYNA_VALUE_B;
        code = dyna_read_bytes(items[i].as.text, arena, &items[i].as.bytes);
    }
    dyna_value_t set = dyna_value_list(items, count);
    set.kind = kind;
    dyna_buf_t trial = {.pool = arena->pool};
    if (code == DYNA_OK) code = dyna_value_write(&trial, &set);
    dyna_buf_free(&trial);
    if (code == DYNA_OK) *array = set;
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}

dyna_code_t dyna_kept_merge(const dyna_type_t *type, const dyna_value_t *stored, const dyna_value_t *before,
                            dyna_value_t *after, dyna_arena_t *arena) {
    if (dyna_value_equal(before, after)) {
        *after = *stored;
        return DYNA_OK;
    }
    /* A converter's parts may depend on each other, and a document keeps its own stored forms. */
    bool json = type->kind == DYNA_TYPE_JSON;
    const dyna_type_t *element = json ? type : type->element;
    if (type->converter || !element || before->kind != after->kind) return DYNA_OK;
    versions_t versions = {stored, before, after};
    if (json && after->kind == DYNA_VALUE_L && dyna_value_kind_is_set(stored->kind))
        return restore_set(stored->kind, after, arena);
    if (stored->kind != after->kind) return DYNA_OK;
    if (after->kind == DYNA_VALUE_M) return merge_members(element, &versions, arena);
    return has_elements(after) && stored->as.list.count == before->as.list.count
               ? merge_elements(element, &versions, arena)
               : DYNA_OK;
}
