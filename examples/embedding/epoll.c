/* A client inside a plain epoll loop. */
#include "work.h"

#include <err.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void watch(int epoll, int fd, uint32_t events) {
    if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events, .data.fd = fd}) != 0)
        err(1, "epoll_ctl");
}

int main(void) {
    dyna_loop_t *loop = work_start();
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    watch(epoll, dyna_loop_fd(loop), EPOLLIN);

    /* This timer stands for the application's own descriptors. */
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {WORK_MS / 1000, WORK_MS % 1000 * 1000000L}},
                    NULL);
    watch(epoll, timer, EPOLLIN | EPOLLONESHOT);

    while (!work_done()) {
        struct epoll_event events[2];
        int count = epoll_wait(epoll, events, 2, dyna_loop_timeout(loop));
        for (int i = 0; i < count; i++)
            if (events[i].data.fd == timer) work_stop();
        dyna_loop_step(loop);
    }

    close(timer);
    close(epoll);
    work_free();
    return 0;
}
