/* Prints items to stdout: as a table on a terminal, as JSON lines in a pipe, or as --output says. */
#pragma once

#include "cli/frame/cli.h"

/* --output */
extern const cli_option_t cli_output_options[];

typedef enum { CLI_AS_TABLE, CLI_AS_JSON, CLI_AS_DYNAMODB } cli_format_t;

enum { CLI_TABLE_ROWS = 100 };

/* A table is printed in blocks of rows, each with the columns that its own rows need. */
typedef struct {
    cli_t *cli;
    cli_format_t format;
    size_t width;        /* of the terminal; SIZE_MAX without one */
    dyna_arena_t *arena; /* holds the block */
    dyna_item_t rows[CLI_TABLE_ROWS];
    size_t row_count;
    uint64_t printed; /* items, those that wait in the block included */
} cli_printer_t;

void cli_printer_open(cli_printer_t *printer, cli_t *cli);

/* A table's columns come in the order in which their names first appear. */
dyna_code_t cli_print_item(cli_printer_t *printer, const dyna_item_t *item);

/* Writes out what waits. Fails if stdout does. */
dyna_code_t cli_printer_flush(cli_printer_t *printer);

/* Flushes, and returns `code`, or if that is DYNA_OK the flush's. */
dyna_code_t cli_printer_close(cli_printer_t *printer, dyna_code_t code);

/* A value as a person reads it: a string as it is, anything else as plain JSON. Not yet safe to print. */
dyna_str_t cli_value_text(const dyna_value_t *value, dyna_arena_t *arena);
