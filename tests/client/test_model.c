/* Random calls on a table whose entities combine many features, each compared with a plain model of what the
 * manual promises. DYNALOOP_TEST_SEED chooses other calls, DYNALOOP_MODEL_STEPS how many, and
 * DYNALOOP_MODEL_TRACE prints the fake's requests. */
#include "client/model/reads.h"
#include "depot.h"

#include <stdlib.h>

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return world.now_ms;
}

static void step_clock(void) { world.now_ms += (int64_t)test_below(4) * 500; }
static void step_get(void) { check_get(test_below(ROWS), ONE_IN(4)); }

static void trace(dyna_fake_t *fake, const dyna_recorded_t *request, void *ctx) {
    (void)fake, (void)ctx;
    printf("%u at %lld: %s %s\n", world.step, (long long)world.now_ms, request->operation, request->body);
    fflush(stdout);
}

static void open_world(bool faulty, size_t steps) {
    enum { MOST_EVENTS_A_STEP = 30 };
    world.faulty = faulty;
    world.now_ms = 1800000000000;
    world.arena = dyna_arena_new();
    world.history = calloc(steps * MOST_EVENTS_A_STEP, sizeof *world.history);
    REQUIRE(world.arena && world.history);
    test_rig_open(&world.rig,
                  &(dyna_client_opts_t){.clock = read_clock, .max_attempts = 2, .retry_quota = 1 << 30});
    dyna_create_table_opts_t opts = {.wait = true, .poll_ms = 5, .skip_ttl = true};
    if (world.rig.fake) opts.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES;
    SUCCEEDS(depot_create_table_future(world.rig.client, world.rig.table, &opts));
    world.jobs = job_table(world.rig.client, world.rig.table);
    world.memos = memo_table(world.rig.client, world.rig.table);
    world.stock = stock_table(world.rig.client, world.rig.table);
    if (world.rig.fake && getenv("DYNALOOP_MODEL_TRACE")) dyna_fake_on_request(world.rig.fake, trace, NULL);
}

static void run(bool faulty) {
    static void (*const kinds[])(void) = {
        step_write, step_write,       step_write,     step_write,         step_write,
        step_write, step_transaction, step_modify,    step_other_program, step_other_program,
        step_clock, step_get,         step_batch_get, step_partial_get,   step_race,
        step_read,  step_read,        step_read,      step_read,          step_read};
    static const size_t usual_steps[] = {[TEST_FAKE] = 1000, [TEST_MOTO] = 80, [TEST_DYNALITE] = 200};
    const char *chosen = getenv("DYNALOOP_MODEL_STEPS");
    size_t steps = chosen ? strtoul(chosen, NULL, 10) : usual_steps[test_server()] / (faulty ? 2 : 1);
    open_world(faulty, steps);
    for (world.step = 0; world.step < steps; world.step++)
        (world.step < 4 || ONE_IN(50) ? step_batch : PICK(kinds))();
    for (size_t at = 0; at < ROWS; at++) check_get(at, true);
    if (world.rig.fake) check_stream();
    SUCCEEDS(dyna_delete_table_future(world.rig.client, world.rig.table, NULL));
    test_drop_results();
    test_rig_close(&world.rig);
    dyna_arena_free(world.arena);
    free(world.history);
}

TEST(calls_agree_with_the_model) { run(false); }

TEST(calls_agree_with_the_model_under_faults) {
    if (test_server() != TEST_FAKE) SKIP("only the fake injects faults");
    run(true);
}
