/* A get, alone or as a step of a transaction: its request, and the item of its reply. */
#pragma once

#include "codec/command/command.h"

#include <dynaloop/get.h>

/* What reading the reply needs of the request. */
typedef struct {
    const dyna_entity_t *entity; /* dyna_item_entity on a model-free table */
    const dyna_path_t *selected; /* or NULL */
    bool partial, include_expired;
    uint8_t added_keys; /* bit 0 for the partition key and 1 for the sort key, if only we asked for it */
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

/* The same for the item itself, which may be missing. */
dyna_code_t dyna_get_decode_item(const dyna_get_plan_t *plan, dyna_node_t stored, int64_t now_ms,
                                 dyna_arena_t *arena, const void **item);

/* ---- Gets that may share a request ---- */

/* Writes the get's key as canonical JSON, and after its `*key_len` bytes the members of its projection. That
 * always holds the key, by which an item is told from the others of a reply. */
dyna_code_t dyna_get_lookup_parts(dyna_buf_t *text, size_t *key_len, const dyna_table_t *table,
                                  const void *key, const dyna_get_opts_t *opts, dyna_arena_t *arena,
                                  dyna_get_plan_t *plan);

/* Takes the plan's `added_keys` out of a model-free item again. */
dyna_code_t dyna_get_remove_added_keys(const dyna_get_plan_t *plan, dyna_str_t partition_key,
                                       dyna_str_t sort_key, dyna_arena_t *arena, dyna_item_t *item);

/* How a table, whose name is valid, is read. */
typedef struct {
    dyna_str_t table, projection;
    bool consistent;
} dyna_lookup_body_t;

/* Writes the whole body of a GetItem. */
dyna_code_t dyna_lookup_body(dyna_buf_t *body, dyna_lookup_body_t how, dyna_str_t key,
                             dyna_capacity_mode_t capacity);

/* Begin and end a table's member of the RequestItems of a BatchGetItem. Its keys are added between them. */
void dyna_lookup_open_table(dyna_buf_t *body, dyna_lookup_body_t how);
void dyna_lookup_close_table(dyna_buf_t *body, dyna_lookup_body_t how);

static inline void dyna_lookup_add_key(dyna_buf_t *body, dyna_str_t key) {
    dyna_json_comma(body);
    dyna_buf_str(body, key);
}

/* When a stored item expires, in milliseconds since 1970: `now_ms` if it already has, and INT64_MAX if it
 * never will. The entity has a time to live. */
int64_t dyna_get_expiry_ms(const dyna_entity_t *entity, dyna_node_t stored, int64_t now_ms);
