/* One value of a schema type as an attribute value. */
#include "codec/json/escape_scan.h"
#include "codec/json/real.h"
#include "codec/record/field.h"
#include "codec/record/parts.h"
#include "codec/record/vector.h"
#include "core/types/calendar.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"

/* Holds the text of every type of bounded length, and its quotes. */
enum { SHORT_TEXT_SIZE = 64 };

dyna_value_kind_t dyna_type_stored_kind(const dyna_type_t *type) {
    if (type->converter) return DYNA_VALUE_UNSET;
    return dyna_type_is_set(type) ? dyna_set_kind(type->element) : dyna_scalar_kind(type);
}

static inline bool is_impossible_time(const dyna_type_t *type, const void *value) {
    switch (type->kind) {
    case DYNA_TYPE_TIMESTAMP: return dyna_timestamp_is_impossible(*(const dyna_timestamp_t *)value);
    case DYNA_TYPE_DATE: return dyna_date_is_impossible(*(const dyna_date_t *)value);
    case DYNA_TYPE_TIME: return dyna_time_is_impossible(*(const dyna_time_t *)value);
    default: return false;
    }
}

static inline bool is_absent(const dyna_type_t *type, uint32_t flags, const void *value) {
    if (!value) return true;
    bool omit_empty = flags & DYNA_FIELD_OMIT_EMPTY;
    switch (type->kind) {
    case DYNA_TYPE_STRING:
    case DYNA_TYPE_JSON:
        return !((const dyna_str_t *)value)->ptr || (omit_empty && !((const dyna_str_t *)value)->len);
    case DYNA_TYPE_BYTES:
        return !((const dyna_bytes_t *)value)->ptr || (omit_empty && !((const dyna_bytes_t *)value)->len);
    case DYNA_TYPE_TIMESTAMP:
        return !((const dyna_timestamp_t *)value)->set && !is_impossible_time(type, value);
    case DYNA_TYPE_DATE: return !((const dyna_date_t *)value)->set && !is_impossible_time(type, value);
    case DYNA_TYPE_TIME: return !((const dyna_time_t *)value)->set && !is_impossible_time(type, value);
    case DYNA_TYPE_VALUE: return ((const dyna_value_t *)value)->kind == DYNA_VALUE_UNSET;
    case DYNA_TYPE_ENUM: return dyna_load_uint(value, type->size) == 0;
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP:
        return !((const dyna_array_t *)value)->count && (omit_empty || dyna_type_is_set(type));
    default: return false;
    }
}

bool dyna_typed_is_absent(const dyna_type_t *type, uint32_t flags, const void *value) {
    return is_absent(type, flags, value);
}

dyna_code_t dyna_encoder_scratch(dyna_encoder_t *writer) {
    if (!writer->scratch) writer->scratch = dyna_arena_from(writer->buf->pool, 512);
    return writer->scratch ? DYNA_OK : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_encoder_end(dyna_encoder_t *writer, dyna_code_t code, const char *root) {
    if (writer->scratch) dyna_arena_free(writer->scratch);
    DYNA_TRY(dyna_error_path_end(code, code == DYNA_E_KEY_FORMAT ? code : DYNA_E_INVALID_ARGUMENT, root));
    return dyna_buf_check(writer->buf);
}

static size_t real_text(char *out, const dyna_type_t *type, const void *value) {
    bool single = type->size == sizeof(float);
    double number = single ? (double)*(const float *)value : *(const double *)value;
    return dyna_real_check(number) == DYNA_NUMBER_OK ? dyna_real_write(out, number, single) : 0;
}

static size_t timestamp_text(char *out, const dyna_type_t *type, const dyna_timestamp_t *at) {
    dyna_form_t form = type->form;
    if (!form) return dyna_timestamp_write(out, at, DYNA_PRECISION_TICKS);
    if (form == DYNA_FORM_SDK_TIMESTAMP) return dyna_timestamp_write(out, at, DYNA_PRECISION_MS);
    if (form == DYNA_FORM_SPELLED) return dyna_spelling_write(out, at, type->spelling);
    if (form == DYNA_FORM_OFFSET_TIMESTAMP) return dyna_timestamp_write_offset(out, at);
    if (!at->set || !dyna_timestamp_from_ticks(at->ticks).set) return 0;
    return dyna_int_write(out, form == DYNA_FORM_EPOCH_MILLIS ? dyna_timestamp_to_unix_ms(*at)
                                                              : dyna_timestamp_to_time_t(*at));
}

/* 0 for a value that has no text. */
static inline size_t short_text(char *out, const dyna_type_t *type, const void *value) {
    switch (type->kind) {
    case DYNA_TYPE_BOOL: return dyna_uint_write(out, *(const bool *)value);
    case DYNA_TYPE_INT: return dyna_int_write(out, dyna_load_int(value, type->size));
    case DYNA_TYPE_FLOAT: return real_text(out, type, value);
    case DYNA_TYPE_DECIMAL: return dyna_decimal_write(out, value);
    case DYNA_TYPE_UUID: return dyna_uuid_write(out, value);
    case DYNA_TYPE_ULID: return dyna_ulid_write(out, value);
    case DYNA_TYPE_TIMESTAMP: return timestamp_text(out, type, value);
    case DYNA_TYPE_DATE: return dyna_date_write(out, value);
    case DYNA_TYPE_TIME: return dyna_time_write(out, value);
    case DYNA_TYPE_DURATION: return dyna_duration_write(out, value);
    default: return dyna_uint_write(out, dyna_load_uint(value, type->size));
    }
}

bool dyna_is_own_text(const dyna_type_t *type, const void *value, dyna_str_t text) {
    char own[SHORT_TEXT_SIZE];
    return dyna_str_equal(dyna_sn(own, short_text(own, type, value)), text);
}

DYNA_COLD static dyna_code_t refuse_range(const dyna_type_t *type) {
    if (type->kind == DYNA_TYPE_FLOAT || type->kind == DYNA_TYPE_DECIMAL)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the number is not finite, or outside DynamoDB's range");
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the date or time is out of range");
}

static dyna_code_t write_enum(dyna_buf_t *buf, const dyna_type_t *type, const void *value) {
    const dyna_enum_t *enumeration = type->enumeration;
    uint64_t position = dyna_load_uint(value, type->size) - 1;
    if (position >= enumeration->count)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the value is no member of %s%s", enumeration->name,
                         dyna_enum_is_unknown(type, value) ? ": UNKNOWN is written only where it was read"
                                                           : "");
    if (type->form != DYNA_FORM_NUMBER) {
        dyna_json_trusted_string(buf, enumeration->members[position].name);
        return DYNA_OK;
    }
    dyna_buf_char(buf, '"');
    dyna_buf_int(buf, enumeration->members[position].number);
    dyna_buf_char(buf, '"');
    return DYNA_OK;
}

/* The contents of a value that is stored as S, N or B. */
static inline dyna_code_t write_scalar(dyna_buf_t *buf, const dyna_type_t *type, const void *value) {
    if (type->kind == DYNA_TYPE_STRING) return dyna_json_string(buf, *(const dyna_str_t *)value);
    if (type->kind == DYNA_TYPE_ENUM) return write_enum(buf, type, value);
    if (type->kind == DYNA_TYPE_BYTES) {
        dyna_json_base64(buf, *(const dyna_bytes_t *)value);
        return DYNA_OK;
    }
    char *out = dyna_buf_reserve(buf, SHORT_TEXT_SIZE);
    if (!out) return DYNA_E_NO_MEMORY;
    size_t len = short_text(out + 1, type, value);
    if (!len) return refuse_range(type);
    out[0] = out[len + 1] = '"';
    buf->len += len + 2;
    return DYNA_OK;
}

/* Each of these two writes a whole attribute value and a comma at `out`, and returns the end; or NULL. */

static inline char *put_text(char *out, dyna_str_t text) {
    memcpy(out, "{\"S\":\"\0", 8);
    dyna_escape_scan_t scan = dyna_copy_and_scan(out + 6, text);
    if (!text.len || scan.escapes || (scan.beyond_ascii && !dyna_is_utf8(text))) return NULL;
    return (char *)memcpy(out + 6 + text.len, "\"},", 4) + 3;
}

static inline char *put_short(char *out, const dyna_type_t *type, const void *value) {
    dyna_value_kind_t kind = dyna_scalar_kind(type);
    if (kind == DYNA_VALUE_BOOL)
        return *(const bool *)value ? stpcpy(out, "{\"BOOL\":true},") : stpcpy(out, "{\"BOOL\":false},");
    memcpy(out, kind == DYNA_VALUE_N ? "{\"N\":\"\0" : "{\"S\":\"\0", 8);
    size_t len = short_text(out + 6, type, value);
    return len ? (char *)memcpy(out + 6 + len, "\"},", 4) + 3 : NULL;
}

const dyna_field_t *dyna_write_simple_fields(dyna_buf_t *buf, const dyna_field_t *field,
                                             const dyna_field_t *end, const char *object) {
    enum { PUNCTUATION = 16 };
    for (; field < end; field++) {
        const dyna_type_t *type = field->type;
        if (field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED) || field->compute || type->converter)
            break;
        const void *value = dyna_slot_value(type, object + field->offset);
        if (!value && field->flags & DYNA_FIELD_NULL_FOR_ABSENT) break;
        if (!value) continue;
        dyna_str_t text = {0};
        if (type->kind == DYNA_TYPE_STRING) {
            text = *(const dyna_str_t *)value;
            if (!text.ptr) break;
        } else if (type->kind == DYNA_TYPE_ENUM && type->form == DYNA_FORM_DEFAULT) {
            uint64_t position = dyna_load_uint(value, type->size) - 1;
            if (position >= type->enumeration->count) break;
            text = type->enumeration->members[position].name;
        } else if (type->kind > DYNA_TYPE_DURATION || dyna_id_is_zeroed(type, value)) {
            break;
        }
        char *out = dyna_buf_reserve(buf, field->member.len + text.len + SHORT_TEXT_SIZE + PUNCTUATION);
        if (!out) break;
        dyna_copy_and_scan(out, field->member);
        out += field->member.len;
        out = text.ptr ? put_text(out, text) : put_short(out, type, value);
        if (!out) break;
        buf->len = (size_t)(out - buf->data);
    }
    return field;
}

DYNA_COLD static dyna_code_t refuse_absent(const dyna_type_t *type, const void *value) {
    if (value && dyna_type_is_set(type)) return dyna_refuse_empty_set();
    if (!type->converter || is_absent(type, 0, value)) return dyna_refuse_unset();
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "its converter leaves it out, which is not possible here");
}

static dyna_code_t write_set_elements(dyna_buf_t *buf, const dyna_type_t *type, const dyna_array_t *set,
                                      dyna_distinct_t *distinct) {
    for (size_t i = 0; i < set->count; i++) {
        const void *value = set->items + i * type->entry_size;
        if (is_absent(type->element, 0, value)) return dyna_error_path_index(dyna_refuse_unset(), i);
        dyna_buf_char(buf, i ? ',' : '[');
        size_t start = buf->len;
        DYNA_TRY_AT(index, i, write_scalar(buf, type->element, value));
        DYNA_TRY_AT(index, i, dyna_distinct_add(distinct, start));
    }
    DYNA_BUF_LITERAL(buf, "]}");
    return DYNA_OK;
}

static dyna_code_t write_set(dyna_buf_t *buf, const dyna_type_t *type, const dyna_array_t *set) {
    dyna_write_tag(buf, dyna_set_kind(type->element));
    dyna_distinct_t distinct;
    /* Of the other numbers, equal ones have equal text. */
    DYNA_TRY(dyna_distinct_init(&distinct, buf, set->count, type->element->kind == DYNA_TYPE_DECIMAL));
    dyna_code_t code = write_set_elements(buf, type, set, &distinct);
    dyna_distinct_free(&distinct);
    return code;
}

/* An element cannot be left out: an absent one is NULL if its type is optional. */
static dyna_code_t write_element(dyna_encoder_t *writer, const dyna_type_t *type, const void *slot,
                                 unsigned depth) {
    const void *value = dyna_slot_value(type, slot);
    bool absent = false;
    DYNA_TRY(dyna_write_typed(writer, type, 0, value, depth, &absent));
    if (!absent) return DYNA_OK;
    if (!type->optional || (value && dyna_type_is_set(type))) return refuse_absent(type, value);
    dyna_value_t null = dyna_value_null();
    return dyna_write_value(writer->buf, &null, depth);
}

static dyna_code_t write_list(dyna_encoder_t *writer, const dyna_type_t *type, const dyna_array_t *list,
                              unsigned depth) {
    DYNA_BUF_LITERAL(writer->buf, "{\"L\":[");
    for (size_t i = 0; i < list->count; i++) {
        if (i) dyna_buf_char(writer->buf, ',');
        DYNA_TRY_AT(index, i,
                    write_element(writer, type->element, list->items + i * type->entry_size, depth + 1));
    }
    DYNA_BUF_LITERAL(writer->buf, "]}");
    return DYNA_OK;
}

static dyna_code_t write_vector(dyna_buf_t *buf, const dyna_type_t *type, const dyna_array_t *vector,
                                unsigned depth) {
    if (depth == DYNA_MAX_DEPTH) return dyna_refuse_depth();
    DYNA_BUF_LITERAL(buf, "{\"L\":");
    DYNA_TRY(dyna_vector_write(buf, (const float *)vector->items, vector->count, type->dimensions));
    dyna_buf_char(buf, '}');
    return DYNA_OK;
}

static dyna_code_t write_entries(dyna_encoder_t *writer, const dyna_type_t *type, const dyna_array_t *map,
                                 unsigned depth, dyna_distinct_t *keys) {
    DYNA_BUF_LITERAL(writer->buf, "{\"M\":{");
    for (size_t i = 0; i < map->count; i++) {
        const char *entry = map->items + i * type->entry_size;
        DYNA_TRY_AT(entry, i, dyna_write_name(writer->buf, keys, *(const dyna_str_t *)entry));
        DYNA_TRY_AT(entry, i, write_element(writer, type->element, entry + type->value_offset, depth + 1));
    }
    DYNA_BUF_LITERAL(writer->buf, "}}");
    return DYNA_OK;
}

static dyna_code_t write_array(dyna_encoder_t *writer, const dyna_type_t *type, const dyna_array_t *array,
                               unsigned depth) {
    if (array->count && !array->items)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "it has a count, but no items");
    if (dyna_type_is_set(type)) return write_set(writer->buf, type, array);
    if (type->dimensions) return write_vector(writer->buf, type, array, depth);
    if (type->kind == DYNA_TYPE_LIST) return write_list(writer, type, array, depth);
    dyna_distinct_t keys;
    DYNA_TRY(dyna_distinct_init(&keys, writer->buf, array->count, false));
    dyna_code_t code = write_entries(writer, type, array, depth, &keys);
    dyna_distinct_free(&keys);
    return code;
}

static dyna_code_t write_json(dyna_encoder_t *writer, dyna_str_t json, unsigned depth) {
    dyna_value_t stored;
    DYNA_TRY(dyna_encoder_scratch(writer));
    DYNA_TRY(dyna_plain_read(json, depth, false, writer->scratch, &stored));
    return dyna_write_value(writer->buf, &stored, depth);
}

static dyna_code_t write_converted(dyna_encoder_t *writer, const dyna_type_t *type, const void *value,
                                   unsigned depth, bool *absent) {
    if (is_impossible_time(type, value)) return refuse_range(type);
    dyna_value_t stored = dyna_value_of_kind(DYNA_VALUE_UNSET);
    DYNA_TRY(dyna_encoder_scratch(writer));
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    dyna_code_t code = type->converter->write(value, writer->scratch, &stored);
    dyna_converter_leave(outer);
    DYNA_TRY(code);
    *absent = stored.kind == DYNA_VALUE_UNSET;
    return *absent ? DYNA_OK : dyna_write_value(writer->buf, &stored, depth);
}

dyna_code_t dyna_write_typed(dyna_encoder_t *writer, const dyna_type_t *type, uint32_t flags,
                             const void *value, unsigned depth, bool *absent) {
    dyna_buf_t *buf = writer->buf;
    *absent = is_absent(type, flags, value);
    if (*absent) return DYNA_OK;
    if (depth > DYNA_MAX_DEPTH) return dyna_refuse_depth();
    if (type->converter) return write_converted(writer, type, value, depth, absent);
    switch (type->kind) {
    case DYNA_TYPE_VALUE: return dyna_write_value(buf, value, depth);
    case DYNA_TYPE_JSON: return write_json(writer, *(const dyna_str_t *)value, depth);
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: return write_array(writer, type, value, depth);
    default: break;
    }
    dyna_value_kind_t kind = dyna_scalar_kind(type);
    dyna_write_tag(buf, kind);
    if (kind == DYNA_VALUE_BOOL)
        dyna_json_bool(buf, *(const bool *)value);
    else if (kind == DYNA_VALUE_M)
        DYNA_TRY(dyna_write_record(writer, type->record, value, NULL, depth + 1));
    else
        DYNA_TRY(write_scalar(buf, type, value));
    dyna_buf_char(buf, '}');
    return DYNA_OK;
}

dyna_code_t dyna_typed_write(dyna_buf_t *buf, const dyna_type_t *type, uint32_t flags, const char *name,
                             const void *value, bool *absent) {
    dyna_encoder_t writer = {buf, NULL};
    bool left_out = false;
    dyna_code_t code = dyna_write_typed(&writer, type, flags, value, 1, &left_out);
    if (absent)
        *absent = left_out;
    else if (code == DYNA_OK && left_out)
        code = is_absent(type, 0, value) || type->converter
                   ? refuse_absent(type, value)
                   : dyna_fail(DYNA_E_INVALID_ARGUMENT, "it is empty, and so counts as absent");
    return dyna_encoder_end(&writer, code, name);
}
