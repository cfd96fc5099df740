/* Batches and the bulk writer against a server. */
#include "core/list.h"
#include "shop.h"
#include "support/orders.h"
#include "support/server.h"

#include <stdio.h>

enum { MANY = 230 };

static test_rig_t rig;
static order_table_t table;
static order_t orders[MANY];
static order_key_t keys[MANY];

static void open_shop(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "");
    table = order_table(rig.client, rig.table);
    test_orders(orders, keys, MANY);
}

/* Returns how many requests it took. */
static size_t complete(dyna_batch_future_t future, size_t done) {
    const dyna_batch_result_t *result = dyna_batch_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->done == done && result->remaining_count == 0);
    size_t requests = result->requests;
    dyna_batch_future_free(future);
    return requests;
}

static size_t count_stored(void) {
    order_batch_future_t future = order_batch_get_future(table, keys, MANY, NULL);
    REQUIRE_NO_ERROR(order_batch_await(future)->error);
    size_t count = order_batch_await(future)->count;
    order_batch_future_free(future);
    return count;
}

TEST(any_number_is_put_read_and_deleted) {
    open_shop();
    REQUIRE(complete(order_batch_put_future(table, orders, MANY, NULL), MANY) == 10);
    REQUIRE(complete(order_batch_delete_future(table, keys, 30, NULL), 30) == 2);
    complete(order_batch_delete_item_future(table, orders + 30, 10, NULL), 10);

    order_batch_future_t future =
        order_batch_get_future(table, keys, MANY, &(order_batch_get_opts_t){.consistent = true});
    const order_batch_result_t *result = order_batch_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->done == MANY && result->requests == 3 && result->count == MANY - 40);
    for (size_t i = 0; i < MANY; i++) {
        if (i < 40)
            REQUIRE(!result->by_key[i]);
        else
            REQUIRE(order_equal(result->by_key[i], &orders[i]) &&
                    order_equal(&result->items[i - 40], &orders[i]));
    }
    order_batch_future_free(future);
    REQUIRE(complete(order_batch_put_future(table, NULL, 0, NULL), 0) == 0);
    test_rig_close(&rig);
}

TEST(gets_of_one_key_are_merged_and_writes_keep_their_order) {
    open_shop();
    for (size_t i = 0; i < 60; i++) orders[i].number = keys[i].number = (int32_t)(i % 20);
    orders[0].customer_id = keys[0].customer_id = dyna_s("\"Z\xc3\xbc\\ \xf0\x9f\x98\x80");
    dyna_batch_t *batch = dyna_batch_new(rig.client, NULL);
    order_batch_add_put(batch, table, orders, 60);
    REQUIRE(order_batch_add_delete(batch, table, keys + 1, 2) == 60);
    order_batch_add_put(batch, table, orders + 2, 1);
    complete(dyna_batch_send_future(batch), 63);

    order_batch_future_t future = order_batch_get_future(table, keys, 60, NULL);
    const order_batch_result_t *result = order_batch_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->requests == 1 && result->done == 60 && result->count == 20);
    REQUIRE(order_equal(result->by_key[0], &orders[0]));
    REQUIRE(!result->by_key[1] && !result->by_key[41] && order_equal(result->by_key[42], &orders[2]));
    REQUIRE(result->by_key[3] == result->by_key[43] && order_equal(result->by_key[3], &orders[43]));
    order_batch_future_free(future);
    test_rig_close(&rig);
}

static dyna_table_t create_readings(void) {
    static char name[80];
    (void)snprintf(name, sizeof name, "%s-readings", rig.table);
    test_rig_raw(&rig, "CreateTable",
                 "{\"TableName\":\"%s\",\"BillingMode\":\"PAY_PER_REQUEST\",\"AttributeDefinitions\":["
                 "{\"AttributeName\":\"id\",\"AttributeType\":\"B\"},{\"AttributeName\":\"n\","
                 "\"AttributeType\":\"N\"}],"
                 "\"KeySchema\":[{\"AttributeName\":\"id\",\"KeyType\":\"HASH\"},{\"AttributeName\":\"n\","
                 "\"KeyType\":\"RANGE\"}]}",
                 name);
    while (!strstr(test_rig_raw(&rig, "DescribeTable", "{\"TableName\":\"%s\"}", name).ptr, "ACTIVE"))
        uv_sleep(2);
    return dyna_table(rig.client, name, "id", "n");
}

TEST(model_free_keys_are_compared_by_value) {
    open_shop();
    dyna_table_t readings = create_readings();
    dyna_value_t id = dyna_value_bytes(dyna_bytes("\0\xff", 2));
    const dyna_item_t items[] = {
        DYNA_ITEM(dyna_attribute("id", id), dyna_attribute("n", dyna_value_int(100)),
                  dyna_attribute("v", dyna_value_s("old"))),
        DYNA_ITEM(dyna_attribute("v", dyna_value_s("new")), dyna_attribute("n", dyna_value_int(100)),
                  dyna_attribute("id", id), dyna_attribute("w", dyna_value_null())),
    };
    const dyna_item_key_t wanted[] = {dyna_item_key(id, dyna_value_number(dyna_s("1e2"))),
                                      dyna_item_key(id, dyna_value_decimal(dyna_decimal(10000, 2)))};
    REQUIRE(complete(dyna_batch_put_future(readings, items, 2, NULL), 2) == 1);
    dyna_batch_future_t future = dyna_batch_get_future(
        readings, wanted, 2, &(dyna_batch_get_opts_t){.project = DYNA_PATHS(dyna_path("v"))});
    const dyna_batch_result_t *result = dyna_batch_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->count == 1 && result->items[0].partial && !dyna_item_get(result->items, "w"));
    REQUIRE_STR(dyna_item_get(dyna_batch_item(result, 1), "v")->as.text, "new");
    dyna_batch_future_free(future);

    complete(dyna_batch_delete_future(readings, wanted, 2, NULL), 2);
    future = dyna_batch_get_future(readings, wanted, 1, NULL);
    REQUIRE(!dyna_batch_await(future)->error && dyna_batch_await(future)->count == 0);
    dyna_batch_future_free(future);
    test_rig_close(&rig);
}

TEST(one_batch_spans_tables_and_entities) {
    open_shop();
    dyna_table_t readings = create_readings();
    cart_table_t carts = cart_table(rig.client, rig.table);
    cart_t cart = {.customer_id = dyna_s("alice"), .items = 3, .revision = 4};
    cart_key_t cart_key = cart_key_of(&cart);
    dyna_item_key_t key = dyna_item_key(dyna_value_bytes(dyna_bytes("a", 1)), dyna_value_int(1));
    dyna_item_t reading = DYNA_ITEM(dyna_attribute("id", key.partition), dyna_attribute("n", key.sort));
    dyna_batch_t *batch = dyna_batch_new(rig.client, &(dyna_batch_opts_t){.ignore_version = true});
    order_batch_add_put(batch, table, orders, 2);
    dyna_batch_add_put(batch, readings, &reading, 1);
    cart_batch_add_put(batch, carts, &cart, 1);
    REQUIRE(complete(dyna_batch_send_future(batch), 4) == 1);

    batch = dyna_batch_new(rig.client, &(dyna_batch_opts_t){.capacity = DYNA_CAPACITY_TOTAL});
    size_t whole = order_batch_add_get(batch, table, keys, 3, NULL);
    size_t other = dyna_batch_add_get(batch, readings, &key, 1, NULL);
    size_t of_cart = cart_batch_add_get(batch, carts, &cart_key, 1, NULL);
    size_t part = order_batch_add_get(batch, table, keys + 1, 1,
                                      &(order_batch_get_opts_t){.project = ORDER_PATHS(order_total_path())});
    dyna_batch_future_t future = dyna_batch_send_future(batch);
    const dyna_batch_result_t *result = dyna_batch_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->requests == 2 && result->capacity.units > 0 && result->capacity.part_count == 2);
    REQUIRE(order_equal(order_batch_item(result, whole + 1), &orders[1]) &&
            !order_batch_item(result, whole + 2));
    REQUIRE(dyna_item_equal(dyna_batch_item(result, other), &reading));
    REQUIRE(cart_batch_item(result, of_cart)->revision == 5);
    REQUIRE(!order_batch_item(result, of_cart) && !order_batch_item(result, 99));
    const order_t *partial = order_batch_item(result, part);
    REQUIRE(dyna_extras_partial(partial->extras) && partial->total.low == 1 && !partial->placed_at.set);
    dyna_batch_future_free(future);
    test_rig_close(&rig);
}

TEST(a_missing_table_surfaces_as_itself_with_everything_remaining) {
    open_shop();
    dyna_batch_future_t future =
        order_batch_put_future(order_table(rig.client, "no-such-table"), orders, 30, NULL);
    const dyna_batch_result_t *result = dyna_batch_await(future);
    REQUIRE_ERROR(result->error, DYNA_E_RESOURCE_NOT_FOUND, "BatchWriteItem on no-such-table");
    REQUIRE(result->done == 0 && result->remaining_count == 30 && result->remaining[29] == 29);
    dyna_batch_future_free(future);
    test_rig_close(&rig);
}

TEST(a_writer_takes_more_than_it_holds) {
    open_shop();
    dyna_writer_t *writer;
    dyna_batch_future_t future =
        dyna_writer_new_future(&writer, rig.client, &(dyna_writer_opts_t){.max_pending = 60}, NULL);
    for (size_t i = 0; i < MANY; i++) {
        REQUIRE_OK(dyna_writer_wait(writer));
        REQUIRE_OK(order_writer_put(writer, table, &orders[i]));
    }
    REQUIRE_OK(dyna_writer_wait(writer));
    REQUIRE_OK(order_writer_delete(writer, table, keys[MANY - 1]));
    dyna_writer_finish(writer);
    complete(future, MANY + 1);
    REQUIRE(count_stored() == MANY - 1);
    test_rig_close(&rig);
}
