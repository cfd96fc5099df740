/* Resolves a host's name on libuv's thread pool, and orders and caches its addresses. */
#include "loop/net/dns.h"

#include "core/list.h"

#include <stdio.h>

enum {
    CACHE_MS = 5000,
    WAIT_WITH_OLD_ANSWER_MS = 500,
};

void dyna_dns_init(dyna_dns_t *dns, dyna_net_context_t *context, const char *host, uint16_t port,
                   void (*on_answer)(dyna_dns_t *dns, int failure)) {
    *dns = (dyna_dns_t){.context = context, .host = host, .port = port, .on_answer = on_answer};
    dyna_address_t *first = &dns->addresses.items[0];
    dns->literal = uv_ip4_addr(host, port, &first->v4) == 0 || uv_ip6_addr(host, port, &first->v6) == 0;
    dns->addresses.count = dns->literal;
}

static const struct addrinfo *next_of_family(const struct addrinfo *entry, int family) {
    while (entry && entry->ai_family != family) entry = entry->ai_next;
    return entry;
}

/* Alternates the families, so that one without a route costs a single timeout. */
static void collect(dyna_addresses_t *addresses, const struct addrinfo *answer) {
    static const int families[2] = {AF_INET, AF_INET6};
    const struct addrinfo *next[2] = {next_of_family(answer, AF_INET), next_of_family(answer, AF_INET6)};
    if (!next[0] && !next[1]) return;
    *addresses = (dyna_addresses_t){0};
    for (int turn = next[1] == answer; (next[0] || next[1]) && addresses->count < DYNA_MAX_ADDRESSES;
         turn = !turn) {
        if (!next[turn]) continue;
        memcpy(&addresses->items[addresses->count++], next[turn]->ai_addr, next[turn]->ai_addrlen);
        next[turn] = next_of_family(next[turn]->ai_next, families[turn]);
    }
}

static void end_wait(dyna_dns_t *dns, int failure) {
    dns->checked_at = dyna_net_context_now(dns->context);
    dyna_alarm_stop(dns->context->opts.limits, &dns->wait_limit);
    if (failure && dns->addresses.count)
        dyna_net_context_log(dns->context, DYNA_LOG_WARNING, "dns.stale",
                             "cannot resolve %s (%s); using its last known addresses", dns->host,
                             uv_strerror(failure));
    dns->on_answer(dns, dns->addresses.count ? 0 : failure);
}

void dyna_dns_answer(dyna_dns_t *dns, int failure, const struct addrinfo *answer) {
    dns->running = false;
    if (!failure) collect(&dns->addresses, answer);
    if (!failure && (!answer || !dns->addresses.count)) failure = UV_EAI_NODATA;
    if (!dns->closed) end_wait(dns, failure);
    dyna_net_context_release(dns->context);
}

static void on_resolved(uv_getaddrinfo_t *request, int failure, struct addrinfo *answer) {
    dyna_dns_answer(DYNA_CONTAINER(request, dyna_dns_t, request), failure, answer);
    uv_freeaddrinfo(answer);
}

static void on_wait_limit(dyna_alarm_t *alarm) {
    dyna_dns_t *dns = DYNA_CONTAINER(alarm, dyna_dns_t, wait_limit);
    end_wait(dns, dns->running ? UV_ETIMEDOUT : UV_EAI_FAIL);
}

static void start(dyna_dns_t *dns) {
    assert(!dns->running && !dns->literal);
    dyna_net_context_t *context = dns->context;
    if (context->opts.resolve) {
        context->opts.resolve(dns, dns->host, dns->port, context->opts.ctx);
    } else {
        char port[8];
        snprintf(port, sizeof port, "%u", dns->port);
        const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
        if (uv_getaddrinfo(context->loop, &dns->request, on_resolved, dns->host, port, &hints)) return;
    }
    dns->running = true;
    dyna_net_context_hold(context);
}

bool dyna_dns_ready(dyna_dns_t *dns) {
    assert(!dns->closed);
    dyna_net_context_t *context = dns->context;
    if (dns->literal) return true;
    if (dyna_alarm_is_set(&dns->wait_limit)) return false;
    if (dns->addresses.count && dyna_net_context_now(context) - dns->checked_at < CACHE_MS) return true;
    if (!dns->running) start(dns);
    uint32_t wait_limit = dns->running ? context->opts.connect_timeout_ms : 0;
    if (dns->addresses.count && wait_limit > WAIT_WITH_OLD_ANSWER_MS) wait_limit = WAIT_WITH_OLD_ANSWER_MS;
    dyna_alarm_set(context->opts.limits, &dns->wait_limit, wait_limit, on_wait_limit);
    return false;
}

void dyna_dns_prefer(dyna_dns_t *dns, const dyna_address_t *address) {
    dyna_address_t *items = dns->addresses.items;
    for (unsigned i = 1; i < dns->addresses.count; i++) {
        if (memcmp(&items[i].v6, &address->v6, sizeof address->v6) != 0) continue;
        items[i] = items[0];
        items[0] = *address;
        return;
    }
}

void dyna_dns_close(dyna_dns_t *dns) {
    dns->closed = true;
    dyna_alarm_stop(dns->context->opts.limits, &dns->wait_limit);
    if (dns->running && !dns->context->opts.resolve) uv_cancel((uv_req_t *)&dns->request);
}
