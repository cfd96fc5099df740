/* The connections to one origin, and the exchanges that wait for one, first come first served. */
#pragma once

#include "loop/net/connection.h"

typedef struct dyna_host dyna_host_t;
struct dyna_host {
    dyna_host_t *next;
    dyna_net_context_t *context;
    dyna_link_t queue;
    dyna_link_t idle;     /* most recently used first, so that spare ones stay idle and retire */
    dyna_link_t working;  /* opening or busy */
    size_t queued;        /* exchanges in `queue` */
    size_t opening, open; /* connections */
    size_t warm;          /* how many connections to keep open without demand */
    bool may_warm;        /* false for a while after a loss, to spare a failing server */
    bool opening_paused;  /* a connection failed to open, so no new ones are tried for now */
    uint64_t polled_at;   /* when the loop was last known to be reading its sockets */
    uint32_t warm_delay_ms, serial;
    dyna_alarm_t serve_alarm, sweep_alarm, unpause_alarm, warm_alarm;
    dyna_lookup_t lookup;
    dyna_route_t route;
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
