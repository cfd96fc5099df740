/* A deep copy of a record in two steps, for a caller that wants it in one block with other things. */
#pragma once

#include "codec/value/parts.h"
#include "core/arena.h"

#include <dynaloop/entity.h>

/* The room in an arena that a copy of `object` needs. */
DYNA_MUST_USE dyna_code_t dyna_record_copy_size(const dyna_record_t *record, const void *object,
                                                size_t *size);

/* The copy, or NULL with the last error set. */
void *dyna_record_copy_to(const dyna_record_t *record, const void *object, dyna_arena_t *arena);

/* Points a value of `type`, which is not in a box, to copies of what it points to. `value` may be NULL. */
void dyna_own_typed(dyna_copier_t *copier, const dyna_type_t *type, void *value);
