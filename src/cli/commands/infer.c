/* dynaloop infer: writes a schema for the items of a table, or of files. */
#include "cli/files/layout.h"
#include "cli/files/sampling.h"
#include "cli/frame/files.h"
#include "cli/frame/scan.h"
#include "cli/frame/text.h"
#include "cli/infer/sample.h"
#include "cli/model/target.h"
#include "cli/program.h"

#include <sys/stat.h>

enum { DEFAULT_SAMPLE = 10000, MAX_SAMPLE = 1000000, SEGMENTS = 32 };

static const cli_option_t options[] = {
    {.name = "table",
     .value = "NAME",
     .help = "The table to sample; or with files, the name to give it.",
     .alias = "table-name"},
    {.name = "out", .value = "FILE", .help = "Write the schema there, and not to stdout.", .alias = "o"},
    {.name = "replace", .help = "Replace that file if it exists."},
    {.name = "sample",
     .value = "N",
     .help = "Look at this many items. The default is 10,000.",
     .least = 1,
     .most = MAX_SAMPLE},
    {0},
};

static dyna_code_t on_page(const dyna_page_t *page, dyna_flow_t *flow, void *ctx) {
    cli_sample_t *sample = ctx;
    for (size_t i = 0; i < page->count; i++) cli_sample_add(sample, &page->items[i]);
    sample->is_partial = cli_sample_full(sample) && !page->last;
    if (sample->is_partial) *flow = DYNA_STOP;
    return DYNA_OK;
}

/* Small pages from many segments spread the sample over the table's partitions. */
static dyna_code_t sample_table(cli_t *cli, cli_sample_t *sample) {
    cli_target_t target = {.name = cli_text(cli, "table")};
    DYNA_TRY(cli_describe(cli, &target));
    const dyna_table_description_t *table = target.description;
    cli_layout_of_description(table, cli->arena, &sample->table);
    if (cli_describe_ttl(cli, target.name, &sample->table.ttl_attribute) != DYNA_OK)
        cli_say(cli, "the schema will name no time to live: %s", dyna_last_error()->message);
    cli_scan_t scan = {.table = table,
                       .on_page = on_page,
                       .ctx = sample,
                       .opts = {.segments = SEGMENTS, .page_size = (uint32_t)(sample->room / SEGMENTS + 1)}};
    return cli_scan(cli, &scan);
}

static dyna_code_t infer(cli_t *cli, cli_sample_t *sample) {
    const char *path = cli_text(cli, "out");
    struct stat found;
    if (path && !cli_flag(cli, "replace") && stat(path, &found) == 0 && S_ISREG(found.st_mode) &&
        found.st_size)
        return CLI_REFUSE("%s exists; add --replace to replace it", path);
    dyna_str_t yaml;
    DYNA_TRY(cli->argument_count ? cli_sample_files(cli, sample) : sample_table(cli, sample));
    DYNA_TRY(cli_infer(sample, cli->arena, &yaml));
    if (!path) return fputs(yaml.ptr, stdout) < 0 ? CLI_FAIL("cannot write the output") : DYNA_OK;
    DYNA_TRY(cli_write_file(path, yaml));
    cli_say(cli, "wrote %s from %s items; review it, and then run dynaloop check", path,
            cli_count_text(sample->count).text);
    return DYNA_OK;
}

static dyna_code_t run(cli_t *cli) {
    if (!cli_flag(cli, "table") && !cli->argument_count) return CLI_MISUSE("give --table, or name files");
    cli_sample_t sample;
    cli_sample_open(&sample, (size_t)cli_number(cli, "sample", DEFAULT_SAMPLE), cli->arena);
    dyna_code_t code = infer(cli, &sample);
    cli_sample_close(&sample);
    return code;
}

const cli_command_t cli_infer_command = {
    .name = "infer",
    .summary = "Write a schema that fits an existing table.",
    .usage = "infer --table NAME [-o FILE]\n"
             "infer PATH... [--key PK[,SK]] [-o FILE]",
    .description = "Samples a table, and writes a schema with its entities, key templates, indexes, "
                   "documents, optional fields, "
                   "timestamp spellings and time to live. Comments mark the guesses. No stored value is "
                   "copied into it, but "
                   "for discriminators and the literal text of keys.\n"
                   "A PATH is an export or a file of DynamoDB JSON, as for import. Where it does not tell "
                   "the keys and indexes, they are guessed from names such as PK, SK and GSI1PK.",
    .examples = "dynaloop infer --table Shop -o shop.yaml\n"
                "dynaloop infer model.json -o shop.yaml\n"
                "dynaloop infer --table Shop --sample 100000 --max-capacity 200 --profile production",
    .options = {options, cli_sampling_options, cli_source_options, cli_scan_options},
    .takes_arguments = true,
    .run = run,
};
