/* What every call shares: its options, its handle, and the start of its result.
 *
 * A verb returns DYNA_OK and calls back later on the client's loop, never from inside the call, and ends
 * exactly once; or it returns an error, with details in dyna_last_error(), and never calls back. Arguments
 * are encoded before it returns. A result is borrowed until its callback returns (see dyna_retain). Verbs
 * are called on the loop's thread, or on any thread if the client owns its loop. */
#pragma once

#include <dynaloop/memory.h>

DYNA_BEGIN_DECLS

typedef struct dyna_client dyna_client_t;

/* Names a call. A plain value that owns nothing; zeroed, or once the call has ended, it names none. */
typedef struct {
    uint64_t client;
    uint32_t slot, generation;
} dyna_op_t;

/* The `.call` member of every verb's options. */
typedef struct {
    /* Covers queueing, credentials and retries; per page on a paged read. 0: each request has the client's
     * `request_timeout_ms`. DYNA_NO_TIMEOUT: none. */
    uint32_t timeout_ms;
    uint32_t max_attempts; /* for each request, the first included. 0: the client's */
    dyna_op_t *op;         /* receives the call's handle before the verb returns */
    void *trace;           /* handed to the telemetry hooks as the parent of the call's spans */
    dyna_op_t parent;      /* set by dyna_run_call */
} dyna_call_opts_t;

/* What a paged callback wants next. Ignored on the last page. */
typedef enum {
    DYNA_CONTINUE = 0,
    DYNA_STOP, /* one more callback follows, empty, with `last` set */
    DYNA_PAUSE /* nothing more until dyna_resume(page->op), a cancel or a close */
} dyna_flow_t;

/* The first members of every result. `error` is NULL on success; `memory` is the library's. */
#define DYNA_RESULT_HEAD                                                                                     \
    const dyna_error_t *error;                                                                               \
    dyna_arena_t *memory

/* The first members of every page. Exactly one callback of a read has `last` set, however the read ends. */
#define DYNA_PAGE_HEAD                                                                                       \
    DYNA_RESULT_HEAD;                                                                                        \
    dyna_op_t op;                                                                                            \
    bool last

/* Any result, and the whole result of a call that only succeeds or fails. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
} dyna_status_t;

/* Any page. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_PAGE_HEAD;
} dyna_page_head_t;

/* Ends the call with DYNA_E_CANCELLED, soon and never from inside this function, unless it ends first.
 * Same thread rule as the verbs; harmless after the call has ended or its client has closed. */
DYNA_API void dyna_cancel(dyna_op_t op);

/* Continues a read that returned DYNA_PAUSE. Same rules as dyna_cancel. */
DYNA_API void dyna_resume(dyna_op_t op);

DYNA_END_DECLS

#include <dynaloop/internal/call.h>
