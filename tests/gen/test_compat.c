/* --check-against: what may change between two versions of a schema, and what may not. */
#include "generating.h"

#define FIELD(line) FIELDS "      " line "\n"
#define KEYS(lines) ENTITY "    " lines "\n    fields: { Id: string, N: int32, At: timestamp }\n"
#define INDEX(index) FIELDS "      A: string\n      B: string?\n    global_indexes: { " index " }\n"
#define UNINDEXED FIELDS "      A: string\n      B: string?\n"
#define COLOR(members, field) "enums: { " members " }\n" FIELD(field)
#define NUMBERED "C: { type: Color, converter: enum_as_number }"
#define PART(fields) "documents: { Part: { fields: { " fields " } } }\n" FIELD("P: map<list<Part>>")
#define MARKED(rest) "entities:\n  ^Thing:\n    partition_key: \"T#{Id}\"\n" rest
#define SEARCHED(index, more)                                                                                \
    FIELDS "      A: string\n      V: vector<3>\n" more "    vector_indexes: { " index " }\n"
#define NEAR "Near: { vector: V, distance: cosine"
#define CHANGED "stored-form-changed"
#define STALE "stale-index"

static const struct {
    const char *before;
    finding_case_t after;
} cases[] = {
    {FIELD("V: vector<3>"), {FIELD("^V: vector<4>"), CHANGED, "vector<4>"}},
    {FIELD("V: list<float>"), {FIELD("^V: vector<4>"), CHANGED, "list<float>"}},
    {SEARCHED("", ""), {SEARCHED(NEAR ", filters: A }", ""), NULL, NULL}},
    {SEARCHED(NEAR ", filters: [A, Id] }", ""), {SEARCHED(NEAR ", filters: [Id, A] }", ""), NULL, NULL}},
    {SEARCHED(NEAR " }", ""),
     {SEARCHED("^Near: { vector: V, distance: euclidean }", ""), CHANGED, "was cosine"}},
    {SEARCHED(NEAR " }", ""), {SEARCHED("^" NEAR ", partition: A }", ""), CHANGED, "partitioned by A"}},
    {SEARCHED(NEAR " }", ""), {SEARCHED("^" NEAR ", filters: A }", ""), CHANGED, "the filters of Near"}},
    {SEARCHED(NEAR " }", ""), {SEARCHED("^" NEAR ", include: A }", ""), CHANGED, "the projection of Near"}},
    {SEARCHED("", ""),
     {SEARCHED("^" NEAR ", filters: N }", "      N: { type: int8, default: 1 }\n"), STALE, "by its default"}},
    {FIELDS, {FIELD("A: string?"), NULL, NULL}},
    {FIELDS, {FIELD("A: { type: int8, default: 1 }"), NULL, NULL}},
    {FIELDS, {FIELD("A: set<string>"), NULL, NULL}},
    {FIELDS, {FIELD("^A: string"), CHANGED, "new and required"}},
    {FIELDS, {FIELD("^V: { type: int64, version: true }"), CHANGED, "old writers"}},
    {FIELD("A: string"), {FIELD("B: { type: string, attribute: A }"), NULL, NULL}},
    {FIELD("A: string"),
     {FIELD("^B: { type: string, former_names: A }"), "renamed-attribute", "attribute: A"}},
    {FIELD("B: { type: string, former_names: A }"),
     {FIELD("B: { type: string, former_names: A }"), NULL, NULL}},
    {FIELD("A: { type: int64, ttl: true }"),
     {FIELD("^B: { type: int64, ttl: true, former_names: A }"), CHANGED, "expires items by A"}},
    {FIELD("A: string"), {FIELD("^A: { type: string, attribute: a }"), CHANGED, "former_names: [A]"}},
    {FIELD("A: string"),
     {MARKED("    discriminator: THING\n    fields: { Id: string }\n"), CHANGED, "attribute A"}},
    {FIELD("B: { type: string, former_names: A }"),
     {MARKED("    discriminator: THING\n    fields: { Id: string, B: string }\n"), CHANGED, "former name A"}},
    {FIELD("A: string"), {FIELD("^A: string?"), "became-optional", "--acknowledge became-optional:Thing.A"}},
    {FIELD("A: string"),
     {FIELD("^A: { type: string, default: \"\", omit_empty: true }"), "became-optional", "A"}},
    {FIELD("A: list<int8>"), {FIELD("^A: list<int8?>"), "became-optional", "old readers"}},
    {PART("N: int8"), {PART("^N: \"int8?\""), "became-optional", "became-optional:Part.N"}},
    {FIELD("A: int8"), {FIELD("A: { type: int8, default: 1 }"), NULL, NULL}},
    {FIELD("A: { type: int8, default: 1 }"), {FIELD("A: { type: int16, default: 1.0 }"), NULL, NULL}},
    {FIELD("A: { type: int8, default: 1 }"),
     {FIELD("^A: { type: int8, default: 2 }"), "default-changed", "\"2\""}},
    {FIELD("A: { type: int8, default: 1 }"), {FIELD("^A: int8?"), "default-changed", "now read as absent"}},
    {FIELD("A: int8?"), {FIELD("^A: { type: int8, default: 1 }"), "default-changed", "read as absent and"}},
    {COLOR("Color: { members: [Red], lenient: true }", "C: Color"),
     {COLOR("^Color: [Red]", "C: Color"), "lenient-dropped", "lenient-dropped:Color)"}},
    {FIELD("A: { type: timestamp, converter: sdk_timestamp }"),
     {FIELD("A: { type: timestamp, converter: javascript_timestamp }"), NULL, NULL}},
    {FIELD("A: { type: timestamp, converter: go_timestamp }"),
     {FIELD("^A: { type: timestamp, converter: java_timestamp }"), CHANGED, "converter"}},
    {KEYS("partition_key: \"{At:go_timestamp}\""),
     {KEYS("partition_key: ^\"{At:python_timestamp}\""), CHANGED, "go_timestamp"}},
    {INDEX("ByA: { partition_key: X, when: { A: [a, b] } }"),
     {INDEX("ByA: { partition_key: X, when: { A: [b, a] } }"), NULL, NULL}},
    {INDEX("ByA: { partition_key: X, when: { A: [a, b] } }"),
     {INDEX("^ByA: { partition_key: X, when: { A: a } }"), STALE, "stale-index:Thing.ByA"}},
    {UNINDEXED, {INDEX("^ByA: { partition_key: X, when: { A: a } }"), STALE, "old writers change A"}},
    {FIELD("A: string?"), {FIELD("^A: string"), CHANGED, "now required"}},
    {FIELD("A: int32"), {FIELD("A: int64"), NULL, NULL}},
    {FIELD("A: uint32"), {FIELD("A: int64"), NULL, NULL}},
    {FIELD("A: int64"), {FIELD("A: decimal"), NULL, NULL}},
    {FIELD("A: int64"), {FIELD("^A: int32"), CHANGED, "int64"}},
    {FIELD("A: int32"), {FIELD("^A: uint64"), CHANGED, "int32"}},
    {FIELD("A: string"), {FIELD("^A: uuid"), CHANGED, "uuid"}},
    {FIELD("A: list<string>"), {FIELD("^A: set<string>"), CHANGED, "SS"}},
    {FIELD("A: list<int8?>"), {FIELD("^A: list<int8>"), CHANGED, "list<int8?>"}},
    {FIELD("A: set<string>"), {FIELD("A: { type: list<string>, converter: list_as_set }"), NULL, NULL}},
    {FIELD("A: timestamp"),
     {FIELD("^A: { type: timestamp, converter: sdk_timestamp }"), CHANGED, "converter"}},
    {FIELD("A: bool"),
     {"defaults: { converters: { bool: bool_as_number } }\n" FIELD("^A: bool"), CHANGED, "(N)"}},
    {FIELD("A: bool"),
     {"converters: { mine: bool }\n" FIELD("^A: { type: bool, converter: mine }"), CHANGED, "A"}},
    {FIELD("A: { type: \"date?\", converter: empty_string_as_missing }"),
     {FIELD("^A: date?"), CHANGED, "keep"}},
    {FIELD("A: int64"), {FIELD("^A: { type: int64, ttl: true }"), CHANGED, "expire"}},
    {FIELD("A: int64"), {FIELD("^A: { type: int64, version: true }"), CHANGED, "becomes the version"}},
    {FIELD("V: { type: int64, version: allow_missing }"),
     {FIELD("^V: { type: int64, version: true }"), CHANGED, "allow_missing"}},
    {PART("N: int8"), {PART("^N: string"), CHANGED, "int8"}},
    {PART("Next: \"Part?\""), {PART("Next: \"Part?\", N: \"int8?\""), NULL, NULL}},

    {COLOR("Color: [Red, Green]", "C: Color"), {COLOR("Color: [Blue, Green, Red]", "C: Color"), NULL, NULL}},
    {COLOR("Color: [Red, Green]", "C: Color"), {COLOR("^Color: [Red]", "C: Color"), CHANGED, "Green"}},
    {COLOR("Color: [Red]", NUMBERED), {COLOR("Color: [Blue, ^Red]", NUMBERED), CHANGED, "was 0"}},
    {COLOR("Color: [Red]", NUMBERED), {COLOR("Color: [Crimson, Blue]", NUMBERED), NULL, NULL}},
    {COLOR("Color: [Red]", "C: Color") "    sort_key: \"{C:d2}\"\n",
     {COLOR("Color: [Blue, ^Red]", "C: Color") "    sort_key: \"{C:d2}\"\n", CHANGED, "was 0"}},

    {KEYS("partition_key: \"A#{Id}\""), {KEYS("partition_key: ^\"B#{Id}\""), CHANGED, "A#{Id}"}},
    {KEYS("partition_key: \"{N:d6}\""), {KEYS("partition_key: ^\"{N:d8}\""), CHANGED, "{N:d6}"}},
    {KEYS("partition_key: \"{At:yyyy}\""), {KEYS("partition_key: ^\"{At}\""), CHANGED, "{At:yyyy}"}},
    {KEYS("partition_key: \"{At}\""), {KEYS("partition_key: \"{At:ticks}\""), NULL, NULL}},
    {KEYS("partition_key: \"{Id}#{N}\""), {KEYS("partition_key: ^\"{N}#{Id}\""), CHANGED, "{Id}#{N}"}},
    {FIELDS,
     {MARKED("    discriminator: THING\n    sort_key: S\n    fields: { Id: string }\n"), CHANGED, "sk (S)"}},
    {FIELDS, {MARKED("    discriminator: OTHER\n    fields: { Id: string }\n"), CHANGED, "keep THING"}},
    {FIELDS "    table: Old\n",
     {MARKED("    discriminator: THING\n    table: New\n    fields: { Id: string }\n"), CHANGED, "Old"}},
    {FIELDS,
     {"entities: { Renamed: { discriminator: THING, partition_key: \"T#{Key}\",\n"
      "  fields: { Key: { type: string, attribute: Id } } } }\n",
      NULL, NULL}},
    {FIELDS "  Gone: { discriminator: G, partition_key: G }\n", {"^" FIELDS, CHANGED, "Gone"}},

    {UNINDEXED, {INDEX("^ByA: { partition_key: \"A#{A}\" }"), STALE, "old writers change A"}},
    {UNINDEXED, {INDEX("^ById: { partition_key: \"I#{Id}\" }"), STALE, "lack byidpk"}},
    {FIELDS "      A: string\n",
     {FIELDS "      A: string\n      D: { type: date, computed: day_of, sources: A }\n"
             "    global_indexes: { ^ByD: { partition_key: \"{D}\" } }\n",
      STALE, "change A"}},
    {UNINDEXED, {INDEX("ByA: { partition_key: { field: A } }"), NULL, NULL}},
    {FIELDS "      A: string\n", {INDEX("ByB: { partition_key: \"B#{B}\", sparse: true }"), NULL, NULL}},
    {FIELDS "      A: string\n",
     {INDEX("^ByB: { partition_key: \"B#{B}\", sort_key: \"{A}\", sparse: true }"), STALE, "change A"}},
    {INDEX("ByA: { partition_key: \"{A}\" }"),
     {INDEX("^ByA: { partition_key: \"{A}\", projection: keys_only }"), CHANGED, "projection"}},
    {INDEX("ByA: { partition_key: \"A#{A}\" }"),
     {INDEX("ByA: { partition_key: \"A#{A:raw}\" }"), NULL, NULL}},
    {INDEX("ByA: { partition_key: \"{A}\" }"),
     {MARKED("    discriminator: THING\n    fields: { Id: string, A: string, B: \"string?\" }\n"), STALE,
      "ByA"}},
    {FIELDS "    sort_key: S\n",
     {FIELDS "    sort_key: S\n    local_indexes: { ^ByT: { sort_key: T } }\n", CHANGED, "global"}},
};

TEST(a_change_is_accepted_or_reported_at_its_place) {
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) require_finding(&cases[i].after, cases[i].before);
}

TEST(a_schema_is_compatible_with_itself) {
    dyna_str_t text = test_read_file(test_source_path("tests/schemas/language.yaml"));
    gen_result_t result = generate_from(text, text.ptr);
    REQUIRE_STR(dyna_buf_view(&result.report), "");
    gen_result_free(&result);
}

TEST(errors_of_the_old_schema_carry_its_path_and_its_warnings_are_dropped) {
    gen_result_t result = generate_from(dyna_s(FIELDS), FIELDS "      A: what\n      B: list<Thing>\n");
    REQUIRE_CONTAINS(dyna_buf_view(&result.report), "old.yaml:7:10: error: ");
    REQUIRE(!strstr(result.report.data, "warning"));
    gen_result_free(&result);
}
