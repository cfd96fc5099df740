/* What a client keeps when gets may share answers, which is with `coalesce_gets` or `cache_bytes`: the write
 * log, the cache's store, and the lookups that are under way. For the loop's thread.
 *
 * One rule keeps shared answers fresh: an answer serves a get only if its request was sent after the client's
 * last write to that key had ended. */
#pragma once

#include "loop/cache/store.h"
#include "loop/request/request.h"

typedef struct dyna_shared_reads {
    dyna_client_t *client;
    dyna_write_log_t log;
    dyna_store_t store; /* its budget is 0 without a cache */
    dyna_buf_t key;     /* scratch for the key of a parsed item */

    /* These belong to ops/item/lookup.c. */
    dyna_hash_table_t lookups;
    dyna_link_t unsent; /* the requests that gather this round's lookups */
    dyna_link_t timed;  /* the waiters that have the client's deadline, the earliest first */
    dyna_alarm_t
        deadline; /* on the clock of limits; set while there are any, and due no later than the first */
} dyna_shared_reads_t;

/* Sets `*reads` to NULL if the client's options ask for none. */
dyna_code_t dyna_shared_reads_new(dyna_shared_reads_t **reads, dyna_client_t *client, dyna_arena_t *arena);
/* NULL is ignored. */
void dyna_shared_reads_free(dyna_shared_reads_t *reads);

static inline dyna_stamp_t dyna_shared_reads_now(dyna_shared_reads_t *reads) {
    return dyna_write_log_stamp(&reads->log, dyna_client_uptime_ms(reads->client));
}

/* A request that is no read has ended, in whatever way. */
void dyna_shared_reads_note_write(dyna_shared_reads_t *reads, const dyna_request_t *request);

/* The item or key `subject` has changed; if that is missing, any item of the table may have. */
void dyna_shared_reads_invalidate(dyna_shared_reads_t *reads, dyna_str_t table, dyna_node_t subject);

/* The entry that may answer a get now, or NULL. It counts the hit or the miss. `*item` is NULL if the item is
 * absent or has expired, and otherwise lies in the entry's arena. */
const dyna_cache_entry_t *dyna_cache_get(dyna_shared_reads_t *reads, const dyna_item_address_t *address,
                                         const dyna_get_plan_t *plan, uint32_t max_age_ms, const void **item);

/* Whether a read that is to be cached must be a consistent one. An eventually consistent read soon after a
 * write can miss it, and the cache would then repeat that old answer for as long as it is allowed to. */
bool dyna_cache_needs_consistent_read(const dyna_shared_reads_t *reads, const dyna_item_address_t *address);

/* Stores what a request that was `sent` then has read: `item` is decoded from `stored`. */
void dyna_cache_put(dyna_shared_reads_t *reads, const dyna_item_address_t *address,
                    const dyna_get_plan_t *plan, const void *item, dyna_node_t stored, dyna_stamp_t sent);

/* Whether an answer to a request that was `sent` then is younger than `max_age_ms`. */
bool dyna_is_younger(const dyna_shared_reads_t *reads, dyna_stamp_t sent, uint32_t max_age_ms);
