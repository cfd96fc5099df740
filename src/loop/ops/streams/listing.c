/* Finding a table's stream, and listing its shards for as long as it is read. */
#include "codec/admin/admin.h"
#include "codec/streams/bodies.h"
#include "loop/ops/streams/group.h"
#include "loop/request/reply.h"

#include <dynaloop/client.h>

/* A reader takes at most half of the ten descriptions a second that the service allows. */
enum { PACE_MS = 200 };

/* How often shards are listed, in poll intervals. */
enum {
    AWAIT_CHILD_FOR = 300, /* for this long after a shard's end, every poll while its child is missing */
    FREQUENT_FOR = 60,     /* for this long after a shard's end, others may end too, so */
    FREQUENT_EVERY = 5,    /* listings come this often, */
    IDLE_EVERY = 30        /* and otherwise this often */
};

/* A record's time may be rounded down to the minute, and the service accepts a clock that is five minutes
 * off. */
enum { ROUNDING_MS = 60 * 1000, SKEW_MS = 5 * 60 * 1000 };

/* The least time between two listings. A fake in this process has no limit to respect. */
static uint64_t pace(const dyna_stream_reader_t *reader) {
    bool unlimited = dyna_client_options(reader->task.client)->transport != NULL;
    return unlimited && reader->opts.poll_ms < PACE_MS ? reader->opts.poll_ms : PACE_MS;
}

static dyna_code_t send_listing(dyna_stream_reader_t *reader) {
    /* A long listing is slow, so a shard that has ended is asked about between its pages. */
    reader->looking_up = reader->lookup[0] != '\0';
    dyna_describe_stream_body(&reader->listing.body, reader->arn,
                              dyna_s(reader->looking_up ? "" : reader->listed_up_to), dyna_s(reader->lookup));
    reader->lookup[0] = '\0';
    reader->listed_at = dyna_stream_reader_ticks(reader);
    return dyna_request_send(&reader->listing);
}

static void on_due(dyna_task_t *task) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)task;
    dyna_stream_reader_go_on(reader, send_listing(reader));
}

static void list_after(dyna_stream_reader_t *reader, uint64_t wait_ms) {
    uint64_t now = dyna_stream_reader_ticks(reader);
    uint64_t earliest = reader->listed_at + pace(reader);
    dyna_task_wait(&reader->task, now + wait_ms < earliest ? earliest - now : wait_ms, on_due);
}

void dyna_listing_shard_ended(dyna_stream_reader_t *reader, const dyna_shard_node_t *node) {
    reader->shard_ended_at = dyna_stream_reader_ticks(reader);
    reader->drained = reader->opts.shard_id != NULL;
    if (reader->drained) return;
    /* Children that are known while their parent is not would hide from a group which shards it has read. */
    if (reader->listing_is_long && node && dyna_list_empty(&node->children) &&
        (!reader->group || node->listing))
        memcpy(reader->lookup, node->id, sizeof reader->lookup);
    if (!reader->listing.flight && !reader->listing_outage.failures) list_after(reader, 0);
}

void dyna_listing_stop(dyna_stream_reader_t *reader) {
    dyna_request_drop(&reader->listing);
    dyna_alarm_stop(dyna_client_alarms(reader->task.client), &reader->task.wait);
}

static uint64_t listing_interval(const dyna_stream_reader_t *reader) {
    uint64_t poll = reader->opts.poll_ms;
    uint64_t since_shard_end = dyna_stream_reader_ticks(reader) - reader->shard_ended_at;
    if (reader->lookup[0]) return pace(reader);
    if ((since_shard_end < AWAIT_CHILD_FOR * poll || !reader->lineage.table.count) &&
        dyna_lineage_expects_more(&reader->lineage))
        return poll;
    return poll * (since_shard_end < FREQUENT_FOR * poll ? FREQUENT_EVERY : IDLE_EVERY);
}

static dyna_code_t begin_one_shard(dyna_stream_reader_t *reader) {
    const dyna_stream_opts_t *opts = &reader->opts;
    dyna_lineage_t *lineage = &reader->lineage;
    dyna_shard_node_t *node = dyna_lineage_get(lineage, dyna_s(opts->shard_id));
    if (!node) return DYNA_E_NO_MEMORY;
    reader->drained = node->state == DYNA_SHARD_DONE;
    if (node->from_checkpoint) return DYNA_OK;
    if (!node->listing)
        return dyna_fail(DYNA_E_RESOURCE_NOT_FOUND, "the stream has no shard %s, or it has been trimmed",
                         node->id);
    if (opts->from == DYNA_FROM_OLDEST)
        dyna_lineage_begin_oldest_of(lineage, node);
    else if (opts->from == DYNA_FROM_LATEST)
        dyna_lineage_begin_latest_of(lineage, node, reader->latest_ms);
    else
        dyna_lineage_set_position(lineage, node,
                                  dyna_shard_position_of(opts->from == DYNA_FROM_AT_SEQUENCE
                                                             ? DYNA_POSITION_AT
                                                             : DYNA_POSITION_AFTER,
                                                         dyna_s(opts->sequence_number)));
    return DYNA_OK;
}

static void begin_all_shards(dyna_stream_reader_t *reader) {
    if (reader->checkpoint_arn.ptr)
        dyna_lineage_begin_at_checkpoint(&reader->lineage, dyna_stream_reader_now_ms(reader));
    else if (reader->opts.from == DYNA_FROM_LATEST)
        dyna_lineage_begin_at_latest(&reader->lineage, reader->latest_ms);
    else
        dyna_lineage_begin_at_oldest(&reader->lineage);
    reader->shard_ended_at = dyna_stream_reader_ticks(reader);
}

static dyna_code_t end_listing(dyna_stream_reader_t *reader, bool stream_is_off) {
    bool first = !reader->begun;
    reader->begun = true;
    if (reader->opts.shard_id) return begin_one_shard(reader);
    if (reader->group) {
        DYNA_TRY(dyna_group_listed(reader->group, stream_is_off));
        list_after(reader, listing_interval(reader));
        return DYNA_OK;
    }
    if (first) begin_all_shards(reader);
    dyna_lineage_advance(&reader->lineage, dyna_stream_reader_now_ms(reader));
    DYNA_TRY(dyna_lineage_end_listing(&reader->lineage, stream_is_off, dyna_stream_reader_now_ms(reader)));
    reader->drained = stream_is_off && dyna_lineage_is_drained(&reader->lineage);
    list_after(reader, listing_interval(reader));
    return DYNA_OK;
}

static dyna_code_t take_page(dyna_stream_reader_t *reader, dyna_node_t reply) {
    dyna_stream_result_t stream;
    dyna_node_t shards;
    dyna_str_t after;
    DYNA_TRY(dyna_stream_page_read(reply, dyna_s(reader->looking_up ? "" : reader->listed_up_to), &stream,
                                   &shards, &after));
    if ((reader->decoder.entity || reader->decoder.collection) && stream.view != DYNA_VIEW_NEW_AND_OLD_IMAGES)
        return dyna_fail(DYNA_E_TABLE_DRIFT,
                         "typed changes need the stream view NEW_AND_OLD_IMAGES, but it is %s",
                         dyna_view_names[stream.view]);
    DYNA_EACH_ELEMENT (object, shards) {
        dyna_shard_t shard;
        DYNA_TRY(dyna_shard_read(object, &shard));
        if (reader->opts.shard_id && !dyna_str_equal(shard.id, dyna_s(reader->opts.shard_id))) continue;
        if (reader->opts.shard_id) shard.parent_id = dyna_s(NULL);
        DYNA_TRY(dyna_lineage_add(&reader->lineage, &shard, dyna_stream_reader_now_ms(reader)));
    }
    if (!reader->looking_up) {
        reader->listing_is_long = after.len || reader->listed_up_to[0];
        dyna_fault_text(reader->listed_up_to, sizeof reader->listed_up_to, after.len ? after : dyna_s(""));
        if (!after.len) return end_listing(reader, stream.status == DYNA_STREAM_DISABLED);
    }
    if (reader->looking_up && reader->group) dyna_group_scan_soon(reader->group);
    if (reader->begun && !reader->group)
        dyna_lineage_advance(&reader->lineage, dyna_stream_reader_now_ms(reader));
    list_after(reader, pace(reader));
    return DYNA_OK;
}

static int64_t earliest_record_time(const dyna_stream_reader_t *reader, const dyna_reply_t *reply) {
    int64_t now_ms;
    if (!dyna_header_date(reply->date, &now_ms)) now_ms = dyna_stream_reader_now_ms(reader) - SKEW_MS;
    return now_ms - ROUNDING_MS;
}

static void on_listing(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)request->task;
    uint64_t wait_ms;
    if (!reply->fault) {
        dyna_stream_reader_recovered(reader, &reader->listing_outage);
        reader->latest_ms = earliest_record_time(reader, reply);
        dyna_stream_reader_go_on(reader, take_page(reader, reply->json));
    } else if (reader->begun && dyna_stream_reader_rides_out(reader, &reader->listing_outage,
                                                             &reply->fault->error, &wait_ms)) {
        list_after(reader, wait_ms);
    } else {
        if (reply->fault->error.code == DYNA_E_RESOURCE_NOT_FOUND &&
            (reader->begun || reader->checkpoint_arn.ptr))
            dyna_fault_reword(reply->fault, DYNA_E_STREAM_GAP,
                              "records may have been lost: the stream is gone (%s)", reply->fault->message);
        dyna_stream_reader_end(reader, &reply->fault->error);
    }
}

/* The ARN of its table. */
static dyna_str_t without_label(dyna_str_t arn) {
    const char *label = strstr(arn.ptr, "/stream/");
    return label ? dyna_sn(arn.ptr, (size_t)(label - arn.ptr)) : arn;
}

static dyna_code_t list_shards(dyna_stream_reader_t *reader) {
    dyna_str_t stored = reader->checkpoint_arn;
    if (stored.ptr && !dyna_str_equal(without_label(stored), without_label(reader->arn)))
        return dyna_fail(DYNA_E_TOKEN, "the checkpoint belongs to another table: %s", stored.ptr);
    if (stored.ptr && !dyna_str_equal(stored, reader->arn))
        return dyna_fail(DYNA_E_STREAM_GAP,
                         "records may have been lost: the checkpoint belongs to %s, and the table has had "
                         "its stream turned off or has been made anew",
                         stored.ptr);
    dyna_request_init(&reader->listing, &reader->task, dyna_s("DescribeStream"), on_listing);
    reader->listing.streams = true;
    return send_listing(reader);
}

static dyna_code_t take_table(dyna_stream_reader_t *reader, dyna_node_t reply) {
    dyna_node_t table = dyna_node_get(reply, "Table");
    dyna_str_t arn = dyna_node_str(dyna_node_get(table, "LatestStreamArn"));
    if (!arn.len || dyna_node_kind(dyna_node_get(dyna_node_get(table, "StreamSpecification"),
                                                 "StreamEnabled")) != DYNA_NODE_TRUE)
        return dyna_fail(DYNA_E_RESOURCE_NOT_FOUND, "the stream of table %s is off", reader->table.ptr);
    if (!dyna_is_stream_arn(arn))
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid LatestStreamArn");
    reader->arn = dyna_arena_str(reader->task.arena, arn);
    return reader->arn.ptr ? list_shards(reader) : DYNA_E_NO_MEMORY;
}

static void on_table(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)request->task;
    if (reply->fault)
        dyna_stream_reader_end(reader, &reply->fault->error);
    else
        dyna_stream_reader_go_on(reader, take_table(reader, reply->json));
}

dyna_code_t dyna_listing_start(dyna_stream_reader_t *reader) {
    reader->listing.table = reader->table;
    if (reader->arn.ptr) return list_shards(reader);
    dyna_request_init(&reader->listing, &reader->task, dyna_s("DescribeTable"), on_table);
    DYNA_TRY(dyna_table_name_body(&reader->listing.body, reader->table.ptr));
    return dyna_request_send(&reader->listing);
}
