/* A client between two loopback mocks: DynamoDB, which shows what a call was signed with, and a source of
 * credentials. Its clock stands still at 2030-01-01T00:00:00Z until a test moves it. */
#pragma once

#include "loop/client.h"
#include "support/mock_http.h"
#include "support/test.h"

#include <dynaloop/credentials.h>
#include <dynaloop/raw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <uv.h>

#define START_MS INT64_C(1893456000000)
#define MINUTE_MS INT64_C(60000)
#define IN_AN_HOUR "2030-01-01T01:00:00Z"
#define IN_TWO_HOURS "2030-01-01T02:00:00Z"

/* Every secret in these tests holds this word, and no message or log may. */
#define PLANTED "planted"

/* Valid for the next few calls. */
static inline DYNA_PRINTF(1, 2) const char *text(const char *format, ...) {
    static char texts[8][4096];
    static unsigned next;
    char *out = texts[next++ % 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out, sizeof texts[0], format, arguments);
    va_end(arguments);
    return out;
}

/* Writes a file below the scratch folder, which becomes the home, and returns its path. */
static inline const char *write_home_file(const char *relative, const char *content) {
    setenv("HOME", test_scratch_folder(), 1);
    char *path = (char *)text("%s/%s", test_scratch_folder(), relative);
    for (char *slash = path + strlen(test_scratch_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    test_write_file(path, dyna_s(content));
    return path;
}

#define write_config(...) (write_home_file(".aws/config", text(__VA_ARGS__)), unsetenv("AWS_CONFIG_FILE"))

typedef struct {
    mock_http_t *service, *source;
    uv_loop_t loop;
    dyna_client_t *client;
    int64_t now_ms;
    char log[8192];
} rig_t;

/* Points every service that hands out credentials at the mock. */
static inline void rig_start(rig_t *rig, const mock_opts_t *source) {
    *rig = (rig_t){.service = mock_http_start(NULL), .source = mock_http_start(source), .now_ms = START_MS};
    setenv("AWS_ENDPOINT_URL", mock_http_url(rig->source), 1);
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock_http_url(rig->source), 1);
    setenv("AWS_METADATA_SERVICE_TIMEOUT", "30", 1); /* for a loaded machine */
    setenv("HOME", test_scratch_folder(), 1);
    REQUIRE(uv_loop_init(&rig->loop) == 0);
}

static inline int64_t rig_clock(void *ctx) { return ((rig_t *)ctx)->now_ms; }

static inline void rig_log(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)level;
    rig_t *rig = ctx;
    REQUIRE_MSG(!strstr(message, PLANTED), "%s", message);
    size_t len = strlen(rig->log);
    snprintf(rig->log + len, sizeof rig->log - len, "%s: %s\n", event, message);
}

static inline dyna_code_t rig_try_open(rig_t *rig, dyna_client_opts_t opts) {
    opts.region = "eu-west-1";
    opts.endpoint = mock_http_url(rig->service);
    opts.clock = rig_clock;
    opts.clock_ctx = rig;
    opts.log = (dyna_logger_t){rig_log, DYNA_LOG_DEBUG, rig};
    return dyna_client_new(&rig->client, &rig->loop, &opts);
}

static inline void rig_open(rig_t *rig) { REQUIRE_OK(rig_try_open(rig, (dyna_client_opts_t){0})); }

static inline void rig_close(rig_t *rig) {
    dyna_client_close(rig->client, NULL, NULL);
    rig->client = NULL;
    uv_run(&rig->loop, UV_RUN_DEFAULT);
}

static inline void rig_stop(rig_t *rig) {
    rig_close(rig);
    REQUIRE(uv_loop_close(&rig->loop) == 0);
    mock_http_stop(rig->service);
    mock_http_stop(rig->source);
}

static inline void rig_answer(rig_t *rig, int status, const char *body) {
    mock_http_push(rig->source, &(mock_reply_t){.status = status, .body = body});
}

static inline dyna_raw_future_t send_call(dyna_client_t *client) {
    return dyna_send_raw_future(client, "ListTables", dyna_s("{}"), NULL);
}

/* Makes a call, lets any refresh in the background finish, and requires that outcome. */
static inline void rig_expect(rig_t *rig, dyna_code_t code, const char *part) {
    dyna_raw_future_t future = send_call(rig->client);
    const dyna_error_t *error = dyna_raw_await(future)->error;
    REQUIRE_ERROR(error, code, part);
    REQUIRE_MSG(!error || !strstr(error->message, PLANTED), "%s", error->message);
    dyna_raw_future_free(future);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
}

static inline dyna_str_t last_header(mock_http_t *mock, const char *name) {
    REQUIRE(mock_http_count(mock) > 0);
    return dyna_s(mock_header(mock_http_request(mock, mock_http_count(mock) - 1), name));
}

static inline void rig_expect_key(rig_t *rig, const char *access_key_id) {
    rig_expect(rig, DYNA_OK, "");
    REQUIRE_CONTAINS(last_header(rig->service, "Authorization"), text("Credential=%s/", access_key_id));
}

static inline void rig_expect_failure(rig_t *rig, const char *part) {
    size_t before = mock_http_count(rig->service);
    rig_expect(rig, DYNA_E_CREDENTIALS, part);
    REQUIRE(mock_http_count(rig->service) == before);
}

static inline void rig_reject_next(rig_t *rig) {
    mock_http_push(rig->service,
                   &(mock_reply_t){.status = 400, .body = "{\"__type\":\"a#ExpiredTokenException\"}"});
}

/* Moves the clock past the life of the client's keys, as if the service had then rejected them. */
static inline void rig_outlive_keys(rig_t *rig, int64_t ms) {
    dyna_auth_t *auth = rig->client->auth;
    dyna_auth_reject(auth, dyna_auth_current(auth, rig->now_ms)->serial);
    rig->now_ms += ms;
}

/* What a container agent or the metadata service answers. */
static inline const char *keys_json(const char *access_key_id, const char *expiration) {
    return text("{\"AccessKeyId\":\"%s\",\"SecretAccessKey\":\"" PLANTED "\",\"Token\":\"" PLANTED
                "-token\",\"Expiration\":\"%s\"}",
                access_key_id, expiration);
}

/* A scenario for test_fail_each_allocation: one client and one call. */
static inline void rig_call_despite_a_failure(void *ctx) {
    rig_t *rig = ctx;
    dyna_code_t code = rig_try_open(rig, (dyna_client_opts_t){0});
    if (code == DYNA_OK) {
        dyna_raw_future_t future = send_call(rig->client);
        const dyna_error_t *error = dyna_raw_await(future)->error;
        if (!test_allocation_failed()) REQUIRE_NO_ERROR(error);
        dyna_raw_future_free(future);
    } else {
        REQUIRE(code == DYNA_E_NO_MEMORY && test_allocation_failed());
        rig->client = NULL;
    }
    rig_close(rig);
}
