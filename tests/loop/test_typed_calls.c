/* The whole path, from typed verbs to TLS sockets: its memory, and what it makes of bad replies. */
#include "shop.h"

#include "support/canned_shop.h"
#include "support/orders.h"

#include <dynaloop/transport.h>
#include <stdlib.h>

static uv_loop_t loop;
static mock_http_t *server;
static dyna_client_t *client;
static order_table_t orders;
static size_t started, ended, items_seen;

static dyna_code_t open_client(dyna_client_opts_t opts) {
    opts.repeatable_writes = true;
    REQUIRE(uv_loop_init(&loop) == 0);
    opts = canned_options(server, opts);
    dyna_code_t code = dyna_client_new(&client, &loop, &opts);
    orders = order_table(client, NULL);
    return code;
}

static order_key_t alice(void) { return order_key(dyna_s("alice"), 1); }

static void note_ending(const dyna_error_t *error) {
    ended++;
    if (!error) return;
    bool no_memory = error->code == DYNA_E_NO_MEMORY || error->cause == DYNA_E_NO_MEMORY;
    REQUIRE_MSG(no_memory && test_allocation_failed(), "%s: %s", dyna_code_name(error->code), error->message);
}

static void note_start(dyna_code_t code) {
    started++;
    if (code != DYNA_OK) note_ending(dyna_last_error());
}

static void on_order(const order_result_t *result, void *ctx) {
    (void)ctx;
    items_seen += result->item && result->item->tags.count == 2;
    note_ending(result->error);
}

static dyna_flow_t on_page(const order_page_t *page, void *ctx) {
    (void)ctx;
    items_seen += page->count;
    if (page->last) note_ending(page->error);
    return DYNA_CONTINUE;
}

/* Five items come back. */
static void make_everyday_calls(void) {
    order_t order = test_order(1);
    order_update_opts_t update = {.actions = ORDER_DO(order_set_paid(true)),
                                  .condition = order_status_eq(ORDER_STATUS_PLACED),
                                  .returns = DYNA_RETURN_NEW};
    note_start(order_put(orders, &order, NULL, on_order, NULL));
    note_start(order_get(orders, alice(), NULL, on_order, NULL));
    note_start(order_update(orders, alice(), &update, on_order, NULL));
    note_start(order_delete(orders, alice(), NULL, on_order, NULL));
    note_start(order_query(orders, order_pk(dyna_s("alice")), NULL, on_page, NULL));
    order_future_t future = order_get_future(orders, alice(), NULL);
    note_start(DYNA_OK);
    on_order(order_await(future), NULL);
    order_future_free(future);
    uv_run(&loop, UV_RUN_DEFAULT);
}

static void await_any(dyna_future_t *future) {
    note_start(DYNA_OK);
    note_ending(((const dyna_status_t *)dyna_future_await(future))->error);
    dyna_future_free(future);
}

static void make_larger_calls(void) {
    order_t order = test_order(1);
    order_key_t key = alice();
    await_any(order_batch_put_future(orders, &order, 1, NULL).base);
    await_any(order_batch_get_future(orders, &key, 1, NULL).base);
    dyna_tx_t *tx = dyna_tx_new(client);
    order_tx_put(tx, orders, &order, NULL);
    await_any(dyna_tx_send_future(tx, NULL).base);
}

static void *on_span(const dyna_span_t *span, void *ctx) {
    (void)span;
    return ctx;
}

/* Nothing is cached, so that each use of the pool is an allocation. */
static void live_and_close(void *tls) {
    items_seen = 0;
    dyna_code_t code = open_client((dyna_client_opts_t){
        .tls = tls, .max_connections = 1, .max_cached_bytes = 1, .hooks.request_start = on_span});
    note_start(code);
    if (code == DYNA_OK) {
        note_ending(NULL);
        mock_http_push(server, &(mock_reply_t){.status = 503, .body = "{\"message\":\"later\"}"});
        await_any(order_get_future(orders, alice(), NULL).base);
        make_everyday_calls();
        make_larger_calls();
    }
    canned_close(client, &loop);
    REQUIRE(started == ended && (items_seen == 5 || test_allocation_failed()));
}

TEST(every_allocation_of_a_typed_run_may_fail) {
    server = canned_start();
    dyna_tls_t *tls = NULL; /* shared, so that the runs resume one session */
    REQUIRE_OK(dyna_tls_new(&tls, &(dyna_tls_opts_t){.ca_bundle = mock_http_ca_bundle()}));
    test_fail_each_allocation(live_and_close, tls);
    dyna_tls_free(tls);
    mock_http_stop(server);
}

TEST(a_steady_stream_of_typed_calls_allocates_nothing) {
    enum { WARM_UP = 3, ROUNDS = 30 };
    server = canned_start();
    REQUIRE_OK(open_client((dyna_client_opts_t){.max_connections = 1}));
    size_t when_warm = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == WARM_UP) when_warm = test_allocations();
        make_everyday_calls();
        make_larger_calls();
    }
    REQUIRE(test_allocations() == when_warm && items_seen == 5 * (size_t)ROUNDS);
    canned_close(client, &loop);
    mock_http_stop(server);
}

static void require_failure(dyna_future_t *future, dyna_code_t code, bool write) {
    const dyna_error_t *error = ((const dyna_status_t *)dyna_future_await(future))->error;
    REQUIRE_ERROR(error, code, "on Shop");
    REQUIRE(error->maybe_applied == write);
    dyna_future_free(future);
}

static void require_recovery(void) {
    make_everyday_calls();
    REQUIRE(items_seen == 5);
    canned_close(client, &loop);
    mock_http_stop(server);
}

TEST(a_malformed_cut_off_or_oversized_reply_is_an_error) {
    static const struct {
        mock_reply_t reply;
        dyna_code_t code;
    } cases[] = {
        {{.body = "{\"Item\":{\"pk\":"}, DYNA_E_BAD_REPLY},
        {{.body = "{\"Item\":{\"pk\":{\"S\":\"\xff\"}}}"}, DYNA_E_BAD_REPLY},
        {{.body = "[]"}, DYNA_E_BAD_REPLY},
        {{.body = ""}, DYNA_E_BAD_REPLY},
        {{.body = "<html>"}, DYNA_E_BAD_REPLY},
        {{.body = "{}", .headers = "x-amz-crc32: 1\r\n"}, DYNA_E_BAD_REPLY},
        {{.raw = "SSH-2.0\r\n"}, DYNA_E_BAD_REPLY},
        {{.raw = "HTTP/1.1 200 OK\r\nContent-Length: 67108865\r\n\r\n{}"}, DYNA_E_BAD_REPLY},
        {{.body = "{\"Item\":" CANNED_ORDER "}", .cut_at = 100, .end = MOCK_CLOSE}, DYNA_E_NETWORK},
        {{.body = "{\"Item\":" CANNED_ORDER "}", .cut_at = 9, .end = MOCK_RESET}, DYNA_E_NETWORK},
    };
    server = canned_start();
    REQUIRE_OK(open_client((dyna_client_opts_t){.max_attempts = 1}));
    order_t order = test_order(1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (int call = 0; call < 3; call++) mock_http_push(server, &cases[i].reply);
        require_failure(order_get_future(orders, alice(), NULL).base, cases[i].code, false);
        require_failure(order_scan_future(orders, NULL).base, cases[i].code, false);
        require_failure(order_put_future(orders, &order, NULL).base, cases[i].code, true);
    }
    require_recovery();
}

/* Without a length, only counting can refuse it. */
TEST(a_reply_that_runs_past_64_megabytes_is_refused_and_not_asked_for_again) {
    static const char head[] = "HTTP/1.1 200 OK\r\n\r\n{}";
    size_t len = sizeof head + DYNA_MAX_REPLY;
    char *raw = malloc(len);
    REQUIRE(raw);
    memcpy(memset(raw, ' ', len), head, sizeof head - 1);
    server = canned_start();
    mock_http_push(server, &(mock_reply_t){.raw = raw, .raw_len = len, .end = MOCK_CLOSE});
    free(raw);
    REQUIRE_OK(open_client((dyna_client_opts_t){0}));
    require_failure(order_get_future(orders, alice(), NULL).base, DYNA_E_BAD_REPLY, false);
    REQUIRE(mock_http_count(server) == 1);
    require_recovery();
}
