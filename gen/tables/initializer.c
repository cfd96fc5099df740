/* Spells the values of table members as C. */
#include "initializer.h"

#include "../names.h"

#include <inttypes.h>

enum { LINE_WIDTH = 100 };

/* Adds `text` after a comma, and indents each of its further lines. */
static void add_entry(gen_initializer_t *init, const char *text, bool own_line) {
    gen_string_t *all = &init->text;
    if (all->len) gen_add(init->run, all, ",");
    if (own_line || all->len - init->line_start + strlen(text) > LINE_WIDTH) {
        init->line_start = all->len;
        gen_add(init->run, all, "\n    ");
    } else if (all->len) {
        gen_add(init->run, all, " ");
    }
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        gen_add_bytes(init->run, all, text, (size_t)(end - text));
        gen_add(init->run, all, "\n    ");
    }
    gen_add(init->run, all, text);
}

void gen_note(gen_initializer_t *init, const char *member, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *value = gen_vprintf(init->run, format, arguments);
    va_end(arguments);
    add_entry(init, gen_printf(init->run, ".%s = %s", member, value), false);
}

void gen_note_element(gen_initializer_t *init, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *element = gen_vprintf(init->run, format, arguments);
    va_end(arguments);
    add_entry(init, element, strchr(element, '{'));
}

const char *gen_braced(const gen_initializer_t *init) {
    return gen_printf(init->run, "{%s}", init->text.len ? init->text.data : "0");
}

const char *gen_c_string(gen_run_t *run, dyna_str_t text) {
    dyna_buf_t escaped = {.data = gen_alloc(run, text.len + 1, 4), .capacity = (text.len + 1) * 4};
    gen_escape_for_c(&escaped, text);
    return gen_printf(run, "\"%s\"", dyna_buf_view(&escaped).ptr);
}

void gen_note_bool(gen_initializer_t *init, const char *member, bool value) {
    if (value) gen_note(init, member, "true");
}

void gen_note_char(gen_initializer_t *init, const char *member, char value) {
    if (gen_is_identifier_char(value))
        gen_note(init, member, "'%c'", value);
    else
        gen_note_signed(init, member, value);
}

void gen_note_signed(gen_initializer_t *init, const char *member, int64_t value) {
    if (value == INT64_MIN)
        gen_note(init, member, "INT64_MIN");
    else if (value)
        gen_note(init, member, "%" PRId64, value);
}

void gen_note_unsigned(gen_initializer_t *init, const char *member, uint64_t value) {
    if (value) gen_note(init, member, "0x%" PRIx64 "U", value);
}

void gen_note_text(gen_initializer_t *init, const char *member, const char *value) {
    if (value) gen_note(init, member, "%s", gen_c_string(init->run, dyna_s(value)));
}

void gen_note_str(gen_initializer_t *init, const char *member, dyna_str_t value) {
    if (value.ptr) gen_note(init, member, "DYNA_LITERAL(%s)", gen_c_string(init->run, value));
}
