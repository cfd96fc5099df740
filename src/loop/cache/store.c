/* Finds, adds and evicts the entries of the cache. */
#include "loop/cache/store.h"

#include "codec/record/copy.h"

#include <assert.h>

enum { SMALL_SHARE = 10 }; /* the small queue has a tenth of the budget */

#define QUEUED_ENTRY(link) DYNA_CONTAINER(link, dyna_cache_entry_t, queued)

dyna_code_t dyna_store_init(dyna_store_t *store, dyna_write_log_t *log, size_t places, size_t budget) {
    *store = (dyna_store_t){.log = log, .budget = budget};
    dyna_list_init(&store->small);
    dyna_list_init(&store->main);
    store->fingerprints = dyna_arena_alloc(log->arena, places, sizeof *store->fingerprints);
    return store->fingerprints ? dyna_hash_table_resize(&store->entries, places, log->arena)
                               : DYNA_E_NO_MEMORY;
}

/* What else, besides the entity and the projection, makes two gets of one item give different results. */
static uint8_t variant_of(const dyna_get_plan_t *plan) {
    return (uint8_t)(plan->added_keys << 2 | (plan->selected != NULL) << 1 | plan->include_expired);
}

/* An entry's address is known only once its bucket has arrived, so it is fetched a few announcements later.
 */
void dyna_store_announce(dyna_store_t *store, uint64_t key_hash) {
    enum {
        LINE = 64,
        FETCHED_BYTES = 512
    }; /* the arena's head, the entry, its key and the start of its item */
    uint64_t *earlier = &store->announced[store->announcements++ % DYNA_STORE_ANNOUNCED];
    const char *entry = (const char *)*dyna_hash_chain(&store->entries, *earlier);
    for (int at = -LINE; entry && at < FETCHED_BYTES - LINE; at += LINE) __builtin_prefetch(entry + at);
    __builtin_prefetch(dyna_hash_chain(&store->entries, key_hash));
    *earlier = key_hash;
}

dyna_cache_entry_t *dyna_store_find(const dyna_store_t *store, const dyna_item_address_t *address,
                                    const dyna_get_plan_t *plan) {
    for (dyna_hashed_t *node = *dyna_hash_chain(&store->entries, address->hash); node; node = node->next) {
        dyna_cache_entry_t *entry = (dyna_cache_entry_t *)node;
        if (node->hash == address->hash && entry->entity == plan->entity &&
            entry->variant == variant_of(plan) && dyna_same_address(&entry->address, address))
            return entry;
    }
    return NULL;
}

/* ---- The queues ---- */

static uint32_t *fingerprint_place(const dyna_store_t *store, uint64_t hash) {
    return &store->fingerprints[hash & (store->entries.size - 1)];
}

static uint32_t fingerprint_of(uint64_t hash) { return (uint32_t)(hash >> 32) | 1; }

static void leave_fingerprint(dyna_store_t *store, const dyna_cache_entry_t *entry) {
    *fingerprint_place(store, entry->hashed.hash) = fingerprint_of(entry->hashed.hash);
}

static void enqueue(dyna_store_t *store, dyna_cache_entry_t *entry, bool in_main) {
    entry->in_main = in_main;
    if (!in_main) store->small_bytes += dyna_arena_size(entry->arena);
    dyna_list_append(in_main ? &store->main : &store->small, &entry->queued);
}

static void dequeue(dyna_store_t *store, dyna_cache_entry_t *entry) {
    if (!entry->in_main) store->small_bytes -= dyna_arena_size(entry->arena);
    dyna_unlink(&entry->queued);
}

static void drop(dyna_store_t *store, dyna_cache_entry_t *entry) {
    dequeue(store, entry);
    store->bytes -= dyna_arena_size(entry->arena);
    dyna_hash_table_erase(&store->entries, &entry->hashed);
    dyna_known_table_release(store->log, entry->address.table);
    dyna_arena_free(entry->arena);
}

/* Evicts the entry at the end of a queue, or gives it another round if it has been used. */
static void evict_or_requeue(dyna_store_t *store) {
    bool from_small = store->small_bytes > store->budget / SMALL_SHARE || dyna_list_empty(&store->main);
    dyna_link_t *queue = from_small ? &store->small : &store->main;
    assert(!dyna_list_empty(queue));
    dyna_cache_entry_t *entry = QUEUED_ENTRY(queue->next);
    if (entry->uses) {
        entry->uses = from_small ? 0 : (uint8_t)(entry->uses - 1);
        dequeue(store, entry);
        enqueue(store, entry, true);
        return;
    }
    if (from_small) leave_fingerprint(store, entry);
    drop(store, entry);
    store->evictions++;
}

/* ---- Adding and removing ---- */

/* An entry with its texts and its item in one block, or NULL. */
static dyna_cache_entry_t *copy_entry(const dyna_store_t *store, const dyna_item_address_t *address,
                                      const dyna_record_t *record, const void *item) {
    size_t own_size = sizeof(dyna_cache_entry_t) + address->key.len + address->projection.len + 2;
    size_t item_size = 0;
    if (item && dyna_record_copy_size(record, item, &item_size) != DYNA_OK) return NULL;
    if (own_size + item_size > store->budget / SMALL_SHARE) return NULL;
    dyna_arena_t *arena = dyna_arena_from(store->log->pool, own_size + DYNA_ARENA_ALIGN + item_size);
    if (!arena) return NULL;
    dyna_cache_entry_t *entry = dyna_arena_take(arena, own_size);
    char *room = (char *)(entry + 1);
    *entry = (dyna_cache_entry_t){.hashed.hash = address->hash, .address = *address, .arena = arena};
    entry->address.key = dyna_place_text(&room, address->key);
    entry->address.projection = dyna_place_text(&room, address->projection);
    if (!item || (entry->item = dyna_record_copy_to(record, item, arena))) return entry;
    dyna_arena_free(arena);
    return NULL;
}

void dyna_store_put(dyna_store_t *store, const dyna_item_address_t *address, const dyna_get_plan_t *plan,
                    const void *item, int64_t expires_ms, dyna_stamp_t sent) {
    dyna_cache_entry_t *old = dyna_store_find(store, address, plan);
    if (old && old->sent >= sent) return;
    dyna_cache_entry_t *entry = copy_entry(store, address, plan->entity->record, item);
    bool in_main =
        old ? old->in_main : *fingerprint_place(store, address->hash) == fingerprint_of(address->hash);
    if (entry) {
        address->table->users++;
        entry->entity = plan->entity;
        entry->variant = variant_of(plan);
        entry->uses = old ? old->uses : 0;
        entry->sent = sent;
        entry->expires_ms = expires_ms;
    }
    /* Even if the new answer cannot be stored, the old one must not be given after it. */
    if (old) drop(store, old);
    if (!entry) return;
    while (store->bytes + dyna_arena_size(entry->arena) > store->budget) evict_or_requeue(store);
    store->bytes += dyna_arena_size(entry->arena);
    dyna_hash_table_insert(&store->entries, &entry->hashed);
    enqueue(store, entry, in_main);
}

/* Another key with the same 64-bit hash goes too, which costs no more than a miss. */
void dyna_store_remove(dyna_store_t *store, uint64_t key_hash) {
    for (dyna_hashed_t *node = *dyna_hash_chain(&store->entries, key_hash), *next; node; node = next) {
        next = node->next;
        dyna_cache_entry_t *entry = (dyna_cache_entry_t *)node;
        if (node->hash != key_hash) continue;
        if (entry->in_main || entry->uses) leave_fingerprint(store, entry);
        drop(store, entry);
    }
}

void dyna_store_clear(dyna_store_t *store) {
    while (!dyna_list_empty(&store->small)) drop(store, QUEUED_ENTRY(store->small.next));
    while (!dyna_list_empty(&store->main)) drop(store, QUEUED_ENTRY(store->main.next));
    assert(store->bytes == 0 && store->small_bytes == 0);
}
