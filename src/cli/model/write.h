/* One put or delete of a command: sent, or under --dry-run printed. */
#pragma once

#include "cli/frame/cli.h"

/* --dry-run */
extern const cli_option_t cli_dry_run_options[];

/* The arguments are those of dyna_write_start. */
dyna_code_t cli_write(cli_t *cli, dyna_write_kind_t kind, dyna_table_t table, const void *subject,
                      const void *opts);
