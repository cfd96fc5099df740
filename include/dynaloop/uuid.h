/* UUIDs of RFC 9562. Plain values; all functions are safe on any thread. */
#pragma once

#include <dynaloop/time.h>

DYNA_BEGIN_DECLS

/* Holds the text of a UUID, and its NUL. */
enum { DYNA_UUID_TEXT_SIZE = 37 };

/* The bytes in the order of the text, as in libuuid's uuid_t. Zeroed is the nil UUID, which a write refuses
 * in a required field unless it was read from there. */
typedef struct {
    DYNA_GUARDED(uint8_t bytes[16], 16);
} dyna_uuid_t;

static inline dyna_uuid_t dyna_uuid_from_bytes(const uint8_t bytes[16]) {
    dyna_uuid_t id;
    memcpy(id.bytes, bytes, sizeof id.bytes);
    return id;
}

/* Negative, zero or positive, in the order of their text. */
static inline int dyna_uuid_compare(dyna_uuid_t a, dyna_uuid_t b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes);
}

static inline bool dyna_uuid_equal(dyna_uuid_t a, dyna_uuid_t b) { return dyna_uuid_compare(a, b) == 0; }

static inline int dyna_uuid_version(dyna_uuid_t id) { return id.bytes[6] >> 4; }

/* A random UUID. Fails only if OpenSSL has no randomness. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_v4(dyna_uuid_t *out);

/* A UUID that sorts by the millisecond of now, or of `at`, and is random within it. An instant that is unset
 * or before 1970 is DYNA_E_RANGE, here and in the bounds below. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_v7(dyna_uuid_t *out);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_v7_at(dyna_uuid_t *out, dyna_timestamp_t at);

/* The lowest and the highest version 7 UUID of the millisecond of `at`: the ends of a time range over ids. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_v7_min(dyna_uuid_t *out, dyna_timestamp_t at);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_v7_max(dyna_uuid_t *out, dyna_timestamp_t at);

/* The millisecond of a version 7 UUID; unset for any other. */
DYNA_API dyna_timestamp_t dyna_uuid_timestamp(dyna_uuid_t id);

/* Writes the stored text, such as 0f8fad5b-d9cb-469f-a165-70867728950e, and returns a view of it. */
DYNA_API dyna_str_t dyna_uuid_format(dyna_uuid_t id, char buffer[DYNA_UUID_TEXT_SIZE]);

/* Reads that form in either letter case. Anything else is DYNA_E_INVALID_ARGUMENT, and `out` is unchanged. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_uuid_parse(dyna_uuid_t *out, dyna_str_t text);

DYNA_END_DECLS
