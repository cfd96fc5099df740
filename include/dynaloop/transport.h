/* The seam below the retry loop: one HTTP request, one reply. The connection pool, the fake and the stub
 * implement it. A transport serves one client, and all of it runs on that client's loop. */
#pragma once

#include <dynaloop/error.h>
#include <dynaloop/str.h>

DYNA_BEGIN_DECLS

struct uv_loop_s;

enum {
    DYNA_REPLY_PADDING = 64,   /* readable bytes that must follow a reply's body */
    DYNA_MAX_REPLY = 64 << 20, /* a longer body is DYNA_E_BAD_REPLY */
};

/* Where a request goes. */
typedef struct {
    char host[256];      /* lower case; an IPv6 literal without brackets */
    char authority[272]; /* the Host header */
    uint16_t port;
    bool tls;
} dyna_origin_t;

/* A whole reply, borrowed during `on_done`. A header that was not sent is unset. */
typedef struct {
    int status;
    dyna_str_t body;
    dyna_str_t request_id;  /* x-amzn-RequestId */
    dyna_str_t crc32;       /* x-amz-crc32 */
    dyna_str_t error_type;  /* x-amzn-ErrorType */
    dyna_str_t retry_after; /* x-amz-retry-after */
    dyna_str_t date;        /* Date; unset if the reply has an Age header */
} dyna_http_reply_t;

/* One attempt. The sender owns it and keeps it, its origin and its body alive until `on_done` is called or
 * `cancel` returns. */
typedef struct dyna_exchange dyna_exchange_t;
struct dyna_exchange {
    const dyna_origin_t *origin;
    dyna_str_t operation; /* such as "GetItem"; unset for a request that is not DynamoDB's */
    dyna_str_t body;

    /* Called when the request is about to be written, so that its signature is fresh; possibly from inside
     * `send`. Gives the request line and headers through the blank line, valid until the next call of any
     * exchange's `on_ready`. On an error, the transport ends the exchange with the last error. It is called
     * again if the request moves to another connection before it was sent. */
    dyna_code_t (*on_ready)(dyna_exchange_t *exchange, dyna_str_t *head);

    /* Called once, with either a failure or a reply, never from inside `send` or `cancel`. It may call both.
     * `failure->transient` says whether another attempt could succeed. */
    void (*on_done)(dyna_exchange_t *exchange, const dyna_error_t *failure, const dyna_http_reply_t *reply);

    bool sent;      /* set by the transport once the server may have the request */
    void *state[4]; /* the transport's, zeroed by the sender */

    /* The rest is for a transport that has connections. Any other may ignore it. */

    /* How long its connection may carry nothing before it may be dead; 0: for ever. `on_ready` may set it. */
    uint32_t patience_ms;
    /* Unless 0, it repeats a request that has been unanswered for this long, and goes to the front of a
     * queue. */
    uint32_t repeats_after_ms;
    /* It goes before all others, and a full pool opens one of a few spare connections for it. */
    bool urgent;
    /* Set if the request is safe to send twice. Called at most once, when its connection seems dead, and
     * never from inside `send` or `cancel`. It may call both. The exchange goes on unless it is cancelled. */
    void (*on_silent)(dyna_exchange_t *exchange);
    /* While the exchange waits for a connection, the transport may point this at an error of its own that
     * says why none opens. Its code is DYNA_OK whenever nothing is wrong. */
    const dyna_error_t *obstacle;
};

typedef struct dyna_transport dyna_transport_t;
struct dyna_transport {
    /* Called once, before all else. After a failure nothing more is called, `close` included. */
    dyna_code_t (*open)(dyna_transport_t *transport, struct uv_loop_s *loop);
    /* Takes an exchange, and keeps the loop alive until it is done. After an error, returned with the last
     * error set, `on_done` is not called. */
    dyna_code_t (*send)(dyna_transport_t *transport, dyna_exchange_t *exchange);
    /* Forgets an exchange at once, without `on_done`. */
    void (*cancel)(dyna_transport_t *transport, dyna_exchange_t *exchange);
    /* Called with no exchange left. Closes its handles, frees itself and calls `done`, now or later. */
    void (*close)(dyna_transport_t *transport, void (*done)(void *ctx), void *ctx);
};

DYNA_END_DECLS
