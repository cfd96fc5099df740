/* The clock by which a socket transport ages its connections and DNS answers. */
#include "loop/net/context.h"

#include <time.h>

uint64_t dyna_net_context_now(const dyna_net_context_t *context) {
    if (context->opts.clock) return context->opts.clock(context->opts.ctx);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
