/* Writes, finds and reads the manifests of exports, and opens their data files. */
#include "export/export.h"

#include "codec/json/echo.h"
#include "core/list.h"
#include "export/files.h"
#include "loop/file.h"

#include <inttypes.h>

enum { MAX_SEARCH_DEPTH = 2 };

static dyna_code_t data_path(char path[PATH_MAX], const char *folder, const char *name) {
    char data[PATH_MAX];
    DYNA_TRY(dyna_folder_path(data, folder, "data"));
    return dyna_folder_path(path, data, name);
}

/* ---- Writing ---- */

dyna_code_t dyna_export_create_file(dyna_line_writer_t **writer, const char *folder, const char *name) {
    char path[PATH_MAX];
    *writer = NULL;
    DYNA_TRY(data_path(path, folder, ""));
    DYNA_TRY(dyna_folder_make(path));
    DYNA_TRY(data_path(path, folder, name));
    return dyna_line_writer_open(writer, path);
}

dyna_code_t dyna_export_add_item(dyna_line_writer_t *writer, dyna_str_t attributes) {
    const dyna_str_t pieces[] = {DYNA_LITERAL("{\"Item\":"), attributes, DYNA_LITERAL("}")};
    return dyna_line_writer_add(writer, pieces, DYNA_COUNT(pieces));
}

static dyna_code_t write_manifests(const dyna_export_t *export, dyna_timestamp_t time, dyna_buf_t *text) {
    char data[PATH_MAX], when[DYNA_TIME_TEXT_SIZE];
    uint64_t total = 0;
    DYNA_TRY(data_path(data, export->folder, ""));
    DYNA_TRY(dyna_folder_make(data));
    DYNA_TRY(dyna_folder_sync(data));
    for (const dyna_export_file_t *file = export->files; file < export->files + export->file_count; file++) {
        dyna_buf_printf(text, "{\"itemCount\":%" PRIu64 ",\"md5Checksum\":\"%s\",\"dataFileS3Key\":\"data/",
                        file->item_count, file->md5);
        size_t start = text->len;
        dyna_buf_cstr(text, file->name);
        DYNA_TRY(dyna_json_escape_from(text, start));
        DYNA_BUF_LITERAL(text, "\"}\n");
        total += file->item_count;
    }
    DYNA_TRY(dyna_folder_write(export->folder, DYNA_EXPORT_FILE_LIST, text));

    text->len = 0;
    dyna_buf_printf(
        text,
        "{\"version\":\"2020-06-30\",\"exportTime\":\"%s\",\"manifestFilesS3Key\":\"" DYNA_EXPORT_FILE_LIST
        "\",\"itemCount\":%" PRIu64 ",\"outputFormat\":\"DYNAMODB_JSON\"",
        dyna_timestamp_format(time, when).ptr, total);
    if (export->table_arn.ptr) {
        DYNA_JSON_MEMBER(text, "tableArn");
        DYNA_TRY(dyna_json_string(text, export->table_arn));
    }
    DYNA_BUF_LITERAL(text, "}\n");
    return dyna_folder_write(export->folder, DYNA_EXPORT_SUMMARY, text);
}

dyna_code_t dyna_export_write_manifests(const dyna_export_t *export, dyna_timestamp_t time) {
    dyna_buf_t text = {0};
    dyna_code_t code = write_manifests(export, time, &text);
    dyna_buf_free(&text);
    return code;
}

/* ---- Reading ---- */

bool dyna_is_export(const char *folder) { return dyna_folder_has(folder, DYNA_EXPORT_SUMMARY); }

/* Moves the entries that were gathered in a buffer into the arena, unless gathering failed, and frees the
 * buffer. */
static dyna_code_t keep_list(dyna_buf_t *list, dyna_code_t code, dyna_arena_t *arena, void **entries) {
    if (code == DYNA_OK) code = dyna_buf_check(list);
    if (code == DYNA_OK && !(*entries = dyna_arena_copy(arena, list->data, list->len)))
        code = DYNA_E_NO_MEMORY;
    dyna_buf_free(list);
    return code;
}

static dyna_code_t search(const char *folder, int depth, dyna_arena_t *arena, dyna_buf_t *found) {
    const char **names;
    size_t count = 0;
    if (dyna_is_export(folder)) dyna_buf_add(found, (const void *)&folder, sizeof folder);
    if (depth < MAX_SEARCH_DEPTH) DYNA_TRY(dyna_folder_list(folder, arena, &names, &count));
    for (size_t i = 0; i < count; i++) {
        /* What begins with + is a save of the fake that is not finished, and no table has such a name. */
        if (*names[i] == '+' || strcmp(names[i], "lost+found") == 0) continue;
        const char *inner = dyna_arena_printf(arena, "%s/%s", folder, names[i]).ptr;
        DYNA_TRY(inner ? search(inner, depth + 1, arena, found) : DYNA_E_NO_MEMORY);
    }
    return DYNA_OK;
}

dyna_code_t dyna_export_find(const char *folder, dyna_arena_t *arena, const char ***folders, size_t *count) {
    dyna_buf_t found = {0};
    void *kept = NULL;
    dyna_code_t code = search(folder, 0, arena, &found);
    *count = found.len / sizeof **folders;
    code = keep_list(&found, code, arena, &kept);
    *folders = (const char **)kept;
    return code;
}

static bool read_count(dyna_node_t object, uint64_t *count) {
    int64_t number;
    if (!dyna_node_int64(dyna_node_get(object, "itemCount"), &number) || number < 0) return false;
    *count = (uint64_t)number;
    return true;
}

static dyna_code_t read_summary(dyna_export_t *export, dyna_arena_t *arena, uint64_t *item_count) {
    char path[PATH_MAX];
    dyna_str_t text;
    dyna_node_t root;
    DYNA_TRY(dyna_folder_path(path, export->folder, DYNA_EXPORT_SUMMARY));
    DYNA_TRY(dyna_file_read(path, arena, &text));
    if (dyna_json_parse_once(text, arena, &root) != DYNA_OK || !read_count(root, item_count))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s is not JSON with an itemCount", path);
    dyna_str_t format = dyna_node_str(dyna_node_get(root, "outputFormat"));
    if (format.ptr && !dyna_str_equal(format, dyna_s("DYNAMODB_JSON")))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "%s is of the format %.20s; export the table as DYNAMODB_JSON", path, format.ptr);
    export->incremental =
        dyna_str_equal(dyna_node_str(dyna_node_get(root, "exportType")), dyna_s("INCREMENTAL_EXPORT"));
    export->table_arn = dyna_node_str(dyna_node_get(root, "tableArn"));
    return DYNA_OK;
}

static dyna_code_t read_entry(dyna_str_t line, dyna_arena_t *arena, dyna_export_file_t *file) {
    dyna_node_t entry;
    DYNA_TRY(dyna_json_parse_once(line, arena, &entry));
    dyna_str_t key = dyna_node_str(dyna_node_get(entry, "dataFileS3Key")),
               md5 = dyna_node_str(dyna_node_get(entry, "md5Checksum"));
    if (!key.len || md5.len >= sizeof file->md5 || !read_count(entry, &file->item_count))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the line needs a dataFileS3Key, an itemCount and a valid md5Checksum");
    /* The key has the prefix of the bucket. Only its last part is used, so it cannot lead out of the folder.
     */
    const char *slash = strrchr(key.ptr, '/');
    file->name = slash ? slash + 1 : key.ptr;
    if (md5.len) memcpy(file->md5, md5.ptr, md5.len);
    return DYNA_OK;
}

static dyna_code_t read_entries(dyna_line_reader_t *reader, dyna_arena_t *arena, dyna_buf_t *files,
                                uint64_t *total) {
    for (;;) {
        dyna_str_t line;
        dyna_export_file_t file = {0};
        DYNA_TRY(dyna_line_reader_next(reader, &line));
        if (!line.ptr) return DYNA_OK;
        if (read_entry(line, arena, &file) != DYNA_OK) return dyna_line_reader_locate_error(reader);
        dyna_buf_add(files, &file, sizeof file);
        *total += file.item_count;
    }
}

dyna_code_t dyna_export_read_manifests(dyna_export_t *export, const char *folder, dyna_arena_t *arena) {
    char path[PATH_MAX];
    uint64_t stated = 0, listed = 0;
    dyna_line_reader_t *reader;
    *export = (dyna_export_t){.folder = folder};
    DYNA_TRY(read_summary(export, arena, &stated));
    DYNA_TRY(dyna_folder_path(path, folder, DYNA_EXPORT_FILE_LIST));
    DYNA_TRY(dyna_line_reader_open(&reader, path));
    dyna_buf_t files = {0};
    void *kept = NULL;
    dyna_code_t code = read_entries(reader, arena, &files, &listed);
    dyna_line_reader_free(reader);
    size_t count = files.len / sizeof *export->files;
    DYNA_TRY(keep_list(&files, code, arena, &kept));
    export->files = kept;
    export->file_count = count;
    if (listed == stated) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                     "%s lists %" PRIu64 " items, but " DYNA_EXPORT_SUMMARY " says %" PRIu64, path, listed,
                     stated);
}

dyna_str_t dyna_export_table_name(const dyna_export_t *export) {
    static const char marker[] = ":table/";
    const char *found = export->table_arn.ptr ? strstr(export->table_arn.ptr, marker) : NULL;
    return dyna_s(found ? found + strlen(marker) : NULL);
}

/* In S3, the incremental exports of a prefix share one folder of data, beside their own. */
dyna_code_t dyna_export_file_path(char path[PATH_MAX], const dyna_export_t *export, size_t file) {
    char folder[PATH_MAX];
    if (!export->incremental || dyna_folder_has(export->folder, "data"))
        return data_path(path, export->folder, export->files[file].name);
    DYNA_TRY(dyna_folder_path(folder, export->folder, ".."));
    return data_path(path, folder, export->files[file].name);
}

dyna_code_t dyna_export_open_file(dyna_line_reader_t **reader, const dyna_export_t *export, size_t file) {
    char path[PATH_MAX];
    *reader = NULL;
    DYNA_TRY(dyna_export_file_path(path, export, file));
    DYNA_TRY(dyna_line_reader_open(reader, path));
    dyna_code_t code =
        dyna_line_reader_expect(*reader, export->files[file].item_count, export->files[file].md5);
    if (code == DYNA_OK) return DYNA_OK;
    dyna_line_reader_free(*reader);
    *reader = NULL;
    return code;
}
