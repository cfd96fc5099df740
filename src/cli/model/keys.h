/* Keys and key conditions from terms: through an entity's templates, or without one as they are stored. */
#pragma once

#include "cli/model/terms.h"

/* A model-free read of one partition. */
typedef struct {
    dyna_index_t index; /* zeroed for the table */
    dyna_value_t partition;
    dyna_sk_t sort;
    bool empty; /* no key can match */
} cli_key_condition_t;

/* --index */
extern const cli_option_t cli_index_options[];

/* The index of --index in the described table; zeroed without that option. */
dyna_code_t cli_find_index(cli_t *cli, const cli_target_t *target, dyna_index_t *index);

/* Takes the terms that the keys of the table, or of --index, can serve. With an entity and without that
 * option, a global index is chosen if the terms give its partition and not the table's. Without an entity,
 * the table must be described. */
dyna_code_t cli_key_condition(cli_t *cli, const cli_target_t *target, cli_terms_t terms,
                              cli_key_condition_t *condition);

/* The key of one item, which must take all the terms. */
dyna_code_t cli_item_key(cli_t *cli, const cli_target_t *target, cli_terms_t terms, dyna_item_key_t *key);

/* The same as the typed key of the target's entity, such as order_key_t. */
dyna_code_t cli_typed_key(cli_t *cli, const cli_target_t *target, cli_terms_t terms, void **key);

/* A term's value for a key attribute of that type. */
dyna_code_t cli_key_value(const cli_term_t *term, dyna_value_kind_t type, dyna_arena_t *arena,
                          dyna_value_t *value);
