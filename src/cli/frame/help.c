/* Prints --help, and the manual page in roff. */
#include "cli/frame/help.h"

#include "core/ascii.h"

enum { WIDTH = 100, HELP_COLUMN = 30 };

static const char purpose[] = "look at, check and move the items of DynamoDB tables";
static const char statuses[] =
    "0 on success; 1 if the answer is no, as after findings, without such an item, or when a write was "
    "stopped by what is stored; 2 for a wrong command line or schema; 3 if the service, the network or a "
    "file "
    "failed; 130 after an interrupt.";

/* Goes on from `column`, and starts further lines there. */
static void print_wrapped(dyna_str_t text, size_t column) {
    for (size_t at = column; text.ptr;) {
        dyna_str_t word = dyna_ascii_split(&text, ' ');
        if (at > column && at + 1 + word.len > WIDTH) {
            printf("\n%*s", (int)column, "");
            at = column;
        }
        at += (size_t)printf("%s%.*s", at > column ? " " : "", (int)word.len, word.ptr);
    }
    putchar('\n');
}

static void print_lines(const char *text, const char *before) {
    for (dyna_str_t rest = dyna_s(text); rest.len;) {
        dyna_str_t line = dyna_ascii_split(&rest, '\n');
        printf("%s%.*s\n", before, (int)line.len, line.ptr);
    }
}

/* As in "-o, --out FILE". */
static const char *spell_option(const cli_option_t *option, char text[static WIDTH]) {
    bool letter = option->alias && !option->alias[1];
    (void)snprintf(text, WIDTH, "%s%s%s--%s%s%s", letter ? "-" : "", letter ? option->alias : "",
                   letter ? ", " : "", option->name, option->value ? " " : "",
                   option->value ? option->value : "");
    return text;
}

static void print_options(const cli_option_t *option) {
    for (char text[WIDTH]; option && option->name; option++) {
        int len = printf("  %s", spell_option(option, text));
        if (len >= HELP_COLUMN - 1) putchar('\n');
        printf("%*s", HELP_COLUMN - (len >= HELP_COLUMN - 1 ? 0 : len), "");
        print_wrapped(dyna_s(option->help), HELP_COLUMN);
    }
}

void cli_print_overview(const cli_command_t *const *commands) {
    printf("dynaloop: %s.\n\nUsage: dynaloop COMMAND [OPTION...]\n\nCommands:\n", purpose);
    for (; *commands; commands++) printf("  %-14s%s\n", (*commands)->name, (*commands)->summary);
    printf("\nOptions of every command:\n");
    print_options(cli_common_options);
    printf("\nExamples:\n"
           "  dynaloop infer --table Shop -o shop.yaml\n"
           "  dynaloop get --schema shop.yaml Order CustomerId=alice Number=1\n"
           "  dynaloop query --help\n\nExit status:\n  ");
    print_wrapped(dyna_s(statuses), 2);
}

void cli_print_command_help(const cli_command_t *command) {
    printf("Usage:\n");
    print_lines(command->usage, "  dynaloop ");
    for (dyna_str_t rest = dyna_s(command->description); rest.len;) {
        putchar('\n');
        print_wrapped(dyna_ascii_split(&rest, '\n'), 0);
    }
    printf("\nOptions:\n");
    for (size_t i = 0; i < DYNA_COUNT(command->options); i++) print_options(command->options[i]);
    print_options(cli_common_options);
    printf("\nExamples:\n");
    print_lines(command->examples, "  ");
}

/* Each line of `text`, after the roff in `before`. */
static void print_roff(const char *before, const char *text) {
    for (dyna_str_t rest = dyna_s(text); rest.len;) {
        dyna_str_t line = dyna_ascii_split(&rest, '\n');
        printf("%s\\&", before);
        for (size_t i = 0; i < line.len; i++) {
            static const char special[] = "\\-'^~";
            static const char *const spelled[] = {"\\e", "\\-", "\\(aq", "\\(ha", "\\(ti"};
            const char *found = strchr(special, line.ptr[i]);
            if (found)
                printf("%s", spelled[found - special]);
            else
                putchar(line.ptr[i]);
        }
        putchar('\n');
    }
}

static void print_roff_options(const cli_option_t *option) {
    for (char text[WIDTH]; option && option->name; option++) {
        print_roff(".TP\n.B\n", spell_option(option, text));
        print_roff("", option->help);
    }
}

void cli_print_manual(const cli_command_t *const *commands) {
    printf(".TH DYNALOOP 1 \"\" \"dynaloop " DYNA_VERSION "\"\n.SH NAME\ndynaloop \\- %s\n"
           ".SH SYNOPSIS\n.B dynaloop\n.I command\n.RI [ option ...]\n"
           ".SH OPTIONS\nCredentials and defaults come from the same variables and files as for the AWS CLI. "
           "Every command takes:\n",
           purpose);
    print_roff_options(cli_common_options);
    printf(".SH COMMANDS\n");
    for (; *commands; commands++) {
        const cli_command_t *command = *commands;
        printf(".SS %s\n.EX\n", command->name);
        print_roff("dynaloop ", command->usage);
        printf(".EE\n");
        print_roff(".PP\n", command->description);
        for (size_t i = 0; i < DYNA_COUNT(command->options); i++) print_roff_options(command->options[i]);
        printf(".PP\nExamples:\n.IP\n.EX\n");
        print_roff("", command->examples);
        printf(".EE\n");
    }
    print_roff(".SH EXIT STATUS\n", statuses);
    printf(".SH SEE ALSO\nThe pages cli.md and schema.md in the documentation of dynaloop.\n");
}
