/* The condition that a stored item is still what was read.
 *
 * Its version does not prove that: an item that is deleted and created again starts at version 1 again. */
#pragma once

#include "codec/command/command.h"

#include <dynaloop/expression.h>

/* Keeps the condition well within the 4 KB and the 300 operators of an expression. */
enum { DYNA_MAX_COMPARED_ATTRIBUTES = 100 };

/* Demands that one attribute still has the value `stored`, or is still missing if that is unset. */
dyna_condition_t dyna_unchanged_term(dyna_str_t attribute, dyna_value_t stored);

/* Demands that the attributes of `stored` have the same values, and that the entity's other fields are still
 * absent. The key and the version are left out, and lists and maps unless `compares_documents`. The condition
 * lies in `arena`, and points to the strings of `stored`. */
dyna_code_t dyna_unchanged_condition(const dyna_table_t *table, dyna_node_t stored, bool compares_documents,
                                     dyna_arena_t *arena, dyna_condition_t *condition);
