/* Timestamps, dates, times of day, durations and UUIDs. The calendar is checked against the C library's. */
#include "core/list.h"
#include "core/types/calendar.h"
#include "core/types/time_text.h"
#include "support/test.h"

#include <stdio.h>

static char buffer[DYNA_TIME_TEXT_SIZE];

static dyna_timestamp_t instant(const char *text) {
    dyna_timestamp_t at;
    REQUIRE_OK(dyna_timestamp_parse(&at, dyna_s(text)));
    return at;
}

TEST(timestamps_are_stored_in_utc) {
    dyna_timestamp_t at = instant("2026-10-31T14:34:56.7890123+02:00");
    REQUIRE_STR(dyna_timestamp_format(at, buffer), "2026-10-31T12:34:56.7890123Z");
    REQUIRE_STR(dyna_timestamp_format_offset(at, buffer), "2026-10-31T14:34:56.7890123+02:00");
    at = dyna_timestamp(2026, 10, 31, 12, 0, 0);
    REQUIRE_STR(dyna_timestamp_format(at, buffer), "2026-10-31T12:00:00.0000000Z");
    REQUIRE(dyna_timestamp_to_time_t(at) == 1793448000);
    REQUIRE_STR(dyna_timestamp_format_offset(dyna_timestamp_with_offset(at, -210), buffer),
                "2026-10-31T08:30:00.0000000-03:30");
    REQUIRE_STR(dyna_timestamp_format(instant("2026-11-20T11:00:00.0000000+01:00"), buffer),
                "2026-11-20T10:00:00.0000000Z");
    REQUIRE_STR(dyna_timestamp_format(instant("2026-10-31T12:00:00.123Z"), buffer),
                "2026-10-31T12:00:00.1230000Z");
    REQUIRE_STR(dyna_timestamp_format(instant("9999-12-31T23:59:59.999999999Z"), buffer),
                "9999-12-31T23:59:59.9999999Z");
}

TEST(zeroed_is_unset_and_the_epochs_are_values) {
    REQUIRE(dyna_timestamp_format((dyna_timestamp_t){0}, buffer).len == 0);
    REQUIRE(dyna_timestamp_format_offset((dyna_timestamp_t){0}, buffer).len == 0);
    REQUIRE(dyna_date_format((dyna_date_t){0}, buffer).len == 0);
    REQUIRE(dyna_time_format((dyna_time_t){0}, buffer).len == 0);
    REQUIRE_STR(dyna_timestamp_format(dyna_timestamp_from_time_t(0), buffer), "1970-01-01T00:00:00.0000000Z");
    REQUIRE_STR(dyna_date_format(dyna_date(1, 1, 1), buffer), "0001-01-01");
    REQUIRE_STR(dyna_time_format(dyna_time(0, 0, 0), buffer), "00:00:00.0000000");
    REQUIRE(dyna_timestamp_compare((dyna_timestamp_t){0}, dyna_timestamp(1, 1, 1, 0, 0, 0)) < 0);
}

TEST(what_is_impossible_is_unset) {
    dyna_timestamp_t last = dyna_timestamp(9999, 12, 31, 23, 59, 59);
    REQUIRE(dyna_date(2000, 2, 29).set && !dyna_date(1900, 2, 29).set && !dyna_date(2026, 4, 31).set);
    REQUIRE(!dyna_date(0, 1, 1).set && !dyna_date(10000, 1, 1).set && !dyna_date(2026, -1, 1).set);
    REQUIRE(!dyna_time(24, 0, 0).set && !dyna_time_from_ticks(-1).set &&
            !dyna_timestamp(2026, 1, 1, 0, 60, 0).set);
    REQUIRE(!dyna_timestamp_add(last, dyna_duration_from_seconds(1)).set);
    REQUIRE(!dyna_timestamp_add(last, dyna_duration_from_days(INT64_MAX)).set);
    REQUIRE(!dyna_timestamp_add((dyna_timestamp_t){0}, dyna_duration_from_ms(1)).set);
    REQUIRE(!dyna_timestamp_with_offset(last, 60).set && !dyna_timestamp_with_offset(last, -841).set);
    REQUIRE(!dyna_timestamp_from_unix_ms(INT64_MIN).set && !dyna_timestamp_from_tm(NULL).set);
    REQUIRE(!dyna_timestamp_from_timespec((struct timespec){.tv_nsec = -1}).set);
    REQUIRE(!dyna_date_add_days(dyna_timestamp_date(last), 1).set);
}

TEST(malformed_timestamps_are_refused) {
    static const char *const cases[] = {"",
                                        "2026-10-31",
                                        "2026-10-31T12:00:00",
                                        "2026-10-31T12:00:00.0000000",
                                        "2026-10-31 12:00:00Z",
                                        "2026-02-30T12:00:00Z",
                                        "2026-10-31T24:00:00Z",
                                        "2026-10-31T12:00:60Z",
                                        "2026-10-31T12:00:00.Z",
                                        "0000-10-31T12:00:00Z",
                                        "2026-10-31T12:00:00+14:01",
                                        "2026-10-31T12:00:00+0100",
                                        "0001-01-01T00:00:00+01:00",
                                        "2026-10-31T12:00+01:00"};
    dyna_timestamp_t at;
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CODE(dyna_timestamp_parse(&at, dyna_s(cases[i])), DYNA_E_INVALID_ARGUMENT, "not a timestamp");

    /* Any one byte changed gives a refusal, or a timestamp with exactly that text. */
    for (size_t position = 0; position < DYNA_PRECISION_TICKS; position++) {
        for (int byte = 1; byte < 256; byte++) {
            char text[] = "2026-10-21T12:34:56.7890123Z";
            text[position] = (char)byte;
            if (dyna_timestamp_read(&at, dyna_s(text))) REQUIRE_STR(dyna_timestamp_format(at, buffer), text);
        }
    }
}

TEST(the_calendar_agrees_with_gmtime) {
    for (int run = 0; run < 30000; run++) {
        dyna_timestamp_t at = dyna_timestamp_from_ticks(
            DYNA_FIRST_TICK + (int64_t)test_below(DYNA_LAST_TICK - DYNA_FIRST_TICK));
        struct timespec spec = dyna_timestamp_to_timespec(at);
        struct tm ours = dyna_timestamp_to_tm(at);
        struct tm theirs;
        char expected[80];
        REQUIRE(gmtime_r(&spec.tv_sec, &theirs));
        (void)snprintf(expected, sizeof expected, "%04d-%02d-%02dT%02d:%02d:%02d.%07ldZ",
                       theirs.tm_year + 1900, theirs.tm_mon + 1, theirs.tm_mday, theirs.tm_hour,
                       theirs.tm_min, theirs.tm_sec, spec.tv_nsec / 100);
        REQUIRE_STR(dyna_timestamp_format(at, buffer), expected);
        REQUIRE(instant(expected).ticks == at.ticks && dyna_timestamp_from_timespec(spec).ticks == at.ticks);
        REQUIRE(ours.tm_wday == theirs.tm_wday && ours.tm_yday == theirs.tm_yday);
        REQUIRE(dyna_timestamp_to_time_t(dyna_timestamp_from_tm(&ours)) == spec.tv_sec);
        REQUIRE(dyna_timestamp_to_unix_ms(at) == spec.tv_sec * 1000 + spec.tv_nsec / 1000000);
        REQUIRE(dyna_timestamp_compare(dyna_timestamp_at(dyna_timestamp_date(at), dyna_timestamp_time(at)),
                                       at) == 0);
    }
}

TEST(dates_and_times_round_trip) {
    dyna_date_t date;
    dyna_time_t time;
    REQUIRE_OK(dyna_date_parse(&date, dyna_s("2026-10-31")));
    REQUIRE_OK(dyna_time_parse(&time, dyna_s("12:00:00")));
    REQUIRE_STR(dyna_date_format(dyna_date_add_days(date, 1), buffer), "2026-11-01");
    REQUIRE_STR(dyna_time_format(time, buffer), "12:00:00.0000000");
    REQUIRE(dyna_date_to_tm(date).tm_wday == 6);
    REQUIRE(dyna_date_compare(date, dyna_date(2026, 11, 1)) < 0 &&
            dyna_time_compare(time, dyna_time(11, 0, 0)) > 0);
    REQUIRE_CODE(dyna_date_parse(&date, dyna_s("2026-1-31")), DYNA_E_INVALID_ARGUMENT, "not a date");
    REQUIRE_CODE(dyna_time_parse(&time, dyna_s("12:00")), DYNA_E_INVALID_ARGUMENT, "not a time");
}

TEST(durations_round_trip) {
    static const struct {
        int64_t ticks;
        const char *text;
    } cases[] = {{0, "00:00:00"},
                 {937845000000, "1.02:03:04.5000000"},
                 {-DYNA_TICKS_PER_HOUR, "-01:00:00"},
                 {INT64_MAX, "10675199.02:48:05.4775807"},
                 {INT64_MIN, "-10675199.02:48:05.4775808"}};
    dyna_duration_t duration;
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        REQUIRE_STR(dyna_duration_format(dyna_duration_from_ticks(cases[i].ticks), buffer), cases[i].text);
        REQUIRE_OK(dyna_duration_parse(&duration, dyna_s(cases[i].text)));
        REQUIRE(duration.ticks == cases[i].ticks);
    }
    REQUIRE_CODE(dyna_duration_parse(&duration, dyna_s("10675199.02:48:05.4775808")), DYNA_E_INVALID_ARGUMENT,
                 "duration");
    REQUIRE_CODE(dyna_duration_parse(&duration, dyna_s(".01:00:00")), DYNA_E_INVALID_ARGUMENT, "duration");
    duration =
        dyna_timestamp_since(dyna_timestamp(2026, 3, 1, 0, 0, 0), dyna_timestamp(2026, 2, 28, 0, 0, 0));
    REQUIRE(dyna_duration_compare(duration, dyna_duration_from_days(1)) == 0 &&
            dyna_duration_to_ms(duration) == 86400000);
}

TEST(uuid_text_is_lower_case) {
    dyna_uuid_t id;
    REQUIRE_OK(dyna_uuid_parse(&id, dyna_s("0F8FAD5B-d9cb-469f-A165-70867728950e")));
    REQUIRE_STR(dyna_uuid_format(id, buffer), "0f8fad5b-d9cb-469f-a165-70867728950e");
    REQUIRE(dyna_uuid_version(id) == 4 && !dyna_uuid_timestamp(id).set);
    REQUIRE(dyna_uuid_equal(dyna_uuid_from_bytes(id.bytes), id) && id.bytes[0] == 0x0f);
    REQUIRE_CODE(dyna_uuid_parse(&id, dyna_s("0f8fad5bd9cb469fa16570867728950e")), DYNA_E_INVALID_ARGUMENT,
                 "UUID");
    REQUIRE_CODE(dyna_uuid_parse(&id, dyna_s("0f8fad5b-d9cb-469f-a165-70867728950g")),
                 DYNA_E_INVALID_ARGUMENT, "UUID");
}

TEST(version_7_lies_within_the_bounds_of_its_millisecond) {
    dyna_timestamp_t at = dyna_timestamp_from_unix_ms(0x017F22E279B0); /* the example of RFC 9562 */
    dyna_uuid_t low;
    dyna_uuid_t high;
    dyna_uuid_t id;
    dyna_uuid_t other;
    REQUIRE_OK(dyna_uuid_v7_min(&low, at));
    REQUIRE_OK(dyna_uuid_v7_max(&high, at));
    REQUIRE_STR(dyna_uuid_format(low, buffer), "017f22e2-79b0-7000-8000-000000000000");
    REQUIRE_STR(dyna_uuid_format(high, buffer), "017f22e2-79b0-7fff-bfff-ffffffffffff");
    REQUIRE_OK(dyna_uuid_v7_at(&id, at));
    REQUIRE(dyna_uuid_compare(low, id) < 0 && dyna_uuid_compare(id, high) < 0);
    REQUIRE(dyna_timestamp_compare(dyna_uuid_timestamp(id), at) == 0);
    REQUIRE_CODE(dyna_uuid_v7_min(&low, dyna_timestamp_from_ticks(-1)), DYNA_E_RANGE, "1970");

    REQUIRE_OK(dyna_uuid_v7(&id));
    REQUIRE(dyna_uuid_version(id) == 7 && dyna_timestamp_compare(dyna_uuid_timestamp(id), at) > 0);
    REQUIRE_OK(dyna_uuid_v4(&id));
    REQUIRE_OK(dyna_uuid_v4(&other));
    REQUIRE(dyna_uuid_version(id) == 4 && id.bytes[8] >> 6 == 2 && !dyna_uuid_equal(id, other));
}
