/* What a forked child can and cannot do with its parent's client, on the caller's loop and on its own thread.
 */
#include "support/mock_http.h"
#include "support/test.h"

#include <dynaloop.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

/* A failed check in a child must not reach the test runner as the parent's. */
#define CHILD_REQUIRE(condition)                                                                             \
    ((condition) ? (void)0 : (fprintf(stderr, "in the child: %s\n", #condition), _exit(1)))

static mock_http_t *server;
static uv_loop_t own_loop, *loop;
static dyna_client_t *client;

static dyna_code_t open_client(dyna_client_t **opened) {
    return dyna_client_new(opened, loop,
                           &(dyna_client_opts_t){.endpoint = mock_http_url(server),
                                                 .ca_bundle = mock_http_ca_bundle(),
                                                 .region = "us-east-1",
                                                 .access_key_id = "dummy",
                                                 .secret_access_key = "dummy"});
}

static dyna_raw_future_t put(dyna_client_t *through) {
    return dyna_send_raw_future(through, "PutItem", dyna_s("{}"), NULL);
}

static dyna_code_t outcome(dyna_raw_future_t future) {
    const dyna_error_t *error = dyna_raw_await(future)->error;
    dyna_code_t code = error ? error->code : DYNA_OK;
    dyna_raw_future_free(future);
    return code;
}

static atomic_bool withholding;

static void answer(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request, (void)ctx;
    while (withholding) uv_sleep(1);
    reply->body = "{}";
}

/* Leaves the client with one open connection. */
static void begin(bool own_thread) {
    server = mock_http_start(&(mock_opts_t){.cert = MOCK_CERT_GOOD, .handle = answer});
    loop = own_thread ? NULL : &own_loop;
    REQUIRE(!loop || uv_loop_init(loop) == 0);
    REQUIRE_OK(open_client(&client));
    REQUIRE(outcome(put(client)) == DYNA_OK);
    uv_sleep(20); /* so that no thread is inside the sanitizer's allocator, which has no fork handler */
}

static void in_child(void (*body)(void)) {
    int status = 0;
    pid_t child = fork();
    if (!child) {
        body();
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* The parent's connection must have been left as it was. */
static void finish(size_t requests, unsigned connections) {
    REQUIRE(outcome(put(client)) == DYNA_OK);
    REQUIRE(mock_http_count(server) == requests + 1 && mock_http_request(server, requests)->connection == 1);
    REQUIRE(!connections || mock_http_accepted(server) == connections);
    dyna_client_close(client, NULL, NULL);
    REQUIRE(!loop || (uv_run(loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(loop) == 0));
    mock_http_stop(server);
}

static void set_flag(void *flag) { *(bool *)flag = true; }

static void replace_the_client(void) {
    bool closed = false;
    dyna_client_t *fresh;
    CHILD_REQUIRE(!loop || uv_loop_fork(loop) == 0);
    CHILD_REQUIRE(outcome(put(client)) == DYNA_E_MISUSE);
    CHILD_REQUIRE(dyna_send_raw(client, "GetItem", dyna_s("{}"), NULL, NULL, NULL) == DYNA_E_MISUSE);
    CHILD_REQUIRE(strstr(dyna_last_error()->message, "forked"));
    dyna_client_close(client, set_flag, &closed);
    CHILD_REQUIRE(open_client(&fresh) == DYNA_OK && outcome(put(fresh)) == DYNA_OK);
    dyna_client_close(fresh, NULL, NULL);
    CHILD_REQUIRE(!loop || (uv_run(loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(loop) == 0));
    CHILD_REQUIRE(closed);
}

TEST_LOOP(a_child_is_refused_closes_the_client_and_makes_its_own, 2) {
    if (getenv("DYNALOOP_EMULATED"))
        SKIP("qemu-user cannot start a thread in the child of a threaded process");
    begin(_i);
    in_child(replace_the_client);
    finish(2, 2);
}

static void close_without_uv_loop_fork(void) {
    dyna_client_close(client, NULL, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

TEST(closing_on_the_shared_poller_leaves_the_parent_its_connection) {
    begin(false);
    in_child(close_without_uv_loop_fork);
    finish(1, 1);
}

static dyna_raw_future_t pending;

static void run_on(void) {
    CHILD_REQUIRE(!loop || uv_loop_fork(loop) == 0);
    CHILD_REQUIRE(dyna_future_wait(pending.base, 0) == DYNA_E_MISUSE);
    if (loop) uv_run(loop, UV_RUN_DEFAULT);
    CHILD_REQUIRE(outcome(pending) != DYNA_OK);
}

/* The call is queued, written, or written by the client's own thread. */
TEST_LOOP(a_call_that_was_under_way_is_the_parents_alone, 3) {
    begin(_i == 2);
    if (_i == 2) mock_http_push(server, &(mock_reply_t){.body = "{}", .delay_ms = 500});
    pending = put(client);
    withholding = true; /* or the turn that writes the request could also read its reply */
    while (_i == 1 && dyna_client_stats(client).attempts < 2) uv_run(loop, UV_RUN_NOWAIT);
    withholding = false;
    while (_i && mock_http_count(server) < 2) uv_sleep(1);
    uv_sleep(20);
    in_child(run_on);
    REQUIRE(outcome(pending) == DYNA_OK);
    finish(2, 0);
}

TEST(a_child_draws_other_ids_than_its_parent) {
    dyna_uuid_t ours, theirs;
    int ends[2];
    REQUIRE(dyna_uuid_v4(&ours) == DYNA_OK && pipe(ends) == 0);
    pid_t child = fork();
    bool drawn = dyna_uuid_v4(&ours) == DYNA_OK;
    if (!child) _exit(!drawn || write(ends[1], &ours, sizeof ours) != sizeof ours);
    close(ends[1]);
    REQUIRE(drawn && read(ends[0], &theirs, sizeof theirs) == sizeof theirs &&
            waitpid(child, NULL, 0) == child);
    REQUIRE(memcmp(&ours, &theirs, sizeof ours) != 0);
    close(ends[0]);
}
