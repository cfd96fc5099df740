/* Plain JSON to and from values. */
#include "codec/value/parts.h"
#include "core/ascii.h"

typedef struct {
    dyna_arena_t *arena;
    bool keeps_nulls;
} plain_reader_t;

static size_t skip_digits(dyna_str_t text, size_t at) {
    while (at < text.len && dyna_ascii_digit(text.ptr[at])) at++;
    return at;
}

static bool has_at(dyna_str_t text, size_t at, char one, char other) {
    return at < text.len && (text.ptr[at] == one || text.ptr[at] == other);
}

/* DynamoDB's grammar is wider: it has "+1", ".5" and "007". */
static bool is_json_number(dyna_str_t text) {
    size_t start = has_at(text, 0, '-', '-'), at = skip_digits(text, start);
    if (at == start || (text.ptr[start] == '0' && at > start + 1)) return false;
    if (has_at(text, at, '.', '.')) {
        start = at + 1;
        at = skip_digits(text, start);
        if (at == start) return false;
    }
    if (has_at(text, at, 'e', 'E')) {
        start = at + 1 + has_at(text, at + 1, '+', '-');
        at = skip_digits(text, start);
        if (at == start) return false;
    }
    return at == text.len;
}

static dyna_code_t read_node(dyna_node_t node, unsigned depth, const plain_reader_t *reader,
                             dyna_value_t *out);

static dyna_code_t read_number(dyna_str_t token, dyna_value_t *out) {
    if (!is_json_number(token)) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "not valid JSON");
    dyna_decimal_t number;
    dyna_number_status_t status = dyna_decimal_read(&number, token);
    if (status != DYNA_NUMBER_OK) return dyna_refuse_number(DYNA_E_INVALID_ARGUMENT, status);
    *out = dyna_value_number(token);
    return DYNA_OK;
}

static dyna_code_t read_array(dyna_node_t array, unsigned depth, const plain_reader_t *reader,
                              dyna_value_t *out) {
    dyna_value_t *items = dyna_arena_take(reader->arena, dyna_node_count(array) * sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    DYNA_EACH_ELEMENT (element, array) {
        DYNA_TRY_AT(index, count, read_node(element, depth + 1, reader, &items[count]));
        count++;
    }
    *out = dyna_value_list(items, count);
    return DYNA_OK;
}

static dyna_code_t check_names(const dyna_item_t *item) {
    for (size_t i = 0; i < item->count; i++) {
        const dyna_attribute_t *attribute = &item->attributes[i];
        if (!attribute->name.len) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a name is empty");
        if (dyna_item_find(item, attribute->name) != &attribute->value)
            return dyna_error_path_name(dyna_fail(DYNA_E_INVALID_ARGUMENT, "the name occurs twice"),
                                        attribute->name);
    }
    return DYNA_OK;
}

static dyna_code_t read_object(dyna_node_t object, unsigned depth, const plain_reader_t *reader,
                               dyna_value_t *out) {
    dyna_arena_t *arena = reader->arena;
    dyna_attribute_t *attributes = dyna_arena_take(arena, dyna_node_count(object) * sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    size_t count = 0, kept = 0;
    DYNA_EACH_MEMBER (name, object) {
        dyna_attribute_t *attribute = &attributes[count++];
        attribute->name = dyna_node_text(name);
        DYNA_TRY_AT(name, attribute->name,
                    read_node(dyna_node_value(name), depth + 1, reader, &attribute->value));
    }
    *out = dyna_value_of_kind(DYNA_VALUE_M);
    DYNA_TRY(dyna_item_of(&out->as.map, attributes, count, arena));
    DYNA_TRY(check_names(&out->as.map));
    if (reader->keeps_nulls) return DYNA_OK;
    for (size_t i = 0; i < count; i++)
        if (attributes[i].value.kind != DYNA_VALUE_NULL) attributes[kept++] = attributes[i];
    return kept == count ? DYNA_OK : dyna_item_of(&out->as.map, attributes, kept, arena);
}

static dyna_code_t read_node(dyna_node_t node, unsigned depth, const plain_reader_t *reader,
                             dyna_value_t *out) {
    if (depth > DYNA_MAX_DEPTH) return dyna_refuse_depth();
    switch (dyna_node_kind(node)) {
    case DYNA_NODE_OBJECT: return read_object(node, depth, reader, out);
    case DYNA_NODE_ARRAY: return read_array(node, depth, reader, out);
    case DYNA_NODE_TOKEN: return read_number(dyna_node_text(node), out);
    case DYNA_NODE_STRING: *out = dyna_value_str(dyna_node_text(node)); break;
    case DYNA_NODE_NULL: *out = dyna_value_null(); break;
    default: *out = dyna_value_bool(dyna_node_kind(node) == DYNA_NODE_TRUE);
    }
    return DYNA_OK;
}

dyna_code_t dyna_plain_read(dyna_str_t json, unsigned depth, bool keeps_nulls, dyna_arena_t *arena,
                            dyna_value_t *out) {
    dyna_node_t root;
    DYNA_TRY(dyna_json_parse_verbatim(json, DYNA_MAX_DEPTH + 1, arena, &root));
    return dyna_error_path_end(read_node(root, depth, &(plain_reader_t){arena, keeps_nulls}, out),
                               DYNA_E_INVALID_ARGUMENT, "$");
}

static dyna_code_t write_number(dyna_buf_t *buf, const dyna_value_t *value) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    dyna_str_t text = dyna_number_text(value, buffer);
    if (!is_json_number(text)) {
        dyna_decimal_t number;
        DYNA_TRY(dyna_value_as_decimal(value, &number));
        text = dyna_decimal_format(number, buffer);
    }
    dyna_buf_str(buf, text);
    return DYNA_OK;
}

static dyna_code_t write_value(dyna_buf_t *buf, const dyna_value_t *value, unsigned depth) {
    /* One level more for an item, and one for the elements of a set. */
    if (depth > DYNA_MAX_DEPTH + 2) return dyna_refuse_depth();
    switch (value->kind) {
    case DYNA_VALUE_UNSET: return dyna_refuse_unset();
    case DYNA_VALUE_S: return dyna_json_string(buf, value->as.text);
    case DYNA_VALUE_N: return write_number(buf, value);
    case DYNA_VALUE_B: dyna_json_base64(buf, value->as.bytes); break;
    case DYNA_VALUE_BOOL: dyna_json_bool(buf, value->as.boolean); break;
    case DYNA_VALUE_NULL: DYNA_BUF_LITERAL(buf, "null"); break;
    case DYNA_VALUE_M:
        dyna_buf_char(buf, '{');
        for (size_t i = 0; i < value->as.map.count; i++) {
            const dyna_attribute_t *attribute = &value->as.map.attributes[i];
            DYNA_TRY_AT(name, attribute->name, dyna_json_member(buf, attribute->name));
            DYNA_TRY_AT(name, attribute->name, write_value(buf, &attribute->value, depth + 1));
        }
        dyna_buf_char(buf, '}');
        break;
    default:
        dyna_buf_char(buf, '[');
        for (size_t i = 0; i < value->as.list.count; i++) {
            dyna_json_comma(buf);
            DYNA_TRY_AT(index, i, write_value(buf, &value->as.list.items[i], depth + 1));
        }
        dyna_buf_char(buf, ']');
    }
    return DYNA_OK;
}

dyna_code_t dyna_value_to_plain_json(const dyna_value_t *value, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_code_t code = dyna_error_path_end(write_value(&buf, value, 1), DYNA_E_INVALID_ARGUMENT, "$");
    return dyna_json_finish(&buf, code, arena, json);
}

dyna_code_t dyna_item_to_plain_json(const dyna_item_t *item, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_value_t map = dyna_value_map(*item);
    return dyna_value_to_plain_json(&map, arena, json);
}

dyna_code_t dyna_value_from_plain_json(dyna_str_t json, dyna_arena_t *arena, dyna_value_t *out) {
    return dyna_plain_read(json, 1, false, arena, out);
}

dyna_code_t dyna_item_from_plain_json(dyna_str_t json, dyna_arena_t *arena, dyna_item_t *out) {
    dyna_value_t map;
    DYNA_TRY(dyna_plain_read(json, 0, false, arena, &map));
    if (map.kind != DYNA_VALUE_M)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "$: an item must be a JSON object");
    *out = map.as.map;
    return DYNA_OK;
}
