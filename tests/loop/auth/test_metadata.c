/* The container endpoint and instance metadata, and through them the rules of refreshing. */
#include "core/list.h"
#include "rig.h"
#include "support/clock.h"

#include <fcntl.h>
#include <unistd.h>

static rig_t rig;

static void start_container(const mock_opts_t *source) {
    rig_start(&rig, source);
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", text("%s/keys?id=1", mock_http_url(rig.source)), 1);
}

static void start_imds(void) {
    rig_start(&rig, NULL);
    REQUIRE(strstr(getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "//127.0.0.1:"));
    unsetenv("AWS_EC2_METADATA_DISABLED");
}

static void answer_keys(const char *access_key_id, const char *expiration) {
    rig_answer(&rig, 200, keys_json(access_key_id, expiration));
}

static const mock_request_t *expect_request(size_t index, const char *method, const char *target) {
    const mock_request_t *request = mock_http_request(rig.source, index);
    REQUIRE(request);
    REQUIRE_STR(dyna_s(request->method), method);
    REQUIRE_STR(dyna_s(request->target), target);
    return request;
}

TEST(a_container_token_file_is_read_at_each_refresh) {
    start_container(NULL);
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "loses", 1);
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", write_home_file("token", PLANTED "-1\n"), 1);
    rig_open(&rig);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(mock_http_accepted(rig.source) == 0);
    answer_keys("FIRST", IN_AN_HOUR);
    rig_expect_key(&rig, "FIRST");
    REQUIRE_STR(dyna_s(mock_header(expect_request(0, "GET", "/keys?id=1"), "Authorization")), PLANTED "-1");
    REQUIRE_STR(last_header(rig.service, "X-Amz-Security-Token"), PLANTED "-token");

    write_home_file("token", PLANTED "-2");
    rig.now_ms += 61 * MINUTE_MS;
    answer_keys("SECOND", IN_TWO_HOURS);
    rig_expect_key(&rig, "SECOND");
    REQUIRE_STR(last_header(rig.source, "Authorization"), PLANTED "-2");

    write_home_file("token", PLANTED "\r\nX-Other: 1");
    rig_outlive_keys(&rig, 61 * MINUTE_MS);
    rig_expect_failure(&rig, "Authorization of a request holds a control character");
    REQUIRE(mock_http_count(rig.source) == 2);
    rig_stop(&rig);
}

TEST(a_refresh_comes_ahead_of_expiry_and_holds_up_no_call) {
    start_container(NULL);
    rig_open(&rig);
    answer_keys("FIRST", IN_AN_HOUR);
    rig_expect_key(&rig, "FIRST");
    rig.now_ms += 44 * MINUTE_MS;
    rig_expect_key(&rig, "FIRST");
    REQUIRE(mock_http_count(rig.source) == 1);
    rig.now_ms += 2 * MINUTE_MS;
    answer_keys("SECOND", IN_TWO_HOURS);
    rig_expect_key(&rig, "FIRST");
    rig_expect_key(&rig, "SECOND");
    REQUIRE(mock_http_count(rig.source) == 2);
    rig_stop(&rig);
}

TEST(while_their_source_is_down_keys_serve_until_the_service_rejects_them) {
    start_container(NULL);
    rig_open(&rig);
    answer_keys("FIRST", IN_AN_HOUR);
    for (int i = 0; i < 5; i++) rig_answer(&rig, 403, "{\"code\":\"Denied\",\"message\":\"" PLANTED "\"}");
    rig_expect_key(&rig, "FIRST");
    rig.now_ms += 50 * MINUTE_MS;
    for (int i = 0; i < 5; i++) rig_expect_key(&rig, "FIRST");
    REQUIRE(mock_http_count(rig.source) == 2);
    REQUIRE_CONTAINS(dyna_s(rig.log),
                     "credentials.refresh_failed: no credentials from the container endpoint");
    rig.now_ms = START_MS + 60 * MINUTE_MS - 30000;
    rig_expect_key(&rig, "FIRST");
    for (size_t tries = 4; tries <= 5; tries++) {
        rig.now_ms += 60 * MINUTE_MS;
        for (int i = 0; i < 5; i++) rig_expect_key(&rig, "FIRST");
        REQUIRE(mock_http_count(rig.source) == tries);
    }
    rig_reject_next(&rig);
    rig_expect(&rig, DYNA_E_CREDENTIALS, "answered HTTP 403 Denied");
    answer_keys("SECOND", IN_TWO_HOURS);
    rig_expect_key(&rig, "SECOND");
    rig_stop(&rig);
}

static void expect_many(size_t count) {
    dyna_raw_future_t futures[32];
    for (size_t i = 0; i < count; i++) futures[i] = send_call(rig.client);
    for (size_t i = 0; i < count; i++) {
        REQUIRE_NO_ERROR(dyna_raw_await(futures[i])->error);
        dyna_raw_future_free(futures[i]);
    }
}

static void accept_the_first_key_32_times(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    bool expired = strstr(request->head, "Credential=FIRST/") && ++*(int *)ctx > 32;
    *reply = (mock_reply_t){.status = expired ? 400 : 200,
                            .body = expired ? "{\"__type\":\"ExpiredTokenException\"}" : "{}"};
}

TEST(callers_share_one_refresh_also_after_an_expired_token) {
    start_container(NULL);
    int uses = 0;
    mock_http_stop(rig.service);
    rig.service = mock_http_start(&(mock_opts_t){.handle = accept_the_first_key_32_times, .ctx = &uses});
    REQUIRE_OK(rig_try_open(&rig, (dyna_client_opts_t){.max_connections = 4}));
    answer_keys("FIRST", IN_AN_HOUR);
    expect_many(32);
    REQUIRE(mock_http_count(rig.source) == 1);
    answer_keys("SECOND", IN_AN_HOUR);
    expect_many(32);
    REQUIRE(mock_http_count(rig.source) == 2);
    rig_expect_key(&rig, "SECOND");
    rig_stop(&rig);
}

TEST(keys_that_arrive_expired_are_left_to_the_service) {
    start_container(NULL);
    rig_open(&rig);
    answer_keys("STALE", "2029-01-01T00:00:00UTC");
    for (int i = 0; i < 3; i++) rig_expect_key(&rig, "STALE");
    REQUIRE(mock_http_count(rig.source) == 1);
    rig_stop(&rig);
}

TEST(a_container_is_asked_three_times) {
    start_container(NULL);
    rig_open(&rig);
    rig_answer(&rig, 500, "");
    mock_http_push(rig.source, &(mock_reply_t){.raw = "", .end = MOCK_RESET});
    rig_answer(&rig, 503, "<html>" PLANTED);
    rig_expect_failure(&rig, "answered HTTP 503");
    rig_answer(&rig, 200, "[\"" PLANTED "\"]");
    rig_expect_failure(&rig, "not a JSON object");
    rig_answer(&rig, 429, "");
    answer_keys("A", IN_AN_HOUR);
    rig_expect_key(&rig, "A");
    rig_stop(&rig);
}

TEST(a_container_over_tls_is_verified) {
    start_container(&(mock_opts_t){.cert = MOCK_CERT_GOOD});
    rig_open(&rig);
    rig_expect_failure(&rig, "certificate");
    rig_close(&rig);
    setenv("AWS_CA_BUNDLE", mock_http_ca_bundle(), 1);
    rig_open(&rig);
    answer_keys("A", IN_AN_HOUR);
    rig_expect_key(&rig, "A");
    rig_stop(&rig);
}

/* The bundle is a pipe that this thread fills, once: a loop that read it would wait for ever. */
TEST(the_roots_are_read_off_the_loop_and_once_for_all_attempts) {
    start_container(&(mock_opts_t){.cert = MOCK_CERT_GOOD});
    dyna_str_t roots = test_read_file(mock_http_ca_bundle());
    setenv("AWS_CA_BUNDLE", text("%s/roots", test_scratch_folder()), 1);
    REQUIRE(mkfifo(getenv("AWS_CA_BUNDLE"), 0600) == 0);
    rig_open(&rig);
    rig_answer(&rig, 500, "");
    answer_keys("A", IN_AN_HOUR);
    dyna_raw_future_t future = send_call(rig.client);
    int bundle;
    while ((bundle = open(getenv("AWS_CA_BUNDLE"), O_WRONLY | O_NONBLOCK)) < 0) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        uv_sleep(1);
    }
    REQUIRE(write(bundle, roots.ptr, roots.len) == (ssize_t)roots.len && close(bundle) == 0);
    REQUIRE_NO_ERROR(dyna_raw_await(future)->error);
    dyna_raw_future_free(future);
    rig_stop(&rig);
}

TEST(closing_ends_a_request_that_hangs) {
    start_container(NULL);
    rig_open(&rig);
    mock_http_push(rig.source, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    dyna_raw_future_t future = send_call(rig.client);
    while (!mock_http_count(rig.source)) REQUIRE(dyna_future_wait(future.base, 5) == DYNA_E_TIMEOUT);
    rig_stop(&rig);
    REQUIRE_ERROR(dyna_raw_await(future)->error, DYNA_E_CLOSED, "");
    dyna_raw_future_free(future);
}

#define ROLES "/latest/meta-data/iam/security-credentials/"

static void answer_role_and_keys(void) {
    rig_answer(&rig, 200, "web-role\n");
    answer_keys("INSTANCE", IN_AN_HOUR);
}

TEST(a_loop_that_stands_still_does_not_time_out_the_source) {
    test_clock_freeze();
    start_imds();
    rig_open(&rig);
    rig_answer(&rig, 200, PLANTED);
    answer_role_and_keys();
    dyna_raw_future_t future = send_call(rig.client);
    for (int turn = 0; turn < 5; turn++) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        test_clock_advance(2 * MINUTE_MS);
    }
    while (uv_run(&rig.loop, UV_RUN_NOWAIT)) {
        test_clock_advance(1);
        uv_sleep(1);
    }
    REQUIRE_NO_ERROR(dyna_raw_await(future)->error);
    dyna_raw_future_free(future);
    rig_stop(&rig);
}

TEST(instance_metadata_with_a_token_that_is_refused_once) {
    start_imds();
    rig_open(&rig);
    rig_answer(&rig, 200, "stale");
    rig_answer(&rig, 401, "");
    rig_answer(&rig, 200, PLANTED);
    answer_role_and_keys();
    rig_expect_key(&rig, "INSTANCE");
    REQUIRE_STR(dyna_s(mock_header(expect_request(2, "PUT", "/latest/api/token"),
                                   "x-aws-ec2-metadata-token-ttl-seconds")),
                "21600");
    REQUIRE_STR(dyna_s(mock_header(expect_request(3, "GET", ROLES), "x-aws-ec2-metadata-token")), PLANTED);
    REQUIRE_STR(dyna_s(mock_header(expect_request(4, "GET", ROLES "web-role"), "x-aws-ec2-metadata-token")),
                PLANTED);
    rig_stop(&rig);
}

TEST_LOOP(instance_metadata_without_tokens, 2) {
    start_imds();
    if (_i) unsetenv("AWS_METADATA_SERVICE_TIMEOUT");
    rig_open(&rig);
    mock_http_push(rig.source,
                   _i ? &(mock_reply_t){.raw = "", .end = MOCK_STALL} : &(mock_reply_t){.status = 405});
    answer_role_and_keys();
    rig_expect_key(&rig, "INSTANCE");
    REQUIRE(!last_header(rig.source, "x-aws-ec2-metadata-token").ptr);
    rig_close(&rig);

    setenv("AWS_EC2_METADATA_V1_DISABLED", "true", 1);
    rig_open(&rig);
    rig_answer(&rig, 403, "");
    rig_expect_failure(&rig, "HTTP 403");
    REQUIRE(mock_http_count(rig.source) == 4);
    rig_stop(&rig);
}

TEST(instance_metadata_that_has_nothing) {
    start_imds();
    rig_open(&rig);
    rig_answer(&rig, 200, "t");
    rig_answer(&rig, 404, "");
    rig_expect_failure(&rig, "the instance has no role");
    rig_answer(&rig, 200, "t");
    rig_answer(&rig, 200, "../" PLANTED);
    rig_expect_failure(&rig, "not the name of a role");
    rig_answer(&rig, 200, "t");
    rig_answer(&rig, 200, "role");
    rig_answer(&rig, 200, "{\"Code\":\"AssumeRoleUnauthorizedAccess\"}");
    rig_expect_failure(&rig, "AssumeRoleUnauthorizedAccess");
    rig_close(&rig);
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", text("http://127.0.0.1:%u", mock_refusing_port()), 1);
    rig_open(&rig);
    rig_expect_failure(&rig, "instance metadata at 127.0.0.1");
    rig_stop(&rig);
}

TEST_LOOP(neither_goes_through_a_proxy, 2) {
    if (_i)
        start_imds();
    else
        start_container(NULL);
    /* The service's mock is its own proxy, and would show any other request. */
    setenv("HTTP_PROXY", mock_http_url(rig.service), 1);
    rig_open(&rig);
    if (_i) rig_answer(&rig, 200, "t");
    if (_i) rig_answer(&rig, 200, "role");
    answer_keys("A", IN_AN_HOUR);
    rig_expect_key(&rig, "A");
    REQUIRE(mock_http_count(rig.service) == 1);
    rig_stop(&rig);
}

static void play_imds(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    reply->body = strstr(request->target, ROLES "role") ? ctx : "role";
}

TEST(allocation_failures) {
    static char keys[] =
        "{\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"B\",\"Expiration\":\"" IN_AN_HOUR "\"}";
    rig_start(&rig, &(mock_opts_t){.handle = play_imds, .ctx = keys});
    unsetenv("AWS_EC2_METADATA_DISABLED");
    test_fail_each_allocation(rig_call_despite_a_failure, &rig);
    rig_stop(&rig);
}
