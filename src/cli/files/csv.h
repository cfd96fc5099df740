/* Reads CSV as spreadsheets save it: with commas, semicolons, tabs or bars, quotes as in RFC 4180, and
 * perhaps a title above the header. */
#pragma once

#include "cli/files/input.h"

enum { CLI_CSV_MAX_COLUMNS = 1024 };

/* Whether a heading is one that the caller knows. That is how the header and the separator are found. */
typedef bool (*cli_known_cb)(dyna_str_t name, const void *ctx);

typedef struct {
    cli_input_t *input;
    char separator;
    uint64_t title_line; /* the first line with text above the header, or 0 */
    uint64_t header_line;
    dyna_str_t names[CLI_CSV_MAX_COLUMNS];
    size_t name_count; /* 0 for a file without rows */

    /* The latest row. Cells are NUL-terminated, and those beyond the header's are empty unless there is a
     * `problem`. */
    dyna_str_t cells[CLI_CSV_MAX_COLUMNS];
    size_t cell_count; /* 0 at the end */
    uint64_t line;
    const char *problem; /* why the row is bad, or NULL */
    dyna_buf_t text;
} cli_csv_t;

/* Reads up to and with the header, whose names go to `arena`. Close it even after an error. */
dyna_code_t cli_csv_open(cli_csv_t *csv, cli_input_t *input, cli_known_cb known, const void *ctx,
                         dyna_arena_t *arena);
void cli_csv_close(cli_csv_t *csv);

/* Reads the next row that is neither empty nor the header again. */
dyna_code_t cli_csv_next(cli_csv_t *csv);
