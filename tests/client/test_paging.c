/* Caps, empty pages, and the tokens that continue a read. */
#include "shop.h"

#include "client/orders.h"

TEST(a_read_capped_at_3_of_a_page_of_10_continues_at_4) {
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 10, 1);
    /* With a filter all ten are asked for and the reply is cut; without one, only three are. */
    const order_condition_t filters[2] = {[1] = order_total_exists()};
    for (size_t i = 0; i < 2; i++) {
        const test_pages_t *first = QUERY(shop, .filter = filters[i], .take = 3, .page_size = 10);
        REQUIRE_NAMES(first, "1 2 3");
        REQUIRE(first->more && (i == 0 || first->scanned == 10));
        REQUIRE_NAMES(QUERY(shop, .token = dyna_s(first->token)), "4 5 6 7 8 9 10");
        first = QUERY(shop, .filter = filters[i], .take = 3, .descending = true, .select = order_paid_path());
        REQUIRE_NAMES(QUERY(shop, .token = dyna_s(first->token), .descending = true, .take = 2), "7 6");
    }
    test_rig_close(&shop.rig);
}

/* Orders of two customers share their index keys, so only the table's keys tell where the read stopped. */
TEST(on_an_index_the_token_holds_the_keys_of_index_and_table) {
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 5, 1);
    add_orders(&shop, "bob", 1, 5, 1);
    order_by_status_pk_t placed = order_by_status_pk(ORDER_STATUS_PLACED);
    const test_pages_t *all =
        test_pages(order_by_status_query_future(shop.orders, placed, NULL).base, name_by_key);
    order_by_status_query_opts_t opts = {.filter = order_total_exists(),
                                         .project = ORDER_PATHS(order_paid_path()),
                                         .take = 3,
                                         .page_size = 10};
    const test_pages_t *first =
        test_pages(order_by_status_query_future(shop.orders, placed, &opts).base, name_by_key);
    opts = (order_by_status_query_opts_t){.token = dyna_s(first->token)};
    const test_pages_t *rest =
        test_pages(order_by_status_query_future(shop.orders, placed, &opts).base, name_by_key);
    REQUIRE(all->items == 10 && first->items == 3 && first->scanned == 10);
    REQUIRE_NAMES(rest, all->names + strlen(first->names) + 1);
    test_rig_close(&shop.rig);
}

TEST(an_empty_page_with_a_key_is_not_the_end) {
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 9, 1);
    order_condition_t last = order_total_ge(dyna_decimal(9, 0));
    const test_pages_t *seen = QUERY(shop, .filter = last, .page_size = 2);
    REQUIRE_NAMES(seen, "9");
    REQUIRE(seen->pages == 5);
    REQUIRE_NAMES(QUERY(shop, .filter = last, .page_size = 2, .take = 1, .one_page = true), "9");
    seen = QUERY(shop, .filter = last, .page_size = 2, .one_page = true);
    REQUIRE(seen->items == 0 && seen->more && seen->token[0]);

    order_scan_opts_t scan = {.filter = last, .page_size = 2};
    REQUIRE_NAMES(test_pages(order_scan_future(shop.orders, &scan).base, name_by_number), "9");
    order_fan_out_opts_t fan_out = {.filter = last, .page_size = 2};
    REQUIRE_NAMES(test_pages(order_fan_out_future(shop.orders, (order_pk_t[]){ALICE}, 1, &fan_out).base,
                             name_by_number),
                  "9");
    REQUIRE(test_count(order_query_count_future(
                shop.orders, ALICE, &(order_query_count_opts_t){.filter = last, .page_size = 2})) == 1);
    test_rig_close(&shop.rig);
}

TEST(every_page_of_a_stream_has_a_token_and_a_raw_key) {
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 5, 1);
    order_page_future_t future =
        order_query_future(shop.orders, ALICE, &(order_query_opts_t){.page_size = 2, .prefetch = true});
    const order_page_t *page = order_page_next(future);
    dyna_str_t token;
    dyna_item_t key;
    REQUIRE_OK(dyna_page_token(page, &token));
    REQUIRE_OK(dyna_page_key(page, &key));
    REQUIRE(!page->last && key.count == 2);
    REQUIRE_STR(dyna_item_get(&key, "sk")->as.text, "ORDER#000002");
    REQUIRE_NAMES(QUERY(shop, .token = token), "3 4 5");
    REQUIRE_NAMES(QUERY(shop, .start_key = &key), "3 4 5");
    REQUIRE_FAILED(QUERY(shop, .start_key = &key, .token = token), DYNA_E_INVALID_ARGUMENT, "together");
    order_page_future_free(future);
    test_rig_close(&shop.rig);
}

TEST(a_token_fits_no_other_read) {
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 4, 1);
    test_pages_t first = *QUERY(shop, .sk = order_sk_ge(1), .take = 1);
    dyna_str_t token = dyna_s(first.token);
    order_query_opts_t same = {.sk = order_sk_ge(1), .token = token};

    REQUIRE_FAILED(QUERY(shop, .token = token), DYNA_E_TOKEN, "another");
    REQUIRE_FAILED(QUERY(shop, .sk = order_sk_ge(0), .token = token), DYNA_E_TOKEN, "another");
    REQUIRE_FAILED(QUERY(shop, .sk = order_sk_ge(1), .descending = true, .token = token), DYNA_E_TOKEN,
                   "another");
    REQUIRE_CODE(order_query(shop.orders, order_pk(dyna_s("bob")), &same, NULL, NULL), DYNA_E_TOKEN,
                 "another");
    REQUIRE_CODE(order_query(order_table(shop.rig.client, "Other"), ALICE, &same, NULL, NULL), DYNA_E_TOKEN,
                 "another");
    REQUIRE_CODE(order_scan(shop.orders, &(order_scan_opts_t){.token = token}, NULL, NULL), DYNA_E_TOKEN,
                 "another");

    const test_pages_t *scan =
        test_pages(order_scan_future(shop.orders, &(order_scan_opts_t){.take = 1}).base, name_by_number);
    REQUIRE_CODE(order_by_status_scan(
                     shop.orders, &(order_by_status_scan_opts_t){.token = dyna_s(scan->token)}, NULL, NULL),
                 DYNA_E_TOKEN, "another");
    REQUIRE_CODE(order_scan(shop.orders, &(order_scan_opts_t){.segments = 2, .token = dyna_s(scan->token)},
                            NULL, NULL),
                 DYNA_E_TOKEN, "another");

    /* The filter, the projection and the sizes may change from page to page. */
    REQUIRE_NAMES(
        QUERY(shop, .sk = order_sk_ge(1), .token = token, .filter = order_paid_eq(true), .page_size = 1),
        "2 4");
    test_rig_close(&shop.rig);
}

TEST(token_keys_rotate) {
    const dyna_bytes_t keys[] = {dyna_bytes("a new key of thirty-two bytes...", 32),
                                 dyna_bytes("an old key of thirty-two bytes..", 32)};
    const dyna_client_opts_t clients[] = {{.token_keys = keys, .token_key_count = 2},
                                          {.token_keys = keys, .token_key_count = 1},
                                          {.plain_tokens = true}};
    const char *const refusals[] = {NULL, "no longer in use", "this client has none"};
    shop_t shop;
    open_shop(&shop, &(dyna_client_opts_t){.token_keys = keys + 1, .token_key_count = 1});
    add_orders(&shop, "alice", 1, 3, 1);
    order_page_future_t future = order_query_future(shop.orders, ALICE, &(order_query_opts_t){.take = 1});
    const order_page_t *page = order_page_next(future);
    order_query_opts_t opts = {0};
    REQUIRE_OK(dyna_page_token(page, &opts.token));
    REQUIRE_NAMES(QUERY(shop, .token = opts.token), "2 3");

    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < 3; i++) {
        test_rig_t other;
        dyna_str_t json;
        test_rig_open(&other, &clients[i]);
        dyna_code_t code =
            order_query_render(order_table(other.client, shop.rig.table), ALICE, &opts, arena, &json);
        if (refusals[i])
            REQUIRE_CODE(code, DYNA_E_TOKEN, refusals[i]);
        else
            REQUIRE_CONTAINS(json, "ORDER#000001");
        test_rig_close(&other);
    }
    dyna_arena_free(arena);

    test_rig_close(&shop.rig);
    REQUIRE_CODE(dyna_page_token(page, &opts.token), DYNA_E_CLOSED, "closed");
    order_page_future_free(future);
}
