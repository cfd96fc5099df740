/* Unwraps the item of a record in DynamoDB JSON, and checks it against a table's keys. */
#include "cli/files/stored.h"

#include "codec/json/real.h"
#include "codec/value/value.h"

enum { MAX_ITEM_BYTES = 400 << 10, MAX_PARTITION_BYTES = 2048, MAX_SORT_BYTES = 1024 };

/* A wrapper holds attributes, where an attribute of the same name would hold a value. */
static dyna_node_t unwrap(dyna_node_t record, const char *name) {
    dyna_node_t inner = dyna_node_get(record, name), contents;
    dyna_value_kind_t kind = dyna_value_open(inner, &contents);
    bool is_value = kind == DYNA_VALUE_M || (kind && dyna_node_kind(contents) != DYNA_NODE_OBJECT);
    return is_value || dyna_node_kind(inner) != DYNA_NODE_OBJECT ? (dyna_node_t){0} : inner;
}

static dyna_node_t find_item(dyna_node_t record, cli_record_kind_t *kind) {
    dyna_node_t item = unwrap(record, "Item"), keys = item.at ? (dyna_node_t){0} : unwrap(record, "Keys");
    *kind = CLI_RECORD_PUT;
    if (!item.at) item = keys.at ? unwrap(record, "NewImage") : unwrap(unwrap(record, "PutRequest"), "Item");
    if (item.at) return item;
    if (!keys.at) keys = unwrap(unwrap(record, "DeleteRequest"), "Key");
    if (keys.at) *kind = CLI_RECORD_DELETE;
    return keys.at ? keys : record;
}

/* In DynamoDB JSON every attribute is an object, and in plain JSON a key's fields are not. */
static bool holds_only_objects(dyna_node_t item) {
    DYNA_EACH_MEMBER (name, item)
        if (dyna_node_kind(dyna_node_value(name)) != DYNA_NODE_OBJECT) return false;
    return dyna_node_count(item) && dyna_node_kind(item) == DYNA_NODE_OBJECT;
}

dyna_code_t cli_read_stored(dyna_json_parser_t *parser, dyna_str_t json, dyna_arena_t *arena,
                            cli_record_kind_t *kind, dyna_item_t *item) {
    dyna_node_t root;
    *kind = CLI_RECORD_PLAIN;
    /* Plain JSON can have numbers that only the verbatim parser takes. */
    if (dyna_json_parse(parser, json, false, arena, &root) != DYNA_OK)
        return dyna_json_parse_verbatim(json, 1, arena, &root);
    if (!holds_only_objects(root)) return DYNA_OK;
    return dyna_item_read(find_item(root, kind), arena, item);
}

static dyna_code_t check_key(const dyna_item_t *item, dyna_key_attribute_t key, size_t limit, bool required) {
    const dyna_value_t *value = key.name ? dyna_item_get(item, key.name) : NULL;
    if (!value)
        return key.name && required ? CLI_REFUSE("the key attribute %s is missing", key.name) : DYNA_OK;
    if (key.type ? value->kind != key.type : value->kind > DYNA_VALUE_B)
        return CLI_REFUSE("the key attribute %s is of type %s, and must be %s", key.name,
                          dyna_value_kind_name(value->kind),
                          key.type ? dyna_value_kind_name(key.type) : "S, N or B");
    size_t size = dyna_value_size(value);
    return size && size <= limit
               ? DYNA_OK
               : CLI_REFUSE("the key attribute %s has %zu bytes, and DynamoDB takes from 1 to %zu", key.name,
                            size, limit);
}

bool cli_is_vector(const dyna_value_t *value, uint32_t dimensions) {
    bool fits = value->kind == DYNA_VALUE_L && value->as.list.count == dimensions;
    for (size_t i = 0; fits && i < dimensions; i++) {
        const dyna_value_t *element = &value->as.list.items[i];
        double number = 0;
        fits = element->kind == DYNA_VALUE_N &&
               dyna_real_read(&number, element->as.text, true) == DYNA_NUMBER_OK;
    }
    return fits;
}

static dyna_code_t check_vector(const dyna_item_t *item, const dyna_vector_spec_t *vector) {
    const dyna_value_t *value = dyna_item_get(item, vector->attribute);
    if (value && !cli_is_vector(value, vector->dimensions))
        return CLI_REFUSE("the vector %s must be a list of %u floats", vector->attribute, vector->dimensions);
    for (size_t i = 0; i < vector->filter_count; i++) {
        dyna_key_attribute_t filter = vector->filters[i];
        value = dyna_item_get(item, filter.name);
        if (value && filter.type && value->kind != filter.type)
            return CLI_REFUSE("the filter attribute %s is of type %s, and must be %s", filter.name,
                              dyna_value_kind_name(value->kind), dyna_value_kind_name(filter.type));
    }
    return DYNA_OK;
}

dyna_code_t cli_check_storable(const dyna_item_t *item, const dyna_table_spec_t *layout) {
    DYNA_TRY(check_key(item, layout->partition, MAX_PARTITION_BYTES, true));
    DYNA_TRY(check_key(item, layout->sort, MAX_SORT_BYTES, true));
    for (size_t i = 0; i < layout->index_count; i++) {
        for (size_t k = 0; k < GEN_MAX_KEY_ATTRIBUTES; k++) {
            DYNA_TRY(check_key(item, layout->indexes[i].partition[k], MAX_PARTITION_BYTES, false));
            DYNA_TRY(check_key(item, layout->indexes[i].sort[k], MAX_SORT_BYTES, false));
        }
        if (layout->indexes[i].vector.attribute) DYNA_TRY(check_vector(item, &layout->indexes[i].vector));
    }
    return dyna_item_size(item) <= MAX_ITEM_BYTES ? DYNA_OK
                                                  : CLI_REFUSE("the item is larger than DynamoDB's 400 KB");
}
