/* The client: connections, credentials and the retry loop, on one libuv loop. */
#pragma once

#include <dynaloop/call.h>
#include <dynaloop/telemetry.h>

DYNA_BEGIN_DECLS

struct uv_loop_s;
struct dyna_credentials; /* credentials.h */
struct dyna_tls;         /* tls.h */
struct dyna_transport;   /* transport.h */

/* A switch whose default comes from the environment or the profile. */
typedef enum { DYNA_DEFAULT = 0, DYNA_ON, DYNA_OFF } dyna_switch_t;

typedef enum {
    DYNA_RETRY_DEFAULT = 0, /* AWS_RETRY_MODE, the profile, else standard */
    DYNA_RETRY_STANDARD,
    DYNA_RETRY_ADAPTIVE /* standard, and once throttled the client limits its own rate */
} dyna_retry_mode_t;

typedef enum {
    DYNA_ACCOUNT_HOSTS_DEFAULT = 0, /* AWS_ACCOUNT_ID_ENDPOINT_MODE, the profile, else preferred */
    DYNA_ACCOUNT_HOSTS_PREFERRED,
    DYNA_ACCOUNT_HOSTS_DISABLED,
    DYNA_ACCOUNT_HOSTS_REQUIRED
} dyna_account_hosts_t;

/* Turns off a time limit whose 0 means the default. */
#define DYNA_NO_TIMEOUT UINT32_MAX

/* Zero is the default of every member. Strings and keys are copied. */
typedef struct dyna_client_opts {
    /* Where. What is not given comes from the environment, then the profile. */
    const char *region;
    const char *endpoint;         /* a URL; plain HTTP takes an explicit http:// */
    const char *streams_endpoint; /* default: `endpoint`, if that is given here */
    const char *profile;
    const char *proxy;    /* an http:// URL; "" for none; default: HTTPS_PROXY or HTTP_PROXY */
    const char *no_proxy; /* default: NO_PROXY */
    dyna_switch_t fips, dual_stack;
    dyna_account_hosts_t account_hosts;
    bool ignore_environment; /* read no variable and no profile file */

    /* Who. Fixed keys, else `credentials`, else the AWS chain. */
    const char *access_key_id, *secret_access_key, *session_token;
    struct dyna_credentials *credentials; /* shareable between clients; the client takes a reference */

    /* Connections. */
    const char *ca_bundle;          /* a PEM file in place of the system's roots; default: AWS_CA_BUNDLE */
    struct dyna_tls *tls;           /* shareable between clients; the client takes a reference */
    uint32_t max_connections;       /* for each host, opened on demand; default 128 */
    uint32_t warm_connections;      /* opened when the loop first runs, and kept open */
    uint32_t max_queued;            /* calls beyond `max_connections` before DYNA_E_BUSY; default 16,384 */
    size_t max_queued_bytes;        /* the same for the memory of calls above 4 KB; default 128 MB */
    uint32_t connect_timeout_ms;    /* for each address, TLS included; default 3,100 */
    uint32_t idle_timeout_ms;       /* default 45,000 */
    uint32_t max_connection_age_ms; /* default 300,000 */
    size_t max_cached_bytes;        /* freed memory kept for reuse; default 256 MB, trimmed when unused */

    /* Retries. */
    uint32_t max_attempts;       /* the first included; default: AWS_MAX_ATTEMPTS, the profile, else 4 */
    uint32_t attempt_timeout_ms; /* from writing a request to its reply's last byte; default 30,000 */
    /* For each request of a call that has no `timeout_ms`, queueing and retries included. Default: 20,000
     * more than `attempt_timeout_ms`, and at least 50,000. */
    uint32_t request_timeout_ms;
    uint32_t retry_base_ms;    /* the first backoff's ceiling; default 25 */
    uint32_t throttle_base_ms; /* the same after throttling; default 1,000 */
    uint32_t retry_quota;      /* tokens; a retry costs 14, or 5 if throttled; default 500 */
    /* A get or query that is unanswered for this long is sent a second time, for at most 5 % of them.
     * Default: learnt from the operation's recent latency. DYNA_NO_TIMEOUT: never. */
    uint32_t hedge_after_ms;
    bool repeatable_writes; /* as if every put, update, delete and modify had `.repeatable` (write.h) */
    dyna_retry_mode_t retry_mode;
    dyna_switch_t correct_clock_skew; /* on unless AWS_DISABLE_CLOCK_SKEW_CORRECTION */
    bool skip_crc32;                  /* for an emulator that sends a wrong checksum */

    /* Sending less. */
    bool compress;      /* asks for gzip replies, and compresses requests of 10 KB and more */
    bool coalesce_gets; /* gets that start in one turn of the loop share BatchGetItem requests */
    size_t cache_bytes; /* the size of a cache for gets that set `max_age_ms`; default: none */

    /* Page tokens are encrypted with the first key and opened with any. Each has at least 32 bytes. */
    const dyna_bytes_t *token_keys;
    size_t token_key_count;
    /* Without keys: makes page tokens all the same, which their holders can read and forge. With keys: still
     * opens such tokens. */
    bool plain_tokens;

    /* Maps a declared table name to the deployed one whenever a table is opened by its declaration, on the
     * opening thread. NULL or "" keeps the name; any other answer must stay valid as long as the table. */
    const char *(*table_name)(const char *declared, void *ctx);
    void *table_name_ctx;

    dyna_logger_t log;
    dyna_hooks_t hooks;

    /* For tests: milliseconds since 1970, for signatures and expiry; called on any thread that calls verbs.
     */
    int64_t (*clock)(void *ctx);
    void *clock_ctx;
    /* In place of the connection pool. The client opens it, and closes it if that succeeded. */
    struct dyna_transport *transport;
    /* Sees each attempt as it is written, on the client's loop; an error fails it. `head` holds the signature
     * and any session token. dyna_recorder_attach sets these. */
    dyna_code_t (*tap)(dyna_str_t operation, dyna_str_t head, dyna_str_t body, void *ctx);
    void *tap_ctx;
} dyna_client_opts_t;

typedef void (*dyna_close_cb)(void *ctx);

/* Makes a client on `loop`, from that loop's thread, without touching the network. With `loop == NULL` the
 * client runs a loop on a thread of its own and takes calls from any thread. `opts` may be NULL. After a
 * failure the caller's loop may have handles to close: run it before uv_loop_close. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_client_new(dyna_client_t **client, struct uv_loop_s *loop,
                                                   const dyna_client_opts_t *opts);

/* Refuses new calls, ends every call with DYNA_E_CLOSED, frees the client, then calls `done` (may be NULL).
 * On the caller's loop all this happens as the loop runs. If the client owns its loop, this blocks until it
 * is over, except inside a callback. It may cut short a drain that has not called back (if the client owns
 * its loop, from one of its callbacks); apart from that, do not use the client after it. NULL is ignored. */
DYNA_API void dyna_client_close(dyna_client_t *client, dyna_close_cb done, void *ctx);

/* Like dyna_client_close, but first lets calls finish, for at most `timeout_ms` (0: no limit). Meanwhile
 * only the library's callbacks may start calls, so that work of several steps can complete. */
DYNA_API void dyna_client_drain(dyna_client_t *client, uint32_t timeout_ms, dyna_close_cb done, void *ctx);

DYNA_END_DECLS
