/* Time to live, point-in-time recovery and the account's limits. */
#include "fake/ops/definition.h"

enum { MAX_RECOVERY_DAYS = 35, DAY_MS = 24 * 60 * 60 * 1000 };

static dyna_code_t describe_ttl(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(dyna_db_table_named(job, &table));
    dyna_db_open(job->out, "TimeToLiveDescription", '{');
    if (table->ttl_attribute.ptr) dyna_db_put_text(job->out, "AttributeName", table->ttl_attribute);
    dyna_db_put_text(job->out, "TimeToLiveStatus", dyna_s(table->ttl_attribute.ptr ? "ENABLED" : "DISABLED"));
    dyna_buf_char(job->out, '}');
    return DYNA_OK;
}

static dyna_code_t update_ttl(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(dyna_db_table_named(job, &table));
    if (table->indexes[0]->status.phase != DYNA_DB_UPDATING) DYNA_TRY(dyna_db_check_idle(job, table));
    dyna_node_t wanted = dyna_node_get(job->request, "TimeToLiveSpecification");
    dyna_str_t attribute = dyna_db_text(wanted, "AttributeName"), current = table->ttl_attribute;
    bool enable = dyna_db_flag(wanted, "Enabled");
    if (current.ptr && !dyna_str_equal(current, attribute))
        return DYNA_DB_INVALID(
            job, "TimeToLive is active on a different AttributeName: current AttributeName is %s",
            current.ptr);
    if (enable == (current.ptr != NULL))
        return DYNA_DB_INVALID(job, "TimeToLive is already %sabled", enable ? "en" : "dis");
    attribute = enable ? dyna_arena_str(table->arena, attribute) : dyna_s(NULL);
    if (enable && !attribute.ptr) return DYNA_E_NO_MEMORY;
    DYNA_JSON_MEMBER(job->out, "TimeToLiveSpecification");
    dyna_json_node(job->out, wanted);
    DYNA_TRY(dyna_db_finish_reply(job));
    table->ttl_attribute = attribute;
    return DYNA_OK;
}

/* The fake keeps the setting of point-in-time recovery, but no backup. */
static void put_backups(dyna_db_job_t *job, int64_t days, int64_t since_ms) {
    dyna_buf_t *out = job->out;
    dyna_db_open(out, "ContinuousBackupsDescription", '{');
    dyna_db_put_text(out, "ContinuousBackupsStatus", dyna_s("ENABLED"));
    dyna_db_open(out, "PointInTimeRecoveryDescription", '{');
    dyna_db_put_text(out, "PointInTimeRecoveryStatus", dyna_s(days ? "ENABLED" : "DISABLED"));
    if (days) {
        int64_t oldest_ms = job->now_ms - days * DAY_MS;
        dyna_db_put_integer(out, "RecoveryPeriodInDays", days);
        dyna_db_put_time(out, "EarliestRestorableDateTime", oldest_ms > since_ms ? oldest_ms : since_ms);
        dyna_db_put_time(out, "LatestRestorableDateTime", job->now_ms);
    }
    DYNA_BUF_LITERAL(out, "}}");
}

static dyna_code_t find_backed_up_table(dyna_db_job_t *job, dyna_db_table_t **table) {
    dyna_str_t name = dyna_db_text(job->request, "TableName");
    dyna_code_t code = dyna_db_table_for_items(job, name, table);
    return code == DYNA_E_SERVICE
               ? dyna_db_refuse(job, "TableNotFoundException", "Table not found: %s", name.ptr)
               : code;
}

static dyna_code_t describe_backups(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(find_backed_up_table(job, &table));
    put_backups(job, table->recovery_days, table->recovery_since_ms);
    return DYNA_OK;
}

static dyna_code_t update_backups(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(find_backed_up_table(job, &table));
    dyna_node_t wanted = dyna_node_get(job->request, "PointInTimeRecoverySpecification");
    int64_t days = dyna_db_flag(wanted, "PointInTimeRecoveryEnabled")
                       ? dyna_db_integer(wanted, "RecoveryPeriodInDays", MAX_RECOVERY_DAYS)
                       : 0;
    int64_t since_ms = table->recovery_days ? table->recovery_since_ms : job->now_ms;
    put_backups(job, days, since_ms);
    DYNA_TRY(dyna_db_finish_reply(job));
    table->recovery_days = days;
    table->recovery_since_ms = since_ms;
    return DYNA_OK;
}

static dyna_code_t describe_limits(dyna_db_job_t *job) {
    enum { ACCOUNT_UNITS = 80000, TABLE_UNITS = 40000 }; /* the service's default quotas */
    dyna_db_put_integer(job->out, "AccountMaxReadCapacityUnits", ACCOUNT_UNITS);
    dyna_db_put_integer(job->out, "AccountMaxWriteCapacityUnits", ACCOUNT_UNITS);
    dyna_db_put_integer(job->out, "TableMaxReadCapacityUnits", TABLE_UNITS);
    dyna_db_put_integer(job->out, "TableMaxWriteCapacityUnits", TABLE_UNITS);
    return DYNA_OK;
}

static const dyna_db_shape_t ttl_members[] = {
    {.name = "Enabled", DYNA_SHAPE_BOOL, .required = true},
    {.name = "AttributeName", DYNA_SHAPE_STRING, .required = true, .min = 1, .max = 255},
    {0},
};

static const dyna_db_shape_t recovery_members[] = {
    {.name = "PointInTimeRecoveryEnabled", DYNA_SHAPE_BOOL, .required = true},
    {.name = "RecoveryPeriodInDays", DYNA_SHAPE_INTEGER, .min = 1, .max = MAX_RECOVERY_DAYS},
    {0},
};

const dyna_db_operation_t dyna_db_setting_operations[] = {
    {"DescribeContinuousBackups", DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME), describe_backups, 0},
    {"UpdateContinuousBackups",
     DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME, {.name = "PointInTimeRecoverySpecification",
                                          DYNA_SHAPE_STRUCT,
                                          .required = true,
                                          .of = recovery_members}),
     update_backups, 0},
    {"DescribeTimeToLive", DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME), describe_ttl, 0},
    {"UpdateTimeToLive",
     DYNA_DB_MEMBERS(
         DYNA_DB_TABLE_NAME,
         {.name = "TimeToLiveSpecification", DYNA_SHAPE_STRUCT, .required = true, .of = ttl_members}),
     update_ttl, 0},
    {"DescribeLimits", (const dyna_db_shape_t[]){{0}}, describe_limits, 0},
    {0},
};
