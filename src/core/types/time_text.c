/* The stored text of timestamps, dates, times of day and durations. */
#include "core/types/time_text.h"

#include "core/types/calendar.h"
#include "core/types/wide.h"

enum {
    DATE_LEN = 10,  /* 2026-10-31 */
    CLOCK_LEN = 8,  /* 12:00:00 */
    TIME_LEN = 16,  /* 12:00:00.0000000 */
    LOCAL_LEN = 27, /* 2026-10-31T12:00:00.0000000 */
    OFFSET_LEN = 6, /* +01:00 */
    FRACTION_DIGITS = 7,
    MAX_DAY_DIGITS = 8
};

static void write_date(char *out, int32_t days) {
    dyna_civil_t date = dyna_civil_of(days);
    dyna_pair_write(out, date.year / 100);
    dyna_pair_write(out + 2, date.year % 100);
    out[4] = out[7] = '-';
    dyna_pair_write(out + 5, date.month);
    dyna_pair_write(out + 8, date.day);
}

static void write_time(char *out, uint64_t ticks) {
    unsigned second = (unsigned)(ticks / DYNA_TICKS_PER_SECOND);
    unsigned fraction = (unsigned)(ticks % DYNA_TICKS_PER_SECOND);
    dyna_pair_write(out, second / 3600);
    dyna_pair_write(out + 3, second / 60 % 60);
    dyna_pair_write(out + 6, second % 60);
    dyna_pair_write(out + 8, fraction / 1000000);
    dyna_pair_write(out + 10, fraction / 10000 % 100);
    dyna_pair_write(out + 12, fraction / 100 % 100);
    dyna_pair_write(out + 14, fraction % 100);
    out[2] = out[5] = ':';
    out[8] = '.';
}

static void write_local(char *out, int64_t ticks) {
    uint64_t since_year_one = (uint64_t)(ticks - DYNA_FIRST_TICK);
    write_date(out, (int32_t)(since_year_one / DYNA_TICKS_PER_DAY) + DYNA_FIRST_DAY);
    out[DATE_LEN] = 'T';
    write_time(out + DATE_LEN + 1, since_year_one % DYNA_TICKS_PER_DAY);
}

size_t dyna_timestamp_write(char *out, const dyna_timestamp_t *at, dyna_precision_t precision) {
    if (!at->set || !dyna_ticks_in_range(at->ticks)) return 0;
    write_local(out, at->ticks);
    if (precision >= DYNA_PRECISION_SECOND) out[precision - 1] = 'Z';
    return precision;
}

size_t dyna_timestamp_write_offset(char *out, const dyna_timestamp_t *at) {
    int offset = at->offset_minutes;
    if (!dyna_timestamp_with_offset(*at, offset).set || !dyna_ticks_in_range(at->ticks)) return 0;
    write_local(out, at->ticks + offset * DYNA_TICKS_PER_MINUTE);
    unsigned minutes = (unsigned)(offset < 0 ? -offset : offset);
    out[LOCAL_LEN] = offset < 0 ? '-' : '+';
    dyna_pair_write(out + LOCAL_LEN + 1, minutes / 60);
    out[LOCAL_LEN + 3] = ':';
    dyna_pair_write(out + LOCAL_LEN + 4, minutes % 60);
    return LOCAL_LEN + OFFSET_LEN;
}

size_t dyna_date_write(char *out, const dyna_date_t *date) {
    if (!date->set || date->days < DYNA_FIRST_DAY || date->days > DYNA_LAST_DAY) return 0;
    write_date(out, date->days);
    return DATE_LEN;
}

size_t dyna_time_write(char *out, const dyna_time_t *time) {
    if (!time->set || time->ticks < 0 || time->ticks >= DYNA_TICKS_PER_DAY) return 0;
    write_time(out, (uint64_t)time->ticks);
    return TIME_LEN;
}

/* [-][days.]hh:mm:ss[.fffffff], where days and fraction are left out if they are zero. */
size_t dyna_duration_write(char *out, const dyna_duration_t *duration) {
    uint64_t ticks = duration->ticks < 0 ? 0 - (uint64_t)duration->ticks : (uint64_t)duration->ticks;
    size_t len = 0;
    if (duration->ticks < 0) out[len++] = '-';
    if (ticks >= DYNA_TICKS_PER_DAY) {
        len += dyna_uint_write(out + len, ticks / DYNA_TICKS_PER_DAY);
        out[len++] = '.';
    }
    write_time(out + len, ticks % DYNA_TICKS_PER_DAY);
    return len + (ticks % DYNA_TICKS_PER_SECOND ? TIME_LEN : CLOCK_LEN);
}

/* Readers take eight characters at a time, the first of them in the lowest byte of a word. */
static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* Matches eight characters against `shape`, in which 0 stands for any digit. Byte i of `pairs` becomes the
 * number that characters i and i + 1 make, where a separator counts as 0. */
static inline bool match_word(uint64_t *pairs, const char *at, const char shape[8]) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t pattern = load_word(shape);
    uint64_t separators = ((pattern ^ '0' * ones) + 0x7f * ones) >> 7 & ones;
    uint64_t digits = load_word(at) ^ pattern;
    /* A byte's top bit comes on if it is over 9, or for a separator over 0. */
    uint64_t excess = (digits | (digits + 0x76 * ones + 9 * separators)) & 0x80 * ones;
    *pairs = digits * 10 + (digits >> 8);
    return !excess;
}

static inline unsigned pair_at(uint64_t pairs, unsigned i) { return (unsigned)(pairs >> 8 * i) & 0xff; }

static inline bool read_date(int32_t *days, const char *at) {
    uint64_t head;
    uint64_t tail;
    if (!match_word(&head, at, "0000-00-") || !match_word(&tail, at + 2, "00-00-00")) return false;
    dyna_civil_t date = {pair_at(head, 0) * 100 + pair_at(head, 2), pair_at(head, 5), pair_at(tail, 6)};
    if (!dyna_civil_exists(date)) return false;
    *days = dyna_civil_days(date);
    return true;
}

/* A point and at least one digit, in ticks. */
static inline bool read_fraction(int64_t *ticks, const char *at, size_t len) {
    uint64_t pairs;
    if (len == FRACTION_DIGITS + 1 && match_word(&pairs, at, ".0000000")) {
        *ticks = ((pair_at(pairs, 0) * 100 + pair_at(pairs, 2)) * 100 + pair_at(pairs, 4)) * 100 +
                 pair_at(pairs, 6);
        return true;
    }
    if (len < 2 || at[0] != '.') return false;
    for (size_t i = 1; i < len; i++) {
        if (dyna_digit(at[i]) > 9) return false;
        if (i <= FRACTION_DIGITS)
            *ticks += (int64_t)(dyna_digit(at[i]) * dyna_powers_of_ten[FRACTION_DIGITS - i]);
    }
    return true;
}

static inline bool read_time(int64_t *ticks, const char *at, size_t len) {
    uint64_t pairs;
    if (len < CLOCK_LEN || !match_word(&pairs, at, "00:00:00")) return false;
    if (pair_at(pairs, 0) > 23 || pair_at(pairs, 3) > 59 || pair_at(pairs, 6) > 59) return false;
    int64_t fraction = 0;
    if (len > CLOCK_LEN && !read_fraction(&fraction, at + CLOCK_LEN, len - CLOCK_LEN)) return false;
    unsigned second = (pair_at(pairs, 0) * 60 + pair_at(pairs, 3)) * 60 + pair_at(pairs, 6);
    *ticks = second * DYNA_TICKS_PER_SECOND + fraction;
    return true;
}

static bool read_offset(int *minutes, const char *at) {
    char clock[] = "00:00:00";
    int64_t ticks;
    memcpy(clock, at + 1, OFFSET_LEN - 1);
    if ((at[0] != '+' && at[0] != '-') || !read_time(&ticks, clock, CLOCK_LEN)) return false;
    *minutes = (int)((at[0] == '-' ? -ticks : ticks) / DYNA_TICKS_PER_MINUTE);
    return ticks <= DYNA_MAX_OFFSET_MINUTES * DYNA_TICKS_PER_MINUTE;
}

bool dyna_timestamp_read(dyna_timestamp_t *out, dyna_str_t text) {
    if (text.len < DYNA_PRECISION_SECOND || text.ptr[DATE_LEN] != 'T') return false;
    size_t local_len = text.len - 1;
    int offset = 0;
    if (text.ptr[local_len] != 'Z') {
        local_len = text.len - OFFSET_LEN;
        if (!read_offset(&offset, text.ptr + local_len)) return false;
    }
    int32_t days;
    int64_t ticks;
    if (!read_date(&days, text.ptr) || !read_time(&ticks, text.ptr + DATE_LEN + 1, local_len - DATE_LEN - 1))
        return false;
    ticks += days * DYNA_TICKS_PER_DAY - offset * DYNA_TICKS_PER_MINUTE;
    if (offset && !dyna_ticks_in_range(ticks)) return false;
    out->ticks = ticks;
    out->offset_minutes = (int16_t)offset;
    out->set = true;
    return true;
}

bool dyna_date_read(dyna_date_t *out, dyna_str_t text) {
    int32_t days;
    if (text.len != DATE_LEN || !read_date(&days, text.ptr)) return false;
    *out = dyna_date_from_days(days);
    return true;
}

bool dyna_time_read(dyna_time_t *out, dyna_str_t text) {
    int64_t ticks;
    if (!read_time(&ticks, text.ptr, text.len)) return false;
    *out = dyna_time_from_ticks(ticks);
    return true;
}

bool dyna_duration_read(dyna_duration_t *out, dyna_str_t text) {
    if (text.len < CLOCK_LEN) return false;
    bool negative = text.ptr[0] == '-';
    size_t start = negative;
    size_t at = start;
    int64_t days = 0;
    for (; at < text.len && at - start < MAX_DAY_DIGITS && dyna_digit(text.ptr[at]) <= 9; at++)
        days = days * 10 + dyna_digit(text.ptr[at]);
    if (at > start && at < text.len && text.ptr[at] == '.') {
        start = at + 1;
    } else {
        days = 0;
    }
    int64_t rest;
    int64_t ticks;
    if (!read_time(&rest, text.ptr + start, text.len - start) ||
        __builtin_mul_overflow(negative ? -days : days, DYNA_TICKS_PER_DAY, &ticks) ||
        __builtin_add_overflow(ticks, negative ? -rest : rest, &ticks))
        return false;
    out->ticks = ticks;
    return true;
}

static dyna_str_t terminated(char *buffer, size_t len) {
    buffer[len] = '\0';
    return dyna_sn(buffer, len);
}

dyna_str_t dyna_timestamp_format(dyna_timestamp_t at, char buffer[DYNA_TIME_TEXT_SIZE]) {
    return terminated(buffer, dyna_timestamp_write(buffer, &at, DYNA_PRECISION_TICKS));
}

dyna_str_t dyna_timestamp_format_offset(dyna_timestamp_t at, char buffer[DYNA_TIME_TEXT_SIZE]) {
    return terminated(buffer, dyna_timestamp_write_offset(buffer, &at));
}

dyna_str_t dyna_date_format(dyna_date_t date, char buffer[DYNA_TIME_TEXT_SIZE]) {
    return terminated(buffer, dyna_date_write(buffer, &date));
}

dyna_str_t dyna_time_format(dyna_time_t time, char buffer[DYNA_TIME_TEXT_SIZE]) {
    return terminated(buffer, dyna_time_write(buffer, &time));
}

dyna_str_t dyna_duration_format(dyna_duration_t duration, char buffer[DYNA_TIME_TEXT_SIZE]) {
    return terminated(buffer, dyna_duration_write(buffer, &duration));
}

static dyna_code_t parsed(bool succeeded, const char *expected) {
    return succeeded ? DYNA_OK : dyna_fail(DYNA_E_INVALID_ARGUMENT, "the text is not %s", expected);
}

dyna_code_t dyna_timestamp_parse(dyna_timestamp_t *out, dyna_str_t text) {
    return parsed(dyna_timestamp_read(out, text), "a timestamp such as 2026-10-31T12:00:00Z");
}

dyna_code_t dyna_date_parse(dyna_date_t *out, dyna_str_t text) {
    return parsed(dyna_date_read(out, text), "a date such as 2026-10-31");
}

dyna_code_t dyna_time_parse(dyna_time_t *out, dyna_str_t text) {
    return parsed(dyna_time_read(out, text), "a time of day such as 12:00:00");
}

dyna_code_t dyna_duration_parse(dyna_duration_t *out, dyna_str_t text) {
    return parsed(dyna_duration_read(out, text), "a duration such as 1.02:03:04.5");
}
