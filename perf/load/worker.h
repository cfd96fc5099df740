/* One loop with its client, and its share of the load. */
#pragma once

#include "calls.h"
#include "chooser.h"
#include "tally.h"

#include <stdatomic.h>
#include <uv.h>

/* What all workers do next. */
typedef struct {
    const load_options_t *options;
    bool in_order; /* key after key, rather than by chance */
    uint64_t began_ns;
    const atomic_bool *interrupted;
} load_phase_t;

/* Only so many partitions are counted. With a skew the hottest are the first, and without one all are alike.
 */
enum { LOAD_COUNTED_PARTITIONS = 4096 };

typedef struct {
    uint64_t calls, errors;
    double capacity;
} load_partition_t;

typedef struct {
    load_partition_t partitions[LOAD_COUNTED_PARTITIONS];
    load_tally_t tallies[LOAD_VERBS];
    uint64_t missed; /* calls of a fixed rate that were due, and had not started by the end */
    uint64_t retries, throttles, requests, cache_hits;
    uint64_t ended_ns;
} load_outcome_t;

typedef struct load_slot load_slot_t;

typedef struct {
    uv_loop_t loop;
    dyna_client_t *client;
    atomic_uint_fast64_t ended, failed; /* in this phase; any thread may read them */
    load_outcome_t outcome;

    uint64_t index, slot_count, started;
    const load_phase_t *phase;
    dyna_table_t table;
    load_chooser_t chooser;
    load_slot_t *slots, *free_slots;
    uv_timer_t pacer;
} load_worker_t;

/* Makes the loop and the client of a zeroed worker, or exits. */
void load_worker_open(load_worker_t *worker, const load_options_t *options, uint64_t index);

/* Runs its loop until its share of the phase has ended. One thread at a time. */
void load_worker_run(load_worker_t *worker, const load_phase_t *phase);

void load_worker_close(load_worker_t *worker);
