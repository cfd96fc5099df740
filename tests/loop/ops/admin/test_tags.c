/* Tags and production settings against scripted replies: pages, bad replies and bad arguments. */
#include "loop/ops/stubbed.h"

#define ARN "arn:aws:dynamodb:us-east-1:123456789012:table/Shop"

static raw_rig_t rig;

static void require_ending(dyna_tags_future_t future, dyna_code_t code, const char *part) {
    REQUIRE_ERROR(dyna_tags_await(future)->error, code, part);
    dyna_tags_future_free(future);
}

TEST(a_listing_finds_the_arn_and_follows_its_pages) {
    raw_rig_open(&rig, NULL);
    stubbed_json(&rig, "{'Table':{'TableArn':'" ARN "'}}");
    stubbed_json(&rig, "{'Tags':[{'Key':'a','Value':'1'}],'NextToken':'more'}");
    stubbed_json(&rig, "{'Tags':[{'Key':'b','Value':''}]}");
    dyna_tags_future_t future = dyna_list_tags_future(rig.client, "Shop", NULL);
    const dyna_tags_result_t *result = dyna_tags_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->count == 2 && strcmp(result->tags[0].value, "1") == 0 &&
            strcmp(result->tags[1].key, "b") == 0);
    REQUIRE_STR(dyna_s(stubbed_request(&rig, 2)->body),
                "{\"ResourceArn\":\"" ARN "\",\"NextToken\":\"more\"}");
    dyna_tags_future_free(future);
    stubbed_close(&rig);
}

TEST(replies_that_cannot_be_right_and_lost_ones) {
    raw_rig_open(&rig, NULL);
    stubbed_json(&rig, "{'Table':{}}");
    require_ending(dyna_list_tags_future(rig.client, "Shop", NULL), DYNA_E_BAD_REPLY, "TableArn");
    stubbed_reply(&rig, (dyna_stub_reply_t){.body = "{'NextToken':'same'}", .times = 2});
    require_ending(dyna_list_tags_future(rig.client, ARN, NULL), DYNA_E_BAD_REPLY, "does not end");
    stubbed_json(&rig, "{'Tags':[{'Key':1}]}");
    require_ending(dyna_list_tags_future(rig.client, ARN, NULL), DYNA_E_BAD_REPLY, "lacks its key");
    stubbed_reply(&rig, (dyna_stub_reply_t){"UntagResource", .failure = DYNA_E_NETWORK});
    require_ending(dyna_untag_table_future(rig.client, ARN, (const char *[]){"a"}, 1, NULL),
                   DYNA_E_OUTCOME_UNKNOWN, "UntagResource");
    stubbed_close(&rig);
}

TEST(bad_arguments_are_refused_before_anything_is_sent) {
    static const struct {
        dyna_update_table_opts_t opts;
        const char *message;
    } updates[] = {
        {{.provisioned = {1, 1}, .on_demand_limit = {.read = 5}}, "contradict"},
        {{.warm_throughput = {.write = -1}}, "negative"},
        {{.on_demand_limit = {.write = -2}}, "negative"},
        {{.kms = DYNA_OFF, .kms_key = "alias/a"}, "DYNA_OFF"},
        {{.kms_key = ""}, "empty"},
        {{.on_demand = true, .recovery_days = 36}, "at most 35"},
        {{.point_in_time_recovery = DYNA_OFF, .recovery_days = 7}, "DYNA_OFF"},
    };
    raw_rig_open(&rig, NULL);
    for (size_t i = 0; i <= sizeof updates / sizeof *updates; i++) {
        bool update = i < sizeof updates / sizeof *updates;
        dyna_table_future_t future =
            update ? dyna_update_table_future(rig.client, "Shop", &updates[i].opts)
                   : dyna_create_table_future(rig.client, "Shop",
                                              &(dyna_table_spec_t){.partition = {.name = "pk"}},
                                              &(dyna_create_table_opts_t){.recovery_days = 36});
        REQUIRE_ERROR(dyna_table_await(future)->error, DYNA_E_INVALID_ARGUMENT,
                      update ? updates[i].message : "at most 35");
        dyna_table_future_free(future);
    }
    require_ending(dyna_tag_table_future(rig.client, "Shop", NULL, 0, NULL), DYNA_E_INVALID_ARGUMENT,
                   "no tags");
    require_ending(dyna_tag_table_future(rig.client, "Shop", (dyna_tag_t[]){{"a", "b"}, {"", "b"}}, 2, NULL),
                   DYNA_E_INVALID_ARGUMENT, "key of tag 1");
    require_ending(dyna_list_tags_future(rig.client, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "no name");
    stubbed_close(&rig);
}

static void run_out_of_memory(void *ctx) {
    (void)ctx;
    uv_loop_t loop;
    dyna_client_t *client = NULL;
    dyna_fake_t *fake = NULL;
    REQUIRE(uv_loop_init(&loop) == 0);
    bool ok = dyna_test_client(&client, &fake, &loop, NULL) == DYNA_OK &&
              dyna_fake_create_table(fake, "Shop", "pk", NULL) == DYNA_OK;
    for (size_t step = 0; ok && step < 2; step++) {
        dyna_tags_future_t future =
            step ? dyna_list_tags_future(client, "Shop", NULL)
                 : dyna_tag_table_future(client, "Shop", &(dyna_tag_t){"a", "b"}, 1, NULL);
        ok = !dyna_tags_await(future)->error && dyna_tags_await(future)->count == step;
        dyna_tags_future_free(future);
    }
    REQUIRE(ok || test_allocation_failed());
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

TEST(every_failed_allocation_is_survived) { test_fail_each_allocation(run_out_of_memory, NULL); }
