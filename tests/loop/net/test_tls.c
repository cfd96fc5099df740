/* Which servers TLS accepts, and how sessions resume. */
#include "rig.h"

#include <dynaloop/tls.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <unistd.h>

static rig_t rig;
static mock_http_t *mock;
static call_t call;

static void start(mock_opts_t server, const char *ca_bundle) {
    mock = mock_http_start(&server);
    rig_start(&rig, (dyna_net_opts_t){.ca_bundle = ca_bundle});
    rig.ports[0] = mock_http_port(mock);
}

static void stop(void) {
    rig_stop(&rig);
    mock_http_stop(mock);
    REQUIRE(ERR_peek_error() == 0);
}

static const dyna_error_t *call_host(const char *host) {
    return call_run(&call, &rig, origin_at(host, mock_http_port(mock), true), "{}");
}

static const struct {
    mock_opts_t server;
    const char *host, *why;
} refused[] = {
    {{.cert = MOCK_CERT_EXPIRED}, "db.test.invalid", "certificate has expired"},
    {{.cert = MOCK_CERT_SELF_SIGNED}, "db.test.invalid", "self-signed"},
    {{.cert = MOCK_CERT_WRONG_NAME}, "db.test.invalid", "hostname mismatch"},
    {{.cert = MOCK_CERT_GOOD}, "a.b.test.invalid", "hostname mismatch"},
    {{.cert = MOCK_CERT_NAME_ONLY}, "127.0.0.1", "IP address mismatch"},
    {{.cert = MOCK_CERT_GOOD, .max_tls_version = TLS1_1_VERSION}, "db.test.invalid", "protocol"},
};

TEST_LOOP(a_bad_server_is_refused_before_anything_is_sent, DYNA_COUNT(refused)) {
    start(refused[_i].server, mock_http_ca_bundle());
    REQUIRE_ERROR(call_host(refused[_i].host), DYNA_E_TLS, refused[_i].why);
    REQUIRE_ERROR(call_error(&call), DYNA_E_TLS, refused[_i].host);
    REQUIRE(!call.fault.error.transient && !call.exchange.sent && mock_http_count(mock) == 0);
    stop();
}

TEST(the_system_roots_do_not_know_the_test_authority) {
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, NULL);
    REQUIRE_ERROR(call_host("127.0.0.1"), DYNA_E_TLS, "issuer");
    stop();
}

TEST(a_name_is_announced_and_an_address_is_not) {
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, mock_http_ca_bundle());
    REQUIRE_NO_ERROR(call_host("db.test.invalid."));
    REQUIRE_NO_ERROR(call_host("127.0.0.1"));
    REQUIRE_STR(dyna_s(mock_http_request(mock, 0)->server_name), "db.test.invalid");
    REQUIRE_STR(dyna_s(mock_http_request(mock, 1)->server_name), "");
    stop();
}

TEST_LOOP(sessions_resume_for_their_own_host_only, 2) {
    start((mock_opts_t){.cert = MOCK_CERT_GOOD, .max_tls_version = _i ? TLS1_2_VERSION : 0},
          mock_http_ca_bundle());
    for (size_t i = 0; i < 3; i++) {
        mock_http_push(mock, &(mock_reply_t){.headers = "Connection: close\r\n"});
        REQUIRE_NO_ERROR(call_host("db.test.invalid"));
        REQUIRE(mock_http_request(mock, i)->resumed == (i > 0));
    }
    REQUIRE_ERROR(call_host("elsewhere.invalid"), DYNA_E_TLS, "hostname mismatch");
    stop();
}

TEST(errors_that_the_application_left_do_no_harm) {
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, mock_http_ca_bundle());
    for (int i = 0; i < 2; i++) {
        ERR_raise(ERR_LIB_SSL, SSL_R_BAD_LENGTH);
        mock_http_push(mock, &(mock_reply_t){.body = "in pieces", .piece = 20});
        REQUIRE_NO_ERROR(call_host("127.0.0.1"));
    }
    ERR_clear_error();
    stop();
}

static const char *scratch_file(const char *content) {
    static char path[512];
    snprintf(path, sizeof path, "%s/bundle.pem", test_scratch_folder());
    if (content) test_write_file(path, dyna_s(content));
    return path;
}

TEST_LOOP(a_bad_bundle_is_an_error_that_names_it, 4) {
    static const char *const contents[] = {NULL, "", "no certificates",
                                           "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"};
    const char *path = scratch_file(contents[_i]);
    dyna_tls_t *tls = NULL;
    REQUIRE_CODE(dyna_tls_new(&tls, &(dyna_tls_opts_t){.ca_bundle = path}), DYNA_E_CONFIG, path);
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, path);
    REQUIRE_ERROR(call_host("db.test.invalid"), DYNA_E_CONFIG, path);
    stop();
}

TEST(a_bundle_may_have_a_byte_order_mark_and_crlf) {
    dyna_str_t pem = test_read_file(mock_http_ca_bundle());
    dyna_buf_t saved = {0};
    DYNA_BUF_LITERAL(&saved, "\xEF\xBB\xBF");
    for (size_t i = 0; i < pem.len; i++) {
        if (pem.ptr[i] == '\n') dyna_buf_char(&saved, '\r');
        dyna_buf_char(&saved, pem.ptr[i]);
    }
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, scratch_file(dyna_buf_view(&saved).ptr));
    REQUIRE_NO_ERROR(call_host("127.0.0.1"));
    dyna_buf_free(&saved);
    stop();
}

/* The tests' authority stands in the middle of the system's own bundle. */
TEST_LOOP(the_systems_roots_are_trusted_and_no_others, 2) {
    if (access(X509_get_default_cert_file(), R_OK) != 0) SKIP("the system has no bundle of roots");
    dyna_buf_t bundle = {0};
    dyna_buf_str(&bundle, test_read_file(X509_get_default_cert_file()));
    if (_i) dyna_buf_str(&bundle, test_read_file(mock_http_ca_bundle()));
    dyna_buf_str(&bundle, test_read_file(X509_get_default_cert_file()));
    setenv("SSL_CERT_FILE", scratch_file(dyna_buf_view(&bundle).ptr), 1);
    dyna_buf_free(&bundle);
    start((mock_opts_t){.cert = MOCK_CERT_GOOD}, NULL);
    REQUIRE_ERROR(call_host("db.test.invalid"), _i ? DYNA_OK : DYNA_E_TLS, _i ? "" : "issuer");
    stop();
}
