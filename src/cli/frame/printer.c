/* Lays out items as a table, or writes them as JSON lines. */
#include "cli/frame/printer.h"

#include "cli/frame/progress.h"
#include "cli/frame/text.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { GAP = 2, DEFAULT_WIDTH = 80, MAX_COLUMNS = 64 };

const cli_option_t cli_output_options[] = {
    {.name = "output",
     .value = "table|json|dynamodb",
     .help =
         "A table, which is the default on a terminal; a line of plain JSON for each item, the default in a "
         "pipe; or a line of DynamoDB JSON for each item exactly as it is stored."},
    {0},
};

void cli_printer_open(cli_printer_t *printer, cli_t *cli) {
    bool terminal = isatty(STDOUT_FILENO);
    struct winsize size = {0};
    if (terminal) (void)ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    bool table = cli_flag(cli, "output") ? cli_chose(cli, "output", "table") : terminal;
    *printer = (cli_printer_t){
        .cli = cli,
        .format = table                                  ? CLI_AS_TABLE
                  : cli_chose(cli, "output", "dynamodb") ? CLI_AS_DYNAMODB
                                                         : CLI_AS_JSON,
        .width = !terminal     ? SIZE_MAX
                 : size.ws_col ? size.ws_col
                               : DEFAULT_WIDTH,
        .arena = cli_need(dyna_arena_new()),
    };
}

dyna_str_t cli_value_text(const dyna_value_t *value, dyna_arena_t *arena) {
    dyna_str_t text = value->as.text;
    if (value->kind != DYNA_VALUE_S && dyna_value_to_plain_json(value, arena, &text) != DYNA_OK)
        return dyna_s("?");
    bool quoted = value->kind == DYNA_VALUE_B;
    return quoted ? dyna_sn(cli_copy(arena, dyna_sn(text.ptr + 1, text.len - 2)), text.len - 2) : text;
}

static dyna_str_t safe_copy(dyna_str_t text, dyna_arena_t *arena) {
    dyna_buf_t safe = {0};
    cli_add_safe(&safe, text);
    text = dyna_sn(cli_copy(arena, cli_need_text(&safe)), safe.len);
    dyna_buf_free(&safe);
    return text;
}

/* A row of the block: each attribute's name and text, both safe to print. */
static dyna_item_t make_row(const dyna_item_t *item, dyna_arena_t *arena) {
    dyna_attribute_t *cells = CLI_NEW(arena, dyna_attribute_t, item->count);
    for (size_t i = 0; i < item->count; i++) {
        const dyna_attribute_t *attribute = &item->attributes[i];
        dyna_str_t text = cli_value_text(&attribute->value, arena);
        cells[i].name = safe_copy(attribute->name, arena);
        cells[i].value = dyna_value_str(text.len ? safe_copy(text, arena) : dyna_s("\"\""));
    }
    return dyna_item(cells, item->count);
}

typedef struct {
    dyna_str_t names[MAX_COLUMNS];
    size_t widths[MAX_COLUMNS];
    size_t count;
} columns_t;

/* False if the rows do not fit side by side. */
static bool find_columns(const cli_printer_t *printer, columns_t *columns) {
    for (const dyna_item_t *row = printer->rows; row < printer->rows + printer->row_count; row++) {
        for (const dyna_attribute_t *cell = row->attributes; cell < row->attributes + row->count; cell++) {
            size_t at = 0;
            while (at < columns->count && !dyna_str_equal(columns->names[at], cell->name)) at++;
            if (at == MAX_COLUMNS) return false;
            if (at == columns->count) {
                columns->names[columns->count++] = cell->name;
                columns->widths[at] = cli_text_width(cell->name);
            }
            size_t width = cli_text_width(cell->value.as.text);
            if (width > columns->widths[at]) columns->widths[at] = width;
        }
    }
    size_t total = 0;
    for (size_t i = 0; i < columns->count; i++) total += columns->widths[i] + (i ? GAP : 0);
    return total <= printer->width;
}

/* The header if `row` is NULL. */
static void print_row(const columns_t *columns, const dyna_item_t *row) {
    size_t owed = 0; /* spaces are written only if something follows them */
    for (size_t i = 0; i < columns->count; i++) {
        const dyna_value_t *cell = row ? dyna_item_find(row, columns->names[i]) : NULL;
        dyna_str_t text = !row ? columns->names[i] : cell ? cell->as.text : dyna_s("");
        if (text.len) printf("%*s%s", (int)owed, "", text.ptr);
        owed = (text.len ? 0 : owed) + columns->widths[i] - cli_text_width(text) + GAP;
    }
    putchar('\n');
}

/* A line for each attribute, so that nothing need be cut. */
static void print_upright(const dyna_item_t *row) {
    size_t width = 0;
    for (size_t i = 0; i < row->count; i++)
        if (cli_text_width(row->attributes[i].name) > width) width = cli_text_width(row->attributes[i].name);
    for (const dyna_attribute_t *cell = row->attributes; cell < row->attributes + row->count; cell++)
        printf("%s%*s%s\n", cell->name.ptr, (int)(width + GAP - cli_text_width(cell->name)), "",
               cell->value.as.text.ptr);
}

static void print_block(cli_printer_t *printer) {
    columns_t columns = {.count = 0};
    bool side_by_side = find_columns(printer, &columns);
    bool first = printer->printed == printer->row_count;
    if (printer->row_count) cli_progress_clear(printer->cli);
    for (size_t i = 0; i < printer->row_count; i++) {
        if (i ? !side_by_side : !first) putchar('\n');
        if (!i && side_by_side) print_row(&columns, NULL);
        if (side_by_side)
            print_row(&columns, &printer->rows[i]);
        else
            print_upright(&printer->rows[i]);
    }
    printer->row_count = 0;
    dyna_arena_free(printer->arena);
    printer->arena = cli_need(dyna_arena_new());
}

dyna_code_t cli_print_item(cli_printer_t *printer, const dyna_item_t *item) {
    if (printer->format == CLI_AS_TABLE) {
        printer->rows[printer->row_count++] = make_row(item, printer->arena);
    } else {
        dyna_str_t json;
        DYNA_TRY(printer->format == CLI_AS_JSON ? dyna_item_to_plain_json(item, printer->arena, &json)
                                                : dyna_item_to_json(item, printer->arena, &json));
        if (printer->width != SIZE_MAX) cli_progress_clear(printer->cli);
        cli_write_line(stdout, json);
    }
    printer->printed++;
    bool full = printer->format == CLI_AS_TABLE ? printer->row_count == CLI_TABLE_ROWS
                                                : printer->printed % CLI_TABLE_ROWS == 0;
    if (full) print_block(printer);
    return ferror(stdout) ? cli_printer_flush(printer) : DYNA_OK;
}

dyna_code_t cli_printer_flush(cli_printer_t *printer) {
    print_block(printer);
    if (fflush(stdout) == 0 && !ferror(stdout)) return DYNA_OK;
    return CLI_FAIL("cannot write the output: %s", strerror(errno));
}

dyna_code_t cli_printer_close(cli_printer_t *printer, dyna_code_t code) {
    if (code == DYNA_OK)
        code = cli_printer_flush(printer);
    else
        print_block(printer);
    dyna_arena_free(printer->arena);
    return code;
}
