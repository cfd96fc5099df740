/* For generated code: paths, conditions and actions on the fields of a record. A value is of the C type that
 * the path's field has, without its `?`. The rules of <dynaloop/expression.h> apply. */
#pragma once

#include <dynaloop/expression.h>

DYNA_BEGIN_DECLS

/* What a condition tests, beside the comparisons, and what an action does. */
enum {
    DYNA_IS_BETWEEN = DYNA_GE + 1,
    DYNA_IS_IN,
    DYNA_IS_PRESENT,
    DYNA_IS_MISSING,
    DYNA_IS_MISSING_OR_LT,
    DYNA_IS_MISSING_OR_LE,
    DYNA_IS_OF_TYPE,
    DYNA_IS_OF_SIZE,
    DYNA_IS_PREFIXED,
    DYNA_IS_CONTAINING,
    DYNA_IS_ALL,
    DYNA_IS_ANY,
    DYNA_IS_TEXT,
    DYNA_DO_SET,
    DYNA_DO_SET_IF_NOT_EXISTS,
    DYNA_DO_SET_IF_PRESENT,
    DYNA_DO_SET_TEXT,
    DYNA_DO_REMOVE,
    DYNA_DO_ADD,
    DYNA_DO_DELETE,
    DYNA_DO_APPEND,
    DYNA_DO_PREPEND
};

DYNA_API dyna_path_t dyna_field_path(const dyna_record_t *record, uint32_t field);
DYNA_API dyna_hole_t dyna_field_hole(dyna_path_t path, const void *value);
DYNA_API dyna_condition_t dyna_record_text(const dyna_record_t *record, const char *text, dyna_holes_t holes);
DYNA_API dyna_action_t dyna_record_set_text(const dyna_record_t *record, dyna_path_t path, const char *text,
                                            dyna_holes_t holes);
/* `second` is NULL unless `op` is DYNA_IS_BETWEEN. */
DYNA_API dyna_condition_t dyna_field_test(dyna_path_t path, unsigned op, const void *value,
                                          const void *second);
DYNA_API dyna_condition_t dyna_field_in(dyna_path_t path, const void *values, size_t count);
/* A NULL `value` is the absent one. */
DYNA_API dyna_action_t dyna_field_change(dyna_path_t path, unsigned op, const void *value);
/* For a list, set or map, given as its items. */
DYNA_API dyna_action_t dyna_field_change_items(dyna_path_t path, unsigned op, const void *items,
                                               size_t count);
DYNA_API dyna_condition_t dyna_field_test_items(dyna_path_t path, unsigned op, const void *items,
                                                size_t count);

DYNA_END_DECLS
