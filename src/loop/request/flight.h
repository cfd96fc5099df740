/* A flight is a request that is under way: the state of the retry loop, which its telemetry reads too.
 *
 * Its states, in order:
 *   rate-limited          In the adaptive mode, `waiter.link` is in the client's `limited` list.
 *   awaiting credentials  `waiter` is with the client's auth. Skipped while there are usable ones.
 *   attempting            The transport has the first attempt, the hedge of a slow read, or both.
 *   backing off           `alarm` is set, and then the flight starts again from the top.
 *
 * It ends from any state: with a reply, with a failure that is not retried, or by being dropped. */
#pragma once

#include "loop/client.h"
#include "loop/request/request.h"

typedef struct dyna_flight dyna_flight_t;

/* One try at sending the request. It is signed only when the transport is about to write it. */
typedef struct {
    dyna_exchange_t exchange;
    dyna_flight_t *flight;
    dyna_alarm_t timeout;
    unsigned number;
    unsigned polls_when_due;  /* the client's `polls` when the timeout passed */
    bool active;              /* the transport has it */
    bool queued;              /* the transport's `send` has accepted it and returned */
    bool lacked_credentials;  /* there were none when it was to be signed */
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
    dyna_alarm_t alarm;         /* the backoff, or the moment to hedge */
    dyna_attempt_t attempts[2]; /* the second is a hedge */
    const dyna_destination_t *destination;
    dyna_payload_hash_t hash;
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
    bool renewed_credentials;   /* the service has rejected its credentials once */
    bool outlasted_credentials; /* they have expired once while it was queued */
    void *span;
};

/* Drops the task's requests, of which there is at least one. If `why` is given, it gets the operation, table
 * and last failure of the oldest. */
void dyna_flights_drop(dyna_task_t *task, dyna_fault_t *why);

/* The telemetry hooks, for a client that is `traced`. `json` is the reply, or missing. */
void dyna_trace_request_start(dyna_flight_t *flight);
void dyna_trace_request_end(dyna_flight_t *flight, const dyna_error_t *error, dyna_str_t request_id,
                            dyna_node_t json);
void dyna_trace_attempt_start(dyna_attempt_t *attempt);
void dyna_trace_attempt_end(dyna_attempt_t *attempt, const dyna_error_t *error, dyna_str_t request_id);
