/* A client's transport that hands its requests to the fake or the stub, without a socket. */
#include "fake/wire/gzip.h"
#include "fake/wire/request_queue.h"
#include "loop/client.h"

#include <dynaloop/transport.h>

typedef struct {
    dyna_transport_t transport;
    dyna_test_service_t *service;
    dyna_request_queue_t queue;
    bool *opened; /* tells the maker of the client that the transport now frees itself */
    void (*done)(void *ctx);
    void *done_ctx;
} direct_t;

typedef struct {
    dyna_queued_request_t request;
    dyna_exchange_t *exchange; /* NULL once cancelled */
    dyna_buf_t inflated;       /* the body, if the client compressed it */
    size_t capacity;
    bool asking;
} pending_t;

static pending_t *pending_of(dyna_queued_request_t *request) {
    return DYNA_CONTAINER(request, pending_t, request);
}

static void free_pending(pending_t *pending) {
    dyna_buf_free(&pending->request.answer.body);
    dyna_buf_free(&pending->inflated);
    dyna_pool_give(pending->request.queue->service->pool, pending, pending->capacity);
}

static dyna_str_t header(const char *value) { return dyna_s(*value ? value : NULL); }

static void fail_pending(pending_t *pending, const dyna_error_t *error) {
    dyna_exchange_t *exchange = pending->exchange;
    free_pending(pending);
    if (exchange) exchange->on_done(exchange, error, NULL);
}

static void on_answer(dyna_queued_request_t *request) {
    pending_t *pending = pending_of(request);
    dyna_answer_t *answer = &request->answer;
    dyna_fault_t fault;
    if (answer->failure || !pending->exchange) {
        dyna_fault_set(&fault, answer->failure, "%s",
                       answer->failure == DYNA_E_NO_MEMORY ? "out of memory"
                       : answer->unsent                    ? "connecting failed (simulated)"
                                                           : "the connection failed (simulated)");
        fault.error.transient = answer->failure == DYNA_E_NETWORK || answer->failure == DYNA_E_TIMEOUT;
        fail_pending(pending, &fault.error);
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
    pending->exchange->on_done(pending->exchange, NULL, &reply);
    free_pending(pending);
}

static void on_asked(dyna_queued_request_t *request) {
    pending_t *pending = pending_of(request);
    pending->asking = false;
    if (pending->exchange)
        pending->exchange->sent = !request->answer.unsent;
    else
        request->answer = (dyna_answer_t){.body = request->answer.body};
}

/* No JSON begins as gzip does, so the head need not be searched for Content-Encoding. */
static dyna_code_t take_body(pending_t *pending, dyna_str_t body) {
    pending->request.arrival.body = body;
    if (!body.len || body.ptr[0] != '\x1f') return DYNA_OK;
    dyna_code_t code = dyna_fake_inflate(body, &pending->inflated);
    if (code == DYNA_OK) pending->request.arrival.body = dyna_buf_view(&pending->inflated);
    return code == DYNA_E_NO_MEMORY ? dyna_fail_no_memory() : DYNA_OK; /* any other is refused as no JSON */
}

static void on_turn(dyna_queued_request_t *request) {
    pending_t *pending = pending_of(request);
    dyna_exchange_t *exchange = pending->exchange;
    if (exchange->on_ready(exchange, &request->arrival.head) != DYNA_OK ||
        take_body(pending, exchange->body) != DYNA_OK) {
        dyna_fault_t fault;
        fail_pending(pending, dyna_fault_copy(&fault, dyna_last_error()));
        return;
    }
    request->arrival.operation = exchange->operation;

    exchange->sent = pending->asking = true;
    dyna_request_queue_ask(request->queue, request);
}

static dyna_code_t direct_send(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    size_t capacity;
    pending_t *pending = dyna_pool_take(direct->service->pool, sizeof *pending, &capacity);
    if (!pending) return DYNA_E_NO_MEMORY;
    *pending = (pending_t){.exchange = exchange, .capacity = capacity};
    exchange->state[0] = pending;
    dyna_request_queue_defer(&direct->queue, &pending->request);
    return DYNA_OK;
}

static void direct_cancel(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    (void)transport;
    pending_t *pending = exchange->state[0];
    pending->exchange = NULL;
    if (pending->asking) return;
    dyna_request_queue_withdraw(&pending->request);
    free_pending(pending);
}

static dyna_code_t direct_open(dyna_transport_t *transport, uv_loop_t *loop) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    DYNA_TRY(dyna_request_queue_open(&direct->queue, direct->service, loop));
    *direct->opened = true;
    return DYNA_OK;
}

static void on_closed(dyna_request_queue_t *queue) {
    direct_t *direct = DYNA_CONTAINER(queue, direct_t, queue);
    void (*done)(void *ctx) = direct->done;
    void *ctx = direct->done_ctx;
    dyna_free(direct);
    if (done) done(ctx);
}

static void direct_close(dyna_transport_t *transport, void (*done)(void *ctx), void *ctx) {
    direct_t *direct = DYNA_CONTAINER(transport, direct_t, transport);
    direct->done = done;
    direct->done_ctx = ctx;
    dyna_request_queue_close(&direct->queue);
}

dyna_code_t dyna_test_service_client(dyna_client_t **client, dyna_test_service_t *service, uv_loop_t *loop,
                                     dyna_client_opts_t opts) {
    *client = NULL;
    if (opts.transport) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a test client brings its own transport");
    direct_t *direct = dyna_malloc(sizeof *direct);
    if (!direct) return DYNA_E_NO_MEMORY;
    bool opened = false;
    *direct = (direct_t){
        .transport = {direct_open, direct_send, direct_cancel, direct_close},
        .service = service,
        .queue = {.on_turn = on_turn, .on_asked = on_asked, .on_answer = on_answer, .on_closed = on_closed},
        .opened = &opened,
    };
    opts.transport = &direct->transport;
    opts.ignore_environment = true;
    if (!opts.region) opts.region = "us-east-1";
    if (!opts.access_key_id && !opts.credentials) opts.access_key_id = opts.secret_access_key = "dummy";
    if (!opts.hedge_after_ms) opts.hedge_after_ms = DYNA_NO_TIMEOUT;
    if (!opts.retry_base_ms) opts.retry_base_ms = 1;
    if (!opts.throttle_base_ms) opts.throttle_base_ms = 1;
    static const char secret[] = "the token key of every test client";
    dyna_bytes_t key = dyna_bytes(secret, sizeof secret - 1);
    if (!opts.token_key_count && !opts.plain_tokens) {
        opts.token_keys = &key;
        opts.token_key_count = 1;
        opts.plain_tokens = true; /* tests may hold tokens that were made without a key */
    }
    dyna_code_t code = dyna_client_new(client, loop, &opts);
    if (code == DYNA_OK) (*client)->sends_failed_item = true;
    if (!opened) dyna_free(direct);
    return code;
}
