/* One connection: it tries each address, opens a tunnel and TLS as its route needs, then carries one exchange
 * at a time. */
#pragma once

#include "core/list.h"
#include "loop/fork.h"
#include "loop/net/dns.h"
#include "loop/net/http.h"
#include "loop/net/tls.h"

typedef struct dyna_connection dyna_connection_t;

/* These come from the loop, never from inside a function below, except as dyna_connection_check says. */
typedef struct {
    void (*on_open)(dyna_connection_t *connection);
    /* The exchange has its reply. The owner closes a connection that is not `reusable`. */
    void (*on_reply)(dyna_connection_t *connection, const dyna_http_reply_t *reply, bool reusable);
    /* It could not be opened, or it ended, perhaps under its exchange. The owner closes it. */
    void (*on_lost)(dyna_connection_t *connection, const dyna_error_t *why);
} dyna_connection_events_t;

/* A connection opens by going down this list as far as idle, skipping what its route does not need. If that
 * fails and another address is left, it starts again. Once open, it alternates between idle and busy. Its
 * owner may close it in any state. */
typedef enum {
    DYNA_CONNECTION_NO_SOCKET = 0, /* it is about to try an address */
    DYNA_CONNECTION_CONNECTING,    /* TCP is connecting */
    DYNA_CONNECTION_TUNNELING,     /* it awaits the proxy's answer to CONNECT */
    DYNA_CONNECTION_HANDSHAKING,   /* TLS is being set up */
    DYNA_CONNECTION_IDLE,
    DYNA_CONNECTION_BUSY, /* it writes a request or reads the reply */
    DYNA_CONNECTION_CLOSED
} dyna_connection_state_t;

struct dyna_connection {
    /* These belong to the owner, which is the connection's host. */
    void *owner;
    dyna_link_t link;
    dyna_exchange_t *exchange; /* set by dyna_connection_send, cleared by the owner */
    bool opened, has_answered;
    uint64_t opened_at, idle_since;
    uint32_t lifetime_ms;
    uint64_t ready_at;    /* on the clock of limits: when it last became idle */
    uint64_t quiet_since; /* likewise: when it began to open, was given its exchange, or stirred */
    bool stirred;         /* set by each event of the socket */
    bool silent;          /* see silence.c */

    /* The rest belongs to connection.c. */
    dyna_net_context_t *context;
    const dyna_route_t *route;
    const dyna_connection_events_t *events;
    dyna_connection_state_t state;
    int fd; /* -1 without a socket */
    dyna_private_socket_t private_socket;
    int watched;          /* the events that `poll` waits for */
    bool polling;         /* `poll` is open, or has yet to finish closing */
    bool awaits_bulk;     /* the socket wakes the loop only for a large part of a body */
    int unread;           /* the bytes of that part that had arrived when last looked at */
    int send_failure;     /* why writing has stopped; the next read ends the connection */
    dyna_str_t body_left; /* of the exchange, not yet written */
    dyna_buf_t unsent;    /* written, but not yet taken by the kernel */
    size_t unsent_start;
    dyna_tls_stream_t tls;
    uv_poll_t poll;
    dyna_http_parser_t parser;
    dyna_alarm_t alarm;
    unsigned address; /* the one being tried, or in use */
    dyna_addresses_t addresses;
};

static inline dyna_connection_t *dyna_connection_at(dyna_link_t *link) {
    return DYNA_CONTAINER(link, dyna_connection_t, link);
}

/* Starts to connect, or gives NULL with the last error set. It does not keep the loop alive. */
dyna_connection_t *dyna_connection_new(dyna_net_context_t *context, const dyna_route_t *route,
                                       const dyna_addresses_t *addresses,
                                       const dyna_connection_events_t *events, void *owner);

/* Reads what an idle connection has waiting, and tells whether it is still open. If not, `on_lost` ran. */
bool dyna_connection_check(dyna_connection_t *connection);

/* Whether bytes have come or gone since the last call, or since `stirred` was cleared. */
bool dyna_connection_has_stirred(dyna_connection_t *connection);

/* Writes a request on an idle connection. A failure shows later, as `on_lost`. */
void dyna_connection_send(dyna_connection_t *connection, dyna_exchange_t *exchange, dyna_str_t head);

/* No event follows this. A busy connection is reset, so that a request that was given up cannot arrive late.
 * The memory of a connection that was open stays valid until the loop has closed its handle. */
void dyna_connection_close(dyna_connection_t *connection);
