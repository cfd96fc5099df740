/* Implements the transport interface over sockets: it keeps a host for each origin, and hands exchanges to
 * them. */
#include "loop/net/net.h"

#include "loop/net/host.h"

#include <openssl/crypto.h>

typedef struct {
    dyna_transport_t transport;
    dyna_net_context_t context;
    dyna_host_t *hosts;
    void (*on_closed)(void *ctx);
    void *closed_ctx;
    size_t texts_size;
    char texts[]; /* the options' strings, among them the proxy's password */
} net_t;

static net_t *net_of(dyna_transport_t *transport) { return DYNA_CONTAINER(transport, net_t, transport); }

static dyna_code_t add_host(net_t *net, const dyna_origin_t *origin, dyna_host_t **host) {
    dyna_net_context_t *context = &net->context;
    if (!context->received) context->received = dyna_malloc(sizeof *context->received);
    if (!context->received) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_host_new(host, context, origin));
    (*host)->next = net->hosts;
    net->hosts = *host;
    return DYNA_OK;
}

static dyna_code_t find_host(net_t *net, const dyna_origin_t *origin, dyna_host_t **host) {
    for (*host = net->hosts; *host; *host = (*host)->next) {
        const dyna_origin_t *known = &(*host)->route.origin;
        if (known->port == origin->port && known->tls == origin->tls &&
            strcmp(known->host, origin->host) == 0)
            return DYNA_OK;
    }
    return add_host(net, origin, host);
}

static dyna_code_t net_send(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    dyna_host_t *host = NULL;
    DYNA_TRY(find_host(net_of(transport), exchange->origin, &host));
    return dyna_host_send(host, exchange);
}

static void net_cancel(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    (void)transport;
    dyna_host_cancel(exchange);
}

void dyna_net_warm(dyna_transport_t *transport, const dyna_origin_t *origin, uint32_t count) {
    net_t *net = net_of(transport);
    dyna_host_t *host = NULL;
    if (find_host(net, origin, &host) == DYNA_OK)
        dyna_host_warm(host, count);
    else
        dyna_net_context_log(&net->context, DYNA_LOG_WARNING, "connection.failed", "%s",
                             dyna_last_error()->message);
}

static void free_net(net_t *net) {
    assert(!net->context.exchanges);
    for (dyna_host_t *host = net->hosts, *next; host; host = next) {
        next = host->next;
        dyna_host_free(host);
    }
    /* Replies with credentials may have passed through here. */
    if (net->context.received)
        OPENSSL_cleanse(net->context.received->plain, sizeof net->context.received->plain);
    dyna_free(net->context.received);
    dyna_buf_free(&net->context.plain_out);
    dyna_buf_free(&net->context.encrypted_out);
    dyna_tls_free(net->context.opts.tls);
    OPENSSL_cleanse(net->texts, net->texts_size);
    dyna_free(net);
}

static void on_released(dyna_net_context_t *context) {
    net_t *net = DYNA_CONTAINER(context, net_t, context);
    void (*done)(void *ctx) = net->on_closed;
    void *ctx = net->closed_ctx;
    free_net(net);
    if (done) done(ctx);
}

static void on_timer_closed(uv_handle_t *handle) {
    dyna_net_context_release(DYNA_CONTAINER(handle, dyna_net_context_t, alarms.timer));
}

static void on_loop_ref_closed(uv_handle_t *handle) {
    dyna_net_context_release(DYNA_CONTAINER(handle, dyna_net_context_t, loop_ref));
}

static void net_close(dyna_transport_t *transport, void (*done)(void *ctx), void *ctx) {
    net_t *net = net_of(transport);
    net->on_closed = done;
    net->closed_ctx = ctx;
    for (dyna_host_t *host = net->hosts; host; host = host->next) dyna_host_close(host);
    uv_close((uv_handle_t *)&net->context.alarms.timer, on_timer_closed);
    uv_close((uv_handle_t *)&net->context.loop_ref, on_loop_ref_closed);
}

static dyna_code_t net_open(dyna_transport_t *transport, uv_loop_t *loop) {
    dyna_net_context_t *context = &net_of(transport)->context;
    int failure = uv_async_init(loop, &context->loop_ref, NULL);
    if (failure) {
        free_net(net_of(transport));
        return dyna_fail(DYNA_E_NETWORK, "cannot use the loop: %s", uv_strerror(failure));
    }
    dyna_alarms_init(&context->alarms, loop);
    context->alarms.background = true;
    if (!context->opts.limits) context->opts.limits = &context->alarms;
    uv_unref((uv_handle_t *)&context->loop_ref);
    uv_unref((uv_handle_t *)&context->alarms.timer);
    context->loop = loop;
    context->holds = 2; /* one for each handle */
    return DYNA_OK;
}

static void fill_defaults(dyna_net_opts_t *opts) {
    if (!opts->max_connections) opts->max_connections = 128;
    if (!opts->connect_timeout_ms) opts->connect_timeout_ms = 3100;
    if (!opts->idle_timeout_ms) opts->idle_timeout_ms = 45000;
    if (!opts->max_connection_age_ms) opts->max_connection_age_ms = 300000;
    if (!opts->max_reply) opts->max_reply = DYNA_MAX_REPLY;
}

dyna_code_t dyna_net_new(const dyna_net_opts_t *opts, dyna_transport_t **transport) {
    dyna_net_opts_t own = *opts;
    const char **texts[] = {&own.ca_bundle, &own.https_proxy, &own.http_proxy, &own.no_proxy};
    size_t texts_size = 0;
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) texts_size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    net_t *net = dyna_malloc(sizeof *net + texts_size);
    if (!net) return DYNA_E_NO_MEMORY;
    *net = (net_t){.transport = {net_open, net_send, net_cancel, net_close}, .texts_size = texts_size};

    char *next = net->texts;
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        if (!*texts[i]) continue;
        size_t size = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(next, *texts[i], size);
        next += size;
    }
    if (own.tls) dyna_tls_ref(own.tls);
    fill_defaults(&own);
    net->context = (dyna_net_context_t){.opts = own, .on_released = on_released};
    net->context.plain_out.pool = dyna_secret_pool(); /* session tokens pass through it */
    *transport = &net->transport;
    return DYNA_OK;
}
