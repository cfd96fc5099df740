/* Opens and closes the server's listening socket, on the caller's loop or on a thread of its own. */
#include "fake/server/server.h"

#include "fake/fake.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>

enum { BACKLOG = 4096, RETRY_ACCEPT_MS = 10 };

static dyna_code_t load_certificate(dyna_fake_server_t *server, const dyna_fake_server_opts_t *opts) {
    if (!opts->cert_file && !opts->key_file) return DYNA_OK;
    if (!opts->cert_file || !opts->key_file)
        return dyna_fail(DYNA_E_CONFIG, "TLS takes both a certificate and its key");
    ERR_clear_error();
    server->tls = SSL_CTX_new(TLS_server_method());
    if (!server->tls) return dyna_fail_no_memory();
    const char *unusable = NULL;
    if (SSL_CTX_use_certificate_chain_file(server->tls, opts->cert_file) != 1)
        unusable = opts->cert_file;
    else if (SSL_CTX_use_PrivateKey_file(server->tls, opts->key_file, SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(server->tls) != 1)
        unusable = opts->key_file;
    if (!unusable) return DYNA_OK;
    unsigned long cause = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(cause) ? uv_strerror(-ERR_GET_REASON(cause)) : ERR_reason_error_string(cause);
    ERR_clear_error();
    return dyna_fail(DYNA_E_CONFIG, "cannot use %s: %s", unusable, reason ? reason : "it is not PEM");
}

static void accept_one(uv_timer_t *retry) {
    if (!dyna_peer_accept(retry->data)) uv_timer_start(retry, accept_one, RETRY_ACCEPT_MS, 0);
}

static void on_connection(uv_stream_t *listener, int status) {
    dyna_fake_server_t *server = listener->data;
    if (status == 0) accept_one(&server->retry);
}

static dyna_code_t start_listening(dyna_fake_server_t *server, const char *host, uint16_t port) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    bool v6 = strchr(host, ':') != NULL;
    if ((v6 ? uv_ip6_addr(host, port, &address.v6) : uv_ip4_addr(host, port, &address.v4)) != 0)
        return dyna_fail(DYNA_E_CONFIG, "the host %s is not an IPv4 or IPv6 address", host);
    int size = sizeof address, status = uv_tcp_bind(&server->listener, &address.any, 0);
    if (status == 0) status = uv_listen((uv_stream_t *)&server->listener, BACKLOG, on_connection);
    if (status == 0) status = uv_tcp_getsockname(&server->listener, &address.any, &size);
    if (status != 0)
        return dyna_fail(DYNA_E_NETWORK, "cannot listen on %s port %u: %s", host, port, uv_strerror(status));
    snprintf(server->url, sizeof server->url, "http%s://%s%s%s:%u", server->tls ? "s" : "", v6 ? "[" : "",
             host, v6 ? "]" : "", ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port));
    return DYNA_OK;
}

static void free_server(dyna_fake_server_t *server) {
    SSL_CTX_free(server->tls);
    dyna_free(server);
}

static void part_closed(dyna_fake_server_t *server) {
    if (--server->open_parts == 0 && !server->threaded) free_server(server);
}

static void on_queue_closed(dyna_request_queue_t *queue) {
    part_closed(DYNA_CONTAINER(queue, dyna_fake_server_t, queue));
}
static void on_handle_closed(uv_handle_t *handle) { part_closed(handle->data); }

static void close_parts(dyna_fake_server_t *server) {
    dyna_peer_close_all(server);
    uv_close((uv_handle_t *)&server->listener, on_handle_closed);
    uv_close((uv_handle_t *)&server->retry, on_handle_closed);
    dyna_request_queue_close(&server->queue);
}

static void on_stop(uv_async_t *stop) {
    close_parts(stop->data);
    uv_close((uv_handle_t *)stop, NULL);
}

static void run_loop(void *loop) { uv_run(loop, UV_RUN_DEFAULT); }

static dyna_code_t start_thread(dyna_fake_server_t *server) {
    int status = uv_async_init(&server->loop, &server->stop, on_stop);
    server->stop.data = server;
    if (status == 0 && (status = uv_thread_create(&server->thread, run_loop, &server->loop)) != 0)
        uv_close((uv_handle_t *)&server->stop, NULL);
    return status == 0 ? DYNA_OK
                       : dyna_fail(DYNA_E_NO_MEMORY, "cannot start a thread: %s", uv_strerror(status));
}

/* After a failure, what was opened is closing. */
static dyna_code_t open_parts(dyna_fake_server_t *server, dyna_fake_t *fake, uv_loop_t *loop,
                              const dyna_fake_server_opts_t *opts) {
    DYNA_TRY(load_certificate(server, opts));
    DYNA_TRY(dyna_request_queue_open(&server->queue, &fake->service, loop));
    uv_tcp_init(loop, &server->listener);
    uv_timer_init(loop, &server->retry);
    server->listener.data = server->retry.data = server;
    server->open_parts = 3;
    dyna_code_t code = start_listening(server, opts->host ? opts->host : "127.0.0.1", opts->port);
    if (code == DYNA_OK && server->threaded) code = start_thread(server);
    if (code != DYNA_OK) close_parts(server);
    return code;
}

dyna_code_t dyna_fake_server_new(dyna_fake_server_t **server, dyna_fake_t *fake, uv_loop_t *loop,
                                 const dyna_fake_server_opts_t *opts) {
    *server = NULL;
    dyna_fake_server_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    memset(made, 0, sizeof *made);
    made->queue = (dyna_request_queue_t){
        .on_turn = dyna_peer_on_turn, .on_answer = dyna_peer_on_answer, .on_closed = on_queue_closed};
    dyna_list_init(&made->peers);
    int status = loop ? 0 : uv_loop_init(&made->loop);
    made->threaded = !loop && status == 0;
    dyna_code_t code =
        status == 0
            ? open_parts(made, fake, loop ? loop : &made->loop, opts ? opts : &(dyna_fake_server_opts_t){0})
            : dyna_fail(DYNA_E_NO_MEMORY, "cannot make a loop: %s", uv_strerror(status));
    if (code == DYNA_OK) {
        *server = made;
        return DYNA_OK;
    }
    if (made->threaded) {
        run_loop(&made->loop);
        uv_loop_close(&made->loop);
    }
    if (!made->open_parts) free_server(made);
    return code;
}

const char *dyna_fake_server_url(const dyna_fake_server_t *server) { return server->url; }

void dyna_fake_server_close(dyna_fake_server_t *server) {
    if (!server) return;
    if (!server->threaded) {
        close_parts(server);
        return;
    }
    uv_async_send(&server->stop);
    uv_thread_join(&server->thread);
    uv_loop_close(&server->loop);
    free_server(server);
}
