/* The decisions of a worker in a stream group, without I/O: which shards the group's item should list, and
 * which of those this worker takes, asks for or gives up. A worker's lineage holds what it knows. */
#pragma once

#include "codec/streams/group_items.h"
#include "codec/streams/lineage.h"

typedef enum {
    DYNA_SHARD_LEAVE_ALONE = 0,
    DYNA_SHARD_TAKE,  /* nobody has it, or its lease has run out */
    DYNA_SHARD_ASK,   /* its holder has at least two more than this worker */
    DYNA_SHARD_YIELD, /* another worker has asked this one for it */
    DYNA_SHARD_DELETE /* it is finished and no longer listed, but still has an item */
} dyna_shard_action_t;

/* The node of a worker's lineage. */
typedef struct {
    dyna_shard_node_t node;
    bool readable;               /* the group's item lists it as not finished */
    dyna_shard_position_t start; /* where that says it starts */
    dyna_str_t latest_iterator;  /* from before this worker tried to create that item, until it is used */

    /* Its lease item, as of the last scan that asked for it. A worker is named by the id in `holder`. */
    uint64_t asked_in, seen_in; /* the numbers of scans */
    bool has_item;
    dyna_lease_id_t owner, rvn, holder, wanted_by;
    dyna_lease_watch_t watch;
    dyna_progress_t progress;
    uint64_t free_since_ms; /* 0 unless it could be taken at the last decision */

    struct dyna_held_shard *held; /* set while this worker takes, has or releases its lease */
    dyna_progress_t handled;      /* by this worker, in case the item is deleted */
    dyna_shard_action_t action;
    size_t counts_for; /* the worker, by its number in one decision */
} dyna_group_shard_t;

static inline dyna_group_shard_t *dyna_group_shard_of(dyna_shard_node_t *node) {
    return DYNA_CONTAINER(node, dyna_group_shard_t, node);
}

#define DYNA_EACH_GROUP_SHARD(shard, lineage)                                                                \
    for (dyna_group_shard_t * (shard) = (dyna_group_shard_t *)dyna_lineage_next(lineage, NULL); shard;       \
         (shard) = (dyna_group_shard_t *)dyna_lineage_next(lineage, &(shard)->node))

/* Takes a shard's item, which may be missing, from a reply that arrived at `now_ms`. */
dyna_code_t dyna_group_shard_see(dyna_group_shard_t *shard, dyna_node_t node, uint64_t now_ms);

typedef struct {
    bool changed; /* the lineage now has other shards active than the group's item lists */
    bool settled; /* the worker's listing has caught up with that item */
} dyna_group_plan_t;

/* Sets the state of every shard afresh: from the group's item, from the ends that lease items record, and
 * from the listing that ended at `listed_ms`. Fails with DYNA_E_STREAM_GAP if the item is of another stream.
 */
dyna_code_t dyna_group_plan(dyna_lineage_t *lineage, const dyna_group_item_t *stored, dyna_str_t stream_arn,
                            int64_t listed_ms, int64_t now_ms, dyna_group_plan_t *plan);

/* The same for a group that has no item yet. `latest_ms` is 0 for a start at the oldest record. */
void dyna_group_plan_first(dyna_lineage_t *lineage, int64_t latest_ms, int64_t now_ms);

typedef struct {
    /* Given. */
    dyna_lease_id_t worker;
    uint64_t scan;     /* only shards that it asked for are acted on */
    uint64_t now_ms;   /* on the clock of leases */
    uint32_t grace_ms; /* how long a free shard is left for the worker that should have it */
    uint64_t random;
    dyna_pool_t *pool;
    /* Found. */
    size_t shards, workers;
    uint64_t next_expiry_ms; /* from now, of another's lease; UINT64_MAX if there is none */
} dyna_group_balance_t;

/* Sets the `action` of every shard, after dyna_group_plan. */
dyna_code_t dyna_group_balance(dyna_lineage_t *lineage, dyna_group_balance_t *balance);
