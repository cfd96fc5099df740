/* Hooks, log lines and counters. */
#include "core/buf.h"
#include "support/raw_rig.h"

static raw_rig_t rig;
static dyna_buf_t seen;

static void write_down(const char *what, const dyna_span_t *span, const char *started) {
    dyna_buf_printf(&seen, "%s %s #%u parent=%s self=%s %s:", what, span->name, span->attempt,
                    span->parent ? (const char *)span->parent : "-", started, dyna_code_name(span->code));
    for (const dyna_span_attribute_t *a = span->attributes; a < span->attributes + span->attribute_count;
         a++) {
        if (a->type == DYNA_SPAN_TEXT)
            dyna_buf_printf(&seen, " %s=%s", a->name, a->text);
        else
            dyna_buf_printf(&seen, " %s=%g", a->name, a->number);
    }
    dyna_buf_char(&seen, '\n');
}

static void *on_start(const dyna_span_t *span, void *ctx) {
    (void)ctx;
    write_down("start", span, "-");
    return span->attempt ? "attempt" : "request";
}

static void on_end(const dyna_span_t *span, void *started, void *ctx) {
    (void)ctx;
    write_down("end", span, started);
}

static void on_log(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)ctx;
    dyna_buf_printf(&seen, "log %d %s: %s\n", (int)level, event, message);
}

static void open_watched(dyna_log_level_t level) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.hooks = {.request_start = on_start,
                                                       .request_end = on_end,
                                                       .attempt_start = on_start,
                                                       .attempt_end = on_end},
                                             .log = {on_log, level, NULL},
                                             .endpoint = "http://127.0.0.1:8001",
                                             .region = "eu-west-1",
                                             .access_key_id = "id",
                                             .secret_access_key = "SECRET",
                                             .session_token = "SECRET"});
}

static void close_watched(void) {
    raw_rig_close(&rig);
    REQUIRE(!strstr(dyna_buf_view(&seen).ptr, "SECRET"));
    dyna_buf_free(&seen);
}

TEST(hooks_see_a_request_and_each_attempt) {
    open_watched(DYNA_LOG_DEBUG);
    RAW_REPLY(&rig, .error = "ThrottlingException", .message = "SECRET", .request_id = "R1");
    RAW_REPLY(&rig, .body = "{\"Count\":2,\"ScannedCount\":5,\"ConsumedCapacity\":{\"CapacityUnits\":0.5}}",
              .request_id = "R2");
    raw_call(&rig, "Query",
             "{\"TableName\":\"Shop\",\"IndexName\":\"ByStatus\",\"Limit\":5,\"ScanIndexForward\":false,"
             "\"ProjectionExpression\":\"#n0.#n1[2], "
             "pk\",\"ExpressionAttributeNames\":{\"#n0\":\"A\",\"#n1\":\"B\"},"
             "\"ExpressionAttributeValues\":{\":v0\":{\"S\":\"SECRET\"}}}",
             &(dyna_raw_opts_t){.call.trace = "caller"});
    static const char *const lines[] = {
        "start DynamoDB.Query #0 parent=caller self=- DYNA_OK: db.system.name=aws.dynamodb "
        "db.operation.name=Query "
        "rpc.system=aws-api rpc.service=DynamoDB rpc.method=Query cloud.region=eu-west-1 "
        "db.collection.name=Shop "
        "aws.dynamodb.index_name=ByStatus aws.dynamodb.limit=5 aws.dynamodb.scan_forward=0 "
        "aws.dynamodb.table_names=Shop aws.dynamodb.projection=A.B[2], pk\n",
        "log 2 endpoint.chosen: requests go to 127.0.0.1:8001",
        "start DynamoDB.Query #1 parent=request self=- DYNA_OK: server.address=127.0.0.1 server.port=8001\n",
        "end DynamoDB.Query #1 parent=request self=attempt DYNA_E_THROTTLED: aws.request_id=R1 "
        "error.type=ThrottlingException db.response.status_code=400\n",
        "end DynamoDB.Query #2 parent=caller self=request DYNA_OK: server.address=127.0.0.1 server.port=8001 "
        "aws.request_id=R2 aws.dynamodb.count=2 aws.dynamodb.scanned_count=5 "
        "aws.dynamodb.consumed_capacity=0.5\n"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        REQUIRE_CONTAINS(dyna_buf_view(&seen), lines[i]);
    dyna_stats_t stats = dyna_client_stats(rig.client);
    REQUIRE(stats.requests == 1 && stats.attempts == 2 && stats.retries == 1 && stats.throttles == 1);
    REQUIRE(stats.errors == 0 && stats.capacity_milliunits == 500 && stats.calls == 0);
    close_watched();
}

TEST(a_cancelled_request_ends_its_spans) {
    open_watched(DYNA_LOG_WARNING);
    RAW_REPLY(&rig, .hold = true);
    raw_call_t *call = raw_start(&rig, "TransactWriteItems",
                                 "{\"TransactItems\":[{\"Put\":{\"TableName\":\"A\"}},{\"Put\":{"
                                 "\"TableName\":\"B\"}},{\"Put\":{\"TableName\":\"A\"}}]}",
                                 NULL);
    raw_run_until_held(&rig, 1);
    dyna_cancel(call->op);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_CONTAINS(dyna_buf_view(&seen), "table_names=A,B\n");
    REQUIRE_CONTAINS(dyna_buf_view(&seen), "self=attempt DYNA_E_CANCELLED");
    REQUIRE_CONTAINS(dyna_buf_view(&seen), "self=request DYNA_E_CANCELLED");
    REQUIRE(!strstr(dyna_buf_view(&seen).ptr, "log ") && dyna_client_stats(rig.client).outcomes_unknown == 1);
    close_watched();
}

TEST(giving_up_is_logged_and_counted) {
    open_watched(DYNA_LOG_WARNING);
    RAW_REPLY(&rig, .status = 500, .error = "InternalServerError", .message = "SECRET", .times = 4);
    raw_call(&rig, "GetItem", NULL, NULL);
    REQUIRE_CONTAINS(dyna_buf_view(&seen),
                     "log 0 retry.exhausted: GetItem gives up at attempt 4 with DYNA_E_SERVER");
    dyna_stats_t stats = dyna_client_stats(rig.client);
    uint64_t timed = 0;
    for (size_t i = 0; i < DYNA_LATENCY_BUCKETS; i++) timed += stats.latency[i];
    REQUIRE(stats.errors == 1 && timed == 1 && stats.latency_sum_ms >= 3);
    close_watched();
}

TEST(counters_render_as_prometheus_text) {
    dyna_stats_t one = {.requests = 3,
                        .connections = 2,
                        .latency = {1, 0, 1, [DYNA_LATENCY_BUCKETS - 1] = 1},
                        .latency_sum_ms = 10504};
    dyna_stats_t total = one;
    dyna_stats_add(&total, &one);
    char text[8192];
    size_t len = dyna_stats_prometheus(&total, NULL, text, sizeof text);
    REQUIRE(len == strlen(text) && dyna_stats_prometheus(&total, NULL, NULL, 0) == len);
    REQUIRE_CONTAINS(dyna_s(text), "# TYPE dynaloop_requests_total counter\ndynaloop_requests_total 6\n");
    REQUIRE_CONTAINS(dyna_s(text), "# TYPE dynaloop_connections gauge\ndynaloop_connections 4\n");
    REQUIRE_CONTAINS(dyna_s(text),
                     "_bucket{le=\"0.002\"} 2\ndynaloop_request_duration_seconds_bucket{le=\"0.003\"} 4\n");
    REQUIRE_CONTAINS(dyna_s(text), "{le=\"+Inf\"} 6\ndynaloop_request_duration_seconds_sum 21.008\n");
    dyna_stats_prometheus(&total, "loop=\"1\"", text, sizeof text);
    REQUIRE_CONTAINS(dyna_s(text), "dynaloop_requests_total{loop=\"1\"} 6\n");
    REQUIRE_CONTAINS(dyna_s(text), "_bucket{loop=\"1\",le=\"+Inf\"} 6\n");
    REQUIRE(dyna_stats_prometheus(&total, NULL, text, 10) == len && strlen(text) == 9);
}
