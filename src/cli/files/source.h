/* The records of the files and export folders that a command line names, one by one, in bounded memory. */
#pragma once

#include "cli/files/csv.h"
#include "cli/files/json.h"
#include "export/export.h"

/* --source-table */
extern const cli_option_t cli_source_options[];

typedef struct {
    const char *path;            /* "/dev/stdin" for - */
    const dyna_export_t *export; /* NULL for a file on its own */
    size_t position;             /* in the export */
    uint64_t size;
} cli_file_t;

typedef struct {
    cli_t *cli;
    /* The caller may set these three before it opens the source. */
    const char *table;  /* is chosen where the files hold several, unless --source-table says otherwise */
    cli_known_cb known; /* without it, CSV is refused */
    const void *ctx;

    cli_file_t *files;
    size_t file_count;
    bool is_repeatable;   /* no file is a pipe */
    bool is_incremental;  /* an export holds changes */
    uint64_t fingerprint; /* of the files' names, sizes and times */
    uint64_t bytes, bytes_done;
    dyna_table_spec_t layout; /* the keys and indexes, once a file has told them */

    size_t file;    /* the current one */
    uint64_t taken; /* records of that file so far */
    bool is_open, is_csv;
    size_t chosen_table;
    cli_input_t input;
    cli_json_t json;
    cli_csv_t csv;
} cli_source_t;

typedef struct {
    const char *path; /* NULL at the end */
    uint64_t line;
    dyna_str_t json; /* or */
    const cli_csv_t *row;
} cli_record_t;

/* Finds the files of `cli->arguments`, and reads the manifests of exports. `source` starts zeroed. Close it
 * even after an error. */
dyna_code_t cli_source_open(cli_source_t *source, cli_t *cli);
void cli_source_close(cli_source_t *source);

/* The record is valid until the next call. An error means that the rest of a file cannot be read. */
dyna_code_t cli_source_next(cli_source_t *source, cli_record_t *record);

/* Goes on after `taken` records of that file. Call it before the first record. */
dyna_code_t cli_source_seek(cli_source_t *source, size_t file, uint64_t taken);

/* How many records there may be in all, if `done` have been read; 0 if nothing tells. */
uint64_t cli_source_estimate(const cli_source_t *source, uint64_t done);
