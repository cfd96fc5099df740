/* The transport over real sockets: DNS, TLS, HTTP/1.1, proxies and a keep-alive pool for each origin. */
#pragma once

#include "core/pool.h"
#include "loop/alarm.h"

#include <dynaloop/telemetry.h>
#include <dynaloop/transport.h>

struct dyna_dns;

/* Zero is the default, as in dyna_client_opts_t. Strings are copied. */
typedef struct {
    dyna_pool_t *pool;     /* for buffers; outlives the transport */
    struct dyna_tls *tls;  /* a reference is taken; NULL: made on first need from `ca_bundle` */
    const char *ca_bundle; /* NULL: the system's roots */
    const char *https_proxy, *http_proxy, *no_proxy; /* NULL: none */
    uint32_t max_connections, connect_timeout_ms, idle_timeout_ms, max_connection_age_ms;
    size_t max_reply; /* default DYNA_MAX_REPLY */
    /* For limits on how long the network may take. They outlive the transport. NULL: the transport's own,
     * which count the time that the loop stands still. */
    dyna_alarms_t *limits;
    dyna_logger_t log;
    void (*on_connection)(int change, void *ctx); /* +1 when one opens, -1 when it closes; may be NULL */
    /* For tests: in place of the system's resolver (see dns.h), and of its clock, in milliseconds. */
    void (*resolve)(struct dyna_dns *dns, const char *host, uint16_t port, void *ctx);
    uint64_t (*clock)(void *ctx);
    void *ctx;
} dyna_net_opts_t;

/* A transport that is not yet open. If its `open` fails, it has freed itself. An exchange has no time limit
 * here once it is written; connecting has one, and host.h says what follows its failure. */
dyna_code_t dyna_net_new(const dyna_net_opts_t *opts, dyna_transport_t **transport);

/* Opens `count` connections to `origin` (copied) and keeps that many open. They do not keep the loop alive.
 */
void dyna_net_warm(dyna_transport_t *transport, const dyna_origin_t *origin, uint32_t count);
