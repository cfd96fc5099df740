/* Leader election on an injected clock: terms, handover, and every way to end. */
#include "loop/ops/lease/rig.h"

enum { LEASE_MS = 3000 };

typedef struct {
    dyna_op_t op;
    dyna_lease_t *lease; /* during a term */
    int64_t fence;
    unsigned terms;
    dyna_lease_end_t reason;
    dyna_flow_t flow;
    bool ended;
    dyna_code_t code;
} candidate_t;

static candidate_t a, b;

static void on_elected(dyna_lease_t *lease, void *ctx) {
    candidate_t *candidate = ctx;
    REQUIRE(!candidate->lease && dyna_lease_held(lease) && !dyna_lease_held((ctx == &a ? &b : &a)->lease));
    candidate->lease = lease;
    candidate->fence = dyna_lease_fence(lease);
    candidate->terms++;
}

static dyna_flow_t on_deposed(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    candidate_t *candidate = ctx;
    REQUIRE(candidate->lease == lease);
    candidate->lease = NULL;
    candidate->reason = reason;
    return candidate->flow;
}

static void on_done(const dyna_status_t *result, void *ctx) {
    candidate_t *candidate = ctx;
    REQUIRE(!candidate->ended && !candidate->lease);
    REQUIRE(!result->error || !result->error->maybe_applied);
    candidate->ended = true;
    candidate->code = result->error ? result->error->code : DYNA_OK;
}

static void stand(candidate_t *candidate) {
    dyna_elect_opts_t opts = {
        .call.op = &candidate->op, .lease_ms = LEASE_MS, .on_elected = on_elected, .on_deposed = on_deposed};
    REQUIRE_OK(dyna_elect(processes[candidate == &b].leases, dyna_s("scheduler"), &opts, on_done, candidate));
}

static void open_with_leader(void) {
    open_world(2, "sk", true, true);
    stand(&a);
    RUN_UNTIL(a.lease, 5);
}

enum { CANCEL, DRAIN, RESIGN, RESIGN_WITH_ERROR, RELEASE, WAYS_TO_STOP };

TEST_LOOP(a_leader_that_stops_hands_over_at_once, WAYS_TO_STOP) {
    static const dyna_code_t codes[] = {DYNA_E_CANCELLED, DYNA_E_CLOSED, DYNA_OK, DYNA_E_RANGE, DYNA_OK};
    open_with_leader();
    stand(&b);
    run_for(3 * LEASE_MS);
    dyna_fail(DYNA_E_RANGE, "the work failed");
    if (_i == CANCEL) dyna_cancel(a.op);
    if (_i == DRAIN) drain_process(&processes[0]);
    if (_i == RESIGN || _i == RESIGN_WITH_ERROR)
        dyna_resign(a.lease, _i == RESIGN ? NULL : dyna_last_error());
    if (_i == RELEASE) REQUIRE_OK(dyna_lease_release(a.lease, NULL, NULL));
    RUN_UNTIL(a.ended, 3);
    REQUIRE(a.code == codes[_i] && a.reason == DYNA_LEASE_RELEASED &&
            !strstr(items_of("Leases").ptr, "owner"));
    RUN_UNTIL(b.fence == 2, LEASE_MS / 10 + 25);
    close_world();
    REQUIRE(b.reason == DYNA_LEASE_CLOSED && b.code == DYNA_E_CLOSED);
}

TEST(a_deposed_leader_contends_again_once_its_work_has_stopped) {
    open_with_leader();
    a.flow = DYNA_PAUSE;
    REQUIRE_OK(dyna_fake_steal_lease(fake, a.lease));
    run_for(5 * LEASE_MS);
    REQUIRE(a.reason == DYNA_LEASE_TAKEN_OVER && a.terms == 1);
    a.flow = DYNA_STOP;
    dyna_resume(a.op);
    RUN_UNTIL(a.fence == 3, LEASE_MS + 10);
    REQUIRE_OK(dyna_fake_expire_lease(fake, a.lease));
    RUN_UNTIL(a.ended, 5);
    REQUIRE(a.code == DYNA_OK && a.reason == DYNA_LEASE_EXPIRED);
    close_world();
}

TEST_LOOP(a_cancelled_leader_keeps_the_lock_while_its_work_stops, 2) {
    open_with_leader();
    stand(&b);
    a.flow = DYNA_PAUSE;
    dyna_cancel(a.op);
    run_for(5 * LEASE_MS);
    REQUIRE(!a.lease && !a.ended && !b.terms);
    if (_i)
        kill_process(&processes[0]);
    else
        dyna_resume(a.op);
    RUN_UNTIL(a.ended, 3);
    RUN_UNTIL(b.terms, _i ? 4 * LEASE_MS / 3 + 25 : LEASE_MS / 3 + 25);
    close_world();
}

TEST(a_lease_that_arrives_ended_starts_no_term) {
    open_world(1, "sk", true, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SLOW_REPLY, .delay_ms = LEASE_MS + 1});
    stand(&a);
    RUN_UNTIL(a.terms, LEASE_MS + 10);
    REQUIRE(a.fence == 2);
    close_world();
}

TEST(an_outage_is_ridden_out_under_one_owner_id) {
    open_world(1, "sk", true, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .times = 6});
    stand(&a);
    RUN_UNTIL(a.terms, LEASE_MS);
    REQUIRE(a.fence == 1);
    close_world();
}

TEST(an_error_that_would_not_pass_ends_the_election) {
    open_world(1, "sk", true, false);
    inject((dyna_fake_fault_t){
        .kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException", .times = DYNA_FAKE_ALWAYS});
    stand(&a);
    RUN_UNTIL(a.ended, 5);
    REQUIRE(a.code == DYNA_E_ACCESS_DENIED && !a.terms);
    close_world();
}

/* Before it starts, with its write under way, and while it waits. */
TEST_LOOP(a_cancelled_candidate_leaves_the_lock_as_it_was, 3) {
    open_world(2, "sk", true, false);
    if (_i == 2) stand(&b);
    run_for(5);
    if (_i == 1) inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SLOW_REPLY, .delay_ms = 100});
    stand(&a);
    if (_i) run_for(50);
    dyna_cancel(a.op);
    RUN_UNTIL(a.ended, 60);
    REQUIRE(a.code == DYNA_E_CANCELLED && !a.terms && !!strstr(items_of("Leases").ptr, "owner") == (_i == 2));
    close_world();
}

TEST(a_cancel_does_not_wait_for_a_silent_service) {
    open_world(1, "sk", true, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    stand(&a);
    run_for(5);
    dyna_cancel(a.op);
    RUN_UNTIL(a.ended, 1001);
    close_world();
}
