/* Makes rows, stages writes, and commits them to the indexes, the history and the stream. */
#include "fake/db/row.h"

#include "fake/db/key.h"
#include "fake/db/stream.h"
#include "fake/db/vector.h"

#include <assert.h>

dyna_db_row_t *dyna_db_row_retain(dyna_db_row_t *row) {
    if (row) row->references++;
    return row;
}

void dyna_db_row_release(dyna_db_row_t *row) {
    assert(!row || row->references > 0);
    if (!row || --row->references) return;
    for (dyna_db_entry_t *entry = row->entries, *next; entry; entry = next) {
        next = entry->sibling;
        dyna_free(entry);
    }
    if (row->collection && --row->collection->references == 0) dyna_free(row->collection);
    dyna_free(row->item);
    dyna_free(row);
}

dyna_db_row_t *dyna_db_row_find(const dyna_db_table_t *table, dyna_str_t key) {
    const dyna_db_entry_t *entry = dyna_db_entry_of(dyna_db_tree_find(&table->indexes[0]->entries, key));
    return entry ? entry->row : NULL;
}

dyna_db_entry_t *dyna_db_row_entry(const dyna_db_row_t *row, const dyna_db_index_t *index) {
    dyna_db_entry_t *entry = row ? row->entries : NULL;
    while (entry && entry->index != index) entry = entry->sibling;
    return entry;
}

size_t dyna_db_row_local_size(const dyna_db_row_t *row) {
    size_t size = 0;
    for (const dyna_db_entry_t *entry = row ? row->entries : NULL; entry; entry = entry->sibling)
        if (!entry->index->global) size += entry->size;
    return size;
}

uint64_t dyna_db_collection_size(const dyna_db_job_t *job, const dyna_db_collection_t *collection) {
    uint64_t bytes = collection->bytes;
    DYNA_DB_EACH_CHANGE (change, job->changes.next, job) {
        const dyna_db_row_t *row = dyna_db_changed_row(change);
        if (row && row->collection == collection)
            bytes = bytes + dyna_db_row_local_size(change->swap.after) -
                    dyna_db_row_local_size(change->swap.before);
    }
    return bytes;
}

/* The item collection of the row's partition key, found through a stored or staged row; NULL if it is new. */
static dyna_db_collection_t *find_collection(const dyna_db_job_t *job, const dyna_db_table_t *table,
                                             const dyna_db_row_t *row) {
    const dyna_db_tree_t *rows = &table->indexes[0]->entries;
    dyna_db_node_t *above = dyna_db_tree_seek(rows, row->entries->node.key);
    const dyna_db_entry_t *neighbours[] = {dyna_db_entry_of(above),
                                           dyna_db_entry_of(dyna_db_tree_previous(rows, above))};
    for (size_t i = 0; i < DYNA_COUNT(neighbours); i++)
        if (neighbours[i] && dyna_db_same_partition(table, row->item, neighbours[i]->row->item))
            return neighbours[i]->row->collection;
    DYNA_DB_EACH_CHANGE (change, job->changes.next, job) {
        const dyna_db_row_t *staged = change->swap.after;
        if (change->table == table && staged && staged != row &&
            dyna_db_same_partition(table, row->item, staged->item))
            return staged->collection;
    }
    return NULL;
}

static dyna_code_t join_collection(const dyna_db_job_t *job, const dyna_db_table_t *table,
                                   dyna_db_row_t *row) {
    row->collection = find_collection(job, table, row);
    if (!row->collection) {
        row->collection = dyna_malloc(sizeof *row->collection);
        if (!row->collection) return DYNA_E_NO_MEMORY;
        *row->collection = (dyna_db_collection_t){0};
    }
    row->collection->references++;
    return DYNA_OK;
}

static size_t projected_size(const dyna_db_index_t *index, const dyna_db_row_t *row) {
    if (index->projects_all) return row->size;
    size_t size = 0;
    for (size_t i = 0; i < index->projected.count; i++) {
        dyna_str_t name = index->projected.attributes[i].name;
        const dyna_value_t *value = dyna_db_find(row->item, name);
        if (value) size += name.len + dyna_value_size(value);
    }
    return size;
}

dyna_code_t dyna_db_row_enter(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_db_index_t *index,
                              dyna_db_row_t *row) {
    if (!dyna_db_has_key(&index->schema, row->item)) return DYNA_OK;
    dyna_buf_t *key = dyna_db_scratch(job);
    dyna_db_encode_key(key, table, index, row->item);
    DYNA_TRY(dyna_buf_check(key));
    const dyna_db_vector_t *vector = index->vector;
    size_t floats = vector ? vector->dimensions : 0;
    dyna_db_entry_t *entry = dyna_malloc(sizeof *entry + floats * sizeof(float) + key->len);
    if (!entry) return DYNA_E_NO_MEMORY;
    /* An item that was stored before the index was made can hold anything there. */
    if (vector &&
        dyna_db_vector_read(vector, dyna_db_find(row->item, vector->attribute), dyna_db_floats_of(entry))) {
        dyna_free(entry);
        return DYNA_OK;
    }
    *entry = (dyna_db_entry_t){.row = row, .index = index, .size = projected_size(index, row)};
    entry->node.key = dyna_sn(memcpy(dyna_db_floats_of(entry) + floats, key->data, key->len), key->len);
    dyna_db_entry_t **last = &row->entries;
    while (*last) last = &(*last)->sibling;
    *last = entry;
    return DYNA_OK;
}

static dyna_code_t make_row(dyna_db_job_t *job, const dyna_db_table_t *table, const dyna_item_t *item,
                            dyna_db_row_t **made) {
    dyna_db_row_t *row = *made = dyna_malloc(sizeof *row);
    if (!row) return DYNA_E_NO_MEMORY;
    *row = (dyna_db_row_t){.item = dyna_item_clone(item), .size = dyna_item_size(item), .references = 1};
    if (!row->item) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < table->index_count; i++)
        DYNA_TRY(dyna_db_row_enter(job, table, table->indexes[i], row));
    for (size_t i = 1; i < table->index_count; i++)
        if (!table->indexes[i]->global) return join_collection(job, table, row);
    return DYNA_OK;
}

dyna_code_t dyna_db_stage(dyna_db_job_t *job, dyna_db_table_t *table, dyna_db_row_t *before,
                          const dyna_item_t *item, dyna_db_change_t **change) {
    dyna_db_change_t *staged = *change = dyna_arena_alloc(job->arena, 1, sizeof *staged);
    if (!staged) return DYNA_E_NO_MEMORY;
    staged->table = table;
    staged->swap.before = before;
    dyna_list_append(&job->changes, &staged->link);
    job->change_count++;
    if (item) DYNA_TRY(make_row(job, table, item, &staged->swap.after));
    return dyna_db_stream_reserve(staged, job->change_count);
}

void dyna_db_unstage(dyna_db_job_t *job, dyna_db_change_t *change) {
    dyna_db_row_release(change->swap.after);
    dyna_unlink(&change->link);
    job->change_count--;
}

static void replace_row(dyna_db_row_t *leaving, dyna_db_row_t *coming) {
    if (leaving && leaving->collection) leaving->collection->bytes -= dyna_db_row_local_size(leaving);
    if (coming && coming->collection) coming->collection->bytes += dyna_db_row_local_size(coming);
    for (dyna_db_entry_t *entry = leaving ? leaving->entries : NULL; entry; entry = entry->sibling) {
        dyna_db_entry_t *replacement = dyna_db_row_entry(coming, entry->index);
        if (replacement && dyna_str_equal(replacement->node.key, entry->node.key))
            dyna_db_tree_replace(&entry->index->entries, &entry->node, &replacement->node);
        else
            dyna_db_tree_remove(&entry->index->entries, &entry->node);
        entry->index->bytes -= entry->size;
    }
    for (dyna_db_entry_t *entry = coming ? coming->entries : NULL; entry; entry = entry->sibling) {
        if (!dyna_linked(&entry->node.order)) dyna_db_tree_insert(&entry->index->entries, &entry->node);
        entry->index->bytes += entry->size;
    }
}

static void forget(dyna_db_swap_t *swap) {
    dyna_db_row_release(swap->before);
    dyna_db_row_release(swap->after);
    *swap = (dyna_db_swap_t){0};
}

/* The table's reference to the old row passes to the history, and the change's to the table. */
static void apply(dyna_db_job_t *job, dyna_db_change_t *change) {
    dyna_db_swap_t swap = change->swap;
    if (!swap.before && !swap.after) return;
    replace_row(swap.before, swap.after);
    dyna_db_stream_record(job, change);
    dyna_db_swap_t *slot = &change->table->history[change->table->writes++ % DYNA_DB_HISTORY];
    forget(slot);
    *slot = (dyna_db_swap_t){swap.before, dyna_db_row_retain(swap.after)};
    change->swap.after = NULL;
}

void dyna_db_commit(dyna_db_job_t *job) {
    for (dyna_link_t *link = job->changes.next; link != &job->changes; link = link->next)
        apply(job, DYNA_CONTAINER(link, dyna_db_change_t, link));
    dyna_list_init(&job->changes);
    job->change_count = 0;
    if (!job->token) return;
    dyna_db_tree_insert(&job->db->tokens, &job->token->node);
    dyna_list_append(&job->db->token_ages, &job->token->age);
    job->token = NULL;
}

void dyna_db_discard(dyna_db_job_t *job) {
    for (dyna_link_t *link = job->changes.next; link != &job->changes; link = link->next)
        dyna_db_row_release(DYNA_CONTAINER(link, dyna_db_change_t, link)->swap.after);
    dyna_list_init(&job->changes);
    job->change_count = 0;
    dyna_free(job->token);
    job->token = NULL;
}

static size_t remembered(const dyna_db_table_t *table, size_t count) {
    if (count > DYNA_DB_HISTORY) count = DYNA_DB_HISTORY;
    return count < table->writes ? count : table->writes;
}

void dyna_db_rewind(dyna_db_table_t *table, size_t count) {
    for (size_t back = 1; back <= remembered(table, count); back++) {
        const dyna_db_swap_t *swap = &table->history[(table->writes - back) % DYNA_DB_HISTORY];
        replace_row(swap->after, swap->before);
    }
}

void dyna_db_replay(dyna_db_table_t *table, size_t count) {
    for (size_t back = remembered(table, count); back > 0; back--) {
        const dyna_db_swap_t *swap = &table->history[(table->writes - back) % DYNA_DB_HISTORY];
        replace_row(swap->before, swap->after);
    }
}

void dyna_db_forget_history(dyna_db_table_t *table) {
    for (size_t i = 0; i < DYNA_DB_HISTORY; i++) forget(&table->history[i]);
    table->writes = 0;
}

void dyna_db_forget_tokens(dyna_db_t *db, int64_t ms) {
    while (!dyna_list_empty(&db->token_ages)) {
        dyna_db_client_token_t *token = DYNA_CONTAINER(db->token_ages.next, dyna_db_client_token_t, age);
        if (token->used_ms >= ms) return;
        dyna_unlink(&token->age);
        dyna_db_tree_remove(&db->tokens, &token->node);
        dyna_free(token);
    }
}
