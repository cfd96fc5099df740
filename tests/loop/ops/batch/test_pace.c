/* Batches and the bulk writer under throttling, outages and `max_capacity`, on an injected clock. */
#include "shop.h"
#include "support/clock.h"
#include "support/orders.h"
#include "support/raw_rig.h"

enum { MINUTE = 60 * 1000, HOUR = 60 * MINUTE, LATENCY_MS = 5, MOST = 20000 };

/* A table behind the stub. It saves up one second of capacity, and as the service does, it answers a request
 * of which it can process nothing with an error. */
static struct {
    double rate, tokens; /* a rate of 0 is unlimited */
    double units_per_write;
    uint64_t refilled_ms, down_from_ms, down_until_ms;
    dyna_stub_reply_t while_down;
    size_t written, requests, most_in_a_second, in_this_second;
    uint64_t second;
} service;

static raw_rig_t rig;
static order_t orders[MOST];
static order_key_t keys[MOST];
static const dyna_batch_result_t *ended;
static uint64_t began_ms;
static char events[200];

static uint64_t elapsed(void) { return uv_now(&rig.loop) - began_ms; }

static size_t take_capacity(size_t wanted) {
    if (service.rate <= 0) return wanted;
    service.tokens += service.rate * (double)(elapsed() - service.refilled_ms) / 1000;
    if (service.tokens > service.rate) service.tokens = service.rate;
    service.refilled_ms = elapsed();
    size_t taken = service.tokens < (double)wanted ? (size_t)service.tokens : wanted;
    service.tokens -= (double)taken;
    return taken;
}

static void serve(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena, void *ctx) {
    (void)ctx;
    service.requests++;
    if (elapsed() >= service.down_from_ms && elapsed() < service.down_until_ms) {
        *reply = service.while_down;
        return;
    }
    const char *writes[26] = {0};
    size_t count = 0;
    for (const char *at = request->body; (at = strstr(at + 1, "{\"DeleteRequest\""));) writes[count++] = at;
    size_t taken = take_capacity(count);
    service.written += taken;
    if (service.second != elapsed() / 1000) service.in_this_second = 0;
    service.second = elapsed() / 1000;
    service.in_this_second += taken;
    if (service.in_this_second > service.most_in_a_second) service.most_in_a_second = service.in_this_second;

    reply->delay_ms = LATENCY_MS;
    if (count && !taken)
        reply->error = "ProvisionedThroughputExceededException";
    else if (taken < count)
        reply->body = dyna_arena_printf(arena, "{\"UnprocessedItems\":{\"Shop\":[%s", writes[taken]).ptr;
    else if (service.units_per_write > 0 && strstr(request->body, "ReturnConsumedCapacity"))
        reply->body =
            dyna_arena_printf(arena, "{\"ConsumedCapacity\":[{\"TableName\":\"Shop\",\"CapacityUnits\":%d}]}",
                              (int)(service.units_per_write * (double)taken))
                .ptr;
}

static void record_event(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)level, (void)message, (void)ctx;
    size_t len = strlen(events);
    (void)snprintf(events + len, sizeof events - len, "%s ", event);
}

/* The client backs off as a real one does by default. */
static void open_service(void) {
    test_clock_freeze();
    raw_rig_open(&rig, &(dyna_client_opts_t){.retry_base_ms = 25,
                                             .throttle_base_ms = 1000,
                                             .log = {.write = record_event, .level = DYNA_LOG_INFO}});
    dyna_stub_respond(rig.stub, serve, NULL);
    test_orders(orders, keys, MOST);
    began_ms = uv_now(&rig.loop);
}

static void close_service(void) {
    dyna_release(ended);
    raw_rig_close(&rig);
}

static void on_end(const dyna_batch_result_t *result, void *ctx) {
    (void)ctx;
    dyna_retain(result);
    ended = result;
}

static void start_deletes(size_t count, const dyna_batch_opts_t *opts) {
    REQUIRE_OK(order_batch_delete(order_table(rig.client, NULL), keys, count, opts, on_end, NULL));
}

static void start_writer(size_t count, const dyna_writer_opts_t *opts) {
    dyna_writer_t *writer;
    REQUIRE_OK(dyna_writer_new(&writer, rig.client, opts, on_end, NULL));
    for (size_t i = 0; i < count; i++)
        REQUIRE_OK(order_writer_delete(writer, order_table(rig.client, NULL), keys[i]));
    dyna_writer_finish(writer);
}

static uint64_t run_to_end(void) {
    test_clock_run(&rig.loop, (uint64_t)2 * HOUR);
    REQUIRE(ended);
    return elapsed();
}

TEST_LOOP(a_throttled_batch_finishes_near_the_rate_of_its_table, 5) {
    static const struct {
        double rate;
        size_t count, most_requests;
    } cases[] = {{10, 400, 100}, {10, 400, 100}, {2, 100, 150}, {100, 2000, 200}, {2000, 10000, 600}};
    open_service();
    service.rate = cases[_i].rate;
    if (_i == 1)
        start_writer(cases[_i].count, NULL);
    else
        start_deletes(cases[_i].count, NULL);
    double rate = (double)cases[_i].count * 1000 / (double)run_to_end();
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE(service.written == cases[_i].count && !ended->resent_count && !events[0]);
    REQUIRE_MSG(rate >= 0.9 * service.rate && service.requests <= cases[_i].most_requests,
                "%.1f writes a second in %zu requests", rate, service.requests);

    close_service();
}

TEST(full_speed_returns_when_the_throttling_ends) {
    open_service();
    service.rate = 10;
    start_deletes(MOST, NULL);
    test_clock_run(&rig.loop, 10000);
    REQUIRE(service.written <= 100);
    service.rate = 0;
    /* Halving the pause takes under two seconds. One request at a time would then take four more. */
    REQUIRE(run_to_end() < 10000 + 2000 + MOST / 25 * LATENCY_MS / 4);
    REQUIRE_NO_ERROR(ended->error);
    close_service();
}

TEST_LOOP(the_writer_rides_out_an_outage, 6) {
    static const dyna_stub_reply_t outages[] = {
        {.failure = DYNA_E_NETWORK, .unsent = true}, {.status = 503}, {.hold = true}};
    uint64_t length = _i % 2 ? 10 * MINUTE : 1000;
    open_service();
    service.while_down = outages[_i / 2];
    service.down_from_ms = 2 * (uint64_t)LATENCY_MS;
    service.down_until_ms = service.down_from_ms + length;
    start_writer(4000, NULL);
    uint64_t late = run_to_end() - service.down_until_ms;
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE(service.written == 4000 && (ended->resent_count == 0) == service.while_down.unsent);
    /* It neither floods the service, nor stays away long once that is back. */
    REQUIRE(service.requests < 4000 / 25 + 30 + length / 2500);
    REQUIRE(service.while_down.hold || late < (_i % 2 ? 5500 : 1500));
    if (_i % 2) REQUIRE_STR(dyna_s(events), "batch.outage batch.recovered ");
    close_service();
}

TEST_LOOP(it_gives_up_after_outage_ms_with_the_real_cause, 4) {
    bool throttled = _i % 2;
    uint32_t limit = _i < 2 ? 15 * MINUTE : 20000;
    open_service();
    service.while_down = throttled ? (dyna_stub_reply_t){.error = "ThrottlingException"}
                                   : (dyna_stub_reply_t){.failure = DYNA_E_NETWORK, .unsent = true};
    service.down_from_ms = 1;
    service.down_until_ms = UINT64_MAX;
    start_deletes(1000, &(dyna_batch_opts_t){.outage_ms = _i < 2 ? 0 : limit});
    uint64_t took = run_to_end();
    REQUIRE(took >= limit && took < limit + 6000);
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "200 done and 800 remaining");
    REQUIRE(ended->error->cause == (throttled ? DYNA_E_THROTTLED : DYNA_E_NETWORK));
    REQUIRE(ended->error->maybe_applied && !ended->error->transient && strstr(events, "batch.gave_up"));
    close_service();
}

/* The service may lengthen a pause by five seconds at most. */
TEST_LOOP(it_stays_away_for_as_long_as_the_service_asks, 3) {
    static const dyna_stub_reply_t refusals[] = {{.error = "ThrottlingException", .retry_after = "3000"},
                                                 {.status = 503, .retry_after = "3000"},
                                                 {.status = 503, .retry_after = "999999999"}};
    open_service();
    service.while_down = refusals[_i];
    service.down_from_ms = 1;
    service.down_until_ms = 2000;
    start_deletes(9 * (size_t)25, NULL); /* the successes of the first eight requests do not end the wait */
    uint64_t took = run_to_end(), least = _i < 2 ? 3000 : 5000;
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE_MSG(service.requests == 10 && took >= least && took < least + 100, "%zu requests in %d ms",
                service.requests, (int)took);
    close_service();
}

TEST(the_writes_of_a_reply_that_cannot_be_right_count_as_unanswered) {
    open_service();
    service.while_down = (dyna_stub_reply_t){.body = "{\"UnprocessedItems\":{\"Shop\":7}}"};
    service.down_until_ms = UINT64_MAX;
    start_deletes(3, NULL);
    run_to_end();
    const dyna_batch_result_t *first = ended;
    REQUIRE(first->error && first->error->cause == DYNA_E_BAD_REPLY && first->remaining_count == 3);
    service.down_until_ms = 0;
    REQUIRE_OK(dyna_batch_send(dyna_batch_remainder(rig.client, first, NULL), on_end, NULL));
    run_to_end();
    dyna_release(first);
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE(ended->resent_count == 3);
    close_service();
}

TEST(an_endpoint_that_has_never_answered_fails_fast) {
    open_service();
    service.while_down = (dyna_stub_reply_t){.failure = DYNA_E_NETWORK, .unsent = true};
    service.down_until_ms = UINT64_MAX;
    start_deletes(1000, NULL);
    REQUIRE(run_to_end() < 1000);
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "0 done");
    REQUIRE(ended->error->cause == DYNA_E_NETWORK && ended->error->transient && !ended->error->maybe_applied);
    close_service();
}

/* A write costs more than its size shows if it also goes to indexes. Some servers report no capacity. */
TEST_LOOP(max_capacity_holds_whatever_a_write_costs, 6) {
    static const double costs[] = {1, 3, 0};
    open_service();
    service.units_per_write = costs[_i / 2];
    double cost = service.units_per_write > 0 ? service.units_per_write : 1;
    if (_i % 2)
        start_writer(1000, &(dyna_writer_opts_t){.max_capacity = 60});
    else
        start_deletes(1000, &(dyna_batch_opts_t){.max_capacity = 60});
    double rate = cost * 1000 * 1000 / (double)run_to_end();
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE_MSG(rate > 58 && rate < 62, "%.1f units a second", rate);
    REQUIRE((double)service.most_in_a_second * cost <= 1.5 * 60);
    REQUIRE((int)ended->capacity.units == (int)service.units_per_write * 1000);
    close_service();
}

TEST(max_capacity_holds_at_a_rate_of_several_requests_a_millisecond) {
    open_service();
    service.units_per_write = 1;
    start_deletes(MOST, &(dyna_batch_opts_t){.max_capacity = 50000, .concurrency = 64});
    uint64_t took = run_to_end();
    REQUIRE_MSG(took >= 370 && took <= 420, "%d ms", (int)took);
    close_service();
}

TEST_LOOP(a_wait_can_be_cancelled, 2) {
    dyna_op_t op;
    open_service();
    service.rate = _i ? 0 : 1;
    start_deletes(100, &(dyna_batch_opts_t){.max_capacity = _i ? 1 : 0, .call.op = &op});
    test_clock_run(&rig.loop, 3500);
    dyna_cancel(op);
    REQUIRE(run_to_end() == 3500);
    REQUIRE_ERROR(ended->error, DYNA_E_CANCELLED, "");
    REQUIRE(ended->done == service.written && ended->done > 0 && ended->done <= 4);
    close_service();
}
