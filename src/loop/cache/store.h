/* The cache's store: decoded items within a budget of bytes, evicted by S3-FIFO (Yang and others, SOSP 2023).
 *
 * A new entry joins the small queue. If it is asked for again before it reaches that queue's end, it moves to
 * the main queue; otherwise it leaves, and only a fingerprint stays behind, by which it would join the main
 * queue at once should it come back. So keys that are read once never push out those that are read often.
 * For the loop's thread. */
#pragma once

#include "codec/command/get.h"
#include "loop/cache/write_log.h"

/* An item of a known table, and the form in which it is read. */
typedef struct {
    dyna_known_table_t *table;
    dyna_str_t key;        /* canonical JSON */
    uint64_t hash;         /* dyna_key_hash of those two */
    dyna_str_t projection; /* JSON members, each after a comma; empty for the whole item */
} dyna_item_address_t;

static inline bool dyna_same_address(const dyna_item_address_t *a, const dyna_item_address_t *b) {
    return a->table == b->table && dyna_str_equal(a->key, b->key) &&
           dyna_str_equal(a->projection, b->projection);
}

typedef struct {
    dyna_hashed_t hashed;
    dyna_item_address_t address;
    const dyna_entity_t *entity;
    uint8_t variant, uses;
    bool in_main;
    dyna_stamp_t sent;   /* the request that read it */
    int64_t expires_ms;  /* by its time to live; INT64_MAX if never */
    const void *item;    /* NULL if there is none */
    dyna_arena_t *arena; /* holds the entry. A result that points to `item` takes a reference */
    dyna_link_t queued;
} dyna_cache_entry_t;

enum { DYNA_STORE_ANNOUNCED = 4 };

typedef struct {
    dyna_write_log_t *log;
    dyna_hash_table_t entries;
    dyna_link_t small, main;
    uint32_t *fingerprints; /* as many as `entries` has buckets */
    size_t budget, bytes, small_bytes;
    uint64_t evictions;
    uint64_t announced[DYNA_STORE_ANNOUNCED]; /* a ring of the latest hashes given to dyna_store_announce */
    unsigned announcements;
} dyna_store_t;

/* The bytes that a store takes for each of its `places`, before it holds anything. */
enum { DYNA_STORE_PLACE_SIZE = sizeof(dyna_hashed_t *) + sizeof(uint32_t) };

/* `places` is a power of two, near the number of entries that fit `budget`. Clear the store before the log's
 * arena is freed. */
dyna_code_t dyna_store_init(dyna_store_t *store, dyna_write_log_t *log, size_t places, size_t budget);
void dyna_store_clear(dyna_store_t *store);

/* Says that a key will soon be looked for. Most of a hit's time would otherwise be spent waiting for memory.
 */
void dyna_store_announce(dyna_store_t *store, uint64_t key_hash);

/* The entry that was read as `plan` reads, however old; or NULL. */
dyna_cache_entry_t *dyna_store_find(const dyna_store_t *store, const dyna_item_address_t *address,
                                    const dyna_get_plan_t *plan);

static inline void dyna_store_note_use(dyna_cache_entry_t *entry) {
    enum { MAX_USES = 3 };
    if (entry->uses < MAX_USES) entry->uses++;
}

/* Stores a copy of `item`, which may be NULL, unless a later read of it is stored already, it is larger than
 * a tenth of the budget, or memory runs out. */
void dyna_store_put(dyna_store_t *store, const dyna_item_address_t *address, const dyna_get_plan_t *plan,
                    const void *item, int64_t expires_ms, dyna_stamp_t sent);

/* Removes the key in every form in which it was read. */
void dyna_store_remove(dyna_store_t *store, uint64_t key_hash);
