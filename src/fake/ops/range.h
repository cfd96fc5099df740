/* From a key condition to a range of encoded keys. */
#pragma once

#include "fake/db/key.h"
#include "fake/expr/expression.h"

/* One comparison of a key condition, with the attribute on its left. */
typedef struct {
    dyna_str_t name;
    dyna_db_operator_t op;
    const dyna_value_t *values[2];
} dyna_db_term_t;

typedef struct {
    dyna_db_term_t items[2 * DYNA_DB_MAX_KEY_PARTS];
    size_t count;
} dyna_db_terms_t;

/* From `low` up to but without `high`. */
typedef struct {
    dyna_str_t low, high;
} dyna_db_range_t;

/* Refuses what no table could take as a key condition. `terms` starts zeroed. */
dyna_code_t dyna_db_read_terms(dyna_db_job_t *job, const dyna_db_expr_t *condition, dyna_db_terms_t *terms);

/* Refuses what does not fit this key. */
dyna_code_t dyna_db_query_range(dyna_db_job_t *job, const dyna_db_terms_t *terms,
                                const dyna_db_schema_t *schema, dyna_db_range_t *range);

dyna_code_t dyna_db_segment_range(dyna_db_job_t *job, uint64_t segment, uint64_t total,
                                  dyna_db_range_t *range);

static inline bool dyna_db_in_range(dyna_db_range_t range, dyna_str_t key) {
    return dyna_str_compare(key, range.low) >= 0 && dyna_str_compare(key, range.high) < 0;
}

/* The operator that says the same once its two operands have changed sides. */
dyna_db_operator_t dyna_db_mirrored(dyna_db_operator_t op);
