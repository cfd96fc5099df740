/* The calls of a load on an entity of --schema, whose fields get values that follow from the key's number. */
#pragma once

#include "options.h"

/* Loads the schema and sets `options->entity`, or exits with 2 if the entity cannot be loaded so. Call it
 * once, before any thread starts. */
void load_entity_open(load_options_t *options);
void load_entity_close(load_options_t *options);

const dyna_table_spec_t *load_entity_spec(const load_options_t *options);

bool load_entity_has_version(const load_options_t *options);

/* Starts a typed call, whose result begins as that of a model-free one. `opts` are the options of its verb,
 * which are completed here. */
dyna_code_t load_entity_call(const load_options_t *options, dyna_client_t *client, load_verb_t verb,
                             uint64_t key, void *opts, dyna_sink_t sink);
