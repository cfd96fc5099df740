/* Builds the stub's replies from entities and items. */
#include "codec/json/writer.h"
#include "codec/record/key.h"
#include "codec/record/record.h"
#include "fake/wire/service.h"

#include <dynaloop/testing/replies.h>
#include <inttypes.h>

/* A reply being written. The first error sticks. */
typedef struct {
    dyna_arena_t *arena;
    const char *operation;
    dyna_buf_t body;
    dyna_code_t code;
    int status;
} draft_t;

/* `operations` lists those that the builder serves, each between spaces. */
static draft_t begin(dyna_arena_t *arena, const char *operation, const char *operations) {
    draft_t draft = {.arena = arena, .operation = operation ? operation : ""};
    size_t len = strlen(draft.operation);
    const char *listed = len && !strchr(draft.operation, ' ') ? strstr(operations, draft.operation) : NULL;
    if (!listed || listed[-1] != ' ' || listed[len] != ' ')
        draft.code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "the reply is for one of (%s), not for '%s'",
                               operations, draft.operation);
    dyna_buf_char(&draft.body, '{');
    return draft;
}

static dyna_stub_reply_t *finish(draft_t *draft) {
    dyna_str_t body;
    dyna_buf_char(&draft->body, '}');
    if (dyna_json_finish(&draft->body, draft->code, draft->arena, &body) != DYNA_OK) return NULL;
    dyna_stub_reply_t reply = {.operation = dyna_arena_str(draft->arena, dyna_s(draft->operation)).ptr,
                               .body = body.ptr,
                               .status = draft->status};
    return reply.operation ? dyna_arena_copy(draft->arena, &reply, sizeof reply) : NULL;
}

static bool is_for(const draft_t *draft, const char *operation) {
    return strcmp(draft->operation, operation) == 0;
}

/* Begins a member, or with `name == NULL` an element. */
static void put_name(draft_t *draft, const char *name) {
    if (!name)
        dyna_json_comma(&draft->body);
    else if (draft->code == DYNA_OK)
        draft->code = dyna_json_member(&draft->body, dyna_s(name));
}

static void put_raw(draft_t *draft, const char *name, const char *json) {
    put_name(draft, name);
    dyna_buf_cstr(&draft->body, json);
}

static void end(draft_t *draft, const char *brackets) { dyna_buf_cstr(&draft->body, brackets); }

/* These three write nothing for what is not there. */
static void put_text(draft_t *draft, const char *name, const char *text) {
    if (!text) return;
    put_name(draft, name);
    if (draft->code == DYNA_OK) draft->code = dyna_json_string(&draft->body, dyna_s(text));
}

static void put_item(draft_t *draft, const char *name, dyna_reply_item_t item) {
    if (!item.object) return;
    put_name(draft, name);
    if (draft->code == DYNA_OK) draft->code = dyna_record_write(&draft->body, item.record, item.object, NULL);
}

static void put_key(draft_t *draft, const char *name, dyna_reply_item_t item) {
    if (!item.object || item.record->model_free || !item.record->entity) {
        put_item(draft, name, item);
        return;
    }
    put_name(draft, name);
    if (draft->code == DYNA_OK)
        draft->code = dyna_key_write_of(&draft->body, item.record->entity, item.object, draft->arena);
}

static void put_items(draft_t *draft, const char *name, const dyna_reply_item_t *items, size_t count) {
    put_raw(draft, name, "[");
    for (size_t i = 0; i < count; i++) put_item(draft, NULL, items[i]);
    end(draft, "]");
}

static void put_error(draft_t *draft, const char *name, const char *message) {
    draft->status = 400;
    draft->body.len = 0;
    dyna_error_body_open(&draft->body, name, dyna_s(message));
}

dyna_stub_reply_t *dyna_reply_item(dyna_arena_t *arena, const char *operation, dyna_reply_item_t item) {
    draft_t draft = begin(arena, operation, " GetItem PutItem UpdateItem DeleteItem ");
    put_item(&draft, is_for(&draft, "GetItem") ? "Item" : "Attributes", item);
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_condition_failed(dyna_arena_t *arena, const char *operation,
                                               dyna_reply_item_t stored) {
    draft_t draft = begin(arena, operation, " PutItem UpdateItem DeleteItem ");
    put_error(&draft, "ConditionalCheckFailedException", "The conditional request failed");
    put_item(&draft, "Item", stored);
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_page(dyna_arena_t *arena, const char *operation, const dyna_reply_item_t *items,
                                   size_t count, dyna_reply_item_t last_key) {
    draft_t draft = begin(arena, operation, " Query Scan ");
    dyna_buf_printf(&draft.body, "\"Count\":%zu,\"ScannedCount\":%zu", count, count);
    put_items(&draft, "Items", items, count);
    put_key(&draft, "LastEvaluatedKey", last_key);
    return finish(&draft);
}

static void put_left_keys(draft_t *draft, const dyna_reply_share_t *share) {
    if (!share->key_count) return;
    put_raw(draft, share->table, "{\"Keys\":[");
    for (size_t i = 0; i < share->key_count; i++) put_key(draft, NULL, share->keys[i]);
    end(draft, "]}");
}

static void put_left_writes(draft_t *draft, const dyna_reply_share_t *share) {
    if (!share->count && !share->key_count) return;
    put_raw(draft, share->table, "[");
    for (size_t i = 0; i < share->count; i++) {
        put_raw(draft, NULL, "{\"PutRequest\":{");
        put_item(draft, "Item", share->items[i]);
        end(draft, "}}");
    }
    for (size_t i = 0; i < share->key_count; i++) {
        put_raw(draft, NULL, "{\"DeleteRequest\":{");
        put_key(draft, "Key", share->keys[i]);
        end(draft, "}}");
    }
    end(draft, "]");
}

dyna_stub_reply_t *dyna_reply_batch(dyna_arena_t *arena, const char *operation,
                                    const dyna_reply_share_t *shares, size_t count) {
    draft_t draft = begin(arena, operation, " BatchGetItem BatchWriteItem ");
    bool reads = is_for(&draft, "BatchGetItem");
    for (size_t i = 0; i < count; i++)
        if (!shares[i].table)
            draft.code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a share of the batch names no table");
    if (reads) {
        put_raw(&draft, "Responses", "{");
        for (size_t i = 0; i < count; i++)
            put_items(&draft, shares[i].table, shares[i].items, shares[i].count);
        end(&draft, "}");
    }
    put_raw(&draft, reads ? "UnprocessedKeys" : "UnprocessedItems", "{");
    for (size_t i = 0; i < count; i++) (reads ? put_left_keys : put_left_writes)(&draft, &shares[i]);
    end(&draft, "}");
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_transact_get(dyna_arena_t *arena, const dyna_reply_item_t *items,
                                           size_t count) {
    draft_t draft = {.arena = arena, .operation = "TransactGetItems"};
    put_raw(&draft, NULL, "{\"Responses\":[");
    for (size_t i = 0; i < count; i++) {
        put_raw(&draft, NULL, "{");
        put_item(&draft, "Item", items[i]);
        end(&draft, "}");
    }
    end(&draft, "]");
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_cancelled(dyna_arena_t *arena, const char *operation,
                                        const dyna_reply_reason_t *reasons, size_t count) {
    draft_t draft = begin(arena, operation, " TransactWriteItems TransactGetItems ");
    put_error(&draft, "TransactionCanceledException", "Transaction cancelled");
    put_raw(&draft, "CancellationReasons", "[");
    for (size_t i = 0; i < count; i++) {
        put_raw(&draft, NULL, "{");
        put_text(&draft, "Code", reasons[i].code ? reasons[i].code : "None");
        put_item(&draft, "Item", reasons[i].stored);
        end(&draft, "}");
    }
    end(&draft, "]");
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_table(dyna_arena_t *arena, const char *operation, const char *table,
                                    const char *status, const char *stream_arn) {
    draft_t draft = begin(arena, operation, " DescribeTable CreateTable UpdateTable DeleteTable ");
    put_raw(&draft, is_for(&draft, "DescribeTable") ? "Table" : "TableDescription", "{");
    put_text(&draft, "TableName", table);
    put_text(&draft, "TableStatus", status);
    put_text(&draft, "LatestStreamArn", stream_arn);
    if (stream_arn)
        put_raw(&draft, "StreamSpecification",
                "{\"StreamEnabled\":true,\"StreamViewType\":\"NEW_AND_OLD_IMAGES\"}");
    end(&draft, "}");
    return finish(&draft);
}

/* The service's have at least 21 digits. */
static void put_sequence(draft_t *draft, const char *name, uint64_t sequence) {
    put_name(draft, name);
    dyna_buf_printf(&draft->body, "\"%021" PRIu64 "\"", sequence);
}

dyna_stub_reply_t *dyna_reply_shards(dyna_arena_t *arena, const dyna_reply_shard_t *shards, size_t count) {
    draft_t draft = {.arena = arena, .operation = "DescribeStream"};
    put_raw(&draft, NULL, "{\"StreamDescription\":{");
    put_text(&draft, "StreamStatus", "ENABLED");
    put_text(&draft, "StreamViewType", "NEW_AND_OLD_IMAGES");
    put_raw(&draft, "Shards", "[");
    for (size_t i = 0; i < count; i++) {
        put_raw(&draft, NULL, "{");
        put_text(&draft, "ShardId", shards[i].id);
        put_text(&draft, "ParentShardId", shards[i].parent);
        put_raw(&draft, "SequenceNumberRange", "{");
        put_sequence(&draft, "StartingSequenceNumber", 0);
        if (shards[i].closed) put_sequence(&draft, "EndingSequenceNumber", UINT64_MAX);
        end(&draft, "}}");
    }
    end(&draft, "]}");
    return finish(&draft);
}

dyna_stub_reply_t *dyna_reply_iterator(dyna_arena_t *arena, const char *iterator) {
    draft_t draft = {.arena = arena, .operation = "GetShardIterator"};
    put_raw(&draft, NULL, "{");
    put_text(&draft, "ShardIterator", iterator);
    return finish(&draft);
}

static void put_change(draft_t *draft, const dyna_reply_change_t *change) {
    dyna_reply_item_t image = change->after.object ? change->after : change->before;
    put_raw(draft, NULL, "{");
    put_sequence(draft, "eventID", change->sequence);
    put_text(draft, "eventName",
             !change->after.object   ? "REMOVE"
             : change->before.object ? "MODIFY"
                                     : "INSERT");
    put_raw(draft, "dynamodb", "{");
    put_key(draft, "Keys", change->key.object ? change->key : image);
    put_item(draft, "NewImage", change->after);
    put_item(draft, "OldImage", change->before);
    put_sequence(draft, "SequenceNumber", change->sequence);
    put_text(draft, "StreamViewType", "NEW_AND_OLD_IMAGES");
    end(draft, "}}");
}

dyna_stub_reply_t *dyna_reply_records(dyna_arena_t *arena, const dyna_reply_change_t *changes, size_t count,
                                      const char *next_iterator) {
    draft_t draft = {.arena = arena, .operation = "GetRecords"};
    put_raw(&draft, NULL, "{\"Records\":[");
    for (size_t i = 0; i < count; i++) put_change(&draft, &changes[i]);
    end(&draft, "]");
    put_text(&draft, "NextShardIterator", next_iterator);
    return finish(&draft);
}
