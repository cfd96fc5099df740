/* Makes, lists and syncs folders, and replaces small files in them. */
#include "export/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

dyna_code_t dyna_fail_on_path(const char *action, const char *path) {
    return dyna_fail(DYNA_E_CONFIG, "cannot %s %s: %s", action, path,
                     uv_strerror(uv_translate_sys_error(errno)));
}

dyna_code_t dyna_folder_path(char path[PATH_MAX], const char *folder, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX) return DYNA_OK;
    errno = ENAMETOOLONG;
    return dyna_fail_on_path("use", folder);
}

bool dyna_folder_has(const char *folder, const char *name) {
    char path[PATH_MAX];
    return dyna_folder_path(path, folder, name) == DYNA_OK && access(path, F_OK) == 0;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

dyna_code_t dyna_folder_make(const char *path) {
    char part[PATH_MAX];
    DYNA_TRY(dyna_folder_path(part, path, ""));
    for (char *slash = part; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(part, 0777) != 0) {
            int cause = errno;
            if (!is_folder(part)) return errno = cause, dyna_fail_on_path("make the folder", part);
        }
        *slash = '/';
    }
    return DYNA_OK;
}

dyna_code_t dyna_folder_list(const char *path, dyna_arena_t *arena, const char ***names, size_t *count) {
    struct dirent **entries;
    int total = scandir(path, &entries, NULL, alphasort);
    if (total < 0) return dyna_fail_on_path("read", path);
    *names = dyna_arena_alloc(arena, (size_t)total + 1, sizeof **names);
    *count = 0;
    bool failed = !*names;
    for (int i = 0; i < total; i++) {
        const char *name = entries[i]->d_name;
        char inner[PATH_MAX];
        if (!failed && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            dyna_folder_path(inner, path, name) == DYNA_OK && is_folder(inner)) {
            (*names)[*count] = dyna_arena_str(arena, dyna_s(name)).ptr;
            failed = !(*names)[(*count)++];
        }
        free(entries[i]);
    }
    free((void *)entries);
    return failed ? DYNA_E_NO_MEMORY : DYNA_OK;
}

dyna_code_t dyna_folder_sync(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    dyna_code_t code =
        folder >= 0 && (fsync(folder) == 0 || errno == EINVAL) ? DYNA_OK : dyna_fail_on_path("sync", path);
    if (folder >= 0) close(folder);
    return code;
}

static bool write_whole(const char *path, dyna_str_t text, bool sync) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    bool written = fwrite(text.ptr, 1, text.len, file) == text.len && fflush(file) == 0 &&
                   (!sync || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

dyna_code_t dyna_write_through(const char *draft, const char *path, dyna_str_t text) {
    if (draft ? write_whole(draft, text, true) && rename(draft, path) == 0 : write_whole(path, text, false))
        return DYNA_OK;
    dyna_code_t code = dyna_fail_on_path("write", path);
    if (draft) (void)unlink(draft);
    return code;
}

dyna_code_t dyna_folder_write(const char *folder, const char *name, dyna_buf_t *text) {
    char path[PATH_MAX], draft[PATH_MAX];
    DYNA_TRY(dyna_buf_check(text));
    DYNA_TRY(dyna_folder_path(path, folder, name));
    DYNA_TRY(dyna_folder_path(draft, folder, "unfinished.tmp"));
    DYNA_TRY(dyna_write_through(draft, path, dyna_buf_view(text)));
    return dyna_folder_sync(folder);
}
