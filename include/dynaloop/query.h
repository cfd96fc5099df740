/* Queries and scans. The functions here read model-free tables; the generator emits typed twins with the same
 * options, such as order_query and order_by_status_scan. All follow the contract in call.h. */
#pragma once

#include <dynaloop/get.h>
#include <dynaloop/key.h>
#include <dynaloop/page.h>

DYNA_BEGIN_DECLS

/* The most partitions of a fan-out, and segments of a parallel scan. */
enum { DYNA_MAX_CURSORS = 16384 };

/* ---- Groups of options ---- */

/* Which items. `consistent` is that member's name: a global index has it under a name that says so. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DYNA_MATCH_OPTS(condition_type, consistent)                                                          \
    condition_type filter; /* applied after reading, so it saves no capacity */                              \
    bool consistent;       /* sees every write that was acknowledged, at twice the cost */                   \
    bool include_expired   /* also items whose time to live has passed */
/* NOLINTEND(bugprone-macro-parentheses) */

/* What is made of each item. */
#define DYNA_SHAPE_OPTS(paths_type)                                                                          \
    paths_type project; /* only these attributes and the keys; the items are partial */                      \
    bool skip_unfit     /* an item that does not fit its type is left out, and does not end the read */

/* Where pages start, and what they hold. */
#define DYNA_PAGING_OPTS(path_type)                                                                          \
    path_type select; /* a projection of one attribute, which an item must have if it is required */         \
    dyna_str_t token  /* from dyna_page_token of the same read; unset or empty: the start */

/* Where an ordered read ends. */
#define DYNA_TAKE_OPTS                                                                                       \
    uint64_t take; /* at most this many items in all; 0: no cap */                                           \
    bool one_page  /* a single callback: `take` items if there are that many, else one reply's */

/* How a read of one partition or segment goes on. */
#define DYNA_CURSOR_OPTS                                                                                     \
    const dyna_item_t *start_key; /* in place of `.token`: starts after this raw key */                      \
    bool prefetch                 /* asks for the next page before delivering this one */

/* Each request. */
#define DYNA_REQUEST_OPTS                                                                                    \
    uint32_t page_size; /* items that a request examines; 0: up to 1 MB. No cap on a read */                 \
    dyna_capacity_mode_t capacity;                                                                           \
    dyna_call_opts_t call

/* Each request of a scan, which can take all the capacity that a table has. */
#define DYNA_SCAN_REQUEST_OPTS                                                                               \
    uint32_t                                                                                                 \
        max_capacity; /* read units a second, over all segments; 0: no limit. Implies DYNA_CAPACITY_TOTAL */ \
    DYNA_REQUEST_OPTS

/* ---- The options of each verb ---- */

#define DYNA_QUERY_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                          \
    sk_type sk; /* zeroed: the whole partition; if typed, the keys of the entity's template */               \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    bool descending;                                                                                         \
    DYNA_SHAPE_OPTS(paths_type);                                                                             \
    DYNA_PAGING_OPTS(path_type);                                                                             \
    DYNA_TAKE_OPTS;                                                                                          \
    DYNA_CURSOR_OPTS;                                                                                        \
    DYNA_REQUEST_OPTS

#define DYNA_QUERY_FIRST_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                    \
    sk_type sk;                                                                                              \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    bool descending;                                                                                         \
    DYNA_SHAPE_OPTS(paths_type);                                                                             \
    DYNA_REQUEST_OPTS

#define DYNA_QUERY_COUNT_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                    \
    sk_type sk;                                                                                              \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    uint64_t take; /* stops counting here; 0: no cap */                                                      \
    DYNA_REQUEST_OPTS

#define DYNA_FAN_OUT_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                        \
    sk_type sk;                                                                                              \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    bool descending;                                                                                         \
    DYNA_SHAPE_OPTS(paths_type);                                                                             \
    DYNA_PAGING_OPTS(path_type);                                                                             \
    DYNA_TAKE_OPTS;                                                                                          \
    uint32_t concurrency; /* requests at once; default 8 */                                                  \
    DYNA_REQUEST_OPTS

#define DYNA_FAN_OUT_COUNT_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                  \
    sk_type sk;                                                                                              \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    uint32_t concurrency; /* requests at once; default 8 */                                                  \
    DYNA_REQUEST_OPTS

#define DYNA_SCAN_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                           \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    uint32_t segment, segments; /* only this one, from 0, of that many; both 0: all of the table */          \
    DYNA_SHAPE_OPTS(paths_type);                                                                             \
    DYNA_PAGING_OPTS(path_type);                                                                             \
    DYNA_TAKE_OPTS;                                                                                          \
    DYNA_CURSOR_OPTS;                                                                                        \
    DYNA_SCAN_REQUEST_OPTS

#define DYNA_PARALLEL_SCAN_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                  \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    uint32_t segments;    /* default 8 */                                                                    \
    uint32_t concurrency; /* segments read at once, each holding one page; default: all, up to 64 */         \
    DYNA_SHAPE_OPTS(paths_type);                                                                             \
    DYNA_PAGING_OPTS(path_type);                                                                             \
    DYNA_SCAN_REQUEST_OPTS

#define DYNA_SCAN_COUNT_OPTS(sk_type, condition_type, paths_type, path_type, consistent)                     \
    DYNA_MATCH_OPTS(condition_type, consistent);                                                             \
    uint32_t segments;    /* counted in parallel; default 1 */                                               \
    uint32_t concurrency; /* default: all segments, up to 64 */                                              \
    uint64_t take;        /* stops counting here; 0: no cap */                                               \
    DYNA_SCAN_REQUEST_OPTS

/* ---- Counts ---- */

typedef struct {
    DYNA_RESULT_HEAD;
    uint64_t count;   /* items that match; 0 after an error */
    uint64_t scanned; /* items that the service examined */
    dyna_capacity_t capacity;
} dyna_count_result_t;

typedef void (*dyna_count_cb)(const dyna_count_result_t *result, void *ctx);
DYNA_DEFINE_SINK(dyna_count_sink, dyna_count_result_t)
DYNA_DEFINE_FUTURE(dyna_count, dyna_count_result_t)

/* ---- Conditions on a stored sort key, for model-free and mixed reads ---- */

/* Zeroed is none. It borrows its values, and is sent as it is: nothing is clamped. */
typedef union DYNA_MAY_ALIAS {
    dyna_sort_condition_t base; /* a typed condition, which takes the same room */
    struct {
        dyna_sort_op_t op;
        dyna_value_t value, upper, leading;
    } stored;
} dyna_sk_t;

DYNA_API dyna_sk_t dyna_sk_eq(dyna_value_t value);
DYNA_API dyna_sk_t dyna_sk_lt(dyna_value_t value);
DYNA_API dyna_sk_t dyna_sk_le(dyna_value_t value);
DYNA_API dyna_sk_t dyna_sk_gt(dyna_value_t value);
DYNA_API dyna_sk_t dyna_sk_ge(dyna_value_t value);
DYNA_API dyna_sk_t dyna_sk_begins_with(dyna_value_t prefix);

/* Both ends are included. Ends in the wrong order match nothing. */
DYNA_API dyna_sk_t dyna_sk_between(dyna_value_t low, dyna_value_t high);

/* For a sort key of several attributes: the first ones equal the elements of the list `leading`, and
 * `condition`, which may be zeroed, is on the next. */
DYNA_API dyna_sk_t dyna_sk_after(dyna_value_t leading, dyna_sk_t condition);

/* ---- Model-free reads ---- */

/* The `.index` option: a secondary index by its name and key attributes. Zeroed is the table itself. Where
 * the partition key has several attributes, its value is a list of theirs. */
typedef struct {
    const char *name;
    const char *partition_key[4], *sort_key[4]; /* the rest NULL */
    bool projects_all; /* it holds whole items; otherwise they count as partial, and a put refuses them */
} dyna_index_t;

#define DYNA_MODEL_FREE_OPTS(OPTS)                                                                           \
    struct DYNA_MAY_ALIAS {                                                                                  \
        OPTS(dyna_sk_t, dyna_condition_t, dyna_paths_t, dyna_path_t, consistent);                            \
        dyna_index_t index;                                                                                  \
    }
typedef DYNA_MODEL_FREE_OPTS(DYNA_QUERY_OPTS) dyna_query_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_QUERY_FIRST_OPTS) dyna_query_first_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_QUERY_COUNT_OPTS) dyna_query_count_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_FAN_OUT_OPTS) dyna_fan_out_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_FAN_OUT_COUNT_OPTS) dyna_fan_out_count_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_SCAN_OPTS) dyna_scan_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_PARALLEL_SCAN_OPTS) dyna_parallel_scan_opts_t;
typedef DYNA_MODEL_FREE_OPTS(DYNA_SCAN_COUNT_OPTS) dyna_scan_count_opts_t;
#undef DYNA_MODEL_FREE_OPTS

DYNA_DEFINE_PAGE_SINK(dyna_page_sink, dyna_page_t)
DYNA_DEFINE_PAGE_FUTURE(dyna_page, dyna_page_t)

/* Each verb has a future twin, and a render function that gives its first request as JSON in `arena`, on any
 * thread; the JSON is unset if nothing would be sent. `opts` may be NULL. */

/* Reads the items of one partition in the order of their sort key, page by page. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query(dyna_table_t table, dyna_value_t partition,
                                              const dyna_query_opts_t *opts, dyna_page_cb callback,
                                              void *ctx);
DYNA_API DYNA_MUST_USE dyna_page_future_t dyna_query_future(dyna_table_t table, dyna_value_t partition,
                                                            const dyna_query_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query_render(dyna_table_t table, dyna_value_t partition,
                                                     const dyna_query_opts_t *opts, dyna_arena_t *arena,
                                                     dyna_str_t *json);

/* The first item that matches, following pages until one does. No item is a result, not an error. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query_first(dyna_table_t table, dyna_value_t partition,
                                                    const dyna_query_first_opts_t *opts,
                                                    dyna_item_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_item_future_t dyna_query_first_future(dyna_table_t table, dyna_value_t partition,
                                                                  const dyna_query_first_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query_first_render(dyna_table_t table, dyna_value_t partition,
                                                           const dyna_query_first_opts_t *opts,
                                                           dyna_arena_t *arena, dyna_str_t *json);

/* Counts the items of a partition that match. The service still reads them. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query_count(dyna_table_t table, dyna_value_t partition,
                                                    const dyna_query_count_opts_t *opts,
                                                    dyna_count_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_count_future_t dyna_query_count_future(dyna_table_t table, dyna_value_t partition,
                                                                   const dyna_query_count_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_query_count_render(dyna_table_t table, dyna_value_t partition,
                                                           const dyna_query_count_opts_t *opts,
                                                           dyna_arena_t *arena, dyna_str_t *json);

/* Reads several distinct partitions as one, merged by sort key; ties go by the order of `partitions`. It
 * holds at most one reply for each. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fan_out(dyna_table_t table, const dyna_value_t *partitions,
                                                size_t count, const dyna_fan_out_opts_t *opts,
                                                dyna_page_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_page_future_t dyna_fan_out_future(dyna_table_t table,
                                                              const dyna_value_t *partitions, size_t count,
                                                              const dyna_fan_out_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fan_out_render(dyna_table_t table, const dyna_value_t *partitions,
                                                       size_t count, const dyna_fan_out_opts_t *opts,
                                                       dyna_arena_t *arena, dyna_str_t *json);

/* Counts the items of several distinct partitions that match. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fan_out_count(dyna_table_t table, const dyna_value_t *partitions,
                                                      size_t count, const dyna_fan_out_count_opts_t *opts,
                                                      dyna_count_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_count_future_t dyna_fan_out_count_future(dyna_table_t table,
                                                                     const dyna_value_t *partitions,
                                                                     size_t count,
                                                                     const dyna_fan_out_count_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fan_out_count_render(dyna_table_t table,
                                                             const dyna_value_t *partitions, size_t count,
                                                             const dyna_fan_out_count_opts_t *opts,
                                                             dyna_arena_t *arena, dyna_str_t *json);

/* Reads the whole table, or one segment of it, page by page. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_scan(dyna_table_t table, const dyna_scan_opts_t *opts,
                                             dyna_page_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_page_future_t dyna_scan_future(dyna_table_t table, const dyna_scan_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_scan_render(dyna_table_t table, const dyna_scan_opts_t *opts,
                                                    dyna_arena_t *arena, dyna_str_t *json);

/* Reads all segments of the table concurrently. Their pages come in no order. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_parallel_scan(dyna_table_t table,
                                                      const dyna_parallel_scan_opts_t *opts,
                                                      dyna_page_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_page_future_t dyna_parallel_scan_future(dyna_table_t table,
                                                                    const dyna_parallel_scan_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_parallel_scan_render(dyna_table_t table,
                                                             const dyna_parallel_scan_opts_t *opts,
                                                             dyna_arena_t *arena, dyna_str_t *json);

/* Counts the items of the table that match. The service still reads them. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_scan_count(dyna_table_t table, const dyna_scan_count_opts_t *opts,
                                                   dyna_count_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_count_future_t dyna_scan_count_future(dyna_table_t table,
                                                                  const dyna_scan_count_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_scan_count_render(dyna_table_t table,
                                                          const dyna_scan_count_opts_t *opts,
                                                          dyna_arena_t *arena, dyna_str_t *json);

DYNA_END_DECLS

#include <dynaloop/internal/query.h>
