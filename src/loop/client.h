/* The inside of a client, for the files that make it up. State machines use loop/task.h instead. */
#pragma once

#include "codec/json/reader.h"
#include "core/aws/retry.h"
#include "core/gzip.h"
#include "core/hash_table.h"
#include "loop/auth/auth.h"
#include "loop/dispatch.h"
#include "loop/request/timing.h"

enum { DYNA_DEFAULT_ATTEMPT_TIMEOUT_MS = 30000 };

/* Where requests for one service and account go. */
typedef struct dyna_destination {
    struct dyna_destination *next;
    dyna_service_t service;
    dyna_str_t account, authority, path;
    dyna_origin_t origin;
} dyna_destination_t;

/* The callback of a drain or a close. */
typedef struct {
    dyna_close_cb done;
    void *ctx;
} dyna_close_callback_t;

struct dyna_client {
    /* Fixed once the client is made. */
    uv_loop_t *loop;
    dyna_client_opts_t opts;
    dyna_config_t config;
    dyna_arena_t *arena; /* holds this struct, the copied options and the destinations */
    dyna_pool_t *pool;
    struct dyna_shared_reads *shared_reads; /* NULL without `coalesce_gets` and `cache_bytes` */
    bool traced;                            /* it has a telemetry hook */

    dyna_dispatch_t dispatch;

    /* Only the loop's thread touches these. */
    dyna_transport_t *transport;
    dyna_auth_t *auth;
    dyna_signer_t *signer;
    dyna_gzip_t gzip;
    dyna_json_parser_t *reply_parser, *request_parser;
    size_t largest_reply; /* that `reply_parser` has grown for */
    dyna_buf_t head;      /* the HTTP head of the request that was signed last */
    dyna_destination_t *destinations;
    struct dyna_denied_table *denied_tables; /* see ops/failed_item.h */
    struct dyna_known_locks *known_locks;    /* NULL until it contends for one */
    dyna_hash_table_t modified_keys;         /* see ops/item/key_queue.h */
    dyna_alarms_t alarms;
    dyna_timing_t timing;
    dyna_quota_t quota;
    dyna_limiter_t limiter;
    dyna_link_t limited; /* requests that wait for the limiter */
    dyna_alarm_t limiter_alarm;
    uint64_t random;         /* the state of the generator for jitter */
    int64_t clock_offset_ms; /* the service's time less ours */
    dyna_auth_waiter_t warm_up;
    dyna_alarm_t warm_up_alarm, drain_alarm;
    uv_timer_t trim;
    uv_prepare_t before_poll;
    uv_check_t after_poll;
    unsigned polls;         /* how often the loop has looked at its sockets */
    bool polling;           /* the loop is running its I/O callbacks */
    bool sends_failed_item; /* the server has been seen to send the item that fails a condition */
    unsigned parts_closing; /* handles, credentials and transport that have yet to close */

    /* Written by the loop, read by anyone. */
    _Atomic uint64_t counters[DYNA_COUNTER_COUNT], latency[DYNA_LATENCY_BUCKETS], latency_sum_ms;

    /* Under the dispatch lock. */
    dyna_close_callback_t close_callbacks[2]; /* of a drain, and of a close that cuts it short */
    uint32_t drain_timeout_ms;
    bool joined; /* a closing thread waits for `thread` */

    uv_loop_t own_loop;
    uv_thread_t thread;
};

/* The destination for a request that `identity` will sign, or NULL with the last error set. */
const dyna_destination_t *dyna_client_destination(dyna_client_t *client, dyna_service_t service,
                                                  dyna_str_t table, const dyna_identity_t *identity);

/* The time to sign with: to the second, and corrected for skew. */
int64_t dyna_client_signing_time(const dyna_client_t *client);

/* The dispatcher calls this after each round once the client has been told to drain or close. In the last
 * call, no task is left and `finished` is set. */
void dyna_client_shut_down(dyna_client_t *client, bool finished);

/* Adds to a counter that only the loop writes. */
static inline void dyna_counter_add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}
