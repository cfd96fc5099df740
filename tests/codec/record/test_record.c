/* The rules of mapping an item to an entity, and what is built on them. */
#include "codec/arena_test.h"
#include "codec/record/record.h"
#include "core/names.h"
#include "forms.h"

#define KEYS "'pk':{'S':'PARCEL#p'},'sk':{'S':'LEG#007'}"
#define WRITTEN KEYS ",'_type':{'S':'PARCEL'},'Id':{'S':'p'}"

static dyna_node_t node_of(const char *json) {
    dyna_node_t node;
    REQUIRE_OK(dyna_json_parse_once(json_of(json), arena, &node));
    return node;
}

static parcel_t parcel_of(const char *json) {
    parcel_t parcel;
    REQUIRE_OK(parcel_from_json(json_of(json), arena, &parcel));
    return parcel;
}

static void require_writes(const parcel_t *parcel, const char *expected) {
    dyna_str_t json;
    REQUIRE_OK(parcel_to_json(parcel, arena, &json));
    REQUIRE_STR(json, json_of(expected).ptr);
}

ARENA_TEST(inputs_are_restored_from_keys) {
    parcel_t parcel = parcel_of("{" KEYS ",'bytrackingpk':{'S':'TRACK#t1'}}");
    REQUIRE_STR(parcel.id, "p");
    REQUIRE_STR(parcel.tracking, "t1");
    REQUIRE(parcel.leg == 7 && parcel.revision == 0 && !parcel.extras);
    REQUIRE_CODE(parcel_from_json(json_of("{'pk':{'S':'PARCEL#p'},'sk':{'S':'LEG#x'}}"), arena, &parcel),
                 DYNA_E_MAPPING, "Parcel.Leg");
    REQUIRE_CODE(parcel_from_json(json_of("{'sk':{'S':'LEG#007'}}"), arena, &parcel), DYNA_E_MAPPING,
                 "Parcel.Id: the attribute is required");
}

ARENA_TEST(another_entitys_item_is_named_wherever_its_discriminator_stands) {
    const char *items[] = {"{'_type':{'S':'CART'}," KEYS "}", "{'Id':{'N':'1'},'_type':{'S':'CART'}}"};
    parcel_t parcel;
    for (size_t i = 0; i < DYNA_COUNT(items); i++) {
        REQUIRE_CODE(parcel_from_json(json_of(items[i]), arena, &parcel), DYNA_E_MAPPING,
                     "Parcel: the item is of another entity: its _type is \"CART\", not \"PARCEL\"");
        REQUIRE(!dyna_node_fits(&parcel_entity, node_of(items[i])));
    }
    REQUIRE_CODE(parcel_from_json(json_of("{'_type':{'N':'1'}}"), arena, &parcel), DYNA_E_MAPPING,
                 "_type is not a string");
    REQUIRE_CODE(parcel_from_json(json_of("{'_type':{'S':'PARCEL'},'_type':{'S':'CART'}}"), arena, &parcel),
                 DYNA_E_MAPPING, "two discriminators");
    REQUIRE(dyna_node_fits(&parcel_entity, node_of("{}")) &&
            dyna_node_fits(&dyna_item_entity, node_of(items[0])));
}

ARENA_TEST(unknown_attributes_survive_a_put) {
    parcel_t parcel = parcel_of("{'New':{'SS':['x']}," KEYS
                                ",'Size':{'M':{'Unit':{'S':'cm'},'Width':{'N':'1'},'Height':{'N':'2'},"
                                "'Depth':{'N':'3'}}},'Newer':{'NULL':true}}");
    parcel_t *clone = parcel_clone(&parcel);
    REQUIRE(dyna_extras_unknown(clone->extras).count == 2 && dyna_extras_unknown(NULL).count == 0);
    require_writes(clone,
                   "{" WRITTEN
                   ",'Size':{'M':{'Width':{'N':'1'},'Height':{'N':'2'},'Depth':{'N':'3'},'Unit':{'S':'cm'}}},"
                   "'Revision':{'N':'0'},'New':{'SS':['x']},'Newer':{'NULL':true}}");
    dyna_free(clone);
    forgetful_t forgetful;
    REQUIRE_OK(forgetful_from_json(json_of("{'Name':{'S':'a'},'New':{'S':'b'}}"), arena, &forgetful));
    REQUIRE(!forgetful.extras);
    scalars_t scalars;
    dyna_str_t json, only = json_of("{'New':{'S':'b'}}");
    REQUIRE_OK(scalars_from_json(only, arena, &scalars));
    REQUIRE_OK(scalars_to_json(&scalars, arena, &json));
    REQUIRE_STR(json, only.ptr);
}

ARENA_TEST(keys_and_derived_attributes_are_never_unknown) {
    parcel_t parcel = parcel_of("{" KEYS ",'bytrackingpk':{'S':'TRACK#t'},'bydaypk':{'S':'DAY#2020-01-01'},"
                                "'ArrivalDay':{'S':'2020-01-01'},'Leg':{'N':'9'},'Mass':{'N':'1'}}");
    REQUIRE(!dyna_extras_unknown(parcel.extras).count);
    parcel.tracking = dyna_s(NULL);
    require_writes(&parcel, "{" WRITTEN ",'Leg':{'N':'9'},'w':{'N':'1'},'Revision':{'N':'0'}}");
}

ARENA_TEST(the_current_name_beats_former_ones_in_their_order) {
    REQUIRE(*parcel_of("{" KEYS ",'Mass':{'N':'3'},'weight':{'N':'2'},'w':{'N':'1'}}").weight == 1);
    REQUIRE(*parcel_of("{" KEYS ",'Mass':{'N':'3'},'weight':{'N':'2'}}").weight == 2);
    REQUIRE(*parcel_of("{" KEYS ",'weight':{'N':'2'},'Mass':{'S':'not read'}}").weight == 2);
    REQUIRE_CODE(parcel_from_json(json_of("{" KEYS ",'Mass':{'S':''}}"), arena, &(parcel_t){0}),
                 DYNA_E_MAPPING, "Parcel.Weight");
}

ARENA_TEST(a_lenient_enum_keeps_the_stored_text) {
    parcel_t parcel = parcel_of("{" KEYS ",'Carrier':{'S':'Drone'}}"),
             other = parcel_of("{" KEYS ",'Carrier':{'S':'Ship'}}");
    REQUIRE(parcel.carrier == CARRIER_UNKNOWN && !parcel_equal(&parcel, &other));
    REQUIRE_STR(dyna_extras_enum(parcel.extras, "Carrier")->as.text, "Drone");
    REQUIRE_OK(parcel_copy(&parcel, arena, &other));
    REQUIRE(parcel_equal(&parcel, &other));
    require_writes(&other, "{" WRITTEN ",'Carrier':{'S':'Drone'},'Revision':{'N':'0'}}");
    other.carrier = CARRIER_POST;
    require_writes(&other, "{" WRITTEN ",'Carrier':{'S':'Post'},'Revision':{'N':'0'}}");
    parcel.extras = NULL;
    REQUIRE_CODE(parcel_to_json(&parcel, arena, &(dyna_str_t){0}), DYNA_E_INVALID_ARGUMENT,
                 "UNKNOWN is written only where it was read");
    REQUIRE_CODE(parcel_from_json(json_of("{'Carrier':{'N':'1'}}"), arena, &parcel), DYNA_E_MAPPING,
                 "expected S");
    REQUIRE_CODE(parcel_from_json(json_of("{'Carriers':{'L':[{'S':'Drone'}]}}"), arena, &parcel),
                 DYNA_E_MAPPING, "Parcel.Carriers[0]");
}

ARENA_TEST(a_computed_field_is_stored_and_feeds_its_index) {
    require_writes(
        &(parcel_t){.id = dyna_s("p"), .leg = 7, .arrival = dyna_timestamp(2026, 10, 31, 23, 0, 0)},
        "{" KEYS ",'bydaypk':{'S':'DAY#2026-10-31'},'_type':{'S':'PARCEL'},'Id':{'S':'p'},"
        "'Arrival':{'S':'2026-10-31T23:00:00.0000000Z'},'ArrivalDay':{'S':'2026-10-31'},'Revision':{'N':'0'}"
        "}");
}

ARENA_TEST(what_a_projection_read_cannot_be_put) {
    parcel_t parcel;
    dyna_str_t json;
    REQUIRE_OK(dyna_record_read(&parcel_record, node_of("{" KEYS ",'Size':{'M':{'Width':{'N':'1'}}}}"), true,
                                arena, &parcel));
    REQUIRE(parcel.leg == 7 && dyna_extras_partial(parcel.extras) &&
            dyna_extras_partial(parcel.size->extras));
    parcel_t *clone = parcel_clone(&parcel);
    REQUIRE_CODE(parcel_to_json(clone, arena, &json), DYNA_E_INVALID_ARGUMENT, "Parcel: it is partial");
    dyna_free(clone);
    parcel.extras = NULL;
    REQUIRE_CODE(parcel_to_json(&parcel, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "Parcel.Size: it is partial");
    defaulted_t defaulted;
    REQUIRE_OK(dyna_record_read(&defaulted_record, node_of("{}"), true, arena, &defaulted));
    REQUIRE(defaulted.count == 7 && dyna_extras_partial(defaulted.extras));
    dyna_item_t item;
    REQUIRE_OK(dyna_record_read(&dyna_item_record, node_of("{" KEYS "}"), true, arena, &item));
    REQUIRE_CODE(dyna_record_to_json(&dyna_item_record, &item, arena, &json), DYNA_E_INVALID_ARGUMENT,
                 "partial");
    REQUIRE(parcel_from_item(&item, arena, &parcel) == DYNA_OK && dyna_extras_partial(parcel.extras));
}

ARENA_TEST(the_caller_gives_the_version) {
    parcel_t parcel = {.id = dyna_s("p"), .revision = 126};
    dyna_buf_t buf = {0};
    REQUIRE_OK(dyna_record_write(&buf, &parcel_record, &parcel, &(int64_t){127}));
    REQUIRE_CONTAINS(dyna_buf_view(&buf), "\"Revision\":{\"N\":\"127\"}");
    REQUIRE(dyna_entity_version(&parcel_entity, &parcel) == 126);
    REQUIRE_CODE(dyna_record_write(&buf, &parcel_record, &parcel, &(int64_t){128}), DYNA_E_INVALID_ARGUMENT,
                 "overflows");
    REQUIRE_CODE(dyna_entity_set_version(&parcel_entity, &parcel, 128), DYNA_E_RANGE, "Revision");
    REQUIRE(dyna_entity_set_version(&parcel_entity, &parcel, 5) == DYNA_OK && parcel.revision == 5);
    REQUIRE_CODE(dyna_record_write(&buf, &parcel_record, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "NULL");
    dyna_buf_free(&buf);
}

ARENA_TEST(entities_convert_to_and_from_items) {
    parcel_t parcel = {.id = dyna_s("p"), .leg = 7, .revision = 3}, back;
    dyna_item_t item;
    REQUIRE_OK(parcel_to_item(&parcel, arena, &item));
    REQUIRE(item.count == 5 && dyna_item_is(&item, &parcel_entity) && !dyna_item_is(&item, &sample_entity));
    REQUIRE_OK(dyna_item_set(&item, arena, "Revision", dyna_value_int(4)));
    REQUIRE_OK(parcel_from_item(&item, arena, &back));
    REQUIRE(back.revision == 4 && back.leg == 7 && !parcel_equal(&parcel, &back));
}

ARENA_TEST(a_collection_reads_each_item_as_its_entity) {
    stored_t stored;
    REQUIRE_OK(dyna_collection_read(&stored_collection, node_of("{" KEYS ",'_type':{'S':'PARCEL'}}"), false,
                                    arena, &stored));
    REQUIRE(stored.kind == STORED_PARCEL && stored.as.parcel.leg == 7);
    REQUIRE(dyna_collection_kind(&stored_collection, node_of("{" KEYS "}")) == 0);
    REQUIRE_CODE(
        dyna_collection_read(&stored_collection, node_of("{'_type':{'S':'CART'}}"), false, arena, &stored),
        DYNA_E_MAPPING, "\"CART\"");
}

ARENA_TEST(one_slot_reads_without_defaults) {
    dyna_node_t missing = {0};
    dyna_str_t text;
    forms_string_set_t set = {.count = 1};
    int32_t *weight = NULL;
    REQUIRE_CODE(dyna_slot_read(defaulted_fields[0].type, "Name", missing, arena, &text), DYNA_E_MAPPING,
                 "Name: the attribute is required");
    REQUIRE(dyna_slot_read(groups_fields[0].type, "Strings", missing, arena, &set) == DYNA_OK && !set.count);
    REQUIRE(dyna_slot_read(parcel_fields[3].type, "w", node_of("{'N':'4'}"), arena, (void *)&weight) ==
                DYNA_OK &&
            *weight == 4);
    REQUIRE(dyna_slot_read(parcel_fields[3].type, "w", missing, arena, (void *)&weight) == DYNA_OK &&
            !weight);
}

ARENA_TEST(one_value_is_written_or_counts_as_absent) {
    dyna_buf_t buf = {0};
    dyna_str_t empty = dyna_s("");
    const dyna_type_t *string = defaulted_fields[0].type, *shout = converted_fields[9].type;
    bool absent = false;
    REQUIRE(dyna_typed_write(&buf, string, DYNA_FIELD_OMIT_EMPTY, "Note", &empty, &absent) == DYNA_OK &&
            absent && !buf.len);
    REQUIRE_CODE(dyna_typed_write(&buf, string, DYNA_FIELD_OMIT_EMPTY, "Note", &empty, NULL),
                 DYNA_E_INVALID_ARGUMENT, "Note: it is empty");
    REQUIRE_CODE(dyna_typed_write(&buf, shout, 0, "Shout", &empty, NULL), DYNA_E_INVALID_ARGUMENT,
                 "its converter leaves it out");
    REQUIRE_CODE(dyna_typed_write(&buf, string, 0, "Note", NULL, NULL), DYNA_E_INVALID_ARGUMENT, "unset");
    REQUIRE(dyna_typed_write(&buf, string, 0, "Note", &empty, &absent) == DYNA_OK && !absent);
    REQUIRE_STR(dyna_buf_view(&buf), "{\"S\":\"\"}");
    REQUIRE(dyna_type_stored_kind(groups_fields[1].type) == DYNA_VALUE_NS && !dyna_type_stored_kind(shout));
    dyna_buf_free(&buf);
}

ARENA_TEST(an_item_expires_at_its_second) {
    REQUIRE(!dyna_node_expired(&parcel_entity, node_of("{'Expires':{'N':'100'}}"), 99999));
    REQUIRE(dyna_node_expired(&parcel_entity, node_of("{'Expires':{'N':'100'}}"), 100000));
    const char *never[] = {"{}", "{'Expires':{'N':'0'}}", "{'Expires':{'S':'1'}}",
                           "{'Expires':{'N':'1E+30'}}"};
    for (size_t i = 0; i < DYNA_COUNT(never); i++)
        REQUIRE(!dyna_node_expired(&parcel_entity, node_of(never[i]), 100000));
    REQUIRE(!dyna_node_expired(&sample_entity, node_of("{'Expires':{'N':'1'}}"), 100000));
}

ARENA_TEST(a_clone_is_one_allocation_that_outlives_its_source) {
    dyna_arena_t *source = dyna_arena_new();
    dyna_str_t json = json_of("{'Strings':{'SS':['a']},'Holes':{'L':[{'N':'1'}]},'Map':{'M':{'k':{'N':'1'}}},"
                              "'Tree':{'M':{'Name':{'S':'t'},'New':{'B':'AA=='}}}}"),
               again;
    groups_t groups;
    REQUIRE_OK(groups_from_json(json, source, &groups));
    size_t before = test_allocations();
    groups_t *clone = groups_clone(&groups);
    REQUIRE(test_allocations() == before + 1);
    dyna_arena_free(source);
    REQUIRE_OK(groups_to_json(clone, arena, &again));
    REQUIRE_STR(again, json.ptr);
    dyna_free(clone);
    REQUIRE(!groups_clone(NULL));
}

ARENA_TEST(a_users_type_is_copied_by_its_converter) {
    char first[] = "Ada";
    converted_t original = {.owner = &(person_name_t){first, nested(3000, "L", "", "")},
                            .code = &(code_t){"ab", 5}};
    converted_t *clone = converted_clone(&original);
    REQUIRE(converted_equal(clone, &original) && clone->code->cache == 5);
    original.code->text[0] = 'A';
    REQUIRE(converted_equal(clone, &original));
    first[0] = 'I';
    REQUIRE(strcmp(clone->owner->first, "Ada") == 0 && !converted_equal(clone, &original));
    dyna_free(clone);
    first[0] = ' ';
    REQUIRE(!converted_clone(&original));
}

/* More fields than the decoder tracks on its stack, in a table that is nearly full. */
ARENA_TEST(a_wide_record_reads_in_any_order) {
    enum { FIELDS = 500, BITS = 9 };
    typedef struct {
        int32_t values[FIELDS];
        const dyna_extras_t *extras;
    } wide_t;
    static const dyna_type_t int32 = {.kind = DYNA_TYPE_INT, .size = sizeof(int32_t)};
    static dyna_field_t fields[FIELDS];
    static dyna_name_t names[1 << BITS];
    dyna_record_t record = {"Wide",
                            fields,
                            FIELDS,
                            sizeof(wide_t),
                            offsetof(wide_t, extras),
                            .names = {names, 0x9e3779b97f4a7c15U, BITS}};
    dyna_item_t item = {0};
    for (uint32_t i = 0; i < FIELDS; i++) {
        dyna_str_t name = dyna_arena_printf(arena, "A long name, %u, with the same two ends", i);
        fields[i] =
            (dyna_field_t){name.ptr, name, .type = &int32, .offset = i * 4, .flags = DYNA_FIELD_REQUIRED};
        names[dyna_name_find(&record.names, name) - names] =
            (dyna_name_t){name.ptr, (uint32_t)name.len, DYNA_NAME_FIELD, i, 0, dyna_name_head(name)};
    }
    for (uint32_t i = 0, at = 0; i < FIELDS; i++, at = (at + 171) % FIELDS)
        REQUIRE_OK(dyna_item_setn(&item, arena, fields[at].attribute, dyna_value_int(at)));
    wide_t wide;
    REQUIRE_OK(dyna_record_from_item(&record, &item, arena, &wide));
    for (int32_t i = 0; i < FIELDS; i++) REQUIRE(wide.values[i] == i);
    REQUIRE_OK(dyna_item_remove(&item, arena, fields[450].name));
    REQUIRE_CODE(dyna_record_from_item(&record, &item, arena, &wide), DYNA_E_MAPPING, "name, 450, with");
}

ARENA_TEST(a_steady_stream_allocates_nothing) {
    dyna_str_t json =
        json_of("{'Id':{'S':'a'},'Scalars':{'M':{'Json':{'M':{'a':{'N':'1'}}},'New':{'S':'x'}}},"
                "'Groups':{'M':{'Ints':{'NS':['1','2','3','4','5','6','7','8','9']}}},"
                "'Converted':{'M':{'Until':{'S':'2026-10-31'},'Owner':{'S':'Ada L'}}}}");
    dyna_pool_t *pool = dyna_pool_new(1 << 20);
    size_t warm = 0;
    for (int round = 0; round < 10; round++) {
        if (round == 1) warm = test_allocations();
        dyna_arena_t *pooled = dyna_arena_from(pool, 1024);
        dyna_buf_t buf = {.pool = pool};
        sample_t sample;
        REQUIRE_OK(sample_from_json(json, pooled, &sample));
        REQUIRE_OK(dyna_record_write(&buf, &sample_record, &sample, NULL));
        dyna_buf_free(&buf);
        dyna_arena_free(pooled);
    }
    REQUIRE(test_allocations() == warm);
    dyna_pool_close(pool);
}
