/* A fake with the tables of cached.yaml, and a client of it. Include "cached.h" first. */
#pragma once

#include "support/fake_calls.h"
#include "support/results.h"

enum { START_MS_IN_DAYS = 20000, DAY_MS = 86400000 };

static uv_loop_t loop;
static dyna_fake_t *fake;
static dyna_client_t *client;
static ca_note_table_t notes;

static inline void rig_open(dyna_client_opts_t opts) {
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_fake_new(
        &fake, &(dyna_fake_opts_t){.now_ms = (int64_t)START_MS_IN_DAYS * DAY_MS, .record = true}));
    REQUIRE_OK(dyna_fake_create_table(fake, "Notes", "pk", "sk"));
    REQUIRE_OK(dyna_fake_create_table(fake, "Labels", "pk", "sk"));
    REQUIRE_OK(dyna_fake_client(&client, fake, &loop, &opts));
    notes = ca_note_table(client, NULL);
}

static inline void rig_close(void) {
    test_drop_results();
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
    dyna_fake_free(fake);
}

/* Runs the loop until only held replies are left. */
static inline void run_turns(void) {
    for (int turn = 0; turn < 6; turn++) uv_run(&loop, UV_RUN_NOWAIT);
}

static inline const char *note_json(int id, int64_t value) {
    return quoted(
        "{'pk':{'S':'NOTE#%d'},'sk':{'S':'NOTE'},'Id':{'N':'%d'},'Value':{'N':'%lld'},'ExpiresAt':{'N':'0'}}",
        id, id, (long long)value);
}

/* Writes as another client would. */
static inline void store_note(int id, int64_t value) {
    REQUIRE_OK(dyna_fake_put(fake, "Notes", note_json(id, value)));
}

static inline void inject(dyna_fake_fault_t fault) { REQUIRE_OK(dyna_fake_inject(fake, &fault)); }
static inline size_t sent(const char *operation) {
    return dyna_recorder_count(dyna_fake_requests(fake), operation);
}

static inline ca_note_future_t start_get(int id, ca_note_get_opts_t opts) {
    return ca_note_get_future(notes, ca_note_key(id), &opts);
}

enum { ABSENT = -1 };

static inline int64_t value_of(ca_note_future_t future) {
    const ca_note_result_t *result = RESULT(ca_note, future);
    REQUIRE_NO_ERROR(result->error);
    return result->item ? result->item->value : ABSENT;
}
