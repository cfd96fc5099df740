/* One access to one item, alone or as part of a batch or transaction. Its steps are apart because the
 * service checks every part of a request before it looks at a table, and every key before it writes. */
#pragma once

#include "fake/db/capacity.h"
#include "fake/expr/expression.h"

typedef enum {
    DYNA_DB_GET_ITEM = 0,
    DYNA_DB_CHECK_ITEM,
    DYNA_DB_PUT_ITEM,
    DYNA_DB_DELETE_ITEM,
    DYNA_DB_UPDATE_ITEM
} dyna_db_access_kind_t;

typedef struct {
    dyna_db_access_kind_t kind;
    dyna_node_t request; /* the object with its Key or Item */
    dyna_item_t item;    /* that key or item */
    dyna_db_expressions_t expressions;
    dyna_db_table_t *table;
    dyna_str_t key; /* encoded */
    dyna_db_swap_t swap;
    bool is_statement; /* by the rules of PartiQL: a put needs a free key, and a delete of nothing succeeds */
} dyna_db_access_t;

/* Reads the key or item and the expressions. */
dyna_code_t dyna_db_access_read(dyna_db_job_t *job, dyna_db_access_t *access);

/* Checks them against the table of that name. */
dyna_code_t dyna_db_access_locate(dyna_db_job_t *job, dyna_db_access_t *access, dyna_str_t table);

/* Whether one of `count` located accesses before it has the same item. */
bool dyna_db_access_repeats(const dyna_db_access_t *access, size_t count);

/* Finds the row for `swap.before`; with `stale`, as the stale read of the job's fault would. */
void dyna_db_access_find(dyna_db_job_t *job, dyna_db_access_t *access, bool stale);

/* Charges for reading the found row, or for finding none. */
dyna_code_t dyna_db_access_charge_read(dyna_db_job_t *job, const dyna_db_access_t *access,
                                       dyna_db_rate_t rate);

/* Writes the found row, projected, as that member or element; nothing if there is none, or it fails the
 * filter. */
dyna_code_t dyna_db_access_put(dyna_db_job_t *job, const dyna_db_access_t *access, const char *name);

/* The same for what a write returns. `returns` is a value of ReturnValues, or NULL. */
dyna_code_t dyna_db_access_put_returned(dyna_db_job_t *job, const dyna_db_access_t *access,
                                        const char *returns, const char *name);

/* The refusal of a write that a CONFLICT fault has struck. */
static inline dyna_code_t dyna_db_refuse_conflict(dyna_db_job_t *job) {
    return dyna_db_refuse(job, "TransactionConflictException", "Transaction is ongoing for the item");
}

/* Checks the condition, and stages the write. After a refusal nothing more is staged, and a failed condition
 * has left its Item in the job's details. */
dyna_code_t dyna_db_access_stage(dyna_db_job_t *job, dyna_db_access_t *access, dyna_db_rate_t rate);

/* Refuses a path that leads into a key attribute of the table or an index. */
dyna_code_t dyna_db_check_key_paths(dyna_db_job_t *job, const dyna_db_table_t *table,
                                    dyna_db_targets_t targets, const dyna_db_expr_t *filter);

/* How many writes the job's reads are to miss, unless they are consistent. */
static inline size_t dyna_db_staleness(const dyna_db_job_t *job) {
    if (job->fault != DYNA_FAKE_STALE_READ) return 0;
    return job->fault_count ? job->fault_count : 1;
}
