/* The state of a parallel scan, which a backfill extends. */
#pragma once

#include "loop/ops/query/reading.h"

typedef struct {
    dyna_reading_t reading;
    size_t next_cursor, busy_fetchers;
    struct dyna_scan_arrival *waiting; /* a ring with a place for each fetcher */
    size_t first_waiting, waiting_count;
    dyna_fetcher_t *served; /* its page was delivered, and it has not fetched since */
} dyna_parallel_scan_t;
