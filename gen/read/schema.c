/* Reads the top level of a schema, and drives the rest. */
#include "reader.h"

#define RECORD_KEYS "fields c_name doc naming omit_empty null_for_absent keep_unknown allow"
#define ENTITY_KEYS "table discriminator partition_key sort_key global_indexes local_indexes vector_indexes"

gen_declared_t *gen_declare_name(gen_reader_t *reader, const gen_node_t *name, const char *kind) {
    gen_run_t *run = reader->run;
    if (!gen_read_identifier(run, name)) return NULL;
    if (gen_is_builtin_type(name->text)) {
        gen_report(run, GEN_DUPLICATE_TYPE, name->pos, "%s is a built-in type; rename this %s", name->text,
                   kind);
        return NULL;
    }
    gen_declared_t *declared = GEN_NEW(run, gen_declared_t, 1);
    *declared = (gen_declared_t){.kind = kind, .pos = name->pos};
    const gen_declared_t *first = gen_map_add(run, &reader->declared, name->text, declared);
    if (!first) return declared;
    gen_report(run, GEN_DUPLICATE_TYPE, name->pos, "%s is also the %s on line %u; rename one of them",
               name->text, first->kind, first->pos.line);
    return NULL;
}

static void read_settings(gen_run_t *run, const gen_node_t *node, gen_settings_t *settings) {
    settings->naming = (gen_naming_t)gen_read_word(run, gen_get(node, "naming"),
                                                   "as_declared camelCase snake_case", (int)settings->naming);
    settings->omit_empty = gen_read_bool(run, gen_get(node, "omit_empty"), settings->omit_empty);
    settings->null_for_absent =
        gen_read_bool(run, gen_get(node, "null_for_absent"), settings->null_for_absent);
    settings->keep_unknown = gen_read_bool(run, gen_get(node, "keep_unknown"), settings->keep_unknown);
}

const char *gen_read_table_name(gen_run_t *run, const gen_node_t *node) {
    const char *name = gen_read_stored_text(run, node);
    if (name && !gen_is_resource_name(name))
        gen_report(run, GEN_BAD_TABLE_NAME, node->pos,
                   "DynamoDB refuses the table name \"%s\"; use 3 to 255 of A-Z, a-z, 0-9, _, . and -", name);
    return name;
}

static void read_defaults(gen_reader_t *reader, const gen_node_t *node) {
    gen_run_t *run = reader->run;
    if (!gen_expect_mapping(run, node, "a mapping, such as { table: Shop }")) return;
    gen_check_keys(run, node, node->pos,
                   "table naming omit_empty null_for_absent keep_unknown discriminator converters");
    read_settings(run, node, &reader->settings);
    reader->table = gen_read_table_name(run, gen_get(node, "table"));
    reader->discriminator_optional = !gen_read_bool(run, gen_get(node, "discriminator"), true);
}

static bool is_header_name(const char *name, size_t len) {
    for (size_t i = 0; i < len; i++) {
        bool starts_comment = name[i] == '/' && name[i + 1] == '/';
        bool fits = gen_is_identifier_char(name[i]) || strchr("./+- ", name[i]) || name[i] & 0x80;
        if (!fits || starts_comment) return false;
    }
    return len > 0;
}

static void name_outputs(gen_reader_t *reader, const gen_node_t *root) {
    gen_run_t *run = reader->run;
    gen_schema_t *schema = reader->schema;
    const char *dot = strrchr(schema->file, '.');
    schema->stem = gen_copy(run, schema->file, dot ? (size_t)(dot - schema->file) : strlen(schema->file));
    const char *prefix = gen_read_identifier(run, gen_get(root, "prefix"));
    size_t len = prefix ? strlen(prefix) : 0;
    while (len > 1 && prefix[len - 1] == '_') len--;
    schema->c_name = prefix ? gen_copy(run, prefix, len) : gen_c_spelling(run, schema->stem);
    schema->prefix = prefix ? gen_printf(run, "%s_", schema->c_name) : "";

    if (!is_header_name(schema->stem, strlen(schema->stem)))
        gen_report(run, GEN_BAD_NAME, root->pos, "C cannot include a header named %s.h; rename the file",
                   schema->stem);
    else if (gen_is_system_header(schema->stem))
        gen_report(run, GEN_RESERVED_NAME, root->pos, "the output would hide <%s.h>; rename the file",
                   schema->stem);
    else if (!gen_is_identifier(schema->c_name) && !gen_get(root, "prefix"))
        gen_report(run, GEN_BAD_NAME, root->pos,
                   "the file name %s gives no C identifier; rename the file or set a prefix:", schema->file);
}

static void read_includes(gen_reader_t *reader, const gen_node_t *node) {
    gen_schema_t *schema = reader->schema;
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const char *name = gen_read_text(reader->run, gen_item(node, i));
        if (!name) continue;
        size_t len = strlen(name);
        bool system = len > 1 && name[0] == '<' && name[len - 1] == '>';
        if (!(system ? is_header_name(name + 1, len - 2) : is_header_name(name, len)))
            gen_report(reader->run, GEN_BAD_VALUE, gen_item(node, i)->pos,
                       "\"%s\" is no header name; write money.h or <netinet/in.h>", name);
        const char *operand = system ? name : gen_printf(reader->run, "\"%s\"", name);
        GEN_PUSH(reader->run, const char *, schema->includes, schema->include_count, operand);
    }
}

static void check_document_keys(gen_run_t *run, gen_pair_t pair) {
    gen_node_t rest = *pair.value;
    rest.items = NULL;
    rest.count = 0;
    for (size_t i = 0; i < pair.value->count; i++) {
        const gen_node_t *key = pair.value->items[i].key;
        if (gen_is_one_of(key->text, ENTITY_KEYS))
            gen_report(run, GEN_ENTITY_ONLY, key->pos,
                       "a document has no %s; remove it, or move %s under entities", key->text,
                       pair.key->text);
        else
            GEN_PUSH(run, gen_pair_t, rest.items, rest.count, pair.value->items[i]);
    }
    gen_check_keys(run, &rest, pair.key->pos, RECORD_KEYS " converter");
}

static void declare_record(gen_reader_t *reader, gen_pair_t pair, bool entity) {
    gen_run_t *run = reader->run;
    gen_schema_t *schema = reader->schema;
    gen_declared_t *declared = gen_declare_name(reader, pair.key, entity ? "entity" : "document");
    if (!declared) return;
    gen_draft_t *draft = GEN_NEW(run, gen_draft_t, 1);
    GEN_PUSH(run, gen_draft_t *, reader->drafts, reader->draft_count, draft);
    draft->node = pair.value;
    draft->settings = reader->settings;
    read_settings(run, pair.value, &draft->settings);
    draft->record = (gen_record_t){
        .name = pair.key->text,
        .c_name = gen_read_c_name(run, pair.key, pair.value, schema->prefix),
        .doc = gen_read_text(run, gen_get(pair.value, "doc")),
        .drop_unknown = !draft->settings.keep_unknown,
        .entity = entity ? &schema->entities[schema->entity_count++] : NULL,
        .pos = pair.key->pos,
    };
    declared->record = &draft->record;
    if (entity) draft->record.entity->record = &draft->record;
    if (!gen_expect_mapping(run, pair.value, "a mapping with fields:")) return;
    if (entity)
        gen_check_keys(run, pair.value, pair.key->pos, ENTITY_KEYS " " RECORD_KEYS);
    else
        check_document_keys(run, pair);
}

static void declare_records(gen_reader_t *reader, const gen_node_t *section, bool entities) {
    if (!gen_expect_mapping(reader->run, section, "a mapping from names to their definitions")) return;
    if (entities) reader->schema->entities = GEN_NEW(reader->run, gen_entity_t, section->count);
    for (size_t i = 0; i < section->count; i++) declare_record(reader, section->items[i], entities);
}

/* Lists a record after those that it holds by value. `level` is how many hold it in turn. */
static void order_record(gen_reader_t *reader, gen_draft_t *draft, unsigned level) {
    if (draft->depth) return;
    draft->visiting = true;
    unsigned depth = 1;
    for (size_t i = 0; i < draft->record.field_count; i++) {
        const gen_field_t *field = &draft->record.fields[i];
        if (!field->type->record || field->type->boxed) continue;
        gen_draft_t *inner = gen_draft_of(field->type->record);
        if (inner->visiting) {
            gen_report(reader->run, GEN_RECURSIVE_TYPE, field->pos,
                       "through %s, %s holds itself without end; make it %s? or a list", field->name,
                       inner->record.name, inner->record.name);
            continue;
        }
        if (level < GEN_MAX_DEPTH) order_record(reader, inner, level + 1);
        if (!inner->depth || inner->depth > GEN_MAX_DEPTH)
            gen_report(reader->run, GEN_LIMIT, field->pos,
                       "documents nest deeper here than the %d levels that DynamoDB stores; flatten them",
                       GEN_MAX_DEPTH);
        else if (inner->depth >= depth)
            depth = inner->depth + 1;
    }
    draft->visiting = false;
    draft->depth = depth;
    GEN_PUSH(reader->run, gen_record_t *, reader->schema->records, reader->schema->record_count,
             &draft->record);
}

static void read_records(gen_reader_t *reader) {
    gen_schema_t *schema = reader->schema;
    for (size_t i = 0; i < reader->draft_count; i++) gen_read_fields(reader, reader->drafts[i]);
    for (size_t i = 0; i < schema->entity_count; i++) gen_read_entity(reader, &schema->entities[i]);
    for (size_t i = 0; i < reader->draft_count; i++) {
        gen_finish_fields(reader, reader->drafts[i]);
        order_record(reader, reader->drafts[i], 0);
    }
    for (size_t i = 0; i < schema->entity_count; i++)
        gen_check_entity_keys(reader->run, &schema->entities[i]);
}

gen_schema_t *gen_read_schema(gen_run_t *run, const gen_node_t *root, const char *file) {
    gen_schema_t *schema = GEN_NEW(run, gen_schema_t, 1);
    gen_reader_t reader = {.run = run, .schema = schema, .settings = {.keep_unknown = true}};
    schema->file = file;
    name_outputs(&reader, root);
    gen_expect_mapping(run, root, "a mapping with entities:");
    gen_check_keys(run, root, (gen_pos_t){1, 1},
                   "defaults prefix includes types converters enums documents entities collections allow");
    read_includes(&reader, gen_get(root, "includes"));
    read_defaults(&reader, gen_get(root, "defaults"));

    gen_read_enums(&reader, gen_get(root, "enums"));
    declare_records(&reader, gen_get(root, "documents"), false);
    declare_records(&reader, gen_get(root, "entities"), true);
    gen_read_custom_types(&reader, gen_get(root, "types"));
    gen_read_converters(&reader, gen_get(root, "converters"));
    gen_read_type_converters(&reader, gen_get(root, "enums"));
    gen_read_type_converters(&reader, gen_get(root, "documents"));
    gen_read_default_converters(&reader, gen_get(gen_get(root, "defaults"), "converters"));

    read_records(&reader);
    gen_name_expressions(run, schema);
    gen_group_tables(&reader);
    gen_read_collections(&reader, gen_get(root, "collections"));
    if (!reader.declared.count && !run->error_count)
        gen_report(run, GEN_MISSING_KEY, root->pos, "the schema is empty; declare something under entities:");
    return schema;
}
