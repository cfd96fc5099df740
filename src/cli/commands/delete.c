/* dynaloop delete: deletes one item. */
#include "cli/model/keys.h"
#include "cli/model/write.h"
#include "cli/program.h"

static dyna_code_t delete_item(cli_t *cli, cli_target_t *target, cli_terms_t terms) {
    dyna_table_t table;
    dyna_delete_opts_t opts = {.if_exists = true};
    DYNA_TRY(cli_open_table(cli, target, &table));
    if (!target->entity) {
        dyna_item_key_t key;
        DYNA_TRY(cli_item_key(cli, target, terms, &key));
        return cli_write(cli, DYNA_WRITE_DELETE, table, &key, &opts);
    }
    const dyna_entity_t *entity = &target->entity->entity;
    void *key = NULL;
    DYNA_TRY(cli_typed_key(cli, target, terms, &key));
    opts.ignore_version = entity->version;
    opts.include_expired = entity->ttl;
    return cli_write(cli, DYNA_WRITE_DELETE, dyna_entity_table(cli->client, entity, target->name), key,
                     &opts);
}

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    dyna_code_t code = delete_item(cli, &target, terms);
    return code == DYNA_E_NOT_FOUND ? dyna_fail(code, "there is no such item") : code;
}

const cli_command_t cli_delete_command = {
    .name = "delete",
    .summary = "Delete one item.",
    .usage = "delete --schema FILE ENTITY FIELD=VALUE...\n"
             "delete --table NAME ATTRIBUTE=VALUE...",
    .description =
        "Deletes the item that get would print, whatever its version. The exit status is 1 if there is "
        "none, or if the key holds another entity.",
    .examples = "dynaloop delete --schema shop.yaml Order CustomerId=alice Number=1\n"
                "dynaloop delete --table Shop 'pk=CUSTOMER#alice' sk=CART --dry-run",
    .options = {cli_target_options, cli_dry_run_options},
    .takes_arguments = true,
    .run = run,
};
