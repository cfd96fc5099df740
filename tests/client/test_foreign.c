/* Conditions, actions and keys on items that other clients wrote: each must agree with a read. */
#include "client/foreign/items.h"
#include "codec/record/parts.h"
#include "core/list.h"
#include "support/results.h"
#include "theirs.h"

enum { THINGS = 24 };

static test_rig_t rig;
static th_thing_table_t things;
static dyna_arena_t *arena;
static dyna_str_t stored[THINGS];
static th_thing_t as_read[THINGS];

static void open_table(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    things = th_thing_table(rig.client, rig.table);
    arena = dyna_arena_new();
}

static void store_things(void) {
    for (int i = 0; i < THINGS; i++) {
        stored[i] = foreign_thing(i, arena);
        test_store(&rig, stored[i].ptr);
        REQUIRE_OK(th_thing_from_json(stored[i], arena, &as_read[i]));
    }
}

static void close_table(void) {
    dyna_arena_free(arena);
    test_drop_results();
    test_rig_close(&rig);
}

/* ---- Conditions ---- */

/* A field of the thing, or of its Part. */
typedef struct {
    const dyna_field_t *field;
    bool nested;
    dyna_path_t path;
} place_t;

static place_t place_of(const char *name, bool nested) {
    const dyna_record_t *record = nested ? &th_part_record : &th_thing_record;
    uint32_t i = 0;
    while (strcmp(record->fields[i].name, name) != 0) i++;
    dyna_path_t path = dyna_field_path(record, i);
    return (place_t){&record->fields[i], nested,
                     nested ? dyna_path_join(th_thing_part_path().base, path) : path};
}

static const void *slot_at(const th_thing_t *thing, const place_t *place) {
    const char *holder = place->nested ? (const char *)thing->part : (const char *)thing;
    return holder ? holder + place->field->offset : NULL;
}

/* NULL if it is absent. */
static const void *value_at(const th_thing_t *thing, const place_t *place) {
    const void *slot = slot_at(thing, place);
    const void *value = slot ? dyna_slot_value(place->field->type, slot) : NULL;
    return dyna_typed_is_absent(place->field->type, 0, value) ? NULL : value;
}

static dyna_flow_t note_found(const th_thing_page_t *page, void *found) {
    REQUIRE_NO_ERROR(page->error);
    for (size_t i = 0; i < page->count; i++) *(unsigned *)found |= 1U << page->items[i].number;
    return DYNA_CONTINUE;
}

static void require_found(dyna_condition_t filter, unsigned expected, const place_t *place) {
    unsigned found = 0;
    REQUIRE_OK(
        th_thing_scan(things, &(th_thing_scan_opts_t){.filter = th_thing_where(filter)}, note_found, &found));
    test_rig_run(&rig);
    REQUIRE_MSG(found == expected, "test %u of %s%s found %x, not %x", filter.condition.op,
                place->nested ? "Part." : "", place->field->name, found, expected);
}

#define ORDER(type, a, b)                                                                                    \
    ((*(const type *)(a) > *(const type *)(b)) - (*(const type *)(a) < *(const type *)(b)))

static int order_of(const dyna_type_t *type, const void *a, const void *b) {
    if (type->kind == DYNA_TYPE_STRING)
        return dyna_str_compare(*(const dyna_str_t *)a, *(const dyna_str_t *)b);
    if (type->kind == DYNA_TYPE_FLOAT)
        return type->size == sizeof(float) ? ORDER(float, a, b) : ORDER(double, a, b);
    if (type->kind == DYNA_TYPE_INT) return ORDER(int32_t, a, b);
    if (type->kind == DYNA_TYPE_DECIMAL)
        return dyna_decimal_compare(*(const dyna_decimal_t *)a, *(const dyna_decimal_t *)b);
    return type->kind == DYNA_TYPE_TIME || type->kind == DYNA_TYPE_TIMESTAMP ? ORDER(int64_t, a, b)
                                                                             : memcmp(a, b, type->size);
}

static bool passes(const dyna_type_t *type, const void *value, unsigned op, const void *const operands[2]) {
    if (!value) return op == DYNA_NE || op == DYNA_IS_MISSING_OR_LT || op == DYNA_IS_MISSING_OR_LE;
    int order = order_of(type, value, operands[0]);
    switch (op) {
    case DYNA_EQ: return order == 0;
    case DYNA_NE: return order != 0;
    case DYNA_LT:
    case DYNA_IS_MISSING_OR_LT: return order < 0;
    case DYNA_GT: return order > 0;
    case DYNA_GE: return order >= 0;
    case DYNA_IS_IN: return order == 0 || order_of(type, value, operands[1]) == 0;
    case DYNA_IS_BETWEEN: return order >= 0 && order_of(type, value, operands[1]) <= 0;
    default: return order <= 0;
    }
}

static const void *some_value(const place_t *place) {
    for (size_t i = 0, start = test_below(THINGS); i < THINGS; i++) {
        const void *value = value_at(&as_read[(start + i) % THINGS], place);
        if (value) return value;
    }
    return NULL;
}

/* The emulators mishandle comparisons with an empty string, and moto those of long numbers and a BETWEEN from
 * 0. moto also orders binary data by its base64 text. */
static bool is_beyond_the_server(const place_t *place, unsigned op) {
    if (test_server() == TEST_MOTO && place->field->type->kind == DYNA_TYPE_UUID && op != DYNA_EQ &&
        op != DYNA_NE && op != DYNA_IS_IN)
        return true;
    if (test_server() == TEST_MOTO && (place->field->type->kind == DYNA_TYPE_FLOAT || op == DYNA_IS_BETWEEN))
        return true;
    return test_server() != TEST_FAKE && strcmp(place->field->name, "Owner") == 0;
}

static void compare(const place_t *place, unsigned op) {
    const dyna_type_t *type = place->field->type;
    const void *a = some_value(place), *b = some_value(place);
    if (!a || is_beyond_the_server(place, op)) return;
    const void *const operands[] = {order_of(type, a, b) > 0 ? b : a, order_of(type, a, b) > 0 ? a : b};
    unsigned expected = 0;
    for (unsigned i = 0; i < THINGS; i++) {
        const void *value = value_at(&as_read[i], place);
        /* An empty value that a put leaves out also equals the one in a document that is not there. */
        static const dyna_str_t empty = DYNA_LITERAL("");
        if (!value && place->field->flags & DYNA_FIELD_OMIT_EMPTY) value = &empty;
        expected |= (unsigned)passes(type, value, op, operands) << i;
    }
    char *both = dyna_arena_alloc(arena, 2, type->size);
    memcpy(both, operands[0], type->size);
    memcpy(both + type->size, operands[1], type->size);
    require_found(op == DYNA_IS_IN ? dyna_field_in(place->path, both, 2)
                                   : dyna_field_test(place->path, op, operands[0], operands[1]),
                  expected, place);
}

TEST_LOOP(comparisons_agree_with_the_read, 2) {
    static const char *const ordered[] = {"Clock", "Ratio", "Single", "Owner",    "Count", "Hits",
                                          "Blank", "Word",  "Ref",    "Sortable", "Stamp", "Nanos"};
    static const char *const unordered[] = {"Span", "Flag", "Bit", "Access", "Digits", "Price", "Go"};
    static const unsigned ops[] = {DYNA_EQ,
                                   DYNA_NE,
                                   DYNA_IS_IN,
                                   DYNA_LT,
                                   DYNA_LE,
                                   DYNA_GT,
                                   DYNA_GE,
                                   DYNA_IS_BETWEEN,
                                   DYNA_IS_MISSING_OR_LT,
                                   DYNA_IS_MISSING_OR_LE};
    open_table();
    store_things();
    for (size_t i = 0; i < DYNA_COUNT(ordered); i++) {
        place_t place = place_of(ordered[i], _i);
        /* The last two ask whether an attribute is stored, which a default hides from a read. */
        size_t count = DYNA_COUNT(ops) - (place.field->initial ? 2 : 0);
        for (size_t op = 0; op < count; op++) compare(&place, ops[op]);
    }
    for (size_t i = 0; i < DYNA_COUNT(unordered); i++) {
        place_t place = place_of(unordered[i], _i);
        for (size_t round = 0; round < 6; round++)
            compare(&place, ops[round % (place.field->type->kind == DYNA_TYPE_BOOL ? 2 : 3)]);
    }
    place_t note = place_of("Note", _i);
    for (size_t round = 0; round < 6; round++) compare(&note, ops[round % 2]);
    close_table();
}

TEST_LOOP(equality_of_whole_values_agrees_with_the_read, 2) {
    static const char *const names[] = {"Badge", "Badges", "Switches", "Refs", "Singles", "Clocks", "Holes"};
    open_table();
    store_things();
    for (size_t n = 0; n < DYNA_COUNT(names) * 4; n++) {
        place_t place = place_of(names[n / 4], _i);
        const th_thing_t *source = &as_read[test_below(THINGS)];
        const void *value = value_at(source, &place);
        /* dynalite finds no list equal to another, and this one is compared whole. */
        if (!value || (test_server() == TEST_DYNALITE && strcmp(place.field->name, "Holes") == 0)) continue;
        unsigned equal = 0;
        for (unsigned i = 0; i < THINGS; i++) {
            const void *slot = slot_at(&as_read[i], &place);
            equal |= (unsigned)(slot && dyna_slots_equal(place.field->type, slot, slot_at(source, &place)))
                     << i;
        }
        require_found(dyna_field_test(place.path, DYNA_EQ, value, NULL), equal, &place);
        require_found(dyna_field_test(place.path, DYNA_NE, value, NULL), equal ^ ((1U << THINGS) - 1),
                      &place);
    }
    close_table();
}

TEST(json_equals_what_it_was_read_from) {
    open_table();
    store_things();
    place_t place = place_of("Data", false);
    for (int32_t i = 0; i < THINGS; i++) {
        if (!as_read[i].data.ptr) continue;
        th_thing_condition_t same = th_thing_number_eq(i);
        require_found(TH_THING_ALL(same, th_thing_data_eq(as_read[i].data)).base, 1U << i, &place);
        require_found(TH_THING_ALL(same, th_thing_data_eq(dyna_s("[\"a\",\"c\"]"))).base, 0, &place);
    }
    close_table();
}

/* Each of these that is present holds the value, in one spelling or another. */
static void require_contained(const char *name, bool nested, const void *element) {
    place_t place = place_of(name, nested);
    unsigned present = 0;
    for (unsigned i = 0; i < THINGS; i++) present |= (unsigned)(value_at(&as_read[i], &place) != NULL) << i;
    require_found(dyna_field_test(place.path, DYNA_IS_CONTAINING, element, NULL), present, &place);
}

TEST_LOOP(existence_and_membership_agree_with_the_read, 2) {
    static const char *const names[] = {"At", "Flag", "Owner", "Blank", "Word", "Tags", "Marks", "Data"};
    open_table();
    store_things();
    for (size_t n = 0; n < DYNA_COUNT(names); n++) {
        place_t place = place_of(names[n], _i);
        unsigned present = 0;
        for (unsigned i = 0; i < THINGS; i++)
            present |= (unsigned)(value_at(&as_read[i], &place) != NULL) << i;
        require_found(dyna_exists(place.path), present, &place);
        require_found(dyna_not_exists(place.path), present ^ ((1U << THINGS) - 1), &place);
    }
    place_t holes = place_of("Holes", _i);
    dyna_uuid_t id;
    REQUIRE_OK(dyna_uuid_parse(&id, dyna_s("0f8fad5b-d9cb-469f-a165-70867728950e")));
    unsigned with_first = 0;
    for (unsigned i = 0; i < THINGS; i++) {
        const th_int32_opt_list_t *list = value_at(&as_read[i], &holes);
        with_first |= (unsigned)(list && list->items[0]) << i;
    }
    dyna_decimal_t price = dyna_decimal(15, 1);
    dyna_time_t clock = dyna_time(9, 30, 0);
    require_contained("Refs", _i, &id);
    require_contained("Prices", _i, &price);
    require_contained("Singles", _i, &(float){0.1F});
    require_contained("Clocks", _i, &clock);
    require_found(dyna_exists(dyna_path_index(holes.path, 0)), with_first, &holes);
    close_table();
}

/* ---- Actions ---- */

static int32_t number_or_zero(const int32_t *number) { return number ? *number : 0; }

static bool has_tag(const th_string_set_t *tags, const char *tag) {
    for (size_t i = 0; i < tags->count; i++)
        if (dyna_str_equal(tags->items[i], dyna_s(tag))) return true;
    return false;
}

/* For a thing or its Part, which have the same fields. */
#define REQUIRE_ACTED_ON(before, after)                                                                      \
    do {                                                                                                     \
        REQUIRE_STR((after)->owner, (before)->owner.ptr ? (before)->owner.ptr : "new");                      \
        REQUIRE_STR((after)->word, (before)->word.ptr ? (before)->word.ptr : "new");                         \
        REQUIRE(*(after)->count == number_or_zero((before)->count) + 2);                                     \
        REQUIRE(*(after)->blank == number_or_zero((before)->blank) + 2);                                     \
        REQUIRE((after)->hits == (before)->hits + 1);                                                        \
        REQUIRE((after)->marks->count == ((before)->marks ? (before)->marks->count : 0) + 1);                \
    } while (0)

TEST_LOOP(actions_agree_with_the_read, 2) {
    if (_i && test_server() == TEST_DYNALITE) SKIP("dynalite has no transactions");
    dyna_uuid_t id;
    REQUIRE_OK(dyna_uuid_parse(&id, dyna_s("0f8fad5b-d9cb-469f-a165-70867728950e")));
    dyna_str_t fresh = dyna_s("new");
    open_table();
    store_things();
    for (int32_t i = 0; i < THINGS; i++) {
        const th_thing_t *before = &as_read[i];
        /* moto cannot send back an item with binary data when its condition fails, nor order a string and a
         * number. */
        if (test_server() == TEST_MOTO &&
            (strstr(stored[i].ptr, "=\"") || strstr(stored[i].ptr, "\"Blank\":{\"S\"")))
            continue;
        th_thing_update_opts_t opts = {.exactly_once = _i};
        opts.actions =
            TH_THING_DO(th_thing_set_owner_if_not_exists(fresh), th_thing_set_word_if_not_exists(fresh),
                        th_thing_add_count(2), th_thing_add_blank(2), th_thing_add_hits(1),
                        th_thing_append_marks(&(int32_t){9}, 1), th_thing_add_tags(&fresh, 1),
                        th_thing_delete_from_refs(&id, 1), th_thing_remove_flag());
        SUCCEEDS(th_thing_update_future(things, th_thing_key(i), &opts));
        opts.actions =
            TH_THING_DO(th_thing_change_part(th_part_set_owner_if_not_exists(fresh)),
                        th_thing_change_part(th_part_set_word_if_not_exists(fresh)),
                        th_thing_change_part(th_part_add_count(2)),
                        th_thing_change_part(th_part_add_blank(2)), th_thing_change_part(th_part_add_hits(1)),
                        th_thing_change_part(th_part_prepend_marks(&(int32_t){9}, 1)));
        if (before->part) SUCCEEDS(th_thing_update_future(things, th_thing_key(i), &opts));

        const th_thing_t *after = RESULT(th_thing, th_thing_get_future(things, th_thing_key(i), NULL))->item;
        REQUIRE_ACTED_ON(before, after);
        REQUIRE(after->tags.count == before->tags.count + 1 && has_tag(&after->tags, "new") && !after->flag);
        REQUIRE(after->refs.count == (before->refs.count ? before->refs.count - 1 : 0));
        if (before->part) REQUIRE_ACTED_ON(before->part, after->part);
    }
    close_table();
}

#define THING(number, members)                                                                               \
    "{\"pk\":{\"S\":\"THINGS\"},\"sk\":{\"S\":\"THING#00" #number "\"},\"Number\":{\"N\":\"" #number         \
    "\"}," members "}"
#define MARKED "\"_type\":{\"S\":\"THING\"},"
#define NULL_COUNT "\"Count\":{\"NULL\":true}"

static uint64_t requests(void) { return dyna_client_stats(rig.client).requests; }

static th_thing_future_t add_one(int32_t number, th_thing_condition_t condition) {
    return th_thing_update_future(
        things, th_thing_key(number),
        &(th_thing_update_opts_t){.actions = TH_THING_DO(th_thing_add_count(1)), .condition = condition});
}

TEST(only_an_item_that_holds_null_takes_another_request) {
    th_thing_condition_t always = {0};
    open_table();
    test_store(&rig, THING(1, NULL_COUNT));
    test_store(&rig, THING(2, "\"Owner\":{\"NULL\":true}"));
    FAILS(add_one(1, th_thing_owner_exists()), DYNA_E_CONDITION_FAILED, "condition");
    REQUIRE(dyna_item_get(test_stored(&rig, "THINGS", "THING#001"), "Count")->kind == DYNA_VALUE_NULL);
    uint64_t before = requests();
    SUCCEEDS(add_one(2, always));
    REQUIRE(requests() == before + 1);
    SUCCEEDS(add_one(1, always));
    REQUIRE(requests() == before + (test_server() == TEST_DYNALITE ? 4 : 3));
    FAILS(add_one(3, always), DYNA_E_NOT_FOUND, "no such item");
    close_table();
}

TEST(equality_notices_a_change_to_an_undeclared_attribute_that_was_read) {
    open_table();
    test_store(&rig, THING(1, "\"Badge\":{\"M\":{\"Shown\":{\"N\":\"1\"},\"x\":{\"N\":\"1\"}}}"));
    const th_thing_t *read = RESULT(th_thing, th_thing_get_future(things, th_thing_key(1), NULL))->item;
    SUCCEEDS(add_one(1, th_thing_badge_eq(read->badge)));
    test_store(&rig, THING(1, "\"Badge\":{\"M\":{\"Shown\":{\"N\":\"1\"},\"x\":{\"N\":\"2\"}}}"));
    FAILS(add_one(1, th_thing_badge_eq(read->badge)), DYNA_E_CONDITION_FAILED, "condition");
    SUCCEEDS(add_one(1, th_thing_badge_eq(&(th_badge_t){.shown = true, .hits = 1})));
    close_table();
}

TEST(equality_finds_a_member_under_its_former_name) {
    open_table();
    test_store(&rig, THING(1, "\"Badge\":{\"M\":{\"Shown\":{\"BOOL\":false},\"Title\":{\"S\":\"a\"}}}"));
    SUCCEEDS(add_one(1, th_thing_badge_eq(&(th_badge_t){.label = dyna_s("a"), .hits = 1})));
    FAILS(add_one(1, th_thing_badge_eq(&(th_badge_t){.hits = 1})), DYNA_E_CONDITION_FAILED, "condition");
    close_table();
}

TEST(a_time_with_a_fraction_has_its_place_among_stored_seconds) {
    open_table();
    test_store(&rig, THING(1, MARKED "\"Stamp\":{\"N\":\"100\"}"));
    test_store(&rig, THING(2, MARKED "\"Stamp\":{\"N\":\"100.25\"}"));
    place_t place = place_of("Stamp", false);
    dyna_timestamp_t at = dyna_timestamp_from_unix_ms(100500);
    /* The first is what a put of that time stores. */
    require_found(th_thing_stamp_ge(at).base, 1U << 1, &place);
    require_found(th_thing_stamp_lt(at).base, 1U << 2, &place);
    close_table();
}

TEST(a_value_of_too_many_members_is_compared_as_stored) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite finds no list equal to another");
    th_badge_t badges[200] = {0};
    open_table();
    for (size_t count = 1; count <= DYNA_COUNT(badges); count += 1 + count / 2) {
        th_thing_t thing = {.number = 1, .badges = &(th_badge_list_t){.items = badges, .count = count}};
        SUCCEEDS(th_thing_put_future(things, &thing, NULL));
        SUCCEEDS(add_one(1, th_thing_badges_eq(badges, count)));
        FAILS(add_one(1, th_thing_badges_eq(badges, count - 1)), DYNA_E_CONDITION_FAILED, "condition");
    }
    close_table();
}

TEST(rivals_that_meet_one_null_all_count) {
    if (test_server() == TEST_MOTO) SKIP("moto does not apply concurrent updates one after another");
    th_thing_future_t adds[10];
    open_table();
    test_store(&rig, THING(1, NULL_COUNT));
    for (size_t i = 0; i < DYNA_COUNT(adds); i++) adds[i] = add_one(1, (th_thing_condition_t){0});
    for (size_t i = 0; i < DYNA_COUNT(adds); i++) SUCCEEDS(adds[i]);
    REQUIRE_STR(test_attribute(test_stored(&rig, "THINGS", "THING#001"), "Count"), "10");
    close_table();
}

static dyna_tx_future_t add_to_both(const char *token, th_thing_condition_t condition) {
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    th_thing_update_opts_t opts = {.actions = TH_THING_DO(th_thing_add_count(1))};
    th_thing_tx_update(tx, things, th_thing_key(1), &opts);
    th_thing_tx_update(tx, things, th_thing_key(2), &opts);
    th_thing_tx_check(tx, things, th_thing_key(3), &(th_thing_check_opts_t){.condition = condition});
    return dyna_tx_send_future(tx, &(dyna_tx_opts_t){.token = token});
}

TEST(a_transaction_takes_null_for_missing) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has no transactions");
    open_table();
    test_store(&rig, THING(1, NULL_COUNT));
    test_store(&rig, THING(2, NULL_COUNT));
    test_store(&rig, THING(3, NULL_COUNT));
    FAILS(add_to_both(NULL, th_thing_count_exists()), DYNA_E_TRANSACTION_CANCELLED, "cancelled; step 3");
    FAILS(add_to_both("mine", th_thing_count_not_exists()), DYNA_E_TRANSACTION_CANCELLED, "meets a NULL");
    SUCCEEDS(add_to_both(NULL, th_thing_count_not_exists()));
    REQUIRE_STR(test_attribute(test_stored(&rig, "THINGS", "THING#001"), "Count"), "1");
    REQUIRE_STR(test_attribute(test_stored(&rig, "THINGS", "THING#002"), "Count"), "1");
    close_table();
}

TEST(a_required_field_that_holds_null_cannot_be_selected) {
    open_table();
    test_store(&rig, "{\"pk\":{\"S\":\"USER#ann\"},\"sk\":{\"S\":\"AT#2026-01-01T00:00:00.0000000Z\"},\"At\":"
                     "{\"NULL\":true}}");
    th_event_key_t key = th_event_key(dyna_s("ann"), dyna_timestamp(2026, 1, 1, 0, 0, 0));
    FAILS(th_event_get_future(th_event_table(rig.client, rig.table), key,
                              &(th_event_get_opts_t){.select = th_event_at_path()}),
          DYNA_E_MAPPING, "lacks the selected attribute At");
    close_table();
}

TEST(the_condition_of_an_upsert_sees_the_defaults) {
    open_table();
    th_thing_update_opts_t opts = {
        .actions = TH_THING_DO(th_thing_add_hits(1)), .condition = th_thing_hits_lt(5), .upsert = true};
    SUCCEEDS(th_thing_update_future(things, th_thing_key(1), &opts));
    SUCCEEDS(th_thing_update_future(things, th_thing_key(1), &opts));
    FAILS(th_thing_update_future(things, th_thing_key(1), &opts), DYNA_E_CONDITION_FAILED, "condition");
    opts.condition = th_thing_hits_ne(3);
    FAILS(th_thing_update_future(things, th_thing_key(2), &opts), DYNA_E_CONDITION_FAILED, "condition");
    close_table();
}

/* ---- Keys, versions and times to live ---- */

#define EVENT_KEY "USER#ann", "AT#2026-01-01T00:00:00.123Z"

static size_t count_items(void) {
    dyna_item_t reply;
    int64_t count = 0;
    REQUIRE_OK(dyna_item_from_plain_json(
        test_rig_raw(&rig, "Scan", "{\"TableName\":\"%s\",\"Select\":\"COUNT\"}", rig.table), arena, &reply));
    REQUIRE_OK(dyna_item_get_int(&reply, "Count", &count));
    return (size_t)count;
}

/* The only item that the query finds, copied into the arena. */
#define ONLY_ITEM(name, out, call)                                                                           \
    do {                                                                                                     \
        name##_page_future_t future_ = (call);                                                               \
        const name##_page_t *page_ = name##_page_next(future_);                                              \
        REQUIRE_NO_ERROR(page_->error);                                                                      \
        REQUIRE(page_->count == 1);                                                                          \
        REQUIRE_OK(name##_copy(page_->items, arena, out));                                                   \
        name##_page_future_free(future_);                                                                    \
    } while (0)

TEST_LOOP(a_put_and_a_delete_act_on_the_stored_key, 2) {
    open_table();
    th_event_table_t events = th_event_table(rig.client, rig.table);
    test_store(&rig, "{\"pk\":{\"S\":\"USER#ann\"},\"sk\":{\"S\":\"AT#2026-01-01T00:00:00.123Z\"},\"At\":{"
                     "\"S\":\"2026-01-01T00:00:00.123Z\"}}");
    th_event_t event;
    ONLY_ITEM(th_event, &event, th_event_query_future(events, th_event_pk(dyna_s("ann")), NULL));
    event.text = dyna_s("seen");
    if (_i)
        SUCCEEDS(th_event_batch_put_future(events, &event, 1, NULL));
    else
        SUCCEEDS(th_event_put_future(events, &event, NULL));
    REQUIRE_STR(test_attribute(test_stored(&rig, EVENT_KEY), "Text"), "seen");
    REQUIRE(count_items() == 1);
    SUCCEEDS(th_event_delete_item_future(events, &event, NULL));
    REQUIRE(count_items() == 0);
    close_table();
}

TEST(a_plain_key_keeps_its_spelling) {
    open_table();
    th_reading_table_t readings = th_reading_table(rig.client, rig.table);
    test_store(
        &rig,
        "{\"pk\":{\"S\":\"0F8FAD5B-D9CB-469F-A165-70867728950E\"},\"sk\":{\"S\":\"2026-01-01T00:00:00Z\"}}");
    th_reading_t reading;
    ONLY_ITEM(th_reading, &reading, th_reading_scan_future(readings, NULL));
    SUCCEEDS(th_reading_put_future(readings, &reading, NULL));
    REQUIRE(count_items() == 1);
    SUCCEEDS(th_reading_delete_item_future(readings, &reading, NULL));
    REQUIRE(count_items() == 0);
    close_table();
}

TEST(inputs_are_restored_from_a_key_in_another_spelling) {
    open_table();
    th_visit_table_t visits = th_visit_table(rig.client, rig.table);
    test_store(&rig, "{\"pk\":{\"S\":\"SITE#a\"},\"sk\":{\"S\":\"2026-01-01T01:00:00.5+01:00#0F8FAD5B-D9CB-"
                     "469F-A165-70867728950E#7\"},"
                     "\"_type\":{\"S\":\"VISIT\"},\"Revision\":{\"NULL\":true}}");
    th_visit_t visit;
    ONLY_ITEM(th_visit, &visit, th_visit_query_future(visits, th_visit_pk(dyna_s("a")), NULL));
    REQUIRE(visit.at.ticks == dyna_timestamp(2026, 1, 1, 0, 0, 0).ticks + DYNA_TICKS_PER_SECOND / 2);
    REQUIRE(visit.id.bytes[0] == 0x0f && visit.step == 7 && visit.revision == 0);
    SUCCEEDS(th_visit_put_future(visits, &visit, NULL));
    REQUIRE(count_items() == 1);
    close_table();
}

TEST(a_time_to_live_that_the_service_ignores_is_a_live_item) {
    enum { YEAR = 365 * 24 * 60 * 60 };
    open_table();
    th_visit_table_t visits = th_visit_table(rig.client, rig.table);
    int64_t now = dyna_timestamp_to_time_t(dyna_timestamp_now());
    int64_t expiries[] = {3600, now - 5 * YEAR - 600, now - 5 * YEAR + 600};
    for (int32_t i = 0; i < 3; i++) {
        bool live = i < 2;
        th_visit_t visit = {.site = dyna_s("a"),
                            .at = dyna_timestamp(2026, 1, 1, 0, 0, 0),
                            .id.bytes = {1},
                            .step = i,
                            .expires_at = &expiries[i]};
        SUCCEEDS(th_visit_put_future(visits, &visit, NULL));
        th_visit_key_t key = th_visit_key(visit.site, visit.at, visit.id, i);
        REQUIRE((RESULT(th_visit, th_visit_get_future(visits, key, NULL))->item != NULL) == live);
        REQUIRE((ERROR_OF(th_visit_put_future(
                     visits, &visit, &(th_visit_put_opts_t){.if_not_exists = true})) != NULL) == live);
    }
    close_table();
}
