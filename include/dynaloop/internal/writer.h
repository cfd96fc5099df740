/* For generated code: feeding a bulk writer from any table. The rules of <dynaloop/writer.h> apply. */
#pragma once

#include <dynaloop/writer.h>

DYNA_BEGIN_DECLS

/* Encodes and accepts one write. `subject` is an item or a key, as `kind` says. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_writer_add(dyna_writer_t *writer, dyna_batch_kind_t kind,
                                                   const dyna_table_t *table, const void *subject);

DYNA_END_DECLS
