/* Throttling by capacity, on a stopped clock, and the faults that PartiQL can meet. */
#include "shared.h"

#include <dynaloop/raw.h>
#include <uv.h>

#define ITEM(sk) "'Item':{'pk':{'S':'a'},'sk':{'S':'" sk "'}}"
#define PUT(sk) "{'PutRequest':{" ITEM(sk) "}}"
#define STEP(sk) "{'Put':" IN_TAB ITEM(sk) "}}"
#define KEY_OF(sk) "{'pk':{'S':'a'},'sk':{'S':'" sk "'}}"
#define THROTTLED "ProvisionedThroughputExceededException"

/* Sends a request as a client, which a direct call is not, and gives the reply or the error's name and text.
 */
static dyna_str_t ask(const char *operation, const char *json) {
    static char text[4096];
    uv_loop_t loop;
    dyna_client_t *client;
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_fake_client(&client, fake, &loop, &(dyna_client_opts_t){.max_attempts = 1}));
    dyna_raw_future_t future = dyna_send_raw_future(client, operation, dyna_s(quoted("%s", json)), NULL);
    const dyna_raw_result_t *result = dyna_raw_await(future);
    snprintf(text, sizeof text, "%s", result->body.ptr ? result->body.ptr : result->error->message);
    for (char *at = text; (at = strchr(at, '"'));) *at = '\'';
    dyna_raw_future_free(future);
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
    return dyna_s(text);
}

FAKE_TEST(a_table_passes_its_capacity_each_second_and_saves_up_no_more) {
    REQUIRE_OK(dyna_fake_set_capacity(fake, "tab", 1, 4));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++) REQUIRE_STR(ask("PutItem", IN_TAB ITEM("b") "}"), "{}");
        REQUIRE_CONTAINS(
            ask("PutItem", IN_TAB ITEM("c") "}"),
            "'ThrottlingReasons':[{'reason':'TableWriteProvisionedThroughputExceeded','resource':'arn:");
        for (int i = 0; i < 2; i++) REQUIRE_CONTAINS(ask("GetItem", IN_TAB KEY "}"), "'Item'");
        REQUIRE_CONTAINS(ask("Scan", "{'TableName':'tab'}"), "TableReadProvisioned");
        REQUIRE(dyna_fake_count(fake, "tab") == 1);
        dyna_fake_advance(fake, 60000);
    }
    put("a", "direct", "");
    REQUIRE_OK(dyna_fake_set_capacity(fake, "tab", 0, 0));
    for (int i = 0; i < 6; i++) REQUIRE_STR(ask("PutItem", IN_TAB ITEM("b") "}"), "{}");
}

FAKE_TEST(a_batch_is_cut_short_and_throttled_only_if_nothing_passes) {
    REQUIRE_OK(dyna_fake_set_capacity(fake, "tab", 1, 2));
    const char *writes = "{'RequestItems':{'tab':[" PUT("1") "," PUT("2") "," PUT("3") "]}}";
    REQUIRE_STR(ask("BatchWriteItem", writes), "{'UnprocessedItems':{'tab':[" PUT("3") "]}}");
    REQUIRE_CONTAINS(ask("BatchWriteItem", writes), THROTTLED);
    REQUIRE(dyna_fake_count(fake, "tab") == 2);
    const char *gets = "{'RequestItems':{'tab':{'Keys':[" KEY_OF("1") "," KEY_OF("2") "," KEY_OF("3") "]}}}";
    REQUIRE_CONTAINS(ask("BatchGetItem", gets), "'UnprocessedKeys':{'tab':{'Keys':[" KEY_OF("3") "]}}");
    REQUIRE_CONTAINS(ask("BatchGetItem", gets), THROTTLED);
    REQUIRE_CONTAINS(ask("BatchExecuteStatement",
                         "{'Statements':[{'Statement':'DELETE FROM tab WHERE pk = `a` AND sk = `1`'}]}"),
                     "'Code':'ProvisionedThroughputExceeded'");
    REQUIRE(dyna_fake_count(fake, "tab") == 2);
}

FAKE_TEST(a_large_request_passes_whole_and_leaves_a_debt) {
    REQUIRE_OK(dyna_fake_set_capacity(fake, "tab", 1, 1));
    const char *transaction = "{'TransactItems':[" STEP("1") "," STEP("2") "]}";
    REQUIRE_STR(ask("TransactWriteItems", transaction), "{}");
    dyna_fake_advance(fake, 3000);
    REQUIRE_CONTAINS(ask("TransactWriteItems", transaction),
                     "[ProvisionedThroughputExceeded, ProvisionedThroughputExceeded]");
    dyna_fake_advance(fake, 1);
    REQUIRE_STR(ask("TransactWriteItems", transaction), "{}");
}

TEST_LOOP(declared_throughput_throttles_only_on_request, 2) {
    REQUIRE_OK(dyna_fake_new(&fake, &(dyna_fake_opts_t){.now_ms = NOW_MS, .enforce_throughput = _i}));
    REQUIRE_REPLY_HAS("CREATING", fake, "CreateTable",
                      IN_TAB ON_DEMAND
                      ",'KeySchema':[" HASH("pk") "],'AttributeDefinitions':[" DEFINE("pk", "S") "," DEFINE(
                          "sk", "S") "],"
                                     "'GlobalSecondaryIndexes':[{'IndexName':'idx','KeySchema':[" HASH(
                                         "sk") "],'Projection':{'ProjectionType':'ALL'},'OnDemandThroughput':"
                                               "{'MaxWriteRequestUnits':1}}]}");
    REQUIRE_STR(ask("PutItem", IN_TAB ITEM("1") "}"), "{}");
    REQUIRE_CONTAINS(ask("PutItem", IN_TAB ITEM("2") "}"),
                     _i ? "'throttlingReasons':[{'reason':'IndexWriteMaxOnDemandThroughputExceeded'" : "{}");
    REQUIRE_STR(ask("PutItem", IN_TAB "'Item':{'pk':{'S':'not indexed'}}}"), "{}");
    dyna_fake_free(fake);
}

FAKE_TEST(a_statement_meets_the_faults_of_its_kind_and_table) {
    const char *select = "{'Statement':'SELECT sk FROM tab'}",
               *removal = "{'Statement':'DELETE FROM tab WHERE pk = `a` AND sk = `1`'}";
    put("a", "1", "");
    put("a", "2", "");
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_THROTTLE, .table = "other"}));
    REQUIRE_OK(dyna_fake_inject(
        fake,
        &(dyna_fake_fault_t){.kind = DYNA_FAKE_CONFLICT, .operation = "ExecuteStatement", .table = "tab"}));
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_STALE_READ}));
    REQUIRE_STR(ask("ExecuteStatement", select), "{'Items':[{'sk':{'S':'1'}}]}");
    REQUIRE_CONTAINS(ask("ExecuteStatement", removal), "TransactionConflictException");
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_SHORT_PAGE}));
    REQUIRE_STR(ask("ExecuteStatement", removal), "{'Items':[]}");
    REQUIRE_CONTAINS(ask("ExecuteStatement", select), "NextToken");
}
