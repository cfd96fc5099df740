/* Finds an operation by its name. */
#include "fake/ops/operation.h"

const dyna_db_operation_t *dyna_db_operation(dyna_str_t name) {
    static const dyna_db_operation_t *const lists[] = {
        dyna_db_item_operations,        dyna_db_page_operations,   dyna_db_batch_operations,
        dyna_db_transaction_operations, dyna_db_table_operations,  dyna_db_update_operations,
        dyna_db_setting_operations,     dyna_db_stream_operations, dyna_db_tag_operations,
        dyna_db_statement_operations,   dyna_db_search_operations};
    for (size_t i = 0; i < DYNA_COUNT(lists); i++)
        for (const dyna_db_operation_t *operation = lists[i]; operation->name; operation++)
            if (dyna_str_is(name, operation->name)) return operation;
    return NULL;
}
