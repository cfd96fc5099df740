/* A date that does not exist is a mistake, and never stands for an absent value or the default. */
#include "forms.h"
#include "support/results.h"
#include "theirs.h"

#define REFUSED(call, place)                                                                                 \
    REQUIRE_CODE(call, DYNA_E_INVALID_ARGUMENT, place ": the date or time is out of range")

static test_rig_t rig;
static th_thing_table_t things;
static dyna_arena_t *arena;
static dyna_str_t json;

static void open_table(void) {
    test_rig_open(&rig, NULL);
    things = th_thing_table(rig.client, "Theirs");
    arena = dyna_arena_new();
}

static void close_table(void) {
    dyna_arena_free(arena);
    test_rig_close(&rig);
}

static dyna_timestamp_t february_30(void) { return dyna_timestamp(2026, 2, 30, 12, 0, 0); }

/* The usual way to get one: milliseconds where seconds belong. */
static dyna_timestamp_t too_late(void) { return dyna_timestamp_from_time_t(1793448000000); }

static dyna_code_t put(th_thing_t thing) { return th_thing_put_render(things, &thing, NULL, arena, &json); }

static dyna_code_t update(th_thing_action_t action) {
    th_thing_update_opts_t opts = {.actions = TH_THING_DO(action)};
    return th_thing_update_render(things, th_thing_key(1), &opts, arena, &json);
}

static dyna_code_t delete_if(th_thing_condition_t condition) {
    th_thing_delete_opts_t opts = {.condition = condition};
    return th_thing_delete_render(things, th_thing_key(1), &opts, arena, &json);
}

TEST(a_put_refuses_it_in_an_optional_field) {
    open_table();
    dyna_timestamp_t noon = dyna_timestamp(2026, 10, 31, 12, 0, 0);
    const dyna_timestamp_t mistakes[] = {
        february_30(),
        too_late(),
        dyna_timestamp(2026, 1, 1, 24, 0, 0),
        dyna_timestamp_from_timespec((struct timespec){.tv_nsec = -1}),
        dyna_timestamp_from_tm(&(struct tm){.tm_mday = 1, .tm_mon = 12}),
        dyna_timestamp_with_offset(noon, 15 * 60),
        dyna_timestamp_add(noon, dyna_duration_from_days(4000000)),
        dyna_timestamp_add(dyna_timestamp_with_offset(too_late(), 60), dyna_duration_from_days(1)),
        dyna_timestamp_at(dyna_date_add_days(dyna_timestamp_date(too_late()), 1), dyna_time(0, 0, 0)),
        dyna_timestamp_at(dyna_date_from_days(4000000), dyna_time(0, 0, 0)),
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        REQUIRE(!mistakes[i].set);
        REFUSED(put((th_thing_t){.at = mistakes[i]}), "Thing.At");
        REFUSED(put((th_thing_t){.epoch = mistakes[i]}), "Thing.Epoch");
        REFUSED(put((th_thing_t){.go = mistakes[i]}), "Thing.Go");
        REFUSED(put((th_thing_t){.clock = dyna_timestamp_time(mistakes[i])}), "Thing.Clock");
    }
    REFUSED(put((th_thing_t){.clock = dyna_time_from_ticks(-1)}), "Thing.Clock");
    REFUSED(scalars_to_json(&(scalars_t){.day = dyna_date(2026, 2, 30)}, arena, &json), "Scalars.Day");
    REFUSED(converted_to_json(&(converted_t){.until = dyna_date(2026, 2, 30)}, arena, &json), "Until");
    close_table();
}

TEST(it_does_not_pass_for_a_null_that_was_read) {
    open_table();
    th_thing_t thing;
    REQUIRE_OK(
        th_thing_from_json(dyna_s("{\"Number\":{\"N\":\"1\"},\"At\":{\"NULL\":true}}"), arena, &thing));
    thing.at = february_30();
    REFUSED(put(thing), "Thing.At");
    close_table();
}

TEST(an_update_does_not_remove_the_attribute) {
    open_table();
    REFUSED(update(th_thing_set_epoch(too_late())), "Epoch");
    REFUSED(update(th_thing_set_at(february_30())), "At");
    REFUSED(update(th_thing_set_at_if_present(february_30())), "At");
    close_table();
}

TEST(a_condition_does_not_test_for_a_missing_attribute) {
    open_table();
    REFUSED(delete_if(th_thing_at_eq(february_30())), "At");
    REFUSED(delete_if(th_thing_go_ne(february_30())), "Go");
    REFUSED(delete_if(th_thing_clock_eq(dyna_time(24, 0, 0))), "Clock");
    REFUSED(delete_if(th_thing_epoch_eq(too_late())), "Epoch");
    REFUSED(delete_if(th_thing_epoch_lt(too_late())), "Epoch");
    REFUSED(delete_if(th_thing_epoch_ge(too_late())), "Epoch");
    REFUSED(delete_if(th_thing_part_eq(&(th_part_t){.epoch = too_late()})), "Epoch");
    close_table();
}

TEST(what_is_derived_from_an_absent_time_stays_absent) {
    open_table();
    dyna_timestamp_t absent = {0}, cleared = dyna_timestamp_now();
    cleared.set = false;
    REQUIRE_OK(put((th_thing_t){
        .at = dyna_timestamp_add(absent, dyna_duration_from_days(1)),
        .epoch = cleared,
        .clock = dyna_timestamp_time(absent),
        .go = dyna_timestamp_at(dyna_timestamp_date(absent), dyna_time(0, 0, 0)),
    }));
    REQUIRE_STR(json,
                "{\"TableName\":\"Theirs\",\"Item\":{\"pk\":{\"S\":\"THINGS\"},\"sk\":{\"S\":\"THING#000\"},"
                "\"_type\":{\"S\":\"THING\"},\"Hits\":{\"N\":\"0\"},\"Number\":{\"N\":\"0\"}}}");
    close_table();
}
