/* The help texts and the manual page, which are all made from the commands' own descriptions. */
#pragma once

#include "cli/frame/cli.h"

/* `commands` ends with NULL. Each prints to stdout. */
void cli_print_overview(const cli_command_t *const *commands);
void cli_print_command_help(const cli_command_t *command);
void cli_print_manual(const cli_command_t *const *commands);
