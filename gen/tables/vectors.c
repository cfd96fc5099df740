/* Builds the tables of an entity's vector indexes. */
#include "builder.h"

static const dyna_field_t *built_field(const gen_builder_t *builder, const gen_field_t *field) {
    return &gen_built_record(builder, field->owner)->fields[field->position];
}

static const char *build_index(gen_builder_t *builder, const gen_vector_index_t *index,
                               dyna_vector_index_def_t *built) {
    static const char address[] = "&%s_fields[%zu]";
    const gen_index_t *base = &index->base;
    const char *record = base->entity->record->c_name;
    gen_initializer_t init = {.run = builder->run};
    GEN_SET(&init, built, name, base->name);
    GEN_SET_AS(&init, built, vector, built_field(builder, index->vector), address, record,
               index->vector->position);
    GEN_SET(&init, built, distance, index->distance);
    if (index->partition)
        GEN_SET_AS(&init, built, partition, built_field(builder, index->partition), address, record,
                   index->partition->position);

    const dyna_field_t **filters = GEN_NEW(builder->run, const dyna_field_t *, index->filter_count);
    gen_initializer_t array = {.run = builder->run};
    for (size_t i = 0; i < index->filter_count; i++) {
        filters[i] = built_field(builder, index->filters[i]);
        gen_note_element(&array, address, record, index->filters[i]->position);
    }
    if (index->filter_count)
        GEN_SET_AS(&init, built, filters, filters, "(const dyna_field_t *const[])%s", gen_braced(&array));
    GEN_SET(&init, built, filter_count, (uint32_t)index->filter_count);
    GEN_SET(&init, built, filters_entity, index->filters_entity);
    /* A field under a converter of the user's does not tell its stored type, which creating the index needs.
     */
    gen_string_t types = {0};
    for (size_t i = 0; i < index->filter_count; i++)
        gen_add(builder->run, &types, index->filters[i]->type->stored_as);
    if (index->filter_count) GEN_SET(&init, built, filter_types, gen_string(&types));
    if (index->partition) GEN_SET(&init, built, partition_type, index->partition->type->stored_as[0]);

    gen_initializer_t included = {.run = builder->run};
    GEN_SET(&init, built, projection, base->projection);
    GEN_SET(&init, built, included_count, (uint32_t)base->included_count);
    if (base->included_count)
        GEN_SET_AS(&init, built, included, gen_build_strings(&included, base->included, base->included_count),
                   "(const dyna_str_t[])%s", gen_braced(&included));
    return gen_braced(&init);
}

void gen_build_vector_indexes(gen_builder_t *builder, const gen_entity_t *entity, dyna_entity_t *built,
                              gen_initializer_t *init) {
    size_t count = entity->vector_index_count;
    if (!count) return;
    dyna_vector_index_def_t *indexes = GEN_NEW(builder->run, dyna_vector_index_def_t, count);
    gen_initializer_t array = {.run = builder->run};
    for (size_t i = 0; i < count; i++)
        gen_note_element(&array, "%s", build_index(builder, &entity->vector_indexes[i], &indexes[i]));
    gen_keep_table(builder, entity->record->c_name, "vector_indexes", &array);
    GEN_SET_AS(init, built, vector_indexes, indexes, "%s_vector_indexes", entity->record->c_name);
    GEN_SET(init, built, vector_index_count, (uint32_t)count);
}
