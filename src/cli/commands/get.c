/* dynaloop get: prints one item. */
#include "cli/model/entities.h"
#include "cli/model/keys.h"
#include "cli/model/listing.h"
#include "cli/program.h"

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    dyna_table_t table;
    dyna_item_key_t key;
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    DYNA_TRY(cli_open_table(cli, &target, &table));
    DYNA_TRY(cli_item_key(cli, &target, terms, &key));

    dyna_item_future_t future = dyna_get_future(table, key, &(dyna_get_opts_t){.consistent = true});
    const dyna_item_result_t *result = dyna_item_await(future);
    const dyna_item_t *item = result->item;
    DYNA_TRY(cli_finish(future.base, result, cli->arena));
    if (!item) return dyna_fail(DYNA_E_NOT_FOUND, "there is no such item");
    const gen_entity_tables_t *found = cli_identify(&target, item);
    if (target.entity && found != target.entity)
        return dyna_fail(DYNA_E_WRONG_ENTITY, "that key holds an item of %s",
                         found ? found->entity.record->name : "no entity of the schema");
    cli_listing_t listing;
    cli_listing_open(&listing, cli, &target, table);
    return cli_printer_close(&listing.printer, cli_list(&listing, item, 1));
}

const cli_command_t cli_get_command = {
    .name = "get",
    .summary = "Print one item.",
    .usage = "get --schema FILE ENTITY FIELD=VALUE...\n"
             "get --table NAME ATTRIBUTE=VALUE...",
    .description =
        "Reads one item consistently, by the fields of its key or by its key attributes as they are "
        "stored. The exit status is 1 if there is none.",
    .examples = "dynaloop get --schema shop.yaml Order CustomerId=alice Number=1\n"
                "dynaloop get --table Shop 'pk=CUSTOMER#alice' sk=CART --output dynamodb",
    .options = {cli_target_options, cli_output_options},
    .takes_arguments = true,
    .run = run,
};
