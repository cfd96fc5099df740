/* dynaloop check: compares tables, and every item in them, with a schema. */
#include "cli/check/report.h"
#include "cli/frame/scan.h"
#include "cli/frame/state.h"
#include "cli/program.h"

static const cli_option_t options[] = {
    {.name = "output",
     .value = "text|json",
     .help = "A report to read, which is the default, or a line of JSON for each table."},
    {0},
};

static dyna_code_t on_page(const dyna_page_t *page, dyna_flow_t *flow, void *ctx) {
    (void)flow;
    cli_tally_add(ctx, page->items, page->count);
    return DYNA_OK;
}

static dyna_code_t save(dyna_item_t *state, dyna_arena_t *arena, void *ctx) {
    cli_tally_save(ctx, arena, state);
    return DYNA_OK;
}

static dyna_code_t restore(const dyna_item_t *state, void *ctx) { return cli_tally_restore(ctx, state); }

static dyna_code_t check(cli_t *cli, const cli_target_t *target, cli_tally_t *tally) {
    cli_report_t report = {.cli = cli, .tally = tally};
    DYNA_TRY(cli_find_drift(cli, target, DYNA_VIEW_NONE, &report.drift, &report.drift_count));
    cli_scan_t scan = {.table = target->description,
                       .on_page = on_page,
                       .ctx = tally,
                       .state_path = cli_state_path(cli, target->name),
                       .drops_stale_state = !cli_flag(cli, "state"),
                       .save = save,
                       .restore = restore};
    DYNA_TRY(cli_scan(cli, &scan));
    cli_tally_finish(tally);
    cli->has_findings |= tally->faulty_items || report.drift_count;
    if (cli_chose(cli, "output", "json")) return cli_print_report_json(&report, cli->arena);
    cli_print_report(&report, cli->arena);
    return DYNA_OK;
}

static dyna_code_t run(cli_t *cli) {
    if (!cli_flag(cli, "schema")) return CLI_MISUSE("give --schema");
    cli_target_t *targets = NULL;
    size_t count = 0;
    DYNA_TRY(cli_find_targets(cli, &targets, &count));
    if (cli_flag(cli, "state") && count > 1)
        return CLI_MISUSE("--state is for one table, and the schema has several; give --table");
    for (size_t i = 0; i < count; i++) DYNA_TRY(cli_describe(cli, &targets[i]));
    for (size_t i = 0; i < count; i++) {
        if (i && !cli_chose(cli, "output", "json")) putchar('\n');
        cli_tally_t *tally = cli_tally_new(&targets[i], cli->arena);
        dyna_code_t code = check(cli, &targets[i], tally);
        cli_tally_free(tally);
        DYNA_TRY(code);
    }
    return DYNA_OK;
}

const cli_command_t cli_check_command = {
    .name = "check",
    .summary = "Compare a table and all its items with a schema.",
    .usage = "check --schema FILE [--table NAME]",
    .description = "Reads every item of the schema's tables, and changes nothing. It counts, with sample "
                   "keys: items of no "
                   "entity, items that do not fit theirs or lack its discriminator, values in a spelling "
                   "that conditions would "
                   "miss, and index keys that are missing or stale. It also says where the table's indexes "
                   "and time to live "
                   "differ from the schema, and shows the largest items and partitions. The exit status is 1 "
                   "if there are findings.\n"
                   "After an interrupt or a kill, the same command line goes on, unless the schema has "
                   "changed or a day has passed.",
    .examples = "dynaloop check --schema shop.yaml\n"
                "dynaloop check --schema shop.yaml --table Shop-prod --max-capacity 200",
    .options = {cli_target_options, options, cli_scan_options, cli_resume_options},
    .run = run,
};
