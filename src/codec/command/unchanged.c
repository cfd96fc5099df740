/* Builds the condition that an item is unchanged, with a term for each attribute. */
#include "codec/command/unchanged.h"

#include "codec/record/field.h"
#include "codec/value/value.h"

dyna_condition_t dyna_unchanged_term(dyna_str_t attribute, dyna_value_t stored) {
    dyna_path_t path = dyna_path_name(attribute);
    if (!stored.kind) return dyna_not_exists(path);
    return stored.kind == DYNA_VALUE_NULL ? dyna_has_type(path, DYNA_VALUE_NULL) : dyna_eq(path, stored);
}

/* The write's own guards see to these. */
static bool is_guarded(const dyna_table_t *table, dyna_str_t name) {
    return dyna_str_equal(name, dyna_table_partition_key(table)) ||
           dyna_str_equal(name, dyna_table_sort_key(table)) ||
           dyna_str_equal(name, table->entity->version->attribute) ||
           dyna_str_equal(name, table->entity->discriminator_attribute);
}

typedef struct {
    const dyna_table_t *table;
    bool compares_documents;
    dyna_arena_t *arena;
    dyna_condition_t *terms;
    size_t count, room;
} builder_t;

static bool is_of_field(const dyna_record_t *record, dyna_str_t name) {
    for (uint32_t i = 0; i < record->field_count; i++)
        if (dyna_str_equal(record->fields[i].attribute, name)) return true;
    return false;
}

/* Adds the terms for the attributes of the entity's fields, or for all others. */
static dyna_code_t compare_stored(builder_t *builder, dyna_node_t stored, bool of_fields) {
    DYNA_EACH_MEMBER (member, stored) {
        dyna_str_t name = dyna_node_str(member);
        if (builder->count == builder->room) break;
        if (is_guarded(builder->table, name) ||
            is_of_field(builder->table->entity->record, name) != of_fields)
            continue;
        dyna_node_t contents;
        dyna_value_kind_t kind = dyna_value_open(dyna_node_value(member), &contents);
        if (!builder->compares_documents && (kind == DYNA_VALUE_L || kind == DYNA_VALUE_M)) continue;
        dyna_value_t value;
        DYNA_TRY(dyna_value_read(dyna_node_value(member), builder->arena, &value));
        builder->terms[builder->count++] = dyna_unchanged_term(name, value);
    }
    return DYNA_OK;
}

dyna_code_t dyna_unchanged_condition(const dyna_table_t *table, dyna_node_t stored, bool compares_documents,
                                     dyna_arena_t *arena, dyna_condition_t *condition) {
    const dyna_record_t *record = table->entity->record;
    size_t room = dyna_node_count(stored) + record->field_count;
    if (room > DYNA_MAX_COMPARED_ATTRIBUTES) room = DYNA_MAX_COMPARED_ATTRIBUTES;
    dyna_condition_t *terms = dyna_arena_take(arena, room * sizeof *terms);
    if (!terms) return DYNA_E_NO_MEMORY;

    /* The fields come first: they are what the change was computed from, so they must not be crowded out. */
    builder_t builder = {table, compares_documents, arena, terms, 0, room};
    DYNA_TRY(compare_stored(&builder, stored, true));
    DYNA_TRY(compare_stored(&builder, stored, false));
    for (uint32_t i = 0; i < record->field_count && builder.count < room; i++) {
        const dyna_field_t *field = &record->fields[i];
        if (dyna_field_is_stored(field) && !is_guarded(table, field->attribute) &&
            !dyna_node_find(stored, field->attribute).at)
            terms[builder.count++] = dyna_not_exists(dyna_path_name(field->attribute));
    }
    if (builder.count) *condition = dyna_all(arena, terms, builder.count);
    return DYNA_OK;
}
