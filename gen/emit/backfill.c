/* Emits the backfill of an entity. */
#include "emit.h"

void gen_emit_backfill(gen_out_t *out, const gen_entity_t *entity) {
    (void)entity;
    gen_comment(out, "The options of ${entity}_backfill.");
    gen_header(out, "typedef dyna_backfill_opts_t ${entity}_backfill_opts_t;\n");
    gen_inline(out,
               "Writes the index keys and the discriminator that stored ${name} items lack or hold stale; "
               "<dynaloop/backfill.h> describes its pages.",
               "DYNA_MUST_USE dyna_code_t ${entity}_backfill(${entity}_table_t table, const "
               "${entity}_backfill_opts_t *opts, dyna_page_cb callback, void *ctx)",
               "    return dyna_backfill_start(&table.base, opts, dyna_page_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future: see dyna_page_next.",
               "DYNA_MUST_USE dyna_page_future_t ${entity}_backfill_future(${entity}_table_t table, const "
               "${entity}_backfill_opts_t *opts)",
               "    dyna_page_future_t future = {dyna_backfill_start_future(&table.base, opts)};\n    return "
               "future;\n");
}
