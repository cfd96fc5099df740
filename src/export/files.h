/* Paths, folders and small files, for exports. Each failure sets the last error, which names the path. */
#pragma once

#include "core/buf.h"

#include <limits.h>

/* Fails with what errno says, as in "cannot read PATH: No such file or directory". */
dyna_code_t dyna_fail_on_path(const char *action, const char *path);

dyna_code_t dyna_folder_path(char path[PATH_MAX], const char *folder, const char *name);

/* Whether `folder` has a file or folder of that name. */
bool dyna_folder_has(const char *folder, const char *name);

/* Makes a folder and those above it, unless they exist. */
dyna_code_t dyna_folder_make(const char *path);

/* The names of a folder's subfolders, sorted, in `arena`. */
dyna_code_t dyna_folder_list(const char *path, dyna_arena_t *arena, const char ***names, size_t *count);

/* Waits until the folder's entries are on the disk. */
dyna_code_t dyna_folder_sync(const char *path);

/* Writes the file `draft` and renames it to `path`, so that a kill leaves the old content or the new. With a
 * `draft` of NULL, it writes to `path` itself. */
dyna_code_t dyna_write_through(const char *draft, const char *path, dyna_str_t text);

/* Replaces a file of the folder in one step, and waits until that is on the disk. */
dyna_code_t dyna_folder_write(const char *folder, const char *name, dyna_buf_t *text);
