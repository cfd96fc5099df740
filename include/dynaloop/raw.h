/* Any operation, as JSON in and JSON out, with signing, retries and error mapping. */
#pragma once

#include <dynaloop/future.h>

DYNA_BEGIN_DECLS

typedef struct {
    dyna_call_opts_t call;
    /* Without this, an operation that may write is not sent again after an attempt went unanswered, and ends
     * with DYNA_E_OUTCOME_UNKNOWN. Set it on a write that is harmless to repeat. A transaction with a
     * ClientRequestToken needs no option: it is resent while that token holds, and never after. */
    bool repeatable;
} dyna_raw_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    dyna_str_t body; /* the reply's JSON, also beside an error of the service; else unset */
    dyna_str_t request_id;
} dyna_raw_result_t;

typedef void (*dyna_raw_cb)(const dyna_raw_result_t *result, void *ctx);

/* Sends `json` (copied; empty means {}) as `operation`, such as "DescribeLimits". The four operations of
 * DynamoDB Streams and SearchVectors go to their own hosts. A verb: see call.h. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_send_raw(dyna_client_t *client, const char *operation,
                                                 dyna_str_t json, const dyna_raw_opts_t *opts,
                                                 dyna_raw_cb callback, void *ctx);

/* dyna_raw_future_t, dyna_raw_await and dyna_raw_future_free. */
DYNA_DEFINE_FUTURE(dyna_raw, dyna_raw_result_t)

/* The future twin of dyna_send_raw. */
DYNA_API DYNA_MUST_USE dyna_raw_future_t dyna_send_raw_future(dyna_client_t *client, const char *operation,
                                                              dyna_str_t json, const dyna_raw_opts_t *opts);

DYNA_END_DECLS
