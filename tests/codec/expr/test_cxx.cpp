/* The C++ equivalents of ORDER_ALL, ORDER_ANY, ORDER_DO and their kin. */
#include "shop.h"
#include "support/test.h"

#include <type_traits>

static auto large_or_paid() { return ORDER_ANY(order_total_gt(dyna_decimal(100, 0)), order_paid_eq(true)); }

/* An unnamed group would dangle in an options struct, so it does not convert. */
static_assert(!std::is_convertible_v<decltype(large_or_paid()), order_condition_t>);
static_assert(std::is_convertible_v<decltype(large_or_paid()) &, order_condition_t>);
static_assert(!std::is_convertible_v<decltype(large_or_paid()) &, cart_condition_t>);

/* Nor does what belongs to another entity, or a clause that a verb lacks. */
template <class Table, class Key>
concept can_get = requires(Table table, Key key) {
    order_get_future(table, key, nullptr);
};
static_assert(can_get<order_table_t, order_key_t>);
static_assert(!can_get<order_table_t, cart_key_t> && !can_get<cart_table_t, order_key_t>);
static_assert(!std::is_convertible_v<cart_action_t, order_action_t> &&
              !std::is_convertible_v<cart_path_t, order_path_t>);
template <class Opts>
concept has_if_version = requires(Opts opts) {
    opts.if_version;
};
static_assert(has_if_version<cart_update_opts_t> && !has_if_version<cart_put_opts_t>);

TEST(groups_hold_their_members) {
    auto holes = ORDER_HOLES(order_hole(order_lines_path()), order_literal(dyna_value_int(2)));
    auto condition = ORDER_ALL(large_or_paid(), order_text("size(?) > ?", holes));
    auto actions = ORDER_DO(order_set_paid(true), order_remove_ship_to());
    order_update_opts_t opts{};
    opts.actions = actions;
    opts.condition = condition;

    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json;
    REQUIRE_OK(
        order_update_render(order_table(nullptr, nullptr), order_key(dyna_s("a"), 1), &opts, arena, &json));
    REQUIRE_CONTAINS(json, "REMOVE #n1\",\"ConditionExpression\":\"(#n3 > :v2 OR #n0 = :v0 OR #n0 = :v3) AND "
                           "size(#n4) > :v4 AND");
    dyna_arena_free(arena);
}

TEST(literals_last_until_an_item_has_copied_them) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_item_t item = {};
    REQUIRE_OK(dyna_item_set(&item, arena, "m",
                             DYNA_MAP(dyna_attribute("l", DYNA_LIST(DYNA_SET(dyna_value_int(1)))))));
    dyna_str_t json;
    REQUIRE_OK(dyna_item_to_json(&item, arena, &json));
    REQUIRE_STR(json, R"({"m":{"M":{"l":{"L":[{"NS":["1"]}]}}}})");
    dyna_arena_free(arena);
}
