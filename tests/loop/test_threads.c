/* A client on its own thread, with raw calls from many others. */
#include "support/raw_rig.h"

#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 16, CALLS = 150 };

static dyna_client_t *client;
static dyna_stub_t *stub;
static atomic_uint endings;
static uv_sem_t signal_done;

static void echo(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    reply->body = request->body;
    reply->hold = strcmp(request->operation, "Scan") == 0;
}

static void open_client(void) {
    REQUIRE_OK(dyna_stub_new(&stub));
    dyna_stub_respond(stub, echo, NULL);
    REQUIRE_OK(dyna_stub_client(&client, stub, NULL, NULL));
}

static void count_ending(const dyna_raw_result_t *result, void *ctx) {
    (void)result, (void)ctx;
    endings++;
}

static void call_in_every_way(void *name) {
    for (int i = 0; i < CALLS; i++) {
        char body[64];
        snprintf(body, sizeof body, "{\"%p\":%d}", name, i);
        dyna_op_t op;
        REQUIRE_OK(dyna_send_raw(client, i % 2 ? "Scan" : "GetItem", dyna_s(body),
                                 &(dyna_raw_opts_t){.call.op = &op}, count_ending, NULL));
        dyna_raw_future_free(dyna_send_raw_future(client, "PutItem", dyna_s(body), NULL));
        dyna_raw_future_t future = dyna_send_raw_future(client, "GetItem", dyna_s(body), NULL);
        dyna_cancel(op);
        if (i % 3 == 0) REQUIRE_OK(dyna_future_wait(future.base, 100000));
        const dyna_raw_result_t *result = dyna_raw_await(future);
        dyna_retain(result);
        dyna_raw_future_free(future);
        REQUIRE_STR(result->body, body);
        dyna_release(result);
        REQUIRE(dyna_client_stats(client).requests > (uint64_t)i);
    }
}

TEST(sixteen_threads_call_cancel_and_await) {
    open_client();
    uv_thread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(uv_thread_create(&threads[i], call_in_every_way, &threads[i]) == 0);
    for (int i = 0; i < THREADS; i++) uv_thread_join(&threads[i]);
    dyna_client_drain(client, 0, NULL, NULL);
    REQUIRE(endings == THREADS * CALLS);
    REQUIRE(dyna_recorder_count(dyna_stub_requests(stub), "PutItem") == THREADS * CALLS);
    dyna_stub_free(stub);
}

TEST(a_wait_times_out_and_a_close_wakes_the_future) {
    open_client();
    dyna_raw_future_t future = dyna_send_raw_future(client, "Scan", dyna_s(NULL), NULL);
    REQUIRE_CODE(dyna_future_wait(future.base, 10), DYNA_E_TIMEOUT, "");
    dyna_client_close(client, NULL, NULL);
    REQUIRE_ERROR(dyna_raw_await(future)->error, DYNA_E_CLOSED, "");
    dyna_raw_future_free(future);
    dyna_stub_free(stub);
}

static void post_done(void *ctx) { uv_sem_post(ctx); }

static void await_and_close(const dyna_raw_result_t *result, void *ctx) {
    (void)result, (void)ctx;
    dyna_raw_future_t future = dyna_send_raw_future(client, "GetItem", dyna_s(NULL), NULL);
    REQUIRE_ERROR(dyna_raw_await(future)->error, DYNA_E_MISUSE, "");
    dyna_raw_future_free(future);
    dyna_client_close(client, post_done, &signal_done);
}

TEST(its_own_thread_may_close_the_client_but_not_await) {
    open_client();
    REQUIRE(uv_sem_init(&signal_done, 0) == 0);
    REQUIRE_OK(dyna_send_raw(client, "GetItem", dyna_s(NULL), NULL, await_and_close, NULL));
    uv_sem_wait(&signal_done);
    dyna_stub_free(stub);
}
