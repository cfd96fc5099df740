/* Decides whether and when a failed attempt is retried, and words the error if it is not. */
#include "loop/request/retry_decision.h"

#include "core/ascii.h"
#include "loop/telemetry.h"

#include <stdlib.h>

enum { TOLERATED_SKEW_MS = 4 * 60 * 1000 };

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

bool dyna_retry_decide(dyna_attempt_t *attempt, const dyna_fault_t *fault, dyna_remedy_t remedy,
                       const dyna_http_reply_t *http, uint64_t *wait_ms) {
    dyna_flight_t *flight = attempt->flight;
    dyna_client_t *client = flight->client;
    const dyna_request_t *request = flight->request;
    bool corrected =
        (remedy == DYNA_REMEDY_CHECK_CLOCK && http && correct_clock(attempt, fault, http->date)) ||
        (remedy == DYNA_REMEDY_NEW_CREDENTIALS && renew_credentials(attempt));
    bool throttled = remedy == DYNA_REMEDY_SLOW_DOWN;
    if (!corrected && !throttled && remedy != DYNA_REMEDY_RETRY) return false;
    if (flight->unanswered && request->effect == DYNA_EFFECT_ONCE_ONLY_WRITE) return false;

    uint32_t allowed =
        request->task->call.max_attempts ? request->task->call.max_attempts : client->opts.max_attempts;
    uint32_t cost = corrected ? 0 : throttled ? DYNA_THROTTLED_RETRY_COST : DYNA_RETRY_COST;
    bool used_up = flight->retries + 1 >= allowed;
    if (used_up || !dyna_quota_spend(&client->quota, cost)) {
        dyna_log(client, DYNA_LOG_WARNING, used_up ? "retry.exhausted" : "retry.quota_empty",
                 "%.*s gives up at attempt %u with %s", (int)request->operation.len, request->operation.ptr,
                 flight->attempt_count, dyna_code_name(fault->error.code));
        return false;
    }
    uint32_t base = throttled ? client->opts.throttle_base_ms : client->opts.retry_base_ms;
    uint64_t wait =
        dyna_backoff(&client->random, corrected ? 0 : base, DYNA_MAX_BACKOFF_MS, flight->retries++);
    uint64_t advice = 0;
    if (http && dyna_ascii_number(http->retry_after, &advice)) wait = dyna_backoff_advised(wait, advice);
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
    if (!flight->unanswered) return;
    if (flight->request->effect == DYNA_EFFECT_REPEATABLE_WRITE && !may_be_self_inflicted(fault->error.code))
        return;
    fault->error.cause = fault->error.code;
    fault->error.transient = false;
    dyna_fault_reword(fault, DYNA_E_OUTCOME_UNKNOWN,
                      "%s; an attempt went unanswered, so the write may have been applied", fault->message);
}
