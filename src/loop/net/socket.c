/* The system calls on sockets, with what differs between Linux and macOS. */
#include "loop/net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

static int last_failure(void) { return errno == EINTR ? UV_EAGAIN : uv_translate_sys_error(errno); }

static void turn_on(int fd, int level, int option) { setsockopt(fd, level, option, &(int){1}, sizeof(int)); }

#ifdef __APPLE__
enum { SEND_FLAGS = 0 };

static int open_socket(int family) {
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0) return fd;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    turn_on(fd, SOL_SOCKET, SO_NOSIGPIPE);
    return fd;
}
#else
enum { SEND_FLAGS = MSG_NOSIGNAL };

static int open_socket(int family) { return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }
#endif

int dyna_socket_connect(const dyna_address_t *address) {
    int fd = open_socket(address->any.sa_family);
    if (fd < 0) return last_failure();
    turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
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

ssize_t dyna_socket_send(int fd, const void *data, size_t len) {
    ssize_t sent = send(fd, data, len, SEND_FLAGS);
    return sent < 0 ? last_failure() : sent;
}

ssize_t dyna_socket_receive(int fd, void *data, size_t size) {
    ssize_t received = recv(fd, data, size, 0);
    return received < 0 ? last_failure() : received;
}

void dyna_socket_wake_at(int fd, int bytes) { setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes); }

void dyna_socket_shut_down(int fd) { shutdown(fd, SHUT_RDWR); }

void dyna_socket_close(int fd) { close(fd); }
