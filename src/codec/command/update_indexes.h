/* What a typed update does for the entity's indexes. */
#pragma once

#include "codec/command/update.h"
#include "codec/record/key.h"

/* A key attribute that has to be written or removed when `field` changes, or NULL. */
const dyna_key_def_t *dyna_key_depending_on(const dyna_entity_t *entity, const dyna_field_t *field);

/* Whether the table's key tells the value of `field`: it is an input of that key, or is computed from its
 * inputs alone. `*value` is NULL if it is not known, or is computed as absent. */
bool dyna_update_key_value(dyna_update_t *update, const dyna_field_t *field, const void **value);

/* Adds the actions on index keys that the caller's actions need, or refuses the update, naming what to set.
 */
void dyna_update_keep_indexes(dyna_update_t *update);
