/* The functions that forms.yaml leaves to its user. */
#include "forms.h"

#include <ctype.h>
#include <strings.h>

dyna_code_t parcel_arrival_day(const parcel_t *object, dyna_arena_t *arena, dyna_date_t *out) {
    (void)arena;
    *out = dyna_timestamp_date(object->arrival);
    return DYNA_OK;
}

static dyna_code_t write_upper(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    dyna_str_t text = dyna_arena_str(arena, *(const dyna_str_t *)object);
    if (!text.ptr) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < text.len; i++) ((char *)text.ptr)[i] = (char)toupper((unsigned char)text.ptr[i]);
    if (text.len) *stored = dyna_value_str(text);
    return DYNA_OK;
}

static dyna_code_t read_text(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    return dyna_value_as_str(stored, object);
}

const dyna_converter_t upper_case = {.write = write_upper, .read = read_text};

static dyna_code_t write_day(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    return dyna_convert_write(&dyna_as_date, object, arena, stored);
}

static dyna_code_t read_day(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    return dyna_convert_read(&dyna_as_date, stored, arena, object);
}

static bool is_never(const dyna_value_t *stored) {
    dyna_value_t never = dyna_value_s("never");
    return dyna_value_equal(stored, &never);
}

const dyna_converter_t day_or_never = {.write = write_day, .read = read_day, .counts_as_missing = is_never};

static dyna_code_t write_money(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    (void)arena;
    *stored = dyna_value_decimal(dyna_decimal(((const money_t *)object)->cents, 2));
    return DYNA_OK;
}

static dyna_code_t read_money(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    dyna_decimal_t amount;
    dyna_code_t code = dyna_value_as_decimal(stored, &amount);
    return code == DYNA_OK ? dyna_decimal_to_units(&((money_t *)object)->cents, amount, 2) : code;
}

static dyna_code_t no_money(dyna_arena_t *arena, void *object) {
    (void)arena;
    ((money_t *)object)->cents = -1;
    return DYNA_OK;
}

const dyna_converter_t money_converter = {.write = write_money, .read = read_money, .read_missing = no_money};

static dyna_code_t write_name(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    const person_name_t *name = object;
    if (!name->first || strchr(name->first, ' '))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a first name is one word");
    *stored = dyna_value_str(dyna_arena_printf(arena, "%s %s", name->first, name->last));
    return stored->kind ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t read_name(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    dyna_str_t text = {0};
    dyna_code_t code = dyna_value_as_str(stored, &text);
    if (code != DYNA_OK) return code;
    const char *space = strchr(text.ptr, ' ');
    if (!space) return dyna_fail(DYNA_E_MAPPING, "a name has two parts");
    person_name_t *name = object;
    name->first = dyna_arena_str(arena, dyna_sn(text.ptr, (size_t)(space - text.ptr))).ptr;
    name->last = space + 1;
    return name->first ? DYNA_OK : DYNA_E_NO_MEMORY;
}

const dyna_converter_t name_converter = {.write = write_name, .read = read_name};

static dyna_code_t write_code(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    (void)arena;
    *stored = dyna_value_s(((const code_t *)object)->text);
    return DYNA_OK;
}

static dyna_code_t read_code(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    dyna_str_t text = {0};
    dyna_code_t code = read_text(stored, arena, &text);
    if (code != DYNA_OK) return code;
    if (text.len >= sizeof((code_t *)object)->text) return dyna_fail(DYNA_E_MAPPING, "the code is too long");
    memcpy(((code_t *)object)->text, text.ptr, text.len);
    return DYNA_OK;
}

static dyna_code_t copy_code(const void *object, dyna_arena_t *arena, void *copy) {
    (void)arena;
    *(code_t *)copy = *(const code_t *)object;
    return DYNA_OK;
}

static bool codes_equal(const void *a, const void *b) {
    return strcasecmp(((const code_t *)a)->text, ((const code_t *)b)->text) == 0;
}

const dyna_converter_t code_converter = {
    .write = write_code, .read = read_code, .copy = copy_code, .equal = codes_equal};
