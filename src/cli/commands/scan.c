/* dynaloop scan: prints the items of a whole table or index. */
#include "cli/frame/scan.h"

#include "cli/model/keys.h"
#include "cli/model/listing.h"
#include "cli/program.h"

static const cli_option_t options[] = {
    {.name = "state",
     .value = "FILE",
     .help = "Keep the position in this file, so that the same command line goes on after an interrupt or a "
             "kill."},
    {0},
};

static dyna_code_t on_page(const dyna_page_t *page, dyna_flow_t *flow, void *ctx) {
    cli_listing_t *listing = ctx;
    DYNA_TRY(cli_list(listing, page->items, page->count));
    if (cli_listing_full(listing)) *flow = DYNA_STOP;
    return DYNA_OK;
}

/* The position must not get ahead of what has been written out. */
static dyna_code_t flush(dyna_item_t *state, dyna_arena_t *arena, void *ctx) {
    (void)state;
    (void)arena;
    return cli_printer_flush(&((cli_listing_t *)ctx)->printer);
}

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    dyna_table_t table;
    cli_listing_t listing;
    cli_scan_t scan = {
        .on_page = on_page, .ctx = &listing, .state_path = cli_text(cli, "state"), .save = flush};
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    DYNA_TRY(cli_filter(terms, cli->arena, &scan.opts.filter));
    DYNA_TRY(cli_open_table(cli, &target, &table));
    DYNA_TRY(cli_describe(cli, &target));
    DYNA_TRY(cli_find_index(cli, &target, &scan.opts.index));
    scan.table = target.description;
    scan.job = "";
    for (size_t i = 0; i < cli->argument_count; i++)
        scan.job = cli_format(cli->arena, "%s %s", scan.job, cli->arguments[i]);
    scan.opts.page_size = cli_page_size(cli);
    if (cli_flag(cli, "limit")) scan.opts.segments = 1;
    cli_listing_open(&listing, cli, &target, table);
    return cli_printer_close(&listing.printer, cli_scan(cli, &scan));
}

const cli_command_t cli_scan_command = {
    .name = "scan",
    .summary = "Print the items of a whole table.",
    .usage = "scan --schema FILE [ENTITY] [TERM...]\n"
             "scan --table NAME [TERM...]",
    .description =
        "Reads a whole table or index in parallel, and prints its items in no order. An entity, and terms "
        "as for query, select among them; the whole table is read and paid for all the same.",
    .examples = "dynaloop scan --table Shop --limit 20\n"
                "dynaloop scan --schema shop.yaml Order Paid=false --max-capacity 100 > unpaid.jsonl",
    .options = {cli_target_options, cli_index_options, cli_limit_options, cli_output_options,
                cli_scan_options, options},
    .takes_arguments = true,
    .run = run,
};
