/* Holds a job to `max_capacity` units a second, without I/O or a clock.
 *
 * What a request costs is only known from its reply. So the job reserves an estimate when it sends, and
 * settles the difference when the service reports the consumed capacity. The estimate is the request's size
 * times what a size of 1 has cost lately. A size counts whatever the cost grows with, such as items. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed, it limits nothing. */
typedef struct {
    uint32_t units_per_second;
    double units_per_size; /* 0 until the first reply, which stands for 1 */
    double paid_until_ms;  /* when all that was spent so far is within the rate */
} dyna_capacity_limiter_t;

/* How long the next request must wait; 0 if it may go now. */
uint64_t dyna_capacity_limiter_wait(const dyna_capacity_limiter_t *limiter, uint64_t now_ms);

/* The size, at least 1, that keeps one request from being a burst: about a quarter of a second's capacity,
 * and no more than `most_units`, which is what a request can cost at most. */
uint32_t dyna_capacity_limiter_max_size(const dyna_capacity_limiter_t *limiter, double most_units);

/* Spends the estimated cost of a request that goes out now, and returns it. */
double dyna_capacity_limiter_reserve(dyna_capacity_limiter_t *limiter, uint64_t now_ms, size_t size);

/* Replaces what was `reserved` by the `units` that were consumed for the `size` that was processed. If a
 * server reports no units, the estimate for that size stands, so a request that was refused costs nothing. */
void dyna_capacity_limiter_settle(dyna_capacity_limiter_t *limiter, double reserved, double units,
                                  size_t size);
