/* Copying text sixteen bytes at a time while finding out whether JSON can hold it as it is. */
#pragma once

#include <dynaloop/str.h>

typedef uint8_t dyna_block_t __attribute__((vector_size(16)));
typedef uint64_t dyna_halves_t __attribute__((vector_size(16)));

typedef struct {
    bool escapes, beyond_ascii;
} dyna_escape_scan_t;

static inline dyna_block_t dyna_block_escapes(dyna_block_t block) {
    return (dyna_block_t)((block < 0x20) | (block == '"') | (block == '\\'));
}

static inline uint64_t dyna_block_fold(dyna_block_t block) {
    return ((dyna_halves_t)block)[0] | ((dyna_halves_t)block)[1];
}

/* Copies 1 to 15 bytes by two moves that may overlap, and returns a block of those bytes alone. */
static inline __attribute__((always_inline)) dyna_block_t dyna_copy_short(char *out, const char *in,
                                                                          size_t len) {
    if (len >= 8) {
        uint64_t first = 0, last = 0;
        memcpy(&first, in, 8);
        memcpy(&last, in + len - 8, 8);
        memcpy(out, &first, 8);
        memcpy(out + len - 8, &last, 8);
        return (dyna_block_t)(dyna_halves_t){first, last};
    }
    uint32_t first = 0, last = 0;
    if (len >= 4) {
        memcpy(&first, in, 4);
        memcpy(&last, in + len - 4, 4);
        memcpy(out, &first, 4);
        memcpy(out + len - 4, &last, 4);
    } else {
        first = (uint8_t)(out[0] = in[0]) * 0x01010101U;
        last = (uint8_t)(out[len / 2] = in[len / 2]) * 0x0101U;
        last |= (uint8_t)(out[len - 1] = in[len - 1]) * 0x01010000U;
    }
    uint64_t both = (uint64_t)last << 32 | first;
    return (dyna_block_t)(dyna_halves_t){both, both};
}

/* Copies in the hope that nothing needs an escape, and tells whether that held. `out` may be the text. */
static inline __attribute__((always_inline)) dyna_escape_scan_t dyna_copy_and_scan(char *out,
                                                                                   dyna_str_t text) {
    dyna_block_t all = {0}, special = {0};
    if (text.len >= sizeof all) {
        for (size_t next = 0; next < text.len; next += sizeof all) {
            size_t at = next + sizeof all <= text.len ? next : text.len - sizeof all;
            dyna_block_t block;
            memcpy(&block, text.ptr + at, sizeof block);
            memcpy(out + at, &block, sizeof block);
            all |= block;
            special |= dyna_block_escapes(block);
        }
    } else if (text.len) {
        all = dyna_copy_short(out, text.ptr, text.len);
        special = dyna_block_escapes(all);
    }
    return (dyna_escape_scan_t){dyna_block_fold(special) != 0,
                                (dyna_block_fold(all) & 0x8080808080808080U) != 0};
}
