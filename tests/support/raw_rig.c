/* Opens and closes a client of the stub, and makes raw calls on it. */
#include "support/raw_rig.h"

enum { MAX_CALLS = 4096 };
static raw_call_t calls[MAX_CALLS];
static size_t call_count;

void raw_rig_open(raw_rig_t *rig, const dyna_client_opts_t *opts) {
    REQUIRE(uv_loop_init(&rig->loop) == 0);
    REQUIRE_OK(dyna_stub_new(&rig->stub));
    REQUIRE_OK(dyna_stub_client(&rig->client, rig->stub, &rig->loop, opts));
}

void raw_rig_close(raw_rig_t *rig) {
    dyna_client_close(rig->client, NULL, NULL);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&rig->loop) == 0);
    dyna_stub_free(rig->stub);
    for (; call_count > 0; call_count--) {
        REQUIRE(calls[call_count - 1].endings == 1);
        dyna_release(calls[call_count - 1].result);
    }
}

void raw_call_ended(const dyna_raw_result_t *result, void *call) {
    raw_call_t *ended = call;
    dyna_retain(result);
    ended->result = result;
    ended->error = result->error;
    ended->endings++;
}

raw_call_t *raw_start(raw_rig_t *rig, const char *operation, const char *json, const dyna_raw_opts_t *opts) {
    REQUIRE(call_count < MAX_CALLS);
    raw_call_t *call = &calls[call_count++];
    *call = (raw_call_t){0};
    dyna_raw_opts_t own = opts ? *opts : (dyna_raw_opts_t){0};
    own.call.op = &call->op;
    REQUIRE_OK(dyna_send_raw(rig->client, operation, dyna_s(json), &own, raw_call_ended, call));
    REQUIRE(call->endings == 0);
    return call;
}

raw_call_t *raw_call(raw_rig_t *rig, const char *operation, const char *json, const dyna_raw_opts_t *opts) {
    raw_call_t *call = raw_start(rig, operation, json, opts);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    REQUIRE(call->endings == 1);
    return call;
}

void raw_run_until_held(raw_rig_t *rig, size_t count) {
    while (dyna_stub_held(rig->stub) < count) uv_run(&rig->loop, UV_RUN_NOWAIT);
}

size_t raw_attempts(raw_rig_t *rig) { return dyna_recorder_count(dyna_stub_requests(rig->stub), NULL); }
