/* Parses the names and patterns of timestamp spellings, and writes and reads timestamps by them. */
#include "core/types/spelling.h"

#include "core/ascii.h"
#include "core/list.h"
#include "core/types/time_text.h"

enum { DATE_LEN = 10, POINT_AT = 19, FRACTION_AT = 20, MAX_DIGITS = 9 };

static const char *const zones[] = {
    [DYNA_ZONE_NONE] = "", [DYNA_ZONE_Z] = "Z", [DYNA_ZONE_COLON] = "+00:00", [DYNA_ZONE_DIGITS] = "+0000"};

static const struct {
    const char *name;
    dyna_spelling_t spelling;
} named[] = {
    {"python_timestamp", {'T', 6, 6, DYNA_ZONE_COLON}},
    {"python_naive_timestamp", {'T', 6, 6, DYNA_ZONE_NONE}},
    {"pynamodb_timestamp", {'T', 6, 0, DYNA_ZONE_DIGITS}},
    {"javascript_timestamp", {'T', 3, 0, DYNA_ZONE_Z}},
    {"go_timestamp", {'T', 9, 1, DYNA_ZONE_Z}},
    {"java_timestamp", {'T', 9, 3, DYNA_ZONE_Z}},
};

static bool parse_fraction(dyna_spelling_t *spelling, dyna_str_t *text) {
    bool optional = dyna_ascii_skip(text, "[");
    if (!dyna_ascii_skip(text, ".")) return !optional;
    bool trimmed = !optional && text->len && text->ptr[0] == 'F';
    while (spelling->digits < MAX_DIGITS && dyna_ascii_skip(text, trimmed ? "F" : "f")) spelling->digits++;
    spelling->step = optional ? spelling->digits : trimmed;
    return spelling->digits && (!optional || dyna_ascii_skip(text, "]"));
}

bool dyna_spelling_parse(dyna_spelling_t *out, dyna_str_t text) {
    for (size_t i = 0; i < DYNA_COUNT(named); i++) {
        if (!dyna_str_equal(text, dyna_s(named[i].name))) continue;
        *out = named[i].spelling;
        return true;
    }
    dyna_spelling_t spelling = {.separator = 'T'};
    if (!dyna_ascii_skip(&text, "yyyy-MM-ddTHH:mm:ss")) {
        if (!dyna_ascii_skip(&text, "yyyy-MM-dd HH:mm:ss")) return false;
        spelling.separator = ' ';
    }
    if (!parse_fraction(&spelling, &text)) return false;
    while (spelling.zone < DYNA_COUNT(zones) && !dyna_str_equal(text, dyna_s(zones[spelling.zone])))
        spelling.zone++;
    if (spelling.zone == DYNA_COUNT(zones)) return false;
    *out = spelling;
    return true;
}

size_t dyna_spelling_width(dyna_spelling_t spelling) {
    if (spelling.step) return 0;
    return (spelling.digits ? FRACTION_AT + (size_t)spelling.digits : POINT_AT) +
           strlen(zones[spelling.zone]);
}

/* A short fraction sorts before a longer one only if what follows it is below the point and the digits, as
 * the + of an offset is and Z is not. A range cannot end on a whole tick if the text may go on with finer
 * digits. */
bool dyna_spelling_sorts(dyna_spelling_t spelling, char next) {
    if (!spelling.step) return true;
    return spelling.digits <= DYNA_TICK_DIGITS && (spelling.zone ? zones[spelling.zone][0] : next) < '.';
}

/* `out` holds the local time with all its digits: drops those that the spelling leaves out, and adds the
 * zone. */
static size_t finish(char *out, dyna_spelling_t spelling) {
    size_t digits = spelling.digits;
    size_t needed = digits;
    while (needed && out[FRACTION_AT + needed - 1] == '0') needed--;
    while (spelling.step && digits >= needed + spelling.step) digits -= spelling.step;
    size_t len = digits ? FRACTION_AT + digits : POINT_AT;
    out[DATE_LEN] = spelling.separator;
    return (size_t)(stpcpy(out + len, zones[spelling.zone]) - out);
}

static bool write_all_digits(char *out, const dyna_timestamp_t *at) {
    if (!dyna_timestamp_write(out, at, DYNA_PRECISION_TICKS)) return false;
    memset(out + FRACTION_AT + DYNA_TICK_DIGITS, '0', MAX_DIGITS - DYNA_TICK_DIGITS);
    return true;
}

size_t dyna_spelling_write(char *out, const dyna_timestamp_t *at, dyna_spelling_t spelling) {
    return write_all_digits(out, at) ? finish(out, spelling) : 0;
}

/* The length of the date, the time and the fraction. */
static size_t local_len(dyna_str_t text) {
    if (text.len <= FRACTION_AT || text.ptr[POINT_AT] != '.') return POINT_AT;
    size_t len = FRACTION_AT;
    while (len < text.len && len < FRACTION_AT + MAX_DIGITS && dyna_ascii_digit(text.ptr[len])) len++;
    return len;
}

size_t dyna_spelling_span(dyna_spelling_t spelling, dyna_str_t text) {
    return local_len(text) + strlen(zones[spelling.zone]);
}

bool dyna_spelling_read(dyna_timestamp_t *out, dyna_str_t text, dyna_spelling_t spelling) {
    char own[DYNA_TIME_TEXT_SIZE];
    size_t len = local_len(text);
    if (len > text.len || text.ptr[DATE_LEN] != spelling.separator ||
        !dyna_str_equal(dyna_sn(text.ptr + len, text.len - len), dyna_s(zones[spelling.zone])))
        return false;
    memcpy(own, text.ptr, len);
    own[DATE_LEN] = 'T';
    own[len] = 'Z';
    return dyna_timestamp_read(out, dyna_sn(own, len + 1));
}

bool dyna_spelling_matches(dyna_str_t text, const dyna_timestamp_t *at, dyna_spelling_t spelling) {
    char written[DYNA_TIME_TEXT_SIZE];
    if (!write_all_digits(written, at)) return false;
    for (size_t i = FRACTION_AT + DYNA_TICK_DIGITS; i < local_len(text); i++) written[i] = text.ptr[i];
    return dyna_str_equal(text, dyna_sn(written, finish(written, spelling)));
}

void dyna_spelling_end_of_tick(char *text, dyna_spelling_t spelling) {
    for (size_t digit = DYNA_TICK_DIGITS; digit < spelling.digits; digit++) text[FRACTION_AT + digit] = '9';
}
