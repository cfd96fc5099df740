/* The descriptor, the timeout and the step of a loop that the application drives. The programs of
 * examples/embedding test them inside epoll, libevent and Asio. */
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <poll.h>

static dyna_loop_t *loop;
static dyna_client_t *client;
static dyna_fake_t *fake;
static dyna_table_t table;
static int answers;
static dyna_code_t last_code;

static bool is_readable(int wait_ms) {
    return poll(&(struct pollfd){.fd = dyna_loop_fd(loop), .events = POLLIN}, 1, wait_ms) == 1;
}

static void settle(void) {
    for (int steps = 0; is_readable(0) || dyna_loop_timeout(loop) == 0; steps++) {
        REQUIRE_MSG(steps < 100, "the loop never comes to rest");
        dyna_loop_step(loop);
    }
}

static void run_until_answered(int count) {
    while (answers < count) {
        is_readable(dyna_loop_timeout(loop));
        dyna_loop_step(loop);
    }
}

static void open_client(void) {
    REQUIRE_OK(dyna_loop_new(&loop));
    REQUIRE_OK(dyna_test_client(&client, &fake, dyna_loop_uv(loop), NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Things", "pk", NULL));
    table = dyna_table(client, "Things", "pk", NULL);
    REQUIRE(is_readable(0));
    settle();
}

static void close_client(void) {
    dyna_client_close(client, NULL, NULL);
    REQUIRE_OK(dyna_loop_free(loop));
}

static dyna_item_key_t key(void) { return (dyna_item_key_t){.partition = dyna_value_s("a")}; }

static void on_item(const dyna_item_result_t *result, void *ctx) {
    (void)ctx;
    last_code = result->error ? result->error->code : DYNA_OK;
    answers++;
}

TEST(an_empty_loop_has_no_timeout_and_a_quiet_descriptor) {
    REQUIRE_OK(dyna_loop_new(&loop));
    REQUIRE(dyna_loop_timeout(loop) == -1 && !is_readable(0));
    REQUIRE_OK(dyna_loop_free(loop));
    REQUIRE_OK(dyna_loop_free(NULL));
}

TEST(a_call_a_cancel_and_a_close_between_steps_make_the_descriptor_readable) {
    open_client();
    REQUIRE(dyna_loop_timeout(loop) > 1000);
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD}));
    dyna_op_t op;
    REQUIRE_OK(dyna_get(table, key(), &(dyna_get_opts_t){.call.op = &op}, on_item, NULL));
    REQUIRE(is_readable(0));
    settle();
    dyna_cancel(op);
    REQUIRE(is_readable(0));
    settle();
    REQUIRE(answers == 1 && last_code == DYNA_E_CANCELLED);
    dyna_client_close(client, NULL, NULL);
    REQUIRE(is_readable(0));
    settle();
    REQUIRE(dyna_loop_timeout(loop) == -1);
    REQUIRE_OK(dyna_loop_free(loop));
}

TEST(the_timeout_is_no_later_than_a_deadline) {
    open_client();
    REQUIRE_OK(
        dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .times = DYNA_FAKE_ALWAYS}));
    REQUIRE_OK(dyna_get(table, key(), &(dyna_get_opts_t){.call.timeout_ms = 40}, on_item, NULL));
    dyna_loop_step(loop);
    REQUIRE(answers || (dyna_loop_timeout(loop) >= 0 && dyna_loop_timeout(loop) <= 40));
    run_until_answered(1);
    REQUIRE(last_code == DYNA_E_TIMEOUT);
    close_client();
}

TEST(an_await_between_steps_asks_for_a_step) {
    open_client();
    dyna_item_future_t future = dyna_get_future(table, key(), NULL);
    REQUIRE_NO_ERROR(dyna_item_await(future)->error);
    dyna_item_future_free(future);
    REQUIRE(is_readable(0));
    close_client();
}

static void misuse_the_loop(const dyna_item_result_t *result, void *ctx) {
    REQUIRE_OK(dyna_get(table, key(), NULL, on_item, NULL));
    for (int i = 0; i < 10; i++) dyna_loop_step(loop);
    REQUIRE(answers == 0);
    REQUIRE_CODE(dyna_loop_free(loop), DYNA_E_MISUSE, "inside one of its callbacks");
    on_item(result, ctx);
}

TEST(misuse_leaves_the_loop_as_it_was) {
    open_client();
    REQUIRE_CODE(dyna_loop_free(loop), DYNA_E_MISUSE, "still open");
    REQUIRE_OK(dyna_get(table, key(), NULL, misuse_the_loop, NULL));
    run_until_answered(2);
    REQUIRE(last_code == DYNA_OK);
    close_client();
}

TEST(freeing_the_loop_lets_a_drain_finish) {
    open_client();
    REQUIRE_OK(dyna_get(table, key(), NULL, on_item, NULL));
    dyna_client_drain(client, 0, NULL, NULL);
    REQUIRE_OK(dyna_loop_free(loop));
    REQUIRE(answers == 1 && last_code == DYNA_OK);
}
