/* Sends the requests that the client suite does not, so that every_request.py has them to check. */
#include "shop.h"
#include "support/results.h"

#include <dynaloop/testing.h>
#include <stdio.h>

#define NEEDS_FAKE()                                                                                         \
    if (test_server() != TEST_FAKE) SKIP("interop_every_request runs it, on the fake")

TEST(settings_for_production) {
    NEEDS_FAKE();
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    const dyna_tag_t tags[] = {{"team", "shop"}, {"empty", NULL}};
    SUCCEEDS(shop_create_table_future(rig.client, rig.table,
                                      &(dyna_create_table_opts_t){.tags = tags,
                                                                  .tag_count = 2,
                                                                  .on_demand_limit = {3, 4},
                                                                  .warm_throughput = {12000, 4000},
                                                                  .kms_key = "alias/shop",
                                                                  .recovery_days = 7}));
    SUCCEEDS(dyna_describe_recovery_future(rig.client, rig.table, NULL));
    SUCCEEDS(dyna_tag_table_future(rig.client, rig.table, tags, 1, NULL));
    SUCCEEDS(dyna_untag_table_future(rig.client, rig.table, (const char *[]){"empty"}, 1, NULL));
    SUCCEEDS(dyna_list_tags_future(rig.client, rig.table, NULL));
    test_drop_results();
    test_rig_close(&rig);
}

TEST(coalesced_gets) {
    NEEDS_FAKE();
    test_rig_t rig;
    test_rig_open(&rig, &(dyna_client_opts_t){.coalesce_gets = true});
    test_rig_create_table(&rig, "");
    cart_table_t carts = cart_table(rig.client, rig.table);
    cart_get_opts_t opts = {.consistent = true, .project = CART_PATHS(cart_items_path())};
    cart_future_t first = cart_get_future(carts, cart_key(dyna_s("a")), &opts);
    SUCCEEDS(cart_get_future(carts, cart_key(dyna_s("b")), &opts));
    SUCCEEDS(first);
    test_drop_results();
    test_rig_close(&rig);
}

TEST(reports_of_capacity_and_metrics) {
    NEEDS_FAKE();
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "");
    cart_table_t carts = cart_table(rig.client, rig.table);
    cart_t cart = {.customer_id = dyna_s("a")};
    cart_key_t key = cart_key(cart.customer_id);
#define REPORTS .capacity = DYNA_CAPACITY_INDEXES, .metrics = true
    SUCCEEDS(cart_put_future(carts, &cart, &(cart_put_opts_t){REPORTS}));
    SUCCEEDS(cart_update_future(
        carts, key,
        &(cart_update_opts_t){REPORTS, .ignore_version = true, .actions = CART_DO(cart_add_items(1))}));
    SUCCEEDS(cart_delete_future(carts, key, &(cart_delete_opts_t){REPORTS, .ignore_version = true}));
    SUCCEEDS(cart_delete_future(
        carts, key, &(cart_delete_opts_t){REPORTS, .ignore_version = true, .exactly_once = true}));
    dyna_item_t item =
        DYNA_ITEM(dyna_attribute("pk", dyna_value_s("a")), dyna_attribute("sk", dyna_value_s("a")));
    SUCCEEDS(dyna_batch_put_future(dyna_table(rig.client, rig.table, "pk", "sk"), &item, 1,
                                   &(dyna_batch_opts_t){REPORTS}));
    cart_page_future_t scan =
        cart_scan_future(carts, &(cart_scan_opts_t){.capacity = DYNA_CAPACITY_TOTAL,
                                                    .consistent = true,
                                                    .project = CART_PATHS(cart_items_path())});
    REQUIRE_NO_ERROR(cart_page_next(scan)->error);
    cart_page_future_free(scan);
    test_drop_results();
    test_rig_close(&rig);
}

static dyna_flow_t read_on(const cart_changes_t *page, void *ctx) {
    (void)page;
    (void)ctx;
    return DYNA_CONTINUE;
}

TEST(further_pages_of_streams_and_shards) {
    NEEDS_FAKE();
    enum { BEYOND_A_PAGE = 101 };
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    const dyna_create_table_opts_t streamed = {.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES};
    for (int i = 0; i < BEYOND_A_PAGE; i++) {
        (void)snprintf(rig.table, sizeof rig.table, "table%d", i);
        SUCCEEDS(shop_create_table_future(rig.client, rig.table, &streamed));
        test_drop_results();
    }
    REQUIRE(RESULT(dyna_streams, dyna_list_streams_future(rig.client, NULL, NULL))->count == BEYOND_A_PAGE);

    /* Where the listing has several pages, a reader asks only for the children of a shard that has closed. */
    for (int i = 0; i < BEYOND_A_PAGE / 2; i++) REQUIRE_OK(dyna_fake_split_shard(rig.fake, rig.table, NULL));
    cart_table_t carts = cart_table(rig.client, rig.table);
    test_drop_results();
    dyna_fake_split_opts_t hidden_child = {.children = 1, .late_ms = 600000};
    REQUIRE_OK(dyna_fake_split_shard(rig.fake, rig.table, &hidden_child));
    dyna_recorder_t *requests = dyna_fake_requests(rig.fake);
    REQUIRE_OK(cart_read_changes(carts, &(dyna_stream_opts_t){.poll_ms = 10}, read_on, NULL));
    for (size_t seen = 0;;) {
        const dyna_recorded_t *listing = dyna_recorder_at(requests, "DescribeStream", seen);
        if (listing && strstr(listing->body, "ShardFilter")) break;
        seen += listing != NULL;
        REQUIRE(seen < 100 && (listing || uv_run(&rig.loop, UV_RUN_ONCE)));
    }
    test_rig_close(&rig);
}
