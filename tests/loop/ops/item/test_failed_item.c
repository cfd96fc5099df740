/* Guarded writes where the item that fails a condition does not come with the failure. */
#include "ledger.h"
#include "loop/client.h"
#include "support/raw_rig.h"
#include "support/results.h"

static raw_rig_t rig;
static dyna_fake_t *fake; /* behind the stub */
static lg_account_table_t accounts;
static enum { DENIES_ASKING, DENIES_ALL, SENDS_NO_ITEM } policy;
static const char *rival_put; /* applied just before the next get */

#define ACCOUNT(id) lg_account_key(dyna_s(id))
#define AT_VERSION(number) (&(lg_account_delete_opts_t){.if_version = dyna_version(number)})

static bool asks(const dyna_recorded_t *request) {
    return strstr(request->body, "ReturnValuesOnCondition") != NULL;
}

static void respond(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                    void *ctx) {
    (void)ctx;
    if (policy == DENIES_ALL || (policy == DENIES_ASKING && asks(request))) {
        reply->error = "AccessDeniedException";
        return;
    }
    char *body = (char *)dyna_arena_str(arena, dyna_s(request->body)).ptr;
    static const char question[] = ",\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\"";
    for (char *at; (at = strstr(body, question));) memset(at, ' ', strlen(question));
    char *answer = NULL;
    if (rival_put && strcmp(request->operation, "GetItem") == 0) {
        REQUIRE_OK(dyna_fake_call(fake, "PutItem", rival_put, &answer));
        dyna_free(answer);
        rival_put = NULL;
    }
    reply->status = dyna_fake_call(fake, request->operation, body, &answer) == DYNA_OK ? 200 : 400;
    reply->body = dyna_arena_str(arena, dyna_s(answer)).ptr;
    dyna_free(answer);
}

static void open_ledger(void) {
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Ledger", "pk", "sk"));
    raw_rig_open(&rig, NULL);
    rig.client->sends_failed_item = policy != SENDS_NO_ITEM; /* a user's own transport starts without */
    dyna_stub_respond(rig.stub, respond, NULL);
    accounts = lg_account_table(rig.client, NULL);
}

static void close_ledger(void) {
    test_drop_results();
    raw_rig_close(&rig);
    dyna_fake_free(fake);
}

static lg_account_future_t create(const char *id) {
    return lg_account_put_future(accounts, &(lg_account_t){.id = dyna_s(id), .balance = 7}, NULL);
}

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    account->balance++;
    return true;
}

TEST(a_denial_is_met_once_for_each_table) {
    open_ledger();
    SUCCEEDS(create("a"));
    REQUIRE(raw_attempts(&rig) == 2);
    SUCCEEDS(create("b"));
    SUCCEEDS(lg_account_modify_future(accounts, ACCOUNT("a"), NULL, deposit, NULL));
    REQUIRE(raw_attempts(&rig) == 5);

    REQUIRE_OK(dyna_fake_create_table(fake, "Other", "pk", "sk"));
    accounts = lg_account_table(rig.client, "Other");
    SUCCEEDS(lg_account_modify_future(accounts, ACCOUNT("a"),
                                      &(lg_account_modify_opts_t){.create = true, .exactly_once = true},
                                      deposit, NULL));
    REQUIRE(raw_attempts(&rig) == 8);
    close_ledger();
}

TEST(another_denial_is_reported_and_not_remembered) {
    policy = DENIES_ALL;
    open_ledger();
    FAILS(create("a"), DYNA_E_ACCESS_DENIED, "PutItem");
    policy = SENDS_NO_ITEM;
    SUCCEEDS(create("a"));
    REQUIRE(raw_attempts(&rig) == 3 && asks(dyna_recorder_last(dyna_stub_requests(rig.stub), NULL)));
    close_ledger();
}

TEST_LOOP(an_item_that_exists_does_not_look_absent, 2) {
    policy = _i ? SENDS_NO_ITEM : DENIES_ASKING;
    open_ledger();
    SUCCEEDS(create("a"));
    SUCCEEDS(create("b"));
    const lg_account_result_t *single =
        RESULT(lg_account, lg_account_delete_future(accounts, ACCOUNT("a"), AT_VERSION(9)));
    REQUIRE(single->error->code == DYNA_E_VERSION_CONFLICT && single->current->balance == 7);
    FAILS(lg_account_delete_future(accounts, ACCOUNT("z"), AT_VERSION(9)), DYNA_E_NOT_FOUND, "no such item");

    dyna_tx_t *tx = dyna_tx_new(rig.client);
    dyna_step_t missing = lg_account_tx_delete(tx, accounts, ACCOUNT("z"), AT_VERSION(9));
    dyna_step_t fine = lg_account_tx_delete(tx, accounts, ACCOUNT("b"), AT_VERSION(1));
    dyna_step_t stale =
        lg_account_tx_put(tx, accounts, &(lg_account_t){.id = dyna_s("a"), .revision = 9}, NULL);
    const dyna_tx_result_t *result = RESULT(dyna_tx, dyna_tx_send_future(tx, NULL));
    REQUIRE(result->error->cause == DYNA_E_VERSION_CONFLICT);
    REQUIRE(dyna_tx_reason(result, missing) == DYNA_REASON_NOT_FOUND &&
            dyna_tx_reason(result, fine) == DYNA_REASON_NONE);
    REQUIRE(dyna_tx_reason(result, stale) == DYNA_REASON_VERSION_CONFLICT &&
            dyna_tx_step(result, stale)->item);
    close_ledger();
}

/* The write fails for lack of an item, but the get that follows finds one that would have passed. */
TEST_LOOP(an_item_that_appears_before_the_get_is_only_written_if_no_version_was_asked_for, 3) {
    policy = SENDS_NO_ITEM;
    open_ledger();
    rival_put =
        "{\"TableName\":\"Ledger\",\"Item\":{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"},"
        "\"Id\":{\"S\":\"a\"},\"Balance\":{\"N\":\"7\"},\"Notes\":{\"L\":[]},\"Revision\":{\"N\":\"1\"}}}";
    lg_account_update_opts_t add = {
        .actions = LG_ACCOUNT_DO(lg_account_add_balance(1)), .ignore_version = true, .exactly_once = _i};
    if (_i < 2)
        SUCCEEDS(lg_account_update_future(accounts, ACCOUNT("a"), &add));
    else
        FAILS(lg_account_delete_future(accounts, ACCOUNT("a"), AT_VERSION(1)), DYNA_E_VERSION_CONFLICT,
              "was missing or had another version");
    REQUIRE(raw_attempts(&rig) == (_i < 2 ? 3 : 2));
    const lg_account_t *stored =
        RESULT(lg_account, lg_account_get_future(accounts, ACCOUNT("a"), NULL))->item;
    REQUIRE(stored->balance == (_i < 2 ? 8 : 7));
    close_ledger();
}

TEST_LOOP(statements_do_without_it_too, 3) {
    raw_rig_open(&rig, NULL);
    dyna_statement_t statement = dyna_plain_statement("DELETE FROM t WHERE pk = 'a'");
    if (_i == 2)
        RAW_REPLY(&rig, .body = "{\"Responses\":[{\"Error\":{\"Code\":\"AccessDenied\"}}]}");
    else
        RAW_REPLY(&rig, .error = "AccessDeniedException");
    RAW_REPLY(&rig, .body = "{\"Responses\":[{}]}", .times = 2);
    for (size_t call = 0; call < 2; call++) {
        SUCCEEDS(_i ? dyna_execute_batch_future(rig.client, &statement, 1, NULL)
                    : dyna_execute_tx_future(rig.client, &statement, 1, NULL));
        REQUIRE(raw_attempts(&rig) == 2 + call &&
                !asks(dyna_recorder_last(dyna_stub_requests(rig.stub), NULL)));
    }
    test_drop_results();
    raw_rig_close(&rig);
}
