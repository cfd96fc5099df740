/* Fills and drains the token buckets of tables and global indexes, and words the refusal of an empty one. */
#include "fake/db/throttle.h"

static dyna_code_t refuse(dyna_db_job_t *job, const dyna_db_table_t *table, const dyna_db_index_t *index,
                          bool write, bool on_demand) {
    job->details.len = 0;
    dyna_buf_printf(
        &job->details,
        ",\"%chrottlingReasons\":[{\"reason\":\"%s%s%sThroughputExceeded\",\"resource\":\"%s%s%.*s\"}]",
        on_demand ? 't' : 'T', index->global ? "Index" : "Table", write ? "Write" : "Read",
        on_demand ? "MaxOnDemand" : "Provisioned", table->arn.ptr, index->global ? "/index/" : "",
        DYNA_STR_ARGS(index->name));
    if (on_demand)
        return dyna_db_refuse(
            job, "ThrottlingException",
            "Throughput exceeds the maximum OnDemandThroughput configured on table or index");
    return dyna_db_refuse(job, "ProvisionedThroughputExceededException", DYNA_DB_THROTTLED_TEXT);
}

bool dyna_db_is_throttled(const dyna_db_job_t *job) {
    return strcmp(job->error, "ThrottlingException") == 0 ||
           strcmp(job->error, "ProvisionedThroughputExceededException") == 0;
}

static int64_t units_for(dyna_db_units_t units, bool write) { return write ? units.write : units.read; }

dyna_code_t dyna_db_spend(dyna_db_job_t *job, const dyna_db_table_t *table, size_t position, bool write,
                          uint64_t halves) {
    if (!dyna_db_is_metered(job, table)) return DYNA_OK;
    /* A local index uses the table's capacity. */
    dyna_db_index_t *index = table->indexes[table->indexes[position]->global ? position : 0];
    int64_t per_second = index->global ? 0 : units_for(table->capacity, write);
    bool on_demand = !per_second && table->settings.on_demand;
    if (!per_second && job->db->enforce_throughput)
        per_second =
            units_for(on_demand ? index->throughput.on_demand : index->throughput.provisioned, write);
    if (per_second <= 0) return DYNA_OK;

    dyna_db_bucket_t *bucket = &index->buckets[write];
    if (job->now_ms > bucket->updated_ms)
        bucket->used -= (double)(job->now_ms - bucket->updated_ms) * (double)per_second / 1000;
    if (bucket->used < 0) bucket->used = 0;
    bucket->updated_ms = job->now_ms;
    if (bucket->admitted != job->db->admission && bucket->used >= (double)per_second)
        return refuse(job, table, index, write, on_demand);
    bucket->admitted = job->db->admission;
    bucket->used += (double)halves / 2;
    return DYNA_OK;
}
