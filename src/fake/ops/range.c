/* Checks a key condition against a key, and turns it into a range of encoded keys. */
#include "fake/ops/range.h"

#define BAD_CONDITION "Invalid condition in KeyConditionExpression: "

dyna_db_operator_t dyna_db_mirrored(dyna_db_operator_t op) {
    switch (op) {
    case DYNA_DB_LT: return DYNA_DB_GT;
    case DYNA_DB_LE: return DYNA_DB_GE;
    case DYNA_DB_GT: return DYNA_DB_LT;
    case DYNA_DB_GE: return DYNA_DB_LE;
    default: return op;
    }
}

static const dyna_db_term_t *term_for(const dyna_db_terms_t *terms, dyna_str_t name) {
    for (size_t i = 0; i < terms->count; i++)
        if (dyna_str_equal(terms->items[i].name, name)) return &terms->items[i];
    return NULL;
}

static dyna_code_t read_term(dyna_db_job_t *job, const dyna_db_expr_t *comparison, dyna_db_term_t *term) {
    dyna_db_operator_t op = comparison->op;
    if (op >= DYNA_DB_BETWEEN && comparison->first->op != DYNA_DB_PATH)
        return DYNA_DB_INVALID(job,
                               BAD_CONDITION "%s operator must have the key attribute as its first operand",
                               dyna_db_operator_name(op));
    size_t value_count = 0;
    for (const dyna_db_expr_t *operand = comparison->first; operand; operand = operand->next) {
        if (operand->op == DYNA_DB_SIZE)
            return DYNA_DB_INVALID(job, "KeyConditionExpressions cannot contain nested operations");
        if (operand->op == DYNA_DB_VALUE) {
            term->values[value_count++] = operand->value;
            continue;
        }
        if (term->name.ptr)
            return DYNA_DB_INVALID(job, BAD_CONDITION "Multiple attribute names used in one condition");
        if (operand->path.count > 1)
            return DYNA_DB_INVALID(job,
                                   "KeyConditionExpressions cannot have conditions on nested attributes");
        term->name = operand->path.steps[0].name;
        term->op = operand == comparison->first ? op : dyna_db_mirrored(op);
    }
    return term->name.ptr ? DYNA_OK : DYNA_DB_INVALID(job, BAD_CONDITION "No key attribute specified");
}

static dyna_code_t refuse_count(dyna_db_job_t *job) {
    return DYNA_DB_INVALID(job, "Conditions can be of length 1 or 2 only");
}

dyna_code_t dyna_db_read_terms(dyna_db_job_t *job, const dyna_db_expr_t *condition, dyna_db_terms_t *terms) {
    dyna_db_operator_t op = condition->op;
    if (op == DYNA_DB_AND) {
        for (const dyna_db_expr_t *operand = condition->first; operand; operand = operand->next)
            DYNA_TRY(dyna_db_read_terms(job, operand, terms));
        return DYNA_OK;
    }
    if (!dyna_db_is_key_operator(op))
        return DYNA_DB_INVALID(job, "Invalid operator used in KeyConditionExpression: %s",
                               dyna_db_operator_name(op));
    dyna_db_term_t term = {0};
    DYNA_TRY(read_term(job, condition, &term));
    dyna_value_kind_t kind = term.values[0]->kind;
    if (!dyna_db_is_scalar(kind) && !dyna_value_kind_is_set(kind))
        return DYNA_DB_BAD_VALUE(job, "ComparisonOperator EQ is not valid for %s AttributeValue type",
                                 dyna_value_kind_name(kind));
    if (term_for(terms, term.name))
        return DYNA_DB_INVALID(job, "KeyConditionExpressions must only contain one condition per key");
    if (terms->count == DYNA_COUNT(terms->items)) return refuse_count(job);
    terms->items[terms->count++] = term;
    return DYNA_OK;
}

/* Lines the terms up with the key: all of the partition, then its sort attributes without a gap. */
static dyna_code_t match_terms(dyna_db_job_t *job, const dyna_db_terms_t *terms,
                               const dyna_db_schema_t *schema, const dyna_db_term_t **matched) {
    static const char unsupported[] = "Query key condition not supported";
    if (terms->count > 2 && schema->count <= 2 && schema->partition_count == 1) return refuse_count(job);
    if (terms->count > schema->count) return DYNA_DB_INVALID(job, "%s", unsupported);
    size_t needed = terms->count > schema->partition_count ? terms->count : schema->partition_count;
    for (size_t i = 0; i < needed; i++) {
        const dyna_db_term_t *term = matched[i] = term_for(terms, schema->parts[i].name);
        if (!term)
            return DYNA_DB_INVALID(job, "Query condition missed key schema element: %s",
                                   schema->parts[i].name.ptr);
        if (term->values[0]->kind != schema->parts[i].kind)
            return DYNA_DB_BAD_VALUE(job, "Condition parameter type does not match schema type");
        if (term->op != DYNA_DB_EQ && (i < schema->partition_count || i + 1 < needed))
            return DYNA_DB_INVALID(job, "%s", unsupported);
        for (size_t v = 0; v < 2 && term->values[v]; v++)
            DYNA_TRY(dyna_db_check_part(job, schema, i, term->values[v]));
    }
    return DYNA_OK;
}

/* Encodes one end of a range: the bytes `shared`, followed by `value` (as a prefix, if `prefix`). With
 * `above`, the result is the lowest key above all that begin with those bytes. */
static dyna_code_t make_bound(dyna_db_job_t *job, dyna_str_t shared, const dyna_value_t *value, bool prefix,
                              bool above, dyna_str_t *bound) {
    dyna_buf_t *key = dyna_db_scratch(job);
    dyna_buf_str(key, shared);
    if (value) (prefix ? dyna_db_encode_prefix : dyna_db_encode_part)(key, value);
    if (above) dyna_db_encode_successor(key);
    return dyna_db_keep_scratch(job, bound);
}

dyna_code_t dyna_db_query_range(dyna_db_job_t *job, const dyna_db_terms_t *terms,
                                const dyna_db_schema_t *schema, dyna_db_range_t *range) {
    const dyna_db_term_t *matched[DYNA_COUNT(terms->items)] = {0};
    const dyna_value_t *values[DYNA_DB_MAX_KEY_PARTS] = {0};
    DYNA_TRY(match_terms(job, terms, schema, matched));
    for (size_t i = 0; i < schema->partition_count; i++) values[i] = matched[i]->values[0];
    dyna_buf_t *key = dyna_db_scratch(job);
    dyna_db_encode_partition(key, values, schema->partition_count);
    size_t used = schema->partition_count;
    for (; used < terms->count && matched[used]->op == DYNA_DB_EQ; used++)
        dyna_db_encode_part(key, matched[used]->values[0]);
    dyna_str_t shared;
    DYNA_TRY(dyna_db_keep_scratch(job, &shared));

    dyna_db_term_t last = used < terms->count ? *matched[used] : (dyna_db_term_t){.op = DYNA_DB_EQ};
    bool prefix = last.op == DYNA_DB_BEGINS_WITH;
    const dyna_value_t *low = last.values[0], *high = last.values[last.op == DYNA_DB_BETWEEN];
    if (last.op == DYNA_DB_LT || last.op == DYNA_DB_LE) low = NULL;
    if (last.op == DYNA_DB_GT || last.op == DYNA_DB_GE) high = NULL;
    DYNA_TRY(make_bound(job, shared, low, prefix, last.op == DYNA_DB_GT, &range->low));
    return make_bound(job, shared, high, prefix, last.op != DYNA_DB_LT, &range->high);
}

dyna_code_t dyna_db_segment_range(dyna_db_job_t *job, uint64_t segment, uint64_t total,
                                  dyna_db_range_t *range) {
    dyna_db_encode_hash(dyna_db_scratch(job), (uint32_t)(DYNA_DB_HASH_LIMIT * segment / total));
    DYNA_TRY(dyna_db_keep_scratch(job, &range->low));
    dyna_db_encode_hash(dyna_db_scratch(job), (uint32_t)(DYNA_DB_HASH_LIMIT * (segment + 1) / total));
    return dyna_db_keep_scratch(job, &range->high);
}
