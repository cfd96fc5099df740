/* Awaiting, cancelling and freeing futures, also when misused or out of memory. */
#include "support/raw_rig.h"

static raw_rig_t rig;

static dyna_raw_future_t get(void) { return dyna_send_raw_future(rig.client, "GetItem", dyna_s(NULL), NULL); }
static void never(uv_timer_t *timer) { REQUIRE_MSG(!timer, "the await blocked on another handle"); }

TEST(awaiting_runs_the_loop_only_as_long_as_needed) {
    raw_rig_open(&rig, NULL);
    uv_timer_t other;
    uv_timer_init(&rig.loop, &other);
    uv_timer_start(&other, never, 60000, 0);
    RAW_REPLY(&rig, .body = "{\"a\":1}");
    dyna_raw_future_t future = get();
    REQUIRE(!dyna_future_ready(future.base));
    const dyna_raw_result_t *result = dyna_raw_await(future);
    REQUIRE(dyna_future_ready(future.base) && dyna_raw_await(future) == result);
    uv_close((uv_handle_t *)&other, NULL);
    raw_rig_close(&rig);
    REQUIRE_STR(result->body, "{\"a\":1}");
    dyna_raw_future_free(future);
}

TEST(a_refused_call_gives_a_future_with_that_error) {
    dyna_raw_future_t future = dyna_send_raw_future(NULL, "GetItem", dyna_s(NULL), NULL);
    const dyna_raw_result_t *result = dyna_raw_await(future);
    REQUIRE_ERROR(result->error, DYNA_E_INVALID_ARGUMENT, "client");
    REQUIRE(!result->body.ptr);
    dyna_raw_future_free(future);
}

TEST(a_wait_can_time_out_and_the_call_goes_on) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .body = "{}");
    RAW_REPLY(&rig, .hold = true, .times = 2);
    dyna_raw_future_t futures[] = {get(), get(), get()};
    dyna_future_t *all[] = {futures[0].base, futures[1].base, futures[2].base};
    REQUIRE_CODE(dyna_future_wait_all(all, 3, 20), DYNA_E_TIMEOUT, "not ready");
    raw_run_until_held(&rig, 2);
    dyna_stub_release(rig.stub, 1);
    dyna_future_cancel(all[2]);
    REQUIRE_OK(dyna_future_wait_all(all, 3, 60000));
    REQUIRE_NO_ERROR(dyna_raw_await(futures[1])->error);
    REQUIRE_ERROR(dyna_raw_await(futures[2])->error, DYNA_E_CANCELLED, "");
    for (size_t i = 0; i < 3; i++) dyna_future_free(all[i]);
    raw_rig_close(&rig);
}

TEST(a_client_may_close_while_a_future_is_waited_for) {
    raw_rig_open(&rig, NULL);
    dyna_raw_future_t future = get();
    dyna_client_close(rig.client, NULL, NULL);
    rig.client = NULL;
    REQUIRE_OK(dyna_future_wait(future.base, 60000));
    REQUIRE_ERROR(dyna_raw_await(future)->error, DYNA_E_CLOSED, "");
    dyna_raw_future_free(future);
    raw_rig_close(&rig);
}

TEST(a_freed_future_lets_its_write_finish) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .body = "{}");
    dyna_raw_future_free(dyna_send_raw_future(rig.client, "PutItem", dyna_s(NULL), NULL));
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_OK(dyna_stub_verify(rig.stub));
    raw_rig_close(&rig);
}

static dyna_raw_future_t inner;

static void await_inner(void) {
    inner = get();
    REQUIRE_ERROR(dyna_raw_await(inner)->error, DYNA_E_MISUSE, "inside a callback");
}

static void in_our_callback(const dyna_raw_result_t *result, void *ctx) {
    (void)result, (void)ctx;
    await_inner();
}

static void in_their_callback(uv_async_t *async) {
    await_inner();
    uv_close((uv_handle_t *)async, NULL);
}

TEST_LOOP(awaiting_inside_a_callback_is_an_error_that_leaves_the_future_intact, 2) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .times = 2);
    uv_async_t async;
    if (_i == 0) REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, in_our_callback, NULL));
    if (_i == 1)
        REQUIRE(uv_async_init(&rig.loop, &async, in_their_callback) == 0 && uv_async_send(&async) == 0);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_NO_ERROR(dyna_raw_await(inner)->error);
    dyna_raw_future_free(inner);
    raw_rig_close(&rig);
}

static void in_close_callback(void *ctx) {
    (void)ctx;
    await_inner();
}

TEST(awaiting_inside_the_callback_of_another_clients_close_is_an_error) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .body = "{}");
    dyna_client_t *other = NULL;
    REQUIRE_OK(dyna_stub_client(&other, rig.stub, &rig.loop, NULL));
    dyna_client_close(other, in_close_callback, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    dyna_raw_future_free(inner);
    raw_rig_close(&rig);
}

static void in_a_hook(const dyna_span_t *span, void *started, void *ctx) {
    (void)span, (void)started, (void)ctx;
    if (!inner.base) await_inner();
}

TEST(awaiting_inside_a_hook_is_an_error) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.hooks.attempt_end = in_a_hook});
    RAW_REPLY(&rig, .delay_ms = 1, .times = 2);
    raw_call(&rig, "GetItem", NULL, NULL);
    REQUIRE_NO_ERROR(dyna_raw_await(inner)->error);
    dyna_raw_future_free(inner);
    raw_rig_close(&rig);
}

static void take_page_inside(const dyna_raw_result_t *result, void *pages) {
    (void)result;
    const dyna_page_t *page = dyna_page_next(*(dyna_page_future_t *)pages);
    REQUIRE(page && page->last);
    REQUIRE_ERROR(page->error, DYNA_E_MISUSE, "inside a callback");
}

TEST(a_second_misuse_of_a_paged_future_does_not_read_as_its_end) {
    raw_rig_open(&rig, NULL);
    dyna_table_t table = dyna_table(rig.client, "Items", "pk", NULL);
    char body[] = "{\"Items\":[],\"LastEvaluatedKey\":{\"pk\":{\"N\":\"0\"}}}";
    for (char *digit = strchr(body, '0'); *digit < '9'; ++*digit) RAW_REPLY(&rig, .body = body);
    dyna_page_future_t pages = dyna_scan_future(table, NULL);
    for (int i = 0; i < 2; i++) {
        REQUIRE_NO_ERROR(dyna_page_next(pages)->error);
        REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, take_page_inside, &pages));
        uv_run(&rig.loop, UV_RUN_DEFAULT);
    }
    dyna_page_future_free(pages);
    raw_rig_close(&rig);
}

static void *no_memory(size_t size, void *ctx) {
    (void)size, (void)ctx;
    return NULL;
}

TEST(each_paged_future_without_memory_gives_its_error_once) {
    dyna_set_allocator(&(dyna_allocator_t){.allocate = no_memory});
    dyna_table_t table = dyna_table(NULL, "Shop", "pk", NULL);
    dyna_page_future_t futures[] = {dyna_scan_future(table, NULL), dyna_scan_future(table, NULL)};
    for (size_t i = 0; i < 2; i++) {
        const dyna_page_t *page = dyna_page_next(futures[i]);
        REQUIRE(page && page->last && page->error->code == DYNA_E_NO_MEMORY);
    }
    for (size_t i = 0; i < 2; i++) {
        REQUIRE(!dyna_page_next(futures[i]));
        dyna_page_future_free(futures[i]);
    }
}

TEST(every_function_takes_a_future_that_there_was_no_memory_for) {
    enum { COUNT = 5000 };
    static dyna_future_t *futures[COUNT];
    dyna_set_allocator(&(dyna_allocator_t){.allocate = no_memory});
    for (size_t i = 0; i < COUNT; i++)
        futures[i] = dyna_scan_future(dyna_table(NULL, "Shop", "pk", NULL), NULL).base;
    REQUIRE_OK(dyna_future_wait_all(futures, COUNT, 0));
    for (size_t i = 0; i < COUNT; i++) {
        dyna_future_cancel(futures[i]);
        REQUIRE(dyna_future_ready(futures[i]));
        REQUIRE_OK(dyna_future_wait(futures[i], 1));
        const dyna_page_t *page = dyna_future_await(futures[i]);
        REQUIRE_ERROR(page->error, DYNA_E_NO_MEMORY, "memory");
        dyna_retain(page);
        dyna_release(page);
        page = dyna_future_next(futures[i]);
        REQUIRE_MSG(page && page->last && !page->count, "future %zu reads as an empty table", i);
        REQUIRE_ERROR(page->error, DYNA_E_NO_MEMORY, "memory");
        REQUIRE(!dyna_future_next(futures[i]));
    }
    for (size_t i = 0; i < COUNT; i++) dyna_future_free(futures[i]);
}

static void ignore_result(const dyna_raw_result_t *result, void *ctx) { (void)result, (void)ctx; }

TEST(a_callbacks_context_may_be_any_number) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .body = "{}");
    REQUIRE_OK(dyna_send_raw(rig.client, "GetItem", dyna_s(NULL), NULL, ignore_result, (void *)1));
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE_OK(dyna_stub_verify(rig.stub));
    raw_rig_close(&rig);
}
