/* The input is an export: its two manifests and one data file, with a form feed after each of the first two.
 */
#include "core/arena.h"
#include "core/ascii.h"
#include "export/export.h"
#include "export/files.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_all(const char *folder, dyna_arena_t *arena) {
    dyna_export_t export;
    if (dyna_export_read_manifests(&export, folder, arena) != DYNA_OK) return;
    for (size_t i = 0; i < export.file_count; i++) {
        dyna_line_reader_t *reader;
        dyna_str_t line;
        uint64_t count = 0;
        dyna_code_t code = dyna_export_open_file(&reader, &export, i);
        while (code == DYNA_OK && (code = dyna_line_reader_next(reader, &line)) == DYNA_OK && line.ptr) {
            if (!line.len || memchr(line.ptr, '\n', line.len)) abort();
            count++;
        }
        if (code == DYNA_OK && count != export.files[i].item_count) abort();
        dyna_line_reader_free(reader);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {DYNA_EXPORT_SUMMARY, DYNA_EXPORT_FILE_LIST, "data/a", "data"};
    char folder[] = "/tmp/fuzz-export-XXXXXX", paths[4][PATH_MAX];
    if (!mkdtemp(folder)) abort();
    for (size_t i = 0; i < 4; i++)
        if (dyna_folder_path(paths[i], folder, names[i]) != DYNA_OK) abort();
    if (dyna_folder_make(paths[3]) != DYNA_OK) abort();
    dyna_str_t rest = dyna_sn((const char *)data, size);
    for (size_t i = 0; i < 3; i++) {
        dyna_str_t part = i < 2 ? dyna_ascii_split(&rest, '\f') : rest;
        FILE *file = fopen(paths[i], "w");
        if (!file || (part.len && fwrite(part.ptr, part.len, 1, file) != 1) || fclose(file) != 0) abort();
    }
    dyna_arena_t *arena = dyna_arena_new();
    read_all(folder, arena);
    dyna_arena_free(arena);
    for (size_t i = 0; i < 4; i++) remove(paths[i]);
    remove(folder);
    return 0;
}
