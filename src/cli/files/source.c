/* Turns arguments into files, tells CSV from JSON, and picks the table where a file or folder holds several.
 */
#include "cli/files/source.h"

#include "cli/files/layout.h"
#include "cli/frame/state.h"
#include "cli/frame/text.h"
#include "codec/json/reader.h"
#include "core/ascii.h"
#include "export/files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

const cli_option_t cli_source_options[] = {
    {.name = "source-table",
     .value = "NAME",
     .help = "The table to take, where a file or folder holds several."},
    {0},
};

static dyna_code_t choose_table(const cli_source_t *source, const char *path, const char *const *names,
                                size_t count, size_t *chosen) {
    const char *asked = cli_text(source->cli, "source-table"), *wanted = asked ? asked : source->table;
    size_t matches = 0;
    cli_suggestion_t suggestion = {.typed = dyna_s(wanted ? wanted : "")};
    *chosen = 0;
    for (size_t i = 0; i < count; i++) {
        cli_suggest(&suggestion, names[i]);
        if (gen_same(names[i], wanted) && !matches++) *chosen = i;
    }
    if (matches > 1)
        return CLI_REFUSE("%s holds the table %s more than once; name the part that you mean", path, wanted);
    if (matches || !count || (count == 1 && !asked)) return DYNA_OK;
    if (asked) return cli_refuse_name(&suggestion, cli_format(source->cli->arena, "%s holds no table", path));
    return CLI_MISUSE("%s holds several tables (%s); choose one with --source-table", path, suggestion.list);
}

/* ---- Listing the files ---- */

static dyna_code_t add_file(cli_source_t *source, cli_file_t file, dyna_buf_t *list) {
    struct stat found;
    if (stat(file.path, &found) != 0) return CLI_REFUSE("cannot read %s: %s", file.path, strerror(errno));
    source->is_repeatable &= S_ISREG(found.st_mode);
    file.size = S_ISREG(found.st_mode) ? (uint64_t)found.st_size : 0;
    source->bytes += file.size;
    source->fingerprint = cli_text_hash(
        dyna_s(cli_format(source->cli->arena, "%" PRIu64 " %s %" PRIu64 " %jd %ld", source->fingerprint,
                          file.path, file.size, (intmax_t)found.st_mtim.tv_sec, found.st_mtim.tv_nsec)));
    dyna_buf_add(list, &file, sizeof file);
    return DYNA_OK;
}

static dyna_code_t add_export(cli_source_t *source, const char *folder, dyna_buf_t *list) {
    dyna_arena_t *arena = source->cli->arena;
    const char **folders = NULL;
    size_t count = 0, chosen = 0;
    DYNA_TRY(dyna_export_find(folder, arena, &folders, &count));
    if (!count)
        return CLI_REFUSE("%s has no " DYNA_EXPORT_SUMMARY
                          ", so it is no export or an unfinished one; to read single files, name them",
                          folder);
    dyna_export_t *exports = CLI_NEW(arena, dyna_export_t, count);
    const char **names = CLI_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        DYNA_TRY(dyna_export_read_manifests(&exports[i], folders[i], arena));
        names[i] = cli_copy(arena, dyna_export_table_name(&exports[i]));
    }
    DYNA_TRY(choose_table(source, folder, names, count, &chosen));
    const dyna_export_t *export = &exports[chosen];
    char path[PATH_MAX];
    source->is_incremental |= export->incremental;
    if (*names[chosen]) source->layout.name = names[chosen];
    DYNA_TRY(dyna_folder_path(path, export->folder, DYNA_EXPORT_DEFINITION));
    DYNA_TRY(cli_layout_of_definition(path, arena, &source->layout));
    for (size_t i = 0; i < export->file_count; i++) {
        DYNA_TRY(dyna_export_file_path(path, export, i));
        DYNA_TRY(add_file(source, (cli_file_t){cli_copy(arena, dyna_s(path)), export, i, 0}, list));
    }
    return DYNA_OK;
}

dyna_code_t cli_source_open(cli_source_t *source, cli_t *cli) {
    dyna_buf_t list = {0};
    dyna_code_t code = DYNA_OK;
    source->cli = cli;
    source->is_repeatable = true;
    for (size_t i = 0; i < cli->argument_count && code == DYNA_OK; i++) {
        const char *path = strcmp(cli->arguments[i], "-") == 0 ? "/dev/stdin" : cli->arguments[i];
        struct stat found;
        bool is_folder = stat(path, &found) == 0 && S_ISDIR(found.st_mode);
        code =
            is_folder ? add_export(source, path, &list) : add_file(source, (cli_file_t){.path = path}, &list);
    }
    source->file_count = list.len / sizeof *source->files;
    source->files =
        memcpy(CLI_NEW(cli->arena, cli_file_t, source->file_count), cli_need_text(&list).ptr, list.len);
    dyna_buf_free(&list);
    return code;
}

/* ---- Reading them ---- */

static bool has_extension(const char *path, const char *extension) {
    size_t len = strlen(path), wanted = strlen(extension);
    if (len > 3 && strcmp(path + len - 3, ".gz") == 0) len -= 3;
    return len > wanted && dyna_ascii_equal(dyna_sn(path + len - wanted, wanted), dyna_s(extension));
}

static bool is_csv(cli_input_t *input) {
    int first = cli_input_peek(input, cli_input_skip_space(input, 0));
    if (has_extension(input->path, ".csv") || has_extension(input->path, ".tsv")) return true;
    return first != '{' && first != '[' && first != CLI_END && !has_extension(input->path, ".json") &&
           !has_extension(input->path, ".jsonl");
}

static dyna_code_t open_json(cli_source_t *source) {
    dyna_arena_t *arena = source->cli->arena;
    const cli_json_t *json = &source->json;
    cli_input_t *input = &source->input;
    int first = cli_input_peek(input, cli_input_skip_space(input, 0));
    /* Taken line by line, a document under a comment could yield its inner objects as records. */
    if (first != '{' && first != '[' && first != CLI_END && has_extension(input->path, ".json"))
        return cli_input_refuse(input, "JSON begins with { or [; remove what stands before that");
    DYNA_TRY(cli_json_open(&source->json, input));
    if (!json->table_count) return DYNA_OK;
    const char **names = CLI_NEW(arena, const char *, json->table_count);
    for (size_t i = 0; i < json->table_count; i++) {
        dyna_node_t name = {0};
        if (json->tables[i].name.ptr) (void)dyna_json_parse_once(json->tables[i].name, arena, &name);
        names[i] = cli_copy(arena, dyna_node_str(name));
    }
    DYNA_TRY(choose_table(source, source->input.path, names, json->table_count, &source->chosen_table));
    if (*names[source->chosen_table]) source->layout.name = names[source->chosen_table];
    cli_layout_of_model(&json->tables[source->chosen_table], arena, &source->layout);
    return DYNA_OK;
}

static dyna_code_t open_file(cli_source_t *source) {
    const cli_file_t *file = &source->files[source->file];
    dyna_line_reader_t *reader = NULL;
    DYNA_TRY(file->export ? dyna_export_open_file(&reader, file->export, file->position)
                          : dyna_line_reader_open(&reader, file->path));
    source->is_open = true;
    DYNA_TRY(cli_input_open(&source->input, file->path, reader, dyna_s("")));
    source->is_csv = !file->export && is_csv(&source->input);
    if (!source->is_csv) return open_json(source);
    if (!source->known)
        return CLI_REFUSE("%s is not JSON, and CSV has no types: only import takes it, with --schema",
                          file->path);
    const cli_csv_t *csv = &source->csv;
    DYNA_TRY(cli_csv_open(&source->csv, &source->input, source->known, source->ctx, source->cli->arena));
    if (csv->title_line)
        cli_say(source->cli, "%s:%" PRIu64 ": this is the header, and what stands above it is left out",
                file->path, csv->header_line);
    return DYNA_OK;
}

void cli_source_close(cli_source_t *source) {
    cli_csv_close(&source->csv);
    cli_input_close(&source->input);
    source->is_open = false;
}

static dyna_code_t next_in_file(cli_source_t *source, cli_record_t *record) {
    const cli_json_t *json = &source->json;
    if (source->is_csv) {
        DYNA_TRY(cli_csv_next(&source->csv));
        if (source->csv.cell_count) *record = (cli_record_t){.line = source->csv.line, .row = &source->csv};
        return DYNA_OK;
    }
    do DYNA_TRY(cli_json_next(&source->json, &record->json, &record->line));
    while (record->json.ptr && json->table_count && json->tables_entered - 1 != source->chosen_table);
    return DYNA_OK;
}

dyna_code_t cli_source_next(cli_source_t *source, cli_record_t *record) {
    *record = (cli_record_t){0};
    for (; source->file < source->file_count; source->file++, source->taken = 0) {
        const cli_file_t *file = &source->files[source->file];
        if (!source->is_open) DYNA_TRY(open_file(source));
        DYNA_TRY(next_in_file(source, record));
        if (record->json.ptr || record->row) {
            record->path = file->path;
            source->taken++;
            return DYNA_OK;
        }
        cli_source_close(source);
        source->bytes_done += file->size;
        uint64_t stated = file->export ? file->export->files[file->position].item_count : source->taken;
        if (stated != source->taken)
            return CLI_REFUSE("%s has %" PRIu64 " items, but its manifest says %" PRIu64, file->path,
                              source->taken, stated);
    }
    return DYNA_OK;
}

dyna_code_t cli_source_seek(cli_source_t *source, size_t file, uint64_t taken) {
    for (; source->file < file && source->file < source->file_count; source->file++)
        source->bytes_done += source->files[source->file].size;
    cli_record_t record;
    while (source->file == file && file < source->file_count && source->taken < taken)
        DYNA_TRY(cli_source_next(source, &record));
    return DYNA_OK;
}

uint64_t cli_source_estimate(const cli_source_t *source, uint64_t done) {
    uint64_t stated = 0, read = source->bytes_done +
                                (source->is_open ? dyna_line_reader_offset(source->input.reader) : 0);
    size_t i = 0;
    for (; i < source->file_count && source->files[i].export; i++)
        stated += source->files[i].export->files[source->files[i].position].item_count;
    if (i == source->file_count) return stated;
    return read && source->is_repeatable ? (uint64_t)((double)done * (double)source->bytes / (double)read)
                                         : 0;
}
