/* A table's items in the layout of DynamoDB's export to S3:
 *
 *     manifest-summary.json   the table's ARN, the format and the number of items; written last
 *     manifest-files.json     a line for each data file: its name, number of items and MD5
 *     data/NAME.json.gz       a line for each item: {"Item":{...}} in DynamoDB JSON
 *
 * These functions block. Each failure sets the last error, which names the file. */
#pragma once

#include "export/lines.h"

#include <dynaloop/time.h>
#include <limits.h>

#define DYNA_EXPORT_SUMMARY "manifest-summary.json"
/* Not of S3: the replies of DescribeTable and its like, in one object. An export may lack it. */
#define DYNA_EXPORT_DEFINITION "table.json"
#define DYNA_EXPORT_FILE_LIST "manifest-files.json"

typedef struct {
    const char *name; /* within the folder data */
    uint64_t item_count;
    char md5[DYNA_MD5_TEXT_SIZE];
} dyna_export_file_t;

typedef struct {
    const char *folder;
    dyna_str_t table_arn; /* may be unset */
    const dyna_export_file_t *files;
    size_t file_count;
    bool incremental; /* its lines are changes, and not items */
} dyna_export_t;

/* ---- Writing: make each data file, and then the manifests. Files are independent, so threads can share them
 * out. ---- */

/* Makes the folder and its folder data, if need be, and creates a data file there. `name` ends in ".json.gz".
 */
dyna_code_t dyna_export_create_file(dyna_line_writer_t **writer, const char *folder, const char *name);

/* Adds an item, given as the JSON of its attributes on one line. */
dyna_code_t dyna_export_add_item(dyna_line_writer_t *writer, dyna_str_t attributes);

/* Writes both manifests. After that the export is whole, and on the disk. */
dyna_code_t dyna_export_write_manifests(const dyna_export_t *export, dyna_timestamp_t time);

/* ---- Reading ---- */

/* Whether the folder holds a whole export. */
bool dyna_is_export(const char *folder);

/* The exports in `folder`: itself if it is one, and those in its subfolders, such as a folder for each table
 * or the AWSDynamoDB/ID of S3. They come in the order of their paths, in `arena`. */
dyna_code_t dyna_export_find(const char *folder, dyna_arena_t *arena, const char ***folders, size_t *count);

/* Reads the manifests into `arena`. It refuses an export in Ion, and manifests that
 * disagree. */
dyna_code_t dyna_export_read_manifests(dyna_export_t *export, const char *folder, dyna_arena_t *arena);

/* The table's name in the ARN, or unset. */
dyna_str_t dyna_export_table_name(const dyna_export_t *export);

dyna_code_t dyna_export_file_path(char path[PATH_MAX], const dyna_export_t *export, size_t file);

/* Opens one data file. Its reader fails at the end if the number of lines or the MD5 is not the manifest's.
 */
dyna_code_t dyna_export_open_file(dyna_line_reader_t **reader, const dyna_export_t *export, size_t file);
