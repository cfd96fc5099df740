/* Compares the vector indexes of two versions of an entity. */
#include "compat_parts.h"
#include "read/read.h"

static const gen_vector_index_t *index_named(const gen_entity_t *entity, const char *name) {
    for (size_t i = 0; i < entity->vector_index_count; i++)
        if (gen_same(entity->vector_indexes[i].base.name, name)) return &entity->vector_indexes[i];
    return NULL;
}

static bool same_filters(const gen_vector_index_t *now, const gen_vector_index_t *before) {
    size_t kept = 0;
    for (size_t i = 0; i < now->filter_count; i++)
        for (size_t k = 0; k < before->filter_count; k++)
            kept += gen_same(now->filters[i]->attribute, before->filters[k]->attribute);
    return now->filters_entity == before->filters_entity && kept == now->filter_count &&
           kept == before->filter_count;
}

static void compare(gen_checker_t *checker, const gen_vector_index_t *now, const gen_vector_index_t *before) {
    static const char advice[] = "DynamoDB cannot change that, so keep it, or declare an index of a new name";
    const char *shape = gen_describe_vector_index(checker->run, now);
    const char *old_shape = gen_describe_vector_index(checker->run, before);
    const gen_index_t *base = &now->base;
    if (!gen_same(shape, old_shape))
        GEN_CHANGED(checker, base->pos, "%s was %s, and is now %s; %s", base->name, old_shape, shape, advice);
    else if (!same_filters(now, before))
        GEN_CHANGED(checker, base->pos, "the filters of %s change%s; %s", base->name,
                    now->filters_entity == before->filters_entity
                        ? ""
                        : ", as the discriminator is one while another entity stores the same vector",
                    advice);
    else if (!gen_same_projection(base, &before->base))
        GEN_CHANGED(checker, base->pos, "the projection of %s changes; %s", base->name, advice);
}

/* A read gives the default of a missing attribute, but a search compares only what is stored. Items without
 * the vector are in no index, so they do not matter. */
static void check_default(gen_checker_t *checker, const gen_vector_index_t *index, const gen_field_t *field,
                          const gen_old_fields_t *old) {
    if (!field || !field->initial || !gen_predecessor(old, index->vector)) return;
    const gen_field_t *was = gen_predecessor(old, field);
    if (was && was->stored && was->flags & DYNA_FIELD_REQUIRED) return;
    gen_compat_report(checker, GEN_STALE_INDEX, index->base.pos,
                      "stored items can lack %s, and a search of the new index %s would not find them by its "
                      "default; store it in them first",
                      field->name, index->base.name);
}

void gen_compare_vector_indexes(gen_checker_t *checker, const gen_entity_t *now, const gen_entity_t *before) {
    gen_old_fields_t old = gen_index_fields(checker->run, before->record);
    for (size_t i = 0; i < now->vector_index_count; i++) {
        const gen_vector_index_t *index = &now->vector_indexes[i];
        const gen_vector_index_t *was = index_named(before, index->base.name);
        gen_compat_enter(checker, now->record->name, index->base.name);
        if (was) {
            compare(checker, index, was);
            continue;
        }
        check_default(checker, index, index->partition, &old);
        for (size_t k = 0; k < index->filter_count; k++)
            check_default(checker, index, index->filters[k], &old);
    }
}
