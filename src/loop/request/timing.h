/* What a client remembers in order to time its requests: see timing.c. */
#pragma once

#include "core/aws/retry.h"
#include "core/latency.h"
#include "loop/alarm.h"

#include <dynaloop/client.h>

/* The operations whose latency is learnt apart. The last stands for all others. */
enum { DYNA_TIMED_OPERATIONS = 14 };

typedef struct {
    /* The limits on requests and connections. They leave out the time that the loop stands still, and keep no
     * loop alive. The client closes their timer. */
    dyna_alarms_t limits;
    dyna_quota_t hedge_budget;
    uint64_t throttled_until;  /* no read is hedged before then */
    uint64_t replied_at;       /* of the latest reply */
    uint64_t last_hedged;      /* when the latest read that was hedged was written */
    uint64_t answered_on_time; /* when the latest request whose reply was not late was written */
    dyna_latency_t latency[DYNA_TIMED_OPERATIONS];
} dyna_timing_t;

void dyna_timing_init(dyna_timing_t *timing, uv_loop_t *loop, const dyna_client_opts_t *opts);

/* The service has throttled a request. */
void dyna_timing_throttled(dyna_timing_t *timing);
