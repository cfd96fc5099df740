/* Reads and checks a schema, and builds its tables in memory. */
#include "load.h"

#include <errno.h>

typedef struct {
    gen_source_t source;
    dyna_buf_t *report;
    const gen_tables_t *tables;
} loading_t;

static void load(gen_run_t *run, void *ctx) {
    loading_t *loading = ctx;
    const char *path = gen_printf(run, "%s", loading->source.path);
    const gen_schema_t *schema = gen_read_schema_source(run, &(gen_source_t){path, loading->source.text});
    if (run->error_count)
        gen_print_findings(run, path, false, loading->report);
    else
        loading->tables = gen_build_tables(run, schema, GEN_FOR_RUNNING);
}

static dyna_code_t load_text(gen_loaded_t *out, gen_source_t source, dyna_buf_t *report) {
    loading_t loading = {source, report, NULL};
    gen_run_t run = {.arena = out->arena = dyna_arena_new()};
    if (!run.arena) return DYNA_E_NO_MEMORY;
    if (!gen_guard(&run, load, &loading)) return dyna_fail(DYNA_E_NO_MEMORY, "%s", run.fatal);
    out->tables = loading.tables;
    return out->tables ? DYNA_OK : dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s has errors", source.path);
}

dyna_code_t gen_load(gen_loaded_t *out, gen_source_t source, dyna_buf_t *report) {
    *out = (gen_loaded_t){0};
    dyna_buf_t text = {0};
    dyna_code_t code =
        source.text.ptr || gen_read_source(&source, &text)
            ? load_text(out, source, report)
            : dyna_fail(DYNA_E_INVALID_ARGUMENT, "cannot read %s: %s", source.path, strerror(errno));
    dyna_buf_free(&text);
    if (code != DYNA_OK) gen_unload(out);
    return code;
}

void gen_unload(gen_loaded_t *loaded) {
    dyna_arena_free(loaded->arena);
    *loaded = (gen_loaded_t){0};
}
