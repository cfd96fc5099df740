/* Remembers when the client last wrote each key, so that a read can tell whether it is older than that write.
 * It has a fixed size: keys share places, so it can name a later time than the true one, but never an
 * earlier. For the loop's thread. */
#pragma once

#include "core/buf.h"
#include "core/hash_table.h"
#include "core/list.h"

/* A moment: milliseconds of dyna_client_uptime_ms above a counter. Each is greater than all before it, and 0
 * is "never". */
typedef uint64_t dyna_stamp_t;
enum { DYNA_STAMP_COUNTER_BITS = 20, DYNA_TABLE_STAMPS = 256 };

static inline uint64_t dyna_stamp_ms(dyna_stamp_t stamp) { return stamp >> DYNA_STAMP_COUNTER_BITS; }

/* A table as a get names it. */
typedef struct {
    dyna_str_t name, partition_key, sort_key;
} dyna_table_names_t;

/* A table that is being read or has items in the cache. Only for these is it known which attributes of a
 * written item are its key. Its hash is that of its short name, so a write by ARN finds one that is read by
 * name. */
typedef struct dyna_known_table {
    dyna_hashed_t hashed;
    dyna_link_t link;
    dyna_table_names_t names;
    dyna_stamp_t written; /* when any of its items may last have changed without the key being known */
    size_t users, capacity;
} dyna_known_table_t;

typedef struct {
    dyna_arena_t *arena;
    dyna_pool_t *pool;
    dyna_stamp_t latest;
    dyna_stamp_t *key_stamps;
    size_t key_stamp_count;
    /* For tables that were not known when they were written, by the hash of the name; and for all of them. */
    dyna_stamp_t table_stamps[DYNA_TABLE_STAMPS], any_table_stamp;
    dyna_hash_table_t tables;
    dyna_link_t table_list;
    dyna_known_table_t *last_found;
} dyna_write_log_t;

/* `places` is a power of two. The log lives in `arena`, and must have no known table when that is freed. */
dyna_code_t dyna_write_log_init(dyna_write_log_t *log, size_t places, dyna_arena_t *arena, dyna_pool_t *pool);

dyna_stamp_t dyna_write_log_stamp(dyna_write_log_t *log, uint64_t now_ms);

/* The known table of these names, or NULL. */
dyna_known_table_t *dyna_known_table_find(dyna_write_log_t *log, const dyna_table_names_t *names);

/* The same, made if need be, with one more user; NULL with the last error set. */
dyna_known_table_t *dyna_known_table_use(dyna_write_log_t *log, const dyna_table_names_t *names);
void dyna_known_table_release(dyna_write_log_t *log, dyna_known_table_t *table);

/* The next known table after `after` (NULL: the first) that a request means by `name`, or NULL. */
dyna_known_table_t *dyna_known_table_named(const dyna_write_log_t *log, dyna_str_t name,
                                           const dyna_known_table_t *after);

/* Notes a write to a table that is not known, or whose known forms the caller has dealt with. */
void dyna_write_log_note_table(dyna_write_log_t *log, dyna_str_t name, dyna_stamp_t now);

/* `key` is canonical JSON. */
uint64_t dyna_key_hash(const dyna_known_table_t *table, dyna_str_t key);

static inline dyna_stamp_t *dyna_key_stamp(const dyna_write_log_t *log, uint64_t key_hash) {
    return &log->key_stamps[key_hash >> 16 & (log->key_stamp_count - 1)];
}

/* When the key was last written, or later. */
static inline dyna_stamp_t dyna_last_write(const dyna_write_log_t *log, const dyna_known_table_t *table,
                                           uint64_t key_hash) {
    dyna_stamp_t stamp = *dyna_key_stamp(log, key_hash);
    return stamp > table->written ? stamp : table->written;
}
