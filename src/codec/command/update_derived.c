/* Adds to a typed update what its schema derives, and refuses actions that would break that, so that an
 * update leaves only items that a put could have stored. */
#include "codec/command/update.h"
#include "codec/expr/term.h"
#include "codec/record/key.h"

static bool has_key_attribute(const dyna_index_def_t *index, dyna_str_t attribute) {
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++)
        if (dyna_str_equal(dyna_index_key(index, i)->attribute, attribute)) return true;
    return false;
}

bool dyna_entity_has_own_discriminator(const dyna_entity_t *entity) {
    return entity->discriminator.ptr && !has_key_attribute(&entity->keys, entity->discriminator_attribute);
}

/* Whether the library writes this key of an index: a plain one is its field, and the table's never change. */
static bool is_derived(const dyna_entity_t *entity, const dyna_key_def_t *key) {
    return !dyna_key_is_plain(key) && !has_key_attribute(&entity->keys, key->attribute);
}

/* ---- Checking an action ---- */

/* A derived key that has to be written or removed when `field` changes, or NULL. */
static const dyna_key_def_t *key_depending_on(const dyna_entity_t *entity, const dyna_field_t *field) {
    for (uint32_t i = 0; i < entity->index_count; i++) {
        const dyna_index_def_t *index = &entity->indexes[i];
        const dyna_key_def_t *derived = NULL;
        bool feeds = false;
        for (uint32_t j = 0; j < dyna_index_key_count(index); j++) {
            const dyna_key_def_t *key = dyna_index_key(index, j);
            bool own = dyna_key_part_of(key, field) != NULL;
            if (is_derived(entity, key) && own) return key;
            if (is_derived(entity, key)) derived = key;
            feeds |= own;
        }
        if (feeds && derived && index->sparse) return derived;
    }
    return NULL;
}

static const dyna_field_t *computed_from(const dyna_record_t *record, const dyna_field_t *source) {
    for (uint32_t i = 0; i < record->field_count; i++)
        for (uint32_t j = 0; j < record->fields[i].source_count; j++)
            if (&record->fields[record->fields[i].sources[j]] == source) return &record->fields[i];
    return NULL;
}

static void check_attribute(dyna_update_t *update, dyna_str_t attribute) {
    const dyna_entity_t *entity = update->entity;
    if (has_key_attribute(&entity->keys, attribute))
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
    const dyna_key_def_t *key = key_depending_on(update->entity, field);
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
    const dyna_field_t *computed = field->compute ? field : computed_from(entity->record, field);
    bool whole = path->count == 1;
    if (field->flags & DYNA_FIELD_TABLE_INPUT)
        DYNA_UPDATE_REFUSE(update, "%s.%s is part of the table's key, which an update cannot change", name,
                           field->name);
    else if (computed)
        DYNA_UPDATE_REFUSE(update, "an update of %s.%s would leave the computed %s stale: use a put", name,
                           field->name, computed->name);
    else if (field == entity->version && !update->write->opts->ignore_version)
        DYNA_UPDATE_REFUSE(update, "an action on the version %s.%s needs .ignore_version", name, field->name);
    else if (field->flags & DYNA_FIELD_INDEX_INPUT)
        check_index_input(update, field, whole ? value : NULL, whole && removes);
}

/* ---- Index keys ---- */

static const dyna_new_input_t *new_input(const dyna_update_t *update, const dyna_field_t *field) {
    const dyna_new_input_t *inputs = (const dyna_new_input_t *)(const void *)update->new_inputs.data;
    for (size_t i = 0; i < update->new_inputs.len / sizeof *inputs; i++)
        if (inputs[i].field == field) return &inputs[i];
    return NULL;
}

/* What an update knows of the inputs of one key, or of all keys of an index. */
typedef struct {
    const void *values[DYNA_MAX_KEY_INPUTS];
    const dyna_field_t *unknown, *removed;
    bool changed;
} inputs_t;

static void gather(const dyna_update_t *update, const dyna_key_def_t *key, inputs_t *inputs) {
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        const dyna_new_input_t *input = new_input(update, field);
        inputs->values[i] =
            input ? input->value : dyna_key_input(update->entity, update->write->subject, field);
        inputs->changed |= input != NULL;
        if (input && !input->value) inputs->removed = field;
        if (!input && !inputs->values[i] && !inputs->unknown) inputs->unknown = field;
    }
}

static inputs_t gather_index(const dyna_update_t *update, const dyna_index_def_t *index) {
    inputs_t inputs = {0};
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++)
        gather(update, dyna_index_key(index, i), &inputs);
    return inputs;
}

static void refuse_unknown(dyna_update_t *update, const dyna_index_def_t *index, const dyna_key_def_t *key,
                           const dyna_field_t *field) {
    bool settable = dyna_field_is_stored(field) && !field->compute;
    DYNA_UPDATE_REFUSE(update, "the key \"%s\" of index %s needs %s.%s: %s",
                       key->text ? key->text : field->name, index->name, update->entity->record->name,
                       field->name,
                       settable ? "set it in this update too" : "no action sets that, so use a put");
}

static void write_key_value(dyna_update_t *update, const dyna_key_def_t *key, const void *const *values) {
    if (!dyna_update_ok(update)) return;
    dyna_expr_value_end(update->expr, dyna_key_write_value(dyna_expr_value_begin(update->expr), key, values));
}

/* Whether the key's text is that of an attribute which every item has. */
static bool is_copy_of_attribute(const dyna_key_def_t *key) {
    enum { TICKS_WIDTH = 28 };
    const dyna_key_part_t *part = &key->parts[0];
    if (key->count != 1 || key->prefix.len || part->literal.len) return false;
    const dyna_field_t *field = part->field;
    const dyna_type_t *type = field->type;
    if (!(field->flags & DYNA_FIELD_REQUIRED) || !dyna_field_is_stored(field) || field->former_name_count)
        return false;
    if (type->converter || type->form != DYNA_FORM_DEFAULT) return false;
    if (type->kind == DYNA_TYPE_TIMESTAMP) return part->width == TICKS_WIDTH;
    return (part->format == DYNA_KEY_TEXT || part->format == DYNA_KEY_RAW) &&
           (type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_DATE ||
            type->kind == DYNA_TYPE_ENUM);
}

static void store_default(dyna_update_t *update, const dyna_field_t *field) {
    if (!dyna_update_begin_default(update, field->attribute)) return;
    dyna_expr_json(update->expr, field->initial);
    dyna_expr_write(update->expr, ")");
}

/* An upsert gives a new item the key of its defaults. An item that exists keeps its key; one that has such a
 * field but no key would get a wrong one, and is left alone. */
static void write_key_of_defaults(dyna_update_t *update, const dyna_index_def_t *index,
                                  const dyna_key_def_t *key, inputs_t *inputs) {
    dyna_expr_t *expr = update->expr;
    for (uint32_t i = 0; i < key->count && dyna_update_ok(update); i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (inputs->values[i]) continue;
        if (!field->initial || field->former_name_count || !dyna_field_is_stored(field)) {
            refuse_unknown(update, index, key, field);
            return;
        }
        store_default(update, field);
        if (dyna_key_is_plain(key)) return;
        void *value = dyna_arena_alloc(update->arena, 1, field->type->size);
        dyna_expr_ok(expr, value ? dyna_field_initial(field, update->arena, value) : DYNA_E_NO_MEMORY);
        inputs->values[i] = value;
        expr->out = update->extra_guards;
        update->plan->guards.checks_layout = true;
        dyna_expr_call(expr, " AND (attribute_exists", key->attribute);
        dyna_expr_call(expr, " OR attribute_not_exists", field->attribute);
        dyna_expr_write(expr, ")");
    }
    if (!dyna_update_begin_default(update, key->attribute)) return;
    write_key_value(update, key, inputs->values);
    dyna_expr_write(expr, ")");
}

static void keep_key(dyna_update_t *update, const dyna_index_def_t *index, const dyna_key_def_t *key) {
    bool plain = dyna_key_is_plain(key);
    bool creates = update->write->upsert && !index->sparse;
    inputs_t inputs = {0};
    gather(update, key, &inputs);
    if (has_key_attribute(&update->entity->keys, key->attribute)) return;

    if (plain) {
        if (creates && inputs.unknown && !dyna_update_touch_of(update, key->attribute))
            write_key_of_defaults(update, index, key, &inputs);
    } else if (!inputs.unknown) {
        if (dyna_update_begin(update, DYNA_CLAUSE_SET, key->attribute))
            write_key_value(update, key, inputs.values);
    } else if (inputs.changed || (index->sparse && !is_copy_of_attribute(key))) {
        refuse_unknown(update, index, key, inputs.unknown);
    } else if (index->sparse) {
        if (dyna_update_begin(update, DYNA_CLAUSE_SET, key->attribute))
            dyna_expr_name(update->expr, inputs.unknown->attribute);
    } else if (creates) {
        write_key_of_defaults(update, index, key, &inputs);
    }
}

static bool stays_in_index_with(const dyna_update_t *update, dyna_str_t attribute) {
    for (uint32_t i = 0; i < update->entity->index_count; i++) {
        const dyna_index_def_t *index = &update->entity->indexes[i];
        if (has_key_attribute(index, attribute) && !gather_index(update, index).removed) return true;
    }
    return false;
}

static void leave_index(dyna_update_t *update, const dyna_index_def_t *index, const dyna_field_t *removed) {
    if (!index->sparse)
        DYNA_UPDATE_REFUSE(update,
                           "%s.%s is an input of index %s, which is not sparse, so it cannot be removed",
                           update->entity->record->name, removed->name, index->name);
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (is_derived(update->entity, key) && !stays_in_index_with(update, key->attribute))
            dyna_update_begin(update, DYNA_CLAUSE_REMOVE, key->attribute);
    }
}

/* An index of literals and the table's own keys can take in any item that is updated. */
static void write_literal_keys(dyna_update_t *update, const dyna_index_def_t *index) {
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (key->count && !has_key_attribute(&update->entity->keys, key->attribute)) return;
    }
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (!is_derived(update->entity, key) || !dyna_update_begin_default(update, key->attribute)) continue;
        write_key_value(update, key, NULL);
        dyna_expr_write(update->expr, ")");
    }
}

static void keep_index(dyna_update_t *update, const dyna_index_def_t *index) {
    inputs_t inputs = gather_index(update, index);
    bool creates = update->write->upsert && (!index->sparse || !inputs.unknown);
    if (inputs.removed)
        leave_index(update, index, inputs.removed);
    else if (inputs.changed || creates)
        for (uint32_t i = 0; i < dyna_index_key_count(index); i++)
            keep_key(update, index, dyna_index_key(index, i));
    else
        write_literal_keys(update, index);
}

/* ---- Upserts, the discriminator and the version ---- */

static void complete_field(dyna_update_t *update, const dyna_field_t *field) {
    const dyna_entity_t *entity = update->entity;
    if (!dyna_field_is_stored(field) || field == entity->version) return;
    if (field->flags & DYNA_FIELD_TABLE_INPUT) {
        if (has_key_attribute(&entity->keys, field->attribute)) return;
        if (!dyna_update_begin_default(update, field->attribute)) return;
        dyna_expr_typed(update->expr, field->type, dyna_key_input(entity, update->write->subject, field),
                        field->name);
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
    for (uint32_t i = 0; i < entity->index_count; i++) keep_index(update, &entity->indexes[i]);
    if (dyna_entity_has_own_discriminator(entity) &&
        dyna_update_begin_default(update, entity->discriminator_attribute)) {
        dyna_expr_string(update->expr, entity->discriminator);
        dyna_expr_write(update->expr, ")");
    }
    if (entity->version) write_version(update);
}
