/* Writes the requests of batches and reads their replies.
 *
 * Entries are told apart, and found again in replies, by the JSON of their keys. See key_json.h. */
#include "codec/command/batch.h"

#include "codec/command/command.h"
#include "codec/command/key_json.h"
#include "codec/command/write.h"
#include "codec/expr/expr.h"
#include "codec/record/key.h"

/* ---- One piece of work ---- */

static dyna_code_t write_settings(dyna_batch_encoder_t *encoder, const dyna_batch_get_opts_t *get) {
    encoder->work.include_expired = get->include_expired;
    encoder->work.max_age_ms = get->consistent ? 0 : get->max_age_ms;
    encoder->work.partial = get->project.count > 0;
    if (get->consistent) DYNA_BUF_LITERAL(&encoder->settings, ",\"ConsistentRead\":true");
    if (encoder->work.partial) {
        dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS] = {encoder->target.partition_key,
                                                      encoder->target.sort_key};
        size_t count = encoder->target.sort_key.ptr ? 2 : 1;
        if (encoder->table->entity) count = dyna_projected_extras(encoder->table->entity, NULL, also);
        dyna_expr_t expr;
        dyna_expr_init(&expr, &encoder->settings);
        dyna_expr_projection(&expr, get->project, also, count);
        DYNA_TRY(dyna_expr_finish(&expr));
    }
    encoder->target.settings = dyna_buf_view(&encoder->settings);
    return dyna_buf_check(&encoder->settings);
}

dyna_code_t dyna_batch_encoder_open(dyna_batch_encoder_t *encoder, dyna_pool_t *pool, dyna_batch_kind_t kind,
                                    const dyna_table_t *table, const dyna_batch_get_opts_t *get,
                                    bool ignore_version) {
    *encoder = (dyna_batch_encoder_t){
        .kind = kind, .table = table, .settings.pool = pool, .key.pool = pool, .item.pool = pool};
    DYNA_TRY(dyna_table_check(table));
    encoder->target = (dyna_batch_target_t){.name = table->name,
                                            .partition_key = dyna_table_partition_key(table),
                                            .sort_key = dyna_table_sort_key(table)};
    const dyna_entity_t *entity = encoder->work.entity = dyna_table_model(table);
    if (kind == DYNA_BATCH_GET) return get ? write_settings(encoder, get) : DYNA_OK;
    if (entity->version && !ignore_version)
        return dyna_fail(
            DYNA_E_INVALID_ARGUMENT,
            "%s has a version, which a batch cannot check: set .ignore_version, or use a transaction",
            entity->record->name);
    return DYNA_OK;
}

void dyna_batch_encoder_close(dyna_batch_encoder_t *encoder) {
    dyna_buf_free(&encoder->settings);
    dyna_buf_free(&encoder->key);
    dyna_buf_free(&encoder->item);
}

static dyna_value_t attribute_of(const dyna_item_t *item, dyna_str_t name) {
    const dyna_value_t *value = name.ptr ? dyna_item_get(item, name.ptr) : NULL;
    return value ? *value : (dyna_value_t){0};
}

static dyna_code_t write_key_of(dyna_batch_encoder_t *encoder, const void *item) {
    if (!encoder->table->entity) {
        dyna_item_key_t key = {attribute_of(item, encoder->target.partition_key),
                               attribute_of(item, encoder->target.sort_key)};
        return dyna_command_key(&encoder->key, encoder->table, &key);
    }
    bool derives = encoder->table->entity->record->derives;
    dyna_arena_t *scratch = derives ? dyna_arena_from(encoder->key.pool, 0) : NULL;
    if (derives && !scratch) return DYNA_E_NO_MEMORY;
    dyna_code_t code = dyna_key_write_of(&encoder->key, encoder->table->entity, item, scratch);
    dyna_arena_free(scratch);
    return code;
}

/* For one item that is too large the service rejects a whole request, and every resend of it. JSON is longer
 * than the item that it holds, so only the few that can be too large are measured. */
static dyna_code_t check_size(dyna_buf_t *json) {
    enum { MAX_ITEM_SIZE = 400 * 1024 };
    if (json->len <= MAX_ITEM_SIZE) return DYNA_OK;
    dyna_arena_t *scratch = dyna_arena_from(json->pool, 0);
    if (!scratch) return DYNA_E_NO_MEMORY;
    dyna_item_t item;
    dyna_code_t code = dyna_item_from_json(dyna_buf_view(json), scratch, &item);
    size_t size = code == DYNA_OK ? dyna_item_size(&item) : 0;
    dyna_arena_free(scratch);
    if (size <= MAX_ITEM_SIZE) return code;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the item has %zu bytes, and DynamoDB stores at most 400 KB",
                     size);
}

static dyna_code_t write_item(dyna_batch_encoder_t *encoder, const void *item) {
    const dyna_entity_t *entity = encoder->work.entity;
    int64_t version = entity->version ? dyna_entity_version(entity, item) : 0;
    if (version < 0)
        return dyna_fail(DYNA_E_RANGE, "the version of %s is negative or too large", entity->record->name);
    if (entity->version) DYNA_TRY(dyna_version_advance(entity, version, &version));
    DYNA_TRY(dyna_record_write(&encoder->item, entity->record, item, entity->version ? &version : NULL));
    encoder->work.item = dyna_buf_view(&encoder->item);
    return check_size(&encoder->item);
}

dyna_code_t dyna_batch_encode(dyna_batch_encoder_t *encoder, const void *subject) {
    encoder->key.len = encoder->item.len = 0;
    if (!subject) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the item or key is NULL");
    if (encoder->kind == DYNA_BATCH_PUT) DYNA_TRY(write_item(encoder, subject));
    bool is_item = encoder->kind == DYNA_BATCH_PUT || encoder->kind == DYNA_BATCH_DELETE_ITEM;
    DYNA_TRY(is_item ? write_key_of(encoder, subject)
                     : dyna_command_key(&encoder->key, encoder->table, subject));
    DYNA_TRY(dyna_key_json_finish(&encoder->key));
    encoder->work.key = dyna_buf_view(&encoder->key);
    return DYNA_OK;
}

/* ---- The request ---- */

static void write_entry(dyna_buf_t *body, const dyna_batch_work_t *work, bool gets) {
    dyna_json_comma(body);
    if (!gets)
        dyna_buf_cstr(body, work->item.ptr ? "{\"PutRequest\":{\"Item\":" : "{\"DeleteRequest\":{\"Key\":");
    dyna_buf_str(body, work->item.ptr ? work->item : work->key);
    if (!gets) DYNA_BUF_LITERAL(body, "}}");
}

dyna_code_t dyna_batch_body(dyna_buf_t *body, const dyna_batch_chunk_t *chunk, bool gets,
                            const dyna_batch_opts_t *opts) {
    bool written[DYNA_BATCH_MAX_GETS] = {0};
    DYNA_BUF_LITERAL(body, "{\"RequestItems\":{");
    for (size_t first = 0; first < chunk->count; first++) {
        if (written[first]) continue;
        const dyna_batch_group_t *group = chunk->entries[first]->group;
        DYNA_TRY(dyna_json_member(body, group->target.name));
        dyna_buf_cstr(body, gets ? "{\"Keys\":[" : "[");
        bool consistent = false;
        for (size_t i = first; i < chunk->count; i++) {
            if (chunk->entries[i]->group != group) continue;
            consistent |= chunk->entries[i]->needs_consistent_read;
            write_entry(body, &chunk->entries[i]->sent->work, gets);
            written[i] = true;
        }
        dyna_buf_char(body, ']');
        dyna_buf_str(body, group->target.settings);
        if (consistent) DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true");
        if (gets) dyna_buf_char(body, '}');
    }
    dyna_buf_char(body, '}');
    DYNA_TRY(dyna_command_reports(body, opts->capacity, opts->metrics && !gets));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

/* ---- The reply ---- */

typedef struct {
    dyna_batch_chunk_t *chunk;
    dyna_arena_t *arena;
    int64_t now_ms;
    dyna_buf_t key;
    size_t next;               /* where to look first, as replies often keep the order */
    dyna_code_t mapping_error; /* of the latest item that could not be read */
} reply_reader_t;

static dyna_code_t mismatched_reply(void) {
    return dyna_fail(DYNA_E_BAD_REPLY, "the reply to a batch does not match its request");
}

/* A table that was named by its ARN may come back under its name. */
static const dyna_batch_group_t *group_named(const dyna_batch_chunk_t *chunk, dyna_str_t name) {
    const dyna_batch_group_t *by_arn = NULL;
    for (size_t i = 0; i < chunk->count; i++) {
        const dyna_batch_group_t *group = chunk->entries[i]->group;
        if (dyna_str_equal(group->target.name, name)) return group;
        if (dyna_str_equal(dyna_table_short_name(group->target.name), name)) by_arn = group;
    }
    return by_arn;
}

/* Which entry of the chunk has the key of `item`. */
static dyna_code_t locate(size_t *at, reply_reader_t *reader, const dyna_batch_group_t *group,
                          dyna_node_t item) {
    const dyna_batch_chunk_t *chunk = reader->chunk;
    dyna_buf_t *key = &reader->key;
    if (!group) return mismatched_reply();
    DYNA_TRY(dyna_key_json_of(key, item, group->target.partition_key, group->target.sort_key));
    uint64_t hash = dyna_batch_key_hash(group, dyna_buf_view(key));
    for (size_t tried = 0; tried < chunk->count; tried++) {
        *at = reader->next;
        if (++reader->next == chunk->count) reader->next = 0;
        const dyna_batch_entry_t *entry = chunk->entries[*at];
        if (entry->hashed.hash == hash && entry->group == group &&
            dyna_str_equal(entry->work.key, dyna_buf_view(key)))
            return DYNA_OK;
    }
    return mismatched_reply();
}

static dyna_node_t subject_of_write(dyna_node_t write) {
    dyna_node_t item = dyna_node_get(dyna_node_get(write, "PutRequest"), "Item");
    return item.at ? item : dyna_node_get(dyna_node_get(write, "DeleteRequest"), "Key");
}

static bool is_absent_or(dyna_node_t node, dyna_node_kind_t kind) {
    return !node.at || dyna_node_kind(node) == DYNA_NODE_NULL || dyna_node_kind(node) == kind;
}

static dyna_code_t mark_unprocessed(reply_reader_t *reader, dyna_node_t tables, bool gets) {
    if (!is_absent_or(tables, DYNA_NODE_OBJECT)) return mismatched_reply();
    DYNA_EACH_MEMBER (table, tables) {
        const dyna_batch_group_t *group = group_named(reader->chunk, dyna_node_str(table));
        dyna_node_t list = gets ? dyna_node_get(dyna_node_value(table), "Keys") : dyna_node_value(table);
        if (dyna_node_kind(list) != DYNA_NODE_ARRAY) return mismatched_reply();
        DYNA_EACH_ELEMENT (element, list) {
            size_t at = 0;
            DYNA_TRY(locate(&at, reader, group, gets ? element : subject_of_write(element)));
            reader->chunk->left[at] = true;
        }
    }
    return DYNA_OK;
}

/* Reads the item for each get of its key; those of one entity share it. */
static dyna_code_t decode(const reply_reader_t *reader, dyna_batch_entry_t *first, dyna_node_t item) {
    const dyna_batch_entry_t *read = NULL;
    first->stored = item;
    for (dyna_batch_entry_t *entry = first; entry; entry = entry->next_of_key) {
        const dyna_batch_work_t *work = &entry->work;
        if (!work->include_expired && dyna_node_expired(work->entity, item, reader->now_ms)) continue;
        if (read && read->work.entity == work->entity)
            entry->found = read->found;
        else
            DYNA_TRY(dyna_command_item(work->entity, item, work->partial, reader->arena, &entry->found));
        read = entry;
    }
    return DYNA_OK;
}

static dyna_code_t read_items(reply_reader_t *reader, dyna_node_t tables) {
    if (dyna_node_kind(tables) != DYNA_NODE_OBJECT) return mismatched_reply();
    DYNA_EACH_MEMBER (table, tables) {
        const dyna_batch_group_t *group = group_named(reader->chunk, dyna_node_str(table));
        if (dyna_node_kind(dyna_node_value(table)) != DYNA_NODE_ARRAY) return mismatched_reply();
        DYNA_EACH_ELEMENT (item, dyna_node_value(table)) {
            size_t at = 0;
            DYNA_TRY(locate(&at, reader, group, item));
            dyna_code_t code = decode(reader, reader->chunk->entries[at], item);
            if (code == DYNA_OK) continue;
            reader->chunk->left[at] = true;
            reader->mapping_error =
                dyna_fail(code, "position %zu of the batch: %s", reader->chunk->entries[at]->position,
                          dyna_last_error()->message);
        }
    }
    return DYNA_OK;
}

dyna_code_t dyna_batch_reply(dyna_batch_chunk_t *chunk, bool gets, dyna_node_t reply, int64_t now_ms,
                             dyna_arena_t *arena) {
    reply_reader_t reader = {.chunk = chunk, .arena = arena, .now_ms = now_ms, .key.pool = arena->pool};
    dyna_code_t code =
        mark_unprocessed(&reader, dyna_node_get(reply, gets ? "UnprocessedKeys" : "UnprocessedItems"), gets);
    if (code == DYNA_OK && gets) code = read_items(&reader, dyna_node_get(reply, "Responses"));
    dyna_buf_free(&reader.key);
    for (size_t i = 0; code != DYNA_OK && i < chunk->count; i++) chunk->left[i] = true;
    return code != DYNA_OK ? code : reader.mapping_error;
}
