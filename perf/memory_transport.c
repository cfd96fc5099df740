/* Answers each exchange from memory. */
#include "memory_transport.h"

#include "meter.h"

#include <libdeflate.h>
#include <uv.h>

/* Enough that the loop's own system call does not show in the figures. */
enum { REPLIES_PER_TURN = 256, MAX_ROUTES = 8 };

typedef struct {
    char operation[48], checksum[16];
    size_t operation_len;
    dyna_http_reply_t reply;
} route_t;

static uv_idle_t idle;
static const char *workload_name;
static route_t routes[MAX_ROUTES];
static dyna_exchange_t *first, *last; /* linked through state[0] */

static void record_request(const route_t *route, dyna_str_t body) {
    char path[64];
    snprintf(path, sizeof path, "%.47s.req", route->operation);
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "%s\n", route->operation) < 0 || !fwrite(body.ptr, body.len, 1, file) ||
        fclose(file))
        err(1, "%s", path);
}

static void load_route(route_t *route, const dyna_exchange_t *exchange) {
    route->operation_len = exchange->operation.len;
    snprintf(route->operation, sizeof route->operation, "%.*s", (int)exchange->operation.len,
             exchange->operation.ptr);
    bool by_operation = getenv("BENCH_BY_OPERATION") != NULL;
    if (by_operation) record_request(route, exchange->body);
    size_t len = 0;
    const char *body =
        meter_read_file(by_operation ? route->operation : workload_name, ".json", DYNA_REPLY_PADDING, &len);
    snprintf(route->checksum, sizeof route->checksum, "%u", libdeflate_crc32(0, body, len));
    route->reply =
        (dyna_http_reply_t){.status = 200,
                            .body = dyna_sn(body, len),
                            .crc32 = dyna_s(route->checksum),
                            .request_id = dyna_s("4KBNVRGD25RG1KEO9UT4V3FQDJVV4KQNSO5AEMVJF66Q9ASUAAJG")};
}

static const dyna_http_reply_t *reply_to(const dyna_exchange_t *exchange) {
    for (route_t *route = routes; route < routes + MAX_ROUTES; route++) {
        if (!route->operation_len) load_route(route, exchange);
        if (dyna_str_equal(dyna_sn(route->operation, route->operation_len), exchange->operation))
            return &route->reply;
    }
    errx(1, "too many operations");
}

static void answer(uv_idle_t *handle) {
    for (int i = 0; i < REPLIES_PER_TURN && first; i++) {
        dyna_exchange_t *exchange = first;
        first = exchange->state[0];
        exchange->on_done(exchange, NULL, reply_to(exchange));
    }
    if (!first) uv_idle_stop(handle);
}

static dyna_code_t memory_open(dyna_transport_t *transport, uv_loop_t *loop) {
    (void)transport;
    uv_idle_init(loop, &idle);
    return DYNA_OK;
}

static dyna_code_t memory_send(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    (void)transport;
    dyna_str_t head;
    dyna_code_t code = exchange->on_ready(exchange, &head);
    if (code != DYNA_OK) return code;
    exchange->sent = true;
    if (first)
        last->state[0] = exchange;
    else
        first = exchange;
    last = exchange;
    uv_idle_start(&idle, answer);
    return DYNA_OK;
}

/* A read that waited long in the queue is hedged, and the attempt that loses is cancelled. */
static void memory_cancel(dyna_transport_t *transport, dyna_exchange_t *exchange) {
    (void)transport;
    dyna_exchange_t *before = NULL;
    for (dyna_exchange_t *at = first; at != exchange; at = at->state[0]) before = at;
    if (before)
        before->state[0] = exchange->state[0];
    else
        first = exchange->state[0];
    if (last == exchange) last = before;
}

static void memory_close(dyna_transport_t *transport, void (*done)(void *ctx), void *ctx) {
    (void)transport;
    uv_close((uv_handle_t *)&idle, NULL);
    for (size_t i = 0; i < MAX_ROUTES; i++) free((void *)routes[i].reply.body.ptr);
    done(ctx);
}

dyna_transport_t *memory_transport(const char *workload) {
    static dyna_transport_t transport = {memory_open, memory_send, memory_cancel, memory_close};
    workload_name = workload;
    return &transport;
}
