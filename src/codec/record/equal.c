/* Equality of records, field by field, and of the elements of a set. */
#include "codec/record/parts.h"

#include <dynaloop/uuid.h>

static double real_of(const dyna_type_t *type, const void *value) {
    return type->size == sizeof(float) ? (double)*(const float *)value : *(const double *)value;
}

static dyna_str_t bytes_of(const dyna_type_t *type, const void *value) {
    const dyna_bytes_t *bytes = value;
    return type->kind == DYNA_TYPE_BYTES ? dyna_sn((const char *)bytes->ptr, bytes->len)
                                         : *(const dyna_str_t *)value;
}

static uint64_t hash_bits(const void *bits, size_t size) { return dyna_text_hash(dyna_sn(bits, size)); }

/* Of a map's key, or of what a set can hold. Zero and minus zero are equal, and so hash alike. */
static uint64_t hash_entry(const void *entry, const void *ctx) {
    const dyna_type_t *array = ctx, *type = array->element;
    if (array->kind == DYNA_TYPE_MAP) return dyna_text_hash(*(const dyna_str_t *)entry);
    switch (type->kind) {
    case DYNA_TYPE_STRING:
    case DYNA_TYPE_BYTES: return dyna_text_hash(bytes_of(type, entry));
    case DYNA_TYPE_DECIMAL: return dyna_decimal_hash(*(const dyna_decimal_t *)entry);
    case DYNA_TYPE_FLOAT: return hash_bits(&(double){real_of(type, entry) + 0.0}, sizeof(double));
    default: return hash_bits(entry, type->size);
    }
}

static bool entries_equal(const void *a, const void *b, const void *ctx) {
    const dyna_type_t *array = ctx;
    if (array->kind != DYNA_TYPE_MAP) return dyna_slots_equal(array->element, a, b);
    return dyna_str_equal(*(const dyna_str_t *)a, *(const dyna_str_t *)b) &&
           dyna_slots_equal(array->element, (const char *)a + array->value_offset,
                            (const char *)b + array->value_offset);
}

dyna_code_t dyna_set_drop_duplicates(const dyna_type_t *type, dyna_array_t *set, dyna_arena_t *arena) {
    if (set->count < 2) return DYNA_OK;
    size_t buckets = 2 * set->count, size = type->entry_size, count = 0;
    const char **table = dyna_arena_alloc(arena, buckets, sizeof *table);
    if (!table) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < set->count; i++) {
        const char *element = set->items + i * size;
        size_t at = hash_entry(element, type) % buckets;
        while (table[at] && !entries_equal(table[at], element, type)) at = (at + 1) % buckets;
        if (!table[at]) table[at] = memmove(set->items + count++ * size, element, size);
    }
    set->count = count;
    return DYNA_OK;
}

static bool arrays_equal(const dyna_type_t *type, const dyna_array_t *a, const dyna_array_t *b) {
    if (a->count != b->count) return false;
    dyna_members_t entries = {type->entry_size, hash_entry, entries_equal, type};
    if (type->kind != DYNA_TYPE_LIST || type->form == DYNA_FORM_SET)
        return dyna_members_match(&entries, a->items, b->items, a->count);
    for (size_t at = 0; at < a->count * type->entry_size; at += type->entry_size)
        if (!dyna_slots_equal(type->element, a->items + at, b->items + at)) return false;
    return true;
}

/* For json and a user's type. What cannot be stored equals nothing. */
static bool stored_equal(const dyna_type_t *type, const void *a, const void *b) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_value_t first, second;
    bool equal = arena && dyna_convert_write(type, a, arena, &first) == DYNA_OK &&
                 dyna_convert_write(type, b, arena, &second) == DYNA_OK && dyna_value_equal(&first, &second);
    dyna_arena_free(arena);
    return equal;
}

static bool converter_equal(const dyna_type_t *type, const void *a, const void *b) {
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    bool equal = type->converter->equal(a, b);
    dyna_converter_leave(outer);
    return equal;
}

static bool values_equal(const dyna_type_t *type, const void *a, const void *b) {
    switch (type->kind) {
    case DYNA_TYPE_STRING:
    case DYNA_TYPE_BYTES: return dyna_str_equal(bytes_of(type, a), bytes_of(type, b));
    case DYNA_TYPE_JSON:
        return dyna_str_equal(bytes_of(type, a), bytes_of(type, b)) || stored_equal(type, a, b);
    case DYNA_TYPE_FLOAT: return real_of(type, a) == real_of(type, b) || memcmp(a, b, type->size) == 0;
    case DYNA_TYPE_DECIMAL: return dyna_decimal_equal(*(const dyna_decimal_t *)a, *(const dyna_decimal_t *)b);
    case DYNA_TYPE_DATE: return ((const dyna_date_t *)a)->days == ((const dyna_date_t *)b)->days;
    case DYNA_TYPE_TIMESTAMP:
    case DYNA_TYPE_TIME:
    case DYNA_TYPE_DURATION: return memcmp(a, b, sizeof(int64_t)) == 0;
    case DYNA_TYPE_VALUE: return dyna_value_equal(a, b);
    case DYNA_TYPE_RECORD: return dyna_record_equal(type->record, a, b);
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: return arrays_equal(type, a, b);
    case DYNA_TYPE_CUSTOM:
        return type->converter->equal ? converter_equal(type, a, b) : stored_equal(type, a, b);
    default: return memcmp(a, b, type->size) == 0;
    }
}

bool dyna_slots_equal(const dyna_type_t *type, const void *first, const void *second) {
    const void *a = dyna_slot_value(type, first), *b = dyna_slot_value(type, second);
    if (!a || !b || a == b) return a == b;
    bool a_absent = dyna_typed_is_absent(type, 0, a), b_absent = dyna_typed_is_absent(type, 0, b);
    return a_absent || b_absent ? a_absent == b_absent : values_equal(type, a, b);
}

static const dyna_value_t *kept_member(const dyna_record_t *record, const dyna_field_t *field,
                                       const void *object) {
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    return extras ? dyna_item_find(&extras->enums, field->attribute) : NULL;
}

bool dyna_record_equal(const dyna_record_t *record, const void *a, const void *b) {
    if (!a || !b || a == b) return a == b;
    if (record->model_free) return dyna_item_equal(a, b);
    for (const dyna_field_t *field = record->fields; field != dyna_fields_end(record); field++) {
        if (field->compute || field->flags & DYNA_FIELD_IGNORED) continue;
        const char *slot = (const char *)a + field->offset;
        if (!dyna_slots_equal(field->type, slot, (const char *)b + field->offset)) return false;
        if (dyna_enum_is_unknown(field->type, slot) &&
            !dyna_value_equal(kept_member(record, field, a), kept_member(record, field, b)))
            return false;
    }
    return true;
}
