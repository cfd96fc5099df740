/* Eight processes in seeded chaos: requests that are lost or land long after their sender gave up, lost and
 * slow replies, stalls longer than a lease, skewed wall clocks, kills and drains. DYNALOOP_SIMULATION_SCALE
 * multiplies the length of the run. */
#include "loop/ops/streams/group_rig.h"

enum { LEASE_MS = 3000, STEP_MS = 100, MAX_LATE = 256 };

static struct {
    char operation[32], *body;
    uint64_t lands_at;
} late[MAX_LATE];
static size_t late_landings, stalls, kills;
static void (*after_each_request)(void);

static size_t scale(void) {
    const char *text = getenv("DYNALOOP_SIMULATION_SCALE");
    return text ? strtoul(text, NULL, 10) : 1;
}

static void keep_for_later(const dyna_recorded_t *request) {
    for (size_t i = 0; i < MAX_LATE; i++) {
        if (late[i].body) continue;
        snprintf(late[i].operation, sizeof late[i].operation, "%s", request->operation);
        late[i].body = strdup(request->body);
        late[i].lands_at = now() + test_below(test_below(2) ? LEASE_MS / 10 : 4 * LEASE_MS);
        return;
    }
}

static void land_late_requests(uint64_t time) {
    for (size_t i = 0; i < MAX_LATE; i++) {
        if (!late[i].body || late[i].lands_at > time) continue;
        if (after_each_request) after_each_request();
        bool applied = dyna_fake_call(fake, late[i].operation, late[i].body, NULL) == DYNA_OK;
        late_landings += applied && strcmp(late[i].operation, "UpdateItem") == 0;
        free(late[i].body);
        late[i].body = NULL;
    }
}

static void choose_fault(dyna_fake_t *unused, const dyna_recorded_t *request, void *ctx) {
    (void)unused, (void)ctx;
    if (after_each_request) after_each_request();
    size_t dice =
        test_below(strcmp(request->operation, "UpdateItem") == 0 ? 25 : 100); /* lease writes fare worst */
    dyna_fake_clear_faults(fake);
    if (dice < 3) keep_for_later(request);
    if (dice < 5)
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REQUEST});
    else if (dice < 8)
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY});
    else if (dice < 10)
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_THROTTLE});
    else
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SLOW_REPLY,
                                   .delay_ms = 1 + (uint32_t)test_below(dice < 11 ? 2 * LEASE_MS : 20)});
}

static void end_chaos(void) {
    dyna_fake_on_request(fake, NULL, NULL);
    dyna_fake_clear_faults(fake);
    land_late_requests(UINT64_MAX);
}

/* About once in `odds` steps each, a process stalls, is killed or drains. */
static void upset(process_t *process, size_t odds) {
    if (!process->client || process->stalled_until > now()) return;
    size_t dice = test_below(odds);
    if (dice == 0) process->stalled_until = now() + LEASE_MS / 2 + test_below(3 * LEASE_MS), stalls++;
    if (dice == 1) kill_process(process), kills++;
    if (dice == 2) drain_process(process);
}

static bool can_restart(process_t *process) { return !process->client && !uv_loop_alive(&process->loop); }

/* ---- Locks and elections on one name ---- */

static struct contestant {
    dyna_lease_t *lease;
    bool busy, ended; /* with an acquire or an election; the lease has ended */
} contestants[MAX_PROCESSES];
static int64_t highest_fence, ledger_fence;
static size_t grants, fenced_writes, refused_writes;

static int64_t stored_fence(const char *key) {
    char *item;
    REQUIRE_OK(dyna_fake_get(fake, "Leases", key, &item));
    const char *at = item ? strstr(item, "\"fence\":{\"N\":\"") : NULL;
    int64_t fence = at ? strtoll(at + strlen("\"fence\":{\"N\":\""), NULL, 10) : 0;
    dyna_free(item);
    return fence;
}

/* Whoever has just changed the ledger must have the lock's newest token. */
static void check_writers(void) {
    int64_t fence = stored_fence("{\"pk\":{\"S\":\"ledger\"}}");
    REQUIRE(fence == ledger_fence ||
            (fence > ledger_fence && fence == stored_fence("{\"pk\":{\"S\":\"LOCK#job\"}}")));
    ledger_fence = fence;
    size_t holders = 0;
    for (size_t i = 0; i < MAX_PROCESSES; i++) holders += dyna_lease_held(contestants[i].lease);
    REQUIRE(holders <= 1);
}

static void on_granted(dyna_lease_t *lease, void *ctx) {
    *(struct contestant *)ctx = (struct contestant){.lease = lease, .busy = true};
    if (!dyna_lease_held(lease)) return;
    REQUIRE(dyna_lease_fence(lease) > highest_fence);
    highest_fence = dyna_lease_fence(lease);
    grants++;
    check_writers();
}

static void on_lock(const dyna_lock_result_t *result, void *ctx) {
    if (result->lease)
        on_granted(result->lease, ctx);
    else
        *(struct contestant *)ctx = (struct contestant){0};
}

static void on_lost(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    (void)lease;
    struct contestant *own = ctx;
    own->ended = true;
    bool client_is_ending = !processes[own - contestants].client;
    if (client_is_ending || reason == DYNA_LEASE_CLOSED || !own->lease) *own = (struct contestant){0};
}

static dyna_flow_t on_deposed(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    (void)lease, (void)reason;
    ((struct contestant *)ctx)->lease = NULL;
    return DYNA_CONTINUE;
}

static void on_election_over(const dyna_status_t *result, void *ctx) {
    REQUIRE(!result->error || result->error->code == DYNA_E_CLOSED);
    *(struct contestant *)ctx = (struct contestant){0};
}

static void on_written(const dyna_tx_result_t *result, void *ctx) {
    (void)ctx;
    fenced_writes += !result->error;
    refused_writes += dyna_tx_reason(result, (dyna_step_t){1}) == DYNA_REASON_CONDITION_FAILED;
}

/* It writes without asking whether the lease is still held, as a process would that had just been suspended.
 */
static void write_fenced(process_t *process, const dyna_lease_t *lease) {
    dyna_tx_t *tx = dyna_tx_new(process->client);
    const dyna_attribute_t attributes[] = {dyna_attribute("pk", dyna_value_s("ledger")),
                                           dyna_attribute("fence", dyna_value_int(dyna_lease_fence(lease)))};
    dyna_item_t item = dyna_item(attributes, 2);
    dyna_tx_lease_held(tx, lease);
    dyna_tx_put(tx, process->leases, &item, NULL);
    REQUIRE_OK(dyna_tx_send(tx, NULL, on_written, NULL));
}

static void contend(size_t number) {
    process_t *process = &processes[number];
    struct contestant *own = &contestants[number];
    if (!own->busy && number % 2) {
        dyna_lock_opts_t opts = {.lease_ms = LEASE_MS, .on_lost = on_lost};
        REQUIRE_OK(dyna_lock_acquire(process->leases, dyna_s("job"), &opts, on_lock, own));
    } else if (!own->busy) {
        dyna_elect_opts_t opts = {.lease_ms = LEASE_MS, .on_elected = on_granted, .on_deposed = on_deposed};
        REQUIRE_OK(dyna_elect(process->leases, dyna_s("job"), &opts, on_election_over, own));
    }
    own->busy = true;
    if (!own->lease) return;
    write_fenced(process, own->lease);
    if (test_below(30)) return;
    dyna_lease_t *lease = own->lease;
    own->lease = NULL;
    /* A lock that was already lost will not call back again. */
    if (number % 2 && own->ended) own->busy = false;
    REQUIRE_OK(dyna_lease_release(lease, NULL, NULL));
}

TEST(a_lock_never_has_two_holders_or_two_fenced_writers) {
    open_world(MAX_PROCESSES, NULL, true, false);
    after_each_request = check_writers;
    dyna_fake_on_request(fake, choose_fault, NULL);
    for (size_t step = 0; step < 2500 * scale(); step++) {
        for (size_t i = 0; i < MAX_PROCESSES; i++) {
            if (can_restart(&processes[i])) {
                start_process(&processes[i]);
                contestants[i] = (struct contestant){0};
            }
            if (processes[i].client && processes[i].stalled_until <= now()) contend(i);
            upset(&processes[i], contestants[i].lease ? 60 : 1000);
            if (!processes[i].client) contestants[i].lease = NULL;
        }
        run_for(STEP_MS);
        land_late_requests(now());
        check_writers();
    }
    end_chaos();
    printf("%zu grants, %zu fenced writes, %zu refused, %zu stalls, %zu kills, %zu late writes\n", grants,
           fenced_writes, refused_writes, stalls, kills, late_landings);
    REQUIRE(grants > 20 && fenced_writes > 200 && refused_writes && stalls && kills && late_landings);
    close_world();
}

/* ---- A stream group ---- */

static void keep_working(size_t number) {
    process_t *process = &processes[number];
    worker_t *worker = &workers[number];
    /* Only a read that has yet to list its shards gives up after a transient failure. */
    bool failed_to_start = process->client && worker->ended;
    REQUIRE_MSG(!failed_to_start ||
                    (!worker->joined && (worker->code == DYNA_E_NETWORK || worker->code == DYNA_E_THROTTLED)),
                "%s", worker->message);
    if (process->stalled_until > now()) return;
    if (failed_to_start || can_restart(process))
        start_worker_with(number, (dyna_stream_opts_t){.group.lease_ms = LEASE_MS, .page_size = 3});
    if (worker->page && !test_below(5)) resume_worker(worker);
}

TEST_LOOP(eight_workers_skip_and_reorder_nothing_across_200_splitting_shards, 2) {
    enum { SHARDS = 200, MOST_OPEN = 16, STEPS_A_SPLIT = 3 };
    open_stream(4, _i ? NULL : "sk", true, false);
    dyna_fake_on_request(fake, choose_fault, NULL);
    size_t open_shards = 4;
    for (size_t step = 0; step < (size_t)SHARDS * STEPS_A_SPLIT * scale(); step++) {
        for (size_t i = 0; i < MAX_PROCESSES; i++) {
            keep_working(i);
            workers[i].flow = test_below(20) ? DYNA_CONTINUE : DYNA_PAUSE;
            upset(&processes[i], 300);
        }
        write_items(4);
        if (step % (STEPS_A_SPLIT * scale()) == 0) {
            uint32_t children = open_shards < MOST_OPEN ? 2 : 1;
            open_shards += children - 1;
            split((dyna_fake_split_opts_t){
                .shard = test_below(3), .children = children, .late_listings = (uint32_t)test_below(4)});
        }
        run_for(STEP_MS);
        land_late_requests(now());
    }
    end_chaos();
    for (size_t step = 0; fresh < writes || !is_even(MAX_PROCESSES, open_shards); step++) {
        REQUIRE_MSG(step < 900, "%zu of %zu records", fresh, writes);
        for (size_t i = 0; i < MAX_PROCESSES; i++) {
            keep_working(i);
            workers[i].flow = DYNA_CONTINUE;
        }
        run_for(STEP_MS);
    }
    printf("%zu records, %zu repeats, %zu shards with records, %zu stalls, %zu kills, %zu late writes\n",
           fresh, repeats, shard_count, stalls, kills, late_landings);
    REQUIRE(shard_count >= SHARDS * 3 / 4 && stalls && kills && late_landings);
    close_world();
}
