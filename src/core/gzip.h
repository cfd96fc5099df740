/* Whole bodies to and from gzip, with libdeflate. */
#pragma once

#include "core/buf.h"

/* Keeps libdeflate's working memory between bodies. Zeroed is ready. One thread at a time. */
typedef struct {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
} dyna_gzip_t;

void dyna_gzip_free(dyna_gzip_t *gzip);

/* No JSON begins as gzip does. */
static inline bool dyna_is_gzip(dyna_str_t body) { return body.len && body.ptr[0] == '\x1f'; }

/* Fills the empty `packed`. False, and `packed` stays empty, if the body would not shrink or memory ran out.
 */
bool dyna_gzip_compress(dyna_gzip_t *gzip, dyna_str_t body, dyna_buf_t *packed);

/* Fills the empty `plain`, and leaves `padding` bytes of room after it. Fails with DYNA_E_INVALID_ARGUMENT if
 * the body is damaged, DYNA_E_RANGE if it holds more than `max_size` bytes, or DYNA_E_NO_MEMORY. It does not
 * word the first two in the last error. */
dyna_code_t dyna_gzip_inflate(dyna_gzip_t *gzip, dyna_str_t body, size_t max_size, size_t padding,
                              dyna_buf_t *plain);
