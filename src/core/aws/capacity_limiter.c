/* Turns spent capacity into the time until which it is paid for. */
#include "core/aws/capacity_limiter.h"

enum {
    REQUESTS_PER_SECOND = 4,
    /* Timers fire late, so this much unused time may be made up for. Longer pauses earn no burst. */
    SLACK_MS = 20
};

static double estimate(const dyna_capacity_limiter_t *limiter, size_t size) {
    return (limiter->units_per_size > 0 ? limiter->units_per_size : 1) * (double)size;
}

static void spend(dyna_capacity_limiter_t *limiter, double units) {
    limiter->paid_until_ms += units * 1000 / limiter->units_per_second;
}

uint64_t dyna_capacity_limiter_wait(const dyna_capacity_limiter_t *limiter, uint64_t now_ms) {
    double wait = limiter->paid_until_ms - (double)now_ms;
    return wait < 1 ? 0 : wait < UINT32_MAX ? (uint64_t)wait : UINT32_MAX;
}

uint32_t dyna_capacity_limiter_max_size(const dyna_capacity_limiter_t *limiter, double most_units) {
    if (!limiter->units_per_second) return INT32_MAX;
    double units = (double)limiter->units_per_second / REQUESTS_PER_SECOND;
    double size = (units < most_units ? units : most_units) / estimate(limiter, 1);
    return size < 1 ? 1 : size < INT32_MAX ? (uint32_t)size : INT32_MAX;
}

double dyna_capacity_limiter_reserve(dyna_capacity_limiter_t *limiter, uint64_t now_ms, size_t size) {
    if (!limiter->units_per_second) return 0;
    double earliest = (double)now_ms - SLACK_MS, units = estimate(limiter, size);
    if (limiter->paid_until_ms < earliest) limiter->paid_until_ms = earliest;
    spend(limiter, units);
    return units;
}

void dyna_capacity_limiter_settle(dyna_capacity_limiter_t *limiter, double reserved, double units,
                                  size_t size) {
    if (!limiter->units_per_second) return;
    if (units <= 0)
        units = estimate(limiter, size);
    else if (size)
        limiter->units_per_size = (estimate(limiter, 1) + units / (double)size) / 2;
    spend(limiter, units - reserved);
}
