/* Runs the steps of the table builder, and holds the helpers that they share. */
#include "../names.h"
#include "builder.h"

void gen_keep_table(gen_builder_t *builder, const char *c_name, const char *suffix,
                    const gen_initializer_t *init) {
    gen_map_add(builder->run, &builder->tables->initializers,
                gen_printf(builder->run, "%s_%s", c_name, suffix), gen_braced(init));
}

dyna_str_t gen_json_member(gen_run_t *run, const char *attribute) {
    return dyna_s(gen_printf(run, "%s:", gen_json_string(run, attribute)));
}

const dyna_str_t *gen_build_strings(gen_initializer_t *array, const char *const *texts, size_t count) {
    dyna_str_t *strings = GEN_NEW(array->run, dyna_str_t, count);
    for (size_t i = 0; i < count; i++) {
        strings[i] = dyna_s(texts[i]);
        gen_note_element(array, "DYNA_LITERAL(%s)", gen_c_string(array->run, strings[i]));
    }
    return strings;
}

void gen_add_inputs(gen_inputs_t *inputs, const gen_key_t *key, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < inputs->count && inputs->fields[at] != key->inputs[i].field) at++;
        if (at == inputs->count) inputs->fields[inputs->count++] = key->inputs[i].field;
    }
}

static gen_inputs_t inputs_between(const gen_index_t *index, size_t first, size_t end) {
    gen_inputs_t inputs = {0};
    for (size_t k = first; k < end; k++)
        gen_add_inputs(&inputs, gen_key_at(index, k), gen_key_at(index, k)->input_count);
    return inputs;
}

gen_inputs_t gen_partition_inputs(const gen_index_t *index) {
    return inputs_between(index, 0, index->partition_count);
}

gen_inputs_t gen_sort_inputs(const gen_index_t *index) {
    return inputs_between(index, index->partition_count, index->partition_count + index->sort_count);
}

gen_inputs_t gen_key_inputs(const gen_index_t *index) {
    return inputs_between(index, 0, index->partition_count + index->sort_count);
}

const gen_tables_t *gen_build_tables(gen_run_t *run, const gen_schema_t *schema, gen_purpose_t purpose) {
    gen_tables_t *tables = GEN_NEW(run, gen_tables_t, 1);
    *tables = (gen_tables_t){
        .schema = schema,
        .enums = GEN_NEW(run, dyna_enum_t, schema->enum_count),
        .types = GEN_NEW(run, dyna_type_t, schema->type_count),
        .records = GEN_NEW(run, dyna_record_t, schema->record_count),
        .entities = GEN_NEW(run, gen_entity_tables_t, schema->entity_count),
        .collections = GEN_NEW(run, dyna_collection_t, schema->collection_count),
        .specs = GEN_NEW(run, dyna_table_spec_t, schema->entity_count),
    };
    gen_builder_t builder = {
        .run = run, .schema = schema, .tables = tables, .running = purpose == GEN_FOR_RUNNING};
    gen_build_records(&builder);
    gen_build_entities(&builder);
    return tables;
}
