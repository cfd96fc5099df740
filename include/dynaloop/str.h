/* Views of text and bytes. A view owns nothing; its functions are safe on any thread. */
#pragma once

#include <dynaloop/base.h>
#include <string.h>

/* UTF-8 text, which may hold NUL. `ptr == NULL` is unset, which differs from empty. Text that the library
 * hands out is also NUL-terminated. `len` is first so that `.name = "text"` draws a diagnostic. */
#if !defined(__cplusplus) || __cplusplus < 202002L
typedef struct {
    size_t len;
    const char *ptr;
} dyna_str_t;
#else
#include <dynaloop/cpp/str.hpp> /* the same members, and conversions to and from the strings of C++ */
#endif

DYNA_BEGIN_DECLS

/* Binary data. `ptr == NULL` is unset, which differs from empty. */
typedef struct {
    size_t len;
    const uint8_t *ptr;
} dyna_bytes_t;

/* A constant initializer for a dyna_str_t, from a string literal. */
#define DYNA_LITERAL(text)                                                                                   \
    { sizeof("" text) - 1, text }

/* A view of `len` bytes of text. */
static inline dyna_str_t dyna_sn(const char *text, size_t len) {
    dyna_str_t view = {len, text};
    return view;
}

/* A view of a C string; NULL gives the unset string. */
static inline dyna_str_t dyna_s(const char *text) { return dyna_sn(text, text ? strlen(text) : 0); }

/* A view of `len` bytes. */
static inline dyna_bytes_t dyna_bytes(const void *data, size_t len) {
    dyna_bytes_t view = {len, (const uint8_t *)data};
    return view;
}

/* Whether both hold the same bytes. Unset equals empty. */
static inline bool dyna_str_equal(dyna_str_t a, dyna_str_t b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

/* Negative, zero or positive, by unsigned bytes: the order of DynamoDB's keys. */
static inline int dyna_str_compare(dyna_str_t a, dyna_str_t b) {
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

DYNA_END_DECLS
