/* Emits an entity's typed table, and the functions that open one. */
#include "emit.h"

void gen_emit_table(gen_out_t *out, const gen_entity_t *entity) {
    gen_comment(out, "A table that holds ${name} items: a plain value that borrows its client and its name.");
    gen_header(out, "typedef struct {\n    dyna_table_t base;\n} ${entity}_table_t;\n");

    const char *doc = "Opens a table; this sends nothing. ${name} declares none, so `name` is needed.";
    if (entity->table) {
        doc = "Opens a table; this sends nothing. A NULL `name` is the declared one, as the client's "
              "`table_name` hook maps it.";
    }
    gen_inline(out, doc, "${entity}_table_t ${entity}_table(dyna_client_t *client, const char *name)",
               "    ${entity}_table_t table = {dyna_entity_table(client, &${entity}_entity, name)};\n"
               "    return table;\n");
    gen_inline(out, "The `base` of any table, such as another entity's, as a table of ${name} items.",
               "${entity}_table_t ${entity}_table_from(dyna_table_t other)",
               "    return ${entity}_table(other.client, other.name.ptr ? other.name.ptr : \"\");\n");
}
