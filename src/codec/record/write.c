/* An entity or a document as the attributes of an item or a map. While one is written, every member ends in a
 * comma, and the closing brace replaces the last. */
#include "codec/record/field.h"
#include "codec/record/kept.h"
#include "codec/record/key.h"
#include "core/visibility.h"

enum { INPUT = DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT };

static bool is_unset(const dyna_type_t *type, const void *slot) {
    bool collection = type->kind >= DYNA_TYPE_LIST && type->kind <= DYNA_TYPE_MAP;
    return !type->optional && !collection && dyna_typed_is_absent(type, 0, slot);
}

/* A zeroed id counts as unset, except in a struct that was read with one. */
static bool is_forgotten_id(const dyna_record_t *record, const dyna_field_t *field, const char *object) {
    if (field->compute || field->flags & DYNA_FIELD_IGNORED ||
        !dyna_id_is_zeroed(field->type, object + field->offset))
        return false;
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    return !extras || !extras->has_zeroed_id;
}

static dyna_code_t new_slot(dyna_encoder_t *writer, const dyna_type_t *type, void **slot) {
    DYNA_TRY(dyna_encoder_scratch(writer));
    *slot = dyna_arena_alloc(writer->scratch, 1, dyna_slot_size(type));
    return *slot ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* Keys and computed fields see what is stored, so defaults go into a copy of the object first. */
static dyna_code_t apply_default(dyna_encoder_t *writer, const dyna_record_t *record,
                                 const dyna_field_t *field, const void *original, const void **object) {
    DYNA_TRY(dyna_encoder_scratch(writer));
    char *copy =
        *object == original ? dyna_arena_copy(writer->scratch, original, record->size) : (char *)*object;
    if (!copy) return DYNA_E_NO_MEMORY;
    *object = copy;
    return dyna_read_initial(field, writer->scratch, memset(copy + field->offset, 0, field->type->size));
}

dyna_code_t dyna_apply_defaults(dyna_encoder_t *writer, const dyna_record_t *record, const void **object) {
    const void *original = *object;
    for (const dyna_field_t *field = record->fields; field != dyna_fields_end(record); field++) {
        if (field->compute) DYNA_TRY(dyna_encoder_scratch(writer));
        if (field->initial && !field->compute &&
            (is_unset(field->type, (const char *)original + field->offset) ||
             is_forgotten_id(record, field, original)))
            DYNA_TRY_AT(field, field, apply_default(writer, record, field, original, object));
    }
    return DYNA_OK;
}

/* A forgotten field is reported as such, whether or not a key needs it. */
DYNA_COLD static dyna_code_t explain_key_failure(const dyna_record_t *record, const char *object,
                                                 dyna_code_t code) {
    for (const dyna_field_t *field = record->fields; field != dyna_fields_end(record); field++) {
        bool needed = field->flags & INPUT && !(field->flags & DYNA_FIELD_OMIT_EMPTY) && !field->compute;
        if (needed && is_unset(field->type, object + field->offset))
            return dyna_error_path_field(dyna_refuse_unset(), field);
    }
    return code;
}

static dyna_code_t store_version(const dyna_field_t *field, void *slot, int64_t version) {
    dyna_scalar_t stored;
    size_t size = field->type->size;
    dyna_store_uint(&stored, size, (uint64_t)version);
    bool fits = field->type->kind == DYNA_TYPE_INT
                    ? dyna_load_int(&stored, size) == version
                    : version >= 0 && dyna_load_uint(&stored, size) == (uint64_t)version;
    if (!fits) return dyna_fail(DYNA_E_RANGE, "the version overflows %s", field->name);
    memcpy(slot, &stored, size);
    return DYNA_OK;
}

static dyna_code_t write_field(dyna_encoder_t *writer, const dyna_field_t *field, const void *slot,
                               const dyna_extras_t *extras, unsigned depth) {
    dyna_buf_t *buf = writer->buf;
    const dyna_type_t *type = field->type;
    const dyna_kept_t *kept = dyna_kept_field(extras, field);
    const dyna_value_t *unknown_member =
        extras && dyna_enum_is_unknown(type, slot) ? dyna_item_find(&extras->enums, field->attribute) : NULL;
    size_t start = buf->len;
    bool absent = false;
    dyna_buf_str(buf, field->member);
    if (unknown_member)
        DYNA_TRY(dyna_write_value(buf, unknown_member, depth));
    else if (kept)
        DYNA_TRY(dyna_write_kept_field(writer, kept, slot, depth, &absent));
    else
        DYNA_TRY(dyna_write_typed(writer, type, field->flags, dyna_slot_value(type, slot), depth, &absent));
    if (absent && field->flags & DYNA_FIELD_NULL_FOR_ABSENT) {
        DYNA_BUF_LITERAL(buf, "{\"NULL\":true},");
        return DYNA_OK;
    }
    if (!absent) {
        dyna_buf_char(buf, ',');
        return DYNA_OK;
    }
    buf->len = start;
    return field->flags & DYNA_FIELD_OMIT_EMPTY || !is_unset(type, slot) ? DYNA_OK : dyna_refuse_unset();
}

/* The first field from `field` on whose stored form is kept, or `end` if none comes before that. */
static const dyna_field_t *first_kept(const dyna_extras_t *extras, const dyna_field_t *field,
                                      const dyna_field_t *end) {
    for (const dyna_kept_t *kept = extras ? extras->kept : NULL; kept; kept = kept->next)
        if (kept->field && kept->field >= field && kept->field < end) end = kept->field;
    return end;
}

static dyna_code_t write_fields(dyna_encoder_t *writer, const dyna_record_t *record, const char *object,
                                const int64_t *version, unsigned depth) {
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    const dyna_field_t *replaced = version && record->entity ? record->entity->version : NULL;
    dyna_scalar_t next_version;
    const dyna_field_t *end = dyna_fields_end(record);
    for (const dyna_field_t *field = record->fields; field != end; field++) {
        const dyna_field_t *special =
            first_kept(extras, field, replaced && field <= replaced ? replaced : end);
        if (depth <= DYNA_MAX_DEPTH) field = dyna_write_simple_fields(writer->buf, field, special, object);
        if (field == end) break;
        if (!field->initial && is_forgotten_id(record, field, object))
            return dyna_error_path_field(dyna_refuse_unset(), field);
        if (field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED) && !dyna_kept_field(extras, field))
            continue;
        const void *slot = object + field->offset;
        if (field->compute) {
            if (!(field->flags & DYNA_FIELD_WRITE_ONLY)) continue;
            void *computed = NULL;
            DYNA_TRY(new_slot(writer, field->type, &computed));
            DYNA_TRY_AT(field, field, field->compute(object, writer->scratch, computed));
            slot = computed;
        } else if (field == replaced) {
            DYNA_TRY_AT(field, field, store_version(field, &next_version, *version));
            slot = &next_version;
        }
        DYNA_TRY_AT(field, field, write_field(writer, field, slot, extras, depth));
    }
    return DYNA_OK;
}

static dyna_code_t write_members(dyna_encoder_t *writer, const dyna_record_t *record, const void *object,
                                 const int64_t *version, unsigned depth) {
    if (record->model_free) return dyna_write_attributes(writer->buf, object, depth);
    if (record->derives) DYNA_TRY(dyna_apply_defaults(writer, record, &object));
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    if (record->entity) {
        dyna_code_t code = dyna_key_write_members(writer->buf, record->entity, object, writer->scratch);
        if (code == DYNA_OK && extras) code = dyna_write_kept_keys(writer, record->entity, object);
        if (code != DYNA_OK) return explain_key_failure(record, object, code);
        dyna_buf_str(writer->buf, record->entity->discriminator_member);
    }
    DYNA_TRY(write_fields(writer, record, object, version, depth));
    if (!extras || !extras->unknown.count) return DYNA_OK;
    DYNA_TRY(dyna_buf_check(writer->buf));
    writer->buf->len -= writer->buf->data[writer->buf->len - 1] == ',';
    return dyna_write_attributes(writer->buf, &extras->unknown, depth);
}

static bool is_partial(const dyna_record_t *record, const void *object) {
    if (record->model_free) return ((const dyna_item_t *)object)->partial;
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    return extras && extras->partial;
}

dyna_code_t dyna_write_record(dyna_encoder_t *writer, const dyna_record_t *record, const void *object,
                              const int64_t *version, unsigned depth) {
    dyna_buf_t *buf = writer->buf;
    if (is_partial(record, object))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "it is partial, read through a projection, and writing it would erase the rest");
    dyna_buf_char(buf, '{');
    DYNA_TRY(write_members(writer, record, object, version, depth));
    DYNA_TRY(dyna_buf_check(buf));
    buf->len -= buf->data[buf->len - 1] == ',';
    dyna_buf_char(buf, '}');
    return DYNA_OK;
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_record_write(dyna_buf_t *buf, const dyna_record_t *record,
                                                    const void *object, const int64_t *version) {
    if (!object) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s: the item is NULL", record->name);
    dyna_encoder_t writer = {buf, NULL};
    return dyna_encoder_end(&writer, dyna_write_record(&writer, record, object, version, 1), record->name);
}

int64_t dyna_entity_version(const dyna_entity_t *entity, const void *object) {
    const dyna_type_t *type = entity->version->type;
    const void *slot = (const char *)object + entity->version->offset;
    if (type->kind == DYNA_TYPE_INT) return dyna_load_int(slot, type->size);
    uint64_t version = dyna_load_uint(slot, type->size);
    return version > INT64_MAX ? INT64_MAX : (int64_t)version;
}

dyna_code_t dyna_entity_set_version(const dyna_entity_t *entity, void *object, int64_t version) {
    return store_version(entity->version, (char *)object + entity->version->offset, version);
}
