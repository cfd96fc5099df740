/* Works out which shards a stream group may read. The group's item is a checkpoint, so this is what a single
 * reader does when it goes on from one. It is done afresh each time, because other workers move that item. */
#include "codec/streams/group_plan.h"

dyna_code_t dyna_group_shard_see(dyna_group_shard_t *shard, dyna_node_t node, uint64_t now_ms) {
    dyna_lease_item_t item;
    DYNA_TRY(dyna_lease_item_read(node, &item));
    shard->has_item = item.exists;
    shard->owner = item.owner;
    shard->rvn = item.rvn;
    dyna_lease_id_read(item.holder, &shard->holder);
    dyna_lease_id_read(item.wanted_by, &shard->wanted_by);
    dyna_lease_watch_see(&shard->watch, &item, now_ms);
    return dyna_progress_read(item.checkpoint, &shard->progress);
}

static void forget_states(dyna_lineage_t *lineage) {
    DYNA_EACH_GROUP_SHARD(shard, lineage) {
        dyna_shard_node_t *node = &shard->node;
        node->state = DYNA_SHARD_WAITING;
        node->from_checkpoint = node->may_be_trimmed = node->needs_peek = node->presumed_trimmed = false;
        shard->readable = false;
        dyna_unlink(&node->queue);
    }
}

/* A single reader peeks to pin "the oldest record" to a number. A group stores it as it is, with the time
 * from which nothing may be lost. */
static void store_oldest_starts(dyna_lineage_t *lineage, int64_t now_ms) {
    DYNA_EACH_SHARD_NODE (node, lineage) {
        dyna_unlink(&node->queue);
        if (!node->may_be_trimmed) continue;
        const dyna_group_shard_t *parent = node->parent ? dyna_group_shard_of(node->parent) : NULL;
        node->position =
            (dyna_shard_position_t){.kind = DYNA_POSITION_OLDEST,
                                    .since_ms = parent && parent->readable ? parent->start.since_ms : now_ms};
    }
}

void dyna_group_plan_first(dyna_lineage_t *lineage, int64_t latest_ms, int64_t now_ms) {
    forget_states(lineage);
    if (latest_ms)
        dyna_lineage_begin_at_latest(lineage, latest_ms);
    else
        dyna_lineage_begin_at_oldest(lineage);
    store_oldest_starts(lineage, now_ms);
}

static dyna_code_t take_listed(dyna_lineage_t *lineage, dyna_checkpoint_t *listed, int64_t now_ms) {
    while (listed->shards.len) {
        dyna_shard_node_t *node;
        DYNA_TRY(dyna_lineage_take_from(lineage, listed, &node));
        if (!node->noticed_ms) node->noticed_ms = now_ms;
        node->listed_ms = now_ms;
        dyna_group_shard_of(node)->readable = node->state == DYNA_SHARD_ACTIVE;
        dyna_group_shard_of(node)->start = node->position;
    }
    return DYNA_OK;
}

/* A worker that slept for a day may know a shard that has been trimmed since, but not its children. That
 * shard looks unread to it. */
static bool only_looks_unread(const dyna_lineage_t *lineage, const dyna_shard_node_t *node) {
    return node->state == DYNA_SHARD_ACTIVE && !node->from_checkpoint &&
           node->listing + 1 < lineage->listing && !(node->parent && node->parent->from_checkpoint);
}

dyna_code_t dyna_group_plan(dyna_lineage_t *lineage, const dyna_group_item_t *stored, dyna_str_t stream_arn,
                            int64_t listed_ms, int64_t now_ms, dyna_group_plan_t *plan) {
    dyna_checkpoint_t listed;
    DYNA_TRY(dyna_checkpoint_open(stored->shards, &listed));
    if (!dyna_str_equal(listed.stream_arn, stream_arn))
        return dyna_fail(
            DYNA_E_STREAM_GAP,
            "records may have been lost: the group has read %.*s, and the table has had its stream "
            "turned off or has been made anew",
            (int)listed.stream_arn.len, listed.stream_arn.ptr);
    forget_states(lineage);
    DYNA_TRY(take_listed(lineage, &listed, now_ms));
    *plan = (dyna_group_plan_t){.settled = dyna_lineage_advance(lineage, listed_ms)};
    DYNA_EACH_GROUP_SHARD(shard, lineage) {
        if (only_looks_unread(lineage, &shard->node)) shard->node.state = DYNA_SHARD_WAITING;
        if (!shard->readable || !dyna_progress_is_end(&shard->progress) ||
            !dyna_lease_id_equal(&shard->progress.generation, &stored->generation))
            continue;
        shard->node.needs_peek = shard->progress.kind == DYNA_PROGRESS_FOUND_NOTHING;
        dyna_lineage_finish(lineage, &shard->node);
    }
    store_oldest_starts(lineage, now_ms);
    DYNA_EACH_GROUP_SHARD(shard, lineage)
    plan->changed |= shard->readable != (shard->node.state == DYNA_SHARD_ACTIVE);
    return DYNA_OK;
}
