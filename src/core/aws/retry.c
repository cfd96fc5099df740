/* The arithmetic of retries: backoff delays, the retry quota and the adaptive rate. */
#include "core/aws/retry.h"

#include <math.h>

enum { WINDOW_MS = 500, MAX_ADVICE_MS = 5000 };
static const double cut = 0.7, curve = 0.4, smoothing = 0.8, slowest = 0.5;

uint64_t dyna_backoff(uint64_t *random, uint32_t base_ms, uint32_t cap_ms, unsigned retry) {
    uint64_t ceiling = (uint64_t)base_ms << (retry < 31 ? retry : 31);
    if (ceiling > cap_ms) ceiling = cap_ms;
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return ((*random >> 32) * (ceiling + 1)) >> 32;
}

uint64_t dyna_backoff_advised(uint64_t wait_ms, uint64_t retry_after_ms) {
    if (retry_after_ms <= wait_ms) return wait_ms;
    return retry_after_ms - wait_ms < MAX_ADVICE_MS ? retry_after_ms : wait_ms + MAX_ADVICE_MS;
}

static void refill(dyna_limiter_t *limiter, uint64_t now_ms) {
    double earned = (double)(now_ms - limiter->refilled_ms) / 1000 * limiter->rate;
    limiter->tokens = fmin(limiter->tokens + earned, fmax(limiter->rate, 1));
    limiter->refilled_ms = now_ms;
}

uint64_t dyna_limiter_admit(dyna_limiter_t *limiter, uint64_t now_ms) {
    if (!limiter->limiting) return 0;
    refill(limiter, now_ms);
    if (limiter->tokens < 1) return (uint64_t)ceil((1 - limiter->tokens) / limiter->rate * 1000);
    limiter->tokens -= 1;
    return 0;
}

/* The smoothed rate of replies. Before a whole window has passed, the replies so far stand in for one. */
static double measure(dyna_limiter_t *limiter, uint64_t now_ms) {
    if (limiter->window_count++ == 0 && limiter->measured == 0) limiter->window_start_ms = now_ms;
    uint64_t elapsed = now_ms - limiter->window_start_ms;
    if (elapsed >= WINDOW_MS) {
        double latest = limiter->window_count * 1000.0 / (double)elapsed;
        limiter->measured =
            limiter->measured > 0 ? smoothing * latest + (1 - smoothing) * limiter->measured : latest;
        limiter->window_start_ms = now_ms;
        limiter->window_count = 0;
    }
    return fmax(limiter->measured, limiter->window_count * 1000.0 / WINDOW_MS);
}

void dyna_limiter_observe(dyna_limiter_t *limiter, uint64_t now_ms, bool throttled) {
    double measured = measure(limiter, now_ms);
    refill(limiter, now_ms);
    /* Requests that were in flight together are all throttled, which must lower the rate only once. */
    if (throttled && (!limiter->limiting || now_ms - limiter->throttled_ms >= WINDOW_MS / 5)) {
        limiter->peak = limiter->limiting ? fmin(measured, limiter->rate) : measured;
        limiter->recovery_s = cbrt(limiter->peak * (1 - cut) / curve);
        limiter->throttled_ms = now_ms;
        limiter->limiting = true;
        limiter->tokens = 0;
    }
    if (!limiter->limiting) return;
    double past_recovery = (double)(now_ms - limiter->throttled_ms) / 1000 - limiter->recovery_s;
    limiter->rate = fmax(slowest, fmin(limiter->peak + curve * pow(past_recovery, 3), 2 * measured));
}
