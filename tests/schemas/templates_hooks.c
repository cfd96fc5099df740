/* The functions that templates.yaml leaves to its user. */
#include "templates.h"

#include <stdio.h>

static size_t format_cell(const void *value, char *out, size_t size) {
    const cell_t *cell = value;
    return cell->column ? (size_t)snprintf(out, size, "%c%d", cell->column, cell->row) : 0;
}

static bool parse_cell(dyna_str_t text, void *value) {
    if (text.len != 2) return false;
    *(cell_t *)value = (cell_t){text.ptr[0], text.ptr[1] - '0'};
    return true;
}

static dyna_code_t write_cell(const void *object, dyna_arena_t *arena, dyna_value_t *stored) {
    const cell_t *cell = object;
    *stored = dyna_value_str(dyna_arena_printf(arena, "%c%d", cell->column, cell->row));
    return stored->kind ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t read_cell(const dyna_value_t *stored, dyna_arena_t *arena, void *object) {
    (void)arena;
    return stored->kind == DYNA_VALUE_S && parse_cell(stored->as.text, object)
               ? DYNA_OK
               : dyna_fail(DYNA_E_MAPPING, "no cell");
}

const dyna_key_converter_t cell_key_converter = {format_cell, parse_cell};
const dyna_converter_t cell_converter = {.write = write_cell, .read = read_cell};

dyna_code_t appointment_arrival_day(const appointment_t *object, dyna_arena_t *arena, dyna_date_t *out) {
    (void)arena;
    *out = dyna_timestamp_date(object->arrival);
    return DYNA_OK;
}

dyna_code_t seat_row(const seat_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = object->place / 10;
    return DYNA_OK;
}
