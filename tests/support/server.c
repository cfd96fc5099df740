/* Opens a client of the server under test, and makes its tables. */
#include "support/server.h"

#include "core/buf.h"

#include <ctype.h>
#include <dynaloop/raw.h>
#include <dynaloop/testing.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_RAW = 2 << 20 };

test_server_t test_server(void) {
    const char *name = getenv("DYNALOOP_TEST_SERVER");
    if (!name) return TEST_FAKE;
    return strcmp(name, "moto") == 0 ? TEST_MOTO : TEST_DYNALITE;
}

/* Appends "Operation body" to the file that tests/interop/every_request.py checks. */
static dyna_code_t log_request(dyna_str_t operation, dyna_str_t head, dyna_str_t body, void *path) {
    (void)head;
    FILE *log = fopen(path, "a");
    REQUIRE(log &&
            fprintf(log, "%.*s %.*s\n", (int)operation.len, operation.ptr, (int)body.len, body.ptr) > 0);
    REQUIRE(fclose(log) == 0);
    return DYNA_OK;
}

static void open_fake(test_rig_t *rig, const dyna_client_opts_t *opts) {
    dyna_client_opts_t own = opts ? *opts : (dyna_client_opts_t){0};
    char *log = getenv("DYNALOOP_REQUEST_LOG");
    if (log && !own.tap) {
        own.tap = log_request;
        own.tap_ctx = log;
    }
    REQUIRE_OK(dyna_fake_new(&rig->fake, &(dyna_fake_opts_t){.record = true}));
    REQUIRE_OK(dyna_fake_client(&rig->client, rig->fake, &rig->loop, &own));
}

void test_rig_open(test_rig_t *rig, const dyna_client_opts_t *opts) {
    *rig = (test_rig_t){0};
    REQUIRE(uv_loop_init(&rig->loop) == 0);
    snprintf(rig->table, sizeof rig->table, "test-%d-%llu", (int)getpid(), (unsigned long long)uv_hrtime());
    if (test_server() == TEST_FAKE) {
        open_fake(rig, opts);
        return;
    }
    dyna_client_opts_t own = opts ? *opts : (dyna_client_opts_t){0};
    own.endpoint = getenv("DYNALOOP_TEST_ENDPOINT");
    REQUIRE_MSG(own.endpoint, "DYNALOOP_TEST_ENDPOINT is not set");
    own.plain_tokens |= !own.token_key_count;
    own.region = "us-east-1";
    own.access_key_id = own.secret_access_key = "dummy";
    REQUIRE_OK(dyna_client_new(&rig->client, &rig->loop, &own));
}

void test_rig_run(test_rig_t *rig) { uv_run(&rig->loop, UV_RUN_DEFAULT); }

void test_rig_close(test_rig_t *rig) {
    dyna_client_close(rig->client, NULL, NULL);
    test_rig_run(rig);
    REQUIRE(uv_loop_close(&rig->loop) == 0);
    dyna_fake_free(rig->fake);
}

dyna_str_t test_rig_raw(test_rig_t *rig, const char *operation, const char *format, ...) {
    static char request[MAX_RAW], reply[MAX_RAW];
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    REQUIRE(len >= 0 && len < MAX_RAW);
    dyna_raw_future_t future = dyna_send_raw_future(rig->client, operation, dyna_s(request), NULL);
    const dyna_raw_result_t *result = dyna_raw_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->body.len < MAX_RAW);
    dyna_str_t copy = dyna_sn(memcpy(reply, result->body.ptr, result->body.len + 1), result->body.len);
    dyna_raw_future_free(future);
    return copy;
}

static void add_key(dyna_buf_t *attributes, dyna_buf_t *schema, const char *prefix, bool sorted) {
    static const char definition[] = "%s{\"AttributeName\":\"%s%s\",\"%s\":\"%s\"}";
    dyna_buf_printf(attributes, definition, attributes->len ? "," : "", prefix, "pk", "AttributeType", "S");
    dyna_buf_printf(schema, definition, "\"KeySchema\":[", prefix, "pk", "KeyType", "HASH");
    if (sorted) {
        dyna_buf_printf(attributes, definition, ",", prefix, "sk", "AttributeType", "S");
        dyna_buf_printf(schema, definition, ",", prefix, "sk", "KeyType", "RANGE");
    }
    dyna_buf_char(schema, ']');
}

void test_rig_create_table(test_rig_t *rig, const char *indexes) {
    dyna_buf_t attributes = {0};
    dyna_buf_t rest = {0};
    add_key(&attributes, &rest, "", true);
    bool any = false;
    for (const char *at = indexes ? indexes : ""; *at; at += strspn(at, " "), any = true) {
        char prefix[64] = {0};
        size_t len = strcspn(at, " /");
        REQUIRE(len < sizeof prefix);
        for (size_t i = 0; i < len; i++) prefix[i] = (char)tolower(at[i]);
        dyna_buf_printf(&rest, "%s{\"IndexName\":\"%.*s\",\"Projection\":{\"ProjectionType\":\"ALL\"},",
                        any ? "," : ",\"GlobalSecondaryIndexes\":[", (int)len, at);
        add_key(&attributes, &rest, prefix, at[len] != '/');
        dyna_buf_char(&rest, '}');
        at += strcspn(at, " ");
    }
    test_rig_raw(
        rig, "CreateTable",
        "{\"TableName\":\"%s\",\"BillingMode\":\"PAY_PER_REQUEST\",\"AttributeDefinitions\":[%s],%s%s}",
        rig->table, dyna_buf_view(&attributes).ptr, dyna_buf_view(&rest).ptr, any ? "]" : "");
    dyna_buf_free(&attributes);
    dyna_buf_free(&rest);
    for (int look = 0;
         strstr(test_rig_raw(rig, "DescribeTable", "{\"TableName\":\"%s\"}", rig->table).ptr, "CREATING");
         look++) {
        REQUIRE(look < 1000);
        uv_sleep(5);
    }
}
