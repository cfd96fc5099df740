/* What is read and written again, changed or not, needs no server. */
#include "client/foreign/items.h"
#include "core/list.h"
#include "support/test.h"
#include "theirs.h"

static dyna_item_t item_of(dyna_str_t json, dyna_arena_t *arena) {
    dyna_item_t item;
    REQUIRE_OK(dyna_item_from_json(json, arena, &item));
    return item;
}

/* Requires that `written` is `stored`, but for the one default that a put adds to a map that lacks it. */
static void require_same(const dyna_value_t *stored, const dyna_value_t *written, const char *name) {
    REQUIRE_MSG(written, "%s was dropped", name);
    if (stored->kind == DYNA_VALUE_L && written->kind == DYNA_VALUE_L) {
        REQUIRE(stored->as.list.count == written->as.list.count);
        for (size_t i = 0; i < stored->as.list.count; i++)
            require_same(&stored->as.list.items[i], &written->as.list.items[i], name);
    } else if (stored->kind == DYNA_VALUE_M && written->kind == DYNA_VALUE_M) {
        const dyna_item_t *before = &stored->as.map, *after = &written->as.map;
        bool adds_default = !dyna_item_get(before, "Hits") && dyna_item_get(after, "Hits");
        for (const dyna_attribute_t *each = before->attributes; each != before->attributes + before->count;
             each++)
            require_same(&each->value, dyna_item_find(after, each->name), each->name.ptr);
        REQUIRE_MSG(after->count == before->count + adds_default, "%s gained an attribute", name);
    } else {
        REQUIRE_MSG(dyna_value_equal(stored, written), "%s was respelled", name);
    }
}

static void require_written_as(const th_thing_t *thing, dyna_item_t expected, dyna_arena_t *arena) {
    dyna_item_t written;
    REQUIRE_OK(th_thing_to_item(thing, arena, &written));
    dyna_value_t before = dyna_value_map(expected), after = dyna_value_map(written);
    require_same(&before, &after, "the item");
}

TEST(a_put_of_an_unchanged_read_loses_and_respells_nothing) {
    for (int i = 0; i < 300; i++) {
        dyna_arena_t *arena = dyna_arena_new(), *first = dyna_arena_new();
        dyna_str_t json = foreign_thing(i, arena);
        th_thing_t thing;
        REQUIRE_OK(th_thing_from_json(json, first, &thing));
        th_thing_t *clone = th_thing_clone(&thing);
        dyna_arena_free(first);
        require_written_as(clone, item_of(json, arena), arena);
        dyna_free(clone);
        dyna_arena_free(arena);
    }
}

TEST(a_change_touches_only_what_was_changed) {
    dyna_timestamp_t noon = dyna_timestamp(2030, 1, 1, 12, 0, 0);
    dyna_value_t own = dyna_value_s("2030-01-01T12:00:00.0000000Z");
    for (int i = 0; i < 200; i++) {
        dyna_arena_t *arena = dyna_arena_new();
        dyna_str_t json = foreign_thing(i, arena);
        dyna_item_t expected = item_of(json, arena);
        th_thing_t thing;
        REQUIRE_OK(th_thing_from_json(json, arena, &thing));
        thing.at = noon;
        REQUIRE_OK(dyna_item_set(&expected, arena, "At", own));
        if (thing.ref) REQUIRE_OK(dyna_item_remove(&expected, arena, "Ref"));
        thing.ref = NULL;
        if (thing.times) {
            /* A new first element moves the others. */
            dyna_timestamp_t times[8] = {noon};
            dyna_value_t stored[8] = {own};
            size_t count = thing.times->count;
            for (size_t j = 0; j < count; j++) {
                times[j + 1] = thing.times->items[j];
                stored[j + 1] = dyna_item_get(&expected, "Times")->as.list.items[j];
            }
            thing.times->items = memcpy(dyna_arena_alloc(arena, 8, sizeof *times), times, sizeof times);
            thing.times->count++;
            REQUIRE_OK(dyna_item_set(&expected, arena, "Times", dyna_value_list(stored, count + 1)));
        }
        if (thing.dates && thing.dates->count) {
            dyna_item_t dates;
            REQUIRE_OK(dyna_item_get_map(&expected, "Dates", &dates));
            thing.dates->items[0].value = noon;
            REQUIRE_OK(dyna_item_setn(&dates, arena, thing.dates->items[0].key, own));
            REQUIRE_OK(dyna_item_set(&expected, arena, "Dates", dyna_value_map(dates)));
        }
        require_written_as(&thing, expected, arena);
        dyna_arena_free(arena);
    }
}

/* DynamoDB JSON, given with ' for ". */
static dyna_str_t quoted(dyna_arena_t *arena, const char *before, const char *members) {
    dyna_str_t json = dyna_arena_printf(arena, "{%s%s}", before, members);
    for (char *at = (char *)json.ptr; at && *at; at++)
        if (*at == '\'') *at = '"';
    return json;
}

static dyna_str_t thing_with(dyna_arena_t *arena, const char *members) {
    return quoted(arena,
                  "'pk':{'S':'THINGS'},'sk':{'S':'THING#001'},'_type':{'S':'THING'},'Number':{'N':'1'},",
                  members);
}

TEST(a_changed_json_field_keeps_the_types_of_what_stays) {
    static const char *const cases[][3] = {
        {"'Data':{'M':{'s':{'SS':['a']},'b':{'B':'AAE='},'z':{'NULL':true},'n':{'N':'1'}}}",
         "{\"s\":[\"a\",\"c\"],\"b\":\"AAE=\",\"z\":null,\"n\":2}",
         "'Data':{'M':{'s':{'SS':['a','c']},'b':{'B':'AAE='},'z':{'NULL':true},'n':{'N':'2'}}}"},
        {"'Data':{'L':[{'M':{'s':{'BS':['AAE=']},'n':{'N':'1'}}},{'NS':['1']}]}",
         "[{\"s\":[\"AAE=\",\"AAI=\"],\"n\":2},7,[1]]",
         "'Data':{'L':[{'M':{'s':{'BS':['AAE=','AAI=']},'n':{'N':'2'}}},{'N':'7'},{'NS':['1']}]}"},
        {"'Data':{'M':{'s':{'SS':['a']},'t':{'SS':['a']},'z':{'NULL':true}}}",
         "{\"s\":[\"a\",\"a\"],\"t\":[]}", "'Data':{'M':{'s':{'L':[{'S':'a'},{'S':'a'}]},'t':{'L':[]}}}"},
    };
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        th_thing_t thing;
        REQUIRE_OK(th_thing_from_json(thing_with(arena, cases[i][0]), arena, &thing));
        thing.data = dyna_s(cases[i][1]);
        require_written_as(&thing, item_of(thing_with(arena, cases[i][2]), arena), arena);
    }
    dyna_arena_free(arena);
}

TEST(spellings_read_as_their_one_meaning) {
    static const char *const instants[] = {"2026-01-01T10:00:00.000000+0000",
                                           "2026-01-01T10:00:00+00:00",
                                           "2026-01-01T10:00:00.000Z",
                                           "2026-01-01T10:00Z",
                                           "2026-01-01 11:00:00+01",
                                           "2026-01-01T10:00:00.000000099Z",
                                           "2026-01-01 06:30:00 -0330",
                                           "2026-01-01 10:00:00 UTC",
                                           "2026-01-01T11:00+01:00[Europe/Zurich]",
                                           "2026-01-01t10:00:00z"};
    dyna_timestamp_t ten = dyna_timestamp(2026, 1, 1, 10, 0, 0);
    dyna_arena_t *arena = dyna_arena_new();
    th_thing_t thing;
    for (size_t i = 0; i < DYNA_COUNT(instants); i++) {
        REQUIRE_OK(th_thing_from_json(
            thing_with(arena, dyna_arena_printf(arena, "'At':{'S':'%s'}", instants[i]).ptr), arena, &thing));
        REQUIRE_MSG(thing.at.ticks == ten.ticks && !thing.at.offset_minutes, "%s", instants[i]);
    }
    REQUIRE_OK(th_thing_from_json(
        thing_with(arena, "'Flag':{'N':'1'},'Bit':{'BOOL':false},'Access':{'N':'-1'},'Hits':{'NULL':true},"
                          "'Tags':{'NULL':true},'Epoch':{'N':'1767261600.25'},'Clock':{'S':'09:30'},"
                          "'Ref':{'B':'D4+tW9nLRp+hZXCGdyiVDg=='}"),
        arena, &thing));
    char text[DYNA_UUID_TEXT_SIZE];
    REQUIRE(*thing.flag && !*thing.bit && *thing.access == UINT64_MAX && thing.hits == 3 &&
            !thing.tags.count);
    REQUIRE(thing.epoch.ticks == ten.ticks + DYNA_TICKS_PER_SECOND / 4 &&
            thing.clock.ticks == dyna_time(9, 30, 0).ticks);
    REQUIRE_STR(dyna_uuid_format(*thing.ref, text), "0f8fad5b-d9cb-469f-a165-70867728950e");
    dyna_arena_free(arena);
}

TEST(what_is_ambiguous_names_the_line_that_mends_it) {
    static const char *const cases[][2] = {
        {"'At':{'S':'2026-01-01T10:00:00.123456'}", "Thing.At: the timestamp has no zone"},
        {"'At':{'S':'2026-01-01T10:00:00'}", "`converter: python_naive_timestamp`"},
        {"'At':{'S':'2026-01-01 10:00:00'}", "`converter: \"yyyy-MM-dd HH:mm:ss[.ffffff]\"`"},
        {"'At':{'S':'2026-01-01T10:00:00+1'}", "not a timestamp"},
        {"'At':{'N':'1767261600'}", "`converter: epoch_seconds` or `converter: epoch_millis`"},
        {"'Epoch':{'N':'1767261600000'}", "milliseconds, declare `converter: epoch_millis`"},
        {"'Flag':{'N':'2'}", "`converter: bool_as_number`"},
        {"'Count':{'S':'5'}", "`converter: number_as_text`"},
        {"'Span':{'N':'5'}", "no unit"},
        {"'Span':{'S':'PT1H'}", "declare it as `string`"},
        {"'Tags':{'L':[]}", "`list<T>`"},
        {"'Marks':{'NS':['1']}", "`set<T>`"},
        {"'Times':{'L':[{'NULL':true}]}",
         "Times[0]: expected S, found NULL; to read that as missing, end its type in `?`"},
    };
    dyna_arena_t *arena = dyna_arena_new();
    th_thing_t thing;
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CODE(th_thing_from_json(thing_with(arena, cases[i][0]), arena, &thing), DYNA_E_MAPPING,
                     cases[i][1]);
    dyna_arena_free(arena);
}

TEST(our_own_form_keeps_nothing) {
    dyna_arena_t *arena = dyna_arena_new();
    th_event_t event = {
        .user = dyna_s("ann"), .at = dyna_timestamp(2026, 1, 1, 10, 0, 0), .kind = dyna_s("login")};
    dyna_str_t json;
    REQUIRE_OK(th_event_to_json(&event, arena, &json));
    REQUIRE_OK(th_event_from_json(json, arena, &event));
    REQUIRE(!event.extras);
    dyna_arena_free(arena);
}

static void require_event(const th_event_t *event, const char *members, dyna_arena_t *arena) {
    dyna_item_t written, expected = item_of(quoted(arena, "", members), arena);
    dyna_str_t json;
    REQUIRE_OK(th_event_to_item(event, arena, &written));
    REQUIRE_OK(th_event_to_json(event, arena, &json));
    REQUIRE_MSG(dyna_item_equal(&written, &expected), "%s", json.ptr);
}

#define EVENT_AT "'sk':{'S':'AT#2026-01-01T00:00:00.123Z'},'At':{'S':'2026-01-01T00:00:00.123456+00:00'}"
#define EVENT_KEYS "'pk':{'S':'USER#ann'},'User':{'S':'Ann'}," EVENT_AT
#define EVENT_INDEX                                                                                          \
    "'Kind':{'S':'Login'},'bykindpk':{'S':'kind#login'},'bykindsk':{'S':'2026-01-01T00:00:00.123Z'}"

TEST(each_key_stays_until_its_inputs_change) {
    dyna_arena_t *arena = dyna_arena_new();
    th_event_t read;
    REQUIRE_OK(th_event_from_json(quoted(arena, "", EVENT_KEYS "," EVENT_INDEX), arena, &read));
    require_event(&read, EVENT_KEYS "," EVENT_INDEX, arena);

    th_event_t event = read;
    event.kind = dyna_s("Exit");
    require_event(
        &event,
        EVENT_KEYS
        ",'Kind':{'S':'Exit'},'bykindpk':{'S':'KIND#Exit'},'bykindsk':{'S':'2026-01-01T00:00:00.123Z'}",
        arena);
    event.kind = dyna_s(NULL);
    require_event(&event, EVENT_KEYS, arena);
    event.user = dyna_s("bob");
    require_event(&event, "'pk':{'S':'USER#bob'},'User':{'S':'bob'}," EVENT_AT, arena);
    event.at = dyna_timestamp(2027, 1, 1, 0, 0, 0);
    require_event(&event,
                  "'pk':{'S':'USER#bob'},'User':{'S':'bob'},'sk':{'S':'AT#2027-01-01T00:00:00.0000000Z'},"
                  "'At':{'S':'2027-01-01T00:00:00.0000000Z'}",
                  arena);
    dyna_arena_free(arena);
}

TEST(an_index_key_of_ours_that_another_writer_left_stale_is_mended) {
    dyna_arena_t *arena = dyna_arena_new();
    th_event_t event;
    REQUIRE_OK(th_event_from_json(
        quoted(arena, EVENT_KEYS, ",'Kind':{'S':'Exit'},'bykindpk':{'S':'KIND#Login'}"), arena, &event));
    require_event(
        &event,
        EVENT_KEYS
        ",'Kind':{'S':'Exit'},'bykindpk':{'S':'KIND#Exit'},'bykindsk':{'S':'2026-01-01T00:00:00.1234560Z'}",
        arena);
    REQUIRE_OK(th_event_from_json(
        quoted(arena, EVENT_KEYS, ",'Kind':{'NULL':true},'bykindpk':{'S':'KIND#Login'}"), arena, &event));
    require_event(&event, EVENT_KEYS ",'Kind':{'NULL':true}", arena);
    dyna_arena_free(arena);
}

TEST(a_schema_that_opts_out_keeps_only_the_key) {
    static const char key[] =
        "'pk':{'S':'0F8FAD5B-D9CB-469F-A165-70867728950E'},'sk':{'S':'2026-01-01T00:00:00Z'},";
    dyna_arena_t *arena = dyna_arena_new();
    th_reading_t reading;
    dyna_item_t written,
        expected = item_of(quoted(arena, key, "'Checked':{'S':'2026-01-01T00:00:00.0000000Z'}"), arena);
    REQUIRE_OK(th_reading_from_json(
        quoted(arena, key, "'Checked':{'S':'2026-01-01T00:00:00Z'},'x':{'N':'1'}"), arena, &reading));
    REQUIRE_OK(th_reading_to_item(&reading, arena, &written));
    REQUIRE(dyna_item_equal(&written, &expected));
    dyna_arena_free(arena);
}

static void read_change_and_write(void *json) {
    dyna_arena_t *arena = dyna_arena_new();
    th_thing_t thing;
    dyna_str_t written;
    dyna_code_t code = arena ? th_thing_from_json(*(dyna_str_t *)json, arena, &thing) : DYNA_E_NO_MEMORY;
    thing.data = dyna_s("[[\"a\",\"b\"],1]");
    if (code == DYNA_OK) code = th_thing_to_json(&thing, arena, &written);
    if (code == DYNA_OK) REQUIRE_CONTAINS(written, "{\"SS\":[\"a\",\"b\"]}");
    REQUIRE(code == DYNA_OK || (code == DYNA_E_NO_MEMORY && test_allocation_failed()));
    dyna_arena_free(arena);
}

TEST(running_out_of_memory_never_respells) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json = thing_with(
        arena, "'Data':{'L':[{'SS':['a']}]},'At':{'S':'2026-01-01T00:00:00Z'},'Owner':{'NULL':true}");
    test_fail_each_allocation(read_change_and_write, &json);
    dyna_arena_free(arena);
}

static void render_whole_comparisons(void *ctx) {
    (void)ctx;
    dyna_arena_t *arena = dyna_arena_new();
    th_thing_delete_opts_t opts = {.condition = TH_THING_ALL(th_thing_badge_eq(&(th_badge_t){.shown = true}),
                                                             th_thing_data_eq(dyna_s("[\"AAE=\"]")))};
    dyna_str_t json;
    dyna_code_t code =
        arena ? th_thing_delete_render(th_thing_table(NULL, NULL), th_thing_key(1), &opts, arena, &json)
              : DYNA_E_NO_MEMORY;
    if (code == DYNA_OK) REQUIRE_CONTAINS(json, "{\"BS\":[\"AAE=\"]}");
    if (code == DYNA_OK) REQUIRE_CONTAINS(json, "\"Title\"");
    REQUIRE(code == DYNA_OK || (code == DYNA_E_NO_MEMORY && test_allocation_failed()));
    dyna_arena_free(arena);
}

TEST(running_out_of_memory_never_narrows_a_comparison) {
    test_fail_each_allocation(render_whole_comparisons, NULL);
}
