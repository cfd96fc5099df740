/* Resolving names: sharing and caching answers, and trying each address. */
#include "rig.h"

static rig_t rig;
static mock_http_t *mock;
static call_t calls[8];

static void start(dyna_net_opts_t opts) {
    mock = rig_start_with_server(&rig, opts, false);
    rig.ports[0] = mock_http_port(mock);
}

static void stop(void) {
    rig_stop(&rig);
    mock_http_stop(mock);
}

static const dyna_error_t *call_on_a_new_connection(void) {
    mock_http_push(mock, &(mock_reply_t){.headers = "Connection: close\r\n"});
    return call_run(calls, &rig, origin_at("db.test.invalid", 80, false), "{}");
}

TEST(a_lookup_is_shared) {
    start((dyna_net_opts_t){0});
    for (size_t i = 0; i < 8; i++) call_start(&calls[i], &rig, origin_at("db.test.invalid", 80, false), "{}");
    rig_run(&rig);
    REQUIRE(mock_http_count(mock) == 8 && rig.lookups == 1);
    stop();
}

TEST(an_answer_is_cached_for_seconds) {
    start((dyna_net_opts_t){0});
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE(rig.lookups == 1);
    mock_http_t *moved = mock_http_start(NULL);
    rig.ports[0] = mock_http_port(moved);
    rig.clock_ahead_ms = 5000;
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE(rig.lookups == 2 && mock_http_count(moved) == 1);
    stop();
    mock_http_stop(moved);
}

TEST(every_address_is_tried_and_the_good_one_remembered) {
    start((dyna_net_opts_t){0});
    rig.ports[0] = rig.ports[1] = mock_refusing_port();
    rig.ports[2] = mock_http_port(mock);
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE_CONTAINS(dyna_s(rig.log), "connection.next_address");
    rig.log[0] = '\0';
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE(!strstr(rig.log, "connection.next_address"));
    stop();
}

static void ignore_answer(dyna_dns_t *dns, int failure) { (void)dns, (void)failure; }

TEST(families_alternate_and_a_long_answer_is_cut) {
    dyna_address_t addresses[20] = {0};
    struct addrinfo entries[20];
    for (size_t i = 0; i < 20; i++) {
        addresses[i].any.sa_family = i < 2 ? AF_INET6 : AF_INET;
        entries[i] = (struct addrinfo){.ai_family = addresses[i].any.sa_family,
                                       .ai_addr = &addresses[i].any,
                                       .ai_addrlen = sizeof *addresses,
                                       .ai_next = i < 19 ? &entries[i + 1] : NULL};
    }
    dyna_net_context_t context = {.holds = 2};
    dyna_dns_t dns;
    dyna_dns_init(&dns, &context, "db.test.invalid", 443, ignore_answer);
    dyna_dns_answer(&dns, 0, entries);
    REQUIRE(dns.addresses.count == DYNA_MAX_ADDRESSES);
    for (size_t i = 0; i < DYNA_MAX_ADDRESSES; i++)
        REQUIRE(dns.addresses.items[i].any.sa_family == (i == 0 || i == 2 ? AF_INET6 : AF_INET));
}

TEST(each_silent_address_has_its_own_time_limit) {
    mock = rig_start_with_server(
        &rig, (dyna_net_opts_t){.connect_timeout_ms = 200, .ca_bundle = mock_http_ca_bundle()}, false);
    rig.ports[0] = rig.ports[1] = mock_http_port(mock); /* it waits for HTTP, and ignores a TLS hello */
    REQUIRE_ERROR(call_run(calls, &rig, origin_at("db.test.invalid", 443, true), "{}"), DYNA_E_NETWORK,
                  "cannot connect to db.test.invalid:443: connection timed out");
    WAIT_UNTIL(mock_http_accepted(mock) == 2);
    stop();
}

TEST_LOOP(the_last_good_answer_outlives_a_failing_empty_or_hanging_resolver, 3) {
    start((dyna_net_opts_t){0});
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    rig.clock_ahead_ms = 3600000;
    rig.ports[0] = 0;
    rig.lookup_failure = _i == 0 ? UV_EAI_NONAME : 0;
    rig.lookups_hang = _i == 2;
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    REQUIRE(rig.lookups == 2 && strstr(rig.log, "dns.stale"));
    if (rig.lookups_hang) rig_answer_lookup(&rig.resolver);
    stop();
}

TEST(a_name_that_never_resolved_is_an_error_and_is_asked_again) {
    start((dyna_net_opts_t){0});
    rig.lookup_failure = UV_EAI_NONAME;
    REQUIRE_ERROR(call_on_a_new_connection(), DYNA_E_NETWORK, "cannot resolve db.test.invalid");
    REQUIRE(calls->fault.error.transient && !calls->exchange.sent);
    rig.lookup_failure = 0;
    REQUIRE_NO_ERROR(call_on_a_new_connection());
    stop();
}

TEST(a_hanging_lookup_times_out_and_delays_the_close) {
    start((dyna_net_opts_t){.connect_timeout_ms = 20});
    rig.lookups_hang = true;
    for (int i = 0; i < 2; i++) REQUIRE_ERROR(call_on_a_new_connection(), DYNA_E_NETWORK, "timed out");
    rig_close(&rig);
    rig_run(&rig);
    REQUIRE(rig.lookups == 1 && !rig.closed);
    rig_answer_lookup(&rig.resolver);
    stop();
}

/* The system's resolver reads "127.1" as 127.0.0.1 without asking anyone. */
TEST_LOOP(the_system_resolver_answers_or_is_cancelled, 2) {
    start((dyna_net_opts_t){0});
    dyna_transport_t *scripted = rig.net;
    REQUIRE_OK(dyna_net_new(&(dyna_net_opts_t){0}, &rig.net));
    REQUIRE_OK(rig.net->open(rig.net, &rig.loop));
    scripted->close(scripted, NULL, NULL);
    call_start(calls, &rig, origin_at("127.1", mock_http_port(mock), false), "{}");
    if (_i == 0) {
        rig_run(&rig);
        REQUIRE_NO_ERROR(call_error(calls));
    } else {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        rig.net->cancel(rig.net, &calls->exchange);
    }
    stop();
}
