/* The listener and its connections. */
#pragma once

#include "fake/wire/request_queue.h"

#include <dynaloop/testing/server.h>
#include <openssl/types.h>

enum { DYNA_SERVER_READ_SIZE = 64 << 10 };

struct dyna_fake_server {
    dyna_request_queue_t queue;
    uv_tcp_t listener;
    uv_timer_t retry; /* accepts a connection again after memory ran out */
    SSL_CTX *tls;     /* or NULL */
    dyna_link_t peers;
    char url[80];
    char input[DYNA_SERVER_READ_SIZE]; /* every peer reads here, and takes the bytes at once */

    /* Only with a thread of its own. */
    bool threaded;
    uv_loop_t loop;
    uv_thread_t thread;
    uv_async_t stop;

    int open_parts; /* of the queue, the listener and the timer */
};

/* Accepts one connection; false if memory ran out. */
bool dyna_peer_accept(dyna_fake_server_t *server);

/* For the queue. */
void dyna_peer_on_answer(dyna_queued_request_t *request);
void dyna_peer_on_turn(dyna_queued_request_t *request);

void dyna_peer_close_all(dyna_fake_server_t *server);
