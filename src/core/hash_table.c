/* Moves the nodes of a hash table into new buckets. */
#include "core/hash_table.h"

#include <assert.h>

dyna_code_t dyna_hash_table_resize(dyna_hash_table_t *table, size_t size, dyna_arena_t *arena) {
    assert(size && !(size & (size - 1)));
    dyna_hash_table_t resized = {dyna_arena_alloc(arena, size, sizeof(dyna_hashed_t *)), size, 0};
    if (!resized.buckets) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < table->size; i++) {
        for (dyna_hashed_t *node = table->buckets[i], *next; node; node = next) {
            next = node->next;
            dyna_hash_table_insert(&resized, node);
        }
    }
    *table = resized;
    return DYNA_OK;
}
