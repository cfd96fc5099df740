/* Checks a table's names, and writes the parts that all commands on a table share. */
#include "codec/command/command.h"

#include "codec/record/key.h"
#include "core/ascii.h"

enum { MIN_NAME = 3, MAX_NAME = 255, MAX_ARN = 1024 };

bool dyna_is_resource_name(dyna_str_t name) {
    return name.len >= MIN_NAME && name.len <= MAX_NAME && dyna_ascii_word(name, "_.-");
}

static bool is_table_name(dyna_str_t name) {
    if (name.len <= 4 || memcmp(name.ptr, "arn:", 4) != 0) return dyna_is_resource_name(name);
    return name.len <= MAX_ARN && dyna_ascii_word(name, "_.-:/");
}

static bool has_key_names(const dyna_table_t *table) {
    if (table->entity) return true;
    if (!table->partition_key || !*table->partition_key) return false;
    return !table->sort_key || (*table->sort_key && strcmp(table->sort_key, table->partition_key) != 0);
}

dyna_table_t dyna_table_make(dyna_client_t *client, const dyna_entity_t *entity, const char *name,
                             const char *partition_key, const char *sort_key) {
    dyna_table_t table = {client, entity, dyna_s(name), partition_key, sort_key, false};
    table.valid = is_table_name(table.name) && has_key_names(&table);
    return table;
}

dyna_code_t dyna_table_refuse(const dyna_table_t *table) {
    if (!table->name.ptr && table->entity)
        dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s declares no table, and its table was opened without a name",
                  table->entity->record->name);
    else if (!table->name.ptr)
        dyna_fail(DYNA_E_INVALID_ARGUMENT, "the table has no name, or was never opened");
    else if (!is_table_name(table->name))
        dyna_fail(DYNA_E_INVALID_ARGUMENT,
                  "the table name is not valid: it takes 3 to 255 of A-Z, a-z, 0-9, _, . and -, or an ARN");
    else
        dyna_fail(DYNA_E_INVALID_ARGUMENT,
                  "table %s needs the name of its partition key, and for its sort key another name or NULL",
                  table->name.ptr);
    return DYNA_E_INVALID_ARGUMENT;
}

dyna_str_t dyna_table_partition_key(const dyna_table_t *table) {
    return table->entity ? table->entity->keys.partition[0]->attribute : dyna_s(table->partition_key);
}

dyna_str_t dyna_table_sort_key(const dyna_table_t *table) {
    if (!table->entity) return dyna_s(table->sort_key);
    return table->entity->keys.sort_count ? table->entity->keys.sort[0]->attribute : dyna_s(NULL);
}

static dyna_code_t write_key_member(dyna_buf_t *body, const char *name, const dyna_value_t *value,
                                    size_t most) {
    bool text = value->kind == DYNA_VALUE_S;
    bool bytes = value->kind == DYNA_VALUE_B;
    if (!text && !bytes && value->kind != DYNA_VALUE_N)
        return dyna_fail(DYNA_E_KEY_FORMAT, "the key attribute %s needs a string, a number or bytes", name);
    size_t len = text ? value->as.text.len : bytes ? value->as.bytes.len : 1;
    if (!len) return dyna_fail(DYNA_E_KEY_FORMAT, "the key attribute %s is empty", name);
    if (len > most)
        return dyna_fail(DYNA_E_KEY_FORMAT,
                         "the key attribute %s has %zu bytes, and DynamoDB takes at most %zu", name, len,
                         most);
    DYNA_TRY(dyna_json_member(body, dyna_s(name)));
    return dyna_value_write(body, value);
}

dyna_code_t dyna_command_key(dyna_buf_t *body, const dyna_table_t *table, const void *key) {
    if (table->entity) return dyna_key_write(body, table->entity, key);
    const dyna_item_key_t *values = key;
    if (!table->sort_key && values->sort.kind != DYNA_VALUE_UNSET)
        return dyna_fail(DYNA_E_KEY_FORMAT, "the key has a sort key, which table %s lacks", table->name.ptr);
    dyna_buf_char(body, '{');
    DYNA_TRY(write_key_member(body, table->partition_key, &values->partition, DYNA_MAX_PARTITION_KEY));
    if (table->sort_key) DYNA_TRY(write_key_member(body, table->sort_key, &values->sort, DYNA_MAX_SORT_KEY));
    dyna_buf_char(body, '}');
    return DYNA_OK;
}

dyna_code_t dyna_command_reports(dyna_buf_t *body, dyna_capacity_mode_t capacity, bool metrics) {
    if (capacity == DYNA_CAPACITY_TOTAL)
        DYNA_BUF_LITERAL(body, ",\"ReturnConsumedCapacity\":\"TOTAL\"");
    else if (capacity == DYNA_CAPACITY_INDEXES)
        DYNA_BUF_LITERAL(body, ",\"ReturnConsumedCapacity\":\"INDEXES\"");
    else if (capacity != DYNA_CAPACITY_NONE)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".capacity is none of DYNA_CAPACITY_*");
    if (metrics) DYNA_BUF_LITERAL(body, ",\"ReturnItemCollectionMetrics\":\"SIZE\"");
    return DYNA_OK;
}

/* No data of the user's can match: a string's quotes are escaped, and an attribute's name is followed by a
 * brace. */
bool dyna_command_omit_failed_item(dyna_buf_t *body) {
    static const char member[] = ",\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\"";
    const size_t len = sizeof member - 1;
    bool found = false;
    for (size_t at = 0; at + len <= body->len; at++) {
        if (body->data[at] != ',' || memcmp(body->data + at, member, len) != 0) continue;
        memset(body->data + at, ' ', len);
        found = true;
    }
    return found;
}

dyna_code_t dyna_command_item(const dyna_entity_t *entity, dyna_node_t item, bool partial,
                              dyna_arena_t *arena, const void **out) {
    *out = NULL;
    void *object = dyna_arena_take(arena, entity->record->size);
    if (!object) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_record_read(entity->record, item, partial, arena, object));
    *out = object;
    return DYNA_OK;
}
