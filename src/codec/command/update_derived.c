/* Adds to a typed update what its schema derives, and refuses actions that would break that, so that an
 * update leaves only items that a put could have stored. */
#include "codec/command/update_indexes.h"
#include "codec/expr/term.h"
#include "codec/record/key.h"

bool dyna_entity_has_own_discriminator(const dyna_entity_t *entity) {
    return entity->discriminator.ptr &&
           !dyna_index_has_attribute(&entity->keys, entity->discriminator_attribute);
}

/* ---- Checking an action ---- */

static const dyna_field_t *computed_from(const dyna_record_t *record, const dyna_field_t *source) {
    for (uint32_t i = 0; record->derives && i < record->field_count; i++)
        for (uint32_t j = 0; j < record->fields[i].source_count; j++)
            if (&record->fields[record->fields[i].sources[j]] == source) return &record->fields[i];
    return NULL;
}

/* Refuses an action on a computed field or its source, in the entity or in a document along the path. */
static void check_computed(dyna_update_t *update, const dyna_resolved_path_t *path) {
    const dyna_record_t *record = update->entity->record;
    const dyna_type_t *type = NULL;
    for (size_t i = 0; i < path->count && (record || type); i++) {
        if (record) {
            const dyna_path_step_t *step = &path->steps[i];
            const dyna_field_t *field = step->field ? step->field : dyna_field_stored_as(record, step->name);
            if (!field) return;
            const dyna_field_t *computed = field->compute ? field : computed_from(record, field);
            if (computed)
                DYNA_UPDATE_REFUSE(update, "an update of %s.%s would leave the computed %s stale: use a put",
                                   record->name, field->name, computed->name);
            type = field->type;
        } else {
            type = type->element;
        }
        record = type && !type->converter ? type->record : NULL;
    }
}

static void check_attribute(dyna_update_t *update, dyna_str_t attribute) {
    const dyna_entity_t *entity = update->entity;
    if (dyna_index_has_attribute(&entity->keys, attribute))
        DYNA_UPDATE_REFUSE(update, "%.*s is a key of the table, which an update cannot change",
                           (int)attribute.len, attribute.ptr);
    for (uint32_t i = 0; i < entity->record->field_count; i++) {
        const dyna_field_t *field = &entity->record->fields[i];
        for (uint32_t j = 0; (field->flags & DYNA_FIELD_INDEX_INPUT) && j < field->former_name_count; j++)
            if (dyna_str_equal(field->former_names[j], attribute))
                DYNA_UPDATE_REFUSE(update, "%s is a former name of an index input: set %s instead",
                                   field->former_names[j].ptr, field->name);
    }
    for (uint32_t i = 0; i < entity->index_count; i++)
        for (uint32_t j = 0; j < dyna_index_key_count(&entity->indexes[i]); j++) {
            const dyna_key_def_t *key = dyna_index_key(&entity->indexes[i], j);
            if (!dyna_key_is_plain(key) && dyna_str_equal(key->attribute, attribute))
                DYNA_UPDATE_REFUSE(update, "%s is the key \"%s\" of index %s: set its inputs instead",
                                   key->attribute.ptr, key->text, entity->indexes[i].name);
        }
}

static void check_index_input(dyna_update_t *update, const dyna_field_t *field, const void *value,
                              bool removes) {
    const dyna_key_def_t *key = dyna_key_depending_on(update->entity, field);
    if (!value && !removes) {
        if (key)
            DYNA_UPDATE_REFUSE(update,
                               "the index key %s (\"%s\") depends on %s.%s, so its new value must be known: "
                               "set %s with its typed set action",
                               key->attribute.ptr, key->text, update->entity->record->name, field->name,
                               field->name);
        return;
    }
    dyna_new_input_t input = {field, value};
    dyna_buf_add(&update->new_inputs, &input, sizeof input);
    dyna_expr_ok(update->expr, dyna_buf_check(&update->new_inputs));
}

void dyna_update_check_action(dyna_update_t *update, const dyna_resolved_path_t *path,
                              const dyna_field_t *field, const void *value, bool removes) {
    const dyna_entity_t *entity = update->entity;
    const char *name = entity->record->name;
    if (!field) {
        check_attribute(update, path->steps[0].name);
        return;
    }
    bool whole = path->count == 1;
    if (field->flags & DYNA_FIELD_TABLE_INPUT)
        DYNA_UPDATE_REFUSE(update, "%s.%s is part of the table's key, which an update cannot change", name,
                           field->name);
    check_computed(update, path);
    if (!dyna_update_ok(update)) return;
    if (field == entity->version && !update->write->opts->ignore_version)
        DYNA_UPDATE_REFUSE(update, "an action on the version %s.%s needs .ignore_version", name, field->name);
    else if (field->flags & DYNA_FIELD_INDEX_INPUT)
        check_index_input(update, field, whole ? value : NULL, whole && removes);
}

/* ---- Upserts, the discriminator and the version ---- */

static void complete_field(dyna_update_t *update, const dyna_field_t *field) {
    const dyna_entity_t *entity = update->entity;
    const void *value = NULL;
    bool from_key = dyna_update_key_value(update, field, &value);
    if (value && !field->compute && !field->initial && dyna_id_is_zeroed(field->type, value))
        DYNA_UPDATE_REFUSE(update, "%s.%s: it is required but unset", entity->record->name, field->name);
    if (!dyna_field_is_stored(field) || field == entity->version) return;
    if (from_key) {
        if (!value || dyna_index_has_attribute(&entity->keys, field->attribute)) return;
        if (!dyna_update_begin_default(update, field->attribute)) return;
        dyna_expr_typed(update->expr, field->type, value, field->name);
        dyna_expr_write(update->expr, ")");
        return;
    }
    if (field->compute || !dyna_field_is_needed(field)) return;
    if (dyna_update_touch_of(update, field->attribute) != DYNA_GIVEN)
        DYNA_UPDATE_REFUSE(update, "an upsert may create the item, so it must give the required field %s.%s",
                           entity->record->name, field->name);
}

static void write_version(dyna_update_t *update) {
    const dyna_field_t *field = update->entity->version;
    if (update->plan->guards.checks_version) {
        if (dyna_update_begin(update, DYNA_CLAUSE_SET, field->attribute))
            dyna_expr_number(update->expr, update->plan->stored_version);
    } else if (dyna_update_begin_default(update, field->attribute)) {
        dyna_expr_number(update->expr, 0);
        dyna_expr_write(update->expr, ") + ");
        dyna_expr_number(update->expr, 1);
        update->plan->repeatable = false;
    }
}

void dyna_update_add_derived(dyna_update_t *update) {
    const dyna_entity_t *entity = update->entity;
    for (uint32_t i = 0; update->write->upsert && i < entity->record->field_count; i++)
        complete_field(update, &entity->record->fields[i]);
    dyna_update_keep_indexes(update);
    /* The guard lets no other discriminator through, so this replaces at most a NULL. */
    if (dyna_entity_has_own_discriminator(entity) &&
        dyna_update_begin(update, DYNA_CLAUSE_SET, entity->discriminator_attribute))
        dyna_expr_string(update->expr, entity->discriminator);
    if (entity->version) write_version(update);
}
