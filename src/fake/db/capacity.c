/* Counts the capacity units that a request uses, and writes them and the item collection metrics. */
#include "fake/db/capacity.h"

#include "fake/db/key.h"
#include "fake/db/throttle.h"

enum { READ_UNIT = 4096, WRITE_UNIT = 1024 };

static uint64_t units(size_t bytes, size_t unit) { return bytes ? (bytes + unit - 1) / unit : 1; }

/* Leaves `usage` NULL if the request does not ask. */
static dyna_code_t usage_of(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_db_usage_t **usage) {
    dyna_str_t wanted = dyna_db_text(job->request, "ReturnConsumedCapacity");
    *usage = NULL;
    if (!wanted.ptr || dyna_str_is(wanted, "NONE")) return DYNA_OK;
    dyna_db_usage_t **link = &job->usage;
    while (*link && (*link)->table != table) link = &(*link)->next;
    if (!*link) *link = dyna_arena_alloc(job->arena, 1, sizeof **link);
    if (!*link) return DYNA_E_NO_MEMORY;
    *usage = *link;
    (*usage)->table = table;
    return DYNA_OK;
}

dyna_code_t dyna_db_charge_read(dyna_db_job_t *job, const dyna_db_table_t *table, size_t position,
                                size_t bytes, dyna_db_rate_t rate) {
    dyna_db_usage_t *usage;
    uint64_t halves = units(bytes, READ_UNIT) * rate;
    DYNA_TRY(dyna_db_spend(job, table, position, false, halves));
    DYNA_TRY(usage_of(job, table, &usage));
    if (usage) usage->halves[position] += halves;
    return DYNA_OK;
}

static uint64_t write_units(const dyna_db_entry_t *before, const dyna_db_entry_t *after) {
    size_t old_size = before ? before->size : 0, new_size = after ? after->size : 0;
    return units(old_size > new_size ? old_size : new_size, WRITE_UNIT);
}

static dyna_code_t index_units(dyna_db_job_t *job, const dyna_db_index_t *index, dyna_db_swap_t swap,
                               uint64_t *used) {
    const dyna_db_entry_t *before = dyna_db_row_entry(swap.before, index);
    const dyna_db_entry_t *after = dyna_db_row_entry(swap.after, index);
    if (!before || !after || !dyna_str_equal(before->node.key, after->node.key)) {
        *used = (before ? write_units(before, NULL) : 0) + (after ? write_units(NULL, after) : 0);
        return DYNA_OK;
    }
    dyna_item_t old_view, new_view;
    DYNA_TRY(dyna_db_index_view(job, index, swap.before->item, &old_view));
    DYNA_TRY(dyna_db_index_view(job, index, swap.after->item, &new_view));
    *used = dyna_item_equal(&old_view, &new_view) ? 0 : write_units(before, after);
    return DYNA_OK;
}

dyna_code_t dyna_db_charge_write(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_db_swap_t swap,
                                 dyna_db_rate_t rate) {
    dyna_db_usage_t *usage;
    DYNA_TRY(usage_of(job, table, &usage));
    if (!usage && !dyna_db_is_metered(job, table)) return DYNA_OK;
    const dyna_db_index_t *own = table->indexes[0];
    uint64_t halves[DYNA_DB_MAX_INDEXES] = {
        write_units(dyna_db_row_entry(swap.before, own), dyna_db_row_entry(swap.after, own)) * rate};
    for (size_t i = 1; i < table->index_count; i++) {
        if (table->indexes[i]->vector) continue; /* it is billed in bytes, not in units */
        DYNA_TRY(index_units(job, table->indexes[i], swap, &halves[i]));
        halves[i] *= DYNA_DB_CONSISTENT;
    }
    /* Every bucket must admit the write before any pays, or retries would drain those that have room. */
    for (size_t i = 0; i < table->index_count; i++)
        if (halves[i]) DYNA_TRY(dyna_db_spend(job, table, i, true, 0));
    for (size_t i = 0; i < table->index_count; i++)
        if (halves[i]) DYNA_TRY(dyna_db_spend(job, table, i, true, halves[i]));
    for (size_t i = 0; usage && i < table->index_count; i++) usage->halves[i] += halves[i];
    return DYNA_OK;
}

static void put_halves(dyna_buf_t *out, const char *name, uint64_t halves) {
    dyna_db_put_integer(out, name, (int64_t)(halves / 2));
    dyna_buf_cstr(out, halves % 2 ? ".5" : ".0");
}

static void put_figure(dyna_buf_t *out, uint64_t halves, const char *repeated_as) {
    put_halves(out, "CapacityUnits", halves);
    if (repeated_as) put_halves(out, repeated_as, halves);
}

static void put_part(dyna_buf_t *out, const char *name, uint64_t halves, const char *repeated_as) {
    dyna_db_open(out, name, '{');
    put_figure(out, halves, repeated_as);
    dyna_buf_char(out, '}');
}

static void put_indexes(dyna_buf_t *out, const dyna_db_usage_t *usage, bool global, const char *repeated_as) {
    bool any = false;
    for (size_t i = 1; i < usage->table->index_count; i++) {
        const dyna_db_index_t *index = usage->table->indexes[i];
        if (index->global != global || !usage->halves[i]) continue;
        if (!any) dyna_db_open(out, global ? "GlobalSecondaryIndexes" : "LocalSecondaryIndexes", '{');
        any = true;
        put_part(out, index->name.ptr, usage->halves[i], repeated_as);
    }
    if (any) dyna_buf_char(out, '}');
}

void dyna_db_put_capacity(dyna_db_job_t *job, bool as_list, const char *repeated_as) {
    dyna_buf_t *out = job->out;
    if (!job->usage) return;
    dyna_db_put_name(out, "ConsumedCapacity");
    if (as_list) dyna_buf_char(out, '[');
    for (const dyna_db_usage_t *usage = job->usage; usage; usage = usage->next) {
        uint64_t total = 0;
        for (size_t i = 0; i < usage->table->index_count; i++) total += usage->halves[i];
        dyna_db_open(out, NULL, '{');
        dyna_db_put_text(out, "TableName", usage->table->name);
        put_figure(out, total, repeated_as);
        if (dyna_db_says(job->request, "ReturnConsumedCapacity", "INDEXES")) {
            put_part(out, "Table", usage->halves[0], repeated_as);
            put_indexes(out, usage, true, repeated_as);
            put_indexes(out, usage, false, repeated_as);
        }
        dyna_buf_char(out, '}');
    }
    if (as_list) dyna_buf_char(out, ']');
}

/* The item of a change to a table with a local index, or NULL. */
static const dyna_item_t *collected_item(const dyna_db_change_t *change) {
    const dyna_db_row_t *row = dyna_db_changed_row(change);
    return row && row->collection ? row->item : NULL;
}

/* Whether an earlier change has the same table, and with `partition` the same partition too. */
static bool is_repeat(const dyna_db_job_t *job, const dyna_db_change_t *change, bool partition) {
    DYNA_DB_EACH_CHANGE (earlier, job->changes.next, job) {
        if (earlier == change) break;
        if (earlier->table != change->table || !collected_item(earlier)) continue;
        if (!partition || dyna_db_changed_row(earlier)->collection == dyna_db_changed_row(change)->collection)
            return true;
    }
    return false;
}

static dyna_code_t put_collection(const dyna_db_job_t *job, const dyna_db_change_t *change) {
    dyna_buf_t *out = job->out;
    unsigned whole_gb =
        (unsigned)(dyna_db_collection_size(job, dyna_db_changed_row(change)->collection) >> 30);
    dyna_db_schema_t partition = change->table->indexes[0]->schema;
    partition.count = 1;
    dyna_db_open(out, NULL, '{');
    DYNA_TRY(dyna_db_put_key(out, "ItemCollectionKey", collected_item(change), &partition, NULL));
    dyna_buf_printf(out, ",\"SizeEstimateRangeGB\":[%u.0,%u.0]}", whole_gb, whole_gb + 1);
    return DYNA_OK;
}

dyna_code_t dyna_db_put_collections(dyna_db_job_t *job, bool by_table) {
    if (!dyna_db_says(job->request, "ReturnItemCollectionMetrics", "SIZE")) return DYNA_OK;
    bool any = false;
    DYNA_DB_EACH_CHANGE (first, job->changes.next, job) {
        if (!collected_item(first) || is_repeat(job, first, false)) continue;
        if (!any) dyna_db_put_name(job->out, "ItemCollectionMetrics");
        if (!by_table) return put_collection(job, first);
        if (!any) dyna_buf_char(job->out, '{');
        any = true;
        dyna_db_open(job->out, first->table->name.ptr, '[');
        DYNA_DB_EACH_CHANGE (change, &first->link, job) {
            if (change->table == first->table && collected_item(change) && !is_repeat(job, change, true))
                DYNA_TRY(put_collection(job, change));
        }
        dyna_buf_char(job->out, ']');
    }
    if (any) dyna_buf_char(job->out, '}');
    return DYNA_OK;
}
