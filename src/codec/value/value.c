/* A value's kind, contents, order, equality and size. */
#include "codec/json/real.h"
#include "codec/value/parts.h"
#include "core/visibility.h"

static const char kind_names[][8] = {"unset", "S", "N", "B", "BOOL", "NULL", "SS", "NS", "BS", "L", "M"};

const char *dyna_value_kind_name(dyna_value_kind_t kind) {
    return kind_names[(unsigned)kind <= DYNA_VALUE_M ? kind : DYNA_VALUE_UNSET];
}

DYNA_SHARED_WITH_FAKE dyna_value_kind_t dyna_value_kind_of(dyna_str_t name) {
    if (name.len == 4 && memcmp(name.ptr, "BOOL", 4) == 0) return DYNA_VALUE_BOOL;
    if (name.len == 4 && memcmp(name.ptr, "NULL", 4) == 0) return DYNA_VALUE_NULL;
    bool set = name.len == 2 && name.ptr[1] == 'S';
    if (name.len != 1 && !set) return DYNA_VALUE_UNSET;
    switch (name.ptr[0]) {
    case 'S': return set ? DYNA_VALUE_SS : DYNA_VALUE_S;
    case 'N': return set ? DYNA_VALUE_NS : DYNA_VALUE_N;
    case 'B': return set ? DYNA_VALUE_BS : DYNA_VALUE_B;
    case 'L': return set ? DYNA_VALUE_UNSET : DYNA_VALUE_L;
    case 'M': return set ? DYNA_VALUE_UNSET : DYNA_VALUE_M;
    default: return DYNA_VALUE_UNSET;
    }
}

dyna_str_t dyna_number_text(const dyna_value_t *value, char buffer[DYNA_DECIMAL_TEXT_SIZE]) {
    size_t len = 0;
    switch (value->number_form) {
    case DYNA_NUMBER_TEXT: return value->as.text;
    case DYNA_NUMBER_INT: len = dyna_int_write(buffer, value->as.int64); break;
    case DYNA_NUMBER_UINT: len = dyna_uint_write(buffer, value->as.uint64); break;
    case DYNA_NUMBER_DECIMAL: len = dyna_decimal_write(buffer, &value->as.decimal); break;
    case DYNA_NUMBER_DOUBLE:
        if (dyna_real_check(value->as.real) == DYNA_NUMBER_OK)
            len = dyna_real_write(buffer, value->as.real, false);
        break;
    }
    return dyna_sn(len ? buffer : NULL, len);
}

static dyna_code_t expect(const dyna_value_t *value, dyna_value_kind_t kind) {
    if (!value || !value->kind)
        return dyna_fail(DYNA_E_MAPPING, "expected %s, found nothing", kind_names[kind]);
    return value->kind == kind ? DYNA_OK : dyna_wrong_kind(kind, value->kind);
}

static dyna_code_t number_read(dyna_number_status_t status) {
    return status == DYNA_NUMBER_OK ? DYNA_OK : dyna_refuse_number(DYNA_E_MAPPING, status);
}

dyna_code_t dyna_value_as_str(const dyna_value_t *value, dyna_str_t *out) {
    DYNA_TRY(expect(value, DYNA_VALUE_S));
    *out = value->as.text;
    return DYNA_OK;
}

dyna_code_t dyna_value_as_bytes(const dyna_value_t *value, dyna_bytes_t *out) {
    DYNA_TRY(expect(value, DYNA_VALUE_B));
    *out = value->as.bytes;
    return DYNA_OK;
}

dyna_code_t dyna_value_as_bool(const dyna_value_t *value, bool *out) {
    DYNA_TRY(expect(value, DYNA_VALUE_BOOL));
    *out = value->as.boolean;
    return DYNA_OK;
}

dyna_code_t dyna_value_as_map(const dyna_value_t *value, dyna_item_t *out) {
    DYNA_TRY(expect(value, DYNA_VALUE_M));
    *out = value->as.map;
    out->capacity = 0;
    return DYNA_OK;
}

dyna_code_t dyna_value_as_int(const dyna_value_t *value, int64_t *out) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    DYNA_TRY(expect(value, DYNA_VALUE_N));
    return number_read(dyna_int_read(out, dyna_number_text(value, buffer)));
}

dyna_code_t dyna_value_as_uint(const dyna_value_t *value, uint64_t *out) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    DYNA_TRY(expect(value, DYNA_VALUE_N));
    return number_read(dyna_uint_read(out, dyna_number_text(value, buffer)));
}

dyna_code_t dyna_value_as_double(const dyna_value_t *value, double *out) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    DYNA_TRY(expect(value, DYNA_VALUE_N));
    return number_read(dyna_real_read(out, dyna_number_text(value, buffer), false));
}

dyna_code_t dyna_value_as_decimal(const dyna_value_t *value, dyna_decimal_t *out) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    DYNA_TRY(expect(value, DYNA_VALUE_N));
    return number_read(dyna_decimal_read(out, dyna_number_text(value, buffer)));
}

/* The bytes of an S or a B. */
static dyna_str_t bytes_of(const dyna_value_t *value) {
    if (value->kind == DYNA_VALUE_S) return value->as.text;
    return dyna_sn((const char *)value->as.bytes.ptr, value->as.bytes.len);
}

DYNA_SHARED_WITH_FAKE int dyna_value_compare(const dyna_value_t *a, const dyna_value_t *b) {
    if (a->kind != DYNA_VALUE_N) return dyna_str_compare(bytes_of(a), bytes_of(b));
    char first[DYNA_DECIMAL_TEXT_SIZE], second[DYNA_DECIMAL_TEXT_SIZE];
    return dyna_number_compare(dyna_number_text(a, first), dyna_number_text(b, second));
}

uint64_t dyna_value_hash(const dyna_value_t *value) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    switch (value->kind) {
    case DYNA_VALUE_S:
    case DYNA_VALUE_B: return dyna_text_hash(bytes_of(value));
    case DYNA_VALUE_N: return dyna_number_hash(dyna_number_text(value, buffer));
    default: return value->kind;
    }
}

static uint64_t hash_element(const void *element, const void *ctx) {
    (void)ctx;
    return dyna_value_hash(element);
}

static bool elements_equal(const void *a, const void *b, const void *ctx) {
    (void)ctx;
    return dyna_value_equal(a, b);
}

static uint64_t hash_attribute(const void *attribute, const void *ctx) {
    (void)ctx;
    return dyna_text_hash(((const dyna_attribute_t *)attribute)->name);
}

static bool attributes_equal(const void *first, const void *second, const void *ctx) {
    (void)ctx;
    const dyna_attribute_t *a = first, *b = second;
    return dyna_str_equal(a->name, b->name) && dyna_value_equal(&a->value, &b->value);
}

/* Text that is no number equals only itself. */
static bool numbers_equal(const dyna_value_t *a, const dyna_value_t *b) {
    char first[DYNA_DECIMAL_TEXT_SIZE], second[DYNA_DECIMAL_TEXT_SIZE];
    dyna_str_t a_text = dyna_number_text(a, first), b_text = dyna_number_text(b, second);
    if (a_text.ptr && b_text.ptr && dyna_str_equal(a_text, b_text)) return true;
    dyna_decimal_t x, y;
    return dyna_decimal_read(&x, a_text) == DYNA_NUMBER_OK &&
           dyna_decimal_read(&y, b_text) == DYNA_NUMBER_OK && dyna_decimal_equal(x, y);
}

static bool lists_equal(const dyna_value_t *a, const dyna_value_t *b) {
    static const dyna_members_t elements = {sizeof(dyna_value_t), hash_element, elements_equal, NULL};
    size_t count = a->as.list.count;
    if (count != b->as.list.count) return false;
    if (a->kind != DYNA_VALUE_L)
        return dyna_members_match(&elements, a->as.list.items, b->as.list.items, count);
    for (size_t i = 0; i < count; i++)
        if (!dyna_value_equal(&a->as.list.items[i], &b->as.list.items[i])) return false;
    return true;
}

bool dyna_value_equal(const dyna_value_t *a, const dyna_value_t *b) {
    if (!a || !b || a == b) return a == b;
    if (a->kind != b->kind) return false;
    switch (a->kind) {
    case DYNA_VALUE_UNSET:
    case DYNA_VALUE_NULL: return true;
    case DYNA_VALUE_S:
    case DYNA_VALUE_B: return dyna_str_equal(bytes_of(a), bytes_of(b));
    case DYNA_VALUE_N: return numbers_equal(a, b);
    case DYNA_VALUE_BOOL: return a->as.boolean == b->as.boolean;
    case DYNA_VALUE_M: return dyna_item_equal(&a->as.map, &b->as.map);
    default: return lists_equal(a, b);
    }
}

bool dyna_item_equal(const dyna_item_t *a, const dyna_item_t *b) {
    static const dyna_members_t attributes = {sizeof(dyna_attribute_t), hash_attribute, attributes_equal,
                                              NULL};
    if (!a || !b || a == b) return a == b;
    return a->count == b->count && dyna_members_match(&attributes, a->attributes, b->attributes, a->count);
}

/* A byte for each pair of digits as counted from the point, one for the exponent and one for a minus. */
static size_t number_size(const dyna_value_t *value) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    dyna_decimal_t number;
    if (dyna_decimal_read(&number, dyna_number_text(value, buffer)) != DYNA_NUMBER_OK) return 1;
    int digits = dyna_decimal_significant_digits(number);
    if (!digits) return 1;
    bool ends_within_a_pair = dyna_decimal_normalize(number).scale % 2 != 0;
    return (size_t)(digits + ends_within_a_pair + 1) / 2 + 1 + number.negative;
}

size_t dyna_value_size(const dyna_value_t *value) {
    enum { CONTAINER = 3 }; /* and a byte an element */
    switch (value->kind) {
    case DYNA_VALUE_UNSET: return 0;
    case DYNA_VALUE_S:
    case DYNA_VALUE_B: return bytes_of(value).len;
    case DYNA_VALUE_N: return number_size(value);
    case DYNA_VALUE_BOOL:
    case DYNA_VALUE_NULL: return 1;
    case DYNA_VALUE_M: return CONTAINER + value->as.map.count + dyna_item_size(&value->as.map);
    default: break;
    }
    size_t size = value->kind == DYNA_VALUE_L ? CONTAINER + value->as.list.count : 0;
    for (size_t i = 0; i < value->as.list.count; i++) size += dyna_value_size(&value->as.list.items[i]);
    return size;
}

size_t dyna_item_size(const dyna_item_t *item) {
    size_t size = 0;
    for (size_t i = 0; i < item->count; i++)
        size += item->attributes[i].name.len + dyna_value_size(&item->attributes[i].value);
    return size;
}
