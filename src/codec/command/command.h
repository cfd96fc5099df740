/* What the bodies of all commands on a table share. */
#pragma once

#include "codec/record/record.h"

#include <dynaloop/capacity.h>
#include <dynaloop/table.h>

/* A table, from names as given. */
dyna_table_t dyna_table_make(dyna_client_t *client, const dyna_entity_t *entity, const char *name,
                             const char *partition_key, const char *sort_key);

/* Says what is wrong with a table that is not valid. */
dyna_code_t dyna_table_refuse(const dyna_table_t *table);

/* A valid name needs no escaping in JSON. */
static inline dyna_code_t dyna_table_check(const dyna_table_t *table) {
    return table->valid ? DYNA_OK : dyna_table_refuse(table);
}

/* Whether `name` can name a table or an index: 3 to 255 of A-Z a-z 0-9 _ . - */
bool dyna_is_resource_name(dyna_str_t name);

/* The attribute names of a valid table's key, typed or not. The second is unset without a sort key. */
dyna_str_t dyna_table_partition_key(const dyna_table_t *table);
dyna_str_t dyna_table_sort_key(const dyna_table_t *table);

/* The table's entity; for a model-free one, the entity whose struct is a dyna_item_t. */
static inline const dyna_entity_t *dyna_table_model(const dyna_table_t *table) {
    return table->entity ? table->entity : &dyna_item_entity;
}

/* Checks the table and opens a command: {"TableName":"Shop" */
static inline dyna_code_t dyna_command_open(dyna_buf_t *body, const dyna_table_t *table) {
    DYNA_TRY(dyna_table_check(table));
    DYNA_BUF_LITERAL(body, "{\"TableName\":\"");
    dyna_buf_str(body, table->name);
    dyna_buf_char(body, '"');
    return DYNA_OK;
}

/* Writes a key as an object: {"pk":{...},"sk":{...}}. `key` is the entity's typed key, or on a model-free
 * table a dyna_item_key_t. The table is valid. */
dyna_code_t dyna_command_key(dyna_buf_t *body, const dyna_table_t *table, const void *key);

/* Writes ,"ReturnConsumedCapacity":... and ,"ReturnItemCollectionMetrics":... where asked for. */
dyna_code_t dyna_command_reports(dyna_buf_t *body, dyna_capacity_mode_t capacity, bool metrics);

/* Overwrites each ReturnValuesOnConditionCheckFailure in a finished body with spaces, so that nothing in it
 * moves. Returns whether there was any. */
bool dyna_command_omit_failed_item(dyna_buf_t *body);

/* Reads `item` into a new struct of the entity in `arena`. `*out` is NULL after a failure. */
dyna_code_t dyna_command_item(const dyna_entity_t *entity, dyna_node_t item, bool partial,
                              dyna_arena_t *arena, const void **out);

/* Adds a reply's ConsumedCapacity, one object or a list, to `sum` (zeroed at first), with all that it points
 * to in `arena`. It grows only when a new table or index appears. */
dyna_code_t dyna_capacity_add(dyna_capacity_t *sum, dyna_node_t reply, dyna_arena_t *arena);

/* Appends a reply's ItemCollectionMetrics to `metrics` (zeroed at first). `table` names the table of a single
 * write, and is unset for a batch or transaction. The reply's strings must live as long as `arena`. */
dyna_code_t dyna_metrics_add(dyna_collection_metrics_t *metrics, dyna_node_t reply, dyna_str_t table,
                             dyna_arena_t *arena);
