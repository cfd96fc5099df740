/* Generated code does what its schema says. Two schemas meet in this one file. */
#include "language.h"
#include "shop.h"

#include "support/test.h"

/* Compares attribute by attribute, so their order plays no part. */
static void require_stored(const dyna_record_t *record, const void *object, const char *json) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_item_t actual;
    dyna_item_t expected;
    REQUIRE_OK(dyna_record_to_item(record, object, arena, &actual));
    REQUIRE_OK(dyna_record_from_json(&dyna_item_record, dyna_s(json), arena, &expected));
    for (size_t i = 0; i < expected.count; i++) {
        const dyna_attribute_t *attribute = &expected.attributes[i];
        const dyna_value_t *value = dyna_item_get(&actual, attribute->name.ptr);
        REQUIRE_MSG(value && dyna_value_equal(value, &attribute->value), "%s differs", attribute->name.ptr);
    }
    REQUIRE(actual.count == expected.count);
    dyna_arena_free(arena);
}

TEST(a_missing_attribute_reads_as_its_default) {
    dyna_arena_t *arena = dyna_arena_new();
    lang_defaults_t read;
    REQUIRE_OK(lang_defaults_from_json(dyna_s("{}"), arena, &read));
    REQUIRE(read.least == INT64_MIN && read.color == LANG_COLOR_DARK_BLUE && *read.maybe == 3);
    REQUIRE(read.access == (LANG_ACCESS_READ | LANG_ACCESS_TOP) && read.fee.amount == 250);
    read.codes = (lang_color_list_t){.items = (lang_color_t[]){LANG_COLOR_GREEN}, .count = 1};
    require_stored(
        &lang_defaults_record, &read,
        "{\"Text\":{\"S\":\"no\"},\"Flag\":{\"N\":\"1\"},\"Plain\":{\"BOOL\":true},"
        "\"Least\":{\"N\":\"-9223372036854775808\"},\"Most\":{\"N\":\"18446744073709551615\"},"
        "\"Real\":{\"N\":\"1500\"},\"Price\":{\"N\":\"1.10\"},"
        "\"Id\":{\"S\":\"0f8fad5b-d9cb-469f-a165-70867728950e\"},"
        "\"At\":{\"S\":\"2026-10-31T12:00:00.0000000Z\"},\"Epoch\":{\"N\":\"1793448000\"},"
        "\"Sdk\":{\"S\":\"2026-10-31T12:00:00.123Z\"},"
        "\"Local\":{\"S\":\"2026-10-31T14:00:00.0000000+02:00\"},\"Day\":{\"S\":\"2026-10-31\"},"
        "\"Noon\":{\"S\":\"12:00:00.0000000\"},\"Span\":{\"S\":\"1.02:03:04.5000000\"},"
        "\"Data\":{\"B\":\"AQI=\"},\"Color\":{\"S\":\"dark-blue\"},\"Level\":{\"N\":\"-4\"},"
        "\"Access\":{\"N\":\"9223372036854775809\"},\"Codes\":{\"NS\":[\"1\"]},"
        "\"Levels\":{\"M\":{\"a\":{\"NS\":[\"-5\",\"16\"]}}},"
        "\"Gaps\":{\"L\":[{\"N\":\"1\"},{\"NULL\":true}]},"
        "\"Points\":{\"M\":{\"a\":{\"M\":{\"X\":{\"N\":\"1\"},\"Y\":{\"N\":\"7\"}}}}},"
        "\"Any\":{\"M\":{\"a\":{\"L\":[{\"N\":\"1\"},{\"S\":\"1\"},{\"BOOL\":true},{\"NULL\":true}]}}},"
        "\"Fee\":{\"N\":\"250\"},\"Maybe\":{\"N\":\"3\"}}");
    dyna_arena_free(arena);
}

TEST(naming_and_omit_empty_spare_what_a_field_decides_or_needs) {
    lang_camel_t camel = {
        .customer_id = dyna_s(""), .url_value = dyna_s(""), .unit = dyna_s(""), .kept = dyna_s("")};
    require_stored(&lang_camel_record, &camel,
                   "{\"customerId\":{\"S\":\"\"},\"unit\":{\"S\":\"\"},"
                   "\"KEPT\":{\"S\":\"\"}}");
    camel.url_value = dyna_s("u");
    camel.kept = dyna_s(NULL);
    camel.id = (lang_int8_list_t){.items = (int8_t[]){1}, .count = 1};
    require_stored(&lang_camel_record, &camel,
                   "{\"customerId\":{\"S\":\"\"},\"unit\":{\"S\":\"\"},"
                   "\"urlValue\":{\"S\":\"u\"},\"id\":{\"L\":[{\"N\":\"1\"}]}}");
}

TEST(a_former_name_is_read_and_the_present_one_written) {
    dyna_arena_t *arena = dyna_arena_new();
    lang_snake_t snake;
    REQUIRE_OK(lang_snake_from_json(dyna_s("{\"http_server2_id\":{\"N\":\"1\"},\"older\":{\"S\":\"hi!\"}}"),
                                    arena, &snake));
    REQUIRE_STR(snake.loud, "hi");
    require_stored(&lang_snake_record, &snake,
                   "{\"http_server2_id\":{\"N\":\"1\"},\"loud\":{\"S\":\"hi!\"}}");
    dyna_arena_free(arena);
}

TEST(an_entity_stores_every_kind_of_key) {
    lang_visit_t visit = {
        .id = dyna_s("a#b"),
        .fee = {12},
        .arrival = dyna_timestamp(2026, 10, 31, 12, 0, 0),
        .color = LANG_COLOR_RED,
        .floor = -1,
        .level = LANG_LEVEL_HIGH,
        .access = LANG_ACCESS_WRITE,
        .scratch = 9,
        .revision = 4,
    };
    require_stored(&lang_visit_record, &visit,
                   "{\"pk\":{\"S\":\"VISIT#a#b\"},\"sk\":{\"S\":\"12\"},\"_type\":{\"S\":\"VISIT\"},"
                   "\"bydaypk\":{\"S\":\"DAY#2026-10-31\"},\"orders-by_areapk2\":{\"S\":\"FLOOR#N98\"},"
                   "\"bylevelsk\":{\"S\":\"00000000000000000002\"},\"Fee\":{\"N\":\"12\"},"
                   "\"Arrival\":{\"S\":\"2026-10-31T12:00:00.0000000Z\"},\"Label\":{\"S\":\"floor -1\"},"
                   "\"Color\":{\"S\":\"Red\"},\"Floor\":{\"N\":\"-1\"},\"Level\":{\"N\":\"16\"},"
                   "\"Access\":{\"N\":\"2\"},\"Revision\":{\"N\":\"4\"}}");

    const dyna_index_def_t *area = &lang_visit_indexes[1];
    REQUIRE(area->partition_count == 2 && area->sort_count == 2 && area->sort[0]->type == 'N');
    REQUIRE(area->projection == DYNA_PROJECT_INCLUDE && area->included_count == 3);
    REQUIRE_STR(area->included[1], "_type");
    REQUIRE_STR(area->included[2], "ExpiresAt");
    REQUIRE(lang_visit_indexes[2].sparse && !lang_visit_indexes[2].partition[0]->text);
    REQUIRE(lang_visit_indexes[3].local && lang_visit_indexes[3].partition[0] == &lang_visit_pk_def);
    REQUIRE(lang_visit_entity.version_may_be_missing && lang_holder_record.drop_unknown);
    REQUIRE_STR(dyna_s(LANG_VISIT_GUESTS_INDEX_NAME), "ByGuest");
}

TEST(adopted_items_have_only_what_the_schema_names) {
    lang_adopted_t adopted = {.number = dyna_decimal(15, 1), .hash = dyna_bytes("\1\2", 2)};
    require_stored(&lang_adopted_record, &adopted, "{\"n\":{\"N\":\"1.5\"},\"Hash\":{\"B\":\"AQI=\"}}");
    require_stored(&lang_typed_record, &(lang_typed_t){0},
                   "{\"PK\":{\"S\":\"CONFIG\"},\"Type\":{\"S\":\"false\"}}");
    REQUIRE_STR(dyna_s(LANG_ADOPTED_TABLE_NAME), "Legacy");
}

TEST(text_from_the_schema_stays_text) {
    require_stored(
        &lang_union_record,
        &(lang_union_t){.id = dyna_uuid_from_bytes((const uint8_t[16]){1}), .x = LANG_ODD_A_B},
        "{\"pk\":{\"S\":\"*/\\\"{\\\\01000000-0000-0000-0000-000000000000?\?/\"},\"sk\":{\"S\":\"/*\"},"
        "\"_type\":{\"S\":\"\\\"); #error no\\n${name} %s ?\?/\"},"
        "\"i\\\"d\\\\\\t\\u00e9*/\":{\"S\":\"01000000-0000-0000-0000-000000000000\"},"
        "\"*/ x\":{\"S\":\"a\\\"b\\\\\"}}");
}

TEST(enums_start_at_one_and_convert_to_and_from_names) {
    REQUIRE(ORDER_STATUS_PLACED == 1 && LANG_LEVEL_LOW == 1 && LANG_CARRIER_UNKNOWN == 3);
    REQUIRE_STR(dyna_s(order_status_name(ORDER_STATUS_CANCELLED)), "Cancelled");
    REQUIRE(!order_status_name(0) && !lang_carrier_name(LANG_CARRIER_UNKNOWN));
    REQUIRE(lang_color_from_name(dyna_s("dark-blue")) == LANG_COLOR_DARK_BLUE);
    REQUIRE(lang_color_from_name(dyna_s("red")) == 0);
}

TEST(a_clone_of_const_arrays_is_equal_and_mutable_all_the_way_down) {
    static const lang_tree_t leaves[] = {{.leaf = {.x = 1}}, {.leaf = {.x = 2}}};
    lang_tree_map_entry_t named[] = {{dyna_s("n"), {.children = {.const_items = leaves, .count = 2}}}};
    lang_tree_t tree = {.left = &(lang_tree_t){.named = {.items = named, .count = 1}}};
    lang_tree_t *clone = lang_tree_clone(&tree);
    REQUIRE(lang_tree_equal(clone, &tree));
    clone->left->named.items[0].value.children.items[1].leaf.x++;
    REQUIRE(!lang_tree_equal(clone, &tree) && leaves[1].leaf.x == 2);

    dyna_arena_t *arena = dyna_arena_new();
    dyna_item_t item;
    lang_tree_t back;
    REQUIRE_OK(lang_tree_to_item(clone, arena, &item));
    REQUIRE_OK(lang_tree_from_item(&item, arena, &back));
    REQUIRE_OK(lang_tree_copy(&back, arena, &back));
    REQUIRE(lang_tree_equal(&back, clone));
    dyna_arena_free(arena);
    dyna_free(clone);
}

TEST(a_collection_is_a_tagged_union_of_its_entities) {
    lang_pair_t pair = {.kind = LANG_PAIR_UNION, .as.item_union = {.x = LANG_ODD_A_B}};
    REQUIRE(lang_pair_collection.entities[pair.kind - 1] == &lang_union_entity);
    REQUIRE((char *)&pair + lang_pair_collection.union_offset == (char *)&pair.as.visit);
    REQUIRE(lang_pair_collection.size == sizeof pair && CUSTOMER_DATA_CART == 1);
}
