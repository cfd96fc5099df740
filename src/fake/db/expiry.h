/* Deleting the items whose time to live has passed. */
#pragma once

#include "fake/db/row.h"

/* Stages the deletion of the table's expired items. The table must have a time to live. */
dyna_code_t dyna_db_expire(dyna_db_job_t *job, dyna_db_table_t *table);

/* If a sweep is due, deletes the expired items of every table at once. Call it before the job stages
 * anything. */
dyna_code_t dyna_db_sweep(dyna_db_job_t *job);
