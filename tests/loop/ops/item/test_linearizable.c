/* Several clients make random calls on a few keys through a bad network, and each key's history must be
 * linearizable. The calls come in rounds, each on new keys, which keeps the histories short enough to search.
 * DYNALOOP_HISTORY_CALLS sets how many there are in all. */
#include "ledger.h"
#include "linearizable/history.h"
#include "linearizable/lossy_server.h"
#include "loop/client.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { CLIENTS = 3, WORKERS = 2 * CLIENTS, KEYS = 3, ROUND_CALLS = 60, SHORT_FORM_CALLS = 4000 };
_Static_assert(ROUND_CALLS + 1 <= HISTORY_MAX_CALLS, "a round and a last read fit in one key's history");

/* It makes one call after another. */
typedef struct {
    lg_account_table_t accounts;
    size_t key; /* a transaction also takes the one after it */
    history_call_t call;
    dyna_step_t steps[2];
} worker_t;

static uv_loop_t loop;
static dyna_fake_t *fake;
static worker_t workers[WORKERS];
static char ids[KEYS][32];
static history_t histories[KEYS];
static int64_t versions_seen[KEYS];
static uint64_t now; /* counts starts and ends */
static size_t calls_left;
static struct { size_t calls, unknown, succeeded[HISTORY_VERBS], transactions; } totals;

static void start_next(worker_t *worker);

static lg_account_key_t key_at(size_t key) { return lg_account_key(dyna_s(ids[key % KEYS])); }

static history_item_t item_of(const lg_account_t *account) {
    return account ? (history_item_t){account->revision, account->balance} : (history_item_t){0};
}

static void record(const worker_t *worker, size_t key, dyna_code_t code) {
    history_t *history = &histories[key % KEYS];
    history_call_t *call = &history->calls[history->count++];
    *call = worker->call;
    call->ended = ++now;
    call->code = code;
    totals.succeeded[call->verb] += code == DYNA_OK;
}

/* Whether the error leaves the outcome unknown. Otherwise it claims that nothing was written. */
static bool is_unknown(const dyna_error_t *error) {
    if (!error) return false;
    REQUIRE_MSG(error->code != DYNA_E_INVALID_ARGUMENT && error->code != DYNA_E_VALIDATION, "%s",
                error->message);
    REQUIRE(error->maybe_applied ? !error->transient : error->code != DYNA_E_OUTCOME_UNKNOWN);
    totals.unknown += error->maybe_applied;
    return error->maybe_applied;
}

static void on_item(const lg_account_result_t *result, void *ctx) {
    worker_t *worker = ctx;
    dyna_code_t code = result->error ? result->error->code : DYNA_OK;
    if (worker->call.verb == HISTORY_GET) worker->call.seen = item_of(result->item);
    if (result->item) versions_seen[worker->key] = result->item->revision;
    bool guard_failed =
        (code == DYNA_E_NOT_FOUND || code == DYNA_E_VERSION_CONFLICT) && worker->call.verb != HISTORY_MODIFY;
    if (is_unknown(result->error))
        record(worker, worker->key, DYNA_E_OUTCOME_UNKNOWN);
    else if (code == DYNA_OK || guard_failed)
        record(worker, worker->key, code);
    start_next(worker);
}

static void on_transaction(const dyna_tx_result_t *result, void *ctx) {
    worker_t *worker = ctx;
    bool unknown = is_unknown(result->error);
    totals.transactions += !result->error;
    for (size_t i = 0; i < 2; i++) {
        if (unknown || !result->error)
            record(worker, worker->key + i, unknown ? DYNA_E_OUTCOME_UNKNOWN : DYNA_OK);
        else if (dyna_tx_reason(result, worker->steps[i]) == DYNA_REASON_NOT_FOUND)
            record(worker, worker->key + i, DYNA_E_NOT_FOUND);
    }
    start_next(worker);
}

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *ctx) {
    (void)arena;
    worker_t *worker = ctx;
    worker->call.seen = item_of(account);
    account->balance += worker->call.amount;
    return true;
}

static dyna_code_t start_add(worker_t *worker, bool once) {
    lg_account_update_opts_t add = {.actions = LG_ACCOUNT_DO(lg_account_add_balance(worker->call.amount)),
                                    .ignore_version = true};
    if (test_below(2)) {
        add.exactly_once = once;
        return lg_account_update(worker->accounts, key_at(worker->key), &add, on_item, worker);
    }
    dyna_tx_t *tx = dyna_tx_new(worker->accounts.base.client);
    for (size_t i = 0; i < 2; i++)
        worker->steps[i] = lg_account_tx_update(tx, worker->accounts, key_at(worker->key + i), &add);
    return dyna_tx_send(tx, NULL, on_transaction, worker);
}

static dyna_code_t start(worker_t *worker, history_verb_t verb, size_t key_number) {
    lg_account_table_t accounts = worker->accounts;
    lg_account_key_t key = key_at(key_number);
    bool once = test_below(4) == 0;
    worker->key = key_number;
    worker->call = (history_call_t){.verb = verb,
                                    .amount = (int64_t)test_below((size_t)1 << 30) + 1,
                                    .seen.version = versions_seen[key_number],
                                    .started = ++now};
    totals.calls++;
    dyna_version_t version = dyna_version(worker->call.seen.version);
    switch (verb) {
    case HISTORY_GET:
        return lg_account_get(accounts, key, &(lg_account_get_opts_t){.consistent = true}, on_item, worker);
    case HISTORY_PUT:
    case HISTORY_CREATE:
        return lg_account_put(
            accounts, &(lg_account_t){.id = dyna_s(ids[key_number]), .balance = worker->call.amount},
            &(lg_account_put_opts_t){.ignore_version = verb == HISTORY_PUT, .exactly_once = once}, on_item,
            worker);
    case HISTORY_DELETE:
        return lg_account_delete(accounts, key,
                                 &(lg_account_delete_opts_t){.ignore_version = true, .exactly_once = once},
                                 on_item, worker);
    case HISTORY_DELETE_IF:
        return lg_account_delete(accounts, key,
                                 &(lg_account_delete_opts_t){.if_version = version, .exactly_once = once},
                                 on_item, worker);
    case HISTORY_SET_IF:
        return lg_account_update(
            accounts, key,
            &(lg_account_update_opts_t){.actions = LG_ACCOUNT_DO(lg_account_set_balance(worker->call.amount)),
                                        .if_version = version,
                                        .exactly_once = once},
            on_item, worker);
    case HISTORY_ADD: return start_add(worker, once);
    default:
        return lg_account_modify(
            accounts, key, &(lg_account_modify_opts_t){.create = true, .exactly_once = once, .base_ms = 1},
            deposit, on_item, worker);
    }
}

static void start_next(worker_t *worker) {
    if (!calls_left) return;
    calls_left--;
    history_verb_t verb = test_below(4) ? (history_verb_t)test_below(HISTORY_VERBS) : HISTORY_GET;
    REQUIRE_OK(start(worker, verb, test_below(KEYS)));
}

/* Returns a history of the round that is not linearizable, or NULL. */
static const history_t *play_round(void) {
    for (size_t key = 0; key < KEYS; key++) {
        snprintf(ids[key], sizeof ids[key], "%zu-%zu", totals.calls, key);
        histories[key].count = 0;
        versions_seen[key] = 1;
    }
    calls_left = ROUND_CALLS;
    for (size_t i = 0; i < WORKERS; i++) start_next(&workers[i]);
    uv_run(&loop, UV_RUN_DEFAULT);
    lossy_server_flush();
    for (size_t key = 0; key < KEYS; key++) REQUIRE_OK(start(&workers[key], HISTORY_GET, key));
    uv_run(&loop, UV_RUN_DEFAULT);
    for (size_t key = 0; key < KEYS; key++)
        if (!history_is_linearizable(&histories[key])) return &histories[key];
    return NULL;
}

/* Plays until a history is not linearizable, and returns that; or NULL after `calls` calls. */
static const history_t *play(bool repeatable_writes, size_t calls) {
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Ledger", "pk", "sk"));
    /* Only times and the quota differ from the defaults, so that more is resent, and sooner. */
    dyna_client_opts_t opts = {.endpoint = lossy_server_start(&loop, fake),
                               .region = "us-east-1",
                               .access_key_id = "dummy",
                               .secret_access_key = "dummy",
                               .attempt_timeout_ms = 25,
                               .retry_base_ms = 1,
                               .throttle_base_ms = 1,
                               .retry_quota = UINT32_MAX / 2,
                               .repeatable_writes = repeatable_writes};
    dyna_client_t *clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) REQUIRE_OK(dyna_client_new(&clients[i], &loop, &opts));
    /* As on AWS, the clients know from the start that the server sends the item that fails a condition. Until
     * they do, a later read picks the error's code, and can call an item that was missing a conflict. */
    for (size_t i = 0; i < CLIENTS; i++) clients[i]->sends_failed_item = true;
    for (size_t i = 0; i < WORKERS; i++) workers[i].accounts = lg_account_table(clients[i % CLIENTS], NULL);
    const history_t *violation = NULL;
    while (!violation && totals.calls < calls) violation = play_round();
    for (size_t i = 0; i < CLIENTS; i++) dyna_client_close(clients[i], NULL, NULL);
    lossy_server_stop();
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
    dyna_fake_free(fake);
    return violation;
}

TEST(under_the_defaults_every_history_is_linearizable) {
    const char *asked = getenv("DYNALOOP_HISTORY_CALLS");
    const history_t *violation = play(false, asked ? strtoul(asked, NULL, 10) : SHORT_FORM_CALLS);
    if (violation) history_print(violation);
    REQUIRE_MSG(!violation, "the history above is not linearizable");
    for (int fate = 0; fate < LOSSY_FATES; fate++) REQUIRE(lossy_server_count((lossy_fate_t)fate) > 0);
    for (int verb = 0; verb < HISTORY_VERBS; verb++) REQUIRE(totals.succeeded[verb] > totals.calls / 200);
    REQUIRE(totals.transactions > 0 && totals.unknown > 0 && totals.unknown < totals.calls / 4);
    printf("%zu calls, %zu of them with an unknown outcome\n", totals.calls, totals.unknown);
}

TEST(with_repeatable_writes_some_history_is_not) {
    REQUIRE(play(true, (size_t)10 * SHORT_FORM_CALLS)); /* it stops at the first violation */
    printf("the first violation came within %zu calls\n", totals.calls);
}

TEST(the_checker_allows_a_late_write_only_if_its_outcome_was_unknown) {
    history_t history = {.count = 4,
                         .calls = {{.verb = HISTORY_PUT, .amount = 1, .started = 1, .ended = 2},
                                   {.verb = HISTORY_PUT, .amount = 2, .started = 3, .ended = 4},
                                   {.verb = HISTORY_GET, .seen = {1, 1}, .started = 5, .ended = 6},
                                   {.verb = HISTORY_GET, .seen = {1, 1}, .started = 7, .ended = 8}}};
    REQUIRE(!history_is_linearizable(&history));
    history.calls[0].code = DYNA_E_OUTCOME_UNKNOWN;
    REQUIRE(history_is_linearizable(&history));
    history.calls[3].seen.balance = 2; /* the second put would have to be applied twice */
    REQUIRE(!history_is_linearizable(&history));
}
