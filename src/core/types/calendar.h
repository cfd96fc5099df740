/* The Gregorian calendar from year 1 to 9999, as days since 1970-01-01. */
#pragma once

#include <dynaloop/time.h>

enum { DYNA_FIRST_DAY = -719162, DYNA_LAST_DAY = 2932896, DYNA_MAX_OFFSET_MINUTES = 14 * 60 };

#define DYNA_FIRST_TICK (DYNA_FIRST_DAY * DYNA_TICKS_PER_DAY)
#define DYNA_LAST_TICK ((DYNA_LAST_DAY + 1) * DYNA_TICKS_PER_DAY - 1)

/* What a constructor gives for 30 February and the like. These are unset, but not zeroed, so that a write
 * refuses them where it would take a zeroed one for an absent value. */
#define DYNA_IMPOSSIBLE_TIMESTAMP ((dyna_timestamp_t){.ticks = INT64_MIN})
#define DYNA_IMPOSSIBLE_DATE ((dyna_date_t){.days = INT32_MIN})
#define DYNA_IMPOSSIBLE_TIME ((dyna_time_t){.ticks = INT64_MIN})

static inline bool dyna_timestamp_is_impossible(dyna_timestamp_t at) {
    return !at.set && at.ticks == INT64_MIN;
}

static inline bool dyna_date_is_impossible(dyna_date_t date) { return !date.set && date.days == INT32_MIN; }
static inline bool dyna_time_is_impossible(dyna_time_t time) { return !time.set && time.ticks == INT64_MIN; }

typedef struct {
    unsigned year, month, day;
} dyna_civil_t;

static inline bool dyna_ticks_in_range(int64_t ticks) {
    return ticks >= DYNA_FIRST_TICK && ticks <= DYNA_LAST_TICK;
}

static inline bool dyna_civil_exists(dyna_civil_t date) {
    if (date.year - 1 >= 9999 || date.month - 1 >= 12) return false;
    if (date.day - 1 < 28) return true;
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    unsigned last = date.month == 2 ? 28U + leap : 30 + ((date.month + date.month / 8) & 1);
    return date.day - 1 < last;
}

/* Both directions count from 1 March of year 0, so that a leap day ends its year. */
enum { DYNA_DAYS_BEFORE_1970 = 719468 };

static inline int32_t dyna_civil_days(dyna_civil_t date) {
    unsigned year = date.year - (date.month <= 2);
    unsigned month = date.month <= 2 ? date.month + 9 : date.month - 3;
    unsigned days = year * 1461 / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1;
    return (int32_t)days - DYNA_DAYS_BEFORE_1970;
}

static inline dyna_civil_t dyna_civil_of(int32_t days) {
    unsigned quarters = 4 * (unsigned)(days + DYNA_DAYS_BEFORE_1970) + 3;
    unsigned in_century = quarters % 146097 | 3;
    unsigned year = quarters / 146097 * 100 + in_century / 1461;
    unsigned in_year = in_century % 1461 / 4;
    unsigned month = (5 * in_year + 2) / 153;
    unsigned day = in_year - (153 * month + 2) / 5 + 1;
    return month < 10 ? (dyna_civil_t){year, month + 3, day} : (dyna_civil_t){year + 1, month - 9, day};
}

/* Division that rounds toward the past. */
static inline int64_t dyna_floor_divide(int64_t number, int64_t unit) {
    return number / unit - (number % unit < 0);
}

static inline int64_t dyna_floor_remainder(int64_t number, int64_t unit) {
    return number % unit + (number % unit < 0 ? unit : 0);
}
