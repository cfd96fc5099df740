/* Backoff, and the rate limiter of the adaptive mode. */
#include "core/aws/retry.h"
#include "support/test.h"

TEST(backoff_is_uniform_below_a_doubling_ceiling) {
    static const unsigned retries[] = {0, 1, 4, 10, 1000};
    static const uint64_t ceilings[] = {25, 50, 400, 20000, 20000};
    uint64_t random = test_random();
    for (size_t i = 0; i < 5; i++) {
        uint64_t sum = 0;
        for (int draw = 0; draw < 10000; draw++) {
            uint64_t wait = dyna_backoff(&random, 25, DYNA_MAX_BACKOFF_MS, retries[i]);
            REQUIRE(wait <= ceilings[i]);
            sum += wait;
        }
        REQUIRE(sum > ceilings[i] * 4800 && sum < ceilings[i] * 5200);
    }
}

TEST(advice_lengthens_a_wait_by_five_seconds_at_most) {
    REQUIRE(dyna_backoff_advised(100, 50) == 100);
    REQUIRE(dyna_backoff_advised(100, 700) == 700);
    REQUIRE(dyna_backoff_advised(100, 60000) == 5100);
}

/* A sender that wants 1,000 a second meets a service that allows 200. */
TEST(the_limiter_settles_near_what_the_service_allows_and_recovers) {
    dyna_limiter_t limiter = {0};
    double allowance = 0;
    unsigned served = 0;
    unsigned throttled = 0;
    unsigned recovered = 0;
    for (uint64_t now = 1; now <= 120000; now++) {
        allowance = allowance < 20 ? allowance + (now <= 60000 ? 0.2 : 1) : 20;
        if (dyna_limiter_admit(&limiter, now)) continue;
        bool refused = allowance < 1;
        if (!refused) allowance -= 1;
        dyna_limiter_observe(&limiter, now, refused);
        if (now > 10000 && now <= 60000) (*(refused ? &throttled : &served))++;
        if (now > 119000) recovered++;
    }
    REQUIRE_MSG(served > 50 * 160 && throttled < served / 50, "%u served, %u throttled", served, throttled);
    REQUIRE(recovered > 950);
}
