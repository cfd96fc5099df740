/* ListStreams, DescribeStream, GetShardIterator and GetRecords.
 *
 * A sequence number is the database's serial followed by twenty digits of its shard's number, so that its
 * length varies as the service's does. An iterator is "ARN|shard|next serial|time of issue|epoch". */
#include "fake/db/key.h"
#include "fake/ops/definition.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_LISTED = 100,
    MAX_RECORDS = 1000,
    PAGE_BYTES = 1 << 20,
    ITERATOR_LIFE_MS = 15 * 60 * 1000,
    SHARD_DIGITS = 20
};
enum { SHARD_ID_SIZE = 64, NUMBER_DIGITS = 8 };

static dyna_db_stream_t *stream_of(dyna_db_node_t *node) {
    return node ? DYNA_CONTAINER(node, dyna_db_stream_t, node) : NULL;
}

static dyna_code_t find_stream(dyna_db_job_t *job, dyna_str_t arn, dyna_db_stream_t **stream) {
    *stream = stream_of(dyna_db_tree_find(&job->db->streams, arn));
    if (*stream) return DYNA_OK;
    return DYNA_DB_NOT_FOUND(job, ": Stream: %.*s not found", DYNA_STR_ARGS(arn));
}

static dyna_db_shard_t *trimmed_shard(const dyna_db_job_t *job, const dyna_db_stream_t *stream,
                                      size_t number) {
    dyna_db_shard_t *shard = dyna_db_shard_at(stream, number);
    dyna_db_shard_trim(shard, job->now_ms - DYNA_DB_RETENTION_MS);
    return shard;
}

static dyna_str_t shard_id(const dyna_db_shard_t *shard, char id[SHARD_ID_SIZE]) {
    snprintf(id, SHARD_ID_SIZE, "shardId-%020" PRId64 "-%0*zu", shard->opened_ms, NUMBER_DIGITS,
             shard->number);
    return dyna_s(id);
}

/* NULL if the stream never had a shard of that id. */
static dyna_db_shard_t *find_shard(const dyna_db_job_t *job, const dyna_db_stream_t *stream, dyna_str_t id) {
    uint64_t number;
    char expected[SHARD_ID_SIZE];
    if (dyna_uint_read(&number, dyna_sn(id.ptr + id.len - NUMBER_DIGITS, NUMBER_DIGITS)) != DYNA_NUMBER_OK ||
        number >= dyna_db_shard_count(stream))
        return NULL;
    dyna_db_shard_t *shard = trimmed_shard(job, stream, (size_t)number);
    return dyna_str_equal(id, shard_id(shard, expected)) ? shard : NULL;
}

static void put_sequence(dyna_buf_t *out, const char *name, const dyna_db_shard_t *shard, uint64_t serial) {
    char text[DYNA_INT_TEXT_SIZE + SHARD_DIGITS];
    size_t len = dyna_uint_write(text, serial);
    dyna_digits_write(text + len, shard->number, SHARD_DIGITS);
    dyna_db_put_text(out, name, dyna_sn(text, len + SHARD_DIGITS));
}

static void put_identity(dyna_buf_t *out, const dyna_db_stream_t *stream) {
    dyna_db_put_text(out, "StreamArn", stream->arn);
    dyna_db_put_text(out, "StreamLabel", stream->label);
    dyna_db_put_text(out, "TableName", stream->table);
}

static dyna_code_t list_streams(dyna_db_job_t *job) {
    const dyna_db_tree_t *streams = &job->db->streams;
    dyna_str_t table = dyna_db_text(job->request, "TableName"),
               start = dyna_db_text(job->request, "ExclusiveStartStreamArn");
    int64_t left = dyna_db_integer(job->request, "Limit", MAX_LISTED);
    const dyna_db_stream_t *stream = stream_of(dyna_db_tree_seek(streams, start)), *last = NULL;
    dyna_db_open(job->out, "Streams", '[');
    for (; stream; stream = stream_of(dyna_db_tree_next(streams, &stream->node))) {
        if (dyna_str_equal(stream->arn, start)) continue;
        if (table.ptr && !dyna_str_equal(table, stream->table)) continue;
        if (!left--) break;
        dyna_db_open(job->out, NULL, '{');
        put_identity(job->out, last = stream);
        dyna_buf_char(job->out, '}');
    }
    dyna_buf_char(job->out, ']');
    if (stream && last) dyna_db_put_text(job->out, "LastEvaluatedStreamArn", last->arn);
    return DYNA_OK;
}

static void put_shard(dyna_buf_t *out, const dyna_db_shard_t *shard) {
    char id[SHARD_ID_SIZE];
    dyna_db_open(out, NULL, '{');
    dyna_db_put_text(out, "ShardId", shard_id(shard, id));
    if (shard->parent) dyna_db_put_text(out, "ParentShardId", shard_id(shard->parent, id));
    dyna_db_open(out, "SequenceNumberRange", '{');
    put_sequence(out, "StartingSequenceNumber", shard, shard->first_sequence);
    if (shard->last_sequence) put_sequence(out, "EndingSequenceNumber", shard, shard->last_sequence);
    DYNA_BUF_LITERAL(out, "}}");
}

static bool is_listed(const dyna_db_job_t *job, dyna_db_shard_t *shard) {
    if (!shard->hidden_listings) return !shard->gone && shard->hidden_until_ms <= job->now_ms;
    shard->hidden_listings--;
    return false;
}

static dyna_code_t put_shards(dyna_db_job_t *job, const dyna_db_stream_t *stream) {
    dyna_str_t start_id = dyna_db_text(job->request, "ExclusiveStartShardId");
    dyna_str_t parent_id = dyna_db_text(dyna_node_get(job->request, "ShardFilter"), "ShardId");
    const dyna_db_shard_t *start = start_id.ptr ? find_shard(job, stream, start_id) : NULL;
    const dyna_db_shard_t *parent = parent_id.ptr ? find_shard(job, stream, parent_id) : NULL, *last = NULL;
    if ((start_id.ptr && !start) || (parent_id.ptr && !parent))
        return DYNA_DB_NOT_FOUND(job, ": Shard does not exist");
    int64_t left = dyna_db_integer(job->request, "Limit", MAX_LISTED);
    size_t number = start ? start->number + 1 : 0, count = dyna_db_shard_count(stream);
    dyna_db_open(job->out, "Shards", '[');
    for (; number < count && left; number++) {
        dyna_db_shard_t *shard = trimmed_shard(job, stream, number);
        if ((parent && shard->parent != parent) || !is_listed(job, shard)) continue;
        put_shard(job->out, last = shard);
        left--;
    }
    dyna_buf_char(job->out, ']');
    char id[SHARD_ID_SIZE];
    if (number < count && last) dyna_db_put_text(job->out, "LastEvaluatedShardId", shard_id(last, id));
    return DYNA_OK;
}

static dyna_code_t describe_stream(dyna_db_job_t *job) {
    dyna_db_stream_t *stream;
    DYNA_TRY(find_stream(job, dyna_db_text(job->request, "StreamArn"), &stream));
    dyna_db_open(job->out, "StreamDescription", '{');
    put_identity(job->out, stream);
    dyna_db_put_text(job->out, "StreamStatus", dyna_s(stream->enabled ? "ENABLED" : "DISABLED"));
    dyna_db_put_text(job->out, "StreamViewType", stream->view);
    dyna_db_put_time(job->out, "CreationRequestDateTime", stream->created_ms);
    dyna_db_put_schema(job->out, &stream->schema);
    DYNA_TRY(put_shards(job, stream));
    dyna_buf_char(job->out, '}');
    return DYNA_OK;
}

/* Where a reader stands: it wants the records from `serial` on. */
typedef struct {
    dyna_db_stream_t *stream;
    dyna_db_shard_t *shard;
    uint64_t serial;
} cursor_t;

static void put_iterator(dyna_db_job_t *job, const char *name, cursor_t cursor) {
    dyna_db_put_name(job->out, name);
    dyna_buf_printf(job->out, "\"%s|%zu|%" PRIu64 "|%" PRId64 "|%" PRIu64 "\"", cursor.stream->arn.ptr,
                    cursor.shard->number, cursor.serial, job->now_ms, job->db->iterator_epoch);
}

static dyna_code_t check_untrimmed(dyna_db_job_t *job, cursor_t cursor) {
    if (!cursor.shard->gone && cursor.serial > cursor.shard->trimmed_sequence) return DYNA_OK;
    return dyna_db_refuse(job, "TrimmedDataAccessException",
                          "The operation attempted to read past the oldest stream "
                          "record in a shard");
}

static dyna_code_t read_sequence(dyna_db_job_t *job, dyna_str_t text, cursor_t *cursor) {
    const dyna_db_shard_t *shard = cursor->shard;
    size_t len = text.len - SHARD_DIGITS;
    uint64_t number;
    if (strspn(text.ptr, "0123456789") == text.len &&
        dyna_uint_read(&cursor->serial, dyna_sn(text.ptr, len)) == DYNA_NUMBER_OK &&
        dyna_uint_read(&number, dyna_sn(text.ptr + len, SHARD_DIGITS)) == DYNA_NUMBER_OK &&
        number == shard->number && cursor->serial >= shard->first_sequence &&
        cursor->serial <= (shard->last_sequence ? shard->last_sequence : job->db->serial))
        return DYNA_OK;
    return DYNA_DB_INVALID(job, "Invalid SequenceNumber for the shard: %s", text.ptr);
}

static dyna_code_t get_iterator(dyna_db_job_t *job) {
    dyna_node_t request = job->request;
    dyna_str_t type = dyna_db_text(request, "ShardIteratorType"),
               sequence = dyna_db_text(request, "SequenceNumber");
    if ((strstr(type.ptr, "SEQUENCE") != NULL) != (sequence.ptr != NULL))
        return DYNA_DB_INVALID(
            job, "Must either specify (1) AT_SEQUENCE_NUMBER or AFTER_SEQUENCE_NUMBER and a SequenceNumber "
                 "or (2) TRIM_HORIZON or LATEST and no SequenceNumber");
    cursor_t cursor;
    DYNA_TRY(find_stream(job, dyna_db_text(request, "StreamArn"), &cursor.stream));
    cursor.shard = find_shard(job, cursor.stream, dyna_db_text(request, "ShardId"));
    if (!cursor.shard || cursor.shard->gone) return DYNA_DB_NOT_FOUND(job, ": Shard does not exist");
    cursor.serial = 1 + (dyna_str_is(type, "LATEST") ? job->db->serial : cursor.shard->trimmed_sequence);
    if (sequence.ptr) DYNA_TRY(read_sequence(job, sequence, &cursor));
    cursor.serial += dyna_str_is(type, "AFTER_SEQUENCE_NUMBER");
    DYNA_TRY(check_untrimmed(job, cursor));
    put_iterator(job, "ShardIterator", cursor);
    return DYNA_OK;
}

static dyna_code_t open_iterator(dyna_db_job_t *job, cursor_t *cursor) {
    enum { SHARD, SERIAL, ISSUED, EPOCH, FIELDS };
    const char *text = dyna_db_text(job->request, "ShardIterator").ptr, *at = text + strcspn(text, "|");
    dyna_str_t arn = dyna_sn(text, (size_t)(at - text));
    uint64_t fields[FIELDS] = {0};
    size_t count = 0;
    for (; count < FIELDS && *at; count++) {
        dyna_str_t field = dyna_sn(at + 1, strcspn(at + 1, "|"));
        if (dyna_uint_read(&fields[count], field) != DYNA_NUMBER_OK) break;
        at = field.ptr + field.len;
    }
    if (count < FIELDS || *at) return DYNA_DB_INVALID(job, "Invalid ShardIterator");
    bool too_old = fields[ISSUED] + ITERATOR_LIFE_MS < (uint64_t)job->now_ms;
    if (too_old || fields[EPOCH] != job->db->iterator_epoch || job->fault == DYNA_FAKE_EXPIRED_ITERATOR)
        return dyna_db_refuse(job, "ExpiredIteratorException", "Iterator expired");
    DYNA_TRY(find_stream(job, arn, &cursor->stream));
    if (fields[SHARD] >= dyna_db_shard_count(cursor->stream))
        return DYNA_DB_INVALID(job, "Invalid ShardIterator");
    cursor->shard = trimmed_shard(job, cursor->stream, (size_t)fields[SHARD]);
    cursor->serial = fields[SERIAL];
    return check_untrimmed(job, *cursor);
}

static size_t first_position(cursor_t cursor) {
    size_t low = cursor.shard->trimmed, high = dyna_db_record_count(cursor.shard);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dyna_db_record_at(cursor.shard, middle)->sequence < cursor.serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The images that the stream's view shows, and the size of those and the keys. */
static size_t view_record(const dyna_db_stream_t *stream, dyna_db_swap_t *swap) {
    const dyna_item_t *item = (swap->after ? swap->after : swap->before)->item;
    if (!strstr(stream->view.ptr, "OLD")) swap->before = NULL;
    if (!strstr(stream->view.ptr, "NEW")) swap->after = NULL;
    size_t size = (swap->before ? swap->before->size : 0) + (swap->after ? swap->after->size : 0);
    for (const dyna_db_part_t *part = stream->schema.parts;
         part < stream->schema.parts + stream->schema.count; part++)
        size += part->name.len + dyna_value_size(dyna_db_find(item, part->name));
    return size;
}

static dyna_code_t put_record(dyna_buf_t *out, cursor_t cursor, const dyna_db_record_t *record) {
    dyna_db_swap_t swap = record->swap, shown = swap;
    size_t size = view_record(cursor.stream, &shown);
    dyna_json_comma(out);
    dyna_buf_printf(out,
                    "{\"awsRegion\":\"us-east-1\",\"dynamodb\":{\"ApproximateCreationDateTime\":%" PRId64,
                    record->written_ms / 1000);
    DYNA_TRY(dyna_db_put_key(out, "Keys", (swap.after ? swap.after : swap.before)->item,
                             &cursor.stream->schema, NULL));
    if (shown.after) DYNA_TRY(dyna_db_put_item(out, "NewImage", shown.after->item));
    if (shown.before) DYNA_TRY(dyna_db_put_item(out, "OldImage", shown.before->item));
    put_sequence(out, "SequenceNumber", cursor.shard, record->sequence);
    dyna_db_put_integer(out, "SizeBytes", (int64_t)size);
    dyna_db_put_text(out, "StreamViewType", cursor.stream->view);
    dyna_buf_printf(out,
                    "},\"eventID\":\"%032" PRIx64 "\",\"eventName\":\"%s\",\"eventSource\":\"aws:dynamodb\","
                    "\"eventVersion\":\"1.1\"",
                    record->sequence,
                    !swap.before ? "INSERT"
                    : swap.after ? "MODIFY"
                                 : "REMOVE");
    if (record->expired)
        DYNA_BUF_LITERAL(
            out, ",\"userIdentity\":{\"PrincipalId\":\"dynamodb.amazonaws.com\",\"Type\":\"Service\"}");
    dyna_buf_char(out, '}');
    return DYNA_OK;
}

static dyna_code_t get_records(dyna_db_job_t *job) {
    cursor_t cursor = {0};
    int64_t left = dyna_db_integer(job->request, "Limit", MAX_RECORDS);
    if (job->fault == DYNA_FAKE_SHORT_PAGE && job->fault_count < left) left = job->fault_count;
    DYNA_TRY(open_iterator(job, &cursor));
    size_t position = first_position(cursor), count = dyna_db_record_count(cursor.shard), bytes = 0;
    dyna_db_open(job->out, "Records", '[');
    for (; position < count && left; position++, left--) {
        const dyna_db_record_t *record = dyna_db_record_at(cursor.shard, position);
        dyna_db_swap_t shown = record->swap;
        if ((bytes += view_record(cursor.stream, &shown)) > PAGE_BYTES) break;
        DYNA_TRY(put_record(job->out, cursor, record));
        cursor.serial = record->sequence + 1;
    }
    dyna_buf_char(job->out, ']');
    if (position < count || dyna_linked(&cursor.shard->open)) put_iterator(job, "NextShardIterator", cursor);
    return DYNA_OK;
}

#define STREAM_ARN(member, needed)                                                                           \
    { .name = (member), DYNA_SHAPE_STRING, .required = (needed), .min = 37, .max = 1024 }
#define SHARD_ID(member, needed)                                                                             \
    { .name = (member), DYNA_SHAPE_STRING, .required = (needed), .min = 28, .max = 65 }
#define LIMIT(most)                                                                                          \
    { .name = "Limit", DYNA_SHAPE_INTEGER, .min = 1, .max = (most) }

static const dyna_db_shape_t filter_members[] = {
    {.name = "Type", DYNA_SHAPE_STRING, .required = true, .choices = "CHILD_SHARDS"},
    SHARD_ID("ShardId", true),
    {0}};

static const dyna_db_shape_t iterator_members[] = {
    STREAM_ARN("StreamArn", true),
    SHARD_ID("ShardId", true),
    {.name = "ShardIteratorType",
     DYNA_SHAPE_STRING,
     .required = true,
     .choices = "TRIM_HORIZON, LATEST, AT_SEQUENCE_NUMBER, AFTER_SEQUENCE_NUMBER"},
    {.name = "SequenceNumber", DYNA_SHAPE_STRING, .min = SHARD_DIGITS + 1, .max = 40},
    {0},
};

const dyna_db_operation_t dyna_db_stream_operations[] = {
    {"ListStreams",
     DYNA_DB_MEMBERS({.name = "TableName", DYNA_SHAPE_NAME}, LIMIT(MAX_LISTED),
                     STREAM_ARN("ExclusiveStartStreamArn", false)),
     list_streams, DYNA_DB_STREAMS},
    {"DescribeStream",
     DYNA_DB_MEMBERS(STREAM_ARN("StreamArn", true), LIMIT(MAX_LISTED),
                     SHARD_ID("ExclusiveStartShardId", false),
                     {.name = "ShardFilter", DYNA_SHAPE_STRUCT, .of = filter_members}),
     describe_stream, DYNA_DB_STREAMS},
    {"GetShardIterator", iterator_members, get_iterator, DYNA_DB_STREAMS},
    {"GetRecords",
     DYNA_DB_MEMBERS({.name = "ShardIterator", DYNA_SHAPE_STRING, .required = true, .min = 1, .max = 2048},
                     LIMIT(MAX_RECORDS)),
     get_records, DYNA_DB_STREAMS | DYNA_DB_PAGED},
    {0},
};
