/* Reads other clients' texts by taking them apart, and handing the parts to the readers of our own. */
#include "core/types/foreign_text.h"

#include "core/types/calendar.h"
#include "core/types/number.h"
#include "core/types/time_text.h"

enum { DATE_LEN = 10, MINUTES_LEN = 5, HEX_UUID_LEN = 32 };

bool dyna_time_read_any(dyna_time_t *out, dyna_str_t text) {
    char whole[] = "00:00:00";
    if (text.len != MINUTES_LEN) return dyna_time_read(out, text);
    memcpy(whole, text.ptr, MINUTES_LEN);
    return dyna_time_read(out, dyna_s(whole));
}

static dyna_str_t rest_of(dyna_str_t text, size_t from) { return dyna_sn(text.ptr + from, text.len - from); }

static bool is_utc(dyna_str_t zone) {
    return dyna_str_equal(zone, dyna_s("Z")) || dyna_str_equal(zone, dyna_s("z")) ||
           dyna_str_equal(zone, dyna_s("UTC"));
}

static bool read_zone(int *minutes, dyna_str_t zone) {
    const char *region = zone.ptr[zone.len - 1] == ']' ? memchr(zone.ptr, '[', zone.len) : NULL;
    if (region) zone.len = (size_t)(region - zone.ptr);
    if (zone.len && zone.ptr[0] == ' ') zone = rest_of(zone, 1);
    if (is_utc(zone)) return true;

    bool colon = zone.len == 6 && zone.ptr[3] == ':';
    if ((zone.len != 3 && zone.len != 5 && !colon) || (zone.ptr[0] != '+' && zone.ptr[0] != '-'))
        return false;
    char clock[] = "00:00:00";
    memcpy(clock, zone.ptr + 1, 2);
    if (zone.len > 3) memcpy(clock + 3, zone.ptr + zone.len - 2, 2);
    dyna_time_t offset;
    if (!dyna_time_read(&offset, dyna_s(clock))) return false;
    *minutes = (int)((zone.ptr[0] == '-' ? -offset.ticks : offset.ticks) / DYNA_TICKS_PER_MINUTE);
    return offset.ticks <= DYNA_MAX_OFFSET_MINUTES * DYNA_TICKS_PER_MINUTE;
}

static bool is_clock_character(char c) { return dyna_digit(c) <= 9 || c == ':' || c == '.'; }

dyna_timestamp_match_t dyna_timestamp_read_any(dyna_timestamp_t *out, dyna_str_t text) {
    if (text.len <= DATE_LEN || text.len > DYNA_MAX_FOREIGN_TIMESTAMP) return DYNA_TIMESTAMP_INVALID;
    char separator = text.ptr[DATE_LEN];
    dyna_str_t clock = dyna_sn(text.ptr + DATE_LEN + 1, 0);
    while (DATE_LEN + 1 + clock.len < text.len && is_clock_character(clock.ptr[clock.len])) clock.len++;
    dyna_str_t zone = rest_of(text, DATE_LEN + 1 + clock.len);

    dyna_date_t date;
    dyna_time_t time;
    int offset = 0;
    if ((separator != 'T' && separator != 't' && separator != ' ') ||
        !dyna_date_read(&date, dyna_sn(text.ptr, DATE_LEN)) || !dyna_time_read_any(&time, clock) ||
        (zone.len && !read_zone(&offset, zone)))
        return DYNA_TIMESTAMP_INVALID;
    dyna_timestamp_t at = dyna_timestamp_from_ticks(date.days * DYNA_TICKS_PER_DAY + time.ticks -
                                                    offset * DYNA_TICKS_PER_MINUTE);
    if (!at.set) return DYNA_TIMESTAMP_INVALID;
    at.offset_minutes = (int16_t)offset;
    *out = at;
    return zone.len ? DYNA_TIMESTAMP_ZONED : DYNA_TIMESTAMP_ZONELESS;
}

bool dyna_uuid_read_any(dyna_uuid_t *out, dyna_str_t text) {
    char hyphenated[] = "00000000-0000-0000-0000-000000000000";
    if (text.len != HEX_UUID_LEN) return dyna_uuid_read(out, text);
    for (char *at = hyphenated; *at; at++)
        if (*at != '-') *at = *text.ptr++;
    return dyna_uuid_read(out, dyna_s(hyphenated));
}
