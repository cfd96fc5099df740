/* The socket transport on a loop of its own, with exchanges that remember how they ended. */
#pragma once

#include "core/list.h"
#include "loop/net/dns.h"
#include "support/mock_http.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    uv_loop_t loop;
    dyna_pool_t *pool;
    dyna_transport_t *net;
    int open, opened, ended;
    bool closed;
    uint64_t clock_ahead_ms;
    char log[4096]; /* event names */

    /* What every name resolves to: ports of 127.0.0.1, up to the first 0. */
    uint16_t ports[4];
    int lookups, lookup_failure;
    bool lookups_hang;
    dyna_dns_t *dns;
    uv_timer_t resolver;
} rig_t;

typedef struct call call_t;
struct call {
    dyna_exchange_t exchange;
    dyna_origin_t origin;
    rig_t *rig;
    bool refuse_head;
    void (*then)(call_t *call); /* runs inside on_done, before the reply is read */
    int order;                  /* among the rig's endings, from 1; 0 while it runs */
    dyna_fault_t fault;
    int status;
    size_t body_len;
    uint64_t body_hash;
    char body[256], request_id[128];
};

static inline uint64_t hash_of(dyna_str_t text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < text.len; i++) hash = hash * 31 + (unsigned char)text.ptr[i];
    return hash;
}

/* Text in which a misplaced byte shows; free it. */
static inline char *random_text(size_t len) {
    char *text = calloc(1, len + 1);
    uint64_t state = test_random();
    for (size_t i = 0; i < len; i++)
        text[i] = (char)('a' + ((state = state * 6364136223846793005U + 1) >> 60));
    return text;
}

static inline void rig_answer_lookup(uv_timer_t *timer) {
    rig_t *rig = DYNA_CONTAINER(timer, rig_t, resolver);
    struct sockaddr_in addresses[DYNA_COUNT(rig->ports)];
    struct addrinfo entries[DYNA_COUNT(rig->ports)];
    for (size_t i = 0; i < DYNA_COUNT(rig->ports) && rig->ports[i]; i++) {
        uv_ip4_addr("127.0.0.1", rig->ports[i], &addresses[i]);
        entries[i] = (struct addrinfo){.ai_family = AF_INET,
                                       .ai_addr = (struct sockaddr *)&addresses[i],
                                       .ai_addrlen = sizeof *addresses};
        if (i > 0) entries[i - 1].ai_next = &entries[i];
    }
    dyna_dns_answer(rig->dns, rig->lookup_failure, rig->ports[0] ? entries : NULL);
}

static inline void rig_resolve(dyna_dns_t *dns, const char *host, uint16_t port, void *ctx) {
    rig_t *rig = ctx;
    (void)host, (void)port;
    rig->lookups++;
    rig->dns = dns;
    if (!rig->lookups_hang) uv_timer_start(&rig->resolver, rig_answer_lookup, 1, 0);
}

static inline uint64_t rig_clock(void *ctx) { return uv_hrtime() / 1000000 + ((rig_t *)ctx)->clock_ahead_ms; }

static inline void rig_count(int change, void *ctx) {
    rig_t *rig = ctx;
    rig->open += change;
    rig->opened += change > 0;
}

static inline void rig_log(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    rig_t *rig = ctx;
    (void)level;
    size_t len = strlen(rig->log);
    snprintf(rig->log + len, sizeof rig->log - len, "%s: %s\n", event, message);
}

/* False if memory ran out. */
static inline bool rig_try_start(rig_t *rig, dyna_net_opts_t opts) {
    *rig = (rig_t){.pool = dyna_pool_new(256 << 20)};
    opts.pool = rig->pool;
    opts.on_connection = rig_count;
    opts.resolve = rig_resolve;
    opts.clock = rig_clock;
    opts.log = (dyna_logger_t){rig_log, DYNA_LOG_DEBUG, rig};
    opts.ctx = rig;
    if (!opts.connect_timeout_ms) opts.connect_timeout_ms = 30000;
    if (!rig->pool || dyna_net_new(&opts, &rig->net) != DYNA_OK) {
        dyna_pool_close(rig->pool);
        return false;
    }
    REQUIRE(uv_loop_init(&rig->loop) == 0);
    uv_timer_init(&rig->loop, &rig->resolver);
    REQUIRE_OK(rig->net->open(rig->net, &rig->loop));
    return true;
}

static inline void rig_start(rig_t *rig, dyna_net_opts_t opts) { REQUIRE(rig_try_start(rig, opts)); }

static inline void rig_on_closed(void *ctx) { ((rig_t *)ctx)->closed = true; }

static inline void rig_close(rig_t *rig) {
    rig->net->close(rig->net, rig_on_closed, rig);
    rig->net = NULL;
}

/* Returns when no exchange is left, since nothing else keeps the loop alive. */
static inline void rig_run(rig_t *rig) { uv_run(&rig->loop, UV_RUN_DEFAULT); }

static inline void rig_stop(rig_t *rig) {
    if (rig->net) rig_close(rig);
    rig_run(rig);
    uv_close((uv_handle_t *)&rig->resolver, NULL);
    rig_run(rig);
    REQUIRE(rig->closed && rig->open == 0);
    REQUIRE(uv_loop_close(&rig->loop) == 0);
    dyna_pool_close(rig->pool);
}

static inline void rig_nothing(uv_timer_t *timer) { (void)timer; }

static inline void rig_run_for(rig_t *rig, uint64_t ms) {
    uv_timer_t timer;
    uv_timer_init(&rig->loop, &timer);
    uv_timer_start(&timer, rig_nothing, ms, 0);
    while (uv_is_active((uv_handle_t *)&timer)) uv_run(&rig->loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_run(&rig->loop, UV_RUN_NOWAIT);
}

/* Runs the loop until the condition holds, for at most 20 seconds. */
#define RUN_UNTIL(rig, condition)                                                                            \
    for (time_t give_up = time(NULL) + 20; !(condition); rig_run_for(rig, 1))                                \
    REQUIRE_MSG(time(NULL) < give_up, "never true: %s", #condition)

/* The same with the loop at a standstill, as in a frozen process. */
#define WAIT_UNTIL(condition)                                                                                \
    for (time_t give_up = time(NULL) + 20; !(condition); uv_sleep(1))                                        \
    REQUIRE_MSG(time(NULL) < give_up, "never true: %s", #condition)

static inline dyna_code_t call_on_ready(dyna_exchange_t *exchange, dyna_str_t *head) {
    call_t *call = DYNA_CONTAINER(exchange, call_t, exchange);
    if (call->refuse_head) return dyna_fail(DYNA_E_CREDENTIALS, "cannot sign");
    static _Thread_local char text[512];
    snprintf(text, sizeof text, "POST /path HTTP/1.1\r\nHost: %s\r\nContent-Length: %zu\r\n\r\n",
             exchange->origin->authority, exchange->body.len);
    *head = dyna_s(text);
    return DYNA_OK;
}

static inline void call_on_done(dyna_exchange_t *exchange, const dyna_error_t *failure,
                                const dyna_http_reply_t *reply) {
    call_t *call = DYNA_CONTAINER(exchange, call_t, exchange);
    REQUIRE(call->order == 0 && !failure != !reply);
    call->order = ++call->rig->ended;
    if (call->then) call->then(call);
    if (!reply) {
        dyna_fault_copy(&call->fault, failure);
        return;
    }
    volatile char last_padding = reply->body.ptr[reply->body.len + DYNA_REPLY_PADDING - 1];
    (void)last_padding;
    call->status = reply->status;
    call->body_len = reply->body.len;
    call->body_hash = hash_of(reply->body);
    dyna_fault_text(call->body, sizeof call->body, reply->body);
    dyna_fault_text(call->request_id, sizeof call->request_id, reply->request_id);
}

static inline dyna_origin_t origin_at(const char *host, uint16_t port, bool tls) {
    dyna_origin_t origin = {.port = port, .tls = tls};
    snprintf(origin.host, sizeof origin.host, "%s", host);
    snprintf(origin.authority, sizeof origin.authority, "%s:%u", host, port);
    return origin;
}

static inline dyna_origin_t origin_of(const mock_http_t *mock) {
    return origin_at("127.0.0.1", mock_http_port(mock), strncmp(mock_http_url(mock), "https", 5) == 0);
}

static inline void call_init(call_t *call, rig_t *rig, dyna_origin_t origin, const char *body) {
    *call = (call_t){.rig = rig, .origin = origin};
    call->exchange = (dyna_exchange_t){
        .origin = &call->origin, .body = dyna_s(body), .on_ready = call_on_ready, .on_done = call_on_done};
}

static inline dyna_code_t call_send(call_t *call) {
    dyna_code_t code = call->rig->net->send(call->rig->net, &call->exchange);
    REQUIRE(call->order == 0);
    return code;
}

static inline void call_start(call_t *call, rig_t *rig, dyna_origin_t origin, const char *body) {
    call_init(call, rig, origin, body);
    REQUIRE_OK(call_send(call));
}

static inline const dyna_error_t *call_error(const call_t *call) {
    REQUIRE(call->order > 0);
    return call->status ? NULL : &call->fault.error;
}

/* One whole exchange; gives its error. */
static inline const dyna_error_t *call_run(call_t *call, rig_t *rig, dyna_origin_t origin, const char *body) {
    call_start(call, rig, origin, body);
    rig_run(rig);
    return call_error(call);
}

/* A rig and a server, plain or with TLS. */
static inline mock_http_t *rig_start_with_server(rig_t *rig, dyna_net_opts_t opts, bool tls) {
    if (tls) opts.ca_bundle = mock_http_ca_bundle();
    rig_start(rig, opts);
    return mock_http_start(&(mock_opts_t){.cert = tls ? MOCK_CERT_GOOD : MOCK_PLAIN});
}
