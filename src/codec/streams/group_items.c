/* Writes the requests on a stream group's items, and reads those items. */
#include "codec/streams/group_items.h"

#include "codec/json/echo.h"
#include "core/ascii.h"

#include <stdio.h>

enum {
    MAX_NAME = 255,
    MAX_SHARDS_TEXT = 396 << 10 /* an item's 400 KB, less the group's keys and other attributes */
};

static const char shard_prefix[] = "SHARD#";

dyna_str_t dyna_progress_write(const dyna_progress_t *progress, char text[DYNA_PROGRESS_TEXT_SIZE]) {
    if (!progress->kind) return dyna_s(NULL);
    snprintf(text, DYNA_PROGRESS_TEXT_SIZE, "%s,%c%s", progress->generation.text, (char)progress->kind,
             progress->kind == DYNA_PROGRESS_PAST ? progress->sequence : "");
    return dyna_s(text);
}

dyna_code_t dyna_progress_read(dyna_str_t text, dyna_progress_t *progress) {
    *progress = (dyna_progress_t){0};
    if (!text.ptr) return DYNA_OK;
    if (dyna_lease_id_read(dyna_ascii_split(&text, ','), &progress->generation) && text.len) {
        progress->kind = (dyna_progress_kind_t)text.ptr[0];
        if (text.len == 1 && dyna_progress_is_end(progress)) return DYNA_OK;
        if (dyna_ascii_skip(&text, "p") && dyna_is_sequence(text)) {
            memcpy(progress->sequence, text.ptr, text.len);
            return DYNA_OK;
        }
    }
    return dyna_fail(DYNA_E_TOKEN, "the `checkpoint` of one of the group's shards is damaged");
}

/* ---- Keys ---- */

dyna_code_t dyna_group_name_check(const char *name) {
    dyna_str_t text = dyna_s(name);
    if (text.len && text.len <= MAX_NAME && dyna_ascii_word(text, "-_.:/")) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`group.name` must be 1 to 255 of A-Z a-z 0-9 - _ . : /");
}

dyna_code_t dyna_group_spec_name(dyna_lease_spec_t *group, dyna_str_t stream_arn, const char *name,
                                 dyna_arena_t *arena) {
    /* The ARN ends in table/NAME/stream/LABEL. */
    dyna_ascii_split(&stream_arn, '/');
    dyna_str_t table = dyna_ascii_split(&stream_arn, '/');
    if (!table.len) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the stream's ARN names no table");
    group->partition =
        dyna_arena_printf(arena, DYNA_GROUP_KEY_PREFIX "%.*s#%s", (int)table.len, table.ptr, name);
    group->sort = dyna_s("GROUP");
    return group->partition.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

void dyna_shard_spec_init(dyna_shard_spec_t *shard, const dyna_lease_spec_t *group, const char *shard_id) {
    shard->spec = *group;
    shard->spec.on_shard = true;
    if (group->table.sort_key) {
        snprintf(shard->key, sizeof shard->key, "%s%s", shard_prefix, shard_id);
        shard->spec.sort = dyna_s(shard->key);
    } else {
        snprintf(shard->key, sizeof shard->key, "%s#%s", group->partition.ptr, shard_id);
        shard->spec.partition = dyna_s(shard->key);
    }
}

/* The part of the key that tells a group's items apart. */
static dyna_str_t last_key(const dyna_lease_spec_t *group, dyna_node_t item) {
    const dyna_table_t *table = &group->table;
    return dyna_lease_attribute(item, table->sort_key ? table->sort_key : table->partition_key, "S");
}

dyna_str_t dyna_group_shard_id(const dyna_lease_spec_t *group, dyna_node_t item) {
    dyna_str_t id = last_key(group, item);
    bool matches = group->table.sort_key
                       ? dyna_ascii_skip(&id, shard_prefix)
                       : dyna_ascii_skip(&id, group->partition.ptr) && dyna_ascii_skip(&id, "#");
    return matches && dyna_is_shard_id(id) ? id : dyna_s(NULL);
}

dyna_code_t dyna_group_item_read(const dyna_lease_spec_t *group, dyna_node_t item, dyna_group_item_t *out) {
    if (!dyna_str_equal(last_key(group, item), group->table.sort_key ? group->sort : group->partition))
        return DYNA_OK;
    out->exists = true;
    out->shards = dyna_lease_attribute(item, "shards", "S");
    if (out->shards.len &&
        dyna_lease_id_read(dyna_lease_attribute(item, "generation", "S"), &out->generation) &&
        dyna_ascii_number(dyna_lease_attribute(item, "revision", "N"), &out->revision))
        return DYNA_OK;
    return dyna_fail(DYNA_E_TOKEN,
                     "the group's item is damaged: it needs `shards`, `generation` and `revision`");
}

static bool has_group_key(dyna_node_t keys) {
    DYNA_EACH_MEMBER (name, keys) {
        dyna_str_t text = dyna_node_str(dyna_node_get(dyna_node_value(name), "S"));
        if (dyna_ascii_skip(&text, DYNA_GROUP_KEY_PREFIX)) return true;
    }
    return false;
}

bool dyna_is_group_record(dyna_node_t keys, dyna_node_t image) {
    if (!has_group_key(keys)) return false;
    dyna_str_t type = dyna_lease_attribute(image, "_type", "S");
    return !image.at || dyna_str_equal(type, dyna_s(DYNA_GROUP_TYPE)) ||
           dyna_str_equal(type, dyna_s(DYNA_SHARD_TYPE));
}

/* ---- Requests ---- */

static void restart(dyna_buf_t *body) {
    body->len = 0;
    body->failed = false;
}

void dyna_group_query_body(dyna_buf_t *body, const dyna_lease_spec_t *group, dyna_node_t after) {
    restart(body);
    dyna_buf_printf(body,
                    "{\"TableName\":\"%s\",\"ConsistentRead\":true,\"KeyConditionExpression\":\"#pk = :pk\","
                    "\"ExpressionAttributeNames\":{\"#pk\":",
                    group->table.name.ptr);
    dyna_json_trusted_string(body, dyna_s(group->table.partition_key));
    DYNA_BUF_LITERAL(body, "},\"ExpressionAttributeValues\":{");
    dyna_lease_string_member(body, ":pk", group->partition);
    dyna_buf_char(body, '}');
    if (after.at) {
        DYNA_JSON_MEMBER(body, "ExclusiveStartKey");
        dyna_json_node(body, after);
    }
    dyna_buf_char(body, '}');
}

void dyna_group_batch_open(dyna_buf_t *body, const dyna_lease_spec_t *group) {
    restart(body);
    dyna_buf_printf(body, "{\"RequestItems\":{\"%s\":{\"ConsistentRead\":true,\"Keys\":[",
                    group->table.name.ptr);
}

void dyna_group_batch_close(dyna_buf_t *body) { DYNA_BUF_LITERAL(body, "]}}}"); }

dyna_code_t dyna_group_put_body(dyna_buf_t *body, const dyna_lease_spec_t *group,
                                const dyna_group_item_t *stored, dyna_str_t shards) {
    if (shards.len > MAX_SHARDS_TEXT)
        return dyna_fail(DYNA_E_RANGE,
                         "the stream has too many open shards for a group: their list takes %zu KB, and the "
                         "group's item holds %d KB",
                         (shards.len + 1023) >> 10, MAX_SHARDS_TEXT >> 10);
    restart(body);
    dyna_buf_printf(body, "{\"TableName\":\"%s\",\"Item\":{", group->table.name.ptr);
    dyna_lease_string_member(body, group->table.partition_key, group->partition);
    if (group->table.sort_key) dyna_lease_string_member(body, group->table.sort_key, group->sort);
    dyna_lease_string_member(body, "_type", dyna_s(DYNA_GROUP_TYPE));
    dyna_lease_string_member(body, "generation", dyna_s(stored->generation.text));
    dyna_lease_string_member(body, "shards", shards);
    unsigned long long revision = stored->revision;
    dyna_buf_printf(body, ",\"revision\":{\"N\":\"%llu\"}},\"ConditionExpression\":", revision + 1);
    if (stored->exists)
        dyna_buf_printf(
            body,
            "\"generation = :generation AND revision = :revision\",\"ExpressionAttributeValues\":{"
            "\":generation\":{\"S\":\"%s\"},\":revision\":{\"N\":\"%llu\"}}}",
            stored->generation.text, revision);
    else
        DYNA_BUF_LITERAL(body, "\"attribute_not_exists(revision)\"}");
    return dyna_buf_check(body);
}

void dyna_group_ask_body(dyna_buf_t *body, const dyna_lease_spec_t *shard, const dyna_lease_id_t *owner) {
    dyna_lease_body_open(body, shard);
    DYNA_BUF_LITERAL(body,
                     ",\"UpdateExpression\":\"SET wantedBy = :worker\",\"ConditionExpression\":\"#owner = "
                     ":owner AND attribute_not_exists(wantedBy)\",\"ExpressionAttributeNames\":{\"#owner\":"
                     "\"owner\"},\"ExpressionAttributeValues\":{");
    dyna_lease_string_member(body, ":owner", dyna_s(owner->text));
    dyna_lease_string_member(body, ":worker", shard->holder);
    DYNA_BUF_LITERAL(body, "}}");
}

void dyna_group_delete_body(dyna_buf_t *body, const dyna_lease_spec_t *shard, const dyna_lease_id_t *rvn) {
    dyna_lease_body_open(body, shard);
    DYNA_BUF_LITERAL(body, ",\"ConditionExpression\":\"rvn = :rvn\",\"ExpressionAttributeValues\":{");
    dyna_lease_string_member(body, ":rvn", dyna_s(rvn->text));
    DYNA_BUF_LITERAL(body, "}}");
}
