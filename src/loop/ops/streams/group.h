/* A stream reader as one worker of a group. Its lineage then only says which shards the group may read, and
 * it reads those whose lease it holds. group.c runs the rounds in which it coordinates with the others,
 * group_scan.c reads the group's items, and group_shard.c holds one shard. For the loop's thread.
 *
 * The states of a worker, which has one request of its own under way at most:
 *   waiting   For the first listing, or for the next round.
 *   scanning  It reads all the group's items.
 *   founding  The group has no item and starts at the latest, so it asks for an iterator on each shard.
 *   storing   The shards that may be read have changed, and it writes the group's item. Then it scans again.
 *   tidying   It has begun to take shards, and now asks for others and deletes the items of finished ones.
 *   leaving   The read has ended, and its last page waits until every lease is released. */
#pragma once

#include "codec/streams/group_plan.h"
#include "loop/ops/lease/lease.h"
#include "loop/ops/streams/reader.h"

typedef struct dyna_group {
    dyna_stream_reader_t *reader;
    const char *name;
    dyna_lease_spec_t spec; /* with the key of the group's item, once the stream is known */
    dyna_lease_id_t worker;
    dyna_request_t request;
    dyna_alarm_t alarm; /* for the next round, or the limit on `request` */
    dyna_outage_t outage;

    dyna_group_item_t stored; /* as last scanned; its text is in `stored_text` */
    dyna_buf_t stored_text;
    dyna_lease_id_t first_generation; /* of the item that this worker tried to create */
    dyna_group_shard_t *iterator_for; /* while founding; no shard is forgotten before the item exists */
    uint64_t scans;                   /* begun so far */
    bool found_in_scan;               /* the scan under way has met the group's item */
    uint64_t awaited_revision;        /* the last one for whose missing children it has listed */
    int64_t listed_ms;                /* when the last listing ended; 0 before the first */
    bool stream_is_off, has_balanced, leaving;
    bool in_round, scan_again; /* the second: as soon as this round is over */
    unsigned writes_left;      /* in this round */
    uint64_t next_round_ms;    /* the wait after this round */

    dyna_link_t held;                /* its dyna_held_shard_t */
    struct dyna_held_shard *in_hand; /* the one whose page is with the user */

    uint64_t blocked_ms;        /* spent in the user's callback since the worker last caught up */
    dyna_alarm_t catching_up;   /* no page is delivered while this is set */
    uint64_t catch_up_until_ms; /* on the loop's clock */
} dyna_group_t;

/* ---- For the reader ---- */

/* Checks the options, and gives the reader a group if they name one. Any thread that may call verbs. */
dyna_code_t dyna_group_prepare(dyna_stream_reader_t *reader);
/* In place of what a single reader does after each whole listing. */
dyna_code_t dyna_group_listed(dyna_group_t *group, bool stream_is_off);
/* Whether it has tried to take its first shards, and reads those that it got. */
bool dyna_group_has_joined(const dyna_group_t *group);
/* Stops all reading, releases the leases, and then calls dyna_stream_reader_finish. */
void dyna_group_leave(dyna_group_t *group);
/* Forgets the leases, without a request. NULL is ignored. */
void dyna_group_close(dyna_group_t *group, dyna_code_t code);

/* The lease under which a page of the shard is delivered. NULL, with the shard and its page dropped, if that
 * has ended. */
dyna_lease_t *dyna_group_begin_page(dyna_group_t *group, dyna_shard_reader_t *shard);
/* The user's callback has taken that long over a page. If such times add up to a part of a lease, pages are
 * held back until the worker has caught up on its renewals. */
void dyna_group_note_blocked(dyna_group_t *group, uint64_t blocked_ms);
/* The page last begun has been handled, if its shard is still held. */
void dyna_group_page_handled(dyna_group_t *group);
/* The page being committed is the shard's last. */
void dyna_group_shard_ended(dyna_shard_reader_t *shard);

/* ---- Between the group's files ---- */

typedef void (*dyna_group_reply_cb)(dyna_request_t *request, const dyna_reply_t *reply);

static inline dyna_group_t *dyna_group_of(dyna_request_t *request) {
    return DYNA_CONTAINER(request, dyna_group_t, request);
}

/* Sends the body of the group's request. */
dyna_code_t dyna_group_send(dyna_group_t *group, const char *operation, dyna_effect_t effect,
                            dyna_group_reply_cb on_reply);
/* Ends the round after a failure, and the read unless that is one to ride out. */
void dyna_group_failed(dyna_group_t *group, const dyna_error_t *error);
void dyna_group_scan_soon(dyna_group_t *group);
/* A lease is gone, or has begun: lets the reader go on, or end if it was the last one of a leaving worker. */
void dyna_group_go_on(dyna_group_t *group, dyna_code_t code);

dyna_code_t dyna_group_scan(dyna_group_t *group);
/* group_scan.c calls this when it has read every item. */
dyna_code_t dyna_group_scanned(dyna_group_t *group);

dyna_code_t dyna_held_take(dyna_group_t *group, dyna_group_shard_t *shard);
/* Acts on what a scan has shown about each shard that is held. */
void dyna_held_review(dyna_group_t *group);
/* Releases every lease, and drops those that are still being taken if `drop_takes`. */
void dyna_held_release_all(dyna_group_t *group, bool drop_takes);
void dyna_held_close_all(dyna_group_t *group, dyna_code_t code);
/* Whether a request on any of the leases is under way. */
bool dyna_held_await_reply(const dyna_group_t *group);
/* Fills `shards_held` and `lag_ms`, and tells whether any lease has yet to begin reading. */
bool dyna_held_report(const dyna_group_t *group, dyna_group_report_t *report);
