/* The fake behind real sockets on 127.0.0.1, with a bad network in between. There is one such server at a
 * time. */
#pragma once

#include <dynaloop/testing.h>
#include <uv.h>

/* What becomes of a request. */
typedef enum {
    LOSSY_ANSWERED,
    LOSSY_THROTTLED,
    LOSSY_REQUEST_LOST,  /* the connection is reset */
    LOSSY_REPLY_LOST,    /* it is applied, and then the connection is reset */
    LOSSY_FAILED_BEFORE, /* 500 */
    LOSSY_FAILED_AFTER,  /* it is applied, and answered with 500 */
    /* These are applied some requests later. Meanwhile the client gets a reset, a 503 or nothing. */
    LOSSY_LATE_AFTER_RESET,
    LOSSY_LATE_AFTER_503,
    LOSSY_LATE_AFTER_SILENCE,
    LOSSY_FATES
} lossy_fate_t;

/* Listens on `loop`, which it does not keep alive, and returns its URL. Fates are drawn from test_random. */
const char *lossy_server_start(uv_loop_t *loop, dyna_fake_t *fake);

/* Applies the requests that are still held up. */
void lossy_server_flush(void);

/* How many requests have met that fate. */
size_t lossy_server_count(lossy_fate_t fate);

/* Closes all its handles as the loop runs. */
void lossy_server_stop(void);
