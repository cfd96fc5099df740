/* Reading and describing the parts of a table that CreateTable and UpdateTable share. */
#pragma once

#include "fake/db/stream.h"
#include "fake/ops/operation.h"

extern const dyna_db_shape_t dyna_db_definition_shape, dyna_db_key_element_shape, dyna_db_tag_shape,
    dyna_db_global_index_members[], dyna_db_local_index_members[], dyna_db_provisioned_members[],
    dyna_db_on_demand_members[], dyna_db_warm_members[], dyna_db_stream_members[],
    dyna_db_encryption_members[], dyna_db_projection_members[], dyna_db_vector_index_members[];

typedef enum { DYNA_DB_GLOBAL, DYNA_DB_LOCAL, DYNA_DB_VECTOR } dyna_db_index_kind_t;

static inline dyna_db_index_kind_t dyna_db_kind_of(const dyna_db_index_t *index) {
    return index->vector ? DYNA_DB_VECTOR : index->global ? DYNA_DB_GLOBAL : DYNA_DB_LOCAL;
}

#define DYNA_DB_ATTRIBUTE_NAME                                                                               \
    { .name = "AttributeName", DYNA_SHAPE_STRING, .required = true, .min = 1, .max = 255 }

#define DYNA_DB_THROUGHPUT                                                                                   \
    {.name = "ProvisionedThroughput", DYNA_SHAPE_STRUCT, .of = dyna_db_provisioned_members},                 \
        {.name = "OnDemandThroughput", DYNA_SHAPE_STRUCT, .of = dyna_db_on_demand_members}, {                \
        .name = "WarmThroughput", DYNA_SHAPE_STRUCT, .of = dyna_db_warm_members                              \
    }
#define DYNA_DB_SETTINGS                                                                                     \
    DYNA_DB_CHOICE("BillingMode", "PROVISIONED, PAY_PER_REQUEST"), DYNA_DB_THROUGHPUT,                       \
        {.name = "StreamSpecification", DYNA_SHAPE_STRUCT, .of = dyna_db_stream_members},                    \
        {.name = "SSESpecification", DYNA_SHAPE_STRUCT, .of = dyna_db_encryption_members},                   \
        DYNA_DB_CHOICE("TableClass", "STANDARD, STANDARD_INFREQUENT_ACCESS"),                                \
        DYNA_DB_FLAG("DeletionProtectionEnabled")

/* Adds the request's AttributeDefinitions to `settings`, and sets what else of them it names. Text goes to
 * the table's arena. */
dyna_code_t dyna_db_read_settings(dyna_db_job_t *job, const dyna_db_table_t *table,
                                  dyna_db_settings_t *settings);

/* Sets the figures that `node` names, and checks the result against the billing mode. `index` is unset for
 * the table itself. */
dyna_code_t dyna_db_read_throughput(dyna_db_job_t *job, dyna_node_t node, dyna_str_t index, bool on_demand,
                                    dyna_db_throughput_t *throughput);

/* Reads the KeySchema of `node`. */
dyna_code_t dyna_db_read_schema(dyna_db_job_t *job, dyna_node_t node, const dyna_db_settings_t *settings,
                                bool global, dyna_db_schema_t *schema);

/* Reads a secondary index into the table's arena, and checks that the table has room for it. */
dyna_code_t dyna_db_read_index(dyna_db_job_t *job, dyna_node_t node, const dyna_db_table_t *table,
                               const dyna_db_settings_t *settings, dyna_db_index_kind_t kind,
                               dyna_db_index_t **index);

/* Reads what a vector index has in place of a KeySchema. */
dyna_code_t dyna_db_read_vector(dyna_db_job_t *job, dyna_node_t node, const dyna_db_table_t *table,
                                const dyna_db_settings_t *settings, dyna_db_index_t *index);

/* The refusal of a table that would have both a vector index and provisioned throughput. */
dyna_code_t dyna_db_refuse_provisioned_vectors(dyna_db_job_t *job);

/* The definition of that name, or NULL. */
const dyna_db_part_t *dyna_db_definition_of(const dyna_db_part_t *definitions, size_t count, dyna_str_t name);

/* The view of the stream that the request turns on; unset if it turns none on. */
dyna_code_t dyna_db_read_stream_view(dyna_db_job_t *job, dyna_str_t *view);

/* Gives the table the request's Tags, and takes away its TagKeys. */
dyna_code_t dyna_db_retag(dyna_db_job_t *job, dyna_db_table_t *table);

/* Whether a key of the table or of an index, or a filter, has that attribute. */
bool dyna_db_is_key_attribute(const dyna_db_table_t *table, dyna_str_t name);

/* Write members of the reply. */
void dyna_db_put_attribute(dyna_buf_t *out, dyna_str_t name, const char *property, const char *value);
void dyna_db_put_vector(dyna_buf_t *out, const dyna_db_index_t *index);
void dyna_db_put_schema(dyna_buf_t *out, const dyna_db_schema_t *schema);
void dyna_db_put_table(dyna_buf_t *out, const char *name, const dyna_db_table_t *table);

/* Refuses to change a table that is being changed. */
dyna_code_t dyna_db_check_idle(dyna_db_job_t *job, const dyna_db_table_t *table);
