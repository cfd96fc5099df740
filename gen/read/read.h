/* From the YAML tree to the checked model. Reading goes on after an error, so that one run reports all. */
#pragma once

#include "../tree.h"

/* Never NULL; fit for the emitters only if the run has no error. `file` is the name without a directory. */
gen_schema_t *gen_read_schema(gen_run_t *run, const gen_node_t *root, const char *file);

/* The key attributes of an index with their types, as in "pk (S) / sk (S)". */
const char *gen_describe_keys(gen_run_t *run, const gen_index_t *index);

/* All of a vector index but its filters and projection, as in "cosine on Embedding (3 dimensions), ...". */
const char *gen_describe_vector_index(gen_run_t *run, const gen_vector_index_t *index);
