/* Writes the requests of DynamoDB Streams, and reads its descriptions of streams and shards. */
#include "codec/streams/bodies.h"

#include "codec/admin/admin.h"
#include "codec/json/echo.h"
#include "codec/streams/changes.h"
#include "core/list.h"

static void open_body(dyna_buf_t *body) {
    body->len = 0;
    dyna_buf_char(body, '{');
}

static void write_member(dyna_buf_t *body, const char *name, dyna_str_t text) {
    if (!text.len) return;
    dyna_json_name(body, dyna_s(name));
    dyna_json_trusted_string(body, text);
}

dyna_code_t dyna_list_streams_body(dyna_buf_t *body, dyna_str_t table, dyna_str_t after) {
    open_body(body);
    write_member(body, "ExclusiveStartStreamArn", after);
    if (table.ptr) {
        DYNA_JSON_MEMBER(body, "TableName");
        DYNA_TRY(dyna_json_string(body, table));
    }
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

void dyna_describe_stream_body(dyna_buf_t *body, dyna_str_t arn, dyna_str_t after, dyna_str_t parent) {
    open_body(body);
    write_member(body, "StreamArn", arn);
    write_member(body, "ExclusiveStartShardId", after);
    if (parent.len) {
        DYNA_BUF_LITERAL(body, ",\"ShardFilter\":{\"Type\":\"CHILD_SHARDS\"");
        write_member(body, "ShardId", parent);
        dyna_buf_char(body, '}');
    }
    dyna_buf_char(body, '}');
}

void dyna_shard_iterator_body(dyna_buf_t *body, dyna_str_t arn, dyna_str_t shard_id,
                              const dyna_shard_position_t *position) {
    const char *type = position->kind == DYNA_POSITION_AT       ? "AT_SEQUENCE_NUMBER"
                       : position->kind == DYNA_POSITION_AFTER  ? "AFTER_SEQUENCE_NUMBER"
                       : position->kind == DYNA_POSITION_LATEST ? "LATEST"
                                                                : "TRIM_HORIZON";
    open_body(body);
    write_member(body, "StreamArn", arn);
    write_member(body, "ShardId", shard_id);
    write_member(body, "ShardIteratorType", dyna_s(type));
    write_member(body, "SequenceNumber", dyna_s(position->sequence));
    dyna_buf_char(body, '}');
}

dyna_code_t dyna_shard_iterator_read(dyna_node_t reply, dyna_str_t *iterator) {
    *iterator = dyna_node_str(dyna_node_get(reply, "ShardIterator"));
    return iterator->len ? DYNA_OK : dyna_fail(DYNA_E_BAD_REPLY, "the reply has no ShardIterator");
}

void dyna_get_records_body(dyna_buf_t *body, dyna_str_t iterator, uint32_t limit) {
    open_body(body);
    write_member(body, "ShardIterator", iterator);
    DYNA_JSON_MEMBER(body, "Limit");
    dyna_buf_uint(body, limit);
    dyna_buf_char(body, '}');
}

dyna_code_t dyna_stream_arn_check(dyna_str_t arn) {
    return dyna_is_stream_arn(arn)
               ? DYNA_OK
               : dyna_fail(
                     DYNA_E_INVALID_ARGUMENT,
                     "a stream's ARN looks like arn:aws:dynamodb:REGION:ACCOUNT:table/NAME/stream/LABEL");
}

/* Unset if it is empty. */
static dyna_str_t text_in(dyna_node_t object, const char *name) {
    dyna_str_t text = dyna_node_str(dyna_node_get(object, name));
    return text.len ? text : dyna_s(NULL);
}

dyna_stream_summary_t dyna_stream_summary_read(dyna_node_t object) {
    return (dyna_stream_summary_t){text_in(object, "StreamArn"), text_in(object, "TableName"),
                                   text_in(object, "StreamLabel")};
}

static unsigned index_of(dyna_str_t name, const char *const *names, unsigned count, unsigned otherwise) {
    while (count--)
        if (dyna_str_equal(name, dyna_s(names[count]))) return count;
    return otherwise;
}

dyna_code_t dyna_stream_page_read(dyna_node_t reply, dyna_str_t previous, dyna_stream_result_t *stream,
                                  dyna_node_t *shards, dyna_str_t *after) {
    static const char *const statuses[] = {"", "ENABLING", "ENABLED", "DISABLING", "DISABLED"};
    dyna_node_t description = dyna_node_get(reply, "StreamDescription");
    if (dyna_node_kind(description) != DYNA_NODE_OBJECT)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no StreamDescription");
    stream->stream = dyna_stream_summary_read(description);
    stream->status =
        index_of(text_in(description, "StreamStatus"), statuses, DYNA_COUNT(statuses), DYNA_STREAM_UNKNOWN);
    stream->view = index_of(text_in(description, "StreamViewType"), dyna_view_names, DYNA_VIEW_UNKNOWN,
                            DYNA_VIEW_UNKNOWN);
    stream->created_at = dyna_stream_time(dyna_node_get(description, "CreationRequestDateTime"));
    *shards = dyna_node_get(description, "Shards");
    *after = text_in(description, "LastEvaluatedShardId");
    if (!after->ptr || (dyna_is_shard_id(*after) && !dyna_str_equal(*after, previous))) return DYNA_OK;
    return dyna_fail(DYNA_E_BAD_REPLY, "the reply's LastEvaluatedShardId is not valid or does not advance");
}

dyna_code_t dyna_shard_read(dyna_node_t object, dyna_shard_t *shard) {
    dyna_node_t range = dyna_node_get(object, "SequenceNumberRange");
    *shard = (dyna_shard_t){text_in(object, "ShardId"), text_in(object, "ParentShardId"),
                            text_in(range, "StartingSequenceNumber"), text_in(range, "EndingSequenceNumber")};
    if (dyna_is_shard_id(shard->id) && (!shard->parent_id.ptr || dyna_is_shard_id(shard->parent_id)) &&
        dyna_is_sequence(shard->first_sequence))
        return DYNA_OK;
    return dyna_fail(DYNA_E_BAD_REPLY, "a shard in the reply has no valid id or StartingSequenceNumber");
}
