/* What an entity carries beside its fields, and telling which entity an item is. Any thread. */
#pragma once

#include <dynaloop/model.h>
#include <dynaloop/value.h>

DYNA_BEGIN_DECLS

/* Whether the item holds the entity's discriminator. Every item belongs to an entity that has none. */
DYNA_API bool dyna_item_is(const dyna_item_t *item, const dyna_entity_t *entity);

/* The next three read the `extras` member of a generated struct, which may be NULL. Setting that member to
 * NULL forgets all three. */

/* Whether it was read through a projection, so that a put of it is refused. */
DYNA_API bool dyna_extras_partial(const dyna_extras_t *extras);

/* The attributes that the schema does not know, which a put writes back. */
DYNA_API dyna_item_t dyna_extras_unknown(const dyna_extras_t *extras);

/* What `attribute` held if its lenient enum read as UNKNOWN, else NULL. */
DYNA_API const dyna_value_t *dyna_extras_enum(const dyna_extras_t *extras, const char *attribute);

DYNA_END_DECLS

#include <dynaloop/internal/entity.h>
