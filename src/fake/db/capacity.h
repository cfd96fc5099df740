/* Consumed capacity, counted only for a request that asks for it or can be throttled. Charging refuses a
 * request whose capacity is used up. */
#pragma once

#include "fake/db/row.h"

/* What a job used of one table, in half units, by position of the index. */
typedef struct dyna_db_usage {
    struct dyna_db_usage *next;
    const dyna_db_table_t *table;
    uint64_t halves[DYNA_DB_MAX_INDEXES];
} dyna_db_usage_t;

/* What a unit of 4 KB costs, in halves. */
typedef enum { DYNA_DB_EVENTUAL = 1, DYNA_DB_CONSISTENT = 2, DYNA_DB_TRANSACTIONAL = 4 } dyna_db_rate_t;

static inline dyna_db_rate_t dyna_db_read_rate(dyna_node_t request) {
    return dyna_db_flag(request, "ConsistentRead") ? DYNA_DB_CONSISTENT : DYNA_DB_EVENTUAL;
}

dyna_code_t dyna_db_charge_read(dyna_db_job_t *job, const dyna_db_table_t *table, size_t position,
                                size_t bytes, dyna_db_rate_t rate);

/* Charges the table and each index whose contents change. */
dyna_code_t dyna_db_charge_write(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_db_swap_t swap,
                                 dyna_db_rate_t rate);

/* Writes ConsumedCapacity, as a list for a request that can have several tables. A transaction also gives
 * each figure under the name `repeated_as`; others pass NULL. */
void dyna_db_put_capacity(dyna_db_job_t *job, bool as_list, const char *repeated_as);

/* Writes ItemCollectionMetrics for the staged changes, if they were asked for. */
dyna_code_t dyna_db_put_collections(dyna_db_job_t *job, bool by_table);
