/* Reading one item. The generator emits typed twins, such as order_get. The rules of call.h apply. */
#pragma once

#include <dynaloop/capacity.h>
#include <dynaloop/expression.h>
#include <dynaloop/future.h>
#include <dynaloop/table.h>

DYNA_BEGIN_DECLS

/* The result of a get, put, update, delete or modify. */
#define DYNA_ITEM_RESULT(item_type)                                                                          \
    DYNA_RESULT_HEAD;                                                                                        \
    /* What a get found, or what `.returns` asked of a write. NULL if there is none, or on an error. */      \
    const item_type *item;                                                                                   \
    /* After a failed condition: the stored item, if there is one and it fits the type. */                   \
    const item_type *current;                                                                                \
    /* The version that a write stored. 0 after a delete, and after an update that checked none. */          \
    int64_t version;                                                                                         \
    dyna_capacity_t capacity;                                                                                \
    dyna_collection_metrics_t metrics

#define DYNA_GET_OPTS(path_type, paths_type)                                                                 \
    bool consistent;      /* sees every write that has been acknowledged; costs double */                    \
    bool include_expired; /* an item whose time to live has passed is not absent */                          \
    dyna_capacity_mode_t capacity;                                                                           \
    dyna_call_opts_t call;                                                                                   \
    /* Reads only these. A typed item is then partial: the rest is zeroed or has its default, and a put of   \
     * it is refused. */                                                                                     \
    paths_type project;                                                                                      \
    /* Reads one attribute into a partial item; DYNA_E_MAPPING if a required one is missing. */              \
    path_type select;                                                                                        \
    /* Takes an answer from the client's cache if its request was sent less than this long ago, and          \
     * otherwise stores the new answer there. It means nothing with `consistent`, or in a transaction. */    \
    uint32_t max_age_ms

typedef struct DYNA_MAY_ALIAS {
    DYNA_ITEM_RESULT(dyna_item_t);
} dyna_item_result_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_GET_OPTS(dyna_path_t, dyna_paths_t);
} dyna_get_opts_t;

typedef void (*dyna_item_cb)(const dyna_item_result_t *result, void *ctx);
DYNA_DEFINE_SINK(dyna_item_sink, dyna_item_result_t)
DYNA_DEFINE_FUTURE(dyna_item, dyna_item_result_t)

/* Reads an item of a model-free table. No item is a result, not an error. `opts` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_get(dyna_table_t table, dyna_item_key_t key,
                                            const dyna_get_opts_t *opts, dyna_item_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_item_future_t dyna_get_future(dyna_table_t table, dyna_item_key_t key,
                                                          const dyna_get_opts_t *opts);

/* The request as JSON in `arena`, without sending it. Any thread. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_get_render(dyna_table_t table, dyna_item_key_t key,
                                                   const dyna_get_opts_t *opts, dyna_arena_t *arena,
                                                   dyna_str_t *json);

DYNA_END_DECLS

#include <dynaloop/internal/get.h>
