/* One exchange at a time against scripted replies. Tests that run twice do so without and with TLS. */
#include "rig.h"

#include <openssl/err.h>
#include <signal.h>
#include <sys/resource.h>

static rig_t rig;
static mock_http_t *mock;
static call_t call;

static void start(bool tls) { mock = rig_start_with_server(&rig, (dyna_net_opts_t){0}, tls); }

static void stop(void) {
    rig_stop(&rig);
    mock_http_stop(mock);
}

static const dyna_error_t *exchange(const char *body, mock_reply_t reply) {
    mock_http_push(mock, &reply);
    return call_run(&call, &rig, origin_of(mock), body);
}

TEST_LOOP(bodies_of_every_size_arrive_whole_on_one_connection, 2) {
    static const size_t sizes[] = {0, 1, 16300, 16384, 65495, 65536, 131072, 230000, 400000, 1 << 20, 2};
    start(_i);
    for (size_t i = 0; i < DYNA_COUNT(sizes); i++) {
        char *text = random_text(sizes[i]);
        REQUIRE_NO_ERROR(exchange(text, (mock_reply_t){.body = text, .headers = "x-amzn-RequestId: R\r\n"}));
        REQUIRE(call.exchange.sent && call.status == 200 && strcmp(call.request_id, "R") == 0);
        REQUIRE(call.body_len == sizes[i] && call.body_hash == hash_of(dyna_s(text)));
        REQUIRE(strcmp(mock_http_request(mock, i)->body, text) == 0);
        free(text);
    }
    REQUIRE(mock_http_accepted(mock) == 1);
    stop();
}

TEST_LOOP(a_request_larger_than_the_socket_buffers_waits_for_a_slow_reader, 2) {
    mock = mock_http_start(&(mock_opts_t){.cert = _i ? MOCK_CERT_GOOD : MOCK_PLAIN, .read_delay_ms = 100});
    rig_start(&rig, (dyna_net_opts_t){.ca_bundle = mock_http_ca_bundle()});
    char *text = random_text(8 << 20);
    REQUIRE_NO_ERROR(exchange(text, (mock_reply_t){0}));
    REQUIRE(strcmp(mock_http_request(mock, 0)->body, text) == 0 && rig.open == 1);
    free(text);
    stop();
}

TEST(running_out_of_descriptors_is_a_transient_error) {
    start(false);
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}) == 0);
    const dyna_error_t *error = call_run(&call, &rig, origin_of(mock), "{}");
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE_ERROR(error, DYNA_E_NETWORK, "too many open files");
    REQUIRE(error->transient);
    REQUIRE_NO_ERROR(exchange("{}", (mock_reply_t){0}));
    stop();
}

TEST_LOOP(a_steady_stream_allocates_nothing, 2) {
    start(_i);
    char *text = random_text(300000);
    REQUIRE_NO_ERROR(exchange("{}", (mock_reply_t){.body = text}));
    size_t before = test_allocations();
    for (int i = 0; i < 20; i++)
        REQUIRE_NO_ERROR(exchange("{}", (mock_reply_t){.body = i % 2 ? text : "{}"}));
    REQUIRE(test_allocations() == before);
    free(text);
    stop();
}

TEST_LOOP(a_connection_is_reused_only_if_the_reply_allows_it, 2) {
    static const struct {
        mock_reply_t reply;
        int stays;
    } cases[] = {
        {{.raw = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", .piece = 7}, 1},
        {{.raw = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"}, 1},
        {{.body = "hi", .headers = "Connection: close\r\n"}, 0},
        {{.raw = "HTTP/1.0 200 OK\r\n\r\nhi", .end = MOCK_CLOSE}, 0},
        {{.raw = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhiHTTP/1.1 200 OK\r\n"}, 0},
    };
    start(_i);
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        REQUIRE_NO_ERROR(exchange("{}", cases[i].reply));
        REQUIRE_STR(dyna_s(call.body), "hi");
        REQUIRE(rig.open == cases[i].stays);
    }
    stop();
}

TEST_LOOP(bytes_on_an_idle_connection_close_it, 2) {
    static const char twice[] = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nxHTTP/1.1 408 Timeout\r\n\r\n";
    start(_i);
    REQUIRE_NO_ERROR(exchange("{}", (mock_reply_t){.raw = twice, .piece = 39}));
    RUN_UNTIL(&rig, rig.open == 0);
    stop();
}

TEST_LOOP(a_reply_cut_at_any_byte_is_an_error_that_names_the_host, 4) {
    static const char whole[] = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbody";
    start(_i % 2);
    for (size_t len = 0; len < sizeof whole - 1; len++) {
        mock_reply_t reply = {
            .raw = len ? whole : "", .cut_at = len, .end = _i < 2 ? MOCK_CLOSE : MOCK_RESET};
        REQUIRE_ERROR(exchange("{}", reply), DYNA_E_NETWORK, call.origin.authority);
        REQUIRE(call.exchange.sent && call.fault.error.transient);
    }
    stop();
}

TEST_LOOP(a_reset_does_not_complete_a_reply_without_a_length, 2) {
    start(_i);
    REQUIRE_ERROR(exchange("{}", (mock_reply_t){.raw = "HTTP/1.0 200 OK\r\n\r\nhalf", .end = MOCK_RESET}),
                  DYNA_E_NETWORK, "reset");
    stop();
}

TEST(tls_records_may_come_in_pieces_and_not_cut_or_changed) {
    start(true);
    REQUIRE_NO_ERROR(exchange("{}", (mock_reply_t){.body = "whole", .piece = 3, .below_tls = true}));
    REQUIRE_STR(dyna_s(call.body), "whole");
    REQUIRE_ERROR(exchange("{}", (mock_reply_t){.flip_at = 20, .below_tls = true}), DYNA_E_NETWORK,
                  "bad record mac");
    REQUIRE_ERROR(exchange("{}", (mock_reply_t){.cut_at = 20, .below_tls = true, .end = MOCK_RESET}),
                  DYNA_E_NETWORK, "no reply from");
    REQUIRE(ERR_peek_error() == 0);
    stop();
}

TEST(a_malformed_or_oversized_reply_is_refused) {
    start(false);
    REQUIRE_ERROR(exchange("{}", (mock_reply_t){.raw = "<html>"}), DYNA_E_BAD_REPLY,
                  "bad reply from 127.0.0.1");
    REQUIRE(call.fault.error.transient);
    REQUIRE_ERROR(
        exchange("{}", (mock_reply_t){.raw = "HTTP/1.1 200 OK\r\nContent-Length: 67108865\r\n\r\n"}),
        DYNA_E_BAD_REPLY, "over the limit of 67108864 bytes");
    REQUIRE(!call.fault.error.transient && rig.open == 0);
    stop();
}

TEST_LOOP(a_reply_may_come_before_the_request_is_written, 4) {
    start(_i % 2);
    char *text = memset(calloc(1, (16 << 20) + 1), 'x', 16 << 20);
    mock_reply_t reply = {
        .status = 413, .body = "big", .early = true, .end = _i < 2 ? MOCK_STALL : MOCK_CLOSE};
    REQUIRE_NO_ERROR(exchange(text, reply));
    REQUIRE(call.status == 413 && rig.open == 0);
    free(text);
    stop();
}

TEST_LOOP(a_request_that_was_cut_short_is_not_sent_and_raises_no_sigpipe, 4) {
    signal(SIGPIPE, SIG_DFL);
    start(_i % 2);
    char *text = memset(calloc(1, (16 << 20) + 1), 'x', 16 << 20);
    mock_reply_t reply = {.raw = "", .early = true, .end = _i < 2 ? MOCK_RESET : MOCK_CLOSE};
    REQUIRE_ERROR(exchange(text, reply), DYNA_E_NETWORK, "no reply from");
    REQUIRE(!call.exchange.sent);
    free(text);
    stop();
}

static call_t second;

/* Without a moment's idleness, so the dead socket is written to unchecked: twice, which gives EPIPE. */
static void send_to_the_dead(call_t *first) {
    static char text[100000];
    uint64_t before = rig_clock(&rig);
    mock_http_drop_all(mock);
    WAIT_UNTIL(mock_http_open(mock) == 0);
    rig.clock_ahead_ms -= rig_clock(&rig) - before;
    call_start(&second, &rig, first->origin, memset(text, 'x', sizeof text - 1));
}

TEST_LOOP(writing_to_a_closed_socket_raises_no_sigpipe, 2) {
    signal(SIGPIPE, SIG_DFL);
    start(_i);
    call_init(&call, &rig, origin_of(mock), "{}");
    call.then = send_to_the_dead;
    REQUIRE_OK(call_send(&call));
    rig_run(&rig);
    REQUIRE(second.status == 200 || !second.exchange.sent);
    stop();
}

static void send_another(call_t *first) { call_start(&second, &rig, first->origin, "another request"); }

static void close_transport(call_t *first) { rig_close(first->rig); }

TEST_LOOP(a_reply_stays_valid_while_its_callback_sends_or_closes, 8) {
    start(_i & 1);
    char *text = random_text(_i & 2 ? 200000 : 100);
    mock_http_push(mock, &(mock_reply_t){.body = text, .headers = "x-amzn-RequestId: R\r\n"});
    call_init(&call, &rig, origin_of(mock), "{}");
    call.then = _i & 4 ? close_transport : send_another;
    REQUIRE_OK(call_send(&call));
    rig_run(&rig);
    REQUIRE(call.body_hash == hash_of(dyna_s(text)) && strcmp(call.request_id, "R") == 0);
    REQUIRE(mock_http_accepted(mock) == 1);
    free(text);
    stop();
}

static void exchange_through_a_tunnel(void *text) {
    char proxy[64];
    snprintf(proxy, sizeof proxy, "user:password@127.0.0.1:%u", mock_http_port(mock));
    if (!rig_try_start(&rig, (dyna_net_opts_t){.https_proxy = proxy, .ca_bundle = mock_http_ca_bundle()}))
        return;
    call_init(&call, &rig, origin_at("db.test.invalid", 443, true), text);
    dyna_code_t code = call_send(&call);
    rig_run(&rig);
    if (code == DYNA_OK && call_error(&call)) code = call.fault.error.code;
    REQUIRE_MSG(code == DYNA_OK || (code == DYNA_E_NO_MEMORY && test_allocation_failed()), "%s",
                call.fault.message);
    REQUIRE(code != DYNA_OK || call.body_hash == hash_of(dyna_s(text)));
    rig_stop(&rig);
}

static void echo(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)ctx;
    reply->body = request->body;
}

TEST(every_allocation_may_fail) {
    mock = mock_http_start(&(mock_opts_t){.cert = MOCK_CERT_GOOD, .proxy = true, .handle = echo});
    char *text = random_text(300000);
    test_fail_each_allocation(exchange_through_a_tunnel, text);
    free(text);
    mock_http_stop(mock);
}
