/* The terms of a key condition that is given by stored values. They have no `key`: term i is on the key's
 * attribute i. Operands go to `arena`. */
#pragma once

#include "codec/query/key_condition.h"

#include <dynaloop/query.h>

/* Adds an equality for each of `count` partition attributes. */
dyna_code_t dyna_stored_terms_partition(dyna_key_terms_t *terms, const dyna_value_t *partition,
                                        uint32_t count, dyna_arena_t *arena);

/* Adds the terms of `sk` on a sort key of `count` attributes. */
dyna_code_t dyna_stored_terms_sort(dyna_key_terms_t *terms, const dyna_sk_t *sk, uint32_t count,
                                   dyna_arena_t *arena);
