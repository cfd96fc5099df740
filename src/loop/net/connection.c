/* Moves one connection's bytes between its socket, TLS and the HTTP parser. connection.h lists its states. */
#include "loop/net/connection.h"

#include <stdio.h>

enum {
    RECORD_SIZE = 16 << 10,
    ENCRYPTED_AT_ONCE = 7 * RECORD_SIZE,
    /* After a read this large, more is likely to be there. Finishing one reply before turning to the next
     * lets them all pass through the same warm buffer. */
    BULK_READ = 32 << 10,
    READS_PER_TURN = 64,
    BULK_WAKE = 192 << 10,
};

static void on_poll(uv_poll_t *poll, int status, int events);
static void try_address(dyna_alarm_t *alarm);

static bool is_opening(const dyna_connection_t *connection) {
    return connection->state < DYNA_CONNECTION_IDLE;
}

static void watch(dyna_connection_t *connection, int events) {
    if (connection->watched != events) uv_poll_start(&connection->poll, events, on_poll);
    connection->watched = events;
}

/* Writing. */

static void stop_writing(dyna_connection_t *connection, int failure) {
    if (connection->send_failure) return;
    connection->send_failure = failure;
    /* A reset socket is readable already, and may hold a reply that says why the server hung up. */
    if (failure != UV_EPIPE && failure != UV_ECONNRESET) dyna_socket_shut_down(connection->fd);
}

/* Returns how many of the bytes the kernel took. */
static size_t send_some(dyna_connection_t *connection, const char *data, size_t len) {
    ssize_t sent = connection->send_failure ? 0 : dyna_socket_send(connection->fd, data, len);
    if (sent < 0 && sent != UV_EAGAIN) stop_writing(connection, (int)sent);
    return sent < 0 ? 0 : (size_t)sent;
}

/* Sends one of the context's buffers and empties it. What the kernel leaves is kept for later. */
static void flush(dyna_connection_t *connection, dyna_buf_t *shared) {
    if (shared->failed) stop_writing(connection, UV_ENOMEM);
    size_t sent =
        shared->len && !connection->unsent.len ? send_some(connection, shared->data, shared->len) : 0;
    if (sent < shared->len && !connection->send_failure) {
        dyna_buf_add(&connection->unsent, shared->data + sent, shared->len - sent);
        if (connection->unsent.failed) stop_writing(connection, UV_ENOMEM);
        watch(connection, UV_READABLE | UV_WRITABLE);
    }
    shared->len = 0;
    shared->failed = false;
}

static void encrypt_part(dyna_connection_t *connection, dyna_str_t data) {
    if (!dyna_tls_write(&connection->tls, data)) stop_writing(connection, UV_ENOMEM);
}

static dyna_str_t take_body(dyna_connection_t *connection, size_t most) {
    dyna_str_t *left = &connection->body_left;
    dyna_str_t part = dyna_sn(left->ptr, left->len < most ? left->len : most);
    if (part.len) *left = dyna_sn(left->ptr + part.len, left->len - part.len);
    return part;
}

/* Sends what the kernel did not take before, and tells whether it has now taken all. */
static bool send_unsent(dyna_connection_t *connection) {
    dyna_buf_t *unsent = &connection->unsent;
    if (!unsent->len) return true;
    size_t start = connection->unsent_start;
    connection->unsent_start += send_some(connection, unsent->data + start, unsent->len - start);
    if (connection->unsent_start < unsent->len) return false;
    dyna_buf_free(unsent);
    connection->unsent_start = 0;
    return true;
}

/* Sends more of the body, and tells whether the kernel has all of it. */
static bool send_body(dyna_connection_t *connection) {
    dyna_str_t *left = &connection->body_left;
    if (left->len && !connection->tls.ssl) take_body(connection, send_some(connection, left->ptr, left->len));
    while (left->len && connection->tls.ssl && !connection->unsent.len && !connection->send_failure) {
        encrypt_part(connection, take_body(connection, ENCRYPTED_AT_ONCE));
        flush(connection, &connection->context->encrypted_out);
    }
    return !left->len && !connection->unsent.len;
}

static void keep_writing(dyna_connection_t *connection) {
    bool done = send_unsent(connection) && send_body(connection);
    /* No server acts on a request that lacks its last byte. */
    if (done && !connection->send_failure && connection->exchange) connection->exchange->sent = true;
    watch(connection, done || connection->send_failure ? UV_READABLE : UV_READABLE | UV_WRITABLE);
}

void dyna_connection_send(dyna_connection_t *connection, dyna_exchange_t *exchange, dyna_str_t head) {
    assert(connection->state == DYNA_CONNECTION_IDLE && !connection->exchange);
    dyna_net_context_t *context = connection->context;
    dyna_buf_t *plain_out = &context->plain_out;
    assert(!plain_out->len && !context->encrypted_out.len); /* no other connection has left bytes in them */
    connection->state = DYNA_CONNECTION_BUSY;
    connection->exchange = exchange;
    connection->body_left = exchange->body;
    dyna_http_begin(&connection->parser, context->opts.max_reply, false);

    dyna_route_head(connection->route, head, plain_out);
    if (plain_out->len < RECORD_SIZE)
        dyna_buf_str(plain_out, take_body(connection, RECORD_SIZE - plain_out->len));
    if (connection->tls.ssl && !plain_out->failed) {
        encrypt_part(connection, dyna_sn(plain_out->data, plain_out->len));
        plain_out->len = 0;
        flush(connection, &context->encrypted_out);
    } else {
        flush(connection, plain_out);
    }
    keep_writing(connection);
}

/* Ending. */

static void free_connection(dyna_connection_t *connection) {
    dyna_net_context_t *context = connection->context;
    dyna_free(connection);
    dyna_net_context_release(context);
}

static void on_poll_closed(uv_handle_t *handle) {
    dyna_connection_t *connection = handle->data;
    connection->polling = false;
    if (connection->state == DYNA_CONNECTION_CLOSED)
        free_connection(connection);
    else
        dyna_alarm_set(connection->context->opts.limits, &connection->alarm, 0, try_address);
}

static void close_socket(dyna_connection_t *connection) {
    dyna_alarm_stop(connection->context->opts.limits, &connection->alarm);
    if (connection->fd < 0) return;
    dyna_buf_t *close_notify = &connection->context->encrypted_out;
    dyna_tls_close(&connection->tls);
    if (close_notify->len && !connection->unsent.len)
        send_some(connection, close_notify->data, close_notify->len);
    close_notify->len = 0;
    close_notify->failed = false;
    dyna_buf_free(&connection->unsent);
    dyna_buf_free(&connection->parser.gathered);
    uv_close((uv_handle_t *)&connection->poll, on_poll_closed);
    dyna_private_socket_remove(&connection->private_socket);
    dyna_socket_close(connection->fd);
    connection->fd = -1;
    connection->watched = connection->send_failure = 0;
    connection->awaits_bulk = false;
    connection->unsent_start = 0;
}

void dyna_connection_close(dyna_connection_t *connection) {
    assert(connection->state != DYNA_CONNECTION_CLOSED);
    if (connection->state == DYNA_CONNECTION_BUSY) {
        dyna_socket_reset_on_close(connection->fd);
        connection->send_failure = UV_ECONNABORTED; /* so that TLS sends no farewell */
    }
    connection->state = DYNA_CONNECTION_CLOSED;
    close_socket(connection);
    if (!connection->polling) free_connection(connection);
}

/* Gives up on this socket. A connection that is still opening moves on to its next address, if it has one and
 * the failure is transient. Otherwise the owner is told. */
static void fail(dyna_connection_t *connection, dyna_code_t code, bool transient, const char *why) {
    if (connection->send_failure == UV_ENOMEM) code = DYNA_E_NO_MEMORY;
    if (code == DYNA_E_NO_MEMORY) why = "out of memory", transient = false;
    const char *what = is_opening(connection)        ? "cannot connect to"
                       : code == DYNA_E_BAD_REPLY    ? "bad reply from"
                       : connection->parser.received ? "incomplete reply from"
                                                     : "no reply from";
    dyna_fault_t fault;
    dyna_fault_set(&fault, code, "%s %s: %s", what, connection->route->label, why);
    fault.error.transient = transient;
    if (!is_opening(connection) || !transient || connection->address + 1 == connection->addresses.count) {
        connection->events->on_lost(connection, &fault.error);
        return;
    }
    dyna_net_context_log(connection->context, DYNA_LOG_INFO, "connection.next_address", "%s", fault.message);
    connection->address++;
    connection->state = DYNA_CONNECTION_NO_SOCKET;
    close_socket(connection);
    if (!connection->polling)
        dyna_alarm_set(connection->context->opts.limits, &connection->alarm, 0, try_address);
}

static void fail_socket(dyna_connection_t *connection, int failure) {
    const char *why = failure == UV_EOF ? "the server closed the connection" : uv_strerror(failure);
    fail(connection, DYNA_E_NETWORK, true, why);
}

static void fail_tls(dyna_connection_t *connection, dyna_tls_state_t state) {
    char why[256];
    snprintf(why, sizeof why, "TLS: %s", connection->tls.problem);
    bool refused = state == DYNA_TLS_REFUSED;
    fail(connection, refused ? DYNA_E_TLS : DYNA_E_NETWORK, !refused, why);
}

static void fail_http(dyna_connection_t *connection) {
    const dyna_http_parser_t *parser = &connection->parser;
    char why[64];
    snprintf(why, sizeof why, "its body is over the limit of %zu bytes", parser->max_body);
    if (parser->state == DYNA_HTTP_MALFORMED)
        fail(connection, DYNA_E_BAD_REPLY, true, parser->problem);
    else
        fail(connection, parser->state == DYNA_HTTP_TOO_LARGE ? DYNA_E_BAD_REPLY : DYNA_E_NO_MEMORY, false,
             why);
}

/* Reading. A function here that returns a bool tells whether to read on: after false, the socket may be gone
 * or in use for another exchange. */

static void become_open(dyna_connection_t *connection) {
    assert(is_opening(connection));
    dyna_alarm_stop(connection->context->opts.limits, &connection->alarm);
    connection->state = DYNA_CONNECTION_IDLE;
    connection->events->on_open(connection);
}

static void deliver(dyna_connection_t *connection, bool nothing_follows) {
    assert(connection->state == DYNA_CONNECTION_BUSY && connection->exchange);
    dyna_http_parser_t *parser = &connection->parser;
    dyna_http_reply_t reply = dyna_http_reply(parser);
    /* The owner may start the next exchange, or close, while it reads this reply. */
    dyna_buf_t body = parser->gathered;
    parser->gathered = (dyna_buf_t){.pool = body.pool};
    bool reusable =
        nothing_follows && parser->reusable && connection->exchange->sent && !connection->send_failure;
    connection->exchange->sent = true;
    connection->state = DYNA_CONNECTION_IDLE;
    connection->events->on_reply(connection, &reply, reusable);
    if (body.data) dyna_buf_free(&body);
}

static void on_stream_end(dyna_connection_t *connection, int failure) {
    bool orderly = failure == UV_EOF && !connection->send_failure;
    if (orderly && connection->state == DYNA_CONNECTION_BUSY &&
        dyna_http_end(&connection->parser) == DYNA_HTTP_DONE)
        deliver(connection, false);
    else
        fail_socket(connection, connection->send_failure ? connection->send_failure : failure);
}

/* Decrypts what an idle connection received. TLS's own messages are harmless, and any data ends the
 * connection. This leaves the shared buffer of plain text alone, because a reply in it may still be in use.
 */
static bool decrypt_while_idle(dyna_connection_t *connection) {
    char stray;
    size_t len = 0;
    dyna_tls_state_t state = dyna_tls_read(&connection->tls, &stray, 1, &len);
    flush(connection, &connection->context->encrypted_out);
    if (state == DYNA_TLS_NEEDS_INPUT) return true;
    fail_socket(connection, state == DYNA_TLS_ENDED ? UV_EOF : UV_EPROTO);
    return false;
}

static void continue_handshake(dyna_connection_t *connection) {
    dyna_tls_state_t state = dyna_tls_handshake(&connection->tls);
    flush(connection, &connection->context->encrypted_out);
    if (state == DYNA_TLS_NEEDS_INPUT) return;
    if (state != DYNA_TLS_OK)
        fail_tls(connection, state);
    else if (decrypt_while_idle(connection))
        become_open(connection);
}

static void start_tls(dyna_connection_t *connection) {
    dyna_net_context_t *context = connection->context;
    connection->state = DYNA_CONNECTION_HANDSHAKING;
    if (dyna_tls_open(&connection->tls, context->opts.tls, connection->route, &context->encrypted_out))
        continue_handshake(connection);
    else
        fail(connection, DYNA_E_NO_MEMORY, false, NULL);
}

static void on_tunnel_reply(dyna_connection_t *connection) {
    int status = dyna_http_reply(&connection->parser).status;
    if (status / 100 == 2 && connection->parser.reusable) {
        start_tls(connection);
        return;
    }
    char why[128];
    snprintf(why, sizeof why, "the proxy answered CONNECT with HTTP %d%s", status,
             status == 407       ? "; give a valid user name and password in its URL"
             : status / 100 == 2 ? " and stray bytes"
                                 : "");
    fail(connection, DYNA_E_NETWORK, status / 100 != 4 || status == 408 || status == 429, why);
}

static char *plain_room(dyna_connection_t *connection, size_t *size) {
    *size = DYNA_RECEIVE_PLAIN_SIZE;
    char *room = dyna_http_room(&connection->parser, size);
    return room ? room : connection->context->received->plain;
}

/* `nothing_follows` says that nothing has been received beyond these bytes. */
static bool parse(dyna_connection_t *connection, char *data, size_t len, bool nothing_follows) {
    dyna_http_state_t state = dyna_http_feed(&connection->parser, data, len);
    if (state == DYNA_HTTP_MORE) return true;
    if (state != DYNA_HTTP_DONE)
        fail_http(connection);
    else if (connection->state == DYNA_CONNECTION_TUNNELING)
        on_tunnel_reply(connection);
    else
        deliver(connection, nothing_follows);
    return false;
}

static bool decrypt_reply(dyna_connection_t *connection) {
    dyna_tls_state_t state = DYNA_TLS_OK;
    while (state == DYNA_TLS_OK) {
        size_t size = 0, len = 0;
        char *room = plain_room(connection, &size);
        state = dyna_tls_read(&connection->tls, room, size, &len);
        flush(connection, &connection->context->encrypted_out);
        bool nothing_follows = state == DYNA_TLS_NEEDS_INPUT;
        if (len && !parse(connection, room, len, nothing_follows)) return false;
    }
    if (state == DYNA_TLS_NEEDS_INPUT) return true;
    if (state == DYNA_TLS_ENDED)
        on_stream_end(connection, UV_EOF);
    else
        fail_tls(connection, state);
    return false;
}

static bool receive(dyna_connection_t *connection) {
    bool idle = connection->state == DYNA_CONNECTION_IDLE;
    size_t size = DYNA_RECEIVE_ENCRYPTED_SIZE;
    char *room = connection->tls.ssl || idle ? connection->context->received->encrypted
                                             : plain_room(connection, &size);
    ssize_t len = dyna_socket_receive(connection->fd, room, size);
    if (len == UV_EAGAIN) return false;
    if (len <= 0 || (idle && !connection->tls.ssl)) {
        on_stream_end(connection, len < 0 ? (int)len : len == 0 ? UV_EOF : UV_EPROTO);
        return false;
    }
    if (!connection->tls.ssl) return parse(connection, room, (size_t)len, true) && len >= BULK_READ;
    connection->tls.input = dyna_sn(room, (size_t)len);
    if (idle) return decrypt_while_idle(connection);
    if (connection->state == DYNA_CONNECTION_BUSY) return decrypt_reply(connection) && len >= BULK_READ;
    continue_handshake(connection);
    return false;
}

/* A long body arrives packet by packet, and waking for each costs more than reading it, so the socket is told
 * to wake the loop only for a large part. The margin of two records is there because TLS may already hold
 * bytes that the body still counts as missing. */
static void set_low_water_mark(dyna_connection_t *connection) {
    size_t missing = 0;
    bool bulk = dyna_http_room(&connection->parser, &missing) && missing > BULK_WAKE + 2 * RECORD_SIZE;
    if (bulk == connection->awaits_bulk || connection->fd < 0) return;
    connection->awaits_bulk = bulk;
    dyna_socket_wake_at(connection->fd, bulk ? BULK_WAKE : 1);
}

static void receive_all(dyna_connection_t *connection) {
    for (int reads = 1; receive(connection) && reads < READS_PER_TURN;) reads++;
    set_low_water_mark(connection);
}

bool dyna_connection_check(dyna_connection_t *connection) {
    assert(connection->state == DYNA_CONNECTION_IDLE);
    receive_all(connection);
    return connection->state == DYNA_CONNECTION_IDLE;
}

bool dyna_connection_has_stirred(dyna_connection_t *connection) {
    int unread = connection->awaits_bulk ? dyna_socket_unread(connection->fd) : 0;
    bool stirred = connection->stirred || unread > connection->unread;
    connection->stirred = false;
    connection->unread = unread;
    return stirred;
}

/* Opening. */

static void on_connected(dyna_connection_t *connection) {
    int failure = dyna_socket_outcome(connection->fd);
    if (failure) {
        fail_socket(connection, failure);
        return;
    }
    dyna_socket_keep_alive(connection->fd);
    watch(connection, UV_READABLE);
    if (!connection->route->origin.tls) {
        become_open(connection);
    } else if (!connection->route->proxied) {
        start_tls(connection);
    } else {
        connection->state = DYNA_CONNECTION_TUNNELING;
        dyna_http_begin(&connection->parser, 0, true);
        dyna_route_connect_request(connection->route, &connection->context->plain_out);
        flush(connection, &connection->context->plain_out);
    }
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    dyna_connection_t *connection = poll->data;
    connection->stirred = true;
    if (status < 0) {
        /* libuv has stopped watching, and does not say what the error is. Reading finds out. */
        connection->watched = 0;
        watch(connection, UV_READABLE);
        events = UV_READABLE;
    }
    if (connection->state == DYNA_CONNECTION_CONNECTING) {
        on_connected(connection);
        return;
    }
    if (events & UV_WRITABLE) keep_writing(connection);
    if (events & UV_READABLE) receive_all(connection);
}

static void on_connect_timeout(dyna_alarm_t *alarm) {
    fail_socket(DYNA_CONTAINER(alarm, dyna_connection_t, alarm), UV_ETIMEDOUT);
}

static void try_address(dyna_alarm_t *alarm) {
    dyna_connection_t *connection = DYNA_CONTAINER(alarm, dyna_connection_t, alarm);
    dyna_net_context_t *context = connection->context;
    assert(connection->state == DYNA_CONNECTION_NO_SOCKET && !connection->polling);
    assert(connection->address < connection->addresses.count);
    int fd = dyna_socket_connect(&connection->addresses.items[connection->address]);
    int failure = fd < 0 ? fd : uv_poll_init_socket(context->loop, &connection->poll, fd);
    if (failure) {
        if (fd >= 0) dyna_socket_close(fd);
        fail_socket(connection, failure);
        return;
    }
    connection->fd = fd;
    dyna_private_socket_add(&connection->private_socket, fd);
    connection->polling = true;
    connection->poll.data = connection;
    connection->state = DYNA_CONNECTION_CONNECTING;
    uv_unref((uv_handle_t *)&connection->poll);
    watch(connection, UV_WRITABLE);
    dyna_alarm_set(context->opts.limits, alarm, context->opts.connect_timeout_ms, on_connect_timeout);
}

dyna_connection_t *dyna_connection_new(dyna_net_context_t *context, const dyna_route_t *route,
                                       const dyna_addresses_t *addresses,
                                       const dyna_connection_events_t *events, void *owner) {
    dyna_connection_t *connection = dyna_malloc(sizeof *connection);
    if (!connection) return NULL;
    *connection = (dyna_connection_t){.owner = owner,
                                      .context = context,
                                      .route = route,
                                      .events = events,
                                      .fd = -1,
                                      .addresses = *addresses};
    connection->unsent.pool = connection->parser.gathered.pool = context->opts.pool;
    dyna_net_context_hold(context);
    dyna_alarm_set(context->opts.limits, &connection->alarm, 0, try_address);
    return connection;
}
