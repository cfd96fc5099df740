/* Which shards of a stream descend from which, and how far each has been read. No I/O: it decides which
 * shards may be read, what a checkpoint holds, and when records may have been lost. */
#pragma once

#include "codec/streams/checkpoint.h"
#include "core/hash_table.h"
#include "core/list.h"

#include <dynaloop/stream.h>

/* A shard only moves down this list, and may skip being active. */
typedef enum {
    DYNA_SHARD_WAITING = 0, /* it has not been listed yet, or its parent is not done */
    DYNA_SHARD_ACTIVE,      /* it is being read, from its position */
    DYNA_SHARD_DONE         /* it has been read to its end, or lies before the start of the read */
} dyna_shard_state_t;

typedef struct dyna_shard_node dyna_shard_node_t;
struct dyna_shard_node {
    char id[DYNA_MAX_SHARD_ID + 1];
    char first_sequence[DYNA_MAX_SEQUENCE + 1]; /* empty until it has been listed */
    dyna_shard_state_t state;
    dyna_shard_position_t position; /* after what has been delivered */
    bool closed;
    bool may_be_trimmed;   /* a start at the oldest record, which need not be the shard's first */
    bool presumed_trimmed; /* a parent that the first listing lacked */
    bool needs_peek;       /* the number of its oldest record has yet to be found by reading one */
    bool at_latest;        /* a start at the latest record, until its first iterator is lost */
    bool from_checkpoint;
    bool pinned;                   /* something points to it, so it is not forgotten */
    uint64_t listing;              /* the number of the last listing that had it */
    int64_t noticed_ms, listed_ms; /* when it was first and last heard of */
    dyna_shard_node_t *parent;
    dyna_hashed_t hashed;
    dyna_link_t all, sibling, children;
    dyna_link_t queue; /* in `startable`, and afterwards in a list of the reader's */
};

typedef struct {
    dyna_link_t all;
    dyna_link_t startable; /* by `queue`: shards that have become active, for the reader to take */
    dyna_hash_table_t table;
    dyna_arena_t *arena; /* the owner's, for the table's buckets */
    size_t node_size;
    uint64_t listing; /* counts from 1 */
} dyna_lineage_t;

/* Each node is the start of `node_size` zeroed bytes, so that the reader can keep its own state beside it. */
void dyna_lineage_init(dyna_lineage_t *lineage, size_t node_size, dyna_arena_t *arena);
void dyna_lineage_free(dyna_lineage_t *lineage);

#define DYNA_EACH_SHARD_NODE(node, lineage)                                                                  \
    for (dyna_shard_node_t * (node) = dyna_lineage_next(lineage, NULL); node;                                \
         (node) = dyna_lineage_next(lineage, node))

static inline dyna_shard_node_t *dyna_lineage_next(const dyna_lineage_t *lineage,
                                                   const dyna_shard_node_t *node) {
    dyna_link_t *next = node ? node->all.next : lineage->all.next;
    return next == &lineage->all ? NULL : DYNA_CONTAINER(next, dyna_shard_node_t, all);
}

/* The shard with that id, made if it is new; NULL with the last error set if memory ran out. */
dyna_shard_node_t *dyna_lineage_get(dyna_lineage_t *lineage, dyna_str_t id);

/* Makes a waiting shard active at `position`, or done if that is its end. */
void dyna_lineage_set_position(dyna_lineage_t *lineage, dyna_shard_node_t *node,
                               dyna_shard_position_t position);

/* Takes the next shard of a checkpoint, and gives it its position. Fails with DYNA_E_TOKEN. */
dyna_code_t dyna_lineage_take_from(dyna_lineage_t *lineage, dyna_checkpoint_t *checkpoint,
                                   dyna_shard_node_t **node);

/* Takes one shard of a listing. */
dyna_code_t dyna_lineage_add(dyna_lineage_t *lineage, const dyna_shard_t *shard, int64_t now_ms);

/* After the first whole listing: where to begin. */
void dyna_lineage_begin_at_oldest(dyna_lineage_t *lineage);
void dyna_lineage_begin_at_latest(dyna_lineage_t *lineage, int64_t since_ms);
void dyna_lineage_begin_at_checkpoint(dyna_lineage_t *lineage, int64_t now_ms);
/* The same for one shard. */
void dyna_lineage_begin_oldest_of(dyna_lineage_t *lineage, dyna_shard_node_t *node);
void dyna_lineage_begin_latest_of(dyna_lineage_t *lineage, dyna_shard_node_t *node, int64_t since_ms);

/* Starts the waiting shards whose parents are done. False while the listing lags behind the checkpoint. */
bool dyna_lineage_advance(dyna_lineage_t *lineage, int64_t now_ms);

/* After each whole listing: looks for gaps, and forgets the finished shards that have been trimmed. */
dyna_code_t dyna_lineage_end_listing(dyna_lineage_t *lineage, bool stream_is_off, int64_t now_ms);

/* The shard's last record has been delivered: its children may start. If it was searched for the oldest
 * record in vain, they are searched next. */
void dyna_lineage_finish(dyna_lineage_t *lineage, dyna_shard_node_t *node);

/* Whether all shards are done, and whether one that should exist has not been listed yet. */
bool dyna_lineage_is_drained(const dyna_lineage_t *lineage);
bool dyna_lineage_expects_more(const dyna_lineage_t *lineage);

/* Adds the shards that a checkpoint needs. */
void dyna_lineage_write(const dyna_lineage_t *lineage, dyna_buf_t *checkpoint);
