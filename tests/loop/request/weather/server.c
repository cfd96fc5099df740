/* The server of server.h. It takes each read for one whole request, so requests must be small. */
#include "server.h"

#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    weather_server_t *server;
    dyna_link_t link;
    uv_tcp_t socket;
    uv_timer_t reply;
    bool silent;
    int handles;
} connection_t;

static void on_closed(uv_handle_t *handle) {
    connection_t *connection = handle->data;
    if (--connection->handles == 0) free(connection);
}

static void reset(connection_t *connection) {
    connection->server->open--;
    dyna_unlink(&connection->link);
    if (uv_tcp_close_reset(&connection->socket, on_closed))
        uv_close((uv_handle_t *)&connection->socket, on_closed);
    uv_close((uv_handle_t *)&connection->reply, on_closed);
}

static void reply(uv_timer_t *timer) {
    connection_t *connection = timer->data;
    const char *text = connection->server->throttles
                           ? "HTTP/1.1 429 Slow down\r\nContent-Length: 0\r\n\r\n"
                           : "HTTP/1.1 200 OK\r\nContent-Length: 16\r\n\r\n{\"Responses\":{}}";
    uv_os_fd_t fd = -1;
    uv_fileno((uv_handle_t *)&connection->socket, &fd);
    if (!connection->silent) send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void lend_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
    static char bytes[8192];
    (void)handle, (void)wanted;
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *buffer) {
    connection_t *connection = stream->data;
    weather_server_t *server = connection->server;
    (void)buffer;
    server->resets += len == UV_ECONNRESET;
    if (len < 0) reset(connection);
    if (len <= 0) return;
    server->requests++;
    connection->silent |= server->silences;
    bool slow = server->slow_every && server->requests % server->slow_every == 0;
    uv_timer_start(&connection->reply, reply, slow ? 1000 : server->latency_ms, 0);
}

static void on_connection(uv_stream_t *listener, int status) {
    weather_server_t *server = DYNA_CONTAINER(listener, weather_server_t, listener);
    connection_t *connection = calloc(1, sizeof *connection);
    REQUIRE(status == 0 && connection);
    uv_tcp_init(server->loop, &connection->socket);
    uv_timer_init(server->loop, &connection->reply);
    connection->socket.data = connection->reply.data = connection;
    connection->server = server;
    connection->handles = 2;
    dyna_list_append(&server->connections, &connection->link);
    server->accepted++;
    server->open++;
    REQUIRE(uv_accept(listener, (uv_stream_t *)&connection->socket) == 0);
    uv_read_start((uv_stream_t *)&connection->socket, lend_buffer, on_read);
}

static int bound_socket(weather_server_t *server) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) == 0);
    REQUIRE(bind(fd, (struct sockaddr *)&server->address, sizeof server->address) == 0);
    REQUIRE(getsockname(fd, (struct sockaddr *)&server->address, &(socklen_t){sizeof server->address}) == 0);
    return fd;
}

void weather_server_init(weather_server_t *server, uv_loop_t *loop) {
    *server = (weather_server_t){.latency_ms = 5, .loop = loop};
    dyna_list_init(&server->connections);
    uv_ip4_addr("127.0.0.1", 0, &server->address);
    server->port_holder = bound_socket(server);
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%u", ntohs(server->address.sin_port));
}

void weather_server_listen(weather_server_t *server) {
    uv_tcp_init(server->loop, &server->listener);
    REQUIRE(uv_tcp_open(&server->listener, bound_socket(server)) == 0);
    REQUIRE(uv_listen((uv_stream_t *)&server->listener, 1024, on_connection) == 0);
    server->listening = true;
}

void weather_server_reset_all(weather_server_t *server) {
    while (!dyna_list_empty(&server->connections))
        reset(DYNA_CONTAINER(server->connections.next, connection_t, link));
}

void weather_server_refuse(weather_server_t *server) {
    if (server->listening) uv_close((uv_handle_t *)&server->listener, NULL);
    server->listening = false;
    weather_server_reset_all(server);
}

void weather_server_silence_all(weather_server_t *server) {
    for (dyna_link_t *link = server->connections.next; link != &server->connections; link = link->next)
        DYNA_CONTAINER(link, connection_t, link)->silent = true;
}

void weather_server_close(weather_server_t *server) {
    weather_server_refuse(server);
    close(server->port_holder);
}
