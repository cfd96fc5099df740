/* What all the parts of one socket transport share. */
#pragma once

#include "core/buf.h"
#include "loop/alarm.h"
#include "loop/net/net.h"
#include "loop/telemetry.h"

#include <assert.h>

enum { DYNA_RECEIVE_ENCRYPTED_SIZE = 128 << 10, DYNA_RECEIVE_PLAIN_SIZE = 64 << 10 };

/* Connections take turns with these buffers and keep none of their own, so the bytes stay in the cache. */
typedef struct {
    char encrypted[DYNA_RECEIVE_ENCRYPTED_SIZE];              /* TLS records as received */
    char plain[DYNA_RECEIVE_PLAIN_SIZE + DYNA_REPLY_PADDING]; /* HTTP as received */
} dyna_receive_buffers_t;

typedef struct dyna_net_context dyna_net_context_t;
struct dyna_net_context {
    uv_loop_t *loop;
    dyna_net_opts_t opts; /* with defaults filled in */
    dyna_alarms_t alarms;
    dyna_receive_buffers_t *received; /* made with the first host */
    dyna_buf_t plain_out;             /* a request's head and the start of its body */
    dyna_buf_t encrypted_out;         /* TLS records about to be sent */

    uv_async_t loop_ref; /* never signalled; it keeps the loop alive while there are exchanges */
    size_t exchanges;

    size_t holds; /* handles and look-ups that libuv has yet to give back */
    void (*on_released)(dyna_net_context_t *context); /* called when the last of them is back */
};

static inline void dyna_net_context_hold(dyna_net_context_t *context) { context->holds++; }

static inline void dyna_net_context_release(dyna_net_context_t *context) {
    assert(context->holds > 0);
    if (--context->holds == 0) context->on_released(context);
}

static inline void dyna_net_context_exchange_began(dyna_net_context_t *context) {
    if (context->exchanges++ == 0) uv_ref((uv_handle_t *)&context->loop_ref);
}

static inline void dyna_net_context_exchange_ended(dyna_net_context_t *context) {
    assert(context->exchanges > 0);
    if (--context->exchanges == 0) uv_unref((uv_handle_t *)&context->loop_ref);
}

/* Milliseconds by the wall clock, which unlike the loop's goes on while the machine is suspended. Subtract
 * these times as unsigned numbers: if the clock is set back, the difference is then huge, which at worst
 * retires a good connection. */
uint64_t dyna_net_context_now(const dyna_net_context_t *context);

#define dyna_net_context_log(context, ...) dyna_log_to(&(context)->opts.log, __VA_ARGS__)
