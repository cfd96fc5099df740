/* Throttling by capacity. Each table and global index has a token bucket for reads and one for writes, which
 * holds one second of its capacity. A request passes while the bucket is not empty, and may overdraw it. */
#pragma once

#include "fake/db/table.h"

/* Takes `halves` half units from the bucket that pays for the index at `position`, or refuses the request.
 * Once a bucket has let a request pass, it lets the rest of that request pass too. */
dyna_code_t dyna_db_spend(dyna_db_job_t *job, const dyna_db_table_t *table, size_t position, bool write,
                          uint64_t halves);

/* Whether the job can be throttled on this table at all. */
static inline bool dyna_db_is_metered(const dyna_db_job_t *job, const dyna_db_table_t *table) {
    return job->metered && (job->db->enforce_throughput || table->capacity.read || table->capacity.write);
}

/* Begins a part of a batch, which the buckets admit or refuse as a request of its own. */
static inline void dyna_db_next_admission(dyna_db_job_t *job) { job->db->admission++; }

/* Whether the job's refusal is throttling. */
bool dyna_db_is_throttled(const dyna_db_job_t *job);

#define DYNA_DB_THROTTLED_TEXT                                                                               \
    "The level of configured provisioned throughput for the table was exceeded. Consider increasing your "   \
    "provisioning level with the UpdateTable API."
