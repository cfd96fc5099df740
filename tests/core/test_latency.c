/* The percentile of recent latencies. */
#include "core/latency.h"
#include "support/test.h"

TEST(the_percentile_is_above_the_samples_by_at_most_a_quarter) {
    for (uint64_t ms = 0; ms < 100000; ms += 1 + ms / 50) {
        dyna_latency_t latency = {0};
        dyna_latency_add(&latency, ms);
        REQUIRE(latency.p95_ms > ms && latency.p95_ms <= ms + ms / 4 + 1 && !dyna_latency_is_known(&latency));
    }
    dyna_latency_t latency = {0};
    dyna_latency_add(&latency, UINT64_MAX);
    REQUIRE(latency.p95_ms > 100000);
}

TEST(it_ignores_a_rare_tail_and_follows_a_change_both_ways) {
    dyna_latency_t latency = {0};
    for (int i = 1; i <= 5000; i++) {
        dyna_latency_add(&latency, i % 50 ? 5 : 1000);
        REQUIRE(latency.p95_ms == 6);
    }
    for (int i = 0; i < 50; i++) dyna_latency_add(&latency, 200);
    REQUIRE(latency.p95_ms == 224);
    for (int i = 0; i < 1000; i++) dyna_latency_add(&latency, 2);
    REQUIRE(latency.p95_ms == 3 && dyna_latency_is_known(&latency));
}
