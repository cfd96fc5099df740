/* The one retry loop: a request body goes in, and a parsed reply or an error comes out. It takes care of
 * credentials, signing, backoff, the quota, CRC32, service errors, `maybe_applied` and telemetry. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"
#include "loop/task.h"

#include <dynaloop/transport.h>

/* Whether a request is sent again after an attempt that went unanswered, and so may have been applied or may
 * yet be. One that provably was not applied is always sent again. After an unanswered attempt of any write, a
 * failed condition, cancelled transaction or conflict becomes DYNA_E_OUTCOME_UNKNOWN. */
typedef enum {
    DYNA_EFFECT_READ = 0,
    /* It is not, and ends with DYNA_E_OUTCOME_UNKNOWN. This is the default for writes. */
    DYNA_EFFECT_ONCE_ONLY_WRITE,
    /* It is, while the service is sure to remember the ClientRequestToken in its body. */
    DYNA_EFFECT_TOKEN_WRITE,
    /* It is, because the caller accepts that either attempt may undo what another wrote between them. */
    DYNA_EFFECT_REPEATABLE_WRITE
} dyna_effect_t;

/* It is borrowed during `on_reply`, and so are its JSON nodes. Their strings, and all else in `arena`, live
 * as long as a reference to that arena. */
typedef struct {
    dyna_fault_t *fault; /* NULL on success; the handler may reword it */
    bool repeated;       /* an earlier attempt of this write went unanswered, and may have been applied */
    bool has_json;       /* always on success; with a fault, if the service sent a JSON object */
    dyna_node_t json;    /* the body's object */
    dyna_str_t body;
    dyna_str_t request_id, date;
    uint64_t retry_after_ms; /* with a fault: how long the service asks to be left alone, or 0 */
    dyna_arena_t *arena;     /* set if `has_json` */
} dyna_reply_t;

/* What remains of a deadline. */
typedef struct {
    uint64_t ms;       /* UINT64_MAX if there is no deadline */
    uint32_t limit_ms; /* the whole of it */
    bool is_own;       /* it is the call's `timeout_ms`, not the client's `request_timeout_ms` */
} dyna_time_left_t;

typedef struct dyna_request dyna_request_t;
struct dyna_request {
    /* The state machine sets these between dyna_request_init and dyna_request_send, and may change them
     * between sends. The strings stay alive as long as the request. */
    dyna_str_t operation; /* such as "GetItem" */
    dyna_str_t table;     /* name or ARN, for errors, telemetry and account hosts; may be unset */
    dyna_buf_t body;
    dyna_effect_t effect;
    bool streams; /* goes to DynamoDB Streams */
    bool urgent;  /* waits neither for the rate limiter nor behind a full pool; for a few small requests */
    bool may_be_empty; /* a success without a body reads as {} */
    /* The state machine retries by itself. Only a corrected clock or renewed credentials lead to another
     * attempt here. Any other failure keeps its code and `transient`, and has `maybe_applied` if it went
     * unanswered. */
    bool caller_retries;
    /* If set, it gets dyna_client_uptime_ms just before each attempt is written, which can be long after the
     * send. */
    uint64_t *written_ms;
    /* For a request that serves other tasks than its own: the longest that any of them will wait for it. */
    dyna_time_left_t (*time_left)(const dyna_request_t *request);
    dyna_arena_t *arena; /* where the reply's strings go, such as the task's; NULL: a new one each reply */
    /* Called once for each send, never from inside it. It may send again, free the request or end the task.
     */
    void (*on_reply)(dyna_request_t *request, const dyna_reply_t *reply);

    dyna_task_t *task;
    struct dyna_flight *flight; /* the retry loop's state while the request is under way, else NULL */
};

/* Prepares a zeroed request that a state machine embeds or allocates. Any thread that may call verbs. */
void dyna_request_init(dyna_request_t *request, dyna_task_t *task, dyna_str_t operation,
                       void (*on_reply)(dyna_request_t *request, const dyna_reply_t *reply));

/* Sends the body of a request that is not under way. After an error (out of memory, also while the body was
 * written) `on_reply` is not called and the last error is set. For the loop's thread, like dropping one. */
DYNA_MUST_USE dyna_code_t dyna_request_send(dyna_request_t *request);

/* Drops a request that is under way, without `on_reply`; otherwise does nothing. */
void dyna_request_drop(dyna_request_t *request);

/* Drops it and frees its body. Every request, also one that is still zeroed, may be freed in `dispose`. */
void dyna_request_free(dyna_request_t *request);
