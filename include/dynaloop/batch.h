/* Batches: any number of gets, or of puts and deletes, split into requests that go out side by side. The
 * generator emits typed twins, such as order_batch_put. The rules of call.h apply.
 *
 * A batch is not atomic and takes no conditions. It slows down while the service throttles it, rides out
 * outages, and sends again what was left unprocessed or went unanswered. Gets of one key are merged. Of the
 * waiting writes to one key only the last is sent, and never while an earlier one is under way.
 *
 * A batch that gives up, or fails after part of it is done, ends with DYNA_E_BATCH_INCOMPLETE. One that wrote
 * a key again after an unanswered write to it does all its work and ends with DYNA_E_OUTCOME_UNKNOWN. However
 * it ends, its result says what was done and what remains. */
#pragma once

#include <dynaloop/capacity.h>
#include <dynaloop/expression.h>
#include <dynaloop/future.h>
#include <dynaloop/table.h>

DYNA_BEGIN_DECLS

/* What the options of every batch begin with. */
#define DYNA_BATCH_OPTS                                                                                      \
    uint32_t concurrency;  /* the most requests under way at once; default 8, at most 256 */                 \
    uint32_t max_capacity; /* units a second; default: no limit. Implies DYNA_CAPACITY_TOTAL */              \
    uint32_t outage_ms;    /* gives up after so long without progress; default 15 minutes */                 \
    uint32_t max_stalls; /* gives up after so many requests in a row without progress; default: no limit */  \
    dyna_capacity_mode_t capacity;                                                                           \
    dyna_call_opts_t call

typedef struct {
    DYNA_BATCH_OPTS;
    bool ignore_version; /* needed for an entity with a version, which a batch advances but cannot check */
    bool metrics;        /* asks for the sizes of the partitions written */
} dyna_batch_opts_t;

#define DYNA_BATCH_GET_OPTS(paths_type)                                                                      \
    DYNA_BATCH_OPTS;                                                                                         \
    bool consistent;      /* sees every write that has been acknowledged; costs double */                    \
    bool include_expired; /* an item whose time to live has passed is not absent */                          \
    paths_type project;   /* reads only these and the key, into partial items */                             \
    uint32_t max_age_ms   /* as for a get: how old an answer from the cache may be */

typedef struct DYNA_MAY_ALIAS {
    DYNA_BATCH_GET_OPTS(dyna_paths_t);
} dyna_batch_get_opts_t;

/* A position counts the items or keys of a batch from 0, in the order given. */
#define DYNA_BATCH_RESULT(item_type)                                                                         \
    DYNA_RESULT_HEAD;                                                                                        \
    size_t done; /* how many are looked up, written, or superseded by a write that is done */                \
    /* The positions of all others, ascending. A write among them may have been applied unanswered. */       \
    const size_t *remaining;                                                                                 \
    size_t remaining_count;                                                                                  \
    /* Writes that were sent again after an unanswered attempt, which may yet be applied. Ascending. */      \
    const size_t *resent;                                                                                    \
    size_t resent_count;                                                                                     \
    /* Writes that are done, but that an earlier, unanswered write to their key may undo. Ascending. */      \
    const size_t *uncertain;                                                                                 \
    size_t uncertain_count;                                                                                  \
    size_t requests;                                                                                         \
    /* What a get of one entity found, each item once, in the order of the keys. */                          \
    const item_type *items;                                                                                  \
    size_t count;                                                                                            \
    /* Of any get, for each position: its item, or NULL if there is none or the key remains. */              \
    const item_type *const *by_key;                                                                          \
    dyna_capacity_t capacity;                                                                                \
    dyna_collection_metrics_t metrics;                                                                       \
    const struct dyna_batch_queue *queue /* the library's */

typedef struct DYNA_MAY_ALIAS {
    DYNA_BATCH_RESULT(dyna_item_t);
} dyna_batch_result_t;

typedef void (*dyna_batch_cb)(const dyna_batch_result_t *result, void *ctx);
DYNA_DEFINE_SINK(dyna_batch_sink, dyna_batch_result_t)
DYNA_DEFINE_FUTURE(dyna_batch, dyna_batch_result_t)

/* ---- One model-free table. `opts` may be NULL. If one item or key is refused, nothing is sent. ---- */

DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_put(dyna_table_t table, const dyna_item_t *items, size_t count,
                                                  const dyna_batch_opts_t *opts, dyna_batch_cb callback,
                                                  void *ctx);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_delete(dyna_table_t table, const dyna_item_key_t *keys,
                                                     size_t count, const dyna_batch_opts_t *opts,
                                                     dyna_batch_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_get(dyna_table_t table, const dyna_item_key_t *keys,
                                                  size_t count, const dyna_batch_get_opts_t *opts,
                                                  dyna_batch_cb callback, void *ctx);

DYNA_API DYNA_MUST_USE dyna_batch_future_t dyna_batch_put_future(dyna_table_t table, const dyna_item_t *items,
                                                                 size_t count, const dyna_batch_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_batch_future_t dyna_batch_delete_future(dyna_table_t table,
                                                                    const dyna_item_key_t *keys, size_t count,
                                                                    const dyna_batch_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_batch_future_t dyna_batch_get_future(dyna_table_t table,
                                                                 const dyna_item_key_t *keys, size_t count,
                                                                 const dyna_batch_get_opts_t *opts);

/* ---- Several tables or entities ---- */

/* A batch being put together, by one thread at a time. It holds gets, or writes. */
typedef struct dyna_batch dyna_batch_t;

/* An empty batch. No step of building one needs a check: the first failure, this one's NULL included, is
 * reported when it is sent. `client` may be NULL if it is only rendered. */
DYNA_API DYNA_MUST_USE dyna_batch_t *dyna_batch_new(dyna_client_t *client, const dyna_batch_opts_t *opts);

/* A new batch of what remains in `result`, which is the result of any batch or bulk writer. Its position i
 * is `remaining[i]` there. It does not borrow from the result, and may be for another client. */
DYNA_API DYNA_MUST_USE dyna_batch_t *dyna_batch_remainder(dyna_client_t *client, const void *result,
                                                          const dyna_batch_opts_t *opts);

/* Each encodes its arguments and returns the position of the first. Of a get's `opts`, only `consistent`,
 * `include_expired` and `project` count here. */
DYNA_API size_t dyna_batch_add_put(dyna_batch_t *batch, dyna_table_t table, const dyna_item_t *items,
                                   size_t count);
DYNA_API size_t dyna_batch_add_delete(dyna_batch_t *batch, dyna_table_t table, const dyna_item_key_t *keys,
                                      size_t count);
DYNA_API size_t dyna_batch_add_get(dyna_batch_t *batch, dyna_table_t table, const dyna_item_key_t *keys,
                                   size_t count, const dyna_batch_get_opts_t *opts);

/* These four consume the batch, whatever they return. An empty one succeeds without a request. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_send(dyna_batch_t *batch, dyna_batch_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_batch_future_t dyna_batch_send_future(dyna_batch_t *batch);
/* Its requests as JSON in `arena`, one a line, as if none left anything unprocessed. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_render(dyna_batch_t *batch, dyna_arena_t *arena,
                                                     dyna_str_t *json);
/* Drops it unsent. */
DYNA_API void dyna_batch_free(dyna_batch_t *batch);

/* What the model-free get at `position` found, or NULL. It lives as long as `result`. */
DYNA_API const dyna_item_t *dyna_batch_item(const dyna_batch_result_t *result, size_t position);

DYNA_END_DECLS

#include <dynaloop/internal/batch.h>
