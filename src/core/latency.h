/* How long recent requests of one kind have taken. It has no clock and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A histogram with four buckets for each doubling, in which old samples fade. Zeroed is empty. */
typedef struct {
    uint32_t p95_ms; /* 95 % of them took less; 0 before the first */
    uint16_t total;
    uint16_t counts[64];
} dyna_latency_t;

void dyna_latency_add(dyna_latency_t *latency, uint64_t ms);

/* Whether there are samples enough for a 95th percentile to differ from the slowest. */
static inline bool dyna_latency_is_known(const dyna_latency_t *latency) { return latency->total >= 20; }
