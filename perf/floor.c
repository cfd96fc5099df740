/* The floor of system calls and TLS: libuv writes a prebuilt request and counts the reply's bytes. Nothing is
 * signed or parsed, and TLS goes through OpenSSL's memory BIOs. It is a driver as meter.h says, for any
 * workload with a file WORKLOAD.req: the operation on one line, then the body. */
#define _GNU_SOURCE
#include "meter.h"

#include <openssl/ssl.h>
#include <stdbool.h>
#include <uv.h>

enum { CHUNK = 65536, HEAD_ROOM = 1024 };

typedef struct {
    uv_tcp_t tcp;
    uv_connect_t connect;
    SSL *ssl;
    BIO *received, *to_send;
    size_t got;
    bool ready;
} connection_t;

static char *request, wire[CHUNK], plain[CHUNK];
static size_t request_len, reply_len;
static long calls, busy;
static double deadline_us;

static void on_written(uv_write_t *write, int status) {
    if (status) errx(1, "write: %s", uv_strerror(status));
    free(write);
}

static void send_bytes(connection_t *connection, char *data, size_t len) {
    uv_stream_t *stream = (uv_stream_t *)&connection->tcp;
    int written = uv_try_write(stream, &(uv_buf_t){.base = data, .len = len}, 1);
    size_t left = written > 0 ? len - (size_t)written : len;
    if (!left) return;
    uv_write_t *write = malloc(sizeof *write + left);
    uv_buf_t rest = {.base = memcpy(write + 1, data + len - left, left), .len = left};
    if (uv_write(write, stream, &rest, 1, on_written)) errx(1, "cannot write");
}

static void flush_tls(connection_t *connection) {
    static char sealed[CHUNK];
    for (int len = CHUNK; len == CHUNK;) {
        len = BIO_read(connection->to_send, sealed, CHUNK);
        if (len > 0) send_bytes(connection, sealed, (size_t)len);
    }
}

static void send_request(connection_t *connection) {
    if (connection->ssl) {
        SSL_write(connection->ssl, request, (int)request_len);
        flush_tls(connection);
    } else {
        send_bytes(connection, request, request_len);
    }
}

static void finish(void) {
    if (--busy == 0) uv_stop(uv_default_loop());
}

static void shake_hands(connection_t *connection) {
    int outcome = connection->ssl ? SSL_do_handshake(connection->ssl) : 1;
    if (outcome != 1 && SSL_get_error(connection->ssl, outcome) != SSL_ERROR_WANT_READ)
        errx(1, "the TLS handshake failed");
    if (connection->ssl) flush_tls(connection);
    connection->ready = outcome == 1;
    if (connection->ready) finish();
}

/* Every reply has the same length, learnt from the first. Tells whether this one is complete. */
static bool count_reply_bytes(connection_t *connection, size_t len) {
    if (!reply_len) {
        const char *length = memmem(plain, len, "Content-Length: ", 16),
                   *end = memmem(plain, len, "\r\n\r\n", 4);
        if (!length || !end || memcmp(plain, "HTTP/1.1 200", 12) != 0) errx(1, "unexpected reply");
        reply_len = (size_t)(end + 4 - plain) + strtoul(length + 16, NULL, 10);
    }
    if ((connection->got += len) < reply_len) return false;
    connection->got = 0;
    calls++;
    if ((double)uv_now(connection->tcp.loop) * 1e3 < deadline_us)
        send_request(connection);
    else
        finish();
    return true;
}

static void on_alloc(uv_handle_t *handle, size_t hint, uv_buf_t *buffer) {
    (void)hint;
    *buffer = uv_buf_init(((connection_t *)handle)->ssl ? wire : plain, CHUNK);
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *buffer) {
    connection_t *connection = (connection_t *)stream;
    if (len < 0) errx(1, "read: %s", uv_strerror((int)len));
    if (len == 0) return;
    if (!connection->ssl) {
        count_reply_bytes(connection, (size_t)len);
        return;
    }
    BIO_write(connection->received, buffer->base, (int)len);
    if (!connection->ready) {
        shake_hands(connection);
        return;
    }
    while ((len = SSL_read(connection->ssl, plain, CHUNK)) > 0)
        if (count_reply_bytes(connection, (size_t)len)) break;
}

static void on_connect(uv_connect_t *connect, int status) {
    if (status) errx(1, "connect: %s", uv_strerror(status));
    uv_read_start(connect->handle, on_alloc, on_read);
    shake_hands((connection_t *)connect->handle);
}

static void build_request(const char *workload, int port) {
    size_t len = 0;
    char *file = meter_read_file(workload, ".req", 1, &len);
    size_t operation_len = strcspn(file, "\n");
    request = malloc(len + HEAD_ROOM);
    size_t body_len = len - operation_len - 1;
    size_t head_len = (size_t)snprintf(
        request, HEAD_ROOM,
        "POST / HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nContent-Type: application/x-amz-json-1.0\r\n"
        "X-Amz-Target: DynamoDB_20120810.%.*s\r\nX-Amz-Date: 20270102T120000Z\r\n"
        "Authorization: AWS4-HMAC-SHA256 "
        "Credential=DUMMYDUMMYDUMMYDUMMY/20270102/us-east-1/dynamodb/aws4_request, "
        "SignedHeaders=content-type;host;x-amz-date;x-amz-target, Signature=%064d\r\n"
        "Content-Length: %zu\r\n\r\n",
        port, (int)operation_len, file, 0, body_len);
    memcpy(request + head_len, file + operation_len + 1, body_len);
    request_len = head_len + body_len;
    free(file);
}

static void open_connection(connection_t *connection, SSL_CTX *context, int port) {
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", port, &address);
    uv_tcp_init(uv_default_loop(), &connection->tcp);
    uv_tcp_nodelay(&connection->tcp, 1);
    if (context) {
        connection->ssl = SSL_new(context);
        connection->received = BIO_new(BIO_s_mem());
        connection->to_send = BIO_new(BIO_s_mem());
        SSL_set_bio(connection->ssl, connection->received, connection->to_send);
        SSL_set_connect_state(connection->ssl);
    }
    uv_tcp_connect(&connection->connect, &connection->tcp, (void *)&address, on_connect);
}

static void run_round(connection_t *connections, int count, double seconds) {
    meter_t start = meter_now();
    deadline_us = start.wall + seconds * 1e6;
    calls = 0;
    busy = count;
    for (int i = 0; i < count; i++) send_request(&connections[i]);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    meter_report(start, calls);
    putchar('\n');
}

int main(int argc, char **argv) {
    meter_args_t args = meter_args(argc, argv);
    if (!strstr(args.url, "://127.0.0.1:")) errx(2, "the URL must be http(s)://127.0.0.1:PORT");
    int port = (int)meter_number(strrchr(args.url, ':') + 1);
    build_request(args.workload, port);
    SSL_CTX *context = NULL;
    if (strncmp(args.url, "https:", 6) == 0) {
        context = SSL_CTX_new(TLS_client_method());
        SSL_CTX_load_verify_locations(context, "cert.pem", NULL);
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    }
    connection_t *connections = calloc((size_t)args.concurrency, sizeof *connections);
    for (int i = 0; i < args.concurrency; i++) open_connection(&connections[i], context, port);
    busy = args.concurrency;
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    run_round(connections, args.concurrency, args.warm_up_s);
    for (int i = 0; i < args.rounds; i++) run_round(connections, args.concurrency, args.round_s);
}
