/* The request and the reply of SearchVectors. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

#include <dynaloop/vector.h>

dyna_code_t dyna_search_body(dyna_buf_t *body, const dyna_search_t *search);

/* Fills in all of `result` but its head, leaving out other entities' items and, unless `include_expired`,
 * expired ones. The reply's strings must live as long as `arena`. After a failure it has no items. */
dyna_code_t dyna_search_decode(const dyna_entity_t *entity, dyna_node_t reply, bool include_expired,
                               int64_t now_ms, dyna_arena_t *arena, dyna_search_result_t *result);
