/* Finds the connections of a host that have gone silent: open as far as TCP knows, but carrying nothing.
 *
 * A connection that is opening or busy is in one of three states:
 *   on time  Its socket has had an event within its patience, which the sender of its exchange sets.
 *   overdue  It has not. Either the connection is dead or the service is slow, and only another request
 *            can tell.
 *   silent   It no longer counts against `max_connections`, and its sender may send the request again.
 *            It stays open, because its reply may yet come.
 *
 * Overdue connections become silent all together once a later request has been answered on time. Until then
 * only one does every half second, and the request that takes its place is the probe. A slow service
 * therefore gets two more requests a second at most. Connections that are opening are judged in the same way
 * by later ones that opened, since a server that is slow at handshakes may still answer quickly. */
#include "loop/net/host.h"

enum { CHECK_MS = 100, PROBE_MS = 500, OPENING_PATIENCE_MS = 1000 };

/* 0 if it is never overdue. A host that has yet to answer gets no extra connections, so that it fails fast.
 */
static uint32_t patience_of(const dyna_host_t *host, const dyna_connection_t *connection) {
    if (connection->exchange) return connection->exchange->patience_ms;
    return host->has_answered ? OPENING_PATIENCE_MS : 0;
}

static bool can_be_resent(const dyna_connection_t *connection) {
    return connection->exchange && connection->exchange->on_silent;
}

/* The next connection to declare silent, or NULL. A request that can be resent makes the best probe. */
static dyna_connection_t *find_silent(dyna_host_t *host, uint64_t now) {
    dyna_connection_t *probe = NULL;
    for (dyna_link_t *link = host->working.next; link != &host->working; link = link->next) {
        dyna_connection_t *connection = dyna_connection_at(link);
        uint32_t patience = patience_of(host, connection);
        if (!patience || now - connection->quiet_since < patience) continue;
        uint64_t on_time = connection->opened ? host->answered_on_time : host->opened_on_time;
        if (on_time >= connection->quiet_since + patience / 2) return connection;
        if (!probe || (can_be_resent(connection) && !can_be_resent(probe))) probe = connection;
    }
    if (!probe || now < host->next_probe) return NULL;
    host->next_probe = now + PROBE_MS;
    return probe;
}

static void declare_silent(dyna_host_t *host, dyna_connection_t *connection, uint64_t now) {
    assert(!connection->silent);
    uint64_t quiet_ms = now - connection->quiet_since;
    dyna_net_context_log(host->context, host->silent ? DYNA_LOG_DEBUG : DYNA_LOG_INFO, "connection.silent",
                         "a connection to %s has been silent for %llu ms", host->route.label,
                         (unsigned long long)quiet_ms);
    connection->silent = true;
    host->silent++;
    host->silent_opening += !connection->opened;
    dyna_unlink(&connection->link);
    dyna_list_append(&host->set_aside, &connection->link);
    /* Whatever cut this connection off has probably done the same to those that have been idle as long. */
    if (connection->opened) dyna_host_close_idle(host, connection->quiet_since);
    dyna_host_serve_soon(host);
    if (can_be_resent(connection)) connection->exchange->on_silent(connection->exchange);
}

static void check(dyna_alarm_t *alarm) {
    dyna_host_t *host = DYNA_CONTAINER(alarm, dyna_host_t, silence_alarm);
    uint64_t now = dyna_alarms_now(host->context->opts.limits);
    for (dyna_link_t *link = host->working.next; link != &host->working; link = link->next)
        if (dyna_connection_has_stirred(dyna_connection_at(link)))
            dyna_connection_at(link)->quiet_since = now;
    /* Each search starts afresh, because a sender that is told may cancel any exchange. */
    for (dyna_connection_t *connection; (connection = find_silent(host, now));)
        declare_silent(host, connection, now);
    if (!dyna_list_empty(&host->working)) dyna_alarm_set(host->context->opts.limits, alarm, CHECK_MS, check);
}

void dyna_silence_watch(dyna_host_t *host, dyna_connection_t *connection) {
    assert(!connection->silent);
    dyna_alarms_t *limits = host->context->opts.limits;
    connection->quiet_since = dyna_alarms_now(limits);
    connection->stirred = false;
    dyna_list_append(&host->working, &connection->link);
    if (!dyna_alarm_is_set(&host->silence_alarm))
        dyna_alarm_set(limits, &host->silence_alarm, CHECK_MS, check);
}

void dyna_silence_note_open(dyna_host_t *host, const dyna_connection_t *connection) {
    uint64_t quiet_ms = dyna_alarms_now(host->context->opts.limits) - connection->quiet_since;
    if (quiet_ms < OPENING_PATIENCE_MS && connection->quiet_since > host->opened_on_time)
        host->opened_on_time = connection->quiet_since;
}

void dyna_silence_note_reply(dyna_host_t *host, const dyna_connection_t *connection) {
    host->has_answered = true;
    host->replied_at = dyna_alarms_now(host->context->opts.limits);
    bool on_time = host->replied_at - connection->quiet_since < connection->exchange->patience_ms;
    if (on_time && connection->quiet_since > host->answered_on_time)
        host->answered_on_time = connection->quiet_since;
}

void dyna_silence_end(dyna_host_t *host, dyna_connection_t *connection) {
    assert(connection->silent && host->silent > 0);
    connection->silent = false;
    host->silent--;
    host->silent_opening -= !connection->opened;
}
