/* One HTTP request of a provider's, over a connection of its own, with time limits and retries. */
#pragma once

#include "loop/auth/provider.h"

typedef struct {
    const char *method;
    const dyna_origin_t *origin;
    const char *path, *subpath; /* joined; the second may be NULL */
    dyna_header_t headers[2];   /* unset ones are left out */
    dyna_str_t body;
    bool direct;                   /* never through a proxy */
    bool signed_for_sts;           /* with `fetch->keys`; the first header must be Content-Type */
    uint32_t timeout_ms, attempts; /* by default 10,000 ms for each of 3 attempts */
    /* Whether an answer other than 429 and 5xx is worth another attempt. May be NULL. */
    bool (*is_transient)(dyna_fetch_t *fetch);
} dyna_auth_http_request_t;

/* What came of it, in `fetch->http`. */
typedef struct dyna_auth_http_outcome {
    int status;      /* 0 without an answer */
    bool stalled;    /* the request went out, and time ran out */
    dyna_str_t body; /* in the fetch's arena */
    dyna_str_t error_name;
} dyna_auth_http_outcome_t;

/* Calls `then` after the last attempt, however that ended. What `request` points to lives as long as the
 * fetch. */
dyna_code_t dyna_auth_http_send(dyna_fetch_t *fetch, const dyna_auth_http_request_t *request,
                                dyna_fetch_step_t then);

/* Fails unless the answer was 200, with a message that names the host and quotes no more than an error's
 * name. */
dyna_code_t dyna_auth_http_check(dyna_fetch_t *fetch);

/* Moves what was written into the fetch's arena, and frees the buffer. */
dyna_code_t dyna_auth_http_keep(dyna_fetch_t *fetch, dyna_buf_t *buf, dyna_str_t *text);
