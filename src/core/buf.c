/* Grows a byte buffer, and appends text and numbers to it. */
#include "core/buf.h"

#include "core/types/number.h"
#include "core/visibility.h"

#include <stdio.h>

enum { FIRST_CAPACITY = 1024 };

/* There is always a byte beyond `len`, for dyna_buf_view's NUL. */
DYNA_SHARED_WITH_FAKE char *dyna_buf_grow(dyna_buf_t *buf, size_t extra) {
    size_t capacity = 0;
    size_t wanted = extra < SIZE_MAX / 2 ? buf->len + extra + 1 : extra;
    char *data = dyna_pool_take(buf->pool, wanted < FIRST_CAPACITY ? FIRST_CAPACITY : wanted, &capacity);
    if (!data) {
        buf->failed = true;
        return NULL;
    }
    if (buf->data) {
        memcpy(data, buf->data, buf->len);
        dyna_pool_give(buf->pool, buf->data, buf->capacity);
    }
    buf->data = data;
    buf->capacity = capacity;
    return data + buf->len;
}

DYNA_SHARED_WITH_FAKE void dyna_buf_uint(dyna_buf_t *buf, uint64_t number) {
    enum { MAX_DIGITS = 20 };
    char *at = dyna_buf_reserve(buf, MAX_DIGITS);
    if (!at) return;
    if (number >= 100) {
        buf->len += dyna_uint_write(at, number);
        return;
    }
    /* Most numbers here are those of placeholders and list elements, with one or two digits. */
    size_t last = number >= 10;
    at[0] = (char)('0' + number / 10);
    at[last] = (char)('0' + number % 10);
    buf->len += last + 1;
}

DYNA_SHARED_WITH_FAKE void dyna_buf_int(dyna_buf_t *buf, int64_t number) {
    if (number < 0) dyna_buf_char(buf, '-');
    dyna_buf_uint(buf, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

DYNA_SHARED_WITH_FAKE void dyna_buf_printf(dyna_buf_t *buf, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *at = dyna_buf_reserve(buf, len < 0 ? SIZE_MAX : (size_t)len);
    if (!at) return;
    va_start(arguments, format);
    vsnprintf(at, (size_t)len + 1, format, arguments);
    va_end(arguments);
    buf->len += (size_t)len;
}

DYNA_SHARED_WITH_FAKE void dyna_buf_free(dyna_buf_t *buf) {
    dyna_pool_give(buf->pool, buf->data, buf->capacity);
    *buf = (dyna_buf_t){.pool = buf->pool};
}
