/* For generated code: a get on any table, typed or model-free. The rules of <dynaloop/get.h> apply. */
#pragma once

#include <dynaloop/get.h>

DYNA_BEGIN_DECLS

/* `key` is the entity's typed key, or a dyna_item_key_t. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_get_start(const dyna_table_t *table, const void *key,
                                                  const void *opts, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_get_start_future(const dyna_table_t *table, const void *key,
                                                            const void *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_get_json(const dyna_table_t *table, const void *key, const void *opts,
                                                 dyna_arena_t *arena, dyna_str_t *json);

DYNA_END_DECLS
