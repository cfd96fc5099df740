/* Reads the command line by the option lists of its command. */
#include "cli/frame/cli.h"
#include "cli/frame/text.h"
#include "core/ascii.h"

#include <inttypes.h>

const cli_option_t cli_common_options[] = {
    {.name = "profile", .value = "NAME", .help = "The profile in ~/.aws to use."},
    {.name = "region", .value = "REGION", .help = "The region, in place of AWS_REGION or the profile's."},
    {.name = "endpoint-url",
     .value = "URL",
     .help = "Another server than AWS, such as http://127.0.0.1:8000.",
     .alias = "endpoint"},
    {.name = "ca-bundle", .value = "FILE", .help = "The certificates to trust, in place of the system's."},
    {.name = "help", .help = "Print the help of the command.", .alias = "h"},
    {.name = "version", .help = "Print the version."},
    {0},
};

/* `word` is "--name" or "-x". */
static const cli_option_t *find_in(const cli_option_t *option, dyna_str_t word, cli_suggestion_t *suggestion,
                                   dyna_arena_t *arena) {
    for (; option && option->name; option++) {
        const char *written = cli_format(arena, "--%s", option->name);
        if (dyna_str_equal(word, dyna_s(written))) return option;
        if (option->alias &&
            dyna_str_equal(word, dyna_s(cli_format(arena, option->alias[1] ? "--%s" : "-%s", option->alias))))
            return option;
        cli_suggest(suggestion, written);
    }
    return NULL;
}

static dyna_code_t find_option(const cli_t *cli, dyna_str_t word, const cli_option_t **found) {
    cli_suggestion_t suggestion = {.typed = word, .hides_list = true};
    *found = find_in(cli_common_options, word, &suggestion, cli->arena);
    for (size_t i = 0; !*found && cli->command && i < DYNA_COUNT(cli->command->options); i++)
        *found = find_in(cli->command->options[i], word, &suggestion, cli->arena);
    return *found ? DYNA_OK : cli_refuse_name(&suggestion, "there is no option");
}

static dyna_code_t check_value(cli_given_t *given) {
    const cli_option_t *option = given->option;
    if (strcmp(option->value, "N") == 0) {
        uint64_t most = option->most ? option->most : UINT32_MAX;
        if (dyna_ascii_number(dyna_s(given->text), &given->number) && given->number >= option->least &&
            given->number <= most)
            return DYNA_OK;
        return CLI_MISUSE("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option->name,
                          option->least, most, given->text);
    }
    if (!strchr(option->value, '|'))
        return *given->text ? DYNA_OK : CLI_MISUSE("--%s is empty", option->name);
    for (dyna_str_t rest = dyna_s(option->value); rest.ptr;)
        if (dyna_ascii_equal(dyna_ascii_split(&rest, '|'), dyna_s(given->text))) return DYNA_OK;
    return CLI_MISUSE("--%s takes one of %s, not '%s'", option->name, option->value, given->text);
}

static bool is_option(const char *word) {
    return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

dyna_code_t cli_read_options(cli_t *cli, char ***words) {
    while (is_option(**words)) {
        dyna_str_t attached = dyna_s(*(*words)++);
        cli_given_t *given = &cli->given[cli->given_count];
        DYNA_TRY(find_option(cli, dyna_ascii_split(&attached, '='), &given->option));
        const cli_option_t *option = given->option;
        if (!option->value && attached.ptr) return CLI_MISUSE("--%s takes no value", option->name);
        if (option->value && !attached.ptr && (!**words || strncmp(**words, "--", 2) == 0))
            return CLI_MISUSE("--%s needs a value: %s", option->name, option->value);
        given->text = !option->value ? "" : attached.ptr ? attached.ptr : *(*words)++;
        if (option->value) DYNA_TRY(check_value(given));
        cli->given_count++;
    }
    return DYNA_OK;
}

dyna_code_t cli_read_command_line(cli_t *cli, char **words) {
    for (bool options_ended = false;; words++) {
        if (!options_ended) DYNA_TRY(cli_read_options(cli, &words));
        if (!*words) return DYNA_OK;
        if (!options_ended && strcmp(*words, "--") == 0)
            options_ended = true;
        else
            cli->arguments[cli->argument_count++] = *words;
    }
}

static const cli_given_t *find_given(const cli_t *cli, const char *name) {
    for (size_t i = cli->given_count; i-- > 0;)
        if (strcmp(cli->given[i].option->name, name) == 0) return &cli->given[i];
    return NULL;
}

bool cli_flag(const cli_t *cli, const char *name) { return find_given(cli, name); }

const char *cli_text(const cli_t *cli, const char *name) {
    const cli_given_t *given = find_given(cli, name);
    return given ? given->text : NULL;
}

uint64_t cli_number(const cli_t *cli, const char *name, uint64_t otherwise) {
    const cli_given_t *given = find_given(cli, name);
    return given ? given->number : otherwise;
}

bool cli_chose(const cli_t *cli, const char *name, const char *choice) {
    return dyna_ascii_equal(dyna_s(cli_text(cli, name)), dyna_s(choice));
}
