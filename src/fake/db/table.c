/* Finds tables, completes their delayed changes of status, and adds and removes indexes. */
#include "fake/db/row.h"
#include "fake/db/stream.h"

void dyna_db_init(dyna_db_t *db) {
    dyna_db_tree_init(&db->tables);
    dyna_db_tree_init(&db->streams);
    dyna_db_tree_init(&db->tokens);
    dyna_list_init(&db->token_ages);
    dyna_list_init(&db->retired);
}

void dyna_db_table_free(dyna_db_table_t *table) {
    dyna_db_forget_history(table);
    const dyna_db_tree_t *rows = table->index_count ? &table->indexes[0]->entries : NULL;
    for (dyna_db_node_t *node = rows ? dyna_db_tree_next(rows, NULL) : NULL, *next; node; node = next) {
        next = dyna_db_tree_next(rows, node);
        dyna_db_row_release(dyna_db_entry_of(node)->row);
    }
    dyna_free(table->tags);
    dyna_arena_free(table->arena);
}

static void drop_table(dyna_db_t *db, dyna_db_table_t *table) {
    dyna_db_tree_remove(&db->tables, &table->node);
    dyna_db_table_free(table);
}

void dyna_db_clear(dyna_db_t *db) {
    while (db->tables.root) drop_table(db, DYNA_CONTAINER(db->tables.root, dyna_db_table_t, node));
    while (db->streams.root)
        dyna_db_stream_drop(db, DYNA_CONTAINER(db->streams.root, dyna_db_stream_t, node));
    dyna_db_forget_tokens(db, INT64_MAX);
    memset(db->change_ends_ms, 0, sizeof db->change_ends_ms);
}

dyna_db_status_t dyna_db_status(const dyna_db_job_t *job, dyna_db_phase_t phase) {
    return (dyna_db_status_t){phase, job->now_ms + job->db->table_delay_ms};
}

dyna_code_t dyna_db_check_change_quota(dyna_db_job_t *job) {
    const dyna_db_t *db = job->db;
    if (!db->table_delay_ms || db->change_ends_ms[db->oldest_change] <= job->now_ms) return DYNA_OK;
    return dyna_db_refuse(
        job, "LimitExceededException",
        "Subscriber limit exceeded: Only %d tables can be created, updated, or deleted simultaneously",
        DYNA_DB_MAX_TABLE_CHANGES);
}

void dyna_db_count_change(dyna_db_job_t *job) {
    dyna_db_t *db = job->db;
    db->change_ends_ms[db->oldest_change] = job->now_ms + db->table_delay_ms;
    db->oldest_change = (db->oldest_change + 1) % DYNA_DB_MAX_TABLE_CHANGES;
}

/* Completes the changes whose time has come. Returns false if that deleted the table. */
static bool finish_due_changes(dyna_db_job_t *job, dyna_db_table_t *table) {
    for (size_t i = table->index_count; i-- > 0;) {
        dyna_db_status_t *status = &table->indexes[i]->status;
        if (status->phase == DYNA_DB_ACTIVE) continue;
        if (job->db->table_delay_ms && status->until_ms > job->now_ms) continue;
        if (status->phase != DYNA_DB_DELETING) {
            status->phase = DYNA_DB_ACTIVE;
        } else if (i > 0) {
            dyna_db_index_remove(table, i);
        } else {
            drop_table(job->db, table);
            return false;
        }
    }
    return true;
}

dyna_db_table_t *dyna_db_table_find(dyna_db_job_t *job, dyna_str_t name) {
    static const char marker[] = ":table/";
    const char *in_arn = name.len && strncmp(name.ptr, "arn:", 4) == 0 ? strstr(name.ptr, marker) : NULL;
    if (in_arn) name = dyna_s(in_arn + strlen(marker));
    dyna_db_node_t *node = dyna_db_tree_find(&job->db->tables, name);
    dyna_db_table_t *table = node ? DYNA_CONTAINER(node, dyna_db_table_t, node) : NULL;
    return table && finish_due_changes(job, table) ? table : NULL;
}

dyna_code_t dyna_db_table_for_items(dyna_db_job_t *job, dyna_str_t name, dyna_db_table_t **table) {
    *table = dyna_db_table_find(job, name);
    dyna_db_phase_t phase = *table ? (*table)->indexes[0]->status.phase : DYNA_DB_DELETING;
    return phase == DYNA_DB_CREATING || phase == DYNA_DB_DELETING ? DYNA_DB_NOT_FOUND(job, "") : DYNA_OK;
}

dyna_code_t dyna_db_table_named(dyna_db_job_t *job, dyna_db_table_t **table) {
    dyna_str_t name = dyna_db_text(job->request, "TableName");
    *table = dyna_db_table_find(job, name);
    return *table ? DYNA_OK : DYNA_DB_NOT_FOUND(job, ": Table: %s not found", name.ptr);
}

size_t dyna_db_index_position(const dyna_db_table_t *table, dyna_str_t name) {
    for (size_t i = 1; i < table->index_count; i++)
        if (dyna_str_equal(table->indexes[i]->name, name)) return i;
    return 0;
}

void dyna_db_index_remove(dyna_db_table_t *table, size_t position) {
    dyna_db_forget_history(table);
    DYNA_DB_EACH_ENTRY (own, table->indexes[0]) {
        dyna_db_entry_t **link = &own->sibling;
        while (*link && (*link)->index != table->indexes[position]) link = &(*link)->sibling;
        dyna_db_entry_t *entry = *link;
        if (entry) *link = entry->sibling;
        dyna_free(entry);
    }
    table->index_count--;
    for (size_t i = position; i < table->index_count; i++) table->indexes[i] = table->indexes[i + 1];
}

dyna_code_t dyna_db_index_add(dyna_db_job_t *job, dyna_db_table_t *table, dyna_db_index_t *index) {
    dyna_db_forget_history(table);
    dyna_db_tree_init(&index->entries);
    table->indexes[table->index_count++] = index;
    DYNA_DB_EACH_ENTRY (own, table->indexes[0]) {
        dyna_code_t code = dyna_db_row_enter(job, table, index, own->row);
        if (code != DYNA_OK) {
            dyna_db_index_remove(table, table->index_count - 1);
            return code;
        }
        dyna_db_entry_t *entry = dyna_db_row_entry(own->row, index);
        if (!entry) continue;
        dyna_db_tree_insert(&index->entries, &entry->node);
        index->bytes += entry->size;
    }
    return DYNA_OK;
}

bool dyna_db_index_holds(const dyna_db_index_t *index, dyna_str_t name) {
    return index->projects_all || dyna_db_find(&index->projected, name);
}

dyna_code_t dyna_db_index_view(dyna_db_job_t *job, const dyna_db_index_t *index, const dyna_item_t *item,
                               dyna_item_t *view) {
    *view = *item;
    if (index->projects_all) return DYNA_OK;
    dyna_attribute_t *held = dyna_arena_alloc(job->arena, index->projected.count, sizeof *held);
    if (!held) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < index->projected.count; i++) {
        size_t position = dyna_db_position(item, index->projected.attributes[i].name);
        if (position < item->count) held[count++] = item->attributes[position];
    }
    *view = dyna_item(held, count);
    return DYNA_OK;
}
