/* How dynaloop-fake gets its tables at the start and keeps them at the end. Call these while no server runs.
 *
 * A save is a folder with one export for each table. Beside its manifests each has table.json, which holds
 * the replies of DescribeTable and the other operations that describe the table. */
#pragma once

#include "export/export.h"
#include "fake/fake.h"

#define DYNA_FAKE_DEFINITION_FILE "table.json"
#define DYNA_FAKE_MARKER_FILE ".saved-by-dynaloop-fake"

/* Creates the tables of a schema file with their indexes, time to live and a stream of both images. Problems
 * in the schema go to stderr. */
dyna_code_t dyna_fake_create_schema(dyna_fake_t *fake, const char *path);

/* The exports to load from a folder: those that a fake saved there, or else all. */
typedef struct {
    dyna_export_t *items;
    size_t count;
} dyna_fake_exports_t;

dyna_code_t dyna_fake_find_exports(const char *folder, dyna_arena_t *arena, dyna_fake_exports_t *exports);

/* Creates the export's table from its table.json, if it has that file and the table does not exist yet. */
dyna_code_t dyna_fake_load_definition(dyna_fake_t *fake, const dyna_export_t *export, dyna_arena_t *arena);

/* Puts the export's items into its table. The stream gets no records of that. */
dyna_code_t dyna_fake_load_items(dyna_fake_t *fake, const dyna_export_t *export);

/* Makes the folder if need be, checks that a save can be written there, and locks it against other fakes
 * until the process ends. */
dyna_code_t dyna_fake_claim_folder(const char *folder);

/* Completes a save that was killed after it had written everything. */
dyna_code_t dyna_fake_finish_save(const char *folder);

/* Replaces the last save in the folder. Whenever the process is killed, the old save or the new one is whole.
 */
dyna_code_t dyna_fake_save(dyna_fake_t *fake, const char *folder);
