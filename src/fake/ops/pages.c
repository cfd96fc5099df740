/* Query and Scan. */
#include "fake/ops/access.h"
#include "fake/ops/operation.h"
#include "fake/ops/range.h"

#include <inttypes.h>

enum { PAGE_BYTES = 1 << 20 };

#define BAD_START "The provided starting key is invalid"

typedef struct {
    dyna_db_job_t *job;
    dyna_db_expressions_t expressions;
    dyna_item_t start_item;
    bool has_start, backward, count_only;
    bool fetches; /* a local index lacks attributes, and the table supplies them */
    dyna_db_table_t *table;
    size_t position;
    const dyna_db_index_t *index;
    dyna_str_t start; /* encoded */
    dyna_db_range_t range;
} page_t;

static dyna_code_t check_select(dyna_db_job_t *job) {
    dyna_str_t select = dyna_db_text(job->request, "Select");
    bool projects = dyna_db_has(job->request, "ProjectionExpression"),
         specific = dyna_str_is(select, "SPECIFIC_ATTRIBUTES");
    if (specific && !projects)
        return DYNA_DB_INVALID(
            job, "Must specify the AttributesToGet or ProjectionExpression when choosing to get "
                 "SPECIFIC_ATTRIBUTES");
    if (select.ptr && !specific && projects)
        return DYNA_DB_INVALID(job, "Cannot specify the ProjectionExpression when choosing to get %s",
                               dyna_str_is(select, "COUNT") ? "only the Count" : select.ptr);
    if (dyna_str_is(select, "ALL_PROJECTED_ATTRIBUTES") && !dyna_db_has(job->request, "IndexName"))
        return DYNA_DB_INVALID(job,
                               "ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName");
    return DYNA_OK;
}

static dyna_code_t prefix_start_error(dyna_db_job_t *job, dyna_code_t code) {
    if (code != DYNA_E_SERVICE || strcmp(job->error, "ValidationException") != 0) return code;
    /* The service gives its complaints about numbers and duplicates without the prefix. */
    const char *message = job->message.ptr;
    if (strstr(message, "umber") || strstr(message, "numeric") || strstr(message, "duplicates")) return code;
    return DYNA_DB_INVALID(job, BAD_START ": %s", message);
}

static dyna_code_t read_start(page_t *page, const char *takers) {
    dyna_db_job_t *job = page->job;
    DYNA_TRY(dyna_db_check_placeholders(job, job->request, takers));
    DYNA_TRY(check_select(job));
    dyna_node_t start = dyna_db_member(job->request, "ExclusiveStartKey");
    page->has_start = start.at != NULL;
    page->count_only = dyna_db_says(job->request, "Select", "COUNT");
    return start.at ? prefix_start_error(job, dyna_db_read_item(job, start, &page->start_item)) : DYNA_OK;
}

static dyna_code_t find_index(page_t *page) {
    dyna_db_job_t *job = page->job;
    DYNA_TRY(dyna_db_table_for_items(job, dyna_db_text(job->request, "TableName"), &page->table));
    dyna_str_t name = dyna_db_text(job->request, "IndexName");
    page->position = name.ptr ? dyna_db_index_position(page->table, name) : 0;
    page->index = page->table->indexes[page->position];
    if (name.ptr && (!page->position || page->index->status.phase == DYNA_DB_DELETING))
        return DYNA_DB_INVALID(job, "The table does not have the specified index: %s", name.ptr);
    if (page->index->global && dyna_db_flag(job->request, "ConsistentRead"))
        return DYNA_DB_INVALID(job, "Consistent reads are not supported on global secondary indexes");
    if (page->index->status.phase == DYNA_DB_CREATING)
        return DYNA_DB_INVALID(job, "Cannot read from backfilling global secondary index: %s", name.ptr);
    return DYNA_OK;
}

/* ExclusiveStartKey must hold the keys of the index and of the table, and nothing else. */
static dyna_code_t check_start(page_t *page, bool scanning) {
    dyna_db_job_t *job = page->job;
    if (!page->has_start) return DYNA_OK;
    const dyna_db_schema_t *own = &page->table->indexes[0]->schema, *schema = &page->index->schema;
    if (page->position || !scanning) {
        size_t count = own->count;
        bool complete = true;
        for (size_t i = 0; i < schema->count; i++) {
            count += dyna_db_part_position(own, schema->parts[i].name) == own->count;
            if (!dyna_db_find(&page->start_item, schema->parts[i].name)) complete = false;
        }
        if (!complete || page->start_item.count != count) return DYNA_DB_INVALID(job, BAD_START);
        DYNA_TRY(dyna_db_check_key(job, schema, &page->start_item, false));
    }
    DYNA_TRY(prefix_start_error(job, dyna_db_check_key(job, own, &page->start_item, !page->position)));
    dyna_db_encode_key(dyna_db_scratch(job), page->table, page->index, &page->start_item);
    return dyna_db_keep_scratch(job, &page->start);
}

static bool in_range(dyna_db_range_t range, dyna_str_t key) {
    return dyna_str_compare(key, range.low) >= 0 && dyna_str_compare(key, range.high) < 0;
}

static bool is_unprojected(const dyna_db_path_t *path, const void *index) {
    return !dyna_db_index_holds(index, path->steps[0].name);
}

static dyna_code_t check_projection(page_t *page) {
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

static const dyna_db_entry_t *first_entry(const page_t *page) {
    const dyna_db_tree_t *tree = &page->index->entries;
    dyna_str_t from = page->has_start ? page->start : page->backward ? page->range.high : page->range.low;
    dyna_db_node_t *node = dyna_db_tree_seek(tree, from);
    if (page->backward) return dyna_db_entry_of(dyna_db_tree_previous(tree, node));
    bool is_start = node && page->has_start && dyna_str_equal(node->key, from);
    return dyna_db_entry_of(is_start ? dyna_db_tree_next(tree, node) : node);
}

static dyna_code_t deliver(const page_t *page, const dyna_db_row_t *row, int64_t *count) {
    dyna_db_job_t *job = page->job;
    dyna_item_t item = *row->item;
    if (page->fetches)
        DYNA_TRY(dyna_db_charge_read(job, page->table, 0, row->size, dyna_db_read_rate(job->request)));
    else
        DYNA_TRY(dyna_db_index_view(job, page->index, row->item, &item));
    if (!dyna_db_holds(page->expressions.filter, &item)) return DYNA_OK;
    ++*count;
    if (page->count_only) return DYNA_OK;
    DYNA_TRY(dyna_db_project(job, page->expressions.projection, &item, &item));
    return dyna_db_put_item(job->out, NULL, &item);
}

static dyna_code_t walk(const page_t *page, int64_t limit) {
    dyna_db_job_t *job = page->job;
    int64_t scanned = 0, count = 0;
    size_t bytes = 0, fetched = 0;
    const dyna_db_entry_t *entry = first_entry(page), *cut = NULL;
    if (!page->count_only) dyna_db_open(job->out, "Items", '[');
    while (!cut && entry && in_range(page->range, entry->node.key)) {
        DYNA_TRY(deliver(page, entry->row, &count));
        bytes += entry->size;
        if (page->fetches) fetched += entry->row->size;
        if (++scanned == limit || bytes + fetched >= PAGE_BYTES) cut = entry;
        entry = dyna_db_entry_of((page->backward ? dyna_db_tree_previous
                                                 : dyna_db_tree_next)(&page->index->entries, &entry->node));
    }
    if (!page->count_only) dyna_buf_char(job->out, ']');
    dyna_db_put_integer(job->out, "Count", count);
    dyna_db_put_integer(job->out, "ScannedCount", scanned);
    if (cut)
        DYNA_TRY(dyna_db_put_key(job->out, "LastEvaluatedKey", cut->row->item, &page->index->schema,
                                 &page->table->indexes[0]->schema));
    DYNA_TRY(dyna_db_charge_read(job, page->table, page->position, bytes, dyna_db_read_rate(job->request)));
    dyna_db_put_capacity(job, false, NULL);
    return DYNA_OK;
}

static dyna_code_t answer(const page_t *page) {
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

static bool is_named(const dyna_db_path_t *path, const void *name) {
    return dyna_str_equal(path->steps[0].name, *(const dyna_str_t *)name);
}

static dyna_code_t check_query_filter(page_t *page) {
    const dyna_db_schema_t *schema = &page->index->schema;
    for (size_t i = 0; i < schema->count; i++)
        if (dyna_db_find_path(page->expressions.filter, is_named, &schema->parts[i].name))
            return DYNA_DB_INVALID(
                page->job,
                "Filter Expression can only contain non-primary key attributes: Primary key "
                "attribute: %s",
                schema->parts[i].name.ptr);
    const dyna_db_path_t *path = dyna_db_find_path(page->expressions.filter, is_unprojected, page->index);
    if (!path) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(page->job,
                             "Secondary index %s does not project one or more filter attributes: [%.*s]",
                             page->index->name.ptr, DYNA_STR_ARGS(path->steps[0].name));
}

/* The wording depends on whether the start would fit the sort condition within its own partition. */
static dyna_code_t refuse_start(page_t *page, dyna_db_terms_t terms) {
    const dyna_db_schema_t *schema = &page->index->schema;
    if (terms.count == schema->partition_count)
        return DYNA_DB_INVALID(
            page->job, "The provided starting key is outside query boundaries based on provided conditions");
    for (dyna_db_term_t *term = terms.items; term < terms.items + terms.count; term++)
        if (dyna_db_part_position(schema, term->name) < schema->partition_count)
            term->values[0] = dyna_db_find(&page->start_item, term->name);
    DYNA_TRY(dyna_db_query_range(page->job, &terms, schema, &page->range));
    if (in_range(page->range, page->start))
        return DYNA_DB_INVALID(page->job, "The query can return at most one row and cannot be restarted");
    return DYNA_DB_INVALID(page->job, "The provided starting key does not match the range key predicate");
}

static dyna_code_t query(dyna_db_job_t *job) {
    page_t page = {.job = job,
                   .backward =
                       dyna_node_kind(dyna_node_get(job->request, "ScanIndexForward")) == DYNA_NODE_FALSE};
    DYNA_TRY(read_start(&page, "FilterExpression and KeyConditionExpression"));
    if (!dyna_db_has(job->request, "KeyConditionExpression"))
        return DYNA_DB_INVALID(
            job, "Either the KeyConditions or KeyConditionExpression parameter must be specified in "
                 "the request.");
    dyna_db_terms_t terms = {0};

    DYNA_TRY(dyna_db_read_expressions(job, job->request, &page.expressions));
    DYNA_TRY(dyna_db_read_terms(job, page.expressions.key_condition, &terms));
    DYNA_TRY(find_index(&page));
    DYNA_TRY(check_start(&page, false));
    DYNA_TRY(dyna_db_query_range(job, &terms, &page.index->schema, &page.range));
    if (page.has_start && !in_range(page.range, page.start)) return refuse_start(&page, terms);
    DYNA_TRY(check_query_filter(&page));
    DYNA_TRY(check_projection(&page));
    return answer(&page);
}

static dyna_code_t check_segment(dyna_db_job_t *job, int64_t segment, int64_t total) {
    if (segment >= 0 && !total)
        return DYNA_DB_INVALID(
            job, "The TotalSegments parameter is required but was not present in the request when "
                 "Segment parameter is present");
    if (segment < 0 && total)
        return DYNA_DB_INVALID(
            job, "The Segment parameter is required but was not present in the request when parameter "
                 "TotalSegments is present");
    if (segment < total) return DYNA_OK;
    return DYNA_DB_INVALID(
        job,
        "The Segment parameter is zero-based and must be less than parameter TotalSegments: "
        "Segment: %" PRId64 " is not less than TotalSegments: %" PRId64,
        segment, total);
}

static dyna_code_t scan(dyna_db_job_t *job) {
    page_t page = {.job = job};
    int64_t segment = dyna_db_integer(job->request, "Segment", -1),
            total = dyna_db_integer(job->request, "TotalSegments", 0);
    DYNA_TRY(read_start(&page, "FilterExpression"));
    DYNA_TRY(check_segment(job, segment, total));
    DYNA_TRY(dyna_db_read_expressions(job, job->request, &page.expressions));
    DYNA_TRY(find_index(&page));
    DYNA_TRY(check_start(&page, true));
    DYNA_TRY(
        dyna_db_segment_range(job, total ? (uint64_t)segment : 0, total ? (uint64_t)total : 1, &page.range));
    if (page.has_start && !in_range(page.range, page.start))
        return DYNA_DB_INVALID(job,
                               BAD_START
                               ": Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct "
                               "Segment. TotalSegments: %" PRId64 " Segment: %" PRId64,
                               total, segment);
    DYNA_TRY(check_projection(&page));
    return answer(&page);
}

#define PAGE_MEMBERS                                                                                         \
    DYNA_DB_CHOICE("Select", "SPECIFIC_ATTRIBUTES, COUNT, ALL_ATTRIBUTES, ALL_PROJECTED_ATTRIBUTES"),        \
        {.name = "IndexName", DYNA_SHAPE_NAME}, DYNA_DB_CAPACITY, DYNA_DB_TABLE_NAME,                        \
        {.name = "Limit", DYNA_SHAPE_INTEGER, .min = 1}, {.name = "ExclusiveStartKey", DYNA_SHAPE_ITEM},     \
        DYNA_DB_FLAG("ConsistentRead"), DYNA_DB_TEXT("FilterExpression"), DYNA_DB_PROJECTION, DYNA_DB_VALUES

const dyna_db_operation_t dyna_db_page_operations[] = {
    {"Query",
     DYNA_DB_MEMBERS(PAGE_MEMBERS, DYNA_DB_FLAG("ScanIndexForward"), DYNA_DB_TEXT("KeyConditionExpression")),
     query, DYNA_DB_READS | DYNA_DB_PAGED},
    {"Scan",
     DYNA_DB_MEMBERS(PAGE_MEMBERS, {.name = "TotalSegments", DYNA_SHAPE_INTEGER, .min = 1, .max = 1000000},
                     {.name = "Segment", DYNA_SHAPE_INTEGER, .max = 999999}),
     scan, DYNA_DB_READS | DYNA_DB_PAGED},
    {0},
};
