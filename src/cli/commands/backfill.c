/* dynaloop backfill: writes the index keys and discriminators that stored items lack, for all entities in one
 * scan. */
#include "loop/ops/query/backfill.h"

#include "cli/frame/printer.h"
#include "cli/frame/scan.h"
#include "cli/frame/state.h"
#include "cli/frame/text.h"
#include "cli/model/entities.h"
#include "cli/model/write.h"
#include "cli/program.h"
#include "codec/admin/admin.h"

enum { MAX_NAMED = 20 };

static const cli_option_t options[] = {
    {.name = "concurrency",
     .value = "N",
     .help = "Writes at once. The default is 32.",
     .least = 1,
     .most = 128},
    {0},
};

typedef struct {
    cli_t *cli;
    cli_target_t *target;
    dyna_repair_scope_t scope;
    cli_printer_t printer; /* of a dry run */
    uint64_t repaired, left;
} backfill_t;

/* An index whose keys need the user's C is named and left alone. */
static dyna_repair_entity_t scope_of(const backfill_t *backfill, const gen_entity_tables_t *tables) {
    const gen_entity_t *declared = tables->declared;
    dyna_repair_entity_t entity = {.entity = &tables->entity,
                                   .skipped = backfill->target->entity && backfill->target->entity != tables};
    for (size_t i = 0; i < declared->index_count && !entity.skipped; i++) {
        const gen_field_t *field = cli_underivable_input(&declared->indexes[i]);
        if (!field) continue;
        entity.skipped_indexes |= UINT32_C(1) << i;
        cli_say(backfill->cli,
                "%s, index %s: left alone, as its key needs your %s; call the entity's _backfill from your "
                "program",
                tables->entity.record->name, tables->entity.indexes[i].name, cli_own_code_of_field(field));
    }
    return entity;
}

static dyna_code_t start(const dyna_parallel_scan_opts_t *scan, dyna_sink_t sink, void *ctx) {
    const backfill_t *backfill = ctx;
    cli_t *cli = backfill->cli;
    dyna_table_t table =
        dyna_entity_table(cli->client, backfill->scope.entities[0].entity, backfill->target->name);
    dyna_backfill_opts_t opts = {.token = scan->token,
                                 .max_capacity = scan->max_capacity,
                                 .segments = scan->segments,
                                 .concurrency = (uint32_t)cli_number(cli, "concurrency", 0),
                                 .dry_run = cli_flag(cli, "dry-run"),
                                 .call = scan->call};
    return dyna_backfill_scope(&table, backfill->scope, &opts, sink);
}

static void name_left(const backfill_t *backfill, const dyna_unfit_t *unfit) {
    const dyna_table_description_t *table = backfill->target->description;
    dyna_arena_t *arena = backfill->cli->arena;
    const char *partition = cli_value_text(dyna_item_get(&unfit->item, table->partition.name), arena).ptr;
    const char *sort =
        table->sort.name
            ? cli_format(arena, " %s=%s", table->sort.name,
                         cli_value_text(dyna_item_get(&unfit->item, table->sort.name), arena).ptr)
            : "";
    cli_say(backfill->cli, "%s=%s%s is left as it is: %s", table->partition.name, partition, sort,
            unfit->message);
}

static dyna_code_t on_page(const dyna_page_t *page, dyna_flow_t *flow, void *ctx) {
    backfill_t *backfill = ctx;
    *flow = DYNA_CONTINUE;
    backfill->repaired += page->count;
    for (size_t i = 0; i < page->unfit_count; i++)
        if (++backfill->left <= MAX_NAMED) name_left(backfill, &page->unfit[i]);
    for (size_t i = 0; cli_flag(backfill->cli, "dry-run") && i < page->count; i++)
        DYNA_TRY(cli_print_item(&backfill->printer, &page->items[i]));
    return DYNA_OK;
}

static dyna_code_t save(dyna_item_t *state, dyna_arena_t *arena, void *ctx) {
    const backfill_t *backfill = ctx;
    cli_set(state, arena, "repaired", dyna_value_uint(backfill->repaired));
    cli_set(state, arena, "left", dyna_value_uint(backfill->left));
    return DYNA_OK;
}

static dyna_code_t restore(const dyna_item_t *state, void *ctx) {
    backfill_t *backfill = ctx;
    dyna_item_get_uint(state, "repaired", &backfill->repaired);
    dyna_item_get_uint(state, "left", &backfill->left);
    return DYNA_OK;
}

static dyna_code_t backfill_table(cli_t *cli, cli_target_t *target) {
    dyna_table_spec_t layout;
    DYNA_TRY(cli_describe(cli, target));
    DYNA_TRY(dyna_layout_of(target->spec, cli->arena, &layout));
    DYNA_TRY(dyna_check_table_keys(&layout, target->description));
    dyna_repair_entity_t *entities = CLI_NEW(cli->arena, dyna_repair_entity_t, target->entity_count);
    backfill_t backfill = {.cli = cli, .target = target, .scope = {entities, target->entity_count, true}};
    for (size_t i = 0; i < target->entity_count; i++) entities[i] = scope_of(&backfill, target->entities[i]);
    cli_scan_t scan = {.table = target->description,
                       .start = start,
                       .on_page = on_page,
                       .ctx = &backfill,
                       .state_path = cli_state_path(cli, target->name),
                       .job = target->entity ? target->entity->entity.record->name : NULL,
                       .save = save,
                       .restore = restore};
    cli_printer_open(&backfill.printer, cli);
    DYNA_TRY(cli_printer_close(&backfill.printer, cli_scan(cli, &scan)));
    cli_say(cli, "%s: of %s items, %s %s%s", target->name, cli_count_text(scan.scanned).text,
            cli_count_text(backfill.repaired).text, cli_flag(cli, "dry-run") ? "would be updated" : "updated",
            backfill.left
                ? cli_format(cli->arena, ", and %s left as they are", cli_count_text(backfill.left).text)
                : "");
    cli->has_findings |= backfill.left > 0;
    return DYNA_OK;
}

static dyna_code_t run(cli_t *cli) {
    if (!cli_flag(cli, "schema")) return CLI_MISUSE("give --schema");
    if (cli->argument_count > 1) return CLI_MISUSE("name at most one entity");
    cli_target_t *targets = CLI_NEW(cli->arena, cli_target_t, 1);
    size_t count = 1;
    DYNA_TRY(cli->argument_count ? cli_find_target_of(cli, cli->arguments[0], targets)
                                 : cli_find_targets(cli, &targets, &count));
    if (count > 1 && cli_flag(cli, "state")) return CLI_MISUSE("--state is for one table; give --table");
    for (size_t i = 0; i < count; i++) DYNA_TRY(backfill_table(cli, &targets[i]));
    return DYNA_OK;
}

const cli_command_t cli_backfill_command = {
    .name = "backfill",
    .summary = "Write the index keys and discriminators that items lack.",
    .usage = "backfill --schema FILE [ENTITY]",
    .description = "Scans the schema's tables consistently, and updates each item whose index keys or "
                   "discriminator are missing or stale, whether or not the index exists yet. "
                   "An update touches nothing else, and applies only if the item's inputs are still as they "
                   "were read, so your service can keep running. "
                   "--max-capacity limits reads and writes each.\n"
                   "--dry-run prints the key and the new attributes of each item, with null for one that "
                   "would be removed. "
                   "After an interrupt or a kill, the same command line goes on. The exit status is 1 if "
                   "items had to be left as they are.",
    .examples = "dynaloop backfill --schema shop.yaml --dry-run\n"
                "dynaloop backfill --schema shop.yaml Order --max-capacity 500",
    .options = {cli_target_options, options, cli_scan_options, cli_dry_run_options, cli_output_options,
                cli_resume_options},
    .takes_arguments = true,
    .run = run,
};
