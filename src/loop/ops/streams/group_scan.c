/* Reads all the items of a stream group, consistently: with a Query if its table has a sort key, and
 * otherwise by their keys. */
#include "codec/json/echo.h"
#include "loop/ops/streams/group.h"

enum { MAX_BATCH_KEYS = 100 };

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply);

static dyna_code_t take_group_item(dyna_group_t *group, dyna_node_t node) {
    dyna_group_item_t item = {0};
    DYNA_TRY(dyna_group_item_read(&group->spec, node, &item));
    if (!item.exists) return DYNA_OK;
    /* One of another generation is not the item that this worker has been following. */
    if (group->stored.exists && !dyna_lease_id_equal(&item.generation, &group->stored.generation))
        return DYNA_OK;
    group->found_in_scan = true;
    group->stored_text.len = 0;
    dyna_buf_str(&group->stored_text, item.shards);
    group->stored = item;
    group->stored.shards = dyna_buf_view(&group->stored_text);
    return dyna_buf_check(&group->stored_text);
}

static dyna_code_t take_items(dyna_group_t *group, dyna_node_t items) {
    if (dyna_node_kind(items) != DYNA_NODE_ARRAY && group->spec.table.sort_key)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no Items");
    uint64_t now_ms = dyna_client_uptime_ms(group->reader->task.client);
    DYNA_EACH_ELEMENT (item, items) {
        dyna_str_t id = dyna_group_shard_id(&group->spec, item);
        if (!id.ptr) {
            DYNA_TRY(take_group_item(group, item));
            continue;
        }
        dyna_shard_node_t *node = dyna_lineage_get(&group->reader->lineage, id);
        if (!node) return DYNA_E_NO_MEMORY;
        dyna_group_shard_of(node)->seen_in = group->scans;
        DYNA_TRY(dyna_group_shard_see(dyna_group_shard_of(node), item, now_ms));
    }
    return DYNA_OK;
}

static dyna_code_t end_scan(dyna_group_t *group) {
    DYNA_EACH_GROUP_SHARD(shard, &group->reader->lineage) {
        if (group->spec.table.sort_key) shard->asked_in = group->scans;
        if (shard->asked_in == group->scans && shard->seen_in != group->scans)
            DYNA_TRY(dyna_group_shard_see(shard, (dyna_node_t){0}, 0));
    }
    return dyna_group_scanned(group);
}

static dyna_code_t query_first_page(dyna_group_t *group) {
    dyna_group_query_body(&group->request.body, &group->spec, (dyna_node_t){0});
    return dyna_group_send(group, "Query", DYNA_EFFECT_READ, on_reply);
}

/* A reply that leads to the very same request would do so for ever. */
static dyna_code_t query_next_page(dyna_group_t *group, dyna_node_t after) {
    dyna_buf_t *body = &group->request.body, previous = *body;
    *body = (dyna_buf_t){.pool = previous.pool};
    dyna_group_query_body(body, &group->spec, after);
    bool repeats = dyna_str_equal(dyna_buf_view(body), dyna_buf_view(&previous));
    dyna_buf_free(&previous);
    if (repeats) return dyna_fail(DYNA_E_BAD_REPLY, "the reply's LastEvaluatedKey does not advance");
    return dyna_group_send(group, "Query", DYNA_EFFECT_READ, on_reply);
}

/* Asks for the keys that the last reply left unprocessed, and for more; or ends the scan if there are none.
 */
static dyna_code_t get_batch(dyna_group_t *group, bool first, dyna_node_t unprocessed) {
    dyna_buf_t *body = &group->request.body;
    size_t count = first + dyna_node_count(unprocessed);
    dyna_group_batch_open(body, &group->spec);
    if (first) dyna_lease_key(body, &group->spec);
    DYNA_EACH_ELEMENT (key, unprocessed) {
        dyna_json_comma(body);
        dyna_json_node(body, key);
    }
    DYNA_EACH_GROUP_SHARD(shard, &group->reader->lineage) {
        if (count >= MAX_BATCH_KEYS) break;
        bool may_have_item = shard->readable || shard->has_item || shard->held;
        if (shard->asked_in == group->scans || !may_have_item) continue;
        dyna_shard_spec_t spec;
        dyna_shard_spec_init(&spec, &group->spec, shard->node.id);
        dyna_json_comma(body);
        dyna_lease_key(body, &spec.spec);
        shard->asked_in = group->scans;
        count++;
    }
    dyna_group_batch_close(body);
    return count ? dyna_group_send(group, "BatchGetItem", DYNA_EFFECT_READ, on_reply) : end_scan(group);
}

/* The service may name the table otherwise than the request did, if that was by its ARN. */
static dyna_node_t only_table(dyna_node_t reply, const char *member) {
    DYNA_EACH_MEMBER (name, dyna_node_get(reply, member)) return dyna_node_value(name);
    return (dyna_node_t){0};
}

static dyna_code_t take_page(dyna_group_t *group, dyna_node_t reply) {
    if (!group->spec.table.sort_key) {
        DYNA_TRY(take_items(group, only_table(reply, "Responses")));
        return get_batch(group, false, dyna_node_get(only_table(reply, "UnprocessedKeys"), "Keys"));
    }
    DYNA_TRY(take_items(group, dyna_node_get(reply, "Items")));
    dyna_node_t after = dyna_node_get(reply, "LastEvaluatedKey");
    return dyna_node_count(after) ? query_next_page(group, after) : end_scan(group);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_group_t *group = dyna_group_of(request);
    assert(group->in_round && !group->leaving);
    if (reply->fault)
        dyna_group_failed(group, &reply->fault->error);
    else
        dyna_group_go_on(group, take_page(group, reply->json));
}

dyna_code_t dyna_group_scan(dyna_group_t *group) {
    group->scans++;
    group->found_in_scan = false;
    return group->spec.table.sort_key ? query_first_page(group) : get_batch(group, true, (dyna_node_t){0});
}
