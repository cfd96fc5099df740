/* SearchVectors. Where the service approximates, this scores every entry that meets the condition, so the
 * result is exact. Equal scores keep the order of the index. */
#include "codec/json/real.h"
#include "fake/db/key.h"
#include "fake/db/row.h"
#include "fake/db/vector.h"
#include "fake/expr/expression.h"
#include "fake/ops/access.h"
#include "fake/ops/operation.h"

#include <dynaloop/vector.h>
#include <math.h>

#define BAD_CONDITION(job, ...) DYNA_DB_INVALID(job, "Invalid SearchConditionExpression: " __VA_ARGS__)

typedef struct {
    const dyna_db_row_t *row;
    double score;
} match_t;

typedef struct {
    dyna_db_job_t *job;
    dyna_db_table_t *table;
    const dyna_db_index_t *index;
    dyna_db_expressions_t expressions;
    bool names_partition;
    float *query;
    match_t best[DYNA_MAX_TOP_K + 1]; /* the nearest first; the spare place takes the one that drops out */
    size_t count, wanted;
    size_t bytes; /* of the vectors that were scored */
} search_t;

static dyna_code_t find_index(search_t *search) {
    dyna_db_job_t *job = search->job;
    DYNA_TRY(dyna_db_table_for_items(job, dyna_db_text(job->request, "TableName"), &search->table));
    dyna_str_t name = dyna_db_text(job->request, "IndexName");
    search->index = search->table->indexes[dyna_db_index_position(search->table, name)];
    if (!search->index->vector || search->index->status.phase == DYNA_DB_DELETING)
        return DYNA_DB_INVALID(job, "The table does not have the specified index: %s", name.ptr);
    if (search->index->status.phase == DYNA_DB_CREATING)
        return DYNA_DB_INVALID(job, "Cannot search backfilling vector index: %s", name.ptr);
    return DYNA_OK;
}

static dyna_code_t read_query(search_t *search) {
    dyna_db_job_t *job = search->job;
    const dyna_db_vector_t *vector = search->index->vector;
    dyna_node_t given = dyna_node_get(job->request, "SearchVector");
    if (dyna_node_count(given) != vector->dimensions)
        return DYNA_DB_BAD_VALUE(job, "SearchVector has %zu dimensions, but the index %s has %zu",
                                 dyna_node_count(given), search->index->name.ptr, vector->dimensions);
    dyna_value_t *values = dyna_arena_alloc(job->arena, vector->dimensions, sizeof *values);
    search->query = dyna_arena_alloc(job->arena, vector->dimensions, sizeof *search->query);
    if (!values || !search->query) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    DYNA_EACH_ELEMENT (element, given) DYNA_TRY(dyna_db_read_value(job, element, &values[count++]));
    dyna_value_t list = dyna_value_list(values, count);
    if (dyna_db_vector_read(vector, &list, search->query) == DYNA_DB_VECTOR_OK) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(job, "SearchVector must be a list of 32-bit floating point numbers");
}

/* The grammar is that of the service's model: comparisons and ranges of filters, joined by AND. */
static dyna_code_t check_condition(search_t *search, const dyna_db_expr_t *expr) {
    dyna_db_job_t *job = search->job;
    const dyna_db_index_t *index = search->index;
    if (expr->op == DYNA_DB_AND) {
        for (const dyna_db_expr_t *operand = expr->first; operand; operand = operand->next)
            DYNA_TRY(check_condition(search, operand));
        return DYNA_OK;
    }
    if (expr->op < DYNA_DB_EQ || expr->op > DYNA_DB_BETWEEN)
        return BAD_CONDITION(job, "Invalid operator used in SearchConditionExpression: %s",
                             dyna_db_operator_name(expr->op));
    if (expr->first->op != DYNA_DB_PATH || expr->first->path.count != 1)
        return BAD_CONDITION(job, "A condition must begin with a top-level attribute");
    dyna_str_t name = expr->first->path.steps[0].name;
    bool hash = dyna_db_part_position(&index->schema, name) < index->schema.count;
    const dyna_db_part_t *part = hash ? &index->schema.parts[0] : dyna_db_vector_filter(index, name);
    if (!part)
        return DYNA_DB_INVALID(job,
                               "SearchConditionExpression must not contain any attributes that is not in "
                               "SearchSchema. Invalid attribute: %.*s",
                               DYNA_STR_ARGS(name));
    if (hash && expr->op != DYNA_DB_EQ)
        return BAD_CONDITION(job, "Invalid comparator used in SearchConditionExpression");
    if (hash && search->names_partition)
        return BAD_CONDITION(job, "SearchConditionExpression must only contain one condition per attribute");
    search->names_partition |= hash;
    for (const dyna_db_expr_t *operand = expr->first->next; operand; operand = operand->next)
        if (operand->op != DYNA_DB_VALUE || operand->value->kind != part->kind)
            return BAD_CONDITION(job, "%s must be compared with a value of type %s", part->name.ptr,
                                 dyna_value_kind_name(part->kind));
    return DYNA_OK;
}

static dyna_code_t check_expressions(search_t *search) {
    const dyna_db_index_t *index = search->index;
    if (search->expressions.filter) DYNA_TRY(check_condition(search, search->expressions.filter));
    if (index->schema.count && !search->names_partition)
        return DYNA_DB_INVALID(search->job, "SearchConditionExpression must give the HASH attribute %s",
                               index->schema.parts[0].name.ptr);
    for (size_t i = 0; i < search->expressions.projection.count; i++) {
        dyna_str_t name = search->expressions.projection.items[i].path.steps[0].name;
        if (!dyna_db_index_holds(index, name))
            return DYNA_DB_BAD_VALUE(search->job, "Vector index %s does not project [%.*s]", index->name.ptr,
                                     DYNA_STR_ARGS(name));
    }
    return DYNA_OK;
}

static double score_of(const dyna_db_vector_t *vector, const float *query, const float *stored) {
    double product = 0, query_square = 0, stored_square = 0, distance_square = 0;
    for (size_t i = 0; i < vector->dimensions; i++) {
        double a = (double)query[i], b = (double)stored[i];
        product += a * b;
        query_square += a * a;
        stored_square += b * b;
        distance_square += (a - b) * (a - b);
    }
    if (vector->distance == DYNA_DOT_PRODUCT) return product;
    if (vector->distance == DYNA_EUCLIDEAN) return sqrt(distance_square);
    /* A vector of zeros has no direction, and counts as being at a right angle to all others. */
    double lengths = sqrt(query_square * stored_square);
    return lengths > 0 ? fmin(fmax(1 - product / lengths, 0), 2) : 1;
}

static void rank(search_t *search) {
    const dyna_db_vector_t *vector = search->index->vector;
    double sign = vector->distance == DYNA_DOT_PRODUCT ? -1 : 1;
    DYNA_DB_EACH_ENTRY (entry, search->index) {
        if (!dyna_db_holds(search->expressions.filter, entry->row->item)) continue;
        match_t match = {entry->row, score_of(vector, search->query, dyna_db_floats_of(entry))};
        size_t at = search->count;
        for (; at && sign * match.score < sign * search->best[at - 1].score; at--)
            search->best[at] = search->best[at - 1];
        search->best[at] = match;
        search->count += search->count < search->wanted;
        search->bytes += vector->dimensions * sizeof(float);
    }
}

/* The vector comes back only if the projection names it. */
static dyna_code_t view_of(const search_t *search, const dyna_db_row_t *row, dyna_item_t *item) {
    dyna_db_job_t *job = search->job;
    if (search->expressions.projection.count)
        return dyna_db_project(job, search->expressions.projection, row->item, item);
    DYNA_TRY(dyna_db_index_view(job, search->index, row->item, item));
    dyna_attribute_t *others = dyna_arena_alloc(job->arena, item->count, sizeof *others);
    if (!others) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < item->count; i++)
        if (!dyna_str_equal(item->attributes[i].name, search->index->vector->attribute))
            others[count++] = item->attributes[i];
    *item = dyna_item(others, count);
    return DYNA_OK;
}

static dyna_code_t answer(const search_t *search) {
    dyna_db_job_t *job = search->job;
    dyna_db_open(job->out, "SearchResults", '[');
    for (size_t i = 0; i < search->count; i++) {
        dyna_item_t item;
        char score[DYNA_REAL_TEXT_SIZE];
        DYNA_TRY(view_of(search, search->best[i].row, &item));
        dyna_db_open(job->out, NULL, '{');
        DYNA_TRY(dyna_db_put_item(job->out, "Item", &item));
        dyna_db_put_name(job->out, "Score");
        dyna_buf_add(job->out, score, dyna_real_write(score, search->best[i].score, false));
        dyna_buf_char(job->out, '}');
    }
    dyna_buf_char(job->out, ']');
    if (dyna_db_has(job->request, "ReturnConsumedCapacity") &&
        !dyna_db_says(job->request, "ReturnConsumedCapacity", "NONE"))
        dyna_buf_printf(job->out, ",\"ConsumedCapacity\":{\"VectorSearchRequestBytes\":%zu.0}",
                        search->bytes);
    return DYNA_OK;
}

static dyna_code_t search_vectors(dyna_db_job_t *job) {
    search_t search = {.job = job, .wanted = (size_t)dyna_db_integer(job->request, "TopK", 0)};
    DYNA_TRY(dyna_db_check_placeholders(job, job->request, "SearchConditionExpression"));
    DYNA_TRY(dyna_db_read_expressions(job, job->request, &search.expressions));
    DYNA_TRY(find_index(&search));
    DYNA_TRY(read_query(&search));
    DYNA_TRY(check_expressions(&search));
    size_t missed = dyna_db_staleness(job);
    dyna_db_rewind(search.table, missed);
    rank(&search);
    dyna_db_replay(search.table, missed);
    return answer(&search);
}

const dyna_db_operation_t dyna_db_search_operations[] = {
    {"SearchVectors",
     DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME, {.name = "IndexName", DYNA_SHAPE_NAME, .required = true},
                     {.name = "SearchVector",
                      DYNA_SHAPE_LIST,
                      .required = true,
                      .min = 1,
                      .max = DYNA_MAX_DIMENSIONS,
                      .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_ITEM)},
                     {.name = "TopK", DYNA_SHAPE_INTEGER, .required = true, .min = 1, .max = DYNA_MAX_TOP_K},
                     DYNA_DB_TEXT("SearchConditionExpression"), DYNA_DB_PROJECTION, DYNA_DB_VALUES,
                     DYNA_DB_CAPACITY),
     search_vectors, DYNA_DB_READS},
    {0},
};
