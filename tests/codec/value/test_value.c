/* Values and items: JSON in both directions, copies, equality and size. */
#include "codec/arena_test.h"
#include "codec/value/value.h"

#include <math.h>
#include <stdio.h>

static const char every_kind[] =
    "{'S':{'S':'é\\u0000\\''},'N':{'N':'1E+125'},'B':{'B':'AAH/'},'T':{'BOOL':true},'F':{'BOOL':false},"
    "'Z':{'NULL':true},'SS':{'SS':['a','']},'NS':{'NS':['1','2.50']},'BS':{'BS':['AA==','']},"
    "'L':{'L':[{'L':[]},{'M':{}}]},'M':{'M':{'k':{'N':'-12345678901234567890123456789012345678'}}}}";

static dyna_value_t parsed(const char *json) {
    dyna_value_t value;
    REQUIRE_OK(dyna_value_from_json(json_of(json), arena, &value));
    return value;
}

static void require_json(dyna_value_t value, const char *expected) {
    dyna_str_t json;
    REQUIRE_OK(dyna_value_to_json(&value, arena, &json));
    REQUIRE_STR(json, json_of(expected).ptr);
}

static void require_refused(dyna_value_t value, const char *message) {
    dyna_str_t json;
    REQUIRE_CODE(dyna_value_to_json(&value, arena, &json), DYNA_E_INVALID_ARGUMENT, message);
}

ARENA_TEST(all_ten_kinds_read_and_write_back) {
    dyna_item_t item;
    dyna_str_t json;
    REQUIRE_OK(dyna_item_from_json(json_of(every_kind), arena, &item));
    dyna_item_t *clone = dyna_item_clone(&item);
    REQUIRE(dyna_item_equal(clone, &item));
    REQUIRE_OK(dyna_item_to_json(clone, arena, &json));
    REQUIRE_STR(json, json_of(every_kind).ptr);
    dyna_free(clone);
}

ARENA_TEST(constructors_need_no_arena) {
    require_json(DYNA_LIST(dyna_value_int(INT64_MIN), dyna_value_uint(UINT64_MAX), dyna_value_double(0.25),
                           dyna_value_decimal(dyna_decimal(150, 2)), dyna_value_null(),
                           DYNA_SET(dyna_value_bytes(dyna_bytes("a", 1))), DYNA_SET(dyna_value_int(1)),
                           DYNA_MAP(dyna_attribute("k", dyna_value_s("v")))),
                 "{'L':[{'N':'-9223372036854775808'},{'N':'18446744073709551615'},{'N':'0.25'},{'N':'1.50'},"
                 "{'NULL':true},{'BS':['YQ==']},{'NS':['1']},{'M':{'k':{'S':'v'}}}]}");
}

ARENA_TEST(refuses_what_dynamodb_would) {
    require_refused(dyna_value_s(NULL), "unset");
    require_refused(dyna_value_double(NAN), "not finite");
    require_refused(dyna_value_double(1e126), "range");
    require_refused(dyna_value_double(1e-131), "range");
    require_refused(dyna_value_number(dyna_s("1\"")), "the number");
    require_refused(dyna_value_number(dyna_s("123456789012345678901234567890123456789")), "38");
    require_refused(DYNA_MAP(dyna_attribute("a", DYNA_LIST(dyna_value_null(), dyna_value_s("\xc3")))),
                    "value.a[1]: the text is not well-formed UTF-8");
    require_refused(dyna_value_set(NULL, 0), "the set is empty");
    require_refused(DYNA_SET(dyna_value_s("a"), dyna_value_int(1)), "value[1]: expected S, found N");
    require_refused(DYNA_SET(dyna_value_int(1), dyna_value_number(dyna_s("1.0"))),
                    "value[1]: it is a duplicate");
    require_refused(DYNA_MAP(dyna_attribute("a", dyna_value_null()), dyna_attribute("a", dyna_value_null())),
                    "duplicate");
    require_refused(DYNA_MAP(dyna_attribute("", dyna_value_null())), "a name is empty");
    require_refused(DYNA_MAP(dyna_attribute("a\n\xff", dyna_value_null())), "value.a??: the text");
}

ARENA_TEST(nesting_ends_at_32_levels) {
    dyna_value_t value = parsed(nested(31, "{'L':[", "{'NULL':true}", "]}"));
    require_refused(dyna_value_list(&value, 1), "more than 32 levels");
    dyna_value_t cycle = dyna_value_list(&cycle, 1);
    require_refused(cycle, "more than 32 levels");
    REQUIRE_CODE(dyna_value_copy(&cycle, arena, &value), DYNA_E_INVALID_ARGUMENT, "levels");
    REQUIRE_CODE(dyna_value_from_json(json_of(nested(40, "{'M':{'a long name':", "{'NULL':true}", "}}")),
                                      arena, &value),
                 DYNA_E_INVALID_ARGUMENT, "value...a long name.");
}

ARENA_TEST(refuses_json_of_another_shape) {
    const char *texts[] = {
        "{}",        "[]",         "'x'",       "{'S':1}",         "{'S':'a','N':'1'}", "{'X':'a'}",
        "{'LS':[]}", "{'SSS':[]}", "{'B':'!'}", "{'BOOL':'true'}", "{'NULL':false}",    "{'L':{}}",
        "{'M':[]}",  "{'SS':[1]}", "{'SS':[]}", "{'N':'one'}",     "{'L':[1]}",         "{'':''}"};
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        dyna_value_t value;
        REQUIRE_MSG(dyna_value_from_json(json_of(texts[i]), arena, &value) == DYNA_E_INVALID_ARGUMENT, "%s",
                    texts[i]);
    }
}

ARENA_TEST(equality_is_dynamodbs) {
    const struct {
        const char *a, *b;
        bool equal;
    } cases[] = {{"{'N':'1.50'}", "{'N':'15E-1'}", true},
                 {"{'N':'1'}", "{'S':'1'}", false},
                 {"{'N':'1'}", "{'N':'2'}", false},
                 {"{'NS':['1','2']}", "{'NS':['2.0','1']}", true},
                 {"{'BS':['AA==']}", "{'BS':['AQ==']}", false},
                 {"{'L':[{'N':'1'},{'N':'2'}]}", "{'L':[{'N':'2'},{'N':'1'}]}", false},
                 {"{'L':[]}", "{'NULL':true}", false},
                 {"{'L':[]}", "{'L':[{'NULL':true}]}", false},
                 {"{'BOOL':true}", "{'BOOL':false}", false},
                 {"{'M':{'a':{'S':''},'b':{'NULL':true}}}", "{'M':{'b':{'NULL':true},'a':{'S':''}}}", true},
                 {"{'M':{'a':{'S':''}}}", "{'M':{'b':{'S':''}}}", false}};
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        dyna_value_t a = parsed(cases[i].a), b = parsed(cases[i].b);
        REQUIRE_MSG(dyna_value_equal(&a, &b) == cases[i].equal, "case %zu", i);
    }
    dyna_value_t nine = dyna_value_int(9), ten = parsed("{'N':'1E1'}"), a = dyna_value_s("z"),
                 b = dyna_value_s("é");
    REQUIRE(dyna_value_compare(&nine, &ten) < 0 && dyna_value_compare(&a, &b) < 0);
}

ARENA_TEST(large_sets_are_checked_and_compared) {
    enum { SIZE = 20000 };
    dyna_value_t *up = dyna_arena_alloc(arena, SIZE, sizeof *up),
                 *down = dyna_arena_alloc(arena, SIZE, sizeof *down);
    for (int i = 0; i < SIZE; i++) {
        up[i] = dyna_value_int(i);
        down[SIZE - 1 - i] = dyna_value_decimal(dyna_decimal(i * 10, 1));
    }
    dyna_value_t a = dyna_value_set(up, SIZE), b = dyna_value_set(down, SIZE);
    dyna_str_t json;
    REQUIRE(dyna_value_equal(&a, &b));
    REQUIRE_OK(dyna_value_to_json(&b, arena, &json));
    down[SIZE - 1] = dyna_value_int(5);
    REQUIRE(!dyna_value_equal(&a, &b) && !dyna_value_equal(&b, &a));
    require_refused(b, "value[19999]: it is a duplicate");
}

ARENA_TEST(sizes_follow_the_services_rule) {
    dyna_item_t item =
        DYNA_ITEM(dyna_attribute("s", dyna_value_s("é")), dyna_attribute("n", dyna_value_int(12300)),
                  dyna_attribute("l", DYNA_LIST(dyna_value_bool(true), dyna_value_null())),
                  dyna_attribute("m", DYNA_MAP(dyna_attribute("key", DYNA_SET(dyna_value_s("ab"))))));
    REQUIRE(dyna_item_size(&item) == (1 + 2) + (1 + 3) + (1 + 3 + 2 + 2) + (1 + 3 + 1 + 3 + 2));
}

ARENA_TEST(getters_tell_absent_from_wrong) {
    dyna_item_t item, map;
    REQUIRE_OK(dyna_item_from_json(json_of(every_kind), arena, &item));
    dyna_str_t text = dyna_s("default");
    REQUIRE_CODE(dyna_item_get_str(&item, "none", &text), DYNA_E_NOT_FOUND, "item.none");
    REQUIRE_CODE(dyna_item_get_str(&item, "Z", &text), DYNA_E_NOT_FOUND, "NULL");
    REQUIRE_CODE(dyna_item_get_str(&item, "N", &text), DYNA_E_MAPPING, "item.N: expected S, found N");
    REQUIRE_STR(text, "default");
    bool flag = false;
    dyna_bytes_t bytes;
    double real = 0;
    int64_t whole = 0;
    uint64_t natural = 0;
    dyna_decimal_t exact;
    REQUIRE(dyna_item_get_str(&item, "S", &text) == DYNA_OK && text.len == 4);
    REQUIRE(dyna_item_get_bool(&item, "T", &flag) == DYNA_OK && flag);
    REQUIRE(dyna_item_get_bytes(&item, "B", &bytes) == DYNA_OK && bytes.len == 3 && bytes.ptr[2] == 0xff);
    REQUIRE(dyna_item_get_double(&item, "N", &real) == DYNA_OK && real == 1e125);
    REQUIRE_CODE(dyna_item_get_int(&item, "N", &whole), DYNA_E_MAPPING, "the number");
    REQUIRE_OK(dyna_item_get_map(&item, "M", &map));
    REQUIRE(dyna_item_get_decimal(&map, "k", &exact) == DYNA_OK && exact.negative);
    REQUIRE_CODE(dyna_item_get_uint(&map, "k", &natural), DYNA_E_MAPPING, "the number");
    REQUIRE_CODE(dyna_value_as_int(dyna_item_get(&map, "none"), &whole), DYNA_E_MAPPING, "found nothing");
    dyna_value_t half = dyna_value_double(0.5);
    REQUIRE_CODE(dyna_value_as_int(&half, &whole), DYNA_E_MAPPING, "fraction");
}

ARENA_TEST(changing_an_item_leaves_its_source_alone) {
    const dyna_item_t source =
        DYNA_ITEM(dyna_attribute("a", dyna_value_int(1)), dyna_attribute("b", dyna_value_int(2)));
    dyna_item_t item = source;
    char name[] = "c", text[] = "copied";
    REQUIRE_OK(dyna_item_remove(&item, arena, "a"));
    REQUIRE_OK(dyna_item_set(&item, arena, name, dyna_value_s(text)));
    REQUIRE_OK(dyna_item_set(&item, arena, "b", dyna_value_null()));
    REQUIRE_CODE(dyna_item_set(&item, arena, NULL, dyna_value_null()), DYNA_E_INVALID_ARGUMENT, "name");
    name[0] = text[0] = '!';
    require_json(dyna_value_map(item), "{'M':{'b':{'NULL':true},'c':{'S':'copied'}}}");
    require_json(dyna_value_map(source), "{'M':{'a':{'N':'1'},'b':{'N':'2'}}}");
}

ARENA_TEST(an_item_behaves_as_a_map) {
    enum { NAMES = 300 };
    int64_t model[NAMES] = {0};
    dyna_item_t item = {0}, before = {0};
    for (int64_t step = 1; step < 20000; step++) {
        size_t at = test_below(NAMES);
        char name[16];
        snprintf(name, sizeof name, "n%zu", at);
        int64_t found = 0;
        REQUIRE(dyna_item_get_int(&item, name, &found) == (model[at] ? DYNA_OK : DYNA_E_NOT_FOUND) &&
                found == model[at]);
        model[at] = test_below(3) ? step : 0;
        REQUIRE_OK(model[at] ? dyna_item_set(&item, arena, name, dyna_value_int(step))
                             : dyna_item_remove(&item, arena, name));
        if (step % 5000) continue;
        REQUIRE(!dyna_item_equal(&item, &before));
        REQUIRE_OK(dyna_item_copy(&item, arena, &before));
        REQUIRE(dyna_item_equal(&item, &before));
        item = before;
    }
    size_t count = 0;
    for (size_t i = 0; i < NAMES; i++) count += model[i] != 0;
    REQUIRE(item.count == count);
}

static void require_plain(const char *plain, const char *stored) {
    dyna_value_t value;
    REQUIRE_OK(dyna_value_from_plain_json(json_of(plain), arena, &value));
    require_json(value, stored);
}

ARENA_TEST(plain_json_becomes_native_values) {
    require_plain("{'To':'Bern','Weight':1.50,'Note':null}",
                  "{'M':{'To':{'S':'Bern'},'Weight':{'N':'1.50'}}}");
    require_plain("[null, true ,false,[],{}]",
                  "{'L':[{'NULL':true},{'BOOL':true},{'BOOL':false},{'L':[]},{'M':{}}]}");
    require_plain("12345678901234567890123456789012345678", "{'N':'12345678901234567890123456789012345678'}");
    require_plain("\xef\xbb\xbf -1e+125\r\n", "{'N':'-1e+125'}");
    require_plain("null", "{'NULL':true}");
    require_plain("{'\\u00e9':'\\ud83d\\ude00'}", "{'M':{'é':{'S':'😀'}}}");
    require_plain(nested(31, "[", "1", "]"), nested(31, "{'L':[", "{'N':'1'}", "]}"));
}

ARENA_TEST(plain_json_is_refused_with_its_place) {
    const char *cases[][2] = {{"{'lines':[1,2,{'weight':123456789012345678901234567890123456789}]}",
                               "$.lines[2].weight: the number"},
                              {"[1e126]", "$[0]: the number"},
                              {"[1e-131]", "$[0]: the number"},
                              {"{'a':{'':1}}", "$.a: a name is empty"},
                              {"{'a':null,'a':1}", "$.a: the name occurs twice"},
                              {nested(32, "[", "1", "]"), "more than 32 levels"},
                              {nested(5000, "[", "", "]"), "more than 32 levels"},
                              {"[01]", "$[0]: not valid JSON"},
                              {"[1.]", "not valid JSON"},
                              {"[1e]", "not valid JSON"},
                              {"-", "not valid JSON"},
                              {"[tru]", "not valid JSON"},
                              {"nulll", "not valid JSON"},
                              {"1x", "not valid JSON"},
                              {"", "not valid JSON"}};
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        dyna_value_t value;
        REQUIRE_CODE(dyna_value_from_plain_json(json_of(cases[i][0]), arena, &value), DYNA_E_INVALID_ARGUMENT,
                     cases[i][1]);
    }
    dyna_item_t item;
    REQUIRE_CODE(dyna_item_from_plain_json(dyna_s("[]"), arena, &item), DYNA_E_INVALID_ARGUMENT, "object");
    REQUIRE_OK(dyna_item_from_plain_json(json_of(nested(32, "{'a':", "1", "}")), arena, &item));
}

ARENA_TEST(any_value_reads_as_plain_json) {
    dyna_item_t item;
    dyna_str_t json;
    REQUIRE_OK(dyna_item_from_json(json_of(every_kind), arena, &item));
    REQUIRE_OK(dyna_item_set(&item, arena, "loose", dyna_value_number(dyna_s("+.5"))));
    REQUIRE_OK(dyna_item_to_plain_json(&item, arena, &json));
    REQUIRE_STR(json,
                json_of("{'S':'é\\u0000\\'','N':1E+125,'B':'AAH/','T':true,'F':false,'Z':null,'SS':['a',''],"
                        "'NS':[1,2.50],'BS':['AA==',''],'L':[[],{}],"
                        "'M':{'k':-12345678901234567890123456789012345678},'loose':0.5}")
                    .ptr);
}

static dyna_code_t convert_every_way(dyna_arena_t *own, dyna_str_t json) {
    dyna_item_t item;
    DYNA_TRY(dyna_item_from_json(json, own, &item));
    for (char name[] = "0"; name[0] < 'z'; name[0]++)
        DYNA_TRY(dyna_item_set(&item, own, name, dyna_value_int(1)));
    DYNA_TRY(dyna_item_to_json(&item, own, &json));
    DYNA_TRY(dyna_item_to_plain_json(&item, own, &json));
    DYNA_TRY(dyna_item_from_plain_json(json, own, &item));
    dyna_item_t *clone = dyna_item_clone(&item);
    REQUIRE(!clone || dyna_item_equal(clone, &item));
    dyna_free(clone);
    return clone ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static void convert_with_little_memory(void *json) {
    dyna_arena_t *own = dyna_arena_new();
    dyna_code_t code = own ? convert_every_way(own, *(dyna_str_t *)json) : DYNA_E_NO_MEMORY;
    REQUIRE(code == DYNA_OK || (code == DYNA_E_NO_MEMORY && test_allocation_failed()));
    dyna_arena_free(own);
}

ARENA_TEST(every_allocation_may_fail) {
    dyna_str_t json = json_of(every_kind);
    test_fail_each_allocation(convert_with_little_memory, &json);
}
