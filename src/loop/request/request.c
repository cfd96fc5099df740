/* The retry loop, which takes a flight through the states that flight.h lists. The file runs from a flight's
 * end back to its start. */
#include "loop/request/request.h"

#include "loop/cache/shared_reads.h"
#include "loop/request/flight.h"
#include "loop/request/reply.h"
#include "loop/request/retry_decision.h"
#include "loop/telemetry.h"

/* A smaller request takes only a few packets as it is. AWS's SDKs draw the line at the same size. */
enum { MIN_COMPRESSED_BYTES = 10240 };

static void begin_attempt(dyna_flight_t *flight);
static void wait_for_credentials(dyna_flight_t *flight);

void dyna_request_init(dyna_request_t *request, dyna_task_t *task, dyna_str_t operation,
                       void (*on_reply)(dyna_request_t *request, const dyna_reply_t *reply)) {
    request->task = task;
    request->operation = operation;
    request->on_reply = on_reply;
    request->body.pool = task->pool;
    if (!task->arguments) task->arguments = &request->body;
}

/* ---- Ending ---- */

static void note_unanswered(dyna_flight_t *flight) {
    if (flight->request->effect != DYNA_EFFECT_READ)
        flight->unanswered = flight->request->task->maybe_applied = true;
}

static void end_attempt(dyna_attempt_t *attempt, const dyna_error_t *error, dyna_str_t request_id) {
    assert(attempt->active);
    attempt->active = false;
    if (attempt->flight->client->traced) dyna_trace_attempt_end(attempt, error, request_id);
}

void dyna_attempt_cancel(dyna_attempt_t *attempt, const dyna_error_t *why) {
    if (!attempt->active) return;
    dyna_transport_t *transport = attempt->flight->client->transport;
    transport->cancel(transport, &attempt->exchange);
    if (attempt->exchange.sent) note_unanswered(attempt->flight);
    end_attempt(attempt, why, dyna_s(NULL));
}

static const dyna_error_t dropped = DYNA_STATIC_ERROR(DYNA_E_CANCELLED, "the request is no longer needed");

static void stop_activity(dyna_flight_t *flight, const dyna_error_t *why) {
    dyna_client_t *client = flight->client;
    dyna_attempt_cancel(&flight->attempts[0], why);
    dyna_attempt_cancel(&flight->attempts[1], why);
    dyna_alarm_stop(&client->alarms, &flight->alarm);
    flight->hedge_at = UINT64_MAX;
    dyna_unlink(&flight->waiter.link);
    if (client->limiter.limiting && dyna_list_empty(&client->limited))
        dyna_alarm_stop(&client->alarms, &client->limiter_alarm);
}

static void count_request(const dyna_flight_t *flight, const dyna_error_t *error, dyna_node_t json) {
    static const uint64_t bounds[] = DYNA_LATENCY_BOUNDS_MS;
    dyna_client_t *client = flight->client;
    uint64_t elapsed = uv_now(client->loop) - flight->started_ms;
    size_t bucket = 0;
    while (bucket < DYNA_COUNT(bounds) && elapsed > bounds[bucket]) bucket++;
    dyna_counter_add(&client->latency[bucket], 1);
    dyna_counter_add(&client->latency_sum_ms, elapsed);
    dyna_counter_add(&client->counters[DYNA_COUNTER_REQUESTS], 1);
    dyna_counter_add(&client->counters[DYNA_COUNTER_CAPACITY], (uint64_t)(dyna_reply_capacity(json) * 1000));
    if (error) dyna_counter_add(&client->counters[DYNA_COUNTER_ERRORS], 1);
    if (error && flight->unanswered) dyna_counter_add(&client->counters[DYNA_COUNTER_OUTCOMES_UNKNOWN], 1);
}

/* Counts and frees the flight, without calling `on_reply`. */
static void end_flight(dyna_flight_t *flight, const dyna_error_t *error, dyna_str_t request_id,
                       dyna_node_t json) {
    assert(dyna_on_loop_thread(flight->client));
    assert(flight->request->flight == flight);
    stop_activity(flight, error ? error : &dropped);
    dyna_alarm_stop(&flight->client->timing.limits, &flight->limit);
    if (flight->client->shared_reads && flight->request->effect != DYNA_EFFECT_READ)
        dyna_shared_reads_note_write(flight->client->shared_reads, flight->request);
    count_request(flight, error, json);
    if (flight->client->traced) dyna_trace_request_end(flight, error, request_id, json);
    dyna_unlink(&flight->link);
    flight->request->flight = NULL;
    if (flight->packed.data) dyna_buf_free(&flight->packed);
    dyna_pool_give(flight->client->pool, flight, flight->capacity);
}

void dyna_flight_drop(dyna_flight_t *flight, const dyna_error_t *why) {
    end_flight(flight, why, dyna_s(NULL), (dyna_node_t){0});
}

void dyna_request_drop(dyna_request_t *request) {
    if (request->flight) dyna_flight_drop(request->flight, &dropped);
}

void dyna_request_free(dyna_request_t *request) {
    dyna_request_drop(request);
    dyna_buf_free(&request->body);
}

const dyna_error_t *dyna_flight_obstacle(const dyna_flight_t *flight) {
    for (size_t i = 0; i < DYNA_COUNT(flight->attempts); i++) {
        const dyna_error_t *obstacle = flight->attempts[i].exchange.obstacle;
        if (flight->attempts[i].active && obstacle && obstacle->code != DYNA_OK) return obstacle;
    }
    return NULL;
}

void dyna_flight_explain(const dyna_flight_t *flight, dyna_fault_t *why) {
    const dyna_error_t *obstacle = dyna_flight_obstacle(flight);
    why->error.cause = obstacle ? obstacle->code : flight->last_failure;
    if (obstacle)
        dyna_fault_reword(why, why->error.code, "%s: %s", why->message, obstacle->message);
    else if (flight->last_failure != DYNA_OK)
        dyna_fault_reword(why, why->error.code, "%s, after an attempt failed with %s", why->message,
                          dyna_code_name(flight->last_failure));
}

void dyna_flights_drop(dyna_task_t *task, dyna_fault_t *why) {
    assert(!dyna_list_empty(&task->requests));
    const dyna_flight_t *oldest = DYNA_CONTAINER(task->requests.next, dyna_flight_t, link);
    if (why) dyna_flight_name_fault(why, oldest);
    if (why) dyna_flight_explain(oldest, why);
    while (!dyna_list_empty(&task->requests))
        dyna_flight_drop(DYNA_CONTAINER(task->requests.next, dyna_flight_t, link),
                         why ? &why->error : &dropped);
}

void dyna_flight_finish(dyna_flight_t *flight, const dyna_reply_t *reply) {
    dyna_request_t *request = flight->request;
    if (reply->fault) {
        dyna_flight_finish_fault(flight, reply->fault);
    } else {
        dyna_quota_refund(&flight->client->quota, flight->last_cost ? flight->last_cost : 1);
        if (request->effect != DYNA_EFFECT_READ) request->task->maybe_applied = true;
    }
    end_flight(flight, reply->fault ? &reply->fault->error : NULL, reply->request_id, reply->json);
    dyna_callback_enter();
    request->on_reply(request, reply);
    dyna_callback_leave();
}

/* ---- After an attempt ---- */

static void on_backoff_over(dyna_alarm_t *alarm) {
    begin_attempt(DYNA_CONTAINER(alarm, dyna_flight_t, alarm));
}

/* Sets the alarm for another attempt, if there is to be one. `http` is NULL without a reply. */
static bool plan_retry(dyna_attempt_t *attempt, const dyna_fault_t *fault, dyna_remedy_t remedy,
                       const dyna_http_reply_t *http) {
    dyna_flight_t *flight = attempt->flight;
    uint64_t wait_ms = 0;
    if (!dyna_retry_decide(attempt, fault, remedy, http, &wait_ms)) return false;
    stop_activity(flight, &dropped);
    dyna_alarm_set(&flight->client->alarms, &flight->alarm, wait_ms, on_backoff_over);
    return true;
}

void dyna_attempt_failed(dyna_attempt_t *attempt, dyna_fault_t *fault) {
    const dyna_attempt_t *other = dyna_attempt_other(attempt);
    if (other->active && !other->silent) return;
    if (!plan_retry(attempt, fault, fault->error.transient ? DYNA_REMEDY_RETRY : DYNA_REMEDY_NONE, NULL) &&
        !other->active)
        dyna_flight_finish(attempt->flight, &(dyna_reply_t){.fault = fault});
}

/* Credentials can be gone when an attempt comes to be signed: they expired while it was queued, or a client
 * that shares them had them rejected. The service has seen nothing, so the flight goes back to waiting for
 * credentials and spends neither an attempt nor quota, which a long queue would drain. Its deadline
 * ends it if that goes on. Returns whether the flight now waits. */
static bool restart_if_unsigned(dyna_attempt_t *attempt) {
    dyna_flight_t *flight = attempt->flight;
    if (!attempt->lacked_credentials || dyna_attempt_other(attempt)->active) return false;
    flight->attempt_count--;
    wait_for_credentials(flight);
    return true;
}

static void attempt_answered(dyna_attempt_t *attempt, const dyna_http_reply_t *http) {
    dyna_flight_t *flight = attempt->flight;
    dyna_client_t *client = flight->client;
    dyna_fault_t fault;
    dyna_reply_t reply;
    dyna_buf_t inflated = {.pool = client->pool};
    dyna_remedy_t remedy = dyna_reply_read(flight->request, http, &inflated, &reply, &fault);
    reply.repeated = flight->unanswered;
    if (reply.fault) {
        fault.error.http_status = http->status;
        DYNA_FAULT_TEXT(fault.request_id, http->request_id);
        /* Only a rejection that arrived whole proves that nothing was applied. */
        if (http->status / 100 != 4 || fault.error.code == DYNA_E_BAD_REPLY ||
            remedy == DYNA_REMEDY_AWAIT_TRANSACTION)
            note_unanswered(flight);
    }
    dyna_timing_answered(attempt, !reply.fault);
    if (remedy == DYNA_REMEDY_SLOW_DOWN) {
        dyna_counter_add(&client->counters[DYNA_COUNTER_THROTTLES], 1);
        dyna_timing_throttled(&client->timing);
    }
    end_attempt(attempt, reply.fault ? &fault.error : NULL, http->request_id);
    if (client->config.adaptive)
        dyna_limiter_observe(&client->limiter, uv_now(client->loop), remedy == DYNA_REMEDY_SLOW_DOWN);
    /* A passing failure of one attempt must not cost the reply that is on its way to the other. */
    const dyna_attempt_t *other = dyna_attempt_other(attempt);
    bool left_to_other = other->active && other->written && !other->silent &&
                         (remedy == DYNA_REMEDY_RETRY || remedy == DYNA_REMEDY_SLOW_DOWN);
    if (!reply.fault || (!left_to_other && !plan_retry(attempt, &fault, remedy, http)))
        dyna_flight_finish(flight, &reply);
    dyna_arena_free(reply.arena);
    if (inflated.data) dyna_buf_free(&inflated);
}

/* ---- One attempt ---- */

static dyna_str_t body_to_send(const dyna_flight_t *flight) {
    const dyna_buf_t *body = flight->packed.len ? &flight->packed : &flight->request->body;
    return dyna_sn(body->data, body->len);
}

/* Puts them before the blank line that ends `head`. They need no signature. */
static dyna_code_t add_encoding_headers(dyna_buf_t *head, const dyna_flight_t *flight) {
    head->len -= strlen("\r\n");
    if (flight->packed.len) DYNA_BUF_LITERAL(head, "Content-Encoding: gzip\r\n");
    DYNA_BUF_LITERAL(head, "Accept-Encoding: gzip\r\n\r\n");
    return dyna_buf_check(head);
}

static void on_done(dyna_exchange_t *exchange, const dyna_error_t *failure, const dyna_http_reply_t *http) {
    assert(!failure != !http);
    dyna_attempt_t *attempt = DYNA_CONTAINER(exchange, dyna_attempt_t, exchange);
    const dyna_request_t *request = attempt->flight->request;
    /* After a cancel, only what became of a write that was sent is still of interest. */
    if (dyna_task_abort_pending(request->task) &&
        (request->effect == DYNA_EFFECT_READ || !(http || exchange->sent))) {
        end_attempt(attempt, &dropped, dyna_s(NULL));
    } else if (http) {
        attempt_answered(attempt, http);
    } else {
        dyna_fault_t fault;
        dyna_fault_copy(&fault, failure);
        if (exchange->sent) note_unanswered(attempt->flight);
        end_attempt(attempt, &fault.error, dyna_s(NULL));
        fault.error.transient |= attempt->lacked_credentials || attempt->too_late;
        if (attempt->too_late)
            dyna_flight_finish(attempt->flight, &(dyna_reply_t){.fault = &fault});
        else if (!restart_if_unsigned(attempt))
            dyna_attempt_failed(attempt, &fault);
    }
}

/* The transport is about to write the attempt: signs it, and starts its timeout. */
static dyna_code_t on_ready(dyna_exchange_t *exchange, dyna_str_t *head) {
    static const dyna_str_t prefixes[] = {DYNA_LITERAL("DynamoDB_20120810."),
                                          DYNA_LITERAL("DynamoDBStreams_20120810.")};
    dyna_attempt_t *attempt = DYNA_CONTAINER(exchange, dyna_attempt_t, exchange);
    dyna_flight_t *flight = attempt->flight;
    dyna_client_t *client = flight->client;
    if (attempt->queued && dyna_task_abort_pending(flight->request->task))
        return dyna_fail(dropped.code, "%s", dropped.message);
    attempt->too_late = attempt->queued && !dyna_attempt_other(attempt)->active &&
                        dyna_timing_check_time_left(attempt) != DYNA_OK;
    if (attempt->too_late) return DYNA_E_TIMEOUT;
    DYNA_TRY(dyna_client_check_process(client)); /* a child must not send what its parent sends too */
    if (flight->request->effect == DYNA_EFFECT_TOKEN_WRITE) DYNA_TRY(dyna_flight_check_token(flight));
    attempt->signed_at_ms = dyna_client_signing_time(client);
    const dyna_identity_t *identity = dyna_auth_current(client->auth, attempt->signed_at_ms);
    attempt->lacked_credentials = !identity;
    if (!identity)
        return dyna_fail(DYNA_E_CREDENTIALS, "the credentials expired while the request was queued");
    attempt->identity_serial = identity->serial;
    dyna_post_t post = {.authority = flight->destination->authority,
                        .path = flight->destination->path,
                        .content_type = DYNA_LITERAL("application/x-amz-json-1.0"),
                        .target_prefix = prefixes[flight->request->streams],
                        .operation = exchange->operation,
                        .payload = &flight->hash,
                        .content_length = exchange->body.len,
                        .now_ms = attempt->signed_at_ms};
    client->head.len = 0;
    client->head.failed = false;
    DYNA_TRY(dyna_sign_post(client->signer, identity, &post, &client->head));
    if (client->opts.compress) DYNA_TRY(add_encoding_headers(&client->head, flight));
    *head = dyna_sn(client->head.data, client->head.len);
    if (client->opts.tap)
        DYNA_TRY(client->opts.tap(exchange->operation, *head, dyna_buf_view(&flight->request->body),
                                  client->opts.tap_ctx));
    if (flight->request->written_ms) *flight->request->written_ms = dyna_client_uptime_ms(client);
    dyna_timing_written(attempt);
    return DYNA_OK;
}

dyna_code_t dyna_attempt_send(dyna_flight_t *flight, dyna_attempt_t *attempt, uint32_t repeats_after_ms) {
    assert(!attempt->active);
    dyna_client_t *client = flight->client;
    const dyna_request_t *request = flight->request;
    *attempt = (dyna_attempt_t){.exchange = {.origin = &flight->destination->origin,
                                             .operation = request->operation,
                                             .body = body_to_send(flight),
                                             .on_ready = on_ready,
                                             .repeats_after_ms = repeats_after_ms,
                                             .urgent = request->urgent,
                                             .on_done = on_done},
                                .flight = flight,
                                .number = ++flight->attempt_count,
                                .active = true};
    dyna_counter_add(&client->counters[DYNA_COUNTER_ATTEMPTS], 1);
    if (flight->retries && !repeats_after_ms) dyna_counter_add(&client->counters[DYNA_COUNTER_RETRIES], 1);
    dyna_timing_sending(attempt);
    if (client->traced) dyna_trace_attempt_start(attempt);
    dyna_code_t code = client->transport->send(client->transport, &attempt->exchange);
    attempt->queued = code == DYNA_OK;
    if (code == DYNA_OK) return code;
    dyna_fault_t fault;
    end_attempt(attempt, dyna_fault_copy(&fault, dyna_last_error()), dyna_s(NULL));
    return restart_if_unsigned(attempt) ? DYNA_OK : dyna_fail(code, "%s", fault.message);
}

/* ---- Before an attempt: the rate limiter, then credentials ---- */

static void fail_with(dyna_flight_t *flight, const dyna_error_t *error) {
    dyna_fault_t fault;
    dyna_fault_copy(&fault, error);
    dyna_flight_finish(flight, &(dyna_reply_t){.fault = &fault});
}

static void on_credentials(dyna_auth_waiter_t *waiter, const dyna_error_t *failure);

static void wait_for_credentials(dyna_flight_t *flight) {
    flight->waiter.on_ready = on_credentials;
    dyna_auth_wait(flight->client->auth, &flight->waiter);
}

/* Sends an attempt, or waits for the credentials to sign it with. */
static dyna_code_t send_with_credentials(dyna_flight_t *flight) {
    dyna_client_t *client = flight->client;
    const dyna_request_t *request = flight->request;
    const dyna_identity_t *identity = dyna_auth_current(client->auth, dyna_client_signing_time(client));
    if (!identity) {
        wait_for_credentials(flight);
        return DYNA_OK;
    }
    dyna_service_t service = request->streams ? DYNA_SERVICE_STREAMS : DYNA_SERVICE_DYNAMODB;
    if (dyna_str_equal(request->operation, dyna_s("SearchVectors"))) service = DYNA_SERVICE_SEARCH;
    flight->destination = dyna_client_destination(client, service, request->table, identity);
    if (!flight->destination) return dyna_last_error()->code;
    return dyna_attempt_send(flight, &flight->attempts[0], 0);
}

static void on_credentials(dyna_auth_waiter_t *waiter, const dyna_error_t *failure) {
    dyna_flight_t *flight = DYNA_CONTAINER(waiter, dyna_flight_t, waiter);
    dyna_unlink(&waiter->link);
    if (failure || send_with_credentials(flight) != DYNA_OK)
        fail_with(flight, failure ? failure : dyna_last_error());
}

static void on_limiter(dyna_alarm_t *alarm) {
    dyna_client_t *client = DYNA_CONTAINER(alarm, dyna_client_t, limiter_alarm);
    while (!dyna_list_empty(&client->limited)) {
        uint64_t wait = dyna_limiter_admit(&client->limiter, uv_now(client->loop));
        if (wait) {
            dyna_alarm_set(&client->alarms, alarm, wait, on_limiter);
            return;
        }
        on_credentials(DYNA_CONTAINER(client->limited.next, dyna_auth_waiter_t, link), NULL);
    }
}

/* Goes on at once, or queues the flight for the rate limiter. */
static dyna_code_t admit(dyna_flight_t *flight) {
    assert(!flight->attempts[0].active && !flight->attempts[1].active);
    assert(!dyna_linked(&flight->waiter.link) && !dyna_alarm_is_set(&flight->alarm));
    dyna_client_t *client = flight->client;
    if (!client->limiter.limiting || flight->request->urgent) return send_with_credentials(flight);
    if (dyna_list_empty(&client->limited)) {
        uint64_t wait = dyna_limiter_admit(&client->limiter, uv_now(client->loop));
        if (!wait) return send_with_credentials(flight);
        dyna_alarm_set(&client->alarms, &client->limiter_alarm, wait, on_limiter);
    }
    flight->waiter.on_ready = NULL;
    dyna_list_append(&client->limited, &flight->waiter.link);
    return DYNA_OK;
}

static void begin_attempt(dyna_flight_t *flight) {
    if (admit(flight) != DYNA_OK) fail_with(flight, dyna_last_error());
}

dyna_code_t dyna_request_send(dyna_request_t *request) {
    assert(dyna_on_loop_thread(request->task->client));
    assert(!request->flight);
    DYNA_TRY(dyna_buf_check(&request->body));
    dyna_client_t *client = request->task->client;
    size_t capacity = 0;
    dyna_flight_t *flight = dyna_pool_take(client->pool, sizeof *flight, &capacity);
    if (!flight) return DYNA_E_NO_MEMORY;
    *flight = (dyna_flight_t){
        .request = request, .client = client, .capacity = capacity, .started_ms = uv_now(client->loop)};
    request->flight = flight;
    dyna_list_append(&request->task->requests, &flight->link);
    if (client->traced) dyna_trace_request_start(flight);
    dyna_timing_begin(flight);
    if (client->opts.compress && request->body.len >= MIN_COMPRESSED_BYTES) {
        flight->packed.pool = client->pool;
        dyna_gzip_compress(&client->gzip, dyna_buf_view(&request->body), &flight->packed);
    }
    dyna_code_t code = dyna_payload_hash(client->signer, body_to_send(flight), &flight->hash);
    if (code == DYNA_OK) code = admit(flight);
    if (code == DYNA_OK && !flight->attempts[0].written) dyna_timing_waiting(flight);
    if (code == DYNA_OK) return code;
    dyna_fault_t fault;
    dyna_flight_drop(flight, dyna_fault_copy(&fault, dyna_last_error()));
    return dyna_fail(code, "%s", fault.message);
}
