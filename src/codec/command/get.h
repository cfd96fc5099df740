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

/* Writes the whole body of a GetItem. `opts` may be NULL. `plan` comes zeroed, and may point into `arena`. */
dyna_code_t dyna_get_body(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan);

/* The same as a step of a transaction, {"Get":{...}}, which has no consistency or capacity of its own. */
dyna_code_t dyna_get_step(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan);

/* Writes a consistent GetItem for the item that a write was about. `subject` is the JSON of the write's Key,
 * and `key_names` NULL; or that of its Item, with the names of the partition key and of the sort key, which
 * may be unset. `table` is a valid name. */
dyna_code_t dyna_get_subject_body(dyna_buf_t *body, dyna_str_t table, dyna_str_t subject,
                                  const dyna_str_t key_names[2], dyna_arena_t *arena);

/* Reads the Item of `response` into `arena`. `*item` is NULL if it is absent or has expired. */
dyna_code_t dyna_get_decode(const dyna_get_plan_t *plan, dyna_node_t response, int64_t now_ms,
                            dyna_arena_t *arena, const void **item);
