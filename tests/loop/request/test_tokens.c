/* When a write that carries a ClientRequestToken is sent again, on a clock that the test moves. */
#include "support/raw_rig.h"

enum { MINUTE = 60 * 1000 };

#define CANCELLED(reasons)                                                                                   \
    "{\"__type\":\"TransactionCanceledException\",\"CancellationReasons\":[" reasons "]}"
#define REASON(code) "{\"Code\":\"" code "\"}"

static const char with_token[] = "{\"ClientRequestToken\":\"t\"}";
static raw_rig_t rig;
static int64_t clock_ms = 1798891200000;
static int64_t step_ms; /* by which each attempt moves the clock */

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return clock_ms;
}

static dyna_code_t move_clock(dyna_str_t operation, dyna_str_t head, dyna_str_t body, void *ctx) {
    (void)operation, (void)head, (void)body, (void)ctx;
    clock_ms += step_ms;
    return DYNA_OK;
}

static void open_with_step(int64_t step) {
    step_ms = step;
    raw_rig_open(&rig, &(dyna_client_opts_t){.clock = read_clock, .tap = move_clock});
}

static const dyna_error_t *transact(const dyna_raw_opts_t *opts) {
    return raw_call(&rig, "TransactWriteItems", with_token, opts)->error;
}

TEST(a_raw_transaction_is_resent_only_with_a_token) {
    open_with_step(0);
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK, .times = 2);
    RAW_REPLY(&rig, .body = "{}");
    REQUIRE_ERROR(raw_call(&rig, "TransactWriteItems", "{}", NULL)->error, DYNA_E_OUTCOME_UNKNOWN, "");
    REQUIRE_NO_ERROR(transact(NULL));
    raw_rig_close(&rig);
}

TEST_LOOP(the_age_of_a_token_counts_from_the_first_unanswered_attempt, 2) {
    open_with_step(INT64_C(3) * MINUTE);
    RAW_REPLY(&rig, .error = "ThrottlingException", .times = 3);
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK, .times = 9);
    const dyna_error_t *error = transact(&(dyna_raw_opts_t){.repeatable = _i, .call.max_attempts = 12});
    REQUIRE_ERROR(error, DYNA_E_OUTCOME_UNKNOWN, "token is too old");
    REQUIRE(raw_attempts(&rig) == 3 + 2 && !error->transient);
    raw_rig_close(&rig);
}

TEST(a_transaction_in_progress_is_tried_until_five_seconds_have_passed) {
    open_with_step(2480); /* so that the real wait for the rest is short */
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK);
    RAW_REPLY(&rig, .error = "TransactionInProgressException");
    RAW_REPLY(&rig, .body = "{}");
    uint64_t started = uv_hrtime();
    REQUIRE_NO_ERROR(transact(&(dyna_raw_opts_t){.call.max_attempts = 2}));
    REQUIRE(raw_attempts(&rig) == 3 && uv_hrtime() - started >= UINT64_C(40) * 1000 * 1000);
    raw_rig_close(&rig);
}

TEST_LOOP(a_transaction_that_stays_in_progress_may_have_been_applied, 2) {
    open_with_step(_i ? 6000 : 2500);
    RAW_REPLY(&rig, .error = "TransactionInProgressException", .times = 9);
    const dyna_error_t *error = transact(&(dyna_raw_opts_t){.call.max_attempts = 2});
    REQUIRE(error->maybe_applied && !error->transient && raw_attempts(&rig) == (_i ? 2 : 3));
    raw_rig_close(&rig);
}

TEST(a_cancellation_by_throttling_alone_is_retried) {
    open_with_step(0);
    RAW_REPLY(&rig, .status = 400, .body = CANCELLED(REASON("None") "," REASON("ThrottlingError")));
    RAW_REPLY(&rig, .status = 400, .body = CANCELLED(REASON("ProvisionedThroughputExceeded")));
    RAW_REPLY(&rig, .status = 400,
              .body = CANCELLED(REASON("ThrottlingError") "," REASON("ConditionalCheckFailed")));
    const dyna_error_t *error = transact(NULL);
    REQUIRE(error->code == DYNA_E_TRANSACTION_CANCELLED && error->attempts == 3 && !error->maybe_applied);
    REQUIRE(dyna_client_stats(rig.client).throttles == 2);
    raw_rig_close(&rig);
}
