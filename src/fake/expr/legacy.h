/* The parameters that came before expressions: Expected, AttributeUpdates, KeyConditions, QueryFilter,
 * ScanFilter, AttributesToGet and ConditionalOperator. They become the same trees as expressions do. */
#pragma once

#include "fake/db/shape.h"
#include "fake/expr/expression.h"

/* The shapes of one entry of each map. */
extern const dyna_db_shape_t dyna_db_expected_shape, dyna_db_comparison_shape, dyna_db_attribute_update_shape;

/* Whether a member of a request is one of them. */
bool dyna_db_is_legacy(dyna_str_t member);

/* Refuses a request that has both a legacy parameter and an expression. */
dyna_code_t dyna_db_check_unmixed(dyna_db_job_t *job, dyna_node_t request);

/* Sets those members of `expressions` for which the request has a legacy parameter. */
dyna_code_t dyna_db_read_legacy(dyna_db_job_t *job, dyna_node_t request, dyna_db_expressions_t *expressions);
