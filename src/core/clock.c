/* Reads the system's clock that counts suspension. */
#include "core/clock.h"

#include <time.h>

uint64_t dyna_uptime_ms(void) {
    struct timespec now;
#ifdef CLOCK_BOOTTIME
    clock_gettime(CLOCK_BOOTTIME, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now); /* on macOS this one counts sleep */
#endif
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
