/* The `when` of an index: whether the values of an item let it in. */
#pragma once

#include <dynaloop/key.h>

/* `value` is the field's type itself, never a box. An absent one, or NULL, lets no item in. */
bool dyna_index_filter_holds(const dyna_index_filter_t *filter, const void *value);

/* Whether all of the index's `when` holds for an entity's struct; true for an index without one. */
bool dyna_index_admits(const dyna_entity_t *entity, const dyna_index_def_t *index, const void *record);
