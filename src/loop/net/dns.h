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

typedef struct dyna_lookup dyna_lookup_t;
struct dyna_lookup {
    dyna_net_context_t *site;
    const char *host;
    uint16_t port;
    /* Ends a wait. `failure` is 0 if there are addresses to try, be they old ones, else libuv's code. */
    void (*on_answer)(dyna_lookup_t *lookup, int failure);

    dyna_addresses_t addresses;
    uint64_t checked_at;
    bool literal, running, closed;
    dyna_alarm_t patience; /* set during a wait */
    uv_getaddrinfo_t request;
};

/* `host` outlives the look-up. */
void dyna_lookup_init(dyna_lookup_t *lookup, dyna_net_context_t *site, const char *host, uint16_t port,
                      void (*on_answer)(dyna_lookup_t *lookup, int failure));

/* Whether `addresses` can be used now. If not, `on_answer` is called later, once for all who asked. */
bool dyna_lookup_ready(dyna_lookup_t *lookup);

/* Puts an address that worked first, for as long as this answer lasts. */
void dyna_lookup_prefer(dyna_lookup_t *lookup, const dyna_address_t *address);

/* How a resolver answers, once, and never from inside the question. */
void dyna_lookup_answer(dyna_lookup_t *lookup, int failure, const struct addrinfo *answer);

/* No more `on_answer`. A look-up that is running holds the site until it ends. */
void dyna_lookup_close(dyna_lookup_t *lookup);
