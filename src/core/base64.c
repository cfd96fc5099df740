/* Base64 by table lookups, with one check for the whole of a text. */
#include "core/base64.h"

#include "core/visibility.h"

#define TIMES_4(entry, x, y, n)                                                                              \
    entry(x, y, n), entry(x, y, (n) + 1), entry(x, y, (n) + 2), entry(x, y, (n) + 3)
#define TIMES_16(entry, x, y, n)                                                                             \
    TIMES_4(entry, x, y, n), TIMES_4(entry, x, y, (n) + 4), TIMES_4(entry, x, y, (n) + 8),                   \
        TIMES_4(entry, x, y, (n) + 12)
#define TIMES_64(entry, x, y, n)                                                                             \
    TIMES_16(entry, x, y, n), TIMES_16(entry, x, y, (n) + 16), TIMES_16(entry, x, y, (n) + 32),              \
        TIMES_16(entry, x, y, (n) + 48)
#define TIMES_256(entry, x, y)                                                                               \
    TIMES_64(entry, x, y, 0), TIMES_64(entry, x, y, 64), TIMES_64(entry, x, y, 128),                         \
        TIMES_64(entry, x, y, 192)

/* The value of character c, or -1, where `plus` and `slash` stand for 62 and 63. */
#define VALUE(plus, slash, c)                                                                                \
    (int8_t)((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'                                                          \
             : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26                                                     \
             : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52                                                     \
             : (c) == (plus)            ? 62                                                                 \
             : (c) == (slash)           ? 63                                                                 \
                                        : -1)

static const int8_t values[2][256] = {{TIMES_256(VALUE, '+', '/')}, {TIMES_256(VALUE, '-', '_')}};

static const char characters[2][65] = {
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
};

/* From this size on, a table of character pairs pays for its making. */
enum { PAIRS = 64 * 64, BULK_SIZE = 4 * PAIRS };

static void write_group(char *out, const uint8_t *in, const char *table) {
    uint32_t bits = (uint32_t)in[0] << 16 | (uint32_t)in[1] << 8 | in[2];
    out[0] = table[bits >> 18];
    out[1] = table[bits >> 12 & 63];
    out[2] = table[bits >> 6 & 63];
    out[3] = table[bits & 63];
}

/* Encodes six bytes a step while eight can be read, and returns how many it took. */
static size_t encode_bulk(char *out, dyna_bytes_t data, const char *table) {
    char pairs[PAIRS][2];
    for (size_t i = 0; i < PAIRS; i++) {
        pairs[i][0] = table[i >> 6];
        pairs[i][1] = table[i & 63];
    }
    size_t done = 0;
    for (; done + 8 <= data.len; done += 6, out += 8) {
        uint64_t bits;
        memcpy(&bits, data.ptr + done, sizeof bits);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
        bits = __builtin_bswap64(bits);
#endif
        memcpy(out, pairs[bits >> 52], 2);
        memcpy(out + 2, pairs[bits >> 40 & (PAIRS - 1)], 2);
        memcpy(out + 4, pairs[bits >> 28 & (PAIRS - 1)], 2);
        memcpy(out + 6, pairs[bits >> 16 & (PAIRS - 1)], 2);
    }
    return done;
}

size_t dyna_base64_encode(char *out, dyna_bytes_t data, dyna_base64_t alphabet) {
    const char *table = characters[alphabet];
    size_t done = data.len >= BULK_SIZE ? encode_bulk(out, data, table) : 0;
    size_t len = done / 3 * 4;
    for (; done + 3 <= data.len; done += 3, len += 4) write_group(out + len, data.ptr + done, table);
    size_t rest = data.len - done;
    if (!rest) return len;
    const uint8_t last[3] = {data.ptr[done], rest == 2 ? data.ptr[done + 1] : 0, 0};
    write_group(out + len, last, table);
    if (alphabet == DYNA_BASE64_URL) return len + rest + 1;
    memset(out + len + rest + 1, '=', 3 - rest);
    return len + 4;
}

DYNA_SHARED_WITH_FAKE void dyna_buf_base64(dyna_buf_t *buf, dyna_bytes_t data, dyna_base64_t alphabet) {
    char *at = dyna_buf_reserve(buf, dyna_base64_text_size(data.len));
    if (at) buf->len += dyna_base64_encode(at, data, alphabet);
}

/* The 24 bits of four characters; higher bits are set if one of them is not in the alphabet. */
static inline uint32_t read_group(uint8_t *out, const uint8_t *in, const int8_t *table) {
    uint32_t bits = (uint32_t)table[in[0]] << 18 | (uint32_t)table[in[1]] << 12 |
                    (uint32_t)table[in[2]] << 6 | (uint32_t)table[in[3]];
    out[0] = (uint8_t)(bits >> 16);
    out[1] = (uint8_t)(bits >> 8);
    out[2] = (uint8_t)bits;
    return bits;
}

DYNA_SHARED_WITH_FAKE bool dyna_base64_decode(uint8_t *out, size_t *size, dyna_str_t text,
                                              dyna_base64_t alphabet) {
    const uint8_t *in = (const uint8_t *)text.ptr;
    size_t len = text.len;
    if (alphabet == DYNA_BASE64_STANDARD) {
        if (len % 4) return false;
        while (len && text.len - len < 2 && in[len - 1] == '=') len--;
    }
    size_t groups = len / 4;
    size_t rest = len % 4;
    uint32_t seen = 0;
    for (size_t i = 0; i < groups; i++) seen |= read_group(out + 3 * i, in + 4 * i, values[alphabet]);
    if (seen >> 24 || rest == 1) return false;
    if (rest) {
        uint8_t last[4] = {'A', 'A', 'A', 'A'};
        uint8_t bytes[3];
        memcpy(last, in + 4 * groups, rest);
        if (read_group(bytes, last, values[alphabet]) >> 24 || bytes[rest - 1]) return false;
        memcpy(out + 3 * groups, bytes, rest - 1);
    }
    *size = 3 * groups + (rest ? rest - 1 : 0);
    return true;
}
