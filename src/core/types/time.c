/* Making, converting and comparing times. */
#include "core/types/calendar.h"

enum { NS_PER_TICK = 100, NS_PER_SECOND = 1000000000 };

/* count * unit + extra, or the end of the range that it passed. */
static int64_t saturated(int64_t count, int64_t unit, int64_t extra) {
    int64_t ticks;
    if (__builtin_mul_overflow(count, unit, &ticks) || __builtin_add_overflow(ticks, extra, &ticks))
        return count < 0 ? INT64_MIN : INT64_MAX;
    return ticks;
}

static int64_t ticks_of(dyna_timestamp_t at) {
    return at.set && dyna_ticks_in_range(at.ticks) ? at.ticks : 0;
}

dyna_timestamp_t dyna_timestamp_from_ticks(int64_t ticks) {
    if (!dyna_ticks_in_range(ticks)) return DYNA_IMPOSSIBLE_TIMESTAMP;
    return (dyna_timestamp_t){.ticks = ticks, .set = true};
}

dyna_timestamp_t dyna_timestamp_now(void) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return dyna_timestamp_from_timespec(now);
}

dyna_timestamp_t dyna_timestamp(int year, int month, int day, int hour, int minute, int second) {
    return dyna_timestamp_at(dyna_date(year, month, day), dyna_time(hour, minute, second));
}

dyna_timestamp_t dyna_timestamp_at(dyna_date_t date, dyna_time_t utc) {
    if (dyna_date_is_impossible(date) || dyna_time_is_impossible(utc)) return DYNA_IMPOSSIBLE_TIMESTAMP;
    if (!date.set || !utc.set) return (dyna_timestamp_t){0};
    return dyna_timestamp_from_ticks(saturated(date.days, DYNA_TICKS_PER_DAY, utc.ticks));
}

dyna_timestamp_t dyna_timestamp_from_unix_ms(int64_t ms) {
    return dyna_timestamp_from_ticks(dyna_duration_from_ms(ms).ticks);
}

dyna_timestamp_t dyna_timestamp_from_time_t(time_t seconds) {
    return dyna_timestamp_from_ticks(dyna_duration_from_seconds(seconds).ticks);
}

dyna_timestamp_t dyna_timestamp_from_timespec(struct timespec time) {
    if (time.tv_nsec < 0 || time.tv_nsec >= NS_PER_SECOND) return DYNA_IMPOSSIBLE_TIMESTAMP;
    return dyna_timestamp_from_ticks(dyna_duration_from_timespec(time).ticks);
}

dyna_timestamp_t dyna_timestamp_from_tm(const struct tm *utc) {
    if (!utc || utc->tm_year > 9999 || utc->tm_mon > 11) return DYNA_IMPOSSIBLE_TIMESTAMP;
    return dyna_timestamp(utc->tm_year + 1900, utc->tm_mon + 1, utc->tm_mday, utc->tm_hour, utc->tm_min,
                          utc->tm_sec);
}

dyna_timestamp_t dyna_timestamp_with_offset(dyna_timestamp_t at, int offset_minutes) {
    if (!at.set) return at;
    if (offset_minutes < -DYNA_MAX_OFFSET_MINUTES || offset_minutes > DYNA_MAX_OFFSET_MINUTES ||
        !dyna_ticks_in_range(saturated(offset_minutes, DYNA_TICKS_PER_MINUTE, at.ticks)))
        return DYNA_IMPOSSIBLE_TIMESTAMP;
    at.offset_minutes = (int16_t)offset_minutes;
    return at;
}

dyna_timestamp_t dyna_timestamp_add(dyna_timestamp_t at, dyna_duration_t duration) {
    if (!at.set) return at;
    return dyna_timestamp_with_offset(dyna_timestamp_from_ticks(saturated(duration.ticks, 1, at.ticks)),
                                      at.offset_minutes);
}

dyna_date_t dyna_timestamp_date(dyna_timestamp_t at) {
    if (dyna_timestamp_is_impossible(at)) return DYNA_IMPOSSIBLE_DATE;
    return at.set ? dyna_date_from_days(dyna_floor_divide(at.ticks, DYNA_TICKS_PER_DAY)) : (dyna_date_t){0};
}

dyna_time_t dyna_timestamp_time(dyna_timestamp_t at) {
    if (dyna_timestamp_is_impossible(at)) return DYNA_IMPOSSIBLE_TIME;
    return at.set ? dyna_time_from_ticks(dyna_floor_remainder(at.ticks, DYNA_TICKS_PER_DAY))
                  : (dyna_time_t){0};
}

int64_t dyna_timestamp_to_unix_ms(dyna_timestamp_t at) {
    return dyna_floor_divide(ticks_of(at), DYNA_TICKS_PER_MS);
}

time_t dyna_timestamp_to_time_t(dyna_timestamp_t at) { return dyna_timestamp_to_timespec(at).tv_sec; }

struct timespec dyna_timestamp_to_timespec(dyna_timestamp_t at) {
    return dyna_duration_to_timespec(dyna_duration_from_ticks(ticks_of(at)));
}

struct tm dyna_timestamp_to_tm(dyna_timestamp_t at) {
    int32_t days = (int32_t)dyna_floor_divide(ticks_of(at), DYNA_TICKS_PER_DAY);
    int second = (int)(dyna_floor_remainder(ticks_of(at), DYNA_TICKS_PER_DAY) / DYNA_TICKS_PER_SECOND);
    dyna_civil_t date = dyna_civil_of(days);
    return (struct tm){
        .tm_year = (int)date.year - 1900,
        .tm_mon = (int)date.month - 1,
        .tm_mday = (int)date.day,
        .tm_hour = second / 3600,
        .tm_min = second / 60 % 60,
        .tm_sec = second % 60,
        .tm_wday = (int)dyna_floor_remainder(days + 4, 7), /* 1970 began on a Thursday */
        .tm_yday = days - dyna_civil_days((dyna_civil_t){date.year, 1, 1}),
    };
}

dyna_duration_t dyna_timestamp_since(dyna_timestamp_t at, dyna_timestamp_t earlier) {
    return dyna_duration_from_ticks(ticks_of(at) - ticks_of(earlier));
}

dyna_date_t dyna_date(int year, int month, int day) {
    dyna_civil_t date = {(unsigned)year, (unsigned)month, (unsigned)day};
    return dyna_civil_exists(date) ? dyna_date_from_days(dyna_civil_days(date)) : DYNA_IMPOSSIBLE_DATE;
}

dyna_date_t dyna_date_from_days(int64_t days) {
    dyna_date_t date = {0};
    if (days < DYNA_FIRST_DAY || days > DYNA_LAST_DAY) return DYNA_IMPOSSIBLE_DATE;
    date.days = (int32_t)days;
    date.set = true;
    return date;
}

dyna_date_t dyna_date_add_days(dyna_date_t date, int32_t days) {
    return date.set ? dyna_date_from_days((int64_t)date.days + days) : date;
}

struct tm dyna_date_to_tm(dyna_date_t date) {
    return dyna_timestamp_to_tm(dyna_timestamp_at(date, dyna_time_from_ticks(0)));
}

dyna_time_t dyna_time(int hour, int minute, int second) {
    if ((unsigned)hour > 23 || (unsigned)minute > 59 || (unsigned)second > 59) return DYNA_IMPOSSIBLE_TIME;
    return dyna_time_from_ticks(((hour * 60 + minute) * 60 + second) * DYNA_TICKS_PER_SECOND);
}

dyna_time_t dyna_time_from_ticks(int64_t ticks) {
    if (ticks < 0 || ticks >= DYNA_TICKS_PER_DAY) return DYNA_IMPOSSIBLE_TIME;
    return (dyna_time_t){.ticks = ticks, .set = true};
}

dyna_duration_t dyna_duration_from_ticks(int64_t ticks) { return (dyna_duration_t){.ticks = ticks}; }

dyna_duration_t dyna_duration_from_ms(int64_t ms) {
    return dyna_duration_from_ticks(saturated(ms, DYNA_TICKS_PER_MS, 0));
}

dyna_duration_t dyna_duration_from_seconds(int64_t seconds) {
    return dyna_duration_from_ticks(saturated(seconds, DYNA_TICKS_PER_SECOND, 0));
}

dyna_duration_t dyna_duration_from_days(int64_t days) {
    return dyna_duration_from_ticks(saturated(days, DYNA_TICKS_PER_DAY, 0));
}

dyna_duration_t dyna_duration_from_timespec(struct timespec time) {
    return dyna_duration_from_ticks(
        saturated(time.tv_sec, DYNA_TICKS_PER_SECOND, time.tv_nsec / NS_PER_TICK));
}

struct timespec dyna_duration_to_timespec(dyna_duration_t duration) {
    return (struct timespec){
        .tv_sec = (time_t)dyna_floor_divide(duration.ticks, DYNA_TICKS_PER_SECOND),
        .tv_nsec = (long)dyna_floor_remainder(duration.ticks, DYNA_TICKS_PER_SECOND) * NS_PER_TICK,
    };
}

static int compare(bool a_set, int64_t a, bool b_set, int64_t b) {
    return a_set && b_set ? (a > b) - (a < b) : a_set - b_set;
}

int dyna_timestamp_compare(dyna_timestamp_t a, dyna_timestamp_t b) {
    return compare(a.set, a.ticks, b.set, b.ticks);
}

int dyna_date_compare(dyna_date_t a, dyna_date_t b) { return compare(a.set, a.days, b.set, b.days); }
int dyna_time_compare(dyna_time_t a, dyna_time_t b) { return compare(a.set, a.ticks, b.set, b.ticks); }
int dyna_duration_compare(dyna_duration_t a, dyna_duration_t b) {
    return compare(true, a.ticks, true, b.ticks);
}
