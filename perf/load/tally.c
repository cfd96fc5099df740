/* Counts calls and errors, and sorts latencies into a histogram. */
#include "tally.h"

#include <stdio.h>

static size_t bucket_of(uint64_t value) {
    int shift = 63 - __builtin_clzll(value | 1U << LOAD_BUCKET_BITS) - LOAD_BUCKET_BITS;
    return ((size_t)shift << LOAD_BUCKET_BITS) + (size_t)(value >> shift);
}

static uint64_t top_of(size_t bucket) {
    size_t shift = bucket >> LOAD_BUCKET_BITS ? (bucket >> LOAD_BUCKET_BITS) - 1 : 0;
    return ((uint64_t)(bucket - (shift << LOAD_BUCKET_BITS) + 1) << shift) - 1;
}

void load_tally_call(load_tally_t *tally, uint64_t latency_us, const dyna_error_t *error) {
    tally->calls++;
    tally->buckets[bucket_of(latency_us)]++;
    if (latency_us > tally->longest_us) tally->longest_us = latency_us;
    if (!error) return;
    tally->errors++;
    if (tally->errors_by_code[error->code]++ == 0)
        snprintf(tally->examples[error->code], sizeof *tally->examples, "%s", error->message);
}

void load_tally_merge(load_tally_t *total, const load_tally_t *more) {
    total->calls += more->calls;
    total->errors += more->errors;
    total->items += more->items;
    total->capacity += more->capacity;
    if (more->longest_us > total->longest_us) total->longest_us = more->longest_us;
    for (size_t code = 0; code < LOAD_CODES; code++) {
        if (!total->errors_by_code[code])
            memcpy(total->examples[code], more->examples[code], sizeof *more->examples);
        total->errors_by_code[code] += more->errors_by_code[code];
    }
    for (size_t i = 0; i < LOAD_BUCKETS; i++) total->buckets[i] += more->buckets[i];
}

uint64_t load_tally_percentile(const load_tally_t *tally, unsigned per_mille) {
    uint64_t rank = (tally->calls * per_mille + 999) / 1000;
    size_t bucket = 0;
    for (uint64_t seen = tally->buckets[0]; seen < rank;) seen += tally->buckets[++bucket];
    return top_of(bucket) < tally->longest_us ? top_of(bucket) : tally->longest_us;
}
