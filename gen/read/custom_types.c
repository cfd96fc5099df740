/* Reads the section `types`, which makes C types of the user's into field types. */
#include "core/ascii.h"
#include "reader.h"

/* Words and then stars, as in `struct in_addr` or `char *`: nothing that could change the generated code
 * around it. */
static bool is_c_type(const char *text) {
    size_t len = 0;
    while (gen_is_identifier_char(text[len]) || text[len] == ' ') len++;
    bool starts_with_word = gen_is_identifier_char(*text) && (*text < '0' || *text > '9');
    return starts_with_word && len <= GEN_MAX_IDENTIFIER && !text[len + strspn(text + len, "* ")];
}

static void read_key_order(gen_run_t *run, gen_custom_t *custom, const gen_node_t *options) {
    const gen_node_t *sorts = gen_get(options, "key_sorts");
    const gen_node_t *width = gen_get(options, "key_width");
    uint64_t bytes = 0;
    if (gen_read_text(run, width) &&
        (!dyna_ascii_number(dyna_s(width->text), &bytes) || !bytes || bytes > UINT8_MAX))
        gen_report(run, GEN_BAD_VALUE, width->pos,
                   "a key_width is the length of the text; give 1 to %d bytes", UINT8_MAX);
    custom->key_width = (uint8_t)bytes;
    custom->key_sorts = gen_read_bool(run, sorts, false);
    if ((sorts || width) && !gen_get(options, "key_converter"))
        gen_report(run, GEN_CONFLICTING_OPTIONS, (sorts ? sorts : width)->pos,
                   "this describes the text of a key converter; name one in key_converter:, or remove it");
}

static void read_custom_type(gen_reader_t *reader, gen_pair_t pair) {
    gen_run_t *run = reader->run;
    gen_declared_t *declared = gen_declare_name(reader, pair.key, "type");
    if (!declared) return;
    gen_check_keys(run, pair.value, pair.key->pos,
                   "c_type converter stored_as key_converter key_sorts key_width");
    const gen_node_t *c_type = gen_get(pair.value, "c_type");
    if (!c_type)
        gen_report(run, GEN_MISSING_KEY, pair.key->pos,
                   "%s names no C type; write { c_type: money_t, converter: money_converter }",
                   pair.key->text);
    else if (!is_c_type(c_type->text))
        gen_report(run, GEN_BAD_VALUE, c_type->pos,
                   "\"%s\" is no plain C type name; name one, such as money_t or struct in_addr",
                   c_type->text);
    declared->custom = GEN_NEW(run, gen_custom_t, 1);
    *declared->custom = (gen_custom_t){
        .name = pair.key->text,
        .c_type = c_type ? c_type->text : "",
        .converter =
            gen_declare_converter(reader, gen_get(pair.value, "converter"), pair.key->text, pair.value),
        .key_converter = gen_read_identifier(run, gen_get(pair.value, "key_converter")),
        .pos = pair.key->pos,
    };
    read_key_order(run, declared->custom, pair.value);
    if (declared->custom->converter)
        gen_set_choice(reader, pair.key->text, (gen_choice_t){.own = declared->custom->converter});
}

void gen_read_custom_types(gen_reader_t *reader, const gen_node_t *section) {
    if (!gen_expect_mapping(reader->run, section, "a mapping from names to C types")) return;
    for (size_t i = 0; i < section->count; i++) read_custom_type(reader, section->items[i]);
}
