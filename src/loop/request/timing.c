/* What the passing of time does to a flight. In the order in which they usually come:
 *
 *   hedge     A read that is slower than its operation has lately been gets a second attempt.
 *   silence   The transport finds a read's connection silent, and the read gets a second attempt too.
 *   timeout   An attempt that has had no reply for `attempt_timeout_ms` fails.
 *   deadline  The flight fails, in whatever state it is.
 *
 * A flight has one alarm, set for the earliest of its times, so a request that is answered in time sets and
 * stops an alarm once. */
#include "loop/request/flight.h"
#include "loop/telemetry.h"

enum {
    SHORTEST_HEDGE_DELAY_MS = 10, /* below this, the scheduler's jitter would cause hedges */
    HEDGE_COST = 20,              /* each read that could be hedged earns 1, which makes 5 % */
    HEDGES_SAVED = 50,
    CALM_AFTER_THROTTLE_MS = 5000,
    SHORTEST_PATIENCE_MS = 1000,
    MAX_PATIENCE_DOUBLINGS = 6,
};

/* Scans are not hedged because they are large, and a statement may be one. GetRecords has a quota of its own.
 */
static const struct {
    dyna_str_t name;
    bool hedged;
} operations[DYNA_TIMED_OPERATIONS - 1] = {
    {DYNA_LITERAL("GetItem"), true},
    {DYNA_LITERAL("PutItem"), false},
    {DYNA_LITERAL("Query"), true},
    {DYNA_LITERAL("UpdateItem"), false},
    {DYNA_LITERAL("DeleteItem"), false},
    {DYNA_LITERAL("BatchGetItem"), true},
    {DYNA_LITERAL("BatchWriteItem"), false},
    {DYNA_LITERAL("TransactGetItems"), true},
    {DYNA_LITERAL("TransactWriteItems"), false},
    {DYNA_LITERAL("Scan"), false},
    {DYNA_LITERAL("SearchVectors"), true},
    {DYNA_LITERAL("ExecuteStatement"), false},
    {DYNA_LITERAL("GetRecords"), false},
};

static uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint32_t longer(uint32_t a, uint32_t b) { return a > b ? a : b; }
static uint64_t now_of(const dyna_flight_t *flight) {
    return dyna_alarms_now(&flight->client->timing.limits);
}

static uint64_t after(uint64_t start, uint32_t limit_ms) {
    return limit_ms == DYNA_NO_TIMEOUT ? UINT64_MAX : start + limit_ms;
}

/* Whoever fixes the delay expects hedges from the first call on, so the budget then starts full. */
void dyna_timing_init(dyna_timing_t *timing, uv_loop_t *loop, const dyna_client_opts_t *opts) {
    dyna_alarms_init(&timing->limits, loop);
    timing->limits.background = timing->limits.skips_stalls = true;
    uv_unref((uv_handle_t *)&timing->limits.timer);
    timing->hedge_budget.capacity = HEDGES_SAVED * HEDGE_COST;
    if (opts->hedge_after_ms) timing->hedge_budget.tokens = timing->hedge_budget.capacity;
}

void dyna_timing_throttled(dyna_timing_t *timing) {
    timing->throttled_until = dyna_alarms_now(&timing->limits) + CALM_AFTER_THROTTLE_MS;
}

/* ---- Second attempts of reads ---- */

static bool may_be_repeated(const dyna_flight_t *flight) {
    uint32_t allowed = flight->request->task->call.max_attempts;
    return flight->request->effect == DYNA_EFFECT_READ &&
           (allowed ? allowed : flight->client->opts.max_attempts) > 1;
}

static uint32_t late_after_ms(const dyna_flight_t *flight) {
    return longer(2 * flight->latency->p95_ms, SHORTEST_HEDGE_DELAY_MS);
}

static uint32_t hedge_delay(const dyna_flight_t *flight) {
    if (!flight->hedged_operation) return DYNA_NO_TIMEOUT;
    if (flight->client->opts.hedge_after_ms) return flight->client->opts.hedge_after_ms;
    if (!dyna_latency_is_known(flight->latency) || !may_be_repeated(flight)) return DYNA_NO_TIMEOUT;
    return late_after_ms(flight);
}

/* If it cannot be sent, the first attempt simply goes on alone. */
static void send_beside(dyna_attempt_t *first, dyna_counter_t counter) {
    assert(first->active && first->flight->request->effect == DYNA_EFFECT_READ);
    dyna_flight_t *flight = first->flight;
    uint32_t waited_ms = (uint32_t)earlier(now_of(flight) - first->written_at, UINT32_MAX);
    if (dyna_attempt_send(flight, dyna_attempt_other(first), longer(waited_ms, 1)) == DYNA_OK)
        dyna_count(flight->client, counter, 1);
}

/* When the whole service pauses, every read is late. Each hedge then costs a connection, whose replacement's
 * handshake slows the service further and so causes more hedges. So a hedge waits for a reply on time, to a
 * request no older than this read or than the last one that was hedged.
 *
 * The first read to be written after the latest reply does not wait. Its hedge tells the transport that the
 * whole pool may be dead, which keeps writes off it. */
static bool hedge_may_help(const dyna_flight_t *flight) {
    const dyna_timing_t *timing = &flight->client->timing;
    uint64_t written_at = flight->attempts[0].written_at;
    bool service_is_quick = timing->answered_on_time >= earlier(timing->last_hedged, written_at);
    bool first_since_reply = timing->last_hedged < timing->replied_at && timing->replied_at <= written_at;
    return flight->client->opts.hedge_after_ms || service_is_quick || first_since_reply;
}

static void hedge(dyna_flight_t *flight, uint64_t now) {
    dyna_timing_t *timing = &flight->client->timing;
    flight->hedge_at = UINT64_MAX;
    if (!flight->attempts[0].active || flight->attempts[1].active || now < timing->throttled_until) return;
    uint64_t written_at = flight->attempts[0].written_at;
    if (!hedge_may_help(flight)) {
        flight->hedge_at = now + 1 + (now - written_at) / 4;
    } else if (dyna_quota_spend(&timing->hedge_budget, HEDGE_COST)) {
        if (written_at > timing->last_hedged) timing->last_hedged = written_at;
        send_beside(&flight->attempts[0], DYNA_COUNTER_HEDGES);
    }
}

/* The oldest attempt is never given up here, so a read that is only slow still ends when its reply comes. The
 * transport limits how often this happens, so it spends no quota. */
static void on_silent(dyna_exchange_t *exchange) {
    static const dyna_error_t replaced = DYNA_STATIC_ERROR(DYNA_E_TIMEOUT, "its connection has gone silent");
    dyna_attempt_t *oldest = DYNA_CONTAINER(exchange, dyna_attempt_t, exchange);
    dyna_attempt_t *other = dyna_attempt_other(oldest);
    dyna_flight_t *flight = oldest->flight;
    oldest->silent = true;
    if (dyna_task_abort_pending(flight->request->task)) return;
    if (other->active) {
        bool promising = !other->written || now_of(flight) - other->written_at < exchange->patience_ms / 2;
        if (promising) return;
        if (other->number < oldest->number) oldest = other;
        dyna_attempt_cancel(dyna_attempt_other(oldest), &replaced);
    }
    if (flight->silences < MAX_PATIENCE_DOUBLINGS) flight->silences++;
    send_beside(oldest, DYNA_COUNTER_RETRIES);
}

/* ---- Limits ---- */

static uint64_t timeout_of(const dyna_attempt_t *attempt) {
    if (!attempt->active || !attempt->written) return UINT64_MAX;
    return after(attempt->written_at, attempt->flight->client->opts.attempt_timeout_ms);
}

static void time_out(dyna_attempt_t *attempt) {
    dyna_fault_t fault;
    dyna_fault_set(&fault, DYNA_E_TIMEOUT, "%s did not answer within %u ms",
                   attempt->exchange.origin->authority, attempt->flight->client->opts.attempt_timeout_ms);
    fault.error.transient = true;
    dyna_attempt_cancel(attempt, &fault.error);
    dyna_attempt_failed(attempt, &fault);
}

static const char *awaited_by(const dyna_flight_t *flight) {
    for (size_t i = 0; i < DYNA_COUNT(flight->attempts); i++)
        if (flight->attempts[i].active && flight->attempts[i].written) return "a reply";
    if (flight->attempts[0].active || flight->attempts[1].active) return "a connection";
    if (dyna_alarm_is_set(&flight->alarm)) return "its next attempt";
    return flight->waiter.on_ready ? "credentials" : "the rate limiter";
}

/* A request that waited for a host that cannot be reached ends with that failure, which says more than a
 * timeout. */
void dyna_deadline_fault(const dyna_client_t *client, const dyna_flight_t *flight, dyna_fault_t *fault) {
    uint32_t limit_ms = client->opts.request_timeout_ms;
    const dyna_error_t *obstacle = flight ? dyna_flight_obstacle(flight) : NULL;
    if (obstacle) {
        dyna_fault_copy(fault, obstacle);
        dyna_fault_reword(fault, obstacle->code, "%s; gave up after %u ms", obstacle->message, limit_ms);
        return;
    }
    dyna_fault_set(fault, DYNA_E_TIMEOUT, "the request's deadline of %u ms passed while it awaited %s",
                   limit_ms, flight ? awaited_by(flight) : "its next attempt");
    fault->error.transient = true;
    if (flight) dyna_flight_explain(flight, fault);
}

static void miss_deadline(dyna_flight_t *flight) {
    dyna_fault_t fault;
    dyna_deadline_fault(flight->client, flight, &fault);
    dyna_attempt_cancel(&flight->attempts[0], &fault.error);
    dyna_attempt_cancel(&flight->attempts[1], &fault.error);
    dyna_flight_finish(flight, &(dyna_reply_t){.fault = &fault});
}

static void on_due(dyna_alarm_t *alarm);

static void set_alarm(dyna_flight_t *flight, uint64_t now) {
    uint64_t due = earlier(earlier(flight->deadline, flight->hedge_at),
                           earlier(timeout_of(&flight->attempts[0]), timeout_of(&flight->attempts[1])));
    if (due != UINT64_MAX)
        dyna_alarm_set(&flight->client->timing.limits, &flight->limit, due > now ? due - now : 0, on_due);
}

/* Acts on one of the flight's times. The alarm is set again first, because acting may end the flight. */
static void on_polled(dyna_alarm_t *alarm) {
    dyna_flight_t *flight = DYNA_CONTAINER(alarm, dyna_flight_t, limit);
    if (flight->client->polls == flight->polls_when_due) {
        dyna_alarm_set(&flight->client->timing.limits, alarm, 0, on_polled);
        return;
    }
    uint64_t now = now_of(flight);
    set_alarm(flight, now);
    if (flight->deadline <= now)
        miss_deadline(flight);
    else if (timeout_of(&flight->attempts[0]) <= now)
        time_out(&flight->attempts[0]);
    else if (timeout_of(&flight->attempts[1]) <= now)
        time_out(&flight->attempts[1]);
    else if (flight->hedge_at <= now)
        hedge(flight, now);
}

/* Timers run before sockets are read, so after a slow turn of the loop the reply may be waiting. */
static void on_due(dyna_alarm_t *alarm) {
    dyna_flight_t *flight = DYNA_CONTAINER(alarm, dyna_flight_t, limit);
    flight->polls_when_due = flight->client->polls;
    on_polled(alarm);
}

/* ---- What the retry loop reports ---- */

void dyna_timing_begin(dyna_flight_t *flight) {
    dyna_client_t *client = flight->client;
    const dyna_request_t *request = flight->request;
    size_t kind = 0;
    while (kind < DYNA_COUNT(operations) && !dyna_str_equal(operations[kind].name, request->operation))
        kind++;
    flight->latency = &client->timing.latency[kind];
    flight->hedged_operation = kind < DYNA_COUNT(operations) && operations[kind].hedged;
    if (flight->hedged_operation) dyna_quota_refund(&client->timing.hedge_budget, 1);
    flight->hedge_at = UINT64_MAX;
    /* A call's own deadline replaces the client's, for as long as it runs. */
    bool has_own = request->task->call.timeout_ms && !request->task->aborted;
    flight->deadline = has_own ? UINT64_MAX : after(now_of(flight), client->opts.request_timeout_ms);
}

void dyna_timing_waiting(dyna_flight_t *flight) { set_alarm(flight, now_of(flight)); }

static uint32_t usual_patience(const dyna_flight_t *flight) {
    return longer(4 * flight->latency->p95_ms, SHORTEST_PATIENCE_MS);
}

static uint64_t until(const dyna_alarms_t *clock, uint64_t due) {
    return due == UINT64_MAX ? UINT64_MAX : due - earlier(due, dyna_alarms_now(clock));
}

dyna_time_left_t dyna_time_left(const dyna_task_t *task, uint64_t deadline) {
    const dyna_client_t *client = task->client;
    if (dyna_alarm_is_set(&task->deadline))
        return (dyna_time_left_t){until(&client->alarms, task->deadline.due), task->call.timeout_ms, true};
    return (dyna_time_left_t){until(&client->timing.limits, deadline), client->opts.request_timeout_ms,
                              false};
}

static dyna_time_left_t time_left(const dyna_flight_t *flight) {
    const dyna_request_t *request = flight->request;
    const dyna_task_t *task = request->task;
    if (request->time_left) return request->time_left(request);
    /* A page from another request would start the call's deadline again. */
    if (task->type->paged && task->call.timeout_ms && task->requests.next != task->requests.prev)
        return (dyna_time_left_t){.ms = UINT64_MAX};
    return dyna_time_left(task, flight->deadline);
}

/* The head of a long queue is always near its deadline. If it were sent, each request would be given up on
 * the wire and take its connection with it, and the queue would never catch up. One that has more time left
 * than it has waited is not in such a queue, and gets its chance however short its deadline is. */
dyna_code_t dyna_timing_check_time_left(const dyna_attempt_t *attempt) {
    const dyna_flight_t *flight = attempt->flight;
    dyna_time_left_t left = time_left(flight);
    uint64_t waited_ms = now_of(flight) - attempt->queued_at;
    uint32_t needed_ms =
        longer(flight->latency->p95_ms, (uint32_t)earlier(usual_patience(flight), left.limit_ms / 10));
    if (left.ms >= earlier(needed_ms, waited_ms)) return DYNA_OK;
    return dyna_fail(DYNA_E_TIMEOUT, "the %s's deadline of %u ms nearly passed while it awaited a connection",
                     left.is_own ? "call" : "request", left.limit_ms);
}

void dyna_timing_written(dyna_attempt_t *attempt) {
    dyna_flight_t *flight = attempt->flight;
    dyna_client_t *client = flight->client;
    /* The loop's clock lags by the callbacks of this turn, which only a short, fixed limit notices. */
    if (client->opts.attempt_timeout_ms < DYNA_DEFAULT_ATTEMPT_TIMEOUT_MS ||
        (client->opts.hedge_after_ms && client->opts.hedge_after_ms != DYNA_NO_TIMEOUT))
        uv_update_time(client->loop);
    attempt->written = true;
    attempt->silent = false; /* the transport may have moved it to another connection */
    attempt->written_at = now_of(flight);
    attempt->exchange.patience_ms = usual_patience(flight) << flight->silences;
    if (!attempt->exchange.repeats_after_ms)
        flight->hedge_at = after(attempt->written_at, hedge_delay(flight));
    set_alarm(flight, attempt->written_at);
}

void dyna_timing_sending(dyna_attempt_t *attempt) {
    attempt->queued_at = now_of(attempt->flight);
    if (may_be_repeated(attempt->flight)) attempt->exchange.on_silent = on_silent;
}

void dyna_timing_answered(const dyna_attempt_t *attempt, bool succeeded) {
    const dyna_flight_t *flight = attempt->flight;
    dyna_timing_t *timing = &flight->client->timing;
    timing->replied_at = now_of(flight);
    if (!succeeded || !attempt->written) return;
    uint64_t took_ms = timing->replied_at - attempt->written_at;
    if (attempt->written_at > timing->answered_on_time && took_ms < late_after_ms(flight))
        timing->answered_on_time = attempt->written_at;
    dyna_latency_add(flight->latency, took_ms);
}
