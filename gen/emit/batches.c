/* Emits an entity's batches, its part in a batch over several tables, and its writes to a bulk writer. */
#include "emit.h"

typedef struct {
    const char *verb, *kind, *type, *noun, *doc;
} verb_t;

static const verb_t writes[] = {
    {"put", "PUT", "${entity}_t", "item", "Stores any number of ${name} items; see <dynaloop/batch.h>."},
    {"delete", "DELETE", "${entity}_key_t", "key", "Deletes any number of items, whatever their keys hold."},
    {"delete_item", "DELETE_ITEM", "${entity}_t", "item", "Deletes whatever the keys of these items hold."},
};
static const verb_t get = {"get", "GET", "${entity}_key_t", "key", "Reads any number of ${name} items."};

/* The callback, future and render forms, over ${options} and the result types that begin with ${result}. */
static void emit_verb(gen_out_t *out, const verb_t *verb) {
    gen_set(out, "verb", "%s", verb->verb);
    gen_set(out, "kind", "DYNA_BATCH_%s", verb->kind);
    gen_set(out, "noun", "%s", verb->noun);
    gen_let(out, "subject", verb->type);
    gen_let(out, "parameters", "${entity}_table_t table, const ${subject} *${noun}s, size_t count");
    gen_let(out, "arguments", "${kind}, &table.base, ${noun}s, count, sizeof *${noun}s");
    gen_let(out, "batch", "    dyna_batch_t *batch = dyna_batch_of(${arguments}, opts);\n");
    gen_inline(out, verb->doc,
               "DYNA_MUST_USE dyna_code_t ${entity}_batch_${verb}(${parameters}, const ${options} *opts, "
               "${result}_cb callback, void *ctx)",
               "${batch}    return dyna_batch_start(batch, ${result}_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${result}_future_t ${entity}_batch_${verb}_future(${parameters}, const "
               "${options} *opts)",
               "${batch}    ${result}_future_t future = {dyna_batch_send_future(batch).base};\n    return "
               "future;\n");
    gen_inline(
        out, "Its requests as JSON in `arena`, one a line, without sending them.",
        "DYNA_MUST_USE dyna_code_t ${entity}_batch_${verb}_render(${parameters}, const ${options} *opts, "
        "dyna_arena_t *arena, dyna_str_t *json)",
        "${batch}    return dyna_batch_render(batch, arena, json);\n");
}

static void emit_write(gen_out_t *out, const verb_t *verb) {
    gen_let(out, "options", "dyna_batch_opts_t");
    gen_let(out, "result", "dyna_batch");
    emit_verb(out, verb);
    gen_inline(out, "The same, as part of a larger batch. Returns the position of the first.",
               "size_t ${entity}_batch_add_${verb}(dyna_batch_t *batch, ${parameters})",
               "    return dyna_batch_add(batch, ${arguments}, NULL);\n");
    bool by_key = verb->noun[0] == 'k';
    gen_let(out, "parameter", by_key ? "${subject} key" : "const ${subject} *item");
    gen_let(out, "argument", by_key ? "&key" : "item");
    gen_inline(
        out, "The same for one, through a bulk writer: DYNA_E_BUSY until that has room.",
        "DYNA_MUST_USE dyna_code_t ${entity}_writer_${verb}(dyna_writer_t *writer, ${entity}_table_t table, "
        "${parameter})",
        "    return dyna_writer_add(writer, ${kind}, &table.base, ${argument});\n");
}

static void emit_get(gen_out_t *out) {
    gen_comment(out,
                "The options and the result of a batch get; <dynaloop/batch.h> describes their members.");
    gen_header(
        out,
        "typedef struct DYNA_MAY_ALIAS {\n    DYNA_BATCH_GET_OPTS(${entity}_paths_t);\n"
        "} ${entity}_batch_get_opts_t;\n"
        "typedef struct DYNA_MAY_ALIAS {\n    DYNA_BATCH_RESULT(${entity}_t);\n} ${entity}_batch_result_t;\n"
        "typedef void (*${entity}_batch_cb)(const ${entity}_batch_result_t *result, void *ctx);\n"
        "DYNA_DEFINE_SINK(${entity}_batch_sink, ${entity}_batch_result_t)\n"
        "DYNA_DEFINE_FUTURE(${entity}_batch, ${entity}_batch_result_t)\n");
    gen_assert_twins(out, "${entity}_batch_get_opts_t", "dyna_batch_get_opts_t");
    gen_assert_twins(out, "${entity}_batch_result_t", "dyna_batch_result_t");
    gen_let(out, "options", "${entity}_batch_get_opts_t");
    gen_let(out, "result", "${entity}_batch");
    emit_verb(out, &get);
    gen_inline(out, "The same, as part of a larger batch. Returns the position of the first key.",
               "size_t ${entity}_batch_add_get(dyna_batch_t *batch, ${parameters}, const ${options} *opts)",
               "    return dyna_batch_add(batch, ${arguments}, opts);\n");
    gen_inline(out, "The ${name} that the get at `position` found, or NULL. It lives as long as `result`.",
               "const ${entity}_t *${entity}_batch_item(const dyna_batch_result_t *result, size_t position)",
               "    return (const ${entity}_t *)dyna_batch_item_of(result, position, &${entity}_entity);\n");
}

void gen_emit_batches(gen_out_t *out, const gen_entity_t *entity) {
    (void)entity;
    for (size_t i = 0; i < sizeof writes / sizeof writes[0]; i++) emit_write(out, &writes[i]);
    emit_get(out);
}
