/* A growing byte buffer. A failed allocation sticks, so a writer checks once, at its end. */
#pragma once

#include "core/fault.h"
#include "core/pool.h"

/* Zeroed is empty. Set `pool` first to draw from one. */
typedef struct {
    char *data;
    size_t len, capacity;
    dyna_pool_t *pool;
    bool failed;
} dyna_buf_t;

char *dyna_buf_grow(dyna_buf_t *buf, size_t extra);

/* Room for `extra` more bytes, or NULL. The caller writes there and adds to `len`. */
static inline char *dyna_buf_reserve(dyna_buf_t *buf, size_t extra) {
    return extra < buf->capacity - buf->len ? buf->data + buf->len : dyna_buf_grow(buf, extra);
}

static inline void dyna_buf_add(dyna_buf_t *buf, const void *data, size_t len) {
    char *at = dyna_buf_reserve(buf, len);
    if (!at || !len) return;
    memcpy(at, data, len);
    buf->len += len;
}

#define DYNA_BUF_LITERAL(buf, text) dyna_buf_add(buf, "" text, sizeof(text) - 1)

static inline void dyna_buf_str(dyna_buf_t *buf, dyna_str_t text) { dyna_buf_add(buf, text.ptr, text.len); }
static inline void dyna_buf_cstr(dyna_buf_t *buf, const char *text) { dyna_buf_add(buf, text, strlen(text)); }
static inline void dyna_buf_char(dyna_buf_t *buf, char c) { dyna_buf_add(buf, &c, 1); }

/* Decimal digits. */
void dyna_buf_uint(dyna_buf_t *buf, uint64_t number);
void dyna_buf_int(dyna_buf_t *buf, int64_t number);

void dyna_buf_printf(dyna_buf_t *buf, const char *format, ...) DYNA_PRINTF(2, 3);

/* DYNA_OK, or DYNA_E_NO_MEMORY with the last error set if anything was lost. */
static inline dyna_code_t dyna_buf_check(const dyna_buf_t *buf) {
    return buf->failed ? dyna_fail_no_memory() : DYNA_OK;
}

/* The contents, NUL-terminated, valid until the next change. */
static inline dyna_str_t dyna_buf_view(dyna_buf_t *buf) {
    if (!buf->data) return dyna_sn("", 0);
    buf->data[buf->len] = '\0';
    return dyna_sn(buf->data, buf->len);
}

/* Copies `text` to `*room`, which has a byte more for the NUL, and moves that on. Unset text stays unset. */
static inline dyna_str_t dyna_place_text(char **room, dyna_str_t text) {
    if (!text.ptr) return text;
    text.ptr = memcpy(*room, text.ptr, text.len);
    (*room)[text.len] = '\0';
    *room += text.len + 1;
    return text;
}

/* Frees the memory and leaves the buffer empty, on the same pool. */
void dyna_buf_free(dyna_buf_t *buf);
