/* Reads and describes what only a vector index has. */
#include "fake/db/key.h"
#include "fake/db/vector.h"
#include "fake/ops/definition.h"

static const char *const distance_names[] = {
    [DYNA_COSINE] = "COSINE", [DYNA_EUCLIDEAN] = "EUCLIDEAN", [DYNA_DOT_PRODUCT] = "DOT_PRODUCT"};

static const dyna_db_shape_t schema_element_members[] = {DYNA_DB_ATTRIBUTE_NAME,
                                                         {.name = "SearchSchemaElementType",
                                                          DYNA_SHAPE_STRING,
                                                          .required = true,
                                                          .choices = "HASH, INLINE_FILTER"},
                                                         {0}};

const dyna_db_shape_t dyna_db_vector_index_members[] = {
    {.name = "IndexName", DYNA_SHAPE_NAME, .required = true},
    {.name = "VectorAttribute",
     DYNA_SHAPE_STRUCT,
     .required = true,
     .of = DYNA_DB_MEMBERS(DYNA_DB_ATTRIBUTE_NAME)},
    {.name = "SearchSchema",
     DYNA_SHAPE_LIST,
     .min = 1,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = schema_element_members)},
    {.name = "Projection", DYNA_SHAPE_STRUCT, .required = true, .of = dyna_db_projection_members},
    {.name = "Dimensions", DYNA_SHAPE_INTEGER, .required = true, .min = 1, .max = DYNA_MAX_DIMENSIONS},
    {.name = "DistanceFunction",
     DYNA_SHAPE_STRING,
     .required = true,
     .choices = "COSINE, DOT_PRODUCT, EUCLIDEAN"},
    {0}};

static dyna_code_t read_element(dyna_db_job_t *job, dyna_node_t element, const dyna_db_settings_t *settings,
                                dyna_db_index_t *index) {
    dyna_db_vector_t *vector = index->vector;
    dyna_str_t name = dyna_db_text(element, "AttributeName");
    const dyna_db_part_t *part =
        dyna_db_definition_of(settings->definitions, settings->definition_count, name);
    bool hash = dyna_db_says(element, "SearchSchemaElementType", "HASH");
    if (!part)
        return DYNA_DB_BAD_VALUE(job, "The SearchSchema attribute %s is not defined in AttributeDefinitions",
                                 name.ptr);
    if (dyna_db_vector_filter(index, name) ||
        dyna_db_part_position(&index->schema, name) < index->schema.count)
        return DYNA_DB_BAD_VALUE(job, "Duplicate attribute in SearchSchema: %s", name.ptr);
    if (hash ? index->schema.count == 1 : vector->filter_count == DYNA_MAX_VECTOR_FILTERS)
        return DYNA_DB_BAD_VALUE(job, "A SearchSchema has at most 1 HASH and %d INLINE_FILTER attributes",
                                 DYNA_MAX_VECTOR_FILTERS);
    if (hash)
        index->schema = (dyna_db_schema_t){.parts = {*part}, .partition_count = 1, .count = 1};
    else
        vector->filters[vector->filter_count++] = *part;
    return DYNA_OK;
}

dyna_code_t dyna_db_read_vector(dyna_db_job_t *job, dyna_node_t node, const dyna_db_table_t *table,
                                const dyna_db_settings_t *settings, dyna_db_index_t *index) {
    dyna_db_vector_t *vector = index->vector = dyna_arena_alloc(table->arena, 1, sizeof *vector);
    if (!vector) return DYNA_E_NO_MEMORY;
    dyna_str_t attribute = dyna_db_text(dyna_node_get(node, "VectorAttribute"), "AttributeName");
    vector->attribute = dyna_arena_str(table->arena, attribute);
    if (!vector->attribute.ptr) return DYNA_E_NO_MEMORY;
    vector->dimensions = (size_t)dyna_db_integer(node, "Dimensions", 0);
    for (dyna_distance_t distance = DYNA_COSINE; distance <= DYNA_DOT_PRODUCT; distance++)
        if (dyna_db_says(node, "DistanceFunction", distance_names[distance])) vector->distance = distance;
    DYNA_EACH_ELEMENT (element, dyna_node_get(node, "SearchSchema"))
        DYNA_TRY(read_element(job, element, settings, index));

    if (!settings->on_demand) return dyna_db_refuse_provisioned_vectors(job);
    if (dyna_db_definition_of(settings->definitions, settings->definition_count, attribute))
        return DYNA_DB_BAD_VALUE(job, "The vector attribute %s must not be in AttributeDefinitions",
                                 attribute.ptr);
    for (size_t i = 1; i < table->index_count; i++) {
        const dyna_db_vector_t *other = table->indexes[i]->vector;
        if (other && dyna_str_equal(other->attribute, attribute) && other->dimensions != vector->dimensions)
            return DYNA_DB_BAD_VALUE(job, "Vector indexes on the attribute %s must have the same Dimensions",
                                     attribute.ptr);
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_refuse_provisioned_vectors(dyna_db_job_t *job) {
    return DYNA_DB_BAD_VALUE(job, "Vector indexes are only supported when BillingMode is PAY_PER_REQUEST");
}

void dyna_db_put_vector(dyna_buf_t *out, const dyna_db_index_t *index) {
    const dyna_db_vector_t *vector = index->vector;
    dyna_db_open(out, "VectorAttribute", '{');
    dyna_db_put_text(out, "AttributeName", vector->attribute);
    dyna_buf_char(out, '}');
    dyna_db_put_integer(out, "Dimensions", (int64_t)vector->dimensions);
    dyna_db_put_text(out, "DistanceFunction", dyna_s(distance_names[vector->distance]));
    if (!index->schema.count && !vector->filter_count) return;
    dyna_db_open(out, "SearchSchema", '[');
    if (index->schema.count)
        dyna_db_put_attribute(out, index->schema.parts[0].name, "SearchSchemaElementType", "HASH");
    for (size_t i = 0; i < vector->filter_count; i++)
        dyna_db_put_attribute(out, vector->filters[i].name, "SearchSchemaElementType", "INLINE_FILTER");
    dyna_buf_char(out, ']');
}
