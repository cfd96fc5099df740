/* Finds the command that a command line names, runs it, and turns its outcome into an exit status. */
#include "cli/program.h"

#include "cli/frame/help.h"
#include "cli/frame/text.h"

#include <errno.h>
#include <signal.h>

#define ADDRESS_OF(name) &cli_##name##_command,
static const cli_command_t *const commands[] = {CLI_COMMANDS(ADDRESS_OF) NULL};

static dyna_code_t find_command(cli_t *cli, const char *name) {
    cli_suggestion_t suggestion = {.typed = dyna_s(name)};
    for (const cli_command_t *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) cli->command = *command;
        cli_suggest(&suggestion, (*command)->name);
    }
    return cli->command ? DYNA_OK : cli_refuse_name(&suggestion, "there is no command");
}

static dyna_code_t help(cli_t *cli) {
    if (cli->argument_count && strcmp(cli->arguments[0], "man") == 0) {
        cli_print_manual(commands);
        return DYNA_OK;
    }
    if (cli->argument_count) DYNA_TRY(find_command(cli, cli->arguments[0]));
    if (cli->command)
        cli_print_command_help(cli->command);
    else
        cli_print_overview(commands);
    return DYNA_OK;
}

/* As in the AWS CLI, the options of the connection may stand before the command. */
static dyna_code_t run(cli_t *cli, char **words) {
    DYNA_TRY(cli_read_options(cli, &words));
    const char *name = *words ? *words++ : NULL;
    bool helps = name && strcmp(name, "help") == 0;
    if (name && !helps) DYNA_TRY(find_command(cli, name));
    DYNA_TRY(cli_read_command_line(cli, words));
    if (cli_flag(cli, "version")) {
        (void)puts("dynaloop " DYNA_VERSION);
        return DYNA_OK;
    }
    if (cli_flag(cli, "help") && !helps) cli->argument_count = 0;
    if (helps || cli_flag(cli, "help")) return help(cli);
    if (!name) return CLI_MISUSE("no command is named");
    if (cli->argument_count && !cli->command->takes_arguments)
        return CLI_MISUSE("%s takes options only, not '%s'", name, cli->arguments[0]);
    return cli->command->run(cli);
}

static int status_of(dyna_code_t code) {
    switch (code) {
    case DYNA_OK: return 0;
    case DYNA_E_NOT_FOUND:
    case DYNA_E_WRONG_ENTITY:
    case DYNA_E_VERSION_CONFLICT:
    case DYNA_E_CONDITION_FAILED:
    case DYNA_E_TABLE_DRIFT: return CLI_EXIT_NO;
    case DYNA_E_MISUSE:
    case DYNA_E_INVALID_ARGUMENT:
    case DYNA_E_KEY_FORMAT: return CLI_EXIT_USAGE;
    case DYNA_E_CANCELLED: return CLI_EXIT_INTERRUPTED;
    default: return CLI_EXIT_FAILED;
    }
}

static void report(cli_t *cli, dyna_code_t code) {
    const char *message = dyna_last_error()->message;
    if (code != DYNA_E_MISUSE)
        cli_say(cli, "%s", code == DYNA_E_CANCELLED ? "interrupted" : message);
    else if (cli->command)
        cli_say(cli, "%s (see dynaloop %s --help)", message, cli->command->name);
    else
        cli_say(cli, "%s (see dynaloop --help)", message);
}

int cli_main(int argc, char **argv) {
    cli_t cli;
    cli_open(&cli, (size_t)argc);
    /* A reader that has had enough, such as head, ends the program in the usual, silent way. */
    (void)signal(SIGPIPE, SIG_DFL);
    dyna_code_t code = run(&cli, argv + (argc > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == DYNA_OK)
        code = CLI_FAIL("cannot write the output: %s", strerror(errno));
    if (code != DYNA_OK) report(&cli, code);
    int status = code == DYNA_OK && cli.has_findings ? CLI_EXIT_NO : status_of(code);
    cli_close(&cli);
    return status;
}
