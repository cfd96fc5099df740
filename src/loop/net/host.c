/* The connection pool of one origin. An exchange waits in the queue, then has a connection, then is done; it
 * may fail or be cancelled at either stage. */
#include "loop/net/host.h"

#include "core/aws/retry.h"

enum {
    /* In busy traffic the loop has just looked at every socket. After a longer gap in the traffic, or longer
     * idleness, a connection is checked before use, because the loop may not have been running. */
    TRUSTED_GAP_MS = 1,
    TRUSTED_IDLE_MS = 100,
    SWEEP_MS = 1000,
    SPARE_PLACES = 4,
    /* If a whole pool were replaced at once, its handshakes would compete and all end late. */
    REPLACEMENTS_AT_ONCE = 16,
    HANDSHAKES_BEFORE_WAITING = 4,
    FIRST_RECONNECT_DELAY_MS = 25,
    LONGEST_RECONNECT_DELAY_MS = 1000,
    FIRST_WARM_DELAY_MS = 250,
    LONGEST_WARM_DELAY_MS = 30000,
};

/* What an exchange's `state` holds. */
typedef struct DYNA_MAY_ALIAS {
    dyna_link_t link; /* while it waits */
    dyna_host_t *host;
    dyna_connection_t *connection; /* once it has one */
} exchange_state_t;

_Static_assert(sizeof(exchange_state_t) <= sizeof(((dyna_exchange_t *)0)->state),
               "an exchange has room for the state of the pool");

static exchange_state_t *state_of(dyna_exchange_t *exchange) { return (exchange_state_t *)exchange->state; }

static dyna_exchange_t *first_exchange(dyna_link_t *queue) {
    return DYNA_CONTAINER(queue->next, dyna_exchange_t, state);
}

static void serve(dyna_host_t *host);

static bool is_unreachable(const dyna_host_t *host) { return host->obstacle.error.code != DYNA_OK; }

static void set_alarm(dyna_host_t *host, dyna_alarm_t *alarm, uint64_t delay_ms,
                      void (*on_due)(dyna_alarm_t *)) {
    if (!dyna_alarm_is_set(alarm)) dyna_alarm_set(&host->context->alarms, alarm, delay_ms, on_due);
}

static void on_serve_alarm(dyna_alarm_t *alarm) { serve(DYNA_CONTAINER(alarm, dyna_host_t, serve_alarm)); }

void dyna_host_serve_soon(dyna_host_t *host) { set_alarm(host, &host->serve_alarm, 0, on_serve_alarm); }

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

static bool is_urgent(const dyna_host_t *host, dyna_link_t *link) {
    return link != &host->queue && DYNA_CONTAINER(link, dyna_exchange_t, state)->urgent;
}

/* Urgent exchanges stand first, then those that have waited elsewhere already, then the rest. */
static void join_queue(dyna_host_t *host, dyna_exchange_t *exchange, bool has_waited) {
    dyna_link_t *next = has_waited || exchange->urgent ? host->queue.next : &host->queue;
    while (is_urgent(host, next)) next = next->next;
    *state_of(exchange) = (exchange_state_t){.host = host};
    exchange->obstacle = &host->obstacle.error;
    dyna_list_append(next, &state_of(exchange)->link);
    host->queued++;
}

/* How many connections beyond `max_connections` the queue's urgent exchanges may have. */
static size_t spare_places(const dyna_host_t *host) {
    return is_urgent(host, host->queue.next) ? SPARE_PLACES : 0;
}

static void leave_queue(dyna_host_t *host, dyna_exchange_t *exchange) {
    assert(host->queued > 0 && dyna_linked(&state_of(exchange)->link));
    exchange->obstacle = NULL;
    dyna_unlink(&state_of(exchange)->link);
    host->queued--;
}

static void finish(dyna_host_t *host, dyna_exchange_t *exchange, const dyna_error_t *failure,
                   const dyna_http_reply_t *reply) {
    *state_of(exchange) = (exchange_state_t){0};
    exchange->on_done(exchange, failure, reply);
    dyna_net_context_exchange_ended(host->context);
}

/* Fails the exchanges that are queued now. Their callbacks may cancel others, and queue new ones. */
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
    const dyna_net_opts_t *opts = &host->context->opts;
    if (opts->on_connection) opts->on_connection(change, opts->ctx);
}

static void drop(dyna_host_t *host, dyna_connection_t *connection) {
    assert(connection->opened ? host->open > 0 : host->opening > 0);
    if (connection->silent) dyna_silence_end(host, connection);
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
    return now - connection->idle_since >= host->context->opts.idle_timeout_ms ||
           now - connection->opened_at >= connection->lifetime_ms;
}

static void retire(dyna_host_t *host, dyna_connection_t *connection) {
    dyna_net_context_log(host->context, DYNA_LOG_DEBUG, "connection.retired", "retired a connection to %s",
                         host->route.label);
    drop(host, connection);
}

void dyna_host_close_idle(dyna_host_t *host, uint64_t since) {
    while (!dyna_list_empty(&host->idle) && dyna_connection_at(host->idle.prev)->ready_at <= since)
        retire(host, dyna_connection_at(host->idle.prev));
}

static void sweep_idle(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, sweep_alarm);
    uint64_t now = dyna_net_context_now(host->context);
    for (dyna_link_t *link = host->idle.next, *next; link != &host->idle; link = next) {
        next = link->next;
        dyna_connection_t *connection = dyna_connection_at(link);
        if (is_due_to_retire(host, connection, now))
            retire(host, connection);
        else if (now - connection->idle_since >= SWEEP_MS)
            dyna_tls_shrink(&connection->tls);
    }
    if (!dyna_list_empty(&host->idle)) set_alarm(host, alarm, SWEEP_MS, sweep_idle);
}

/* The connections that count against `max_connections`. As many again may be silent. */
static size_t places_taken(const dyna_host_t *host) {
    size_t most = host->context->opts.max_connections;
    return host->open + host->opening - (host->silent < most ? host->silent : most);
}

/* Keeps a connection that has opened or answered, unless the pool is over its bound. It can be when a silent
 * connection has answered after all, or after an urgent exchange. */
static void make_idle(dyna_host_t *host, dyna_connection_t *connection) {
    assert(connection->opened && !connection->exchange);
    if (connection->silent) dyna_silence_end(host, connection);
    if (places_taken(host) > host->context->opts.max_connections + spare_places(host)) {
        drop(host, connection);
        return;
    }
    connection->ready_at = dyna_alarms_now(host->context->opts.limits);
    connection->idle_since = host->polled_at = dyna_net_context_now(host->context);
    dyna_unlink(&connection->link);
    dyna_list_prepend(&host->idle, &connection->link);
    set_alarm(host, &host->sweep_alarm, SWEEP_MS, sweep_idle);
}

static bool is_alive(dyna_host_t *host, dyna_connection_t *connection, uint64_t now) {
    if (now - host->polled_at > TRUSTED_GAP_MS || now - connection->idle_since > TRUSTED_IDLE_MS)
        return dyna_connection_check(connection);
    host->polled_at = now;
    return true;
}

/* A request that cannot be resent is not risked on a connection that is under suspicion. */
static bool is_too_risky(const dyna_host_t *host, const dyna_connection_t *connection,
                         const dyna_exchange_t *exchange) {
    return connection->ready_at <= host->suspected_at && !exchange->on_silent;
}

/* An idle connection that is fit for the exchange, or NULL. */
static dyna_connection_t *find_idle(dyna_host_t *host, const dyna_exchange_t *exchange) {
    while (!dyna_list_empty(&host->idle)) {
        dyna_connection_t *connection = dyna_connection_at(host->idle.next);
        uint64_t now = dyna_net_context_now(host->context);
        if (is_due_to_retire(host, connection, now) || is_too_risky(host, connection, exchange))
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
    dyna_silence_watch(host, connection);
    *state_of(exchange) = (exchange_state_t){.host = host, .connection = connection};
    dyna_connection_send(connection, exchange, head);
    return DYNA_OK;
}

static void on_reconnect_alarm(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, reconnect_alarm);
    host->may_reconnect = true;
    serve(host);
}

static uint32_t doubled(uint32_t delay_ms, uint32_t longest_ms) {
    return delay_ms < longest_ms / 2 ? 2 * delay_ms : longest_ms;
}

/* The wait is between half the delay and all of it, so that many clients do not come back together. */
static void reconnect_later(dyna_host_t *host) {
    if (dyna_alarm_is_set(&host->reconnect_alarm)) return;
    uint32_t half = host->reconnect_delay_ms / 2;
    set_alarm(host, &host->reconnect_alarm, half + dyna_backoff(&host->random, half, half, 0),
              on_reconnect_alarm);
    host->reconnect_delay_ms = doubled(host->reconnect_delay_ms, LONGEST_RECONNECT_DELAY_MS);
}

static void on_cannot_open(dyna_host_t *host, const dyna_error_t *why) {
    if (!is_unreachable(host) || strcmp(why->message, host->obstacle.message) != 0)
        dyna_net_context_log(host->context, DYNA_LOG_WARNING, "connection.failed", "%s", why->message);
    if (!is_unreachable(host)) {
        host->reconnect_delay_ms = FIRST_RECONNECT_DELAY_MS;
        host->warm_delay_ms = doubled(host->warm_delay_ms, LONGEST_WARM_DELAY_MS);
    }
    warm_later(host);
    dyna_fault_copy(&host->obstacle, why);
    if (host->open || (host->has_answered && why->transient)) {
        reconnect_later(host);
        return;
    }
    /* No new connection may replace this one, or none would ever be the last. */
    host->may_reconnect = false;
    dyna_alarm_stop(&host->context->alarms, &host->reconnect_alarm);
    if (host->opening) return;
    host->obstacle.error.code = DYNA_OK;
    fail_queue(host, why);
}

static void on_open(dyna_connection_t *connection) {
    dyna_host_t *host = connection->owner;
    host->opening--;
    dyna_silence_note_open(host, connection);
    host->silent_opening -= connection->silent;
    host->open++;
    host->obstacle.error.code = DYNA_OK;
    dyna_alarm_stop(&host->context->alarms, &host->reconnect_alarm);
    host->warm_delay_ms = FIRST_WARM_DELAY_MS;
    connection->opened = true;
    connection->opened_at = dyna_net_context_now(host->context);
    /* Lifetimes differ by up to an eighth, so that connections opened together do not all retire together. */
    uint32_t max_age = host->context->opts.max_connection_age_ms;
    connection->lifetime_ms = max_age - max_age / 1024 * (host->serial++ * 79 % 128);
    dyna_dns_prefer(&host->dns, &connection->addresses.items[connection->address]);
    count_connection(host, +1);
    dyna_net_context_log(
        host->context, DYNA_LOG_DEBUG, "connection.opened", "connected to %s%s", host->route.label,
        connection->tls.ssl && dyna_tls_resumed(&connection->tls) ? ", resuming a TLS session" : "");
    make_idle(host, connection);
    serve(host);
}

static void on_reply(dyna_connection_t *connection, const dyna_http_reply_t *reply, bool reusable) {
    dyna_host_t *host = connection->owner;
    dyna_exchange_t *exchange = connection->exchange;
    dyna_silence_note_reply(host, connection);
    if (connection->ready_at < host->suspected_at) host->suspected_at = 0;
    connection->exchange = NULL;
    connection->has_answered = true;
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
    /* The connection died in the pool, and the server has not had the request, so another one can carry it.
     */
    bool unsent = exchange && !exchange->sent && connection->has_answered && why->code == DYNA_E_NETWORK;
    drop(host, connection);
    if (unsent)
        join_queue(host, exchange, true);
    else if (exchange)
        finish(host, exchange, why, NULL);
    if (!opened) on_cannot_open(host, why);
    if (host->queued) dyna_host_serve_soon(host);
}

static const dyna_connection_events_t events = {on_open, on_reply, on_lost};

static size_t count_urgent(const dyna_host_t *host) {
    size_t count = 0;
    for (dyna_link_t *link = host->queue.next; is_urgent(host, link); link = link->next) count++;
    return count;
}

static bool needs_connection(const dyna_host_t *host) {
    size_t taken = places_taken(host);
    size_t most = host->context->opts.max_connections;
    size_t coming = host->opening - host->silent_opening;
    if (taken >= most + spare_places(host) || (is_unreachable(host) && !host->may_reconnect)) return false;
    if (host->silent && coming >= REPLACEMENTS_AT_ONCE) return false;
    if (taken >= most) return coming < count_urgent(host);
    return coming < host->queued || (host->may_warm && taken < host->warm);
}

/* If each exchange that arrives during a pause of the service began a handshake, the handshakes would make
 * the pause longer. So a pool grows in rounds, and between them its open connections shorten the queue. A
 * round opens all that the queue then needs, so a burst is not held up. After silence or a failure
 * the handshakes may never end, and other limits apply. */
static bool awaits_handshakes(const dyna_host_t *host) {
    bool healthy = host->open && !host->silent && !is_unreachable(host);
    return healthy && host->opening >= HANDSHAKES_BEFORE_WAITING && !is_urgent(host, host->queue.next);
}

static void open_connections(dyna_host_t *host) {
    if (!needs_connection(host) || awaits_handshakes(host)) return;
    bool has_tls = !host->route.origin.tls || dyna_tls_setup_ready(&host->tls_setup);
    if (!dyna_dns_ready(&host->dns) || !has_tls) return;
    while (needs_connection(host)) {
        /* The next try does not wait for this one to fail, which takes seconds if the host drops packets. */
        host->may_reconnect = false;
        if (is_unreachable(host) && host->has_answered) reconnect_later(host);
        dyna_connection_t *connection =
            dyna_connection_new(host->context, &host->route, &host->dns.addresses, &events, host);
        if (!connection) {
            dyna_fault_t fault;
            on_cannot_open(host, dyna_fault_copy(&fault, dyna_last_error()));
            return;
        }
        host->opening++;
        dyna_silence_watch(host, connection);
    }
}

static void on_answer(dyna_dns_t *dns, int failure) {
    dyna_host_t *host = DYNA_CONTAINER(dns, dyna_host_t, dns);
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

static void on_tls_setup(dyna_tls_setup_t *setup, const dyna_error_t *failure) {
    dyna_host_t *host = DYNA_CONTAINER(setup, dyna_host_t, tls_setup);
    dyna_fault_t fault; /* a callback may start another setup */
    if (failure)
        on_cannot_open(host, dyna_fault_copy(&fault, failure));
    else
        serve(host);
}

/* Gives idle connections to queued exchanges, and opens more connections if they are needed. */
static void serve(dyna_host_t *host) {
    for (dyna_connection_t *connection;
         host->queued && (connection = find_idle(host, first_exchange(&host->queue)));) {
        dyna_exchange_t *exchange = first_exchange(&host->queue);
        leave_queue(host, exchange);
        if (start(host, connection, exchange) == DYNA_OK) continue;
        dyna_fault_t fault;
        finish(host, exchange, dyna_fault_copy(&fault, dyna_last_error()), NULL);
    }
    open_connections(host);
}

/* A request has gone unanswered for `waited_ms`. If no other has been answered meanwhile, the whole pool may
 * be dead. The first reply on any of its connections lifts the suspicion. */
static void suspect_idle(dyna_host_t *host, uint32_t waited_ms) {
    uint64_t now = dyna_alarms_now(host->context->opts.limits);
    if (now - host->replied_at >= waited_ms) host->suspected_at = now;
}

/* A sender with a short time limit gives up before its connection can be found silent. If that told the pool
 * nothing, each of its tries would take the next dead connection. */
static void suspect_if_late(dyna_host_t *host, const dyna_connection_t *connection) {
    uint32_t late_ms = connection->exchange->patience_ms / 4;
    uint64_t quiet_ms = dyna_alarms_now(host->context->opts.limits) - connection->quiet_since;
    if (late_ms && quiet_ms >= late_ms) suspect_idle(host, late_ms);
}

dyna_code_t dyna_host_send(dyna_host_t *host, dyna_exchange_t *exchange) {
    if (exchange->repeats_after_ms) suspect_idle(host, exchange->repeats_after_ms);
    dyna_connection_t *connection = host->queued ? NULL : find_idle(host, exchange);
    if (connection) {
        DYNA_TRY(start(host, connection, exchange));
    } else {
        join_queue(host, exchange, exchange->repeats_after_ms > 0);
        if (needs_connection(host)) dyna_host_serve_soon(host);
    }
    dyna_net_context_exchange_began(host->context);
    return DYNA_OK;
}

void dyna_host_cancel(dyna_exchange_t *exchange) {
    exchange_state_t *state = state_of(exchange);
    dyna_host_t *host = state->host;
    if (!host) return;
    /* HTTP/1.1 has no way to take a request back but to hang up. */
    if (state->connection) {
        suspect_if_late(host, state->connection);
        drop(host, state->connection);
    } else {
        leave_queue(host, exchange);
    }
    *state = (exchange_state_t){0};
    dyna_net_context_exchange_ended(host->context);
    if (host->queued) dyna_host_serve_soon(host);
}

void dyna_host_warm(dyna_host_t *host, size_t count) {
    host->warm = count;
    host->may_warm = true;
    dyna_host_serve_soon(host);
}

dyna_code_t dyna_host_new(dyna_host_t **host, dyna_net_context_t *context, const dyna_origin_t *origin) {
    dyna_host_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_host_t){.context = context, .warm_delay_ms = FIRST_WARM_DELAY_MS, .random = uv_hrtime()};
    dyna_code_t code = dyna_route_init(&made->route, origin, &context->opts);
    if (code != DYNA_OK) {
        dyna_free(made);
        return code;
    }
    dyna_list_init(&made->queue);
    dyna_list_init(&made->idle);
    dyna_list_init(&made->working);
    dyna_list_init(&made->set_aside);
    dyna_dns_init(&made->dns, context, made->route.host, made->route.port, on_answer);
    made->tls_setup.context = context;
    made->tls_setup.on_done = on_tls_setup;
    *host = made;
    return DYNA_OK;
}

void dyna_host_close(dyna_host_t *host) {
    assert(!host->queued);
    host->warm = 0;
    dyna_link_t *lists[] = {&host->idle, &host->working, &host->set_aside};
    for (size_t i = 0; i < DYNA_COUNT(lists); i++)
        while (!dyna_list_empty(lists[i])) drop(host, dyna_connection_at(lists[i]->next));
    dyna_alarm_stop(host->context->opts.limits, &host->silence_alarm);
    dyna_alarm_t *alarms[] = {&host->serve_alarm, &host->sweep_alarm, &host->reconnect_alarm,
                              &host->warm_alarm};
    for (size_t i = 0; i < DYNA_COUNT(alarms); i++) dyna_alarm_stop(&host->context->alarms, alarms[i]);
    host->tls_setup.on_done = NULL;
    dyna_dns_close(&host->dns);
}

void dyna_host_free(dyna_host_t *host) {
    assert(!host->open && !host->opening);
    dyna_route_free(&host->route);
    dyna_free(host);
}
