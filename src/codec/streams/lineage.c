/* Keeps the shards of a stream in a hash table, each linked to its parent, and decides which may be read. */
#include "codec/streams/lineage.h"

#include "codec/value/members.h"

#include <assert.h>

enum {
    /* How long a shard waits for a parent that no listing has had, before that counts as trimmed. */
    PARENT_WAIT_MS = 5 * 60 * 1000,
    /* How long a finished shard is remembered after its last listing, since listings can disagree. */
    REMEMBER_MS = 60 * 60 * 1000,
};

void dyna_lineage_init(dyna_lineage_t *lineage, size_t node_size, dyna_arena_t *arena) {
    assert(node_size >= sizeof(dyna_shard_node_t));
    *lineage = (dyna_lineage_t){.listing = 1, .node_size = node_size, .arena = arena};
    dyna_list_init(&lineage->all);
    dyna_list_init(&lineage->startable);
}

dyna_shard_node_t *dyna_lineage_get(dyna_lineage_t *lineage, dyna_str_t id) {
    if (dyna_hash_table_reserve(&lineage->table, lineage->arena) != DYNA_OK) return NULL;
    uint64_t hash = dyna_text_hash(id);
    for (dyna_hashed_t *hashed = *dyna_hash_chain(&lineage->table, hash); hashed; hashed = hashed->next) {
        dyna_shard_node_t *found = DYNA_CONTAINER(hashed, dyna_shard_node_t, hashed);
        if (dyna_str_equal(dyna_s(found->id), id)) return found;
    }
    dyna_shard_node_t *node = dyna_malloc(lineage->node_size);
    if (!node) return NULL;
    memset(node, 0, lineage->node_size);
    memcpy(node->id, id.ptr, id.len);
    dyna_list_init(&node->children);
    dyna_list_append(&lineage->all, &node->all);
    node->hashed.hash = hash;
    dyna_hash_table_insert(&lineage->table, &node->hashed);
    return node;
}

static dyna_shard_node_t *child_at(dyna_link_t *link) {
    return DYNA_CONTAINER(link, dyna_shard_node_t, sibling);
}

static void forget(dyna_lineage_t *lineage, dyna_shard_node_t *node) {
    dyna_hash_table_erase(&lineage->table, &node->hashed);
    while (!dyna_list_empty(&node->children)) {
        child_at(node->children.next)->parent = NULL;
        dyna_unlink(node->children.next);
    }
    dyna_unlink(&node->all);
    dyna_unlink(&node->sibling);
    dyna_unlink(&node->queue);
    dyna_free(node);
}

void dyna_lineage_free(dyna_lineage_t *lineage) {
    while (lineage->table.count) forget(lineage, dyna_lineage_next(lineage, NULL));
}

static bool was_listed(const dyna_shard_node_t *node) { return node->listing != 0; }
static bool is_leaf(const dyna_shard_node_t *node) { return dyna_list_empty(&node->children); }
static dyna_shard_position_t first_record(const dyna_shard_node_t *node) {
    return dyna_shard_position_of(DYNA_POSITION_AT, dyna_s(node->first_sequence));
}

static void mark_done(dyna_shard_node_t *node) {
    node->state = DYNA_SHARD_DONE;
    node->position = (dyna_shard_position_t){.kind = DYNA_POSITION_END};
}

void dyna_lineage_set_position(dyna_lineage_t *lineage, dyna_shard_node_t *node,
                               dyna_shard_position_t position) {
    assert(node->state == DYNA_SHARD_WAITING);
    node->state = position.kind == DYNA_POSITION_END ? DYNA_SHARD_DONE : DYNA_SHARD_ACTIVE;
    node->position = position;
    if (node->state == DYNA_SHARD_ACTIVE) dyna_list_append(&lineage->startable, &node->queue);
}

dyna_code_t dyna_lineage_take_from(dyna_lineage_t *lineage, dyna_checkpoint_t *checkpoint,
                                   dyna_shard_node_t **node) {
    dyna_str_t id;
    dyna_shard_position_t position;
    DYNA_TRY(dyna_checkpoint_take(checkpoint, &id, &position));
    *node = dyna_lineage_get(lineage, id);
    if (!*node) return DYNA_E_NO_MEMORY;
    if ((*node)->from_checkpoint)
        return dyna_fail(DYNA_E_TOKEN, "the checkpoint is damaged: it names a shard twice");
    (*node)->from_checkpoint = true;
    dyna_lineage_set_position(lineage, *node, position);
    return DYNA_OK;
}

dyna_code_t dyna_lineage_add(dyna_lineage_t *lineage, const dyna_shard_t *shard, int64_t now_ms) {
    dyna_shard_node_t *node = dyna_lineage_get(lineage, shard->id);
    if (!node) return DYNA_E_NO_MEMORY;
    if (node->presumed_trimmed)
        return dyna_fail(
            DYNA_E_STREAM_GAP,
            "shard %s was listed only after its child had been started, so its records were passed over",
            node->id);
    bool is_new = !was_listed(node);
    node->listing = lineage->listing;
    node->listed_ms = now_ms;
    node->closed |= shard->last_sequence.len > 0;
    if (!is_new) return DYNA_OK;
    memcpy(node->first_sequence, shard->first_sequence.ptr, shard->first_sequence.len);
    node->noticed_ms = now_ms;
    if (!shard->parent_id.len) return DYNA_OK;
    node->parent = dyna_lineage_get(lineage, shard->parent_id);
    if (!node->parent) return DYNA_E_NO_MEMORY;
    dyna_list_append(&node->parent->children, &node->sibling);
    return DYNA_OK;
}

void dyna_lineage_begin_oldest_of(dyna_lineage_t *lineage, dyna_shard_node_t *node) {
    node->may_be_trimmed = node->needs_peek = true;
    dyna_lineage_set_position(lineage, node, first_record(node));
}

void dyna_lineage_begin_latest_of(dyna_lineage_t *lineage, dyna_shard_node_t *node, int64_t since_ms) {
    node->at_latest = true;
    dyna_lineage_set_position(lineage, node,
                              (dyna_shard_position_t){.kind = DYNA_POSITION_LATEST, .since_ms = since_ms});
}

void dyna_lineage_begin_at_oldest(dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (node, lineage) {
        node->presumed_trimmed = !was_listed(node);
        if (node->presumed_trimmed)
            mark_done(node);
        else if (!node->parent || !was_listed(node->parent))
            dyna_lineage_begin_oldest_of(lineage, node);
    }
}

static bool is_open(const dyna_shard_node_t *node) {
    return was_listed(node) && !node->closed && is_leaf(node);
}

void dyna_lineage_begin_at_latest(dyna_lineage_t *lineage, int64_t since_ms) {
    DYNA_EACH_SHARD_NODE (node, lineage) {
        if (is_open(node))
            dyna_lineage_begin_latest_of(lineage, node, since_ms);
        else
            mark_done(node);
    }
}

void dyna_lineage_begin_at_checkpoint(dyna_lineage_t *lineage, int64_t now_ms) {
    DYNA_EACH_SHARD_NODE (node, lineage) node->noticed_ms = node->listed_ms = now_ms;
}

/* Marks the ancestors of the checkpoint's shards as done. False while a listing that lags behind the
 * checkpoint leaves it open which those are. */
static bool finish_ancestors(dyna_lineage_t *lineage, int64_t now_ms) {
    bool settled = true;
    DYNA_EACH_SHARD_NODE (node, lineage) {
        if (!node->from_checkpoint) continue;
        settled &= was_listed(node) || !is_leaf(node) || now_ms - node->noticed_ms > PARENT_WAIT_MS;
        for (dyna_shard_node_t *ancestor = node->parent; ancestor && ancestor->state == DYNA_SHARD_WAITING;
             ancestor = ancestor->parent)
            mark_done(ancestor);
    }
    return settled;
}

bool dyna_lineage_advance(dyna_lineage_t *lineage, int64_t now_ms) {
    bool settled = finish_ancestors(lineage, now_ms);
    DYNA_EACH_SHARD_NODE (node, lineage) {
        const dyna_shard_node_t *parent = node->parent;
        bool surely_unread = settled || (parent && parent->from_checkpoint);
        if (node->state == DYNA_SHARD_WAITING && was_listed(node) && surely_unread &&
            (!parent || parent->state == DYNA_SHARD_DONE))
            dyna_lineage_set_position(lineage, node, first_record(node));
    }
    return settled;
}

void dyna_lineage_finish(dyna_lineage_t *lineage, dyna_shard_node_t *node) {
    mark_done(node);
    for (dyna_link_t *link = node->children.next; link != &node->children; link = link->next) {
        dyna_shard_node_t *child = child_at(link);
        if (child->state != DYNA_SHARD_WAITING) continue;
        if (node->needs_peek)
            dyna_lineage_begin_oldest_of(lineage, child);
        else
            dyna_lineage_set_position(lineage, child, first_record(child));
    }
}

/* Its parent is either trimmed, with records that nobody read, or listed late. */
static bool lacks_parent(const dyna_shard_node_t *node) {
    return node->state == DYNA_SHARD_WAITING && node->parent && node->parent->state == DYNA_SHARD_WAITING &&
           !was_listed(node->parent);
}

/* Whether trimming has reached the shards that hold the reader's positions. */
static bool was_trimmed_under_reader(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (node, lineage) {
        bool vanished = node->listing != lineage->listing && (was_listed(node) || node->from_checkpoint);
        if (vanished && (node->state == DYNA_SHARD_ACTIVE || is_leaf(node))) return true;
    }
    return false;
}

static bool is_long_gone(const dyna_lineage_t *lineage, const dyna_shard_node_t *node, int64_t now_ms) {
    return node->state == DYNA_SHARD_DONE && node->listing != lineage->listing &&
           now_ms - node->listed_ms > REMEMBER_MS;
}

static bool can_forget(const dyna_lineage_t *lineage, dyna_shard_node_t *node, int64_t now_ms) {
    for (dyna_link_t *link = node->children.next; link != &node->children; link = link->next)
        if (!is_long_gone(lineage, child_at(link), now_ms)) return false;
    return !node->pinned && is_long_gone(lineage, node, now_ms);
}

dyna_code_t dyna_lineage_end_listing(dyna_lineage_t *lineage, bool stream_is_off, int64_t now_ms) {
    bool parent_will_not_come = stream_is_off || was_trimmed_under_reader(lineage);
    DYNA_EACH_SHARD_NODE (node, lineage)
        if (lacks_parent(node) && (parent_will_not_come || now_ms - node->noticed_ms > PARENT_WAIT_MS))
            return dyna_fail(DYNA_E_STREAM_GAP, "records were lost: shard %s was trimmed before it was read",
                             node->parent->id);
    for (dyna_shard_node_t *next, *node = dyna_lineage_next(lineage, NULL); node; node = next) {
        next = dyna_lineage_next(lineage, node);
        if (can_forget(lineage, node, now_ms)) forget(lineage, node);
    }
    lineage->listing++;
    return DYNA_OK;
}

bool dyna_lineage_is_drained(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (node, lineage)
        if (node->state != DYNA_SHARD_DONE) return false;
    return true;
}

bool dyna_lineage_expects_more(const dyna_lineage_t *lineage) {
    DYNA_EACH_SHARD_NODE (node, lineage)
        if (lacks_parent(node) || (node->state == DYNA_SHARD_DONE && is_leaf(node))) return true;
    return lineage->table.count == 0;
}

void dyna_lineage_write(const dyna_lineage_t *lineage, dyna_buf_t *checkpoint) {
    DYNA_EACH_SHARD_NODE (node, lineage) {
        /* A child that was listed a moment ago has not been started yet, so it cannot stand for its parent.
         */
        bool implied = false;
        for (dyna_link_t *link = node->children.next; link != &node->children; link = link->next)
            implied |= child_at(link)->state != DYNA_SHARD_WAITING;
        if (node->state == DYNA_SHARD_ACTIVE || (node->state == DYNA_SHARD_DONE && !implied))
            dyna_checkpoint_add(checkpoint, dyna_s(node->id), &node->position);
    }
}
