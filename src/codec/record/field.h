/* Questions about a field that commands ask. */
#pragma once

#include "codec/record/record.h"

/* Whether it has an attribute. */
static inline bool dyna_field_is_stored(const dyna_field_t *field) {
    if (field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED)) return false;
    return !field->compute || (field->flags & DYNA_FIELD_WRITE_ONLY);
}

/* The field that has this attribute, or NULL. */
static inline const dyna_field_t *dyna_field_stored_as(const dyna_record_t *record, dyna_str_t attribute) {
    for (uint32_t i = 0; i < record->field_count; i++) {
        const dyna_field_t *field = &record->fields[i];
        if (dyna_field_is_stored(field) && dyna_str_equal(field->attribute, attribute)) return field;
    }
    return NULL;
}

/* Whether a missing attribute stands for a value of the type: the absent one, or an empty set. */
static inline bool dyna_type_may_be_missing(const dyna_type_t *type) {
    return type->optional || dyna_value_kind_is_set(dyna_type_stored_kind(type));
}

/* Whether an item without its attribute cannot be read. */
static inline bool dyna_field_is_needed(const dyna_field_t *field) {
    const dyna_converter_t *converter = field->type->converter;
    return (field->flags & DYNA_FIELD_REQUIRED) && !dyna_type_may_be_missing(field->type) &&
           !(converter && converter->read_missing);
}

/* Its attribute value in an item or a map, under its name or else a former one; or missing, as it is too if
 * it holds a NULL that reads so. */
static inline dyna_node_t dyna_field_find(const dyna_field_t *field, dyna_node_t map) {
    for (uint32_t rank = 0; rank <= field->former_name_count; rank++) {
        dyna_node_t value = dyna_node_find(map, rank ? field->former_names[rank - 1] : field->attribute);
        if (value.at && !(dyna_null_is_missing(field->type) && dyna_node_get(value, "NULL").at)) return value;
    }
    return (dyna_node_t){0};
}

/* Reads the default of a field that has one into `value`, which is not a box. */
static inline dyna_code_t dyna_field_initial(const dyna_field_t *field, dyna_arena_t *arena, void *value) {
    dyna_value_t stored;
    DYNA_TRY(dyna_value_from_json(dyna_s(field->initial), arena, &stored));
    return dyna_convert_read(field->type, &stored, arena, value);
}

/* Whether a required uuid or ulid is all zeros, as in a struct where it was forgotten. */
static inline bool dyna_id_is_zeroed(const dyna_type_t *type, const void *slot) {
    static const uint8_t zeros[16];
    return (type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID) && !type->optional &&
           memcmp(slot, zeros, sizeof zeros) == 0;
}
