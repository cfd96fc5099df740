/* The pool: its bound, its queue, and the life of idle connections. */
#include "rig.h"

static rig_t rig;
static mock_http_t *mock;
static call_t calls[40];

static void start(dyna_net_opts_t opts, bool tls) { mock = rig_start_with_server(&rig, opts, tls); }

static void stop(void) {
    rig_stop(&rig);
    mock_http_stop(mock);
}

static void succeed(void) { REQUIRE_NO_ERROR(call_run(calls, &rig, origin_of(mock), "{}")); }

static void start_calls(size_t count, dyna_origin_t origin) {
    for (size_t i = 0; i < count; i++) call_start(&calls[i], &rig, origin, "{}");
}

TEST_LOOP(connections_are_bounded_and_shared, 2) {
    start((dyna_net_opts_t){.max_connections = 3}, _i);
    start_calls(40, origin_of(mock));
    rig_run(&rig);
    for (size_t i = 0; i < 40; i++) REQUIRE_NO_ERROR(call_error(&calls[i]));
    REQUIRE(mock_http_accepted(mock) <= 3 && mock_http_count(mock) == 40);
    stop();
}

static void start_the_last(call_t *first) { call_start(&calls[9], &rig, first->origin, "{}"); }

TEST(the_queue_is_first_come_first_served) {
    start((dyna_net_opts_t){.max_connections = 1}, false);
    start_calls(9, origin_of(mock));
    calls[0].then = start_the_last;
    rig_run(&rig);
    for (int i = 0; i < 10; i++) REQUIRE(calls[i].order == i + 1);
    stop();
}

TEST(each_origin_has_its_own_connections) {
    start((dyna_net_opts_t){.max_connections = 1}, false);
    mock_http_t *other = mock_http_start(NULL);
    mock_http_push(mock, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    call_start(&calls[0], &rig, origin_of(mock), "{}");
    call_start(&calls[1], &rig, origin_of(other), "{}");
    RUN_UNTIL(&rig, calls[1].status == 200);
    rig.net->cancel(rig.net, &calls[0].exchange);
    stop();
    mock_http_stop(other);
}

TEST_LOOP(cancelling_frees_a_place_without_a_callback, 2) {
    start((dyna_net_opts_t){.max_connections = 1}, _i);
    mock_http_push(mock, &(mock_reply_t){.body = "stalls", .cut_at = 42, .end = MOCK_STALL});
    start_calls(3, origin_of(mock));
    RUN_UNTIL(&rig, mock_http_count(mock) == 1);
    rig.net->cancel(rig.net, &calls[1].exchange);
    rig.net->cancel(rig.net, &calls[0].exchange);
    rig_run(&rig);
    REQUIRE(calls[0].exchange.sent && !calls[1].exchange.sent && rig.ended == 1 && calls[2].status == 200);
    stop();
}

TEST_LOOP(closing_is_clean_at_any_turn_of_the_loop, 12) {
    start((dyna_net_opts_t){0}, true);
    rig.ports[0] = mock_refusing_port();
    rig.ports[1] = mock_http_port(mock);
    start_calls(3, origin_at("db.test.invalid", 443, true));
    for (int turn = 0; turn < _i; turn++) uv_run(&rig.loop, UV_RUN_ONCE);
    for (size_t i = 0; i < 3; i++)
        if (!calls[i].order) rig.net->cancel(rig.net, &calls[i].exchange);
    stop();
}

TEST(a_head_that_cannot_be_made_ends_only_its_exchange) {
    start((dyna_net_opts_t){.max_connections = 1}, false);
    start_calls(2, origin_of(mock));
    calls[0].refuse_head = true;
    rig_run(&rig);
    REQUIRE_ERROR(call_error(&calls[0]), DYNA_E_CREDENTIALS, "cannot sign");
    REQUIRE(!calls[0].exchange.sent && calls[1].status == 200);
    call_init(calls, &rig, origin_of(mock), "{}");
    calls[0].refuse_head = true;
    REQUIRE_CODE(call_send(calls), DYNA_E_CREDENTIALS, "cannot sign");
    succeed();
    REQUIRE(rig.opened == 1);
    stop();
}

static void cancel_the_next(call_t *call) { rig.net->cancel(rig.net, &call[1].exchange); }

TEST(a_refused_connection_ends_all_who_wait) {
    rig_start(&rig, (dyna_net_opts_t){.max_connections = 4});
    start_calls(40, origin_at("127.0.0.1", mock_refusing_port(), false));
    calls[0].then = cancel_the_next;
    rig_run(&rig);
    REQUIRE(rig.ended == 39 && calls[1].order == 0);
    REQUIRE_ERROR(call_error(&calls[39]), DYNA_E_NETWORK, calls[39].origin.authority);
    REQUIRE_ERROR(call_error(&calls[39]), DYNA_E_NETWORK, "connection refused");
    REQUIRE(!calls[39].exchange.sent && calls[39].fault.error.transient);
    rig_stop(&rig);
}

TEST(while_one_connection_works_others_may_fail_to_open) {
    start((dyna_net_opts_t){0}, false);
    dyna_origin_t origin = origin_at("db.test.invalid", 80, false);
    rig.ports[0] = mock_http_port(mock);
    REQUIRE_NO_ERROR(call_run(calls, &rig, origin, "{}"));
    rig.ports[0] = mock_refusing_port();
    rig.clock_ahead_ms = 6000;
    mock_http_push(mock, &(mock_reply_t){.delay_ms = 400});
    start_calls(10, origin);
    rig_run(&rig);
    for (size_t i = 0; i < 10; i++) REQUIRE_NO_ERROR(call_error(&calls[i]));
    REQUIRE(rig.opened == 1 && strstr(rig.log, "connection.failed"));
    stop();
}

TEST_LOOP(an_idle_connection_is_watched_without_keeping_the_loop_alive, 2) {
    start((dyna_net_opts_t){0}, _i);
    succeed();
    REQUIRE(rig.open == 1 && !uv_loop_alive(&rig.loop));
    mock_http_drop_all(mock);
    RUN_UNTIL(&rig, rig.open == 0);
    stop();
}

TEST_LOOP(connections_that_died_unwatched_are_not_used, 2) {
    start((dyna_net_opts_t){.max_connections = 3}, _i);
    start_calls(3, origin_of(mock));
    RUN_UNTIL(&rig, rig.open == 3 && rig.ended == 3 && mock_http_open(mock) == 3);
    mock_http_drop_all(mock);
    WAIT_UNTIL(mock_http_open(mock) == 0);
    rig.clock_ahead_ms = 10;
    succeed();
    REQUIRE(rig.opened == 4);
    stop();
}

TEST(after_a_freeze_idle_connections_are_not_used) {
    start((dyna_net_opts_t){0}, false);
    succeed();
    rig.clock_ahead_ms += 30000;
    succeed();
    REQUIRE(rig.opened == 1);
    rig.clock_ahead_ms += 45000;
    succeed();
    REQUIRE(rig.opened == 2 && rig.open == 1);
    stop();
}

TEST(a_busy_connection_retires_by_age) {
    start((dyna_net_opts_t){0}, false);
    for (; rig.clock_ahead_ms <= 320000; rig.clock_ahead_ms += 20000) succeed();
    REQUIRE(rig.opened == 2 && rig.open == 1);
    stop();
}

TEST(idle_connections_retire_by_themselves_and_the_others_still_work) {
    start((dyna_net_opts_t){0}, true);
    dyna_origin_t origin = origin_of(mock);
    dyna_net_warm(rig.net, &origin, 3);
    RUN_UNTIL(&rig, rig.open == 3);
    dyna_net_warm(rig.net, &origin, 0);
    rig.clock_ahead_ms += 25000;
    succeed();
    rig.clock_ahead_ms += 25000;
    RUN_UNTIL(&rig, rig.open == 1 && mock_http_open(mock) == 1);
    succeed();
    REQUIRE(rig.opened == 3);
    REQUIRE_CONTAINS(dyna_s(rig.log), "connection.retired");
    stop();
}

TEST_LOOP(warm_connections_are_opened_and_replaced, 2) {
    start((dyna_net_opts_t){.max_connections = 3}, _i);
    dyna_origin_t origin = origin_of(mock);
    dyna_net_warm(rig.net, &origin, 5);
    REQUIRE(!uv_loop_alive(&rig.loop));
    RUN_UNTIL(&rig, rig.open == 3);
    start_calls(3, origin);
    rig_run(&rig);
    REQUIRE(rig.opened == 3 && mock_http_count(mock) == 3);
    mock_http_drop_all(mock);
    RUN_UNTIL(&rig, rig.opened == 6 && rig.open == 3);
    stop();
}
