/* Writes the stored forms that a read kept, wherever the caller has not changed the value. */
#include "codec/record/field.h"
#include "codec/record/kept.h"
#include "codec/record/key.h"

/* Fills the zeroed slot with what the kept value reads as. */
static dyna_code_t read_again(const dyna_kept_t *kept, dyna_arena_t *arena, void *slot) {
    const dyna_field_t *field = kept->field;
    const dyna_type_t *type = field->type;
    bool missing = kept->stored.kind == DYNA_VALUE_NULL && dyna_null_is_missing(type);
    if (!missing) {
        dyna_buf_t buf = {.pool = arena->pool};
        dyna_node_t node;
        DYNA_TRY(dyna_parse_written(&buf, dyna_write_value(&buf, &kept->stored, 1), arena, &node));
        DYNA_TRY(
            dyna_read_slot(&(dyna_reader_t){node.document, arena, false}, type, node.at, slot, &missing));
    }
    if (!missing) return DYNA_OK;
    if (field->initial) return dyna_read_initial(field, arena, slot);
    return type->optional || !type->converter || !type->converter->read_missing
               ? DYNA_OK
               : dyna_converter_read_missing(type, arena, slot);
}

/* Whether equal values are sure to be written alike. */
static bool is_plain_value(const dyna_type_t *type) {
    if (type->converter) return false;
    return dyna_type_is_set(type) || (type->kind <= DYNA_TYPE_BYTES && type->kind != DYNA_TYPE_TIMESTAMP);
}

/* What a write makes of the slot, as JSON in the scratch; empty if it is absent. */
static dyna_code_t own_json(dyna_encoder_t *writer, const dyna_field_t *field, const void *slot,
                            unsigned depth, dyna_str_t *json) {
    dyna_buf_t buf = {.pool = writer->buf->pool};
    dyna_encoder_t inner = {&buf, writer->scratch};
    bool absent = false;
    dyna_code_t code = dyna_write_typed(&inner, field->type, field->flags, dyna_slot_value(field->type, slot),
                                        depth, &absent);
    return dyna_json_finish(&buf, code, writer->scratch, json);
}

/* The same as a value, which is unset if it is absent. JSON keeps its nulls here, since the stored may. */
static dyna_code_t own_value(dyna_encoder_t *writer, const dyna_field_t *field, const void *slot,
                             unsigned depth, dyna_value_t *value) {
    const dyna_type_t *type = field->type;
    *value = dyna_value_of_kind(DYNA_VALUE_UNSET);
    dyna_str_t json;
    dyna_node_t node;
    if (type->kind == DYNA_TYPE_JSON && !type->converter && !dyna_typed_is_absent(type, field->flags, slot))
        return dyna_plain_read(*(const dyna_str_t *)slot, depth, true, writer->scratch, value);
    DYNA_TRY(own_json(writer, field, slot, depth, &json));
    if (!json.len) return DYNA_OK;
    DYNA_TRY(dyna_json_parse_once(json, writer->scratch, &node));
    return dyna_read_value(node, writer->scratch, value);
}

static dyna_code_t write_unread_field(dyna_encoder_t *writer, const dyna_kept_t *kept, const void *slot,
                                      unsigned depth, bool *absent) {
    dyna_str_t json;
    DYNA_TRY(own_json(writer, kept->field, slot, depth, &json));
    if (dyna_str_equal(json, kept->derived)) return dyna_write_value(writer->buf, &kept->stored, depth);
    *absent = !json.len;
    dyna_buf_str(writer->buf, json);
    return DYNA_OK;
}

/* The most common kept form needs no second reading: a NULL that was read as absent, in a field that still
 * is. */
static bool is_still_null(const dyna_kept_t *kept, const void *slot) {
    const dyna_type_t *type = kept->field->type;
    if (kept->stored.kind != DYNA_VALUE_NULL || kept->derived.ptr || kept->field->initial) return false;
    return type->optional && !type->converter && dyna_null_is_missing(type) &&
           dyna_typed_is_absent(type, 0, dyna_slot_value(type, slot));
}

dyna_code_t dyna_write_kept_field(dyna_encoder_t *writer, const dyna_kept_t *kept, const void *slot,
                                  unsigned depth, bool *absent) {
    const dyna_field_t *field = kept->field;
    const dyna_type_t *type = field->type;
    *absent = false;
    if (is_still_null(kept, slot)) return dyna_write_value(writer->buf, &kept->stored, depth);
    DYNA_TRY(dyna_encoder_scratch(writer));
    if (kept->derived.ptr) return write_unread_field(writer, kept, slot, depth, absent);

    void *original = dyna_arena_alloc(writer->scratch, 1, dyna_slot_size(type));
    if (!original) return DYNA_E_NO_MEMORY;
    dyna_value_t before, after;
    dyna_code_t code = read_again(kept, writer->scratch, original);
    if (code == DYNA_OK && is_plain_value(type) && dyna_slots_equal(type, original, slot))
        return dyna_write_value(writer->buf, &kept->stored, depth);
    if (code == DYNA_OK) code = own_value(writer, field, original, depth, &before);
    if (code == DYNA_E_NO_MEMORY) return code;
    if (code != DYNA_OK) {
        /* What was stored cannot be compared, so the caller's value replaces it. */
        dyna_error_path_report(code, code, "");
        return dyna_write_typed(writer, type, field->flags, dyna_slot_value(type, slot), depth, absent);
    }
    DYNA_TRY(own_value(writer, field, slot, depth, &after));
    DYNA_TRY(dyna_kept_merge(type, &kept->stored, &before, &after, writer->scratch));
    *absent = after.kind == DYNA_VALUE_UNSET;
    return *absent ? DYNA_OK : dyna_write_value(writer->buf, &after, depth);
}

dyna_code_t dyna_kept_key(const dyna_value_t **stored, const dyna_entity_t *entity, const void *object,
                          dyna_str_t attribute, dyna_pool_t *pool, dyna_arena_t *arena) {
    const dyna_extras_t *extras = dyna_extras_of(entity->record, object);
    const dyna_kept_t *kept = extras ? extras->kept : NULL;
    while (kept && !(kept->key && dyna_str_equal(kept->key->attribute, attribute))) kept = kept->next;
    *stored = NULL;
    if (!kept) return DYNA_OK;
    dyna_buf_t buf = {.pool = pool};
    dyna_code_t code = dyna_key_write_attribute(&buf, entity, object, attribute, arena);
    if (code == DYNA_OK) code = dyna_buf_check(&buf);
    if (code == DYNA_OK && dyna_str_equal(dyna_buf_view(&buf), kept->derived)) *stored = &kept->stored;
    dyna_buf_free(&buf);
    return code;
}

dyna_code_t dyna_write_kept_keys(dyna_encoder_t *writer, const dyna_entity_t *entity, const void *object) {
    for (const dyna_kept_t *kept = dyna_extras_of(entity->record, object)->kept; kept; kept = kept->next) {
        const dyna_value_t *stored = NULL;
        if (!kept->key) continue;
        DYNA_TRY(
            dyna_kept_key(&stored, entity, object, kept->key->attribute, writer->buf->pool, writer->scratch));
        if (stored != &kept->stored) continue;
        dyna_buf_str(writer->buf, kept->key->member);
        DYNA_TRY(dyna_write_value(writer->buf, stored, 1));
        dyna_buf_char(writer->buf, ',');
    }
    return DYNA_OK;
}
