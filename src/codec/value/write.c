/* Values and items as DynamoDB JSON, refusing what DynamoDB would. */
#include "codec/json/real.h"
#include "codec/value/parts.h"
#include "core/visibility.h"

dyna_code_t dyna_refuse_depth(void) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "it is nested more than %d levels deep", DYNA_MAX_DEPTH);
}

dyna_code_t dyna_refuse_empty_set(void) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the set is empty, which DynamoDB cannot store");
}

dyna_code_t dyna_refuse_unset(void) { return dyna_fail(DYNA_E_INVALID_ARGUMENT, "it is required but unset"); }

dyna_code_t dyna_refuse_number(dyna_code_t code, dyna_number_status_t status) {
    return dyna_fail(code, "the number %s", dyna_number_problem(status));
}

static dyna_code_t write_number(dyna_buf_t *buf, const dyna_value_t *value) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    dyna_str_t text = dyna_number_text(value, buffer);
    if (!text.ptr)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the number is not finite, or outside DynamoDB's range");
    if (value->number_form == DYNA_NUMBER_TEXT) {
        dyna_decimal_t number;
        dyna_number_status_t status = dyna_decimal_read(&number, text);
        if (status != DYNA_NUMBER_OK) return dyna_refuse_number(DYNA_E_INVALID_ARGUMENT, status);
    }
    dyna_json_trusted_string(buf, text);
    return DYNA_OK;
}

/* The contents of an S, N or B. */
static dyna_code_t write_scalar(dyna_buf_t *buf, const dyna_value_t *value) {
    if (value->kind == DYNA_VALUE_S) return dyna_json_string(buf, value->as.text);
    if (value->kind == DYNA_VALUE_N) return write_number(buf, value);
    dyna_json_base64(buf, value->as.bytes);
    return DYNA_OK;
}

static dyna_code_t write_set_elements(dyna_buf_t *buf, const dyna_value_t *set, dyna_distinct_t *distinct) {
    for (size_t i = 0; i < set->as.list.count; i++) {
        const dyna_value_t *element = &set->as.list.items[i];
        if (element->kind != dyna_set_element_kind(set->kind))
            return dyna_error_path_index(dyna_wrong_kind(dyna_set_element_kind(set->kind), element->kind), i);
        dyna_buf_char(buf, i ? ',' : '[');
        size_t start = buf->len;
        DYNA_TRY_AT(index, i, write_scalar(buf, element));
        DYNA_TRY_AT(index, i, dyna_distinct_add(distinct, start));
    }
    dyna_buf_char(buf, ']');
    return DYNA_OK;
}

static dyna_code_t write_set(dyna_buf_t *buf, const dyna_value_t *set) {
    if (!set->as.list.count) return dyna_refuse_empty_set();
    dyna_distinct_t distinct;
    DYNA_TRY(dyna_distinct_init(&distinct, buf, set->as.list.count, set->kind == DYNA_VALUE_NS));
    dyna_code_t code = write_set_elements(buf, set, &distinct);
    dyna_distinct_free(&distinct);
    return code;
}

static dyna_code_t write_contents(dyna_buf_t *buf, const dyna_value_t *value, unsigned depth) {
    switch (value->kind) {
    case DYNA_VALUE_S:
    case DYNA_VALUE_N:
    case DYNA_VALUE_B: return write_scalar(buf, value);
    case DYNA_VALUE_BOOL:
    case DYNA_VALUE_NULL:
        dyna_json_bool(buf, value->kind == DYNA_VALUE_NULL || value->as.boolean);
        return DYNA_OK;
    case DYNA_VALUE_L:
        dyna_buf_char(buf, '[');
        for (size_t i = 0; i < value->as.list.count; i++) {
            if (i) dyna_buf_char(buf, ',');
            DYNA_TRY_AT(index, i, dyna_write_value(buf, &value->as.list.items[i], depth + 1));
        }
        dyna_buf_char(buf, ']');
        return DYNA_OK;
    case DYNA_VALUE_M:
        dyna_buf_char(buf, '{');
        DYNA_TRY(dyna_write_attributes(buf, &value->as.map, depth + 1));
        dyna_buf_char(buf, '}');
        return DYNA_OK;
    default: return write_set(buf, value);
    }
}

dyna_code_t dyna_write_value(dyna_buf_t *buf, const dyna_value_t *value, unsigned depth) {
    if (value->kind < DYNA_VALUE_S || value->kind > DYNA_VALUE_M) return dyna_refuse_unset();
    if (depth > DYNA_MAX_DEPTH) return dyna_refuse_depth();
    dyna_write_tag(buf, value->kind);
    DYNA_TRY(write_contents(buf, value, depth));
    dyna_buf_char(buf, '}');
    return DYNA_OK;
}

dyna_code_t dyna_write_name(dyna_buf_t *buf, dyna_distinct_t *names, dyna_str_t name) {
    if (!name.len) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a name is empty, which DynamoDB refuses");
    if (name.len > UINT16_MAX)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a name has 64 KB or more, which DynamoDB refuses");
    dyna_json_comma(buf);
    size_t start = buf->len;
    DYNA_TRY(dyna_json_string(buf, name));
    DYNA_TRY(dyna_distinct_add(names, start));
    dyna_buf_char(buf, ':');
    return DYNA_OK;
}

static dyna_code_t write_members(dyna_buf_t *buf, const dyna_item_t *item, unsigned depth,
                                 dyna_distinct_t *names) {
    for (size_t i = 0; i < item->count; i++) {
        const dyna_attribute_t *attribute = &item->attributes[i];
        dyna_code_t code = dyna_write_name(buf, names, attribute->name);
        if (code != DYNA_OK) return attribute->name.len ? dyna_error_path_name(code, attribute->name) : code;
        DYNA_TRY_AT(name, attribute->name, dyna_write_value(buf, &attribute->value, depth));
    }
    return DYNA_OK;
}

dyna_code_t dyna_write_attributes(dyna_buf_t *buf, const dyna_item_t *item, unsigned depth) {
    dyna_distinct_t names;
    DYNA_TRY(dyna_distinct_init(&names, buf, item->count, false));
    dyna_code_t code = write_members(buf, item, depth, &names);
    dyna_distinct_free(&names);
    return code;
}

dyna_code_t dyna_value_write(dyna_buf_t *buf, const dyna_value_t *value) {
    DYNA_TRY(dyna_error_path_end(dyna_write_value(buf, value, 1), DYNA_E_INVALID_ARGUMENT, "value"));
    return dyna_buf_check(buf);
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_item_write(dyna_buf_t *buf, const dyna_item_t *item) {
    dyna_buf_char(buf, '{');
    DYNA_TRY(dyna_error_path_end(dyna_write_attributes(buf, item, 1), DYNA_E_INVALID_ARGUMENT, "item"));
    dyna_buf_char(buf, '}');
    return dyna_buf_check(buf);
}

dyna_code_t dyna_value_to_json(const dyna_value_t *value, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t buf = {.pool = arena->pool};
    return dyna_json_finish(&buf, dyna_value_write(&buf, value), arena, json);
}

dyna_code_t dyna_item_to_json(const dyna_item_t *item, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t buf = {.pool = arena->pool};
    return dyna_json_finish(&buf, dyna_item_write(&buf, item), arena, json);
}
