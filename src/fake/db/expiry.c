/* Finds expired items as the service does. A sweep needs no timer: it runs at the start of the first request
 * after it falls due, and nothing can observe the table before that. */
#include "fake/db/expiry.h"

static const int64_t five_years_s = 5 * 365 * 24 * 60 * 60;

static bool has_expired(const dyna_value_t *expiry, int64_t now_ms) {
    double seconds, now = (double)now_ms / 1000;
    if (!expiry || expiry->kind != DYNA_VALUE_N || dyna_value_as_double(expiry, &seconds) != DYNA_OK)
        return false;
    return seconds < now && now - seconds <= (double)five_years_s;
}

dyna_code_t dyna_db_expire(dyna_db_job_t *job, dyna_db_table_t *table) {
    DYNA_DB_EACH_ENTRY (entry, table->indexes[0]) {
        if (!has_expired(dyna_db_find(entry->row->item, table->ttl_attribute), job->now_ms)) continue;
        dyna_db_change_t *change;
        DYNA_TRY(dyna_db_stage(job, table, entry->row, NULL, &change));
        change->expired = true;
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_sweep(dyna_db_job_t *job) {
    dyna_db_t *db = job->db;
    if (!db->sweep_ms || job->now_ms - db->swept_ms < db->sweep_ms) return DYNA_OK;
    for (dyna_db_node_t *node = NULL; (node = dyna_db_tree_next(&db->tables, node));) {
        dyna_db_table_t *table = DYNA_CONTAINER(node, dyna_db_table_t, node);
        if (table->ttl_attribute.ptr) DYNA_TRY(dyna_db_expire(job, table));
        dyna_db_commit(job);
    }
    db->swept_ms = job->now_ms;
    return DYNA_OK;
}
