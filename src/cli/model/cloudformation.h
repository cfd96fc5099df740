/* A schema's tables as a CloudFormation template, and the IAM policy that a program needs to use them. Both
 * print indented JSON to stdout, and send nothing. */
#pragma once

#include "cli/model/target.h"

dyna_code_t cli_print_cloudformation(cli_t *cli, const cli_target_t *targets, size_t count,
                                     const dyna_create_table_opts_t *opts);

/* A NULL `region` or `account` is any. */
dyna_code_t cli_print_policy(cli_t *cli, const cli_target_t *targets, size_t count,
                             const dyna_create_table_opts_t *opts, const char *region, const char *account);
