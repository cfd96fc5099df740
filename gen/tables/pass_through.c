/* Stands in for the user's converters where a schema is loaded at run time: the C type is dyna_value_t, and
 * it holds exactly what is stored. */
#include "builder.h"

#include <dynaloop/converter.h>

static dyna_code_t write_as_it_is(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    (void)arena;
    *stored = *(const dyna_value_t *)object;
    return DYNA_OK;
}

static dyna_code_t read_as_it_is(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    *(dyna_value_t *)object = *stored;
    return DYNA_OK;
}

/* Only the real converter knows whether it can do without the attribute, so the value stays unset. */
static dyna_code_t leave_unset(dyna_arena_t *arena, void *object) {
    (void)arena;
    (void)object;
    return DYNA_OK;
}

const dyna_converter_t gen_pass_through = {
    .write = write_as_it_is, .read = read_as_it_is, .read_missing = leave_unset};

static size_t format_text(const void *object, char *out, size_t size) {
    const dyna_value_t *value = object;
    bool is_text = value->kind == DYNA_VALUE_S || (value->kind == DYNA_VALUE_N && !value->number_form);
    if (!is_text) return 0;
    memcpy(out, value->as.text.ptr, value->as.text.len < size ? value->as.text.len : size);
    return value->as.text.len;
}

static bool parse_text(dyna_str_t text, void *object) {
    *(dyna_value_t *)object = dyna_value_str(text);
    return true;
}

const dyna_key_converter_t gen_key_pass_through = {format_text, parse_text};
