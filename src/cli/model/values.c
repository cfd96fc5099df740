/* Reads values as people write them, by the types of a schema. */
#include "cli/model/values.h"

#include "cli/frame/text.h"
#include "core/ascii.h"
#include "core/base64.h"

const dyna_field_t *cli_find_field(const dyna_record_t *record, dyna_str_t name) {
    for (int attempt = 0; attempt < 4; attempt++) {
        for (const dyna_field_t *field = record->fields; field < record->fields + record->field_count;
             field++) {
            dyna_str_t known = attempt % 2 ? field->attribute : dyna_s(field->name);
            if (attempt < 2 ? dyna_str_equal(known, name) : dyna_ascii_equal(known, name)) return field;
        }
    }
    return NULL;
}

dyna_code_t cli_need_field(const dyna_record_t *record, dyna_str_t name, const dyna_field_t **field) {
    *field = cli_find_field(record, name);
    if (*field) return DYNA_OK;
    cli_suggestion_t suggestion = {.typed = name};
    for (uint32_t i = 0; i < record->field_count; i++) cli_suggest(&suggestion, record->fields[i].name);
    char problem[160];
    (void)snprintf(problem, sizeof problem, "%s has no field", record->name);
    return cli_refuse_name(&suggestion, problem);
}

dyna_code_t cli_text_as(dyna_value_kind_t kind, dyna_str_t text, dyna_arena_t *arena, dyna_value_t *value) {
    *value = kind == DYNA_VALUE_N ? dyna_value_number(dyna_ascii_trim(text)) : dyna_value_str(text);
    dyna_str_t json;
    if (kind == DYNA_VALUE_N && dyna_value_to_json(value, arena, &json) != DYNA_OK)
        return CLI_REFUSE("it is not a number that DynamoDB can store");
    if (kind != DYNA_VALUE_B) return DYNA_OK;
    uint8_t *data = CLI_NEW(arena, uint8_t, dyna_base64_data_size(text.len));
    size_t size = 0;
    if (!dyna_base64_decode(data, &size, text, DYNA_BASE64_STANDARD)) return CLI_REFUSE("it is not base64");
    *value = dyna_value_bytes(dyna_bytes(data, size));
    return DYNA_OK;
}

static dyna_code_t read_bool(dyna_str_t text, dyna_value_t *value) {
    text = dyna_ascii_trim(text);
    bool is_true = dyna_ascii_equal(text, dyna_s("true")) || dyna_str_equal(text, dyna_s("1"));
    bool is_false = dyna_ascii_equal(text, dyna_s("false")) || dyna_str_equal(text, dyna_s("0"));
    *value = dyna_value_bool(is_true);
    return is_true || is_false ? DYNA_OK : CLI_REFUSE("it is neither true nor false");
}

static dyna_code_t read_member(const dyna_enum_t *enumeration, dyna_str_t text, dyna_value_t *value) {
    if (dyna_enum_parse(enumeration, text)) return DYNA_OK;
    cli_suggestion_t suggestion = {.typed = text};
    for (uint32_t i = 0; i < enumeration->count; i++) {
        dyna_str_t name = enumeration->members[i].name;
        *value = dyna_value_str(name);
        if (dyna_ascii_equal(name, text)) return DYNA_OK;
        cli_suggest(&suggestion, name.ptr);
    }
    return cli_refuse_name(&suggestion, "there is no member");
}

/* What the type's own stored form would be, if `text` spells a value of it. */
static dyna_code_t from_text(const dyna_type_t *type, dyna_str_t text, dyna_arena_t *arena,
                             dyna_value_t *value) {
    *value = dyna_value_str(text);
    dyna_date_t date;
    uint64_t number = 0;
    switch (type->kind) {
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT:
    case DYNA_TYPE_FLOAT:
    case DYNA_TYPE_DECIMAL:
    case DYNA_TYPE_FLAGS: return cli_text_as(DYNA_VALUE_N, text, arena, value);
    case DYNA_TYPE_BYTES: return cli_text_as(DYNA_VALUE_B, text, arena, value);
    case DYNA_TYPE_BOOL: return read_bool(text, value);
    case DYNA_TYPE_ENUM: return read_member(type->enumeration, text, value);
    case DYNA_TYPE_TIMESTAMP:
        if (dyna_ascii_number(text, &number)) *value = dyna_value_uint(number);
        if (dyna_date_parse(&date, text) == DYNA_OK)
            *value = dyna_value_s(cli_format(arena, "%.*sT00:00:00Z", (int)text.len, text.ptr));
        return DYNA_OK;
    default: return DYNA_OK;
    }
}

/* Takes the type's own form, such as a timestamp in ISO 8601, and also the form that its converter stores. */
static dyna_code_t read_scalar(const dyna_type_t *type, dyna_value_t given, dyna_arena_t *arena,
                               void *object) {
    if (given.kind == DYNA_VALUE_S) DYNA_TRY(from_text(type, given.as.text, arena, &given));
    if (type->form && dyna_convert_read(type, &given, arena, object) == DYNA_OK) return DYNA_OK;
    dyna_type_t own_form = {.kind = type->kind, .size = type->size, .enumeration = type->enumeration};
    return dyna_convert_read(&own_form, &given, arena, memset(object, 0, type->size));
}

static bool is_scalar(const dyna_type_t *type) {
    return !type->element && !type->record && !type->converter && type->kind != DYNA_TYPE_VALUE &&
           type->kind != DYNA_TYPE_JSON;
}

static dyna_code_t store(const cli_reading_t *reading, const dyna_type_t *type, dyna_value_t given,
                         dyna_value_t *stored);

static dyna_code_t store_elements(const cli_reading_t *reading, const dyna_type_t *type, dyna_value_t given,
                                  dyna_value_t *stored) {
    if (given.kind != DYNA_VALUE_L) return CLI_REFUSE("it is not a JSON array");
    size_t count = given.as.list.count;
    dyna_value_t *items = CLI_NEW(reading->arena, dyna_value_t, count);
    for (size_t i = 0; i < count; i++) {
        DYNA_TRY(store(reading, type->element, given.as.list.items[i], &items[i]));
        if (!items[i].kind) items[i] = dyna_value_null();
    }
    bool is_set = type->kind == DYNA_TYPE_SET || type->form == DYNA_FORM_SET;
    if (count || !is_set) *stored = is_set ? dyna_value_set(items, count) : dyna_value_list(items, count);
    return DYNA_OK;
}

static dyna_code_t store_entries(const cli_reading_t *reading, const dyna_type_t *type, dyna_value_t given,
                                 dyna_value_t *stored) {
    if (given.kind != DYNA_VALUE_M) return CLI_REFUSE("it is not a JSON object");
    dyna_item_t map = {0};
    if (type->record) DYNA_TRY(cli_store_fields(reading, type->record, &given.as.map, &map));
    for (size_t i = 0; !type->record && i < given.as.map.count; i++) {
        const dyna_attribute_t *entry = &given.as.map.attributes[i];
        dyna_value_t value;
        DYNA_TRY(store(reading, type->element, entry->value, &value));
        DYNA_TRY(dyna_item_setn(&map, reading->arena, entry->name, value));
    }
    *stored = dyna_value_map(map);
    return DYNA_OK;
}

static dyna_code_t store(const cli_reading_t *reading, const dyna_type_t *type, dyna_value_t given,
                         dyna_value_t *stored) {
    *stored = dyna_value_of_kind(DYNA_VALUE_UNSET);
    if (given.kind == DYNA_VALUE_NULL && type->kind != DYNA_TYPE_VALUE) return DYNA_OK;
    if (is_scalar(type)) {
        dyna_value_t object = {0}; /* room for any scalar */
        DYNA_TRY(read_scalar(type, given, reading->arena, &object));
        DYNA_TRY(dyna_convert_write(type, &object, reading->arena, stored));
        return DYNA_OK;
    }
    bool holds_json = type->element || type->record || type->kind == DYNA_TYPE_JSON;
    if (holds_json && reading->is_text && given.kind == DYNA_VALUE_S)
        DYNA_TRY(dyna_value_from_plain_json(given.as.text, reading->arena, &given));
    cli_reading_t inner = {.arena = reading->arena, .keeps_unknown = reading->keeps_unknown};
    if (type->record || type->kind == DYNA_TYPE_MAP) return store_entries(&inner, type, given, stored);
    if (type->element) return store_elements(&inner, type, given, stored);
    *stored = given;
    return DYNA_OK;
}

static dyna_code_t name_field(dyna_code_t code, const dyna_field_t *field) {
    if (code == DYNA_OK || code == DYNA_E_NO_MEMORY) return code;
    return CLI_REFUSE("%s: %s", field->name, dyna_last_error()->message);
}

dyna_code_t cli_store_field(const cli_reading_t *reading, const dyna_field_t *field,
                            const dyna_value_t *given, dyna_value_t *stored) {
    return name_field(store(reading, field->type, *given, stored), field);
}

dyna_code_t cli_read_field(const cli_reading_t *reading, const dyna_field_t *field, const dyna_value_t *given,
                           void *object) {
    if (is_scalar(field->type))
        return name_field(read_scalar(field->type, *given, reading->arena, object), field);
    dyna_value_t stored;
    DYNA_TRY(cli_store_field(reading, field, given, &stored));
    return name_field(dyna_convert_read(field->type, &stored, reading->arena, object), field);
}

dyna_code_t cli_store_fields(const cli_reading_t *reading, const dyna_record_t *record,
                             const dyna_item_t *given, dyna_item_t *stored) {
    for (const dyna_attribute_t *each = given->attributes; each < given->attributes + given->count; each++) {
        const dyna_field_t *field = cli_find_field(record, each->name);
        if (!field && !reading->keeps_unknown) return cli_need_field(record, each->name, &field);
        dyna_value_t value = each->value;
        if (field) DYNA_TRY(cli_store_field(reading, field, &each->value, &value));
        if (field && dyna_item_find(stored, field->attribute))
            return CLI_REFUSE("%s is given twice", field->name);
        DYNA_TRY(dyna_item_setn(stored, reading->arena, field ? field->attribute : each->name, value));
    }
    return DYNA_OK;
}
