/* Reads files into a sample, and settles the keys and indexes of their table. */
#include "cli/files/sampling.h"

#include "cli/files/layout.h"
#include "cli/files/stored.h"
#include "core/ascii.h"

#include <inttypes.h>

const cli_option_t cli_sampling_options[] = {
    {.name = "key", .value = "PK[,SK]", .help = "The key attributes, for files that do not tell them."},
    {0},
};

static void take_type(const dyna_item_t *item, dyna_key_attribute_t *key) {
    const dyna_value_t *value = key->name ? dyna_item_get(item, key->name) : NULL;
    if (!key->type && value && value->kind <= DYNA_VALUE_B) key->type = value->kind;
}

static dyna_code_t settle_keys(cli_t *cli, const cli_source_t *source, const dyna_item_t *first,
                               dyna_table_spec_t *table) {
    dyna_str_t given = dyna_s(cli_text(cli, "key"));
    *table = source->layout;
    if (given.ptr) {
        table->partition =
            (dyna_key_attribute_t){.name = cli_copy(cli->arena, dyna_ascii_split(&given, ','))};
        table->sort = (dyna_key_attribute_t){.name = given.ptr};
    }
    if (!table->partition.name) {
        cli_layout_guess_keys(first, cli->arena, table);
        if (!table->partition.name) return CLI_MISUSE("the files do not tell the table's keys; give --key");
        cli_say(cli, "taking %s%s%s for the key; if that is wrong, give --key", table->partition.name,
                table->sort.name ? "," : "", table->sort.name ? table->sort.name : "");
    }
    take_type(first, &table->partition);
    take_type(first, &table->sort);
    return DYNA_OK;
}

static dyna_code_t offer(cli_source_t *source, dyna_json_parser_t *parser, const cli_record_t *record,
                         dyna_arena_t *arena, cli_sample_t *sample) {
    cli_record_kind_t kind;
    dyna_item_t item;
    dyna_str_t json;
    DYNA_TRY(cli_read_stored(parser, record->json, arena, &kind, &item));
    if (kind == CLI_RECORD_PLAIN) return CLI_REFUSE("it is not an item in DynamoDB JSON");
    if (kind == CLI_RECORD_DELETE) return DYNA_OK;
    DYNA_TRY(dyna_item_to_json(&item, arena, &json));
    if (!sample->table.partition.name) DYNA_TRY(settle_keys(source->cli, source, &item, &sample->table));
    DYNA_TRY(cli_check_storable(&item, &sample->table));
    cli_sample_add(sample, &item);
    return DYNA_OK;
}

static dyna_code_t offer_all(cli_source_t *source, dyna_json_parser_t *parser, cli_sample_t *sample) {
    for (;;) {
        cli_record_t record;
        DYNA_TRY(cli_source_next(source, &record));
        if (!record.path) return DYNA_OK;
        dyna_arena_t *arena = cli_need(dyna_arena_new());
        dyna_code_t code = offer(source, parser, &record, arena, sample);
        dyna_arena_free(arena);
        if (code == DYNA_E_MISUSE || code == DYNA_E_NO_MEMORY) return code;
        if (code != DYNA_OK)
            cli_say(source->cli, "%s:%" PRIu64 ": %s", record.path, record.line, dyna_last_error()->message);
        source->cli->has_findings |= code != DYNA_OK;
    }
}

dyna_code_t cli_sample_files(cli_t *cli, cli_sample_t *sample) {
    cli_source_t *source = CLI_NEW(cli->arena, cli_source_t, 1);
    dyna_json_parser_t *parser = cli_need(dyna_json_parser_new());
    source->table = cli_text(cli, "table");
    dyna_code_t code = cli_source_open(source, cli);
    if (code == DYNA_OK) code = offer_all(source, parser, sample);
    cli_source_close(source);
    dyna_json_parser_free(parser);
    DYNA_TRY(code);
    if (!sample->count) return CLI_REFUSE("the files hold no items to infer a schema from");
    if (source->table) sample->table.name = source->table;
    if (!source->layout.partition.name)
        cli_layout_guess_indexes(sample->items, sample->count, cli->arena, &sample->table);
    return DYNA_OK;
}
