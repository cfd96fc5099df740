#include "loop/net/host.h"

enum {
    /* In busy traffic the loop has just looked at every socket. After a longer gap in the traffic, or longer
     * idleness, a connection is checked before use, because the loop may not have been running. */
    TRUSTED_GAP_MS = 1,
    TRUSTED_IDLE_MS = 100,
    SWEEP_MS = 1000,
    HOLD_BACK_MS = 250,
    FIRST_WARM_DELAY_MS = 250,
    LONGEST_WARM_DELAY_MS = 30000,
};

/* What an exchange's `state` holds. */
typedef struct DYNA_MAY_ALIAS {
    dyna_link_t link; /* while it waits */
    dyna_host_t *host;
    dyna_connection_t *connection; /* once it has one */
} place_t;

_Static_assert(sizeof(place_t) <= sizeof(((dyna_exchange_t *)0)->state),
               "an exchange has room for its place");

static place_t *place_of(dyna_exchange_t *exchange) { return (place_t *)exchange->state; }

static dyna_exchange_t *first_exchange(dyna_link_t *queue) {
    return DYNA_CONTAINER(queue->next, dyna_exchange_t, state);
}

static dyna_connection_t *connection_at(dyna_link_t *link) {
    return DYNA_CONTAINER(link, dyna_connection_t, link);
}

static void serve(dyna_host_t *host);

static void set_alarm(dyna_host_t *host, dyna_alarm_t *alarm, uint64_t delay_ms,
                      void (*ring)(dyna_alarm_t *)) {
    if (!dyna_alarm_is_set(alarm)) dyna_alarm_set(&host->site->alarms, alarm, delay_ms, ring);
}

static void on_serve_alarm(dyna_alarm_t *alarm) { serve(DYNA_CONTAINER(alarm, dyna_host_t, serve_alarm)); }

/* For where no exchange may end: inside `send` and `cancel`. */
static void serve_soon(dyna_host_t *host) { set_alarm(host, &host->serve_alarm, 0, on_serve_alarm); }

static void on_warm_alarm(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, warm_alarm);
    host->may_warm = true;
    serve(host);
}

static void warm_later(dyna_host_t *host) {
    host->may_warm = false;
    if (host->warm) set_alarm(host, &host->warm_alarm, host->warm_delay_ms, on_warm_alarm);
}

/* Exchanges. */

static void leave_queue(dyna_host_t *host, dyna_exchange_t *exchange) {
    dyna_unlink(&place_of(exchange)->link);
    host->queued--;
}

static void finish(dyna_host_t *host, dyna_exchange_t *exchange, const dyna_error_t *failure,
                   const dyna_http_reply_t *reply) {
    *place_of(exchange) = (place_t){0};
    exchange->on_done(exchange, failure, reply);
    dyna_net_context_exchange_ended(host->site);
}

/* Ends those that wait now. Their callbacks may cancel others, and queue new ones. */
static void fail_queue(dyna_host_t *host, const dyna_error_t *failure) {
    if (!host->queued) return;
    dyna_link_t failing;
    dyna_list_append(&host->queue, &failing);
    dyna_unlink(&host->queue);
    dyna_list_init(&host->queue);
    while (!dyna_list_empty(&failing)) {
        dyna_exchange_t *exchange = first_exchange(&failing);
        leave_queue(host, exchange);
        finish(host, exchange, failure, NULL);
    }
}

/* Connections. */

static void count_connection(const dyna_host_t *host, int change) {
    const dyna_net_opts_t *opts = &host->site->opts;
    if (opts->on_connection) opts->on_connection(change, opts->ctx);
}

static void drop(dyna_host_t *host, dyna_connection_t *connection) {
    dyna_unlink(&connection->link);
    if (connection->opened) {
        host->open--;
        count_connection(host, -1);
    } else {
        host->opening--;
    }
    dyna_connection_close(connection);
    warm_later(host);
}

static bool is_due_to_retire(const dyna_host_t *host, const dyna_connection_t *connection, uint64_t now) {
    return now - connection->idle_since >= host->site->opts.idle_timeout_ms ||
           now - connection->opened_at >= connection->lifetime_ms;
}

static void retire(dyna_host_t *host, dyna_connection_t *connection) {
    dyna_net_context_log(host->site, DYNA_LOG_DEBUG, "connection.retired", "retired a connection to %s",
                         host->route.label);
    drop(host, connection);
}

static void sweep_idle(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, sweep_alarm);
    uint64_t now = dyna_net_context_now(host->site);
    for (dyna_link_t *link = host->idle.next, *next; link != &host->idle; link = next) {
        next = link->next;
        dyna_connection_t *connection = connection_at(link);
        if (is_due_to_retire(host, connection, now))
            retire(host, connection);
        else if (now - connection->idle_since >= SWEEP_MS)
            dyna_tls_shrink(&connection->tls);
    }
    if (!dyna_list_empty(&host->idle)) set_alarm(host, alarm, SWEEP_MS, sweep_idle);
}

static void make_idle(dyna_host_t *host, dyna_connection_t *connection) {
    connection->idle_since = host->watched_at = dyna_net_context_now(host->site);
    dyna_unlink(&connection->link);
    dyna_list_prepend(&host->idle, &connection->link);
    set_alarm(host, &host->sweep_alarm, SWEEP_MS, sweep_idle);
}

static bool is_alive(dyna_host_t *host, dyna_connection_t *connection, uint64_t now) {
    if (now - host->watched_at > TRUSTED_GAP_MS || now - connection->idle_since > TRUSTED_IDLE_MS)
        return dyna_connection_check(connection);
    host->watched_at = now;
    return true;
}

/* An idle connection that is fit for a request, or NULL. */
static dyna_connection_t *find_idle(dyna_host_t *host) {
    while (!dyna_list_empty(&host->idle)) {
        dyna_connection_t *connection = connection_at(host->idle.next);
        uint64_t now = dyna_net_context_now(host->site);
        if (is_due_to_retire(host, connection, now))
            retire(host, connection);
        else if (is_alive(host, connection, now))
            return connection;
    }
    return NULL;
}

static dyna_code_t start(dyna_host_t *host, dyna_connection_t *connection, dyna_exchange_t *exchange) {
    dyna_str_t head = {0};
    DYNA_TRY(exchange->on_ready(exchange, &head));
    dyna_unlink(&connection->link);
    dyna_list_append(&host->working, &connection->link);
    *place_of(exchange) = (place_t){.host = host, .connection = connection};
    dyna_connection_send(connection, exchange, head);
    return DYNA_OK;
}

static void on_release_alarm(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, release_alarm);
    host->held_back = false;
    serve(host);
}

/* While other connections may yet serve the queue, it waits for them. Holding back new ones makes sure that,
 * if none does, a last one fails. */
static void on_cannot_open(dyna_host_t *host, const dyna_error_t *why) {
    if (!host->held_back) {
        dyna_net_context_log(host->site, DYNA_LOG_WARNING, "connection.failed", "%s", why->message);
        host->warm_delay_ms *= 2;
        if (host->warm_delay_ms > LONGEST_WARM_DELAY_MS) host->warm_delay_ms = LONGEST_WARM_DELAY_MS;
    }
    warm_later(host);
    host->held_back = host->open + host->opening > 0;
    if (host->open) set_alarm(host, &host->release_alarm, HOLD_BACK_MS, on_release_alarm);
    if (!host->held_back) fail_queue(host, why);
}

static void on_open(dyna_connection_t *connection) {
    dyna_host_t *host = connection->owner;
    host->opening--;
    host->open++;
    host->held_back = false;
    host->warm_delay_ms = FIRST_WARM_DELAY_MS;
    connection->opened = true;
    connection->opened_at = dyna_net_context_now(host->site);
    /* Lifetimes differ by up to an eighth, so that connections opened together do not all retire together. */
    uint32_t max_age = host->site->opts.max_connection_age_ms;
    connection->lifetime_ms = max_age - max_age / 1024 * (host->serial++ * 79 % 128);
    dyna_lookup_prefer(&host->lookup, &connection->addresses.items[connection->address]);
    count_connection(host, +1);
    dyna_net_context_log(
        host->site, DYNA_LOG_DEBUG, "connection.opened", "connected to %s%s", host->route.label,
        connection->tls.ssl && dyna_tls_resumed(&connection->tls) ? ", resuming a TLS session" : "");
    make_idle(host, connection);
    serve(host);
}

static void on_reply(dyna_connection_t *connection, const dyna_http_reply_t *reply, bool reusable) {
    dyna_host_t *host = connection->owner;
    dyna_exchange_t *exchange = connection->exchange;
    connection->exchange = NULL;
    if (reusable)
        make_idle(host, connection);
    else
        drop(host, connection);
    finish(host, exchange, NULL, reply);
    if (host->queued) serve(host);
}

static void on_lost(dyna_connection_t *connection, const dyna_error_t *why) {
    dyna_host_t *host = connection->owner;
    dyna_exchange_t *exchange = connection->exchange;
    bool opened = connection->opened;
    drop(host, connection);
    if (exchange) finish(host, exchange, why, NULL);
    if (!opened) on_cannot_open(host, why);
    if (host->queued) serve_soon(host);
}

static const dyna_connection_events_t events = {on_open, on_reply, on_lost};

static bool needs_connection(const dyna_host_t *host) {
    size_t all = host->open + host->opening;
    if (all >= host->site->opts.max_connections || (host->held_back && all > 0)) return false;
    return host->opening < host->queued || (host->may_warm && all < host->warm);
}

static void open_connections(dyna_host_t *host) {
    if (!needs_connection(host) || !dyna_lookup_ready(&host->lookup)) return;
    host->held_back = false;
    while (needs_connection(host)) {
        dyna_connection_t *connection =
            dyna_connection_new(host->site, &host->route, &host->lookup.addresses, &events, host);
        if (!connection) {
            dyna_fault_t fault;
            on_cannot_open(host, dyna_fault_copy(&fault, dyna_last_error()));
            return;
        }
        host->opening++;
        dyna_list_append(&host->working, &connection->link);
    }
}

static void on_answer(dyna_lookup_t *lookup, int failure) {
    dyna_host_t *host = DYNA_CONTAINER(lookup, dyna_host_t, lookup);
    if (!failure) {
        serve(host);
        return;
    }
    dyna_fault_t fault;
    dyna_fault_set(&fault, DYNA_E_NETWORK, "cannot resolve %s%s: %s", host->route.proxied ? "the proxy " : "",
                   host->route.host, uv_strerror(failure));
    fault.error.transient = true;
    on_cannot_open(host, &fault.error);
}

static void serve(dyna_host_t *host) {
    for (dyna_connection_t *connection; host->queued && (connection = find_idle(host));) {
        dyna_exchange_t *exchange = first_exchange(&host->queue);
        leave_queue(host, exchange);
        if (start(host, connection, exchange) == DYNA_OK) continue;
        dyna_fault_t fault;
        finish(host, exchange, dyna_fault_copy(&fault, dyna_last_error()), NULL);
    }
    open_connections(host);
}

dyna_code_t dyna_host_send(dyna_host_t *host, dyna_exchange_t *exchange) {
    dyna_connection_t *connection = host->queued ? NULL : find_idle(host);
    if (connection) {
        DYNA_TRY(start(host, connection, exchange));
    } else {
        *place_of(exchange) = (place_t){.host = host};
        dyna_list_append(&host->queue, &place_of(exchange)->link);
        host->queued++;
        if (needs_connection(host)) serve_soon(host);
    }
    dyna_net_context_exchange_began(host->site);
    return DYNA_OK;
}

void dyna_host_cancel(dyna_exchange_t *exchange) {
    place_t *place = place_of(exchange);
    dyna_host_t *host = place->host;
    if (!host) return;
    /* HTTP/1.1 has no way to take a request back but to hang up. */
    if (place->connection)
        drop(host, place->connection);
    else
        leave_queue(host, exchange);
    *place = (place_t){0};
    dyna_net_context_exchange_ended(host->site);
    if (host->queued) serve_soon(host);
}

void dyna_host_warm(dyna_host_t *host, size_t count) {
    host->warm = count;
    host->may_warm = true;
    serve_soon(host);
}

dyna_code_t dyna_host_new(dyna_host_t **host, dyna_net_context_t *site, const dyna_origin_t *origin) {
    dyna_host_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_host_t){.site = site, .warm_delay_ms = FIRST_WARM_DELAY_MS};
    dyna_code_t code = dyna_route_init(&made->route, origin, &site->opts);
    if (code != DYNA_OK) {
        dyna_free(made);
        return code;
    }
    dyna_list_init(&made->queue);
    dyna_list_init(&made->idle);
    dyna_list_init(&made->working);
    dyna_lookup_init(&made->lookup, site, made->route.host, made->route.port, on_answer);
    *host = made;
    return DYNA_OK;
}

void dyna_host_close(dyna_host_t *host) {
    host->warm = 0;
    while (!dyna_list_empty(&host->idle)) drop(host, connection_at(host->idle.next));
    while (!dyna_list_empty(&host->working)) drop(host, connection_at(host->working.next));
    dyna_alarm_t *alarms[] = {&host->serve_alarm, &host->sweep_alarm, &host->release_alarm,
                              &host->warm_alarm};
    for (size_t i = 0; i < DYNA_COUNT(alarms); i++) dyna_alarm_stop(&host->site->alarms, alarms[i]);
    dyna_lookup_close(&host->lookup);
}

void dyna_host_free(dyna_host_t *host) {
    dyna_route_free(&host->route);
    dyna_free(host);
}
