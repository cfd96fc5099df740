/* The addresses of one host: one look-up at a time, cached for seconds, and the last good answer kept. */
#pragma once

#include "loop/net/context.h"
#include "loop/net/socket.h"

enum { DYNA_MAX_ADDRESSES = 16 };

/* In the order to try them. */
typedef struct {
    dyna_address_t items[DYNA_MAX_ADDRESSES];
    unsigned count;
} dyna_addresses_t;

/* Two things go on independently. The resolver is `running` from a question until its answer. The owner waits
 * while `wait_limit` is set, until that answer or the time limit; a late answer is still kept. */
typedef struct dyna_dns dyna_dns_t;
struct dyna_dns {
    dyna_net_context_t *context;
    const char *host;
    uint16_t port;
    /* Ends a wait. `failure` is 0 if there are addresses to try, even old ones, and otherwise libuv's code.
     */
    void (*on_answer)(dyna_dns_t *dns, int failure);

    dyna_addresses_t addresses;
    uint64_t checked_at;
    bool literal; /* the host is an address, and needs no resolver */
    bool running, closed;
    dyna_alarm_t wait_limit; /* set during a wait */
    uv_getaddrinfo_t request;
};

/* `host` outlives the look-up. */
void dyna_dns_init(dyna_dns_t *dns, dyna_net_context_t *context, const char *host, uint16_t port,
                   void (*on_answer)(dyna_dns_t *dns, int failure));

/* Whether `addresses` can be used now. If not, `on_answer` is called later, once for all who asked. */
bool dyna_dns_ready(dyna_dns_t *dns);

/* Puts an address that worked first, for as long as this answer lasts. */
void dyna_dns_prefer(dyna_dns_t *dns, const dyna_address_t *address);

/* A resolver calls this once for each question, and never from inside the question. */
void dyna_dns_answer(dyna_dns_t *dns, int failure, const struct addrinfo *answer);

/* No `on_answer` follows this. A look-up that is running holds the context until it ends. */
void dyna_dns_close(dyna_dns_t *dns);
