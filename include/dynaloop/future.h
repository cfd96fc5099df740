/* Futures: the second face of every verb. A typed future wraps a dyna_future_t in its member `base`.
 *
 * On the caller's loop, awaiting runs that loop, so it belongs on that loop's thread and outside its
 * callbacks. If the client owns its loop, any other thread may await. Awaiting inside a callback of the
 * client gives a result with DYNA_E_MISUSE and leaves the future as it was. One thread at a time uses a
 * future; it stays valid after its client has closed. */
#pragma once

#include <dynaloop/call.h>

DYNA_BEGIN_DECLS

typedef struct dyna_future dyna_future_t;

/* Waits for the result, which is valid until the future is freed. Never NULL. */
DYNA_API DYNA_MUST_USE const void *dyna_future_await(dyna_future_t *future);

/* For a paged read: gives up the previous page and waits for the next. NULL after the one with `last` set. */
DYNA_API DYNA_MUST_USE const void *dyna_future_next(dyna_future_t *future);

/* Whether the result, or a page not yet taken, is there. Does not run the loop. */
DYNA_API bool dyna_future_ready(dyna_future_t *future);

/* Waits until all `count` futures are ready: DYNA_OK, DYNA_E_TIMEOUT after `timeout_ms` (0: no limit), or
 * DYNA_E_MISUSE. The calls go on after a timeout. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_future_wait_all(dyna_future_t *const *futures, size_t count,
                                                        uint32_t timeout_ms);

/* dyna_future_wait_all for one future. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_future_wait(dyna_future_t *future, uint32_t timeout_ms);

/* dyna_cancel for the future's call. */
DYNA_API void dyna_future_cancel(dyna_future_t *future);

/* Frees the future and its result. A call in flight runs to its end unseen; a paged read stops. NULL is
 * ignored. */
DYNA_API void dyna_future_free(dyna_future_t *future);

DYNA_END_DECLS

#include <dynaloop/internal/future.h>
