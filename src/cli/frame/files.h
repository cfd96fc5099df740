/* Small files that are read or written whole. Each failure names the file. */
#pragma once

#include "cli/frame/cli.h"

/* Reads a file of at most `limit` bytes into `arena`. One that is not there leaves `text` unset. */
dyna_code_t cli_read_file(const char *path, size_t limit, dyna_arena_t *arena, dyna_str_t *text);

/* Writes beside `path` and then renames, so that a kill leaves the old content or the new. */
dyna_code_t cli_write_file(const char *path, dyna_str_t text);
