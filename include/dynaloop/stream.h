/* DynamoDB Streams: a table's changes, each item's in order, with checkpoints and no silent gaps.
 *
 * Generated code has order_read_changes and order_changes_from_lambda for each entity and collection; this
 * header has what they share, and the model-free forms. The reads are paged verbs: see call.h. */
#pragma once

#include <dynaloop/future.h>
#include <dynaloop/lock.h>
#include <dynaloop/table.h>
#include <dynaloop/table_spec.h>
#include <dynaloop/time.h>

DYNA_BEGIN_DECLS

typedef enum { DYNA_CHANGE_INSERT = 1, DYNA_CHANGE_MODIFY, DYNA_CHANGE_REMOVE } dyna_change_kind_t;

/* The members of a change. An item that turns into another entity is a remove and then an insert, with one
 * sequence number. */
#define DYNA_CHANGE(item_type)                                                                               \
    dyna_change_kind_t kind;                                                                                 \
    bool expired;            /* a remove by time to live */                                                  \
    const item_type *before; /* NULL for an insert, or if the stream's view leaves it out */                 \
    const item_type *after;  /* NULL for a remove, or likewise */                                            \
    dyna_item_t keys;                                                                                        \
    dyna_str_t sequence_number;                                                                              \
    dyna_str_t id;                       /* the event's, or else the sequence number */                      \
    dyna_timestamp_t time;               /* of the write, roughly */                                         \
    const struct dyna_stream_record *raw /* the record without a model, if `keep_raw` is set */

/* A record without a model. */
typedef struct DYNA_MAY_ALIAS dyna_stream_record {
    DYNA_CHANGE(dyna_item_t);
} dyna_stream_record_t;

/* The members of a delivery. It can be empty, when only the checkpoint has moved. That is printable ASCII and
 * stands for all that was delivered, this page included. The last page has one too, however the read ended,
 * unless a read without one never joined the stream.
 *
 * A worker of a group gets no checkpoint and no empty page but the last. It gets the `lease` on the page's
 * shard instead, for dyna_tx_lease_held and dyna_lease_held. That is valid as long as the page. */
#define DYNA_CHANGES(change_type)                                                                            \
    DYNA_PAGE_HEAD;                                                                                          \
    const change_type *items; /* of one shard, oldest first */                                               \
    size_t count;                                                                                            \
    dyna_str_t shard_id;                                                                                     \
    dyna_str_t checkpoint;                                                                                   \
    dyna_lease_t *lease

typedef struct DYNA_MAY_ALIAS {
    DYNA_CHANGES(dyna_stream_record_t);
} dyna_changes_t;

typedef dyna_flow_t (*dyna_changes_cb)(const dyna_changes_t *page, void *ctx);

/* dyna_changes_future_t, dyna_changes_next and dyna_changes_future_free. */
DYNA_DEFINE_PAGE_FUTURE(dyna_changes, dyna_changes_t)

typedef enum {
    DYNA_FROM_OLDEST = 0,    /* all that the stream still holds: 24 hours */
    DYNA_FROM_LATEST,        /* what is written after the read has joined; its first page is empty */
    DYNA_FROM_AT_SEQUENCE,   /* with `shard_id` and `sequence_number` */
    DYNA_FROM_AFTER_SEQUENCE /* likewise */
} dyna_stream_from_t;

/* What a worker knows of its group. */
typedef struct {
    size_t shards_held; /* that this worker reads */
    size_t shards;      /* that the group may read now */
    size_t workers;     /* this one, and those that have or have asked for a shard */
    uint64_t lag_ms; /* how far its slowest shard is behind, by the times of records; 0 if it has caught up */
} dyna_group_report_t;

/* Processes that name one group for one table divide its stream's shards among them, and the group stores its
 * own checkpoints. A page counts as handled when its callback returns DYNA_CONTINUE, or when its pause is
 * resumed. A page that was not handled is delivered again, to this worker or another. */
typedef struct {
    const char *name;   /* 1 to 255 of A-Z a-z 0-9 - _ . : / */
    dyna_table_t table; /* of the same client, with string keys; it may be the streamed one */
    uint32_t lease_ms;  /* 1,000 to 86,400,000; default 6,000. Workers coordinate every sixth of it */
    /* Called that often, on the client's loop, with the read's `hook_ctx`. */
    void (*on_report)(const dyna_group_report_t *report, void *ctx);
} dyna_group_opts_t;

/* Zero is the default of every member. Strings are copied. */
typedef struct {
    dyna_call_opts_t call; /* `timeout_ms` also runs while the stream is idle */
    dyna_stream_from_t from;
    /* Goes on after an earlier delivery, whatever `from` says, unless it is empty. DYNA_E_TOKEN if it is
     * damaged or of another table or shard; DYNA_E_STREAM_GAP if what follows it is gone. */
    dyna_str_t checkpoint;
    const char *stream_arn; /* default: the table's current stream */
    const char *shard_id;   /* reads this shard alone, to its end */
    const char *sequence_number;
    dyna_group_opts_t group; /* `from` then counts only for the worker that begins the group */

    uint32_t page_size; /* the most records a request asks for; default and limit 1,000 */
    uint32_t max_pages; /* requested or waiting to be delivered, each up to 1 MB; default 16 */
    uint32_t poll_ms;   /* the wait on an idle shard, which scales all other waits; default 1,000; below 15
                           minutes */
    uint32_t outage_ms; /* how long transient failures are ridden out; default 15 minutes */
    bool keep_raw;      /* fills `raw` of typed changes, at the cost of decoding each twice */

    /* Both run on the client's loop, with `hook_ctx`. */
    /* Once, before any delivery. Every write that is acknowledged after it will be read. */
    void (*on_joined)(void *ctx);
    /* An image does not fit its entity. True skips the change; false ends the read with that error, once the
     * changes before it are delivered. It is asked when a page arrives, which can be well before its
     * delivery. */
    bool (*on_mismatch)(const dyna_error_t *error, const dyna_stream_record_t *record, dyna_str_t shard_id,
                        void *ctx);
    void *hook_ctx;
} dyna_stream_opts_t;

/* Reads every record of a table's stream, until it is stopped, fails, or the stream is off and drained. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_read_changes(dyna_table_t table, const dyna_stream_opts_t *opts,
                                                     dyna_changes_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_changes_future_t dyna_read_changes_future(dyna_table_t table,
                                                                      const dyna_stream_opts_t *opts);

/* The same by a stream's ARN. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_read_stream(dyna_client_t *client, const char *stream_arn,
                                                    const dyna_stream_opts_t *opts, dyna_changes_cb callback,
                                                    void *ctx);
DYNA_API DYNA_MUST_USE dyna_changes_future_t dyna_read_stream_future(dyna_client_t *client,
                                                                     const char *stream_arn,
                                                                     const dyna_stream_opts_t *opts);

/* Decodes the event that Lambda gives a function, all into `arena`. Of `opts` (may be NULL) only `keep_raw`
 * and `on_mismatch` count. There is no shard id and no checkpoint. After DYNA_E_MAPPING, `changes` holds
 * those before the record that does not fit. Any thread. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_changes_from_lambda(dyna_str_t event, const dyna_stream_opts_t *opts,
                                                            dyna_arena_t *arena, dyna_changes_t *changes);

/* ---- Listing and describing. These verbs follow every page, and call back once. ---- */

typedef struct {
    dyna_str_t arn, table, label;
} dyna_stream_summary_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    const dyna_stream_summary_t *items;
    size_t count;
} dyna_streams_result_t;

typedef struct {
    dyna_str_t id, parent_id;                 /* the second is unset if it has none */
    dyna_str_t first_sequence, last_sequence; /* the second is unset while it is open */
} dyna_shard_t;

typedef enum {
    DYNA_STREAM_UNKNOWN = 0,
    DYNA_STREAM_ENABLING,
    DYNA_STREAM_ENABLED,
    DYNA_STREAM_DISABLING,
    DYNA_STREAM_DISABLED
} dyna_stream_status_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    dyna_stream_summary_t stream;
    dyna_stream_status_t status;
    dyna_stream_view_t view;
    dyna_timestamp_t created_at;
    const dyna_shard_t *shards;
    size_t shard_count;
} dyna_stream_result_t;

typedef void (*dyna_streams_cb)(const dyna_streams_result_t *result, void *ctx);
typedef void (*dyna_stream_cb)(const dyna_stream_result_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_streams, dyna_streams_result_t)
DYNA_DEFINE_FUTURE(dyna_stream, dyna_stream_result_t)

/* The streams of `table`, or of all tables if it is NULL. `call` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_list_streams(dyna_client_t *client, const char *table,
                                                     const dyna_call_opts_t *call, dyna_streams_cb callback,
                                                     void *ctx);
DYNA_API DYNA_MUST_USE dyna_streams_future_t dyna_list_streams_future(dyna_client_t *client,
                                                                      const char *table,
                                                                      const dyna_call_opts_t *call);

/* A stream with all its shards. `call` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_stream(dyna_client_t *client, const char *stream_arn,
                                                        const dyna_call_opts_t *call, dyna_stream_cb callback,
                                                        void *ctx);
DYNA_API DYNA_MUST_USE dyna_stream_future_t dyna_describe_stream_future(dyna_client_t *client,
                                                                        const char *stream_arn,
                                                                        const dyna_call_opts_t *call);

DYNA_END_DECLS

#include <dynaloop/internal/stream.h>
