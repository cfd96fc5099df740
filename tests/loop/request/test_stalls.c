/* Calls that wait, on real sockets, while the loop stands still or the world changes. */
#include "support/mock_http.h"
#include "support/raw_rig.h"

#include <stdatomic.h>

enum { LIMIT_MS = 30 };

static raw_rig_t rig;
static mock_http_t *mock;

static void open_client(const mock_opts_t *server, dyna_client_opts_t opts) {
    mock = mock_http_start(server);
    opts.endpoint = mock_http_url(mock);
    opts.region = "us-east-1";
    opts.max_connections = opts.max_attempts = 1;
    if (!opts.credentials) opts.access_key_id = opts.secret_access_key = "test";
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    REQUIRE_OK(dyna_client_new(&rig.client, &rig.loop, &opts));
}

static void close_client(void) {
    raw_rig_close(&rig);
    mock_http_stop(mock);
}

/* On a loaded machine, a short attempt timeout can pass. */
static void open_connection(void) {
    while (raw_call(&rig, "GetItem", NULL, NULL)->error) {
    }
}

static raw_call_t *late_call;
static uint64_t late_call_ns;

static void work_then_call(uv_timer_t *timer) {
    uv_sleep(LIMIT_MS);
    late_call_ns = uv_hrtime();
    late_call = raw_start(&rig, "GetItem", NULL, timer->data);
    uv_close((uv_handle_t *)timer, NULL);
}

TEST_LOOP(a_slow_callback_does_not_use_up_the_time_of_the_call_that_it_makes, 2) {
    open_client(NULL, (dyna_client_opts_t){.attempt_timeout_ms = _i ? LIMIT_MS : 0});
    open_connection();
    mock_http_push(mock, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    uv_timer_t timer = {.data = &(dyna_raw_opts_t){.call.timeout_ms = _i ? 0 : LIMIT_MS}};
    uv_timer_init(&rig.loop, &timer);
    uv_timer_start(&timer, work_then_call, 0, 0);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(late_call->error->code == DYNA_E_TIMEOUT);
    REQUIRE((uv_hrtime() - late_call_ns) / 1000000 >= LIMIT_MS - 5);
    close_client();
}

TEST(a_reply_that_came_while_the_loop_stood_still_is_no_timeout) {
    open_client(NULL, (dyna_client_opts_t){.attempt_timeout_ms = LIMIT_MS});
    open_connection();
    unsigned was_open = mock_http_accepted(mock);
    mock_http_push(mock, &(mock_reply_t){.body = "{}", .delay_ms = 5, .end = MOCK_CLOSE});
    raw_call_t *write = raw_start(&rig, "UpdateItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    do uv_sleep(LIMIT_MS + 5);
    while (mock_http_open(mock) > 0);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(write->error);
    REQUIRE(mock_http_accepted(mock) == was_open);
    close_client();
}

static _Atomic int64_t clock_ms = 1798934399000;
static unsigned fetches;

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return clock_ms;
}

static void fetch_keys_for_an_hour(dyna_credentials_request_t *request, void *ctx) {
    (void)ctx;
    fetches++;
    dyna_credentials_supply(request, &(dyna_access_keys_t){"id", "key", .expires_ms = clock_ms + 3600000});
}

static void freeze_thrice(const mock_request_t *request, mock_reply_t *reply, void *freezes) {
    (void)request;
    reply->body = "{}";
    if (++*(int *)freezes <= 3) clock_ms += 7200000;
}

TEST(calls_that_outlast_their_credentials_in_the_queue_use_no_attempt_and_no_quota) {
    dyna_credentials_t *credentials = NULL;
    REQUIRE_OK(
        dyna_credentials_from(&credentials, &(dyna_credentials_provider_t){.fetch = fetch_keys_for_an_hour}));
    open_client(&(mock_opts_t){.handle = freeze_thrice, .ctx = &(int){0}},
                (dyna_client_opts_t){.credentials = credentials, .clock = read_clock});
    dyna_credentials_free(credentials);
    raw_call_t *calls[100];
    for (size_t i = 0; i < 100; i++) calls[i] = raw_start(&rig, "UpdateItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < 100; i++) REQUIRE_NO_ERROR(calls[i]->error);
    REQUIRE(fetches == 4 && mock_http_count(mock) == 100);
    close_client();
}

static void give_up(const dyna_raw_result_t *result, void *by_closing) {
    REQUIRE_NO_ERROR(result->error);
    if (!*(int *)by_closing) {
        dyna_cancel(late_call->op);
        return;
    }
    dyna_client_close(rig.client, NULL, NULL);
    rig.client = NULL;
}

TEST_LOOP(a_queued_write_is_not_sent_after_its_cancel_or_a_close, 2) {
    open_client(NULL, (dyna_client_opts_t){0});
    REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, give_up, &_i));
    late_call = raw_start(&rig, "UpdateItem", NULL, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_ERROR(late_call->error, _i ? DYNA_E_CLOSED : DYNA_E_CANCELLED, "UpdateItem");
    REQUIRE(!late_call->error->maybe_applied && mock_http_count(mock) == 1);
    close_client();
}
