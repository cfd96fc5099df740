/* Builds the tables of keys, indexes, entities and collections, and the spec of each DynamoDB table. */
#include "../names.h"
#include "builder.h"

/* The offset of `field` in the struct of `inputs`; or, if it is NULL, the size of that struct. */
static uint32_t place_of(const gen_builder_t *builder, gen_inputs_t inputs, const gen_field_t *field) {
    gen_layout_t layout = inputs.count ? (gen_layout_t){0} : GEN_LAYOUT_OF(char);
    for (size_t i = 0; i < inputs.count; i++) {
        uint32_t offset = gen_add_member(&layout, gen_value_layout(builder, inputs.fields[i]->type));
        if (inputs.fields[i] == field) return offset;
    }
    return gen_struct_size(layout);
}

/* A literal of a template, set even if it is empty, and followed by a NUL as in generated code. */
static dyna_str_t terminated(gen_run_t *run, dyna_str_t text) {
    return dyna_sn(gen_copy(run, text.ptr, text.len), text.len);
}

static void build_part(gen_builder_t *builder, const gen_key_t *key, size_t position, dyna_key_part_t *built,
                       gen_initializer_t *init) {
    const gen_field_t *field = key->inputs[position].field;
    const gen_index_t *index = key->index;
    GEN_SET_AS(init, built, field, &gen_built_record(builder, field->owner)->fields[field->position],
               "&%s_fields[%zu]", field->owner->c_name, field->position);
    GEN_SET_AS(init, built, offset,
               place_of(builder, key->sort ? gen_sort_inputs(index) : gen_partition_inputs(index), field),
               "offsetof(%s_%s_t, %s)", index->c_name, key->sort ? "sk_parts" : "pk", field->c_name);
    if (!index->name)
        GEN_SET_AS(init, built, key_offset, place_of(builder, gen_key_inputs(index), field),
                   "offsetof(%s_key_t, %s)", index->c_name, field->c_name);
    if (!key->text) return;
    const dyna_key_part_t *compiled = &key->compiled->placeholders[position].part;
    GEN_SET(init, built, literal, terminated(builder->run, compiled->literal));
    if (gen_passes_through(builder, field->type)) {
        built->converter = &gen_key_pass_through;
        if (field->type->custom) built->width = compiled->width;
        return;
    }
    GEN_SET(init, built, format, compiled->format);
    GEN_SET(init, built, width, compiled->width);
    GEN_SET(init, built, digits, compiled->digits);
    GEN_SET(init, built, fraction, compiled->fraction);
    gen_set_spelling(init, &built->spelling, compiled->spelling);
    if (field->type->key_converter) gen_note(init, "converter", "&%s", field->type->key_converter);
}

static const dyna_key_def_t *build_key(gen_builder_t *builder, const gen_key_t *key) {
    dyna_key_def_t *built = GEN_NEW(builder->run, dyna_key_def_t, 1);
    gen_initializer_t init = {.run = builder->run};
    GEN_SET(&init, built, attribute, dyna_s(key->attribute));
    GEN_SET(&init, built, member, gen_json_member(builder->run, key->attribute));
    GEN_SET(&init, built, type, key->stored_as[0]);
    GEN_SET(&init, built, sort, key->sort);
    GEN_SET(&init, built, text, key->text);
    if (key->text) {
        GEN_SET(&init, built, prefix, terminated(builder->run, key->compiled->prefix));
        GEN_SET(&init, built, delimiters, key->compiled->delimiters);
    }
    GEN_SET(&init, built, count, (uint32_t)key->input_count);
    dyna_key_part_t *parts = GEN_NEW(builder->run, dyna_key_part_t, key->input_count);
    gen_initializer_t array = {.run = builder->run};
    for (size_t i = 0; i < key->input_count; i++) {
        gen_initializer_t part = {.run = builder->run};
        build_part(builder, key, i, &parts[i], &part);
        gen_note_element(&array, "%s", gen_braced(&part));
    }
    if (key->input_count)
        GEN_SET_AS(&init, built, parts, parts, "(const dyna_key_part_t[])%s", gen_braced(&array));
    gen_keep_table(builder, key->c_name, "def", &init);
    return built;
}

static const char *key_addresses(gen_run_t *run, gen_key_t *const *keys, size_t count) {
    gen_initializer_t array = {.run = run};
    for (size_t i = 0; i < count; i++) gen_note_element(&array, "&%s_def", keys[i]->c_name);
    return gen_braced(&array);
}

static void build_when(gen_builder_t *builder, const gen_index_t *index, dyna_index_def_t *built,
                       gen_initializer_t *init) {
    const gen_record_t *record = index->entity->record;
    dyna_index_filter_t *filters = GEN_NEW(builder->run, dyna_index_filter_t, index->when_count);
    gen_initializer_t array = {.run = builder->run};
    for (size_t i = 0; i < index->when_count; i++) {
        const gen_filter_t *filter = &index->when[i];
        gen_initializer_t element = {.run = builder->run};
        gen_initializer_t values = {.run = builder->run};
        GEN_SET_AS(&element, &filters[i], field,
                   &gen_built_record(builder, record)->fields[filter->field->position], "&%s_fields[%zu]",
                   record->c_name, filter->field->position);
        GEN_SET_AS(&element, &filters[i], values,
                   gen_build_strings(&values, filter->values, filter->value_count), "(const dyna_str_t[])%s",
                   gen_braced(&values));
        GEN_SET(&element, &filters[i], value_count, (uint32_t)filter->value_count);
        gen_note_element(&array, "%s", gen_braced(&element));
    }
    GEN_SET_AS(init, built, when, filters, "(const dyna_index_filter_t[])%s", gen_braced(&array));
    GEN_SET(init, built, when_count, (uint32_t)index->when_count);
    size_t at = 0;
    while (gen_key_at(index, at) != index->marker) at++;
    GEN_SET_AS(init, built, marker,
               at < index->partition_count ? built->partition[at] : built->sort[at - index->partition_count],
               "&%s_def", index->marker->c_name);
}

/* Returns its initializer. The table's own keys must be built first, as a local index shares one. */
static const char *build_index(gen_builder_t *builder, const gen_index_t *index, dyna_index_def_t *built) {
    gen_entity_tables_t *owner = gen_built_entity(builder, index->entity);
    for (size_t i = 0; i < index->partition_count; i++)
        built->partition[i] =
            index->local ? owner->entity.keys.partition[i] : build_key(builder, index->partition[i]);
    for (size_t i = 0; i < index->sort_count; i++) built->sort[i] = build_key(builder, index->sort[i]);
    owner->sources[index->name ? index->position + 1 : 0] = (dyna_read_source_t){
        .index = built, .partition_size = place_of(builder, gen_partition_inputs(index), NULL)};

    gen_initializer_t init = {.run = builder->run};
    GEN_SET(&init, built, name, index->name);
    gen_note(&init, "partition", "%s", key_addresses(builder->run, index->partition, index->partition_count));
    gen_note(&init, "sort", "%s", key_addresses(builder->run, index->sort, index->sort_count));
    GEN_SET(&init, built, partition_count, (uint32_t)index->partition_count);
    GEN_SET(&init, built, sort_count, (uint32_t)index->sort_count);
    GEN_SET(&init, built, local, index->local);
    GEN_SET(&init, built, sparse, index->sparse);
    if (index->when_count) build_when(builder, index, built, &init);
    GEN_SET(&init, built, projection, index->projection);
    if (index->projection == DYNA_PROJECT_INCLUDE) {
        gen_initializer_t included = {.run = builder->run};
        GEN_SET(&init, built, included_count, (uint32_t)index->included_count);
        GEN_SET_AS(&init, built, included,
                   gen_build_strings(&included, index->included, index->included_count),
                   "(const dyna_str_t[])%s", gen_braced(&included));
    }
    return gen_braced(&init);
}

static bool is_key_attribute(const gen_entity_t *entity, const char *attribute) {
    for (size_t i = 0; gen_index_at(entity, i); i++)
        for (size_t k = 0; gen_key_at(gen_index_at(entity, i), k); k++)
            if (strcmp(gen_key_at(gen_index_at(entity, i), k)->attribute, attribute) == 0) return true;
    return false;
}

static void build_entity(gen_builder_t *builder, const gen_entity_t *entity) {
    gen_run_t *run = builder->run;
    const char *c_name = entity->record->c_name;
    const gen_built_record_t *record = gen_built_record(builder, entity->record);
    gen_entity_tables_t *tables = gen_built_entity(builder, entity);
    tables->declared = entity;
    tables->key_size = place_of(builder, gen_key_inputs(&entity->keys), NULL);
    tables->sources = GEN_NEW(run, dyna_read_source_t, entity->index_count + 1);

    dyna_entity_t *built = &tables->entity;
    gen_initializer_t init = {.run = run};
    GEN_SET_AS(&init, built, record, record->record, "&%s_record", c_name);
    GEN_SET(&init, built, table, entity->table);
    GEN_SET(&init, built, discriminator_attribute, dyna_s(entity->discriminator_attribute));
    GEN_SET(&init, built, discriminator, dyna_s(entity->discriminator));
    if (entity->discriminator && !is_key_attribute(entity, entity->discriminator_attribute))
        GEN_SET(
            &init, built, discriminator_member,
            dyna_s(gen_printf(run, "%s:{\"S\":%s},", gen_json_string(run, entity->discriminator_attribute),
                              gen_json_string(run, entity->discriminator))));
    gen_note(&init, "keys", "%s", build_index(builder, &entity->keys, &built->keys));

    dyna_index_def_t *indexes = GEN_NEW(run, dyna_index_def_t, entity->index_count);
    gen_initializer_t array = {.run = run};
    for (size_t i = 0; i < entity->index_count; i++)
        gen_note_element(&array, "%s", build_index(builder, &entity->indexes[i], &indexes[i]));
    gen_keep_table(builder, c_name, "indexes", &array);
    if (entity->index_count) GEN_SET_AS(&init, built, indexes, indexes, "%s_indexes", c_name);
    GEN_SET(&init, built, index_count, (uint32_t)entity->index_count);
    gen_build_vector_indexes(builder, entity, built, &init);

    if (entity->version)
        GEN_SET_AS(&init, built, version, &record->fields[entity->version->position], "&%s_fields[%zu]",
                   c_name, entity->version->position);
    GEN_SET(&init, built, version_may_be_missing, entity->version_may_be_missing);
    GEN_SET(&init, built, shares_keys, entity->shares_keys);
    if (entity->alien_attribute_count) {
        gen_initializer_t names = {.run = run};
        GEN_SET(&init, built, alien_attribute_count, (uint32_t)entity->alien_attribute_count);
        GEN_SET_AS(&init, built, alien_attributes,
                   gen_build_strings(&names, entity->alien_attributes, entity->alien_attribute_count),
                   "(const dyna_str_t[])%s", gen_braced(&names));
    }
    if (entity->ttl)
        GEN_SET_AS(&init, built, ttl, &record->fields[entity->ttl->position], "&%s_fields[%zu]", c_name,
                   entity->ttl->position);
    gen_keep_table(builder, c_name, "entity", &init);
}

/* Lists the tables of `entities`, and adds each to `array`. */
static const dyna_entity_t *const *list_entities(gen_builder_t *builder, const gen_entity_t *const *entities,
                                                 size_t count, gen_initializer_t *array) {
    const dyna_entity_t **built = GEN_NEW(builder->run, const dyna_entity_t *, count);
    for (size_t i = 0; i < count; i++) {
        built[i] = &gen_built_entity(builder, entities[i])->entity;
        gen_note_element(array, "&%s_entity", entities[i]->record->c_name);
    }
    return built;
}

static void build_collection(gen_builder_t *builder, const gen_collection_t *collection,
                             dyna_collection_t *built) {
    gen_layout_t largest = {0};
    for (size_t i = 0; i < collection->entity_count; i++) {
        gen_layout_t member = gen_built_record(builder, collection->entities[i]->record)->layout;
        if (member.size > largest.size) largest.size = member.size;
        if (member.alignment > largest.alignment) largest.alignment = member.alignment;
    }
    gen_layout_t layout = GEN_LAYOUT_OF(dyna_type_kind_t); /* for `kind`, any C enum will do */
    gen_initializer_t init = {.run = builder->run};
    gen_initializer_t array = {.run = builder->run};
    GEN_SET(&init, built, name, collection->name);
    GEN_SET_AS(&init, built, entities,
               list_entities(builder, collection->entities, collection->entity_count, &array),
               "(const dyna_entity_t *const[])%s", gen_braced(&array));
    GEN_SET(&init, built, count, (uint32_t)collection->entity_count);
    GEN_SET_AS(&init, built, union_offset, gen_add_member(&layout, largest), "offsetof(%s_t, as)",
               collection->c_name);
    GEN_SET_AS(&init, built, size, gen_struct_size(layout), "sizeof(%s_t)", collection->c_name);
    gen_keep_table(builder, collection->c_name, "collection", &init);
}

static bool same_attribute(gen_key_t *const *a, gen_key_t *const *b, size_t count) {
    return !count ||
           (strcmp(a[0]->attribute, b[0]->attribute) == 0 && strcmp(a[0]->stored_as, b[0]->stored_as) == 0);
}

/* Entities that declare no table can share one only if their keys agree. */
static bool share_a_table(const gen_entity_t *a, const gen_entity_t *b) {
    if (a->shared != b->shared) return false;
    return a->table || (a->keys.sort_count == b->keys.sort_count &&
                        same_attribute(a->keys.partition, b->keys.partition, 1) &&
                        same_attribute(a->keys.sort, b->keys.sort, a->keys.sort_count));
}

static void build_specs(gen_builder_t *builder) {
    typedef struct {
        const gen_entity_t **entities;
        size_t count;
    } group_t;
    const gen_schema_t *schema = builder->schema;
    gen_tables_t *tables = builder->tables;
    group_t *groups = GEN_NEW(builder->run, group_t, schema->entity_count);
    for (size_t i = 0; i < schema->entity_count; i++) {
        size_t at = 0;
        while (at < tables->spec_count && !share_a_table(groups[at].entities[0], &schema->entities[i])) at++;
        if (at == tables->spec_count) tables->spec_count++;
        GEN_PUSH(builder->run, const gen_entity_t *, groups[at].entities, groups[at].count,
                 &schema->entities[i]);
        tables->entities[i].spec = &tables->specs[at];
    }
    gen_initializer_t specs = {.run = builder->run};
    for (size_t at = 0; at < tables->spec_count; at++) {
        dyna_table_spec_t *built = &tables->specs[at];
        gen_initializer_t init = {.run = builder->run};
        gen_initializer_t array = {.run = builder->run};
        GEN_SET(&init, built, name, groups[at].entities[0]->table);
        GEN_SET_AS(&init, built, entities,
                   list_entities(builder, groups[at].entities, groups[at].count, &array),
                   "(const dyna_entity_t *const[])%s", gen_braced(&array));
        GEN_SET(&init, built, entity_count, groups[at].count);
        gen_note_element(&specs, "%s", gen_braced(&init));
    }
    gen_keep_table(builder, schema->c_name, "table_specs", &specs);
}

void gen_build_entities(gen_builder_t *builder) {
    const gen_schema_t *schema = builder->schema;
    for (size_t i = 0; i < schema->entity_count; i++) build_entity(builder, &schema->entities[i]);
    for (size_t i = 0; i < schema->collection_count; i++)
        build_collection(builder, &schema->collections[i], &builder->tables->collections[i]);
    build_specs(builder);
}
