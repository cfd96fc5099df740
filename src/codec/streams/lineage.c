#include "codec/streams/lineage.h"

#include "codec/value/members.h"

enum {
    FIRST_BUCKETS = 16,
    /* How long a shard waits for a parent that no listing has had, before that counts as trimmed. */
    PARENT_PATIENCE_MS = 5 * 60 * 1000,
    /* How long a finished shard is remembered after its last listing, since listings can disagree. */
    MEMORY_MS = 60 * 60 * 1000,
};

void dyna_lineage_init(dyna_lineage_t *lineage) {
    *lineage = (dyna_lineage_t){.listing = 1};
    dyna_list_init(&lineage->all);
    dyna_list_init(&lineage->startable);
}

static dyna_shard_node_t **bucket_of(const dyna_lineage_t *lineage, dyna_str_t id) {
    return &lineage->buckets[dyna_text_hash(id) & (lineage->bucket_count - 1)];
}

static void file_in_bucket(dyna_lineage_t *lineage, dyna_shard_node_t *branch) {
    dyna_shard_node_t **bucket = bucket_of(lineage, dyna_s(branch->id));
    branch->next_in_bucket = *bucket;
    *bucket = branch;
}

static dyna_code_t grow(dyna_lineage_t *lineage) {
    size_t count = lineage->bucket_count ? 2 * lineage->bucket_count : FIRST_BUCKETS;
    dyna_shard_node_t **buckets = dyna_malloc(count * sizeof *buckets);
    if (!buckets) return DYNA_E_NO_MEMORY;
    dyna_free(lineage->buckets);
    lineage->buckets = memset(buckets, 0, count * sizeof *buckets);
    lineage->bucket_count = count;
    DYNA_EACH_SHARD_NODE (branch, lineage) file_in_bucket(lineage, branch);
    return DYNA_OK;
}

dyna_shard_node_t *dyna_lineage_get(dyna_lineage_t *lineage, dyna_str_t id) {
    if (lineage->count == lineage->bucket_count && grow(lineage) != DYNA_OK) return NULL;
    for (dyna_shard_node_t *branch = *bucket_of(lineage, id); branch; branch = branch->next_in_bucket)
        if (dyna_str_equal(dyna_s(branch->id), id)) return branch;
    dyna_shard_node_t *branch = dyna_malloc(sizeof *branch);
    if (!branch) return NULL;
    *branch = (dyna_shard_node_t){0};
    memcpy(branch->id, id.ptr, id.len);
    dyna_list_init(&branch->children);
    dyna_list_append(&lineage->all, &branch->all);
    file_in_bucket(lineage, branch);
    lineage->count++;
    return branch;
}

static dyna_shard_node_t *child_at(dyna_link_t *link) {
    return DYNA_CONTAINER(link, dyna_shard_node_t, sibling);
}

static void forget(dyna_lineage_t *lineage, dyna_shard_node_t *branch) {
    dyna_shard_node_t **slot = bucket_of(lineage, dyna_s(branch->id));
    while (*slot != branch) slot = &(*slot)->next_in_bucket;
    *slot = branch->next_in_bucket;
    while (!dyna_list_empty(&branch->children)) {
        child_at(branch->children.next)->parent = NULL;
        dyna_unlink(branch->children.next);
    }
    dyna_unlink(&branch->all);
    dyna_unlink(&branch->sibling);
    dyna_unlink(&branch->queue);
    dyna_buf_free(&branch->iterator);
    dyna_free(branch);
    lineage->count--;
}

void dyna_lineage_free(dyna_lineage_t *lineage) {
    while (lineage->count) forget(lineage, dyna_lineage_next(lineage, NULL));
    dyna_free(lineage->buckets);
}

static bool was_listed(const dyna_shard_node_t *branch) { return branch->listing != 0; }
static bool is_leaf(const dyna_shard_node_t *branch) { return dyna_list_empty(&branch->children); }
static dyna_place_t first_record(const dyna_shard_node_t *branch) {
    return dyna_place_of(DYNA_PLACE_AT, dyna_s(branch->first_sequence));
}

static void mark_done(dyna_shard_node_t *branch) {
    branch->state = DYNA_SHARD_DONE;
    branch->place = (dyna_place_t){.kind = DYNA_PLACE_END};
}

void dyna_lineage_place(dyna_lineage_t *lineage, dyna_shard_node_t *branch, dyna_place_t place) {
    branch->state = place.kind == DYNA_PLACE_END ? DYNA_SHARD_DONE : DYNA_SHARD_ACTIVE;
    branch->place = place;
    if (branch->state == DYNA_SHARD_ACTIVE) dyna_list_append(&lineage->startable, &branch->queue);
}

dyna_code_t dyna_lineage_add(dyna_lineage_t *lineage, const dyna_shard_t *shard, int64_t now_ms) {
    dyna_shard_node_t *branch = dyna_lineage_get(lineage, shard->id);
    if (!branch) return DYNA_E_NO_MEMORY;
    if (branch->presumed_trimmed)
        return dyna_fail(
            DYNA_E_STREAM_GAP,
            "shard %s was listed only after its child had been started, so its records were passed over",
            branch->id);
    bool is_new = !was_listed(branch);
    branch->listing = lineage->listing;
    branch->listed_ms = now_ms;
    branch->closed |= shard->last_sequence.len > 0;
    if (!is_new) return DYNA_OK;
    memcpy(branch->first_sequence, shard->first_sequence.ptr, shard->first_sequence.len);
    branch->noticed_ms = now_ms;
    if (!shard->parent_id.len) return DYNA_OK;
    branch->parent = dyna_lineage_get(lineage, shard->parent_id);
    if (!branch->parent) return DYNA_E_NO_MEMORY;
    dyna_list_append(&branch->parent->children, &branch->sibling);
    return DYNA_OK;
}

void dyna_lineage_begin_oldest_of(dyna_lineage_t *lineage, dyna_shard_node_t *branch) {
    branch->may_be_trimmed = branch->needs_peek = true;
    dyna_lineage_place(lineage, branch, first_record(branch));
}

void dyna_lineage_begin_latest_of(dyna_lineage_t *lineage, dyna_shard_node_t *branch, int64_t since_ms) {
    branch->at_tip = true;
    dyna_lineage_place(lineage, branch, (dyna_place_t){.kind = DYNA_PLACE_LATEST, .since_ms = since_ms});
}

void dyna_lineage_begin_at_oldest(dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        branch->presumed_trimmed = !was_listed(branch);
        if (branch->presumed_trimmed)
            mark_done(branch);
        else if (!branch->parent || !was_listed(branch->parent))
            dyna_lineage_begin_oldest_of(lineage, branch);
    }
}

static bool is_open(const dyna_shard_node_t *branch) {
    return was_listed(branch) && !branch->closed && is_leaf(branch);
}

void dyna_lineage_begin_at_latest(dyna_lineage_t *lineage, int64_t since_ms) {
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        if (is_open(branch))
            dyna_lineage_begin_latest_of(lineage, branch, since_ms);
        else
            mark_done(branch);
    }
}

void dyna_lineage_begin_at_checkpoint(dyna_lineage_t *lineage, int64_t now_ms) {
    DYNA_EACH_SHARD_NODE (branch, lineage) branch->noticed_ms = branch->listed_ms = now_ms;
}

/* Marks the ancestors of the checkpoint's shards as done. False while a listing that lags behind the
 * checkpoint leaves it open which those are. */
static bool settle_ancestors(dyna_lineage_t *lineage, int64_t now_ms) {
    bool settled = true;
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        if (!branch->from_checkpoint) continue;
        settled &= was_listed(branch) || !is_leaf(branch) || now_ms - branch->noticed_ms > PARENT_PATIENCE_MS;
        for (dyna_shard_node_t *ancestor = branch->parent; ancestor && ancestor->state == DYNA_SHARD_WAITING;
             ancestor = ancestor->parent)
            mark_done(ancestor);
    }
    return settled;
}

void dyna_lineage_advance(dyna_lineage_t *lineage, int64_t now_ms) {
    bool settled = settle_ancestors(lineage, now_ms);
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        const dyna_shard_node_t *parent = branch->parent;
        bool surely_unread = settled || (parent && parent->from_checkpoint);
        if (branch->state == DYNA_SHARD_WAITING && was_listed(branch) && surely_unread &&
            (!parent || parent->state == DYNA_SHARD_DONE))
            dyna_lineage_place(lineage, branch, first_record(branch));
    }
}

void dyna_lineage_finish(dyna_lineage_t *lineage, dyna_shard_node_t *branch) {
    mark_done(branch);
    for (dyna_link_t *link = branch->children.next; link != &branch->children; link = link->next) {
        dyna_shard_node_t *child = child_at(link);
        if (child->state != DYNA_SHARD_WAITING) continue;
        if (branch->needs_peek)
            dyna_lineage_begin_oldest_of(lineage, child);
        else
            dyna_lineage_place(lineage, child, first_record(child));
    }
}

/* Its parent is either trimmed, with records that nobody read, or listed late. */
static bool is_orphan(const dyna_shard_node_t *branch) {
    return branch->state == DYNA_SHARD_WAITING && branch->parent &&
           branch->parent->state == DYNA_SHARD_WAITING && !was_listed(branch->parent);
}

/* Whether trimming has reached the shards that the reader stands on. */
static bool was_overtaken(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        bool vanished =
            branch->listing != lineage->listing && (was_listed(branch) || branch->from_checkpoint);
        if (vanished && (branch->state == DYNA_SHARD_ACTIVE || is_leaf(branch))) return true;
    }
    return false;
}

static bool is_history(const dyna_lineage_t *lineage, const dyna_shard_node_t *branch, int64_t now_ms) {
    return branch->state == DYNA_SHARD_DONE && branch->listing != lineage->listing &&
           now_ms - branch->listed_ms > MEMORY_MS;
}

static bool can_forget(const dyna_lineage_t *lineage, dyna_shard_node_t *branch, int64_t now_ms) {
    for (dyna_link_t *link = branch->children.next; link != &branch->children; link = link->next)
        if (!is_history(lineage, child_at(link), now_ms)) return false;
    return is_history(lineage, branch, now_ms);
}

dyna_code_t dyna_lineage_end_listing(dyna_lineage_t *lineage, bool stream_is_off, int64_t now_ms) {
    bool hopeless = stream_is_off || was_overtaken(lineage);
    DYNA_EACH_SHARD_NODE (branch, lineage)
        if (is_orphan(branch) && (hopeless || now_ms - branch->noticed_ms > PARENT_PATIENCE_MS))
            return dyna_fail(DYNA_E_STREAM_GAP, "records were lost: shard %s was trimmed before it was read",
                             branch->parent->id);
    for (dyna_shard_node_t *next, *branch = dyna_lineage_next(lineage, NULL); branch; branch = next) {
        next = dyna_lineage_next(lineage, branch);
        if (can_forget(lineage, branch, now_ms)) forget(lineage, branch);
    }
    lineage->listing++;
    return DYNA_OK;
}

bool dyna_lineage_is_drained(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (branch, lineage)
        if (branch->state != DYNA_SHARD_DONE) return false;
    return true;
}

bool dyna_lineage_expects_more(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (branch, lineage)
        if (is_orphan(branch) || (branch->state == DYNA_SHARD_DONE && is_leaf(branch))) return true;
    return lineage->count == 0;
}

void dyna_lineage_write(const dyna_lineage_t *lineage, dyna_buf_t *checkpoint) {
    DYNA_EACH_SHARD_NODE (branch, lineage) {
        /* A child that was listed a moment ago has not been started yet, so it cannot stand for its parent.
         */
        bool implied = false;
        for (dyna_link_t *link = branch->children.next; link != &branch->children; link = link->next)
            implied |= child_at(link)->state != DYNA_SHARD_WAITING;
        if (branch->state == DYNA_SHARD_ACTIVE || (branch->state == DYNA_SHARD_DONE && !implied))
            dyna_checkpoint_add(checkpoint, dyna_s(branch->id), &branch->place);
    }
}
