/* A stream reader. reader.c holds the task and delivers pages; listing.c finds the stream and its shards;
 * shard.c reads them. Each event ends in dyna_stream_reader_go_on or dyna_stream_reader_end, after which the
 * reader may be gone. All of it runs on the loop's thread.
 *
 * The states of a reader:
 *   listing   It finds the stream and lists its shards for the first time.
 *   joining   It has `begun`, and fixes a position in each of its first shards. Nothing is delivered yet.
 *   reading   It has `joined`, and requests and delivers pages.
 *   paused    The user has paused it. Free slots are still filled, and a failure is kept for later.
 *   ended     It was stopped, has failed, or is `drained`: no record can follow. */
#pragma once

#include "codec/streams/changes.h"
#include "codec/streams/lineage.h"
#include "loop/request/request.h"

/* A run of transient failures. Zeroed is none. */
typedef struct {
    unsigned failures;
    uint64_t began_ms;
} dyna_outage_t;

/* A shard of the lineage, with what it takes to read it. While it is being read it is in one of these states:
 * waiting for a slot (in `ready` or `parked`), holding a slot, or waiting for its alarm. */
typedef struct {
    dyna_shard_node_t node;
    struct dyna_stream_reader *reader; /* set while it is being read */
    dyna_alarm_t alarm;
    dyna_buf_t iterator; /* empty: one must be asked for */
    dyna_outage_t outage;
    void *span;
    unsigned expiries; /* of iterators, since the last page */
    bool holds_up_joining;
    /* What a worker of a group works out its lag from. A time is that of a page's last record, or 0. */
    int64_t arrived_time_ms; /* of the page that waits to be delivered */
    struct {
        int64_t time_ms;
        bool left_more, had_changes;
    } last_page; /* that was committed */
} dyna_shard_reader_t;

static inline dyna_shard_reader_t *dyna_shard_reader_of(dyna_shard_node_t *node) {
    return DYNA_CONTAINER(node, dyna_shard_reader_t, node);
}

/* The right to have one request under way, and then to hold its page until that is delivered. The number of
 * these bounds a reader's memory. */
typedef struct {
    dyna_request_t request;
    dyna_link_t link;
    dyna_shard_reader_t *shard; /* NULL while it is free */
    dyna_arena_t *memory;       /* a reference, while it holds a page */
    dyna_change_list_t changes;
    const char *mismatch;    /* the message that ends the read after this page */
    bool ends_shard, behind; /* the second: more records are probably waiting */
    uint64_t wait_ms;        /* before the shard's next request */
} dyna_page_slot_t;

typedef struct dyna_stream_reader {
    dyna_task_t task;
    dyna_stream_opts_t opts; /* with defaults, and its strings in the task's arena */
    dyna_change_reader_t decoder;
    dyna_str_t table;               /* unset if the stream was named by its ARN alone */
    dyna_str_t arn, checkpoint_arn; /* the second is unset without a checkpoint */
    dyna_lineage_t lineage;
    struct dyna_group *group; /* NULL unless it is a worker of one; see group.h */

    dyna_request_t listing;
    char listed_up_to[DYNA_MAX_SHARD_ID + 1]; /* empty between listings */
    char lookup[DYNA_MAX_SHARD_ID + 1];       /* a shard whose children are to be asked for by name */
    bool looking_up, listing_is_long;
    int64_t latest_ms; /* no record that is written after the last listing has an earlier time */
    uint64_t listed_at, shard_ended_at;
    dyna_outage_t listing_outage;

    dyna_page_slot_t *slots;
    dyna_link_t free_slots, full_slots;
    dyna_link_t ready;  /* shards that wait for a slot */
    dyna_link_t parked; /* shards that wait for the others to join */
    size_t joining;     /* the number of shards that have yet to join */
    int64_t joined_ms;
    bool begun, joined, paused, drained;
    bool lost_page;       /* memory ran out between moving past a page and delivering it */
    dyna_fault_t failure; /* ends the read once it is no longer paused */
} dyna_stream_reader_t;

/* After DYNA_OK, delivers and requests what it can; otherwise ends the read with the last error. */
void dyna_stream_reader_go_on(dyna_stream_reader_t *reader, dyna_code_t code);
/* A paused read keeps its error until it is resumed. */
void dyna_stream_reader_end(dyna_stream_reader_t *reader, const dyna_error_t *error);

/* Delivers the last page, with `failure` if that is set. */
void dyna_stream_reader_finish(dyna_stream_reader_t *reader);

/* Whether a failure is one to ride out, and if so for how long to wait. */
bool dyna_stream_reader_rides_out(dyna_stream_reader_t *reader, dyna_outage_t *outage,
                                  const dyna_error_t *error, uint64_t *wait_ms);
void dyna_stream_reader_recovered(dyna_stream_reader_t *reader, dyna_outage_t *outage);

/* Milliseconds on the loop's clock, and since 1970 on the service's as far as that is known. */
uint64_t dyna_stream_reader_ticks(const dyna_stream_reader_t *reader);
int64_t dyna_stream_reader_now_ms(const dyna_stream_reader_t *reader);

/* listing.c */
dyna_code_t dyna_listing_start(dyna_stream_reader_t *reader);
void dyna_listing_stop(dyna_stream_reader_t *reader);
/* Lists again soon, to find the children of `node`, or of some shard if that is NULL. */
void dyna_listing_shard_ended(dyna_stream_reader_t *reader, const dyna_shard_node_t *node);

/* shard.c */
void dyna_page_slot_init(dyna_stream_reader_t *reader, dyna_page_slot_t *slot);
/* Takes up the shards that have become active, and sends a request for each ready one while slots are free.
 */
dyna_code_t dyna_shards_request(dyna_stream_reader_t *reader);
/* Moves the slot's shard past its page, and frees the slot. The caller takes over `memory`. */
void dyna_page_slot_commit(dyna_stream_reader_t *reader, dyna_page_slot_t *slot);
/* Begins to read an active shard. */
void dyna_shard_open(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard);
/* Gives a shard that has just been opened an iterator that was at the latest record when it was made. */
void dyna_shard_use_latest(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard, dyna_str_t iterator);
/* Closes a shard while the read goes on, and drops its request or its undelivered page. */
void dyna_shard_drop(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard, dyna_code_t code);
/* Stops reading a shard, if it is being read. */
void dyna_shard_close(dyna_shard_reader_t *shard, dyna_code_t code);
