/* How an origin is reached: directly, or through an HTTP proxy. No I/O. */
#pragma once

#include "core/buf.h"
#include "loop/net/net.h"

typedef struct {
    dyna_origin_t origin;
    bool proxied;
    char host[256]; /* what to connect to: the proxy, else the origin */
    uint16_t port;
    char target[272];        /* the origin's host and port */
    char label[576];         /* for messages: the target, and the proxy if there is one */
    dyna_buf_t proxy_header; /* the Proxy-Authorization line, or empty */
} dyna_route_t;

/* A proxy URL that applies but cannot be used is DYNA_E_CONFIG. After a failure there is nothing to free. */
dyna_code_t dyna_route_init(dyna_route_t *route, const dyna_origin_t *origin, const dyna_net_opts_t *opts);

/* Wipes the proxy's password. */
void dyna_route_free(dyna_route_t *route);

/* Appends the request that opens a tunnel. */
void dyna_route_connect_request(const dyna_route_t *route, dyna_buf_t *out);

/* Appends a request's head as this route needs it: a proxy without a tunnel takes the whole URL. */
void dyna_route_head(const dyna_route_t *route, dyna_str_t head, dyna_buf_t *out);

/* Whether a NO_PROXY list names the origin: `*`, a host or domain with an optional port, or an address with
 * an optional prefix length. */
bool dyna_no_proxy_matches(const char *list, const dyna_origin_t *origin);
