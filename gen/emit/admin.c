/* Emits a spec for each table of the schema, and the verbs that bring a table to it. */
#include "out.h"

static void emit_specs(gen_out_t *out) {
    gen_comment(out,
                "The tables of ${file}, each with the keys, indexes and time to live of all its entities.");
    gen_header(out, "extern const dyna_table_spec_t ${schema}_table_specs[${table_count}];\n");
    gen_define_table(out, "dyna_table_spec_t", "${schema}_table_specs", "[]");
}

static void emit_verb(gen_out_t *out, const char *verb, const char *doc) {
    gen_set(out, "verb", "%s", verb);
    gen_inline(out, doc,
               "DYNA_MUST_USE dyna_code_t ${schema}_${verb}(dyna_client_t *client, const char *name, "
               "const dyna_${verb}_opts_t *opts, dyna_table_cb callback, void *ctx)",
               "    return dyna_${verb}(client, name, ${spec}, opts, callback, ctx);\n");
    gen_inline(
        out, "The future twin of ${schema}_${verb}: see dyna_table_await.",
        "DYNA_MUST_USE dyna_table_future_t ${schema}_${verb}_future(dyna_client_t *client, const char *name, "
        "const dyna_${verb}_opts_t *opts)",
        "    return dyna_${verb}_future(client, name, ${spec}, opts);\n");
}

void gen_emit_admin(gen_out_t *out, const gen_schema_t *schema) {
    if (!schema->entity_count) return;
    size_t count = out->tables->spec_count;
    gen_set(out, "table_count", "%zu", count);
    emit_specs(out);

    gen_let(out, "spec",
            count == 1 ? "${schema}_table_specs"
                       : "dyna_table_spec_named(${schema}_table_specs, ${table_count}, name)");
    gen_let(out, "naming",
            count == 1 ? "A NULL `name` is the declared one, as the client's `table_name` hook maps it."
                       : "`name` is one of the declared names, used as given; for any other, pass an "
                         "entity's table_spec() to the dyna_ form.");
    emit_verb(out, "create_table", "Creates the table with all its indexes and its time to live. ${naming}");
    gen_inline(out, "The CreateTable request as JSON in `arena`, without sending it.",
               "DYNA_MUST_USE dyna_code_t ${schema}_create_table_render(const char *name, "
               "const dyna_create_table_opts_t *opts, dyna_arena_t *arena, dyna_str_t *json)",
               "    return dyna_create_table_render(name, ${spec}, opts, arena, json);\n");
    emit_verb(out, "add_index", "Adds the global indexes that the table lacks. ${naming}");
    emit_verb(out, "wait_table", "Waits until the table is active with all its global indexes. ${naming}");

    for (size_t i = 0; i < schema->entity_count; i++) {
        gen_set(out, "position", "%td", out->tables->entities[i].spec - out->tables->specs);
        gen_bind_record(out, schema->entities[i].record);
        gen_inline(out, "The table that ${name} lives in, for dyna_create_table and its kin.",
                   "const dyna_table_spec_t *${entity}_table_spec(void)",
                   "    return &${schema}_table_specs[${position}];\n");
    }
}
