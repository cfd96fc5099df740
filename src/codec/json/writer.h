/* Writing JSON into a buffer. Running out of memory sticks to the buffer: end with dyna_buf_check. */
#pragma once

#include "core/buf.h"

/* `text`, quoted and escaped. Ill-formed UTF-8 gives DYNA_E_INVALID_ARGUMENT and writes nothing. */
DYNA_MUST_USE dyna_code_t dyna_json_string(dyna_buf_t *buf, dyna_str_t text);

/* The same for text that is known to be UTF-8, such as a schema's or a reply's. */
void dyna_json_trusted_string(dyna_buf_t *buf, dyna_str_t text);

/* Escapes in place what was written from `start` on, the inside of a string, and checks it for UTF-8. */
DYNA_MUST_USE dyna_code_t dyna_json_escape_from(dyna_buf_t *buf, size_t start);

/* Quoted base64. */
void dyna_json_base64(dyna_buf_t *buf, dyna_bytes_t bytes);

/* A finite JSON number, in the shortest text that reads back the same. */
void dyna_json_double(dyna_buf_t *buf, double number);

/* A comma, unless the buffer ends where an object, an array or a member's value begins. */
static inline void dyna_json_comma(dyna_buf_t *buf) {
    if (!buf->len) return;
    char last = buf->data[buf->len - 1];
    if (last != '{' && last != '[' && last != ':') dyna_buf_char(buf, ',');
}

/* Begins a member whose name is a string literal, after a comma if one is needed. */
#define DYNA_JSON_MEMBER(buf, name) (dyna_json_comma(buf), DYNA_BUF_LITERAL(buf, "\"" name "\":"))

/* The same for any name. */
DYNA_MUST_USE dyna_code_t dyna_json_member(dyna_buf_t *buf, dyna_str_t name);

static inline void dyna_json_bool(dyna_buf_t *buf, bool boolean) {
    if (boolean)
        DYNA_BUF_LITERAL(buf, "true");
    else
        DYNA_BUF_LITERAL(buf, "false");
}

/* Moves what was written into `arena`, unless `written` is an error, and frees the buffer either way. */
DYNA_MUST_USE dyna_code_t dyna_json_finish(dyna_buf_t *buf, dyna_code_t written, dyna_arena_t *arena,
                                           dyna_str_t *json);
