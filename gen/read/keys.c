/* Reads one partition or sort key: a template, `{ template:, attribute: }`, `{ field: }`, or for a global
 * index a list of these. */
#include "reader.h"

typedef struct {
    gen_run_t *run;
    gen_draft_t *draft;
    gen_key_t *key;
    const gen_node_t *text; /* the template, or the name of the field */
    bool ends_table_key;
} key_reader_t;

static bool find_input(dyna_str_t name, dyna_template_input_t *input, void *ctx) {
    key_reader_t *reader = ctx;
    const gen_field_t *field = gen_map_get(&reader->draft->fields, gen_copy(reader->run, name.ptr, name.len));
    if (!field) return false;
    const gen_node_t *initial = gen_option(field, "default");
    *input = (dyna_template_input_t){
        .field = field,
        .kind = field->type->kind,
        .aliased = field->type->enumeration && field->type->enumeration->aliased,
        .has_key_text = field->type->key_converter,
        .key_sorts = field->type->custom && field->type->custom->key_sorts,
        .key_width = field->type->custom ? field->type->custom->key_width : 0,
        .optional = field->type->optional,
        .key_only = field->flags & DYNA_FIELD_KEY_ONLY,
        .defaults_to_empty = initial && initial->kind == GEN_SCALAR && !*initial->text &&
                             !(field->flags & DYNA_FIELD_OMIT_EMPTY),
    };
    return true;
}

/* The place of a byte of the text, if that stands in the file as it is. */
static gen_pos_t pos_in(const gen_node_t *node, size_t offset) {
    size_t quote = !node->plain;
    if (node->end.line != node->pos.line || node->end.column - node->pos.column != node->bytes + 2 * quote)
        return node->pos;
    return (gen_pos_t){node->pos.line, node->pos.column + (uint32_t)(quote + offset)};
}

static void report_problem(const dyna_template_problem_t *problem, void *ctx) {
    key_reader_t *reader = ctx;
    gen_rule_t rule = gen_rule_named(problem->rule);
    gen_report(reader->run, rule == GEN_RULE_COUNT ? GEN_TEMPLATE_SYNTAX : rule,
               pos_in(reader->text, problem->offset), "%s", problem->message);
}

static void add_input(key_reader_t *reader, gen_field_t *field, gen_pos_t pos) {
    gen_key_t *key = reader->key;
    GEN_PUSH(reader->run, gen_input_t, key->inputs, key->input_count,
             (gen_input_t){.field = field, .pos = pos});
    field->flags |= key->index->name ? DYNA_FIELD_INDEX_INPUT : DYNA_FIELD_TABLE_INPUT;
    if (field->flags & DYNA_FIELD_OMIT_EMPTY && !key->index->sparse)
        gen_report(reader->run, GEN_BAD_OMIT_EMPTY, pos,
                   "%s is left out when empty, but this key needs it; remove omit_empty, or use it in sparse "
                   "indexes only",
                   field->name);
}

static void read_template(key_reader_t *reader) {
    gen_key_t *key = reader->key;
    dyna_template_t *compiled = GEN_NEW(reader->run, dyna_template_t, 1);
    dyna_template_context_t context = {
        .sort = key->sort,
        .table = !key->index->name,
        .ends_table_key = reader->ends_table_key,
        .sparse = key->index->sparse,
        .find = find_input,
        .report = report_problem,
        .ctx = reader,
    };
    key->text = reader->text->text;
    key->compiled = compiled;
    if (dyna_template_compile(compiled, dyna_s(key->text), &context, reader->run->arena) != DYNA_OK)
        gen_out_of_memory(reader->run);
    for (uint32_t i = 0; i < compiled->count; i++) {
        gen_field_t *field = (gen_field_t *)compiled->placeholders[i].input.field;
        gen_pos_t pos = pos_in(reader->text, compiled->placeholders[i].offset);
        if (!field) continue;
        add_input(reader, field, pos);
        if (field->flags & DYNA_FIELD_IGNORED)
            gen_report(reader->run, GEN_BAD_INPUT, pos,
                       "%s is ignored, so a read would lose it; make it key_only instead", field->name);
    }
}

static void read_plain(key_reader_t *reader, gen_field_t *field) {
    gen_run_t *run = reader->run;
    const gen_type_t *type = field->type;
    gen_pos_t pos = reader->text->pos;
    reader->key->attribute = field->attribute;
    reader->key->stored_as = type->stored_as;
    add_input(reader, field, pos);
    if (type->kind && !gen_is_key_type(type))
        gen_report(run, GEN_BAD_PLAIN_KEY, pos, "%s is not stored as S, N or B, as a key must be; %s",
                   field->name, type->converter ? "give its converter a stored_as:" : "key on another field");
    if (!field->stored)
        gen_report(run, GEN_BAD_PLAIN_KEY, pos,
                   "%s has no attribute to be the key; store it, or use a template such as \"{%s}\"",
                   field->name, field->name);
    if (type->optional && !reader->key->index->sparse)
        gen_report(run, GEN_OPTIONAL_INPUT, pos,
                   "%s can be absent; make it required, or use it in sparse indexes only", field->name);
    if (field->former_name_count && !reader->key->index->name)
        gen_report(run, GEN_BAD_PLAIN_KEY, pos,
                   "a key attribute of a table cannot be renamed; remove the former_names of %s",
                   field->name);
}

static void read_field_key(key_reader_t *reader, const gen_node_t *attribute) {
    const char *name = reader->text->text;
    gen_field_t *field = gen_map_get(&reader->draft->fields, name);
    if (field) read_plain(reader, field);
    if (!field && strchr(name, '{'))
        gen_report(reader->run, GEN_PLAIN_OR_TEMPLATE, reader->text->pos,
                   "field: takes the name of a field; write template: for \"%s\"", name);
    else if (!field)
        gen_report(reader->run, GEN_UNKNOWN_FIELD, reader->text->pos,
                   "%s has no field %s; spell it as under fields", reader->draft->record.name, name);
    else if (attribute && !gen_same(attribute->text, field->attribute))
        gen_report(reader->run, GEN_BAD_PLAIN_KEY, attribute->pos,
                   "a plain key is its field's own attribute; move attribute: to the field %s", name);
}

/* A bare placeholder on its field's own attribute is a plain key. */
static gen_field_t *own_field(const key_reader_t *reader) {
    gen_field_t *field = gen_map_get(&reader->draft->attributes, reader->key->attribute);
    bool bare = field && gen_same(field->attribute, reader->key->attribute) &&
                gen_same(reader->text->text, gen_printf(reader->run, "{%s}", field->name));
    return bare ? field : NULL;
}

/* False if it is too broken to be looked at further. */
static bool read_one(key_reader_t *reader, const gen_node_t *node) {
    gen_run_t *run = reader->run;
    const gen_node_t *options = node->kind == GEN_MAPPING && !gen_is_unquoted_placeholder(node) ? node : NULL;
    const gen_node_t *field = gen_get(options, "field");
    const gen_node_t *template = options ? gen_get(options, "template") : node;
    gen_check_keys(run, options, node->pos, "template attribute field allow");
    if (!field == !template) {
        gen_report(run, GEN_PLAIN_OR_TEMPLATE, node->pos,
                   "a key is either a template or a plain field; give exactly one of template: and field:");
        return false;
    }
    reader->text = field ? field : template;
    if (!gen_read_stored_text(run, reader->text)) return false;
    const char *attribute = gen_read_attribute(run, gen_get(options, "attribute"));
    if (attribute) reader->key->attribute = attribute;
    if (field) {
        read_field_key(reader, gen_get(options, "attribute"));
        return reader->key->input_count;
    }
    if (!options && gen_map_get(&reader->draft->fields, node->text))
        gen_report(run, GEN_PLAIN_OR_TEMPLATE, node->pos,
                   "this key is the literal text %s, not that field; write \"{%s}\" or { field: %s }, or "
                   "{ template: %s } for the text",
                   node->text, node->text, node->text, node->text);
    gen_field_t *own = own_field(reader);
    if (own)
        read_plain(reader, own);
    else
        read_template(reader);
    return true;
}

static void check_inputs_together(gen_run_t *run, gen_key_t *const *keys, size_t count) {
    gen_map_t seen = {0};
    for (size_t i = 0; count > 1 && i < count; i++)
        for (size_t k = 0; k < keys[i]->input_count; k++) {
            const gen_input_t *input = &keys[i]->inputs[k];
            const gen_key_t *first = gen_map_add(run, &seen, input->field->name, keys[i]);
            if (first && first != keys[i])
                gen_report(run, GEN_REPEATED_INPUT, input->pos,
                           "%s is in two attributes of this key; remove one", input->field->name);
        }
    if (seen.count > DYNA_MAX_KEY_INPUTS)
        gen_report(run, GEN_BAD_INDEX, keys[0]->pos,
                   "the attributes of a key have at most %d inputs together; join some in a computed field",
                   DYNA_MAX_KEY_INPUTS);
}

void gen_read_key(gen_reader_t *reader, gen_index_t *index, const gen_node_t *node, bool sort) {
    gen_run_t *run = reader->run;
    gen_draft_t *draft = gen_draft_of(index->entity->record);
    gen_key_t **keys = sort ? index->sort : index->partition;
    size_t *count = sort ? &index->sort_count : &index->partition_count;
    size_t given = gen_item_count(node);
    size_t most = index->name && !index->local ? GEN_MAX_KEY_ATTRIBUTES : 1;
    if (node && (!given || given > most))
        gen_report(run, GEN_BAD_INDEX, node->pos,
                   "a key has one attribute, or in a global index up to %d; join the fields in a template",
                   GEN_MAX_KEY_ATTRIBUTES);
    for (size_t i = 0; i < given && i < most; i++) {
        const char *role = gen_printf(run, "%s%.0zu", sort ? "sk" : "pk", given > 1 ? i + 1 : 0);
        gen_key_t *key = GEN_NEW(run, gen_key_t, 1);
        *key = (gen_key_t){
            .c_name = gen_printf(run, "%s_%s", index->c_name, role),
            .attribute = gen_printf(run, "%s%s", index->name ? gen_lower_case(run, index->name) : "", role),
            .stored_as = "S",
            .sort = sort,
            .index = index,
            .pos = gen_item(node, i)->pos,
        };
        bool last = !index->name && (sort || !gen_get(draft->node, "sort_key"));
        key_reader_t key_reader = {.run = run, .draft = draft, .key = key, .ends_table_key = last};
        if (!read_one(&key_reader, gen_item(node, i))) continue;
        gen_check_attribute(run, key->attribute, key->pos);
        keys[(*count)++] = key;
    }
    check_inputs_together(run, keys, *count);
}
