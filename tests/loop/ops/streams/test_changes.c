/* Records as typed changes, from a stream and from Lambda. */
#include "core/buf.h"
#include "rig.h"
#include "shop.h"

#define KEYS "\"pk\":{\"S\":\"CUSTOMER#a\"},\"sk\":{\"S\":\"CART\"}"
#define CART(items)                                                                                          \
    "{" KEYS ",\"_type\":{\"S\":\"CART\"},\"CustomerId\":{\"S\":\"a\"},\"Items\":" items                     \
    ",\"Revision\":{\"N\":\"1\"}}"
#define GOOD_CART CART("{\"N\":\"7\"}")
#define BAD_CART CART("{\"S\":\"planted\"}")
#define ORDER                                                                                                \
    "{" KEYS ",\"_type\":{\"S\":\"ORDER\"},\"CustomerId\":{\"S\":\"a\"},\"Number\":{\"N\":\"3\"},"           \
    "\"Status\":{\"S\":\"Placed\"},"                                                                         \
    "\"PlacedAt\":{\"S\":\"2030-01-01T00:00:00.0000000Z\"},\"Total\":{\"N\":\"1\"},\"Paid\":{\"BOOL\":true}" \
    ",\"Lines\":{\"L\":[]}}"
#define STRANGER "{" KEYS ",\"ttl\":{\"N\":\"1893455000\"}}"

static void put(const char *item) { REQUIRE_OK(dyna_fake_put(rig.fake, "Shop", item)); }

TEST(an_item_that_changes_its_entity) {
    rig_open(false);
    put(GOOD_CART);
    put(ORDER);
    put(STRANGER);
    REQUIRE_OK(dyna_fake_delete(rig.fake, "Shop", "{" KEYS "}"));

    order_changes_future_t orders =
        order_read_changes_future(order_table(rig.client, NULL), &(dyna_stream_opts_t){.keep_raw = true});
    const order_changes_t *page = order_changes_next(orders);
    REQUIRE(page->count == 2);
    REQUIRE(page->items[0].kind == DYNA_CHANGE_INSERT && !page->items[0].before &&
            page->items[0].after->number == 3);
    REQUIRE(page->items[1].kind == DYNA_CHANGE_REMOVE && !page->items[1].after && !page->items[1].expired);
    REQUIRE(page->items[1].raw->kind == DYNA_CHANGE_MODIFY &&
            dyna_item_get(page->items[1].raw->after, "ttl"));
    REQUIRE(dyna_timestamp_to_unix_ms(page->items[0].time) == dyna_fake_now(rig.fake) &&
            dyna_item_get(&page->items[0].keys, "sk"));
    order_changes_future_free(orders);

    customer_data_changes_future_t all =
        customer_data_read_changes_future(customer_data_table(rig.client, NULL), NULL);
    const customer_data_changes_t *mixed = customer_data_changes_next(all);
    REQUIRE(mixed->count == 4 && !mixed->items[0].raw);
    REQUIRE(mixed->items[1].kind == DYNA_CHANGE_REMOVE && mixed->items[1].before->as.cart.items == 7);
    REQUIRE(mixed->items[2].kind == DYNA_CHANGE_INSERT && mixed->items[2].after->as.order.number == 3);
    REQUIRE(dyna_str_equal(mixed->items[1].sequence_number, mixed->items[2].sequence_number));
    customer_data_changes_future_free(all);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    rig_close();
}

TEST(a_deletion_by_time_to_live_is_marked) {
    rig_open(false);
    REQUIRE_OK(dyna_fake_call(
        rig.fake, "UpdateTimeToLive",
        "{\"TableName\":\"Shop\",\"TimeToLiveSpecification\":{\"Enabled\":true,\"AttributeName\":\"ttl\"}}",
        NULL));
    put(STRANGER);
    REQUIRE_OK(dyna_fake_expire_items(rig.fake, "Shop", NULL));
    dyna_changes_future_t future = dyna_read_changes_future(cart_table(rig.client, NULL).base, NULL);
    const dyna_changes_t *page = dyna_changes_next(future);
    REQUIRE(page->count == 2 && !page->items[0].expired && page->items[1].expired &&
            page->items[1].kind == DYNA_CHANGE_REMOVE);
    dyna_changes_future_free(future);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    rig_close();
}

static bool skip_it(const dyna_error_t *error, const dyna_stream_record_t *record, dyna_str_t shard_id,
                    void *ctx) {
    REQUIRE_ERROR(error, DYNA_E_MAPPING, "Cart.Items");
    REQUIRE(dyna_item_get(record->after, "Items") && !strstr(error->message, "planted"));
    *(size_t *)ctx = shard_id.len;
    return true;
}

TEST(an_image_that_does_not_fit_ends_the_read_before_it_or_is_skipped) {
    rig_open(false);
    write_carts(3);
    put(BAD_CART);
    write_carts(2);
    for (int again = 0; again < 2; again++) {
        start_reading((dyna_stream_opts_t){0});
        expect_end(DYNA_E_MAPPING, "Cart.Items");
        REQUIRE(rig.changes == 3 && strstr(rig.message, "shardId-"));
    }
    size_t shard_id_len = 0;
    catch_up((dyna_stream_opts_t){.on_mismatch = skip_it, .hook_ctx = &shard_id_len});
    REQUIRE(shard_id_len > 0 && dyna_client_stats(rig.client).skipped_items == 1);
    rig_close();
}

#define RECORD(name, number, images, more)                                                                   \
    "{\"eventID\":\"\",\"eventName\":\"" name                                                                \
    "\",\"eventSource\":\"aws:dynamodb\",\"dynamodb\":{\"ApproximateCreationDateTime\":1.4794997405E9,"      \
    "\"Keys\":{" KEYS "}," images "\"SequenceNumber\":\"" number "\"}" more "}"
#define NEW(image) "\"NewImage\":" image ","
#define OLD(image) "\"OldImage\":" image ","
#define BY_THE_SERVICE ",\"userIdentity\":{\"type\":\"Service\",\"principalId\":\"dynamodb.amazonaws.com\"}"

static void decode_an_event(void *ctx) {
    (void)ctx;
    static const char event[] = "{\"Records\":[" RECORD("INSERT", "111", NEW(GOOD_CART), "") "," RECORD(
        "INSERT", "222", NEW(ORDER), "") "," RECORD("MODIFY", "333", NEW(GOOD_CART),
                                                    "") "," RECORD("REMOVE", "444", OLD(GOOD_CART),
                                                                   BY_THE_SERVICE) "]}";
    dyna_arena_t *arena = dyna_arena_new();
    cart_changes_t carts;
    dyna_code_t code =
        arena
            ? cart_changes_from_lambda(dyna_s(event), &(dyna_stream_opts_t){.keep_raw = true}, arena, &carts)
            : DYNA_E_NO_MEMORY;
    REQUIRE(code == (test_allocation_failed() ? DYNA_E_NO_MEMORY : DYNA_OK));
    if (code == DYNA_OK) {
        REQUIRE(carts.count == 3 && carts.items[0].after->items == 7 &&
                dyna_timestamp_to_unix_ms(carts.items[0].time) == 1479499740500);
        REQUIRE(carts.items[1].kind == DYNA_CHANGE_MODIFY && !carts.items[1].before &&
                carts.items[2].expired);
        REQUIRE_STR(carts.items[2].id, "444");
    }
    dyna_arena_free(arena);
}

TEST(a_lambda_event_with_each_allocation_failing) { test_fail_each_allocation(decode_an_event, NULL); }

TEST(a_number_as_key_and_a_time_as_text) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_changes_t records;
    REQUIRE_OK(
        dyna_changes_from_lambda(dyna_s("[{\"eventName\":\"REMOVE\",\"dynamodb\":{\"SequenceNumber\":\"1\","
                                        "\"ApproximateCreationDateTime\":\"1970-01-01T00:00:02.5\","
                                        "\"Keys\":{\"a\":{\"S\":\"x\"},\"b\":{\"N\":\"5\"}}}}]"),
                                 NULL, arena, &records));
    int64_t number = 0;
    REQUIRE_OK(dyna_item_get_int(&records.items[0].keys, "b", &number));
    REQUIRE(number == 5 && records.items[0].keys.count == 2 &&
            dyna_timestamp_to_unix_ms(records.items[0].time) == 2500);
    dyna_arena_free(arena);
}

TEST(lambda_events_that_do_not_fit) {
    dyna_arena_t *arena = dyna_arena_new();
    cart_changes_t carts;
    dyna_str_t event = dyna_s(
        "[" RECORD("INSERT", "1", NEW(GOOD_CART), "") "," RECORD("INSERT", "2", NEW(BAD_CART), "") "]");
    REQUIRE_CODE(cart_changes_from_lambda(event, NULL, arena, &carts), DYNA_E_MAPPING,
                 "stream record 2: Cart.Items");
    REQUIRE(carts.count == 1);
    REQUIRE_OK(cart_changes_from_lambda(
        event, &(dyna_stream_opts_t){.on_mismatch = skip_it, .hook_ctx = &(size_t){0}}, arena, &carts));

    dyna_changes_t records;
    event = dyna_s("[" RECORD("REMOVE", "1", "", "") "]");
    REQUIRE_CODE(cart_changes_from_lambda(event, NULL, arena, &carts), DYNA_E_MAPPING, "NEW_AND_OLD_IMAGES");
    REQUIRE_OK(dyna_changes_from_lambda(event, NULL, arena, &records));
    REQUIRE(records.count == 1 && !records.items[0].before && dyna_item_get(&records.items[0].keys, "pk"));
    REQUIRE_CODE(dyna_changes_from_lambda(dyna_s("{\"Records\":[{\"eventName\":\"ObjectCreated:Put\"}]}"),
                                          NULL, arena, &records),
                 DYNA_E_INVALID_ARGUMENT, "not of a DynamoDB stream");
    REQUIRE_CODE(dyna_changes_from_lambda(dyna_s("{}"), NULL, arena, &records), DYNA_E_INVALID_ARGUMENT,
                 "no Records");
    REQUIRE_CODE(dyna_changes_from_lambda(dyna_s("{"), NULL, arena, &records), DYNA_E_INVALID_ARGUMENT,
                 "JSON");
    dyna_arena_free(arena);
}

static void write_shuffled(dyna_buf_t *out, const char **members, size_t count) {
    dyna_buf_char(out, '{');
    for (; count; count--) {
        const char **chosen = &members[test_below(count)];
        dyna_buf_printf(out, "%s%c", *chosen, count > 1 ? ',' : '}');
        *chosen = members[count - 1];
    }
}

TEST(the_members_of_a_record_may_come_in_any_order) {
    for (int round = 0; round < 500; round++) {
        dyna_buf_t body = {0};
        dyna_buf_t event = {0};
        const char *inner[] = {"\"ApproximateCreationDateTime\":1893456000.123",
                               "\"Keys\":{\"k\":{\"S\":\"a\"}}",
                               "\"OldImage\":{\"k\":{\"S\":\"a\"}}",
                               "\"SequenceNumber\":\"7\"",
                               "\"SizeBytes\":9",
                               "\"StreamViewType\":\"OLD_IMAGE\"",
                               "\"Later\":[null]"};
        DYNA_BUF_LITERAL(&body, "\"dynamodb\":");
        write_shuffled(&body, inner, sizeof inner / sizeof *inner);
        const char *outer[] = {
            dyna_buf_view(&body).ptr, "\"awsRegion\":\"r\"",
            "\"eventID\":\"id\"",     "\"eventName\":\"REMOVE\"",
            "\"eventVersion\":1.1",   "\"userIdentity\":{\"principalId\":\"dynamodb.amazonaws.com\"}"};
        dyna_buf_char(&event, '[');
        write_shuffled(&event, outer, sizeof outer / sizeof *outer);
        dyna_buf_char(&event, ']');

        dyna_arena_t *memory = dyna_arena_new();
        dyna_changes_t changes;
        REQUIRE_OK(dyna_changes_from_lambda(dyna_buf_view(&event), NULL, memory, &changes));
        const dyna_stream_record_t *change = changes.items;
        REQUIRE(changes.count == 1 && change->kind == DYNA_CHANGE_REMOVE && change->expired &&
                change->before && !change->after);
        REQUIRE(dyna_item_equal(&change->keys, change->before) &&
                dyna_timestamp_to_unix_ms(change->time) == INT64_C(1893456000123));
        REQUIRE_STR(change->id, "id");
        REQUIRE_STR(change->sequence_number, "7");
        dyna_arena_free(memory);
        dyna_buf_free(&body);
        dyna_buf_free(&event);
    }
}
