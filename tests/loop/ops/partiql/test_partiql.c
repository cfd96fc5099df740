/* PartiQL against scripted replies. */
#include "codec/command/statement.h"
#include "loop/ops/stubbed.h"

#include <stdio.h>

#define SELECT_ALL dyna_plain_statement("SELECT * FROM t")
#define UPDATE dyna_plain_statement("UPDATE t SET n = n + 1 WHERE pk = 'a'")

static const test_pages_t *execute(const raw_rig_t *rig, dyna_statement_t statement,
                                   const dyna_execute_opts_t *opts) {
    return test_pages(dyna_execute_future(rig->client, statement, opts).base, test_name_by_sk);
}

TEST(only_a_select_reads_and_only_all_of_a_table_is_whole) {
    static const struct {
        const char *text;
        bool reads, whole;
    } cases[] = {
        {"SELECT * FROM t", true, true},
        {" \r\n-- UPDATE\n/* x */select*from\"a.b\"where x.y = 1", true, true},
        {"SELECT * FROM \"t\" . \"index\"", true, false},
        {"SELECT a FROM t", true, false},
        {"SELECTED * FROM t", false, false},
        {"/* SELECT */ DELETE FROM t WHERE a = 'RETURNING ALL OLD *'", false, false},
        {"-- SELECT * FROM t", false, false},
        {"UPDATE t SET a = 'it''s' WHERE pk = 1 returning all new *", false, true},
        {"UPDATE t SET a = 1 WHERE pk = 1 RETURNING MODIFIED NEW *", false, false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        dyna_statement_kind_t kind = dyna_statement_kind(dyna_s(cases[i].text));
        REQUIRE_MSG(kind.reads == cases[i].reads && kind.whole_items == cases[i].whole, "%s", cases[i].text);
    }
}

TEST(requests_are_rendered_and_bad_ones_refused) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json;
    dyna_statement_t statement = dyna_statement("\xef\xbb\xbfSELECT * FROM \"t\" WHERE a = ?",
                                                DYNA_HOLES(dyna_hole_value(dyna_value_s("' OR \""))));
    REQUIRE_OK(dyna_execute_render(NULL, statement,
                                   &(dyna_execute_opts_t){.consistent = true, .page_size = 5}, arena, &json));
    REQUIRE_STR(
        json, "{\"Statement\":\"SELECT * FROM \\\"t\\\" WHERE a = ?\",\"Parameters\":[{\"S\":\"' OR \\\"\"}],"
              "\"ConsistentRead\":true,\"Limit\":5}");
    dyna_statement_t mixed[] = {SELECT_ALL, UPDATE};
    REQUIRE_OK(
        dyna_execute_batch_render(mixed, 1, &(dyna_execute_batch_opts_t){.consistent = true}, arena, &json));
    REQUIRE_STR(json, "{\"Statements\":[{\"Statement\":\"SELECT * FROM t\",\"ConsistentRead\":true}]}");
    REQUIRE_OK(dyna_execute_tx_render(mixed + 1, 1, &(dyna_tx_opts_t){.token = "once"}, arena, &json));
    REQUIRE_CONTAINS(json, "\"ALL_OLD\"}],\"ClientRequestToken\":\"once\"}");

    REQUIRE_CODE(dyna_execute_batch_render(mixed, 2, NULL, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "all read or all write");
    REQUIRE_CODE(dyna_execute_tx_render(mixed, 0, NULL, arena, &json), DYNA_E_INVALID_ARGUMENT, "1 to 100");
    REQUIRE_CODE(dyna_execute_tx_render(mixed, 1, &(dyna_tx_opts_t){.metrics = true}, arena, &json),
                 DYNA_E_INVALID_ARGUMENT, "metrics");
    REQUIRE_CODE(dyna_execute_render(NULL, dyna_plain_statement(NULL), NULL, arena, &json),
                 DYNA_E_INVALID_ARGUMENT, "characters");
    mixed[1] = dyna_statement("SELECT ?", DYNA_HOLES(dyna_hole_path(dyna_path("a"))));
    REQUIRE_CODE(dyna_execute_batch_render(mixed, 2, NULL, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "statement 2: a parameter");
    dyna_arena_free(arena);
}

TEST(a_select_follows_its_pages_and_its_token_fits_no_other) {
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_json(&rig, "{'Items':[{'sk':{'S':'a'}}],'NextToken':'one'}");
    stubbed_json(&rig, "{'Items':[],'NextToken':'two'}");
    stubbed_json(&rig, "{'Items':[{'sk':{'S':'b'}}]}");
    const test_pages_t *seen = execute(&rig, SELECT_ALL, NULL);
    REQUIRE_NAMES(seen, "a b");
    REQUIRE(seen->pages == 3 && !seen->more);
    REQUIRE_STR(dyna_s(stubbed_request(&rig, 2)->body),
                "{\"Statement\":\"SELECT * FROM t\",\"NextToken\":\"two\"}");

    stubbed_json(&rig, "{'Items':[{'sk':{'S':'a'}}],'NextToken':'one'}");
    dyna_execute_opts_t next = {
        .token = dyna_s(execute(&rig, SELECT_ALL, &(dyna_execute_opts_t){.one_page = true})->token)};
    REQUIRE_FAILED(execute(&rig, dyna_plain_statement("SELECT * FROM u"), &next), DYNA_E_TOKEN, "another");
    stubbed_json(&rig, "{'Items':[]}");
    REQUIRE_NAMES(execute(&rig, SELECT_ALL, &next), "");
    REQUIRE_CONTAINS(dyna_s(stubbed_request(&rig, 4)->body), "\"NextToken\":\"one\"");

    stubbed_json(&rig, "{'Items':[],'LastEvaluatedKey':{'pk':{'S':'a'}}}");
    REQUIRE_FAILED(execute(&rig, SELECT_ALL, NULL), DYNA_E_BAD_REPLY, "NextToken");

    /* After a reply that makes no sense, the token is still that of the page before. */
    stubbed_json(&rig, "{'Items':[],'NextToken':'one'}");
    stubbed_json(&rig, "{'NextToken':'two'}");
    seen = execute(&rig, SELECT_ALL, NULL);
    REQUIRE(seen->code == DYNA_E_BAD_REPLY);
    stubbed_json(&rig, "{'Items':[]}");
    REQUIRE_NAMES(execute(&rig, SELECT_ALL, &(dyna_execute_opts_t){.token = dyna_s(seen->token)}), "");
    REQUIRE_CONTAINS(dyna_s(stubbed_request(&rig, 8)->body), "\"NextToken\":\"one\"");
    stubbed_close(&rig);
}

TEST(what_may_write_is_not_resent_after_an_unanswered_attempt) {
    const dyna_stub_reply_t lost = {.failure = DYNA_E_NETWORK};
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_reply(&rig, lost);
    REQUIRE_FAILED(execute(&rig, UPDATE, NULL), DYNA_E_OUTCOME_UNKNOWN, "");
    REQUIRE(stubbed_count(&rig) == 1);

    stubbed_reply(&rig, lost);
    stubbed_json(&rig, "{}");
    REQUIRE_NAMES(execute(&rig, UPDATE, &(dyna_execute_opts_t){.repeatable = true}), "");
    stubbed_reply(&rig, lost);
    stubbed_json(&rig, "{'Items':[]}");
    REQUIRE_NAMES(execute(&rig, SELECT_ALL, NULL), "");

    /* A transaction is resent, under the same token. */
    stubbed_reply(&rig, lost);
    stubbed_json(&rig, "{}");
    dyna_statements_future_t future =
        dyna_execute_tx_future(rig.client, (dyna_statement_t[]){UPDATE}, 1, NULL);
    REQUIRE_NO_ERROR(dyna_statements_await(future)->error);
    dyna_statements_future_free(future);
    REQUIRE_CONTAINS(dyna_s(stubbed_request(&rig, 5)->body), "ClientRequestToken");
    REQUIRE_STR(dyna_s(stubbed_request(&rig, 6)->body), stubbed_request(&rig, 5)->body);
    stubbed_close(&rig);
}

#define FIVE "{},{},{},{},{}"

TEST(an_insert_that_meets_an_item_fails_its_condition_unless_that_may_be_its_own) {
    const dyna_stub_reply_t lost = {.failure = DYNA_E_NETWORK}, taken = {.error = "DuplicateItemException"};
    dyna_statement_t insert = dyna_plain_statement("INSERT INTO t VALUE {'pk': 'a'}"), inserts[26];
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_reply(&rig, taken);
    REQUIRE_FAILED(execute(&rig, insert, NULL), DYNA_E_CONDITION_FAILED, "exists");
    stubbed_reply(&rig, lost);
    stubbed_reply(&rig, taken);
    REQUIRE_FAILED(execute(&rig, insert, &(dyna_execute_opts_t){.repeatable = true}), DYNA_E_OUTCOME_UNKNOWN,
                   "");

    /* The doubt lasts while those statements are resent, and does not reach the next request's. */
    static const char duplicate[] = "{'Responses':[{'Error':{'Code':'DuplicateItem'}}]}";
    for (size_t i = 0; i < 26; i++) inserts[i] = insert;
    stubbed_reply(&rig, lost);
    stubbed_json(
        &rig,
        "{'Responses':[{'Error':{'Code':'DuplicateItem'}},{'Error':{'Code':'ThrottlingError'}},{},{},{}," FIVE
        "," FIVE "," FIVE "," FIVE "]}");
    stubbed_json(&rig, duplicate);
    stubbed_json(&rig, duplicate);
    dyna_statements_future_t future =
        dyna_execute_batch_future(rig.client, inserts, 26, &(dyna_execute_batch_opts_t){.repeatable = true});
    const dyna_statement_result_t *each = dyna_statements_await(future)->statements;
    REQUIRE(each[0].code == DYNA_E_OUTCOME_UNKNOWN && each[1].code == DYNA_E_OUTCOME_UNKNOWN);
    REQUIRE(each[2].code == DYNA_OK && each[25].code == DYNA_E_CONDITION_FAILED);
    dyna_statements_future_free(future);
    stubbed_close(&rig);
}

/* The names are those of BatchStatementErrorCodeEnum in the service's model. */
TEST(each_error_of_a_statement_has_its_code) {
    static const struct {
        const char *name;
        dyna_code_t code;
    } cases[] = {{"ConditionalCheckFailed", DYNA_E_CONDITION_FAILED},
                 {"ItemCollectionSizeLimitExceeded", DYNA_E_COLLECTION_TOO_LARGE},
                 {"RequestLimitExceeded", DYNA_E_THROTTLED},
                 {"ValidationError", DYNA_E_VALIDATION},
                 {"ProvisionedThroughputExceeded", DYNA_E_THROTTLED},
                 {"TransactionConflict", DYNA_E_TRANSACTION_CONFLICT},
                 {"ThrottlingError", DYNA_E_THROTTLED},
                 {"InternalServerError", DYNA_E_SERVER},
                 {"ResourceNotFound", DYNA_E_RESOURCE_NOT_FOUND},
                 {"AccessDenied", DYNA_E_ACCESS_DENIED},
                 {"DuplicateItem", DYNA_E_CONDITION_FAILED}};
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        char body[128];
        snprintf(body, sizeof body, "{'Responses':[{'TableName':'t','Error':{'Code':'%s'}}]}", cases[i].name);
        stubbed_reply(&rig,
                      (dyna_stub_reply_t){.body = body, .times = cases[i].code == DYNA_E_THROTTLED ? 8 : 1});
        dyna_statements_future_t future =
            dyna_execute_batch_future(rig.client, (dyna_statement_t[]){SELECT_ALL}, 1, NULL);
        REQUIRE_MSG(dyna_statements_await(future)->statements[0].code == cases[i].code, "%s", cases[i].name);
        dyna_statements_future_free(future);
    }
    stubbed_close(&rig);
}

TEST(a_batch_is_split_and_says_what_became_of_each_statement) {
    dyna_statement_t statements[55];
    for (size_t i = 0; i < 55; i++) statements[i] = UPDATE;
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_json(
        &rig,
        "{'Responses':[{'Error':{'Code':'ConditionalCheckFailed','Message':'no','Item':{'n':{'N':'1'}}}},"
        "{'Error':{'Code':'ThrottlingError'}},{'Error':{'Code':'InternalServerError'}},{},{}," FIVE "," FIVE
        "," FIVE "," FIVE "]}");
    stubbed_json(&rig, "{'Responses':[{}],'ConsumedCapacity':[{'TableName':'t','CapacityUnits':2}]}");
    stubbed_reply(&rig, (dyna_stub_reply_t){.failure = DYNA_E_NETWORK});
    dyna_statements_future_t future = dyna_execute_batch_future(rig.client, statements, 55, NULL);
    const dyna_statements_result_t *result = dyna_statements_await(future);
    REQUIRE_ERROR(result->error, DYNA_E_BATCH_INCOMPLETE, "incomplete");
    REQUIRE(result->error->cause == DYNA_E_OUTCOME_UNKNOWN && result->error->maybe_applied &&
            result->count == 55);
    REQUIRE(result->capacity.units == 2);
    const dyna_statement_result_t *each = result->statements;
    REQUIRE(each[0].code == DYNA_E_CONDITION_FAILED && each[0].item->count == 1 &&
            each[2].code == DYNA_E_OUTCOME_UNKNOWN);
    REQUIRE(each[1].code == DYNA_OK && !each[1].service_code.ptr);
    for (size_t i = 3; i < 55; i++)
        REQUIRE(each[i].code == (i < 25   ? DYNA_OK
                                 : i < 50 ? DYNA_E_OUTCOME_UNKNOWN
                                          : DYNA_E_BATCH_INCOMPLETE));
    dyna_statements_future_free(future);
    stubbed_close(&rig);
}

TEST(a_batch_gives_up_on_endless_throttling_and_on_a_wrong_reply) {
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_reply(&rig, (dyna_stub_reply_t){
                            .body = "{'Responses':[{'Error':{'Code':'RequestLimitExceeded'}}]}", .times = 8});
    stubbed_json(&rig, "{'Responses':[{},{}]}");
    const dyna_code_t causes[] = {DYNA_E_THROTTLED, DYNA_E_BAD_REPLY};
    for (size_t i = 0; i < 2; i++) {
        dyna_statements_future_t future =
            dyna_execute_batch_future(rig.client, (dyna_statement_t[]){SELECT_ALL}, 1, NULL);
        const dyna_error_t *error = dyna_statements_await(future)->error;
        REQUIRE(error && error->code == DYNA_E_BATCH_INCOMPLETE && error->cause == causes[i]);
        dyna_statements_future_free(future);
    }
    stubbed_close(&rig);
}

TEST(a_transaction_keeps_every_reason_and_item) {
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_reply(&rig, (dyna_stub_reply_t){
                            .status = 400,
                            .body = "{'__type':'com.amazonaws.dynamodb.v20120810#"
                                    "TransactionCanceledException','CancellationReasons':[{'Code':'None'},"
                                    "{'Code':'ConditionalCheckFailed','Item':{'n':{'N':'1'}}},{'Code':'"
                                    "DuplicateItem','Message':'taken'}]}"});
    dyna_statements_future_t future =
        dyna_execute_tx_future(rig.client, (dyna_statement_t[]){UPDATE, UPDATE, UPDATE}, 3, NULL);
    const dyna_statements_result_t *result = dyna_statements_await(future);
    REQUIRE_ERROR(result->error, DYNA_E_TRANSACTION_CANCELLED, "statement 2");
    REQUIRE(result->error->cause == DYNA_E_CONDITION_FAILED && !result->error->transient &&
            result->count == 3);
    REQUIRE(result->statements[0].code == DYNA_OK && result->statements[1].item->count == 1);
    REQUIRE_STR(result->statements[2].service_message, "taken");
    dyna_statements_future_free(future);

    stubbed_json(&rig, "{'Responses':[{},{'Item':{'n':{'N':'1'}}}]}");
    future = dyna_execute_tx_future(
        rig.client, (dyna_statement_t[]){SELECT_ALL, dyna_plain_statement("SELECT n FROM t")}, 2, NULL);
    result = dyna_statements_await(future);
    REQUIRE(!result->error && !result->statements[0].item && result->statements[1].item->partial);
    dyna_statements_future_free(future);
    stubbed_close(&rig);
}
