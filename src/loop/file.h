/* Reading and writing small files that may hold secrets. These functions block, and are safe on any thread.
 */
#pragma once

#include "core/arena.h"

enum { DYNA_MAX_FILE = 4 << 20 };

/* The whole file without a byte order mark, in `arena` and NUL-terminated. Fails with DYNA_E_CONFIG and a
 * message that names it. */
dyna_code_t dyna_file_read(const char *path, dyna_arena_t *arena, dyna_str_t *text);

/* The same, trimmed; an empty file is an error. */
dyna_code_t dyna_file_read_token(const char *path, dyna_arena_t *arena, dyna_str_t *token);

/* Replaces a file in one step with one that only its owner can read. */
dyna_code_t dyna_file_replace(const char *path, dyna_str_t text);
