/* The operations that the fake answers. */
#pragma once

#include "fake/db/shape.h"

/* What an operation does, which decides the faults that can meet it. */
enum {
    DYNA_DB_READS = 1 << 0,  /* items */
    DYNA_DB_WRITES = 1 << 1, /* items */
    DYNA_DB_BATCH = 1 << 2,
    DYNA_DB_ATOMIC = 1 << 3,
    DYNA_DB_PAGED = 1 << 4,
    DYNA_DB_STREAMS = 1 << 5, /* belongs to the Streams API */
    DYNA_DB_PARTIQL = 1 << 6  /* its statements decide whether it reads or writes */
};

typedef struct {
    const char *name;
    const dyna_db_shape_t *members;
    dyna_code_t (*run)(dyna_db_job_t *job); /* after the shape was checked */
    unsigned traits;
} dyna_db_operation_t;

/* Each list ends with an operation that has no name. */
extern const dyna_db_operation_t dyna_db_item_operations[], dyna_db_page_operations[],
    dyna_db_batch_operations[], dyna_db_transaction_operations[], dyna_db_table_operations[],
    dyna_db_update_operations[], dyna_db_setting_operations[], dyna_db_stream_operations[],
    dyna_db_tag_operations[], dyna_db_statement_operations[], dyna_db_search_operations[];

/* NULL if the fake has none of that name. */
const dyna_db_operation_t *dyna_db_operation(dyna_str_t name);

/* Members that many requests share. */
#define DYNA_DB_LIST_OF(...) (&(const dyna_db_shape_t){NULL, __VA_ARGS__})
#define DYNA_DB_MEMBERS(...) ((const dyna_db_shape_t[]){__VA_ARGS__, {0}})
#define DYNA_DB_TABLE_NAME                                                                                   \
    { .name = "TableName", DYNA_SHAPE_TABLE, .required = true }
#define DYNA_DB_KEY                                                                                          \
    { .name = "Key", DYNA_SHAPE_ITEM, .required = true }
#define DYNA_DB_ITEM                                                                                         \
    { .name = "Item", DYNA_SHAPE_ITEM, .required = true }
#define DYNA_DB_TEXT(member)                                                                                 \
    { .name = (member), DYNA_SHAPE_STRING }
#define DYNA_DB_FLAG(member)                                                                                 \
    { .name = (member), DYNA_SHAPE_BOOL }
#define DYNA_DB_CHOICE(member, list)                                                                         \
    { .name = (member), DYNA_SHAPE_STRING, .choices = (list) }
#define DYNA_DB_NAMES                                                                                        \
    { .name = "ExpressionAttributeNames", DYNA_SHAPE_MAP, .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_STRING) }
#define DYNA_DB_VALUES                                                                                       \
    { .name = "ExpressionAttributeValues", DYNA_SHAPE_ITEM }
#define DYNA_DB_CAPACITY DYNA_DB_CHOICE("ReturnConsumedCapacity", "INDEXES, TOTAL, NONE")
#define DYNA_DB_METRICS DYNA_DB_CHOICE("ReturnItemCollectionMetrics", "SIZE, NONE")
#define DYNA_DB_PROJECTION DYNA_DB_TEXT("ProjectionExpression"), DYNA_DB_NAMES
#define DYNA_DB_GUARD                                                                                        \
    DYNA_DB_CHOICE("ReturnValuesOnConditionCheckFailure", "ALL_OLD, NONE"), DYNA_DB_NAMES, DYNA_DB_VALUES

/* The legacy parameters. Their shapes are in fake/expr/legacy.h. */
#define DYNA_DB_LEGACY_MAP(member, shape)                                                                    \
    { .name = (member), DYNA_SHAPE_MAP, .of = &(shape) }
#define DYNA_DB_JOINT DYNA_DB_CHOICE("ConditionalOperator", "OR, AND")
#define DYNA_DB_ATTRIBUTES_TO_GET                                                                            \
    { .name = "AttributesToGet", DYNA_SHAPE_LIST, .min = 1, .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_STRING) }
