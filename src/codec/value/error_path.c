/* Builds the path of an error message in thread-local storage, from the innermost step outward. */
#include "codec/value/error_path.h"

#include "codec/json/shim.h"

#include <stdio.h>

enum { PATH_SIZE = 240 };

/* A path grows toward the start of `text`. One that does not fit loses its outer steps. */
typedef struct {
    char text[PATH_SIZE + 1];
    size_t len;
    bool cut;
} path_t;

/* The path as stored, and as the schema names its fields. */
static _Thread_local path_t stored, declared;

static void prepend(path_t *path, const char *separator, const char *step) {
    char text[DYNA_PRINTABLE_SIZE + 1];
    size_t len = (size_t)snprintf(text, sizeof text, "%s%s", separator, step);
    path->cut = path->cut || len > PATH_SIZE - path->len;
    if (path->cut) return;
    path->len += len;
    memcpy(path->text + PATH_SIZE - path->len, text, len);
}

static const char *text_of(const path_t *path) { return path->text + PATH_SIZE - path->len; }

const char *dyna_printable(char out[DYNA_PRINTABLE_SIZE], dyna_str_t text) {
    bool well_formed = dyna_is_utf8(text);
    size_t len = text.len < DYNA_PRINTABLE_SIZE ? text.len : DYNA_PRINTABLE_SIZE - 1;
    while (well_formed && len < text.len && (text.ptr[len] & 0xc0) == 0x80) len--;
    for (size_t i = 0; i < len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        out[i] = (char)(byte < 0x20 || byte == 0x7f || (byte > 0x7f && !well_formed) ? '?' : byte);
    }
    out[len] = '\0';
    return out;
}

static dyna_code_t add_position(dyna_code_t code, const char *opening, size_t position) {
    char step[24];
    snprintf(step, sizeof step, "%zu]", position);
    prepend(&stored, opening, step);
    prepend(&declared, opening, step);
    return code;
}

dyna_code_t dyna_error_path_index(dyna_code_t code, size_t index) { return add_position(code, "[", index); }

dyna_code_t dyna_error_path_entry(dyna_code_t code, size_t position) {
    return add_position(code, "[entry ", position);
}

static dyna_code_t add_names(dyna_code_t code, dyna_str_t attribute, dyna_str_t name) {
    char step[DYNA_PRINTABLE_SIZE];
    prepend(&stored, ".", dyna_printable(step, attribute));
    prepend(&declared, ".", dyna_printable(step, name));
    return code;
}

dyna_code_t dyna_error_path_name(dyna_code_t code, dyna_str_t name) { return add_names(code, name, name); }

dyna_code_t dyna_error_path_field(dyna_code_t code, const dyna_field_t *field) {
    dyna_str_t name = dyna_s(field->name);
    return add_names(code, field->attribute.ptr ? field->attribute : name, name);
}

dyna_code_t dyna_error_path_report(dyna_code_t code, dyna_code_t as, const char *root) {
    const char *message = dyna_last_error()->message, *gap = declared.cut ? ".." : "";
    if (code == DYNA_E_NO_MEMORY)
        as = dyna_fail_no_memory();
    else if (!*root && !declared.len)
        dyna_fail(as, "%s", message);
    else if (stored.cut || strcmp(text_of(&stored), text_of(&declared)) == 0)
        dyna_fail(as, "%s%s%s: %s", root, gap, text_of(&declared), message);
    else
        dyna_fail(as, "%s%s%s (attribute %s): %s", root, gap, text_of(&declared), text_of(&stored) + 1,
                  message);
    stored.len = declared.len = 0;
    stored.cut = declared.cut = false;
    return as;
}
