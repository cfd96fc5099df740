/* A lookup reads one item for all the gets that wait for it. With `coalesce_gets`, the lookups that begin in
 * one round of the dispatcher share BatchGetItem requests. For the loop's thread. */
#pragma once

#include "loop/cache/shared_reads.h"

typedef struct dyna_lookup_waiter dyna_lookup_waiter_t;

/* A get, as its lookup sees it. */
struct dyna_lookup_waiter {
    dyna_task_t *task;
    uint32_t max_age_ms; /* 0 unless the answer is for the cache */
    dyna_capacity_mode_t capacity;
    bool consistent;
    /* The request that will answer it is not its own. Called at most once, and only in a client with hooks.
     */
    void (*on_shared)(dyna_lookup_waiter_t *waiter);
    /* Called after it has left its lookup. `stored` is the item in the reply, or missing. A fault in the
     * reply is worded as if the get had been sent alone. */
    void (*on_answer)(dyna_lookup_waiter_t *waiter, const dyna_item_address_t *address,
                      const dyna_reply_t *reply, dyna_node_t stored, dyna_stamp_t sent);

    struct dyna_lookup *lookup; /* NULL unless it waits */
    dyna_link_t link;
    dyna_link_t timed; /* linked if it has the client's deadline */
    uint64_t deadline; /* on the clock of limits */
    bool shared;
};

/* Has the waiter join a lookup whose answer it can use, or begin one. `on_answer` may be called before this
 * returns; after an error it never is. */
DYNA_MUST_USE dyna_code_t dyna_lookup_join(dyna_shared_reads_t *reads, dyna_lookup_waiter_t *waiter,
                                           const dyna_item_address_t *address);

/* Takes a waiter out of its lookup, and adds to `why` what has held the request up. A request that nobody
 * waits for is dropped. */
void dyna_lookup_leave(dyna_lookup_waiter_t *waiter, dyna_fault_t *why);
