/* dynaloop put: stores one item. */
#include "cli/files/layout.h"
#include "cli/model/entities.h"
#include "cli/model/keys.h"
#include "cli/model/values.h"
#include "cli/model/write.h"
#include "cli/program.h"
#include "codec/admin/admin.h"

static const cli_option_t options[] = {
    {.name = "json",
     .value = "JSON",
     .help = "Fields or attributes as a plain JSON object; terms go over them."},
    {.name = "item", .value = "JSON", .help = "The item exactly as it is to be stored, as DynamoDB JSON."},
    {.name = "replace", .help = "Replace an item that has the same key."},
    {0},
};

static dyna_code_t read_option(cli_t *cli, const char *name, dyna_item_t *item) {
    if (!cli_flag(cli, name)) return DYNA_OK;
    dyna_code_t (*parse)(dyna_str_t, dyna_arena_t *, dyna_item_t *) =
        strcmp(name, "item") == 0 ? dyna_item_from_json : dyna_item_from_plain_json;
    if (parse(dyna_s(cli_text(cli, name)), cli->arena, item) == DYNA_OK) return DYNA_OK;
    return CLI_REFUSE("--%s: %s", name, dyna_last_error()->message);
}

/* The type that the table or one of its indexes demands of an attribute; S if none does. */
static dyna_value_kind_t key_type(const dyna_table_spec_t *table, const char *name) {
    if (gen_same(table->partition.name, name)) return table->partition.type;
    if (gen_same(table->sort.name, name)) return table->sort.type;
    for (size_t i = 0; i < table->index_count; i++) {
        for (size_t k = 0; k < DYNA_MAX_INDEX_ATTRIBUTES; k++) {
            const dyna_key_attribute_t *key = dyna_index_attribute(&table->indexes[i], k);
            if (gen_same(key->name, name)) return key->type;
        }
    }
    return DYNA_VALUE_S;
}

static dyna_code_t add_terms(cli_t *cli, const cli_target_t *target, cli_terms_t terms, dyna_item_t *item) {
    dyna_table_spec_t layout = {0};
    if (!target->entity) cli_layout_of_description(target->description, cli->arena, &layout);
    for (cli_term_t *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->comparison != DYNA_EQ)
            return CLI_MISUSE("put takes %s=VALUE, and no comparison", term->name.ptr);
        term->used = true;
        if (cli_take_term(terms, term->name, DYNA_EQ, DYNA_EQ))
            return CLI_MISUSE("%s is given twice", term->name.ptr);
        dyna_value_t value;
        DYNA_TRY(term->field ? cli_stored_value(term, cli->arena, &value)
                             : cli_key_value(term, key_type(&layout, term->name.ptr), cli->arena, &value));
        DYNA_TRY(dyna_item_setn(item, cli->arena, term->field ? term->field->attribute : term->name, value));
    }
    return DYNA_OK;
}

static dyna_code_t put_entity(cli_t *cli, const cli_target_t *target, cli_terms_t terms,
                              const dyna_item_t *given) {
    const dyna_entity_t *entity = &target->entity->entity;
    dyna_item_t fields = {0};
    void *object = NULL;
    DYNA_TRY(cli_require_derivable(target->entity->declared));
    DYNA_TRY(cli_store_fields(&(cli_reading_t){.arena = cli->arena}, entity->record, given, &fields));
    DYNA_TRY(add_terms(cli, target, terms, &fields));
    DYNA_TRY(cli_make_entity(target->entity, &fields, cli->arena, &object));
    dyna_table_t table = dyna_entity_table(cli->client, entity, target->name);

    /* A put that checks no version would start it again at 1, and a writer that holds that one would win. */
    bool replaces = cli_flag(cli, "replace");
    if (replaces && entity->version && !dyna_item_find(&fields, entity->version->attribute))
        return CLI_MISUSE("to replace a %s, give the version that you read as %s=N", entity->record->name,
                          entity->version->name);
    int64_t version = 0;
    if (entity->version) dyna_item_get_int(&fields, entity->version->attribute.ptr, &version);
    if (version && !replaces)
        return CLI_MISUSE("%s is the version of a stored item; add --replace, or leave it out",
                          entity->version->name);
    return cli_write(cli, DYNA_WRITE_PUT, table, object, &(dyna_put_opts_t){.if_not_exists = !replaces});
}

static dyna_code_t put(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    dyna_table_t table;
    dyna_item_t item = {0};
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    if (cli_flag(cli, "item") && (target.entity || cli_flag(cli, "json")))
        return CLI_MISUSE("--item is the whole item, so it goes with neither an entity nor --json");
    if (target.spec && !target.entity && !cli_flag(cli, "item")) return CLI_MISUSE("name the entity to put");
    DYNA_TRY(read_option(cli, "item", &item));
    DYNA_TRY(read_option(cli, "json", &item));
    DYNA_TRY(cli_open_table(cli, &target, &table));
    if (target.entity) return put_entity(cli, &target, terms, &item);
    DYNA_TRY(add_terms(cli, &target, terms, &item));
    return cli_write(cli, DYNA_WRITE_PUT, table, &item,
                     &(dyna_put_opts_t){.if_not_exists = !cli_flag(cli, "replace")});
}

static dyna_code_t run(cli_t *cli) {
    dyna_code_t code = put(cli);
    bool taken = code == DYNA_E_CONDITION_FAILED || code == DYNA_E_VERSION_CONFLICT;
    if (!taken || cli_flag(cli, "replace")) return code;
    return dyna_fail(code, "an item with that key exists; add --replace to replace it");
}

const cli_command_t cli_put_command = {
    .name = "put",
    .summary = "Store one item.",
    .usage = "put --schema FILE ENTITY [FIELD=VALUE...] [--json JSON]\n"
             "put --table NAME [ATTRIBUTE=VALUE...] [--json JSON | --item JSON]",
    .description =
        "Stores a new item. An entity gets its keys, discriminator and defaults from the schema. A list, "
        "set, map or "
        "document is written as JSON, binary data as base64, and a timestamp as 2026-10-31T12:00:00Z.\n"
        "Without an entity, NAME=VALUE stores a string unless a key needs another type, and NAME:=JSON "
        "stores any "
        "other value.",
    .examples = "dynaloop put --schema shop.yaml Cart CustomerId=bob Items=2\n"
                "dynaloop put --table Shop 'pk=NOTE#1' sk=NOTE Text=hello Stars:=5 --replace",
    .options = {cli_target_options, options, cli_dry_run_options},
    .takes_arguments = true,
    .run = run,
};
