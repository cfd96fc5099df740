/* Reading moto's streams. */
#include "shop.h"
#include "support/server.h"

static void put_cart(cart_table_t carts, int64_t items) {
    cart_future_t future = cart_put_future(
        carts, &(cart_t){.customer_id = dyna_s("alice"), .items = items, .revision = items - 1}, NULL);
    REQUIRE_NO_ERROR(cart_await(future)->error);
    cart_future_free(future);
}

static const cart_changes_t *next_page(cart_changes_future_t future, size_t count) {
    const cart_changes_t *page = cart_changes_next(future);
    REQUIRE_NO_ERROR(page->error);
    REQUIRE_MSG(page->count == count, "%zu changes", page->count);
    return page;
}

static cart_table_t open_carts(test_rig_t *rig) {
    test_rig_open(rig, NULL);
    dyna_table_future_t created = shop_create_table_future(
        rig->client, rig->table, &(dyna_create_table_opts_t){.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES});
    REQUIRE_NO_ERROR(dyna_table_await(created)->error);
    dyna_table_future_free(created);
    return cart_table(rig->client, rig->table);
}

TEST(from_the_oldest_a_checkpoint_and_the_latest) {
    test_rig_t rig;
    cart_table_t carts = open_carts(&rig);
    put_cart(carts, 1);
    put_cart(carts, 2);

    dyna_arena_t *arena = dyna_arena_new();
    dyna_stream_opts_t opts = {.poll_ms = 20, .call.timeout_ms = 20000};
    cart_changes_future_t future = cart_read_changes_future(carts, &opts);
    const cart_changes_t *page = next_page(future, 2);
    REQUIRE(page->items[0].kind == DYNA_CHANGE_INSERT && !page->items[0].before && page->items[0].time.set);
    REQUIRE(page->items[1].kind == DYNA_CHANGE_MODIFY && page->items[1].before->items == 1 &&
            page->items[1].after->items == 2);
    opts.checkpoint = dyna_arena_str(arena, page->checkpoint);
    cart_changes_future_free(future);

    put_cart(carts, 3);
    future = cart_read_changes_future(carts, &opts);
    REQUIRE(next_page(future, 1)->items[0].after->items == 3);
    cart_changes_future_free(future);

    future = cart_read_changes_future(
        carts, &(dyna_stream_opts_t){.from = DYNA_FROM_LATEST, .poll_ms = 20, .call.timeout_ms = 20000});
    next_page(future, 0);
    test_rig_raw(&rig, "DeleteItem",
                 "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"CUSTOMER#alice\"},\"sk\":{\"S\":\"CART\"}}}",
                 rig.table);
    page = next_page(future, 1);
    REQUIRE(page->items[0].kind == DYNA_CHANGE_REMOVE && page->items[0].before->items == 3 &&
            !page->items[0].after);
    cart_changes_future_free(future);

    dyna_streams_future_t listing = dyna_list_streams_future(rig.client, rig.table, NULL);
    REQUIRE(dyna_streams_await(listing)->count == 1);
    dyna_stream_future_t description =
        dyna_describe_stream_future(rig.client, dyna_streams_await(listing)->items[0].arn.ptr, NULL);
    REQUIRE(dyna_stream_await(description)->shard_count == 1);
    dyna_stream_future_free(description);
    dyna_streams_future_free(listing);
    dyna_arena_free(arena);
    test_rig_close(&rig);
}

TEST(a_group_in_the_streamed_table_goes_on_after_the_last_page_that_was_handled) {
    test_rig_t rig;
    cart_table_t carts = open_carts(&rig);
    dyna_stream_opts_t opts = {
        .poll_ms = 20, .call.timeout_ms = 20000, .group = {.name = "mailer", .table = carts.base}};
    put_cart(carts, 1);
    cart_changes_future_t future = cart_read_changes_future(carts, &opts);
    REQUIRE(next_page(future, 1)->items[0].after->items == 1);
    put_cart(carts, 2);
    REQUIRE(next_page(future, 1)->items[0].after->items == 2);
    cart_changes_future_free(future); /* without asking for more, so the second page was not handled */
    test_rig_run(&rig);

    future = cart_read_changes_future(carts, &opts);
    const cart_changes_t *page = next_page(future, 1);
    REQUIRE(page->items[0].after->items == 2 && dyna_lease_fence(page->lease) == 2);
    cart_changes_future_free(future);
    test_rig_close(&rig);
}
