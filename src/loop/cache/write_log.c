/* Hands out stamps, and keeps the set of known tables. */
#include "loop/cache/write_log.h"

#include "codec/command/key_json.h"
#include "codec/value/members.h"

#include <assert.h>

dyna_code_t dyna_write_log_init(dyna_write_log_t *log, size_t places, dyna_arena_t *arena,
                                dyna_pool_t *pool) {
    *log = (dyna_write_log_t){.arena = arena, .pool = pool, .key_stamp_count = places};
    dyna_list_init(&log->table_list);
    log->key_stamps = dyna_arena_alloc(arena, places, sizeof *log->key_stamps);
    return log->key_stamps ? dyna_hash_table_reserve(&log->tables, arena) : DYNA_E_NO_MEMORY;
}

dyna_stamp_t dyna_write_log_stamp(dyna_write_log_t *log, uint64_t now_ms) {
    dyna_stamp_t now = now_ms << DYNA_STAMP_COUNTER_BITS;
    return log->latest = now > log->latest ? now : log->latest + 1;
}

static uint64_t name_hash(dyna_str_t name) { return dyna_text_hash(dyna_table_short_name(name)); }

uint64_t dyna_key_hash(const dyna_known_table_t *table, dyna_str_t key) {
    return dyna_seeded_hash(table->hashed.hash, key);
}

dyna_known_table_t *dyna_known_table_named(const dyna_write_log_t *log, dyna_str_t name,
                                           const dyna_known_table_t *after) {
    name = dyna_table_short_name(name);
    dyna_hashed_t *node = after ? after->hashed.next : *dyna_hash_chain(&log->tables, name_hash(name));
    while (node && !dyna_str_equal(dyna_table_short_name(((dyna_known_table_t *)node)->names.name), name))
        node = node->next;
    return (dyna_known_table_t *)node;
}

static bool has_names(const dyna_known_table_t *table, const dyna_table_names_t *names) {
    return dyna_str_equal(table->names.name, names->name) &&
           dyna_str_equal(table->names.partition_key, names->partition_key) &&
           dyna_str_equal(table->names.sort_key, names->sort_key);
}

dyna_known_table_t *dyna_known_table_find(dyna_write_log_t *log, const dyna_table_names_t *names) {
    if (log->last_found && has_names(log->last_found, names)) return log->last_found;
    dyna_known_table_t *table = NULL;
    do table = dyna_known_table_named(log, names->name, table);
    while (table && !has_names(table, names));
    return log->last_found = table;
}

static dyna_known_table_t *add_table(dyna_write_log_t *log, const dyna_table_names_t *names) {
    size_t capacity = 0, texts = names->name.len + names->partition_key.len + names->sort_key.len + 3;
    if (dyna_hash_table_reserve(&log->tables, log->arena) != DYNA_OK) return NULL;
    dyna_known_table_t *table = dyna_pool_take(log->pool, sizeof *table + texts, &capacity);
    if (!table) return NULL;
    char *room = (char *)(table + 1);
    *table = (dyna_known_table_t){.hashed.hash = name_hash(names->name), .capacity = capacity};
    table->names.name = dyna_place_text(&room, names->name);
    table->names.partition_key = dyna_place_text(&room, names->partition_key);
    table->names.sort_key = dyna_place_text(&room, names->sort_key);
    table->written = log->table_stamps[table->hashed.hash % DYNA_TABLE_STAMPS];
    if (table->written < log->any_table_stamp) table->written = log->any_table_stamp;
    dyna_hash_table_insert(&log->tables, &table->hashed);
    dyna_list_append(&log->table_list, &table->link);
    return table;
}

dyna_known_table_t *dyna_known_table_use(dyna_write_log_t *log, const dyna_table_names_t *names) {
    dyna_known_table_t *table = dyna_known_table_find(log, names);
    if (!table) table = add_table(log, names);
    if (table) table->users++;
    return table;
}

void dyna_known_table_release(dyna_write_log_t *log, dyna_known_table_t *table) {
    assert(table->users > 0);
    if (--table->users) return;
    if (log->last_found == table) log->last_found = NULL;
    dyna_hash_table_erase(&log->tables, &table->hashed);
    dyna_unlink(&table->link);
    dyna_pool_give(log->pool, table, table->capacity);
}

void dyna_write_log_note_table(dyna_write_log_t *log, dyna_str_t name, dyna_stamp_t now) {
    log->table_stamps[name_hash(name) % DYNA_TABLE_STAMPS] = now;
}
