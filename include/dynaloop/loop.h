/* Driving clients from an event loop that is not libuv, on that loop's thread.
 *
 * A dyna_loop_t is a libuv loop that never blocks. The application's own loop waits until its descriptor is
 * readable or its timeout has passed, calls dyna_loop_step, and asks for the timeout again. Nothing else is
 * needed: a call that is started between two steps makes the descriptor readable.
 *
 * One thread at a time uses a loop and its clients. */
#pragma once

#include <dynaloop/error.h>

DYNA_BEGIN_DECLS

struct uv_loop_s;
typedef struct dyna_loop dyna_loop_t;

/* Makes a loop, which the caller frees. `*loop` is NULL after an error. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_loop_new(dyna_loop_t **loop);

/* What to give dyna_client_new, for any number of clients. It is valid until the loop is freed. */
DYNA_API struct uv_loop_s *dyna_loop_uv(dyna_loop_t *loop);

/* The descriptor to watch for reading. It never changes, and is the loop's: do not read or close it. */
DYNA_API int dyna_loop_fd(const dyna_loop_t *loop);

/* The milliseconds after which a step is due even if the descriptor stays quiet: 0 for now, -1 for never. */
DYNA_API int dyna_loop_timeout(dyna_loop_t *loop);

/* Does the work that is due, callbacks included, without waiting. A step too many is harmless, and one from
 * inside a callback of this loop does nothing. */
DYNA_API void dyna_loop_step(dyna_loop_t *loop);

/* Runs the loop until the clients that were closed or drained are gone, and frees it with its descriptor.
 * While a client is still open, or inside a callback, it gives DYNA_E_MISUSE and the loop stays as it was.
 * NULL is ignored. */
DYNA_API dyna_code_t dyna_loop_free(dyna_loop_t *loop);

DYNA_END_DECLS
