/* Reading shards: iterators, pages, and what to do when either fails. */
#include "codec/streams/bodies.h"
#include "loop/ops/streams/group.h"
#include "loop/telemetry.h"

#include <dynaloop/client.h>

enum {
    SURELY_KEPT_MS = 23 * 60 * 60 * 1000,
    FIRST_PAGE_GRACE_MS = 5 * 60 * 1000,
    MAX_EXPIRIES = 5,        /* of new iterators in a row */
    LARGE_REPLY = 512 << 10, /* more is probably waiting */
    BUSY_POLLS = 4,          /* in one poll interval, on a shard that is not idle */
};

static const char span_name[] = "DynamoDB Streams.ReadShard";

void dyna_shard_open(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard) {
    assert(!shard->reader && shard->node.state == DYNA_SHARD_ACTIVE);
    shard->reader = reader;
    shard->iterator.pool = reader->task.pool;
    shard->holds_up_joining = !reader->joined;
    reader->joining += shard->holds_up_joining;
    dyna_list_append(&reader->ready, &shard->node.queue);
    dyna_count(reader->task.client, DYNA_COUNTER_SHARDS, 1);
    const dyna_hooks_t *hooks = &dyna_client_options(reader->task.client)->hooks;
    if (!hooks->shard_start) return;
    const dyna_span_attribute_t attributes[] = {
        {.name = "aws.dynamodb.stream_arn", .text = reader->arn.ptr},
        {.name = "aws.dynamodb.shard_id", .text = shard->node.id},
        {.name = "aws.dynamodb.parent_shard_id", .text = shard->node.parent ? shard->node.parent->id : NULL},
    };
    dyna_span_t span = {.name = span_name,
                        .parent = reader->opts.call.trace,
                        .attributes = attributes,
                        .attribute_count = DYNA_COUNT(attributes) - !shard->node.parent};
    shard->span = hooks->shard_start(&span, hooks->ctx);
}

void dyna_shard_close(dyna_shard_reader_t *shard, dyna_code_t code) {
    const dyna_stream_reader_t *reader = shard->reader;
    if (!reader) return;
    shard->reader = NULL;
    dyna_alarm_stop(dyna_client_alarms(reader->task.client), &shard->alarm);
    dyna_buf_free(&shard->iterator);
    dyna_count(reader->task.client, DYNA_COUNTER_SHARDS, -1);
    const dyna_hooks_t *hooks = &dyna_client_options(reader->task.client)->hooks;
    if (hooks->shard_end)
        hooks->shard_end(&(dyna_span_t){.name = span_name, .parent = reader->opts.call.trace, .code = code},
                         shard->span, hooks->ctx);
}

static void free_slot(dyna_stream_reader_t *reader, dyna_page_slot_t *slot) {
    slot->shard = NULL;
    dyna_list_append(&reader->free_slots, &slot->link);
}

static void on_wait_over(dyna_alarm_t *alarm) {
    dyna_shard_reader_t *shard = DYNA_CONTAINER(alarm, dyna_shard_reader_t, alarm);
    dyna_list_append(&shard->reader->ready, &shard->node.queue);
    dyna_stream_reader_go_on(shard->reader, DYNA_OK);
}

static void queue_for_slot(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard) {
    dyna_list_append(reader->joined || shard->holds_up_joining ? &reader->ready : &reader->parked,
                     &shard->node.queue);
}

/* Frees the slot, and has its shard ask again after `wait_ms`. */
static void ask_again(dyna_stream_reader_t *reader, dyna_page_slot_t *slot, uint64_t wait_ms) {
    dyna_shard_reader_t *shard = slot->shard;
    free_slot(reader, slot);
    if (wait_ms)
        dyna_alarm_set(dyna_client_alarms(reader->task.client), &shard->alarm, wait_ms, on_wait_over);
    else
        queue_for_slot(reader, shard);
}

static void join(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard) {
    reader->joining -= shard->holds_up_joining;
    shard->holds_up_joining = shard->node.needs_peek = false;
}

void dyna_shard_drop(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard, dyna_code_t code) {
    for (dyna_page_slot_t *slot = reader->slots; slot < reader->slots + reader->opts.max_pages; slot++) {
        if (slot->shard != shard) continue;
        dyna_request_drop(&slot->request);
        dyna_arena_free(slot->memory);
        slot->memory = NULL;
        dyna_unlink(&slot->link);
        free_slot(reader, slot);
    }
    dyna_unlink(&shard->node.queue);
    join(reader, shard);
    dyna_shard_close(shard, code);
}

static dyna_code_t keep_iterator(dyna_shard_reader_t *shard, dyna_str_t iterator) {
    shard->iterator.len = 0;
    dyna_buf_str(&shard->iterator, iterator);
    return dyna_buf_check(&shard->iterator);
}

void dyna_shard_use_latest(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard, dyna_str_t iterator) {
    assert(shard->reader && !shard->iterator.len && shard->node.position.kind == DYNA_POSITION_LATEST);
    shard->node.at_latest = keep_iterator(shard, iterator) == DYNA_OK;
    if (!shard->node.at_latest) return;
    join(reader, shard);
    dyna_unlink(&shard->node.queue);
    queue_for_slot(reader, shard);
}

static dyna_code_t take_iterator(dyna_stream_reader_t *reader, dyna_page_slot_t *slot, dyna_node_t reply) {
    dyna_str_t iterator;
    DYNA_TRY(dyna_shard_iterator_read(reply, &iterator));
    DYNA_TRY(keep_iterator(slot->shard, iterator));
    if (!slot->shard->node.needs_peek) join(reader, slot->shard);
    ask_again(reader, slot, 0);
    return DYNA_OK;
}

static dyna_code_t check_sequence(dyna_str_t sequence) {
    return !sequence.ptr || dyna_is_sequence(sequence)
               ? DYNA_OK
               : dyna_fail(DYNA_E_BAD_REPLY, "a stream record has no valid SequenceNumber");
}

static void end_shard(dyna_stream_reader_t *reader, dyna_page_slot_t *slot) {
    dyna_shard_reader_t *shard = slot->shard;
    free_slot(reader, slot);
    dyna_shard_close(shard, DYNA_OK);
    dyna_log(reader->task.client, DYNA_LOG_DEBUG, "stream.shard_ended", "shard %s has been read to its end",
             shard->node.id);
    if (reader->group) {
        dyna_group_shard_ended(shard);
        return;
    }
    dyna_lineage_finish(&reader->lineage, &shard->node);
    dyna_listing_shard_ended(reader, &shard->node);
}

/* Pins "the oldest record" to a number before any checkpoint is given out, so that its loss would be seen. It
 * can lie behind empty pages, or in a descendant. */
static dyna_code_t take_peek(dyna_stream_reader_t *reader, dyna_page_slot_t *slot, dyna_node_t records,
                             dyna_str_t next) {
    dyna_shard_reader_t *shard = slot->shard;
    dyna_node_t first =
        dyna_node_count(records) ? dyna_node_enter(records, DYNA_NODE_ARRAY) : (dyna_node_t){0};
    dyna_str_t sequence = dyna_node_str(dyna_node_get(dyna_node_get(first, "dynamodb"), "SequenceNumber"));
    DYNA_TRY(check_sequence(sequence));
    if (sequence.ptr) {
        shard->node.position = dyna_shard_position_of(DYNA_POSITION_AT, sequence);
    } else if (!next.len) {
        end_shard(reader, slot);
        join(reader, shard);
        return DYNA_OK;
    } else if (shard->node.closed && shard->node.position.kind == DYNA_POSITION_OLDEST) {
        ask_again(reader, slot, reader->opts.poll_ms / BUSY_POLLS);
        return keep_iterator(shard, next);
    }
    /* In a shard that was empty, whatever is trimmed later was written after the reader joined. */
    shard->node.may_be_trimmed = sequence.ptr != NULL;
    join(reader, shard);
    ask_again(reader, slot, 0);
    return DYNA_OK;
}

static dyna_code_t decode(dyna_stream_reader_t *reader, dyna_page_slot_t *slot, dyna_node_t records,
                          dyna_arena_t *arena) {
    const dyna_shard_reader_t *shard = slot->shard;
    dyna_change_reader_t decoder = reader->decoder;
    decoder.shard_id = dyna_s(shard->node.id);
    if (shard->node.position.kind == DYNA_POSITION_LATEST && !shard->node.at_latest)
        decoder.not_before_ms = shard->node.position.since_ms;
    dyna_code_t code = dyna_changes_read(&decoder, records, arena, &slot->changes);
    if (code != DYNA_OK && code != DYNA_E_MAPPING) return code;
    slot->mismatch =
        code == DYNA_OK
            ? NULL
            : dyna_arena_printf(arena, "shard %s: %s", shard->node.id, dyna_last_error()->message).ptr;
    if (code != DYNA_OK && !slot->mismatch) return DYNA_E_NO_MEMORY;
    return check_sequence(slot->changes.last_sequence);
}

static dyna_code_t take_records(dyna_stream_reader_t *reader, dyna_page_slot_t *slot,
                                const dyna_reply_t *reply) {
    dyna_shard_reader_t *shard = slot->shard;
    dyna_node_t records = dyna_node_get(reply->json, "Records");
    if (dyna_node_kind(records) != DYNA_NODE_ARRAY)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no Records");
    shard->expiries = 0;
    dyna_stream_reader_recovered(reader, &shard->outage);
    dyna_str_t next = dyna_node_str(dyna_node_get(reply->json, "NextShardIterator"));
    if (shard->node.needs_peek) return take_peek(reader, slot, records, next);

    DYNA_TRY(decode(reader, slot, records, reply->arena));
    DYNA_TRY(keep_iterator(shard, next));
    size_t count = dyna_node_count(records);
    if (count || !shard->node.closed) shard->node.may_be_trimmed = false;
    slot->behind = count >= reader->opts.page_size || reply->body.len >= LARGE_REPLY;
    slot->wait_ms = slot->behind ? 0
                    : count > slot->changes.group_records || shard->node.closed
                        ? reader->opts.poll_ms / BUSY_POLLS
                        : reader->opts.poll_ms;
    dyna_timestamp_t time = slot->changes.last_time;
    shard->arrived_time_ms = time.set ? dyna_timestamp_to_unix_ms(time) : 0;
    if (!count) shard->last_page.left_more = false;
    slot->ends_shard = !next.len && !slot->mismatch;
    if (slot->changes.records || slot->ends_shard || slot->mismatch) {
        slot->memory = dyna_arena_ref(reply->arena);
        dyna_list_append(&reader->full_slots, &slot->link);
    } else {
        ask_again(reader, slot, slot->wait_ms);
    }
    return DYNA_OK;
}

void dyna_page_slot_commit(dyna_stream_reader_t *reader, dyna_page_slot_t *slot) {
    dyna_client_t *client = reader->task.client;
    dyna_shard_reader_t *shard = slot->shard;
    dyna_unlink(&slot->link);
    slot->memory = NULL;
    shard->last_page.time_ms = shard->arrived_time_ms;
    shard->last_page.left_more = slot->behind;
    shard->last_page.had_changes = slot->changes.count > 0;
    shard->arrived_time_ms = 0;
    dyna_count(client, DYNA_COUNTER_STREAM_RECORDS, (int64_t)slot->changes.records);
    dyna_count(client, DYNA_COUNTER_SKIPPED_ITEMS, (int64_t)slot->changes.mismatches);
    if (slot->changes.records)
        shard->node.position = dyna_shard_position_of(DYNA_POSITION_AFTER, slot->changes.last_sequence);
    if (slot->ends_shard)
        end_shard(reader, slot);
    else
        ask_again(reader, slot, slot->wait_ms);
}

/* On a stream that is older than a day, the oldest record is always about to be trimmed. Until a shard that
 * starts there has given its first page, that moves its start and is no gap. A reader that is paused for long
 * after joining does lose records that it had promised. In a group, the time in the position is the limit. */
static bool has_no_position_yet(const dyna_stream_reader_t *reader, const dyna_shard_reader_t *shard) {
    return shard->node.may_be_trimmed &&
           (reader->group || !reader->joined ||
            dyna_stream_reader_now_ms(reader) - reader->joined_ms < FIRST_PAGE_GRACE_MS);
}

static void start_at_oldest_again(const dyna_stream_reader_t *reader, dyna_shard_reader_t *shard) {
    shard->iterator.len = 0;
    if (shard->node.position.kind == DYNA_POSITION_OLDEST) return;
    shard->node.position =
        (dyna_shard_position_t){.kind = DYNA_POSITION_OLDEST, .since_ms = dyna_stream_reader_now_ms(reader)};
}

/* The whole shard was trimmed before its first page, so the oldest record is in a descendant. */
static void skip_shard(dyna_stream_reader_t *reader, dyna_page_slot_t *slot) {
    dyna_shard_reader_t *shard = slot->shard;
    join(reader, shard);
    if (reader->group) {
        /* As an empty last page, since a group hears of a shard's end when that is handled. */
        slot->changes = (dyna_change_list_t){0};
        slot->mismatch = NULL;
        slot->ends_shard = true;
        dyna_list_append(&reader->full_slots, &slot->link);
        return;
    }
    shard->node.needs_peek = true;
    end_shard(reader, slot);
}

/* Whether the shard can go on after `fault`, and if so after what wait. If not, the fault says why. */
static bool can_go_on(dyna_stream_reader_t *reader, dyna_shard_reader_t *shard, dyna_fault_t *fault,
                      uint64_t *wait_ms) {
    const dyna_error_t *error = &fault->error;
    if (strcmp(error->service_code, "ExpiredIteratorException") == 0) {
        shard->iterator.len = 0;
        shard->node.at_latest = false;
        return ++shard->expiries <= MAX_EXPIRIES;
    }
    /* A server may refuse the starting number of a shard that has no record yet. */
    bool still_empty = error->code == DYNA_E_VALIDATION && !shard->iterator.len &&
                       shard->node.position.kind == DYNA_POSITION_AT &&
                       strcmp(shard->node.position.sequence, shard->node.first_sequence) == 0;
    bool start_moved = error->code == DYNA_E_STREAM_GAP && has_no_position_yet(reader, shard) &&
                       ++shard->expiries <= MAX_EXPIRIES;
    if (still_empty || start_moved) {
        start_at_oldest_again(reader, shard);
        return true;
    }
    if (error->code != DYNA_E_STREAM_GAP && error->code != DYNA_E_RESOURCE_NOT_FOUND)
        return dyna_stream_reader_rides_out(reader, &shard->outage, error, wait_ms);
    dyna_fault_reword(fault, DYNA_E_STREAM_GAP,
                      "records may have been lost: shard %s was trimmed past the reader's position (%s)",
                      shard->node.id, error->service_code);
    return false;
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)request->task;
    dyna_page_slot_t *slot = DYNA_CONTAINER(request, dyna_page_slot_t, request);
    uint64_t wait_ms = 0;
    if (!reply->fault) {
        dyna_stream_reader_go_on(reader, slot->shard->iterator.len
                                             ? take_records(reader, slot, reply)
                                             : take_iterator(reader, slot, reply->json));
    } else if (reply->fault->error.code == DYNA_E_RESOURCE_NOT_FOUND &&
               has_no_position_yet(reader, slot->shard)) {
        skip_shard(reader, slot);
        dyna_stream_reader_go_on(reader, DYNA_OK);
    } else if (can_go_on(reader, slot->shard, reply->fault, &wait_ms)) {
        ask_again(reader, slot, wait_ms);
        dyna_stream_reader_go_on(reader, DYNA_OK);
    } else {
        dyna_stream_reader_end(reader, &reply->fault->error);
    }
}

void dyna_page_slot_init(dyna_stream_reader_t *reader, dyna_page_slot_t *slot) {
    dyna_request_init(&slot->request, &reader->task, dyna_s("GetRecords"), on_reply);
    slot->request.streams = true;
    slot->request.table = reader->table;
    dyna_list_append(&reader->free_slots, &slot->link);
}

/* Where a new iterator must point so that nothing after the shard's position is missed. */
static dyna_code_t position_to_ask_for(const dyna_stream_reader_t *reader, const dyna_shard_reader_t *shard,
                                       dyna_shard_position_t *position) {
    *position = shard->node.position;
    bool lost_latest = position->kind == DYNA_POSITION_LATEST && !shard->node.at_latest;
    bool too_late = position->kind == DYNA_POSITION_OLDEST &&
                    dyna_stream_reader_now_ms(reader) - position->since_ms > SURELY_KEPT_MS;
    if (too_late || (lost_latest && !shard->node.first_sequence[0]))
        return dyna_fail(DYNA_E_STREAM_GAP,
                         "records may have been lost: shard %s was trimmed past the reader's position",
                         shard->node.id);
    /* A new LATEST would skip what was written meanwhile, so the shard is read again and old records are
     * passed over. */
    if (lost_latest) *position = dyna_shard_position_of(DYNA_POSITION_AT, dyna_s(shard->node.first_sequence));
    return DYNA_OK;
}

static dyna_code_t request(dyna_stream_reader_t *reader, dyna_page_slot_t *slot, dyna_shard_reader_t *shard) {
    dyna_request_t *request = &slot->request;
    slot->shard = shard;
    request->operation = dyna_s(shard->iterator.len ? "GetRecords" : "GetShardIterator");
    if (shard->iterator.len) {
        dyna_get_records_body(&request->body, dyna_buf_view(&shard->iterator),
                              shard->node.needs_peek ? 1 : reader->opts.page_size);
    } else {
        dyna_shard_position_t position;
        DYNA_TRY(position_to_ask_for(reader, shard, &position));
        dyna_shard_iterator_body(&request->body, reader->arn, dyna_s(shard->node.id), &position);
    }
    return dyna_request_send(request);
}

static dyna_link_t *take_first(dyna_link_t *list) {
    dyna_link_t *first = list->next;
    dyna_unlink(first);
    return first;
}

dyna_code_t dyna_shards_request(dyna_stream_reader_t *reader) {
    while (!dyna_list_empty(&reader->lineage.startable))
        dyna_shard_open(
            reader, DYNA_CONTAINER(take_first(&reader->lineage.startable), dyna_shard_reader_t, node.queue));
    while (reader->joined && !dyna_list_empty(&reader->parked))
        dyna_list_append(&reader->ready, take_first(&reader->parked));
    while (!dyna_list_empty(&reader->ready) && !dyna_list_empty(&reader->free_slots)) {
        dyna_page_slot_t *slot = DYNA_CONTAINER(take_first(&reader->free_slots), dyna_page_slot_t, link);
        DYNA_TRY(request(reader, slot,
                         DYNA_CONTAINER(take_first(&reader->ready), dyna_shard_reader_t, node.queue)));
    }
    return DYNA_OK;
}
