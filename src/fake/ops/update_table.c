/* UpdateTable. Everything is checked on a plan before the table changes. */
#include "fake/ops/definition.h"

#include <inttypes.h>

typedef struct {
    dyna_db_table_t *table;
    dyna_db_settings_t settings;
    dyna_db_throughput_t throughputs[DYNA_DB_MAX_INDEXES];
    dyna_node_t updates[DYNA_DB_MAX_INDEXES]; /* what the request says of each index */
    dyna_db_index_t *created;
    size_t deleted; /* a position, or 0 */
    dyna_str_t view;
    bool stream_off;
} plan_t;

static dyna_code_t plan_stream(dyna_db_job_t *job, plan_t *plan) {
    if (!dyna_db_has(job->request, "StreamSpecification")) return DYNA_OK;
    DYNA_TRY(dyna_db_read_stream_view(job, &plan->view));
    bool is_on = plan->table->stream && plan->table->stream->enabled;
    plan->stream_off = !plan->view.ptr;
    if (plan->stream_off == is_on) return DYNA_OK;
    return DYNA_DB_INVALID(job, "Table %s: TableName: %s",
                           is_on ? "already has an enabled stream" : "has no stream to disable",
                           plan->table->name.ptr);
}

static dyna_code_t refuse_second_index(dyna_db_job_t *job) {
    return dyna_db_refuse(
        job, "LimitExceededException",
        "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table");
}

static bool is_changing_an_index(const plan_t *plan, size_t except) {
    for (size_t i = 1; i < plan->table->index_count; i++) {
        dyna_db_phase_t phase = plan->table->indexes[i]->status.phase;
        if (i != except && (phase == DYNA_DB_CREATING || phase == DYNA_DB_DELETING)) return true;
    }
    return plan->created || plan->deleted;
}

static dyna_code_t plan_index(dyna_db_job_t *job, dyna_node_t element, dyna_db_index_kind_t kind,
                              plan_t *plan) {
    dyna_node_t creation = dyna_db_member(element, "Create"), removal = dyna_db_member(element, "Delete");
    dyna_node_t update = dyna_db_member(element, "Update"), action = creation.at  ? creation
                                                                     : removal.at ? removal
                                                                                  : update;
    if (kind == DYNA_DB_VECTOR && !creation.at == !removal.at)
        return DYNA_DB_BAD_VALUE(
            job, "One of VectorIndexUpdate.Create, VectorIndexUpdate.Delete must not be null");
    if (!!creation.at + !!removal.at + !!update.at != 1)
        return DYNA_DB_BAD_VALUE(
            job, "One of GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, "
                 "GlobalSecondaryIndexUpdate.Delete must not be null");
    dyna_str_t name = dyna_db_text(action, "IndexName");
    size_t position = dyna_db_index_position(plan->table, name);
    if (creation.at && position)
        return DYNA_DB_INVALID(job, "Attempting to create an index which already exists");
    if (!creation.at && (!position || dyna_db_kind_of(plan->table->indexes[position]) != kind))
        return DYNA_DB_NOT_FOUND(job, ": Index: %s not found", name.ptr);
    if (!update.at && is_changing_an_index(plan, position)) return refuse_second_index(job);
    if (creation.at)
        return dyna_db_read_index(job, creation, plan->table, &plan->settings, kind, &plan->created);
    if (plan->updates[position].at)
        return DYNA_DB_BAD_VALUE(
            job,
            "Only one global secondary index update per index is allowed simultaneously. "
            "Index: %s",
            name.ptr);
    plan->updates[position] = action;
    if (removal.at) plan->deleted = position;
    return DYNA_OK;
}

static dyna_code_t plan_throughputs(dyna_db_job_t *job, plan_t *plan) {
    plan->updates[0] = job->request;
    for (size_t i = 0; i < plan->table->index_count; i++) {
        const dyna_db_index_t *index = plan->table->indexes[i];
        plan->throughputs[i] = index->throughput;
        if (i && (!index->global || i == plan->deleted)) continue;
        if (index->vector && !plan->settings.on_demand) return dyna_db_refuse_provisioned_vectors(job);
        DYNA_TRY(dyna_db_read_throughput(job, plan->updates[i], index->name, plan->settings.on_demand,
                                         &plan->throughputs[i]));
        dyna_db_units_t old = index->throughput.provisioned, asked = plan->throughputs[i].provisioned;
        if (dyna_db_has(plan->updates[i], "ProvisionedThroughput") && old.read == asked.read &&
            old.write == asked.write)
            return DYNA_DB_INVALID(
                job,
                "The provisioned throughput for the %s%s will not change. The requested value "
                "equals the current value. Current ReadCapacityUnits: %" PRId64
                ". Current WriteCapacityUnits: %" PRId64 ".",
                i ? "index " : "table", i ? index->name.ptr : "", old.read, old.write);
    }
    return DYNA_OK;
}

static bool asks_for_a_change(dyna_node_t request) {
    DYNA_EACH_MEMBER (name, request) {
        dyna_str_t member = dyna_node_str(name);
        bool is_null = dyna_node_kind(dyna_node_value(name)) == DYNA_NODE_NULL;
        if (!is_null && !dyna_str_is(member, "TableName") && !dyna_str_is(member, "AttributeDefinitions"))
            return true;
    }
    return false;
}

static dyna_code_t make_plan(dyna_db_job_t *job, plan_t *plan) {
    if (!asks_for_a_change(job->request))
        return DYNA_DB_INVALID(
            job, "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, "
                 "GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required");
    DYNA_TRY(dyna_db_table_named(job, &plan->table));
    DYNA_TRY(dyna_db_check_idle(job, plan->table));
    plan->settings = plan->table->settings;
    DYNA_TRY(dyna_db_read_settings(job, plan->table, &plan->settings));
    DYNA_EACH_ELEMENT (element, dyna_node_get(job->request, "GlobalSecondaryIndexUpdates"))
        DYNA_TRY(plan_index(job, element, DYNA_DB_GLOBAL, plan));
    DYNA_EACH_ELEMENT (element, dyna_node_get(job->request, "VectorIndexUpdates"))
        DYNA_TRY(plan_index(job, element, DYNA_DB_VECTOR, plan));
    DYNA_TRY(plan_throughputs(job, plan));
    return plan_stream(job, plan);
}

/* What can fail comes first, and is undone if it does. */
static dyna_code_t allocate(dyna_db_job_t *job, const plan_t *plan) {
    /* The description is written after the change, so its room is taken now. A name can grow sixfold. */
    enum { DESCRIPTION_ROOM = 6 * 300 * (2 * DYNA_DB_MAX_DEFINITIONS + 100) };
    if (!dyna_buf_reserve(job->out, DESCRIPTION_ROOM + 6 * plan->settings.kms_key.len))
        return DYNA_E_NO_MEMORY;
    dyna_db_table_t *table = plan->table;
    if (plan->created) DYNA_TRY(dyna_db_index_add(job, table, plan->created));
    dyna_code_t code = plan->view.ptr ? dyna_db_stream_new(job, table, plan->view, &table->stream) : DYNA_OK;
    if (code != DYNA_OK && plan->created) dyna_db_index_remove(table, table->index_count - 1);
    return code;
}

static dyna_code_t update_table(dyna_db_job_t *job) {
    plan_t plan = {0};
    DYNA_TRY(make_plan(job, &plan));
    dyna_db_table_t *table = plan.table;
    size_t old_count = table->index_count;
    DYNA_TRY(dyna_db_check_change_quota(job));
    DYNA_TRY(allocate(job, &plan));
    dyna_db_count_change(job);
    table->settings = plan.settings;
    for (size_t i = 0; i < old_count; i++) {
        dyna_db_index_t *index = table->indexes[i];
        index->throughput = plan.throughputs[i];
        if (plan.updates[i].at && index->status.phase == DYNA_DB_ACTIVE)
            index->status = dyna_db_status(job, DYNA_DB_UPDATING);
    }
    if (plan.created) plan.created->status = dyna_db_status(job, DYNA_DB_CREATING);
    if (plan.deleted) table->indexes[plan.deleted]->status = dyna_db_status(job, DYNA_DB_DELETING);
    if (plan.stream_off) dyna_db_stream_disable(job, table->stream);
    dyna_db_put_table(job->out, "TableDescription", table);
    return DYNA_OK;
}

#define INDEX_NAME                                                                                           \
    { .name = "IndexName", DYNA_SHAPE_NAME, .required = true }

static const dyna_db_shape_t index_update_members[] = {
    {.name = "Create", DYNA_SHAPE_STRUCT, .of = dyna_db_global_index_members},
    {.name = "Update", DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(INDEX_NAME, DYNA_DB_THROUGHPUT)},
    {.name = "Delete", DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(INDEX_NAME)},
    {0},
};

static const dyna_db_shape_t vector_update_members[] = {
    {.name = "Create", DYNA_SHAPE_STRUCT, .of = dyna_db_vector_index_members},
    {.name = "Delete", DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(INDEX_NAME)},
    {0},
};

static const dyna_db_shape_t members[] = {
    DYNA_DB_TABLE_NAME,
    {.name = "AttributeDefinitions",
     DYNA_SHAPE_LIST,
     .max = DYNA_DB_MAX_DEFINITIONS,
     .of = &dyna_db_definition_shape},
    DYNA_DB_SETTINGS,
    {.name = "GlobalSecondaryIndexUpdates",
     DYNA_SHAPE_LIST,
     .min = 1,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = index_update_members)},
    {.name = "VectorIndexUpdates",
     DYNA_SHAPE_LIST,
     .min = 1,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = vector_update_members)},
    {0},
};

const dyna_db_operation_t dyna_db_update_operations[] = {{"UpdateTable", members, update_table, 0}, {0}};
