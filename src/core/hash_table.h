/* An intrusive, chained hash table. It knows only hashes, whose low bits must be well mixed: the caller walks
 * a chain and compares keys. */
#pragma once

#include "core/arena.h"

typedef struct dyna_hashed {
    struct dyna_hashed *next;
    uint64_t hash;
} dyna_hashed_t;

/* Zeroed is empty, and has no buckets yet. */
typedef struct {
    dyna_hashed_t **buckets;
    size_t size, count;
} dyna_hash_table_t;

/* Gives the table `size` buckets, a power of two, from `arena`. The old ones stay there. */
dyna_code_t dyna_hash_table_resize(dyna_hash_table_t *table, size_t size, dyna_arena_t *arena);

/* Makes sure that chains stay short after one more insertion. */
static inline dyna_code_t dyna_hash_table_reserve(dyna_hash_table_t *table, dyna_arena_t *arena) {
    enum { FIRST_BUCKETS = 16 };
    if (table->count < table->size) return DYNA_OK;
    return dyna_hash_table_resize(table, table->size ? 4 * table->size : FIRST_BUCKETS, arena);
}

/* The start of the chain that holds all nodes of this hash, among others. The table must have buckets. */
static inline dyna_hashed_t **dyna_hash_chain(const dyna_hash_table_t *table, uint64_t hash) {
    return &table->buckets[hash & (table->size - 1)];
}

/* A chain begins with the node that was inserted last, until the table is resized. */
static inline void dyna_hash_table_insert(dyna_hash_table_t *table, dyna_hashed_t *node) {
    dyna_hashed_t **chain = dyna_hash_chain(table, node->hash);
    node->next = *chain;
    *chain = node;
    table->count++;
}

static inline void dyna_hash_table_erase(dyna_hash_table_t *table, const dyna_hashed_t *node) {
    dyna_hashed_t **link = dyna_hash_chain(table, node->hash);
    while (*link != node) link = &(*link)->next;
    *link = node->next;
    table->count--;
}
