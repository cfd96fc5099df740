/* Runs one share of a load on a loop of its own. */
#include "worker.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

/* So that an interruption is noticed at a low rate too. */
enum { LONGEST_WAIT_MS = 100 };

struct load_slot {
    load_call_t call;
    load_worker_t *worker;
    load_slot_t *next_free;
    load_verb_t verb;
    uint64_t intended_ns, partition;
};

/* Calls are numbered over all workers, and dealt out in turn. This many of the first `count` are this one's.
 */
static uint64_t share_of(uint64_t count, uint64_t index, uint64_t loops) {
    return (count + loops - 1 - index) / loops;
}

/* How many calls may start in all, before the clock is looked at. */
static uint64_t planned_calls(const load_options_t *options) {
    uint64_t paced = (uint64_t)ceil(options->rate * options->duration_s);
    uint64_t bound = options->calls ? options->calls : INT64_MAX;
    return paced && paced < bound ? paced : bound;
}

static void record(load_slot_t *slot, const dyna_error_t *error) {
    load_worker_t *worker = slot->worker;
    load_tally_t *tally = &worker->outcome.tallies[slot->verb];
    worker->outcome.ended_ns = uv_hrtime();
    load_tally_call(tally, (worker->outcome.ended_ns - slot->intended_ns) / 1000, error);
    tally->items += slot->call.items;
    tally->capacity += slot->call.capacity;
    if (slot->partition < LOAD_COUNTED_PARTITIONS) {
        load_partition_t *partition = &worker->outcome.partitions[slot->partition];
        partition->calls++;
        partition->errors += error != NULL;
        partition->capacity += slot->call.capacity;
    }
    atomic_fetch_add_explicit(&worker->ended, 1, memory_order_relaxed);
    if (error) atomic_fetch_add_explicit(&worker->failed, 1, memory_order_relaxed);
    slot->next_free = worker->free_slots;
    worker->free_slots = slot;
}

static void start_call(load_worker_t *worker, uint64_t number, uint64_t intended_ns) {
    load_slot_t *slot = worker->free_slots;
    worker->free_slots = slot->next_free;
    worker->started++;
    slot->intended_ns = intended_ns;
    slot->verb = load_choose_verb(&worker->chooser);
    uint64_t key = worker->phase->in_order ? number : load_choose_key(&worker->chooser);
    slot->partition = key / worker->phase->options->partition_size;
    /* What is refused once would be refused every time. */
    if (load_start_call(worker->phase->options, worker->table, slot->verb, key, &slot->call) != DYNA_OK)
        errx(2, "%s", dyna_last_error()->message);
}

static void on_pace(uv_timer_t *timer);

static void start_due_calls(load_worker_t *worker) {
    const load_phase_t *phase = worker->phase;
    const load_options_t *options = phase->options;
    uint64_t planned = planned_calls(options);
    while (worker->free_slots && !*phase->interrupted) {
        uint64_t number = worker->started * options->loops + worker->index, now = uv_hrtime();
        if (number >= planned) return;
        uint64_t due =
            options->rate > 0 ? phase->began_ns + (uint64_t)((double)number / options->rate * 1e9) : now;
        if (due > now) {
            uint64_t wait_ms = (due - now + 999999) / 1000000;
            uv_timer_start(&worker->pacer, on_pace, wait_ms < LONGEST_WAIT_MS ? wait_ms : LONGEST_WAIT_MS, 0);
            return;
        }
        /* A paced call may be a little late for the end through no fault of the server's. */
        double end_s = options->duration_s + (options->rate > 0 ? LONGEST_WAIT_MS / 1e3 : 0);
        if (options->duration_s > 0 && (double)(now - phase->began_ns) / 1e9 >= end_s) return;
        start_call(worker, number, due);
    }
}

static void on_pace(uv_timer_t *timer) { start_due_calls(timer->data); }

static void on_end(load_call_t *call, const dyna_error_t *error) {
    load_slot_t *slot = (load_slot_t *)call;
    record(slot, error);
    start_due_calls(slot->worker);
}

void load_worker_run(load_worker_t *worker, const load_phase_t *phase) {
    const load_options_t *options = phase->options;
    load_outcome_t *outcome = memset(&worker->outcome, 0, sizeof worker->outcome);
    worker->phase = phase;
    worker->started = 0;
    worker->chooser = load_chooser(options, worker->index);
    worker->table = dyna_table(worker->client, options->table, options->partition.name, options->sort.name);
    dyna_stats_t before = dyna_client_stats(worker->client);

    uv_update_time(&worker->loop);
    start_due_calls(worker);
    uv_run(&worker->loop, UV_RUN_DEFAULT);

    dyna_stats_t after = dyna_client_stats(worker->client);
    outcome->retries = after.retries - before.retries;
    outcome->requests = after.requests - before.requests;
    outcome->cache_hits = after.cache_hits - before.cache_hits;
    outcome->throttles = after.throttles - before.throttles;
    if (options->rate > 0 && !*phase->interrupted)
        outcome->missed = share_of(planned_calls(options), worker->index, options->loops) - worker->started;
}

void load_worker_open(load_worker_t *worker, const load_options_t *options, uint64_t index) {
    worker->index = index;
    worker->slot_count = share_of(options->concurrency, index, options->loops);
    worker->slots = calloc(worker->slot_count, sizeof *worker->slots);
    if (!worker->slots || uv_loop_init(&worker->loop)) errx(2, "cannot make a loop");
    for (load_slot_t *slot = worker->slots; slot < worker->slots + worker->slot_count; slot++) {
        *slot = (load_slot_t){.call.on_end = on_end, .worker = worker, .next_free = worker->free_slots};
        worker->free_slots = slot;
    }
    uv_timer_init(&worker->loop, &worker->pacer);
    worker->pacer.data = worker;
    dyna_client_opts_t opts = {.endpoint = options->endpoint,
                               .region = options->region,
                               .profile = options->profile,
                               .max_connections = (uint32_t)worker->slot_count,
                               .max_attempts = (uint32_t)options->max_attempts,
                               .coalesce_gets = options->coalesce,
                               .cache_bytes = options->cache_mb << 20,
                               .compress = options->compress};
    if (dyna_client_new(&worker->client, &worker->loop, &opts) != DYNA_OK)
        errx(2, "%s", dyna_last_error()->message);
}

void load_worker_close(load_worker_t *worker) {
    dyna_client_close(worker->client, NULL, NULL);
    uv_close((uv_handle_t *)&worker->pacer, NULL);
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    uv_loop_close(&worker->loop);
    free(worker->slots);
}
