/* Checks key attributes as the service does, and encodes them as bytes that sort in its order. */
#include "fake/db/key.h"

#include "fake/db/vector.h"

enum {
    HASH_SIZE = 4,
    MAX_PARTITION = 2048,
    MAX_SORT = 1024,
    /* The first byte of an attribute. None is 0xff, so a key always has a successor. */
    TAG_NEGATIVE = 1,
    TAG_ZERO,
    TAG_POSITIVE,
    TAG_BYTES,
    LOWEST_EXPONENT = -130
};

static void store_hash(char *bytes, uint32_t hash) {
    for (int i = 0; i < HASH_SIZE; i++) bytes[i] = (char)(hash >> (8 * (HASH_SIZE - 1 - i)));
}

void dyna_db_encode_hash(dyna_buf_t *key, uint32_t hash) {
    char bytes[HASH_SIZE];
    store_hash(bytes, hash);
    dyna_buf_add(key, bytes, sizeof bytes);
}

uint32_t dyna_db_hash_of(dyna_str_t key) {
    uint32_t hash = 0;
    for (int i = 0; i < HASH_SIZE; i++) hash = hash << 8 | (uint8_t)key.ptr[i];
    return hash;
}

/* Sign, exponent, digits and an end mark; all but the sign inverted for a negative number. */
static void encode_number(dyna_buf_t *key, dyna_str_t plain) {
    bool negative = plain.ptr[0] == '-';
    const char *start = plain.ptr + negative, *end = plain.ptr + plain.len, *first = start;
    const char *point = memchr(start, '.', (size_t)(end - start));
    if (!point) point = end;
    while (first < end && (*first == '0' || *first == '.')) first++;
    if (first == end) {
        dyna_buf_char(key, TAG_ZERO);
        return;
    }
    int exponent = (int)(point - first) - (first < point), flip = negative ? 0xff : 0;
    dyna_buf_char(key, negative ? TAG_NEGATIVE : TAG_POSITIVE);
    dyna_buf_char(key, (char)((exponent - LOWEST_EXPONENT) ^ flip));
    while (end[-1] == '0') end--;
    for (; first < end; first++)
        if (*first != '.') dyna_buf_char(key, (char)(*first ^ flip));
    dyna_buf_char(key, (char)flip);
}

/* A zero byte is written as 00 ff, and the end as 00 00. */
void dyna_db_encode_prefix(dyna_buf_t *key, const dyna_value_t *value) {
    dyna_str_t rest = dyna_db_scalar(value);
    dyna_buf_char(key, TAG_BYTES);
    for (const char *zero; rest.len && (zero = memchr(rest.ptr, 0, rest.len));) {
        size_t len = (size_t)(zero - rest.ptr) + 1;
        dyna_buf_add(key, rest.ptr, len);
        DYNA_BUF_LITERAL(key, "\xff");
        rest = dyna_sn(rest.ptr + len, rest.len - len);
    }
    dyna_buf_str(key, rest);
}

void dyna_db_encode_part(dyna_buf_t *key, const dyna_value_t *value) {
    if (value->kind == DYNA_VALUE_N) {
        encode_number(key, value->as.text);
        return;
    }
    dyna_db_encode_prefix(key, value);
    DYNA_BUF_LITERAL(key, "\0\0");
}

void dyna_db_encode_successor(dyna_buf_t *key) {
    if (key->failed) return;
    while ((uint8_t)key->data[key->len - 1] == 0xff) key->len--;
    ((uint8_t *)key->data)[key->len - 1]++;
}

/* FNV-1a, with a last multiplication that carries every bit to the top. */
static uint32_t hash_bytes(const char *bytes, size_t len) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < len; i++) hash = (hash ^ (uint8_t)bytes[i]) * 0x100000001b3U;
    return (uint32_t)(((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U) >> 33);
}

void dyna_db_encode_partition(dyna_buf_t *key, const dyna_value_t *const *values, size_t count) {
    dyna_db_encode_hash(key, 0);
    size_t start = key->len;
    for (size_t i = 0; i < count; i++) dyna_db_encode_part(key, values[i]);
    if (!key->failed)
        store_hash(key->data + start - HASH_SIZE, hash_bytes(key->data + start, key->len - start));
}

void dyna_db_encode_key(dyna_buf_t *key, const dyna_db_table_t *table, const dyna_db_index_t *index,
                        const dyna_item_t *item) {
    const dyna_db_schema_t *schema = &index->schema, *own = &table->indexes[0]->schema;
    const dyna_value_t *values[DYNA_COUNT(schema->parts)] = {0};
    for (size_t i = 0; i < schema->count; i++) values[i] = dyna_db_find(item, schema->parts[i].name);
    dyna_db_encode_partition(key, values, schema->partition_count);
    for (size_t i = schema->partition_count; i < schema->count; i++) dyna_db_encode_part(key, values[i]);
    for (size_t i = 0; schema != own && i < own->count; i++)
        dyna_db_encode_part(key, dyna_db_find(item, own->parts[i].name));
}

dyna_code_t dyna_db_key_of(dyna_db_job_t *job, const dyna_db_table_t *table, const dyna_item_t *item,
                           dyna_str_t *key) {
    dyna_db_encode_key(dyna_db_scratch(job), table, table->indexes[0], item);
    return dyna_db_keep_scratch(job, key);
}

bool dyna_db_same_partition(const dyna_db_table_t *table, const dyna_item_t *a, const dyna_item_t *b) {
    dyna_str_t name = table->indexes[0]->schema.parts[0].name;
    return dyna_value_equal(dyna_db_find(a, name), dyna_db_find(b, name));
}

size_t dyna_db_part_position(const dyna_db_schema_t *schema, dyna_str_t name) {
    size_t position = 0;
    while (position < schema->count && !dyna_str_equal(schema->parts[position].name, name)) position++;
    return position;
}

static size_t longest(const dyna_db_schema_t *schema, size_t position) {
    return position < schema->partition_count ? MAX_PARTITION : MAX_SORT;
}

bool dyna_db_has_key(const dyna_db_schema_t *schema, const dyna_item_t *item) {
    for (size_t i = 0; i < schema->count; i++) {
        const dyna_value_t *value = dyna_db_find(item, schema->parts[i].name);
        if (!value || value->kind != schema->parts[i].kind) return false;
        size_t len = dyna_db_scalar(value).len;
        if (!len || len > longest(schema, i)) return false;
    }
    return true;
}

#define NOT_VALID "One or more parameter values are not valid. "
#define EMPTY_KEY "The AttributeValue for a key attribute cannot contain an empty %s value."

static const char *empty_noun(const dyna_value_t *value) {
    return value->kind == DYNA_VALUE_S ? "string" : "binary";
}

dyna_code_t dyna_db_check_part(dyna_db_job_t *job, const dyna_db_schema_t *schema, size_t position,
                               const dyna_value_t *value) {
    size_t len = dyna_db_scalar(value).len;
    if (!len)
        return DYNA_DB_INVALID(job, NOT_VALID EMPTY_KEY " Key: %s", empty_noun(value),
                               schema->parts[position].name.ptr);
    if (len <= longest(schema, position)) return DYNA_OK;
    if (position < schema->partition_count)
        return DYNA_DB_BAD_VALUE(job, "Size of hashkey has exceeded the maximum size limit of2048 bytes");
    return DYNA_DB_BAD_VALUE(job,
                             "Aggregated size of all range keys has exceeded the size limit of 1024 bytes");
}

static dyna_code_t mismatch(dyna_db_job_t *job, dyna_code_t refusal) {
    job->schema_mismatch = true;
    return refusal;
}

dyna_code_t dyna_db_check_key(dyna_db_job_t *job, const dyna_db_schema_t *schema, const dyna_item_t *key,
                              bool exactly) {
    for (size_t i = 0; i < schema->count; i++) {
        const dyna_value_t *value = dyna_db_find(key, schema->parts[i].name);
        if ((exactly && key->count != schema->count) || !value || value->kind != schema->parts[i].kind)
            return mismatch(job, DYNA_DB_INVALID(job, "The provided key element does not match the schema"));
        DYNA_TRY(dyna_db_check_part(job, schema, i, value));
    }
    return DYNA_OK;
}

static dyna_code_t check_index_part(dyna_db_job_t *job, const dyna_db_index_t *index, size_t position,
                                    const dyna_value_t *value, bool updating) {
    const dyna_db_part_t *part = &index->schema.parts[position];
    if (value->kind != part->kind)
        return mismatch(job, DYNA_DB_BAD_VALUE(
                                 job, "Type mismatch for Index Key %s Expected: %s Actual: %s IndexName: %s",
                                 part->name.ptr, dyna_value_kind_name(part->kind),
                                 dyna_value_kind_name(value->kind), index->name.ptr));
    size_t len = dyna_db_scalar(value).len, limit = longest(&index->schema, position);
    if (len > limit)
        return DYNA_DB_BAD_VALUE(job,
                                 "Size limit exceeded for Index Key %s Actual Size: %zu bytes Max Size: %zu "
                                 "bytes IndexName: %s",
                                 part->name.ptr, len, limit, index->name.ptr);
    if (len) return DYNA_OK;
    if (updating)
        return DYNA_DB_INVALID(job,
                               NOT_VALID
                               "The update expression attempted to update a secondary index key to a "
                               "value that is not supported. " EMPTY_KEY,
                               empty_noun(value));
    return DYNA_DB_INVALID(job,
                           NOT_VALID
                           "A value specified for a secondary index key is not supported. " EMPTY_KEY
                           " IndexName: %s, IndexKey: %s",
                           empty_noun(value), index->name.ptr, part->name.ptr);
}

dyna_code_t dyna_db_check_indexed(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_str_t name,
                                  const dyna_value_t *value, bool updating) {
    for (size_t i = 1; i < table->index_count; i++) {
        const dyna_db_index_t *index = table->indexes[i];
        size_t position = dyna_db_part_position(&index->schema, name);
        if (position < index->schema.count) DYNA_TRY(check_index_part(job, index, position, value, updating));
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_check_item(dyna_db_job_t *job, const dyna_db_table_t *table, const dyna_item_t *item) {
    for (size_t i = 0; i < table->index_count; i++) {
        const dyna_db_schema_t *schema = &table->indexes[i]->schema;
        for (size_t at = 0; table->indexes[i]->vector && at < item->count; at++)
            DYNA_TRY(dyna_db_check_vector(job, table->indexes[i], item->attributes[at].name,
                                          &item->attributes[at].value));
        for (size_t position = 0; position < schema->count; position++) {
            const dyna_db_part_t *part = &schema->parts[position];
            const dyna_value_t *value = dyna_db_find(item, part->name);
            if (i > 0)
                DYNA_TRY(value ? check_index_part(job, table->indexes[i], position, value, false) : DYNA_OK);
            else if (!value)
                return mismatch(job,
                                DYNA_DB_BAD_VALUE(job, "Missing the key %s in the item", part->name.ptr));
            else if (value->kind != part->kind)
                return mismatch(job,
                                DYNA_DB_BAD_VALUE(job, "Type mismatch for key %s expected: %s actual: %s",
                                                  part->name.ptr, dyna_value_kind_name(part->kind),
                                                  dyna_value_kind_name(value->kind)));
            else
                DYNA_TRY(dyna_db_check_part(job, schema, position, value));
        }
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_put_key(dyna_buf_t *out, const char *name, const dyna_item_t *item,
                            const dyna_db_schema_t *schema, const dyna_db_schema_t *other) {
    dyna_attribute_t attributes[2 * DYNA_COUNT(schema->parts)];
    size_t count = 0;
    for (size_t i = 0; i < schema->count + (other ? other->count : 0); i++) {
        dyna_str_t part = i < schema->count ? schema->parts[i].name : other->parts[i - schema->count].name;
        attributes[count++] = item->attributes[dyna_db_position(item, part)];
    }
    dyna_item_t key = dyna_item(attributes, dyna_db_sort_attributes(attributes, count));
    return dyna_db_put_item(out, name, &key);
}
