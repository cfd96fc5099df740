/* Many modify calls on one key: in one client, in several processes, and round a delete. */
#include "ledger.h"
#include "support/results.h"

#include <dynaloop/testing.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 200, PROCESSES = 8, CALLS_EACH = 8 };

#define ACCOUNT lg_account_key(dyna_s("a"))

static test_rig_t rig;
static lg_account_table_t accounts;
static const lg_account_modify_opts_t create = {.create = true};

static void open_ledger(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    accounts = lg_account_table(rig.client, rig.table);
    dyna_recorder_clear(dyna_fake_requests(rig.fake));
}

static int64_t close_with_balance(void) {
    int64_t balance = RESULT(lg_account, lg_account_get_future(accounts, ACCOUNT, NULL))->item->balance;
    test_drop_results();
    test_rig_close(&rig);
    return balance;
}

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    account->balance++;
    return true;
}

TEST(calls_on_one_key_take_turns_in_order) {
    open_ledger();
    lg_account_future_t futures[CALLS];
    for (size_t i = 0; i < CALLS; i++)
        futures[i] = lg_account_modify_future(accounts, ACCOUNT, &create, deposit, NULL);
    for (size_t i = 0; i < CALLS; i++) {
        const lg_account_result_t *result = RESULT(lg_account, futures[i]);
        REQUIRE_NO_ERROR(result->error);
        REQUIRE(result->item->balance == (int64_t)i + 1);
    }
    REQUIRE(dyna_recorder_count(dyna_fake_requests(rig.fake), NULL) == 2 * (size_t)CALLS);
    REQUIRE(close_with_balance() == CALLS);
}

TEST(a_call_that_ends_early_holds_up_no_other) {
    open_ledger();
    REQUIRE_OK(dyna_fake_inject(rig.fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD}));
    lg_account_future_t held = lg_account_modify_future(accounts, ACCOUNT, &create, deposit, NULL);
    lg_account_future_t cancelled = lg_account_modify_future(accounts, ACCOUNT, &create, deposit, NULL);
    lg_account_future_t hurried = lg_account_modify_future(
        accounts, ACCOUNT, &(lg_account_modify_opts_t){.call.timeout_ms = 5}, deposit, NULL);
    lg_account_future_t last = lg_account_modify_future(accounts, ACCOUNT, &create, deposit, NULL);
    FAILS(hurried, DYNA_E_TIMEOUT, "deadline");
    SUCCEEDS(lg_account_modify_future(accounts, lg_account_key(dyna_s("other")), &create, deposit, NULL));
    /* The second is cancelled just as it is given the turn. */
    dyna_future_cancel(held.base);
    dyna_future_cancel(cancelled.base);
    FAILS(held, DYNA_E_CANCELLED, "");
    FAILS(cancelled, DYNA_E_CANCELLED, "");
    SUCCEEDS(last);
    /* Closing the client ends those that are still queued. */
    REQUIRE_OK(dyna_fake_inject(rig.fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD}));
    for (int i = 0; i < 3; i++) REQUIRE_OK(lg_account_modify(accounts, ACCOUNT, NULL, deposit, NULL, NULL));
    REQUIRE(close_with_balance() == 1);
}

static bool deposit_often(const char *endpoint) {
    dyna_client_t *client;
    dyna_client_opts_t opts = {
        .endpoint = endpoint, .region = "us-east-1", .access_key_id = "dummy", .secret_access_key = "dummy"};
    bool succeeded = dyna_client_new(&client, NULL, &opts) == DYNA_OK;
    for (int i = 0; succeeded && i < CALLS_EACH; i++)
        succeeded = !ERROR_OF(
            lg_account_modify_future(lg_account_table(client, rig.table), ACCOUNT, &create, deposit, NULL));
    return succeeded;
}

TEST(eight_processes_on_one_key_all_succeed) {
    open_ledger();
    uv_loop_t loop;
    dyna_fake_server_t *server;
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_fake_server_new(&server, rig.fake, &loop, NULL));
    for (int i = 0; i < PROCESSES; i++) {
        pid_t child = fork();
        REQUIRE(child >= 0);
        if (!child) _exit(!deposit_often(dyna_fake_server_url(server)));
    }
    for (int ended = 0, status = 0; ended < PROCESSES; uv_sleep(1)) {
        uv_run(&loop, UV_RUN_NOWAIT);
        ended += waitpid(-1, &status, WNOHANG) > 0;
        REQUIRE(status == 0);
    }
    REQUIRE(dyna_recorder_count(dyna_fake_requests(rig.fake), "PutItem") > (size_t)PROCESSES * CALLS_EACH);
    dyna_fake_server_close(server);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
    REQUIRE(close_with_balance() == (int64_t)PROCESSES * CALLS_EACH);
}

#define STORED(attributes)                                                                                   \
    "{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"},\"_type\":{\"S\":\"ACCOUNT\"},\"Id\":{\"S\":"  \
    "\"a\"},\"Revision\":{\"N\":\"1\"}," attributes "}"

static void create_anew(dyna_fake_t *fake, const dyna_recorded_t *request, void *item) {
    if (strcmp(request->operation, "PutItem") == 0) REQUIRE_OK(dyna_fake_put(fake, rig.table, item));
}

TEST_LOOP(another_item_with_the_same_version_is_a_conflict, 3) {
    static char *const successors[] = {
        STORED("\"Balance\":{\"N\":\"50\"},\"Notes\":{\"L\":[]}"),
        STORED("\"Balance\":{\"N\":\"7\"},\"Notes\":{\"L\":[{\"S\":\"new\"}]}"),
        STORED("\"Balance\":{\"N\":\"7\"},\"Notes\":{\"L\":[]},\"Level\":{\"N\":\"9\"}")};
    open_ledger();
    REQUIRE_OK(dyna_fake_put(rig.fake, rig.table, STORED("\"Balance\":{\"N\":\"7\"},\"Notes\":{\"L\":[]}")));
    dyna_fake_on_request(rig.fake, create_anew, successors[_i]);
    const lg_account_t *account =
        RESULT(lg_account, lg_account_modify_future(accounts, ACCOUNT, NULL, deposit, NULL))->item;
    REQUIRE(account->notes.count == (_i == 1) && account->level == (_i == 2 ? 9 : 3));
    REQUIRE(dyna_recorder_count(dyna_fake_requests(rig.fake), NULL) == 3); /* the second run needs no read */
    REQUIRE(close_with_balance() == (_i ? 8 : 51));
}
