/* Resolves a host's name on libuv's thread pool, and orders and caches its addresses. */
#include "loop/net/dns.h"

#include "core/list.h"

#include <stdio.h>

enum {
    CACHE_MS = 5000,
    WAIT_WITH_OLD_ANSWER_MS = 500,
};

void dyna_lookup_init(dyna_lookup_t *lookup, dyna_net_context_t *context, const char *host, uint16_t port,
                      void (*on_answer)(dyna_lookup_t *lookup, int failure)) {
    *lookup = (dyna_lookup_t){.context = context, .host = host, .port = port, .on_answer = on_answer};
    dyna_address_t *first = &lookup->addresses.items[0];
    lookup->literal = uv_ip4_addr(host, port, &first->v4) == 0 || uv_ip6_addr(host, port, &first->v6) == 0;
    lookup->addresses.count = lookup->literal;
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

static void end_wait(dyna_lookup_t *lookup, int failure) {
    lookup->checked_at = dyna_net_context_now(lookup->context);
    dyna_alarm_stop(lookup->context->opts.limits, &lookup->wait_limit);
    if (failure && lookup->addresses.count)
        dyna_net_context_log(lookup->context, DYNA_LOG_WARNING, "dns.stale",
                             "cannot resolve %s (%s); using its last known addresses", lookup->host,
                             uv_strerror(failure));
    lookup->on_answer(lookup, lookup->addresses.count ? 0 : failure);
}

void dyna_lookup_answer(dyna_lookup_t *lookup, int failure, const struct addrinfo *answer) {
    lookup->running = false;
    if (!failure) collect(&lookup->addresses, answer);
    if (!failure && (!answer || !lookup->addresses.count)) failure = UV_EAI_NODATA;
    if (!lookup->closed) end_wait(lookup, failure);
    dyna_net_context_release(lookup->context);
}

static void on_resolved(uv_getaddrinfo_t *request, int failure, struct addrinfo *answer) {
    dyna_lookup_answer(DYNA_CONTAINER(request, dyna_lookup_t, request), failure, answer);
    uv_freeaddrinfo(answer);
}

static void on_wait_limit(dyna_alarm_t *alarm) {
    dyna_lookup_t *lookup = DYNA_CONTAINER(alarm, dyna_lookup_t, wait_limit);
    end_wait(lookup, lookup->running ? UV_ETIMEDOUT : UV_EAI_FAIL);
}

static void start(dyna_lookup_t *lookup) {
    assert(!lookup->running && !lookup->literal);
    dyna_net_context_t *context = lookup->context;
    if (context->opts.resolve) {
        context->opts.resolve(lookup, lookup->host, lookup->port, context->opts.ctx);
    } else {
        char port[8];
        snprintf(port, sizeof port, "%u", lookup->port);
        const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
        if (uv_getaddrinfo(context->loop, &lookup->request, on_resolved, lookup->host, port, &hints)) return;
    }
    lookup->running = true;
    dyna_net_context_hold(context);
}

bool dyna_lookup_ready(dyna_lookup_t *lookup) {
    assert(!lookup->closed);
    dyna_net_context_t *context = lookup->context;
    if (lookup->literal) return true;
    if (dyna_alarm_is_set(&lookup->wait_limit)) return false;
    if (lookup->addresses.count && dyna_net_context_now(context) - lookup->checked_at < CACHE_MS) return true;
    if (!lookup->running) start(lookup);
    uint32_t wait_limit = lookup->running ? context->opts.connect_timeout_ms : 0;
    if (lookup->addresses.count && wait_limit > WAIT_WITH_OLD_ANSWER_MS) wait_limit = WAIT_WITH_OLD_ANSWER_MS;
    dyna_alarm_set(context->opts.limits, &lookup->wait_limit, wait_limit, on_wait_limit);
    return false;
}

void dyna_lookup_prefer(dyna_lookup_t *lookup, const dyna_address_t *address) {
    dyna_address_t *items = lookup->addresses.items;
    for (unsigned i = 1; i < lookup->addresses.count; i++) {
        if (memcmp(&items[i].v6, &address->v6, sizeof address->v6) != 0) continue;
        items[i] = items[0];
        items[0] = *address;
        return;
    }
}

void dyna_lookup_close(dyna_lookup_t *lookup) {
    lookup->closed = true;
    dyna_alarm_stop(lookup->context->opts.limits, &lookup->wait_limit);
    if (lookup->running && !lookup->context->opts.resolve) uv_cancel((uv_req_t *)&lookup->request);
}
