/* libdeflate's CRC-32, with a faster start for long inputs where libdeflate is older than its own code for
 * AVX-512.
 *
 * The checksum is the remainder of a division of polynomials. Multiplying a block by the remainder of x^n and
 * adding it to the block n bits further on leaves that remainder as it was. So a long input can be folded
 * into one block, and libdeflate is given only that and the bytes after it. */
#include "core/crc32.h"

#include <libdeflate.h>

#if defined(__x86_64__) && LIBDEFLATE_VERSION_MAJOR == 1 && LIBDEFLATE_VERSION_MINOR < 20
#include <immintrin.h>

#define WITH_AVX512 __attribute__((target("avx512f,vpclmulqdq")))

/* Four blocks are under way at once, to hide the time that a multiplication takes. */
enum { BLOCK = 64, LANES = 4, STRIDE = LANES * BLOCK, SHORTEST_FOLDED = 4 * STRIDE };

/* `factors` moves each 16 bytes of `block` to their place in `onto`. For a distance of n bits it holds the
 * remainders of x^(n + 31) and x^(n - 33), with their bits reversed. */
WITH_AVX512 static inline __m512i fold(__m512i block, __m128i factors, __m512i onto) {
    enum { LOW_HALVES = 0x00, HIGH_HALVES = 0x11, XOR_OF_THREE = 0x96 };
    __m512i each = _mm512_broadcast_i32x4(factors);
    return _mm512_ternarylogic_epi32(_mm512_clmulepi64_epi128(block, each, LOW_HALVES),
                                     _mm512_clmulepi64_epi128(block, each, HIGH_HALVES), onto, XOR_OF_THREE);
}

WITH_AVX512 static uint32_t folded_crc32(dyna_str_t bytes) {
    const __m128i by_stride = _mm_set_epi64x(0xe95c1271, 0xce3371cb);
    const __m128i by_block = _mm_set_epi64x(0x1d9513d7, 0x8f352d95);
    const char *at = bytes.ptr, *end = at + bytes.len;
    __m512i lanes[LANES];
    for (size_t i = 0; i < LANES; i++, at += BLOCK) lanes[i] = _mm512_loadu_si512(at);
    /* The checksum begins by inverting the first 32 bits. */
    lanes[0] = _mm512_xor_si512(lanes[0], _mm512_maskz_set1_epi32(1, -1));
    while (end - at >= STRIDE)
        for (size_t i = 0; i < LANES; i++, at += BLOCK)
            lanes[i] = fold(lanes[i], by_stride, _mm512_loadu_si512(at));

    __m512i block = lanes[0];
    for (size_t i = 1; i < LANES; i++) block = fold(block, by_block, lanes[i]);
    for (; end - at >= BLOCK; at += BLOCK) block = fold(block, by_block, _mm512_loadu_si512(at));
    /* Going on from this value keeps libdeflate from inverting those bits again. */
    uint32_t crc = libdeflate_crc32(UINT32_MAX, &block, BLOCK);
    return libdeflate_crc32(crc, at, (size_t)(end - at));
}

uint32_t dyna_crc32(dyna_str_t bytes) {
    if (bytes.len >= SHORTEST_FOLDED && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("vpclmulqdq"))
        return folded_crc32(bytes);
    return libdeflate_crc32(0, bytes.ptr, bytes.len);
}
#else
uint32_t dyna_crc32(dyna_str_t bytes) { return libdeflate_crc32(0, bytes.ptr, bytes.len); }
#endif
