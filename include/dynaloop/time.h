/* Instants, dates, times of day and durations, in ticks of 100 ns and the Gregorian years 1 to 9999.
 *
 * A zeroed timestamp, date or time is unset, and stands for an absent value. A function that returns one
 * gives an unset value for arguments that are unset, impossible or out of range. In the last two cases it is
 * marked, so the mistake carries through to the write, which refuses it by name even in an optional field.
 * Plain values; all functions are safe on any thread and ignore locale and TZ. */
#pragma once

#include <dynaloop/error.h>
#include <dynaloop/str.h>
#include <time.h>

DYNA_BEGIN_DECLS

#define DYNA_TICKS_PER_MS INT64_C(10000)
#define DYNA_TICKS_PER_SECOND INT64_C(10000000)
#define DYNA_TICKS_PER_MINUTE (60 * DYNA_TICKS_PER_SECOND)
#define DYNA_TICKS_PER_HOUR (60 * DYNA_TICKS_PER_MINUTE)
#define DYNA_TICKS_PER_DAY (24 * DYNA_TICKS_PER_HOUR)

/* Holds the text of any of the four types, and its NUL. */
enum { DYNA_TIME_TEXT_SIZE = 40 };

/* An instant: `ticks` since 1970-01-01T00:00:00Z. The offset says where it was seen, and does not change
 * it; only the offset converter stores that. */
typedef struct {
    DYNA_GUARDED(int64_t ticks, 8);
    int16_t offset_minutes;
    bool set;
} dyna_timestamp_t;

/* A day of the calendar: `days` since 1970-01-01. */
typedef struct {
    DYNA_GUARDED(int32_t days, 8);
    bool set;
} dyna_date_t;

/* A time of day: `ticks` since midnight. */
typedef struct {
    DYNA_GUARDED(int64_t ticks, 8);
    bool set;
} dyna_time_t;

/* A signed length of time. Zeroed is a value. */
typedef struct {
    DYNA_GUARDED(int64_t ticks, 8);
} dyna_duration_t;

/* Timestamps. What is finer than the target is cut, toward the past. */

DYNA_API dyna_timestamp_t dyna_timestamp_now(void);
/* A date and time in UTC, counted as people do: dyna_timestamp(2026, 10, 31, 12, 0, 0). */
DYNA_API dyna_timestamp_t dyna_timestamp(int year, int month, int day, int hour, int minute, int second);
DYNA_API dyna_timestamp_t dyna_timestamp_at(dyna_date_t date, dyna_time_t utc);
DYNA_API dyna_timestamp_t dyna_timestamp_from_ticks(int64_t ticks);
DYNA_API dyna_timestamp_t dyna_timestamp_from_unix_ms(int64_t ms);
DYNA_API dyna_timestamp_t dyna_timestamp_from_time_t(time_t seconds);
DYNA_API dyna_timestamp_t dyna_timestamp_from_timespec(struct timespec time);
/* `utc` as gmtime fills it. Members out of their range are not normalized. */
DYNA_API dyna_timestamp_t dyna_timestamp_from_tm(const struct tm *utc);

/* The same instant, seen at an offset of at most 14 hours east (positive) or west of UTC. */
DYNA_API dyna_timestamp_t dyna_timestamp_with_offset(dyna_timestamp_t at, int offset_minutes);
DYNA_API dyna_timestamp_t dyna_timestamp_add(dyna_timestamp_t at, dyna_duration_t duration);

/* The date and the time of day in UTC. */
DYNA_API dyna_date_t dyna_timestamp_date(dyna_timestamp_t at);
DYNA_API dyna_time_t dyna_timestamp_time(dyna_timestamp_t at);

/* These take a timestamp that is set; an unset one counts as the start of 1970. */
DYNA_API int64_t dyna_timestamp_to_unix_ms(dyna_timestamp_t at);
DYNA_API time_t dyna_timestamp_to_time_t(dyna_timestamp_t at);
DYNA_API struct timespec dyna_timestamp_to_timespec(dyna_timestamp_t at);
DYNA_API struct tm dyna_timestamp_to_tm(dyna_timestamp_t at); /* in UTC */
DYNA_API dyna_duration_t dyna_timestamp_since(dyna_timestamp_t at, dyna_timestamp_t earlier);

/* Dates and times of day. */

DYNA_API dyna_date_t dyna_date(int year, int month, int day);
DYNA_API dyna_date_t dyna_date_from_days(int64_t days);
DYNA_API dyna_date_t dyna_date_add_days(dyna_date_t date, int32_t days);
/* Its midnight; that of 1970-01-01 if it is unset. */
DYNA_API struct tm dyna_date_to_tm(dyna_date_t date);

DYNA_API dyna_time_t dyna_time(int hour, int minute, int second);
DYNA_API dyna_time_t dyna_time_from_ticks(int64_t ticks);

/* Durations. One beyond about 29,000 years becomes the longest there is. */

DYNA_API dyna_duration_t dyna_duration_from_ticks(int64_t ticks);
DYNA_API dyna_duration_t dyna_duration_from_ms(int64_t ms);
DYNA_API dyna_duration_t dyna_duration_from_seconds(int64_t seconds);
DYNA_API dyna_duration_t dyna_duration_from_days(int64_t days);
DYNA_API dyna_duration_t dyna_duration_from_timespec(struct timespec time);
/* Cut toward zero. */
static inline int64_t dyna_duration_to_ms(dyna_duration_t duration) {
    return duration.ticks / DYNA_TICKS_PER_MS;
}
DYNA_API struct timespec dyna_duration_to_timespec(dyna_duration_t duration);

/* Order: negative, zero or positive. Unset comes first, and offsets play no part. */

DYNA_API int dyna_timestamp_compare(dyna_timestamp_t a, dyna_timestamp_t b);
DYNA_API int dyna_date_compare(dyna_date_t a, dyna_date_t b);
DYNA_API int dyna_time_compare(dyna_time_t a, dyna_time_t b);
DYNA_API int dyna_duration_compare(dyna_duration_t a, dyna_duration_t b);

/* The stored text, written to `buffer`; empty for an unset value.
 *     timestamp  2026-10-31T12:00:00.0000000Z   with its offset  2026-10-31T14:00:00.0000000+02:00
 *     date       2026-10-31      time  12:00:00.0000000      duration  1.02:03:04.5000000 */

DYNA_API dyna_str_t dyna_timestamp_format(dyna_timestamp_t at, char buffer[DYNA_TIME_TEXT_SIZE]);
DYNA_API dyna_str_t dyna_timestamp_format_offset(dyna_timestamp_t at, char buffer[DYNA_TIME_TEXT_SIZE]);
DYNA_API dyna_str_t dyna_date_format(dyna_date_t date, char buffer[DYNA_TIME_TEXT_SIZE]);
DYNA_API dyna_str_t dyna_time_format(dyna_time_t time, char buffer[DYNA_TIME_TEXT_SIZE]);
DYNA_API dyna_str_t dyna_duration_format(dyna_duration_t duration, char buffer[DYNA_TIME_TEXT_SIZE]);

/* Read those forms, with a fraction of any length (cut to seven digits) or none. A timestamp needs its Z or
 * offset. Anything else is DYNA_E_INVALID_ARGUMENT, and `out` is unchanged. */

DYNA_API DYNA_MUST_USE dyna_code_t dyna_timestamp_parse(dyna_timestamp_t *out, dyna_str_t text);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_date_parse(dyna_date_t *out, dyna_str_t text);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_time_parse(dyna_time_t *out, dyna_str_t text);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_duration_parse(dyna_duration_t *out, dyna_str_t text);

DYNA_END_DECLS
