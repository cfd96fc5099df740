/* One shard in the hands of a worker: its lease, its reading, and the checkpoint that the lease stores.
 *
 * Its states, through which it only moves down:
 *   taking      The write that takes its lease is under way.
 *   confirming  It has the lease, but the item had no checkpoint. That is also how a finished shard looks
 *               once its item is deleted, so a scan begun after the take must show that it is still listed.
 *   reading     Its pages are requested and delivered.
 *   releasing   Its lease is being released, with the last checkpoint. */
#include "loop/ops/streams/group.h"

typedef enum { TAKING, CONFIRMING, READING, RELEASING } held_state_t;

typedef struct dyna_held_shard {
    dyna_shard_reader_t reading; /* its node is a copy, and in no lineage */
    dyna_group_t *group;
    dyna_group_shard_t *known; /* the lineage's node */
    dyna_lease_t *lease;       /* whose arena holds this struct */
    dyna_link_t link;
    held_state_t state;
    uint64_t began_ms;      /* on the loop's clock */
    uint64_t earlier_scans; /* begun before the lease was had */
    bool ended, is_wanted;  /* its last page is committed; another worker has asked for it */
    char checkpoint[DYNA_PROGRESS_TEXT_SIZE];
} held_t;

static held_t *held_at(dyna_link_t *link) { return DYNA_CONTAINER(link, held_t, link); }
static held_t *held_of(dyna_shard_reader_t *shard) { return DYNA_CONTAINER(shard, held_t, reading); }

static void stop_reading(held_t *held, dyna_code_t code) {
    if (held->state == READING) dyna_shard_drop(held->group->reader, &held->reading, code);
    if (held->group->in_hand == held) held->group->in_hand = NULL;
}

static void forget(held_t *held, dyna_code_t code) {
    stop_reading(held, code);
    held->known->held = NULL;
    held->known->node.pinned = false;
    dyna_unlink(&held->link);
    dyna_lease_close(held->lease);
}

static void release(held_t *held) {
    assert(held->state == CONFIRMING || held->state == READING);
    stop_reading(held, DYNA_OK);
    held->state = RELEASING;
    dyna_lease_give_up(held->lease);
}

/* ---- Reading ---- */

static void begin_reading(held_t *held, const dyna_progress_t *progress) {
    dyna_group_t *group = held->group;
    dyna_group_shard_t *known = held->known;
    dyna_shard_node_t *node = &held->reading.node;
    memcpy(node->id, known->node.id, sizeof node->id);
    memcpy(node->first_sequence,
           known->start.kind == DYNA_POSITION_AT ? known->start.sequence : known->node.first_sequence,
           sizeof node->first_sequence);
    node->state = DYNA_SHARD_ACTIVE;
    node->closed = known->node.closed;
    node->position = progress->kind ? dyna_shard_position_of(DYNA_POSITION_AFTER, dyna_s(progress->sequence))
                                    : known->start;
    node->may_be_trimmed = node->position.kind == DYNA_POSITION_OLDEST;
    node->parent = known->node.parent;
    dyna_shard_open(group->reader, &held->reading);
    node->parent = NULL;
    /* Only the worker that created the group's item has iterators that are older. Others go by the time. */
    if (node->position.kind == DYNA_POSITION_LATEST && known->latest_iterator.len &&
        dyna_lease_id_equal(&group->first_generation, &group->stored.generation))
        dyna_shard_use_latest(group->reader, &held->reading, known->latest_iterator);
    known->latest_iterator = dyna_s(NULL);
    held->state = READING;
}

dyna_lease_t *dyna_group_begin_page(dyna_group_t *group, dyna_shard_reader_t *shard) {
    held_t *held = held_of(shard);
    assert(held->state == READING && !group->in_hand);
    if (!dyna_lease_held(held->lease)) {
        release(held);
        return NULL;
    }
    group->in_hand = held;
    return held->lease;
}

void dyna_group_shard_ended(dyna_shard_reader_t *shard) {
    held_t *held = held_of(shard);
    held->ended = true;
    dyna_listing_shard_ended(held->group->reader, &held->known->node);
}

static void set_progress(held_t *held, const dyna_progress_t *progress) {
    held->known->handled = *progress;
    held->lease->checkpoint = dyna_progress_write(progress, held->checkpoint);
}

void dyna_group_page_handled(dyna_group_t *group) {
    held_t *held = group->in_hand;
    group->in_hand = NULL;
    if (!held) return;
    const dyna_shard_position_t *position = &held->reading.node.position;
    dyna_progress_t progress = {.generation = group->stored.generation};
    if (held->ended)
        progress.kind =
            position->kind == DYNA_POSITION_OLDEST ? DYNA_PROGRESS_FOUND_NOTHING : DYNA_PROGRESS_END;
    else if (position->kind == DYNA_POSITION_AFTER)
        progress.kind = DYNA_PROGRESS_PAST;
    memcpy(progress.sequence, position->sequence, sizeof progress.sequence);
    set_progress(held, &progress);
    if (held->ended || held->is_wanted)
        release(held);
    else if (held->reading.last_page.had_changes)
        dyna_lease_renew_soon(held->lease); /* otherwise the next renewal is soon enough, and costs nothing */
}

/* ---- The lease's events ---- */

static dyna_code_t take_lease(held_t *held, const dyna_lease_item_t *item) {
    dyna_group_t *group = held->group;
    dyna_progress_t progress;
    held->state = CONFIRMING;
    held->earlier_scans = group->scans;
    held->known->has_item = true;
    dyna_code_t code = dyna_progress_read(item->checkpoint, &progress);
    if (!dyna_lease_id_equal(&progress.generation, &group->stored.generation))
        progress.kind = DYNA_PROGRESS_NONE;
    if (code != DYNA_OK || group->leaving || dyna_progress_is_end(&progress))
        release(held);
    else if (progress.kind)
        begin_reading(held, &progress);
    else
        dyna_group_scan_soon(group);
    return code;
}

static void on_take(dyna_lease_t *lease, const dyna_error_t *error, const dyna_lease_item_t *item) {
    held_t *held = lease->host;
    dyna_group_t *group = held->group;
    if (lease->state == DYNA_LEASE_STATE_HELD) {
        dyna_group_go_on(group, take_lease(held, item));
        return;
    }
    forget(held, DYNA_OK);
    if (!error) dyna_group_scan_soon(group);
    if (error && !error->transient && !group->leaving)
        dyna_stream_reader_end(group->reader, error);
    else
        dyna_group_go_on(group, DYNA_OK);
}

static void on_lost(dyna_lease_t *lease) {
    held_t *held = lease->host;
    release(held);
    dyna_group_go_on(held->group, DYNA_OK);
}

static void on_released(dyna_lease_t *lease) {
    dyna_group_t *group = ((held_t *)lease->host)->group;
    forget(lease->host, DYNA_OK);
    dyna_group_scan_soon(group);
    dyna_group_go_on(group, DYNA_OK);
}

dyna_code_t dyna_held_take(dyna_group_t *group, dyna_group_shard_t *shard) {
    static const dyna_lease_events_t events = {on_take, on_lost, on_released};
    assert(!shard->held);
    dyna_shard_spec_t spec;
    dyna_shard_spec_init(&spec, &group->spec, shard->node.id);
    dyna_lease_t *lease = dyna_lease_new(&group->reader->task, &spec.spec, &events, NULL);
    if (!lease) return dyna_last_error()->code;
    held_t *held = dyna_arena_alloc(lease->arena, 1, sizeof *held);
    dyna_code_t code = held ? dyna_lease_take(lease, &shard->watch.rvn) : DYNA_E_NO_MEMORY;
    if (code != DYNA_OK) {
        dyna_lease_close(lease);
        return code;
    }
    *held = (held_t){
        .group = group, .known = shard, .lease = lease, .began_ms = dyna_stream_reader_ticks(group->reader)};
    lease->host = shard->held = held;
    shard->node.pinned = true;
    dyna_list_append(&group->held, &held->link);
    return DYNA_OK;
}

/* ---- All of a worker's shards ---- */

static void confirm(held_t *held) {
    const dyna_progress_t *handled = &held->known->handled;
    if (!held->known->readable) {
        release(held);
        return;
    }
    /* If the item was deleted under this worker, it need not go back to the shard's start. */
    held->lease->checkpoint = dyna_progress_write(handled, held->checkpoint);
    if (dyna_progress_is_end(handled))
        release(held);
    else
        begin_reading(held, handled);
}

static void review(held_t *held) {
    dyna_group_t *group = held->group;
    const dyna_group_shard_t *known = held->known;
    if (held->state == TAKING &&
        dyna_stream_reader_ticks(group->reader) - held->began_ms >= group->spec.lease_ms / 3) {
        forget(held, DYNA_OK);
    } else if (held->state == CONFIRMING && group->scans > held->earlier_scans) {
        confirm(held);
    } else if (held->state == READING) {
        held->reading.node.closed |= known->node.closed;
        held->is_wanted =
            known->action == DYNA_SHARD_YIELD && dyna_lease_id_equal(&known->owner, &held->lease->owner);
        if (!known->readable || (held->is_wanted && group->in_hand != held)) release(held);
    }
}

void dyna_held_review(dyna_group_t *group) {
    for (dyna_link_t *next, *link = group->held.next; link != &group->held; link = next) {
        next = link->next;
        review(held_at(link));
    }
}

void dyna_held_release_all(dyna_group_t *group, bool drop_takes) {
    for (dyna_link_t *next, *link = group->held.next; link != &group->held; link = next) {
        next = link->next;
        held_t *held = held_at(link);
        if (held->state == CONFIRMING || held->state == READING)
            release(held);
        else if (held->state == TAKING && drop_takes)
            forget(held, DYNA_OK);
    }
}

void dyna_held_close_all(dyna_group_t *group, dyna_code_t code) {
    while (!dyna_list_empty(&group->held)) forget(held_at(group->held.next), code);
}

bool dyna_held_await_reply(const dyna_group_t *group) {
    for (dyna_link_t *link = group->held.next; link != &group->held; link = link->next)
        if (held_at(link)->lease->request.flight) return true;
    return false;
}

/* The time of the oldest record that is known to be waiting, or 0. */
static int64_t waiting_since(const held_t *held) {
    const dyna_shard_reader_t *reading = &held->reading;
    if (held->group->in_hand == held && reading->last_page.time_ms) return reading->last_page.time_ms;
    if (reading->arrived_time_ms) return reading->arrived_time_ms;
    return reading->last_page.left_more ? reading->last_page.time_ms : 0;
}

bool dyna_held_report(const dyna_group_t *group, dyna_group_report_t *report) {
    int64_t now_ms = dyna_stream_reader_now_ms(group->reader);
    bool starting = false;
    for (dyna_link_t *link = group->held.next; link != &group->held; link = link->next) {
        const held_t *held = held_at(link);
        starting |= held->state < READING;
        if (held->state != READING) continue;
        report->shards_held++;
        int64_t since_ms = waiting_since(held);
        if (since_ms && now_ms - since_ms > (int64_t)report->lag_ms)
            report->lag_ms = (uint64_t)(now_ms - since_ms);
    }
    return starting;
}
