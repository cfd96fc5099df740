/* The texts that other clients write for timestamps, times and UUIDs. These readers are slower than those of
 * time_text.h and accept all that those do. Each leaves `out` alone unless it succeeds. */
#pragma once

#include <dynaloop/uuid.h>

/* No text that dyna_timestamp_read_any accepts is longer. */
enum { DYNA_MAX_FOREIGN_TIMESTAMP = 96 };

typedef enum {
    DYNA_TIMESTAMP_INVALID = 0,
    DYNA_TIMESTAMP_ZONED,
    DYNA_TIMESTAMP_ZONELESS /* well formed, but it names no instant; `out` is what it means in UTC */
} dyna_timestamp_match_t;

/* A date, T or a space, a time as for dyna_time_read_any, and a zone: Z, UTC, +01:00, +0100 or +01, which may
 * follow a space. Java's region, as in +01:00[Europe/Zurich], is passed over. */
dyna_timestamp_match_t dyna_timestamp_read_any(dyna_timestamp_t *out, dyna_str_t text);

/* Hours and minutes, with or without seconds, whose fraction may have any length. */
bool dyna_time_read_any(dyna_time_t *out, dyna_str_t text);

/* In either case, with or without hyphens. */
bool dyna_uuid_read_any(dyna_uuid_t *out, dyna_str_t text);
