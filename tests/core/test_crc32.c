/* The checksum of replies, which is computed in another way for long ones. */
#include "core/crc32.h"
#include "support/test.h"

static uint32_t bit_by_bit(dyna_str_t bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.len; i++) {
        crc ^= (uint8_t)bytes.ptr[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

TEST(it_has_the_check_value_of_gzips_crc) { REQUIRE(dyna_crc32(dyna_s("123456789")) == 0xcbf43926); }

TEST(it_agrees_with_the_definition_at_every_length_and_alignment) {
    static char bytes[2000];
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (char)((state = state * 1664525 + 1013904223) >> 24);
    /* Each ends with the array, so that a read past it is noticed. */
    for (size_t len = 0; len <= sizeof bytes; len++) {
        dyna_str_t part = dyna_sn(bytes + sizeof bytes - len, len);
        REQUIRE(dyna_crc32(part) == bit_by_bit(part));
    }
}
