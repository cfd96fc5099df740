/* What the state machines of PartiQL share. */
#pragma once

#include "codec/command/statement.h"
#include "loop/ops/command.h"

DYNA_DEFINE_SINK(dyna_statements_sink, dyna_statements_result_t)

static inline dyna_effect_t dyna_statement_effect(bool reads, bool repeatable) {
    if (reads) return DYNA_EFFECT_READ;
    return repeatable ? DYNA_EFFECT_REPEATABLE_WRITE : DYNA_EFFECT_ONCE_ONLY_WRITE;
}

/* Fails unless a reply's `list` has an entry for each of `count` statements. */
static inline dyna_code_t dyna_statements_answered(dyna_node_t list, size_t count) {
    if (dyna_node_kind(list) == DYNA_NODE_ARRAY && dyna_node_count(list) == count) return DYNA_OK;
    return dyna_fail(DYNA_E_BAD_REPLY, "the reply does not answer each of the %zu statements", count);
}
