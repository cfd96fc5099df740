/* The clock for time limits that others enforce, such as the life of a transaction's token or of a lease. */
#pragma once

#include <stdint.h>

/* Milliseconds since an arbitrary moment. Unlike libuv's clocks, it goes on counting while the machine is
 * suspended, and unlike the time of day, it is never set back. Any thread. */
uint64_t dyna_uptime_ms(void);
