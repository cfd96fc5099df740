/* Decides whether and when a failed attempt is retried, and words the error if it is not. */
#include "loop/request/retry_decision.h"

#include "loop/telemetry.h"

#include <stdlib.h>

enum {
    TOLERATED_SKEW_MS = 4 * 60 * 1000,
    /* The service remembers a token for ten minutes. The other half is left for the resend to get there. */
    TOKEN_RESEND_MS = 5 * 60 * 1000,
    /* A request this long after the first makes the service finish a transaction that is stuck. The excess
     * over its five seconds covers the rounding of clocks. */
    RECOVERY_MS = 5010,
};

/* Corrects the client's clock by the reply's date if they are far apart, and tells whether signing again will
 * help. It also helps with a clock that is right, if the process was frozen between signing and sending. */
static bool correct_clock(const dyna_attempt_t *attempt, const dyna_fault_t *fault, dyna_str_t date) {
    dyna_client_t *client = attempt->flight->client;
    int64_t server_ms = 0;
    if (!client->config.correct_clock_skew || !dyna_header_date(date, &server_ms))
        return strncmp(fault->service_message, "Signature expired", 17) == 0 &&
               dyna_client_signing_time(client) - attempt->signed_at_ms >= TOLERATED_SKEW_MS;
    int64_t skew = server_ms - dyna_client_signing_time(client);
    if (llabs(skew) >= TOLERATED_SKEW_MS) {
        client->clock_offset_ms += skew;
        dyna_log(client, DYNA_LOG_WARNING, "clock.corrected",
                 "the service's clock is %+lld s from this machine's",
                 (long long)(client->clock_offset_ms / 1000));
    }
    return llabs(server_ms - attempt->signed_at_ms) >= TOLERATED_SKEW_MS;
}

/* Has the credentials fetched again, and tells whether that is worth a retry, which it is once. */
static bool renew_credentials(const dyna_attempt_t *attempt) {
    dyna_flight_t *flight = attempt->flight;
    dyna_log(flight->client, DYNA_LOG_WARNING, "credentials.rejected",
             "the service calls the credentials expired");
    bool first_time = !flight->renewed_credentials;
    flight->renewed_credentials = true;
    return dyna_auth_reject(flight->client->auth, attempt->identity_serial) && first_time;
}

static bool token_may_expire(const dyna_flight_t *flight, uint64_t now_ms) {
    return flight->request->effect == DYNA_EFFECT_TOKEN_WRITE && flight->unanswered &&
           now_ms - flight->first_written_ms >= TOKEN_RESEND_MS;
}

dyna_code_t dyna_flight_check_token(dyna_flight_t *flight) {
    uint64_t now_ms = dyna_client_uptime_ms(flight->client);
    if (token_may_expire(flight, now_ms))
        return dyna_fail(DYNA_E_OUTCOME_UNKNOWN, "its token is too old to send it again");
    if (!flight->unanswered) flight->first_written_ms = now_ms;
    flight->last_written_ms = now_ms;
    return DYNA_OK;
}

/* A transaction that was in progress gets one attempt beyond its limits, unless one has gone out late enough.
 */
static bool await_recovery(dyna_flight_t *flight, uint64_t *wait_ms) {
    if (!flight->in_progress || flight->awaited_recovery ||
        flight->last_written_ms - flight->first_written_ms >= RECOVERY_MS)
        return false;
    flight->awaited_recovery = true;
    uv_update_time(flight->client->loop);
    uint64_t elapsed = dyna_client_uptime_ms(flight->client) - flight->first_written_ms;
    *wait_ms = elapsed < RECOVERY_MS ? RECOVERY_MS - elapsed : 0;
    flight->retries++;
    return true;
}

bool dyna_retry_decide(dyna_attempt_t *attempt, const dyna_fault_t *fault, dyna_remedy_t remedy,
                       const dyna_http_reply_t *http, uint64_t *wait_ms) {
    dyna_flight_t *flight = attempt->flight;
    dyna_client_t *client = flight->client;
    const dyna_request_t *request = flight->request;
    bool corrected =
        (remedy == DYNA_REMEDY_CHECK_CLOCK && http && correct_clock(attempt, fault, http->date)) ||
        (remedy == DYNA_REMEDY_NEW_CREDENTIALS && renew_credentials(attempt));
    bool throttled = remedy == DYNA_REMEDY_SLOW_DOWN || remedy == DYNA_REMEDY_AWAIT_TRANSACTION;
    if (!corrected && (request->caller_retries || (!throttled && remedy != DYNA_REMEDY_RETRY))) return false;
    flight->in_progress |=
        remedy == DYNA_REMEDY_AWAIT_TRANSACTION && request->effect == DYNA_EFFECT_TOKEN_WRITE;
    if (flight->unanswered && request->effect == DYNA_EFFECT_ONCE_ONLY_WRITE) return false;

    uint32_t allowed =
        request->task->call.max_attempts ? request->task->call.max_attempts : client->opts.max_attempts;
    /* When a server restarts or a load balancer resets its connections, all that is in flight fails at once.
     * That is one event and no sign of overload, so each request's first such retry is free. */
    bool first_loss =
        !http && attempt->exchange.sent && fault->error.code == DYNA_E_NETWORK && !flight->lost_connection;
    flight->lost_connection |= first_loss;
    uint32_t cost = corrected || first_loss ? 0 : throttled ? DYNA_THROTTLED_RETRY_COST : DYNA_RETRY_COST;
    bool used_up = flight->retries + 1 >= allowed;
    if (used_up || !dyna_quota_spend(&client->quota, cost)) {
        if (await_recovery(flight, wait_ms)) return true;
        dyna_log(client, DYNA_LOG_WARNING, used_up ? "retry.exhausted" : "retry.quota_empty",
                 "%.*s gives up at attempt %u with %s", (int)request->operation.len, request->operation.ptr,
                 flight->attempt_count, dyna_code_name(fault->error.code));
        return false;
    }
    uint32_t base = throttled ? client->opts.throttle_base_ms : client->opts.retry_base_ms;
    uint64_t wait =
        dyna_backoff(&client->random, corrected ? 0 : base, DYNA_MAX_BACKOFF_MS, flight->retries++);
    if (http) wait = dyna_backoff_advised(wait, dyna_retry_after_ms(http));
    if (cost) flight->last_cost = cost;
    flight->last_failure = fault->error.code;
    *wait_ms = wait;
    return true;
}

void dyna_flight_name_fault(dyna_fault_t *fault, const dyna_flight_t *flight) {
    DYNA_FAULT_TEXT(fault->operation, flight->request->operation);
    DYNA_FAULT_TEXT(fault->table, flight->request->table);
    fault->error.attempts = flight->attempt_count;
    dyna_fault_reword(fault, fault->error.code, "%s%s%s: %s", fault->operation, fault->table[0] ? " on " : "",
                      fault->table, fault->message);
}

/* Whether a write can get this error because its own unanswered attempt was applied. */
static bool may_be_self_inflicted(dyna_code_t code) {
    return code == DYNA_E_CONDITION_FAILED || code == DYNA_E_TRANSACTION_CANCELLED ||
           code == DYNA_E_TRANSACTION_CONFLICT;
}

void dyna_flight_finish_fault(const dyna_flight_t *flight, dyna_fault_t *fault) {
    dyna_flight_name_fault(fault, flight);
    /* The usual cause is the wrong region or endpoint. */
    if (fault->error.code == DYNA_E_RESOURCE_NOT_FOUND && flight->destination)
        dyna_fault_reword(fault, fault->error.code, "%s (at %s)", fault->message,
                          flight->destination->origin.authority);
    fault->error.maybe_applied = flight->unanswered;
    if (!flight->unanswered || flight->request->caller_retries) return;
    dyna_code_t code = fault->error.code;
    if (code == DYNA_E_OUTCOME_UNKNOWN) {
        fault->error.cause = flight->last_failure;
    } else if (flight->request->effect == DYNA_EFFECT_ONCE_ONLY_WRITE || may_be_self_inflicted(code)) {
        fault->error.cause = code;
        fault->error.code = DYNA_E_OUTCOME_UNKNOWN;
    }
    dyna_fault_maybe_applied(fault);
}
