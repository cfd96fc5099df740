/* Checks the entities of a table against each other, and reads collections. */
#include "reader.h"

/* Each entity's output lists its table's key attributes, so their number needs a bound. */
enum { GLOBAL_INDEX_QUOTA = 20 };

const char *gen_describe_keys(gen_run_t *run, const gen_index_t *index) {
    gen_string_t text = {0};
    for (size_t i = 0; gen_key_at(index, i); i++) {
        const gen_key_t *key = gen_key_at(index, i);
        if (i) gen_add(run, &text, i == index->partition_count ? " / " : ", ");
        gen_add(run, &text, gen_printf(run, "%s (%s)", key->attribute, key->stored_as));
    }
    return gen_string(&text);
}

static void check_table_keys(gen_run_t *run, const gen_table_t *table) {
    typedef struct {
        const char *keys;
        const gen_entity_t *entity;
        size_t count;
    } tally_t;
    tally_t *tallies = GEN_NEW(run, tally_t, table->entity_count);
    const tally_t *most = NULL;
    gen_map_t by_keys = {0};
    for (size_t i = 0; i < table->entity_count; i++) {
        tallies[i] = (tally_t){gen_describe_keys(run, &table->entities[i]->keys), table->entities[i], 0};
        if (!table->entities[i]->keys.partition_count) continue;
        tally_t *first = gen_map_add(run, &by_keys, tallies[i].keys, &tallies[i]);
        tally_t *tally = first ? first : &tallies[i];
        tally->count++;
        if (!most || tally->count > most->count) most = tally;
    }
    for (size_t i = 0; i < table->entity_count; i++) {
        const gen_record_t *record = table->entities[i]->record;
        if (!record->entity->keys.partition_count || gen_same(tallies[i].keys, most->keys)) continue;
        if (table->name)
            gen_report(run, GEN_TABLE_MISMATCH, record->pos,
                       "%s has the keys %s, but %s of the same table has %s; make them agree, or give one "
                       "another table:",
                       record->name, tallies[i].keys, most->entity->record->name, most->keys);
        else
            gen_report(run, GEN_SEVERAL_KEY_SCHEMAS, record->pos,
                       "%s has the keys %s and %s has %s, so no one table can be created for all; give each "
                       "a table:",
                       record->name, tallies[i].keys, most->entity->record->name, most->keys);
    }
}

/* What the entities of a table have declared so far. */
typedef struct {
    gen_run_t *run;
    gen_table_t *table;
    gen_map_t discriminators, indexes, attributes;
    const gen_entity_t *with_ttl;
    size_t global_indexes;
} table_check_t;

static void check_shared_index(table_check_t *check, const gen_index_t *index) {
    gen_run_t *run = check->run;
    const gen_index_t *first = gen_map_add(run, &check->indexes, index->name, index);
    if (!first && !index->local && check->global_indexes++ == GLOBAL_INDEX_QUOTA)
        gen_report(
            run, GEN_MANY_INDEXES, index->pos,
            "%s takes its table past the %d global indexes that DynamoDB allows by default; let entities "
            "share indexes, or have the quota raised",
            index->name, GLOBAL_INDEX_QUOTA);
    if (!first || !check->table->name || !first->partition_count || !index->partition_count) return;
    const char *keys = gen_describe_keys(run, first);
    if (first->local != index->local || !gen_same(keys, gen_describe_keys(run, index)))
        gen_report(run, GEN_TABLE_MISMATCH, index->pos,
                   "in %s, the index %s of this table is %s with the keys %s; declare it alike, or rename it",
                   first->entity->record->name, index->name, first->local ? "local" : "global", keys);
}

static void check_entity(table_check_t *check, const gen_entity_t *entity) {
    gen_run_t *run = check->run;
    const gen_table_t *table = check->table;
    const gen_entity_t *twin = entity->discriminator
                                   ? gen_map_add(run, &check->discriminators, entity->discriminator, entity)
                                   : NULL;
    if (twin)
        gen_report(run, GEN_SHARED_DISCRIMINATOR,
                   gen_get(gen_draft_of(entity->record)->node, "discriminator")->pos,
                   "%s has the discriminator %s too, so each reads the other's items; give one another",
                   twin->record->name, entity->discriminator);
    if (entity->ttl && !check->with_ttl) check->with_ttl = entity;
    if (entity->ttl && table->name && !gen_same(entity->ttl->attribute, check->with_ttl->ttl->attribute))
        gen_report(run, GEN_TABLE_MISMATCH, entity->ttl->pos,
                   "a table has one time to live, and %s names %s; store this field under that attribute:",
                   check->with_ttl->record->name, check->with_ttl->ttl->attribute);
    for (size_t i = 0; gen_index_at(entity, i); i++) {
        const gen_index_t *index = gen_index_at(entity, i);
        if (index->name) check_shared_index(check, index);
        for (size_t k = 0; gen_key_at(index, k); k++)
            gen_map_add(run, &check->attributes, gen_key_at(index, k)->attribute, gen_key_at(index, k));
    }
}

/* DynamoDB refuses an item in which an index's key attribute has another type. */
static void check_key_types(const table_check_t *check, const gen_record_t *record) {
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        const gen_key_t *key = field->stored ? gen_map_get(&check->attributes, field->attribute) : NULL;
        if (!key || !key->index->name || !*field->type->stored_as ||
            gen_same(key->stored_as, field->type->stored_as))
            continue;
        gen_report(
            check->run, GEN_TABLE_MISMATCH, field->pos,
            "%s is stored as %s, but is a key of type %s in the index %s of %s, so DynamoDB would refuse "
            "the item; give it another attribute:",
            field->name, field->type->stored_as, key->stored_as, key->index->name,
            key->index->entity->record->name);
    }
}

/* It also refuses NULL there. */
static void keep_null_out_of_keys(const table_check_t *check, gen_record_t *record) {
    for (size_t i = 0; i < record->field_count; i++) {
        gen_field_t *field = &record->fields[i];
        if (!(field->flags & DYNA_FIELD_NULL_FOR_ABSENT) ||
            !gen_map_get(&check->attributes, field->attribute))
            continue;
        field->flags &= ~(uint32_t)DYNA_FIELD_NULL_FOR_ABSENT;
        const gen_node_t *option = gen_option(field, "null_for_absent");
        if (option)
            gen_report(
                check->run, GEN_BAD_NULL_FOR_ABSENT, option->pos,
                "%s is a key attribute of an index, where DynamoDB refuses NULL; remove null_for_absent",
                field->attribute);
    }
}

void gen_group_tables(gen_reader_t *reader) {
    gen_run_t *run = reader->run;
    gen_schema_t *schema = reader->schema;
    gen_map_t by_name = {0};
    for (size_t i = 0; i < schema->entity_count; i++) {
        gen_entity_t *entity = &schema->entities[i];
        const char *name = entity->table ? entity->table : "";
        gen_table_t *table = gen_map_get(&by_name, name);
        if (!table) {
            table = GEN_NEW(run, gen_table_t, 1);
            table->name = entity->table;
            gen_map_add(run, &by_name, name, table);
            GEN_PUSH(run, gen_table_t *, schema->tables, schema->table_count, table);
        }
        entity->shared = table;
        GEN_PUSH(run, gen_entity_t *, table->entities, table->entity_count, entity);
    }
    for (size_t i = 0; i < schema->table_count; i++) {
        gen_table_t *table = schema->tables[i];
        table_check_t check = {.run = run, .table = table};
        check_table_keys(run, table);
        gen_check_vector_indexes(run, table);
        if (!run->error_count) gen_check_overlap(run, table);
        for (size_t k = 0; k < table->entity_count; k++) check_entity(&check, table->entities[k]);
        for (size_t k = 0; k < table->entity_count; k++)
            keep_null_out_of_keys(&check, table->entities[k]->record);
        for (size_t k = 0; table->name && k < table->entity_count; k++)
            check_key_types(&check, table->entities[k]->record);
    }
}

static const char *member_problem(gen_run_t *run, const gen_collection_t *collection,
                                  const gen_entity_t *entity, gen_map_t *discriminators) {
    if (!entity->discriminator) return "has no discriminator to tell its items by; give it one";
    const gen_entity_t *twin = gen_map_add(run, discriminators, entity->discriminator, entity);
    if (twin == entity) return "is listed twice; remove one";
    if (twin) return gen_printf(run, "has the discriminator of %s; give one another", twin->record->name);
    const gen_entity_t *first = collection->entity_count ? collection->entities[0] : entity;
    if (!gen_same(first->discriminator_attribute, entity->discriminator_attribute))
        return gen_printf(run, "keeps its discriminator in another attribute than %s; use one for both",
                          first->record->name);
    bool same_keys = !first->keys.partition_count || !entity->keys.partition_count ||
                     gen_same(gen_describe_keys(run, &first->keys), gen_describe_keys(run, &entity->keys));
    if (!same_keys || (first->table && entity->table && !gen_same(first->table, entity->table)))
        return gen_printf(run, "has another table or other keys than %s; list the entities of one table",
                          first->record->name);
    return NULL;
}

static void read_collection(gen_reader_t *reader, gen_collection_t *collection, const gen_node_t *members) {
    gen_run_t *run = reader->run;
    gen_map_t discriminators = {0};
    for (size_t i = 0; i < gen_item_count(members); i++) {
        const gen_node_t *item = gen_item(members, i);
        if (!gen_read_text(run, item)) continue;
        const gen_declared_t *declared = gen_map_get(&reader->declared, item->text);
        const gen_entity_t *entity = declared && declared->record ? declared->record->entity : NULL;
        const char *problem = entity ? member_problem(run, collection, entity, &discriminators)
                                     : "is no entity; spell it as under entities";
        if (problem)
            gen_report(run, GEN_BAD_COLLECTION, item->pos, "%s %s", item->text, problem);
        else
            GEN_PUSH(run, const gen_entity_t *, collection->entities, collection->entity_count, entity);
    }
    /* A read filters with IN, which takes 100 operands. */
    if (gen_item_count(members) < 2 || gen_item_count(members) > 100)
        gen_report(run, GEN_BAD_COLLECTION, collection->pos,
                   "a collection mixes 2 to 100 entities; list them, as in [Cart, Order]");
}

void gen_read_collections(gen_reader_t *reader, const gen_node_t *section) {
    gen_run_t *run = reader->run;
    gen_schema_t *schema = reader->schema;
    if (!gen_expect_mapping(run, section, "a mapping from names to lists of entities")) return;
    schema->collections = GEN_NEW(run, gen_collection_t, section->count);
    for (size_t i = 0; i < section->count; i++) {
        gen_pair_t pair = section->items[i];
        if (!gen_read_identifier(run, pair.key)) continue;
        gen_check_keys(run, pair.value, pair.key->pos, "entities c_name");
        gen_collection_t *collection = &schema->collections[schema->collection_count++];
        collection->name = pair.key->text;
        collection->c_name = gen_read_c_name(run, pair.key, pair.value, schema->prefix);
        collection->pos = pair.key->pos;
        read_collection(reader, collection,
                        pair.value->kind == GEN_MAPPING ? gen_get(pair.value, "entities") : pair.value);
    }
}
