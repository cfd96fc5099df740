/* The input is a file for import, which is read both as JSON and as CSV. */
#include "cli/files/csv.h"
#include "cli/files/json.h"
#include "cli/files/layout.h"
#include "cli/files/stored.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_json(cli_input_t *input, size_t size, dyna_arena_t *arena) {
    static cli_json_t json;
    dyna_table_spec_t layout = {.partition.name = "pk"};
    if (cli_json_open(&json, input) != DYNA_OK) return;
    for (size_t i = 0; i < json.table_count; i++) cli_layout_of_model(&json.tables[i], arena, &layout);
    dyna_json_parser_t *parser = dyna_json_parser_new();
    dyna_str_t record;
    uint64_t line = 0;
    for (uint64_t before = 1, total = 0; cli_json_next(&json, &record, &line) == DYNA_OK && record.ptr;
         before = line) {
        if (!record.len || line < before || (total += record.len) > size) abort();
        if (json.table_count && (!json.tables_entered || json.tables_entered > json.table_count)) abort();
        cli_record_kind_t kind;
        dyna_item_t item;
        if (cli_read_stored(parser, record, arena, &kind, &item) != DYNA_OK || kind == CLI_RECORD_PLAIN)
            continue;
        (void)cli_check_storable(&item, &layout);
        cli_layout_guess_indexes((dyna_item_t *[]){&item}, 1, arena, &layout);
    }
    dyna_json_parser_free(parser);
}

static bool is_short(dyna_str_t name, const void *ctx) {
    (void)ctx;
    return name.len == 1;
}

static void read_csv(cli_input_t *input, size_t size, dyna_arena_t *arena) {
    static cli_csv_t csv;
    dyna_code_t code = cli_csv_open(&csv, input, is_short, NULL, arena);
    for (size_t rows = 0; code == DYNA_OK && (code = cli_csv_next(&csv)) == DYNA_OK && csv.cell_count;) {
        if (++rows > size || (!csv.problem && csv.cell_count < csv.name_count)) abort();
        for (size_t i = 0; i < csv.cell_count; i++)
            if (csv.cells[i].ptr[csv.cells[i].len]) abort();
    }
    cli_csv_close(&csv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_arena_t *arena = dyna_arena_new();
    for (int as_csv = 0; as_csv < 2; as_csv++) {
        cli_input_t input;
        if (cli_input_open(&input, "file", NULL, dyna_sn((const char *)data, size)) == DYNA_OK)
            (as_csv ? read_csv : read_json)(&input, size, arena);
        cli_input_close(&input);
    }
    dyna_arena_free(arena);
    return 0;
}
