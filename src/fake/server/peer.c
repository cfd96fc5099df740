/* One connection to the server. It answers one request at a time, and stops reading while its client is
 * more than a buffer ahead. Its states:
 *   reading    parsing input until a request is whole
 *   asking     the fake has the request, and its answer may be delayed or held
 *   answered   the answer is ready, and waits for the next turn of the loop
 *   writing    `output` holds bytes that the socket did not take yet
 *   ending     the last response is written, and further input is dropped
 *   closing    unlinked from the server, and waiting for its handles to close */
#include "fake/server/http.h"
#include "fake/server/server.h"
#include "loop/net/socket.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

enum { MAX_DISCARDED = 64 << 20, MAX_WRITE_PAUSE_MS = 64 };

typedef struct {
    dyna_link_t link;
    dyna_fake_server_t *server;
    uv_tcp_t socket;
    uv_timer_t retry;
    uint64_t write_pause_ms;
    int open_handles;
    SSL *tls; /* or NULL */
    dyna_server_reader_t reader;
    dyna_queued_request_t request;
    dyna_buf_t input, response, output; /* plain text in and out, and what is to go on the wire */
    size_t input_used, output_sent, discarded;
    bool asking, serving, paused;
    bool answered; /* the answer waits for its turn */
    bool ending;   /* the last response is written; what arrives is dropped */
} peer_t;

static uv_stream_t *stream_of(peer_t *peer) { return (uv_stream_t *)&peer->socket; }
static bool is_closing(peer_t *peer) { return !dyna_linked(&peer->link); }

static void on_closed(uv_handle_t *handle) {
    peer_t *peer = handle->data;
    if (--peer->open_handles) return;
    SSL_free(peer->tls);
    dyna_server_reader_free(&peer->reader);
    dyna_buf_free(&peer->request.answer.body);
    dyna_buf_free(&peer->input);
    dyna_buf_free(&peer->response);
    dyna_buf_free(&peer->output);
    dyna_free(peer);
}

static void close_peer(peer_t *peer, bool reset) {
    if (is_closing(peer)) return;
    dyna_unlink(&peer->link);
    dyna_request_queue_withdraw(&peer->request);
    uv_close((uv_handle_t *)&peer->retry, on_closed);
    if (!reset || uv_tcp_close_reset(&peer->socket, on_closed) != 0)
        uv_close((uv_handle_t *)&peer->socket, on_closed);
}

void dyna_peer_close_all(dyna_fake_server_t *server) {
    while (!dyna_list_empty(&server->peers))
        close_peer(DYNA_CONTAINER(server->peers.next, peer_t, link), false);
}

static void serve(peer_t *peer);
static void flush(peer_t *peer);

static void on_retry(uv_timer_t *timer) {
    flush(timer->data);
    serve(timer->data);
}

/* Not with uv_write, which would raise SIGPIPE in the program that embeds the server. So a full socket is
 * tried again by a timer. */
static void flush(peer_t *peer) {
    uv_os_fd_t socket;
    if (peer->output.failed || uv_fileno((uv_handle_t *)&peer->socket, &socket) != 0) {
        close_peer(peer, true);
        return;
    }
    while (peer->output_sent < peer->output.len) {
        ssize_t sent = dyna_socket_send(socket, peer->output.data + peer->output_sent,
                                        peer->output.len - peer->output_sent);
        if (sent >= 0) {
            peer->output_sent += (size_t)sent;
            peer->write_pause_ms = 0;
            continue;
        }
        if (peer->write_pause_ms < MAX_WRITE_PAUSE_MS) peer->write_pause_ms++;
        if (sent == UV_EAGAIN)
            uv_timer_start(&peer->retry, on_retry, peer->write_pause_ms, 0);
        else
            close_peer(peer, false);
        return;
    }
    peer->output.len = peer->output_sent = 0;
    /* Closing with input unread would reset the connection, and the client might never see the response. */
    if (peer->ending) shutdown(socket, SHUT_WR);
}

static void flush_records(peer_t *peer) {
    BIO *records = SSL_get_wbio(peer->tls);
    int size = BIO_pending(records);
    char *room = size > 0 ? dyna_buf_reserve(&peer->output, (size_t)size) : NULL;
    if (room && BIO_read(records, room, size) == size) peer->output.len += (size_t)size;
    ERR_clear_error();
    flush(peer);
}

static dyna_buf_t *plain_output(peer_t *peer) { return peer->tls ? &peer->response : &peer->output; }

static void send_output(peer_t *peer) {
    if (!peer->tls) {
        flush(peer);
        return;
    }
    if (peer->response.failed || SSL_write(peer->tls, peer->response.data, (int)peer->response.len) <= 0)
        peer->output.failed = true;
    if (peer->ending) SSL_shutdown(peer->tls);
    peer->response.len = 0;
    flush_records(peer);
}

static void respond(peer_t *peer) {
    const dyna_answer_t *answer = &peer->request.answer;
    if (answer->failure) {
        close_peer(peer, true);
        return;
    }
    peer->ending = !peer->reader.keep_alive;
    dyna_write_response(plain_output(peer), answer, peer->reader.keep_alive);
    send_output(peer);
}

void dyna_peer_on_turn(dyna_queued_request_t *request) {
    peer_t *peer = DYNA_CONTAINER(request, peer_t, request);
    peer->asking = peer->answered = false;
    respond(peer);
    serve(peer);
}

/* The answers of one turn of the loop go out together, which wakes a client once and not for each. */
void dyna_peer_on_answer(dyna_queued_request_t *request) {
    peer_t *peer = DYNA_CONTAINER(request, peer_t, request);
    assert(peer->asking && !peer->answered);
    peer->answered = true;
    if (peer->input_used < peer->input.len)
        dyna_peer_on_turn(request);
    else
        dyna_request_queue_defer(request->queue, request);
}

static void handle_request(peer_t *peer, bool refused) {
    dyna_request_queue_t *queue = &peer->server->queue;
    dyna_answer_t *answer = &peer->request.answer;
    dyna_answer_reset(answer, queue->service);
    if (refused) {
        dyna_answer_error(answer, peer->reader.status,
                          peer->reader.status == 413 ? "RequestEntityTooLarge" : "BadRequest",
                          peer->reader.problem);
    } else if (dyna_server_reader_route(&peer->reader, &peer->request.arrival, answer)) {
        peer->asking = true;
        dyna_request_queue_ask(queue, &peer->request);
        return;
    }
    answer->failure = dyna_answer_finish(answer, queue->service);
    respond(peer);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buf) {
    (void)suggested;
    *buf = uv_buf_init(((peer_t *)handle->data)->server->input, DYNA_SERVER_READ_SIZE);
}

static bool decrypt(peer_t *peer, const char *records, int size) {
    enum { RECORD_SIZE = 16 << 10 };
    int status = BIO_write(SSL_get_rbio(peer->tls), records, size);
    for (char *room; status > 0 && (room = dyna_buf_reserve(&peer->input, RECORD_SIZE));) {
        status = SSL_read(peer->tls, room, RECORD_SIZE);
        if (status > 0) peer->input.len += (size_t)status;
    }
    bool healthy = SSL_get_error(peer->tls, status) == SSL_ERROR_WANT_READ;
    flush_records(peer);
    return healthy;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buf) {
    peer_t *peer = stream->data;
    bool healthy = size >= 0;
    if (size == UV_EOF && peer->answered) respond(peer);
    if (size > 0 && peer->ending)
        healthy = (peer->discarded += (size_t)size) < MAX_DISCARDED;
    else if (size > 0 && peer->tls)
        healthy = decrypt(peer, buf->base, (int)size);
    else if (size > 0)
        dyna_buf_add(&peer->input, buf->base, (size_t)size);
    if (healthy && !peer->input.failed)
        serve(peer);
    else
        close_peer(peer, false);
}

static void serve(peer_t *peer) {
    if (peer->serving) return;
    peer->serving = true;
    while (peer->input_used < peer->input.len && !is_closing(peer) && !peer->asking && !peer->ending &&
           !peer->output.len) {
        dyna_str_t rest = dyna_sn(peer->input.data + peer->input_used, peer->input.len - peer->input_used);
        dyna_server_reader_state_t state = dyna_server_reader_read(&peer->reader, &rest);
        peer->input_used = peer->input.len - rest.len;
        if (state == DYNA_SERVER_READER_CONTINUE) {
            DYNA_BUF_LITERAL(plain_output(peer), "HTTP/1.1 100 Continue\r\n\r\n");
            send_output(peer);
        } else if (state != DYNA_SERVER_READER_INCOMPLETE) {
            handle_request(peer, state == DYNA_SERVER_READER_REFUSED);
        }
    }
    peer->serving = false;
    if (peer->input_used == peer->input.len || peer->ending) peer->input.len = peer->input_used = 0;
    bool ahead = peer->input.len > DYNA_SERVER_READ_SIZE;
    if (is_closing(peer) || ahead == peer->paused) return;
    peer->paused = ahead;
    if ((ahead ? uv_read_stop(stream_of(peer)) : uv_read_start(stream_of(peer), on_alloc, on_read)) != 0)
        close_peer(peer, false);
}

static bool start_tls(peer_t *peer) {
    peer->tls = SSL_new(peer->server->tls);
    if (!peer->tls) return false;
    SSL_set_bio(peer->tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(peer->tls);
    return SSL_get_rbio(peer->tls) && SSL_get_wbio(peer->tls);
}

bool dyna_peer_accept(dyna_fake_server_t *server) {
    peer_t *peer = dyna_malloc(sizeof *peer);
    if (!peer) return false;
    dyna_pool_t *pool = server->queue.service->pool;
    *peer = (peer_t){
        .server = server, .open_handles = 2, .input.pool = pool, .response.pool = pool, .output.pool = pool};
    dyna_server_reader_init(&peer->reader, pool);
    dyna_list_append(&server->peers, &peer->link);
    uv_tcp_init(server->listener.loop, &peer->socket);
    uv_timer_init(server->listener.loop, &peer->retry);
    peer->socket.data = peer->retry.data = peer;
    if (uv_accept((uv_stream_t *)&server->listener, stream_of(peer)) != 0 ||
        uv_tcp_nodelay(&peer->socket, 1) != 0 || (server->tls && !start_tls(peer)) ||
        uv_read_start(stream_of(peer), on_alloc, on_read) != 0)
        close_peer(peer, false);
    return true;
}
