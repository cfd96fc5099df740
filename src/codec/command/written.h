/* Finds what a request writes to, from its JSON alone, so that every API level is covered. */
#pragma once

#include "codec/json/reader.h"

typedef struct {
    /* `subject` is the item or key that is written. It is missing if the whole table may change. */
    void (*on_table)(void *ctx, dyna_str_t table, dyna_node_t subject);
    /* A PartiQL statement, which names its table somewhere in its text. */
    void (*on_statement)(void *ctx, dyna_str_t statement);
    void *ctx;
} dyna_written_visitor_t;

void dyna_written_visit(dyna_node_t request, const dyna_written_visitor_t *visitor);
