/* What decoding does off its hot path: missing, renamed and unknown attributes, lenient enums, and telling
 * whose an item is. */
#include "codec/record/kept.h"
#include "codec/record/key.h"
#include "core/names.h"

dyna_code_t dyna_need_extras(const dyna_record_t *record, dyna_arena_t *arena, void *object,
                             dyna_extras_t **extras) {
    *extras = (dyna_extras_t *)dyna_extras_of(record, object);
    if (*extras) return DYNA_OK;
    *extras = dyna_arena_take(arena, sizeof **extras);
    if (!*extras) return DYNA_E_NO_MEMORY;
    **extras = (dyna_extras_t){0};
    memcpy((char *)object + record->extras_slot, (void *)extras, sizeof *extras);
    return DYNA_OK;
}

dyna_code_t dyna_mark_partial(const dyna_record_t *record, dyna_arena_t *arena, void *object) {
    if (record->model_free) {
        ((dyna_item_t *)object)->partial = true;
        return DYNA_OK;
    }
    dyna_extras_t *extras = NULL;
    DYNA_TRY(dyna_need_extras(record, arena, object, &extras));
    extras->partial = true;
    return DYNA_OK;
}

dyna_code_t dyna_check_discriminator(const dyna_entity_t *entity, dyna_node_t item) {
    if (dyna_node_fits(entity, item)) return DYNA_OK;
    char attribute[DYNA_PRINTABLE_SIZE], text[DYNA_PRINTABLE_SIZE];
    dyna_printable(attribute, entity->discriminator_attribute);
    dyna_str_t found = dyna_node_discriminator(entity, item);
    if (!found.ptr) return dyna_fail(DYNA_E_MAPPING, "the discriminator %s is not a string", attribute);
    return dyna_fail(DYNA_E_MAPPING, "the item is of another entity: its %s is \"%s\", not \"%s\"", attribute,
                     dyna_printable(text, found), entity->discriminator.ptr);
}

/* Whether an unknown member lets an item into an index with `when` is known only to the newer writer who
 * stored it. So we note which of those indexes the item is in. */
static dyna_code_t keep_markers(const dyna_reader_t *reader, const dyna_pass_t *pass, dyna_extras_t *extras) {
    const dyna_entity_t *entity = pass->record->entity;
    for (uint32_t i = 0; entity && i < entity->index_count; i++) {
        const dyna_key_def_t *marker = entity->indexes[i].marker;
        if (marker && dyna_node_find(pass->item, marker->attribute).at)
            DYNA_TRY(dyna_item_setn(&extras->enums, reader->arena, marker->attribute, dyna_value_bool(true)));
    }
    return DYNA_OK;
}

static dyna_code_t keep_unknown_member(const dyna_reader_t *reader, dyna_pass_t *pass,
                                       const dyna_field_t *field, dyna_node_t node) {
    dyna_value_t stored;
    dyna_extras_t *extras = NULL;
    DYNA_TRY(dyna_read_value(node, reader->arena, &stored));
    DYNA_TRY(dyna_need_extras(pass->record, reader->arena, pass->object, &extras));
    dyna_store_uint(pass->object + field->offset, field->type->size, field->type->enumeration->count + 1);
    DYNA_TRY(keep_markers(reader, pass, extras));
    return dyna_item_setn(&extras->enums, reader->arena, field->attribute, stored);
}

dyna_code_t dyna_pass_recover(const dyna_reader_t *reader, dyna_pass_t *pass, const dyna_field_t *field,
                              const uint64_t *at, dyna_code_t code) {
    const dyna_type_t *type = field->type;
    dyna_node_t node = {at, reader->document}, contents;
    if (code == DYNA_READ_FOREIGN) {
        code = dyna_keep_field(reader, pass, field, at);
        if (code == DYNA_OK) code = dyna_keep_zeroed_id(reader, pass, field);
        return code == DYNA_OK ? code : dyna_error_path_field(code, field);
    }
    if (type->kind == DYNA_TYPE_ENUM && type->enumeration->lenient && !type->converter &&
        dyna_value_open(node, &contents) == dyna_scalar_kind(type))
        return keep_unknown_member(reader, pass, field, node);
    /* Another entity's attributes may come before its discriminator, which is the better explanation. */
    if (code != DYNA_E_NO_MEMORY && pass->record->entity &&
        !dyna_node_fits(pass->record->entity, pass->item)) {
        dyna_error_path_report(code, code, "");
        return dyna_check_discriminator(pass->record->entity, pass->item);
    }
    return dyna_error_path_field(code, field);
}

/* A field's own attribute has been read by now, and of its former names the first listed wins. */
static dyna_code_t read_former_names(const dyna_reader_t *reader, dyna_pass_t *pass, uint32_t rank) {
    DYNA_EACH_MEMBER (member, pass->item) {
        const dyna_name_t *name = dyna_name_find(&pass->record->names, dyna_node_text(member));
        if (name->role != DYNA_NAME_FORMER || name->rank != rank || pass->seen[name->field]) continue;
        DYNA_TRY(dyna_read_field(reader, pass, name->field, dyna_node_value(member).at));
    }
    return DYNA_OK;
}

dyna_code_t dyna_read_initial(const dyna_field_t *field, dyna_arena_t *arena, void *slot) {
    if (field->initial_text.ptr) {
        if (field->type->element) return DYNA_OK;
        /* A string must lie in the arena, and a name is looked up by whole words. */
        bool copied = field->type->kind == DYNA_TYPE_STRING || field->type->kind == DYNA_TYPE_ENUM;
        dyna_str_t text = copied ? dyna_arena_str(arena, field->initial_text) : field->initial_text;
        return text.ptr ? dyna_read_scalar(arena, field->type, text, slot) : DYNA_E_NO_MEMORY;
    }
    dyna_node_t node;
    DYNA_TRY(dyna_json_parse_once(dyna_s(field->initial), arena, &node));
    dyna_reader_t reader = {node.document, arena, false};
    return dyna_read_slot(&reader, field->type, node.at, slot, NULL);
}

/* Fills the slot of a required type that has a value for a missing attribute. */
static dyna_code_t read_missing(const dyna_type_t *type, dyna_arena_t *arena, void *slot) {
    if (dyna_type_is_set(type)) return DYNA_OK;
    if (type->converter && type->converter->read_missing)
        return dyna_converter_read_missing(type, arena, slot);
    return dyna_fail(DYNA_E_MAPPING, "the attribute is required but missing");
}

/* Spares the search of the item for an input of a sparse index that the item is not in. */
static bool may_be_in_a_key(const dyna_pass_t *pass, const dyna_field_t *field) {
    if (pass->key_count > DYNA_FEW_KEYS) return true;
    for (uint32_t i = 0; i < pass->key_count; i++)
        if (dyna_key_part_of(dyna_named_key(pass->record->entity, pass->notes->keys[i].name), field))
            return true;
    return false;
}

static dyna_code_t restore_input(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                 const dyna_field_t *field, bool *restored) {
    char *slot = pass->object + field->offset;
    void *value = dyna_slot_open(field->type, reader->arena, slot);
    if (!value) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_key_restore(value, restored, pass->record->entity, field, pass->item, reader->arena));
    if (!*restored && field->type->boxed) memset(slot, 0, sizeof(void *));
    return DYNA_OK;
}

static bool holds_null(const dyna_pass_t *pass, const dyna_field_t *field) {
    dyna_node_t contents;
    return pass->has_missing_value &&
           dyna_value_open(dyna_node_find(pass->item, field->attribute), &contents) == DYNA_VALUE_NULL;
}

static dyna_code_t fill_missing(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                const dyna_field_t *field) {
    const dyna_type_t *type = field->type;
    const dyna_entity_t *entity = pass->record->entity;
    void *slot = pass->object + field->offset;
    if (field->compute) return DYNA_OK;
    if (field->flags & DYNA_FIELD_IGNORED)
        return field->initial ? dyna_read_initial(field, reader->arena, slot) : DYNA_OK;
    bool restored = false;
    /* Whoever stored NULL in a field that may be missing cleared it, whatever key they left behind. */
    if (field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT) && may_be_in_a_key(pass, field) &&
        (field->flags & (DYNA_FIELD_REQUIRED | DYNA_FIELD_TABLE_INPUT) || !holds_null(pass, field)))
        DYNA_TRY(restore_input(reader, pass, field, &restored));
    if (restored) return DYNA_OK;
    /* A projection cannot tell what is missing from what it left out, so both get the default. */
    if (reader->partial) DYNA_TRY(dyna_mark_partial(pass->record, reader->arena, pass->object));
    if (field->initial && (type->optional || !dyna_type_is_set(type)))
        return dyna_read_initial(field, reader->arena, slot);
    if (reader->partial || type->optional || (entity && field == entity->version)) return DYNA_OK;
    dyna_code_t code = read_missing(type, reader->arena, slot);
    return code == DYNA_E_MAPPING && holds_null(pass, field) ? dyna_refuse_kind(type, DYNA_VALUE_NULL) : code;
}

static dyna_code_t keep_unknown(const dyna_reader_t *reader, const dyna_pass_t *pass) {
    dyna_extras_t *extras = NULL;
    DYNA_TRY(dyna_need_extras(pass->record, reader->arena, pass->object, &extras));
    dyna_attribute_t *attributes = dyna_arena_take(reader->arena, pass->unknown_count * sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (dyna_node_t member = {pass->first_unknown, reader->document}; count < pass->unknown_count;
         member = dyna_node_after(dyna_node_value(member))) {
        dyna_str_t name = dyna_node_text(member);
        if (dyna_name_find(&pass->record->names, name)->role != DYNA_NAME_UNKNOWN) continue;
        attributes[count].name = name;
        DYNA_TRY_AT(name, name,
                    dyna_read_value(dyna_node_value(member), reader->arena, &attributes[count++].value));
    }
    extras->unknown = dyna_item(attributes, count);
    return DYNA_OK;
}

dyna_code_t dyna_pass_finish(const dyna_reader_t *reader, dyna_pass_t *pass) {
    const dyna_record_t *record = pass->record;
    for (uint32_t rank = 0; rank < pass->former_ranks; rank++)
        DYNA_TRY(read_former_names(reader, pass, rank));
    for (uint32_t i = 0, left = pass->unread; left && i < record->field_count; i++) {
        if (pass->seen[i]) continue;
        left--;
        const dyna_field_t *field = &record->fields[i];
        DYNA_TRY_AT(field, field, fill_missing(reader, pass, field));
        if (!field->type->optional) DYNA_TRY(dyna_keep_zeroed_id(reader, pass, field));
    }
    return pass->unknown_count && !record->drop_unknown ? keep_unknown(reader, pass) : DYNA_OK;
}

static dyna_code_t read_selected(const dyna_type_t *type, dyna_node_t node, dyna_arena_t *arena, void *slot) {
    memset(slot, 0, dyna_slot_size(type));
    dyna_reader_t reader = {node.document, arena, false};
    bool missing = !node.at;
    if (!missing) DYNA_TRY(dyna_read_slot(&reader, type, node.at, slot, &missing));
    return missing && !type->optional ? read_missing(type, arena, slot) : DYNA_OK;
}

dyna_code_t dyna_slot_read(const dyna_type_t *type, const char *name, dyna_node_t node, dyna_arena_t *arena,
                           void *slot) {
    return dyna_error_path_end(read_selected(type, node, arena, slot), DYNA_E_MAPPING, name);
}

static dyna_str_t text_of_kind(dyna_node_t value, dyna_value_kind_t kind) {
    dyna_node_t contents;
    return dyna_value_open(value, &contents) == kind ? dyna_node_str(contents) : dyna_sn(NULL, 0);
}

dyna_str_t dyna_node_discriminator(const dyna_entity_t *entity, dyna_node_t item) {
    if (!entity->discriminator.ptr) return dyna_sn(NULL, 0);
    return text_of_kind(dyna_node_find(item, entity->discriminator_attribute), DYNA_VALUE_S);
}

bool dyna_node_fits(const dyna_entity_t *entity, dyna_node_t item) {
    if (!entity->discriminator.ptr) return true;
    dyna_node_t stored = dyna_node_find(item, entity->discriminator_attribute);
    return !stored.at || dyna_str_equal(text_of_kind(stored, DYNA_VALUE_S), entity->discriminator) ||
           dyna_node_get(stored, "NULL").at;
}

uint32_t dyna_collection_kind(const dyna_collection_t *collection, dyna_node_t item) {
    dyna_str_t found = dyna_node_discriminator(collection->entities[0], item);
    for (uint32_t i = 0; found.ptr && i < collection->count; i++)
        if (dyna_str_equal(found, collection->entities[i]->discriminator)) return i + 1;
    return 0;
}

dyna_code_t dyna_collection_read(const dyna_collection_t *collection, dyna_node_t item, bool partial,
                                 dyna_arena_t *arena, void *out) {
    uint32_t kind = dyna_collection_kind(collection, item);
    memcpy(out, &kind, sizeof kind);
    if (kind)
        return dyna_record_read(collection->entities[kind - 1]->record, item, partial, arena,
                                (char *)out + collection->union_offset);
    char text[DYNA_PRINTABLE_SIZE];
    return dyna_fail(DYNA_E_MAPPING, "%s: the item's discriminator \"%s\" is none of its entities'",
                     collection->name,
                     dyna_printable(text, dyna_node_discriminator(collection->entities[0], item)));
}

bool dyna_node_expired(const dyna_entity_t *entity, dyna_node_t item, int64_t now_ms) {
    if (!entity->ttl) return false;
    dyna_str_t text = text_of_kind(dyna_node_find(item, entity->ttl->attribute), DYNA_VALUE_N);
    dyna_decimal_t expiry;
    if (!text.ptr || dyna_decimal_read(&expiry, text) != DYNA_NUMBER_OK) return false;
    dyna_expiry_range_t expired = dyna_expired_range(now_ms);
    return dyna_decimal_compare(expiry, dyna_decimal(expired.first, 0)) >= 0 &&
           dyna_decimal_compare(expiry, dyna_decimal(expired.last, 0)) <= 0;
}
