/* Terms of the command line, one a line: each is parsed, read by the type of its field, and printed safely.
 */
#include "cli/frame/text.h"
#include "cli/model/entities.h"
#include "cli/model/terms.h"
#include "cli/model/values.h"
#include "core/ascii.h"

#include <stdlib.h>

static const char schema[] = "enums: { Color: [Red, Green] }\n"
                             "documents: { Part: { fields: { N: \"uint8?\", Parts: \"list<Part>?\" } } }\n"
                             "entities:\n  Thing:\n    discriminator: T\n    partition_key: \"T#{S}\"\n"
                             "    fields: { S: string, I: \"int32?\", D: \"decimal?\", B: \"bytes?\", F: "
                             "\"bool?\", C: \"Color?\", J: \"json?\",\n"
                             "      T: { type: \"timestamp?\", converter: epoch_seconds }, U: set<uuid>, M: "
                             "\"map<double?>?\", P: \"Part?\" }\n";

static void require_safe(dyna_str_t text) {
    dyna_buf_t safe = {0};
    cli_add_safe(&safe, text);
    for (size_t i = 0; i < safe.len; i++)
        if ((unsigned char)safe.data[i] < ' ' || safe.data[i] == 0x7f) abort();
    (void)cli_text_width(dyna_buf_view(&safe));
    dyna_buf_free(&safe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static gen_loaded_t loaded;
    dyna_buf_t report = {0};
    if (!loaded.tables && gen_load(&loaded, (gen_source_t){"fuzz.yaml", dyna_s(schema)}, &report) != DYNA_OK)
        abort();
    const gen_entity_tables_t *entity = loaded.tables->entities;
    dyna_arena_t *arena = dyna_arena_new();
    dyna_item_t fields = {0};
    for (dyna_str_t rest = dyna_sn((const char *)data, size); rest.len;) {
        dyna_str_t word = dyna_ascii_split(&rest, '\n');
        require_safe(word);
        cli_term_t term;
        dyna_value_t stored;
        if (cli_parse_term(cli_copy(arena, word), arena, &term) == DYNA_OK &&
            cli_need_field(entity->entity.record, term.name, &term.field) == DYNA_OK &&
            cli_stored_value(&term, arena, &stored) == DYNA_OK)
            cli_set(&fields, arena, term.field->attribute.ptr, stored);
    }
    /* What put would store, get can show. */
    void *object = NULL;
    dyna_item_t item;
    dyna_item_t view = {0};
    if (cli_make_entity(entity, &fields, arena, &object) == DYNA_OK &&
        dyna_record_to_item(entity->entity.record, object, arena, &item) == DYNA_OK &&
        cli_view(entity, &item, arena, &view) != DYNA_OK)
        abort();
    dyna_arena_free(arena);
    return 0;
}
