/* Runs the SELECT of an ExecuteStatement: as a query of each partition that its WHERE names, or else as a
 * scan.
 *
 * A NextToken is base64 of a digest of the statement and its parameters, the number of a range, and the
 * encoded key of the last item read in that range. */
#include "core/base64.h"
#include "fake/ops/page.h"
#include "fake/partiql/keys.h"
#include "fake/partiql/statement.h"

#include <stdlib.h>

typedef struct {
    const dyna_db_statement_t *statement;
    dyna_db_page_t page;
    dyna_db_choices_t choices[DYNA_DB_MAX_KEY_PARTS]; /* for each attribute of the partition key */
    dyna_db_range_t ranges[DYNA_DB_MAX_PARTITIONS];
    size_t range_count;
    bool keyed, whole_key; /* the WHERE names the partitions; and it leaves at most one item in each */
} plan_t;

static dyna_code_t find_index(plan_t *plan) {
    dyna_db_page_t *page = &plan->page;
    dyna_db_job_t *job = page->job;
    dyna_str_t name = plan->statement->index;
    DYNA_TRY(dyna_db_table_for_items(job, plan->statement->table, &page->table));
    page->position = name.ptr ? dyna_db_index_position(page->table, name) : 0;
    page->index = page->table->indexes[page->position];
    if (name.ptr && (!page->position || page->index->status.phase == DYNA_DB_DELETING))
        return DYNA_DB_INVALID(job, "The table does not have the specified index");
    if (page->index->vector)
        return DYNA_DB_INVALID(job, "Only SearchVectors can read the vector index %s", name.ptr);
    if (page->index->global && dyna_db_flag(job->request, "ConsistentRead"))
        return DYNA_DB_INVALID(job, "Strongly consistent read is not supported on Global Secondary Indexes");
    if (page->index->status.phase != DYNA_DB_CREATING) return DYNA_OK;
    return DYNA_DB_INVALID(job, "Cannot read from backfilling global secondary index: %s", name.ptr);
}

static dyna_code_t find_partitions(plan_t *plan) {
    const dyna_db_schema_t *schema = &plan->page.index->schema;
    size_t count = 1;
    plan->range_count = 1;
    for (size_t i = 0; i < schema->partition_count; i++) {
        dyna_db_choices_t *choices = &plan->choices[i];
        if (!dyna_db_find_choices(plan->statement->where, schema->parts[i].name, choices)) return DYNA_OK;
        for (size_t c = 0; c < choices->count; c++)
            DYNA_TRY(dyna_db_check_key_type(plan->page.job, &schema->parts[i], choices->items[c]));
        count *= choices->count;
    }
    if (count > DYNA_DB_MAX_PARTITIONS)
        return DYNA_DB_INVALID(plan->page.job, "Too many decomposed read operations for a given query.");
    plan->keyed = true;
    plan->range_count = count;
    return DYNA_OK;
}

static int ascending(const void *a, const void *b) {
    return dyna_value_compare(*(const dyna_value_t *const *)a, *(const dyna_value_t *const *)b);
}

static int descending(const void *a, const void *b) { return ascending(b, a); }

/* The partitions are put in order by sorting their values, and each is read forward or backward. */
static dyna_code_t apply_order(plan_t *plan) {
    const dyna_db_statement_t *statement = plan->statement;
    const dyna_db_schema_t *schema = &plan->page.index->schema;
    dyna_db_job_t *job = plan->page.job;
    if (!statement->order_count) return DYNA_OK;
    if (!plan->keyed)
        return DYNA_DB_INVALID(job, "Must have at least one non-optional hash key condition in WHERE clause "
                                    "when using ORDER BY clause.");
    bool orders_partitions = false;
    for (const dyna_db_ordering_t *by = statement->order; by < statement->order + statement->order_count;
         by++) {
        size_t position = dyna_db_part_position(schema, by->name);
        if (position == schema->count)
            return DYNA_DB_INVALID(job, "Attribute %s in ORDER BY clause must be part of the primary key",
                                   by->name.ptr);
        if (position >= schema->partition_count) {
            plan->page.backward = by->descending;
            continue;
        }
        dyna_db_choices_t *choices = &plan->choices[position];
        qsort((void *)choices->items, choices->count, sizeof(void *),
              by->descending ? descending : ascending);
        orders_partitions = true;
    }
    if (orders_partitions || plan->range_count == 1) return DYNA_OK;
    return DYNA_DB_INVALID(job, "Must have hash key in ORDER BY clause when more than one hash key condition "
                                "specified in WHERE clause.");
}

static dyna_code_t make_ranges(plan_t *plan) {
    dyna_db_job_t *job = plan->page.job;
    const dyna_db_schema_t *schema = &plan->page.index->schema;
    if (!plan->keyed) return dyna_db_segment_range(job, 0, 1, plan->ranges);

    /* The sort attributes narrow each range, from the left and as far as they are equalities. */
    dyna_db_terms_t terms = {.count = schema->partition_count};
    bool equal = true;
    while (equal && terms.count < schema->count) {
        dyna_db_term_t *term = &terms.items[terms.count];
        const dyna_db_part_t *part = &schema->parts[terms.count];
        if (!dyna_db_find_term(plan->statement->where, part->name, term)) break;
        DYNA_TRY(dyna_db_check_key_type(job, part, term->values[0]));
        equal = term->op == DYNA_DB_EQ;
        terms.count++;
    }
    plan->whole_key = equal && terms.count == schema->count && !plan->page.position;

    for (size_t range = 0; range < plan->range_count; range++) {
        for (size_t i = schema->partition_count, rest = range; i-- > 0; rest /= plan->choices[i].count) {
            const dyna_db_choices_t *choices = &plan->choices[i];
            terms.items[i] =
                (dyna_db_term_t){schema->parts[i].name, DYNA_DB_EQ, {choices->items[rest % choices->count]}};
        }
        DYNA_TRY(dyna_db_query_range(job, &terms, schema, &plan->ranges[range]));
    }
    return DYNA_OK;
}

static uint64_t digest_of(dyna_node_t request) {
    return dyna_db_digest(dyna_node_get(request, "Statement")) ^
           dyna_db_digest(dyna_db_member(request, "Parameters"));
}

static dyna_code_t read_token(plan_t *plan, size_t *range) {
    dyna_db_job_t *job = plan->page.job;
    dyna_str_t text = dyna_db_text(job->request, "NextToken");
    if (!text.ptr) return DYNA_OK;
    uint64_t digest = digest_of(job->request);
    uint8_t *bytes = dyna_arena_take(job->arena, dyna_base64_data_size(text.len));
    size_t size, head = sizeof digest + 1;
    if (!bytes) return DYNA_E_NO_MEMORY;
    if (!dyna_base64_decode(bytes, &size, text, DYNA_BASE64_STANDARD) || size <= head)
        return DYNA_DB_INVALID(job, "Invalid NextToken");
    *range = bytes[sizeof digest];
    plan->page.start = dyna_sn((const char *)bytes + head, size - head);
    plan->page.has_start = true;
    if (memcmp(bytes, &digest, sizeof digest) == 0 && *range < plan->range_count &&
        dyna_db_in_range(plan->ranges[*range], plan->page.start))
        return DYNA_OK;
    return DYNA_DB_INVALID(job, "NextToken does not match request");
}

static dyna_code_t put_token(const dyna_db_page_t *page, size_t range) {
    uint64_t digest = digest_of(page->job->request);
    dyna_buf_t *token = dyna_db_scratch(page->job);
    dyna_buf_add(token, &digest, sizeof digest);
    dyna_buf_char(token, (char)range);
    dyna_buf_str(token, page->last->node.key);
    DYNA_TRY(dyna_buf_check(token));
    dyna_db_put_name(page->job->out, "NextToken");
    dyna_json_base64(page->job->out, dyna_bytes(token->data, token->len));
    return DYNA_OK;
}

dyna_code_t dyna_db_select(dyna_db_job_t *job, const dyna_db_statement_t *statement) {
    plan_t plan = {
        .statement = statement,
        .page = {.job = job, .expressions = {.filter = statement->where, .projection = statement->columns}}};
    dyna_db_page_t *page = &plan.page;
    size_t range = 0;
    DYNA_TRY(find_index(&plan));
    DYNA_TRY(find_partitions(&plan));
    DYNA_TRY(apply_order(&plan));
    DYNA_TRY(make_ranges(&plan));
    if (plan.keyed) DYNA_TRY(dyna_db_page_check_filter(page));
    DYNA_TRY(dyna_db_page_check_projection(page));
    DYNA_TRY(read_token(&plan, &range));

    dyna_db_open(job->out, "Items", '[');
    for (; range < plan.range_count && !page->last; range++) {
        page->range = plan.ranges[range];
        DYNA_TRY(dyna_db_page_read(page));
        page->has_start = false;
    }
    dyna_buf_char(job->out, ']');
    if (plan.whole_key && range == plan.range_count) page->last = NULL;
    if (page->last) DYNA_TRY(put_token(page, range - 1));
    return dyna_db_page_finish(page);
}
