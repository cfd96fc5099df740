/* Turns a typed partition and sort key condition into the terms of a KeyConditionExpression. */
#pragma once

#include "codec/record/key.h"

typedef enum {
    DYNA_TERM_EQ = 0,
    DYNA_TERM_LT,
    DYNA_TERM_LE,
    DYNA_TERM_GT,
    DYNA_TERM_GE,
    DYNA_TERM_BETWEEN,
    DYNA_TERM_BEGINS_WITH
} dyna_term_op_t;

typedef struct {
    const dyna_key_def_t *key;
    dyna_term_op_t op;
    dyna_str_t value, upper; /* attribute values as JSON; `upper` only for DYNA_TERM_BETWEEN */
} dyna_key_term_t;

/* Terms to be joined by AND. Start from a zeroed one. */
typedef struct {
    dyna_key_term_t terms[DYNA_MAX_KEY_ATTRIBUTES];
    uint32_t count;
    bool empty; /* no key can match: send nothing */
} dyna_key_terms_t;

/* Adds an equality for each partition attribute. `inputs` is a typed partition such as order_pk_t. The
 * operands go to `arena`. */
dyna_code_t dyna_key_terms_partition(dyna_key_terms_t *terms, const dyna_index_def_t *index,
                                     const void *inputs, dyna_arena_t *arena);

/* Adds the terms of a sort key condition, clamped to the template's literal prefix and the leading inputs.
 * One that is NULL or zeroed selects that prefix, so a read over several entities leaves this call out. */
dyna_code_t dyna_key_terms_sort(dyna_key_terms_t *terms, const dyna_index_def_t *index,
                                const dyna_sort_condition_t *condition, dyna_arena_t *arena);
