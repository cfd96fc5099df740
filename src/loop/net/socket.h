/* Non-blocking TCP sockets that never raise SIGPIPE, which libuv's own writes do. Failures are libuv's
 * negative codes, and UV_EAGAIN means "not now". */
#pragma once

#include <uv.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} dyna_address_t;

/* Starts to connect, and gives the descriptor. It turns writable when the outcome is known. */
int dyna_socket_connect(const dyna_address_t *address);

/* That outcome: 0 or a failure. */
int dyna_socket_outcome(int fd);

/* Has the kernel fail a connected socket whose peer has stopped acknowledging. */
void dyna_socket_keep_alive(int fd);

ssize_t dyna_socket_send(int fd, const void *data, size_t len);

/* 0 at the end of the stream. */
ssize_t dyna_socket_receive(int fd, void *data, size_t size);

/* The socket counts as readable only once it holds that many bytes, or has ended or failed. */
void dyna_socket_wake_at(int fd, int bytes);

/* How many bytes the socket has received and holds. */
int dyna_socket_unread(int fd);

/* Has the close discard what is still unsent. The kernel would otherwise go on trying to deliver it. */
void dyna_socket_reset_on_close(int fd);

/* Ends both directions, which makes the socket readable. */
void dyna_socket_shut_down(int fd);

void dyna_socket_close(int fd);
