/* The bulk writer: backpressure, progress, each way to end, and many threads feeding one. */
#include "shop.h"
#include "support/orders.h"
#include "support/server.h"

#include <dynaloop/testing.h>

static test_rig_t rig;
static order_table_t table;

typedef struct {
    dyna_writer_t *writer;
    size_t next, total, drains, written, endings;
    const dyna_batch_result_t *result;
} load_t;

static void open_shop(const dyna_client_opts_t *opts) {
    test_rig_open(&rig, opts);
    test_rig_create_table(&rig, "");
    table = order_table(rig.client, rig.table);
}

static dyna_code_t put(dyna_writer_t *writer, size_t number) {
    order_t order = test_order(number);
    return order_writer_put(writer, table, &order);
}

static void feed(dyna_writer_t *writer, void *ctx) {
    load_t *load = ctx;
    load->drains++;
    for (; load->next < load->total; load->next++) {
        dyna_code_t code = put(writer, load->next);
        if (code == DYNA_E_BUSY) return;
        REQUIRE_OK(code);
    }
    dyna_writer_finish(writer);
}

static void on_progress(const dyna_writer_progress_t *progress, void *ctx) {
    load_t *load = ctx;
    REQUIRE(progress->written > load->written && progress->accepted == load->next);
    REQUIRE(progress->accepted - progress->written <= 100);
    load->written = progress->written;
}

static void on_end(const dyna_batch_result_t *result, void *ctx) {
    load_t *load = ctx;
    load->endings++;
    load->result = result;
    dyna_retain(result);
}

TEST_LOOP(it_holds_no_more_than_its_bounds, 2) {
    open_shop(NULL);
    REQUIRE_OK(
        dyna_fake_inject(rig.fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .chance = 0.3}));
    load_t load = {.total = 1000};
    dyna_writer_opts_t opts = {.max_pending = _i ? 0 : 100,
                               .max_pending_bytes = _i ? 25000 : 0,
                               .on_drain = feed,
                               .on_progress = on_progress};
    REQUIRE_OK(dyna_writer_new(&load.writer, rig.client, &opts, on_end, &load));
    feed(load.writer, &load);
    test_rig_run(&rig);
    REQUIRE_NO_ERROR(load.result->error);
    REQUIRE(load.endings == 1 && load.drains >= 10 && load.written == 1000 && load.result->done == 1000);
    REQUIRE(dyna_fake_count(rig.fake, rig.table) == 1000);
    dyna_release(load.result);
    test_rig_close(&rig);
}

TEST(a_trickle_is_written_at_once_and_a_bad_write_stops_nothing) {
    open_shop(NULL);
    load_t load = {0};
    order_t order = test_order(1);
    dyna_item_key_t key = dyna_item_key(dyna_value_s("a"), dyna_value_s("b"));
    dyna_item_t item = DYNA_ITEM(dyna_attribute("pk", key.partition), dyna_attribute("sk", key.sort));
    REQUIRE_OK(dyna_writer_new(&load.writer, rig.client, NULL, on_end, &load));
    test_rig_run(&rig);
    REQUIRE_CODE(put(load.writer, 1000000), DYNA_E_KEY_FORMAT, "Number");
    REQUIRE_OK(put(load.writer, 1));
    REQUIRE_OK(dyna_writer_put(load.writer, table.base, &item));
    test_rig_run(&rig);
    REQUIRE(dyna_writer_progress(load.writer).written == 2 && dyna_fake_count(rig.fake, rig.table) == 2 &&
            !load.endings);
    REQUIRE_OK(order_writer_delete_item(load.writer, table, &order));
    REQUIRE_OK(dyna_writer_delete(load.writer, table.base, key));
    dyna_writer_finish(load.writer);
    test_rig_run(&rig);
    REQUIRE(!load.result->error && load.result->requests == 2 && dyna_fake_count(rig.fake, rig.table) == 0);
    dyna_release(load.result);
    test_rig_close(&rig);
}

enum { NOT_STARTED, IDLE, IN_FLIGHT, BACKING_OFF, FINISHING, STATES };

TEST_LOOP(every_state_ends_once_and_the_handle_outlives_it, STATES * 2) {
    int state = _i / 2;
    bool closing = _i % 2;
    open_shop(&(dyna_client_opts_t){.throttle_base_ms = 20000});
    dyna_fake_fault_t fault = {.kind = state == BACKING_OFF ? DYNA_FAKE_UNPROCESSED : DYNA_FAKE_HOLD,
                               .times = DYNA_FAKE_ALWAYS,
                               .count = 20};
    REQUIRE_OK(dyna_fake_inject(rig.fake, &fault));
    load_t load = {0};
    dyna_op_t op;
    size_t count = state == IDLE ? 0 : 50;
    REQUIRE_OK(
        dyna_writer_new(&load.writer, rig.client, &(dyna_writer_opts_t){.call.op = &op}, on_end, &load));
    for (size_t i = 0; i < count; i++) REQUIRE_OK(put(load.writer, i));
    if (state == FINISHING) dyna_writer_finish(load.writer);
    if (state == IDLE) test_rig_run(&rig);
    while (state > IDLE && dyna_fake_strikes(rig.fake, 0) < 2) uv_run(&rig.loop, UV_RUN_NOWAIT);
    while (state == BACKING_OFF && dyna_writer_progress(load.writer).written < 10)
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    if (!closing) dyna_cancel(op);
    if (!closing) test_rig_run(&rig);
    test_rig_close(&rig);

    REQUIRE(load.endings == 1 && load.result->done + load.result->remaining_count == count);
    REQUIRE_ERROR(load.result->error, closing ? DYNA_E_CLOSED : DYNA_E_CANCELLED, "");
    REQUIRE(state == BACKING_OFF ? load.result->done >= 10 : load.result->done == 0);
    if (state != FINISHING) {
        REQUIRE_CODE(put(load.writer, 0), DYNA_E_CLOSED, "ended");
        dyna_writer_finish(load.writer);
    }
    dyna_release(load.result);
}

TEST(a_failure_wakes_a_waiter_and_leaves_a_remainder_to_resend) {
    open_shop(NULL);
    REQUIRE_OK(dyna_fake_inject(
        rig.fake,
        &(dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException", .skip = 1}));
    dyna_writer_t *writer;
    dyna_batch_future_t future = dyna_writer_new_future(
        &writer, rig.client, &(dyna_writer_opts_t){.max_pending = 100, .concurrency = 1}, NULL);
    for (size_t i = 0; i < 100; i++) REQUIRE_OK(put(writer, i));
    REQUIRE_CODE(put(writer, 100), DYNA_E_BUSY, "full");
    REQUIRE_CODE(dyna_writer_wait(writer), DYNA_E_CLOSED, "ended");
    dyna_writer_finish(writer);
    const dyna_batch_result_t *result = dyna_batch_await(future);
    REQUIRE_ERROR(result->error, DYNA_E_BATCH_INCOMPLETE, "25 done and 75 remaining");
    REQUIRE(result->remaining[0] == 25 && result->remaining[74] == 99);
    dyna_batch_future_t rest = dyna_batch_send_future(dyna_batch_remainder(rig.client, result, NULL));
    dyna_batch_future_free(future);
    REQUIRE(dyna_batch_await(rest)->done == 75 && dyna_fake_count(rig.fake, rig.table) == 100);
    dyna_batch_future_free(rest);
    test_rig_close(&rig);
}

static void wait_inside(const dyna_writer_progress_t *progress, void *ctx) {
    load_t *load = ctx;
    if (progress->written > 1) return;
    REQUIRE_OK(put(load->writer, 1));
    REQUIRE_CODE(dyna_writer_wait(load->writer), DYNA_E_MISUSE, "callback");
    dyna_writer_finish(load->writer);
}

TEST(waiting_inside_a_callback_is_refused) {
    open_shop(NULL);
    load_t load = {0};
    REQUIRE_OK(dyna_writer_new(&load.writer, rig.client,
                               &(dyna_writer_opts_t){.max_pending = 1, .on_progress = wait_inside}, on_end,
                               &load));
    REQUIRE_OK(put(load.writer, 0));
    test_rig_run(&rig);
    REQUIRE(load.endings == 1 && load.result->done == 2);
    dyna_release(load.result);
    test_rig_close(&rig);
}

enum { THREADS = 4, EACH = 400 };

static void feed_from_thread(void *ctx) {
    load_t *load = ctx;
    while (load->next < load->total) {
        dyna_code_t code = put(load->writer, load->next);
        load->next += code == DYNA_OK;
        REQUIRE_OK(code == DYNA_E_BUSY ? dyna_writer_wait(load->writer) : code);
    }
}

TEST(threads_share_a_writer) {
    dyna_client_t *client;
    dyna_fake_t *fake;
    dyna_writer_t *writer;
    uv_thread_t threads[THREADS];
    load_t loads[THREADS];
    REQUIRE_OK(dyna_test_client(&client, &fake, NULL, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Shop", "pk", "sk"));
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .chance = 0.2}));
    table = order_table(client, NULL);
    dyna_batch_future_t future =
        dyna_writer_new_future(&writer, client, &(dyna_writer_opts_t){.max_pending = 120}, NULL);
    for (size_t i = 0; i < THREADS; i++) {
        /* Each thread shares half of its keys with the next. */
        loads[i] = (load_t){.writer = writer, .next = i * EACH / 2, .total = i * EACH / 2 + EACH};
        REQUIRE(uv_thread_create(&threads[i], feed_from_thread, &loads[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) uv_thread_join(&threads[i]);
    dyna_writer_finish(writer);
    REQUIRE_NO_ERROR(dyna_batch_await(future)->error);
    REQUIRE(dyna_batch_await(future)->done == (size_t)THREADS * EACH);
    REQUIRE(dyna_fake_count(fake, "Shop") == (THREADS + 1) * EACH / 2);
    dyna_batch_future_free(future);
    dyna_client_close(client, NULL, NULL);
}

static void run_out_of_memory(void *ctx) {
    (void)ctx;
    dyna_stub_t *stub = NULL;
    load_t load = {0};
    rig = (test_rig_t){0};
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    if (dyna_stub_new(&stub) == DYNA_OK && dyna_stub_push_json(stub, "{}") == DYNA_OK &&
        dyna_stub_client(&rig.client, stub, &rig.loop, NULL) == DYNA_OK &&
        dyna_writer_new(&load.writer, rig.client, &(dyna_writer_opts_t){.max_pending = 30}, on_end, &load) ==
            DYNA_OK) {
        table = order_table(rig.client, NULL);
        while (load.next < 60 && dyna_writer_wait(load.writer) == DYNA_OK &&
               put(load.writer, load.next) == DYNA_OK)
            load.next++;
        dyna_writer_finish(load.writer);
        test_rig_run(&rig);
        REQUIRE(load.endings == 1 && load.result->done + load.result->remaining_count == load.next);
        dyna_release(load.result);
    }
    REQUIRE(test_allocation_failed() || load.next >= 30);
    test_rig_close(&rig);
    dyna_stub_free(stub);
}

TEST(every_failed_allocation_is_survived) { test_fail_each_allocation(run_out_of_memory, NULL); }
