/* Reads and replaces small files. */
#include "cli/frame/files.h"

#include "export/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

dyna_code_t cli_read_file(const char *path, size_t limit, dyna_arena_t *arena, dyna_str_t *text) {
    *text = dyna_s(NULL);
    FILE *file = fopen(path, "rb");
    if (!file) return errno == ENOENT ? DYNA_OK : dyna_fail_on_path("read", path);
    dyna_buf_t content = {0};
    char chunk[16384];
    for (size_t len; content.len <= limit && (len = fread(chunk, 1, sizeof chunk, file));)
        dyna_buf_add(&content, chunk, len);
    dyna_code_t code = ferror(file)          ? dyna_fail_on_path("read", path)
                       : content.len > limit ? CLI_REFUSE("%s is larger than %zu bytes", path, limit)
                                             : DYNA_OK;
    (void)fclose(file);
    *text = dyna_sn(cli_copy(arena, cli_need_text(&content)), content.len);
    dyna_buf_free(&content);
    return code;
}

dyna_code_t cli_write_file(const char *path, dyna_str_t text) {
    /* A link, a pipe or a device, such as /dev/stdout, is written to and never replaced. */
    struct stat found;
    if (lstat(path, &found) == 0 && !S_ISREG(found.st_mode)) return dyna_write_through(NULL, path, text);
    dyna_buf_t draft = {0};
    dyna_buf_printf(&draft, "%s.%ld.tmp", path, (long)getpid());
    dyna_code_t code = dyna_write_through(cli_need_text(&draft).ptr, path, text);
    dyna_buf_free(&draft);
    return code;
}
