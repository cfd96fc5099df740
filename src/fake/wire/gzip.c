/* Inflates requests and deflates replies with libdeflate. */
#include "fake/wire/gzip.h"

#include "core/ascii.h"

#include <libdeflate.h>

enum { SMALLEST_COMPRESSED = 4096, FASTEST_LEVEL = 1, FIRST_GUESS = 64 << 10 };

/* A gzip body is one or more members. The room for each is doubled until it fits, since the size that a
 * member states about itself can be wrong. */
static dyna_code_t inflate_members(struct libdeflate_decompressor *decompressor, dyna_str_t rest,
                                   dyna_buf_t *plain) {
    size_t room = FIRST_GUESS;
    do {
        size_t left = DYNA_FAKE_MAX_BODY - plain->len, used = 0, made = 0;
        if (room > left) room = left;
        char *out = dyna_buf_reserve(plain, room);
        if (!out) return DYNA_E_NO_MEMORY;
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(decompressor, rest.ptr, rest.len, out, room, &used, &made);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            if (room == left) return DYNA_E_SERVICE;
            room *= 2;
            continue;
        }
        if (result != LIBDEFLATE_SUCCESS) return DYNA_E_INVALID_ARGUMENT;
        plain->len += made;
        rest = dyna_sn(rest.ptr + used, rest.len - used);
    } while (rest.len);
    return DYNA_OK;
}

dyna_code_t dyna_fake_inflate(dyna_str_t body, dyna_buf_t *plain) {
    dyna_buf_free(plain);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor) return DYNA_E_NO_MEMORY;
    dyna_code_t code = inflate_members(decompressor, body, plain);
    libdeflate_free_decompressor(decompressor);
    return code;
}

bool dyna_fake_deflate(dyna_buf_t *body) {
    if (body->len < SMALLEST_COMPRESSED) return false;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    dyna_buf_t packed = {.pool = body->pool};
    char *out = compressor ? dyna_buf_reserve(&packed, body->len) : NULL;
    size_t size = out ? libdeflate_gzip_compress(compressor, body->data, body->len, out, body->len) : 0;
    if (size) {
        memcpy(body->data, out, size);
        body->len = size;
    }
    dyna_buf_free(&packed);
    libdeflate_free_compressor(compressor);
    return size > 0;
}

bool dyna_fake_accepts_gzip(dyna_str_t codings) {
    while (codings.ptr) {
        dyna_str_t weight = dyna_ascii_split(&codings, ','),
                   name = dyna_ascii_trim(dyna_ascii_split(&weight, ';'));
        if (!dyna_ascii_equal(name, dyna_s("gzip"))) continue;
        /* Only a weight of zero, such as q=0.0, forbids it. */
        for (size_t i = 0; i < weight.len; i++)
            if (weight.ptr[i] >= '1' && weight.ptr[i] <= '9') return true;
        return !weight.len;
    }
    return false;
}
