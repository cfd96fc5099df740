/* Which failures are retried, for reads and for each kind of write. */
#include "support/raw_rig.h"

static raw_rig_t rig;
static const dyna_raw_opts_t repeatable = {.repeatable = true};
static int64_t clock_ms = 1798891200000; /* 2027-01-02T12:00:00Z */

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return clock_ms;
}

static dyna_str_t head_of(size_t attempt) {
    return dyna_s(dyna_recorder_at(dyna_stub_requests(rig.stub), NULL, attempt)->head);
}

/* What can go wrong with an attempt, and whether the service may have applied it. */
static const struct {
    dyna_stub_reply_t reply;
    dyna_code_t code;
    bool ambiguous;
} mishaps[] = {
    {{.error = "InternalServerError", .status = 500}, DYNA_E_SERVER, true},
    {{.body = "<html>Bad Gateway</html>", .status = 502}, DYNA_E_SERVER, true},
    {{.body = "", .status = 503}, DYNA_E_SERVER, true},
    {{.failure = DYNA_E_NETWORK}, DYNA_E_NETWORK, true},
    {{.crc32 = "1"}, DYNA_E_BAD_REPLY, true},
    {{.crc32 = "junk"}, DYNA_E_BAD_REPLY, true},
    {{.body = "{\"Item\":"}, DYNA_E_BAD_REPLY, true},
    {{.body = "[]"}, DYNA_E_BAD_REPLY, true},
    {{.hold = true}, DYNA_E_TIMEOUT, true},
    {{.failure = DYNA_E_NETWORK, .unsent = true}, DYNA_E_NETWORK, false},
    {{.error = "ProvisionedThroughputExceededException"}, DYNA_E_THROTTLED, false},
    {{.error = "RequestLimitExceeded"}, DYNA_E_THROTTLED, false},
    {{.body = "slow down", .status = 429}, DYNA_E_THROTTLED, false},
    {{.error = "ReplicatedWriteConflictException", .status = 409}, DYNA_E_SERVICE, false},
};
#define MISHAPS (sizeof mishaps / sizeof *mishaps)

static void open_with_mishap(int which, uint32_t times) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.attempt_timeout_ms = mishaps[which].reply.hold ? 40 : 0});
    dyna_stub_reply_t reply = mishaps[which].reply;
    reply.times = times;
    REQUIRE_OK(dyna_stub_push(rig.stub, &reply));
}

TEST_LOOP(a_read_rides_out_a_mishap, MISHAPS) {
    open_with_mishap(_i, 1);
    RAW_REPLY(&rig, .body = "{\"ok\":1}", .request_id = "R2");
    raw_call_t *call = raw_call(&rig, "GetItem", NULL, NULL);
    REQUIRE_NO_ERROR(call->error);
    REQUIRE_STR(call->result->body, "{\"ok\":1}");
    REQUIRE_STR(call->result->request_id, "R2");
    raw_rig_close(&rig);
}

TEST_LOOP(a_repeatable_write_gives_up_after_four_attempts, MISHAPS) {
    open_with_mishap(_i, 4);
    const dyna_error_t *error = raw_call(&rig, "PutItem", NULL, &repeatable)->error;
    REQUIRE_ERROR(error, mishaps[_i].code, "PutItem");
    REQUIRE(error->attempts == 4 && error->maybe_applied == mishaps[_i].ambiguous);
    REQUIRE(error->transient == !error->maybe_applied);
    REQUIRE_OK(dyna_stub_verify(rig.stub));
    raw_rig_close(&rig);
}

TEST_LOOP(another_write_is_resent_only_if_it_was_not_applied, MISHAPS) {
    open_with_mishap(_i, 1);
    RAW_REPLY(&rig, .body = "{}");
    const dyna_error_t *error = raw_call(&rig, "UpdateItem", NULL, NULL)->error;
    REQUIRE_ERROR(error, mishaps[_i].ambiguous ? DYNA_E_OUTCOME_UNKNOWN : DYNA_OK, "");
    if (error)
        REQUIRE(error->cause == mishaps[_i].code && error->maybe_applied && !error->transient &&
                error->attempts == 1);
    raw_rig_close(&rig);
}

TEST(a_failed_condition_after_a_lost_reply_is_no_conflict) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK);
    RAW_REPLY(&rig, .error = "ConditionalCheckFailedException", .times = 2);
    const dyna_error_t *error = raw_call(&rig, "PutItem", NULL, &repeatable)->error;
    REQUIRE_ERROR(error, DYNA_E_OUTCOME_UNKNOWN, "may have been applied");
    REQUIRE(error->cause == DYNA_E_CONDITION_FAILED);
    error = raw_call(&rig, "PutItem", NULL, &repeatable)->error;
    REQUIRE(error->code == DYNA_E_CONDITION_FAILED && !error->maybe_applied);
    raw_rig_close(&rig);
}

TEST_LOOP(maybe_applied_survives_whatever_ends_the_call, 4) {
    static const dyna_code_t codes[] = {DYNA_E_CANCELLED, DYNA_E_CLOSED, DYNA_E_TIMEOUT, DYNA_E_THROTTLED};
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK);
    if (codes[_i] == DYNA_E_THROTTLED) RAW_REPLY(&rig, .error = "ThrottlingException", .times = 3);
    RAW_REPLY(&rig, .hold = true, .unsent = true);
    raw_call_t *call = raw_start(
        &rig, "PutItem", NULL, &(dyna_raw_opts_t){.repeatable = true, .call.timeout_ms = _i == 2 ? 300 : 0});
    if (_i < 2) raw_run_until_held(&rig, 1);
    if (_i == 0) dyna_cancel(call->op);
    if (_i == 1) dyna_client_close(rig.client, NULL, NULL), rig.client = NULL;
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_ERROR(call->error, codes[_i], "PutItem");
    REQUIRE(call->error->maybe_applied && !call->error->transient);
    REQUIRE_CONTAINS(dyna_s(call->error->message), "read what is stored before you repeat it");
    raw_rig_close(&rig);
}

TEST(an_empty_quota_reports_the_underlying_error_and_successes_refill_it) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.retry_quota = 14});
    RAW_REPLY(&rig, .error = "InternalServerError", .status = 500, .times = 3);
    REQUIRE(raw_call(&rig, "GetItem", NULL, NULL)->error->attempts == 2);
    const dyna_error_t *error = raw_call(&rig, "GetItem", NULL, NULL)->error;
    REQUIRE_ERROR(error, DYNA_E_SERVER, "InternalServerError");
    REQUIRE(error->attempts == 1);
    RAW_REPLY(&rig, .times = 14);
    for (int i = 0; i < 14; i++) raw_call(&rig, "GetItem", NULL, NULL);
    RAW_REPLY(&rig, .error = "InternalServerError", .status = 500);
    RAW_REPLY(&rig, .body = "{}");
    REQUIRE_NO_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error);
    raw_rig_close(&rig);
}

TEST(a_call_may_set_its_own_attempts_and_the_server_may_lengthen_a_wait) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .error = "ThrottlingException", .retry_after = "60", .times = 2);
    uint64_t before = uv_hrtime();
    REQUIRE(raw_call(&rig, "Scan", NULL, &(dyna_raw_opts_t){.call.max_attempts = 2})->error->attempts == 2);
    REQUIRE(uv_hrtime() - before >= 55000000);
    raw_rig_close(&rig);
}

TEST(a_skewed_clock_is_corrected_once_and_remembered) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.clock = read_clock});
    RAW_REPLY(&rig, .error = "InvalidSignatureException", .message = "Signature expired",
              .date = "Sat, 02 Jan 2027 12:30:00 GMT");
    RAW_REPLY(&rig, .times = 2);
    REQUIRE_NO_ERROR(raw_call(&rig, "UpdateItem", NULL, NULL)->error);
    REQUIRE_NO_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error);
    REQUIRE_CONTAINS(head_of(0), "20270102T120000Z");
    REQUIRE_CONTAINS(head_of(1), "20270102T123000Z");
    REQUIRE_CONTAINS(head_of(2), "20270102T123000Z");
    /* A wrong secret has the same name, with the clocks in agreement. */
    RAW_REPLY(&rig, .error = "InvalidSignatureException", .date = "Sat, 02 Jan 2027 12:30:01 GMT");
    const dyna_error_t *error = raw_call(&rig, "GetItem", NULL, NULL)->error;
    REQUIRE(error->code == DYNA_E_ACCESS_DENIED && error->attempts == 1);
    raw_rig_close(&rig);
}

TEST(skew_correction_can_be_turned_off) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.clock = read_clock, .correct_clock_skew = DYNA_OFF});
    RAW_REPLY(&rig, .error = "InvalidSignatureException", .message = "Signature expired",
              .date = "Sat, 02 Jan 2027 12:30:00 GMT");
    REQUIRE_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error, DYNA_E_ACCESS_DENIED, "Signature expired");
    raw_rig_close(&rig);
}

TEST(a_write_signed_before_a_freeze_is_signed_again) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.clock = read_clock});
    RAW_REPLY(&rig, .error = "InvalidSignatureException", .message = "Signature expired", .hold = true,
              .date = "Sat, 02 Jan 2027 12:10:00 GMT");
    RAW_REPLY(&rig, .body = "{}");
    raw_call_t *call = raw_start(&rig, "UpdateItem", NULL, NULL);
    raw_run_until_held(&rig, 1);
    clock_ms += 600000;
    dyna_stub_release(rig.stub, 1);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(call->error);
    REQUIRE_CONTAINS(head_of(1), "20270102T121000Z");
    raw_rig_close(&rig);
}

TEST(a_slow_read_is_hedged_and_a_write_never) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.hedge_after_ms = 5});
    RAW_REPLY(&rig, .hold = true);
    RAW_REPLY(&rig, .body = "{\"second\":1}");
    REQUIRE_STR(raw_call(&rig, "GetItem", NULL, NULL)->result->body, "{\"second\":1}");
    REQUIRE(dyna_stub_held(rig.stub) == 0);
    RAW_REPLY(&rig, .delay_ms = 30);
    REQUIRE_NO_ERROR(raw_call(&rig, "PutItem", NULL, &repeatable)->error);
    REQUIRE(raw_attempts(&rig) == 3 && dyna_client_stats(rig.client).hedges == 1);
    raw_rig_close(&rig);
}

TEST(a_failed_hedge_leaves_the_first_attempt_to_answer) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.hedge_after_ms = 2, .max_attempts = 1});
    RAW_REPLY(&rig, .hold = true);
    RAW_REPLY(&rig, .failure = DYNA_E_NETWORK);
    raw_call_t *call = raw_start(&rig, "GetItem", NULL, NULL);
    while (raw_attempts(&rig) < 2) uv_run(&rig.loop, UV_RUN_NOWAIT);
    for (int turn = 0; turn < 5; turn++) uv_run(&rig.loop, UV_RUN_NOWAIT);
    REQUIRE(dyna_stub_release(rig.stub, 1) == 1);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(call->error);
    raw_rig_close(&rig);
}

TEST(the_adaptive_mode_holds_requests_back_after_a_throttle) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.retry_mode = DYNA_RETRY_ADAPTIVE, .max_attempts = 1});
    RAW_REPLY(&rig, .times = 50);
    RAW_REPLY(&rig, .error = "ThrottlingException");
    for (int i = 0; i < 51; i++) raw_start(&rig, "GetItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    RAW_REPLY(&rig, .times = 10);
    uint64_t before = uv_hrtime();
    raw_call_t *last = NULL;
    for (int i = 0; i < 10; i++) last = raw_start(&rig, "GetItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(last->error);
    REQUIRE(uv_hrtime() - before > 50000000); /* about 70 a second */
    raw_rig_close(&rig);
}

TEST(a_cancelled_call_that_the_limiter_held_back_does_not_keep_the_loop_alive) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.retry_mode = DYNA_RETRY_ADAPTIVE, .max_attempts = 1});
    RAW_REPLY(&rig, .error = "ThrottlingException");
    raw_call(&rig, "GetItem", NULL, NULL);
    raw_call_t *held = raw_start(&rig, "GetItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    dyna_cancel(held->op);
    while (!held->endings) uv_run(&rig.loop, UV_RUN_NOWAIT);
    REQUIRE(!uv_loop_alive(&rig.loop));
    raw_rig_close(&rig);
}

TEST(the_checksum_can_be_skipped) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.skip_crc32 = true});
    RAW_REPLY(&rig, .crc32 = "1");
    REQUIRE_NO_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error);
    raw_rig_close(&rig);
}
