/* A table's stream: shards that share out the hashes of its partitions, and their records. */
#pragma once

#include "fake/db/row.h"

enum { DYNA_DB_RETENTION_MS = 24 * 60 * 60 * 1000, DYNA_DB_MAX_FIRST_SHARDS = 4096 };

typedef struct {
    uint64_t sequence;
    int64_t written_ms;
    dyna_db_swap_t swap;
    bool expired;
} dyna_db_record_t;

typedef struct dyna_db_shard {
    size_t number; /* its position in the stream */
    const struct dyna_db_shard *parent;
    dyna_link_t open;   /* unlinked once it is closed */
    uint32_t low, high; /* the hashes it takes, `high` excluded */
    int64_t opened_ms, closed_ms;
    uint64_t first_sequence, last_sequence; /* the last is set when it closes */
    uint64_t trimmed_sequence;              /* of the last record that was dropped */
    dyna_buf_t records;                     /* of dyna_db_record_t */
    size_t trimmed;                         /* how many of those were dropped */
    bool gone;
    uint32_t hidden_listings;
    int64_t hidden_until_ms;
} dyna_db_shard_t;

typedef struct dyna_db_stream {
    dyna_db_node_t node; /* its key is the ARN */
    dyna_arena_t *arena;
    dyna_str_t arn, label, table, view;
    dyna_db_schema_t schema;
    int64_t created_ms, disabled_ms;
    int64_t timed_split_ms; /* when the last one was */
    bool enabled;
    dyna_buf_t shards; /* of pointers, oldest first */
    dyna_link_t open, retired;
} dyna_db_stream_t;

/* Adds a stream for the table to the database; the caller points the table at it, or drops it. */
dyna_code_t dyna_db_stream_new(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_str_t view,
                               dyna_db_stream_t **stream);
void dyna_db_stream_drop(dyna_db_t *db, dyna_db_stream_t *stream);

/* Closes its shards. Nothing happens to NULL or to one that is off. */
void dyna_db_stream_disable(dyna_db_job_t *job, dyna_db_stream_t *stream);

/* Drops the streams that went off 24 hours ago or more. */
void dyna_db_drop_old_streams(dyna_db_job_t *job);

dyna_code_t dyna_db_stream_split(dyna_db_job_t *job, dyna_db_stream_t *stream,
                                 const dyna_fake_split_opts_t *opts);

/* Splits a shard of each stream that is on, if the time for that has come. */
dyna_code_t dyna_db_split_due_shards(dyna_db_job_t *job);

/* Makes room for `count` records where the change's will go, so that recording it cannot fail. */
dyna_code_t dyna_db_stream_reserve(const dyna_db_change_t *change, size_t count);
void dyna_db_stream_record(dyna_db_job_t *job, const dyna_db_change_t *change);

/* Drops what was written, or a shard that closed, at or before `ms`. */
void dyna_db_shard_trim(dyna_db_shard_t *shard, int64_t ms);

static inline size_t dyna_db_shard_count(const dyna_db_stream_t *stream) {
    return stream->shards.len / sizeof(void *);
}

static inline dyna_db_shard_t *dyna_db_shard_at(const dyna_db_stream_t *stream, size_t number) {
    return ((dyna_db_shard_t **)(void *)stream->shards.data)[number];
}

static inline size_t dyna_db_record_count(const dyna_db_shard_t *shard) {
    return shard->records.len / sizeof(dyna_db_record_t);
}

static inline dyna_db_record_t *dyna_db_record_at(const dyna_db_shard_t *shard, size_t position) {
    return (dyna_db_record_t *)(void *)shard->records.data + position;
}
