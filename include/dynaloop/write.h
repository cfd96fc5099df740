/* Put, update and delete. The generator emits typed twins, such as order_put. The rules of call.h apply.
 *
 * A write that a guard stops ends with DYNA_E_NOT_FOUND, DYNA_E_WRONG_ENTITY, DYNA_E_VERSION_CONFLICT,
 * DYNA_E_EXPIRED or DYNA_E_CONDITION_FAILED. After an attempt that went unanswered it ends with
 * DYNA_E_OUTCOME_UNKNOWN, unless `exactly_once` or `repeatable` lets it be sent again. */
#pragma once

#include <dynaloop/get.h>

DYNA_BEGIN_DECLS

/* The `.returns` option: what the result's `item` holds. */
typedef enum {
    DYNA_RETURN_NOTHING = 0,
    DYNA_RETURN_OLD,         /* the item before the write, if there was one */
    DYNA_RETURN_NEW,         /* the item after a put or update */
    DYNA_RETURN_UPDATED_OLD, /* a partial item: the attributes that an update changed, before it */
    DYNA_RETURN_UPDATED_NEW  /* and after it */
} dyna_returns_t;

/* The `.if_version` option. Zeroed, it is not given. */
typedef struct {
    int64_t number;
    bool given;
} dyna_version_t;

/* The version that was read. 0 is that of an item which does not exist. */
static inline dyna_version_t dyna_version(int64_t number) {
    dyna_version_t version = {number, true};
    return version;
}

/* What the options of all three writes begin with. A step of a transaction takes `include_expired`,
 * `if_exists` and `ignore_version` of these; the rest is the transaction's to say, and is refused. */
#define DYNA_WRITE_OPTS                                                                                      \
    bool if_exists;       /* DYNA_E_NOT_FOUND without an item; an update needs one anyway */                 \
    bool ignore_version;  /* checks no version, and still advances it */                                     \
    bool include_expired; /* an item whose time to live has passed is not absent */                          \
    /* Sends the write as a transaction with a token, so that it is safe to resend. Costs double, and is     \
     * refused with a `returns` that the service would have to answer. */                                    \
    bool exactly_once;                                                                                       \
    /* Resends it after an unanswered attempt if it stores the same thing again or checks a version. The     \
     * first attempt may then arrive late and undo a later write: for data where the last writer may win. */ \
    bool repeatable;                                                                                         \
    bool metrics; /* asks for the size of the partition */                                                   \
    dyna_returns_t returns;                                                                                  \
    dyna_capacity_mode_t capacity;                                                                           \
    dyna_call_opts_t call

#define DYNA_PUT_OPTS(condition_type)                                                                        \
    DYNA_WRITE_OPTS;                                                                                         \
    bool if_not_exists; /* DYNA_E_CONDITION_FAILED if the key is taken */                                    \
    condition_type condition

#define DYNA_UPDATE_OPTS(condition_type, actions_type)                                                       \
    DYNA_WRITE_OPTS;                                                                                         \
    /* Creates a missing item. On a typed table the actions must then give every required field. */          \
    bool upsert;                                                                                             \
    bool if_not_exists;        /* an upsert that only creates */                                             \
    dyna_version_t if_version; /* an entity with a version needs this or `ignore_version` */                 \
    actions_type actions;                                                                                    \
    condition_type condition

#define DYNA_DELETE_OPTS(condition_type)                                                                     \
    DYNA_WRITE_OPTS;                                                                                         \
    dyna_version_t if_version; /* an entity with a version needs this or `ignore_version` */                 \
    condition_type condition

typedef struct DYNA_MAY_ALIAS {
    DYNA_PUT_OPTS(dyna_condition_t);
} dyna_put_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_UPDATE_OPTS(dyna_condition_t, dyna_actions_t);
} dyna_update_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_DELETE_OPTS(dyna_condition_t);
} dyna_delete_opts_t;

/* On a model-free table. `opts` and `callback` may be NULL. A render function gives the request as JSON in
 * `arena` without sending it, on any thread. */

/* Stores `item` in place of whatever its key held. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_put(dyna_table_t table, const dyna_item_t *item,
                                            const dyna_put_opts_t *opts, dyna_item_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_item_future_t dyna_put_future(dyna_table_t table, const dyna_item_t *item,
                                                          const dyna_put_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_put_render(dyna_table_t table, const dyna_item_t *item,
                                                   const dyna_put_opts_t *opts, dyna_arena_t *arena,
                                                   dyna_str_t *json);

/* Applies `opts->actions` to an item, which must exist unless `opts->upsert` is set. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update(dyna_table_t table, dyna_item_key_t key,
                                               const dyna_update_opts_t *opts, dyna_item_cb callback,
                                               void *ctx);
DYNA_API DYNA_MUST_USE dyna_item_future_t dyna_update_future(dyna_table_t table, dyna_item_key_t key,
                                                             const dyna_update_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update_render(dyna_table_t table, dyna_item_key_t key,
                                                      const dyna_update_opts_t *opts, dyna_arena_t *arena,
                                                      dyna_str_t *json);

/* Deletes an item. Deleting nothing succeeds. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_delete(dyna_table_t table, dyna_item_key_t key,
                                               const dyna_delete_opts_t *opts, dyna_item_cb callback,
                                               void *ctx);
DYNA_API DYNA_MUST_USE dyna_item_future_t dyna_delete_future(dyna_table_t table, dyna_item_key_t key,
                                                             const dyna_delete_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_delete_render(dyna_table_t table, dyna_item_key_t key,
                                                      const dyna_delete_opts_t *opts, dyna_arena_t *arena,
                                                      dyna_str_t *json);

DYNA_END_DECLS

#include <dynaloop/internal/write.h>
