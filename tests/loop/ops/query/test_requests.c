/* What reads send, and what they make of replies that only a stub gives. */
#include "shop.h"

#include "loop/ops/stubbed.h"

#define ALICE order_pk(dyna_s("alice"))
#define ITEM(pk, sk) "{'pk':{'S':'" pk "'},'sk':{'S':'" sk "'}}"
#define AFTER(pk, sk) "'LastEvaluatedKey':" ITEM(pk, sk)

static dyna_table_t items(const raw_rig_t *rig) {
    return dyna_table(rig ? rig->client : NULL, "Items", "pk", "sk");
}

static const test_pages_t *query(const raw_rig_t *rig, const dyna_query_opts_t *opts) {
    return test_pages(dyna_query_future(items(rig), dyna_value_s("a"), opts).base, test_name_by_sk);
}

TEST(requests_are_rendered_as_they_would_be_sent) {
    dyna_arena_t *arena = dyna_arena_new();
    order_table_t orders = order_table(NULL, NULL);
    dyna_str_t json;
    REQUIRE_OK(order_query_render(orders, ALICE,
                                  &(order_query_opts_t){.sk = order_sk_gt(9), .descending = true, .take = 50},
                                  arena, &json));
    REQUIRE_STR(
        json,
        "{\"TableName\":\"Shop\",\"ScanIndexForward\":false,\"KeyConditionExpression\":\"#n0 = :p0 AND #n1 "
        "BETWEEN :v0 AND :v1\",\"FilterExpression\":\"#n2 = "
        ":v2\",\"ExpressionAttributeNames\":{\"#n0\":\"pk\",\"#n1\":\"sk\",\"#n2\":\"_type\"},"
        "\"ExpressionAttributeValues\":{\":v0\":{\"S\":\"ORDER#000010\"},\":v1\":{\"S\":\"ORDER#"
        "\xf4\x8f\xbf\xbf\"},\":v2\":{\"S\":\"ORDER\"},\":p0\":{\"S\":\"CUSTOMER#alice\"}},\"Limit\":50}");
    REQUIRE_OK(dyna_query_render(items(NULL), dyna_value_int(1), NULL, arena, &json));
    REQUIRE_STR(
        json,
        "{\"TableName\":\"Items\",\"KeyConditionExpression\":\"#n0 = :p0\",\"ExpressionAttributeNames\":"
        "{\"#n0\":\"pk\"},\"ExpressionAttributeValues\":{\":p0\":{\"N\":\"1\"}}}");
    REQUIRE_OK(dyna_scan_count_render(items(NULL), &(dyna_scan_count_opts_t){.segments = 4}, arena, &json));
    REQUIRE_STR(json, "{\"TableName\":\"Items\",\"Select\":\"COUNT\",\"Segment\":0,\"TotalSegments\":4}");
    REQUIRE_OK(order_query_first_render(orders, ALICE, &(order_query_first_opts_t){.sk = order_sk_lt(0)},
                                        arena, &json));
    REQUIRE(!json.ptr);
    dyna_arena_free(arena);
}

#define REFUSED(call, part) REQUIRE_CODE(call, DYNA_E_INVALID_ARGUMENT, part)

TEST(what_cannot_be_sent_is_refused_by_name) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_table_t table = items(NULL);
    dyna_value_t a = dyna_value_s("a");
    dyna_str_t json;
    const struct {
        dyna_query_opts_t opts;
        const char *part;
    } cases[] = {
        {{.sk = dyna_sk_eq(dyna_value_bool(true))}, "key condition"},
        {{.sk = dyna_sk_between(a, dyna_value_int(1))}, "differ in type"},
        {{.sk = dyna_sk_after(a, dyna_sk_eq(a))}, "must be a list"},
        {{.sk = dyna_sk_after(DYNA_LIST(a), dyna_sk_eq(a))}, "has 1"},
        {{.index = {.name = "x", .partition_key = {"k"}}}, "needs a name"},
        {{.index = {.name = "Index"}}, "partition key"},
        {{.index = {.name = "Index", .partition_key = {"k", "l"}}}, "list of as many"},
        {{.project = DYNA_PATHS(dyna_path("a")), .select = dyna_path("b")}, ".select"},
        {{.start_key = (dyna_item_t[]){DYNA_ITEM(dyna_attribute("pk", dyna_value_null()))}}, ".start_key"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        REFUSED(dyna_query_render(table, a, &cases[i].opts, arena, &json), cases[i].part);
    REFUSED(dyna_query_render(table, dyna_value_s(""), NULL, arena, &json), "not empty");
    REFUSED(dyna_query_render(table, dyna_value_s("\xff"), NULL, arena, &json), "UTF-8");
    REFUSED(dyna_scan_render(table, &(dyna_scan_opts_t){.segment = 2, .segments = 2}, arena, &json),
            ".segment");
    REFUSED(dyna_scan_render(table, &(dyna_scan_opts_t){.segment = 1}, arena, &json), ".segment");
    REFUSED(dyna_parallel_scan_render(table, &(dyna_parallel_scan_opts_t){.segments = 20000}, arena, &json),
            "at most");
    REFUSED(dyna_fan_out_render(table, NULL, 2, NULL, arena, &json), "NULL");

    order_table_t orders = order_table(NULL, NULL);
    REQUIRE_CODE(order_query_render(orders, order_pk(dyna_s("a#b")), NULL, arena, &json), DYNA_E_KEY_FORMAT,
                 "CustomerId");
    REQUIRE_CODE(
        order_query_render(orders, ALICE, &(order_query_opts_t){.sk = order_sk_ge(-1)}, arena, &json),
        DYNA_E_KEY_FORMAT, "Number");
    REFUSED(order_by_status_scan_render(orders, &(order_by_status_scan_opts_t){.never_consistent_ = true},
                                        arena, &json),
            "consistent");
    dyna_arena_free(arena);
}

TEST(the_limit_grows_while_replies_fall_short_and_a_surplus_is_cut) {
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_json(&rig, "{'Items':[],'ScannedCount':8," AFTER("a", "1") "}");
    stubbed_json(&rig, "{'Items':[" ITEM("a", "2") "],'ScannedCount':32," AFTER("a", "3") "}");
    stubbed_json(&rig, "{'Items':[" ITEM("a", "4") "," ITEM("a", "5") "],'ScannedCount':2}");
    const test_pages_t *seen =
        query(&rig, &(dyna_query_opts_t){.filter = dyna_exists(dyna_path("x")), .take = 2, .page_size = 50});
    REQUIRE_NAMES(seen, "2 4");
    REQUIRE(stubbed_request(&rig, 0)->limit == 8 && stubbed_request(&rig, 1)->limit == 32 &&
            stubbed_request(&rig, 2)->limit == 50);

    stubbed_json(&rig, "{'Items':[],'LastEvaluatedKey':null}");
    REQUIRE(!query(&rig, &(dyna_query_opts_t){.token = dyna_s(seen->token)})->more);
    REQUIRE_CONTAINS(dyna_s(stubbed_request(&rig, 3)->body), "\"sk\":{\"S\":\"4\"}");
    stubbed_close(&rig);
}

TEST(a_malformed_reply_is_an_error_and_never_the_end) {
    static const char *const replies[] = {"{}",
                                          "{'Items':{}}",
                                          "{'Items':[1]}",
                                          "{'Items':[],'LastEvaluatedKey':'x'}",
                                          "{'Items':[],'LastEvaluatedKey':{'pk':{'BOOL':true}}}",
                                          "{'Items':[],'LastEvaluatedKey':{'pk':7}}",
                                          "{'Items':[{'sk':{'S':'1'}},{'sk':{'S':'2'}}]}"};
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    for (size_t i = 0; i < sizeof replies / sizeof replies[0]; i++) {
        stubbed_json(&rig, replies[i]);
        const test_pages_t *seen = query(&rig, &(dyna_query_opts_t){.take = 1});
        REQUIRE_FAILED(seen, DYNA_E_BAD_REPLY, "reply");
        REQUIRE(seen->more && seen->token[0]);
    }
    stubbed_json(&rig, "{'Count':-1}");
    dyna_count_future_t future = dyna_scan_count_future(items(&rig), NULL);
    REQUIRE_ERROR(dyna_count_await(future)->error, DYNA_E_BAD_REPLY, "count");
    REQUIRE_STR(dyna_s(dyna_count_await(future)->error->table), "Items");
    dyna_count_future_free(future);
    stubbed_close(&rig);
}

TEST_LOOP(a_paused_read_fetches_nothing_but_its_one_prefetch, 2) {
    raw_rig_t rig;
    raw_rig_open(&rig, &(dyna_client_opts_t){.plain_tokens = true});
    stubbed_reply(&rig, (dyna_stub_reply_t){.body = "{'Items':[" ITEM("a", "1") "]," AFTER("a", "1") "}",
                                            .times = 1 + (uint32_t)_i});
    dyna_page_future_t future = dyna_scan_future(items(&rig), &(dyna_scan_opts_t){.prefetch = _i});
    const dyna_page_t *page = dyna_page_next(future);
    dyna_retain(page);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(stubbed_count(&rig) == 1 + (size_t)_i);
    dyna_page_future_free(future);
    stubbed_close(&rig);

    /* A page that is kept outlives its client, and still gives its token. */
    dyna_str_t token;
    REQUIRE_OK(dyna_page_token(page, &token));
    REQUIRE(token.len > 0);
    REQUIRE_STR(dyna_item_get(&page->items[0], "sk")->as.text, "1");
    dyna_release(page);
}

TEST(a_fan_out_reads_a_partition_only_when_the_merge_needs_it) {
    dyna_value_t partitions[] = {dyna_value_s("a"), dyna_value_s("b"), dyna_value_s("c")};
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_json(&rig, "{'Items':[" ITEM("a", "1") "," ITEM("a", "2") "]," AFTER("a", "2") "}");
    stubbed_json(&rig, "{'Items':[" ITEM("b", "8") "]}");
    stubbed_json(&rig, "{'Items':[]}");
    dyna_fan_out_opts_t opts = {.take = 1, .concurrency = 1};
    const test_pages_t *seen =
        test_pages(dyna_fan_out_future(items(&rig), partitions, 3, &opts).base, test_name_by_sk);
    REQUIRE_NAMES(seen, "1");

    /* The token knows that b starts at 8 and that c has ended. */
    stubbed_json(&rig, "{'Items':[" ITEM("a", "2") "]," AFTER("a", "2") "}");
    opts.token = dyna_s(seen->token);
    REQUIRE_NAMES(test_pages(dyna_fan_out_future(items(&rig), partitions, 3, &opts).base, test_name_by_sk),
                  "2");
    REQUIRE(stubbed_count(&rig) == 4);
    stubbed_close(&rig);
}

TEST(concurrency_bounds_the_requests_under_way) {
    dyna_value_t partitions[20];
    for (int i = 0; i < 20; i++) partitions[i] = dyna_value_int(i);
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    stubbed_reply(&rig, (dyna_stub_reply_t){.hold = true, .times = 8 + 3});
    REQUIRE_OK(dyna_fan_out(items(&rig), partitions, 20, NULL, NULL, NULL));
    stubbed_settle(&rig.loop);
    REQUIRE(dyna_stub_held(rig.stub) == 8);
    REQUIRE_OK(dyna_parallel_scan(
        items(&rig), &(dyna_parallel_scan_opts_t){.segments = 100, .concurrency = 3}, NULL, NULL));
    stubbed_settle(&rig.loop);
    REQUIRE(dyna_stub_held(rig.stub) == 8 + 3);
    stubbed_close(&rig);
}
