/* Several processes on one fake and one injected clock. Each has a loop of its own, so it can stand still
 * while the others go on, and a wall clock that is off by up to four minutes. */
#pragma once

#include "loop/client.h"
#include "support/clock.h"
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PROCESSES = 8 };

typedef struct {
    uv_loop_t loop;
    dyna_client_t *client; /* NULL while it is not running */
    dyna_table_t leases;
    int64_t skew_ms;
    uint64_t stalled_until;
} process_t;

static dyna_fake_t *fake;
static process_t processes[MAX_PROCESSES];
static const char *lease_table = "Leases", *lease_sort_key;

static inline uint64_t now(void) { return test_clock_ms; }
static inline int64_t process_clock(void *process) {
    return dyna_fake_now(fake) + ((process_t *)process)->skew_ms;
}

static inline void start_process(process_t *process) {
    dyna_client_opts_t opts = {.clock = process_clock, .clock_ctx = process, .retry_base_ms = 25};
    uv_update_time(&process->loop);
    REQUIRE_OK(dyna_fake_client(&process->client, fake, &process->loop, &opts));
    process->client->random = test_random() | 1;
    process->leases = dyna_table(process->client, lease_table, "pk", lease_sort_key);
    process->stalled_until = 0;
}

/* A close sends nothing, so to the others it is a crash. */
static inline void kill_process(process_t *process) {
    dyna_client_close(process->client, NULL, NULL);
    process->client = NULL;
    process->stalled_until = 0;
    for (int turn = 0; turn < 8; turn++) uv_run(&process->loop, UV_RUN_NOWAIT);
}

static inline void drain_process(process_t *process) {
    dyna_client_drain(process->client, 0, NULL, NULL);
    process->client = NULL;
}

/* `skewed` clocks are for tests that do not compare them with the fake's. */
static inline void open_world(size_t count, const char *sort_key, bool skewed, bool record) {
    test_clock_freeze();
    lease_sort_key = sort_key;
    dyna_fake_opts_t opts = {.seed = test_random(), .now_ms = INT64_C(1893456000000), .record = record};
    REQUIRE_OK(dyna_fake_new(&fake, &opts));
    REQUIRE_OK(dyna_fake_create_table(fake, "Leases", "pk", sort_key));
    for (size_t i = 0; i < MAX_PROCESSES; i++) {
        processes[i] = (process_t){.skew_ms = skewed ? (int64_t)test_below(480000) - 240000 : 0};
        REQUIRE(uv_loop_init(&processes[i].loop) == 0);
        if (i < count) start_process(&processes[i]);
    }
}

/* Moves every clock, and runs nothing. */
static inline void pass_time(uint64_t ms) {
    test_clock_advance(ms);
    dyna_fake_advance(fake, ms);
}

/* Runs every process that is not stalled until it waits, and returns the shortest wait, at most `limit_ms`.
 */
static inline uint64_t run_processes(uint64_t limit_ms) {
    for (process_t *process = processes; process < processes + MAX_PROCESSES; process++) {
        uint64_t wait_ms = limit_ms;
        if (process->stalled_until > now()) {
            wait_ms = process->stalled_until - now();
        } else if (uv_loop_alive(&process->loop)) {
            uv_update_time(&process->loop);
            int timeout = uv_backend_timeout(&process->loop);
            while (timeout == 0 && uv_run(&process->loop, UV_RUN_NOWAIT))
                timeout = uv_backend_timeout(&process->loop);
            if (timeout > 0) wait_ms = (uint64_t)timeout;
        }
        if (wait_ms < limit_ms) limit_ms = wait_ms;
    }
    return limit_ms;
}

static inline void run_for(uint64_t ms) {
    for (uint64_t until = now() + ms; now() < until;) pass_time(run_processes(until - now()));
    run_processes(0);
}

/* Fails unless the condition holds within `limit_ms`. */
#define RUN_UNTIL(condition, limit_ms)                                                                       \
    for (uint64_t until_ = now() + (limit_ms), step_; step_ = run_processes(50), !(condition);               \
         pass_time(step_))                                                                                   \
    REQUIRE_MSG(now() < until_, "not within %d ms: %s", (int)(limit_ms), #condition)

static inline void close_world(void) {
    for (size_t i = 0; i < MAX_PROCESSES; i++) kill_process(&processes[i]);
    for (size_t i = 0; i < MAX_PROCESSES; i++) {
        RUN_UNTIL(!uv_loop_alive(&processes[i].loop), 60000); /* it may be draining */
    }
    for (size_t i = 0; i < MAX_PROCESSES; i++) REQUIRE(uv_loop_close(&processes[i].loop) == 0);
    dyna_fake_free(fake);
    test_clock_ms = 0; /* the test runner cannot report a test that seems to take a day */
}

static inline void inject(dyna_fake_fault_t fault) { REQUIRE_OK(dyna_fake_inject(fake, &fault)); }

static inline size_t requests(const char *operation) {
    return dyna_recorder_count(dyna_fake_requests(fake), operation);
}

/* Valid until the next call. */
static inline dyna_str_t items_of(const char *table) {
    static char text[1 << 16];
    char *items;
    REQUIRE_OK(dyna_fake_items(fake, table, &items));
    snprintf(text, sizeof text, "%s", items);
    dyna_free(items);
    return dyna_s(text);
}
