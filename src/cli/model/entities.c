/* Tells which entity an item is, shows it by its fields, and makes one from fields. */
#include "cli/model/entities.h"

/* How much literal text the key has, or -1 if the item's attribute does not fit it. */
static int key_fit(const dyna_key_def_t *key, const dyna_item_t *item) {
    if (!key) return 0;
    const dyna_value_t *stored = dyna_item_find(item, key->attribute);
    if (!stored) return -1;
    if (!key->text) return 0;
    dyna_value_t inputs[DYNA_MAX_KEY_INPUTS] = {0}; /* no input is larger */
    if (stored->kind != DYNA_VALUE_S || dyna_key_parse(inputs, key, stored->as.text) != DYNA_OK) return -1;
    size_t literal = key->prefix.len;
    for (uint32_t i = 0; i < key->count; i++) literal += key->parts[i].literal.len;
    return (int)literal;
}

/* How sure it is that the item is the entity's; 0 if it is not. */
static int score(const dyna_entity_t *entity, const dyna_item_t *item, bool alone) {
    enum { KEYS_FIT = 1 << 16, NEEDS_NONE = 1 << 17, DISCRIMINATOR_FITS = 1 << 18 };
    bool marked = entity->discriminator.ptr && dyna_item_find(item, entity->discriminator_attribute);
    if (marked && !dyna_item_is(item, entity)) return 0;
    int partition = key_fit(entity->keys.partition[0], item);
    int sort = key_fit(entity->keys.sort[0], item);
    int keys = partition < 0 || sort < 0 ? 0 : KEYS_FIT + partition + sort;
    if (marked) return DISCRIMINATOR_FITS + keys;
    return !entity->discriminator.ptr && (keys || alone) ? NEEDS_NONE + keys : keys;
}

const gen_entity_tables_t *cli_identify(const cli_target_t *target, const dyna_item_t *item) {
    const gen_entity_tables_t *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < target->entity_count; i++) {
        int own = score(&target->entities[i]->entity, item, target->entity_count == 1);
        if (own <= best_score) continue;
        best = target->entities[i];
        best_score = own;
    }
    return best;
}

const char *cli_own_code_of_field(const gen_field_t *field) {
    if (field->compute) return field->compute;
    for (const gen_type_t *type = field->type; type; type = type->element)
        if (type->converter) return type->converter->c_name;
    return NULL;
}

const gen_field_t *cli_underivable_input(const gen_index_t *index) {
    for (size_t k = 0; gen_key_at(index, k); k++) {
        const gen_key_t *key = gen_key_at(index, k);
        for (size_t i = 0; i < key->input_count; i++) {
            const gen_field_t *field = key->inputs[i].field;
            if (field->compute || (key->text && cli_own_code_of_field(field))) return field;
        }
    }
    return NULL;
}

/* What a converter stores for a field need not be what its key holds, and only one of them can be given. */
dyna_code_t cli_require_derivable(const gen_entity_t *entity) {
    for (size_t i = 0; gen_index_at(entity, i); i++) {
        const gen_field_t *field = cli_underivable_input(gen_index_at(entity, i));
        if (field && !field->compute && field->stored)
            return CLI_REFUSE("a key holds %s, which needs your converter %s; give the item as it is stored, "
                              "in DynamoDB JSON (put --item)",
                              field->name, cli_own_code_of_field(field));
    }
    return DYNA_OK;
}

dyna_code_t cli_decode(const dyna_record_t *record, const dyna_item_t *item, dyna_arena_t *arena,
                       void **object) {
    *object = CLI_NEW(arena, char, record->size);
    return dyna_record_from_item(record, item, arena, *object);
}

static dyna_code_t fill_slot(const dyna_field_t *field, const dyna_value_t *stored, dyna_arena_t *arena,
                             char *object) {
    void *slot = object + field->offset;
    if (field->type->boxed) slot = *(void **)slot = CLI_NEW(arena, char, field->type->size);
    if (dyna_convert_read(field->type, stored, arena, memset(slot, 0, field->type->size)) == DYNA_OK)
        return DYNA_OK;
    return CLI_REFUSE("%s: %s", field->name, dyna_last_error()->message);
}

static dyna_code_t fill_missing(const gen_field_t *declared, const dyna_field_t *field, dyna_arena_t *arena,
                                char *object) {
    const gen_type_t *type = declared->type;
    if (declared->compute && !type->optional)
        return CLI_REFUSE("%s comes from your function %s, which only your program has; give its value",
                          field->name, declared->compute);
    bool is_set = type->kind == DYNA_TYPE_SET || type->form == DYNA_FORM_SET;
    if (field->flags & DYNA_FIELD_REQUIRED && !is_set && !declared->version)
        return CLI_REFUSE("%s is required, and not given", field->name);
    if (!field->initial || type->optional) return DYNA_OK;
    dyna_value_t initial;
    DYNA_TRY(dyna_value_from_json(dyna_s(field->initial), arena, &initial));
    return fill_slot(field, &initial, arena, object);
}

/* A struct carries an attribute that is no member of it only if it was read from an item that has it. */
static dyna_code_t add_extras(const gen_entity_tables_t *entity, const dyna_item_t *extras,
                              dyna_arena_t *arena, void **object) {
    const dyna_record_t *record = entity->entity.record;
    const char *first = *object;
    dyna_item_t item;
    DYNA_TRY(dyna_record_to_item(record, first, arena, &item));
    for (const dyna_attribute_t *each = extras->attributes; each < extras->attributes + extras->count; each++)
        if (!dyna_item_find(&item, each->name))
            DYNA_TRY(dyna_item_setn(&item, arena, each->name, each->value));
    DYNA_TRY(cli_decode(record, &item, arena, object));
    for (const dyna_field_t *field = record->fields; field < record->fields + record->field_count; field++)
        if (field->flags & DYNA_FIELD_IGNORED)
            memcpy((char *)*object + field->offset, first + field->offset,
                   field->type->boxed ? sizeof(void *) : field->type->size);
    return DYNA_OK;
}

dyna_code_t cli_make_entity(const gen_entity_tables_t *entity, const dyna_item_t *fields, dyna_arena_t *arena,
                            void **object) {
    const dyna_record_t *record = entity->entity.record;
    *object = CLI_NEW(arena, char, record->size);
    dyna_item_t extras = dyna_item(fields->attributes, fields->count);
    size_t taken = 0;
    for (uint32_t i = 0; i < record->field_count; i++) {
        const gen_field_t *declared = &entity->declared->record->fields[i];
        const dyna_field_t *field = &record->fields[i];
        const dyna_value_t *stored = dyna_item_find(fields, field->attribute);
        DYNA_TRY(stored ? fill_slot(field, stored, arena, *object)
                        : fill_missing(declared, field, arena, *object));
        taken += stored && !(declared->compute && declared->stored);
    }
    if (taken == fields->count) return DYNA_OK;
    for (uint32_t i = 0; i < record->field_count; i++) {
        const gen_field_t *declared = &entity->declared->record->fields[i];
        if (!declared->compute || !declared->stored)
            DYNA_TRY(dyna_item_remove(&extras, arena, declared->attribute));
    }
    return add_extras(entity, &extras, arena, object);
}

/* Whether the attribute is a field's, the discriminator, or written by one of the entity's templates. */
static bool is_declared(const gen_entity_t *entity, const char *attribute) {
    const gen_record_t *record = entity->record;
    for (const gen_field_t *field = record->fields; field < record->fields + record->field_count; field++) {
        if (gen_same(field->name, attribute) || (field->stored && gen_same(field->attribute, attribute)))
            return true;
        for (size_t i = 0; i < field->former_name_count; i++)
            if (gen_same(field->former_names[i], attribute)) return true;
    }
    for (size_t i = 0; gen_index_at(entity, i); i++)
        for (size_t k = 0; gen_key_at(gen_index_at(entity, i), k); k++)
            if (gen_same(gen_key_at(gen_index_at(entity, i), k)->attribute, attribute)) return true;
    return gen_same(entity->discriminator_attribute, attribute);
}

/* The value of a field that has no attribute: from a key, a former name or its default. Unset if it has none.
 */
static dyna_value_t value_in(const char *object, const dyna_field_t *field, dyna_arena_t *arena) {
    const void *slot = object + field->offset;
    if (field->type->boxed) slot = *(const void *const *)slot;
    dyna_value_t value = {0};
    bool has = slot && !(field->flags & DYNA_FIELD_IGNORED) &&
               dyna_convert_write(field->type, slot, arena, &value) == DYNA_OK;
    return has ? value : dyna_value_of_kind(DYNA_VALUE_UNSET);
}

dyna_code_t cli_view(const gen_entity_tables_t *entity, const dyna_item_t *item, dyna_arena_t *arena,
                     dyna_item_t *view) {
    const dyna_record_t *record = entity->entity.record;
    void *object = NULL;
    dyna_item_t whole = dyna_item(item->attributes, item->count);
    DYNA_TRY(cli_decode(record, &whole, arena, &object));
    dyna_attribute_t *shown =
        CLI_NEW(arena, dyna_attribute_t, view->count + record->field_count + item->count);
    size_t count = view->count;
    if (count) memcpy(shown, view->attributes, count * sizeof *shown);
    for (uint32_t i = 0; i < record->field_count; i++) {
        const dyna_field_t *field = &record->fields[i];
        const dyna_value_t *stored =
            entity->declared->record->fields[i].stored ? dyna_item_find(item, field->attribute) : NULL;
        /* What an index leaves out is not missing, so its default must not be shown. */
        if (!stored && item->partial && !(field->flags & DYNA_FIELD_KEY_ONLY)) continue;
        shown[count] = dyna_attribute(field->name, stored ? *stored : value_in(object, field, arena));
        count += shown[count].value.kind != DYNA_VALUE_UNSET;
    }
    for (size_t i = 0; i < item->count; i++)
        if (!is_declared(entity->declared, item->attributes[i].name.ptr))
            shown[count++] = item->attributes[i];
    *view = dyna_item(shown, count);
    return DYNA_OK;
}
