/* A get, alone or as a step of a transaction: its request, and the item of its reply. */
#pragma once

#include "codec/command/command.h"

#include <dynaloop/get.h>

/* What reading the reply needs of the request. */
typedef struct {
    const dyna_entity_t *entity; /* dyna_item_entity on a model-free table */
    const dyna_path_t *selected; /* or NULL */
    bool partial, include_expired;
} dyna_get_plan_t;

/* Writes the command but for its closing brace, and without what a step of a transaction lacks: consistency
 * and capacity. `opts` may be NULL. `plan` comes zeroed, and may point into `arena`. */
dyna_code_t dyna_get_encode(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                            const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan);

/* The whole body of a GetItem. */
dyna_code_t dyna_get_body(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan);

/* Reads the Item of `response` into `arena`. `*item` is NULL if it is absent or has expired. */
dyna_code_t dyna_get_decode(const dyna_get_plan_t *plan, dyna_node_t response, int64_t now_ms,
                            dyna_arena_t *arena, const void **item);
