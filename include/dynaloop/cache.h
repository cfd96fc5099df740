/* Keeping the read cache in step with other writers. The cache itself is turned on by the client's
 * `cache_bytes`, and used by a get's `max_age_ms`. The rules of call.h apply. */
#pragma once

#include <dynaloop/future.h>
#include <dynaloop/table.h>

DYNA_BEGIN_DECLS

/* Zero is the default of every member. */
typedef struct {
    dyna_call_opts_t call;
    uint32_t poll_ms; /* the wait on an idle shard; default 1,000 */
} dyna_cache_follow_opts_t;

typedef void (*dyna_following_cb)(const dyna_status_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_following, dyna_status_t)

/* Reads the table's stream, and drops from the client's cache each item that it shows changed. Whenever
 * changes may have been missed, it drops all of the table's items. It runs until it is cancelled, fails, or
 * the stream is turned off, and then calls back. `table` may be the `base` of a typed table, and `opts` may
 * be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_cache_follow(dyna_table_t table, const dyna_cache_follow_opts_t *opts,
                                                     dyna_following_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_following_future_t dyna_cache_follow_future(dyna_table_t table,
                                                                        const dyna_cache_follow_opts_t *opts);

DYNA_END_DECLS
