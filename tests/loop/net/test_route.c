/* Proxies: their URLs, NO_PROXY lists and tunnels. */
#include "loop/net/route.h"
#include "rig.h"

static const struct {
    const char *list, *host;
    bool matches;
} no_proxy[] = {
    {"*", "a.example", true},
    {"", "a.example", false},
    {"other, A.Example", "a.example", true},
    {".example", "a.b.example", true},
    {"*.example", "a.example", true},
    {"example.", "example", true},
    {"ample", "example", false},
    {"a.example:443", "a.example", true},
    {"a.example:80", "a.example", false},
    {"10.1.2.3", "10.1.2.3", true},
    {"2.3", "10.1.2.3", false},
    {"10.0.0.0/15", "10.1.2.3", true},
    {"10.0.0.0/16", "10.1.2.3", false},
    {"10.0.0.0/x,/,[,:", "10.1.2.3", false},
    {"0:0::1", "::1", true},
    {"[::1]:443", "::1", true},
    {"fd00::/8", "fd12::5", true},
};

TEST(no_proxy_takes_names_domains_ports_and_networks) {
    for (size_t i = 0; i < DYNA_COUNT(no_proxy); i++) {
        dyna_origin_t origin = origin_at(no_proxy[i].host, 443, true);
        REQUIRE_MSG(dyna_no_proxy_matches(no_proxy[i].list, &origin) == no_proxy[i].matches, "%s",
                    no_proxy[i].list);
    }
}

static const struct {
    const char *url, *host;
    uint16_t port;
    const char *credentials;
} proxies[] = {
    {"http://proxy.invalid", "proxy.invalid", 80, ""},
    {" HTTP://proxy.invalid:3128/\r\n", "proxy.invalid", 3128, ""},
    {"[::1]:8080", "::1", 8080, ""},
    {"http://Aladdin:open%20sesam%65@proxy.invalid:1", "proxy.invalid", 1,
     " QWxhZGRpbjpvcGVuIHNlc2FtZQ==\r\n"},
    {"u:p@%/@proxy.invalid", "proxy.invalid", 80, " dTpwQCUv\r\n"},
    {"u@proxy.invalid", "proxy.invalid", 80, " dTo=\r\n"},
    {"", "db.invalid", 443, ""},
};

TEST_LOOP(a_proxy_url_gives_host_port_and_credentials, DYNA_COUNT(proxies)) {
    dyna_origin_t origin = origin_at("db.invalid", 443, true);
    dyna_route_t route;
    REQUIRE_OK(dyna_route_init(&route, &origin, &(dyna_net_opts_t){.https_proxy = proxies[_i].url}));
    REQUIRE_STR(dyna_s(route.host), proxies[_i].host);
    REQUIRE(route.port == proxies[_i].port && !route.proxy_header.len == !*proxies[_i].credentials);
    REQUIRE_CONTAINS(dyna_buf_view(&route.proxy_header), proxies[_i].credentials);
    dyna_route_free(&route);
}

TEST(a_bad_proxy_url_is_an_error_without_its_password) {
    static const char *const urls[] = {"socks5://u:SECRET@p", "https://u:SECRET@p", "http://u:SECRET",
                                       "u:SECRET@p:65536", "u:SECRET@"};
    dyna_origin_t origin = origin_at("db.invalid", 443, true);
    for (size_t i = 0; i < DYNA_COUNT(urls); i++) {
        dyna_route_t route;
        REQUIRE_CODE(dyna_route_init(&route, &origin, &(dyna_net_opts_t){.https_proxy = urls[i]}),
                     DYNA_E_CONFIG, "HTTPS_PROXY");
        REQUIRE(!strstr(dyna_last_error()->message, "SECRET"));
    }
}

static rig_t rig;
static mock_http_t *proxy;
static call_t call;

static void start(mock_opts_t server, const char *exceptions) {
    proxy = mock_http_start(&server);
    char url[64];
    snprintf(url, sizeof url, "http://u:SECRET@127.0.0.1:%u", mock_http_port(proxy));
    rig_start(&rig, (dyna_net_opts_t){.https_proxy = url,
                                      .http_proxy = url,
                                      .no_proxy = exceptions,
                                      .ca_bundle = mock_http_ca_bundle()});
}

static void stop(void) {
    REQUIRE(!strstr(rig.log, "SECRET") && !strstr(call.fault.message, "SECRET"));
    rig_stop(&rig);
    mock_http_stop(proxy);
}

TEST(tls_goes_through_a_tunnel_and_checks_the_origins_name) {
    start((mock_opts_t){.cert = MOCK_CERT_NAME_ONLY, .proxy = true}, NULL);
    mock_http_push(proxy, &(mock_reply_t){.raw = "HTTP/1.0 200 Connection established\r\n\r\n", .piece = 9});
    for (int i = 0; i < 2; i++)
        REQUIRE_NO_ERROR(call_run(&call, &rig, origin_at("db.test.invalid", 443, true), "{}"));
    REQUIRE_STR(dyna_s(mock_http_request(proxy, 0)->head),
                "CONNECT db.test.invalid:443 HTTP/1.1\r\nHost: db.test.invalid:443\r\n"
                "Proxy-Authorization: Basic dTpTRUNSRVQ=\r\n\r\n");
    REQUIRE_STR(dyna_s(mock_http_request(proxy, 1)->target), "/path");
    REQUIRE(!mock_header(mock_http_request(proxy, 1), "Proxy-Authorization"));
    REQUIRE(mock_http_count(proxy) == 3 && rig.lookups == 0);
    REQUIRE_ERROR(call_run(&call, &rig, origin_at("elsewhere.invalid", 443, true), "{}"), DYNA_E_TLS,
                  "mismatch");
    stop();
}

TEST_LOOP(a_refused_tunnel_names_the_proxy_and_its_answer, 2) {
    start((mock_opts_t){.cert = MOCK_CERT_GOOD, .proxy = true}, NULL);
    mock_http_push(proxy, &(mock_reply_t){.status = _i ? 502 : 407, .body = "<html>"});
    REQUIRE_ERROR(call_run(&call, &rig, origin_at("db.test.invalid", 443, true), "{}"), DYNA_E_NETWORK,
                  "db.test.invalid:443 through the proxy 127.0.0.1:");
    REQUIRE_CONTAINS(dyna_s(call.fault.message), _i ? "HTTP 502" : "HTTP 407");
    REQUIRE(call.fault.error.transient == _i && !call.exchange.sent);
    stop();
}

TEST(plain_http_gives_the_proxy_the_whole_url) {
    start((mock_opts_t){0}, NULL);
    REQUIRE_NO_ERROR(call_run(&call, &rig, origin_at("db.test.invalid", 8000, false), "{}"));
    const mock_request_t *request = mock_http_request(proxy, 0);
    REQUIRE_STR(dyna_s(request->target), "http://db.test.invalid:8000/path");
    REQUIRE_STR(dyna_s(mock_header(request, "Proxy-Authorization")), "Basic dTpTRUNSRVQ=");
    REQUIRE_STR(dyna_s(request->body), "{}");
    stop();
}

TEST(no_proxy_goes_round_the_proxy) {
    start((mock_opts_t){0}, "localhost,127.0.0.0/8");
    mock_http_t *direct = mock_http_start(NULL);
    REQUIRE_NO_ERROR(call_run(&call, &rig, origin_of(direct), "{}"));
    REQUIRE(mock_http_accepted(proxy) == 0 && mock_http_count(direct) == 1);
    stop();
    mock_http_stop(direct);
}
