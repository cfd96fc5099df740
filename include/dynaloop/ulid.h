/* ULIDs: ids of 26 characters that sort by the millisecond in which they were made. Plain values; all
 * functions are safe on any thread. */
#pragma once

#include <dynaloop/time.h>

DYNA_BEGIN_DECLS

/* Holds the text of a ULID, and its NUL. */
enum { DYNA_ULID_TEXT_SIZE = 27 };

/* Six bytes of milliseconds since 1970, the highest first, and ten random ones. A write refuses a required
 * field that was left zeroed. */
typedef struct {
    DYNA_GUARDED(uint8_t bytes[16], 16);
} dyna_ulid_t;

/* Negative, zero or positive, in the order of their text. */
static inline int dyna_ulid_compare(dyna_ulid_t a, dyna_ulid_t b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes);
}

static inline bool dyna_ulid_equal(dyna_ulid_t a, dyna_ulid_t b) { return dyna_ulid_compare(a, b) == 0; }

/* A new ULID for now, or for `at`. Those of one millisecond are in random order. An instant that is unset or
 * before 1970 is DYNA_E_RANGE, here and in the bounds below. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_ulid_now(dyna_ulid_t *out);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_ulid_at(dyna_ulid_t *out, dyna_timestamp_t at);

/* The lowest and the highest ULID of the millisecond of `at`: the ends of a time range over ids. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_ulid_min(dyna_ulid_t *out, dyna_timestamp_t at);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_ulid_max(dyna_ulid_t *out, dyna_timestamp_t at);

/* Its millisecond; unset if that lies beyond the year 9999. */
DYNA_API dyna_timestamp_t dyna_ulid_timestamp(dyna_ulid_t id);

/* Writes the stored text, such as 01ARZ3NDEKTSV4RRFFQ69G5FAV, and returns a view of it. */
DYNA_API dyna_str_t dyna_ulid_format(dyna_ulid_t id, char buffer[DYNA_ULID_TEXT_SIZE]);

/* Reads that form in either letter case. Anything else is DYNA_E_INVALID_ARGUMENT, and `out` is unchanged. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_ulid_parse(dyna_ulid_t *out, dyna_str_t text);

DYNA_END_DECLS
