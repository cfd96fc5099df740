/* Retry policy, without I/O or a clock: backoff, the quota, and the rate limiter of the adaptive mode. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DYNA_MAX_BACKOFF_MS = 20000, DYNA_RETRY_COST = 14, DYNA_THROTTLED_RETRY_COST = 5 };

/* Full jitter: uniform up to min(base_ms * 2^retry, cap_ms). `random` is the generator's state. */
uint64_t dyna_backoff(uint64_t *random, uint32_t base_ms, uint32_t cap_ms, unsigned retry);

/* The server's x-amz-retry-after may lengthen a wait by at most five seconds, and never shortens it. */
uint64_t dyna_backoff_advised(uint64_t wait_ms, uint64_t retry_after_ms);

/* Retries spend tokens and successes earn them, so an outage does not multiply the load. */
typedef struct {
    uint32_t tokens, capacity;
} dyna_quota_t;

static inline bool dyna_quota_spend(dyna_quota_t *quota, uint32_t cost) {
    if (quota->tokens < cost) return false;
    quota->tokens -= cost;
    return true;
}

static inline void dyna_quota_refund(dyna_quota_t *quota, uint32_t amount) {
    quota->tokens = amount < quota->capacity - quota->tokens ? quota->tokens + amount : quota->capacity;
}

/* A token bucket that is open until the first throttle. Its rate then follows CUBIC (RFC 8312): cut by 30 %
 * at a throttle, back to the old rate along a cubic curve, and probing beyond it. Zeroed is fresh. */
typedef struct {
    bool limiting;
    double rate, tokens; /* requests a second; requests that may go now */
    double peak, recovery_s;
    double measured;
    uint64_t refilled_ms, throttled_ms, window_start_ms;
    uint32_t window_count;
} dyna_limiter_t;

/* 0 if a request may go now, which spends a token; else how long to wait before asking again. */
uint64_t dyna_limiter_admit(dyna_limiter_t *limiter, uint64_t now_ms);

/* Learns from a reply. */
void dyna_limiter_observe(dyna_limiter_t *limiter, uint64_t now_ms, bool throttled);
