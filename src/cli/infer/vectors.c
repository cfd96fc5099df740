/* Finds the vector indexes that an entity's items are in, and makes fields of the attributes that they read.
 */
#include "cli/files/stored.h"
#include "cli/infer/inference.h"
#include "codec/admin/admin.h"

/* An item that is older than the index can have a value that the index would refuse today. */
static bool holds_vectors(const cli_field_guess_t *field, size_t items, uint32_t dimensions) {
    for (size_t i = 0; i < items; i++)
        if (field->values[i] && !cli_is_vector(field->values[i], dimensions)) return false;
    return true;
}

static bool holds_kind(const cli_field_guess_t *field, size_t items, dyna_value_kind_t kind) {
    for (size_t i = 0; i < items; i++)
        if (field->values[i] && field->values[i]->kind != kind) return false;
    return true;
}

static size_t count_storing_groups(const cli_inference_t *inference, const char *attribute) {
    size_t count = 0;
    for (const cli_group_t *group = inference->groups; group < inference->groups + inference->group_count;
         group++) {
        bool stores = false;
        for (size_t i = 0; i < group->count && !stores; i++)
            stores = dyna_item_get(group->items[i], attribute);
        count += stores;
    }
    return count;
}

static bool projects(const dyna_index_spec_t *spec, const char *attribute) {
    return spec->projection == DYNA_PROJECT_ALL || dyna_index_includes(spec, attribute) ||
           dyna_vector_filter(&spec->vector, attribute);
}

/* The generator adds the discriminator and the time to live to what a vector index must project, and filters
 * by the discriminator where entities share the vector. A schema that asked more of the index than it has
 * would not fit its own table. */
static bool serves_searches(const cli_inference_t *inference, const cli_record_guess_t *entity,
                            const dyna_index_spec_t *spec) {
    for (size_t i = 0; i < entity->field_count; i++)
        if (entity->fields[i]->ttl && !projects(spec, entity->fields[i]->attribute)) return false;
    const char *discriminator = inference->discriminator_attribute;
    return !entity->group->discriminator || dyna_vector_filter(&spec->vector, discriminator) ||
           (projects(spec, discriminator) && count_storing_groups(inference, spec->vector.attribute) <= 1);
}

/* The field of the partition or of a filter, if a search can compare it. */
static cli_field_guess_t *compared_field(gen_run_t *run, cli_record_guess_t *entity,
                                         dyna_key_attribute_t key) {
    cli_field_guess_t *field = cli_indexed_field(run, entity, key.name);
    return field && !field->template && holds_kind(field, entity->count, key.type) ? field : NULL;
}

static void guess_index(cli_inference_t *inference, cli_record_guess_t *entity,
                        const dyna_index_spec_t *spec) {
    gen_run_t *run = inference->run;
    cli_field_guess_t *vector = cli_indexed_field(run, entity, spec->vector.attribute);
    if (!vector || !holds_vectors(vector, entity->count, spec->vector.dimensions)) return;
    vector->type = (cli_type_guess_t){.name = gen_printf(run, "vector<%u>", spec->vector.dimensions)};

    const dyna_key_attribute_t key = spec->partition[0];
    cli_field_guess_t *partition = key.name ? compared_field(run, entity, key) : NULL;
    if (!spec->vector.distance || (key.name && !partition) || !serves_searches(inference, entity, spec))
        return;
    if (partition) cli_make_plain(partition, key.type, entity->count);
    for (size_t i = 0; i < spec->vector.filter_count; i++) {
        cli_field_guess_t *filter = compared_field(run, entity, spec->vector.filters[i]);
        if (!filter) continue;
        cli_make_plain(filter, spec->vector.filters[i].type, entity->count);
        filter->is_filter = true;
    }
    GEN_PUSH(run, cli_index_guess_t, entity->indexes, entity->index_count, (cli_index_guess_t){spec, false});
}

void cli_guess_vector_indexes(cli_inference_t *inference, cli_record_guess_t *entity) {
    const dyna_table_spec_t *table = &inference->sample->table;
    if (entity->group->level == CLI_GUESS_NOTHING) return;
    for (const dyna_index_spec_t *spec = table->indexes; spec < table->indexes + table->index_count; spec++)
        if (spec->vector.attribute) guess_index(inference, entity, spec);
}
