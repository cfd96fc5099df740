/* The connections to one origin, and the exchanges that wait for one, first come first served.
 *
 * A host is reachable, or unreachable from when a connection fails to open until one does open. While it is
 * unreachable, new connections are tried one at a time, with backoff, and the queue waits. Waiting is
 * pointless if the host has never answered, or if the failure is not transient: then the queue fails as soon
 * as no connection is left. */
#pragma once

#include "core/fault.h"
#include "loop/net/connection.h"
#include "loop/net/tls_setup.h"

typedef struct dyna_host dyna_host_t;
struct dyna_host {
    dyna_host_t *next;
    dyna_net_context_t *context;
    dyna_link_t queue;
    dyna_link_t idle;      /* most recently used first, so that spare ones stay idle and retire */
    dyna_link_t working;   /* opening or busy */
    dyna_link_t set_aside; /* the same, but silent */
    size_t queued;         /* exchanges in `queue` */
    size_t opening, open;  /* connections, the silent ones included */
    size_t silent, silent_opening;
    size_t warm;        /* how many connections to keep open without demand */
    bool may_warm;      /* false for a while after a loss, to spare a failing server */
    bool has_answered;  /* a reply has come from it at some time */
    bool may_reconnect; /* though unreachable, it may be tried with one connection */
    uint32_t reconnect_delay_ms, warm_delay_ms, serial;
    uint64_t random; /* the state of the generator for jitter */

    uint64_t polled_at; /* on the wall clock: when the loop was last known to be reading its sockets */

    /* On the clock of limits. */
    uint64_t replied_at;       /* of the latest reply */
    uint64_t suspected_at;     /* unless 0, connections that have been idle since then may be dead */
    uint64_t answered_on_time; /* when the latest request that was answered within its patience was written */
    uint64_t opened_on_time;   /* likewise, when the latest connection that opened in time began to */
    uint64_t next_probe;

    dyna_alarm_t serve_alarm, sweep_alarm, reconnect_alarm, warm_alarm, silence_alarm;
    dyna_dns_t dns;
    dyna_tls_setup_t tls_setup;
    dyna_route_t route;
    dyna_fault_t obstacle; /* why it is unreachable; its code is DYNA_OK while it is not */
};

dyna_code_t dyna_host_new(dyna_host_t **host, dyna_net_context_t *context, const dyna_origin_t *origin);

/* These do what the transport's `send` and `cancel` promise. */
dyna_code_t dyna_host_send(dyna_host_t *host, dyna_exchange_t *exchange);
void dyna_host_cancel(dyna_exchange_t *exchange);

/* Opens `count` connections, and keeps that many open. */
void dyna_host_warm(dyna_host_t *host, size_t count);

/* Closes a host that has no exchange left. Free it once the context is released. */
void dyna_host_close(dyna_host_t *host);
void dyna_host_free(dyna_host_t *host);

/* ---- Between host.c and silence.c ---- */

/* Serves the queue on a later turn of the loop, because no exchange may end inside `send` or `cancel`. */
void dyna_host_serve_soon(dyna_host_t *host);

/* Closes the connections that have been idle since that time on the clock of limits, or longer. */
void dyna_host_close_idle(dyna_host_t *host, uint64_t since);

/* Puts a connection that has just begun to open, or is about to get an exchange, in `working`. */
void dyna_silence_watch(dyna_host_t *host, dyna_connection_t *connection);

/* These learn from a connection that has opened, and from the reply to its exchange. */
void dyna_silence_note_open(dyna_host_t *host, const dyna_connection_t *connection);
void dyna_silence_note_reply(dyna_host_t *host, const dyna_connection_t *connection);

/* A silent connection has opened, answered or ended after all. */
void dyna_silence_end(dyna_host_t *host, dyna_connection_t *connection);
