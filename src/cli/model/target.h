/* What a command works on: a table, and with --schema the entities that live there. */
#pragma once

#include "cli/frame/cli.h"

/* --schema and --table */
extern const cli_option_t cli_target_options[];

typedef struct {
    const char *name;                     /* the table, as it is deployed */
    const dyna_table_spec_t *spec;        /* NULL without a schema */
    const gen_entity_tables_t **entities; /* those of the table */
    size_t entity_count;
    const gen_entity_tables_t *entity;           /* the one that the command line names, or NULL */
    const dyna_table_description_t *description; /* NULL until cli_describe */
} cli_target_t;

/* Loads --schema into `cli->schema`, unless it is there or not given, and prints the errors in it. */
dyna_code_t cli_load_schema(cli_t *cli);

/* The entity of that name, in any letter case; a suggestion if there is none. */
dyna_code_t cli_find_entity(cli_t *cli, const char *name, const gen_entity_tables_t **entity);

/* The tables that the command line means: the one of --table, or else all of the schema. If --table is none
 * of the declared names, it is the deployed name of the schema's only table. This sends nothing. */
dyna_code_t cli_find_targets(cli_t *cli, cli_target_t **targets, size_t *count);

/* Exactly one table. A first argument that is no term, such as Order, names an entity and so its table; it is
 * taken off the arguments. */
dyna_code_t cli_find_target(cli_t *cli, cli_target_t *target);

/* The same for an entity that is named otherwise, or with NULL for none. It leaves the arguments alone. */
dyna_code_t cli_find_target_of(cli_t *cli, const char *entity_name, cli_target_t *target);

/* Connects, and sets `target->description`. */
dyna_code_t cli_describe(cli_t *cli, cli_target_t *target);

/* The table for model-free calls. It connects, and describes the table if no schema gives its keys. */
dyna_code_t cli_open_table(cli_t *cli, cli_target_t *target, dyna_table_t *table);

/* The attribute for which time to live is on, or NULL. */
dyna_code_t cli_describe_ttl(cli_t *cli, const char *table, const char **attribute);

/* What the described table lacks of its spec and of `stream`; DYNA_E_TABLE_DRIFT if it has other keys. This
 * changes nothing. */
dyna_code_t cli_find_drift(cli_t *cli, const cli_target_t *target, dyna_stream_view_t stream,
                           const dyna_drift_t **drift, size_t *count);
