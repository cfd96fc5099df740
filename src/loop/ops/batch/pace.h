/* How hard a batch pushes: how many of its requests may be under way, and how long it pauses after a reply.
 * No I/O and no clock.
 *
 * As in TCP, a setback (throttling or a failure) halves the concurrency, and successes win it back one at a
 * time. One request at a time can still be too much for a small table, so setbacks also lengthen a pause,
 * which successes shorten. The requests that were under way at a setback belong to an old round: they met
 * the same trouble, so their setbacks do not count again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    DYNA_PACE_ACCEPTED,        /* the service took all of the request */
    DYNA_PACE_MOSTLY_ACCEPTED, /* at least half */
    DYNA_PACE_THROTTLED,       /* less, or nothing */
    DYNA_PACE_FAILED           /* a server error, a timeout or a network failure */
} dyna_pace_outcome_t;

typedef struct {
    uint32_t throttle_base_ms, retry_base_ms; /* the client's */
    size_t max_concurrency, concurrency;
    size_t successes; /* since the concurrency last changed */
    unsigned round;
    uint32_t pause_ms;
    bool failing; /* the pause was earned by failures, and says nothing of the table's capacity */

    unsigned stalls; /* rounds in a row without progress */
    uint64_t stalled_since_ms;
} dyna_batch_pace_t;

/* Learns from the reply to a request that was sent in `round`. */
void dyna_batch_pace_observe(dyna_batch_pace_t *pace, unsigned round, dyna_pace_outcome_t outcome,
                             bool progress, uint64_t now_ms);
