/* What all the parts of one socket transport share. */
#pragma once

#include "core/buf.h"
#include "loop/alarm.h"
#include "loop/net/net.h"
#include "loop/telemetry.h"

enum { DYNA_WIRE_SIZE = 128 << 10, DYNA_PLAIN_SIZE = 64 << 10 };

/* Connections take turns with these buffers and keep none of their own, so the bytes stay in the cache. */
typedef struct {
    char wire[DYNA_WIRE_SIZE];                        /* TLS records as received */
    char plain[DYNA_PLAIN_SIZE + DYNA_REPLY_PADDING]; /* HTTP as received */
} dyna_inbox_t;

typedef struct dyna_net_context dyna_net_context_t;
struct dyna_net_context {
    uv_loop_t *loop;
    dyna_net_opts_t opts; /* with defaults filled in */
    dyna_alarms_t alarms;
    dyna_inbox_t *inbox; /* made with the first host */
    dyna_buf_t staged;   /* a request's head and the start of its body */
    dyna_buf_t sealed;   /* TLS records about to be sent */

    uv_async_t anchor; /* never signalled: referenced while there are exchanges, to keep the loop alive */
    size_t exchanges;

    size_t holds; /* handles and look-ups that libuv has yet to give back */
    void (*on_released)(dyna_net_context_t *site);
};

static inline void dyna_net_context_hold(dyna_net_context_t *site) { site->holds++; }

static inline void dyna_net_context_release(dyna_net_context_t *site) {
    if (--site->holds == 0) site->on_released(site);
}

static inline void dyna_net_context_exchange_began(dyna_net_context_t *site) {
    if (site->exchanges++ == 0) uv_ref((uv_handle_t *)&site->anchor);
}

static inline void dyna_net_context_exchange_ended(dyna_net_context_t *site) {
    if (--site->exchanges == 0) uv_unref((uv_handle_t *)&site->anchor);
}

/* Milliseconds by the wall clock, which unlike the loop's goes on while the machine is suspended. Subtract
 * without sign: a step back then reads as a long time, and at worst retires a good connection. */
uint64_t dyna_net_context_now(const dyna_net_context_t *site);

#define dyna_net_context_log(site, ...) dyna_log_to(&(site)->opts.log, __VA_ARGS__)
