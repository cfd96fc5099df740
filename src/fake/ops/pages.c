/* Query and Scan. */
#include "fake/expr/legacy.h"
#include "fake/ops/access.h"
#include "fake/ops/operation.h"
#include "fake/ops/page.h"

#include <inttypes.h>

#define BAD_START "The provided starting key is invalid"

static dyna_code_t check_select(dyna_db_job_t *job) {
    dyna_str_t select = dyna_db_text(job->request, "Select");
    const char *projection =
        dyna_db_has(job->request, "AttributesToGet") ? "AttributesToGet" : "ProjectionExpression";
    bool projects = dyna_db_has(job->request, projection),
         specific = dyna_str_is(select, "SPECIFIC_ATTRIBUTES");
    if (specific && !projects)
        return DYNA_DB_INVALID(
            job, "Must specify the AttributesToGet or ProjectionExpression when choosing to get "
                 "SPECIFIC_ATTRIBUTES");
    if (select.ptr && !specific && projects)
        return DYNA_DB_INVALID(job, "Cannot specify the %s when choosing to get %s", projection,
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

static dyna_code_t read_start(dyna_db_page_t *page, const char *takers) {
    dyna_db_job_t *job = page->job;
    DYNA_TRY(dyna_db_check_placeholders(job, job->request, takers));
    DYNA_TRY(check_select(job));
    dyna_node_t start = dyna_db_member(job->request, "ExclusiveStartKey");
    page->has_start = start.at != NULL;
    page->count_only = dyna_db_says(job->request, "Select", "COUNT");
    return start.at ? prefix_start_error(job, dyna_db_read_item(job, start, &page->start_item)) : DYNA_OK;
}

static dyna_code_t find_index(dyna_db_page_t *page) {
    dyna_db_job_t *job = page->job;
    DYNA_TRY(dyna_db_table_for_items(job, dyna_db_text(job->request, "TableName"), &page->table));
    dyna_str_t name = dyna_db_text(job->request, "IndexName");
    page->position = name.ptr ? dyna_db_index_position(page->table, name) : 0;
    page->index = page->table->indexes[page->position];
    if (name.ptr && (!page->position || page->index->status.phase == DYNA_DB_DELETING))
        return DYNA_DB_INVALID(job, "The table does not have the specified index: %s", name.ptr);
    if (page->index->vector)
        return DYNA_DB_INVALID(job, "Only SearchVectors can read the vector index %s", name.ptr);
    if (page->index->global && dyna_db_flag(job->request, "ConsistentRead"))
        return DYNA_DB_INVALID(job, "Consistent reads are not supported on global secondary indexes");
    if (page->index->status.phase == DYNA_DB_CREATING)
        return DYNA_DB_INVALID(job, "Cannot read from backfilling global secondary index: %s", name.ptr);
    return DYNA_OK;
}

/* ExclusiveStartKey must hold the keys of the index and of the table, and nothing else. */
static dyna_code_t check_start(dyna_db_page_t *page, bool scanning) {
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

static dyna_code_t answer(dyna_db_page_t *page) {
    dyna_buf_t *out = page->job->out;
    if (!page->count_only) dyna_db_open(out, "Items", '[');
    DYNA_TRY(dyna_db_page_read(page));
    if (!page->count_only) dyna_buf_char(out, ']');
    dyna_db_put_integer(out, "Count", page->count);
    dyna_db_put_integer(out, "ScannedCount", page->scanned);
    return dyna_db_page_finish(page);
}

static bool is_named(const dyna_db_path_t *path, const void *name) {
    return dyna_str_equal(path->steps[0].name, *(const dyna_str_t *)name);
}

static dyna_code_t check_query_filter(dyna_db_page_t *page) {
    const dyna_db_schema_t *schema = &page->index->schema;
    for (size_t i = 0; i < schema->count; i++)
        if (dyna_db_find_path(page->expressions.filter, is_named, &schema->parts[i].name))
            return DYNA_DB_INVALID(
                page->job, "%s can only contain non-primary key attributes: Primary key attribute: %s",
                dyna_db_has(page->job->request, "QueryFilter") ? "QueryFilter" : "Filter Expression",
                schema->parts[i].name.ptr);
    return dyna_db_page_check_filter(page);
}

/* The wording depends on whether the start would fit the sort condition within its own partition. */
static dyna_code_t refuse_start(dyna_db_page_t *page, dyna_db_terms_t terms) {
    const dyna_db_schema_t *schema = &page->index->schema;
    if (terms.count == schema->partition_count)
        return DYNA_DB_INVALID(
            page->job, "The provided starting key is outside query boundaries based on provided conditions");
    for (dyna_db_term_t *term = terms.items; term < terms.items + terms.count; term++)
        if (dyna_db_part_position(schema, term->name) < schema->partition_count)
            term->values[0] = dyna_db_find(&page->start_item, term->name);
    DYNA_TRY(dyna_db_query_range(page->job, &terms, schema, &page->range));
    if (dyna_db_in_range(page->range, page->start))
        return DYNA_DB_INVALID(page->job, "The query can return at most one row and cannot be restarted");
    return DYNA_DB_INVALID(page->job, "The provided starting key does not match the range key predicate");
}

static dyna_code_t query(dyna_db_job_t *job) {
    dyna_db_page_t page = {.job = job,
                           .backward = dyna_node_kind(dyna_node_get(job->request, "ScanIndexForward")) ==
                                       DYNA_NODE_FALSE};
    DYNA_TRY(read_start(&page, "FilterExpression and KeyConditionExpression"));
    if (!dyna_db_has(job->request, "KeyConditionExpression") && !dyna_db_has(job->request, "KeyConditions"))
        return DYNA_DB_INVALID(
            job, "Either the KeyConditions or KeyConditionExpression parameter must be specified in "
                 "the request.");
    dyna_db_terms_t terms = {0};

    DYNA_TRY(dyna_db_read_expressions(job, job->request, &page.expressions));
    DYNA_TRY(dyna_db_read_terms(job, page.expressions.key_condition, &terms));
    DYNA_TRY(find_index(&page));
    DYNA_TRY(check_start(&page, false));
    DYNA_TRY(dyna_db_query_range(job, &terms, &page.index->schema, &page.range));
    if (page.has_start && !dyna_db_in_range(page.range, page.start)) return refuse_start(&page, terms);
    DYNA_TRY(check_query_filter(&page));
    DYNA_TRY(dyna_db_page_check_projection(&page));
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
    dyna_db_page_t page = {.job = job};
    int64_t segment = dyna_db_integer(job->request, "Segment", -1),
            total = dyna_db_integer(job->request, "TotalSegments", 0);
    DYNA_TRY(read_start(&page, "FilterExpression"));
    DYNA_TRY(check_segment(job, segment, total));
    DYNA_TRY(dyna_db_read_expressions(job, job->request, &page.expressions));
    DYNA_TRY(find_index(&page));
    DYNA_TRY(check_start(&page, true));
    DYNA_TRY(
        dyna_db_segment_range(job, total ? (uint64_t)segment : 0, total ? (uint64_t)total : 1, &page.range));
    if (page.has_start && !dyna_db_in_range(page.range, page.start))
        return DYNA_DB_INVALID(job,
                               BAD_START
                               ": Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct "
                               "Segment. TotalSegments: %" PRId64 " Segment: %" PRId64,
                               total, segment);
    DYNA_TRY(dyna_db_page_check_projection(&page));
    return answer(&page);
}

#define PAGE_MEMBERS                                                                                         \
    DYNA_DB_CHOICE("Select", "SPECIFIC_ATTRIBUTES, COUNT, ALL_ATTRIBUTES, ALL_PROJECTED_ATTRIBUTES"),        \
        {.name = "IndexName", DYNA_SHAPE_NAME}, DYNA_DB_CAPACITY, DYNA_DB_TABLE_NAME, DYNA_DB_JOINT,         \
        DYNA_DB_ATTRIBUTES_TO_GET, {.name = "ExclusiveStartKey", DYNA_SHAPE_ITEM},                           \
        DYNA_DB_FLAG("ConsistentRead"), DYNA_DB_TEXT("FilterExpression"), DYNA_DB_PROJECTION, DYNA_DB_VALUES

const dyna_db_operation_t dyna_db_page_operations[] = {
    {"Query",
     DYNA_DB_MEMBERS(PAGE_MEMBERS, DYNA_DB_FLAG("ScanIndexForward"), DYNA_DB_TEXT("KeyConditionExpression"),
                     {.name = "Limit", DYNA_SHAPE_INTEGER, .min = 1, .unquoted = true},
                     DYNA_DB_LEGACY_MAP("KeyConditions", dyna_db_comparison_shape),
                     DYNA_DB_LEGACY_MAP("QueryFilter", dyna_db_comparison_shape)),
     query, DYNA_DB_READS | DYNA_DB_PAGED},
    {"Scan",
     DYNA_DB_MEMBERS(PAGE_MEMBERS, {.name = "Limit", DYNA_SHAPE_INTEGER, .min = 1},
                     DYNA_DB_LEGACY_MAP("ScanFilter", dyna_db_comparison_shape),
                     {.name = "TotalSegments", DYNA_SHAPE_INTEGER, .min = 1, .max = 1000000},
                     {.name = "Segment", DYNA_SHAPE_INTEGER, .max = 999999}),
     scan, DYNA_DB_READS | DYNA_DB_PAGED},
    {0},
};
