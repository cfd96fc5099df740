/* Decides what the cache may answer and store, and invalidates what the client writes. */
#include "loop/cache/shared_reads.h"

#include "codec/command/key_json.h"
#include "codec/command/written.h"
#include "loop/client.h"
#include "loop/request/reply.h"
#include "loop/telemetry.h"

enum {
    MIN_CACHE_BYTES = 16 << 10,
    BYTES_A_PLACE = 512, /* about the smallest entry */
    PLACES_WITHOUT_CACHE = 4096,
    /* The service's copies usually agree within a second of a write. */
    CONSISTENT_AFTER_WRITE_MS = 10000
};

dyna_code_t dyna_shared_reads_new(dyna_shared_reads_t **reads, dyna_client_t *client, dyna_arena_t *arena) {
    const dyna_client_opts_t *opts = dyna_client_options(client);
    *reads = NULL;
    if (!opts->coalesce_gets && !opts->cache_bytes) return DYNA_OK;
    if (opts->cache_bytes && opts->cache_bytes < MIN_CACHE_BYTES)
        return dyna_fail(DYNA_E_CONFIG, "cache_bytes is %zu, and must be 0 or at least %d", opts->cache_bytes,
                         MIN_CACHE_BYTES);
    dyna_shared_reads_t *made = dyna_arena_alloc(arena, 1, sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    made->client = client;
    made->key.pool = client->pool;
    dyna_list_init(&made->unsent);
    dyna_list_init(&made->timed);

    size_t places = opts->cache_bytes ? 1 : PLACES_WITHOUT_CACHE;
    while (2 * places <= opts->cache_bytes / BYTES_A_PLACE) places *= 2;
    DYNA_TRY(dyna_write_log_init(&made->log, places, arena, made->key.pool));
    DYNA_TRY(dyna_hash_table_reserve(&made->lookups, arena));
    size_t fixed_bytes = places * (sizeof(dyna_stamp_t) + DYNA_STORE_PLACE_SIZE);
    if (opts->cache_bytes)
        DYNA_TRY(dyna_store_init(&made->store, &made->log, places, opts->cache_bytes - fixed_bytes));
    *reads = made;
    return DYNA_OK;
}

void dyna_shared_reads_free(dyna_shared_reads_t *reads) {
    if (!reads) return;
    if (reads->store.budget) dyna_store_clear(&reads->store);
    assert(reads->lookups.count == 0 && reads->log.tables.count == 0);
    dyna_buf_free(&reads->key);
}

/* ---- Writes ---- */

static void count_bytes(const dyna_shared_reads_t *reads, size_t before) {
    dyna_count(reads->client, DYNA_COUNTER_CACHE_BYTES, (int64_t)reads->store.bytes - (int64_t)before);
}

/* The entries of a table that changed as a whole stay until they are evicted, but answer nothing. */
static void invalidate_in(dyna_shared_reads_t *reads, dyna_known_table_t *table, dyna_node_t subject,
                          dyna_stamp_t now) {
    if (!subject.at || dyna_key_json_of(&reads->key, subject, table->names.partition_key,
                                        table->names.sort_key) != DYNA_OK) {
        dyna_buf_free(&reads->key);
        table->written = now;
        return;
    }
    uint64_t hash = dyna_key_hash(table, dyna_buf_view(&reads->key));
    *dyna_key_stamp(&reads->log, hash) = now;
    size_t before = reads->store.bytes;
    if (reads->store.budget) dyna_store_remove(&reads->store, hash);
    count_bytes(reads, before);
}

void dyna_shared_reads_invalidate(dyna_shared_reads_t *reads, dyna_str_t table, dyna_node_t subject) {
    dyna_stamp_t now = dyna_shared_reads_now(reads);
    dyna_write_log_note_table(&reads->log, table, now);
    for (dyna_known_table_t *known = dyna_known_table_named(&reads->log, table, NULL), *next; known;
         known = next) {
        known->users++; /* its last entry may go */
        invalidate_in(reads, known, subject, now);
        next = dyna_known_table_named(&reads->log, table, known);
        dyna_known_table_release(&reads->log, known);
    }
}

static void on_table(void *reads, dyna_str_t table, dyna_node_t subject) {
    dyna_shared_reads_invalidate(reads, table, subject);
}

/* Statements are not parsed: one counts as changing every table whose name is anywhere in its text. An unset
 * statement changes them all. */
static void on_statement(void *ctx, dyna_str_t statement) {
    dyna_write_log_t *log = &((dyna_shared_reads_t *)ctx)->log;
    log->any_table_stamp = dyna_shared_reads_now(ctx);
    for (dyna_link_t *link = log->table_list.next; link != &log->table_list; link = link->next) {
        dyna_known_table_t *table = DYNA_CONTAINER(link, dyna_known_table_t, link);
        if (!statement.ptr || strstr(statement.ptr, dyna_table_short_name(table->names.name).ptr))
            table->written = log->any_table_stamp;
    }
}

void dyna_shared_reads_note_write(dyna_shared_reads_t *reads, const dyna_request_t *request) {
    if (!reads->store.budget && !reads->lookups.count) return;
    dyna_arena_t *scratch = dyna_arena_from(reads->key.pool, request->body.len * 2);
    dyna_node_t json = dyna_request_json(request, scratch);
    if (json.at)
        dyna_written_visit(json, &(dyna_written_visitor_t){on_table, on_statement, reads});
    else
        on_statement(reads, dyna_s(NULL));
    dyna_arena_free(scratch);
}

/* ---- Reads ---- */

bool dyna_is_younger(const dyna_shared_reads_t *reads, dyna_stamp_t sent, uint32_t max_age_ms) {
    return dyna_client_uptime_ms(reads->client) < dyna_stamp_ms(sent) + max_age_ms;
}

const dyna_cache_entry_t *dyna_cache_get(dyna_shared_reads_t *reads, const dyna_item_address_t *address,
                                         const dyna_get_plan_t *plan, uint32_t max_age_ms,
                                         const void **item) {
    dyna_cache_entry_t *entry = address->table ? dyna_store_find(&reads->store, address, plan) : NULL;
    if (entry) dyna_store_note_use(entry);
    bool hit =
        entry && entry->sent > address->table->written && dyna_is_younger(reads, entry->sent, max_age_ms);
    dyna_count(reads->client, hit ? DYNA_COUNTER_CACHE_HITS : DYNA_COUNTER_CACHE_MISSES, 1);
    if (!hit) return NULL;
    bool expired = entry->expires_ms != INT64_MAX && entry->expires_ms <= dyna_client_now_ms(reads->client);
    *item = expired ? NULL : entry->item;
    return entry;
}

bool dyna_cache_needs_consistent_read(const dyna_shared_reads_t *reads, const dyna_item_address_t *address) {
    dyna_stamp_t written = dyna_last_write(&reads->log, address->table, address->hash);
    return written && dyna_is_younger(reads, written, CONSISTENT_AFTER_WRITE_MS);
}

void dyna_cache_put(dyna_shared_reads_t *reads, const dyna_item_address_t *address,
                    const dyna_get_plan_t *plan, const void *item, dyna_node_t stored, dyna_stamp_t sent) {
    if (sent < dyna_last_write(&reads->log, address->table, address->hash)) return;
    bool expires = item && plan->entity->ttl && !plan->include_expired;
    int64_t expires_ms =
        expires ? dyna_get_expiry_ms(plan->entity, stored, dyna_client_now_ms(reads->client)) : INT64_MAX;
    size_t before = reads->store.bytes;
    reads->store.evictions = 0;
    dyna_store_put(&reads->store, address, plan, item, expires_ms, sent);
    dyna_count(reads->client, DYNA_COUNTER_CACHE_EVICTIONS, (int64_t)reads->store.evictions);
    count_bytes(reads, before);
}
