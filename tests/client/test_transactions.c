/* Transactions, exactly-once writes, modify and conflict retries. */
#include "ledger.h"
#include "support/results.h"

static test_rig_t rig;
static lg_account_table_t accounts;
static lg_counter_table_t counters;

#define KEY(id) lg_account_key(dyna_s(id))
#define NEEDS_TRANSACTIONS()                                                                                 \
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has no transactions")

static void open_ledger(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    accounts = lg_account_table(rig.client, rig.table);
    counters = lg_counter_table(rig.client, rig.table);
}

static void close_ledger(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static void open_account(const char *id, int64_t balance) {
    SUCCEEDS(lg_account_put_future(accounts, &(lg_account_t){.id = dyna_s(id), .balance = balance}, NULL));
}

static const lg_account_t *account(const char *id) {
    return RESULT(lg_account,
                  lg_account_get_future(accounts, KEY(id), &(lg_account_get_opts_t){.consistent = true}))
        ->item;
}

TEST(all_kinds_of_step_apply_together) {
    NEEDS_TRANSACTIONS();
    open_ledger();
    open_account("a", 10);
    open_account("b", 0);
    open_account("c", 7);
    dyna_table_t items = dyna_table_untyped(accounts.base);
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    dyna_step_t paid =
        lg_account_tx_update(tx, accounts, KEY("a"),
                             &(lg_account_update_opts_t){.actions = LG_ACCOUNT_DO(lg_account_add_balance(-3)),
                                                         .if_version = dyna_version(1)});
    lg_account_tx_delete_item(tx, accounts, account("b"), NULL);
    lg_account_tx_check(tx, accounts, KEY("c"),
                        &(lg_account_check_opts_t){.condition = lg_account_balance_eq(7)});
    lg_account_tx_put_all(tx, accounts, (const lg_account_t[]){{.id = dyna_s("d")}, {.id = dyna_s("e")}}, 2);
    lg_counter_tx_unique(tx, counters, &(lg_counter_t){.id = dyna_s("n")});
    lg_counter_tx_unique_key(tx, counters, lg_counter_key(dyna_s("k")));
    dyna_tx_unique(tx, items, dyna_item_key(dyna_value_s("EMAIL#a"), dyna_value_s("CLAIM")));
    const dyna_tx_result_t *result = RESULT(dyna_tx, dyna_tx_send_future(tx, NULL));
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->count == 8 && dyna_tx_step(result, paid)->version == 2);
    REQUIRE(dyna_tx_reason(result, paid) == DYNA_REASON_NONE);
    REQUIRE(account("a")->balance == 7 && !account("b") && account("e")->revision == 1);
    REQUIRE(test_stored(&rig, "EMAIL#a", "CLAIM")->count == 2 &&
            test_stored(&rig, "COUNTER#k", "COUNTER")->count == 2);
    close_ledger();
}

TEST(a_cancelled_transaction_keeps_every_reason_and_item) {
    NEEDS_TRANSACTIONS();
    open_ledger();
    open_account("poor", 1);
    open_account("stale", 2);
    open_account("taken", 3);
    open_account("raw", 4);
    test_store(&rig,
               "{\"pk\":{\"S\":\"ACCOUNT#other\"},\"sk\":{\"S\":\"ACCOUNT\"},\"_type\":{\"S\":\"NOTE\"}}");
    const lg_account_update_opts_t pay = {.actions = LG_ACCOUNT_DO(lg_account_add_balance(-5)),
                                          .condition = lg_account_balance_ge(5),
                                          .ignore_version = true};
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    dyna_step_t fine = lg_account_tx_put(tx, accounts, &(lg_account_t){.id = dyna_s("new")}, NULL);
    dyna_step_t poor = lg_account_tx_update(tx, accounts, KEY("poor"), &pay);
    dyna_step_t missing = lg_account_tx_update(tx, accounts, KEY("missing"), &pay);
    dyna_step_t other =
        lg_account_tx_delete(tx, accounts, KEY("other"), &(lg_account_delete_opts_t){.ignore_version = true});
    dyna_step_t stale = lg_account_tx_check(tx, accounts, KEY("stale"),
                                            &(lg_account_check_opts_t){.if_version = dyna_version(9)});
    dyna_step_t taken = lg_account_tx_unique(tx, accounts, &(lg_account_t){.id = dyna_s("taken")});
    dyna_step_t raw =
        dyna_tx_check(tx, accounts.base, dyna_item_key(dyna_value_s("ACCOUNT#raw"), dyna_value_s("ACCOUNT")),
                      &(dyna_check_opts_t){.if_not_exists = true});
    const dyna_tx_result_t *result = RESULT(dyna_tx, dyna_tx_send_future(tx, NULL));

    REQUIRE_ERROR(result->error, DYNA_E_TRANSACTION_CANCELLED, "step 3 (Update on test-");
    REQUIRE(result->error->cause == DYNA_E_VERSION_CONFLICT && !result->error->transient);
    REQUIRE(dyna_tx_reason(result, fine) == DYNA_REASON_NONE && !lg_account_tx_current(result, fine));
    REQUIRE(dyna_tx_reason(result, poor) == DYNA_REASON_CONDITION_FAILED);
    REQUIRE(lg_account_tx_current(result, poor)->balance == 1 && !lg_counter_tx_current(result, poor));
    REQUIRE_STR(dyna_tx_step(result, poor)->service_code, "ConditionalCheckFailed");
    REQUIRE(dyna_tx_reason(result, missing) == DYNA_REASON_NOT_FOUND);
    REQUIRE(dyna_tx_reason(result, other) == DYNA_REASON_WRONG_ENTITY);
    REQUIRE(dyna_tx_reason(result, stale) == DYNA_REASON_VERSION_CONFLICT);
    REQUIRE(lg_account_tx_current(result, stale)->balance == 2);
    REQUIRE(dyna_tx_reason(result, taken) == DYNA_REASON_CONDITION_FAILED);
    REQUIRE(lg_account_tx_current(result, taken)->balance == 3);
    REQUIRE_STR(test_attribute(dyna_tx_item(result, raw), "Balance"), "4");
    REQUIRE(!account("new"));
    close_ledger();
}

TEST(gets_as_of_one_instant) {
    NEEDS_TRANSACTIONS();
    open_ledger();
    open_account("a", 10);
    open_account("b", 20);
    open_account("c", 30);
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    lg_account_slot_t a = lg_account_tx_get(tx, accounts, KEY("a"), NULL);
    lg_counter_slot_t none = lg_counter_tx_get(tx, counters, lg_counter_key(dyna_s("n")), NULL);
    lg_account_slot_t b = lg_account_tx_get(tx, accounts, KEY("b"),
                                            &(lg_account_get_opts_t){.select = lg_account_balance_path()});
    dyna_step_t c = dyna_tx_get(tx, accounts.base,
                                dyna_item_key(dyna_value_s("ACCOUNT#c"), dyna_value_s("ACCOUNT")), NULL);
    const dyna_tx_result_t *result =
        RESULT(dyna_tx, dyna_tx_send_future(tx, &(dyna_tx_opts_t){.capacity = DYNA_CAPACITY_TOTAL}));
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(lg_account_tx_item(result, a)->balance == 10 && !lg_counter_tx_item(result, none));
    REQUIRE(lg_account_tx_item(result, b)->balance == 20 &&
            dyna_extras_partial(lg_account_tx_item(result, b)->extras));
    REQUIRE_STR(test_attribute(dyna_tx_item(result, c), "Balance"), "30");
    REQUIRE(result->capacity.units > 0);

    test_store(&rig, "{\"pk\":{\"S\":\"ACCOUNT#bad\"},\"sk\":{\"S\":\"ACCOUNT\"}}");
    tx = dyna_tx_new(rig.client);
    a = lg_account_tx_get(tx, accounts, KEY("a"), NULL);
    lg_account_tx_get(tx, accounts, KEY("bad"), NULL);
    result = RESULT(dyna_tx, dyna_tx_send_future(tx, NULL));
    REQUIRE_ERROR(result->error, DYNA_E_MAPPING, "step 2");
    REQUIRE(!lg_account_tx_item(result, a));
    close_ledger();
}

TEST(exactly_once_fails_as_a_plain_write_does) {
    NEEDS_TRANSACTIONS();
    open_ledger();
    lg_account_update_opts_t pay = {.actions = LG_ACCOUNT_DO(lg_account_add_balance(-5)),
                                    .condition = lg_account_balance_ge(5),
                                    .ignore_version = true,
                                    .exactly_once = true};
    FAILS(lg_account_update_future(accounts, KEY("a"), &pay), DYNA_E_NOT_FOUND, "");
    const lg_account_result_t *result = RESULT(
        lg_account,
        lg_account_put_future(accounts, &(lg_account_t){.id = dyna_s("a"), .balance = 6},
                              &(lg_account_put_opts_t){.exactly_once = true, .returns = DYNA_RETURN_NEW}));
    REQUIRE(result->item->revision == 1);
    SUCCEEDS(lg_account_update_future(accounts, KEY("a"), &pay));
    result = RESULT(lg_account, lg_account_update_future(accounts, KEY("a"), &pay));
    REQUIRE_ERROR(result->error, DYNA_E_CONDITION_FAILED, "");
    REQUIRE(result->current->balance == 1);
    SUCCEEDS(lg_account_delete_item_future(accounts, result->current,
                                           &(lg_account_delete_opts_t){.exactly_once = true}));
    REQUIRE(!account("a"));
    close_ledger();
}

/* ---- modify ---- */

static bool deposit(lg_account_t *changed, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    changed->balance++;
    return true;
}

static bool rewrite_notes(lg_account_t *changed, dyna_arena_t *arena, void *ctx) {
    if (!changed->notes.count) changed->notes.items = dyna_arena_alloc(arena, 1, sizeof(dyna_str_t));
    changed->notes.count = 1;
    changed->notes.items[0] = dyna_arena_printf(arena, "at %lld", (long long)changed->revision);
    changed->revision = 77;
    return *(bool *)ctx;
}

static bool rename_account(lg_account_t *changed, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    changed->id = dyna_s("b");
    return true;
}

TEST(modify_creates_changes_or_leaves_alone) {
    open_ledger();
    bool write = false;
    const lg_account_modify_opts_t create = {.create = true, .capacity = DYNA_CAPACITY_TOTAL};
    FAILS(lg_account_modify_future(accounts, KEY("a"), NULL, deposit, NULL), DYNA_E_NOT_FOUND, "Account");
    const lg_account_result_t *result =
        RESULT(lg_account, lg_account_modify_future(accounts, KEY("a"), &create, rewrite_notes, &write));
    REQUIRE(!result->error && !result->item && !account("a"));

    write = true;
    result = RESULT(lg_account, lg_account_modify_future(accounts, KEY("a"), &create, rewrite_notes, &write));
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->version == 1 && result->item->level == 3 && result->capacity.units > 1);
    REQUIRE(lg_account_equal(result->item, account("a")));
    SUCCEEDS(lg_account_modify_future(accounts, KEY("a"), NULL, rewrite_notes, &write));
    write = false;
    result = RESULT(lg_account, lg_account_modify_future(accounts, KEY("a"), NULL, rewrite_notes, &write));
    REQUIRE(result->version == 2);
    REQUIRE_STR(result->item->notes.items[0], "at 1");

    FAILS(lg_account_modify_future(accounts, KEY("a"), NULL, rename_account, NULL), DYNA_E_INVALID_ARGUMENT,
          "another key");
    test_store(&rig, "{\"pk\":{\"S\":\"ACCOUNT#c\"},\"sk\":{\"S\":\"ACCOUNT\"},\"_type\":{\"S\":\"NOTE\"}}");
    FAILS(lg_account_modify_future(accounts, KEY("c"), &create, deposit, NULL), DYNA_E_WRONG_ENTITY, "");
    test_store(&rig, "{\"pk\":{\"S\":\"ACCOUNT#c\"},\"sk\":{\"S\":\"ACCOUNT\"}}");
    FAILS(lg_account_modify_future(accounts, KEY("c"), &create, deposit, NULL), DYNA_E_MAPPING, "no version");
    close_ledger();
}

static void count_modified(const lg_account_result_t *result, void *ctx) {
    REQUIRE_NO_ERROR(result->error);
    ++*(int *)ctx;
}

static uint64_t reruns(void) { return dyna_client_stats(rig.client).conflict_reruns; }

TEST(fifty_racing_modify_calls_add_fifty) {
    open_ledger();
    int done = 0;
    /* The calls of one client take turns, so none meets a conflict. */
    const lg_account_modify_opts_t opts = {.create = true};
    for (int i = 0; i < 50; i++)
        REQUIRE_OK(lg_account_modify(accounts, KEY("a"), &opts, deposit, count_modified, &done));
    test_rig_run(&rig);
    REQUIRE(done == 50 && account("a")->balance == 50 && account("a")->revision == 50 && reruns() == 0);
    close_ledger();
}

/* ---- Transfers ---- */

enum { ACCOUNTS = 4, TRANSFERS = 30, OPENING_BALANCE = 20 };

typedef struct {
    int from, to;
    int64_t amount;
    lg_account_slot_t slots[2];
    bool applied, ended;
} transfer_t;

static const char *const ids[ACCOUNTS] = {"a", "b", "c", "d"};

static void on_written(const dyna_tx_result_t *result, void *run) {
    ((transfer_t *)dyna_run_ctx(run))->applied = !result->error;
    dyna_run_done(run, result->error);
}

static void on_read(const dyna_tx_result_t *result, void *run) {
    const transfer_t *transfer = dyna_run_ctx(run);
    REQUIRE_NO_ERROR(result->error);
    lg_account_t from = *lg_account_tx_item(result, transfer->slots[0]);
    lg_account_t to = *lg_account_tx_item(result, transfer->slots[1]);
    from.balance -= transfer->amount;
    to.balance += transfer->amount;
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    lg_account_tx_put(tx, accounts, &from,
                      &(lg_account_put_opts_t){.condition = lg_account_balance_ge(transfer->amount)});
    lg_account_tx_put(tx, accounts, &to, NULL);
    REQUIRE_OK(dyna_tx_send(tx, NULL, on_written, run));
}

static void run_transfer(dyna_run_t *run, void *ctx) {
    transfer_t *transfer = ctx;
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    transfer->slots[0] = lg_account_tx_get(tx, accounts, KEY(ids[transfer->from]), NULL);
    transfer->slots[1] = lg_account_tx_get(tx, accounts, KEY(ids[transfer->to]), NULL);
    REQUIRE_OK(dyna_tx_send(tx, NULL, on_read, run));
}

static void on_transferred(const dyna_conflict_result_t *result, void *ctx) {
    ((transfer_t *)ctx)->ended = true;
    /* Insufficient funds is no conflict, and ends the call. */
    REQUIRE(!result->error || result->error->cause == DYNA_E_CONDITION_FAILED);
}

TEST(racing_transfers_keep_the_sum) {
    NEEDS_TRANSACTIONS();
    open_ledger();
    transfer_t transfers[TRANSFERS];
    int64_t expected[ACCOUNTS];
    for (int i = 0; i < ACCOUNTS; i++) open_account(ids[i], expected[i] = OPENING_BALANCE);
    const dyna_conflict_opts_t opts = {.max_runs = 200,
                                       .base_ms = test_server() == TEST_FAKE ? 2 : 200,
                                       .max_wait_ms = test_server() == TEST_FAKE ? 50 : 2000};
    for (int i = 0; i < TRANSFERS; i++) {
        int from = (int)test_below(ACCOUNTS);
        transfers[i] = (transfer_t){.from = from,
                                    .to = (from + 1 + (int)test_below(ACCOUNTS - 1)) % ACCOUNTS,
                                    .amount = i ? 1 + (int64_t)test_below(15) : 1000};
        REQUIRE_OK(dyna_retry_on_conflict(rig.client, &opts, run_transfer, on_transferred, &transfers[i]));
    }
    test_rig_run(&rig);

    int64_t sum = 0;
    for (const transfer_t *transfer = transfers; transfer < transfers + TRANSFERS; transfer++) {
        REQUIRE(transfer->ended);
        expected[transfer->from] -= transfer->applied ? transfer->amount : 0;
        expected[transfer->to] += transfer->applied ? transfer->amount : 0;
    }
    for (int i = 0; i < ACCOUNTS; i++) {
        REQUIRE(account(ids[i])->balance == expected[i] && expected[i] >= 0);
        sum += expected[i];
    }
    REQUIRE(sum == (int64_t)ACCOUNTS * OPENING_BALANCE && !transfers[0].applied && reruns() > 0);
    close_ledger();
}
