/* A table's keys and indexes, from the files that tell them, or failing that from the names of attributes.
 * Each function fills what it learns into `layout`, with memory from `arena`. */
#pragma once

#include "cli/files/json.h"

void cli_layout_of_description(const dyna_table_description_t *table, dyna_arena_t *arena,
                               dyna_table_spec_t *layout);

/* From the table.json of an export, if that file is there. */
dyna_code_t cli_layout_of_definition(const char *path, dyna_arena_t *arena, dyna_table_spec_t *layout);

/* From a table of a NoSQL Workbench model. */
void cli_layout_of_model(const cli_json_table_t *table, dyna_arena_t *arena, dyna_table_spec_t *layout);

/* Guesses the table's keys from names such as pk and SK, or id. */
void cli_layout_guess_keys(const dyna_item_t *item, dyna_arena_t *arena, dyna_table_spec_t *layout);

/* Guesses global indexes from names such as GSI1PK and GSI1-SK. Their keys point into the items. */
void cli_layout_guess_indexes(dyna_item_t *const *items, size_t count, dyna_arena_t *arena,
                              dyna_table_spec_t *layout);
