/* Emits the search of each vector index of an entity. */
#include "searches.h"

static void emit_types(gen_out_t *out, const gen_entity_t *entity) {
    gen_set(out, "expression", "%s", entity->record->expression_name);
    gen_comment(out, "What a search for ${name} items found; <dynaloop/vector.h> describes its members.");
    gen_header(out,
               "typedef struct DYNA_MAY_ALIAS {\n    DYNA_SEARCH_RESULT(${entity}_t);\n"
               "} ${entity}_search_result_t;\n"
               "typedef void (*${entity}_search_cb)(const ${entity}_search_result_t *result, void *ctx);\n"
               "DYNA_DEFINE_SINK(${entity}_search_sink, ${entity}_search_result_t)\n"
               "DYNA_DEFINE_FUTURE(${entity}_search, ${entity}_search_result_t)\n");
    gen_assert_twins(out, "${entity}_search_result_t", "dyna_search_result_t");
}

static void emit_search(gen_out_t *out, const gen_vector_index_t *index) {
    if (index->partition) gen_bind_field(out, index->partition);
    gen_let(out, "partition", index->partition ? "${type} partition, " : "");
    gen_let(out, "among", index->partition ? ", among those whose ${field_name} is `partition`" : "");
    gen_bind_field(out, index->vector);
    gen_bind_index(out, &index->base);
    gen_set(out, "dimensions", "%u", index->vector->type->dimensions);
    gen_set(out, "what", "&%s_vector_indexes[%zu], %s", index->base.entity->record->c_name,
            index->base.position, index->partition ? "&partition" : "NULL");
    gen_let(out, "described", "    dyna_search_t what = {&table.base, ${what}, vector, opts};\n");
    gen_let(out, "parameters",
            "${entity}_table_t table, ${partition}dyna_vector_t vector, const ${index}_search_opts_t *opts");

    gen_comment(out, "The vector index ${index_name}, and the length of its vectors.");
    gen_header(out, "#define ${index:upper}_INDEX_NAME \"${index_name}\"\n"
                    "#define ${index:upper}_DIMENSIONS ${dimensions}\n");
    gen_comment(out,
                "The options of ${index}_search, described in <dynaloop/vector.h>. NULL is all defaults.");
    gen_header(out, "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_SEARCH_OPTS(${expression}_condition_t, ${expression}_paths_t);\n"
                    "} ${index}_search_opts_t;\n");
    gen_assert_twins(out, "${index}_search_opts_t", "dyna_search_opts_t");
    gen_inline(out, "Finds the ${name} items whose ${field_name} is nearest to `vector`${among}.",
               "DYNA_MUST_USE dyna_code_t ${index}_search(${parameters}, ${entity}_search_cb callback, "
               "void *ctx)",
               "${described}    return dyna_search_start(&what, ${entity}_search_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${entity}_search_future_t ${index}_search_future(${parameters})",
               "${described}    ${entity}_search_future_t future = {dyna_search_start_future(&what)};\n"
               "    return future;\n");
    gen_inline(out, "Its request as JSON in `arena`, without sending it.",
               "DYNA_MUST_USE dyna_code_t ${index}_search_render(${parameters}, dyna_arena_t *arena, "
               "dyna_str_t *json)",
               "${described}    return dyna_search_json(&what, arena, json);\n");
}

void gen_emit_searches(gen_out_t *out, const gen_entity_t *entity) {
    if (!entity->vector_index_count) return;
    gen_define_table(out, "dyna_vector_index_def_t", "${entity}_vector_indexes", "[]");
    emit_types(out, entity);
    for (size_t i = 0; i < entity->vector_index_count; i++) emit_search(out, &entity->vector_indexes[i]);
}
