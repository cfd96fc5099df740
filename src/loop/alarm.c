/* Keeps alarms in a pairing heap, ordered by when they are due, and runs the timer for the earliest. */
#include "loop/alarm.h"

#include "loop/task.h"

enum { HEARTBEAT_MS = 100, TOLERATED_LATENESS_MS = 50 };

/* Joins two heaps, of which either may be empty. */
static dyna_alarm_t *meld(dyna_alarm_t *a, dyna_alarm_t *b) {
    if (!a || !b) return a ? a : b;
    dyna_alarm_t *top = b->due < a->due ? b : a;
    dyna_alarm_t *below = top == a ? b : a;
    below->sibling = top->child;
    if (top->child) top->child->parent = below;
    below->parent = top;
    top->child = below;
    return top;
}

static dyna_alarm_t *take_first(dyna_alarm_t **siblings) {
    dyna_alarm_t *first = *siblings;
    if (!first) return NULL;
    *siblings = first->sibling;
    first->sibling = first->parent = NULL;
    return first;
}

/* Pairs siblings from the left, then folds the pairs from the right. */
static dyna_alarm_t *meld_siblings(dyna_alarm_t *siblings) {
    dyna_alarm_t *pairs = NULL;
    while (siblings) {
        dyna_alarm_t *left = take_first(&siblings);
        dyna_alarm_t *pair = meld(left, take_first(&siblings));
        pair->sibling = pairs;
        pairs = pair;
    }
    dyna_alarm_t *top = NULL;
    while (pairs) top = meld(top, take_first(&pairs));
    return top;
}

static void on_timer(uv_timer_t *timer);

/* Reads the clock, and lets it go on from there if it had stopped. */
static uint64_t restart_clock(dyna_alarms_t *alarms) {
    uint64_t now = dyna_alarms_now(alarms);
    alarms->stalled_ms = uv_now(alarms->timer.loop) - now;
    alarms->stops_at = UINT64_MAX;
    return now;
}

/* The timer is only ever moved earlier. Most alarms are stopped before they are due, and a timer that fires
 * for nothing is cheaper than moving it each time. */
static void arm(dyna_alarms_t *alarms) {
    if (!alarms->first || alarms->armed_for <= alarms->first->due) return;
    uint64_t now = restart_clock(alarms);
    alarms->armed_for = alarms->first->due > now ? alarms->first->due : now;
    if (alarms->skips_stalls) {
        if (alarms->armed_for > now + HEARTBEAT_MS) alarms->armed_for = now + HEARTBEAT_MS;
        alarms->stops_at = alarms->armed_for + TOLERATED_LATENESS_MS;
    }
    uv_timer_start(&alarms->timer, on_timer, alarms->armed_for - now, 0);
}

static void on_timer(uv_timer_t *timer) {
    dyna_alarms_t *alarms = DYNA_CONTAINER(timer, dyna_alarms_t, timer);
    uint64_t now = restart_clock(alarms);
    if (alarms->skips_stalls) alarms->stops_at = now + TOLERATED_LATENESS_MS; /* a callback may block */
    dyna_callback_enter();
    while (alarms->first && alarms->first->due <= now) {
        dyna_alarm_t *alarm = alarms->first;
        void (*on_due)(dyna_alarm_t *) = alarm->on_due;
        dyna_alarm_stop(alarms, alarm);
        on_due(alarm);
    }
    dyna_callback_leave();
    restart_clock(alarms);
    alarms->armed_for = UINT64_MAX;
    arm(alarms);
}

void dyna_alarms_init(dyna_alarms_t *alarms, uv_loop_t *loop) {
    *alarms = (dyna_alarms_t){.armed_for = UINT64_MAX, .stops_at = UINT64_MAX};
    uv_timer_init(loop, &alarms->timer);
}

void dyna_alarm_set(dyna_alarms_t *alarms, dyna_alarm_t *alarm, uint64_t delay_ms,
                    void (*on_due)(dyna_alarm_t *alarm)) {
    assert(on_due);
    dyna_alarm_stop(alarms, alarm);
    /* At least a millisecond, so that an alarm that sets itself again cannot starve the loop. */
    alarm->due = dyna_alarms_now(alarms) + (delay_ms ? delay_ms : 1);
    alarm->on_due = on_due;
    if (!alarms->first && !alarms->background) uv_ref((uv_handle_t *)&alarms->timer);
    alarms->first = meld(alarms->first, alarm);
    arm(alarms);
}

void dyna_alarm_stop(dyna_alarms_t *alarms, dyna_alarm_t *alarm) {
    if (!alarm->on_due) return;
    assert((alarm == alarms->first) == !alarm->parent); /* it is in this heap */
    dyna_alarm_t *children = meld_siblings(alarm->child);
    if (alarm == alarms->first) {
        alarms->first = children;
    } else {
        *(alarm->parent->child == alarm ? &alarm->parent->child : &alarm->parent->sibling) = alarm->sibling;
        if (alarm->sibling) alarm->sibling->parent = alarm->parent;
        alarms->first = meld(alarms->first, children);
    }
    *alarm = (dyna_alarm_t){0};
    if (!alarms->first) uv_unref((uv_handle_t *)&alarms->timer);
}
