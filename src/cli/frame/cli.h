/* One run of the program: its command line, its memory, its client and its messages. All of it belongs to the
 * main thread. */
#pragma once

#include "core/buf.h"
#include "core/list.h"
#include "load.h"

#include <dynaloop.h>
#include <uv.h>

typedef struct cli cli_t;

enum {
    CLI_EXIT_NO = 1,     /* findings, no such item, or a write that its condition stopped */
    CLI_EXIT_USAGE = 2,  /* the command line, or a file that it names, is wrong */
    CLI_EXIT_FAILED = 3, /* the service, the network or the disk failed */
    CLI_EXIT_INTERRUPTED = 130
};

/* A command fails by returning a code with the last error set; the program prints that. These three give
 * exit status 2 with a pointer to --help, 2 without, and 3. */
#define CLI_MISUSE(...) dyna_fail(DYNA_E_MISUSE, __VA_ARGS__)
#define CLI_REFUSE(...) dyna_fail(DYNA_E_INVALID_ARGUMENT, __VA_ARGS__)
#define CLI_FAIL(...) dyna_fail(DYNA_E_SERVICE, __VA_ARGS__)

typedef struct {
    const char *name;  /* without its dashes; NULL ends a list */
    const char *value; /* as --help shows it: NULL for a flag, "N" for a whole number, "a|b" for a choice */
    const char *help;
    const char *alias;    /* a letter, or the AWS CLI's name for the same; or NULL */
    uint64_t least, most; /* of a number; a `most` of 0 is 2^32 - 1 */
} cli_option_t;

typedef struct {
    const char *name;
    const char *summary;            /* one line */
    const char *usage;              /* a line for each form, without the program's name */
    const char *description;        /* paragraphs, each on one line */
    const char *examples;           /* command lines, and comments that start with # */
    const cli_option_t *options[8]; /* lists, beside the connection's; the rest NULL */
    bool takes_arguments;
    dyna_code_t (*run)(cli_t *cli);
} cli_command_t;

typedef struct {
    const cli_option_t *option;
    const char *text;
    uint64_t number;
} cli_given_t;

struct cli {
    const cli_command_t *command;
    const char **arguments; /* the words that are no options */
    size_t argument_count;
    cli_given_t *given;
    size_t given_count;

    dyna_arena_t *arena; /* lasts as long as the run */
    bool has_findings;   /* a command that succeeds exits with 1 all the same */

    uv_loop_t loop;
    dyna_client_t *client; /* NULL until cli_connect */
    gen_loaded_t schema;   /* zeroed until cli_load_schema */

    /* After cli_catch_interrupts, the first SIGINT or SIGTERM sets `interrupted` and cancels `op`. A second
     * one ends the program at once. */
    uv_signal_t signals[2];
    bool interrupted;
    dyna_op_t op;

    bool progress_shown; /* the last line of the terminal is a progress line, which a message must clear */
};

/* ---- cli.c ---- */

void cli_open(cli_t *cli, size_t word_count);
void cli_close(cli_t *cli);

/* Makes `cli->client`, on `cli->loop`, unless it is there. `opts` may be NULL; the connection's options are
 * filled in. */
dyna_code_t cli_connect(cli_t *cli, const dyna_client_opts_t *opts);

void cli_catch_interrupts(cli_t *cli);

/* After that, makes an interrupt fail a read that waits on a pipe, during which the loop cannot see it. */
void cli_let_interrupts_end_reads(cli_t *cli);

/* Makes a result's error the last error, with the service's own words, and returns its code. NULL is OK. */
dyna_code_t cli_take_error(const dyna_error_t *error);

/* Frees a future after its result was awaited, and returns that result's code. Unless `keep` is NULL, the
 * result stays valid as long as that arena. */
dyna_code_t cli_finish(dyna_future_t *future, const void *result, dyna_arena_t *keep);

/* Writes "dynaloop: ", the text made safe for a terminal, and a newline to stderr. */
void cli_say(cli_t *cli, const char *format, ...) DYNA_PRINTF(2, 3);

/* Memory and text that are never NULL: the program ends with a message if memory runs out. */
void *cli_need(void *memory);
dyna_str_t cli_need_text(dyna_buf_t *buf);
#define CLI_NEW(arena, type, count) ((type *)cli_need(dyna_arena_alloc(arena, (count) + 1, sizeof(type))))
char *cli_format(dyna_arena_t *arena, const char *format, ...) DYNA_PRINTF(2, 3);
char *cli_copy(dyna_arena_t *arena, dyna_str_t text);
void cli_set(dyna_item_t *item, dyna_arena_t *arena, const char *name, dyna_value_t value);

/* ---- options.c ---- */

/* What every command takes: --profile, --region, --endpoint-url and so on. */
extern const cli_option_t cli_common_options[];

/* Reads options until the first word that is none, and moves `*words` there. */
dyna_code_t cli_read_options(cli_t *cli, char ***words);

/* Reads options and arguments in any order, to the NULL that ends `words`. */
dyna_code_t cli_read_command_line(cli_t *cli, char **words);

/* The value of an option, by its name; one that the command lacks counts as not given. The last one wins. */
bool cli_flag(const cli_t *cli, const char *name);
const char *cli_text(const cli_t *cli, const char *name); /* or NULL */
uint64_t cli_number(const cli_t *cli, const char *name, uint64_t otherwise);
bool cli_chose(const cli_t *cli, const char *name, const char *choice);
