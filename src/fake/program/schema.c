/* --schema: creates the tables of a schema file through a client, exactly as a program with that schema
 * would. */
#include "fake/program/storage.h"
#include "load.h"

#include <dynaloop/admin.h>
#include <dynaloop/internal/model.h>
#include <stdio.h>

static dyna_code_t create(dyna_client_t *client, const dyna_table_spec_t *spec) {
    if (!spec->name)
        return dyna_fail(DYNA_E_CONFIG, "the schema names no table for %s; give that entity a `table`",
                         spec->entities[0]->record->name);
    dyna_create_table_opts_t opts = {
        .if_not_exists = true, .wait = true, .stream = DYNA_VIEW_NEW_AND_OLD_IMAGES};
    dyna_table_future_t future = dyna_create_table_future(client, NULL, spec, &opts);
    const dyna_error_t *error = dyna_table_await(future)->error;
    dyna_code_t code = error ? dyna_fail(error->code, "%s", error->message) : DYNA_OK;
    dyna_table_future_free(future);
    return code;
}

static dyna_code_t create_all(dyna_fake_t *fake, const gen_tables_t *tables) {
    uv_loop_t loop;
    dyna_client_t *client;
    if (uv_loop_init(&loop) != 0) return dyna_fail(DYNA_E_NO_MEMORY, "cannot make a loop");
    dyna_code_t code = dyna_fake_client(&client, fake, &loop, NULL);
    for (size_t i = 0; code == DYNA_OK && i < tables->spec_count; i++)
        code = create(client, &tables->specs[i]);
    if (client) dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return code;
}

dyna_code_t dyna_fake_create_schema(dyna_fake_t *fake, const char *path) {
    gen_loaded_t loaded = {0};
    dyna_buf_t report = {0};
    dyna_code_t code = gen_load(&loaded, (gen_source_t){.path = path}, &report);
    fputs(dyna_buf_view(&report).ptr, stderr);
    dyna_buf_free(&report);
    if (code == DYNA_OK) code = create_all(fake, loaded.tables);
    gen_unload(&loaded);
    return code;
}
