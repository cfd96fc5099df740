/* Scripts for the stub of a rig. */
#pragma once

#include "support/pages.h"
#include "support/raw_rig.h"

/* Requires that the requests were just those that replies were queued for. */
static inline void stubbed_close(raw_rig_t *rig) {
    REQUIRE_OK(dyna_stub_verify(rig->stub));
    raw_rig_close(rig);
}

/* Queues a reply whose JSON is written with ' for ". */
static inline void stubbed_reply(raw_rig_t *rig, dyna_stub_reply_t reply) {
    char body[4096];
    if (reply.body) {
        REQUIRE(strlen(reply.body) < sizeof body);
        reply.body = memcpy(body, reply.body, strlen(reply.body) + 1);
        for (char *quote = body; (quote = strchr(quote, '\''));) *quote = '"';
    }
    REQUIRE_OK(dyna_stub_push(rig->stub, &reply));
}

static inline void stubbed_json(raw_rig_t *rig, const char *body) {
    stubbed_reply(rig, (dyna_stub_reply_t){.body = body});
}

static inline size_t stubbed_count(const raw_rig_t *rig) {
    return dyna_recorder_count(dyna_stub_requests(rig->stub), NULL);
}

static inline const dyna_recorded_t *stubbed_request(const raw_rig_t *rig, size_t position) {
    REQUIRE(position < stubbed_count(rig));
    return dyna_recorder_at(dyna_stub_requests(rig->stub), NULL, position);
}

/* Runs the loop until only a held reply or a paused read is left. */
static inline void stubbed_settle(uv_loop_t *loop) {
    for (int turn = 0; turn < 8; turn++) uv_run(loop, UV_RUN_NOWAIT);
}
