/* Logs, spans, counters and latency. Callbacks run on the client's loop and borrow their arguments. Nothing
 * here ever holds a secret, a key or a value. */
#pragma once

#include <dynaloop/call.h>

DYNA_BEGIN_DECLS

typedef enum { DYNA_LOG_WARNING = 0, DYNA_LOG_INFO, DYNA_LOG_DEBUG } dyna_log_level_t;

/* `event` is a stable id, such as "retry.exhausted". */
typedef void (*dyna_log_cb)(dyna_log_level_t level, const char *event, const char *message, void *ctx);

typedef struct {
    dyna_log_cb write;      /* NULL: no log */
    dyna_log_level_t level; /* the most detailed level that is written */
    void *ctx;
} dyna_logger_t;

/* Every counter, as X(NAME, member of dyna_stats_t, Prometheus type, meaning). */
#define DYNA_COUNTERS(X)                                                                                     \
    X(REQUESTS, requests, counter, "Requests ended, each with all its attempts")                             \
    X(ERRORS, errors, counter, "Requests that ended in an error")                                            \
    X(ATTEMPTS, attempts, counter, "Attempts started")                                                       \
    X(RETRIES, retries, counter, "Attempts after a request's first")                                         \
    X(THROTTLES, throttles, counter, "Attempts that the service throttled")                                  \
    X(HEDGES, hedges, counter, "Second attempts sent beside a slow read")                                    \
    X(OUTCOMES_UNKNOWN, outcomes_unknown, counter, "Failed writes that may have been applied")               \
    X(CONFLICT_RERUNS, conflict_reruns, counter, "Runs repeated after a conflict")                           \
    X(CONFLICTS_EXHAUSTED, conflicts_exhausted, counter, "Conflict retries that ran out of runs")            \
    X(SKIPPED_ITEMS, skipped_items, counter, "Items skipped because they did not fit")                       \
    X(CAPACITY, capacity_milliunits, counter, "Consumed capacity that replies reported, in thousandths")     \
    X(STREAM_RECORDS, stream_records, counter, "Stream records read")                                        \
    X(STREAM_RETRIES, stream_retries, counter, "Shard reads repeated after a transient failure")             \
    X(COALESCED_GETS, coalesced_gets, counter, "Gets that shared a request with others")                     \
    X(CACHE_HITS, cache_hits, counter, "Gets that the cache answered")                                       \
    X(CACHE_MISSES, cache_misses, counter, "Gets that asked the cache in vain")                              \
    X(CACHE_EVICTIONS, cache_evictions, counter, "Items that left the cache to make room")                   \
    X(CACHE_BYTES, cache_bytes, gauge, "Bytes of the items in the cache")                                    \
    X(CONNECTIONS_OPENED, connections_opened, counter, "Connections opened")                                 \
    X(CONNECTIONS, connections, gauge, "Connections open")                                                   \
    X(SHARDS, shards, gauge, "Shards being read")                                                            \
    X(CALLS, calls, gauge, "Calls that have not ended")

#define DYNA_COUNTER_ENUMERATOR(name, member, type, meaning) DYNA_COUNTER_##name,
typedef enum { DYNA_COUNTERS(DYNA_COUNTER_ENUMERATOR) DYNA_COUNTER_COUNT } dyna_counter_t;
#undef DYNA_COUNTER_ENUMERATOR

/* The upper bounds of the latency histogram's buckets, in milliseconds. One more bucket takes the rest. */
#define DYNA_LATENCY_BOUNDS_MS                                                                               \
    { 1, 2, 3, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000 }
enum { DYNA_LATENCY_BUCKETS = 15 };

/* A client's counters since it was made. Latency is that of whole requests, waits and retries included, on
 * the loop's clock, which counts whole milliseconds. */
typedef struct {
#define DYNA_COUNTER_MEMBER(name, member, type, meaning) uint64_t member;
    DYNA_COUNTERS(DYNA_COUNTER_MEMBER)
#undef DYNA_COUNTER_MEMBER
    uint64_t latency[DYNA_LATENCY_BUCKETS]; /* requests in each bucket, not cumulative */
    uint64_t latency_sum_ms;
} dyna_stats_t;

/* Reads the counters. Any thread, until the client is closed. */
DYNA_API dyna_stats_t dyna_client_stats(const dyna_client_t *client);

/* Adds `more` to `total`, to report the clients of several loops as one. Any thread. */
DYNA_API void dyna_stats_add(dyna_stats_t *total, const dyna_stats_t *more);

/* Writes the Prometheus text format, as snprintf does: returns the length needed, and writes at most `size`
 * bytes, NUL included. 8 KB suffice without labels. `labels` is NULL or label pairs as Prometheus spells
 * them, such as `loop="1"`. Any thread. */
DYNA_API size_t dyna_stats_prometheus(const dyna_stats_t *stats, const char *labels, char *text, size_t size);

typedef enum { DYNA_SPAN_TEXT, DYNA_SPAN_INT, DYNA_SPAN_DOUBLE, DYNA_SPAN_BOOL } dyna_span_value_kind_t;

/* An attribute under its OpenTelemetry name, such as "db.operation.name". */
typedef struct {
    const char *name;
    dyna_span_value_kind_t type;
    const char *text;
    double number; /* also for DYNA_SPAN_INT, and 0 or 1 for DYNA_SPAN_BOOL */
} dyna_span_attribute_t;

/* A request with all its attempts, or one attempt. Each page and each request of a batch is a request. */
typedef struct {
    const char *name; /* such as "DynamoDB.GetItem" */
    void *parent;     /* of a request: `.call.trace`; of an attempt: what its request's start returned */
    unsigned attempt; /* of an attempt: its number, from 1; at a request's end: how many there were */
    dyna_code_t code; /* at the end */
    /* At the start, what the request says; at the end, what has been learnt since. */
    const dyna_span_attribute_t *attributes;
    size_t attribute_count;
} dyna_span_t;

/* Each start is followed by one end, which gets what the start returned. Any hook may be NULL. */
typedef struct {
    void *(*request_start)(const dyna_span_t *span, void *ctx);
    void (*request_end)(const dyna_span_t *span, void *started, void *ctx);
    void *(*attempt_start)(const dyna_span_t *span, void *ctx);
    void (*attempt_end)(const dyna_span_t *span, void *started, void *ctx);
    /* The reading of one shard of a stream, under `.call.trace`; an attribute names the parent shard. */
    void *(*shard_start)(const dyna_span_t *span, void *ctx);
    void (*shard_end)(const dyna_span_t *span, void *started, void *ctx);
    void *ctx;
} dyna_hooks_t;

DYNA_END_DECLS
