/* A hash table from text to structs that embed an entry. It owns neither the structs nor their keys. */
#pragma once

#include "core/list.h"

#include <dynaloop/error.h>
#include <dynaloop/str.h>

typedef struct dyna_text_entry {
    dyna_str_t key;
    struct dyna_text_entry *next_in_bucket;
    dyna_link_t link;
} dyna_text_entry_t;

typedef struct {
    dyna_link_t entries; /* in the order added */
    dyna_text_entry_t **buckets;
    size_t count, bucket_count;
} dyna_text_map_t;

void dyna_text_map_init(dyna_text_map_t *map);
/* Frees the buckets. The entries are the caller's. */
void dyna_text_map_free(dyna_text_map_t *map);

/* NULL if there is none. */
dyna_text_entry_t *dyna_text_map_find(const dyna_text_map_t *map, dyna_str_t key);
/* The entry's `key` is set, and is not in the map. */
dyna_code_t dyna_text_map_add(dyna_text_map_t *map, dyna_text_entry_t *entry);
void dyna_text_map_remove(dyna_text_map_t *map, dyna_text_entry_t *entry);

/* The entry after `entry`, or for NULL the first; NULL after the last. */
static inline dyna_text_entry_t *dyna_text_map_next(const dyna_text_map_t *map,
                                                    const dyna_text_entry_t *entry) {
    dyna_link_t *next = entry ? entry->link.next : map->entries.next;
    return next == &map->entries ? NULL : DYNA_CONTAINER(next, dyna_text_entry_t, link);
}
