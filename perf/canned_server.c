/* The one server of the benchmarks: one thread, HTTP/1.1 keep-alive, plain and TLS. It checks no signature.
 */
#define _GNU_SOURCE
#include "canned_server.h"

#include "canned_items.h"
#include "meter.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libdeflate.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ROUTES = 128, MAX_EVENTS = 128, FIRST_INPUT_SIZE = 16384 };

typedef struct {
    const char *data;
    size_t len;
} reply_t;

typedef struct {
    char operation[64], marker[64];
    reply_t reply;
    size_t body_len;
    char *serial; /* where its body has CANNED_SERIAL, or NULL */
} route_t;

typedef struct {
    int fd;
    bool listener, tls, continued;
    uint32_t events;
    SSL *ssl;
    reply_t out;
    char *made; /* a reply that was made for its latest request */
    char *in;
    size_t in_len, in_size;
} peer_t;

static route_t routes[MAX_ROUTES];
static size_t route_count;
static reply_t unknown;
static SSL_CTX *context;
static int epoll_fd = -1;

static reply_t make_reply(const char *status, const char *body, size_t len) {
    enum { HEAD_ROOM = 512 };
    char date[64];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&now));
    char *data = malloc(len + HEAD_ROOM);
    int head_len = snprintf(data, HEAD_ROOM,
                            "HTTP/1.1 %s\r\nServer: Server\r\nDate: %s\r\n"
                            "Content-Type: application/x-amz-json-1.0\r\nContent-Length: %zu\r\n"
                            "Connection: keep-alive\r\n"
                            "x-amzn-RequestId: 4KBNVRGD25RG1KEO9UT4V3FQDJVV4KQNSO5AEMVJF66Q9ASUAAJG\r\n"
                            "%sx-amz-crc32: %u\r\n\r\n",
                            status, date, len, len && body[0] == '\x1f' ? "Content-Encoding: gzip\r\n" : "",
                            libdeflate_crc32(0, body, len));
    memcpy(data + head_len, body, len);
    return (reply_t){data, (size_t)head_len + len};
}

void canned_add_route(const char *operation, const char *marker, const char *body, size_t len) {
    if (route_count == MAX_ROUTES) errx(1, "too many routes");
    route_t *route = &routes[route_count++];
    snprintf(route->operation, sizeof route->operation, "%s", operation);
    snprintf(route->marker, sizeof route->marker, "%s", marker);
    route->reply = make_reply("200 OK", body, len);
    route->body_len = len;
    route->serial = memmem(route->reply.data, route->reply.len, CANNED_SERIAL, strlen(CANNED_SERIAL));
}

static reply_t make_own_reply(peer_t *peer, const char *body, size_t len) {
    reply_t reply = make_reply("200 OK", body, len);
    free(peer->made);
    peer->made = (char *)reply.data;
    return reply;
}

static reply_t reply_of(peer_t *peer, const route_t *route) {
    static unsigned replies;
    if (!route->serial) return route->reply;
    char digits[sizeof CANNED_SERIAL];
    memcpy(route->serial, digits, (size_t)snprintf(digits, sizeof digits, "%010u", ++replies));
    return make_own_reply(peer, route->reply.data + route->reply.len - route->body_len, route->body_len);
}

static reply_t find_reply(peer_t *peer, const char *operation, const char *body, size_t len) {
    for (const route_t *route = routes; route < routes + route_count; route++) {
        size_t name_len = strlen(route->operation);
        if (strncmp(operation, route->operation, name_len) != 0 || operation[name_len] != '\r') continue;
        if (memmem(body, len, route->marker, strlen(route->marker))) return reply_of(peer, route);
    }
    const char *items = canned_items_reply(operation, body, len, &len);
    return items ? make_own_reply(peer, items, len) : unknown;
}

static peer_t *add_peer(int fd) {
    peer_t *peer = malloc(sizeof *peer);
    *peer =
        (peer_t){.fd = fd, .events = EPOLLIN, .in = malloc(FIRST_INPUT_SIZE), .in_size = FIRST_INPUT_SIZE};
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = peer}});
    return peer;
}

static void remove_peer(peer_t *peer) {
    SSL_free(peer->ssl);
    close(peer->fd);
    free(peer->in);
    free(peer->made);
    free(peer);
}

static void set_up_tls(void) {
    context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION); /* the same suite for every client */
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_read_ahead(context, 1);
    if (SSL_CTX_use_certificate_chain_file(context, "cert.pem") != 1 ||
        SSL_CTX_use_PrivateKey_file(context, "key.pem", SSL_FILETYPE_PEM) != 1)
        errx(1, "cannot load cert.pem and key.pem");
}

uint16_t canned_listen(bool tls) {
    if (epoll_fd < 0) epoll_fd = epoll_create1(0);
    if (tls) set_up_tls();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t len = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (bind(fd, (void *)&address, len) || listen(fd, 4096) || getsockname(fd, (void *)&address, &len))
        err(1, "listen");
    peer_t *peer = add_peer(fd);
    peer->listener = true;
    peer->tls = tls;
    return ntohs(address.sin_port);
}

static void accept_all(const peer_t *listener) {
    for (int fd; (fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        peer_t *peer = add_peer(fd);
        if (!listener->tls) continue;
        peer->ssl = SSL_new(context);
        SSL_set_fd(peer->ssl, fd);
        SSL_set_accept_state(peer->ssl);
    }
}

static void wait_for(peer_t *peer, uint32_t events) {
    if (peer->events != events)
        epoll_ctl(epoll_fd, EPOLL_CTL_MOD, peer->fd, &(struct epoll_event){events, {.ptr = peer}});
    peer->events = events;
}

/* Gives the bytes moved, 0 after arranging to wait, or -1 when the connection is finished. */
static ssize_t transfer(peer_t *peer, bool writing) {
    if (peer->in_len + 1 == peer->in_size) peer->in = realloc(peer->in, peer->in_size *= 2);
    char *in = peer->in + peer->in_len;
    size_t room = peer->in_size - 1 - peer->in_len;
    if (!peer->ssl) {
        ssize_t moved = writing ? write(peer->fd, peer->out.data, peer->out.len) : read(peer->fd, in, room);
        if (moved > 0) return moved;
        if (moved == 0 || errno != EAGAIN) return -1;
        wait_for(peer, writing ? EPOLLOUT : EPOLLIN);
        return 0;
    }
    int moved = writing ? SSL_write(peer->ssl, peer->out.data, (int)peer->out.len)
                        : SSL_read(peer->ssl, in, (int)room);
    if (moved > 0) return moved;
    int error = SSL_get_error(peer->ssl, moved);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return -1;
    wait_for(peer, error == SSL_ERROR_WANT_READ ? EPOLLIN : EPOLLOUT);
    return 0;
}

/* The length on the wire of a chunked body without trailers, or SIZE_MAX if it is not all here yet. */
static size_t chunked_length(const char *body, size_t have) {
    for (size_t at = 0;;) {
        const char *line_end = memchr(body + at, '\n', have - at);
        size_t size = strtoul(body + at, NULL, 16);
        if (!line_end || size > have) return SIZE_MAX;
        at = (size_t)(line_end + 1 - body) + size + 2;
        if (at > have) return SIZE_MAX;
        if (size == 0) return at;
    }
}

/* Consumes one whole request and gives its reply, or an empty one if more bytes are needed. */
static reply_t take_request(peer_t *peer) {
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    peer->in[peer->in_len] = '\0';
    const char *head_end = strstr(peer->in, "\r\n\r\n");
    if (!head_end) return (reply_t){0};
    const char *body = head_end + 4, *operation = "";
    size_t len = 0, have = (size_t)(peer->in + peer->in_len - body);
    bool expects = false;
    for (const char *line = strchr(peer->in, '\n') + 1; line < head_end; line = strchr(line, '\n') + 1) {
        if (!strncasecmp(line, "content-length:", 15)) len = strtoul(line + 15, NULL, 10);
        if (!strncasecmp(line, "transfer-encoding: chunked", 26)) len = chunked_length(body, have);
        if (!strncasecmp(line, "x-amz-target:", 13)) operation = line + strcspn(line, ".\r") + 1;
        if (!strncasecmp(line, "expect: 100-continue", 20)) expects = true;
    }
    if (len > have) {
        if (peer->continued || !expects) return (reply_t){0};
        peer->continued = true;
        return (reply_t){go_on, sizeof go_on - 1};
    }
    reply_t reply = find_reply(peer, operation, body, len);
    peer->continued = false;
    peer->in_len = have - len;
    memmove(peer->in, body + len, peer->in_len);
    return reply;
}

/* Whether the connection goes on. */
static bool serve(peer_t *peer) {
    for (;;) {
        if (!peer->out.len) peer->out = take_request(peer);
        bool writing = peer->out.len > 0;
        ssize_t moved = transfer(peer, writing);
        if (moved <= 0) return moved == 0;
        if (!writing) {
            peer->in_len += (size_t)moved;
            continue;
        }
        peer->out = (reply_t){peer->out.data + moved, peer->out.len - (size_t)moved};
        if (!peer->out.len && !peer->in_len && !(peer->ssl && SSL_has_pending(peer->ssl))) {
            wait_for(peer, EPOLLIN);
            return true;
        }
    }
}

void canned_serve(unsigned seconds) {
    static const char error[] = "{\"__type\":\"com.amazon.coral.service#UnknownOperationException\"}";
    unknown = make_reply("400 Bad Request", error, sizeof error - 1);
    alarm(seconds);
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        struct epoll_event events[MAX_EVENTS];
        int count = epoll_wait(epoll_fd, events, MAX_EVENTS, -1);
        for (int i = 0; i < count; i++) {
            peer_t *peer = events[i].data.ptr;
            if (peer->listener)
                accept_all(peer);
            else if (!serve(peer))
                remove_peer(peer);
        }
    }
}

canned_child_t canned_fork(void) {
    enum { LIFETIME_SECONDS = 600 }; /* in case its parent dies */
    int ends[2];
    canned_child_t child = {0};
    if (pipe(ends) || (child.pid = fork()) < 0) err(1, "cannot start the server");
    if (child.pid == 0) {
        child.port = canned_listen(false);
        if (write(ends[1], &child.port, sizeof child.port) != sizeof child.port) _exit(1);
        canned_serve(LIFETIME_SECONDS);
    }
    close(ends[1]);
    if (read(ends[0], &child.port, sizeof child.port) != sizeof child.port)
        errx(1, "the server did not start");
    close(ends[0]);
    while (route_count) free((void *)routes[--route_count].reply.data);
    snprintf(child.url, sizeof child.url, "http://127.0.0.1:%u", child.port);
    return child;
}

void canned_stop(const canned_child_t *child) {
    kill(child->pid, SIGTERM);
    waitpid(child->pid, NULL, 0);
}
