/* Compares a stored item with what its entity derives, and builds the conditional update that mends it. */
#include "codec/command/repair.h"

#include "codec/command/unchanged.h"
#include "codec/record/key.h"
#include "codec/record/record.h"
#include "core/keys/text.h"

/* ---- Which entity ---- */

bool dyna_node_has_key_of(const dyna_entity_t *entity, dyna_node_t item) {
    void *unwanted[DYNA_MAX_KEY_INPUTS] = {0};
    for (uint32_t i = 0; i < dyna_index_key_count(&entity->keys); i++) {
        const dyna_key_def_t *key = dyna_index_key(&entity->keys, i);
        dyna_str_t text = dyna_node_str(dyna_node_get(dyna_node_find(item, key->attribute), "S"));
        if (!dyna_key_is_plain(key) && dyna_key_text_read(unwanted, key, text) != DYNA_OK) return false;
    }
    return true;
}

static dyna_code_t read_object(const dyna_entity_t *entity, dyna_node_t item, dyna_arena_t *arena,
                               void **object) {
    *object = dyna_arena_take(arena, entity->record->size);
    return *object ? dyna_record_read(entity->record, item, false, arena, *object) : DYNA_E_NO_MEMORY;
}

static bool is_marked(const dyna_entity_t *entity, dyna_node_t item) {
    return entity->discriminator.ptr && dyna_node_find(item, entity->discriminator_attribute).at;
}

/* A discriminator that is written stays, so none is guessed: an item without one is an entity's only if it
 * can be no other's. */
static dyna_code_t identify(const dyna_repair_scope_t *scope, dyna_node_t item, dyna_arena_t *arena,
                            const dyna_repair_entity_t **found) {
    const dyna_repair_entity_t *end = scope->entities + scope->count;
    for (*found = scope->entities; *found != end; (*found)++)
        if (is_marked((*found)->entity, item) && dyna_node_fits((*found)->entity, item)) return DYNA_OK;
    *found = NULL;
    size_t readers = 0;
    for (const dyna_repair_entity_t *each = scope->entities; each != end; each++) {
        if (is_marked(each->entity, item) || !dyna_node_has_key_of(each->entity, item)) continue;
        void *object = NULL;
        dyna_code_t code =
            each->entity->shares_keys ? read_object(each->entity, item, arena, &object) : DYNA_OK;
        if (code == DYNA_E_NO_MEMORY) return code;
        if (code != DYNA_OK) continue;
        if (!*found || (*found)->skipped) *found = each;
        readers += each->entity->shares_keys && !scope->complete ? 2 : 1;
    }
    if (readers < 2 || (*found)->skipped) return DYNA_OK;
    return dyna_fail(DYNA_E_MAPPING, "%s: it has no discriminator, and another entity can have the same key",
                     (*found)->entity->record->name);
}

/* ---- The update ---- */

typedef struct {
    const dyna_repair_entity_t *of;
    dyna_node_t item;
    const void *object;
    dyna_arena_t *arena;
    dyna_item_t changes;
    dyna_item_t compared; /* the attributes of the condition; only their names count */
} planner_t;

static dyna_code_t read_stored(const planner_t *planner, dyna_str_t attribute, dyna_value_t *value) {
    dyna_node_t node = dyna_node_find(planner->item, attribute);
    *value = dyna_value_of_kind(DYNA_VALUE_UNSET);
    return node.at ? dyna_value_read(node, planner->arena, value) : DYNA_OK;
}

static dyna_code_t compare(planner_t *planner, dyna_str_t attribute) {
    if (dyna_index_has_attribute(&planner->of->entity->keys, attribute)) return DYNA_OK;
    return dyna_item_setn(&planner->compared, planner->arena, attribute, dyna_value_null());
}

/* The attributes from which a read may fill the field, index keys included. */
static dyna_code_t compare_field(planner_t *planner, const dyna_field_t *field) {
    const dyna_entity_t *entity = planner->of->entity;
    DYNA_TRY(compare(planner, field->attribute));
    for (uint32_t i = 0; i < field->former_name_count; i++)
        DYNA_TRY(compare(planner, field->former_names[i]));
    if (dyna_node_find(planner->item, field->attribute).at) return DYNA_OK;
    for (const dyna_index_def_t *index = entity->indexes; index != entity->indexes + entity->index_count;
         index++)
        for (uint32_t k = 0; k < dyna_index_key_count(index); k++)
            if (dyna_key_part_of(dyna_index_key(index, k), field))
                DYNA_TRY(compare(planner, dyna_index_key(index, k)->attribute));
    return DYNA_OK;
}

/* A computed field that names no sources may read any field. */
static dyna_code_t compare_input(planner_t *planner, const dyna_field_t *field) {
    const dyna_record_t *record = planner->of->entity->record;
    if (!field->compute) return compare_field(planner, field);
    uint32_t count = field->source_count ? field->source_count : record->field_count;
    for (uint32_t i = 0; i < count; i++)
        DYNA_TRY(compare_field(planner, &record->fields[field->source_count ? field->sources[i] : i]));
    return DYNA_OK;
}

/* Any input of an index can decide whether the item is in it, and so whether it has each of its keys. */
static dyna_code_t compare_index(planner_t *planner, const dyna_index_def_t *index) {
    for (uint32_t i = 0; i < index->when_count; i++) DYNA_TRY(compare_input(planner, index->when[i].field));
    for (uint32_t k = 0; k < dyna_index_key_count(index); k++) {
        const dyna_key_def_t *key = dyna_index_key(index, k);
        DYNA_TRY(compare(planner, key->attribute));
        for (uint32_t i = 0; i < key->count; i++) DYNA_TRY(compare_input(planner, key->parts[i].field));
    }
    return DYNA_OK;
}

static bool is_left_alone(const dyna_repair_entity_t *of, dyna_str_t attribute) {
    for (uint32_t i = 0; of->skipped_indexes && i < of->entity->index_count; i++)
        if (of->skipped_indexes >> i & 1 && dyna_index_has_attribute(&of->entity->indexes[i], attribute))
            return true;
    return dyna_index_has_attribute(&of->entity->keys, attribute);
}

/* Removing such a key would lose data. */
static bool is_only_copy(const dyna_key_def_t *key) {
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (!field->compute &&
            (field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_TABLE_INPUT)) == DYNA_FIELD_KEY_ONLY)
            return true;
    }
    return false;
}

/* Unset if the item is in no index that has the attribute. */
static dyna_code_t derive(const planner_t *planner, dyna_str_t attribute, dyna_value_t *value) {
    dyna_arena_t *arena = planner->arena;
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_str_t json;
    *value = dyna_value_of_kind(DYNA_VALUE_UNSET);
    DYNA_TRY(dyna_json_finish(
        &buf, dyna_key_write_attribute(&buf, planner->of->entity, planner->object, attribute, arena), arena,
        &json));
    return json.len ? dyna_value_from_json(json, arena, value) : DYNA_OK;
}

static dyna_code_t plan_key(planner_t *planner, const dyna_key_def_t *key) {
    if (is_left_alone(planner->of, key->attribute)) return DYNA_OK;
    dyna_value_t stored, wanted;
    DYNA_TRY(read_stored(planner, key->attribute, &stored));
    /* A field that is itself a key is data. It is only written if a default or a former name stands in for
     * it. */
    if (stored.kind && dyna_key_is_plain(key) && !key->parts[0].field->compute) return DYNA_OK;
    DYNA_TRY(derive(planner, key->attribute, &wanted));
    if (wanted.kind ? dyna_value_equal(&stored, &wanted) : !stored.kind || is_only_copy(key)) return DYNA_OK;
    /* A computed field is stored also while the item is out of the index. */
    if (!wanted.kind && dyna_key_is_plain(key)) return DYNA_OK;
    return dyna_item_setn(&planner->changes, planner->arena, key->attribute,
                          wanted.kind ? wanted : dyna_value_null());
}

static dyna_code_t plan_index(planner_t *planner, const dyna_index_def_t *index) {
    /* Updates may leave the other keys on an item that lacks the marker, where they mean nothing. */
    if (index->marker && !dyna_node_find(planner->item, index->marker->attribute).at) {
        DYNA_TRY(plan_key(planner, index->marker));
        if (!dyna_item_find(&planner->changes, index->marker->attribute)) return DYNA_OK;
    }
    for (uint32_t k = 0; k < dyna_index_key_count(index); k++)
        DYNA_TRY(plan_key(planner, dyna_index_key(index, k)));
    return DYNA_OK;
}

static dyna_code_t plan_changes(planner_t *planner) {
    const dyna_entity_t *entity = planner->of->entity;
    const dyna_index_def_t *end = entity->indexes + entity->index_count;
    if (entity->discriminator.ptr && !is_marked(entity, planner->item))
        DYNA_TRY(dyna_item_setn(&planner->changes, planner->arena, entity->discriminator_attribute,
                                dyna_value_str(entity->discriminator)));
    for (const dyna_index_def_t *index = entity->indexes; index != end; index++)
        DYNA_TRY(plan_index(planner, index));
    if (!planner->changes.count) return DYNA_OK;
    if (entity->discriminator.ptr) DYNA_TRY(compare(planner, entity->discriminator_attribute));
    for (const dyna_index_def_t *index = entity->indexes; index != end; index++) {
        bool changes = false;
        for (size_t i = 0; i < planner->changes.count; i++)
            changes |= dyna_index_has_attribute(index, planner->changes.attributes[i].name);
        if (changes) DYNA_TRY(compare_index(planner, index));
    }
    return DYNA_OK;
}

static dyna_code_t make_condition(const planner_t *planner, dyna_condition_t *condition) {
    size_t count = planner->compared.count;
    if (!count) return DYNA_OK;
    dyna_condition_t *terms = dyna_arena_take(planner->arena, count * sizeof *terms);
    if (!terms) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        dyna_str_t name = planner->compared.attributes[i].name;
        dyna_value_t stored;
        DYNA_TRY(read_stored(planner, name, &stored));
        terms[i] = dyna_unchanged_term(name, stored);
    }
    *condition = dyna_all(planner->arena, terms, count);
    return DYNA_OK;
}

static dyna_code_t make_update(planner_t *planner, dyna_repair_t *repair) {
    size_t count = planner->changes.count;
    dyna_action_t *actions = dyna_arena_take(planner->arena, count * sizeof *actions);
    if (!actions) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const dyna_attribute_t *change = &planner->changes.attributes[i];
        dyna_path_t path = dyna_path_name(change->name);
        actions[i] =
            change->value.kind == DYNA_VALUE_NULL ? dyna_remove(path) : dyna_set(path, change->value);
    }
    repair->actions = dyna_do(planner->arena, actions, count);
    DYNA_TRY(make_condition(planner, &repair->condition));
    const dyna_index_def_t *keys = &planner->of->entity->keys;
    for (uint32_t k = 0; k < dyna_index_key_count(keys); k++) {
        dyna_str_t attribute = dyna_index_key(keys, k)->attribute;
        dyna_value_t *value = k ? &repair->key.sort : &repair->key.partition;
        DYNA_TRY(read_stored(planner, attribute, value));
        DYNA_TRY(dyna_item_setn(&planner->changes, planner->arena, attribute, *value));
    }
    repair->changes = planner->changes;
    return DYNA_OK;
}

dyna_code_t dyna_repair_plan(dyna_repair_t *repair, const dyna_repair_scope_t *scope, dyna_node_t item,
                             dyna_arena_t *arena) {
    *repair = (dyna_repair_t){0};
    planner_t planner = {.item = item, .arena = arena};
    DYNA_TRY(identify(scope, item, arena, &planner.of));
    if (!planner.of || planner.of->skipped) return DYNA_OK;
    void *object = NULL;
    DYNA_TRY(read_object(planner.of->entity, item, arena, &object));
    planner.object = object;
    DYNA_TRY(plan_changes(&planner));
    return planner.changes.count ? make_update(&planner, repair) : DYNA_OK;
}
