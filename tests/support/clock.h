/* An injected clock for tests of waits and timeouts. It replaces the monotonic clocks of the whole program,
 * libuv's included, so an hour of backoff passes in no time and the same way in every run.
 *
 * Include it in one file of a program. It suits a client of the fake or the stub on the test's own thread:
 * time jumps whenever the loop has nothing to do, without waiting for a socket or another thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

static uint64_t test_clock_ms; /* 0 while the clock is the system's */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,misc-definitions-in-headers) */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *now) {
    bool monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME;
    if (!test_clock_ms || !monotonic) return (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec = (time_t)(test_clock_ms / 1000);
    now->tv_nsec = (long)(test_clock_ms % 1000) * 1000000;
    return 0;
}

/* Stops the clock. Call it before making a loop. */
static inline void test_clock_freeze(void) { test_clock_ms = uv_hrtime() / 1000000 + 1; }

/* Goes back to the system's clock, once the loop is closed. A test that lets over half an hour pass must end
 * with this, because libcheck cannot record such a duration. */
static inline void test_clock_thaw(void) { test_clock_ms = 0; }

/* Moves the clock without running a loop, as when a process is suspended. */
static inline void test_clock_advance(uint64_t ms) { test_clock_ms += ms; }

/* Runs the loop until nothing keeps it alive or `limit_ms` have passed, and returns the time that passed. */
static inline uint64_t test_clock_run(uv_loop_t *loop, uint64_t limit_ms) {
    enum { SETTLING_TURNS = 2 }; /* a wake-up that one turn sends is only seen by the next */
    uint64_t passed = 0;
    for (unsigned quiet = 0; uv_run(loop, UV_RUN_NOWAIT);) {
        int next = uv_backend_timeout(loop);
        quiet = next ? quiet + 1 : 0;
        if (quiet < SETTLING_TURNS) continue;
        if (passed == limit_ms) break;
        uint64_t step = next > 0 && (uint64_t)next < limit_ms - passed ? (uint64_t)next : limit_ms - passed;
        test_clock_advance(step);
        passed += step;
        quiet = 0;
    }
    return passed;
}
