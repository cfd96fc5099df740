/* For generated code: transaction steps on any table. The rules of <dynaloop/transaction.h> apply. */
#pragma once

#include <dynaloop/transaction.h>

DYNA_BEGIN_DECLS

DYNA_API dyna_step_t dyna_tx_add_write(dyna_tx_t *tx, dyna_write_kind_t kind, const dyna_table_t *table,
                                       const void *subject, const void *opts);
DYNA_API dyna_step_t dyna_tx_add_get(dyna_tx_t *tx, const dyna_table_t *table, const void *key,
                                     const void *opts);

/* The step's item, if it is one of `entity`; otherwise NULL. */
static inline const void *dyna_tx_item_of(const dyna_tx_result_t *result, dyna_step_t step,
                                          const dyna_entity_t *entity) {
    const dyna_step_result_t *own = dyna_tx_step(result, step);
    return own->entity == entity ? own->item : NULL;
}

DYNA_END_DECLS
