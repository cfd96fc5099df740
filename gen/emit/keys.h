/* What the emitters of keys and of sort key conditions share. */
#pragma once

#include "../tables/tables.h"
#include "emit.h"

/* Emits the function ${inputs}, which makes the ${inputs}_t of an index's partition. */
void gen_emit_partition_constructor(gen_out_t *out, const gen_index_t *index);

/* Sets ${type}, ${field} and ${field_name}, and leaves the key as the subject of a clash. */
void gen_bind_input(gen_out_t *out, const gen_field_t *field);

/* Whether a literal follows the key's first `count` inputs, so that a prefix can end there. */
bool gen_key_has_prefix(const gen_key_t *key, size_t count);
