/* The client's side of one TLS connection, from bytes to bytes. No I/O. Whatever fails here, OpenSSL's error
 * queue is left empty. */
#pragma once

#include "core/buf.h"
#include "loop/net/route.h"

#include <dynaloop/tls.h>
#include <openssl/types.h>

dyna_tls_t *dyna_tls_ref(dyna_tls_t *tls);

typedef enum {
    DYNA_TLS_OK = 0,
    DYNA_TLS_NEEDS_INPUT, /* all input is used up */
    DYNA_TLS_ENDED,       /* the server sent close_notify */
    DYNA_TLS_BROKEN,      /* see `problem` */
    DYNA_TLS_REFUSED      /* the same, and trying again will not help */
} dyna_tls_state_t;

/* Zeroed is closed. It must not move while it is open. */
typedef struct {
    SSL *ssl;
    dyna_str_t input;   /* received records; the caller sets it, and calls use it up */
    dyna_buf_t *output; /* every call may append records to send */
    const char *problem;

    dyna_tls_t *tls;
    const dyna_route_t *route;
    bool needs_input; /* OpenSSL has asked for more than `input` held */
} dyna_tls_stream_t;

/* False if memory ran out. `tls`, `route` and `output` outlive the stream. */
bool dyna_tls_open(dyna_tls_stream_t *stream, dyna_tls_t *tls, const dyna_route_t *route, dyna_buf_t *output);

/* DYNA_TLS_OK once the handshake is over. */
dyna_tls_state_t dyna_tls_handshake(dyna_tls_stream_t *stream);

/* Decrypts into `out`, and sets `len` whatever the outcome. DYNA_TLS_OK means that `out` is full. */
dyna_tls_state_t dyna_tls_read(dyna_tls_stream_t *stream, char *out, size_t size, size_t *len);

/* Encrypts all of `data`; false if memory ran out. */
bool dyna_tls_write(dyna_tls_stream_t *stream, dyna_str_t data);

/* Frees the record buffers, half of what a stream holds, until they are needed again. */
void dyna_tls_shrink(dyna_tls_stream_t *stream);

bool dyna_tls_resumed(const dyna_tls_stream_t *stream);

/* Frees the stream. If its handshake was completed, this first appends the close_notify alert. */
void dyna_tls_close(dyna_tls_stream_t *stream);
