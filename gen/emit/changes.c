/* Emits the reads of the changes of an entity or a collection: from its table's stream, and from a Lambda
 * event. */
#include "emit.h"

static void emit_changes(gen_out_t *out) {
    gen_comment(
        out,
        "A change of a ${name} item, and a delivery of them; <dynaloop/stream.h> describes their members.");
    gen_header(
        out, "typedef struct DYNA_MAY_ALIAS {\n    DYNA_CHANGE(${owner}_t);\n} ${owner}_change_t;\n"
             "typedef struct DYNA_MAY_ALIAS {\n    DYNA_CHANGES(${owner}_change_t);\n} ${owner}_changes_t;\n"
             "typedef dyna_flow_t (*${owner}_changes_cb)(const ${owner}_changes_t *page, void *ctx);\n"
             "DYNA_DEFINE_PAGE_SINK(${owner}_changes_sink, ${owner}_changes_t)\n"
             "DYNA_DEFINE_PAGE_FUTURE(${owner}_changes, ${owner}_changes_t)\n");
    gen_assert_twins(out, "${owner}_change_t", "dyna_stream_record_t");
    gen_assert_twins(out, "${owner}_changes_t", "dyna_changes_t");
    gen_inline(out,
               "Reads the changes of ${name} items from the table's stream, whose view must be "
               "NEW_AND_OLD_IMAGES, and skips all others.",
               "DYNA_MUST_USE dyna_code_t ${owner}_read_changes(${owner}_table_t table, const "
               "dyna_stream_opts_t *opts, ${owner}_changes_cb callback, void *ctx)",
               "    return dyna_changes_start(table.base, ${members}, opts, ${owner}_changes_sink(callback, "
               "ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${owner}_changes_future_t ${owner}_read_changes_future(${owner}_table_t table, "
               "const dyna_stream_opts_t *opts)",
               "    ${owner}_changes_future_t future = {dyna_changes_start_future(table.base, ${members}, "
               "opts)};\n    return future;\n");
    gen_inline(out, "The changes of ${name} items in a Lambda event, as dyna_changes_from_lambda decodes it.",
               "DYNA_MUST_USE dyna_code_t ${owner}_changes_from_lambda(dyna_str_t event, const "
               "dyna_stream_opts_t *opts, dyna_arena_t *arena, ${owner}_changes_t *changes)",
               "    return dyna_changes_decode(${model}, ${members}, event, opts, arena, changes);\n");
}

void gen_emit_changes(gen_out_t *out, const gen_entity_t *entity) {
    (void)entity;
    gen_let(out, "owner", "${entity}");
    gen_let(out, "model", "&${entity}_entity");
    gen_let(out, "members", "NULL");
    emit_changes(out);
}

void gen_emit_mixed_changes(gen_out_t *out, const gen_collection_t *collection) {
    (void)collection;
    gen_let(out, "owner", "${collection}");
    gen_let(out, "model", "NULL");
    gen_let(out, "members", "&${collection}_collection");
    emit_changes(out);
}
