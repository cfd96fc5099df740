/* Random gets, writes, held replies and pauses on a few keys. Every write stores a higher value, so a value
 * says how old an answer is. None may be older than its get allowed, or than a write that this client saw
 * acknowledged before the get began. DYNALOOP_TEST_SEED chooses other steps. */
#include "cached.h"

#include "loop/cache/rig.h"

#include <stdlib.h>

enum { KEYS = 60, HOT_KEYS = 4, STEPS = 6000, BATCH_KEYS = 3 };

typedef struct {
    int64_t replaced_ms[STEPS + 1]; /* when each value was overwritten in the table; 0 while it stands */
    int64_t stored, acknowledged;
    bool writing;
} note_state_t;

typedef struct {
    int id;
    int64_t started_ms, max_age_ms, acknowledged[BATCH_KEYS];
} get_call_t;

static note_state_t *states;
static size_t answers;

static int random_id(void) { return (int)test_below(test_below(3) ? HOT_KEYS : KEYS - BATCH_KEYS); }

static int64_t next_value(note_state_t *state) {
    state->replaced_ms[state->stored] = dyna_fake_now(fake);
    return ++state->stored;
}

/* A write takes effect when the fake receives it. */
static void on_request(dyna_fake_t *unused, const dyna_recorded_t *request, void *ctx) {
    (void)unused, (void)ctx;
    if (strcmp(request->operation, "PutItem") == 0)
        next_value(&states[atoi(strstr(request->item, "NOTE#") + 5)]); // NOLINT(cert-err34-c)
}

static void check_answer(const get_call_t *call, int offset, const ca_note_t *item) {
    int64_t value = item ? item->value : 0, replaced_ms = states[call->id + offset].replaced_ms[value];
    REQUIRE_MSG(value >= call->acknowledged[offset], "older than a write of its own client");
    REQUIRE_MSG(!replaced_ms || replaced_ms > call->started_ms - call->max_age_ms, "older than allowed");
    answers++;
}

static void on_get(const ca_note_result_t *result, void *call) {
    REQUIRE_NO_ERROR(result->error);
    check_answer(call, 0, result->item);
    free(call);
}

static void on_batch(const ca_note_batch_result_t *result, void *call) {
    REQUIRE_NO_ERROR(result->error);
    for (int i = 0; i < BATCH_KEYS; i++) check_answer(call, i, result->by_key[i]);
    free(call);
}

static void step_get(void) {
    get_call_t *call = malloc(sizeof *call);
    *call = (get_call_t){random_id(), dyna_fake_now(fake), 1 + (int64_t)test_below(300), {0}};
    ca_note_key_t keys[BATCH_KEYS];
    for (int i = 0; i < BATCH_KEYS; i++) {
        call->acknowledged[i] = states[call->id + i].acknowledged;
        keys[i] = ca_note_key(call->id + i);
    }
    uint32_t max_age_ms = (uint32_t)call->max_age_ms;
    if (test_below(5))
        REQUIRE_OK(
            ca_note_get(notes, keys[0], &(ca_note_get_opts_t){.max_age_ms = max_age_ms}, on_get, call));
    else
        REQUIRE_OK(ca_note_batch_get(notes, keys, BATCH_KEYS,
                                     &(ca_note_batch_get_opts_t){.max_age_ms = max_age_ms}, on_batch, call));
}

static void on_put(const ca_note_result_t *result, void *ctx) {
    note_state_t *state = ctx;
    if (!result->error) state->acknowledged = state->stored;
    state->writing = false;
}

static void step_write(bool own) {
    int id = random_id();
    note_state_t *state = &states[id];
    if (state->writing) return;
    state->writing = own;
    if (own)
        REQUIRE_OK(
            ca_note_put(notes, &(ca_note_t){.id = id, .value = state->stored + 1}, NULL, on_put, state));
    else
        store_note(id, next_value(state));
}

TEST_LOOP(no_answer_is_too_old, 2) {
    states = calloc(KEYS, sizeof *states);
    rig_open(
        (dyna_client_opts_t){.cache_bytes = 24 << 10, .coalesce_gets = _i == 1, .max_connections = 1024});
    dyna_fake_on_request(fake, on_request, NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .chance = 0.3});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .operation = "PutItem", .chance = 0.2});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .chance = 0.1});
    for (int step = 0; step < STEPS; step++) {
        size_t choice = test_below(20);
        if (choice < 10)
            step_get();
        else if (choice < 13)
            step_write(choice > 10);
        else if (choice < 16)
            uv_run(&loop, UV_RUN_NOWAIT);
        else if (choice < 19)
            dyna_fake_release(fake, 1);
        else
            dyna_fake_advance(fake, test_below(50) ? test_below(60) : 20000);
    }
    dyna_fake_clear_faults(fake);
    dyna_fake_release(fake, SIZE_MAX);
    uv_run(&loop, UV_RUN_DEFAULT);
    dyna_stats_t stats = dyna_client_stats(client);
    REQUIRE(answers > STEPS / 3 && stats.cache_hits > answers / 10 && stats.cache_evictions > 0);
    rig_close();
    free(states);
}
