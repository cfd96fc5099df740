/* Reads and replaces small files. */
#include "cli/frame/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

dyna_code_t cli_read_file(const char *path, size_t limit, dyna_arena_t *arena, dyna_str_t *text) {
    *text = dyna_s(NULL);
    FILE *file = fopen(path, "rb");
    if (!file) return errno == ENOENT ? DYNA_OK : CLI_FAIL("cannot read %s: %s", path, strerror(errno));
    dyna_buf_t content = {0};
    char chunk[16384];
    for (size_t len; content.len <= limit && (len = fread(chunk, 1, sizeof chunk, file));)
        dyna_buf_add(&content, chunk, len);
    dyna_code_t code = ferror(file)          ? CLI_FAIL("cannot read %s: %s", path, strerror(errno))
                       : content.len > limit ? CLI_REFUSE("%s is larger than %zu bytes", path, limit)
                                             : DYNA_OK;
    (void)fclose(file);
    *text = dyna_sn(cli_copy(arena, cli_need_text(&content)), content.len);
    dyna_buf_free(&content);
    return code;
}

static bool write_whole(const char *path, dyna_str_t text, bool sync) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool written = fwrite(text.ptr, 1, text.len, file) == text.len && fflush(file) == 0 &&
                   (!sync || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

dyna_code_t cli_write_file(const char *path, dyna_str_t text) {
    dyna_buf_t name = {0};
    dyna_buf_printf(&name, "%s.%ld.tmp", path, (long)getpid());
    const char *draft = cli_need_text(&name).ptr;
    /* A link, a pipe or a device, such as /dev/stdout, is written to and never replaced. */
    struct stat found;
    bool in_place = lstat(path, &found) == 0 && !S_ISREG(found.st_mode);
    bool written = in_place ? write_whole(path, text, false)
                            : write_whole(draft, text, true) && rename(draft, path) == 0;
    dyna_code_t code = written ? DYNA_OK : CLI_FAIL("cannot write %s: %s", path, strerror(errno));
    if (!written && !in_place) (void)unlink(draft);
    dyna_buf_free(&name);
    return code;
}
