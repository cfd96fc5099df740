/* What a write does when an attempt goes unanswered, and what runs again after a conflict. */
#include "ledger.h"
#include "support/results.h"

#include <dynaloop/testing.h>

static test_rig_t rig;
static lg_account_table_t accounts;
static lg_counter_table_t counters;

#define ACCOUNT lg_account_key(dyna_s("a"))
#define COUNTER lg_counter_key(dyna_s("c"))
#define INJECT(...) REQUIRE_OK(dyna_fake_inject(rig.fake, &(dyna_fake_fault_t){__VA_ARGS__}))
#define COUNT(...) lg_counter_update_future(counters, COUNTER, &(lg_counter_update_opts_t){__VA_ARGS__})

static const dyna_fake_fault_kind_t losses[] = {DYNA_FAKE_LOST_REPLY, DYNA_FAKE_LATE_SERVER_ERROR,
                                                DYNA_FAKE_CORRUPT_REPLY};
enum { LOSSES = sizeof losses / sizeof losses[0] };

static void open_ledger_with(bool repeatable_writes) {
    test_rig_open(&rig, &(dyna_client_opts_t){.repeatable_writes = repeatable_writes});
    test_rig_create_table(&rig, NULL);
    accounts = lg_account_table(rig.client, rig.table);
    counters = lg_counter_table(rig.client, rig.table);
    dyna_str_t log[] = {dyna_s("1"), dyna_s("2"), dyna_s("3")};
    SUCCEEDS(lg_account_put_future(accounts, &(lg_account_t){.id = dyna_s("a")}, NULL));
    SUCCEEDS(lg_counter_put_future(
        counters, &(lg_counter_t){.id = dyna_s("c"), .log = {.items = log, .count = 3}}, NULL));
}

static void open_ledger(void) { open_ledger_with(false); }

static void close_ledger(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static const lg_account_t *account(void) {
    return RESULT(lg_account, lg_account_get_future(accounts, ACCOUNT, NULL))->item;
}
static const lg_counter_t *counter(void) {
    return RESULT(lg_counter, lg_counter_get_future(counters, COUNTER, NULL))->item;
}

static void require_unknown(const dyna_error_t *error, unsigned attempts) {
    REQUIRE_ERROR(error, DYNA_E_OUTCOME_UNKNOWN, "may have been applied");
    REQUIRE(error->maybe_applied && !error->transient && error->attempts == attempts);
}

TEST_LOOP(with_repeatable_writes_what_stores_the_same_again_is_resent, LOSSES) {
    open_ledger_with(true);
    dyna_str_t tag = dyna_s("t");
    INJECT(.kind = losses[_i]);
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_set_hits(5), lg_counter_add_tags(&tag, 1),
                                            lg_counter_remove_limit(), lg_counter_set_step_if_not_exists(1)),
                   .returns = DYNA_RETURN_NEW));
    const lg_counter_t *stored = counter();
    INJECT(.kind = losses[_i]);
    SUCCEEDS(lg_counter_put_future(counters, stored, NULL));
    INJECT(.kind = losses[_i]);
    SUCCEEDS(lg_counter_delete_future(counters, COUNTER, NULL));
    REQUIRE(dyna_fake_strikes(rig.fake, 0) == 3 && !counter());
    close_ledger();
}

TEST_LOOP(what_would_apply_twice_is_never_resent, LOSSES) {
    open_ledger_with(true);
    dyna_str_t entry = dyna_s("4");
    const lg_counter_action_t actions[] = {
        lg_counter_add_hits(1),
        lg_counter_add_step(1),
        lg_counter_append_log(&entry, 1),
        lg_counter_remove_log_at(0),
        lg_counter_set_log_at(99, entry),
        lg_counter_assign(lg_counter_hits_path(), "Hits + ?", LG_COUNTER_HOLES(lg_counter_hits_value(1))),
        lg_counter_action(dyna_add(dyna_path("Hits"), dyna_value_int(1))),
    };
    for (size_t i = 0; i < sizeof actions / sizeof actions[0]; i++) {
        INJECT(.kind = losses[_i]);
        require_unknown(ERROR_OF(COUNT(.actions = {&actions[i], 1})), 1);
    }
    REQUIRE(counter()->hits == 3 && counter()->step == 1 && counter()->log.count == 4);

    INJECT(.kind = losses[_i]);
    require_unknown(ERROR_OF(lg_counter_delete_future(
                        counters, COUNTER, &(lg_counter_delete_opts_t){.returns = DYNA_RETURN_OLD})),
                    1);
    INJECT(.kind = losses[_i]);
    lg_account_update_opts_t unchecked = {.actions = LG_ACCOUNT_DO(lg_account_set_balance(1)),
                                          .ignore_version = true};
    require_unknown(ERROR_OF(lg_account_update_future(accounts, ACCOUNT, &unchecked)), 1);
    REQUIRE(account()->revision == 2);
    close_ledger();
}

TEST(what_provably_was_not_applied_is_resent) {
    open_ledger();
    INJECT(.kind = DYNA_FAKE_THROTTLE);
    INJECT(.kind = DYNA_FAKE_UNREACHABLE);
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_add_hits(1))));
    /* The version makes a second application impossible. */
    INJECT(.kind = DYNA_FAKE_LOST_REQUEST);
    lg_account_update_opts_t add = {.actions = LG_ACCOUNT_DO(lg_account_add_balance(1)),
                                    .if_version = dyna_version(1),
                                    .repeatable = true};
    SUCCEEDS(lg_account_update_future(accounts, ACCOUNT, &add));
    REQUIRE(counter()->hits == 1 && account()->balance == 1 && dyna_fake_strikes(rig.fake, 0) == 3);
    close_ledger();
}

static bool deposit(lg_account_t *changed, dyna_arena_t *arena, void *runs) {
    (void)arena;
    ++*(int *)runs;
    changed->balance++;
    return true;
}

TEST_LOOP(by_default_no_write_without_a_token_is_resent, LOSSES) {
    open_ledger();
    const lg_counter_t stored = {.id = dyna_s("c")};
    int runs = 0;
    INJECT(.kind = losses[_i], .operation = "PutItem", .times = DYNA_FAKE_ALWAYS);
    INJECT(.kind = losses[_i], .operation = "UpdateItem", .times = DYNA_FAKE_ALWAYS);
    INJECT(.kind = losses[_i], .operation = "DeleteItem", .times = DYNA_FAKE_ALWAYS);
    INJECT(.kind = losses[_i], .operation = "DeleteTable", .times = DYNA_FAKE_ALWAYS);
    require_unknown(ERROR_OF(lg_counter_put_future(counters, &stored, NULL)), 1);
    require_unknown(ERROR_OF(COUNT(.actions = LG_COUNTER_DO(lg_counter_set_hits(5)))), 1);
    require_unknown(ERROR_OF(lg_counter_delete_future(counters, COUNTER, NULL)), 1);
    require_unknown(ERROR_OF(lg_account_delete_future(
                        accounts, ACCOUNT, &(lg_account_delete_opts_t){.if_version = dyna_version(1)})),
                    1);
    require_unknown(ERROR_OF(lg_account_modify_future(
                        accounts, ACCOUNT, &(lg_account_modify_opts_t){.create = true}, deposit, &runs)),
                    1);
    REQUIRE(runs == 1 && account()->balance == 1);
    require_unknown(ERROR_OF(dyna_delete_table_future(rig.client, rig.table,
                                                      &(dyna_delete_table_opts_t){.if_exists = true})),
                    1);
    close_ledger();
}

TEST(one_write_can_be_made_repeatable) {
    open_ledger();
    int runs = 0;
    INJECT(.kind = DYNA_FAKE_LOST_REPLY);
    SUCCEEDS(lg_counter_delete_future(counters, COUNTER, &(lg_counter_delete_opts_t){.repeatable = true}));
    INJECT(.kind = DYNA_FAKE_LOST_REQUEST, .operation = "PutItem");
    SUCCEEDS(lg_account_modify_future(accounts, ACCOUNT, &(lg_account_modify_opts_t){.repeatable = true},
                                      deposit, &runs));
    REQUIRE(runs == 1 && account()->balance == 1 && dyna_fake_strikes(rig.fake, 0) == 2);
    close_ledger();
}

static void freeze_for_eleven_minutes(dyna_fake_t *fake, const dyna_recorded_t *request, void *ctx) {
    (void)request, (void)ctx;
    dyna_fake_advance(fake, UINT64_C(11) * 60 * 1000);
}

TEST(an_add_is_not_resent_once_its_token_has_expired) {
    open_ledger();
    INJECT(.kind = DYNA_FAKE_LOST_REPLY);
    dyna_fake_on_request(rig.fake, freeze_for_eleven_minutes, NULL);
    const dyna_error_t *error =
        ERROR_OF(COUNT(.actions = LG_COUNTER_DO(lg_counter_add_hits(1)), .exactly_once = true));
    REQUIRE_ERROR(error, DYNA_E_OUTCOME_UNKNOWN, "token is too old");
    REQUIRE(error->cause == DYNA_E_NETWORK && error->maybe_applied && counter()->hits == 1);
    close_ledger();
}

TEST_LOOP(failing_against_its_own_attempt_is_no_conflict, LOSSES) {
    open_ledger_with(true);
    const lg_account_t *read = account();
    INJECT(.kind = losses[_i]);
    const lg_account_result_t *result = RESULT(lg_account, lg_account_put_future(accounts, read, NULL));
    require_unknown(result->error, 2);
    REQUIRE(result->error->cause == DYNA_E_CONDITION_FAILED && !result->current);

    int runs = 0;
    INJECT(.kind = losses[_i], .operation = "PutItem");
    require_unknown(ERROR_OF(lg_account_modify_future(accounts, ACCOUNT, NULL, deposit, &runs)), 2);
    REQUIRE(runs == 1 && account()->balance == 1);
    close_ledger();
}

TEST_LOOP(exactly_once_and_transactions_are_resent_under_one_token, LOSSES) {
    open_ledger();
    const lg_counter_update_opts_t add = {.actions = LG_COUNTER_DO(lg_counter_add_hits(1))};
    int runs = 0;
    INJECT(.kind = losses[_i], .times = 2);
    SUCCEEDS(COUNT(.actions = add.actions, .exactly_once = true));
    dyna_recorder_t *requests = dyna_fake_requests(rig.fake);
    REQUIRE(dyna_recorder_count(requests, "TransactWriteItems") == 3);
    REQUIRE_STR(dyna_s(dyna_recorder_at(requests, "TransactWriteItems", 0)->body),
                dyna_recorder_last(requests, NULL)->body);

    INJECT(.kind = losses[_i]);
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    lg_counter_tx_update(tx, counters, COUNTER, &add);
    SUCCEEDS(dyna_tx_send_future(tx, NULL));
    INJECT(.kind = losses[_i], .operation = "TransactWriteItems");
    SUCCEEDS(lg_account_modify_future(accounts, ACCOUNT, &(lg_account_modify_opts_t){.exactly_once = true},
                                      deposit, &runs));
    REQUIRE(counter()->hits == 2 && account()->balance == 1 && runs == 1);

    for (int i = 0; i < 2; i++) {
        tx = dyna_tx_new(rig.client);
        lg_counter_tx_update(tx, counters, COUNTER, &add);
        SUCCEEDS(dyna_tx_send_future(tx, &(dyna_tx_opts_t){.token = "mine"}));
    }
    REQUIRE(counter()->hits == 3);
    close_ledger();
}

static dyna_tx_future_t hit_under_own_token(dyna_timestamp_t as_of) {
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    if (as_of.set) dyna_tx_as_of(tx, as_of);
    lg_session_tx_update(tx, lg_session_table(rig.client, rig.table), lg_session_key(dyna_s("s")),
                         &(lg_session_update_opts_t){.actions = LG_SESSION_DO(lg_session_add_hits(1)),
                                                     .ignore_version = true});
    return dyna_tx_send_future(tx, &(dyna_tx_opts_t){.token = "mine"});
}

TEST(an_own_token_needs_a_fixed_time_where_items_expire) {
    open_ledger();
    lg_session_table_t sessions = lg_session_table(rig.client, rig.table);
    dyna_timestamp_t sent = dyna_timestamp(2020, 1, 1, 0, 0, 0);
    lg_session_t session = {.id = dyna_s("s"), .expires_at = dyna_timestamp_to_time_t(sent) + 1};
    SUCCEEDS(lg_session_put_future(sessions, &session, NULL));
    FAILS(hit_under_own_token((dyna_timestamp_t){0}), DYNA_E_INVALID_ARGUMENT, "dyna_tx_as_of");
    SUCCEEDS(hit_under_own_token(sent));
    SUCCEEDS(hit_under_own_token(sent));

    dyna_tx_t *tx = dyna_tx_new(rig.client);
    dyna_tx_as_of(tx, sent);
    lg_session_slot_t slot = lg_session_tx_get(tx, sessions, lg_session_key(session.id), NULL);
    REQUIRE(lg_session_tx_item(RESULT(dyna_tx, dyna_tx_send_future(tx, NULL)), slot)->hits == 1);

    tx = dyna_tx_new(rig.client);
    lg_session_tx_get(tx, sessions, lg_session_key(session.id), NULL);
    dyna_tx_as_of(tx, sent);
    FAILS(dyna_tx_send_future(tx, NULL), DYNA_E_INVALID_ARGUMENT, "before the first step");
    close_ledger();
}

TEST(maybe_applied_outlasts_later_failures) {
    open_ledger_with(true);
    INJECT(.kind = DYNA_FAKE_LOST_REPLY);
    INJECT(.kind = DYNA_FAKE_THROTTLE, .times = DYNA_FAKE_ALWAYS);
    const dyna_error_t *error = ERROR_OF(COUNT(.actions = LG_COUNTER_DO(lg_counter_set_hits(1))));
    REQUIRE(error->code == DYNA_E_THROTTLED && error->maybe_applied && !error->transient);
    REQUIRE(!ERROR_OF(COUNT(.actions = LG_COUNTER_DO(lg_counter_set_hits(1))))->maybe_applied);
    close_ledger();
}

/* ---- Conflicts ---- */

static void rival_writes(dyna_fake_t *fake, const dyna_recorded_t *request, void *left) {
    if (strcmp(request->operation, "PutItem") != 0 || !*(int *)left) return;
    --*(int *)left;
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t update = dyna_arena_printf(
        arena,
        "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"}},"
        "\"UpdateExpression\":\"ADD Revision :n, Balance :n\","
        "\"ExpressionAttributeValues\":{\":n\":{\"N\":\"100\"}}}",
        rig.table);
    REQUIRE_OK(dyna_fake_call(fake, "UpdateItem", update.ptr, NULL));
    dyna_arena_free(arena);
}

static dyna_code_t stop_at_second(unsigned run, const dyna_error_t *error, void *ctx) {
    (void)ctx;
    REQUIRE(error->code == DYNA_E_VERSION_CONFLICT);
    return run < 2 ? DYNA_OK : DYNA_E_BUSY;
}

TEST(modify_runs_again_until_its_runs_are_used) {
    open_ledger();
    int rivals = 2;
    int runs = 0;
    lg_account_modify_opts_t opts = {.base_ms = 1, .max_wait_ms = 1};
    dyna_fake_on_request(rig.fake, rival_writes, &rivals);
    INJECT(.kind = DYNA_FAKE_CONFLICT, .operation = "PutItem", .skip = 2);
    REQUIRE(RESULT(lg_account, lg_account_modify_future(accounts, ACCOUNT, &opts, deposit, &runs))
                ->item->balance == 201);
    REQUIRE(runs == 4);

    rivals = 99;
    opts.max_runs = 5;
    runs = 0;
    FAILS(lg_account_modify_future(accounts, ACCOUNT, &opts, deposit, &runs), DYNA_E_VERSION_CONFLICT,
          "has changed");
    REQUIRE(runs == 5 && dyna_client_stats(rig.client).conflicts_exhausted == 1);
    opts.on_conflict = stop_at_second;
    FAILS(lg_account_modify_future(accounts, ACCOUNT, &opts, deposit, &runs), DYNA_E_BUSY, "hook");
    REQUIRE(runs == 7);
    close_ledger();
}

static void fail_with(dyna_run_t *run, void *error) {
    dyna_run_done(run, dyna_run_number(run) < 3 ? error : NULL);
}

static unsigned runs_after(dyna_code_t code, dyna_code_t cause, unsigned on) {
    dyna_fail(code, "made up");
    dyna_error_t error = *dyna_last_error();
    error.cause = cause;
    error.message = "made up";
    dyna_conflict_opts_t opts = {.on = on, .base_ms = 1};
    const dyna_conflict_result_t *result =
        RESULT(dyna_conflict, dyna_retry_on_conflict_future(rig.client, &opts, fail_with, &error));
    REQUIRE_ERROR(result->error, result->runs == 3 ? DYNA_OK : code, result->runs == 3 ? "" : "made up");
    return result->runs;
}

TEST(by_default_only_version_and_transaction_conflicts_run_again) {
    open_ledger();
    REQUIRE(runs_after(DYNA_E_VERSION_CONFLICT, 0, 0) == 3 &&
            runs_after(DYNA_E_TRANSACTION_CONFLICT, 0, 0) == 3);
    REQUIRE(runs_after(DYNA_E_TRANSACTION_CANCELLED, DYNA_E_VERSION_CONFLICT, 0) == 3);
    REQUIRE(runs_after(DYNA_E_TRANSACTION_CANCELLED, DYNA_E_CONDITION_FAILED, 0) == 1);
    REQUIRE(runs_after(DYNA_E_CONDITION_FAILED, 0, 0) == 1 && runs_after(DYNA_E_NOT_FOUND, 0, 0) == 1);
    REQUIRE(runs_after(DYNA_E_OUTCOME_UNKNOWN, DYNA_E_VERSION_CONFLICT, 0) == 1);
    REQUIRE(runs_after(DYNA_E_CONDITION_FAILED, 0, DYNA_ON_CONDITION_FAILED) == 3);
    REQUIRE(runs_after(DYNA_E_VERSION_CONFLICT, 0, DYNA_ON_TRANSACTION_CONFLICT) == 1);
    FAILS(dyna_retry_on_conflict_future(rig.client, NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "run");
    close_ledger();
}

TEST(a_collision_with_a_transaction_is_transient) {
    open_ledger();
    INJECT(.kind = DYNA_FAKE_CONFLICT, .times = 2);
    const dyna_error_t *error =
        ERROR_OF(COUNT(.actions = LG_COUNTER_DO(lg_counter_add_hits(1)), .exactly_once = true));
    REQUIRE(error->code == DYNA_E_TRANSACTION_CONFLICT && error->transient && !error->maybe_applied);
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    dyna_step_t step = lg_counter_tx_delete(tx, counters, COUNTER, NULL);
    const dyna_tx_result_t *result = RESULT(dyna_tx, dyna_tx_send_future(tx, NULL));
    REQUIRE(result->error->cause == DYNA_E_TRANSACTION_CONFLICT && result->error->transient);
    REQUIRE(dyna_tx_reason(result, step) == DYNA_REASON_TRANSACTION_CONFLICT);
    close_ledger();
}
