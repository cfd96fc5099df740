/* Just enough HTTP for the library's own small requests, and the faults that strike them. */
#include "lossy_server.h"

#include "core/list.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_REQUEST = 4096, MAX_LATE = 64, LONGEST_DELAY = 40 /* in requests */ };

typedef struct {
    uv_tcp_t socket;
    dyna_link_t link;
    char received[MAX_REQUEST];
    size_t len;
} connection_t;

typedef struct {
    char operation[48], body[MAX_REQUEST];
    size_t due; /* the number of the request before which it is applied */
} request_t;

static struct {
    dyna_fake_t *fake;
    uv_tcp_t listener;
    dyna_link_t connections;
    request_t late[MAX_LATE];
    size_t late_count, requests, fates[LOSSY_FATES];
} server;

static lossy_fate_t draw_fate(void) {
    /* In thousandths. Silence is rare because it takes real time. */
    static const size_t chances[LOSSY_FATES] = {
        [LOSSY_THROTTLED] = 10,      [LOSSY_REQUEST_LOST] = 15,     [LOSSY_REPLY_LOST] = 25,
        [LOSSY_FAILED_BEFORE] = 15,  [LOSSY_FAILED_AFTER] = 25,     [LOSSY_LATE_AFTER_RESET] = 20,
        [LOSSY_LATE_AFTER_503] = 20, [LOSSY_LATE_AFTER_SILENCE] = 2};
    size_t draw = test_below(1000);
    for (int fate = 0; fate < LOSSY_FATES; fate++) {
        if (draw < chances[fate]) return (lossy_fate_t)fate;
        draw -= chances[fate];
    }
    return LOSSY_ANSWERED;
}

static void free_connection(uv_handle_t *socket) { free(socket); }

static void reset(connection_t *connection) {
    dyna_unlink(&connection->link);
    REQUIRE(uv_tcp_close_reset(&connection->socket, free_connection) == 0);
}

/* A client that has given up makes the write fail, and the next read tells of that. */
static void answer(connection_t *connection, int status, const char *body) {
    char text[MAX_REQUEST];
    int len = snprintf(text, sizeof text, "HTTP/1.1 %d -\r\nContent-Length: %zu\r\n\r\n%s", status,
                       strlen(body), body);
    REQUIRE(len < (int)sizeof text);
    uv_os_fd_t fd;
    REQUIRE(uv_fileno((uv_handle_t *)&connection->socket, &fd) == 0);
    (void)send(fd, text, (size_t)len, MSG_NOSIGNAL);
}

/* Answers on `connection` unless that is NULL. */
static void apply(const request_t *request, connection_t *connection) {
    char *reply = NULL;
    dyna_code_t code = dyna_fake_call(server.fake, request->operation, request->body, &reply);
    REQUIRE(reply);
    if (connection) answer(connection, code == DYNA_OK ? 200 : 400, reply);
    dyna_free(reply);
}

static void apply_late(size_t now) {
    for (size_t i = server.late_count; i-- > 0;) {
        if (server.late[i].due > now) continue;
        apply(&server.late[i], NULL);
        server.late[i] = server.late[--server.late_count];
    }
}

static void serve(connection_t *connection, request_t *request) {
    apply_late(++server.requests);
    lossy_fate_t fate = draw_fate();
    server.fates[fate]++;
    if (fate >= LOSSY_LATE_AFTER_RESET) {
        REQUIRE(server.late_count < MAX_LATE);
        request->due = server.requests + 1 + test_below(LONGEST_DELAY);
        server.late[server.late_count++] = *request;
    }
    if (fate == LOSSY_REPLY_LOST || fate == LOSSY_FAILED_AFTER) apply(request, NULL);
    switch (fate) {
    case LOSSY_ANSWERED: apply(request, connection); break;
    case LOSSY_THROTTLED: answer(connection, 400, "{\"__type\":\"ThrottlingException\"}"); break;
    case LOSSY_FAILED_BEFORE:
    case LOSSY_FAILED_AFTER: answer(connection, 500, "{\"__type\":\"InternalServerError\"}"); break;
    case LOSSY_LATE_AFTER_503: answer(connection, 503, "{\"__type\":\"ServiceUnavailable\"}"); break;
    case LOSSY_LATE_AFTER_SILENCE: break;
    default: reset(connection);
    }
}

static const char *after(const char *text, const char *marker) {
    const char *found = strstr(text, marker);
    REQUIRE_MSG(found, "the request lacks %s", marker);
    return found + strlen(marker);
}

static void give_room(uv_handle_t *socket, size_t wanted, uv_buf_t *room) {
    (void)wanted;
    connection_t *connection = (connection_t *)socket;
    *room =
        uv_buf_init(connection->received + connection->len, (unsigned)(MAX_REQUEST - 1 - connection->len));
}

static void on_read(uv_stream_t *socket, ssize_t len, const uv_buf_t *room) {
    (void)room;
    connection_t *connection = (connection_t *)socket;
    REQUIRE(len != UV_ENOBUFS);
    if (len < 0) reset(connection);
    if (len <= 0) return;
    connection->len += (size_t)len;
    connection->received[connection->len] = '\0';
    const char *text = connection->received;
    if (!strstr(text, "\r\n\r\n")) return;
    const char *body = after(text, "\r\n\r\n");
    if (strlen(body) < strtoul(after(text, "ength:"), NULL, 10)) return;
    request_t request;
    const char *operation = after(text, "DynamoDB_20120810.");
    snprintf(request.operation, sizeof request.operation, "%.*s", (int)strcspn(operation, "\r"), operation);
    memcpy(request.body, body, strlen(body) + 1);
    connection->len = 0;
    serve(connection, &request);
}

static void on_connection(uv_stream_t *listener, int status) {
    connection_t *connection = calloc(1, sizeof *connection);
    REQUIRE(status == 0 && connection);
    uv_stream_t *socket = (uv_stream_t *)&connection->socket;
    REQUIRE(uv_tcp_init(listener->loop, &connection->socket) == 0 && uv_accept(listener, socket) == 0);
    REQUIRE(uv_read_start(socket, give_room, on_read) == 0);
    uv_unref((uv_handle_t *)socket);
    dyna_list_append(&server.connections, &connection->link);
}

const char *lossy_server_start(uv_loop_t *loop, dyna_fake_t *fake) {
    static char url[32];
    struct sockaddr_in address;
    server.fake = fake;
    dyna_list_init(&server.connections);
    REQUIRE(uv_ip4_addr("127.0.0.1", 0, &address) == 0 && uv_tcp_init(loop, &server.listener) == 0);
    REQUIRE(uv_tcp_bind(&server.listener, (struct sockaddr *)&address, 0) == 0);
    REQUIRE(uv_listen((uv_stream_t *)&server.listener, 128, on_connection) == 0);
    REQUIRE(uv_tcp_getsockname(&server.listener, (struct sockaddr *)&address, &(int){sizeof address}) == 0);
    uv_unref((uv_handle_t *)&server.listener);
    snprintf(url, sizeof url, "http://127.0.0.1:%u", ntohs(address.sin_port));
    return url;
}

void lossy_server_flush(void) { apply_late(SIZE_MAX); }

size_t lossy_server_count(lossy_fate_t fate) { return server.fates[fate]; }

void lossy_server_stop(void) {
    uv_close((uv_handle_t *)&server.listener, NULL);
    while (!dyna_list_empty(&server.connections))
        reset(DYNA_CONTAINER(server.connections.next, connection_t, link));
}
