/* Reads an entity's vector indexes, and checks them against the other entities of its table. */
#include "reader.h"

enum { MAX_VECTOR_INDEXES = 5, MAX_ATTRIBUTE_NAME = 255 };

/* A field whose attribute the index reads, or NULL after a report. */
static const gen_field_t *read_field(gen_run_t *run, const gen_vector_index_t *index,
                                     const gen_node_t *node) {
    const gen_record_t *record = index->base.entity->record;
    if (!gen_read_text(run, node)) return NULL;
    const gen_field_t *field = gen_map_get(&gen_draft_of(record)->fields, node->text);
    if (!field) {
        gen_report(run, GEN_UNKNOWN_FIELD, node->pos, "%s has no field %s; spell it as under fields",
                   record->name, node->text);
        return NULL;
    }
    const char *problem = NULL;
    if (field->compute)
        problem = "is computed, so an update could leave it stale; use a plain field";
    else if (!field->stored)
        problem = "has no attribute for the index to read; remove key_only or ignore";
    else if (field->former_name_count)
        problem = "has former names, under which a search would miss items; keep the stored name with "
                  "attribute: instead";
    else if (strlen(field->attribute) > MAX_ATTRIBUTE_NAME)
        problem = "has an attribute name of over 255 bytes, which no index takes; shorten it";
    if (problem) gen_report(run, GEN_BAD_VECTOR_INDEX, node->pos, "%s %s", field->name, problem);
    return problem || !field->type->kind ? NULL : field;
}

static const gen_field_t *read_vector(gen_run_t *run, const gen_vector_index_t *index,
                                      const gen_node_t *node) {
    const gen_field_t *field = read_field(run, index, node);
    if (!field || (field->type->dimensions && !field->type->converter)) return field;
    gen_report(run, GEN_BAD_VECTOR_INDEX, node->pos,
               "%s is not stored as a vector; give it a type such as vector<1536>, without a converter",
               field->name);
    return NULL;
}

/* The partition field, or a filter. */
static const gen_field_t *read_compared(gen_run_t *run, const gen_vector_index_t *index,
                                        const gen_node_t *node) {
    const gen_field_t *field = read_field(run, index, node);
    if (!field || gen_is_key_type(field->type)) return field;
    gen_report(run, GEN_BAD_VECTOR_INDEX, node->pos, "%s is not stored as S, N or B, as a search needs; %s",
               field->name,
               field->type->converter                ? "give its converter a stored_as:"
               : field->type->kind == DYNA_TYPE_BOOL ? "give it converter: bool_as_number"
                                                     : "use another field");
    return NULL;
}

static void read_filters(gen_run_t *run, gen_vector_index_t *index, const gen_node_t *node) {
    gen_map_t seen = {0};
    if (index->partition) gen_map_add(run, &seen, index->partition->name, index);
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const gen_node_t *item = gen_item(node, i);
        if (!gen_read_text(run, item)) continue;
        const gen_field_t *field = NULL;
        if (gen_map_add(run, &seen, item->text, index))
            gen_report(run, GEN_BAD_VECTOR_INDEX, item->pos,
                       "%s is the partition or a filter of %s already; remove one", item->text,
                       index->base.name);
        else if (gen_same(item->text, index->base.entity->discriminator_attribute))
            index->filters_entity = true;
        else
            field = read_compared(run, index, item);
        if (field) GEN_PUSH(run, const gen_field_t *, index->filters, index->filter_count, field);
    }
}

/* A search drops expired items and those of other entities after the service has chosen them, so even an
 * index of keys only holds the two attributes that tell them. */
static void widen_keys_only(gen_run_t *run, gen_index_t *index) {
    const gen_entity_t *entity = index->entity;
    if (index->projection != DYNA_PROJECT_KEYS_ONLY) return;
    if (entity->discriminator_attribute)
        GEN_PUSH(run, const char *, index->included, index->included_count, entity->discriminator_attribute);
    if (entity->ttl)
        GEN_PUSH(run, const char *, index->included, index->included_count, entity->ttl->attribute);
    if (index->included_count) index->projection = DYNA_PROJECT_INCLUDE;
}

static void read_index(gen_run_t *run, gen_entity_t *entity, gen_pair_t pair) {
    const gen_node_t *node = pair.value;
    gen_vector_index_t *index = &entity->vector_indexes[entity->vector_index_count];
    gen_begin_index(run, &index->base, entity, pair);
    index->base.position = entity->vector_index_count++;
    gen_check_keys(run, node, pair.key->pos,
                   "vector distance partition filters projection include c_name allow");
    if (!gen_get(node, "vector") || !gen_get(node, "distance"))
        gen_report(run, GEN_MISSING_KEY, pair.key->pos,
                   "a vector index needs a field and a distance, as in %s: { vector: Embedding, distance: "
                   "cosine }",
                   index->base.name);
    gen_read_projection(run, &index->base, node);
    widen_keys_only(run, &index->base);
    index->vector = read_vector(run, index, gen_get(node, "vector"));
    index->distance = (dyna_distance_t)(DYNA_COSINE + gen_read_word(run, gen_get(node, "distance"),
                                                                    "cosine euclidean dot_product", 0));
    index->partition = read_compared(run, index, gen_get(node, "partition"));
    read_filters(run, index, gen_get(node, "filters"));
}

void gen_read_vector_indexes(gen_run_t *run, gen_entity_t *entity, const gen_node_t *section) {
    if (!gen_expect_mapping(run, section, "a mapping from index names to their vector and distance")) return;
    entity->vector_indexes = GEN_NEW(run, gen_vector_index_t, MAX_VECTOR_INDEXES);
    for (size_t i = 0; i < section->count && i < MAX_VECTOR_INDEXES; i++)
        read_index(run, entity, section->items[i]);
    if (section->count > MAX_VECTOR_INDEXES)
        gen_report(run, GEN_BAD_VECTOR_INDEX, section->items[MAX_VECTOR_INDEXES].key->pos,
                   "a table has at most %d vector indexes; remove some", MAX_VECTOR_INDEXES);
}

/* ---- What spans the entities of a table ---- */

static const char *describe_field(gen_run_t *run, const gen_field_t *field) {
    return field ? gen_printf(run, "%s (%s)", field->attribute, field->type->stored_as) : "nothing";
}

const char *gen_describe_vector_index(gen_run_t *run, const gen_vector_index_t *index) {
    static const char *const distances[] = {"", "cosine", "euclidean", "dot_product"};
    return gen_printf(run, "%s on %s (%u dimensions), partitioned by %s", distances[index->distance],
                      index->vector->attribute, index->vector->type->dimensions,
                      describe_field(run, index->partition));
}

/* Checks what `entity` stores under the attribute of a field that `index` reads. Returns that field, or NULL.
 */
static const gen_field_t *check_attribute(gen_run_t *run, const gen_vector_index_t *index,
                                          const gen_field_t *indexed, const gen_entity_t *entity) {
    gen_field_t *field = gen_map_get(&gen_draft_of(entity->record)->attributes, indexed->attribute);
    if (!field || !field->type->kind || !gen_same(field->attribute, indexed->attribute)) return NULL;
    const gen_type_t *type = field->type;
    bool fits = (!*type->stored_as || gen_same(type->stored_as, indexed->type->stored_as)) &&
                (!type->dimensions || type->dimensions == indexed->type->dimensions);
    if (!fits && entity->table)
        gen_report(run, GEN_TABLE_MISMATCH, field->pos,
                   "%s is a %s, but the vector index %s of %s reads a %s there, so DynamoDB would refuse the "
                   "item; give it another attribute:",
                   field->name, type->name, index->base.name, indexed->owner->name,
                   indexed->type->required->name);
    const gen_node_t *option = gen_option(field, "null_for_absent");
    if (option && field->flags & DYNA_FIELD_NULL_FOR_ABSENT)
        gen_report(run, GEN_BAD_NULL_FOR_ABSENT, option->pos,
                   "the vector index %s reads %s, where DynamoDB refuses NULL; remove null_for_absent",
                   index->base.name, field->attribute);
    field->flags &= ~(uint32_t)DYNA_FIELD_NULL_FOR_ABSENT;
    return field;
}

static void check_against_entity(gen_run_t *run, gen_vector_index_t *index, const gen_entity_t *other) {
    const gen_entity_t *own = index->base.entity;
    for (size_t i = 0; i < other->index_count; i++)
        if ((other == own || own->table) && gen_same(other->indexes[i].name, index->base.name))
            gen_report(run, GEN_BAD_VECTOR_INDEX, index->base.pos,
                       "%s is a global or local index of %s too; rename one of them", index->base.name,
                       other->record->name);
    for (size_t i = 0; i < index->filter_count; i++) check_attribute(run, index, index->filters[i], other);
    if (index->partition) check_attribute(run, index, index->partition, other);
    /* The other entity's items enter the index too, and would take the places of those that are wanted. */
    if (check_attribute(run, index, index->vector, other) && other != own && own->discriminator)
        index->filters_entity = true;
}

static void check_shared(gen_run_t *run, const gen_vector_index_t *index, gen_map_t *by_name) {
    const gen_vector_index_t *first = gen_map_add(run, by_name, index->base.name, index);
    if (!first && by_name->count == MAX_VECTOR_INDEXES + 1)
        gen_report(run, GEN_BAD_VECTOR_INDEX, index->base.pos,
                   "%s takes its table past %d vector indexes; let entities share one", index->base.name,
                   MAX_VECTOR_INDEXES);
    const char *shape = first ? gen_describe_vector_index(run, first) : NULL;
    if (first && (!gen_same(shape, gen_describe_vector_index(run, index)) ||
                  first->base.projection != index->base.projection))
        gen_report(run, GEN_TABLE_MISMATCH, index->base.pos,
                   "in %s, the vector index %s of this table is %s; declare it and its projection alike, or "
                   "rename it",
                   first->base.entity->record->name, index->base.name, shape);
}

void gen_check_vector_indexes(gen_run_t *run, const gen_table_t *table) {
    gen_map_t by_name = {0};
    for (size_t i = 0; i < table->entity_count; i++)
        for (size_t k = 0; k < table->entities[i]->vector_index_count; k++) {
            gen_vector_index_t *index = &table->entities[i]->vector_indexes[k];
            if (!index->vector) continue;
            if (table->name) check_shared(run, index, &by_name);
            for (size_t other = 0; other < table->entity_count; other++)
                check_against_entity(run, index, table->entities[other]);
            if (index->filter_count + index->filters_entity > DYNA_MAX_VECTOR_FILTERS)
                gen_report(run, GEN_BAD_VECTOR_INDEX, index->base.pos,
                           "a vector index has at most %d filters%s; remove some", DYNA_MAX_VECTOR_FILTERS,
                           index->filters_entity ? ", of which the discriminator is one" : "");
        }
}
