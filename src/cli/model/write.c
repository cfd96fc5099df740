/* Sends or prints a single write. */
#include "cli/model/write.h"

#include "cli/frame/text.h"

const cli_option_t cli_dry_run_options[] = {
    {.name = "dry-run", .help = "Show what would be written, and change nothing."},
    {0},
};

dyna_code_t cli_write(cli_t *cli, dyna_write_kind_t kind, dyna_table_t table, const void *subject,
                      const void *opts) {
    if (!cli_flag(cli, "dry-run")) {
        dyna_future_t *future = dyna_write_start_future(kind, &table, subject, opts);
        return cli_finish(future, dyna_future_await(future), NULL);
    }
    dyna_str_t request;
    DYNA_TRY(dyna_write_json(kind, &table, subject, opts, cli->arena, &request));
    cli_write_line(stdout, request);
    return DYNA_OK;
}
