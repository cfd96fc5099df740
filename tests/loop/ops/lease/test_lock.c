/* Locks on an injected clock: waiting, takeover, renewal under faults, loss, and every way to end. */
#include "loop/ops/lease/rig.h"

enum { LEASE_MS = 9000 };

typedef struct {
    dyna_op_t op;
    bool answered;
    uint64_t answered_at, lost_at;
    dyna_code_t code;
    dyna_lease_t *lease;
    dyna_lease_end_t lost;
} call_t;

static process_t *const one = &processes[0], *const two = &processes[1];

static void on_lock(const dyna_lock_result_t *result, void *ctx) {
    call_t *call = ctx;
    REQUIRE(!call->answered);
    call->answered = true;
    call->answered_at = now();
    call->code = result->error ? result->error->code : DYNA_OK;
    call->lease = result->lease;
}

static void on_lost(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    call_t *call = ctx;
    REQUIRE(lease == call->lease && !call->lost && !dyna_lease_held(lease) &&
            dyna_lease_ended(lease) == reason);
    call->lost = reason;
    call->lost_at = now();
}

static void on_status(const dyna_status_t *result, void *ctx) {
    on_lock(&(dyna_lock_result_t){.error = result->error}, ctx);
}

static void begin(process_t *process, call_t *call, bool is_try, uint32_t wait_ms) {
    *call = (call_t){0};
    dyna_lock_opts_t opts = {
        .call.op = &call->op, .lease_ms = LEASE_MS, .wait_ms = wait_ms, .on_lost = on_lost};
    REQUIRE_OK(
        (is_try ? dyna_lock_try : dyna_lock_acquire)(process->leases, dyna_s("job"), &opts, on_lock, call));
}

static void try_now(process_t *process, call_t *call) {
    begin(process, call, true, 0);
    RUN_UNTIL(call->answered, 500);
}

static call_t first, second;

static void open_with_holder(void) {
    open_world(2, NULL, true, true);
    try_now(one, &first);
    REQUIRE(dyna_lease_held(first.lease));
}

TEST(a_holder_renews_every_third_of_a_lease_and_a_contender_only_reads) {
    open_with_holder();
    begin(two, &second, false, 0);
    run_for(10 * LEASE_MS + 10);
    REQUIRE(dyna_lease_held(first.lease) && !second.answered);
    REQUIRE(requests("UpdateItem") == 2 + 30 && requests("GetItem") == 30);
    close_world();
    REQUIRE(first.lost == DYNA_LEASE_CLOSED && second.code == DYNA_E_CLOSED);
}

TEST(a_takeover_needs_a_whole_lease_and_a_stalled_holder_knows_without_its_loop) {
    open_with_holder();
    one->stalled_until = UINT64_MAX;
    begin(two, &second, false, 0);
    run_for(LEASE_MS - 1);
    REQUIRE(dyna_lease_held(first.lease) && !second.answered);
    run_for(1);
    REQUIRE(!dyna_lease_held(first.lease) && !second.answered && !first.lost);
    run_for(5);
    REQUIRE(dyna_lease_fence(second.lease) == 2);
    one->stalled_until = 0;
    RUN_UNTIL(first.lost == DYNA_LEASE_EXPIRED, 1);
    REQUIRE_OK(dyna_lease_release(first.lease, NULL, NULL));
    run_for(LEASE_MS);
    REQUIRE(dyna_lease_held(second.lease));
    close_world();
}

TEST_LOOP(tries_add_up_to_a_takeover_unless_the_memory_has_lapsed, 2) {
    open_with_holder();
    kill_process(one);
    try_now(two, &second);
    REQUIRE(!second.lease && second.code == DYNA_OK);
    run_for(_i ? 10 * LEASE_MS + 1 : LEASE_MS + 1);
    try_now(two, &second);
    REQUIRE((second.lease == NULL) == _i);
    close_world();
}

TEST_LOOP(a_wait_ends_with_one_more_try_at_its_limit, 3) {
    open_with_holder();
    begin(two, &second, _i == 1, 1000);
    run_for(900);
    if (_i == 2) REQUIRE_OK(dyna_lease_release(first.lease, NULL, NULL));
    run_for(99);
    REQUIRE(!second.answered);
    RUN_UNTIL(second.answered, 30);
    REQUIRE(second.code == (_i ? DYNA_OK : DYNA_E_TIMEOUT) && !!second.lease == (_i == 2));
    close_world();
}

TEST(a_local_release_wakes_a_local_waiter_at_once) {
    open_with_holder();
    begin(one, &second, false, 0);
    run_for(100);
    call_t released = {0};
    REQUIRE_OK(dyna_lease_release(first.lease, on_status, &released));
    REQUIRE_OK(dyna_lease_release(first.lease, NULL, NULL));
    REQUIRE(!dyna_lease_held(first.lease));
    RUN_UNTIL(second.lease, 3);
    REQUIRE(released.answered && released.code == DYNA_OK && first.lost == DYNA_LEASE_RELEASED);
    close_world();
}

static const dyna_fake_fault_kind_t mishaps[] = {DYNA_FAKE_LOST_REPLY, DYNA_FAKE_LOST_REQUEST,
                                                 DYNA_FAKE_CONFLICT,   DYNA_FAKE_LATE_SERVER_ERROR,
                                                 DYNA_FAKE_THROTTLE,   DYNA_FAKE_HOLD};

TEST_LOOP(an_acquire_counts_once_whatever_became_of_its_first_write, DYNA_COUNT(mishaps) - 1) {
    open_world(1, "sk", true, true);
    inject((dyna_fake_fault_t){.kind = mishaps[_i], .operation = "UpdateItem"});
    uint64_t sent = now();
    try_now(one, &first);
    REQUIRE(dyna_lease_fence(first.lease) == 1);
    REQUIRE_CONTAINS(items_of("Leases"), "\"fence\":{\"N\":\"1\"}");
    pass_time(sent + LEASE_MS - now());
    bool first_write_won = mishaps[_i] == DYNA_FAKE_LOST_REPLY || mishaps[_i] == DYNA_FAKE_LATE_SERVER_ERROR;
    REQUIRE(!first_write_won || !dyna_lease_held(first.lease));
    close_world();
}

TEST_LOOP(a_renewal_that_fails_or_loses_its_reply_does_not_lose_the_lock, DYNA_COUNT(mishaps)) {
    open_with_holder();
    begin(two, &second, false, 0);
    run_for(10);
    inject((dyna_fake_fault_t){.kind = mishaps[_i], .operation = "UpdateItem", .times = 3});
    run_for(3 * LEASE_MS);
    REQUIRE(dyna_fake_strikes(fake, 0) == 3 && dyna_lease_held(first.lease) && !second.answered);
    close_world();
}

TEST(failed_renewals_back_off_until_the_lease_ends) {
    open_with_holder();
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR, .times = DYNA_FAKE_ALWAYS});
    RUN_UNTIL(first.lost == DYNA_LEASE_EXPIRED, LEASE_MS + 1);
    /* At 3,000 ms, and then after 100, 200, 400, 800, 1,500 and 1,500. */
    REQUIRE(first.lost_at - first.answered_at == LEASE_MS && dyna_fake_strikes(fake, 0) == 7);
    close_world();
}

TEST(a_manual_renewal_sends_one_request) {
    open_with_holder();
    for (int fails = 1; fails >= 0; fails--) {
        if (fails) inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR});
        call_t renewed = {0};
        size_t before = requests("UpdateItem");
        REQUIRE_OK(dyna_lease_renew(first.lease, on_status, &renewed));
        RUN_UNTIL(renewed.answered, 150);
        REQUIRE(renewed.code == (fails ? DYNA_E_SERVER : DYNA_OK) && requests("UpdateItem") == before + 1);
    }
    close_world();
}

TEST_LOOP(each_loss_has_its_reason, 4) {
    static const dyna_lease_end_t reasons[] = {DYNA_LEASE_TAKEN_OVER, DYNA_LEASE_DELETED,
                                               DYNA_LEASE_TABLE_NOT_FOUND, DYNA_LEASE_EXPIRED};
    open_with_holder();
    if (_i == 0) REQUIRE_OK(dyna_fake_steal_lease(fake, first.lease));
    if (_i == 1) REQUIRE_OK(dyna_fake_delete(fake, "Leases", "{\"pk\":{\"S\":\"LOCK#job\"}}"));
    if (_i == 2) REQUIRE_OK(dyna_fake_call(fake, "DeleteTable", "{\"TableName\":\"Leases\"}", NULL));
    if (_i == 3) REQUIRE_OK(dyna_fake_expire_lease(fake, first.lease));
    RUN_UNTIL(first.lost, _i == 3 ? 3 : LEASE_MS / 3 + 3);
    REQUIRE(first.lost == reasons[_i]);
    try_now(two, &second);
    REQUIRE(dyna_lease_fence(second.lease) == (_i == 1 ? 1 : _i == 3 ? 2 : 0));
    close_world();
}

static void deny_asking(dyna_fake_t *denying, const dyna_recorded_t *request, void *denials) {
    if (!strstr(request->body, "ALL_OLD")) return;
    ++*(int *)denials;
    REQUIRE_OK(dyna_fake_inject(
        denying, &(dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException"}));
}

TEST_LOOP(a_lock_works_under_a_policy_that_forbids_the_old_item, 2) {
    open_world(2, NULL, true, true);
    int denials = 0;
    dyna_fake_on_request(fake, deny_asking, &denials);
    try_now(one, &first);
    begin(two, &second, false, 0);
    run_for(3 * LEASE_MS);
    REQUIRE(dyna_lease_held(first.lease) && dyna_lease_fence(first.lease) == 1 && !second.answered);
    REQUIRE_OK(dyna_lease_release(first.lease, NULL, NULL));
    RUN_UNTIL(second.answered, LEASE_MS / 3 + 25);
    REQUIRE(dyna_lease_held(second.lease) && dyna_lease_fence(second.lease) == 2);
    try_now(one, &first);
    REQUIRE(!first.code && !first.lease);
    if (_i) REQUIRE_OK(dyna_fake_steal_lease(fake, second.lease));
    if (!_i) REQUIRE_OK(dyna_fake_delete(fake, "Leases", "{\"pk\":{\"S\":\"LOCK#job\"}}"));
    RUN_UNTIL(second.lost, LEASE_MS / 3 + 3);
    REQUIRE(second.lost == (_i ? DYNA_LEASE_TAKEN_OVER : DYNA_LEASE_DELETED) && denials == 2);
    close_world();
}

TEST(an_acquire_that_is_answered_after_a_lease_gives_an_ended_one) {
    open_world(1, NULL, true, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SLOW_REPLY, .delay_ms = LEASE_MS + 1});
    begin(one, &first, false, 100);
    RUN_UNTIL(first.lost, LEASE_MS + 10);
    REQUIRE(first.code == DYNA_OK && first.lost == DYNA_LEASE_EXPIRED);
    close_world();
}

TEST_LOOP(a_release_repeats_five_times_and_then_only_logs, 2) {
    open_with_holder();
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_CONFLICT, .times = 5 + (uint32_t)_i});
    call_t released = {0};
    REQUIRE_OK(dyna_lease_release(first.lease, on_status, &released));
    RUN_UNTIL(released.answered, 1000);
    REQUIRE(released.code == DYNA_OK && !!strstr(items_of("Leases").ptr, "owner") == _i);
    close_world();
}

static void on_raw(const dyna_raw_result_t *result, void *ctx) {
    REQUIRE_NO_ERROR(result->error);
    *(bool *)ctx = dyna_lease_held(first.lease);
}

TEST(a_drain_releases_once_the_other_calls_have_ended) {
    open_with_holder();
    begin(one, &second, false, 0);
    bool held_for_the_call = false;
    inject((dyna_fake_fault_t){
        .kind = DYNA_FAKE_SLOW_REPLY, .operation = "ListTables", .delay_ms = 2 * LEASE_MS});
    REQUIRE_OK(dyna_send_raw(one->client, "ListTables", dyna_s("{}"), NULL, on_raw, &held_for_the_call));
    drain_process(one);
    RUN_UNTIL(second.code == DYNA_E_CLOSED, 5);
    RUN_UNTIL(!uv_loop_alive(&one->loop), 2 * LEASE_MS + 10);
    REQUIRE(held_for_the_call && first.lost == DYNA_LEASE_RELEASED &&
            !strstr(items_of("Leases").ptr, "owner"));
    close_world();
}

TEST(a_cancel_ends_a_wait_but_not_a_lease) {
    open_with_holder();
    begin(two, &second, false, 0);
    run_for(10);
    dyna_cancel(first.op);
    dyna_cancel(second.op);
    run_for(2 * LEASE_MS);
    REQUIRE(second.code == DYNA_E_CANCELLED && dyna_lease_held(first.lease));
    close_world();
}

TEST(a_freed_future_leaves_no_lock_held_and_a_kept_one_outlives_its_client) {
    open_world(1, NULL, true, false);
    dyna_lock_future_free(dyna_lock_acquire_future(one->leases, dyna_s("job"), NULL));
    run_for(10);
    dyna_lock_future_t kept = dyna_lock_try_future(one->leases, dyna_s("job"), NULL);
    dyna_lease_t *lease = dyna_lock_await(kept)->lease;
    close_world();
    REQUIRE(dyna_lease_fence(lease) == 2 && dyna_lease_ended(lease) == DYNA_LEASE_CLOSED);
    REQUIRE_OK(dyna_lease_release(lease, NULL, NULL));
    REQUIRE_CODE(dyna_lease_renew(lease, NULL, NULL), DYNA_E_CLOSED, "closed");
    dyna_lock_future_free(kept);
}

#define ID "{\"S\":\"0123456789abcdef0123456789abcdef\"}"

TEST_LOOP(a_malformed_item_fails_the_acquire, 5) {
    static const char *const attributes[] = {
        "\"fence\":{\"N\":\"1.5\"}",
        "\"fence\":{\"N\":\"1\"},\"owner\":{\"S\":\"me\"},\"rvn\":" ID ",\"leaseMs\":{\"N\":\"1\"}",
        "\"fence\":{\"N\":\"1\"},\"owner\":" ID ",\"leaseMs\":{\"N\":\"1\"}",
        "\"fence\":{\"N\":\"1\"},\"owner\":" ID ",\"rvn\":" ID ",\"leaseMs\":{\"N\":\"86400001\"}",
        "\"owner\":" ID ",\"rvn\":" ID ",\"leaseMs\":{\"N\":\"1\"}"};
    open_world(1, NULL, true, false);
    char item[400];
    snprintf(item, sizeof item, "{\"pk\":{\"S\":\"LOCK#job\"},%s}", attributes[_i]);
    REQUIRE_OK(dyna_fake_put(fake, "Leases", item));
    try_now(one, &first);
    REQUIRE(first.code == DYNA_E_MAPPING && !first.lease);
    close_world();
}

TEST(bad_arguments_are_refused_by_name) {
    static const struct {
        const char *name, *part;
        dyna_lock_opts_t opts;
    } cases[] = {{"", "name", {.lease_ms = 0}},
                 {"\xff", "name", {.lease_ms = 0}},
                 {"a", "lease_ms", {.lease_ms = 999}},
                 {"a", "lease_ms", {.lease_ms = 86400001}},
                 {"a", "holder", {.holder = ""}},
                 {"a", "ttl_attribute", {.ttl_attribute = "pk"}},
                 {"a", "ttl_attribute", {.ttl_attribute = "fence"}},
                 {"a", "retention_s", {.retention_s = 1}}};
    open_world(1, NULL, true, false);
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CODE(dyna_lock_try(one->leases, dyna_s(cases[i].name), &cases[i].opts, on_lock, NULL),
                     DYNA_E_INVALID_ARGUMENT, cases[i].part);
    REQUIRE_CODE(dyna_lock_try(one->leases, dyna_s("a"), NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT,
                 "callback");
    dyna_tx_t *tx = dyna_tx_new(one->client);
    dyna_tx_lease_held(tx, NULL);
    REQUIRE_CODE(dyna_tx_send(tx, NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "step 1");
    close_world();
}

static void count_handle(uv_handle_t *handle, void *count) {
    (void)handle;
    ++*(size_t *)count;
}

TEST(a_thousand_locks_need_no_handle_of_their_own) {
    static call_t calls[1000];
    open_world(1, NULL, true, false);
    size_t before = 0;
    size_t after = 0;
    uv_walk(&one->loop, count_handle, &before);
    for (size_t i = 0; i < DYNA_COUNT(calls); i++) {
        char name[16];
        snprintf(name, sizeof name, "%zu", i);
        REQUIRE_OK(dyna_lock_acquire(one->leases, dyna_s(name), NULL, on_lock, &calls[i]));
    }
    run_for(11000);
    uv_walk(&one->loop, count_handle, &after);
    REQUIRE(after == before);
    for (size_t i = 0; i < DYNA_COUNT(calls); i++) REQUIRE(dyna_lease_held(calls[i].lease));
    drain_process(one);
    run_for(10);
    REQUIRE(!uv_loop_alive(&one->loop));
    close_world();
}

static void acquire_and_release(void *ctx) {
    (void)ctx;
    uv_loop_t loop;
    dyna_client_t *client;
    REQUIRE(uv_loop_init(&loop) == 0);
    if (dyna_test_client(&client, &fake, &loop, NULL) == DYNA_OK &&
        dyna_fake_create_table(fake, "Leases", "pk", NULL) == DYNA_OK) {
        dyna_lock_future_t lock =
            dyna_lock_try_future(dyna_table(client, "Leases", "pk", NULL), dyna_s("a"), NULL);
        const dyna_lock_result_t *result = dyna_lock_await(lock);
        REQUIRE(result->lease || test_allocation_failed());
        dyna_lease_future_t released = dyna_lease_release_future(result->lease);
        REQUIRE(!dyna_lease_await(released)->error || test_allocation_failed());
        dyna_lease_future_free(released);
        dyna_lock_future_free(lock);
    }
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

TEST(every_allocation_may_fail) { test_fail_each_allocation(acquire_and_release, NULL); }
