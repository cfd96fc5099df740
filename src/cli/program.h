/* The program dynaloop, and its commands. */
#pragma once

#include "cli/frame/cli.h"

/* Runs one command line, and returns the exit status. */
int cli_main(int argc, char **argv);

/* Every command, in the order of --help. Each is the `const cli_command_t cli_NAME_command` of a file in
 * commands/. */
#define CLI_COMMANDS(X)                                                                                      \
    X(infer)                                                                                                 \
    X(check)                                                                                                 \
    X(get)                                                                                                   \
    X(query)                                                                                                 \
    X(scan)                                                                                                  \
    X(put)                                                                                                   \
    X(delete)                                                                                                \
    X(tail)                                                                                                  \
    X(export)                                                                                                \
    X(import)                                                                                                \
    X(backfill)                                                                                              \
    X(create_table)

#define CLI_DECLARE_COMMAND(name) extern const cli_command_t cli_##name##_command;
CLI_COMMANDS(CLI_DECLARE_COMMAND)
#undef CLI_DECLARE_COMMAND
