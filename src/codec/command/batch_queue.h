/* The work of a batch, and which of it may go out next. No I/O and no lock.
 *
 * The unfinished entries of one key form a chain, and only the first of a chain is ever ready or in a
 * request. It stands for the whole chain as it was when the request was made: one get answers all, and the
 * last write supersedes those before it. Writes that join the chain later wait for the reply, which keeps
 * them in order. */
#pragma once

#include "codec/json/reader.h"
#include "core/hash_table.h"
#include "core/list.h"

#include <dynaloop/batch.h>

enum { DYNA_BATCH_MAX_GETS = 100, DYNA_BATCH_MAX_WRITES = 25 };

/* A table, and for gets how it is read. */
typedef struct {
    dyna_str_t name;
    dyna_str_t partition_key, sort_key;
    dyna_str_t settings; /* JSON members, each after a comma */
} dyna_batch_target_t;

typedef struct {
    dyna_str_t key;              /* as JSON, the same text for equal keys */
    dyna_str_t item;             /* as JSON; unset unless it is a put */
    const dyna_entity_t *entity; /* what a get reads as */
    uint32_t max_age_ms;         /* 0 unless the get uses the cache */
    bool partial, include_expired;
} dyna_batch_work_t;

/* The entries of one target. */
typedef struct {
    dyna_hashed_t hashed;
    dyna_batch_target_t target;
    dyna_link_t ready;              /* its entries that may go out */
    dyna_link_t active;             /* in the queue's list, while it has some */
    struct dyna_known_table *table; /* the cache's, while a batch that uses it runs */
} dyna_batch_group_t;

typedef struct dyna_batch_entry dyna_batch_entry_t;
struct dyna_batch_entry {
    dyna_hashed_t hashed;
    dyna_batch_work_t work;
    dyna_batch_group_t *group;
    dyna_link_t pending, ready;
    dyna_batch_entry_t *next_of_key, *last_of_key;
    dyna_batch_entry_t *sent; /* of the first of a chain: the entry that its latest request carried */
    size_t position;
    uint32_t failed_attempts;   /* in a row */
    bool unanswered;            /* this write got no answer, so the service may apply it at any later time */
    bool after_unanswered;      /* an earlier write to its key did */
    bool resent;                /* it is in the queue's list of that name */
    size_t capacity;            /* of its block, if that is from the pool */
    const void *found;          /* by a get */
    dyna_node_t stored;         /* of the first of a chain of gets: its item in the latest reply */
    bool needs_consistent_read; /* for the cache; its whole table is then read so in that request */
};

/* A chunk is the entries of one request. */
typedef struct {
    dyna_batch_entry_t *entries[DYNA_BATCH_MAX_GETS];
    bool left[DYNA_BATCH_MAX_GETS]; /* the reply did not finish it */
    size_t count;
    size_t size;   /* for the capacity limiter: 1 for each entry, and 1 more for each KB of an item */
    uint64_t sent; /* the cache's stamp */
} dyna_batch_chunk_t;

/* A growing list of positions, in no order. */
typedef struct {
    size_t *items;
    size_t count, capacity;
} dyna_positions_t;

typedef struct dyna_batch_queue {
    dyna_arena_t *arena;
    bool gets;
    bool recycles; /* entries come from the arena's pool, and go back when they are done */
    dyna_hash_table_t groups, keys;
    dyna_hash_table_t unanswered_keys;  /* kept to the end */
    dyna_positions_t resent, uncertain; /* as in the result */
    dyna_link_t active;
    dyna_link_t pending; /* every unfinished entry, by position */
    size_t added, pending_count, pending_bytes, ready_count;
    dyna_batch_entry_t **by_position; /* of gets, once the batch is sent */
} dyna_batch_queue_t;

#define DYNA_PENDING_ENTRY(link) DYNA_CONTAINER(link, dyna_batch_entry_t, pending)

static inline size_t dyna_batch_limit(const dyna_batch_queue_t *queue) {
    return queue->gets ? DYNA_BATCH_MAX_GETS : DYNA_BATCH_MAX_WRITES;
}

/* The hash of the entry that has this key. */
uint64_t dyna_batch_key_hash(const dyna_batch_group_t *group, dyna_str_t key);

void dyna_batch_queue_init(dyna_batch_queue_t *queue, dyna_arena_t *arena);

/* Gives back the entries of a queue that recycles. */
void dyna_batch_queue_clear(dyna_batch_queue_t *queue);

/* Adds a copy, at the next position. */
dyna_code_t dyna_batch_queue_add(dyna_batch_queue_t *queue, const dyna_batch_target_t *target,
                                 const dyna_batch_work_t *work);

/* Adds a copy of each unfinished entry of `other`, with what is known of its unanswered writes. */
dyna_code_t dyna_batch_queue_copy(dyna_batch_queue_t *queue, const dyna_batch_queue_t *other);

/* Moves ready entries into the empty `chunk`: as many as one request allows and `max_size` has room for, but
 * at least one. The chunk is valid also after an error. */
dyna_code_t dyna_batch_queue_fill(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk, size_t max_size);

/* Records that the writes of `chunk` may have arrived although no answer says so. */
dyna_code_t dyna_batch_queue_unanswered(dyna_batch_queue_t *queue, const dyna_batch_chunk_t *chunk);

/* Finishes the entries of `chunk` that are not left, and makes the others ready again, ahead of the rest. The
 * chunk is empty afterwards, also after an error. */
dyna_code_t dyna_batch_queue_complete(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk);

/* Finishes a ready chain of gets, which need no request. */
void dyna_batch_queue_finish_unsent(dyna_batch_queue_t *queue, dyna_batch_entry_t *first);

/* What an entry adds to the `size` of a chunk. */
static inline size_t dyna_batch_entry_size(const dyna_batch_entry_t *entry) {
    return 1 + entry->work.item.len / 1024;
}
