/* The server's HTTP and TLS, on a thread of its own. */
#include "core/types/number.h"
#include "shared.h"
#include "support/mock_certs.h"

#include <dynaloop/raw.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <unistd.h>
#include <uv.h>

#define HEAD(target)                                                                                         \
    "POST / HTTP/1.1\r\ncontent-TYPE: application/x-amz-json-1.0\r\nX-Amz-Target: " target "\r\n"
#define LIST HEAD("DynamoDB_20120810.ListTables")
#define LAST "Connection: close\r\n"
#define EMPTY_BODY "Content-Length: 2\r\n\r\n{}"

static dyna_fake_server_t *server;

static uint16_t server_port(void) {
    uint64_t port;
    REQUIRE(dyna_uint_read(&port, dyna_s(strrchr(dyna_fake_server_url(server), ':') + 1)) == DYNA_NUMBER_OK);
    return (uint16_t)port;
}

static int send_text(const char *text) {
    struct sockaddr_in address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(uv_ip4_addr("127.0.0.1", server_port(), &address) == 0);
    REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    REQUIRE(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    return fd;
}

/* All that the server sends until it closes. */
static const char *receive_all(int fd) {
    static char text[8 << 20];
    size_t len = 0;
    for (ssize_t got; (got = read(fd, text + len, sizeof text - 1 - len)) > 0;) len += (size_t)got;
    close(fd);
    text[len] = '\0';
    return text;
}

FAKE_TEST(requests_are_answered_or_turned_away) {
    const char *const cases[][2] = {
        {LIST LAST EMPTY_BODY, "x-amz-crc32: "},
        {LIST LAST "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
         "{\"TableNames\":[\"tab\"]}"},
        {HEAD("DynamoDBStreams_20120810.ListStreams") LAST EMPTY_BODY, "{\"Streams\":[]}"},
        {"GET / HTTP/1.0\r\n\r\n", "healthy"},
        {HEAD("DynamoDB_20120810.ListStreams") LAST EMPTY_BODY, "UnknownOperationException"},
        {HEAD("ListTables") LAST EMPTY_BODY, "HTTP/1.1 400"},
        {LIST LAST "Content-Length: 1\r\n\r\n\xff", "SerializationException"},
        {"POST / HTTP/1.1\r\n" LAST EMPTY_BODY, "HTTP/1.1 404"},
        {"PUT / HTTP/1.1\r\n" LAST EMPTY_BODY, "HTTP/1.1 405"},
        {LIST "Content-Length: 16777217\r\n\r\n{", "HTTP/1.1 413"},
        {quoted(LIST "Long: %s\r\n\r\n", filler(70000)), "HTTP/1.1 431"},
        {"\x16\x03\x01 not HTTP", "HTTP/1.1 400"},
    };
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CONTAINS(dyna_s(receive_all(send_text(cases[i][0]))), cases[i][1]);
    dyna_fake_server_close(server);
}

FAKE_TEST(a_client_that_expects_continue_gets_it) {
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    int fd = send_text(LIST LAST "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    char interim[64] = "";
    REQUIRE(read(fd, interim, sizeof interim - 1) > 0 && strstr(interim, "100 Continue") &&
            write(fd, "{}", 2) == 2);
    REQUIRE_CONTAINS(dyna_s(receive_all(fd)), "200 OK");
    dyna_fake_server_close(server);
}

FAKE_TEST(pipelined_requests_wait_for_a_slow_reader) {
    put("a", "b", quoted(",'s':{'S':'%s'}", filler(390000)));
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    const char *scans =
        repeated(HEAD("DynamoDB_20120810.Scan") "Content-Length: 19\r\n\r\n{'TableName':'tab'}", "", 20);
    close(send_text(scans));
    int fd = send_text(quoted("%s" LIST LAST EMPTY_BODY, scans));
    uv_sleep(100);
    REQUIRE(occurrences(receive_all(fd), "HTTP/1.1 200") == 21);
    int idle = send_text("POST");
    dyna_fake_server_close(server);
    close(idle);
}

FAKE_TEST(it_speaks_tls) {
    const char *pem = quoted("%s/server.pem", test_scratch_folder());
    SSL_CTX *context = mock_tls_context(MOCK_CERT_GOOD);
    FILE *file = fopen(pem, "w");
    REQUIRE(file && PEM_write_X509(file, SSL_CTX_get0_certificate(context)));
    REQUIRE(PEM_write_PrivateKey(file, SSL_CTX_get0_privatekey(context), NULL, NULL, 0, NULL, NULL) &&
            fclose(file) == 0);
    SSL_CTX_free(context);
    REQUIRE_CODE(
        dyna_fake_server_new(&server, fake, NULL,
                             &(dyna_fake_server_opts_t){.cert_file = pem, .key_file = mock_http_ca_bundle()}),
        DYNA_E_CONFIG, "cannot use");
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL,
                                    &(dyna_fake_server_opts_t){.cert_file = pem, .key_file = pem}));
    REQUIRE(!strstr(receive_all(send_text(LIST EMPTY_BODY)), "HTTP"));
    dyna_client_t *client;
    REQUIRE_OK(dyna_client_new(&client, NULL,
                               &(dyna_client_opts_t){.endpoint = dyna_fake_server_url(server),
                                                     .region = "us-east-1",
                                                     .access_key_id = "a",
                                                     .secret_access_key = "b",
                                                     .ca_bundle = mock_http_ca_bundle()}));
    for (int i = 0; i < 2; i++) {
        const char *request =
            quoted(IN_TAB "'ReturnValues':'ALL_OLD','Item':{'pk':{'S':'a'},'sk':{'S':'b'},'s':{'S':'%s'}}}",
                   filler(200000));
        dyna_raw_future_t future = dyna_send_raw_future(client, "PutItem", dyna_s(request), NULL);
        REQUIRE_NO_ERROR(dyna_raw_await(future)->error);
        REQUIRE((dyna_raw_await(future)->body.len > 200000) == i);
        dyna_raw_future_free(future);
    }
    dyna_client_close(client, NULL, NULL);
    dyna_fake_server_close(server);
}

FAKE_TEST_LOOP(a_server_that_cannot_start_says_why, 2) {
    uv_loop_t loop;
    dyna_fake_server_t *second;
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
#define REFUSED(code, part, ...)                                                                             \
    REQUIRE_CODE(                                                                                            \
        dyna_fake_server_new(&second, fake, _i ? &loop : NULL, &(dyna_fake_server_opts_t){__VA_ARGS__}),     \
        code, part)
    REFUSED(DYNA_E_NETWORK, "address already in use", .port = server_port());
    REFUSED(DYNA_E_CONFIG, "not an IPv4 or IPv6 address", .host = "localhost");
    REFUSED(DYNA_E_CONFIG, "both a certificate and its key", .cert_file = "absent.pem");
    REFUSED(DYNA_E_CONFIG, "absent.pem: no such file", .cert_file = "absent.pem", .key_file = "absent.key");
    dyna_fake_server_close(server);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

FAKE_TEST(a_client_of_any_endpoint_is_recorded_without_its_credentials) {
    dyna_recorder_t *recorder;
    dyna_client_t *client;
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR}));
    dyna_client_opts_t opts = {.endpoint = dyna_fake_server_url(server),
                               .region = "us-east-1",
                               .access_key_id = "dummy",
                               .secret_access_key = "dummy",
                               .session_token = "dummy",
                               .retry_base_ms = 1};
    REQUIRE_OK(dyna_recorder_new(&recorder));
    dyna_recorder_attach(recorder, &opts);
    REQUIRE_OK(dyna_client_new(&client, NULL, &opts));
    dyna_raw_future_t future = dyna_send_raw_future(client, "GetItem", dyna_s(quoted(IN_TAB KEY "}")), NULL);
    REQUIRE_NO_ERROR(dyna_raw_await(future)->error);
    dyna_raw_future_free(future);
    dyna_client_close(client, NULL, NULL);
    const dyna_recorded_t *sent = dyna_recorder_last(recorder, NULL),
                          *received = dyna_recorder_last(dyna_fake_requests(fake), NULL);
    REQUIRE(dyna_recorder_count(recorder, "GetItem") == 2 && strcmp(sent->table, "tab") == 0);
    REQUIRE_STR(dyna_s(sent->body), received->body);
    REQUIRE(strstr(sent->head, "DynamoDB_20120810.GetItem\r\n") && !strstr(sent->head, "dummy"));
    REQUIRE(occurrences(received->head, "dummy") == 2);
    dyna_recorder_free(recorder);
    dyna_fake_server_close(server);
}

FAKE_TEST(a_client_that_has_stopped_sending_gets_its_replies) {
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    int fd = send_text(LIST EMPTY_BODY LIST EMPTY_BODY LIST EMPTY_BODY);
    REQUIRE(shutdown(fd, SHUT_WR) == 0);
    REQUIRE(occurrences(receive_all(fd), "TableNames") == 3);
    dyna_fake_server_close(server);
}
