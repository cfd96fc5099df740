/* Keeps the histogram of recent latencies, and its 95th percentile. */
#include "core/latency.h"

#include "core/list.h"

enum {
    LONGEST_MS = 100000,
    FADE_AT = 256,     /* at this many samples every count is halved */
    UPDATE_EVERY = 32, /* samples, once there are that many */
};

/* Up to 7 ms each millisecond has a bucket. Above that, a value's three highest bits choose one. */
static unsigned bucket_of(uint32_t ms) {
    if (ms < 8) return ms;
    unsigned shift = 29 - (unsigned)__builtin_clz(ms);
    return 4 * shift + (ms >> shift);
}

static uint32_t first_ms_of(unsigned bucket) {
    return bucket < 8 ? bucket : (4 + bucket % 4) << (bucket / 4 - 1);
}

static void fade(dyna_latency_t *latency) {
    latency->total = 0;
    for (size_t i = 0; i < DYNA_COUNT(latency->counts); i++) {
        latency->counts[i] /= 2;
        latency->total = (uint16_t)(latency->total + latency->counts[i]);
    }
}

void dyna_latency_add(dyna_latency_t *latency, uint64_t ms) {
    latency->counts[bucket_of(ms < LONGEST_MS ? (uint32_t)ms : LONGEST_MS)]++;
    if (++latency->total > UPDATE_EVERY && latency->total % UPDATE_EVERY != 0) return;
    unsigned buckets = 0;
    for (unsigned faster = 0; faster < latency->total - latency->total / 20U;)
        faster += latency->counts[buckets++];
    latency->p95_ms = first_ms_of(buckets);
    if (latency->total >= FADE_AT) fade(latency);
}
