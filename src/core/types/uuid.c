/* Making UUIDs, and their text. */
#include "core/fault.h"
#include "core/random.h"
#include "core/types/id_time.h"
#include "core/types/time_text.h"

enum { TEXT_LEN = DYNA_UUID_TEXT_SIZE - 1 };

/* Where each byte's two digits stand in the text. */
static const uint8_t positions[16] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};

static dyna_uuid_t with_version(dyna_uuid_t id, unsigned version) {
    id.bytes[6] = (uint8_t)(version << 4 | (id.bytes[6] & 0x0fU));
    id.bytes[8] = (uint8_t)(0x80U | (id.bytes[8] & 0x3fU));
    return id;
}

dyna_code_t dyna_uuid_v4(dyna_uuid_t *out) {
    dyna_uuid_t id;
    DYNA_TRY(dyna_random_bytes(id.bytes, sizeof id.bytes));
    *out = with_version(id, 4);
    return DYNA_OK;
}

static dyna_code_t version_7(dyna_uuid_t *out, dyna_timestamp_t at, dyna_uuid_t rest) {
    DYNA_TRY(dyna_id_time_write(rest.bytes, at, "version 7 UUID"));
    *out = with_version(rest, 7);
    return DYNA_OK;
}

dyna_code_t dyna_uuid_v7(dyna_uuid_t *out) { return dyna_uuid_v7_at(out, dyna_timestamp_now()); }

dyna_code_t dyna_uuid_v7_at(dyna_uuid_t *out, dyna_timestamp_t at) {
    dyna_uuid_t random;
    DYNA_TRY(dyna_uuid_v4(&random));
    return version_7(out, at, random);
}

dyna_code_t dyna_uuid_v7_min(dyna_uuid_t *out, dyna_timestamp_t at) {
    return version_7(out, at, (dyna_uuid_t){0});
}

dyna_code_t dyna_uuid_v7_max(dyna_uuid_t *out, dyna_timestamp_t at) {
    dyna_uuid_t ones;
    memset(ones.bytes, 0xff, sizeof ones.bytes);
    return version_7(out, at, ones);
}

dyna_timestamp_t dyna_uuid_timestamp(dyna_uuid_t id) {
    if (dyna_uuid_version(id) != 7) return (dyna_timestamp_t){0};
    return dyna_id_time_read(id.bytes);
}

size_t dyna_uuid_write(char *out, const dyna_uuid_t *id) {
    static const char digits[] = "0123456789abcdef";
    out[8] = out[13] = out[18] = out[23] = '-';
    for (size_t i = 0; i < sizeof id->bytes; i++) {
        out[positions[i]] = digits[id->bytes[i] >> 4];
        out[positions[i] + 1] = digits[id->bytes[i] & 0x0f];
    }
    return TEXT_LEN;
}

/* Turns two groups of four hexadecimal digits into four bytes, all eight digits at once. */
static inline bool read_groups(uint8_t *out, const char *first, const char *second) {
    const uint64_t ones = 0x0101010101010101U, tops = 0x80 * ones;
    uint32_t halves[2];
    uint64_t word;
    memcpy(&halves[0], first, 4);
    memcpy(&halves[1], second, 4);
    memcpy(&word, halves, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    /* Adding 0x80 - n to an ASCII byte sets its top bit if the byte is at least n. */
    uint64_t small = word | 0x20 * ones;
    uint64_t digits = (word + (0x80 - '0') * ones) & ~(word + (0x7f - '9') * ones);
    uint64_t letters = (small + (0x80 - 'a') * ones) & ~(small + (0x7f - 'f') * ones) & tops;
    uint64_t values = (word & 0x0f * ones) + (letters >> 7) * 9;
    uint64_t pairs = values << 4 | values >> 8;
    for (unsigned i = 0; i < 4; i++) out[i] = (uint8_t)(pairs >> 16 * i);
    return ((digits | letters) & ~word & tops) == tops;
}

bool dyna_uuid_read(dyna_uuid_t *out, dyna_str_t text) {
    const char *at = text.ptr;
    if (text.len != TEXT_LEN || at[8] != '-' || at[13] != '-' || at[18] != '-' || at[23] != '-') return false;
    dyna_uuid_t id;
    if (!read_groups(id.bytes, at, at + 4) || !read_groups(id.bytes + 4, at + 9, at + 14) ||
        !read_groups(id.bytes + 8, at + 19, at + 24) || !read_groups(id.bytes + 12, at + 28, at + 32))
        return false;
    *out = id;
    return true;
}

dyna_str_t dyna_uuid_format(dyna_uuid_t id, char buffer[DYNA_UUID_TEXT_SIZE]) {
    buffer[TEXT_LEN] = '\0';
    return dyna_sn(buffer, dyna_uuid_write(buffer, &id));
}

dyna_code_t dyna_uuid_parse(dyna_uuid_t *out, dyna_str_t text) {
    if (dyna_uuid_read(out, text)) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                     "the text is not a UUID of 32 hexadecimal digits and 4 hyphens");
}
