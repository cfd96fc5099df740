/* Cuts a JSON file into records, the texts of its items, without parsing them and in bounded memory. */
#pragma once

#include "cli/files/input.h"

typedef enum {
    CLI_JSON_LINES,    /* a record a line, so that a broken one spoils no other */
    CLI_JSON_VALUES,   /* records, or arrays of them, laid out in any way */
    CLI_JSON_SCAN,     /* what the AWS CLI prints: {"Items":[...]}, once or for each page */
    CLI_JSON_BATCH,    /* {"TABLE":[{"PutRequest":...}]}, also under "RequestItems" */
    CLI_JSON_WORKBENCH /* a model of NoSQL Workbench */
} cli_json_layout_t;

/* A table of a batch file or a model. The texts are JSON, and lie in the input's window. */
typedef struct {
    dyna_str_t name, keys, indexes;
} cli_json_table_t;

enum { CLI_JSON_MAX_DEPTH = 8, CLI_JSON_MAX_TABLES = 256 };

typedef struct {
    cli_input_t *input;
    cli_json_layout_t layout;
    uint8_t open[CLI_JSON_MAX_DEPTH]; /* the arrays and objects round the next record */
    size_t depth;
    cli_json_table_t tables[CLI_JSON_MAX_TABLES];
    size_t table_count, tables_entered; /* a record belongs to the last table that was entered */
} cli_json_t;

/* Finds the layout. A batch file or a model is read whole, to list its tables. */
dyna_code_t cli_json_open(cli_json_t *json, cli_input_t *input);

/* The next record and the line where it begins; unset at the end. It is valid until the next call. */
dyna_code_t cli_json_next(cli_json_t *json, dyna_str_t *record, uint64_t *line);
