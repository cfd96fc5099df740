/* Key attributes from entities and typed keys, and inputs back from stored keys. */
#include "codec/record/key.h"

#include "codec/json/writer.h"
#include "codec/record/index_filter.h"
#include "codec/record/kept.h"
#include "core/keys/foreign_key.h"
#include "core/keys/text.h"
#include "core/visibility.h"

const dyna_key_part_t *dyna_key_part_of(const dyna_key_def_t *key, const dyna_field_t *field) {
    for (uint32_t i = 0; i < key->count; i++)
        if (key->parts[i].field == field) return &key->parts[i];
    return NULL;
}

const void *dyna_key_input(const dyna_entity_t *entity, const void *key, const dyna_field_t *field) {
    for (uint32_t i = 0; i < dyna_index_key_count(&entity->keys); i++) {
        const dyna_key_part_t *part = dyna_key_part_of(dyna_index_key(&entity->keys, i), field);
        if (part) return (const char *)key + part->key_offset;
    }
    return NULL;
}

void dyna_key_values(const void **values, const dyna_key_def_t *key, const void *inputs) {
    for (uint32_t i = 0; i < key->count; i++) values[i] = (const char *)inputs + key->parts[i].offset;
}

static void values_in_typed_key(const void **values, const dyna_key_def_t *key, const void *typed) {
    for (uint32_t i = 0; i < key->count; i++) values[i] = (const char *)typed + key->parts[i].key_offset;
}

static dyna_code_t compute(const void **slot, const dyna_field_t *field, const void *record,
                           dyna_arena_t *arena) {
    if (!arena)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the key needs an arena to compute %s", field->name);
    void *computed = dyna_arena_alloc(arena, 1, field->type->boxed ? sizeof(void *) : field->type->size);
    if (!computed) return dyna_fail_no_memory();
    *slot = computed;
    return field->compute(record, arena, computed);
}

static dyna_code_t values_in_record(const void **values, const dyna_key_def_t *key, const void *record,
                                    dyna_arena_t *arena) {
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        const void *slot = (const char *)record + field->offset;
        if (field->compute) DYNA_TRY(compute(&slot, field, record, arena));
        values[i] = dyna_slot_value(field->type, slot);
    }
    return DYNA_OK;
}

void dyna_key_write_text(dyna_buf_t *buf, const dyna_key_text_t *text) {
    DYNA_BUF_LITERAL(buf, "{\"S\":");
    dyna_json_trusted_string(buf, dyna_key_str(text));
    dyna_buf_char(buf, '}');
}

/* A field that is itself a key holds less than other fields may. The service would reject the whole request,
 * and in a batch not say for which item. */
static dyna_code_t check_plain_length(const dyna_key_def_t *key, const void *value) {
    const dyna_field_t *field = key->parts[0].field;
    const dyna_type_t *type = field->type;
    bool text = type->kind == DYNA_TYPE_STRING;
    if (!text && type->kind != DYNA_TYPE_BYTES) return DYNA_OK;
    if (type->converter || dyna_typed_is_absent(type, field->flags, value)) return DYNA_OK;
    size_t len = text ? ((const dyna_str_t *)value)->len : ((const dyna_bytes_t *)value)->len;
    if (len && len <= dyna_key_limit(key)) return DYNA_OK;
    return dyna_fail(DYNA_E_KEY_FORMAT, "the key %s has %zu bytes, and DynamoDB takes from 1 to %zu",
                     field->name, len, (size_t)dyna_key_limit(key));
}

dyna_code_t dyna_key_write_value(dyna_buf_t *buf, const dyna_key_def_t *key, const void *const *values) {
    if (dyna_key_is_plain(key)) {
        const dyna_field_t *field = key->parts[0].field;
        DYNA_TRY(check_plain_length(key, values[0]));
        return dyna_typed_write(buf, field->type, 0, field->name, values[0], NULL);
    }
    dyna_key_text_t text;
    DYNA_TRY(dyna_key_text_write(&text, key, values, key->count));
    dyna_key_write_text(buf, &text);
    return DYNA_OK;
}

/* In a key, a lenient enum that read as UNKNOWN is replaced by the name or number that its attribute held. */
typedef struct {
    dyna_field_t field;
    int64_t number;
} substitute_t;

static const void *use_stored(substitute_t *substitute, dyna_key_part_t *part, const dyna_value_t *stored) {
    static const dyna_type_t name = {.kind = DYNA_TYPE_STRING, .size = sizeof(dyna_str_t)};
    static const dyna_type_t number = {.kind = DYNA_TYPE_INT, .size = sizeof(int64_t)};
    bool by_name = part->format == DYNA_KEY_TEXT;
    if (by_name ? stored->kind != DYNA_VALUE_S : dyna_value_as_int(stored, &substitute->number) != DYNA_OK)
        return NULL;
    substitute->field = (dyna_field_t){.name = part->field->name, .type = by_name ? &name : &number};
    part->field = &substitute->field;
    return by_name ? (const void *)&stored->as.text : &substitute->number;
}

/* An item keeps the keys that a newer writer gave it, where the stored form of its enums tells them. */
static dyna_code_t write_value_of(dyna_buf_t *buf, const dyna_key_def_t *key, const void **values,
                                  const dyna_extras_t *extras) {
    if (!extras || !extras->enums.count || dyna_key_is_plain(key))
        return dyna_key_write_value(buf, key, values);
    dyna_key_part_t parts[DYNA_MAX_KEY_INPUTS];
    substitute_t substitutes[DYNA_MAX_KEY_INPUTS];
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        parts[i] = key->parts[i];
        if (!values[i] || !dyna_enum_is_unknown(field->type, values[i])) continue;
        const dyna_value_t *stored = dyna_item_find(&extras->enums, field->attribute);
        const void *value = stored ? use_stored(&substitutes[i], &parts[i], stored) : NULL;
        if (value) values[i] = value;
    }
    dyna_key_def_t substituted = *key;
    substituted.parts = parts;
    return dyna_key_write_value(buf, &substituted, values);
}

/* A key of the table, in the form that it was read in if that still applies. */
static dyna_code_t write_stored_key(dyna_buf_t *buf, const dyna_entity_t *entity, const dyna_key_def_t *key,
                                    const void **values, const void *record, dyna_arena_t *arena) {
    const dyna_extras_t *extras = dyna_extras_of(entity->record, record);
    if (!extras || !extras->kept) return write_value_of(buf, key, values, extras);
    const dyna_kept_t *kept = dyna_key_is_plain(key) ? dyna_kept_field(extras, key->parts[0].field) : NULL;
    if (kept && !dyna_typed_is_absent(kept->field->type, 0, values[0])) {
        dyna_encoder_t writer = {buf, NULL};
        bool absent = false;
        return dyna_encoder_end(&writer, dyna_write_kept_field(&writer, kept, values[0], 1, &absent),
                                kept->field->name);
    }
    const dyna_value_t *stored = NULL;
    DYNA_TRY(dyna_kept_key(&stored, entity, record, key->attribute, buf->pool, arena));
    return stored ? dyna_value_write(buf, stored) : write_value_of(buf, key, values, extras);
}

/* From `typed`, or if that is NULL from `record`. */
static dyna_code_t write_table_key(dyna_buf_t *buf, const dyna_entity_t *entity, const void *typed,
                                   const void *record, dyna_arena_t *arena) {
    if (!typed && !record) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the key or item is NULL");
    for (uint32_t i = 0; i < dyna_index_key_count(&entity->keys); i++) {
        const dyna_key_def_t *key = dyna_index_key(&entity->keys, i);
        const void *values[DYNA_MAX_KEY_INPUTS] = {0};
        if (typed)
            values_in_typed_key(values, key, typed);
        else
            DYNA_TRY(values_in_record(values, key, record, arena));
        dyna_buf_char(buf, i ? ',' : '{');
        dyna_buf_str(buf, key->member);
        DYNA_TRY(typed ? dyna_key_write_value(buf, key, values)
                       : write_stored_key(buf, entity, key, values, record, arena));
    }
    dyna_buf_char(buf, '}');
    return DYNA_OK;
}

dyna_code_t dyna_key_write(dyna_buf_t *buf, const dyna_entity_t *entity, const void *key) {
    return write_table_key(buf, entity, key, NULL, NULL);
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_key_write_of(dyna_buf_t *buf, const dyna_entity_t *entity,
                                                    const void *record, dyna_arena_t *arena) {
    dyna_encoder_t defaults = {.buf = buf, .scratch = arena};
    dyna_code_t code = record && arena ? dyna_apply_defaults(&defaults, entity->record, &record) : DYNA_OK;
    DYNA_TRY(dyna_error_path_end(code, code, entity->record->name));
    return write_table_key(buf, entity, NULL, record, arena);
}

/* The table's keys at 0, and then each index. */
static const dyna_index_def_t *keys_at(const dyna_entity_t *entity, uint32_t position) {
    return position ? &entity->indexes[position - 1] : &entity->keys;
}

/* The values of all the keys of one index. */
typedef struct {
    const void *values[DYNA_MAX_KEY_ATTRIBUTES][DYNA_MAX_KEY_INPUTS];
    bool absent; /* the item stays out of the index: one of them is absent, or its `when` does not hold */
} index_inputs_t;

static dyna_code_t gather(index_inputs_t *inputs, const dyna_entity_t *entity, const dyna_index_def_t *index,
                          const void *record, dyna_arena_t *arena) {
    inputs->absent = index->when_count && !dyna_index_admits(entity, index, record);
    for (uint32_t k = 0; k < dyna_index_key_count(index) && !inputs->absent; k++) {
        const dyna_key_def_t *key = dyna_index_key(index, k);
        DYNA_TRY(values_in_record(inputs->values[k], key, record, arena));
        for (uint32_t i = 0; index->sparse && i < key->count; i++) {
            const dyna_field_t *field = key->parts[i].field;
            if (field->type->optional || field->flags & DYNA_FIELD_OMIT_EMPTY)
                inputs->absent |= dyna_typed_is_absent(field->type, field->flags, inputs->values[k][i]);
        }
    }
    return DYNA_OK;
}

/* Whether the table, or an index before `position` that the item is in, has this attribute too. */
static dyna_code_t written_before(bool *written, const dyna_entity_t *entity, uint32_t position,
                                  dyna_str_t attribute, const void *record, dyna_arena_t *arena) {
    *written = false;
    for (uint32_t i = 0; i < position && !*written; i++) {
        if (!dyna_index_has_attribute(keys_at(entity, i), attribute)) continue;
        index_inputs_t inputs;
        DYNA_TRY(gather(&inputs, entity, keys_at(entity, i), record, arena));
        *written = !inputs.absent;
    }
    return DYNA_OK;
}

dyna_code_t dyna_key_write_members(dyna_buf_t *buf, const dyna_entity_t *entity, const void *record,
                                   dyna_arena_t *arena) {
    const dyna_extras_t *extras = dyna_extras_of(entity->record, record);
    for (uint32_t position = 0; position <= entity->index_count; position++) {
        const dyna_index_def_t *index = keys_at(entity, position);
        index_inputs_t inputs;
        DYNA_TRY(gather(&inputs, entity, index, record, arena));
        for (uint32_t k = 0; !inputs.absent && k < dyna_index_key_count(index); k++) {
            const dyna_key_def_t *key = dyna_index_key(index, k);
            bool written = dyna_key_is_plain(key);
            if (written) DYNA_TRY(check_plain_length(key, inputs.values[k][0]));
            if (!written) DYNA_TRY(written_before(&written, entity, position, key->attribute, record, arena));
            const dyna_value_t *kept = NULL;
            if (!written && extras && extras->kept)
                DYNA_TRY(dyna_kept_key(&kept, entity, record, key->attribute, buf->pool, arena));
            if (written || kept) continue;
            dyna_buf_str(buf, key->member);
            DYNA_TRY(write_value_of(buf, key, inputs.values[k], extras));
            dyna_buf_char(buf, ',');
        }
    }
    return DYNA_OK;
}

dyna_code_t dyna_key_write_attribute(dyna_buf_t *buf, const dyna_entity_t *entity, const void *record,
                                     dyna_str_t attribute, dyna_arena_t *arena) {
    for (uint32_t position = 0; position <= entity->index_count; position++) {
        const dyna_index_def_t *index = keys_at(entity, position);
        for (uint32_t k = 0; k < dyna_index_key_count(index); k++) {
            const dyna_key_def_t *key = dyna_index_key(index, k);
            if (!dyna_str_equal(key->attribute, attribute)) continue;
            index_inputs_t inputs;
            inputs.absent = false;
            DYNA_TRY(position ? gather(&inputs, entity, index, record, arena)
                              : values_in_record(inputs.values[k], key, record, arena));
            if (!inputs.absent)
                return write_value_of(buf, key, inputs.values[k], dyna_extras_of(entity->record, record));
        }
    }
    return DYNA_OK;
}

static dyna_code_t restore_from(void *value, const dyna_key_def_t *key, const dyna_key_part_t *part,
                                dyna_str_t text, dyna_arena_t *arena) {
    void *values[DYNA_MAX_KEY_INPUTS] = {0};
    values[part - key->parts] = value;
    /* The strict reading is repeated after a failure, to leave its message as the last error. */
    if (dyna_key_text_read(values, key, text) != DYNA_OK && !dyna_foreign_key_read(value, key, part, text) &&
        dyna_key_text_read(values, key, text) != DYNA_OK)
        return dyna_fail(DYNA_E_MAPPING, "%s is restored from the attribute %s, but %s", part->field->name,
                         key->attribute.ptr, dyna_last_error()->message);
    if (part->field->type->kind != DYNA_TYPE_STRING) return DYNA_OK;
    dyna_str_t *string = value;
    if (string->ptr[string->len]) *string = dyna_arena_str(arena, *string);
    return string->ptr ? DYNA_OK : dyna_fail_no_memory();
}

dyna_code_t dyna_key_restore(void *value, bool *restored, const dyna_entity_t *entity,
                             const dyna_field_t *field, dyna_node_t item, dyna_arena_t *arena) {
    *restored = false;
    for (uint32_t position = 0; position <= entity->index_count; position++) {
        const dyna_index_def_t *index = keys_at(entity, position);
        for (uint32_t k = 0; k < dyna_index_key_count(index); k++) {
            const dyna_key_def_t *key = dyna_index_key(index, k);
            const dyna_key_part_t *part = dyna_key_is_plain(key) ? NULL : dyna_key_part_of(key, field);
            if (!part || !dyna_key_part_is_lossless(part)) continue;
            dyna_node_t stored = dyna_node_find(item, key->attribute);
            if (!stored.at) continue;
            DYNA_TRY(restore_from(value, key, part, dyna_node_str(dyna_node_get(stored, "S")), arena));
            *restored = true;
            return DYNA_OK;
        }
    }
    return DYNA_OK;
}

dyna_code_t dyna_key_check(const dyna_key_def_t *key, const void *const *values, uint32_t count) {
    dyna_key_text_t text;
    if (!dyna_key_is_plain(key)) return dyna_key_text_write(&text, key, values, count);
    const dyna_field_t *field = key->parts[0].field;
    if (!count) return DYNA_OK;
    if (dyna_typed_is_absent(field->type, DYNA_FIELD_OMIT_EMPTY, values[0]))
        return dyna_fail(DYNA_E_KEY_FORMAT, "the key %s is unset or empty", field->name);
    if (field->type->kind != DYNA_TYPE_STRING || field->type->converter) return DYNA_OK;
    const dyna_str_t *string = values[0];
    if (string->len <= dyna_key_limit(key) && dyna_is_utf8(*string)) return DYNA_OK;
    return dyna_fail(DYNA_E_KEY_FORMAT, "the key %s is ill-formed UTF-8, or longer than DynamoDB allows",
                     field->name);
}

bool dyna_key_is_valid(const dyna_entity_t *entity, const void *key) {
    for (uint32_t i = 0; i < dyna_index_key_count(&entity->keys); i++) {
        const dyna_key_def_t *def = dyna_index_key(&entity->keys, i);
        const void *values[DYNA_MAX_KEY_INPUTS] = {0};
        values_in_typed_key(values, def, key);
        if (dyna_key_check(def, values, def->count) != DYNA_OK) return false;
    }
    return true;
}

bool dyna_partition_is_valid(const dyna_index_def_t *index, const void *inputs) {
    for (uint32_t i = 0; i < index->partition_count; i++) {
        const void *values[DYNA_MAX_KEY_INPUTS] = {0};
        dyna_key_values(values, index->partition[i], inputs);
        if (dyna_key_check(index->partition[i], values, index->partition[i]->count) != DYNA_OK) return false;
    }
    return true;
}

dyna_code_t dyna_key_of(void *key, const dyna_entity_t *entity, const void *record, dyna_arena_t *arena) {
    for (uint32_t k = 0; k < dyna_index_key_count(&entity->keys); k++) {
        const dyna_key_def_t *def = dyna_index_key(&entity->keys, k);
        const void *values[DYNA_MAX_KEY_INPUTS];
        DYNA_TRY(values_in_record(values, def, record, arena));
        for (uint32_t i = 0; i < def->count; i++)
            memcpy((char *)key + def->parts[i].key_offset, values[i], def->parts[i].field->type->size);
    }
    return DYNA_OK;
}

/* A plain key's text is whatever its field stores. */
static dyna_code_t format_plain(dyna_key_text_t *out, const dyna_key_def_t *key, const void *value,
                                dyna_arena_t *arena) {
    const dyna_field_t *field = key->parts[0].field;
    dyna_value_t stored;
    dyna_str_t text;
    DYNA_TRY(dyna_key_check(key, &value, 1));
    DYNA_TRY(dyna_convert_write(field->type, value, arena, &stored));
    DYNA_TRY(dyna_value_as_str(&stored, &text));
    if (text.len > dyna_key_limit(key))
        return dyna_fail(DYNA_E_KEY_FORMAT, "the key %s is longer than DynamoDB allows", field->name);
    memcpy(out->text, text.ptr, text.len);
    out->len = text.len;
    return DYNA_OK;
}

static dyna_code_t format(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                          uint32_t count, dyna_key_extent_t extent) {
    if (dyna_key_is_plain(key)) {
        dyna_arena_t *arena = dyna_arena_new();
        dyna_code_t code = arena ? format_plain(out, key, values[0], arena) : DYNA_E_NO_MEMORY;
        dyna_arena_free(arena);
        return code;
    }
    DYNA_TRY(dyna_key_text_write(out, key, values, count));
    if (extent == DYNA_KEY_PARTIAL) out->len -= key->parts[count - 1].literal.len;
    if (extent == DYNA_KEY_UPPER_BOUND) dyna_key_text_close(out, dyna_key_limit(key));
    return DYNA_OK;
}

dyna_code_t dyna_key_format(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                            uint32_t count, dyna_key_extent_t extent) {
    dyna_code_t code = format(out, key, values, count, extent);
    if (code != DYNA_OK) out->len = 0;
    out->text[out->len] = '\0';
    return code;
}

dyna_code_t dyna_key_parse(void *inputs, const dyna_key_def_t *key, dyna_str_t text) {
    void *values[DYNA_MAX_KEY_INPUTS] = {0};
    for (uint32_t i = 0; i < key->count; i++)
        values[i] = memset((char *)inputs + key->parts[i].offset, 0, key->parts[i].field->type->size);
    return dyna_key_text_read(values, key, text);
}
