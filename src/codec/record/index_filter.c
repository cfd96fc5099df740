/* Compares a field's value with those that the `when` of an index lists, as text. */
#include "codec/record/index_filter.h"

#include "codec/record/parts.h"
#include "core/types/number.h"

bool dyna_index_filter_holds(const dyna_index_filter_t *filter, const void *value) {
    const dyna_type_t *type = filter->field->type;
    if (dyna_typed_is_absent(type, filter->field->flags, value)) return false;
    char digits[DYNA_DECIMAL_TEXT_SIZE];
    dyna_str_t text;
    if (type->kind == DYNA_TYPE_STRING)
        text = *(const dyna_str_t *)value;
    else if (type->kind == DYNA_TYPE_ENUM)
        text = dyna_s(dyna_enum_name(type->enumeration, (int)dyna_load_uint(value, type->size)));
    else if (type->kind == DYNA_TYPE_INT)
        text = dyna_sn(digits, dyna_int_write(digits, dyna_load_int(value, type->size)));
    else
        text = dyna_sn(digits, dyna_uint_write(digits, dyna_load_uint(value, type->size)));
    for (uint32_t i = 0; text.ptr && i < filter->value_count; i++)
        if (dyna_str_equal(text, filter->values[i])) return true;
    return false;
}

bool dyna_index_admits(const dyna_entity_t *entity, const dyna_index_def_t *index, const void *record) {
    const dyna_extras_t *extras = dyna_extras_of(entity->record, record);
    for (uint32_t i = 0; i < index->when_count; i++) {
        const dyna_field_t *field = index->when[i].field;
        const void *value = dyna_slot_value(field->type, (const char *)record + field->offset);
        /* A lenient enum that read as UNKNOWN leaves the item where its writer put it. */
        bool holds = dyna_enum_is_unknown(field->type, value)
                         ? extras && dyna_item_find(&extras->enums, index->marker->attribute)
                         : dyna_index_filter_holds(&index->when[i], value);
        if (!holds) return false;
    }
    return true;
}
