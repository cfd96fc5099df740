/* A flight is a request that is under way: the state of the retry loop, which its telemetry reads too.
 *
 * Its states, in order:
 *   rate-limited          In the adaptive mode, `waiter.link` is in the client's `limited` list.
 *   awaiting credentials  `waiter` is with the client's auth. Skipped while there are usable ones.
 *   attempting            The transport has one attempt, or two of a read that is slow.
 *   backing off           `alarm` is set, and then the flight starts again from the top.
 *
 * It ends from any state: with a reply, with a failure that is not retried, at its deadline, or by being
 * dropped. */
#pragma once

#include "loop/client.h"
#include "loop/request/request.h"

typedef struct dyna_flight dyna_flight_t;

/* One try at sending the request. It is signed only when the transport is about to write it. */
typedef struct {
    dyna_exchange_t exchange;
    dyna_flight_t *flight;
    uint64_t queued_at, written_at; /* on the clock of limits */
    unsigned number;
    bool active;              /* the transport has it */
    bool queued;              /* the transport's `send` has accepted it and returned */
    bool written;             /* the transport has begun to write it */
    bool silent;              /* its connection seems dead */
    bool lacked_credentials;  /* there were none when it was to be signed */
    bool too_late;            /* it got a connection too near its deadline to be sent */
    uint64_t identity_serial; /* of the credentials that signed it */
    int64_t signed_at_ms;
    void *span;
} dyna_attempt_t;

struct dyna_flight {
    dyna_request_t *request;
    dyna_client_t *client;
    size_t capacity;            /* of its block from the pool */
    dyna_link_t link;           /* in its task's list */
    dyna_auth_waiter_t waiter;  /* its link also queues for the rate limiter */
    dyna_alarm_t alarm;         /* the backoff */
    dyna_attempt_t attempts[2]; /* the second is only ever sent beside the first */
    const dyna_destination_t *destination;
    dyna_buf_t packed;        /* the body in gzip; empty if it goes as it is */
    dyna_payload_hash_t hash; /* of the body that is sent */
    uint64_t started_ms;
    /* For a write with a token, by dyna_client_uptime_ms: when its first attempt that may have arrived was
     * written, and when its latest was. */
    uint64_t first_written_ms, last_written_ms;
    unsigned attempt_count, retries;
    uint32_t last_cost; /* the quota that its latest retry took, which a success gives back */
    dyna_code_t last_failure;
    bool unanswered;       /* an attempt of this write may have been applied */
    bool in_progress;      /* the service has said that an earlier attempt of this transaction still runs */
    bool awaited_recovery; /* it has waited until the service would finish that attempt */
    bool renewed_credentials; /* the service has rejected its credentials once */
    bool lost_connection;     /* a connection has broken under one of its attempts */
    void *span;

    /* These belong to timing.c. Times are on the clock of limits, and UINT64_MAX is never. */
    dyna_alarm_t limit;
    uint64_t deadline, hedge_at;
    dyna_latency_t *latency; /* of its operation */
    unsigned polls_when_due; /* the client's `polls` when `limit` came due */
    uint8_t silences;        /* how often it has been resent for a silent connection */
    bool hedged_operation;
};

static inline dyna_attempt_t *dyna_attempt_other(dyna_attempt_t *attempt) {
    return &attempt->flight->attempts[attempt == attempt->flight->attempts];
}

/* ---- What timing.c needs of the retry loop ---- */

/* Hands an attempt that is not active to the transport. `repeats_after_ms` is that of its exchange. */
dyna_code_t dyna_attempt_send(dyna_flight_t *flight, dyna_attempt_t *attempt, uint32_t repeats_after_ms);
/* Takes an attempt back from the transport, if that has it. */
void dyna_attempt_cancel(dyna_attempt_t *attempt, const dyna_error_t *why);
/* Goes on after an attempt that has ended without a reply: waits for the other, retries, or ends the flight.
 */
void dyna_attempt_failed(dyna_attempt_t *attempt, dyna_fault_t *fault);
/* The failure that keeps the transport from sending an attempt, or NULL. */
const dyna_error_t *dyna_flight_obstacle(const dyna_flight_t *flight);
/* Ends the flight and gives its request the reply or the error. */
void dyna_flight_finish(dyna_flight_t *flight, const dyna_reply_t *reply);

/* ---- What the retry loop tells timing.c ---- */

void dyna_timing_begin(dyna_flight_t *flight);
/* The flight has begun, but could not be written at once. */
void dyna_timing_waiting(dyna_flight_t *flight);
/* Fails if an attempt that has waited for a connection has too little time left to use it. */
dyna_code_t dyna_timing_check_time_left(const dyna_attempt_t *attempt);
/* An attempt is about to go to the transport, is being written, or has its reply. */
void dyna_timing_sending(dyna_attempt_t *attempt);
void dyna_timing_written(dyna_attempt_t *attempt);
void dyna_timing_answered(const dyna_attempt_t *attempt, bool succeeded);

/* ---- For tasks and telemetry ---- */

/* Adds to `why` what has held the flight up, if anything: its obstacle, or else its last failure. */
void dyna_flight_explain(const dyna_flight_t *flight, dyna_fault_t *why);

/* What remains of the task's own deadline if that runs, and otherwise of `deadline`, which is the client's on
 * the clock of limits, or UINT64_MAX. */
dyna_time_left_t dyna_time_left(const dyna_task_t *task, uint64_t deadline);

/* Words the error of a request whose `request_timeout_ms` has passed. `flight` is NULL between its sends. */
void dyna_deadline_fault(const dyna_client_t *client, const dyna_flight_t *flight, dyna_fault_t *fault);

/* Ends the flight without `on_reply`. Its spans end with `why`. */
void dyna_flight_drop(dyna_flight_t *flight, const dyna_error_t *why);

/* Drops the task's requests, of which there is at least one. If `why` is given, it gets the operation, table
 * and last failure of the oldest. */
void dyna_flights_drop(dyna_task_t *task, dyna_fault_t *why);

/* The telemetry hooks, for a client that is `traced`. `json` is the reply, or missing. */
void dyna_trace_request_start(dyna_flight_t *flight);
void dyna_trace_request_end(dyna_flight_t *flight, const dyna_error_t *error, dyna_str_t request_id,
                            dyna_node_t json);
void dyna_trace_attempt_start(dyna_attempt_t *attempt);
void dyna_trace_attempt_end(dyna_attempt_t *attempt, const dyna_error_t *error, dyna_str_t request_id);
