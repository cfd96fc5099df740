/* Declared spellings of timestamps, and ULIDs. */
#include "core/list.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "support/test.h"

#include <dynaloop/ulid.h>

static dyna_spelling_t spelling_of(const char *name) {
    dyna_spelling_t spelling;
    REQUIRE_MSG(dyna_spelling_parse(&spelling, dyna_s(name)), "%s", name);
    return spelling;
}

TEST(each_spelling_writes_what_its_language_does) {
    static const int64_t fractions[] = {0, 1200000, 1234560, 1234567};
    static const char *const cases[][5] = {
        {"python_timestamp", "+00:00", ".120000+00:00", ".123456+00:00", ".123456+00:00"},
        {"python_naive_timestamp", "", ".120000", ".123456", ".123456"},
        {"pynamodb_timestamp", ".000000+0000", ".120000+0000", ".123456+0000", ".123456+0000"},
        {"javascript_timestamp", ".000Z", ".120Z", ".123Z", ".123Z"},
        {"go_timestamp", "Z", ".12Z", ".123456Z", ".1234567Z"},
        {"java_timestamp", "Z", ".120Z", ".123456Z", ".123456700Z"},
        {"yyyy-MM-ddTHH:mm:ss", "", "", "", ""},
        {"yyyy-MM-ddTHH:mm:ss.FFFF+0000", "+0000", ".12+0000", ".1234+0000", ".1234+0000"},
        {"yyyy-MM-ddTHH:mm:ss[.fff]Z", "Z", ".120Z", ".123Z", ".123Z"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        for (size_t k = 0; k < DYNA_COUNT(fractions); k++) {
            dyna_spelling_t spelling = spelling_of(cases[i][0]);
            dyna_timestamp_t at =
                dyna_timestamp_from_ticks(dyna_timestamp(2026, 1, 2, 10, 0, 0).ticks + fractions[k]);
            char buffer[DYNA_TIME_TEXT_SIZE];
            dyna_str_t text = dyna_sn(buffer, dyna_spelling_write(buffer, &at, spelling));
            REQUIRE_STR(dyna_sn(text.ptr, 19), "2026-01-02T10:00:00");
            REQUIRE_STR(dyna_sn(text.ptr + 19, text.len - 19), cases[i][k + 1]);
            REQUIRE(dyna_spelling_read(&at, text, spelling) && dyna_spelling_matches(text, &at, spelling));
            REQUIRE(dyna_spelling_span(spelling, text) == text.len);
        }
}

TEST(nanoseconds_match_the_tick_that_they_read_as) {
    static const char *const texts[] = {"2026-01-02T10:00:00.123456789Z", "2026-01-02T10:00:00.00000001Z",
                                        "2026-01-02T10:00:00.120Z"};
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        dyna_timestamp_t at;
        REQUIRE(dyna_spelling_read(&at, dyna_s(texts[i]), spelling_of("go_timestamp")));
        REQUIRE(dyna_spelling_matches(dyna_s(texts[i]), &at, spelling_of("go_timestamp")) == (i < 2));
    }
}

TEST(a_wrong_pattern_is_refused) {
    static const char *const endings[] = {".",  ".ffffffffff", ".fF", "[.fff", "[.FFF]",
                                          "[]", "+01:00",      "ZZ",  " Z"};
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < DYNA_COUNT(endings); i++)
        REQUIRE(!dyna_spelling_parse(&(dyna_spelling_t){0},
                                     dyna_arena_printf(arena, "yyyy-MM-ddTHH:mm:ss%s", endings[i])));
    dyna_arena_free(arena);
}

TEST(a_ulid_holds_its_millisecond_and_sorts_by_it) {
    char text[DYNA_ULID_TEXT_SIZE];
    dyna_ulid_t id, low, high;
    REQUIRE_OK(dyna_ulid_parse(&id, dyna_s("01aryz6s41tsv4rrffq69g5fav")));
    REQUIRE_STR(dyna_ulid_format(id, text), "01ARYZ6S41TSV4RRFFQ69G5FAV");
    dyna_timestamp_t at = dyna_ulid_timestamp(id);
    REQUIRE(dyna_timestamp_to_unix_ms(at) == 1469918176385);
    REQUIRE_OK(dyna_ulid_min(&low, at));
    REQUIRE_OK(dyna_ulid_max(&high, at));
    REQUIRE_STR(dyna_ulid_format(low, text), "01ARYZ6S410000000000000000");
    REQUIRE_STR(dyna_ulid_format(high, text), "01ARYZ6S41ZZZZZZZZZZZZZZZZ");
    REQUIRE_OK(dyna_ulid_at(&id, at));
    REQUIRE(dyna_ulid_compare(low, id) < 0 && dyna_ulid_compare(id, high) < 0);
    REQUIRE_OK(dyna_ulid_now(&id));
    REQUIRE(dyna_ulid_compare(id, high) > 0);
    REQUIRE_CODE(dyna_ulid_at(&id, (dyna_timestamp_t){0}), DYNA_E_RANGE, "1970");
    static const char *const wrong[] = {"", "81ARYZ6S41TSV4RRFFQ69G5FAV", "01ARYZ6S41TSV4RRFFQ69G5FAU",
                                        "01ARYZ6S41"};
    for (size_t i = 0; i < DYNA_COUNT(wrong); i++)
        REQUIRE_CODE(dyna_ulid_parse(&id, dyna_s(wrong[i])), DYNA_E_INVALID_ARGUMENT, "not a ULID");
}
