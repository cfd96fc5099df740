/* Walks the entries of an index within a range, and filters, projects and charges for them. */
#include "fake/ops/page.h"

#include "fake/ops/access.h"

enum { PAGE_BYTES = 1 << 20 };

static bool is_unprojected(const dyna_db_path_t *path, const void *index) {
    return !dyna_db_index_holds(index, path->steps[0].name);
}

dyna_code_t dyna_db_page_check_projection(dyna_db_page_t *page) {
    dyna_db_job_t *job = page->job;
    const dyna_db_index_t *index = page->index;
    dyna_db_targets_t paths = page->expressions.projection;
    DYNA_TRY(dyna_db_check_key_paths(job, page->table, paths, NULL));
    if (!index->projects_all && dyna_db_says(job->request, "Select", "ALL_ATTRIBUTES")) {
        if (index->global)
            return DYNA_DB_BAD_VALUE(
                job,
                "Select type ALL_ATTRIBUTES is not supported for global secondary index %s "
                "because its projection type is not ALL",
                index->name.ptr);
        page->fetches = true;
    }
    dyna_buf_t *missing = dyna_db_scratch(job);
    while (paths.count) {
        const dyna_db_path_t *path = &dyna_db_take_group(&paths, 0).items->path;
        if (is_unprojected(path, index))
            dyna_buf_printf(missing, ", %.*s", DYNA_STR_ARGS(path->steps[0].name));
    }
    DYNA_TRY(dyna_buf_check(missing));
    if (missing->len && index->global)
        return DYNA_DB_BAD_VALUE(job, "Global secondary index %s does not project [%s]", index->name.ptr,
                                 dyna_buf_view(missing).ptr + 2);
    if (missing->len) page->fetches = true;
    return dyna_db_check_key_paths(job, page->table, (dyna_db_targets_t){0}, page->expressions.filter);
}

static const dyna_db_entry_t *first_entry(const dyna_db_page_t *page) {
    const dyna_db_tree_t *tree = &page->index->entries;
    dyna_str_t from = page->has_start ? page->start : page->backward ? page->range.high : page->range.low;
    dyna_db_node_t *node = dyna_db_tree_seek(tree, from);
    if (page->backward) return dyna_db_entry_of(dyna_db_tree_previous(tree, node));
    bool is_start = node && page->has_start && dyna_str_equal(node->key, from);
    return dyna_db_entry_of(is_start ? dyna_db_tree_next(tree, node) : node);
}

static dyna_code_t deliver(dyna_db_page_t *page, const dyna_db_row_t *row) {
    dyna_db_job_t *job = page->job;
    dyna_item_t item = *row->item;
    if (page->fetches)
        DYNA_TRY(dyna_db_charge_read(job, page->table, 0, row->size, dyna_db_read_rate(job->request)));
    else
        DYNA_TRY(dyna_db_index_view(job, page->index, row->item, &item));
    if (!dyna_db_holds(page->expressions.filter, &item)) return DYNA_OK;
    page->count++;
    if (page->count_only) return DYNA_OK;
    DYNA_TRY(dyna_db_project(job, page->expressions.projection, &item, &item));
    return dyna_db_put_item(job->out, NULL, &item);
}

dyna_code_t dyna_db_page_check_filter(const dyna_db_page_t *page) {
    const dyna_db_path_t *path = dyna_db_find_path(page->expressions.filter, is_unprojected, page->index);
    if (!path) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(page->job,
                             "Secondary index %s does not project one or more filter attributes: [%.*s]",
                             page->index->name.ptr, DYNA_STR_ARGS(path->steps[0].name));
}

static dyna_code_t walk(dyna_db_page_t *page, int64_t limit) {
    const dyna_db_entry_t *entry = first_entry(page);
    while (!page->last && entry && dyna_db_in_range(page->range, entry->node.key)) {
        DYNA_TRY(deliver(page, entry->row));
        page->bytes += entry->size;
        if (page->fetches) page->fetched += entry->row->size;
        if (++page->scanned == limit || page->bytes + page->fetched >= PAGE_BYTES) page->last = entry;
        entry = dyna_db_entry_of((page->backward ? dyna_db_tree_previous
                                                 : dyna_db_tree_next)(&page->index->entries, &entry->node));
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_page_read(dyna_db_page_t *page) {
    dyna_db_job_t *job = page->job;
    int64_t limit = dyna_db_integer(job->request, "Limit", INT64_MAX);
    if (job->fault == DYNA_FAKE_SHORT_PAGE && job->fault_count < limit)
        limit = job->fault_count ? job->fault_count : 1;
    size_t missed = dyna_db_staleness(job);
    dyna_db_rewind(page->table, missed);
    dyna_code_t code = walk(page, limit);
    dyna_db_replay(page->table, missed);
    return code;
}

dyna_code_t dyna_db_page_finish(const dyna_db_page_t *page) {
    dyna_db_job_t *job = page->job;
    if (page->last)
        DYNA_TRY(dyna_db_put_key(job->out, "LastEvaluatedKey", page->last->row->item, &page->index->schema,
                                 &page->table->indexes[0]->schema));
    DYNA_TRY(
        dyna_db_charge_read(job, page->table, page->position, page->bytes, dyna_db_read_rate(job->request)));
    dyna_db_put_capacity(job, false, NULL);
    return DYNA_OK;
}
