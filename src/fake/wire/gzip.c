/* Inflates requests and deflates replies as the service does. */
#include "fake/wire/gzip.h"

#include "core/ascii.h"
#include "core/gzip.h"

enum { SMALLEST_COMPRESSED = 4096 };

dyna_code_t dyna_fake_inflate(dyna_str_t body, dyna_buf_t *plain) {
    dyna_gzip_t gzip = {0};
    dyna_buf_free(plain);
    dyna_code_t code = dyna_gzip_inflate(&gzip, body, DYNA_FAKE_MAX_BODY, 0, plain);
    dyna_gzip_free(&gzip);
    return code == DYNA_E_RANGE ? DYNA_E_SERVICE : code;
}

bool dyna_fake_deflate(dyna_buf_t *body) {
    dyna_gzip_t gzip = {0};
    dyna_buf_t packed = {.pool = body->pool};
    bool shrunk = body->len >= SMALLEST_COMPRESSED && dyna_gzip_compress(&gzip, dyna_buf_view(body), &packed);
    dyna_gzip_free(&gzip);
    if (!shrunk) return false;
    dyna_buf_free(body);
    *body = packed;
    return true;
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
