/* Values and items from DynamoDB JSON. The parser's own limit bounds the recursion. */
#include "codec/value/parts.h"
#include "core/base64.h"

dyna_code_t dyna_malformed_value(void) {
    return dyna_fail(DYNA_E_MAPPING, "not an attribute value such as {\"S\":\"text\"}");
}

dyna_code_t dyna_wrong_kind(dyna_value_kind_t expected, dyna_value_kind_t found) {
    if (found == expected || found == DYNA_VALUE_UNSET) return dyna_malformed_value();
    return dyna_fail(DYNA_E_MAPPING, "expected %s, found %s", dyna_value_kind_name(expected),
                     dyna_value_kind_name(found));
}

dyna_code_t dyna_read_bytes(dyna_str_t base64, dyna_arena_t *arena, dyna_bytes_t *out) {
    uint8_t *data = dyna_arena_take(arena, dyna_base64_data_size(base64.len) + 1);
    if (!data) return DYNA_E_NO_MEMORY;
    size_t size = 0;
    if (!dyna_base64_decode(data, &size, base64, DYNA_BASE64_STANDARD))
        return dyna_fail(DYNA_E_MAPPING, "the binary value is not base64");
    data[size] = 0;
    *out = dyna_bytes(data, size);
    return DYNA_OK;
}

static inline dyna_code_t read_scalar(dyna_value_kind_t kind, dyna_node_t contents, dyna_arena_t *arena,
                                      dyna_value_t *out) {
    *out = dyna_value_of_kind(kind);
    dyna_str_t text = dyna_node_str(contents);
    if (!text.ptr) return dyna_malformed_value();
    if (kind == DYNA_VALUE_B) return dyna_read_bytes(text, arena, &out->as.bytes);
    out->as.text = text;
    return DYNA_OK;
}

static dyna_code_t read_elements(dyna_value_kind_t kind, dyna_node_t array, dyna_arena_t *arena,
                                 dyna_value_t *out) {
    if (dyna_node_kind(array) != DYNA_NODE_ARRAY) return dyna_malformed_value();
    dyna_value_t *items = dyna_arena_take(arena, dyna_node_count(array) * sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    size_t i = 0;
    DYNA_EACH_ELEMENT (element, array) {
        DYNA_TRY_AT(index, i,
                    kind == DYNA_VALUE_L
                        ? dyna_read_value(element, arena, &items[i])
                        : read_scalar(dyna_set_element_kind(kind), element, arena, &items[i]));
        i++;
    }
    *out = dyna_value_list(items, i);
    out->kind = kind;
    return DYNA_OK;
}

static inline dyna_code_t read_value(dyna_node_t node, dyna_arena_t *arena, dyna_value_t *out) {
    dyna_node_t contents;
    dyna_value_kind_t kind = dyna_value_open(node, &contents);
    dyna_node_kind_t shape = dyna_node_kind(contents);
    switch (kind) {
    case DYNA_VALUE_UNSET: return dyna_malformed_value();
    case DYNA_VALUE_S:
    case DYNA_VALUE_N:
    case DYNA_VALUE_B: return read_scalar(kind, contents, arena, out);
    case DYNA_VALUE_BOOL:
        *out = dyna_value_bool(shape == DYNA_NODE_TRUE);
        return shape == DYNA_NODE_TRUE || shape == DYNA_NODE_FALSE ? DYNA_OK : dyna_malformed_value();
    case DYNA_VALUE_NULL:
        *out = dyna_value_null();
        return shape == DYNA_NODE_TRUE ? DYNA_OK : dyna_malformed_value();
    case DYNA_VALUE_M:
        *out = dyna_value_of_kind(kind);
        return dyna_read_attributes(contents, arena, &out->as.map);
    default: return read_elements(kind, contents, arena, out);
    }
}

dyna_code_t dyna_read_value(dyna_node_t node, dyna_arena_t *arena, dyna_value_t *out) {
    return read_value(node, arena, out);
}

dyna_code_t dyna_read_attributes(dyna_node_t node, dyna_arena_t *arena, dyna_item_t *out) {
    if (dyna_node_kind(node) != DYNA_NODE_OBJECT)
        return dyna_fail(DYNA_E_MAPPING, "not an object of attributes");
    dyna_attribute_t *attributes = dyna_arena_take(arena, dyna_node_count(node) * sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    DYNA_EACH_MEMBER (name, node) {
        dyna_attribute_t *attribute = &attributes[count++];
        attribute->name = dyna_node_text(name);
        DYNA_TRY_AT(name, attribute->name, read_value(dyna_node_value(name), arena, &attribute->value));
    }
    return dyna_item_of(out, attributes, count, arena);
}

dyna_code_t dyna_value_read(dyna_node_t node, dyna_arena_t *arena, dyna_value_t *out) {
    return dyna_error_path_end(dyna_read_value(node, arena, out), DYNA_E_MAPPING, "value");
}

dyna_code_t dyna_item_read(dyna_node_t node, dyna_arena_t *arena, dyna_item_t *out) {
    return dyna_error_path_end(dyna_read_attributes(node, arena, out), DYNA_E_MAPPING, "item");
}

/* The writer knows what DynamoDB can store, so writing is the check. */
dyna_code_t dyna_value_from_json(dyna_str_t json, dyna_arena_t *arena, dyna_value_t *out) {
    dyna_node_t root;
    DYNA_TRY(dyna_json_parse_once(json, arena, &root));
    DYNA_TRY(dyna_error_path_end(dyna_read_value(root, arena, out), DYNA_E_INVALID_ARGUMENT, "value"));
    dyna_buf_t scratch = {.pool = arena->pool};
    dyna_code_t code = dyna_value_write(&scratch, out);
    dyna_buf_free(&scratch);
    return code;
}

dyna_code_t dyna_item_from_json(dyna_str_t json, dyna_arena_t *arena, dyna_item_t *out) {
    dyna_node_t root;
    DYNA_TRY(dyna_json_parse_once(json, arena, &root));
    DYNA_TRY(dyna_error_path_end(dyna_read_attributes(root, arena, out), DYNA_E_INVALID_ARGUMENT, "item"));
    dyna_buf_t scratch = {.pool = arena->pool};
    dyna_code_t code = dyna_item_write(&scratch, out);
    dyna_buf_free(&scratch);
    return code;
}
