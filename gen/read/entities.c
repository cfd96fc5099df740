/* Reads what only an entity has: its table, discriminator, keys and indexes. */
#include "reader.h"

enum { MAX_LOCAL_INDEXES = 5, MAX_GLOBAL_INDEXES = 100, MAX_INCLUDED = 20 };

static void read_discriminator(gen_reader_t *reader, gen_entity_t *entity, const gen_node_t *node) {
    gen_run_t *run = reader->run;
    const gen_record_t *record = entity->record;
    if (!node && !reader->discriminator_optional)
        gen_report(run, GEN_NO_DISCRIMINATOR, record->pos,
                   "nothing marks the items of %s; add discriminator: %s, or discriminator: false to opt out",
                   record->name, gen_upper_case(run, gen_c_spelling(run, record->name)));
    if (!node || gen_is_false(node)) return;
    gen_check_keys(run, node, node->pos, "value attribute");
    const gen_node_t *value = node->kind == GEN_MAPPING ? gen_get(node, "value") : node;
    if (!value || gen_is_true(value) || gen_is_false(value) || (!*value->text && !value->cut)) {
        gen_report(run, GEN_BAD_DISCRIMINATOR, node->pos,
                   "a discriminator is text that is not empty; give one, or discriminator: false to opt out");
        return;
    }
    entity->discriminator = gen_read_stored_text(run, value);
    if (!entity->discriminator) return;
    const char *attribute = gen_read_attribute(run, gen_get(node, "attribute"));
    entity->discriminator_attribute = attribute ? attribute : "_type";
    const gen_field_t *field =
        gen_map_get(&gen_draft_of(record)->attributes, entity->discriminator_attribute);
    if (field)
        gen_report(run, GEN_DUPLICATE_ATTRIBUTE, field->pos,
                   "the attribute %s holds the discriminator; give %s another attribute:",
                   entity->discriminator_attribute, field->name);
}

static void include(gen_run_t *run, gen_index_t *index, gen_map_t *seen, const char *attribute) {
    if (attribute && !gen_map_add(run, seen, attribute, index))
        GEN_PUSH(run, const char *, index->included, index->included_count, attribute);
}

/* Reads tell entities and expired items by two attributes, so these are always included. */
static void read_included(gen_run_t *run, gen_index_t *index, const gen_node_t *node) {
    const gen_entity_t *entity = index->entity;
    gen_map_t seen = {0};
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const gen_node_t *item = gen_item(node, i);
        if (!gen_read_text(run, item)) continue;
        const gen_field_t *field = gen_map_get(&gen_draft_of(entity->record)->fields, item->text);
        const char *attribute = field && field->stored ? field->attribute : NULL;
        if (!field && gen_same(item->text, entity->discriminator_attribute)) attribute = item->text;
        if (!attribute)
            gen_report(run, GEN_UNKNOWN_FIELD, item->pos, "%s stores no field %s; spell it as under fields",
                       entity->record->name, item->text);
        include(run, index, &seen, attribute);
        for (size_t k = 0; field && k < field->former_name_count; k++)
            include(run, index, &seen, field->former_names[k]);
    }
    include(run, index, &seen, entity->discriminator_attribute);
    include(run, index, &seen, entity->ttl ? entity->ttl->attribute : NULL);
    if (!gen_item_count(node) || index->included_count > MAX_INCLUDED)
        gen_report(
            run, GEN_BAD_INDEX, node ? node->pos : index->pos,
            "an index includes 1 to %d attributes, with former names, the discriminator and the time to "
            "live; list its fields under include:, or project all or keys_only",
            MAX_INCLUDED);
}

/* `all`, `keys_only`, or the fields to include: as a list, as `{ include: }`, or under a sibling `include`.
 */
void gen_read_projection(gen_run_t *run, gen_index_t *index, const gen_node_t *options) {
    const gen_node_t *node = gen_get(options, "projection");
    const gen_node_t *included = gen_get(options, "include");
    index->projection = node || included ? DYNA_PROJECT_INCLUDE : DYNA_PROJECT_ALL;
    if (node && node->kind == GEN_SCALAR)
        index->projection = (dyna_projection_t)gen_read_word(run, node, "all keys_only include", 0);
    bool listed = node && node->kind != GEN_SCALAR;
    if (included && (listed || index->projection != DYNA_PROJECT_INCLUDE))
        gen_report(run, GEN_BAD_INDEX, included->pos,
                   "include contradicts the projection; remove one of them");
    gen_check_keys(run, node, index->pos, "include");
    if (listed) included = node->kind == GEN_MAPPING ? gen_get(node, "include") : node;
    if (index->projection == DYNA_PROJECT_INCLUDE) read_included(run, index, included);
}

static void read_local_keys(gen_reader_t *reader, gen_index_t *index, const gen_node_t *sort) {
    const gen_index_t *table = &index->entity->keys;
    if (!gen_get(gen_draft_of(index->entity->record)->node, "sort_key"))
        gen_report(reader->run, GEN_BAD_INDEX, index->pos,
                   "a local index needs a table with a sort key; give %s one, or make %s global",
                   index->entity->record->name, index->name);
    if (!sort)
        gen_report(reader->run, GEN_BAD_INDEX, index->pos,
                   "the local index %s has no key; add sort_key:", index->name);
    index->partition[0] = table->partition[0];
    index->partition_count = table->partition_count;
    gen_read_key(reader, index, sort, true);
}

void gen_begin_index(gen_run_t *run, gen_index_t *index, const gen_entity_t *entity, gen_pair_t pair) {
    const char *prefix = gen_printf(run, "%s_", *entity->record->c_name ? entity->record->c_name : "entity");
    *index = (gen_index_t){
        .name = pair.key->text,
        .c_name = gen_read_c_name(run, pair.key, pair.value, prefix),
        .entity = entity,
        .pos = pair.key->pos,
    };
    if (!gen_is_resource_name(index->name))
        gen_report(run, GEN_BAD_INDEX, index->pos,
                   "DynamoDB refuses the index name \"%s\"; use 3 to 255 of A-Z, a-z, 0-9, _, . and -",
                   index->name);
}

static void read_index(gen_reader_t *reader, gen_entity_t *entity, gen_pair_t pair, bool local) {
    gen_run_t *run = reader->run;
    const gen_node_t *node = pair.value;
    gen_index_t *index = &entity->indexes[entity->index_count];
    gen_begin_index(run, index, entity, pair);
    index->position = entity->index_count++;
    index->local = local;
    index->sparse = gen_read_bool(run, gen_get(node, "sparse"), false);
    gen_check_keys(run, node, index->pos,
                   local ? "sort_key sparse when projection include c_name allow"
                         : "partition_key sort_key sparse when projection include c_name allow");
    gen_read_projection(run, index, node);
    gen_read_when(run, index, gen_get(node, "when"));
    if (local) {
        read_local_keys(reader, index, gen_get(node, "sort_key"));
        return;
    }
    if (!gen_get(node, "partition_key"))
        gen_report(run, GEN_BAD_INDEX, index->pos,
                   "the global index %s has no partition key; add partition_key:", index->name);
    gen_read_key(reader, index, gen_get(node, "partition_key"), false);
    gen_read_key(reader, index, gen_get(node, "sort_key"), true);
}

static void read_indexes(gen_reader_t *reader, gen_entity_t *entity, const gen_node_t *node) {
    static const char expected[] = "a mapping from index names to their keys";
    gen_run_t *run = reader->run;
    const gen_node_t *global = gen_get(node, "global_indexes");
    const gen_node_t *local = gen_get(node, "local_indexes");
    size_t globals = gen_expect_mapping(run, global, expected) ? global->count : 0;
    size_t locals = gen_expect_mapping(run, local, expected) ? local->count : 0;
    if (globals > MAX_GLOBAL_INDEXES) {
        globals = MAX_GLOBAL_INDEXES;
        gen_report(run, GEN_LIMIT, global->items[globals].key->pos,
                   "an entity has at most %d global indexes; remove some", MAX_GLOBAL_INDEXES);
    }
    entity->indexes = GEN_NEW(run, gen_index_t, globals + locals);
    for (size_t i = 0; i < globals; i++) read_index(reader, entity, global->items[i], false);
    for (size_t i = 0; i < locals; i++) {
        const gen_node_t *name = local->items[i].key;
        if (i == MAX_LOCAL_INDEXES) {
            gen_report(run, GEN_BAD_INDEX, name->pos, "a table has at most %d local indexes; make %s global",
                       MAX_LOCAL_INDEXES, name->text);
            return;
        }
        if (gen_get(global, name->text))
            gen_report(run, GEN_BAD_INDEX, name->pos, "%s is a global index too; rename one of them",
                       name->text);
        else
            read_index(reader, entity, local->items[i], true);
    }
}

void gen_read_entity(gen_reader_t *reader, gen_entity_t *entity) {
    const gen_record_t *record = entity->record;
    const gen_node_t *node = gen_draft_of(record)->node;
    const char *table = gen_read_table_name(reader->run, gen_get(node, "table"));
    entity->table = table ? table : reader->table;
    read_discriminator(reader, entity, gen_get(node, "discriminator"));
    entity->keys = (gen_index_t){.c_name = record->c_name, .entity = entity, .pos = record->pos};
    if (!gen_get(node, "partition_key"))
        gen_report(reader->run, GEN_NO_PARTITION_KEY, record->pos,
                   "%s has no partition key; add one, such as partition_key: \"%s#{Id}\"", record->name,
                   gen_upper_case(reader->run, record->name));
    gen_read_key(reader, &entity->keys, gen_get(node, "partition_key"), false);
    gen_read_key(reader, &entity->keys, gen_get(node, "sort_key"), true);
    read_indexes(reader, entity, node);
    gen_read_vector_indexes(reader->run, entity, gen_get(node, "vector_indexes"));
    for (size_t i = 0; i < entity->index_count; i++) gen_choose_marker(reader->run, &entity->indexes[i]);
}
