/* The transport without sockets. */
#include "fake/wire/request_queue.h"

#include <dynaloop/transport.h>

typedef struct {
    dyna_transport_t transport;
    dyna_service_t *service;
    dyna_request_queue_t desk;
    bool *opened; /* tells the maker of the client that the transport now frees itself */
    void (*done)(void *ctx);
    void *done_ctx;
} direct_t;

typedef struct {
    dyna_queued_request_t ticket;
    dyna_exchange_t *exchange; /* NULL once cancelled */
    size_t capacity;
    bool asking;
} trip_t;

static trip_t *trip_of(dyna_queued_request_t *ticket) { return DYNA_CONTAINER(ticket, trip_t, ticket); }

static void free_trip(trip_t *trip) {
    dyna_buf_free(&trip->ticket.answer.body);
    dyna_pool_give(trip->ticket.desk->service->pool, trip, trip->capacity);
}

static dyna_str_t header(const char *value) { return dyna_s(*value ? value : NULL); }

static void fail_trip(trip_t *trip, const dyna_error_t *error) {
    dyna_exchange_t *exchange = trip->exchange;
    free_trip(trip);
    if (exchange) exchange->on_done(exchange, error, NULL);
}

static void on_answer(dyna_queued_request_t *ticket) {
    trip_t *trip = trip_of(ticket);
    dyna_answer_t *answer = &ticket->answer;
    dyna_fault_t fault;
    if (answer->failure || !trip->exchange) {
        dyna_fault_set(&fault, answer->failure, "%s",
                       answer->failure == DYNA_E_NO_MEMORY ? "out of memory"
                       : answer->unsent                    ? "connecting failed (simulated)"
                                                           : "the connection failed (simulated)");
        fault.error.transient = answer->failure == DYNA_E_NETWORK || answer->failure == DYNA_E_TIMEOUT;
        fail_trip(trip, &fault.error);
        return;
    }
    dyna_http_reply_t reply = {
        .status = answer->status,
        .body = dyna_buf_view(&answer->body),
        .request_id = header(answer->request_id),
        .crc32 = header(answer->crc32),
        .error_type = header(answer->error_type),
        .retry_after = header(answer->retry_after),
        .date = header(answer->date),
    };
    trip->exchange->on_done(trip->exchange, NULL, &reply);
    free_trip(trip);
}

static void on_asked(dyna_queued_request_t *ticket) {
    trip_t *trip = trip_of(ticket);
    trip->asking = false;
    if (trip->exchange)
        trip->exchange->sent = !ticket->answer.unsent;
    else
        ticket->answer = (dyna_answer_t){.body = ticket->answer.body};
}

static void on_turn(dyna_queued_request_t *ticket) {
    trip_t *trip = trip_of(ticket);
    dyna_exchange_t *exchange = trip->exchange;
    if (exchange->on_ready(exchange, &ticket->arrival.head) != DYNA_OK) {
        dyna_fault_t fault;
        fail_trip(trip, dyna_fault_copy(&fault, dyna_last_error()));
        return;
    }
    ticket->arrival.operation = exchange->operation;
    ticket->arrival.body = exchange->body;
    exchange->sent = trip->asking = true;
    dyna_request_queue_ask(ticket->desk, ticket);
}

static dyna_code_t direct_send(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    size_t capacity;
    trip_t *trip = dyna_pool_take(direct->service->pool, sizeof *trip, &capacity);
    if (!trip) return DYNA_E_NO_MEMORY;
    *trip = (trip_t){.exchange = exchange, .capacity = capacity};
    exchange->state[0] = trip;
    dyna_request_queue_queue(&direct->desk, &trip->ticket);
    return DYNA_OK;
}

static void direct_cancel(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    (void)transport;
    trip_t *trip = exchange->state[0];
    trip->exchange = NULL;
    if (trip->asking) return;
    dyna_request_queue_withdraw(&trip->ticket);
    free_trip(trip);
}

static dyna_code_t direct_open(dyna_transport_t *transport, uv_loop_t *loop) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    DYNA_TRY(dyna_request_queue_open(&direct->desk, direct->service, loop));
    *direct->opened = true;
    return DYNA_OK;
}

static void on_closed(dyna_request_queue_t *desk) {
    direct_t *direct = DYNA_CONTAINER(desk, direct_t, desk);
    void (*done)(void *ctx) = direct->done;
    void *ctx = direct->done_ctx;
    dyna_free(direct);
    if (done) done(ctx);
}

static void direct_close(dyna_transport_t *transport, void (*done)(void *ctx), void *ctx) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    direct->done = done;
    direct->done_ctx = ctx;
    dyna_request_queue_close(&direct->desk);
}

dyna_code_t dyna_service_client(dyna_client_t **client, dyna_service_t *service, uv_loop_t *loop,
                                dyna_client_opts_t opts) {
    *client = NULL;
    if (opts.transport) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a test client brings its own transport");
    direct_t *direct = dyna_malloc(sizeof *direct);
    if (!direct) return DYNA_E_NO_MEMORY;
    bool opened = false;
    *direct = (direct_t){
        .transport = {direct_open, direct_send, direct_cancel, direct_close},
        .service = service,
        .desk = {.on_turn = on_turn, .on_asked = on_asked, .on_answer = on_answer, .on_closed = on_closed},
        .opened = &opened,
    };
    opts.transport = &direct->transport;
    opts.ignore_environment = true;
    if (!opts.region) opts.region = "us-east-1";
    if (!opts.access_key_id && !opts.credentials) opts.access_key_id = opts.secret_access_key = "dummy";
    if (!opts.retry_base_ms) opts.retry_base_ms = 1;
    if (!opts.throttle_base_ms) opts.throttle_base_ms = 1;
    dyna_code_t code = dyna_client_new(client, loop, &opts);
    if (!opened) dyna_free(direct);
    return code;
}
