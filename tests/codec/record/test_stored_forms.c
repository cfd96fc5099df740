/* What each type stores, to the byte, and what it refuses to read or write. */
#include "codec/arena_test.h"
#include "forms.h"
#include "shop.h"

#include <math.h>

#define NOON dyna_timestamp(2026, 10, 31, 12, 0, 0)
#define ITEMS(type, ...)                                                                                     \
    { .items = (type[]){__VA_ARGS__}, .count = sizeof((type[]){__VA_ARGS__}) / sizeof(type) }

static dyna_timestamp_t plus(dyna_timestamp_t at, int64_t ticks) {
    return dyna_timestamp_add(at, dyna_duration_from_ticks(ticks));
}

static void *read_as(const dyna_record_t *record, const char *json) {
    void *object = dyna_arena_alloc(arena, 1, record->size);
    REQUIRE_OK(dyna_record_from_json(record, json_of(json), arena, object));
    return object;
}

static void require_writes(const dyna_record_t *record, const void *object, const char *expected) {
    dyna_str_t json;
    REQUIRE_OK(dyna_record_to_json(record, object, arena, &json));
    REQUIRE_STR(json, json_of(expected).ptr);
}

static void require_form(const dyna_record_t *record, const void *object, const char *expected) {
    require_writes(record, object, expected);
    REQUIRE_MSG(dyna_record_equal(record, object, read_as(record, expected)), "%s reads back changed",
                expected);
}

#define STORES(name, expected, ...) require_form(&name##_record, &(name##_t){__VA_ARGS__}, expected)
#define WRITES(name, expected, ...) require_writes(&name##_record, &(name##_t){__VA_ARGS__}, expected)
#define REFUSES(name, message, ...)                                                                          \
    REQUIRE_CODE(name##_to_json(&(name##_t){__VA_ARGS__}, arena, &(dyna_str_t){0}), DYNA_E_INVALID_ARGUMENT, \
                 message)

static void require_unfit(const dyna_record_t *record, const char *json, const char *message) {
    void *object = dyna_arena_alloc(arena, 1, record->size);
    REQUIRE_CODE(dyna_record_from_json(record, json_of(json), arena, object), DYNA_E_MAPPING, message);
}

ARENA_TEST(an_order_is_stored_with_its_keys) {
    dyna_timestamp_t at =
        dyna_timestamp_with_offset(plus(dyna_timestamp(2026, 10, 31, 12, 34, 56), 7890123), 120);
    STORES(
        order,
        "{'pk':{'S':'CUSTOMER#alice'},'sk':{'S':'ORDER#000001'},'bystatuspk':{'S':'STATUS#Placed'},"
        "'bystatussk':{'S':'2026-10-31T12:34:56.7890123Z'},'_type':{'S':'ORDER'},'CustomerId':{'S':'alice'},"
        "'Number':{'N':'1'},'Status':{'S':'Placed'},'PlacedAt':{'S':'2026-10-31T12:34:56.7890123Z'},"
        "'Total':{'N':'19.90'},'Paid':{'BOOL':false},'Lines':{'L':[]}}",
        .customer_id = dyna_s("alice"), .number = 1, .status = ORDER_STATUS_PLACED, .placed_at = at,
        .total = dyna_decimal(1990, 2));
}

ARENA_TEST(scalars) {
    dyna_uuid_t id;
    REQUIRE_OK(dyna_uuid_parse(&id, dyna_s("0F8FAD5B-D9CB-469F-A165-70867728950E")));
    dyna_duration_t span = dyna_duration_from_ms(((26 * 60 + 3) * 60 + 4) * 1000 + 500);
    STORES(scalars, "{}", .string = {0});
    STORES(scalars, "{'String':{'S':''}}", .string = dyna_s(""));
    STORES(scalars, "{'String':{'S':'\\'\\u0000\\n😀'}}", .string = dyna_sn("\"\0\n😀", 7));
    STORES(scalars, "{'Boolean':{'BOOL':true}}", .boolean = &(bool){true});
    STORES(scalars,
           "{'I8':{'N':'-128'},'I64':{'N':'-9223372036854775808'},'U64':{'N':'18446744073709551615'}}",
           .i8 = &(int8_t){-128}, .i64 = &(int64_t){INT64_MIN}, .u64 = &(uint64_t){UINT64_MAX});
    STORES(scalars, "{'Single':{'N':'0.1'},'Real':{'N':'1E+125'}}", .single = &(float){0.1F},
           .real = &(double){1e125});
    STORES(scalars, "{'Uuid':{'S':'0f8fad5b-d9cb-469f-a165-70867728950e'}}", .uuid = &id);
    STORES(scalars, "{'At':{'S':'2026-10-31T12:00:00.0000000Z'}}",
           .at = dyna_timestamp_with_offset(NOON, 120));
    STORES(scalars, "{'At':{'S':'1970-01-01T00:00:00.0000000Z'}}", .at = dyna_timestamp_from_time_t(0));
    STORES(scalars, "{'Day':{'S':'2026-10-31'}}", .day = dyna_date(2026, 10, 31));
    STORES(scalars, "{'Clock':{'S':'12:00:00.0000000'}}", .clock = dyna_time(12, 0, 0));
    STORES(scalars, "{'Span':{'S':'1.02:03:04.5000000'}}", .span = &span);
    span = dyna_duration_from_ms(-3600 * 1000);
    STORES(scalars, "{'Span':{'S':'-01:00:00'}}", .span = &span);
    STORES(scalars, "{'Blob':{'B':'AAH/'}}", .blob = dyna_bytes("\0\1\xff", 3));
    STORES(scalars, "{'Blob':{'B':''}}", .blob = dyna_bytes("", 0));
    STORES(scalars, "{'Color':{'S':'Green'},'Access':{'N':'9'}}", .color = COLOR_GREEN,
           .access = &(access_t){ACCESS_READ | ACCESS_ADMIN});
    STORES(scalars, "{'Any':{'NS':['1']}}", .any = DYNA_SET(dyna_value_int(1)));
}

ARENA_TEST(numbers_keep_their_digits) {
    const char *items[] = {"{'Exact':{'N':'-1234567890123456789012345678901234567.8'}}",
                           "{'Exact':{'N':'1E+125'}}", "{'Exact':{'N':'1E-130'}}", "{'Exact':{'N':'1.50'}}"};
    for (size_t i = 0; i < DYNA_COUNT(items); i++)
        require_form(&scalars_record, read_as(&scalars_record, items[i]), items[i]);
    const scalars_t *whole = read_as(&scalars_record, "{'I32':{'N':'1.5E+3'},'U8':{'N':'255.0'}}");
    REQUIRE(*whole->i32 == 1500 && *whole->u8 == 255);
}

ARENA_TEST(timestamps_read_what_others_wrote) {
    const scalars_t *read = read_as(&scalars_record, "{'At':{'S':'2026-11-20T11:00:00.0000000+01:00'}}");
    REQUIRE(read->at.offset_minutes == 0);
    require_writes(&scalars_record, read, "{'At':{'S':'2026-11-20T11:00:00.0000000+01:00'}}");
    WRITES(scalars, "{'At':{'S':'2026-11-20T10:00:00.0000000Z'}}", .at = read->at);
}

ARENA_TEST(collections_and_documents) {
    dimensions_t size = {
        .width = dyna_decimal(10, 0), .height = dyna_decimal(2, 0), .depth = dyna_decimal(3, 0)};
    STORES(groups, "{'Size':{'M':{'Width':{'N':'10'},'Height':{'N':'2'},'Depth':{'N':'3'}}}}", .size = &size);
    STORES(groups,
           "{'Strings':{'SS':['a','b']},'Ints':{'NS':['2','1']},'Blobs':{'BS':['YQ==']},'Colors':{'SS':['"
           "Blue']}}",
           .strings = ITEMS(dyna_str_t, dyna_s("a"), dyna_s("b")), .ints = ITEMS(int64_t, 2, 1),
           .blobs = ITEMS(dyna_bytes_t, dyna_bytes("a", 1)), .colors = ITEMS(color_t, COLOR_BLUE));
    STORES(groups, "{'Holes':{'L':[{'N':'0'},{'NULL':true}]}}",
           .holes = &(forms_int32_opt_list_t)ITEMS(int32_t *, &(int32_t){0}, NULL));
    STORES(groups, "{'Map':{'M':{'a.b':{'N':'1'},'\\'':{'N':'2'}}}}",
           .map = &(forms_int32_map_t)ITEMS(forms_int32_map_entry_t, {dyna_s("a.b"), 1}, {dyna_s("\""), 2}));
    STORES(groups, "{'Tree':{'M':{'Name':{'S':'a'},'Next':{'M':{'Name':{'S':'b'}}}}}}",
           .tree = &(branch_t){.name = dyna_s("a"), .next = &(branch_t){.name = dyna_s("b")}});
    STORES(envelope,
           "{'Inner':{'M':{'pk':{'S':'PARCEL#p'},'sk':{'S':'LEG#007'},'_type':{'S':'PARCEL'},'Id':{'S':'p'},'"
           "Revision':{'N':'0'}}}}",
           .inner = {.id = dyna_s("p"), .leg = 7});
}

ARENA_TEST(empty_null_and_absent_stay_apart) {
    STORES(groups, "{}", .list = NULL);
    STORES(groups, "{'List':{'L':[]},'Map':{'M':{}}}", .list = &(forms_string_list_t){.count = 0},
           .map = &(forms_int32_map_t){.count = 0});
    STORES(scalars, "{'Any':{'NULL':true}}", .any = dyna_value_null());
    STORES(scalars, "{'Any':{'L':[]}}", .any = dyna_value_list(NULL, 0));
    STORES(groups, "{}", .list = ((groups_t *)read_as(&groups_record, "{'List':{'NULL':true}}"))->list);
    require_unfit(&forgetful_record, "{'Name':{'NULL':true}}", "Forgetful.Name: expected S, found NULL");
}

ARENA_TEST(json_is_a_native_map) {
    STORES(scalars, "{'Json':{'M':{'To':{'S':'Bern'},'Weight':{'N':'1.50'}}}}",
           .json = json_of("{'To':'Bern', 'Weight':1.50, 'Note':null}"));
    WRITES(scalars, "{'Json':{'NULL':true}}", .json = dyna_s("null"));
    REQUIRE(!((scalars_t *)read_as(&scalars_record, "{'Json':{'NULL':true}}"))->json.ptr);
    const scalars_t *read =
        read_as(&scalars_record, "{'Json':{'L':[{'SS':['a']},{'NS':['1.5']},{'B':'AA=='},{'NULL':true}]}}");
    REQUIRE_STR(read->json, json_of("[['a'],[1.5],'AA==',null]").ptr);
    REFUSES(scalars, "Scalars.Json: $.lines[2].weight: the number",
            .json = json_of("{'lines':[0,0,{'weight':1e200}]}"));
    REFUSES(scalars, "Scalars.Json: not valid JSON", .json = dyna_s(""));
    REFUSES(sample, "more than 32 levels", .id = dyna_s("a"),
            .scalars.json = dyna_s(nested(31, "[", "1", "]")));
}

ARENA_TEST(the_converters_that_ship) {
    dyna_timestamp_t promised = dyna_timestamp_with_offset(dyna_timestamp(2026, 11, 20, 10, 0, 0), 60);
    const char *offset = "{'Offset':{'S':'2026-11-20T11:00:00.0000000+01:00'}}";
    STORES(converted, "{'Epoch':{'N':'1793448000'}}", .epoch = NOON);
    WRITES(converted, "{'Epoch':{'N':'-1'}}", .epoch = dyna_timestamp_from_ticks(-1));
    WRITES(converted, "{'Sdk':{'S':'2026-10-31T12:00:00.123Z'}}", .sdk = plus(NOON, 1239999));
    STORES(converted, offset, .offset = promised);
    REQUIRE(((converted_t *)read_as(&converted_record, offset))->offset.offset_minutes == 60);
    STORES(converted, "{'Flag':{'N':'1'}}", .flag = &(bool){true});
    STORES(converted, "{'Flag':{'N':'0'}}", .flag = &(bool){false});
    REQUIRE(*((converted_t *)read_as(&converted_record, "{'Flag':{'N':'-0.5'}}"))->flag);
    STORES(converted, "{'Rank':{'N':'20'},'Color':{'N':'0'}}", .rank = RANK_HIGH, .color = COLOR_RED);
    STORES(converted, "{'Tags':{'SS':['a','b']},'Counts':{'NS':['3']}}",
           .tags = ITEMS(dyna_str_t, dyna_s("a"), dyna_s("b")), .counts = ITEMS(int32_t, 3));
    REFUSES(converted, "Converted.Tags[1]: it is a duplicate",
            .tags = ITEMS(dyna_str_t, dyna_s("x"), dyna_s("x")));
    REQUIRE(!((converted_t *)read_as(&converted_record, "{'Delivered':{'S':''}}"))->delivered.set);
    STORES(converted, "{'Delivered':{'S':'2026-10-31T12:00:00.0000000Z'}}", .delivered = NOON);
}

ARENA_TEST(a_users_converters) {
    WRITES(converted, "{'Shout':{'S':'HI'}}", .shout = dyna_s("hi"));
    WRITES(converted, "{}", .shout = dyna_s(""));
    STORES(converted,
           "{'Until':{'S':'2026-10-31'},'Price':{'N':'19.99'},'Owner':{'S':'Ada L'},'Code':{'S':'ab'}}",
           .until = dyna_date(2026, 10, 31), .price = &(money_t){1999}, .owner = &(person_name_t){"Ada", "L"},
           .code = &(code_t){"ab", 5});
    REQUIRE(!((converted_t *)read_as(&converted_record, "{'Until':{'S':'never'}}"))->until.set);
    require_unfit(&converted_record, "{'Until':{'S':'soon'}}", "Converted.Until: the text is not a date");
    require_unfit(&converted_record, "{'Owners':{'L':[{'S':'Ada'}]}}",
                  "Converted.Owners[0]: a name has two parts");
    REFUSES(converted, "Converted.Owner: a first name is one word", .owner = &(person_name_t){"A B", "C"});
    const strict_t *strict =
        read_as(&strict_record, "{'Name':{'S':''},'At':{'S':'2026-10-31T12:00:00Z'},'Day':{'S':'2026-10-31'},"
                                "'Color':{'S':'Red'},'Count':{'N':'0'},'Json':{'NULL':true}}");
    REQUIRE(strict->price.cents == -1);
    REQUIRE_STR(strict->json, "null");
}

ARENA_TEST(converters_can_call_the_built_in_ones) {
    forms_int64_set_t set = ITEMS(int64_t, 1, 2), back = {0};
    dyna_value_t stored, expected = DYNA_SET(dyna_value_int(2), dyna_value_int(1));
    REQUIRE_OK(dyna_convert_write(&dyna_as_int64_set, &set, arena, &stored));
    REQUIRE(dyna_value_equal(&stored, &expected));
    REQUIRE_OK(dyna_convert_read(&dyna_as_int64_set, &stored, arena, &back));
    REQUIRE(back.count == 2 && back.items[1] == 2);
    set.count = 0;
    REQUIRE(dyna_convert_write(&dyna_as_int64_set, &set, arena, &stored) == DYNA_OK && !stored.kind);
    REQUIRE(dyna_convert_read(&dyna_as_int64_set, &stored, arena, &back) == DYNA_OK && back.count == 0);
    dyna_timestamp_t noon = NOON;
    REQUIRE_OK(dyna_convert_write(&dyna_as_epoch_seconds, &noon, arena, &stored));
    REQUIRE_STR(stored.as.text, "1793448000");
    REQUIRE_CODE(dyna_convert_read(&dyna_as_timestamp, &stored, arena, &noon), DYNA_E_MAPPING,
                 "expected S, found N");
}

ARENA_TEST(defaults_and_omit_empty) {
    const defaulted_t *read = read_as(&defaulted_record, "{}");
    REQUIRE_STR(read->name, "anonymous");
    REQUIRE_STR(read->note, "");
    REQUIRE(read->color == COLOR_GREEN && read->count == 7 && !read->lines && read->cache == 0);
    WRITES(defaulted, "{'Name':{'S':'anonymous'},'Color':{'S':'Green'},'Count':{'N':'0'}}",
           .note = dyna_s(""), .lines = &(forms_string_list_t){.count = 0}, .cache = 5);
    STORES(defaulted, "{'Name':{'S':''},'Color':{'S':'Red'},'Count':{'N':'1'},'Note':{'S':'n'}}",
           .name = dyna_s(""), .color = COLOR_RED, .count = 1, .note = dyna_s("n"), .cache = 9);
}

ARENA_TEST(a_forgotten_field_is_refused_by_name) {
    REFUSES(strict, "Strict.Name: it is required but unset", .count = 0);
    REFUSES(strict, "Strict.At: it is required but unset", .name = dyna_s(""));
    REFUSES(strict, "Strict.Day: it is required", .name = dyna_s(""), .at = NOON);
    REFUSES(strict, "Strict.Color: it is required", .name = dyna_s(""), .at = NOON,
            .day = dyna_date(1, 1, 1));
    REFUSES(strict, "Strict.Json: it is required", .name = dyna_s(""), .at = NOON, .day = dyna_date(1, 1, 1),
            .color = COLOR_RED);
    REFUSES(order, "Order.Status: it is required but unset", .customer_id = dyna_s("a"), .placed_at = NOON);
    REFUSES(order, "Order.Lines[0].Sku: it is required", .customer_id = dyna_s("a"),
            .status = ORDER_STATUS_PLACED, .placed_at = NOON, .lines = ITEMS(line_t, {.quantity = 1}));
    REQUIRE_CODE(cart_to_json(&(cart_t){.customer_id = dyna_s("a#b")}, arena, &(dyna_str_t){0}),
                 DYNA_E_KEY_FORMAT, "CustomerId");
}

ARENA_TEST(what_cannot_be_stored_is_refused) {
    REFUSES(scalars, "Scalars.String: the text is not well-formed UTF-8", .string = dyna_s("\xed\xa0\x80"));
    REFUSES(scalars, "Scalars.Real: the number is not finite", .real = &(double){INFINITY});
    REFUSES(scalars, "Scalars.Exact: the number", .exact = &(dyna_decimal_t){.low = 1, .scale = 131});
    REFUSES(scalars, "Scalars.At: the date or time is out of range", .at = {.ticks = INT64_MAX, .set = true});
    REFUSES(converted, "Converted.Epoch: the date or time is out of range",
            .epoch = {.ticks = INT64_MAX, .set = true});
    REFUSES(scalars, "Scalars.Color: the value is no member of Color", .color = (color_t)4);
    REFUSES(groups, "Groups.Decimals[1]: it is a duplicate",
            .decimals = ITEMS(dyna_decimal_t, dyna_decimal(1, 0), dyna_decimal(10, 1)));
    REFUSES(groups, "Groups.Reals[1]: it is a duplicate", .reals = ITEMS(double, 0.0, -0.0));
    REFUSES(groups, "Groups.Strings[0]: it is required", .strings = ITEMS(dyna_str_t, {0}));
    REFUSES(groups, "Groups.Strings: it has a count, but no items", .strings = {.count = 1});
    REFUSES(groups, "Groups.List[0]: it is required", .list = &(forms_string_list_t)ITEMS(dyna_str_t, {0}));
    REFUSES(groups, "Groups.Nested[0]: the set is empty",
            .nested = &(forms_string_set_list_t)ITEMS(forms_string_set_t, {.count = 0}));
    REFUSES(groups, "Groups.Map[entry 1]: it is a duplicate",
            .map = &(forms_int32_map_t)ITEMS(forms_int32_map_entry_t, {dyna_s("k"), 1}, {dyna_s("k"), 2}));
    REFUSES(groups, "Groups.Sizes[entry 0].Width: the number",
            .sizes = &(dimensions_map_t)ITEMS(
                dimensions_map_entry_t, {dyna_s("ada@example.com"), {.width = {.low = 1, .scale = 131}}}));
    branch_t cycle = {.name = dyna_s("a"), .next = &cycle};
    REFUSES(groups, "more than 32 levels", .tree = &cycle);
    REQUIRE(!branch_clone(&cycle));
}

ARENA_TEST(an_item_that_does_not_fit_is_a_mapping_error) {
    const char *scalars[][2] = {{"{'I8':{'N':'128'}}", "Scalars.I8: the number is out of the range of int8"},
                                {"{'I16':{'N':'-32769'}}", "range of int16"},
                                {"{'I64':{'N':'9223372036854775808'}}", "range of int64"},
                                {"{'U32':{'N':'4294967296'}}", "range of uint32"},
                                {"{'U64':{'N':'-1'}}", "range of uint64"},
                                {"{'I32':{'N':'1.5'}}", "Scalars.I32: the number has a fraction"},
                                {"{'U8':{'N':''}}", "Scalars.U8: the number"},
                                {"{'I32':{'S':'1'}}", "Scalars.I32: expected N, found S"},
                                {"{'Single':{'N':'1E+39'}}", "Scalars.Single: the number"},
                                {"{'Exact':{'N':'x'}}", "Scalars.Exact: the number"},
                                {"{'Boolean':{'S':'1'}}", "expected BOOL, found S"},
                                {"{'Boolean':{'BOOL':1}}", "not an attribute value"},
                                {"{'String':'x'}", "Scalars.String: not an attribute value"},
                                {"{'String':{'S':1}}", "not an attribute value"},
                                {"{'String':{'NULL':false}}", "not an attribute value"},
                                {"{'Uuid':{'S':'x'}}", "not a UUID"},
                                {"{'At':{'S':''}}", "Scalars.At: the text is not a timestamp"},
                                {"{'Day':{'S':'2026-02-30'}}", "not a date"},
                                {"{'Clock':{'S':'24:00:00'}}", "not a time"},
                                {"{'Span':{'S':'P1D'}}", "not a duration"},
                                {"{'Blob':{'B':'A'}}", "not base64"},
                                {"{'Color':{'S':'red'}}", "Scalars.Color: the value is no member of Color"},
                                {"{'Color':{'N':'0'}}", "expected S, found N"},
                                {"{'Other':{'L':[{}]}}", "Scalars.Other[0]: not an attribute value"},
                                {"[]", "Scalars: not an object"}};
    for (size_t i = 0; i < DYNA_COUNT(scalars); i++)
        require_unfit(&scalars_record, scalars[i][0], scalars[i][1]);
    require_unfit(&groups_record, "{'List':{'SS':['a']}}", "Groups.List: expected L, found SS");
    require_unfit(&groups_record, "{'Ints':{'SS':['1']}}", "Groups.Ints: expected NS, found SS");
    require_unfit(&groups_record, "{'Ints':{'NS':['1',{}]}}", "Groups.Ints[1]: not an attribute value");
    require_unfit(&groups_record, "{'Size':{'L':[]}}", "Groups.Size: expected M, found L");
    require_unfit(&groups_record, "{'Sizes':{'M':{'big':{'M':{'Width':{'N':'1'}}}}}}",
                  "Groups.Sizes[entry 0].Height: the attribute is required but missing");
    require_unfit(&converted_record, "{'Epoch':{'N':'1793448000000'}}",
                  "Converted.Epoch: the seconds since 1970 lie outside");
    require_unfit(&converted_record, "{'Rank':{'N':'1'}}", "no member of Rank");
    require_unfit(&parcel_record, "{'w':{'S':'1'}}", "Parcel.Weight (attribute w): expected N, found S");
}
