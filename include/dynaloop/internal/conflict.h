/* For generated code: modify, on the table of any entity. The rules of <dynaloop/call.h> apply. */
#pragma once

#include <dynaloop/conflict.h>

DYNA_BEGIN_DECLS

/* A change function without its type. `invoke` casts `fn` back to that type and calls it. */
typedef struct {
    bool (*invoke)(dyna_fn_t fn, void *item, dyna_arena_t *arena, void *ctx);
    dyna_fn_t fn;
    void *ctx;
} dyna_modifier_t;

DYNA_API DYNA_MUST_USE dyna_code_t dyna_modify_start(const dyna_table_t *table, const void *key,
                                                     const dyna_modify_opts_t *opts, dyna_modifier_t change,
                                                     dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_modify_start_future(const dyna_table_t *table, const void *key,
                                                               const dyna_modify_opts_t *opts,
                                                               dyna_modifier_t change);

DYNA_END_DECLS
