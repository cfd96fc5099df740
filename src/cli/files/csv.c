/* Splits CSV into rows and cells, and finds its header. */
#include "cli/files/csv.h"

#include "core/ascii.h"

enum { MAX_ROWS_ABOVE_HEADER = 20 };

static bool is_padding(int c, char separator) { return (c == ' ' || c == '\t') && c != separator; }

static bool ends_cell(int c, char separator) {
    return c == separator || c == '\n' || c == '\r' || c == CLI_END;
}

/* `at` is after the opening quote. Returns the offset after the closing one, or 0 if there is none. */
static size_t read_quoted(cli_csv_t *csv, size_t at) {
    for (int c; (c = cli_input_peek(csv->input, at++)) != CLI_END;) {
        if (c == '"' && cli_input_peek(csv->input, at) != '"') return at;
        at += c == '"' || (c == '\r' && cli_input_peek(csv->input, at) == '\n');
        dyna_buf_char(&csv->text, (char)(c == '\r' ? '\n' : c));
    }
    return 0;
}

/* Adds the cell at `*at` to the text, without the space round it, and moves to what ends it. False if its
 * quote is never closed. */
static bool read_cell(cli_csv_t *csv, size_t *at) {
    cli_input_t *input = csv->input;
    while (is_padding(cli_input_peek(input, *at), csv->separator)) ++*at;
    bool quoted = cli_input_peek(input, *at) == '"';
    if (quoted && !(*at = read_quoted(csv, *at + 1))) return false;
    size_t start = *at;
    while (!ends_cell(cli_input_peek(input, *at), csv->separator)) ++*at;
    dyna_str_t rest = dyna_ascii_trim(cli_input_text(input, start, *at));
    if (quoted && rest.len)
        csv->problem = "text follows a closing quote; a quote inside quotes is written twice";
    dyna_buf_str(&csv->text, rest);
    return true;
}

/* Splits the row that comes next, without consuming it, and returns its length; SIZE_MAX if a quote is never
 * closed. */
static size_t split_row(cli_csv_t *csv) {
    size_t at = 0;
    csv->text.len = csv->cell_count = 0;
    csv->problem = NULL;
    csv->line = csv->input->line;
    for (bool more = cli_input_peek(csv->input, 0) != CLI_END; more; at += more) {
        size_t start = csv->text.len;
        if (!read_cell(csv, &at)) return csv->cell_count = 0, SIZE_MAX;
        size_t len = csv->text.len - start;
        dyna_buf_char(&csv->text, '\0');
        if (csv->cell_count < CLI_CSV_MAX_COLUMNS)
            csv->cells[csv->cell_count++].len = len;
        else if (len)
            csv->problem = "it has more than 1,024 cells";
        more = cli_input_peek(csv->input, at) == csv->separator;
    }
    const char *text = cli_need_text(&csv->text).ptr;
    for (size_t i = 0; i < csv->cell_count; text += csv->cells[i++].len + 1) csv->cells[i].ptr = text;
    at += cli_input_peek(csv->input, at) == '\r';
    return at + (cli_input_peek(csv->input, at) == '\n');
}

/* The number of cells up to the last that is not empty. */
static size_t used_cells(const cli_csv_t *csv) {
    size_t count = csv->cell_count;
    while (count && !csv->cells[count - 1].len) count--;
    return count;
}

static dyna_code_t read_row(cli_csv_t *csv) {
    do {
        size_t len = split_row(csv);
        if (len == SIZE_MAX)
            return cli_input_refuse(csv->input,
                                    "a quote is never closed, so the rest of the file cannot be read");
        if (cli_input_peek(csv->input, len) == CLI_END) DYNA_TRY(cli_input_check(csv->input));
        cli_input_consume(csv->input, len);
    } while (csv->cell_count && !used_cells(csv));
    return DYNA_OK;
}

static bool repeats_header(const cli_csv_t *csv) {
    if (used_cells(csv) != csv->name_count || csv->name_count < 2) return false;
    for (size_t i = 0; i < csv->name_count; i++)
        if (!dyna_str_equal(csv->cells[i], csv->names[i])) return false;
    return true;
}

dyna_code_t cli_csv_next(cli_csv_t *csv) {
    do DYNA_TRY(read_row(csv));
    while (repeats_header(csv));
    if (!csv->cell_count || csv->problem) return DYNA_OK;
    if (csv->cell_count < csv->name_count) csv->problem = "it has fewer cells than the header";
    if (used_cells(csv) > csv->name_count)
        csv->problem = "it has more cells than the header; a cell that holds the separator needs quotes";
    for (size_t i = 0; !csv->problem && i < csv->name_count; i++)
        if (csv->cells[i].len && !csv->names[i].len)
            csv->problem = "it has a value in a column without a heading";
    return DYNA_OK;
}

/* Takes the separator under which the next row has the most known names, and says whether that row is a
 * header: a title may hold one such name by chance, but hardly two, and it is seldom nothing else. */
static bool choose_separator(cli_csv_t *csv, cli_known_cb known, const void *ctx) {
    size_t most = 0, used = 0;
    char best = ',';
    for (const char *separator = ",;\t|"; *separator; separator++) {
        csv->separator = *separator;
        split_row(csv);
        size_t count = 0;
        for (size_t i = 0; i < csv->cell_count; i++) count += known(csv->cells[i], ctx);
        if (count <= most) continue;
        most = count;
        used = used_cells(csv);
        best = *separator;
    }
    csv->separator = best;
    return most > 1 || (most == 1 && used == 1);
}

dyna_code_t cli_csv_open(cli_csv_t *csv, cli_input_t *input, cli_known_cb known, const void *ctx,
                         dyna_arena_t *arena) {
    *csv = (cli_csv_t){.input = input, .separator = ','};
    for (int row = 0; row < MAX_ROWS_ABOVE_HEADER; row++) {
        while (dyna_ascii_space((char)cli_input_peek(input, 0)) && cli_input_peek(input, 0) != '\t')
            cli_input_consume(input, 1);
        if (cli_input_peek(input, 0) == CLI_END) break;
        if (choose_separator(csv, known, ctx)) {
            DYNA_TRY(read_row(csv));
            csv->header_line = csv->line;
            csv->name_count = used_cells(csv);
            for (size_t i = 0; i < csv->name_count; i++)
                csv->names[i] = dyna_sn(cli_copy(arena, csv->cells[i]), csv->cells[i].len);
            return DYNA_OK;
        }
        size_t end = cli_input_line_end(input, 0);
        dyna_str_t text = cli_input_text(input, 0, end);
        if (!csv->title_line && !dyna_ascii_skip(&text, "sep=")) csv->title_line = input->line;
        cli_input_consume(input, end);
    }
    DYNA_TRY(cli_input_check(input));
    if (!csv->title_line) return DYNA_OK;
    return CLI_REFUSE("%s is not JSON, and as CSV it has no header row that names fields of the schema",
                      input->path);
}

void cli_csv_close(cli_csv_t *csv) { dyna_buf_free(&csv->text); }
