/* Cancelling, draining and closing calls on the application's loop. */
#include "support/raw_rig.h"

static raw_rig_t rig;
static unsigned closed;

static void on_closed(void *ctx) {
    (void)ctx;
    closed++;
}

static dyna_code_t try_call(void) {
    return dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, NULL, NULL);
}

TEST(an_idle_client_does_not_keep_the_loop_alive) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .body = "{}");
    raw_call(&rig, "GetItem", NULL, &(dyna_raw_opts_t){.call.timeout_ms = 100000});
    REQUIRE(!uv_loop_alive(&rig.loop));
    raw_rig_close(&rig);
}

TEST(a_call_cancelled_before_it_starts_sends_nothing) {
    raw_rig_open(&rig, NULL);
    raw_call_t *call = raw_start(&rig, "PutItem", NULL, NULL);
    dyna_cancel(call->op);
    dyna_cancel(call->op);
    REQUIRE(call->endings == 0);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(call->error->code == DYNA_E_CANCELLED && !call->error->maybe_applied && raw_attempts(&rig) == 0);
    raw_rig_close(&rig);
}

TEST(a_stale_handle_touches_neither_a_later_call_nor_a_closed_client) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .times = 2);
    dyna_op_t stale = raw_call(&rig, "GetItem", NULL, NULL)->op;
    raw_call_t *later = raw_start(&rig, "GetItem", NULL, NULL);
    REQUIRE(later->op.slot == stale.slot);
    dyna_cancel(stale);
    dyna_resume(later->op);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(later->error);
    raw_rig_close(&rig);
    dyna_cancel(stale);
    dyna_resume((dyna_op_t){0});
}

TEST(a_full_queue_refuses_until_calls_end) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.max_connections = 2, .max_queued = 98});
    RAW_REPLY(&rig, .times = 101);
    for (int i = 0; i < 100; i++) raw_start(&rig, "GetItem", NULL, NULL);
    REQUIRE(dyna_client_stats(rig.client).calls == 100);
    REQUIRE_CODE(try_call(), DYNA_E_BUSY, "max_queued");
    REQUIRE(dyna_last_error()->transient);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error);
    raw_rig_close(&rig);
}

static void close_inside(const dyna_raw_result_t *result, void *ctx) {
    (void)result, (void)ctx;
    dyna_client_close(rig.client, on_closed, NULL);
    REQUIRE_CODE(try_call(), DYNA_E_CLOSED, "closing");
    REQUIRE(closed == 0);
    rig.client = NULL;
}

TEST(closing_inside_a_callback_ends_the_other_calls) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .hold = true);
    RAW_REPLY(&rig, .body = "{}");
    raw_call_t *held = raw_start(&rig, "PutItem", NULL, NULL);
    REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, close_inside, NULL));
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(held->error->code == DYNA_E_CLOSED && held->error->maybe_applied && closed == 1);
    raw_rig_close(&rig);
}

static void follow_up(const dyna_raw_result_t *result, void *ctx) {
    REQUIRE_NO_ERROR(result->error);
    *(raw_call_t **)ctx = raw_start(&rig, "PutItem", NULL, NULL);
}

TEST(a_drain_lets_calls_and_their_follow_ups_finish) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .delay_ms = 5, .times = 2);
    raw_call_t *second = NULL;
    REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, follow_up, &second));
    dyna_client_drain(rig.client, 100000, on_closed, NULL);
    REQUIRE_CODE(try_call(), DYNA_E_CLOSED, "closing");
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(second && second->endings == 1 && !second->error && closed == 1);
    rig.client = NULL;
    raw_rig_close(&rig);
}

TEST_LOOP(a_drain_is_cut_short_by_its_limit_or_by_a_close, 2) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .hold = true);
    raw_call_t *call = raw_start(&rig, "GetItem", NULL, NULL);
    dyna_client_drain(rig.client, _i ? 0 : 10, on_closed, NULL);
    if (_i) raw_run_until_held(&rig, 1), dyna_client_close(rig.client, on_closed, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(call->error->code == DYNA_E_CLOSED && closed == 1U + (unsigned)_i);
    rig.client = NULL;
    raw_rig_close(&rig);
}

TEST(bad_options_are_refused_by_name) {
    static const dyna_bytes_t short_key = {5, (const uint8_t *)"short"};
    const struct {
        dyna_client_opts_t opts;
        const char *name;
    } cases[] = {{{.token_keys = &short_key, .token_key_count = 1}, "token_keys[0]"},
                 {{.warm_connections = 129}, "warm_connections"},
                 {{.max_queued = UINT32_MAX}, "max_queued"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        dyna_client_t *client = NULL;
        REQUIRE_CODE(dyna_client_new(&client, NULL, &cases[i].opts), DYNA_E_CONFIG, cases[i].name);
        REQUIRE(!client);
    }
    REQUIRE_CODE(dyna_send_raw(NULL, "GetItem", dyna_s(NULL), NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT,
                 "client");
}
