/* Alarms are timers that need no handle, no allocation and no closing, because any number of them share one
 * uv_timer_t. They are for the thread of that timer's loop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

/* An alarm is either stopped, which is all zeros, or set. It is stopped again before its callback runs. */
typedef struct dyna_alarm dyna_alarm_t;
struct dyna_alarm {
    void (*on_due)(dyna_alarm_t *alarm);
    uint64_t due;
    dyna_alarm_t *child, *sibling, *parent; /* a pairing heap; `parent` is the left sibling if there is one */
};

/* A set of alarms. Its owner closes `timer`, which keeps the loop alive while an alarm is set. */
typedef struct {
    uv_timer_t timer;
    dyna_alarm_t *first;
    uint64_t armed_for; /* when `timer` fires; UINT64_MAX if it is not running */
    /* The owner may set these two after dyna_alarms_init. */
    bool background; /* it never keeps the loop alive */
    /* Its clock leaves out the time that the loop stood still, to within 150 ms. That suits limits on how
     * long a peer may take. To notice a stall, the timer fires every 100 ms while an alarm is set. */
    bool skips_stalls;
    uint64_t stalled_ms; /* the time left out so far */
    uint64_t stops_at;   /* the clock goes no further until `timer` has fired; UINT64_MAX if it runs freely */
} dyna_alarms_t;

void dyna_alarms_init(dyna_alarms_t *alarms, uv_loop_t *loop);

/* The time on the clock that these alarms are due by. */
static inline uint64_t dyna_alarms_now(const dyna_alarms_t *alarms) {
    uint64_t now = uv_now(alarms->timer.loop) - alarms->stalled_ms;
    return now < alarms->stops_at ? now : alarms->stops_at;
}

/* Has `on_due` called once, after `delay_ms`. An alarm that is already set is moved. */
void dyna_alarm_set(dyna_alarms_t *alarms, dyna_alarm_t *alarm, uint64_t delay_ms,
                    void (*on_due)(dyna_alarm_t *alarm));

/* Does nothing to an alarm that is not set. */
void dyna_alarm_stop(dyna_alarms_t *alarms, dyna_alarm_t *alarm);

static inline bool dyna_alarm_is_set(const dyna_alarm_t *alarm) { return alarm->on_due != NULL; }
