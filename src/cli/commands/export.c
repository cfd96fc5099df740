/* dynaloop export: writes a table's items in the layout of DynamoDB's export to S3.
 *
 * Each save of the position first ends a gzip member, so the data file is whole up to there. A run that goes
 * on cuts off what a kill left after that, and begins the next file. */
#include "export/export.h"
#include "cli/frame/scan.h"
#include "cli/frame/text.h"
#include "cli/model/target.h"
#include "cli/model/write.h"
#include "cli/program.h"
#include "codec/json/echo.h"
#include "codec/value/value.h"
#include "export/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FILE_BYTES = 256 << 20 };

static const cli_option_t options[] = {
    {.name = "out",
     .value = "FOLDER",
     .help = "Where the export goes. It must not hold one already.",
     .alias = "o"},
    {0},
};

typedef struct {
    cli_t *cli;
    const char *folder, *state_path;
    dyna_buf_t files;           /* of dyna_export_file_t; the last may be open */
    dyna_line_writer_t *writer; /* of that one, or NULL */
    uint64_t last_size;         /* its bytes as of the last sync */
    dyna_buf_t json;
} export_t;

static size_t file_count(const export_t *export) { return export->files.len / sizeof(dyna_export_file_t); }

static dyna_export_file_t *file_at(const export_t *export, size_t position) {
    return (dyna_export_file_t *)(void *)export->files.data + position;
}

static const char *file_name(const export_t *export, size_t position) {
    return cli_format(export->cli->arena, "dynaloop-%05zu.json.gz", position);
}

static const char *file_path(const export_t *export, size_t position) {
    return cli_format(export->cli->arena, "%s/data/%s", export->folder, file_name(export, position));
}

static dyna_export_file_t *add_file(export_t *export) {
    size_t position = file_count(export);
    dyna_export_file_t file = {.name = file_name(export, position)};
    dyna_buf_add(&export->files, &file, sizeof file);
    cli_need_text(&export->files);
    return file_at(export, position);
}

static dyna_code_t on_page(const dyna_page_t *page, dyna_flow_t *flow, void *ctx) {
    export_t *export = ctx;
    *flow = DYNA_CONTINUE;
    if (page->count && !export->writer)
        DYNA_TRY(dyna_export_create_file(&export->writer, export->folder, add_file(export)->name));
    for (size_t i = 0; i < page->count; i++) {
        export->json.len = 0;
        DYNA_TRY(dyna_item_write(&export->json, &page->items[i]));
        DYNA_TRY(dyna_export_add_item(export->writer, dyna_buf_view(&export->json)));
    }
    return DYNA_OK;
}

static dyna_code_t sync_file(export_t *export) {
    if (!export->writer) return DYNA_OK;
    dyna_export_file_t *file = file_at(export, file_count(export) - 1);
    DYNA_TRY(dyna_line_writer_finish(export->writer, &file->item_count, file->md5));
    export->last_size = dyna_line_writer_size(export->writer);
    if (export->last_size < FILE_BYTES) return DYNA_OK;
    dyna_line_writer_free(export->writer);
    export->writer = NULL;
    return DYNA_OK;
}

static dyna_code_t save(dyna_item_t *state, dyna_arena_t *arena, void *ctx) {
    export_t *export = ctx;
    DYNA_TRY(sync_file(export));
    dyna_value_t *files = CLI_NEW(arena, dyna_value_t, file_count(export));
    for (size_t i = 0; i < file_count(export); i++) {
        dyna_item_t file = {0};
        cli_set(&file, arena, "items", dyna_value_uint(file_at(export, i)->item_count));
        cli_set(&file, arena, "md5", dyna_value_s(file_at(export, i)->md5));
        files[i] = dyna_value_map(file);
    }
    cli_set(state, arena, "files", dyna_value_list(files, file_count(export)));
    cli_set(state, arena, "last_size", dyna_value_uint(export->last_size));
    return DYNA_OK;
}

static bool restore_file(export_t *export, const dyna_value_t *saved) {
    dyna_export_file_t *file = add_file(export);
    dyna_item_t facts;
    dyna_str_t md5;
    if (dyna_value_as_map(saved, &facts) || dyna_item_get_uint(&facts, "items", &file->item_count) ||
        dyna_item_get_str(&facts, "md5", &md5))
        return false;
    (void)snprintf(file->md5, sizeof file->md5, "%s", md5.ptr);
    return access(file_path(export, file_count(export) - 1), F_OK) == 0;
}

static dyna_code_t restore(const dyna_item_t *state, void *ctx) {
    export_t *export = ctx;
    const dyna_value_t *files = dyna_item_get(state, "files");
    bool valid = files && files->kind == DYNA_VALUE_L &&
                 dyna_item_get_uint(state, "last_size", &export->last_size) == DYNA_OK;
    for (size_t i = 0; valid && i < files->as.list.count; i++)
        valid = restore_file(export, &files->as.list.items[i]);
    const char *last = file_count(export) ? file_path(export, file_count(export) - 1) : NULL;
    struct stat found;
    if (!valid || (last && (stat(last, &found) != 0 || (uint64_t)found.st_size < export->last_size)))
        return CLI_REFUSE("the data files are not those that %s lists; remove it to start again",
                          export->state_path);
    return !last || truncate(last, (off_t) export->last_size) == 0 ? DYNA_OK
                                                                   : dyna_fail_on_path("write", last);
}

/* Adds the members of the operation's reply to the JSON. */
static dyna_code_t add_reply(export_t *export, const char *operation, const char *table) {
    cli_t *cli = export->cli;
    dyna_str_t request;
    dyna_node_t reply;
    DYNA_TRY(dyna_item_to_plain_json(
        &(dyna_item_t){.attributes = &(dyna_attribute_t){dyna_s("TableName"), dyna_value_s(table)},
                       .count = 1},
        cli->arena, &request));
    dyna_raw_future_t future = dyna_send_raw_future(cli->client, operation, request, NULL);
    const dyna_raw_result_t *result = dyna_raw_await(future);
    dyna_str_t body = result->body;
    DYNA_TRY(cli_finish(future.base, result, cli->arena));
    DYNA_TRY(dyna_json_parse_once(body, cli->arena, &reply));
    DYNA_EACH_MEMBER (name, reply) {
        dyna_json_name(&export->json, dyna_node_text(name));
        dyna_json_node(&export->json, dyna_node_value(name));
    }
    return DYNA_OK;
}

/* The layout of S3 does not tell the table's keys, which infer and dynaloop-fake need. */
static dyna_code_t write_definition(export_t *export, const char *table) {
    dyna_buf_char(&export->json, '{');
    DYNA_TRY(add_reply(export, "DescribeTable", table));
    (void)add_reply(export, "DescribeTimeToLive", table); /* a role that may scan need not be allowed this */
    DYNA_BUF_LITERAL(&export->json, "}\n");
    return dyna_folder_write(export->folder, DYNA_EXPORT_DEFINITION, &export->json);
}

static dyna_code_t export_table(export_t *export, const dyna_table_description_t *table) {
    cli_t *cli = export->cli;
    DYNA_TRY(dyna_folder_make(export->folder));
    DYNA_TRY(write_definition(export, table->name));
    export->state_path = cli_format(cli->arena, "%s/unfinished.state", export->folder);
    cli_scan_t scan = {.table = table,
                       .opts.consistent = true,
                       .on_page = on_page,
                       .ctx = export,
                       .state_path = export->state_path,
                       .save = save,
                       .restore = restore};
    DYNA_TRY(cli_scan(cli, &scan));
    DYNA_TRY(sync_file(export));
    /* A run that was killed may have begun more files than this one needed. */
    for (size_t i = file_count(export); unlink(file_path(export, i)) == 0;) i++;
    dyna_export_t whole = {.folder = export->folder,
                           .table_arn = dyna_s(table->arn),
                           .files = (const void *)export->files.data,
                           .file_count = file_count(export)};
    DYNA_TRY(dyna_export_write_manifests(&whole, dyna_timestamp_now()));
    cli_say(cli, "%s: exported %s items to %s", table->name, cli_count_text(scan.scanned).text,
            export->folder);
    return DYNA_OK;
}

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    export_t export = {.cli = cli, .folder = cli_text(cli, "out")};
    if (!export.folder || !*export.folder) return CLI_MISUSE("give -o FOLDER");
    DYNA_TRY(cli_find_target(cli, &target));
    if (dyna_is_export(export.folder))
        return CLI_REFUSE("%s holds an export already; name another folder, or remove it", export.folder);
    DYNA_TRY(cli_describe(cli, &target));
    const dyna_table_description_t *table = target.description;
    if (cli_flag(cli, "dry-run")) {
        cli_say(cli, "%s: would export about %s items of %s to %s", table->name,
                cli_count_text((uint64_t)table->item_count).text,
                cli_size_text((uint64_t)table->size_bytes).text, export.folder);
        return DYNA_OK;
    }
    dyna_code_t code = export_table(&export, table);
    dyna_line_writer_free(export.writer);
    dyna_buf_free(&export.files);
    dyna_buf_free(&export.json);
    return code;
}

const cli_command_t cli_export_command = {
    .name = "export",
    .summary = "Write all items of a table to a folder.",
    .usage = "export --table NAME -o FOLDER",
    .description = "Writes every item as it is stored, in the layout of DynamoDB's export to S3: gzipped "
                   "lines of DynamoDB JSON, and manifests with counts and checksums. "
                   "It always reads consistently, but it is no snapshot: an item that changes meanwhile is "
                   "exported as it was before or after.\n"
                   "After an interrupt or a kill, the same command line goes on.",
    .examples = "dynaloop export --table Shop -o backup\n"
                "dynaloop export --table Shop -o backup --segments 32 --max-capacity 2000",
    .options = {cli_target_options, options, cli_scan_options, cli_dry_run_options},
    .run = run,
};
