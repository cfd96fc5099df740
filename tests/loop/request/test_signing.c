/* What the retry loop signs, seen from a real socket. */
#include "core/aws/sigv4.h"
#include "support/mock_http.h"
#include "support/raw_rig.h"

#include <stdatomic.h>
#include <stdio.h>

static raw_rig_t rig;
static mock_http_t *mock;
static _Atomic int64_t clock_ms = 1798934399000; /* 2027-01-02T23:59:59Z */

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return clock_ms;
}

static void open_client(const char *endpoint, uint32_t warm) {
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    REQUIRE_OK(dyna_client_new(&rig.client, &rig.loop,
                               &(dyna_client_opts_t){.endpoint = endpoint,
                                                     .region = "us-east-1",
                                                     .access_key_id = "id",
                                                     .secret_access_key = "secret",
                                                     .max_connections = warm ? warm : 1,
                                                     .warm_connections = warm,
                                                     .retry_base_ms = 1,
                                                     .clock = read_clock}));
}

/* Signs what arrived with a signer of its own, as the service would. */
static void require_signed_at(size_t index, int64_t now_ms) {
    const mock_request_t *request = mock_http_request(mock, index);
    dyna_payload_hash_t hash;
    dyna_signer_t *signer = dyna_signer_new("us-east-1", "dynamodb");
    REQUIRE_OK(dyna_payload_hash(signer, dyna_sn(request->body, request->body_len), &hash));
    dyna_identity_t identity = {
        .access_key_id = dyna_s("id"), .secret_access_key = dyna_s("secret"), .serial = 1};
    dyna_post_t post = {.authority = dyna_s(mock_http_url(mock) + strlen("http://")),
                        .path = dyna_s("/"),
                        .content_type = dyna_s("application/x-amz-json-1.0"),
                        .target_prefix = dyna_s("DynamoDB_20120810."),
                        .operation = dyna_s("PutItem"),
                        .payload = &hash,
                        .content_length = request->body_len,
                        .now_ms = now_ms};
    dyna_buf_t head = {0};
    REQUIRE_OK(dyna_sign_post(signer, &identity, &post, &head));
    REQUIRE_STR(dyna_buf_view(&head), request->head);
    dyna_buf_free(&head);
    dyna_signer_free(signer);
}

TEST(a_large_body_is_signed_rightly_on_its_retry) {
    mock = mock_http_start(NULL);
    open_client(mock_http_url(mock), 0);
    static char body[300 << 10];
    memset(body, ' ', sizeof body - 1);
    memcpy(body, "{}", 2);
    mock_http_push(mock, &(mock_reply_t){.status = 500});
    REQUIRE_NO_ERROR(raw_call(&rig, "PutItem", body, &(dyna_raw_opts_t){.repeatable = true})->error);
    REQUIRE(mock_http_count(mock) == 2 && strcmp(mock_http_request(mock, 1)->body, body) == 0);
    require_signed_at(1, clock_ms);
    raw_rig_close(&rig);
    mock_http_stop(mock);
}

static void pass_time(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request;
    reply->body = "{}";
    clock_ms += *(const int64_t *)ctx;
}

TEST_LOOP(a_call_queued_across_midnight_or_a_freeze_is_signed_when_it_is_written, 2) {
    int64_t step = _i ? 600000 : 2000;
    int64_t start = clock_ms;
    mock = mock_http_start(&(mock_opts_t){.handle = pass_time, .ctx = &step});
    open_client(mock_http_url(mock), 0);
    raw_start(&rig, "PutItem", NULL, NULL);
    REQUIRE_NO_ERROR(raw_call(&rig, "PutItem", NULL, NULL)->error);
    require_signed_at(0, start);
    require_signed_at(1, start + step);
    REQUIRE_CONTAINS(dyna_s(mock_http_request(mock, 1)->head), "id/20270103/us-east-1");
    raw_rig_close(&rig);
    mock_http_stop(mock);
}

TEST(a_connection_error_names_the_host_and_applied_nothing) {
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "http://127.0.0.1:%u", mock_refusing_port());
    open_client(endpoint, 0);
    const dyna_error_t *error = raw_call(&rig, "UpdateItem", NULL, NULL)->error;
    REQUIRE_ERROR(error, DYNA_E_NETWORK, "127.0.0.1");
    REQUIRE(error->attempts == 4 && !error->maybe_applied);
    raw_rig_close(&rig);
}

static void stop_when_warm(uv_timer_t *timer) {
    if (mock_http_accepted(mock) == 3 && dyna_client_stats(rig.client).connections == 3)
        uv_close((uv_handle_t *)timer, NULL);
}

TEST(connections_are_warmed_once_the_loop_runs) {
    mock = mock_http_start(NULL);
    open_client(mock_http_url(mock), 3);
    REQUIRE(mock_http_accepted(mock) == 0);
    uv_timer_t daemon; /* warming alone does not keep a loop running */
    uv_timer_init(&rig.loop, &daemon);
    uv_timer_start(&daemon, stop_when_warm, 1, 1);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error);
    REQUIRE(dyna_client_stats(rig.client).connections_opened == 3);
    raw_rig_close(&rig);
    mock_http_stop(mock);
}
