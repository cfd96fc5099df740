/* A query or scan, encoded once: what all its requests share, and how its replies are read.
 *
 * A read has a cursor for each partition or segment. A request is the plan's head, its cursor's part, and
 * what changes from page to page: the limit and the start key. */
#pragma once

#include "codec/query/options.h"
#include "codec/query/packed_key.h"
#include "core/cycle.h"

typedef struct {
    dyna_str_t part; /* its own JSON: the partition's values, or the segment */
    dyna_buf_t at;   /* a packed key: everything up to it has been delivered. Empty at the start */
    dyna_str_t hint; /* in a fan-out, packed: the sort key that came next when a token was made */
    bool done;
    dyna_cycle_t cycle;
} dyna_cursor_t;

/* What the service cannot filter out, because it is a key of the query or is not projected. */
enum {
    DYNA_CLIENT_FILTER_DISCRIMINATOR = 1 << 0,
    DYNA_CLIENT_FILTER_TABLE_KEY = 1 << 1,
    DYNA_CLIENT_FILTER_EXPIRED = 1 << 2
};

typedef struct {
    dyna_str_t operation, table;
    dyna_buf_t head;
    dyna_str_t binding; /* what a token must agree in */
    dyna_cursor_t *cursors;
    size_t cursor_count; /* 0: nothing can match */

    /* The key attributes of what is read: partition, then sort, then the rest of the table's. */
    dyna_str_t keys[DYNA_MAX_READ_KEYS];
    uint32_t partition_count, sort_count, key_count;

    const dyna_entity_t *entity; /* dyna_item_entity if model-free */
    const dyna_collection_t *collection;
    size_t item_size;
    unsigned client_filter;
    const dyna_entity_t *expiring; /* an entity of the read that has a time to live, or NULL */
    int64_t now_ms;
    const dyna_path_t *selected; /* the `.select` of an entity, whose items must have it */

    uint32_t page_size;
    bool descending, filtered, partial, skip_unfit;
    bool counts; /* items are counted, not decoded */
    bool merges; /* each item's key is wanted */
} dyna_read_plan_t;

/* Fills a zeroed plan, which borrows nothing from the caller and lies in `arena`. Free it even after an
 * error. */
dyna_code_t dyna_read_plan_make(dyna_read_plan_t *plan, const dyna_read_t *read,
                                const dyna_read_options_t *options, int64_t now_ms, dyna_arena_t *arena);

void dyna_read_plan_free(dyna_read_plan_t *plan);

/* The Limit of a request, or 0 for none. `remaining` items are still wanted (0: no cap), and `shortfalls`
 * replies so far held fewer items than they examined. */
uint32_t dyna_read_limit(const dyna_read_plan_t *plan, uint64_t remaining, unsigned shortfalls);

/* Replaces `body` with the request that continues `cursor`. */
dyna_code_t dyna_read_request(dyna_buf_t *body, const dyna_read_plan_t *plan, const dyna_cursor_t *cursor,
                              uint32_t limit);

static inline dyna_str_t dyna_cursor_at(const dyna_cursor_t *cursor) {
    return dyna_sn(cursor->at.data, cursor->at.len);
}

/* Moves a cursor to the packed key `at`, or if that is empty, to its end. On failure it stays where it was.
 */
dyna_code_t dyna_cursor_move(dyna_cursor_t *cursor, dyna_str_t at);

/* DYNA_E_BAD_REPLY if the reply to a request from the cursor leads back to where the cursor is or has been.
 * `after` is the packed key from which the read would go on. */
dyna_code_t dyna_cursor_check_progress(dyna_cursor_t *cursor, dyna_str_t after);
