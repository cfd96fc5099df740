/* The connections to one origin, and the exchanges that wait for one, first come first served. */
#pragma once

#include "loop/net/connection.h"

typedef struct dyna_host dyna_host_t;
struct dyna_host {
    dyna_host_t *next;
    dyna_net_context_t *site;
    dyna_link_t queue;
    dyna_link_t idle;    /* the latest used first, so that spare ones stay idle and retire */
    dyna_link_t working; /* opening or busy */
    size_t queued, opening, open;
    size_t warm;         /* to keep open */
    bool may_warm;       /* false for a while after a loss, so that a sick server is not hammered */
    bool held_back;      /* a connection failed to open: no new ones for now */
    uint64_t watched_at; /* the latest reply, or request in an unbroken run after it */
    uint32_t warm_delay_ms, serial;
    dyna_alarm_t serve_alarm, sweep_alarm, release_alarm, warm_alarm;
    dyna_lookup_t lookup;
    dyna_route_t route;
};

dyna_code_t dyna_host_new(dyna_host_t **host, dyna_net_context_t *site, const dyna_origin_t *origin);

/* As the transport's `send` and `cancel`. */
dyna_code_t dyna_host_send(dyna_host_t *host, dyna_exchange_t *exchange);
void dyna_host_cancel(dyna_exchange_t *exchange);

void dyna_host_warm(dyna_host_t *host, size_t count);

/* With no exchange left. Free it once the site is released. */
void dyna_host_close(dyna_host_t *host);
void dyna_host_free(dyna_host_t *host);
