/* The functions that everyday.yaml leaves to its user. */
#include "everyday.h"

static dyna_code_t write_text(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    (void)arena;
    *stored = dyna_value_str(dyna_s(*(const day_text_t *)object));
    return DYNA_OK;
}

static dyna_code_t read_text(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    dyna_str_t text = {0};
    dyna_code_t code = dyna_value_as_str(stored, &text);
    *(day_text_t *)object = text.ptr;
    return code;
}

const dyna_converter_t day_text_converter = {.write = write_text, .read = read_text};
