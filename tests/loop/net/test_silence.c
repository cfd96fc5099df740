/* What the pool does about connections that hang or die, where a whole client cannot show it: see also
 * request/test_weather.c. The clock is injected, so the server's threads may take as long as they like. */
#include "loop/net/host.h"
#include "rig.h"
#include "support/clock.h"

#include <netinet/tcp.h>

static rig_t rig;
static mock_http_t *mock;
static call_t calls[8];

static void start(dyna_net_opts_t opts, bool tls) {
    test_clock_freeze();
    mock = rig_start_with_server(&rig, opts, tls);
}

static void pass(uint64_t ms) {
    for (; ms > 0; ms--) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        test_clock_advance(1);
    }
}

/* Moves the clock only for the pool's next step, which is a millisecond away, and never towards a time limit.
 */
static void take_a_step(void) {
    if (uv_run(&rig.loop, UV_RUN_NOWAIT) && uv_backend_timeout(&rig.loop) == 1) test_clock_advance(1);
}

#define SETTLE_UNTIL(condition) WAIT_UNTIL((take_a_step(), (condition)))

static void stop(void) {
    rig_stop(&rig);
    mock_http_stop(mock);
}

/* Of a call that is under way. The pool's state in an exchange begins with a link and the host. */
static const dyna_host_t *host_of(const call_t *call) { return call->exchange.state[2]; }

/* From now on, new connections hang in their handshake. Close the result. */
static int resolve_to_mute_listener(void) {
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", 0, &address);
    int mute = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(mute, (struct sockaddr *)&address, sizeof address) == 0 && listen(mute, 8) == 0);
    REQUIRE(getsockname(mute, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    rig.ports[0] = ntohs(address.sin_port);
    rig.clock_ahead_ms += 6000;
    return mute;
}

TEST(a_handshake_that_hangs_is_overtaken_after_a_second) {
    start((dyna_net_opts_t){.max_connections = 1}, true);
    dyna_origin_t origin = origin_at("db.test.invalid", 443, true);
    rig.ports[0] = mock_http_port(mock);
    mock_http_push(mock, &(mock_reply_t){.headers = "Connection: close\r\n"});
    call_start(&calls[0], &rig, origin, "{}");
    SETTLE_UNTIL(calls[0].status == 200);

    int mute = resolve_to_mute_listener();
    call_start(&calls[1], &rig, origin, "{}");
    pass(900);
    REQUIRE(!strstr(rig.log, "connection.silent"));
    rig.ports[0] = mock_http_port(mock);
    rig.clock_ahead_ms += 6000;
    pass(300);
    SETTLE_UNTIL(calls[1].status == 200);
    stop();
    close(mute);
}

/* Leaves one TLS connection, on which `calls[0]` awaits a reply that never comes. */
static dyna_origin_t start_with_a_stalled_call(uint32_t patience_ms) {
    start((dyna_net_opts_t){0}, true);
    dyna_origin_t origin = origin_at("db.test.invalid", 443, true);
    rig.ports[0] = mock_http_port(mock);
    mock_http_push(mock, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    call_start(&calls[0], &rig, origin, "{}");
    calls[0].exchange.patience_ms = patience_ms;
    SETTLE_UNTIL(mock_http_count(mock) == 1);
    return origin;
}

TEST_LOOP(a_burst_opens_its_connections_at_once_and_a_trickle_only_a_few, 2) {
    dyna_origin_t origin = start_with_a_stalled_call(0);
    int mute = resolve_to_mute_listener();
    for (size_t i = 1; i < 7; i++) {
        call_start(&calls[i], &rig, origin, "{}");
        if (_i) pass(5);
    }
    pass(5);
    size_t opening = _i ? 4 : 6;
    REQUIRE(host_of(&calls[0])->opening == opening);
    call_init(&calls[7], &rig, origin, "{}");
    calls[7].exchange.urgent = true;
    REQUIRE_OK(call_send(&calls[7]));
    pass(5);
    REQUIRE(host_of(&calls[0])->opening > opening);
    for (size_t i = 0; i < 8; i++) rig.net->cancel(rig.net, &calls[i].exchange);
    stop();
    close(mute);
}

TEST(handshakes_that_hang_do_not_hold_up_the_replacement_of_a_silent_connection) {
    dyna_origin_t origin = start_with_a_stalled_call(200);
    int mute = resolve_to_mute_listener();
    for (size_t i = 1; i < 5; i++) call_start(&calls[i], &rig, origin, "{}");
    pass(500);
    REQUIRE(host_of(&calls[0])->silent == 1);
    rig.ports[0] = mock_http_port(mock);
    rig.clock_ahead_ms += 6000;
    call_start(&calls[5], &rig, origin, "{}");
    pass(5);
    REQUIRE(host_of(&calls[0])->opening + host_of(&calls[0])->open == 6);
    SETTLE_UNTIL(calls[5].status == 200);
    rig.net->cancel(rig.net, &calls[0].exchange);
    stop();
    close(mute);
}

TEST(a_request_that_a_dead_connection_did_not_take_moves_to_another) {
    start((dyna_net_opts_t){0}, false);
    call_start(&calls[0], &rig, origin_of(mock), "{}");
    const dyna_host_t *host = host_of(&calls[0]);
    SETTLE_UNTIL(calls[0].status == 200);
    REQUIRE(shutdown(dyna_connection_at(host->idle.next)->fd, SHUT_WR) == 0);
    call_start(&calls[1], &rig, origin_of(mock), "{}");
    WAIT_UNTIL((uv_run(&rig.loop, UV_RUN_NOWAIT), rig.open == 0));
    SETTLE_UNTIL(calls[1].order);
    REQUIRE(calls[1].status == 200 && rig.opened == 2 && mock_http_count(mock) == 2);
    stop();
}

TEST(urgent_exchanges_get_spare_connections_that_others_never_use) {
    start((dyna_net_opts_t){.max_connections = 1}, false);
    mock_http_push(mock, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    for (size_t i = 0; i < 2; i++) call_start(&calls[i], &rig, origin_of(mock), "{}");
    SETTLE_UNTIL(mock_http_count(mock) == 1);
    call_init(&calls[2], &rig, origin_of(mock), "{}");
    calls[2].exchange.urgent = true;
    REQUIRE_OK(call_send(&calls[2]));
    SETTLE_UNTIL(calls[2].status == 200);
    pass(100);
    REQUIRE(rig.open == 1 && !calls[1].exchange.sent);
    for (size_t i = 0; i < 2; i++) rig.net->cancel(rig.net, &calls[i].exchange);
    stop();
}

static int option_of(int fd, int level, int option) {
    int value = 0;
    REQUIRE(getsockopt(fd, level, option, &value, &(socklen_t){sizeof value}) == 0);
    return value;
}

TEST(the_kernel_is_told_to_watch_each_connection) {
    start((dyna_net_opts_t){0}, false);
    mock_http_push(mock, &(mock_reply_t){.raw = "", .end = MOCK_STALL});
    call_start(&calls[0], &rig, origin_of(mock), "{}");
    SETTLE_UNTIL(calls[0].exchange.sent);
    int fd = dyna_connection_at(host_of(&calls[0])->working.next)->fd;
    REQUIRE(option_of(fd, SOL_SOCKET, SO_KEEPALIVE) && option_of(fd, IPPROTO_TCP, TCP_KEEPINTVL) == 2);
#ifdef __linux__
    REQUIRE(option_of(fd, IPPROTO_TCP, TCP_KEEPIDLE) == 5 &&
            option_of(fd, IPPROTO_TCP, TCP_USER_TIMEOUT) == 11000);
#endif
    rig.net->cancel(rig.net, &calls[0].exchange);
    stop();
}
