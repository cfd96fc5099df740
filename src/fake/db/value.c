/* Reads attribute values from a request into the form that the fake stores, and adds numbers. */
#include "fake/db/value.h"

#include "core/base64.h"
#include "fake/db/shape.h"

#include <stdlib.h>

enum { MAX_ATTRIBUTE_NAME = 65535 };

static dyna_code_t refuse_number(dyna_db_job_t *job, dyna_number_status_t status, dyna_str_t text) {
    switch (status) {
    case DYNA_NUMBER_TOO_PRECISE:
        return DYNA_DB_INVALID(job, "Attempting to store more than 38 significant digits in a Number");
    case DYNA_NUMBER_TOO_LARGE:
        return DYNA_DB_INVALID(job,
                               "Number overflow. Attempting to store a number with magnitude larger than "
                               "supported range");
    case DYNA_NUMBER_TOO_SMALL:
        return DYNA_DB_INVALID(job, "Number underflow. Attempting to store a number with magnitude smaller "
                                    "than supported range");
    default:
        return DYNA_DB_INVALID(job, "The parameter cannot be converted to a numeric value%s%.*s",
                               text.len ? ": " : "", DYNA_STR_ARGS(text));
    }
}

static dyna_code_t refuse_depth(dyna_db_job_t *job) {
    return DYNA_DB_INVALID(job, "Nesting Levels have exceeded supported limits: Attributes in the item have "
                                "nested levels beyond supported limit");
}

static dyna_code_t make_number(dyna_db_job_t *job, dyna_decimal_t number, dyna_value_t *value) {
    char plain[DYNA_DECIMAL_PLAIN_SIZE];
    *value = dyna_value_number(
        dyna_arena_str(job->arena, dyna_sn(plain, dyna_decimal_write_plain(plain, &number))));
    return value->kind ? DYNA_OK : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_db_add(dyna_db_job_t *job, const dyna_value_t *a, const dyna_value_t *b, bool subtract,
                        dyna_value_t *result) {
    dyna_decimal_t left, right, sum;
    DYNA_TRY(dyna_value_as_decimal(a, &left));
    DYNA_TRY(dyna_value_as_decimal(b, &right));
    if (subtract) right = dyna_decimal_negate(right);
    if (dyna_decimal_add(&sum, left, right) == DYNA_OK) return make_number(job, sum, result);
    double rough = dyna_decimal_to_double(left) + dyna_decimal_to_double(right);
    if (rough < 0) rough = -rough;
    dyna_number_status_t status = rough < 1e-130 ? DYNA_NUMBER_TOO_SMALL : DYNA_NUMBER_TOO_PRECISE;
    return refuse_number(job, rough >= 1e126 ? DYNA_NUMBER_TOO_LARGE : status, dyna_s(NULL));
}

static dyna_code_t read_binary(dyna_db_job_t *job, dyna_str_t text, dyna_value_t *value) {
    if (text.len % 4)
        return DYNA_DB_MALFORMED(
            job, "Base64 encoded length is expected a multiple of 4 bytes but found: %zu", text.len);
    uint8_t *data = dyna_arena_take(job->arena, dyna_base64_data_size(text.len) + 1);
    if (!data) return DYNA_E_NO_MEMORY;
    size_t size;
    if (!dyna_base64_decode(data, &size, text, DYNA_BASE64_STANDARD))
        return DYNA_DB_MALFORMED(job, "Invalid last non-pad Base64 character dectected");
    *value = dyna_value_bytes(dyna_bytes(data, size));
    return DYNA_OK;
}

static dyna_code_t read_scalar(dyna_db_job_t *job, dyna_node_t node, dyna_value_kind_t kind,
                               dyna_value_t *value) {
    DYNA_TRY(dyna_db_check_type(job, node, DYNA_SHAPE_STRING));
    dyna_str_t text = dyna_node_str(node);
    if (!text.ptr) return DYNA_DB_BAD_VALUE(job, "A set may not contain null");
    if (kind == DYNA_VALUE_B) return read_binary(job, text, value);
    *value = dyna_value_str(text);
    return kind == DYNA_VALUE_S ? DYNA_OK : dyna_db_read_number(job, text, value);
}

dyna_code_t dyna_db_read_number(dyna_db_job_t *job, dyna_str_t text, dyna_value_t *value) {
    dyna_decimal_t number;
    dyna_number_status_t status = dyna_decimal_read(&number, text);
    return status == DYNA_NUMBER_OK ? make_number(job, number, value) : refuse_number(job, status, text);
}

static dyna_code_t refuse_duplicates(dyna_db_job_t *job, dyna_node_t set, dyna_value_kind_t kind) {
    if (kind == DYNA_VALUE_NS) return DYNA_DB_INVALID(job, "Input collection contains duplicates");
    dyna_buf_t *list = dyna_db_scratch(job);
    DYNA_EACH_ELEMENT (element, set) {
        DYNA_BUF_LITERAL(list, ", ");
        dyna_buf_str(list, dyna_node_str(element));
    }
    DYNA_TRY(dyna_buf_check(list));
    return DYNA_DB_BAD_VALUE(job, "Input collection [%s]%s contains duplicates.", dyna_buf_view(list).ptr + 2,
                             kind == DYNA_VALUE_BS ? "of type BS" : "");
}

static int compare_values(const void *a, const void *b) { return dyna_value_compare(a, b); }

static dyna_code_t read_value(dyna_db_job_t *job, dyna_node_t node, size_t level, dyna_value_t *value);

static dyna_code_t read_elements(dyna_db_job_t *job, dyna_node_t node, dyna_value_kind_t kind, size_t level,
                                 dyna_value_t *value) {
    DYNA_TRY(dyna_db_check_type(job, node, DYNA_SHAPE_LIST));
    size_t count = dyna_node_count(node);
    if (!count && kind == DYNA_VALUE_BS) return DYNA_DB_BAD_VALUE(job, "Binary sets should not be empty");
    if (!count && kind != DYNA_VALUE_L)
        return DYNA_DB_BAD_VALUE(job, "An %s set  may not be empty",
                                 kind == DYNA_VALUE_SS ? "string" : "number");
    dyna_value_t *items = dyna_arena_alloc(job->arena, count + 1, sizeof *items), *next = items;
    if (!items) return DYNA_E_NO_MEMORY;
    DYNA_EACH_ELEMENT (element, node)
        DYNA_TRY(kind == DYNA_VALUE_L ? read_value(job, element, level + 1, next++)
                                      : read_scalar(job, element, dyna_set_element_kind(kind), next++));
    *value = dyna_value_list(items, count);
    value->kind = kind;
    return kind == DYNA_VALUE_L || dyna_db_sort_set(items, count) ? DYNA_OK
                                                                  : refuse_duplicates(job, node, kind);
}

bool dyna_db_sort_set(dyna_value_t *items, size_t count) {
    qsort(items, count, sizeof *items, compare_values);
    for (size_t i = 1; i < count; i++)
        if (dyna_value_compare(&items[i - 1], &items[i]) == 0) return false;
    return true;
}

static int compare_attributes(const void *a, const void *b) {
    dyna_str_t left = ((const dyna_attribute_t *)a)->name, right = ((const dyna_attribute_t *)b)->name;
    int order = dyna_str_compare(left, right);
    return order
               ? order
               : ((uintptr_t)left.ptr > (uintptr_t)right.ptr) - ((uintptr_t)left.ptr < (uintptr_t)right.ptr);
}

size_t dyna_db_sort_attributes(dyna_attribute_t *attributes, size_t count) {
    qsort(attributes, count, sizeof *attributes, compare_attributes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !dyna_str_equal(attributes[i].name, attributes[i + 1].name))
            attributes[kept++] = attributes[i];
    return kept;
}

static dyna_code_t read_map(dyna_db_job_t *job, dyna_node_t node, size_t level, dyna_item_t *item) {
    DYNA_TRY(dyna_db_check_type(job, node, DYNA_SHAPE_MAP));
    size_t count = dyna_node_count(node);
    dyna_attribute_t *attributes = dyna_arena_alloc(job->arena, count + 1, sizeof *attributes),
                     *next = attributes;
    if (!attributes) return DYNA_E_NO_MEMORY;
    DYNA_EACH_MEMBER (name, node) {
        next->name = dyna_node_str(name);
        DYNA_TRY(dyna_db_check_name(job, next->name));
        DYNA_TRY(read_value(job, dyna_node_value(name), level + 1, &next++->value));
    }
    *item = dyna_item(attributes, dyna_db_sort_attributes(attributes, count));
    return DYNA_OK;
}

static dyna_code_t read_contents(dyna_db_job_t *job, dyna_node_t node, dyna_value_kind_t kind, size_t level,
                                 dyna_value_t *value) {
    if (dyna_db_is_scalar(kind)) return read_scalar(job, node, kind, value);
    if (kind == DYNA_VALUE_L || dyna_value_kind_is_set(kind))
        return read_elements(job, node, kind, level, value);
    *value = dyna_value_of_kind(kind);
    if (kind == DYNA_VALUE_M) return read_map(job, node, level, &value->as.map);
    DYNA_TRY(dyna_db_check_type(job, node, DYNA_SHAPE_BOOL));
    value->as.boolean = dyna_node_kind(node) == DYNA_NODE_TRUE;
    if (kind == DYNA_VALUE_NULL && !value->as.boolean)
        return DYNA_DB_BAD_VALUE(job, "Null attribute value types must have the value of true");
    return DYNA_OK;
}

dyna_value_kind_t dyna_db_kind_named(dyna_str_t name) {
    for (dyna_value_kind_t kind = DYNA_VALUE_S; kind <= DYNA_VALUE_M; kind++)
        if (dyna_str_is(name, dyna_value_kind_name(kind))) return kind;
    return DYNA_VALUE_UNSET;
}

static dyna_code_t read_value(dyna_db_job_t *job, dyna_node_t node, size_t level, dyna_value_t *value) {
    if (level > DYNA_MAX_DEPTH) return refuse_depth(job);
    DYNA_TRY(dyna_db_check_type(job, node, DYNA_SHAPE_STRUCT));
    size_t kinds = 0;
    DYNA_EACH_MEMBER (name, node) {
        dyna_value_kind_t kind = dyna_db_kind_named(dyna_node_str(name));
        if (!kind || dyna_node_kind(dyna_node_value(name)) == DYNA_NODE_NULL) continue;
        DYNA_TRY(read_contents(job, dyna_node_value(name), kind, level, value));
        kinds++;
    }
    if (kinds == 1) return DYNA_OK;
    return DYNA_DB_INVALID(job,
                           "Supplied AttributeValue %s, must contain exactly one of the supported datatypes",
                           kinds ? "has more than one datatypes set" : "is empty");
}

dyna_code_t dyna_db_read_value(dyna_db_job_t *job, dyna_node_t node, dyna_value_t *value) {
    return read_value(job, node, 1, value);
}

dyna_code_t dyna_db_read_item(dyna_db_job_t *job, dyna_node_t node, dyna_item_t *item) {
    return read_map(job, node, 0, item);
}

dyna_code_t dyna_db_check_depth(dyna_db_job_t *job, const dyna_value_t *value, size_t level) {
    if (level > DYNA_MAX_DEPTH) return refuse_depth(job);
    for (size_t i = 0; value->kind == DYNA_VALUE_L && i < value->as.list.count; i++)
        DYNA_TRY(dyna_db_check_depth(job, &value->as.list.items[i], level + 1));
    for (size_t i = 0; value->kind == DYNA_VALUE_M && i < value->as.map.count; i++)
        DYNA_TRY(dyna_db_check_depth(job, &value->as.map.attributes[i].value, level + 1));
    return DYNA_OK;
}

size_t dyna_db_position(const dyna_item_t *item, dyna_str_t name) {
    for (size_t low = 0, high = item->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = dyna_str_compare(name, item->attributes[middle].name);
        if (order == 0) return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return item->count;
}

const dyna_value_t *dyna_db_find(const dyna_item_t *item, dyna_str_t name) {
    size_t position = dyna_db_position(item, name);
    return position < item->count ? &item->attributes[position].value : NULL;
}

dyna_code_t dyna_db_put_item(dyna_buf_t *out, const char *name, const dyna_item_t *item) {
    if (name)
        dyna_db_put_name(out, name);
    else
        dyna_json_comma(out);
    return dyna_item_write(out, item);
}

size_t dyna_db_text_length(dyna_str_t text) {
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        length += (size_t)((byte & 0xc0) != 0x80) + (byte >= 0xf0);
    }
    return length;
}

dyna_code_t dyna_db_check_name(dyna_db_job_t *job, dyna_str_t name) {
    if (!name.len) return DYNA_DB_BAD_VALUE(job, "Empty attribute name");
    if (name.len <= MAX_ATTRIBUTE_NAME) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(job, "Attribute name is too large, must be less than 65536 bytes");
}
