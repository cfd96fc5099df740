/* Accepts connections, parses their requests and writes the replies. */
#include "http.h"

#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { RECEIVING, HANDLING, SENDING } phase_t;

typedef struct {
    char bytes[HTTP_MAX_REQUEST + 1];
    size_t len;
} text_t;

typedef struct http_connection {
    http_request_t request; /* first, so that a request leads to its connection */
    http_server_t *server;
    struct http_connection *next, **link;
    uv_tcp_t socket;
    uv_timer_t timer;
    uv_write_t write;
    llhttp_t parser;
    phase_t phase;
    int holds; /* the two handles, and the handler while it has the request */
    bool keep_alive;
    size_t request_len; /* what the parser has taken of this request */
    text_t input;       /* received and not yet parsed */
    text_t target, body;
    char *reply;
} connection_t;

static void receive(connection_t *connection);

static uv_stream_t *stream_of(connection_t *connection) { return (uv_stream_t *)&connection->socket; }

static bool is_closing(connection_t *connection) { return uv_is_closing((uv_handle_t *)&connection->socket); }

static void release(connection_t *connection) {
    if (--connection->holds) return;
    *connection->link = connection->next;
    if (connection->next) connection->next->link = connection->link;
    connection->server->connection_count--;
    free(connection);
}

static void on_closed(uv_handle_t *handle) { release(handle->data); }

static void hang_up(connection_t *connection) {
    if (is_closing(connection)) return;
    uv_close((uv_handle_t *)&connection->socket, on_closed);
    uv_close((uv_handle_t *)&connection->timer, on_closed);
    http_server_t *server = connection->server;
    if (connection->phase == HANDLING) server->on_hang_up(&connection->request, server->ctx);
}

static void on_timeout(uv_timer_t *timer) { hang_up(timer->data); }

static void on_sent(uv_write_t *write, int status) {
    connection_t *connection = write->handle->data;
    free(connection->reply);
    if (status < 0 || !connection->keep_alive || connection->server->stopping) hang_up(connection);
    if (!is_closing(connection)) receive(connection);
}

static void send_reply(connection_t *connection, int status, const char *type, const char *body, size_t len) {
    enum { HEAD_SIZE = 256 };
    connection->phase = SENDING;
    if (is_closing(connection)) return;
    char *reply = connection->reply = malloc(HEAD_SIZE + len);
    if (!reply) {
        hang_up(connection);
        return;
    }
    bool last = !connection->keep_alive || connection->server->stopping;
    size_t head = (size_t)snprintf(reply, HEAD_SIZE,
                                   "HTTP/1.1 %d \r\nContent-Type: %.100s\r\nContent-Length: %zu\r\n"
                                   "Connection: %s\r\n\r\n",
                                   status, type, len, last ? "close" : "keep-alive");
    if (llhttp_get_method(&connection->parser) == HTTP_HEAD) len = 0;
    memcpy(reply + head, body, len);
    uv_buf_t all = uv_buf_init(reply, (unsigned)(head + len));
    uv_timer_start(&connection->timer, on_timeout, HTTP_TIMEOUT_MS, 0);
    if (uv_write(&connection->write, stream_of(connection), &all, 1, on_sent) == 0) return;
    free(reply);
    hang_up(connection);
}

void http_respond(http_request_t *request, int status, const char *type, const char *body, size_t len) {
    connection_t *connection = (connection_t *)request;
    send_reply(connection, status, type, body, len);
    release(connection);
}

static void refuse(connection_t *connection, int status, const char *json) {
    connection->keep_alive = false;
    send_reply(connection, status, "application/json", json, strlen(json));
}

static void dispatch(connection_t *connection) {
    connection->target.bytes[connection->target.len] = '\0';
    connection->request = (http_request_t){
        .method = llhttp_method_name(llhttp_get_method(&connection->parser)),
        .target = connection->target.bytes,
        .body = connection->body.bytes,
        .body_len = connection->body.len,
    };
    connection->phase = HANDLING;
    connection->holds++;
    uv_timer_stop(&connection->timer);
    connection->server->on_request(&connection->request, connection->server->ctx);
}

/* It fits, because the parser never gets more than HTTP_MAX_REQUEST bytes of one request. */
static int append(text_t *text, const char *at, size_t len) {
    memcpy(text->bytes + text->len, at, len);
    text->len += len;
    return HPE_OK;
}

static int on_url(llhttp_t *parser, const char *at, size_t len) {
    return append(&((connection_t *)parser->data)->target, at, len);
}

static int on_body(llhttp_t *parser, const char *at, size_t len) {
    return append(&((connection_t *)parser->data)->body, at, len);
}

static int on_complete(llhttp_t *parser) {
    ((connection_t *)parser->data)->keep_alive = llhttp_should_keep_alive(parser);
    return HPE_PAUSED;
}

static void parse(connection_t *connection) {
    text_t *input = &connection->input;
    size_t room = HTTP_MAX_REQUEST - connection->request_len, len = input->len < room ? input->len : room;
    llhttp_errno_t outcome = llhttp_execute(&connection->parser, input->bytes, len);
    if (outcome == HPE_PAUSED) len = (size_t)(llhttp_get_error_pos(&connection->parser) - input->bytes);
    memmove(input->bytes, input->bytes + len, input->len - len);
    input->len -= len;
    connection->request_len += len;

    if (outcome == HPE_PAUSED)
        dispatch(connection);
    else if (outcome != HPE_OK)
        refuse(connection, 400, "{\"error\":\"this is not valid HTTP\"}");
    else if (connection->request_len == HTTP_MAX_REQUEST)
        refuse(connection, 413, "{\"error\":\"the request is over 16 KB\"}");
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    text_t *input = &((connection_t *)handle->data)->input;
    *buffer = uv_buf_init(input->bytes + input->len, (unsigned)(sizeof input->bytes - input->len));
}

/* Reading goes on while a request is handled: that is how a hang-up shows. */
static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    (void)buffer;
    connection_t *connection = stream->data;
    if (count == UV_ENOBUFS) {
        uv_read_stop(stream); /* pipelined requests have filled the input */
    } else if (count < 0) {
        hang_up(connection);
    } else {
        connection->input.len += (size_t)count;
        if (connection->phase == RECEIVING) parse(connection);
    }
}

/* Starts on the next request, which may have arrived already. */
static void receive(connection_t *connection) {
    static const llhttp_settings_t settings = {
        .on_url = on_url, .on_body = on_body, .on_message_complete = on_complete};
    llhttp_init(&connection->parser, HTTP_REQUEST, &settings);
    connection->parser.data = connection;
    connection->phase = RECEIVING;
    connection->request_len = connection->target.len = connection->body.len = 0;
    uv_timer_start(&connection->timer, on_timeout, HTTP_TIMEOUT_MS, 0);
    int error = uv_read_start(stream_of(connection), on_alloc, on_read);
    if (error && error != UV_EALREADY)
        hang_up(connection);
    else if (connection->input.len)
        parse(connection);
}

static void on_connection(uv_stream_t *listener, int status) {
    if (status < 0) return;
    http_server_t *server = listener->data;
    connection_t *connection = calloc(1, sizeof *connection);
    if (!connection) {
        /* libuv listens no further until this one is accepted, so going on would be a silent outage. */
        fputs("out of memory for a connection\n", stderr);
        abort();
    }
    connection->server = server;
    connection->holds = 2;
    connection->link = &server->connections;
    connection->next = server->connections;
    if (connection->next) connection->next->link = &connection->next;
    server->connections = connection;
    server->connection_count++;

    uv_tcp_init(listener->loop, &connection->socket);
    uv_timer_init(listener->loop, &connection->timer);
    connection->socket.data = connection->timer.data = connection;
    if (uv_accept(listener, stream_of(connection)) != 0 || server->connection_count > HTTP_MAX_CONNECTIONS) {
        hang_up(connection);
        return;
    }
    uv_tcp_nodelay(&connection->socket, 1);
    receive(connection);
}

int http_listen(http_server_t *server, uv_loop_t *loop, const char *host, int *port) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    int size = sizeof address;
    bool v6 = strchr(host, ':');
    uv_tcp_init(loop, &server->listener);
    server->listener.data = server;
    int error = v6 ? uv_ip6_addr(host, *port, &address.v6) : uv_ip4_addr(host, *port, &address.v4);
    if (!error) error = uv_tcp_bind(&server->listener, &address.any, 0);
    if (!error) error = uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    if (!error) error = uv_tcp_getsockname(&server->listener, &address.any, &size);
    if (error)
        http_stop(server);
    else
        *port = ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port);
    return error;
}

void http_stop(http_server_t *server) {
    server->stopping = true;
    uv_close((uv_handle_t *)&server->listener, NULL);
    for (connection_t *connection = server->connections; connection; connection = connection->next)
        if (connection->phase == RECEIVING) hang_up(connection);
}
