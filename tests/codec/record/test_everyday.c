/* A schema of ordinary names generates without help, and each function reaches the attribute that it names.
 */
#include "codec/arena_test.h"
#include "everyday.h"
#include "shop.h"
#include "support/server.h"

static test_rig_t rig;
static dyna_str_t json;

#define REQUIRE_HOLDS(part) REQUIRE_CONTAINS(json, json_of(part).ptr)

static void render_row_query(const day_row_query_opts_t *opts) {
    REQUIRE_OK(
        day_row_query_render(day_row_table(rig.client, NULL), day_row_pk(dyna_s("p")), opts, arena, &json));
}

static void render_order_update(day_order_action_t action, day_order_condition_t condition) {
    day_order_update_opts_t opts = {.actions = DAY_ORDER_DO(action), .condition = condition};
    REQUIRE_OK(day_order_update_render(day_order_table(rig.client, NULL), day_order_key(dyna_s("b")), &opts,
                                       arena, &json));
}

ARENA_TEST(a_field_called_sk_gives_way_to_the_sort_key) {
    test_rig_open(&rig, NULL);
    render_row_query(&(day_row_query_opts_t){.sk = day_row_sk_begins_with(dyna_s("A"))});
    REQUIRE_HOLDS("begins_with(");
    REQUIRE_HOLDS(":'SK'");
    render_row_query(&(day_row_query_opts_t){.filter = day_row_gsi1_sk_field_eq(dyna_s("A"))});
    REQUIRE_HOLDS(":'GSI1SK'");
    REQUIRE(day_row_sk_field_path().base.count == 1 && day_row_set_gsi1_sk(dyna_s("A")).base.action.op);
    REQUIRE_STR(dyna_s(DAY_ROW_GSI1_INDEX_NAME), "GSI1");
    REQUIRE_STR(dyna_s(DAY_CUSTOMER_ORDERS_BY_DATE_INDEX_NAME), "orders-by_date");
    test_rig_close(&rig);
}

ARENA_TEST(a_field_gives_way_to_another_entity_and_a_shortcut_to_a_field) {
    test_rig_open(&rig, NULL);
    day_order_action_t count = day_order_set_item_count(2);
    render_order_update(count, day_order_item_field_id_eq(dyna_s("x")));
    REQUIRE_HOLDS(":'ItemCount'");
    REQUIRE_HOLDS(":'Item'");
    render_order_update(day_order_set_item_name(dyna_s("n")), day_order_item_count_field_gt(1));
    REQUIRE_HOLDS(":'ItemCount'");
    render_order_update(count, day_order_buyer_id_eq(dyna_s("x")));
    REQUIRE_HOLDS(":'BuyerId'");
    render_order_update(count, day_order_buyer_where(day_buyer_id_eq(dyna_s("x"))));
    REQUIRE_HOLDS(":'Id'");
    day_order_item_condition_t of_item = day_order_item_count_gt(1);
    REQUIRE(of_item.base.condition.op == DYNA_GT);
    test_rig_close(&rig);
}

ARENA_TEST(the_keys_of_another_entitys_indexes_are_kept) {
    day_order_t order;
    REQUIRE_OK(day_order_from_json(json_of("{'BuyerId':{'S':'b'},'ItemCount':{'N':'1'},'Email':{'S':'e'},"
                                           "'orders-by_datepk':{'S':'NAME#b'}}"),
                                   arena, &order));
    REQUIRE_OK(day_order_to_json(&order, arena, &json));
    REQUIRE_STR(
        json,
        json_of(
            "{'pk':{'S':'CUSTOMER#b'},'sk':{'S':'ORDER'},'_type':{'S':'ORDER'},"
            "'BuyerId':{'S':'b'},'ItemCount':{'N':'1'},'Email':{'S':'e'},'orders-by_datepk':{'S':'NAME#b'}}")
            .ptr);
}

ARENA_TEST(a_member_called_unknown_is_apart_from_unknown_names) {
    day_order_t order = {.buyer_id = dyna_s("b"), .carrier = DAY_CARRIER_UNSPECIFIED};
    REQUIRE_OK(day_order_to_json(&order, arena, &json));
    REQUIRE_HOLDS("'Carrier':{'S':'Unknown'}");
    REQUIRE(day_order_from_json(json, arena, &order) == DYNA_OK && order.carrier == DAY_CARRIER_UNSPECIFIED);
}

ARENA_TEST(whole_items_of_a_customer_a_label_and_a_shipment) {
    day_customer_t customer = {.id = dyna_s("alice"), .name = dyna_s("Alice"), .email = dyna_s("e")};
    REQUIRE_OK(day_customer_to_json(&customer, arena, &json));
    REQUIRE_HOLDS("{'pk':{'S':'CUSTOMER#alice'},'sk':{'S':'PROFILE'},");
    REQUIRE_HOLDS("'_type':{'S':'CUSTOMER'},'Id':{'S':'alice'},'Name':{'S':'Alice'},'Email':{'S':'e'}}");

    day_label_record_t label = {.id = dyna_s("l1"),
                                .label = json_of("{'To':'Bern','Weight':1.50,'Note':null}")};
    REQUIRE_OK(day_label_record_to_json(&label, arena, &json));
    REQUIRE_STR(json, json_of("{'pk':{'S':'LABEL#l1'},'_type':{'S':'LABEL'},'Id':{'S':'l1'},"
                              "'Label':{'M':{'To':{'S':'Bern'},'Weight':{'N':'1.50'}}}}")
                          .ptr);

    day_shipment_t shipment;
    REQUIRE_OK(day_shipment_from_json(json_of("{'pk':{'S':'SHIPMENT#s'},'DeliveredAt':{'S':''},"
                                              "'PromisedFor':{'S':'2026-11-20T11:00:00.0000000+01:00'}}"),
                                      arena, &shipment));
    REQUIRE_OK(day_shipment_to_json(&shipment, arena, &json));
    REQUIRE_STR(json,
                json_of("{'pk':{'S':'SHIPMENT#s'},'_type':{'S':'SHIPMENT'},'Id':{'S':'s'},"
                        "'PromisedFor':{'S':'2026-11-20T11:00:00.0000000+01:00'},'DeliveredAt':{'S':''}}")
                    .ptr);
}

ARENA_TEST(an_ignored_member_may_have_any_c_type) {
    day_order_item_t item = {.name = dyna_s("n"), .owner = &rig};
    day_order_item_t *clone = day_order_item_clone(&item);
    REQUIRE(clone->owner == &rig);
    dyna_free(clone);
    day_order_item_t back;
    REQUIRE_OK(day_order_item_to_json(&item, arena, &json));
    REQUIRE_OK(day_order_item_from_json(json, arena, &back));
    REQUIRE(!strstr(json.ptr, "Owner") && !back.owner && day_order_item_equal(&item, &back));
}

ARENA_TEST(a_type_of_ones_own_may_be_a_pointer) {
    static const char *const titles[] = {"Dr", "Prof"};
    test_rig_open(&rig, NULL);
    render_row_query(&(day_row_query_opts_t){.filter = day_row_title_in(titles, 2)});
    REQUIRE_HOLDS("{'S':'Prof'}");
    test_rig_close(&rig);
    dyna_str_t key = dyna_s("k");
    day_row_t row = {.pk = key,
                     .sk = key,
                     .gsi1_pk = key,
                     .gsi1_sk = key,
                     .titles = &(day_text_list_t){.const_items = titles, .count = 2}};
    day_row_t *clone = day_row_clone(&row);
    REQUIRE_OK(day_row_to_json(clone, arena, &json));
    REQUIRE_HOLDS("'Titles':{'L':[{'S':'Dr'},{'S':'Prof'}]}");
    dyna_free(clone);
}
