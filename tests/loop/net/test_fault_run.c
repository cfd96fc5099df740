/* Mixed calls through real sockets to the fake, behind a front that fails in every way. The seed fixes the
 * calls and the faults, though not which meets which. DYNALOOP_FAULT_CALLS sets the number of calls of each
 * of the two runs, plain and TLS. */
#include "core/list.h"
#include "shop.h"
#include "support/mock_http.h"
#include "support/test.h"

#include <dynaloop/testing.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

enum {
    DEFAULT_CALLS = 1500,
    IN_FLIGHT = 48,
    CONNECTIONS = 16,
    FAULTY_PERCENT = 12,
    CALLS_BETWEEN_RESTARTS = 700,
    ORDERS = 7,
    COUNTERS = 4,
    BIG_TEXT = 40000,
};

/* ---- The front. It runs on the server's threads, one request at a time. ---- */

typedef enum {
    /* The request is not applied. */
    DROP_REQUEST,
    STALL_REQUEST,
    THROTTLE,
    FAIL_BEFORE,
    HTML_FORBIDDEN,
    /* It is. */
    FAIL_AFTER,
    HTML_GATEWAY,
    HTML_SUCCESS,
    DROP_REPLY,
    RESET_REPLY,
    CUT_REPLY,
    STALL_REPLY,
    CORRUPT_BODY,
    CORRUPT_WIRE,
    CLOSE_ANNOUNCED,
    CLOSE_SILENTLY,
    FAULTS
} fault_t;

static struct {
    dyna_fake_t *fake;
    mock_opts_t opts;
    mock_http_t *server;
    unsigned short random[3];
    size_t struck[FAULTS], restarts;
    char *body, headers[128];
} front;

static size_t front_below(size_t bound) { return (size_t)nrand48(front.random) % bound; }

static void apply_request(const mock_request_t *request, mock_reply_t *reply) {
    dyna_free(front.body);
    front.body = NULL;
    const char *operation = strchr(mock_header(request, "X-Amz-Target"), '.') + 1;
    reply->status = dyna_fake_call(front.fake, operation, request->body, &front.body) == DYNA_OK ? 200 : 400;
    reply->body = front.body;
    reply->headers = front.headers;
    snprintf(front.headers, sizeof front.headers, "x-amz-crc32: %u\r\n",
             libdeflate_crc32(0, front.body, strlen(front.body)));
}

static void mar_reply(fault_t fault, mock_reply_t *reply) {
    static const char html[] = "<html><body><h1>Something went wrong</h1></body></html>";
    size_t len = reply->body ? strlen(reply->body) : 0, any_byte = 1 + front_below(len + 80);
    reply->below_tls = front_below(2);
    switch (fault) {
    case DROP_REQUEST:
    case DROP_REPLY:
        *reply = (mock_reply_t){.raw = "", .end = front_below(2) ? MOCK_RESET : MOCK_CLOSE};
        break;
    case STALL_REQUEST: *reply = (mock_reply_t){.raw = "", .end = MOCK_STALL}; break;
    case THROTTLE:
        *reply = (mock_reply_t){.status = 400, .body = "{\"__type\":\"a#ThrottlingException\"}"};
        break;
    case FAIL_BEFORE:
    case FAIL_AFTER:
        *reply = (mock_reply_t){.status = 500, .body = "{\"__type\":\"a#InternalServerError\"}"};
        break;
    case HTML_FORBIDDEN: *reply = (mock_reply_t){.status = 403, .body = html}; break;
    case HTML_GATEWAY: *reply = (mock_reply_t){.status = 502 + (int)front_below(3), .body = html}; break;
    case HTML_SUCCESS: *reply = (mock_reply_t){.body = html}; break;
    case RESET_REPLY: reply->cut_at = any_byte, reply->end = MOCK_RESET; break;
    case CUT_REPLY: reply->cut_at = any_byte, reply->end = MOCK_CLOSE; break;
    case STALL_REPLY: reply->cut_at = any_byte, reply->end = MOCK_STALL; break;
    case CORRUPT_BODY: ((uint8_t *)front.body)[front_below(len)] ^= (uint8_t)(1 + front_below(8)); break;
    /* Without TLS nothing protects the status line, so only the last byte is fair game. */
    case CORRUPT_WIRE:
        if (front.opts.cert)
            reply->flip_at = any_byte, reply->below_tls = true;
        else
            front.body[len - 1] ^= 1;
        break;
    case CLOSE_ANNOUNCED: reply->headers = "Connection: close\r\n", reply->end = MOCK_CLOSE; break;
    default: reply->end = MOCK_CLOSE;
    }
}

static void handle(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)ctx;
    fault_t fault = front_below(100) < FAULTY_PERCENT ? (fault_t)front_below(FAULTS) : FAULTS;
    /* A refusal is final, and would rightly leave an exactly-once write in doubt. */
    if (fault == HTML_FORBIDDEN && strstr(request->head, "Transact")) fault = HTML_GATEWAY;
    if (fault >= FAIL_AFTER) apply_request(request, reply);
    if (fault == FAULTS) return;
    front.struck[fault]++;
    mar_reply(fault, reply);
}

static void on_back_up(uv_timer_t *timer) {
    (void)timer;
    front.server = mock_http_start(&front.opts);
}

/* Cuts every connection wherever it stands, and refuses new ones for a while. */
static void restart_front(uv_timer_t *timer) {
    if (!front.server) return;
    mock_http_stop(front.server);
    front.server = NULL;
    front.restarts++;
    uv_update_time(timer->loop);
    uv_timer_start(timer, on_back_up, 20, 0);
}

/* ---- The calls ---- */

typedef enum { GET, QUERY, PUT, ADD, ADD_ONCE, MODIFY, KINDS } kind_t;

typedef struct {
    int64_t acknowledged, in_doubt;
} counter_t;

typedef struct {
    kind_t kind;
    int32_t subject; /* an order's number, or a counter's */
    int32_t delivered;
    unsigned endings;
    dyna_op_t op;
} call_t;

static struct {
    uv_loop_t loop;
    uv_timer_t restart;
    order_table_t orders;
    cart_table_t carts;
    call_t *calls;
    size_t total, started, succeeded[KINDS], failed[KINDS], refused;
    counter_t counters[KINDS][COUNTERS];
    char text[BIG_TEXT];
} run;

static void start_call(void);

static cart_key_t counter_key(kind_t kind, int32_t number) {
    static char name[32];
    snprintf(name, sizeof name, "counter-%d-%d", kind, number);
    return cart_key(dyna_s(name));
}

/* The last is larger than a TLS record. */
static dyna_str_t street_of(int32_t number) {
    return dyna_sn(run.text, number == ORDERS ? BIG_TEXT : (size_t)number);
}

static void check_order(const order_t *order, int32_t number) {
    REQUIRE(order && order->number == number && dyna_str_equal(order->ship_to->street, street_of(number)));
}

static void end_call(call_t *call, const dyna_error_t *error) {
    REQUIRE(++call->endings == 1);
    (error ? run.failed : run.succeeded)[call->kind]++;
    if (call->kind >= ADD) {
        counter_t *counter = &run.counters[call->kind][call->subject];
        counter->acknowledged += !error;
        counter->in_doubt += error && error->maybe_applied;
    }
    if (error) {
        REQUIRE_MSG(call->kind != ADD_ONCE, "%s", error->message);
        REQUIRE(call->kind >= PUT || !error->maybe_applied);
        REQUIRE(error->code != DYNA_E_OUTCOME_UNKNOWN || error->maybe_applied);
        REQUIRE_MSG(error->code != DYNA_E_MAPPING && error->code != DYNA_E_VALIDATION, "%s", error->message);
    }
    if (run.started < run.total) start_call();
}

static void on_order(const order_result_t *result, void *ctx) {
    call_t *call = ctx;
    if (!result->error && call->kind == GET) check_order(result->item, call->subject);
    end_call(call, result->error);
}

static dyna_flow_t on_page(const order_page_t *page, void *ctx) {
    call_t *call = ctx;
    REQUIRE(call->endings == 0);
    for (size_t i = 0; i < page->count; i++) check_order(&page->items[i], ++call->delivered);
    if (!page->last) return DYNA_CONTINUE;
    REQUIRE(page->error || call->delivered == ORDERS);
    end_call(call, page->error);
    return DYNA_CONTINUE;
}

static void on_cart(const cart_result_t *result, void *ctx) { end_call(ctx, result->error); }

static bool add_item(cart_t *cart, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    cart->items++;
    return true;
}

static dyna_code_t put_order(order_table_t table, int32_t number, dyna_call_opts_t opts, call_t *call) {
    order_t order = {.customer_id = dyna_s("alice"),
                     .number = number,
                     .status = ORDER_STATUS_PLACED,
                     .placed_at = dyna_timestamp_now(),
                     .ship_to = &(address_t){.street = street_of(number), .city = dyna_s("Bern")}};
    return order_put(table, &order, &(order_put_opts_t){.call = opts}, call ? on_order : NULL, call);
}

static dyna_code_t send_call(call_t *call, dyna_call_opts_t opts) {
    cart_key_t counter = counter_key(call->kind, call->subject);
    switch (call->kind) {
    case GET:
        return order_get(run.orders, order_key(dyna_s("alice"), call->subject),
                         &(order_get_opts_t){.call = opts}, on_order, call);
    case QUERY:
        return order_query(run.orders, order_pk(dyna_s("alice")),
                           &(order_query_opts_t){.page_size = 3, .call = opts}, on_page, call);
    case PUT: return put_order(run.orders, call->subject, opts, call);
    case MODIFY:
        return cart_modify(run.carts, counter, &(cart_modify_opts_t){.call = opts}, add_item, on_cart, call);
    default:
        return cart_update(run.carts, counter,
                           &(cart_update_opts_t){.actions = CART_DO(cart_add_items(1)),
                                                 .ignore_version = true,
                                                 .exactly_once = call->kind == ADD_ONCE,
                                                 .call = opts},
                           on_cart, call);
    }
}

static void start_call(void) {
    call_t *call = &run.calls[run.started++];
    call->kind = (kind_t)test_below(KINDS);
    call->subject = (int32_t)(call->kind >= ADD ? test_below(COUNTERS) : 1 + test_below(ORDERS));
    dyna_call_opts_t opts = {.op = &call->op,
                             .timeout_ms = test_below(20) ? 0 : 1 + (uint32_t)test_below(20)};
    /* These are left to run until they are answered. */
    if (call->kind == ADD_ONCE) opts = (dyna_call_opts_t){.max_attempts = 1000};
    REQUIRE_OK(send_call(call, opts));
    if (test_below(50) == 0)
        dyna_cancel((call - test_below(run.started < IN_FLIGHT ? run.started : IN_FLIGHT))->op);
    if (run.started % CALLS_BETWEEN_RESTARTS == 0) restart_front(&run.restart);
}

/* ---- The run ---- */

static void on_log(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)level, (void)event, (void)ctx;
    run.refused += strstr(message, "connection refused") != NULL;
    REQUIRE_MSG(!strstr(message, "alice") && !strstr(message, "SECRET"), "%s", message);
}

static void seed_table(dyna_client_t *direct) {
    REQUIRE_OK(dyna_fake_create_table(front.fake, "Shop", "pk", "sk"));
    for (size_t i = 0; i < BIG_TEXT; i++) run.text[i] = (char)('a' + test_below(26));
    for (int32_t number = 1; number <= ORDERS; number++)
        REQUIRE_OK(put_order(order_table(direct, NULL), number, (dyna_call_opts_t){0}, NULL));
    for (kind_t kind = ADD; kind < KINDS; kind++)
        for (int32_t i = 0; i < COUNTERS; i++)
            REQUIRE_OK(cart_put(cart_table(direct, NULL),
                                &(cart_t){.customer_id = counter_key(kind, i).customer_id}, NULL, NULL,
                                NULL));
    uv_run(&run.loop, UV_RUN_DEFAULT);
}

static void check_counters(dyna_client_t *direct) {
    for (kind_t kind = ADD; kind < KINDS; kind++) {
        for (int32_t i = 0; i < COUNTERS; i++) {
            cart_future_t future = cart_get_future(cart_table(direct, NULL), counter_key(kind, i), NULL);
            int64_t stored = cart_await(future)->item->items;
            cart_future_free(future);
            counter_t seen = run.counters[kind][i];
            REQUIRE_MSG(stored >= seen.acknowledged && stored <= seen.acknowledged + seen.in_doubt,
                        "kind %d: %lld stored, %lld acknowledged, %lld in doubt", kind, (long long)stored,
                        (long long)seen.acknowledged, (long long)seen.in_doubt);
            REQUIRE(kind != ADD_ONCE || stored == seen.acknowledged);
        }
    }
}

static dyna_stats_t make_calls(bool tls) {
    char url[64];
    snprintf(url, sizeof url, "%s://127.0.0.1:%u", tls ? "https" : "http", front.opts.port);
    dyna_client_t *client = NULL;
    REQUIRE_OK(dyna_client_new(&client, &run.loop,
                               &(dyna_client_opts_t){.endpoint = url,
                                                     .region = "us-east-1",
                                                     .access_key_id = "DUMMY",
                                                     .secret_access_key = "SECRET",
                                                     .ca_bundle = mock_http_ca_bundle(),
                                                     .max_connections = CONNECTIONS,
                                                     .attempt_timeout_ms = 150,
                                                     .retry_base_ms = 1,
                                                     .throttle_base_ms = 1,
                                                     .retry_quota = UINT32_MAX / 2,
                                                     .hedge_after_ms = 50,
                                                     .log = {on_log, DYNA_LOG_DEBUG, NULL}}));
    run.orders = order_table(client, NULL);
    run.carts = cart_table(client, NULL);
    front.server = mock_http_start(&front.opts);
    while (run.started < IN_FLIGHT) start_call();
    uv_run(&run.loop, UV_RUN_DEFAULT);
    dyna_stats_t stats = dyna_client_stats(client);
    dyna_client_close(client, NULL, NULL);
    uv_run(&run.loop, UV_RUN_DEFAULT);
    mock_http_stop(front.server);
    return stats;
}

static int open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 4096; fd++) count += fcntl(fd, F_GETFD) != -1;
    return count;
}

TEST_LOOP(every_call_ends_once_and_no_counter_lies, 2) {
    const char *wanted = getenv("DYNALOOP_FAULT_CALLS");
    run.total = wanted ? strtoul(wanted, NULL, 10) : DEFAULT_CALLS;
    REQUIRE(run.total >= DEFAULT_CALLS);
    run.calls = calloc(run.total, sizeof *run.calls);
    front.opts = (mock_opts_t){
        .cert = _i ? MOCK_CERT_GOOD : MOCK_PLAIN, .port = mock_refusing_port(), .handle = handle};
    for (size_t i = 0; i < DYNA_COUNT(front.random); i++) front.random[i] = (unsigned short)test_random();
    REQUIRE(uv_loop_init(&run.loop) == 0);
    uv_timer_init(&run.loop, &run.restart);
    int descriptors = open_descriptors();
    size_t allocations = test_live_allocations();

    dyna_client_t *direct = NULL;
    REQUIRE_OK(dyna_fake_new(&front.fake, NULL));
    REQUIRE_OK(dyna_fake_client(&direct, front.fake, &run.loop, NULL));
    seed_table(direct);
    dyna_stats_t stats = make_calls(_i);

    for (size_t i = 0; i < run.total; i++) REQUIRE(run.calls[i].endings == 1);
    check_counters(direct);
    for (size_t fault = 0; fault < FAULTS; fault++)
        REQUIRE_MSG(front.struck[fault] > 0, "fault %zu never struck", fault);
    for (size_t kind = 0; kind < KINDS; kind++) REQUIRE(run.succeeded[kind] > 0);
    REQUIRE(stats.calls == 0 && stats.outcomes_unknown > 0 && front.restarts > 0 && run.refused > 0);
    if (wanted)
        printf(
            "%zu calls, %llu attempts, %llu connections, %zu restarts, %llu failed requests, %llu in doubt\n",
            run.total, (unsigned long long)stats.attempts, (unsigned long long)stats.connections_opened,
            front.restarts, (unsigned long long)stats.errors, (unsigned long long)stats.outcomes_unknown);

    dyna_client_close(direct, NULL, NULL);
    uv_close((uv_handle_t *)&run.restart, NULL);
    uv_run(&run.loop, UV_RUN_DEFAULT);
    dyna_fake_free(front.fake);
    dyna_free(front.body);
    free(run.calls);
    REQUIRE(test_live_allocations() == allocations && open_descriptors() == descriptors);
    REQUIRE(uv_loop_close(&run.loop) == 0);
}
