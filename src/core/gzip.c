/* Compresses a body at the fastest level, and inflates one within a bound. */
#include "core/gzip.h"

#include "core/visibility.h"

#include <libdeflate.h>

enum { FASTEST_LEVEL = 1, LEAST_ROOM = 4096, TRAILER_SIZE = 4 };

DYNA_SHARED_WITH_FAKE void dyna_gzip_free(dyna_gzip_t *gzip) {
    libdeflate_free_compressor(gzip->compressor);
    libdeflate_free_decompressor(gzip->decompressor);
    *gzip = (dyna_gzip_t){0};
}

DYNA_SHARED_WITH_FAKE bool dyna_gzip_compress(dyna_gzip_t *gzip, dyna_str_t body, dyna_buf_t *packed) {
    if (!gzip->compressor) gzip->compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    char *out = gzip->compressor ? dyna_buf_reserve(packed, body.len) : NULL;
    packed->len = out ? libdeflate_gzip_compress(gzip->compressor, body.ptr, body.len, out, body.len) : 0;
    if (!packed->len) dyna_buf_free(packed);
    return packed->len > 0;
}

/* The size that the last member states for itself. It is only a guess, as it may be wrong or not the only
 * one. */
static size_t stated_size(dyna_str_t body) {
    size_t size = 0;
    for (size_t i = 1; i <= TRAILER_SIZE && i <= body.len; i++)
        size = size << 8 | (uint8_t)body.ptr[body.len - i];
    return size > LEAST_ROOM ? size : LEAST_ROOM;
}

/* A body is one or more members. The room for each is doubled until it fits. */
DYNA_SHARED_WITH_FAKE dyna_code_t dyna_gzip_inflate(dyna_gzip_t *gzip, dyna_str_t body, size_t max_size,
                                                    size_t padding, dyna_buf_t *plain) {
    if (!gzip->decompressor) gzip->decompressor = libdeflate_alloc_decompressor();
    if (!gzip->decompressor) return dyna_fail_no_memory();
    size_t room = stated_size(body);
    do {
        size_t left = max_size - plain->len, used = 0, made = 0;
        if (room > left) room = left;
        char *out = dyna_buf_reserve(plain, room + padding);
        if (!out) return dyna_fail_no_memory();
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(gzip->decompressor, body.ptr, body.len, out, room, &used, &made);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            if (room == left) return DYNA_E_RANGE;
            room *= 2;
            continue;
        }
        if (result != LIBDEFLATE_SUCCESS) return DYNA_E_INVALID_ARGUMENT;
        plain->len += made;
        body = dyna_sn(body.ptr + used, body.len - used);
    } while (body.len);
    return DYNA_OK;
}
