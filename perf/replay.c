/* Sends the same request over plain sockets, again and again. */
#define _GNU_SOURCE
#include "replay.h"

#include "meter.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { IN_FLIGHT = 32, ROOM = 4096, PATIENCE_MS = 30000 };

typedef struct {
    int fd;
    size_t len;
    char input[ROOM];
} connection_t;

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void watch(int epoll, int fd, epoll_data_t data) {
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, data}))
        err(1, "cannot watch a socket");
}

static void send_whole(int fd, dyna_str_t bytes) {
    if (send(fd, bytes.ptr, bytes.len, MSG_NOSIGNAL) != (ssize_t)bytes.len) err(1, "send");
}

/* Whether the reply is complete. */
static bool receive(connection_t *connection, const char *expected) {
    static const char length_header[] = "\r\nContent-Length: ", ok[] = "HTTP/1.1 200";
    char *input = connection->input;
    ssize_t size = recv(connection->fd, input + connection->len, ROOM - 1 - connection->len, 0);
    if (size <= 0) errx(1, "the server hung up, or its reply is too long");
    input[connection->len += (size_t)size] = '\0';
    const char *length = strstr(input, length_header), *body = length ? strstr(length, "\r\n\r\n") : NULL;
    if (!body || strlen(body + 4) < strtoul(length + strlen(length_header), NULL, 10)) return false;
    if (strncmp(input, ok, strlen(ok)) != 0 || !strstr(body, expected)) errx(1, "a wrong reply: %s", input);
    connection->len = 0;
    return true;
}

size_t replay(const script_t *script, uint16_t port, double seconds) {
    static connection_t connections[IN_FLIGHT];
    double end_us = meter_wall_us() + seconds * 1e6;
    struct sockaddr_in address = loopback(port);
    int epoll = epoll_create1(0);
    size_t sent = 0;
    for (connection_t *connection = connections; connection < connections + IN_FLIGHT; connection++) {
        connection->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(connection->fd, (void *)&address, sizeof address)) err(1, "connect");
        watch(epoll, connection->fd, (epoll_data_t){.ptr = connection});
        send_whole(connection->fd, script->requests[sent++ % script->count]);
    }
    for (size_t answered = 0; answered < sent;) {
        struct epoll_event events[IN_FLIGHT];
        int count = epoll_wait(epoll, events, IN_FLIGHT, PATIENCE_MS);
        if (count == 0) errx(1, "the server does not answer");
        bool more = sent < script->count || meter_wall_us() < end_us;
        for (int i = 0; i < count; i++) {
            connection_t *connection = events[i].data.ptr;
            if (!receive(connection, script->expected)) continue;
            answered++;
            if (more) send_whole(connection->fd, script->requests[sent++ % script->count]);
        }
    }
    for (int i = 0; i < IN_FLIGHT; i++) close(connections[i].fd);
    close(epoll);
    return sent;
}
