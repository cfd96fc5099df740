/* Stored items as the entities of a schema that was loaded at run time. */
#pragma once

#include "cli/model/target.h"

/* The entity of the target that an item belongs to, or NULL. Its discriminator decides; without one, the
 * entity whose key templates fit it with the most literal text. */
const gen_entity_tables_t *cli_identify(const cli_target_t *target, const dyna_item_t *item);

/* The name of the user's converter or function that the field needs, or NULL. */
const char *cli_own_code_of_field(const gen_field_t *field);

/* The first input of the index's templates that needs such code, so that its keys cannot be derived; or NULL.
 */
const gen_field_t *cli_underivable_input(const gen_index_t *index);

/* Refuses an entity whose items cannot be made from fields here, because a key needs a converter. */
dyna_code_t cli_require_derivable(const gen_entity_t *entity);

/* The struct of an item, in `arena`. DYNA_E_MAPPING if it does not fit. */
dyna_code_t cli_decode(const dyna_record_t *record, const dyna_item_t *item, dyna_arena_t *arena,
                       void **object);

/* The struct of a new item, for the typed verbs, from what cli_store_fields gave. A missing required field is
 * refused. A computed field must be given, as its function is not at hand. */
dyna_code_t cli_make_entity(const gen_entity_tables_t *entity, const dyna_item_t *fields, dyna_arena_t *arena,
                            void **object);

/* Adds to `view` what a person wants to see of an item: its fields under their names, those that only a key
 * holds included, and then its unknown attributes. DYNA_E_MAPPING if it does not fit. */
dyna_code_t cli_view(const gen_entity_tables_t *entity, const dyna_item_t *item, dyna_arena_t *arena,
                     dyna_item_t *view);
