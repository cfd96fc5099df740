/* dynaloop create-table: brings tables to their schema, or prints them for other tools. */
#include "cli/frame/text.h"
#include "cli/model/cloudformation.h"
#include "cli/model/write.h"
#include "cli/program.h"
#include "core/ascii.h"

static const cli_option_t options[] = {
    {.name = "stream", .help = "Give the table a stream of new and old images, if it has none."},
    {.name = "deletion-protection",
     .help = "Protect a new table from being deleted.",
     .alias = "deletion-protection-enabled"},
    {.name = "enable-ttl",
     .help = "Turn on time to live for a table that exists, which starts deleting its expired items."},
    {.name = "output",
     .value = "cloudformation|policy",
     .help = "Change nothing, and print a CloudFormation template with the tables and their IAM policy, or "
             "that policy alone."},
    {.name = "account",
     .value = "ID",
     .help = "The AWS account in that policy; --region gives its region. The default of each is any."},
    {0},
};

static bool is_vector_index(const cli_target_t *target, const char *index) {
    for (size_t i = 0; i < target->entity_count; i++) {
        const dyna_entity_t *entity = &target->entities[i]->entity;
        for (uint32_t k = 0; k < entity->vector_index_count; k++)
            if (gen_same(entity->vector_indexes[k].name, index)) return true;
    }
    return false;
}

static bool can_be_added(const cli_target_t *target, const dyna_drift_t *drift) {
    for (size_t i = 0; drift->kind == DYNA_DRIFT_INDEX_MISSING && i < target->entity_count; i++) {
        const dyna_entity_t *entity = &target->entities[i]->entity;
        for (uint32_t k = 0; k < entity->index_count; k++)
            if (gen_same(entity->indexes[k].name, drift->index)) return !entity->indexes[k].local;
    }
    return drift->kind == DYNA_DRIFT_INDEX_MISSING && is_vector_index(target, drift->index);
}

static dyna_code_t await_table(dyna_table_future_t future) {
    return cli_finish(future.base, dyna_table_await(future), NULL);
}

static dyna_code_t add_index(cli_t *cli, const cli_target_t *target, const char *index) {
    bool dry = cli_flag(cli, "dry-run");
    cli_say(cli, dry ? "%s: would add the index %s" : "%s: adding the index %s, which can take minutes",
            target->name, index);
    if (dry) return DYNA_OK;
    dyna_add_index_opts_t opts = {.index = index, .wait = true, .wait_timeout_ms = DYNA_NO_TIMEOUT};
    DYNA_TRY(await_table(dyna_add_index_future(cli->client, target->name, target->spec, &opts)));
    cli_say(cli, "%s: added %s%s", target->name, index,
            is_vector_index(target, index) ? "" : "; stored items that lack its keys need dynaloop backfill");
    return DYNA_OK;
}

static dyna_code_t add_stream(cli_t *cli, const cli_target_t *target) {
    bool dry = cli_flag(cli, "dry-run");
    if (!dry) {
        dyna_update_table_opts_t opts = {.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES};
        DYNA_TRY(await_table(dyna_update_table_future(cli->client, target->name, &opts)));
        DYNA_TRY(await_table(dyna_wait_table_future(cli->client, target->name, NULL, NULL)));
    }
    cli_say(cli, "%s: %s on the stream", target->name, dry ? "would turn" : "turned");
    return DYNA_OK;
}

static dyna_code_t mend(cli_t *cli, const cli_target_t *target, const dyna_drift_t *drift) {
    if (can_be_added(target, drift)) return add_index(cli, target, drift->index);
    /* A stream with another view stays, since replacing it would end its readers. */
    if (drift->kind == DYNA_DRIFT_STREAM && !target->description->stream) return add_stream(cli, target);
    bool ttl_off = drift->kind == DYNA_DRIFT_TTL_OFF;
    if (!ttl_off || !cli_flag(cli, "enable-ttl")) {
        cli->has_findings = true;
        cli_say(cli, "%s: %s%s", target->name, drift->description,
                ttl_off ? "; --enable-ttl turns it on, and expired items are then deleted" : "");
        return DYNA_OK;
    }
    bool dry = cli_flag(cli, "dry-run");
    dyna_create_table_opts_t opts = {.if_not_exists = true, .enable_ttl_if_found = true};
    if (!dry) DYNA_TRY(await_table(dyna_create_table_future(cli->client, target->name, target->spec, &opts)));
    cli_say(cli, "%s: %s on time to live", target->name, dry ? "would turn" : "turned");
    return DYNA_OK;
}

static dyna_code_t create(cli_t *cli, const cli_target_t *target, const dyna_create_table_opts_t *opts) {
    bool dry = cli_flag(cli, "dry-run");
    dyna_str_t request;
    DYNA_TRY(dry ? dyna_create_table_render(target->name, target->spec, opts, cli->arena, &request)
                 : await_table(dyna_create_table_future(cli->client, target->name, target->spec, opts)));
    cli_say(cli, "%s: %s", target->name, dry ? "would create the table" : "created");
    if (dry) cli_write_line(stdout, request);
    return DYNA_OK;
}

static dyna_code_t provide(cli_t *cli, cli_target_t *target, const dyna_create_table_opts_t *opts) {
    dyna_code_t code = cli_describe(cli, target);
    if (code == DYNA_E_RESOURCE_NOT_FOUND) return create(cli, target, opts);
    DYNA_TRY(code);
    const dyna_drift_t *drift = NULL;
    size_t count = 0;
    DYNA_TRY(cli_find_drift(cli, target, opts->stream, &drift, &count));
    if (!count) cli_say(cli, "%s: exists, and has all that the schema asks for", target->name);
    for (size_t i = 0; i < count; i++) DYNA_TRY(mend(cli, target, &drift[i]));
    return DYNA_OK;
}

static dyna_code_t run(cli_t *cli) {
    if (!cli_flag(cli, "schema")) return CLI_MISUSE("give --schema");
    const char *account = cli_text(cli, "account");
    uint64_t number = 0;
    if (account && (strlen(account) != 12 || !dyna_ascii_number(dyna_s(account), &number)))
        return CLI_MISUSE("--account takes twelve digits");
    cli_target_t *targets = NULL;
    size_t count = 0;
    DYNA_TRY(cli_find_targets(cli, &targets, &count));
    dyna_create_table_opts_t opts = {
        .if_not_exists = true,
        .wait = true,
        .stream = cli_flag(cli, "stream") ? DYNA_VIEW_NEW_AND_OLD_IMAGES : DYNA_VIEW_NONE,
        .deletion_protection = cli_flag(cli, "deletion-protection"),
    };
    if (cli_chose(cli, "output", "cloudformation"))
        return cli_print_cloudformation(cli, targets, count, &opts);
    if (cli_flag(cli, "output"))
        return cli_print_policy(cli, targets, count, &opts, cli_text(cli, "region"), account);
    for (size_t i = 0; i < count; i++) DYNA_TRY(provide(cli, &targets[i], &opts));
    return DYNA_OK;
}

const cli_command_t cli_create_table_command = {
    .name = "create-table",
    .summary = "Create a schema's tables or add their indexes, or print them as CloudFormation.",
    .usage = "create-table --schema FILE [--table NAME]",
    .description =
        "Creates each table of the schema, billed on demand, with its indexes and time to live, "
        "and waits until it is "
        "active. A table that exists gets the global and vector indexes that it lacks, and with --stream a "
        "stream. Any other difference is reported and "
        "left as it is, and the exit status is then 1.",
    .examples = "dynaloop create-table --schema shop.yaml --stream\n"
                "dynaloop create-table --schema shop.yaml --table Shop-staging --dry-run\n"
                "dynaloop create-table --schema shop.yaml --output cloudformation > shop.template.json",
    .options = {cli_target_options, options, cli_dry_run_options},
    .run = run,
};
