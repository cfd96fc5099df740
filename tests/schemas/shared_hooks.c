/* The converters and functions that shared.yaml names. */
#include "shared.h"

#include <dynaloop/converter.h>
#include <stdio.h>

static dyna_str_t label(dyna_arena_t *arena, const char *text) {
    const dyna_converter_context_t *context = dyna_converter_context();
    return dyna_arena_printf(arena, "%s.%s/%s:%s", context->entity, context->field, context->attribute, text);
}

/* Stores the text after the place that it is for, and reads it only from that place. */
static dyna_code_t write_labelled(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    *stored = dyna_value_str(label(arena, ((const dyna_str_t *)object)->ptr));
    return DYNA_OK;
}

static dyna_code_t read_labelled(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    dyna_str_t start = label(arena, "");
    if (strncmp(stored->as.text.ptr, start.ptr, start.len) != 0)
        return dyna_fail(DYNA_E_MAPPING, "it was moved");
    *(dyna_str_t *)object = dyna_s(stored->as.text.ptr + start.len);
    return DYNA_OK;
}

const dyna_converter_t sh_labelled = {.write = write_labelled, .read = read_labelled};

static dyna_code_t write_code(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    (void)arena;
    *stored = dyna_value_uint(((const code_t *)object)->number);
    return DYNA_OK;
}

static dyna_code_t read_code(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    int64_t number = 0;
    dyna_code_t code = dyna_value_as_int(stored, &number);
    ((code_t *)object)->number = (unsigned)number;
    return code;
}

const dyna_converter_t sh_code = {.write = write_code, .read = read_code};
const dyna_converter_t sh_word = {.write = write_code, .read = read_code};

/* A letter for each digit. */
static size_t format_code(const void *value, char *out, size_t size) {
    unsigned number = ((const code_t *)value)->number;
    return (size_t)snprintf(out, size, number < 100 ? "%c%c" : "%c%c!", 'a' + (int)(number / 10 % 10),
                            'a' + (int)(number % 10));
}

static bool parse_code(dyna_str_t text, void *value) {
    ((code_t *)value)->number = (unsigned)((text.ptr[0] - 'a') * 10 + (text.len > 1 ? text.ptr[1] - 'a' : 0));
    return true;
}

/* The same without a final `a`, so that one text can be the start of another. */
static size_t format_word(const void *value, char *out, size_t size) {
    return format_code(value, out, size) - (((const code_t *)value)->number % 10 == 0);
}

const dyna_key_converter_t sh_code_key = {format_code, parse_code};
const dyna_key_converter_t sh_word_key = {format_word, parse_code};

dyna_code_t sh_task_shard_of(const sh_task_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = object->id % 4;
    return DYNA_OK;
}
