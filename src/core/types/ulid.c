/* Making ULIDs, and their text. */
#include "core/types/ulid.h"

#include "core/ascii.h"
#include "core/fault.h"
#include "core/random.h"
#include "core/types/id_time.h"
#include "core/types/wide.h"

enum { TEXT_LEN = DYNA_ULID_TEXT_SIZE - 1, DIGIT_BITS = 5 };

static dyna_code_t with_time(dyna_ulid_t *out, dyna_timestamp_t at, dyna_ulid_t rest) {
    DYNA_TRY(dyna_id_time_write(rest.bytes, at, "ULID"));
    *out = rest;
    return DYNA_OK;
}

dyna_code_t dyna_ulid_now(dyna_ulid_t *out) { return dyna_ulid_at(out, dyna_timestamp_now()); }

dyna_code_t dyna_ulid_at(dyna_ulid_t *out, dyna_timestamp_t at) {
    dyna_ulid_t random;
    DYNA_TRY(dyna_random_bytes(random.bytes, sizeof random.bytes));
    return with_time(out, at, random);
}

dyna_code_t dyna_ulid_min(dyna_ulid_t *out, dyna_timestamp_t at) {
    return with_time(out, at, (dyna_ulid_t){0});
}

dyna_code_t dyna_ulid_max(dyna_ulid_t *out, dyna_timestamp_t at) {
    dyna_ulid_t ones;
    memset(ones.bytes, 0xff, sizeof ones.bytes);
    return with_time(out, at, ones);
}

dyna_timestamp_t dyna_ulid_timestamp(dyna_ulid_t id) { return dyna_id_time_read(id.bytes); }

size_t dyna_ulid_write(char *out, const dyna_ulid_t *id) {
    dyna_wide_t number = 0;
    for (size_t i = 0; i < sizeof id->bytes; i++) number = number << 8 | id->bytes[i];
    for (size_t i = TEXT_LEN; i-- > 0; number >>= DIGIT_BITS) out[i] = DYNA_ULID_DIGITS[number & 31];
    return TEXT_LEN;
}

bool dyna_ulid_read(dyna_ulid_t *out, dyna_str_t text) {
    static const char digits[] = DYNA_ULID_DIGITS;
    /* The first digit has room for two bits more than a ULID has. */
    if (text.len != TEXT_LEN || text.ptr[0] > '7') return false;
    dyna_wide_t number = 0;
    for (size_t i = 0; i < TEXT_LEN; i++) {
        char c = text.ptr[i];
        const char *digit = memchr(digits, dyna_ascii_small(c) ? c - 'a' + 'A' : c, sizeof digits - 1);
        if (!digit) return false;
        number = number << DIGIT_BITS | (unsigned)(digit - digits);
    }
    for (size_t i = sizeof out->bytes; i-- > 0; number >>= 8) out->bytes[i] = (uint8_t)number;
    return true;
}

dyna_str_t dyna_ulid_format(dyna_ulid_t id, char buffer[DYNA_ULID_TEXT_SIZE]) {
    buffer[TEXT_LEN] = '\0';
    return dyna_sn(buffer, dyna_ulid_write(buffer, &id));
}

dyna_code_t dyna_ulid_parse(dyna_ulid_t *out, dyna_str_t text) {
    if (dyna_ulid_read(out, text)) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the text is not a ULID of 26 digits and letters");
}
