/* Emits the constant tables of records and entities, as gen/tables/ built them. */
#include "out.h"

#include <assert.h>

void gen_define_table(gen_out_t *out, const char *type, const char *name, const char *brackets) {
    const char *symbol = gen_text(out, name);
    const char *initializer = gen_map_get(&out->tables->initializers, symbol);
    assert(initializer);
    gen_set_text(out, "initializer", initializer);
    gen_source(out, gen_format(out, "\nconst %s %s%s = ${initializer};\n", type, symbol, brackets));
}

static void emit_computation(gen_out_t *out, const gen_field_t *field) {
    gen_bind_field(out, field);
    gen_set_text(out, "compute", field->compute);
    gen_source(out,
               "\nstatic dyna_code_t ${record}_compute_${field}(const void *object_, dyna_arena_t *arena_, "
               "void *slot_) {\n"
               "    return ${compute}(object_, arena_, slot_);\n}\n");
}

static void emit_record(gen_out_t *out, const gen_record_t *record) {
    gen_bind_record(out, record);
    for (size_t i = 0; i < record->field_count; i++)
        if (record->fields[i].compute) emit_computation(out, &record->fields[i]);
    gen_bind_record(out, record);
    if (record->field_count) gen_define_table(out, "dyna_field_t", "${record}_fields", "[]");
    gen_define_table(out, "dyna_record_t", "${record}_record", "");
}

static void declare_tables(gen_out_t *out, const gen_record_t *record) {
    const gen_entity_t *entity = record->entity;
    gen_bind_record(out, record);
    gen_header(out, "extern const dyna_record_t ${record}_record;\n");
    if (record->field_count) gen_header(out, "extern const dyna_field_t ${record}_fields[];\n");
    if (!entity) return;
    gen_header(out, "extern const dyna_entity_t ${entity}_entity;\n");
    if (entity->index_count) gen_header(out, "extern const dyna_index_def_t ${entity}_indexes[];\n");
    if (entity->vector_index_count)
        gen_header(out, "extern const dyna_vector_index_def_t ${entity}_vector_indexes[];\n");
    for (size_t i = 0; gen_index_at(entity, i); i++) {
        const gen_index_t *index = gen_index_at(entity, i);
        for (size_t k = index->local; gen_key_at(index, k); k++) {
            gen_bind_key(out, gen_key_at(index, k));
            gen_header(out, "extern const dyna_key_def_t ${key}_def;\n");
        }
    }
}

void gen_emit_tables(gen_out_t *out, const gen_schema_t *schema) {
    if (schema->record_count) gen_comment(out, "The tables that the library reads.");
    if (schema->type_count) {
        gen_header(out, "extern const dyna_type_t ${schema}_types[];\n");
        gen_define_table(out, "dyna_type_t", "${schema}_types", "[]");
    }
    for (size_t i = 0; i < schema->record_count; i++) {
        declare_tables(out, schema->records[i]);
        emit_record(out, schema->records[i]);
    }
}

static void emit_names(gen_out_t *out, const gen_entity_t *entity) {
    gen_header(out, "\n/* ---- ${name} ---- */\n");
    if (entity->table || entity->discriminator || entity->index_count)
        gen_comment(out, "Names as the schema declares them.");
    gen_set_text(out, "table", entity->table);
    gen_set_text(out, "discriminator", entity->discriminator);
    if (entity->table) gen_header(out, "#define ${entity:upper}_TABLE_NAME \"${table}\"\n");
    if (entity->discriminator)
        gen_header(out, "#define ${entity:upper}_DISCRIMINATOR \"${discriminator}\"\n");
    for (size_t i = 0; i < entity->index_count; i++) {
        gen_bind_index(out, &entity->indexes[i]);
        gen_header(out, "#define ${index:upper}_INDEX_NAME \"${index_name}\"\n");
    }
    gen_bind_record(out, entity->record);
}

void gen_emit_entity(gen_out_t *out, const gen_entity_t *entity) {
    emit_names(out, entity);
    gen_source(out, "\n/* ---- ${name} ---- */\n");
    if (entity->index_count) gen_define_table(out, "dyna_index_def_t", "${entity}_indexes", "[]");
    gen_define_table(out, "dyna_entity_t", "${entity}_entity", "");
}
