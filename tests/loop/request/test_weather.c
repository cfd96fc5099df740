/* Hedges, silent connections, outages, stalls and deadlines: a whole client on real sockets and an injected
 * clock. */
#include "support/clock.h"
#include "support/test.h"
#include "weather/server.h"

#include <dynaloop.h>
#include <dynaloop/internal/cpp.h>

/* What became of the calls of one operation. */
typedef struct {
    const char *operation;
    unsigned started, ended, failed;
    uint64_t slowest_ms;
    dyna_error_t error; /* the latest; its strings are gone */
    char message[256];
} calls_t;

static uv_loop_t loop;
static weather_server_t server;
static dyna_client_t *client;
static calls_t reads = {.operation = "GetItem"}, writes = {.operation = "PutItem"},
               scans = {.operation = "Scan"};
static dyna_raw_opts_t call_opts;

typedef struct {
    calls_t *calls;
    uint64_t started_ms;
} call_t;

static void end_call(const call_t *call, const dyna_error_t *error) {
    calls_t *calls = call->calls;
    calls->ended++;
    if (test_clock_ms - call->started_ms > calls->slowest_ms)
        calls->slowest_ms = test_clock_ms - call->started_ms;
    if (!error) return;
    calls->failed++;
    calls->error = *error;
    calls->error.message = strncpy(calls->message, error->message, sizeof calls->message - 1);
}

static void on_result(const dyna_raw_result_t *result, void *call) { end_call(call, result->error); }
static void on_item(const dyna_item_result_t *result, void *call) { end_call(call, result->error); }

static call_t *new_call(calls_t *calls) {
    static call_t all[8192];
    static size_t used;
    REQUIRE(used < DYNA_COUNT(all));
    calls->started++;
    all[used] = (call_t){calls, test_clock_ms};
    return &all[used++];
}

static void start(calls_t *calls, unsigned count) {
    for (; count > 0; count--)
        REQUIRE_OK(
            dyna_send_raw(client, calls->operation, dyna_s(NULL), &call_opts, on_result, new_call(calls)));
}

/* Unlike a raw call, it can be coalesced and cached. */
static void start_get(calls_t *calls, const char *key, dyna_call_opts_t call) {
    REQUIRE_OK(dyna_get(dyna_table(client, "Shop", "pk", NULL),
                        (dyna_item_key_t){.partition = dyna_value_s(key)},
                        &(dyna_get_opts_t){.call = call, .max_age_ms = 100000}, on_item, new_call(calls)));
}

static void pass_in_steps(uint64_t ms, uint64_t step_ms) {
    for (uint64_t passed = 0; passed < ms; passed += step_ms) {
        for (int turn = 0; turn < 3; turn++) uv_run(&loop, UV_RUN_NOWAIT);
        test_clock_advance(step_ms);
    }
}

static void pass(uint64_t ms) { pass_in_steps(ms, ms > 5000 ? 20 : 1); }

/* 250 calls a second. */
static void steady(calls_t *calls, uint64_t ms) {
    for (uint64_t passed = 0; passed < ms; passed += 4) {
        start(calls, 1);
        pass(4);
    }
}

#define REQUIRE_ALL_SUCCEEDED(calls)                                                                         \
    REQUIRE_MSG((calls).ended == (calls).started && !(calls).failed, "%u of %u ended, %u failed: %s",        \
                (calls).ended, (calls).started, (calls).failed, (calls).message)

static void open_unanswered(dyna_client_opts_t opts) {
    test_clock_freeze();
    REQUIRE(uv_loop_init(&loop) == 0);
    weather_server_init(&server, &loop);
    opts.endpoint = server.url;
    opts.region = "us-east-1";
    opts.access_key_id = opts.secret_access_key = "test";
    REQUIRE_OK(dyna_client_new(&client, &loop, &opts));
}

/* Leaves a client that has learnt the latency of reads, and has that many connections. */
static void open_warm(dyna_client_opts_t opts, unsigned connections) {
    open_unanswered(opts);
    weather_server_listen(&server);
    start(&writes, connections);
    pass(50);
    for (int i = 0; i < 100; i++) start(&reads, 1), pass(8);
    pass(50);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(server.open == connections);
    reads.slowest_ms = writes.slowest_ms = 0;
}

static void close_all(void) {
    dyna_client_close(client, NULL, NULL);
    weather_server_close(&server);
    test_clock_run(&loop, 1000);
    REQUIRE(uv_loop_close(&loop) == 0);
}

static unsigned extra_requests(void) {
    return server.requests - reads.started - writes.started - scans.started;
}

/* ---- Hedges ---- */

TEST(a_healthy_service_gets_no_hedge_and_a_slow_tail_is_cut_off) {
    open_warm((dyna_client_opts_t){0}, 4);
    steady(&reads, 400);
    REQUIRE(extra_requests() == 0);
    server.slow_every = 100;
    steady(&reads, 2000);
    pass(50);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(reads.slowest_ms < 30 && extra_requests() == 5 && dyna_client_stats(client).hedges == 5);
    REQUIRE(server.resets == 5); /* so that a request that was given up cannot arrive late */
    close_all();
}

TEST_LOOP(hedges_stay_within_their_budget, 2) {
    open_warm((dyna_client_opts_t){.hedge_after_ms = _i ? 20 : 0}, 4);
    server.slow_every = 5;
    steady(&reads, 2000);
    unsigned saved_at_first = _i ? 50 : 0;
    REQUIRE(extra_requests() > 0 && dyna_client_stats(client).hedges <= saved_at_first + reads.started / 20);
    close_all();
}

TEST(the_delay_follows_the_latency_of_the_operation) {
    open_warm((dyna_client_opts_t){0}, 4);
    server.latency_ms = 60;
    steady(&reads, 600);
    uint64_t hedges = dyna_client_stats(client).hedges;
    steady(&reads, 600);
    REQUIRE(hedges > 0 && dyna_client_stats(client).hedges == hedges);
    close_all();
}

TEST(a_pause_of_the_whole_service_costs_two_hedges_at_most) {
    open_warm((dyna_client_opts_t){0}, 16);
    steady(&reads, 2000); /* saves up hedges */
    for (server.latency_ms = 45; server.latency_ms > 5; server.latency_ms -= 4) steady(&reads, 4);
    steady(&reads, 100);
    pass(50);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE_MSG(extra_requests() >= 1 && extra_requests() <= 2, "%u hedges", extra_requests());
    REQUIRE(server.resets == extra_requests());
    close_all();
}

/* They are among reads that are answered, or alone, so that only the first hedge shows a healthy service. */
TEST_LOOP(reads_that_are_slow_together_are_all_hedged, 2) {
    open_warm((dyna_client_opts_t){0}, 16);
    server.slow_every = _i ? 1 : 2;
    start(&reads, _i ? 4 : 8);
    pass(3);
    server.slow_every = 0;
    pass(50);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(extra_requests() == 4 && reads.slowest_ms < (_i ? 40 : 25));
    close_all();
}

TEST_LOOP(what_is_never_hedged, 5) {
    open_warm((dyna_client_opts_t){.hedge_after_ms = _i == 0 ? DYNA_NO_TIMEOUT : 0, .max_attempts = _i == 1},
              4);
    calls_t *calls = _i == 2 ? &writes : _i == 3 ? &scans : &reads;
    steady(calls, 200);
    pass(20);
    if (_i == 4) {
        server.throttles = true;
        start(&writes, 1);
        pass(8);
        server.throttles = false;
    }
    server.latency_ms = 300;
    start(calls, 1);
    pass(310);
    REQUIRE_ALL_SUCCEEDED(*calls);
    REQUIRE(dyna_client_stats(client).hedges == 0);
    close_all();
}

TEST(a_hedge_that_is_throttled_leaves_the_first_attempt_to_answer) {
    open_warm((dyna_client_opts_t){.hedge_after_ms = 20, .max_attempts = 1}, 4);
    server.latency_ms = 100;
    start(&reads, 1);
    pass(5);
    server.latency_ms = 5;
    server.throttles = true;
    pass(50);
    server.throttles = false;
    pass(60);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(dyna_client_stats(client).throttles == 1);
    close_all();
}

/* ---- Silent connections ---- */

TEST(reads_outlast_five_seconds_of_silence_and_recover_at_once) {
    open_warm((dyna_client_opts_t){.max_connections = 32}, 4);
    server.silences = true;
    steady(&reads, 5000);
    REQUIRE(server.open <= 32 + 10); /* two probes a second */
    server.silences = false;
    steady(&reads, 2000);
    pass(50);
    reads.slowest_ms = 0;
    steady(&reads, 200);
    pass(5000);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(reads.slowest_ms < 10 && server.open <= 32);
    close_all();
}

TEST_LOOP(a_dead_pool_costs_reads_about_a_second, 3) {
    open_warm((dyna_client_opts_t){.max_connections = 32}, 32);
    weather_server_silence_all(&server);
    calls_t *calls = _i == 2 ? &scans : &reads;
    steady(calls, _i ? 4 : 1500);
    pass(1500);
    REQUIRE_ALL_SUCCEEDED(*calls);
    REQUIRE(calls->slowest_ms < 1300);
    start(&writes, 32);
    pass(50);
    REQUIRE_ALL_SUCCEEDED(writes);
    close_all();
}

static void require_that_writes_avoid_the_dead_pool(void) {
    pass(30);
    start(&writes, 16);
    pass(30);
    REQUIRE_ALL_SUCCEEDED(writes);
}

TEST(writes_avoid_the_idle_connections_as_soon_as_a_read_is_late) {
    open_warm((dyna_client_opts_t){0}, 16);
    weather_server_silence_all(&server);
    start(&reads, 1);
    require_that_writes_avoid_the_dead_pool();
    close_all();
}

/* The first hedge shows nothing, because a reply came after its read was written. */
TEST_LOOP(writes_avoid_a_dead_pool_after_a_hedge_that_did_not_win, 2) {
    open_warm((dyna_client_opts_t){0}, 16);
    if (_i) {
        server.latency_ms = 20;
        start(&reads, 1);
        pass(50);
        server.latency_ms = 5;
        REQUIRE(dyna_client_stats(client).hedges == 1);
    } else {
        steady(&reads, 100);
    }
    weather_server_silence_all(&server);
    steady(&reads, 12);
    require_that_writes_avoid_the_dead_pool();
    close_all();
}

TEST(a_write_that_gives_up_early_spares_the_next_ones) {
    open_warm((dyna_client_opts_t){0}, 16);
    weather_server_silence_all(&server);
    call_opts.call.timeout_ms = 300;
    for (int i = 0; i < 5; i++) start(&writes, 1), pass(310);
    REQUIRE(writes.ended == writes.started && writes.failed == 1);
    close_all();
}

TEST(one_slow_read_casts_no_lasting_suspicion) {
    open_warm((dyna_client_opts_t){0}, 16);
    server.slow_every = server.requests + 1;
    start(&reads, 1);
    pass(30);
    start(&writes, 15);
    pass(30);
    REQUIRE(dyna_client_stats(client).hedges == 1 && server.accepted == 16);
    close_all();
}

TEST(a_silent_write_gives_up_its_place_but_is_neither_resent_nor_abandoned) {
    open_warm((dyna_client_opts_t){.max_connections = 1}, 1);
    server.latency_ms = 4000;
    start(&writes, 1);
    pass(10);
    server.latency_ms = 5;
    start(&reads, 1);
    pass(1200);
    REQUIRE_ALL_SUCCEEDED(reads);
    pass(3000);
    REQUIRE_ALL_SUCCEEDED(writes);
    REQUIRE(extra_requests() == 0 && server.open == 1);
    close_all();
}

TEST(a_read_that_is_only_slow_ends_with_its_first_reply_and_few_resends) {
    open_warm((dyna_client_opts_t){0}, 1);
    server.latency_ms = 20000;
    start(&scans, 1);
    pass(20100);
    REQUIRE_ALL_SUCCEEDED(scans);
    REQUIRE(extra_requests() <= 4);
    unsigned extra = extra_requests();
    start(&scans, 1);
    pass(20100);
    REQUIRE(extra_requests() == extra); /* it has learnt that scans are slow */
    close_all();
}

TEST(a_service_that_is_slow_is_not_flooded) {
    open_warm((dyna_client_opts_t){.max_connections = 64}, 4);
    server.latency_ms = 2000;
    steady(&reads, 5000);
    server.latency_ms = 5;
    pass(2500);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(extra_requests() <= 1250 / 20);
    close_all();
}

/* ---- Lost and refused connections ---- */

TEST(a_reset_of_all_connections_fails_no_read) {
    open_warm((dyna_client_opts_t){.hedge_after_ms = DYNA_NO_TIMEOUT}, 4);
    server.latency_ms = 100;
    start(&reads, 100);
    pass(50);
    weather_server_reset_all(&server);
    pass(300);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE(extra_requests() == 100);
    close_all();
}

TEST(what_was_never_sent_waits_for_the_host_and_spends_nothing) {
    open_warm((dyna_client_opts_t){.max_attempts = 1}, 4);
    weather_server_refuse(&server);
    steady(&writes, 1000);
    pass(20000);
    weather_server_listen(&server);
    pass(1100);
    REQUIRE_ALL_SUCCEEDED(writes);
    REQUIRE(extra_requests() == 0 && dyna_client_stats(client).retries == 0);
    close_all();
}

TEST(a_host_that_has_never_answered_fails_fast) {
    open_unanswered((dyna_client_opts_t){0});
    start(&reads, 200);
    pass(300);
    REQUIRE(reads.failed == 200);
    REQUIRE_ERROR(&reads.error, DYNA_E_NETWORK, "connection refused");
    close_all();
}

TEST_LOOP(time_that_the_loop_stood_still_counts_against_nothing, 8) {
    open_unanswered((dyna_client_opts_t){.max_attempts = 1});
    weather_server_listen(&server);
    start(&writes, 20);
    for (int turn = 0; turn <= _i; turn++) uv_run(&loop, UV_RUN_NOWAIT), test_clock_advance(1);
    test_clock_advance(600000);
    pass(100);
    REQUIRE_ALL_SUCCEEDED(writes);
    close_all();
}

/* ---- Deadlines and bounds ---- */

TEST_LOOP(a_server_that_is_gone_ends_every_call_with_the_cause, 2) {
    open_warm((dyna_client_opts_t){0}, 4);
    weather_server_refuse(&server);
    pass(5);
    call_opts.call.timeout_ms = _i ? 70000 : 0;
    start(&writes, 1000);
    pass(_i ? 69000 : 49000);
    REQUIRE(writes.failed == 0);
    pass(1200);
    REQUIRE(writes.failed == 1000 && writes.error.transient && !writes.error.maybe_applied);
    REQUIRE_ERROR(&writes.error, _i ? DYNA_E_TIMEOUT : DYNA_E_NETWORK, "connection refused");
    REQUIRE(writes.error.cause == (_i ? DYNA_E_NETWORK : DYNA_OK));
    close_all();
}

TEST(the_default_deadline_covers_the_queue_and_tells_of_a_write_that_was_sent) {
    open_warm((dyna_client_opts_t){.max_connections = 1, .request_timeout_ms = 500}, 1);
    server.silences = true;
    start(&writes, 1);
    start(&reads, 1);
    pass(510);
    REQUIRE_ERROR(&writes.error, DYNA_E_OUTCOME_UNKNOWN,
                  "deadline of 500 ms passed while it awaited a reply");
    REQUIRE_ERROR(&reads.error, DYNA_E_TIMEOUT, "deadline of 500 ms passed");
    close_all();
}

/* Each connection can carry ten writes a second, so the queue's head is always at its deadline. */
TEST(a_queue_that_is_too_long_still_gets_its_share_done) {
    open_warm((dyna_client_opts_t){.max_connections = 4, .request_timeout_ms = 2000}, 4);
    server.latency_ms = 100;
    steady(&writes, 3000);
    unsigned done = writes.ended - writes.failed;
    steady(&writes, 2000);
    done = writes.ended - writes.failed - done;
    REQUIRE_MSG(done >= 70 && server.resets == 0, "%u done, %u resets", done, server.resets);
    REQUIRE(dyna_client_stats(client).outcomes_unknown == 0 && writes.error.transient);
    REQUIRE_ERROR(&writes.error, DYNA_E_TIMEOUT, "while it awaited a connection");
    close_all();
}

static void start_numbered_get(void) {
    char key[16];
    snprintf(key, sizeof key, "%u", reads.started);
    start_get(&reads, key, call_opts.call);
}

/* The same with a call's own deadline, also one of a few round trips, and with gets that may be shared. */
TEST_LOOP(a_long_queue_gets_its_share_done_under_any_deadline, 7) {
    static const struct {
        uint32_t own_ms;
        enum { WRITES, COALESCED, CACHED } kind;
    } cases[] = {{2000, WRITES},    {300, WRITES},  {0, COALESCED},  {0, CACHED},
                 {2000, COALESCED}, {2000, CACHED}, {300, COALESCED}};
    bool gets = cases[_i].kind != WRITES;
    open_warm((dyna_client_opts_t){.max_connections = 4,
                                   .request_timeout_ms = cases[_i].own_ms ? 0 : 2000,
                                   .hedge_after_ms = DYNA_NO_TIMEOUT,
                                   .coalesce_gets = cases[_i].kind == COALESCED,
                                   .cache_bytes = cases[_i].kind == CACHED ? 1 << 20 : 0},
              4);
    server.latency_ms = 100;
    calls_t *calls = gets ? &reads : &writes;
    for (int i = 0; i < 16; i++) start(calls, 4), pass(110); /* the client learns how long they take */
    call_opts.call.timeout_ms = cases[_i].own_ms;
    unsigned done = 0;
    for (unsigned ms = 0; ms < 5000; ms += 4) {
        if (ms == 3000) done = calls->ended - calls->failed;
        gets ? start_numbered_get() : start(calls, 1);
        pass(4);
    }
    done = calls->ended - calls->failed - done;
    REQUIRE_MSG(done >= 70 && server.resets == 0, "%u done, %u resets", done, server.resets);
    REQUIRE(dyna_client_stats(client).outcomes_unknown == 0 && calls->error.transient);
    REQUIRE_ERROR(&calls->error, DYNA_E_TIMEOUT, "deadline of");
    close_all();
}

/* Writes have lately taken longer than this one's deadline. It finds a connection, or must open one. */
TEST_LOOP(a_short_deadline_that_was_not_spent_in_the_queue_gets_its_chance, 2) {
    open_warm((dyna_client_opts_t){0}, 1);
    server.latency_ms = 400;
    for (int i = 0; i < 4; i++) start(&writes, 1), pass(410);
    if (_i) start(&scans, 1), pass(5);
    server.latency_ms = 5;
    call_opts.call.timeout_ms = 20;
    start(&writes, 1);
    pass(30);
    REQUIRE_ALL_SUCCEEDED(writes);
    REQUIRE(server.accepted == 1 + (unsigned)_i);
    close_all();
}

TEST(a_shared_request_is_sent_for_the_get_that_has_time_left) {
    open_warm((dyna_client_opts_t){.max_connections = 1, .coalesce_gets = true}, 1);
    server.latency_ms = 480;
    start(&writes, 1);
    pass(5);
    server.latency_ms = 100;
    start_get(&scans, "a", (dyna_call_opts_t){.timeout_ms = 500});
    start_get(&reads, "b", (dyna_call_opts_t){0});
    pass(700);
    REQUIRE_ALL_SUCCEEDED(reads);
    REQUIRE_ERROR(&scans.error, DYNA_E_TIMEOUT, "deadline of 500 ms passed");
    close_all();
}

/* A read is hedged, has been resent for silence, or waits for its host. */
TEST_LOOP(a_cancel_leaves_nothing_behind, 6) {
    static const unsigned sent[] = {2, 3, 0};
    open_warm((dyna_client_opts_t){.coalesce_gets = _i % 2}, 4);
    unsigned answered = server.requests;
    dyna_op_t op;
    server.silences = true;
    if (_i / 2 == 2) weather_server_refuse(&server);
    start_get(&reads, "a", (dyna_call_opts_t){.op = &op});
    pass(_i / 2 ? 1500 : 30);
    REQUIRE(server.requests - answered == sent[_i / 2]);
    dyna_cancel_from_any_thread(op);
    pass(5);
    REQUIRE_ERROR(&reads.error, DYNA_E_CANCELLED, _i / 2 == 2 ? "connection refused" : "GetItem on Shop");
    unsigned requests = server.requests;
    pass(60000);
    REQUIRE(reads.ended == reads.started && server.requests == requests);
    REQUIRE(server.resets == requests - answered);
    close_all();
}

static char padding[390 << 10];

static void ignore(const dyna_raw_result_t *result, void *ctx) { (void)result, (void)ctx; }
static void ignore_batch(const dyna_batch_result_t *result, void *ctx) { (void)result, (void)ctx; }

static dyna_code_t start_large(bool batch) {
    dyna_str_t text = dyna_sn(memset(padding, ' ', sizeof padding), sizeof padding);
    if (!batch) return dyna_send_raw(client, "PutItem", text, NULL, ignore, NULL);
    dyna_item_t item =
        DYNA_ITEM(dyna_attribute("pk", dyna_value_s("a")), dyna_attribute("t", dyna_value_str(text)));
    return dyna_batch_put(dyna_table(client, "Shop", "pk", NULL), &item, 1,
                          &(dyna_batch_opts_t){.call.timeout_ms = 200}, ignore_batch, NULL);
}

TEST_LOOP(large_calls_are_bounded_in_bytes_and_small_ones_still_get_in, 2) {
    open_unanswered((dyna_client_opts_t){.max_queued_bytes = 8 << 20});
    for (int round = 0; round < 2; round++) {
        size_t accepted = 0;
        while (start_large(_i) == DYNA_OK) REQUIRE(accepted++ * sizeof padding < 8 << 20);
        REQUIRE_ERROR(dyna_last_error(), DYNA_E_BUSY, "max_queued_bytes");
        REQUIRE(accepted >= 8);
        start(&reads, 1);
        pass(300);
    }
    close_all();
}

/* ---- Gets that share a request ---- */

TEST_LOOP(shared_gets_outlast_a_dead_pool, 2) {
    open_warm((dyna_client_opts_t){.coalesce_gets = true, .cache_bytes = _i ? 1 << 20 : 0}, 16);
    weather_server_silence_all(&server);
    for (unsigned i = 0; i < 10; i++)
        start_get(&reads, i % 2 ? "a" : "b", (dyna_call_opts_t){0}), pass(i / 4);
    pass(1300);
    REQUIRE_ALL_SUCCEEDED(reads);
    close_all();
}

TEST_LOOP(each_shared_get_has_its_own_deadline_and_learns_the_cause, 4) {
    bool refused = _i / 2;
    open_warm((dyna_client_opts_t){.coalesce_gets = _i % 2, .cache_bytes = 1 << 20}, 4);
    server.silences = true;
    if (refused) weather_server_refuse(&server);
    calls_t hasty = {0}, plain = {0}, late = {0}, patient = {0};
    start_get(&hasty, "a", (dyna_call_opts_t){.timeout_ms = 500});
    start_get(&plain, "a", (dyna_call_opts_t){0});
    start_get(&patient, "a", (dyna_call_opts_t){.timeout_ms = DYNA_NO_TIMEOUT});
    start_get(&plain, "b", (dyna_call_opts_t){0});
    pass(40000);
    REQUIRE_ERROR(&hasty.error, DYNA_E_TIMEOUT, refused ? "connection refused" : "500 ms");
    REQUIRE(hasty.error.cause == (refused ? DYNA_E_NETWORK : DYNA_OK));
    start_get(&late, "a", (dyna_call_opts_t){0});
    pass(9900);
    REQUIRE(plain.ended == 0);
    pass(200);
    REQUIRE(plain.failed == 2 && plain.error.transient);
    REQUIRE_ERROR(&plain.error, refused ? DYNA_E_NETWORK : DYNA_E_TIMEOUT,
                  refused ? "connection refused; gave up after 50000 ms"
                          : "50000 ms passed while it awaited a reply");
    server.silences = false;
    if (refused) weather_server_listen(&server);
    pass(35000);
    REQUIRE_ALL_SUCCEEDED(late);
    REQUIRE_ALL_SUCCEEDED(patient);
    close_all();
}

/* ---- Leases ---- */

static dyna_lease_t *lease;

static void on_lock(const dyna_lock_result_t *result, void *ctx) {
    (void)ctx;
    REQUIRE_NO_ERROR(result->error);
    lease = result->lease;
}

static void acquire(uint32_t lease_ms) {
    REQUIRE_OK(dyna_lock_acquire(dyna_table(client, "Leases", "pk", NULL), dyna_s("nightly"),
                                 &(dyna_lock_opts_t){.lease_ms = lease_ms}, on_lock, NULL));
    pass(20);
}

TEST_LOOP(a_lease_of_any_length_outlasts_a_dead_pool, 3) {
    static const uint32_t lengths[] = {1000, 3000, 10000};
    open_warm((dyna_client_opts_t){0}, 32);
    acquire(lengths[_i]);
    weather_server_silence_all(&server);
    pass_in_steps(2 * (uint64_t)lengths[_i], 2);
    REQUIRE(dyna_lease_held(lease));
    close_all();
}

/* The trouble begins just before a renewal, which is the worst moment. */
TEST_LOOP(a_lease_outlasts_five_bad_seconds_in_a_busy_client, 2) {
    open_warm((dyna_client_opts_t){.max_connections = 32}, 4);
    acquire(0);
    pass(3300);
    server.silences = true;
    if (_i) weather_server_refuse(&server);
    steady(&reads, 5000);
    server.silences = false;
    if (_i) weather_server_listen(&server);
    steady(&reads, 3000);
    REQUIRE(dyna_lease_held(lease));
    close_all();
}

TEST(a_lock_that_waited_out_an_outage_has_its_whole_lease) {
    open_warm((dyna_client_opts_t){0}, 4);
    weather_server_refuse(&server);
    pass(5);
    acquire(0);
    pass(15000);
    weather_server_listen(&server);
    pass(1100);
    REQUIRE(dyna_lease_held(lease));
    close_all();
}
