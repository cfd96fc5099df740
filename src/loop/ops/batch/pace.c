/* Adapts the concurrency and the pause of a batch to its replies. */
#include "loop/ops/batch/pace.h"

enum {
    /* A table saves up at least a second of unused capacity, so a pause below that wastes none. */
    MAX_THROTTLED_PAUSE_MS = 800,
    MAX_FAILED_PAUSE_MS = 5000,
    /* The first pause after throttling is this part of the client's backoff for a single call. */
    THROTTLE_BASE_DIVISOR = 16
};

static void speed_up(dyna_batch_pace_t *pace) {
    pace->pause_ms /= 2;
    if (pace->pause_ms || pace->concurrency == pace->max_concurrency) return;
    if (++pace->successes < pace->concurrency) return;
    pace->successes = 0;
    pace->concurrency++;
}

static void slow_down(dyna_batch_pace_t *pace, dyna_pace_outcome_t outcome) {
    pace->round++;
    pace->successes = 0;
    pace->concurrency = (pace->concurrency + 1) / 2;
    pace->failing = outcome == DYNA_PACE_FAILED;
    uint64_t least = pace->failing ? pace->retry_base_ms : pace->throttle_base_ms / THROTTLE_BASE_DIVISOR + 1;
    uint64_t most = pace->failing ? MAX_FAILED_PAUSE_MS : MAX_THROTTLED_PAUSE_MS;
    uint64_t pause = (uint64_t)pace->pause_ms * (outcome == DYNA_PACE_MOSTLY_ACCEPTED ? 1 : 2);
    if (pause > most) pause = most;
    pace->pause_ms = (uint32_t)(pause > least ? pause : least);
}

void dyna_batch_pace_observe(dyna_batch_pace_t *pace, unsigned round, dyna_pace_outcome_t outcome,
                             bool progress, uint64_t now_ms) {
    if (progress) pace->stalls = 0;
    if (pace->failing && outcome != DYNA_PACE_FAILED) {
        pace->failing = false;
        pace->pause_ms = 0;
    }
    if (round != pace->round) return;
    if (!progress && !pace->stalls++) pace->stalled_since_ms = now_ms;
    if (outcome == DYNA_PACE_ACCEPTED)
        speed_up(pace);
    else
        slow_down(pace, outcome);
}
