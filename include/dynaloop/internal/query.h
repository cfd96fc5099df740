/* For generated code: any query or scan of any table. The rules of <dynaloop/query.h> apply. */
#pragma once

#include <dynaloop/query.h>

DYNA_BEGIN_DECLS

typedef enum {
    DYNA_READ_QUERY,
    DYNA_READ_QUERY_FIRST,
    DYNA_READ_QUERY_COUNT,
    DYNA_READ_FAN_OUT,
    DYNA_READ_FAN_OUT_COUNT,
    DYNA_READ_SCAN,
    DYNA_READ_PARALLEL_SCAN,
    DYNA_READ_SCAN_COUNT
} dyna_read_verb_t;

/* What a typed read goes over. */
typedef struct {
    const dyna_index_def_t *index;       /* the entity's table keys, or one of its indexes */
    const dyna_collection_t *collection; /* of a mixed read, whose first entity is the table's; else NULL */
    size_t partition_size;               /* of a typed partition, such as order_pk_t */
} dyna_read_source_t;

typedef struct {
    dyna_read_verb_t verb;
    const dyna_read_source_t *source; /* NULL: model-free, and the partitions are values */
    const dyna_table_t *table;
    const void *partitions;
    size_t count;
    const void *opts; /* the verb's */
} dyna_read_t;

DYNA_API DYNA_MUST_USE dyna_code_t dyna_read_start(const dyna_read_t *read, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_read_start_future(const dyna_read_t *read);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_read_json(const dyna_read_t *read, dyna_arena_t *arena,
                                                  dyna_str_t *json);

DYNA_END_DECLS
