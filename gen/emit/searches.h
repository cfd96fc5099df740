/* The searches of vector indexes, which are emitted among the reads of a table. */
#pragma once

#include "emit.h"

void gen_emit_searches(gen_out_t *out, const gen_entity_t *entity);
