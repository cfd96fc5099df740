/* GetItem, PutItem, UpdateItem and DeleteItem. */
#include "fake/expr/legacy.h"
#include "fake/ops/access.h"
#include "fake/ops/operation.h"

static dyna_code_t prepare(dyna_db_job_t *job, dyna_db_access_kind_t kind, dyna_db_access_t *access) {
    *access = (dyna_db_access_t){.kind = kind, .request = job->request};
    DYNA_TRY(dyna_db_access_read(job, access));
    return dyna_db_access_locate(job, access, dyna_db_text(job->request, "TableName"));
}

static dyna_code_t get_item(dyna_db_job_t *job) {
    dyna_db_access_t access;
    DYNA_TRY(prepare(job, DYNA_DB_GET_ITEM, &access));
    dyna_db_rate_t rate = dyna_db_read_rate(job->request);
    dyna_db_access_find(job, &access, rate == DYNA_DB_EVENTUAL);
    DYNA_TRY(dyna_db_access_charge_read(job, &access, rate));
    DYNA_TRY(dyna_db_access_put(job, &access, "Item"));
    dyna_db_put_capacity(job, false, NULL);
    return DYNA_OK;
}

static dyna_code_t write_item(dyna_db_job_t *job, dyna_db_access_kind_t kind) {
    dyna_db_access_t access;
    DYNA_TRY(prepare(job, kind, &access));
    if (job->fault == DYNA_FAKE_CONFLICT) return dyna_db_refuse_conflict(job);
    DYNA_TRY(dyna_db_access_stage(job, &access, DYNA_DB_CONSISTENT));
    DYNA_TRY(dyna_db_access_put_returned(job, &access, dyna_db_text(job->request, "ReturnValues").ptr,
                                         "Attributes"));
    dyna_db_put_capacity(job, false, NULL);
    return dyna_db_put_collections(job, false);
}

static dyna_code_t put_item(dyna_db_job_t *job) { return write_item(job, DYNA_DB_PUT_ITEM); }
static dyna_code_t update_item(dyna_db_job_t *job) { return write_item(job, DYNA_DB_UPDATE_ITEM); }
static dyna_code_t delete_item(dyna_db_job_t *job) { return write_item(job, DYNA_DB_DELETE_ITEM); }

#define WRITE_MEMBERS                                                                                        \
    DYNA_DB_CAPACITY, DYNA_DB_TABLE_NAME, DYNA_DB_METRICS,                                                   \
        DYNA_DB_CHOICE("ReturnValues", "ALL_NEW, UPDATED_OLD, ALL_OLD, NONE, UPDATED_NEW"),                  \
        DYNA_DB_TEXT("ConditionExpression"), DYNA_DB_GUARD, DYNA_DB_JOINT,                                   \
        DYNA_DB_LEGACY_MAP("Expected", dyna_db_expected_shape)

const dyna_db_operation_t dyna_db_item_operations[] = {
    {"GetItem",
     DYNA_DB_MEMBERS(DYNA_DB_CAPACITY, DYNA_DB_TABLE_NAME, DYNA_DB_KEY, DYNA_DB_FLAG("ConsistentRead"),
                     DYNA_DB_PROJECTION, DYNA_DB_ATTRIBUTES_TO_GET),
     get_item, DYNA_DB_READS},
    {"PutItem", DYNA_DB_MEMBERS(WRITE_MEMBERS, DYNA_DB_ITEM), put_item, DYNA_DB_WRITES},
    {"UpdateItem",
     DYNA_DB_MEMBERS(WRITE_MEMBERS, DYNA_DB_KEY, DYNA_DB_TEXT("UpdateExpression"),
                     DYNA_DB_LEGACY_MAP("AttributeUpdates", dyna_db_attribute_update_shape)),
     update_item, DYNA_DB_WRITES},
    {"DeleteItem", DYNA_DB_MEMBERS(WRITE_MEMBERS, DYNA_DB_KEY), delete_item, DYNA_DB_WRITES},
    {0},
};
