/* The spellings that the SDKs and mappers of Python, JavaScript, Go, Java and .NET store. */
#include "client/foreign/items.h"

#include "core/buf.h"
#include "core/list.h"
#include "support/test.h"

#define S(text) "{\"S\":\"" text "\"}"
#define N(text) "{\"N\":\"" text "\"}"
#define M(members) "{\"M\":{" members "}}"
#define YES "{\"BOOL\":true}"
#define NO "{\"BOOL\":false}"
#define NOTHING "{\"NULL\":true}"
#define ONE_OF(...) ((const char *const[]){__VA_ARGS__, NULL})
#define UUID "0f8fad5b-d9cb-469f-a165-70867728950e"
#define CAPITALS "0F8FAD5B-D9CB-469F-A165-70867728950E"
#define HEX "0f8fad5bd9cb469fa16570867728950e"
#define OTHER_UUID "11111111-2222-4333-8444-555555555555"

static const char *pick(const char *const *choices) {
    size_t count = 1;
    while (choices[count]) count++;
    return choices[test_below(count)];
}

static void write_timestamp(dyna_buf_t *out) {
    const char *separator = pick(ONE_OF("T", "T", " "));
    const char *seconds = pick(
        ONE_OF("", ":07", ":07.5", ":07.123", ":07.123456", ":07.1234567", ":07.123456789", ":00.000000"));
    const char *zone =
        pick(ONE_OF("Z", "Z", "+00:00", "+0000", "-05:00", "+01", " UTC", " -0330", "+01:00[Europe/Zurich]"));
    dyna_buf_printf(out, S("2026-01-01%s10:%02zu%s%s"), separator, test_below(3), seconds, zone);
}

static void write_timestamps(dyna_buf_t *out, bool named) {
    dyna_buf_cstr(out, named ? "{\"M\":{" : "{\"L\":[");
    for (size_t i = 0, count = test_below(5); i < count; i++) {
        if (i) dyna_buf_char(out, ',');
        if (named) dyna_buf_printf(out, "\"k%zu\":", i);
        write_timestamp(out);
    }
    dyna_buf_cstr(out, named ? "}}" : "]}");
}

static void write_any(dyna_buf_t *out, int depth) {
    size_t shape = depth ? test_below(4) : 0;
    if (shape < 2) {
        dyna_buf_cstr(out, pick(ONE_OF(S("a"), N("1.5"), YES, NOTHING, "{\"B\":\"AAE=\"}",
                                       "{\"SS\":[\"a\",\"b\"]}", "{\"NS\":[\"1\"]}", "{\"BS\":[\"AAE=\"]}")));
        return;
    }
    dyna_buf_cstr(out, shape == 2 ? "{\"M\":{" : "{\"L\":[");
    for (size_t i = 0, count = test_below(4); i < count; i++) {
        if (i) dyna_buf_char(out, ',');
        if (shape == 2) dyna_buf_printf(out, "\"k%zu\":", i);
        write_any(out, depth - 1);
    }
    dyna_buf_cstr(out, shape == 2 ? "}}" : "]}");
}

/* Begins the member, and returns whether the caller has to write a value for it. */
static bool begin(dyna_buf_t *out, const char *name) {
    size_t choice = test_below(6);
    if (choice) dyna_buf_printf(out, ",\"%s\":%s", name, choice == 1 ? NOTHING : "");
    return choice > 1;
}

static void write_badge(dyna_buf_t *out) {
    const char *shown = pick(ONE_OF(YES, N("1"), N("1"), NO));
    const char *label = pick(ONE_OF("", ",\"Label\":" NOTHING, ",\"Label\":" S("a"), ",\"Label\":" S("b")));
    const char *hits = pick(ONE_OF("", ",\"Hits\":" NOTHING, ",\"Hits\":" N("1"), ",\"Hits\":" N("2")));
    const char *holder = pick(ONE_OF("", ",\"Holder\":" S(UUID), ",\"Holder\":" S(CAPITALS)));
    dyna_buf_printf(out, M("\"Shown\":%s%s%s%s"), shown, label, hits, holder);
}

static void write_fields(dyna_buf_t *out) {
    const struct {
        const char *name;
        const char *const *spellings;
    } fields[] = {
        {"Epoch", ONE_OF(N("1767261600"), N("1767261600.123456"), S("2026-01-01T10:00:00Z"))},
        {"Clock", ONE_OF(S("12:00"), S("12:00:00"), S("12:00:00.0000000"), S("12:00:00.500"),
                         S("12:00:00.5000000"), S("12:00:00.500000099"), S("12:00:10"), S("09:30"))},
        {"Span", ONE_OF(S("01:02:03"), S("01:02:03.000"), S("01:02:03.5"), S("01:02:03.5000000"),
                        S("1.00:00:00"), S("-01:02:03"))},
        {"Ref", ONE_OF(S(UUID), S(CAPITALS), S(HEX), "{\"B\":\"D4+tW9nLRp+hZXCGdyiVDg==\"}", S(OTHER_UUID),
                       S("0F9FAD5B-D9CB-469F-A165-70867728950E"), S("0e8fad5b-d9cb-469f-a165-70867728950e"),
                       S("0f8fad5b09cb469fa16570867728950e"))},
        {"Sortable", ONE_OF(S("01KDWZ8M00ABCDEFGHJKMNPQRS"), S("01kdwz8m00abcdefghjkmnpqrs"),
                            S("01jdwz8m00abcdefghjkmnpqrs"), S("01MDWZ8M00ABCDEFGHJKMNPQRS"),
                            S("02000000000000000000000000"))},
        {"Go", ONE_OF(S("2026-01-01T10:00:00Z"), S("2026-01-01T10:00:00.000000012Z"),
                      S("2026-01-01T10:00:00.1234567Z"), S("2026-01-01T10:00:00.12345679Z"),
                      S("2026-01-01T10:00:00.123456701Z"), S("2026-01-01T10:00:00.123456799Z"),
                      S("2026-01-01T10:00:00.1234568Z"))},
        {"Nanos", ONE_OF(S("2026-01-01T10:00:00.123456699Z"), S("2026-01-01T10:00:00.123456700Z"),
                         S("2026-01-01T10:00:00.123456799Z"), S("2026-01-01T10:00:00.123456800Z"))},
        {"Switches", ONE_OF(M("\"a\":" YES), M("\"a\":" N("1")), M("\"a\":" NOTHING), M("\"b\":" NOTHING),
                            M("\"a\":" YES ",\"b\":" N("0")))},
        {"Flag", ONE_OF(YES, NO, N("1"), N("0"))},
        {"Bit", ONE_OF(YES, NO, N("1"), N("0"), N("-1"), N("2"))},
        {"Access", ONE_OF(N("1"), N("3"), N("-1"), N("18446744073709551615"))},
        {"Ratio", ONE_OF(N("0.1"), N("0.10000000000000001"), N("0.3333333333333333"),
                         N("0.3333333333333333333333333333"), N("0"), N("-2.5"), N("9007199254740992"),
                         N("9007199254740993"), N("9007199254740994"), N("9007199254740995"))},
        {"Single", ONE_OF(N("0.1"), N("0.10000000149011612"), N("3.141592653589793"), N("3.1415927"), N("0"),
                          N("16777217"), N("16777216"))},
        {"Digits", ONE_OF(S("7"), S("007"), S("7.0"), S("70"), S("0"), S("-7"), S("-7.00"))},
        {"Price", ONE_OF(S("1.5"), S("1.50"), S("1.500000"), S("1.501"), S("15"), S("015"), S("15.00"))},
        {"Prices", ONE_OF("{\"SS\":[\"1.50\",\"2\"]}", "{\"SS\":[\"1.5\",\"1.500\"]}")},
        {"Singles", ONE_OF("{\"NS\":[\"0.1\"]}", "{\"NS\":[\"0.10000000149011612\",\"2\"]}")},
        {"Clocks", ONE_OF("{\"L\":[" S("09:30") "]}", "{\"L\":[" S("09:30:00") "]}",
                          "{\"L\":[" S("09:30:00.000") "]}")},
        {"Stamp", ONE_OF(N("1767261600.123456"), N("1767261600.5"), N("1767261601"))},
        {"Owner", ONE_OF(S("ann"), S("bob"), S(""))},
        {"Note", ONE_OF(S("a"), S(""))},
        {"Count", ONE_OF(N("0"), N("5"))},
        {"Hits", ONE_OF(N("0"), N("3"), N("7"))},
        {"Blank", ONE_OF(N("5"), S(""))},
        {"Word", ONE_OF(S("a"), S("b"), S(""))},
        {"Tags", ONE_OF("{\"SS\":[\"a\"]}", "{\"SS\":[\"a\",\"b\"]}")},
        {"Refs", ONE_OF("{\"SS\":[\"" UUID "\"]}", "{\"SS\":[\"" CAPITALS "\",\"" OTHER_UUID "\"]}",
                        "{\"SS\":[\"" HEX "\"]}")},
        {"Marks", ONE_OF("{\"L\":[]}", "{\"L\":[" N("1") "]}")},
        {"Holes", ONE_OF("{\"L\":[" NOTHING "," N("1") "]}", "{\"L\":[" N("2") "]}")},
    };
    for (size_t i = 0; i < DYNA_COUNT(fields); i++)
        if (begin(out, fields[i].name)) dyna_buf_cstr(out, pick(fields[i].spellings));
    if (begin(out, "At")) write_timestamp(out);
    if (begin(out, "Times")) write_timestamps(out, false);
    if (begin(out, "Dates")) write_timestamps(out, true);
    if (begin(out, "Data")) write_any(out, 3);
    if (begin(out, "Badge")) write_badge(out);
    if (begin(out, "Badges")) {
        dyna_buf_cstr(out, "{\"L\":[");
        for (size_t i = 0, count = test_below(3); i < count; i++) {
            if (i) dyna_buf_char(out, ',');
            write_badge(out);
        }
        dyna_buf_cstr(out, "]}");
    }
    if (begin(out, "undeclared")) write_any(out, 2);
}

static void write_part(dyna_buf_t *out) {
    dyna_buf_cstr(out, "{\"M\":{\"x\":" N("1"));
    write_fields(out);
    dyna_buf_cstr(out, "}}");
}

dyna_str_t foreign_thing(int number, dyna_arena_t *arena) {
    dyna_buf_t out = {0};
    dyna_buf_printf(
        &out,
        "{\"pk\":" S("THINGS") ",\"sk\":" S("THING#%03d") ",\"_type\":" S("THING") ",\"Number\":" N("%d"),
        number, number);
    write_fields(&out);
    if (test_below(2)) dyna_buf_cstr(&out, ",\"bypagepk\":" S("PAGE#of another entity"));
    if (begin(&out, "Part")) write_part(&out);
    if (begin(&out, "Parts")) {
        dyna_buf_cstr(&out, "{\"L\":[");
        for (size_t i = 0, count = test_below(3); i < count; i++) {
            if (i) dyna_buf_char(&out, ',');
            write_part(&out);
        }
        dyna_buf_cstr(&out, "]}");
    }
    dyna_buf_char(&out, '}');
    dyna_str_t json = dyna_arena_str(arena, dyna_buf_view(&out));
    dyna_buf_free(&out);
    return json;
}
