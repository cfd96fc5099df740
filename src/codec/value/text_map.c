/* A hash table with chained buckets, which doubles when it has as many entries as buckets. */
#include "codec/value/text_map.h"

#include "codec/value/members.h"

enum { FIRST_BUCKETS = 16 };

void dyna_text_map_init(dyna_text_map_t *map) {
    *map = (dyna_text_map_t){0};
    dyna_list_init(&map->entries);
}

void dyna_text_map_free(dyna_text_map_t *map) { dyna_free(map->buckets); }

static dyna_text_entry_t **bucket_of(const dyna_text_map_t *map, dyna_str_t key) {
    return &map->buckets[dyna_text_hash(key) & (map->bucket_count - 1)];
}

static void add_to_bucket(dyna_text_map_t *map, dyna_text_entry_t *entry) {
    dyna_text_entry_t **bucket = bucket_of(map, entry->key);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

static dyna_code_t grow(dyna_text_map_t *map) {
    size_t count = map->bucket_count ? 2 * map->bucket_count : FIRST_BUCKETS;
    dyna_text_entry_t **buckets = dyna_malloc(count * sizeof(void *));
    if (!buckets) return DYNA_E_NO_MEMORY;
    dyna_free(map->buckets);
    map->buckets = memset(buckets, 0, count * sizeof(void *));
    map->bucket_count = count;
    for (dyna_text_entry_t *entry = NULL; (entry = dyna_text_map_next(map, entry));)
        add_to_bucket(map, entry);
    return DYNA_OK;
}

dyna_text_entry_t *dyna_text_map_find(const dyna_text_map_t *map, dyna_str_t key) {
    dyna_text_entry_t *entry = map->count ? *bucket_of(map, key) : NULL;
    while (entry && !dyna_str_equal(entry->key, key)) entry = entry->next_in_bucket;
    return entry;
}

dyna_code_t dyna_text_map_add(dyna_text_map_t *map, dyna_text_entry_t *entry) {
    if (map->count == map->bucket_count) DYNA_TRY(grow(map));
    dyna_list_append(&map->entries, &entry->link);
    add_to_bucket(map, entry);
    map->count++;
    return DYNA_OK;
}

void dyna_text_map_remove(dyna_text_map_t *map, dyna_text_entry_t *entry) {
    dyna_text_entry_t **slot = bucket_of(map, entry->key);
    while (*slot != entry) slot = &(*slot)->next_in_bucket;
    *slot = entry->next_in_bucket;
    dyna_unlink(&entry->link);
    map->count--;
}
