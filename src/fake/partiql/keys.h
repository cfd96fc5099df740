/* What a WHERE says about the attributes of a key. */
#pragma once

#include "fake/ops/range.h"

enum { DYNA_DB_MAX_PARTITIONS = 50 }; /* that one SELECT can name */

/* Finds a comparison of the attribute with values that must hold for the WHERE to hold, and that a key
 * condition could make. It prefers an equality. */
bool dyna_db_find_term(const dyna_db_expr_t *where, dyna_str_t name, dyna_db_term_t *term);

/* Values of one attribute, each once. `count` can pass the room by one, to show that there were too many. */
typedef struct {
    const dyna_value_t *items[DYNA_DB_MAX_PARTITIONS + 1];
    size_t count;
} dyna_db_choices_t;

/* Whether the WHERE can hold only if the attribute has one of some values, as with =, IN, or an OR of those.
 * If so, they are added to `choices`. */
bool dyna_db_find_choices(const dyna_db_expr_t *where, dyna_str_t name, dyna_db_choices_t *choices);

/* Refuses a value that has another type than the key attribute. */
dyna_code_t dyna_db_check_key_type(dyna_db_job_t *job, const dyna_db_part_t *part, const dyna_value_t *value);
