/* What the transactions of items and those of PartiQL statements share, once their actions are read. */
#pragma once

#include "fake/ops/access.h"

enum { DYNA_DB_MAX_ACTIONS = 100 };

/* Why an action cancels its transaction. Zeroed, it does not. */
typedef struct {
    const char *code;
    dyna_str_t message, details;
} dyna_db_reason_t;

typedef struct {
    dyna_node_t actions; /* the request's list, which a repeat under the same token must equal */
    dyna_db_access_t accesses[DYNA_DB_MAX_ACTIONS];
    dyna_str_t tables[DYNA_DB_MAX_ACTIONS];
    dyna_db_reason_t reasons[DYNA_DB_MAX_ACTIONS];
    size_t count;
    bool cancelled;
} dyna_db_transaction_t;

/* Each locates the accesses in their tables, runs all of them or cancels, and writes the reply. */
dyna_code_t dyna_db_transact_write(dyna_db_job_t *job, dyna_db_transaction_t *transaction);
dyna_code_t dyna_db_transact_get(dyna_db_job_t *job, dyna_db_transaction_t *transaction);

/* The Code under which a transaction or a batch of statements reports the job's refusal. */
const char *dyna_db_reason_code(const dyna_db_job_t *job);

/* Turns the job's refusal into the reason of one action or statement, and clears its details. */
dyna_code_t dyna_db_take_reason(dyna_db_job_t *job, dyna_db_reason_t *reason);

/* Writes a reason as that member, or with `name == NULL` as an element. */
void dyna_db_put_reason(dyna_buf_t *out, const char *name, const dyna_db_reason_t *reason);
