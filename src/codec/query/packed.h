/* Byte strings in a row, each after its length: the form of bindings, positions and the keys in them. */
#pragma once

#include "core/buf.h"

/* A length takes seven bits a byte, lowest first. */
enum { DYNA_PACKED_LENGTH_MAX = 5 };

/* Writes `part` at `at`, which has room for it and its length, and returns the end. */
static inline char *dyna_pack_at(char *at, dyna_str_t part) {
    size_t rest = part.len;
    for (; rest > 0x7f; rest >>= 7) *at++ = (char)(0x80 | (rest & 0x7f));
    *at++ = (char)rest;
    if (part.len) memcpy(at, part.ptr, part.len);
    return at + part.len;
}

static inline void dyna_pack(dyna_buf_t *packed, dyna_str_t part) {
    char *at = dyna_buf_reserve(packed, DYNA_PACKED_LENGTH_MAX + part.len);
    if (at) packed->len += (size_t)(dyna_pack_at(at, part) - at);
}

/* Takes the first part off `packed`. False at the end, or if the length is wrong. */
static inline bool dyna_unpack(dyna_str_t *packed, dyna_str_t *part) {
    uint64_t len = 0;
    for (size_t i = 0; i < packed->len && i < DYNA_PACKED_LENGTH_MAX; i++) {
        uint8_t byte = (uint8_t)packed->ptr[i];
        len |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte & 0x80) continue;
        size_t left = packed->len - i - 1;
        if (len > left) return false;
        *part = dyna_sn(packed->ptr + i + 1, (size_t)len);
        *packed = dyna_sn(part->ptr + len, left - (size_t)len);
        return true;
    }
    return false;
}
