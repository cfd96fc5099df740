/* The system calls on sockets, with what differs between Linux and macOS. */
#include "loop/net/socket.h"

#include "core/visibility.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel gives up on a peer that has acknowledged nothing for USER_TIMEOUT_MS. Keep-alive probes give the
 * peer something to acknowledge while a connection is idle or awaits a reply. A server that is only slow
 * still acknowledges them. */
enum { USER_TIMEOUT_MS = 11000, KEEP_ALIVE_IDLE_S = 5, KEEP_ALIVE_INTERVAL_S = 2, KEEP_ALIVE_PROBES = 3 };

static int last_failure(void) { return errno == EINTR ? UV_EAGAIN : uv_translate_sys_error(errno); }

static void set_option(int fd, int level, int option, int value) {
    setsockopt(fd, level, option, &value, sizeof value);
}

#ifdef __APPLE__
enum { SEND_FLAGS = 0 };

static int open_socket(int family) {
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0) return fd;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    set_option(fd, SOL_SOCKET, SO_NOSIGPIPE, 1);
    return fd;
}

static void set_timeouts(int fd) {
    set_option(fd, IPPROTO_TCP, TCP_KEEPALIVE, KEEP_ALIVE_IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_RXT_CONNDROPTIME, USER_TIMEOUT_MS / 1000);
}
#else
enum { SEND_FLAGS = MSG_NOSIGNAL };

static int open_socket(int family) { return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

static void set_timeouts(int fd) {
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEP_ALIVE_IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, USER_TIMEOUT_MS);
}
#endif

int dyna_socket_connect(const dyna_address_t *address) {
    int fd = open_socket(address->any.sa_family);
    if (fd < 0) return last_failure();
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    socklen_t size = address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    if (connect(fd, &address->any, size) == 0 || errno == EINPROGRESS || errno == EINTR) return fd;
    int failure = last_failure();
    close(fd);
    return failure;
}

int dyna_socket_outcome(int fd) {
    int error = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error})) return last_failure();
    return uv_translate_sys_error(error);
}

void dyna_socket_keep_alive(int fd) {
    set_timeouts(fd);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEP_ALIVE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEP_ALIVE_PROBES);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

DYNA_SHARED_WITH_FAKE ssize_t dyna_socket_send(int fd, const void *data, size_t len) {
    ssize_t sent = send(fd, data, len, SEND_FLAGS);
    return sent < 0 ? last_failure() : sent;
}

ssize_t dyna_socket_receive(int fd, void *data, size_t size) {
    ssize_t received = recv(fd, data, size, 0);
    return received < 0 ? last_failure() : received;
}

void dyna_socket_wake_at(int fd, int bytes) { set_option(fd, SOL_SOCKET, SO_RCVLOWAT, bytes); }

int dyna_socket_unread(int fd) {
    int bytes = 0;
    ioctl(fd, FIONREAD, &bytes);
    return bytes;
}

void dyna_socket_reset_on_close(int fd) {
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
}

void dyna_socket_shut_down(int fd) { shutdown(fd, SHUT_RDWR); }

void dyna_socket_close(int fd) { close(fd); }
