/* Serves the connections of the mock server by its script. */
#include "mock_http.h"

#include "mock_certs.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_HEAD = 128 << 10 };

/* A reply as bytes. */
typedef struct script {
    struct script *next;
    mock_reply_t reply; /* its pointers are dead */
    size_t len;
    char bytes[];
} script_t;

typedef struct peer {
    struct peer *next;
    mock_http_t *mock;
    pthread_t thread;
    unsigned number;
    int fd; /* -1 once its thread is through */
    SSL *ssl;
} peer_t;

struct mock_http {
    mock_opts_t opts;
    SSL_CTX *tls;
    int listener;
    int stop[2]; /* a pipe, closed to stop the threads */
    uint16_t port;
    char url[32];
    pthread_t acceptor;
    pthread_mutex_t handling; /* held round `opts.handle`, which may call the functions that take `lock` */

    pthread_mutex_t lock;
    peer_t *peers;
    unsigned accepted, open;
    script_t *scripts, **scripts_end;
    mock_request_t **requests;
    size_t count, capacity;
};

static void *checked(void *memory) {
    if (!memory) errx(1, "mock: out of memory");
    return memory;
}

static script_t *write_script(const mock_reply_t *reply) {
    const char *headers = reply->headers ? reply->headers : "";
    const char *tail = reply->raw ? reply->raw : reply->body ? reply->body : "";
    size_t tail_len = reply->raw ? reply->raw_len : reply->body_len;
    if (!tail_len) tail_len = strlen(tail);
    size_t room = strlen(headers) + 128;
    script_t *script = checked(malloc(sizeof *script + room + tail_len));
    *script = (script_t){.reply = *reply};
    if (!reply->raw)
        script->len =
            (size_t)snprintf(script->bytes, room, "HTTP/1.1 %d Mock\r\nContent-Length: %zu\r\n%s\r\n",
                             reply->status ? reply->status : 200, tail_len, headers);
    memcpy(script->bytes + script->len, tail, tail_len);
    script->len += tail_len;
    return script;
}

/* One connection, on its own thread. */

static size_t receive(peer_t *peer, char *into, size_t size) {
    ssize_t got = peer->ssl ? SSL_read(peer->ssl, into, (int)size) : read(peer->fd, into, size);
    return got > 0 ? (size_t)got : 0;
}

static bool transmit(int fd, SSL *ssl, const char *bytes, size_t len) {
    return (ssl ? SSL_write(ssl, bytes, (int)len) : write(fd, bytes, len)) == (ssize_t)len;
}

static bool transmit_marred(int fd, SSL *ssl, char *bytes, size_t len, const mock_reply_t *reply) {
    if (reply->flip_at && reply->flip_at <= len) bytes[reply->flip_at - 1] ^= 1;
    if (reply->cut_at && reply->cut_at < len) len = reply->cut_at;
    size_t piece = reply->piece ? reply->piece : len;
    for (size_t at = 0; at < len; at += piece) {
        if (at) usleep(200);
        if (!transmit(fd, ssl, bytes + at, len - at < piece ? len - at : piece)) return false;
    }
    return true;
}

static bool transmit_script(peer_t *peer, script_t *script) {
    if (!peer->ssl || !script->reply.below_tls || !script->len)
        return transmit_marred(peer->fd, peer->ssl, script->bytes, script->len, &script->reply);
    BIO *records = checked(BIO_new(BIO_s_mem()));
    SSL_set0_wbio(peer->ssl, records);
    SSL_write(peer->ssl, script->bytes, (int)script->len);
    char *bytes = NULL;
    size_t len = (size_t)BIO_get_mem_data(records, &bytes);
    bool sent = transmit_marred(peer->fd, NULL, bytes, len, &script->reply);
    SSL_set_wfd(peer->ssl, peer->fd);
    return sent;
}

/* Sleeps, but not past the server's end. */
static void pause_for(const mock_http_t *mock, unsigned ms) {
    poll(&(struct pollfd){.fd = mock->stop[0], .events = POLLIN}, 1, (int)ms);
}

static void free_request(mock_request_t *request) {
    const char *parts[] = {request->head, request->method, request->target, request->body,
                           request->server_name};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) free((void *)parts[i]);
    free(request);
}

/* Also reads the start of the body, into `buffer` from `*head_len` to `*len`. */
static mock_request_t *read_head(peer_t *peer, char *buffer, size_t *head_len, size_t *len) {
    const char *end = NULL;
    for (*len = 0; !end; end = strstr(buffer, "\r\n\r\n")) {
        size_t got = receive(peer, buffer + *len, MAX_HEAD - 1 - *len);
        if (!got) return NULL;
        buffer[ *len += got] = '\0';
    }
    *head_len = (size_t)(end - buffer) + 4;
    size_t method_len = strcspn(buffer, " \r");
    const char *target = buffer + method_len + 1;
    const char *name = peer->ssl ? SSL_get_servername(peer->ssl, TLSEXT_NAMETYPE_host_name) : NULL;
    mock_request_t *request = checked(malloc(sizeof *request));
    *request = (mock_request_t){
        .method = checked(strndup(buffer, method_len)),
        .target = checked(strndup(target, strcspn(target, " \r"))),
        .head = checked(strndup(buffer, *head_len)),
        .connection = peer->number,
        .server_name = checked(strdup(name ? name : "")),
        .resumed = peer->ssl && SSL_session_reused(peer->ssl),
    };
    return request;
}

static bool next_is_early(mock_http_t *mock) {
    pthread_mutex_lock(&mock->lock);
    bool early = mock->scripts && mock->scripts->reply.early;
    pthread_mutex_unlock(&mock->lock);
    return early;
}

static mock_request_t *read_request(peer_t *peer) {
    char buffer[MAX_HEAD];
    size_t head_len = 0, len = 0;
    mock_request_t *request = read_head(peer, buffer, &head_len, &len);
    if (!request) return NULL;
    const char *length = next_is_early(peer->mock) ? NULL : mock_header(request, "Content-Length");
    request->body_len = length ? strtoul(length, NULL, 10) : 0;
    char *body = checked(calloc(1, request->body_len + 1));
    request->body = body;
    size_t have = len - head_len < request->body_len ? len - head_len : request->body_len;
    memcpy(body, buffer + head_len, have);
    if (have < request->body_len) pause_for(peer->mock, peer->mock->opts.read_delay_ms);
    for (size_t got = 0; have < request->body_len; have += got) {
        got = receive(peer, body + have, request->body_len - have);
        if (got) continue;
        free_request(request);
        return NULL;
    }
    return request;
}

/* Records the request, and gives its reply. */
static script_t *answer(mock_http_t *mock, mock_request_t *request) {
    pthread_mutex_lock(&mock->lock);
    if (mock->count == mock->capacity) {
        mock->capacity = 2 * mock->capacity + 16;
        mock->requests = checked(realloc(mock->requests, mock->capacity * sizeof *mock->requests));
    }
    mock->requests[mock->count++] = request;
    script_t *script = mock->scripts;
    if (script) mock->scripts = script->next;
    if (!mock->scripts) mock->scripts_end = &mock->scripts;
    pthread_mutex_unlock(&mock->lock);
    if (script) return script;

    mock_reply_t reply = {0};
    pthread_mutex_lock(&mock->handling);
    if (mock->opts.handle)
        mock->opts.handle(request, &reply, mock->opts.ctx);
    else if (strcmp(request->method, "CONNECT") != 0)
        reply.body = "{}";
    script = write_script(&reply);
    pthread_mutex_unlock(&mock->handling);
    return script;
}

static bool play(peer_t *peer, script_t *script) {
    if (script->reply.delay_ms) pause_for(peer->mock, script->reply.delay_ms);
    if (!transmit_script(peer, script)) return false;
    char ignored[4096];
    switch (script->reply.end) {
    case MOCK_KEEP:
        if (!script->reply.early) return true;
        pause_for(peer->mock, 60000);
        break;
    case MOCK_CLOSE:
        if (peer->ssl) SSL_shutdown(peer->ssl);
        break;
    case MOCK_RESET:
        setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
        break;
    case MOCK_STALL:
        if (script->reply.early) pause_for(peer->mock, 60000);
        while (receive(peer, ignored, sizeof ignored)) continue;
    }
    return false;
}

/* Whether the connection goes on. */
static bool serve_request(peer_t *peer) {
    mock_request_t *request = read_request(peer);
    if (!request) return false;
    script_t *script = answer(peer->mock, request);
    bool goes_on = play(peer, script);
    free(script);
    return goes_on;
}

static bool start_tls(peer_t *peer) {
    peer->ssl = checked(SSL_new(peer->mock->tls));
    return SSL_set_fd(peer->ssl, peer->fd) && SSL_accept(peer->ssl) == 1;
}

static void *serve_peer(void *argument) {
    peer_t *peer = argument;
    mock_http_t *mock = peer->mock;
    bool goes_on = (!mock->opts.proxy || serve_request(peer)) && (!mock->tls || start_tls(peer));
    while (goes_on) goes_on = serve_request(peer);
    SSL_free(peer->ssl);
    pthread_mutex_lock(&mock->lock);
    close(peer->fd);
    peer->fd = -1;
    mock->open--;
    pthread_mutex_unlock(&mock->lock);
    return NULL;
}

/* The server. */

static void *accept_peers(void *argument) {
    mock_http_t *mock = argument;
    /* On these threads only, so that a SIGPIPE raised by the code under test still kills the test. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (;;) {
        struct pollfd watched[] = {{mock->listener, POLLIN, 0}, {mock->stop[0], POLLIN, 0}};
        poll(watched, 2, -1);
        if (watched[1].revents) return NULL;
        int fd = watched[0].revents ? accept(mock->listener, NULL, NULL) : -1;
        if (fd < 0) continue;
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        peer_t *peer = checked(malloc(sizeof *peer));
        pthread_mutex_lock(&mock->lock);
        *peer = (peer_t){.next = mock->peers, .mock = mock, .number = ++mock->accepted, .fd = fd};
        mock->peers = peer;
        mock->open++;
        pthread_mutex_unlock(&mock->lock);
        if (pthread_create(&peer->thread, NULL, serve_peer, peer)) errx(1, "mock: cannot start a thread");
    }
}

/* A port of 0 picks a free one. */
static int bind_port(uint16_t *port, bool shared) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    address.sin_port = htons(*port);
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (*port) setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        err(1, "mock: bind");
    /* Only after a free port was picked, lest it be one that another process shares in this way. */
    if (shared) setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    *port = ntohs(address.sin_port);
    return fd;
}

uint16_t mock_refusing_port(void) {
    uint16_t port = 0;
    bind_port(&port, true);
    return port;
}

mock_http_t *mock_http_start(const mock_opts_t *opts) {
    mock_http_t *mock = checked(calloc(1, sizeof *mock));
    if (opts) mock->opts = *opts;
    mock->scripts_end = &mock->scripts;
    if (mock->opts.cert) {
        mock->tls = mock_tls_context(mock->opts.cert);
        SSL_CTX_set_security_level(mock->tls, 0);
        SSL_CTX_set_min_proto_version(mock->tls, TLS1_VERSION);
        SSL_CTX_set_max_proto_version(mock->tls, mock->opts.max_tls_version);
    }
    mock->port = mock->opts.port;
    mock->listener = bind_port(&mock->port, false);
    snprintf(mock->url, sizeof mock->url, "%s://127.0.0.1:%u",
             mock->tls && !mock->opts.proxy ? "https" : "http", mock->port);
    if (listen(mock->listener, 1024) || pipe(mock->stop) || fcntl(mock->stop[1], F_SETFD, FD_CLOEXEC) ||
        pthread_mutex_init(&mock->lock, NULL) || pthread_mutex_init(&mock->handling, NULL) ||
        pthread_create(&mock->acceptor, NULL, accept_peers, mock))
        err(1, "mock: cannot start");
    return mock;
}

void mock_http_stop(mock_http_t *mock) {
    close(mock->stop[1]);
    pthread_join(mock->acceptor, NULL);
    close(mock->listener);
    mock_http_drop_all(mock);
    for (peer_t *peer = mock->peers, *next; peer; peer = next) {
        pthread_join(peer->thread, NULL);
        next = peer->next;
        free(peer);
    }
    for (script_t *script = mock->scripts, *next; script; script = next) {
        next = script->next;
        free(script);
    }
    for (size_t i = 0; i < mock->count; i++) free_request(mock->requests[i]);
    free(mock->requests);
    close(mock->stop[0]);
    SSL_CTX_free(mock->tls);
    pthread_mutex_destroy(&mock->lock);
    pthread_mutex_destroy(&mock->handling);
    free(mock);
}

uint16_t mock_http_port(const mock_http_t *mock) { return mock->port; }

const char *mock_http_url(const mock_http_t *mock) { return mock->url; }

void mock_http_push(mock_http_t *mock, const mock_reply_t *reply) {
    script_t *script = write_script(reply);
    pthread_mutex_lock(&mock->lock);
    *mock->scripts_end = script;
    mock->scripts_end = &script->next;
    pthread_mutex_unlock(&mock->lock);
}

size_t mock_http_count(mock_http_t *mock) {
    pthread_mutex_lock(&mock->lock);
    size_t count = mock->count;
    pthread_mutex_unlock(&mock->lock);
    return count;
}

const mock_request_t *mock_http_request(mock_http_t *mock, size_t index) {
    pthread_mutex_lock(&mock->lock);
    const mock_request_t *request = index < mock->count ? mock->requests[index] : NULL;
    pthread_mutex_unlock(&mock->lock);
    return request;
}

const char *mock_header(const mock_request_t *request, const char *name) {
    static _Thread_local char value[8192];
    size_t len = strlen(name);
    for (const char *line = strchr(request->head, '\n'); line; line = strchr(line, '\n')) {
        if (strncasecmp(++line, name, len) != 0 || line[len] != ':') continue;
        const char *start = line + len + 1 + strspn(line + len + 1, " ");
        snprintf(value, sizeof value, "%.*s", (int)strcspn(start, "\r"), start);
        return value;
    }
    return NULL;
}

static unsigned read_counter(mock_http_t *mock, const unsigned *counter) {
    pthread_mutex_lock(&mock->lock);
    unsigned value = *counter;
    pthread_mutex_unlock(&mock->lock);
    return value;
}

unsigned mock_http_accepted(mock_http_t *mock) { return read_counter(mock, &mock->accepted); }

unsigned mock_http_open(mock_http_t *mock) { return read_counter(mock, &mock->open); }

void mock_http_drop_all(mock_http_t *mock) {
    pthread_mutex_lock(&mock->lock);
    for (peer_t *peer = mock->peers; peer; peer = peer->next)
        if (peer->fd >= 0) shutdown(peer->fd, SHUT_RDWR);
    pthread_mutex_unlock(&mock->lock);
}
