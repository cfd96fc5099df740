/* An update never leaves a stored computed field stale, though the field feeds no key. */
#include "codec/arena_test.h"
#include "computed.h"

static dyna_str_t json;

#define UPDATE(entity, ...)                                                                                  \
    entity##_update_render(entity##_table(NULL, NULL), entity##_key(7),                                      \
                           &(entity##_update_opts_t){__VA_ARGS__}, arena, &json)
#define SET(path) dyna_set(dyna_path(path), dyna_value_int(3))
#define SET_IN_SHAPE(path) UPDATE(cp_shape, .actions = CP_SHAPE_DO(cp_shape_action(SET(path))))
#define REFUSED(call, part) REQUIRE_CODE(call, DYNA_E_INVALID_ARGUMENT, part)

ARENA_TEST(a_source_is_refused_and_other_fields_are_not) {
    REFUSED(SET_IN_SHAPE("Width"), "Shape.Width would leave the computed Area stale");
    REQUIRE_OK(UPDATE(cp_shape, .actions = CP_SHAPE_DO(cp_shape_set_note(dyna_s("n")))));
}

ARENA_TEST(the_same_holds_inside_a_document) {
    REFUSED(SET_IN_SHAPE("Sides[0].Length"), "Side.Length would leave the computed Twice stale");
    REFUSED(SET_IN_SHAPE("Sides[0].Twice"), "computed Twice");
    REQUIRE_OK(SET_IN_SHAPE("Sides[0].Unknown.Length"));
    REQUIRE_OK(
        UPDATE(cp_shape, .actions = CP_SHAPE_DO(cp_shape_change_sides_at(0, cp_side_set_note(dyna_s("n"))))));
}

ARENA_TEST(a_whole_document_is_set_with_its_computed_field) {
    cp_side_t side = {.length = 4};
    REQUIRE_OK(UPDATE(cp_shape, .actions = CP_SHAPE_DO(cp_shape_set_sides_at(0, &side))));
    REQUIRE_CONTAINS(json, "\"Twice\":{\"N\":\"8\"}");
}

ARENA_TEST(without_sources_every_field_counts_as_one) {
    REFUSED(UPDATE(cp_legacy, .actions = CP_LEGACY_DO(cp_legacy_action(SET("Width")))), "computed Area");
}

ARENA_TEST(an_upsert_stores_what_is_computed_from_the_key) {
    REQUIRE_OK(UPDATE(cp_shape, .upsert = true));
    REQUIRE_CONTAINS(json, "\"Next\"");
    REQUIRE_CONTAINS(json, "{\"N\":\"8\"}");
}
