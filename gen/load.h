/* Loads a schema at run time, for programs that work on any schema without generated code. */
#pragma once

#include "generate.h"
#include "tables/tables.h"

/* Immutable once loaded, so any thread may read it. */
typedef struct {
    const gen_tables_t *tables; /* built GEN_FOR_RUNNING; `tables->schema` is the checked schema */
    dyna_arena_t *arena;        /* holds all of it */
} gen_loaded_t;

/* Loads the schema in `source.text`, or if that is unset in the file `source.path`. Errors in the schema give
 * DYNA_E_INVALID_ARGUMENT and a line each in `report`; a file that cannot be read gives the same code and no
 * line. Either way the last error is set. */
dyna_code_t gen_load(gen_loaded_t *out, gen_source_t source, dyna_buf_t *report);

/* `loaded` may be zeroed. Close every client that was given its tables first. */
void gen_unload(gen_loaded_t *loaded);
