/* Items as maps. A small one is searched in order. A large one has an index: its mask and seed, then buckets
 * that hold a position plus one, probed linearly. `capacity` is 0 while the attributes are not the item's
 * own. */
#include "codec/value/parts.h"

enum { MASK, SEED, BUCKETS };
enum { MAX_UNINDEXED = 32, MAX_ATTRIBUTES = 1 << 30 };

size_t dyna_item_index_size(const dyna_item_t *item) {
    return ((size_t)item->index[MASK] + 1 + BUCKETS) * sizeof(uint32_t);
}

static uint32_t home_of(const dyna_item_t *item, dyna_str_t name) {
    return (uint32_t)dyna_seeded_hash(item->index[SEED], name) & item->index[MASK];
}

/* The bucket that holds the name, or the free one where it belongs. */
static uint32_t *bucket_of(const dyna_item_t *item, dyna_str_t name) {
    uint32_t *buckets = item->index + BUCKETS, at = home_of(item, name);
    while (buckets[at] && !dyna_str_equal(item->attributes[buckets[at] - 1].name, name))
        at = (at + 1) & item->index[MASK];
    return &buckets[at];
}

static dyna_code_t build_index(dyna_item_t *item, size_t room, dyna_arena_t *arena) {
    item->index = NULL;
    if (room <= MAX_UNINDEXED) return DYNA_OK;
    if (room > MAX_ATTRIBUTES) return dyna_fail_no_memory();
    uint32_t size = MAX_UNINDEXED;
    while (size < room * 2) size *= 2;
    item->index = dyna_arena_alloc(arena, (size_t)size + BUCKETS, sizeof *item->index);
    if (!item->index) return DYNA_E_NO_MEMORY;
    item->index[MASK] = size - 1;
    item->index[SEED] = (uint32_t)(uintptr_t)item->index;
    for (uint32_t i = 0; i < item->count; i++) {
        uint32_t *bucket = bucket_of(item, item->attributes[i].name);
        if (!*bucket) *bucket = i + 1;
    }
    return DYNA_OK;
}

dyna_code_t dyna_item_of(dyna_item_t *out, const dyna_attribute_t *attributes, size_t count,
                         dyna_arena_t *arena) {
    *out = dyna_item(attributes, count);
    return build_index(out, count, arena);
}

/* Its position, or `count`. */
static size_t position_of(const dyna_item_t *item, dyna_str_t name) {
    if (item->index) {
        uint32_t found = *bucket_of(item, name);
        return found ? found - 1 : item->count;
    }
    size_t i = 0;
    while (i < item->count && !dyna_str_equal(item->attributes[i].name, name)) i++;
    return i;
}

const dyna_value_t *dyna_item_find(const dyna_item_t *item, dyna_str_t name) {
    size_t position = position_of(item, name);
    return position < item->count ? &item->attributes[position].value : NULL;
}

/* Moves the attributes to memory of the item's own, with room for more. */
static dyna_code_t grow(dyna_item_t *item, dyna_arena_t *arena) {
    size_t capacity = item->count < 4 ? 8 : item->count * 2;
    dyna_attribute_t *attributes = dyna_arena_alloc(arena, capacity, sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    if (item->count) memcpy(attributes, item->attributes, item->count * sizeof *attributes);
    dyna_item_t grown = {attributes, item->count, NULL, (uint32_t)capacity, item->partial};
    DYNA_TRY(build_index(&grown, capacity, arena));
    *item = grown;
    return DYNA_OK;
}

/* Frees a name's bucket, and moves up those that had probed past it. */
static void unindex(dyna_item_t *item, dyna_str_t name) {
    uint32_t *buckets = item->index + BUCKETS, mask = item->index[MASK];
    uint32_t hole = (uint32_t)(bucket_of(item, name) - buckets);
    for (uint32_t at = (hole + 1) & mask; buckets[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(item, item->attributes[buckets[at] - 1].name);
        if (((at - home) & mask) < ((at - hole) & mask)) continue;
        buckets[hole] = buckets[at];
        hole = at;
    }
    buckets[hole] = 0;
}

/* The last attribute takes the place of the removed one. */
static void remove_at(dyna_item_t *item, size_t position) {
    dyna_attribute_t *attributes = (dyna_attribute_t *)item->attributes;
    size_t last = item->count - 1;
    if (item->index) {
        unindex(item, attributes[position].name);
        if (position != last) *bucket_of(item, attributes[last].name) = (uint32_t)position + 1;
    }
    attributes[position] = attributes[last];
    item->count = last;
}

dyna_code_t dyna_item_setn(dyna_item_t *item, dyna_arena_t *arena, dyna_str_t name, dyna_value_t value) {
    if (!name.ptr) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "an attribute needs a name");
    DYNA_TRY(dyna_value_copy(&value, arena, &value));
    if (item->count >= item->capacity) DYNA_TRY(grow(item, arena));
    dyna_attribute_t *attributes = (dyna_attribute_t *)item->attributes;
    size_t position = position_of(item, name);
    if (value.kind == DYNA_VALUE_UNSET) {
        if (position < item->count) remove_at(item, position);
        return DYNA_OK;
    }
    if (position == item->count) {
        attributes[position].name = dyna_arena_str(arena, name);
        if (!attributes[position].name.ptr) return DYNA_E_NO_MEMORY;
        if (item->index) *bucket_of(item, name) = (uint32_t)position + 1;
        item->count++;
    }
    attributes[position].value = value;
    return DYNA_OK;
}

static dyna_code_t find_present(const dyna_item_t *item, const char *name, const dyna_value_t **value) {
    *value = dyna_item_get(item, name);
    if (*value && (*value)->kind != DYNA_VALUE_NULL) return DYNA_OK;
    return dyna_fail(DYNA_E_NOT_FOUND, "the attribute is missing or NULL");
}

static dyna_code_t got(dyna_code_t code, const char *name) {
    return code == DYNA_OK ? DYNA_OK
                           : dyna_error_path_report(dyna_error_path_name(code, dyna_s(name)), code, "item");
}

#define DEFINE_GETTER(kind, pointer)                                                                         \
    dyna_code_t dyna_item_get_##kind(const dyna_item_t *item, const char *name, pointer out) {               \
        const dyna_value_t *value = NULL;                                                                    \
        dyna_code_t code = find_present(item, name, &value);                                                 \
        return got(code == DYNA_OK ? dyna_value_as_##kind(value, out) : code, name);                         \
    }
DEFINE_GETTER(str, dyna_str_t *)
DEFINE_GETTER(bytes, dyna_bytes_t *)
DEFINE_GETTER(bool, bool *)
DEFINE_GETTER(int, int64_t *)
DEFINE_GETTER(uint, uint64_t *)
DEFINE_GETTER(double, double *)
DEFINE_GETTER(decimal, dyna_decimal_t *)
DEFINE_GETTER(map, dyna_item_t *)
