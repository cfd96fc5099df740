/* The text of times and UUIDs, for hot paths: fixed buffers and no last error. A writer needs
 * DYNA_TIME_TEXT_SIZE bytes, returns the length of its text, or 0 for a value that is unset or out of
 * range, and adds no NUL. A reader leaves `out` alone unless it succeeds. */
#pragma once

#include <dynaloop/uuid.h>

/* How much of a timestamp is written: each is the length of its text. */
typedef enum {
    DYNA_PRECISION_YEAR = 4,
    DYNA_PRECISION_MONTH = 7,
    DYNA_PRECISION_DAY = 10,
    DYNA_PRECISION_HOUR = 13,
    DYNA_PRECISION_MINUTE = 16,
    DYNA_PRECISION_SECOND = 20,
    DYNA_PRECISION_MS = 24,
    DYNA_PRECISION_US = 27,
    DYNA_PRECISION_TICKS = 28
} dyna_precision_t;

/* In UTC, cut and never rounded. */
size_t dyna_timestamp_write(char *out, const dyna_timestamp_t *at, dyna_precision_t precision);
size_t dyna_timestamp_write_offset(char *out, const dyna_timestamp_t *at);
size_t dyna_date_write(char *out, const dyna_date_t *date);
size_t dyna_time_write(char *out, const dyna_time_t *time);
size_t dyna_duration_write(char *out, const dyna_duration_t *duration);
size_t dyna_uuid_write(char *out, const dyna_uuid_t *id);

/* Keeps the text's offset in `offset_minutes`; a caller that drops it sets that to 0. */
bool dyna_timestamp_read(dyna_timestamp_t *out, dyna_str_t text);
bool dyna_date_read(dyna_date_t *out, dyna_str_t text);
bool dyna_time_read(dyna_time_t *out, dyna_str_t text);
bool dyna_duration_read(dyna_duration_t *out, dyna_str_t text);
bool dyna_uuid_read(dyna_uuid_t *out, dyna_str_t text);
