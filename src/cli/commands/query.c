/* dynaloop query: prints the items of one partition. */
#include "cli/model/keys.h"
#include "cli/model/listing.h"
#include "cli/program.h"

static const cli_option_t options[] = {
    {.name = "descending", .help = "Start at the greatest sort key.", .alias = "no-scan-index-forward"},
    {.name = "consistent",
     .help = "See every acknowledged write; not on a global index.",
     .alias = "consistent-read"},
    {0},
};

static dyna_code_t list_pages(cli_listing_t *listing, dyna_page_future_t future) {
    dyna_code_t code = DYNA_OK;
    for (const dyna_page_t *page; !code && !cli_listing_full(listing) && (page = dyna_page_next(future));)
        code = page->error ? cli_take_error(page->error) : cli_list(listing, page->items, page->count);
    dyna_page_future_free(future);
    return code;
}

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    dyna_table_t table;
    cli_key_condition_t key;
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    DYNA_TRY(cli_open_table(cli, &target, &table));
    DYNA_TRY(cli_key_condition(cli, &target, terms, &key));
    dyna_query_opts_t opts = {
        .index = key.index,
        .sk = key.sort,
        .descending = cli_flag(cli, "descending"),
        .consistent = cli_flag(cli, "consistent"),
        .page_size = cli_page_size(cli),
    };
    DYNA_TRY(cli_filter(terms, cli->arena, &opts.filter));
    if (key.empty) return DYNA_OK;
    cli_listing_t listing;
    cli_listing_open(&listing, cli, &target, table);
    return cli_printer_close(&listing.printer,
                             list_pages(&listing, dyna_query_future(table, key.partition, &opts)));
}

const cli_command_t cli_query_command = {
    .name = "query",
    .summary = "Print the items of one partition.",
    .usage = "query --schema FILE ENTITY TERM...\n"
             "query --table NAME TERM...",
    .description =
        "Reads one partition in the order of its sort key. A term is a field or attribute, one of = != < <= "
        "> >= "
        "and ^= (begins with), and a value. The terms must give the partition key. Those that the sort key "
        "can "
        "serve narrow what is read, and the rest filter it.\n"
        "With an entity, an index is chosen if the terms give its partition key and not the table's.",
    .examples = "dynaloop query --schema shop.yaml Order CustomerId=alice 'Number>=10' 'Total>100'\n"
                "dynaloop query --schema shop.yaml Order Status=Placed --descending --limit 5\n"
                "dynaloop query --table Shop 'pk=CUSTOMER#alice' 'sk^=ORDER#'",
    .options = {cli_target_options, cli_index_options, options, cli_limit_options, cli_output_options},
    .takes_arguments = true,
    .run = run,
};
