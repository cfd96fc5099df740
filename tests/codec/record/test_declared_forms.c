/* Fields and keys in the forms of other clients, the context of a converter, and ids that were left zeroed.
 */
#include "codec/arena_test.h"
#include "shared.h"

#define SPELLED_JSON(absent)                                                                                 \
    "{\"pk\":{\"S\":\"SPELLED#01ARYZ6S41TSV4RRFFQ69G5FAV\"},\"sk\":{\"S\":\"AT#2026-01-02T10:00:00.120000+"  \
    "00:00#END\"},"                                                                                          \
    "\"_type\":{\"S\":\"SPELLED\"},\"Id\":{\"S\":\"01ARYZ6S41TSV4RRFFQ69G5FAV\"},"                           \
    "\"Python\":{\"S\":\"2026-01-02T10:00:00.120000+00:00\"},\"Naive\":{\"S\":\"2026-01-02T10:00:00."        \
    "120000\"},"                                                                                             \
    "\"Pynamo\":{\"S\":\"2026-01-02T10:00:00.120000+0000\"},\"Script\":{\"S\":\"2026-01-02T10:00:00.120Z\"}" \
    ","                                                                                                      \
    "\"Go\":{\"S\":\"2026-01-02T10:00:00.12Z\"},\"Java\":{\"S\":\"2026-01-02T10:00:00.120Z\"},"              \
    "\"Sql\":{\"S\":\"2026-01-01 00:00:00\"},\"Millis\":{\"N\":\"1767348000120\"},\"Count\":{\"S\":\"-7\"}," \
    "\"Prices\":{\"SS\":[\"1.50\"]}," absent "}"

static dyna_uuid_t some_uuid(void) { return dyna_uuid_from_bytes((const uint8_t[16]){1}); }

ARENA_TEST(declared_forms_are_written_and_read) {
    dyna_timestamp_t at = dyna_timestamp_from_unix_ms(1767348000120);
    sh_spelled_t item = {.at = at,
                         .python = at,
                         .naive = at,
                         .pynamo = at,
                         .script = at,
                         .go = at,
                         .java = at,
                         .millis = at,
                         .count = -7,
                         .prices = {.items = (dyna_decimal_t[]){dyna_decimal(150, 2)}, .count = 1}};
    dyna_str_t json;
    REQUIRE_CODE(sh_spelled_to_json(&item, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "Spelled.Id: it is required but");
    REQUIRE_OK(dyna_ulid_parse(&item.id, dyna_s("01ARYZ6S41TSV4RRFFQ69G5FAV")));
    REQUIRE_OK(sh_spelled_to_json(&item, arena, &json));
    REQUIRE_STR(json, SPELLED_JSON("\"Note\":{\"NULL\":true},\"Rank\":{\"NULL\":true}"));

    sh_spelled_t read;
    REQUIRE_OK(dyna_record_from_json(&sh_spelled_record, json, arena, &read));
    item.sql = dyna_timestamp(2026, 1, 1, 0, 0, 0);
    REQUIRE(sh_spelled_equal(&read, &item));
    read.rank = &(int32_t){3};
    REQUIRE_OK(sh_spelled_to_json(&read, arena, &json));
    REQUIRE_STR(json, SPELLED_JSON("\"Note\":{\"NULL\":true},\"Rank\":{\"N\":\"3\"}"));
}

ARENA_TEST(a_key_in_a_declared_form_parses_only_from_that_form) {
    sh_ranged_by_go_sk_parts_t parts;
    REQUIRE_OK(sh_ranged_by_go_sk_parse(&parts, dyna_s("AT#2026-01-02T10:00:00.123456789Z:4")));
    REQUIRE(parts.at.ticks % DYNA_TICKS_PER_SECOND == 1234567 && parts.n == 4);
    REQUIRE_CODE(sh_ranged_by_go_sk_parse(&parts, dyna_s("AT#2026-01-02T10:00:00.120Z:4")), DYNA_E_KEY_FORMAT,
                 "At");
    REQUIRE_CODE(sh_ranged_by_go_sk_parse(&parts, dyna_s("AT#2026")), DYNA_E_KEY_FORMAT, "At");

    dyna_key_text_t text;
    REQUIRE_OK(sh_ranged_seconds_sk_format(&text, dyna_timestamp_from_unix_ms(1767348000999)));
    REQUIRE_STR(dyna_key_str(&text), "AT#1767348000");
    dyna_timestamp_t early = dyna_timestamp(1999, 1, 1, 0, 0, 0);
    REQUIRE_CODE(sh_ranged_seconds_sk_format(&text, early), DYNA_E_KEY_FORMAT, "2001-09-09");
    REQUIRE(sh_ranged_seconds_sk_is_valid(sh_ranged_seconds_sk_ge(early)));
    REQUIRE_CODE(sh_ranged_by_code_sk_format(&text, (code_t){100}, 1), DYNA_E_KEY_FORMAT, "key_width");
}

ARENA_TEST(a_converter_is_told_its_field) {
    dyna_str_t words[] = {dyna_s("b")};
    sh_labelled_t item = {.id = some_uuid(),
                          .owner = some_uuid(),
                          .first = dyna_s("a"),
                          .others = {.items = words, .count = 1},
                          .more = {.items = words, .count = 1},
                          .part = &(sh_part_t){.label = dyna_s("c"), .serial = some_uuid()}};
    dyna_str_t json;
    REQUIRE_OK(sh_labelled_to_json(&item, arena, &json));
    REQUIRE_CONTAINS(json, "\"one\":{\"S\":\"Labelled.First/one:a\"}");
    REQUIRE_CONTAINS(json, "Labelled.Others/Others:b");
    REQUIRE_CONTAINS(json, "Labelled.More/More:b");
    REQUIRE_CONTAINS(json, "Part.Label/l:c");
    sh_labelled_t read;
    REQUIRE_OK(dyna_record_from_json(&sh_labelled_record, json, arena, &read));
    REQUIRE(sh_labelled_equal(&read, &item) && !dyna_converter_context());
}

ARENA_TEST(a_zeroed_uuid_is_refused_unless_it_was_read) {
    sh_labelled_t item = {
        .first = dyna_s("a"), .parent = &(dyna_uuid_t){0}, .part = &(sh_part_t){.label = dyna_s("c")}};
    dyna_str_t json;
    REQUIRE_CODE(sh_labelled_to_json(&item, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "Labelled.Id: it is required but");
    item.id = some_uuid();
    REQUIRE_CODE(sh_labelled_to_json(&item, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "Labelled.Owner: it is required but");
    item.owner = some_uuid();
    REQUIRE_CODE(sh_labelled_to_json(&item, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "Labelled.Part.Serial: it is required but");
    item.part->serial = some_uuid();
    REQUIRE_OK(sh_labelled_to_json(&item, arena, &json));

    /* Release 0.1 stored such ids, in attributes and in keys. */
    char *stored = (char *)dyna_arena_str(arena, json).ptr;
    for (char *at; (at = strstr(stored, "01000000-"));) at[1] = '0';
    REQUIRE_OK(dyna_record_from_json(&sh_labelled_record, dyna_s(stored), arena, &item));
    sh_labelled_t *copy = sh_labelled_clone(&item);
    REQUIRE_OK(sh_labelled_to_json(copy, arena, &json));
    REQUIRE_STR(json, stored);
    dyna_free(copy);
}
