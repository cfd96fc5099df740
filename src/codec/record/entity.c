/* Records to and from DynamoDB JSON and items. Items go by way of JSON, so that there is one set of rules. */
#include "codec/record/parts.h"

const dyna_record_t dyna_item_record = {
    .name = "item", .size = sizeof(dyna_item_t), .entity = &dyna_item_entity, .model_free = true};
const dyna_entity_t dyna_item_entity = {.record = &dyna_item_record};

dyna_code_t dyna_record_to_json(const dyna_record_t *record, const void *object, dyna_arena_t *arena,
                                dyna_str_t *json) {
    dyna_buf_t buf = {.pool = arena->pool};
    return dyna_json_finish(&buf, dyna_record_write(&buf, record, object, NULL), arena, json);
}

dyna_code_t dyna_parse_written(dyna_buf_t *buf, dyna_code_t written, dyna_arena_t *arena, dyna_node_t *root) {
    if (written == DYNA_OK) written = dyna_json_parse_once(dyna_buf_view(buf), arena, root);
    dyna_buf_free(buf);
    return written;
}

dyna_code_t dyna_record_to_item(const dyna_record_t *record, const void *object, dyna_arena_t *arena,
                                dyna_item_t *item) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_node_t root;
    DYNA_TRY(dyna_parse_written(&buf, dyna_record_write(&buf, record, object, NULL), arena, &root));
    return dyna_item_read(root, arena, item);
}

dyna_code_t dyna_record_from_json(const dyna_record_t *record, dyna_str_t json, dyna_arena_t *arena,
                                  void *out) {
    dyna_node_t root;
    DYNA_TRY(dyna_json_parse_once(json, arena, &root));
    return dyna_record_read(record, root, false, arena, out);
}

dyna_code_t dyna_record_from_item(const dyna_record_t *record, const dyna_item_t *item, dyna_arena_t *arena,
                                  void *out) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_node_t root;
    DYNA_TRY(dyna_parse_written(&buf, dyna_item_write(&buf, item), arena, &root));
    return dyna_record_read(record, root, item->partial, arena, out);
}

bool dyna_item_is(const dyna_item_t *item, const dyna_entity_t *entity) {
    if (!entity->discriminator.ptr) return true;
    dyna_value_t own = dyna_value_str(entity->discriminator);
    return dyna_value_equal(dyna_item_find(item, entity->discriminator_attribute), &own);
}

bool dyna_extras_partial(const dyna_extras_t *extras) { return extras && extras->partial; }

dyna_item_t dyna_extras_unknown(const dyna_extras_t *extras) {
    return extras ? extras->unknown : dyna_item(NULL, 0);
}

const dyna_value_t *dyna_extras_enum(const dyna_extras_t *extras, const char *attribute) {
    return extras ? dyna_item_get(&extras->enums, attribute) : NULL;
}
