/* What follows a failed attempt: another one, or the error that the caller gets. */
#pragma once

#include "loop/request/flight.h"
#include "loop/request/reply.h"

/* Whether another attempt is safe, allowed and may help. If so, its cost is taken from the retry quota, and
 * it is due after `wait_ms`. `http` is NULL without a reply. */
bool dyna_retry_decide(dyna_attempt_t *attempt, const dyna_fault_t *fault, dyna_remedy_t remedy,
                       const dyna_http_reply_t *http, uint64_t *wait_ms);

/* Called just before each attempt of a write with a token is written. Fails if an earlier attempt may have
 * been applied so long ago that the service could forget the token before this one arrives. */
dyna_code_t dyna_flight_check_token(dyna_flight_t *flight);

/* Adds the request's operation, table and number of attempts to `fault`. */
void dyna_flight_name_fault(dyna_fault_t *fault, const dyna_flight_t *flight);

/* Turns the last attempt's fault into the request's. It names the request, and becomes DYNA_E_OUTCOME_UNKNOWN
 * where an unanswered write makes any other code misleading. */
void dyna_flight_finish_fault(const dyna_flight_t *flight, dyna_fault_t *fault);
