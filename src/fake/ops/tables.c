/* CreateTable, DescribeTable, DeleteTable and ListTables. */
#include "fake/ops/definition.h"

enum { MAX_LISTED = 100 };

static dyna_code_t read_indexes(dyna_db_job_t *job, dyna_db_table_t *table, const char *member,
                                dyna_db_index_kind_t kind) {
    dyna_node_t list = dyna_db_member(job->request, member);
    if (!list.at) return DYNA_OK;
    if (!dyna_node_count(list)) return DYNA_DB_BAD_VALUE(job, "List of %s is empty", member);
    if (kind == DYNA_DB_LOCAL && table->indexes[0]->schema.count < 2)
        return DYNA_DB_BAD_VALUE(
            job, "Table KeySchema does not have a range key, which is required when specifying a "
                 "LocalSecondaryIndex");
    DYNA_EACH_ELEMENT (element, list) {
        dyna_db_index_t *index;
        DYNA_TRY(dyna_db_read_index(job, element, table, &table->settings, kind, &index));
        if (index->global) index->status = table->indexes[0]->status;
        DYNA_TRY(dyna_db_index_add(job, table, index));
    }
    return DYNA_OK;
}

static dyna_code_t check_definitions_used(dyna_db_job_t *job, const dyna_db_table_t *table) {
    for (size_t i = 0; i < table->settings.definition_count; i++) {
        dyna_str_t name = table->settings.definitions[i].name;
        if (dyna_db_is_key_attribute(table, name)) continue;
        if (table->index_count > 1)
            return DYNA_DB_BAD_VALUE(job, "Some AttributeDefinitions are not used: %s", name.ptr);
        return DYNA_DB_BAD_VALUE(
            job, "Number of attributes in KeySchema does not exactly match number of attributes "
                 "defined in AttributeDefinitions");
    }
    return DYNA_OK;
}

static dyna_code_t define(dyna_db_job_t *job, dyna_db_table_t *table) {
    dyna_node_t request = job->request;
    dyna_db_index_t *own = dyna_arena_alloc(table->arena, 1, sizeof *own);
    table->name = dyna_arena_str(table->arena, dyna_db_text(request, "TableName"));
    if (!own || !table->name.ptr) return DYNA_E_NO_MEMORY;
    table->arn = dyna_arena_printf(table->arena, DYNA_DB_ARN_PREFIX "%s", table->name.ptr);
    if (!table->arn.ptr) return DYNA_E_NO_MEMORY;
    own->projects_all = true;
    own->status = dyna_db_status(job, DYNA_DB_CREATING);
    dyna_db_tree_init(&own->entries);
    table->indexes[table->index_count++] = own;
    DYNA_TRY(dyna_db_read_settings(job, table, &table->settings));
    DYNA_TRY(
        dyna_db_read_throughput(job, request, dyna_s(NULL), table->settings.on_demand, &own->throughput));
    if (dyna_node_count(dyna_node_get(request, "KeySchema")) > table->settings.definition_count)
        return DYNA_DB_INVALID(job, "Invalid KeySchema: Some index key attribute have no definition");
    DYNA_TRY(dyna_db_read_schema(job, request, &table->settings, false, &own->schema));
    DYNA_TRY(read_indexes(job, table, "GlobalSecondaryIndexes", DYNA_DB_GLOBAL));
    DYNA_TRY(read_indexes(job, table, "LocalSecondaryIndexes", DYNA_DB_LOCAL));
    DYNA_TRY(read_indexes(job, table, "VectorIndexes", DYNA_DB_VECTOR));
    DYNA_TRY(check_definitions_used(job, table));
    return dyna_db_retag(job, table);
}

/* The reply is complete before the table is added, so that a failure leaves none. */
static dyna_code_t create(dyna_db_job_t *job, dyna_db_table_t *table) {
    dyna_str_t view;
    DYNA_TRY(define(job, table));
    DYNA_TRY(dyna_db_read_stream_view(job, &view));
    if (dyna_db_table_find(job, table->name))
        return dyna_db_refuse(job, "ResourceInUseException", "Table already exists: %s", table->name.ptr);
    DYNA_TRY(dyna_db_check_change_quota(job));
    table->serial = ++job->db->serial;
    table->created_ms = job->now_ms;
    if (view.ptr) DYNA_TRY(dyna_db_stream_new(job, table, view, &table->stream));
    dyna_db_put_table(job->out, "TableDescription", table);
    DYNA_TRY(dyna_db_finish_reply(job));
    table->node.key = table->name;
    dyna_db_tree_insert(&job->db->tables, &table->node);
    dyna_db_count_change(job);
    return DYNA_OK;
}

static dyna_code_t create_table(dyna_db_job_t *job) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_db_table_t *table = arena ? dyna_arena_alloc(arena, 1, sizeof *table) : NULL;
    if (!table) {
        dyna_arena_free(arena);
        return DYNA_E_NO_MEMORY;
    }
    table->arena = arena;
    dyna_code_t code = create(job, table);
    if (code == DYNA_OK) return DYNA_OK;
    if (table->stream) dyna_db_stream_drop(job->db, table->stream);
    dyna_db_table_free(table);
    return code;
}

static dyna_code_t describe_table(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(dyna_db_table_named(job, &table));
    dyna_db_put_table(job->out, "Table", table);
    return DYNA_OK;
}

static dyna_code_t delete_table(dyna_db_job_t *job) {
    dyna_db_table_t *table;
    DYNA_TRY(dyna_db_table_named(job, &table));
    dyna_db_status_t *status = &table->indexes[0]->status, before = *status;
    if (status->phase != DYNA_DB_DELETING) {
        DYNA_TRY(dyna_db_check_idle(job, table));
        if (table->settings.protected)
            return DYNA_DB_INVALID(
                job, "Resource cannot be deleted as it is currently protected against deletion. Disable "
                     "deletion protection first.");
        DYNA_TRY(dyna_db_check_change_quota(job));
        *status = dyna_db_status(job, DYNA_DB_DELETING);
    }
    dyna_db_put_table(job->out, "TableDescription", table);
    if (dyna_db_finish_reply(job) != DYNA_OK) {
        *status = before;
        return DYNA_E_NO_MEMORY;
    }
    if (before.phase != DYNA_DB_DELETING) dyna_db_count_change(job);
    dyna_db_stream_disable(job, table->stream);
    dyna_db_table_find(job, dyna_db_text(job->request, "TableName")); /* frees it now if there is no delay */
    return DYNA_OK;
}

static dyna_code_t list_tables(dyna_db_job_t *job) {
    const dyna_db_tree_t *tables = &job->db->tables;
    dyna_str_t start = dyna_db_text(job->request, "ExclusiveStartTableName"), last = {0};
    int64_t left = dyna_db_integer(job->request, "Limit", MAX_LISTED);
    dyna_db_node_t *node = dyna_db_tree_seek(tables, start), *next;
    dyna_db_open(job->out, "TableNames", '[');
    for (; node && left; node = next) {
        next = dyna_db_tree_next(tables, node);
        if (dyna_str_equal(node->key, start) || !dyna_db_table_find(job, node->key)) continue;
        last = node->key;
        left--;
        dyna_json_comma(job->out);
        dyna_json_trusted_string(job->out, last);
    }
    dyna_buf_char(job->out, ']');
    if (node) dyna_db_put_text(job->out, "LastEvaluatedTableName", last);
    return DYNA_OK;
}

static const dyna_db_shape_t create_members[] = {
    {.name = "AttributeDefinitions",
     DYNA_SHAPE_LIST,
     .required = true,
     .max = DYNA_DB_MAX_DEFINITIONS,
     .of = &dyna_db_definition_shape},
    {.name = "TableName", DYNA_SHAPE_NAME, .required = true},
    DYNA_DB_SETTINGS,
    {.name = "KeySchema",
     DYNA_SHAPE_LIST,
     .required = true,
     .min = 1,
     .max = 2,
     .of = &dyna_db_key_element_shape},
    {.name = "LocalSecondaryIndexes",
     DYNA_SHAPE_LIST,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = dyna_db_local_index_members)},
    {.name = "GlobalSecondaryIndexes",
     DYNA_SHAPE_LIST,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = dyna_db_global_index_members)},
    {.name = "VectorIndexes",
     DYNA_SHAPE_LIST,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = dyna_db_vector_index_members)},
    {.name = "Tags", DYNA_SHAPE_LIST, .of = &dyna_db_tag_shape},
    {0},
};

const dyna_db_operation_t dyna_db_table_operations[] = {
    {"CreateTable", create_members, create_table, 0},
    {"DescribeTable", DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME), describe_table, 0},
    {"DeleteTable", DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME), delete_table, 0},
    {"ListTables",
     DYNA_DB_MEMBERS({.name = "Limit", DYNA_SHAPE_INTEGER, .min = 1, .max = MAX_LISTED},
                     {.name = "ExclusiveStartTableName", DYNA_SHAPE_NAME}),
     list_tables, 0},
    {0},
};
