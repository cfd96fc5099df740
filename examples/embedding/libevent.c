/* A client inside libevent: one event has both the descriptor and the timeout. */
#include "work.h"

#include <event2/event.h>

static struct event *step_event;

static struct timeval to_timeval(int ms) { return (struct timeval){ms / 1000, ms % 1000 * 1000L}; }

static void wait_for_step(dyna_loop_t *loop) {
    int timeout_ms = dyna_loop_timeout(loop);
    struct timeval timeout = to_timeval(timeout_ms);
    event_add(step_event, timeout_ms < 0 ? NULL : &timeout);
}

static void on_step_due(evutil_socket_t fd, short what, void *loop) {
    (void)fd, (void)what;
    dyna_loop_step(loop);
    if (!work_done()) wait_for_step(loop);
}

/* This timer stands for the application's own events. */
static void on_timer(evutil_socket_t fd, short what, void *ctx) {
    (void)fd, (void)what, (void)ctx;
    work_stop();
}

int main(void) {
    struct event_base *base = event_base_new();
    dyna_loop_t *loop = work_start();
    step_event = event_new(base, dyna_loop_fd(loop), EV_READ, on_step_due, loop);
    wait_for_step(loop);

    struct timeval delay = to_timeval(WORK_MS);
    event_base_once(base, -1, EV_TIMEOUT, on_timer, NULL, &delay);
    event_base_dispatch(base);

    event_free(step_event);
    event_base_free(base);
    work_free();
    return 0;
}
