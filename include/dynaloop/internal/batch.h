/* For generated code: batches on any table, typed or model-free. The rules of <dynaloop/batch.h> apply. */
#pragma once

#include <dynaloop/batch.h>

DYNA_BEGIN_DECLS

typedef enum {
    DYNA_BATCH_GET = 1,
    DYNA_BATCH_PUT,
    DYNA_BATCH_DELETE,
    DYNA_BATCH_DELETE_ITEM /* by the key of an item */
} dyna_batch_kind_t;

/* `subjects` are `count` items or keys of `size` bytes. `opts` is a get's for a get, and otherwise NULL. */
DYNA_API size_t dyna_batch_add(dyna_batch_t *batch, dyna_batch_kind_t kind, const dyna_table_t *table,
                               const void *subjects, size_t count, size_t size, const void *opts);
/* A new batch of just these, under the options of their kind. */
DYNA_API DYNA_MUST_USE dyna_batch_t *dyna_batch_of(dyna_batch_kind_t kind, const dyna_table_t *table,
                                                   const void *subjects, size_t count, size_t size,
                                                   const void *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_batch_start(dyna_batch_t *batch, dyna_sink_t sink);
/* NULL also if that position is no get of `entity`. */
DYNA_API const void *dyna_batch_item_of(const dyna_batch_result_t *result, size_t position,
                                        const dyna_entity_t *entity);

DYNA_END_DECLS
