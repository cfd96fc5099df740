/* Builds the condition that an item is unchanged, with a term for each attribute. */
#include "codec/command/unchanged.h"

#include "codec/record/field.h"
#include "codec/value/value.h"

/* The write's own guards see to these. */
static bool is_guarded(const dyna_table_t *table, dyna_str_t name) {
    return dyna_str_equal(name, dyna_table_partition_key(table)) ||
           dyna_str_equal(name, dyna_table_sort_key(table)) ||
           dyna_str_equal(name, table->entity->version->attribute) ||
           dyna_str_equal(name, table->entity->discriminator_attribute);
}

dyna_code_t dyna_unchanged_condition(const dyna_table_t *table, dyna_node_t stored, bool compares_documents,
                                     dyna_arena_t *arena, dyna_condition_t *condition) {
    const dyna_record_t *record = table->entity->record;
    size_t room = dyna_node_count(stored) + record->field_count, count = 0;
    if (room > DYNA_MAX_COMPARED_ATTRIBUTES) room = DYNA_MAX_COMPARED_ATTRIBUTES;
    dyna_condition_t *terms = dyna_arena_take(arena, room * sizeof *terms);
    if (!terms) return DYNA_E_NO_MEMORY;

    DYNA_EACH_MEMBER (member, stored) {
        dyna_str_t name = dyna_node_str(member);
        if (count == room || is_guarded(table, name)) continue;
        dyna_value_t value;
        DYNA_TRY(dyna_value_read(dyna_node_value(member), arena, &value));
        if (value.kind == DYNA_VALUE_NULL)
            terms[count++] = dyna_has_type(dyna_path_name(name), DYNA_VALUE_NULL);
        else if (compares_documents || (value.kind != DYNA_VALUE_L && value.kind != DYNA_VALUE_M))
            terms[count++] = dyna_eq(dyna_path_name(name), value);
    }
    for (uint32_t i = 0; i < record->field_count && count < room; i++) {
        const dyna_field_t *field = &record->fields[i];
        if (dyna_field_is_stored(field) && !is_guarded(table, field->attribute) &&
            !dyna_node_find(stored, field->attribute).at)
            terms[count++] = dyna_not_exists(dyna_path_name(field->attribute));
    }
    if (count) *condition = dyna_all(arena, terms, count);
    return DYNA_OK;
}
