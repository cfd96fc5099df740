/* Reads and checks the keys, indexes, throughput and tags of CreateTable and UpdateTable. */
#include "fake/ops/definition.h"

#include "fake/db/key.h"
#include "fake/db/vector.h"

#include <inttypes.h>

enum { MAX_PROJECTED = 100 };
static const int64_t max_units = 1000000000000;

#define INDEX_MEMBERS(longest_key)                                                                           \
    {.name = "IndexName", DYNA_SHAPE_NAME, .required = true},                                                \
        {.name = "KeySchema",                                                                                \
         DYNA_SHAPE_LIST,                                                                                    \
         .required = true,                                                                                   \
         .min = 1,                                                                                           \
         .max = (longest_key),                                                                               \
         .of = &dyna_db_key_element_shape},                                                                  \
    {                                                                                                        \
        .name = "Projection", DYNA_SHAPE_STRUCT, .required = true, .of = dyna_db_projection_members          \
    }

const dyna_db_shape_t dyna_db_definition_shape = {
    .kind = DYNA_SHAPE_STRUCT,
    .of = DYNA_DB_MEMBERS(
        DYNA_DB_ATTRIBUTE_NAME,
        {.name = "AttributeType", DYNA_SHAPE_STRING, .required = true, .choices = "B, N, S"})};
const dyna_db_shape_t dyna_db_key_element_shape = {
    .name = "KeySchemaElement",
    .kind = DYNA_SHAPE_STRUCT,
    .of =
        DYNA_DB_MEMBERS(DYNA_DB_ATTRIBUTE_NAME,
                        {.name = "KeyType", DYNA_SHAPE_STRING, .required = true, .choices = "HASH, RANGE"})};
const dyna_db_shape_t dyna_db_tag_shape = {
    .kind = DYNA_SHAPE_STRUCT,
    .of = DYNA_DB_MEMBERS({.name = "Key", DYNA_SHAPE_STRING, .required = true},
                          {.name = "Value", DYNA_SHAPE_STRING, .required = true})};
const dyna_db_shape_t dyna_db_projection_members[] = {
    DYNA_DB_CHOICE("ProjectionType", "ALL, INCLUDE, KEYS_ONLY"),
    {.name = "NonKeyAttributes",
     DYNA_SHAPE_LIST,
     .min = 1,
     .max = 20,
     .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRING, .min = 1, .max = 255)},
    {0}};
const dyna_db_shape_t dyna_db_local_index_members[] = {INDEX_MEMBERS(2), {0}};
const dyna_db_shape_t dyna_db_global_index_members[] = {
    INDEX_MEMBERS(2 * DYNA_DB_MAX_KEY_PARTS), DYNA_DB_THROUGHPUT, {0}};
const dyna_db_shape_t dyna_db_provisioned_members[] = {
    {.name = "WriteCapacityUnits", DYNA_SHAPE_INTEGER, .required = true, .min = 1},
    {.name = "ReadCapacityUnits", DYNA_SHAPE_INTEGER, .required = true, .min = 1},
    {0}};
const dyna_db_shape_t dyna_db_on_demand_members[] = {
    {.name = "MaxReadRequestUnits", DYNA_SHAPE_INTEGER, .min = -1},
    {.name = "MaxWriteRequestUnits", DYNA_SHAPE_INTEGER, .min = -1},
    {0}};
const dyna_db_shape_t dyna_db_warm_members[] = {{.name = "ReadUnitsPerSecond", DYNA_SHAPE_INTEGER, .min = 1},
                                                {.name = "WriteUnitsPerSecond", DYNA_SHAPE_INTEGER, .min = 1},
                                                {0}};
const dyna_db_shape_t dyna_db_stream_members[] = {
    {.name = "StreamEnabled", DYNA_SHAPE_BOOL, .required = true},
    DYNA_DB_CHOICE("StreamViewType", "NEW_IMAGE, OLD_IMAGE, NEW_AND_OLD_IMAGES, KEYS_ONLY"),
    {0}};
const dyna_db_shape_t dyna_db_encryption_members[] = {
    DYNA_DB_FLAG("Enabled"), DYNA_DB_CHOICE("SSEType", "AES256, KMS"), DYNA_DB_TEXT("KMSMasterKeyId"), {0}};

static dyna_code_t keep(const dyna_db_table_t *table, dyna_str_t text, dyna_str_t *kept) {
    *kept = dyna_arena_str(table->arena, text);
    return kept->ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

const dyna_db_part_t *dyna_db_definition_of(const dyna_db_part_t *definitions, size_t count,
                                            dyna_str_t name) {
    for (size_t i = 0; i < count; i++)
        if (dyna_str_equal(definitions[i].name, name)) return &definitions[i];
    return NULL;
}

bool dyna_db_is_key_attribute(const dyna_db_table_t *table, dyna_str_t name) {
    for (size_t i = 0; i < table->index_count; i++)
        if (dyna_db_part_position(&table->indexes[i]->schema, name) < table->indexes[i]->schema.count ||
            dyna_db_vector_filter(table->indexes[i], name))
            return true;
    return false;
}

static dyna_code_t read_definitions(dyna_db_job_t *job, const dyna_db_table_t *table,
                                    dyna_db_settings_t *settings) {
    dyna_node_t given = dyna_db_member(job->request, "AttributeDefinitions");
    if (!given.at) return DYNA_OK;
    size_t count = 0, room = settings->definition_count + dyna_node_count(given);
    dyna_db_part_t *all = dyna_arena_alloc(table->arena, room + 1, sizeof *all);
    if (!all) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < settings->definition_count; i++)
        if (dyna_db_is_key_attribute(table, settings->definitions[i].name))
            all[count++] = settings->definitions[i];
    size_t old_count = count;
    DYNA_EACH_ELEMENT (element, given) {
        dyna_db_part_t part = {dyna_db_text(element, "AttributeName"),
                               dyna_db_kind_named(dyna_db_text(element, "AttributeType"))};
        const dyna_db_part_t *known = dyna_db_definition_of(all, count, part.name);
        if (known && known >= all + old_count)
            return DYNA_DB_INVALID(job, "Cannot have two attributes with the same name");
        if (known && known->kind != part.kind)
            return DYNA_DB_BAD_VALUE(job, "Cannot change the type of the key attribute %s", part.name.ptr);
        if (known) continue;
        DYNA_TRY(keep(table, part.name, &part.name));
        all[count++] = part;
    }
    settings->definitions = all;
    settings->definition_count = count;
    return DYNA_OK;
}

dyna_code_t dyna_db_read_settings(dyna_db_job_t *job, const dyna_db_table_t *table,
                                  dyna_db_settings_t *settings) {
    dyna_node_t request = job->request, encryption = dyna_db_member(request, "SSESpecification");
    if (!settings->on_demand) settings->on_demand_since_ms = job->now_ms;
    if (dyna_db_has(request, "BillingMode"))
        settings->on_demand = dyna_db_says(request, "BillingMode", "PAY_PER_REQUEST");
    if (dyna_db_has(request, "DeletionProtectionEnabled"))
        settings->protected = dyna_db_flag(request, "DeletionProtectionEnabled");
    if (dyna_db_has(request, "TableClass"))
        DYNA_TRY(keep(table, dyna_db_text(request, "TableClass"), &settings->table_class));
    if (encryption.at) settings->kms_key = dyna_s(NULL);
    if (dyna_db_flag(encryption, "Enabled")) {
        dyna_str_t key = dyna_db_text(encryption, "KMSMasterKeyId");
        DYNA_TRY(keep(table, key.ptr ? key : dyna_s("arn:aws:kms:us-east-1:000000000000:alias/aws/dynamodb"),
                      &settings->kms_key));
    }
    return read_definitions(job, table, settings);
}

static void read_units(dyna_node_t node, const char *read, const char *write, dyna_db_units_t *units) {
    *units = (dyna_db_units_t){dyna_db_integer(node, read, units->read),
                               dyna_db_integer(node, write, units->write)};
}

dyna_code_t dyna_db_read_throughput(dyna_db_job_t *job, dyna_node_t node, dyna_str_t index, bool on_demand,
                                    dyna_db_throughput_t *throughput) {
    dyna_node_t provisioned = dyna_db_member(node, "ProvisionedThroughput"),
                caps = dyna_db_member(node, "OnDemandThroughput");
    dyna_db_units_t *units = &throughput->provisioned;
    if (on_demand) *units = (dyna_db_units_t){0};
    read_units(provisioned, "ReadCapacityUnits", "WriteCapacityUnits", units);
    read_units(caps, "MaxReadRequestUnits", "MaxWriteRequestUnits", &throughput->on_demand);
    read_units(dyna_node_get(node, "WarmThroughput"), "ReadUnitsPerSecond", "WriteUnitsPerSecond",
               &throughput->warm);
    if (on_demand && provisioned.at && index.ptr)
        return DYNA_DB_BAD_VALUE(
            job,
            "ProvisionedThroughput should not be specified for index: %s when BillingMode is "
            "PAY_PER_REQUEST",
            index.ptr);
    if (on_demand && provisioned.at)
        return DYNA_DB_BAD_VALUE(
            job, "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode "
                 "is PAY_PER_REQUEST");
    if (on_demand) return DYNA_OK;
    if (!units->read && index.ptr)
        return DYNA_DB_BAD_VALUE(job, "ProvisionedThroughput must be specified for index: %s", index.ptr);
    if (!units->read)
        return DYNA_DB_BAD_VALUE(
            job, "ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is "
                 "PROVISIONED");
    if (caps.at)
        return DYNA_DB_BAD_VALUE(job,
                                 "OnDemandThroughput cannot be specified when BillingMode is PROVISIONED");
    bool read_fits = units->read <= max_units;
    if (read_fits && units->write <= max_units) return DYNA_OK;
    return DYNA_DB_INVALID(job, "Given value %" PRId64 " for %sCapacityUnits is out of bounds",
                           read_fits ? units->write : units->read, read_fits ? "Write" : "Read");
}

static dyna_code_t refuse_undefined(dyna_db_job_t *job, dyna_node_t elements,
                                    const dyna_db_settings_t *settings) {
    dyna_buf_t *text = dyna_db_scratch(job);
    DYNA_EACH_ELEMENT (element, elements)
        dyna_buf_printf(text, "%s%s", text->len ? ", " : "", dyna_db_text(element, "AttributeName").ptr);
    DYNA_BUF_LITERAL(text, "], AttributeDefinitions: [");
    for (size_t i = 0; i < settings->definition_count; i++)
        dyna_buf_printf(text, "%s%s", i ? ", " : "", settings->definitions[i].name.ptr);
    DYNA_TRY(dyna_buf_check(text));
    return DYNA_DB_BAD_VALUE(job,
                             "Some index key attributes are not defined in AttributeDefinitions. Keys: [%s]",
                             dyna_buf_view(text).ptr);
}

dyna_code_t dyna_db_read_schema(dyna_db_job_t *job, dyna_node_t node, const dyna_db_settings_t *settings,
                                bool global, dyna_db_schema_t *schema) {
    dyna_node_t elements = dyna_node_get(node, "KeySchema");
    DYNA_EACH_ELEMENT (element, elements) {
        const dyna_db_part_t *part = dyna_db_definition_of(settings->definitions, settings->definition_count,
                                                           dyna_db_text(element, "AttributeName"));
        if (!part) return refuse_undefined(job, elements, settings);
        if (dyna_db_part_position(schema, part->name) < schema->count)
            return DYNA_DB_INVALID(
                job, "Both the Hash Key and the Range Key element in the KeySchema have the same name");
        schema->parts[schema->count++] = *part;
    }
    size_t position = 0;
    DYNA_EACH_ELEMENT (element, elements) {
        bool hash = dyna_db_says(element, "KeyType", "HASH");
        if (!hash && !position)
            return DYNA_DB_INVALID(job,
                                   "Invalid KeySchema: The first KeySchemaElement is not a HASH key type");
        if (hash && position && !global)
            return DYNA_DB_INVALID(job,
                                   "Invalid KeySchema: The second KeySchemaElement is not a RANGE key type");
        if (hash && position != schema->partition_count++)
            return DYNA_DB_INVALID(
                job, "Invalid KeySchema: All HASH key attributes must precede RANGE key attributes");
        position++;
    }
    if (schema->partition_count <= DYNA_DB_MAX_KEY_PARTS &&
        schema->count - schema->partition_count <= DYNA_DB_MAX_KEY_PARTS)
        return DYNA_OK;
    return DYNA_DB_INVALID(job, "Invalid KeySchema: A key can have at most 4 HASH and 4 RANGE attributes");
}

static dyna_code_t check_local_schema(dyna_db_job_t *job, const dyna_db_index_t *index,
                                      const dyna_db_schema_t *own) {
    if (index->schema.count < 2)
        return DYNA_DB_BAD_VALUE(job, "Index KeySchema does not have a range key for index: %s",
                                 index->name.ptr);
    if (dyna_str_equal(index->schema.parts[0].name, own->parts[0].name)) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(
        job,
        "Index KeySchema does not have the same leading hash key as table KeySchema for index: "
        "%s. index hash key: %s, table hash key: %s",
        index->name.ptr, index->schema.parts[0].name.ptr, own->parts[0].name.ptr);
}

static dyna_code_t read_projection(dyna_db_job_t *job, dyna_node_t projection, const dyna_db_table_t *table,
                                   dyna_db_index_t *index) {
    dyna_str_t type = dyna_db_text(projection, "ProjectionType");
    dyna_node_t included = dyna_db_member(projection, "NonKeyAttributes");
    if (!type.ptr) return DYNA_DB_BAD_VALUE(job, "Unknown ProjectionType: null");
    if (dyna_str_is(type, "INCLUDE") != (included.at != NULL))
        return DYNA_DB_BAD_VALUE(job, "ProjectionType is %s, but NonKeyAttributes is %sspecified", type.ptr,
                                 included.at ? "" : "not ");
    index->projects_all = dyna_str_is(type, "ALL");
    index->included_count = dyna_node_count(included);
    const dyna_db_schema_t *own = &table->indexes[0]->schema;
    const dyna_db_vector_t *vector = index->vector;
    size_t always = own->count + index->schema.count + (vector ? 1 + vector->filter_count : 0);
    dyna_attribute_t *names = dyna_arena_alloc(table->arena, always + index->included_count, sizeof *names);
    if (!names) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < own->count; i++) names[count++].name = own->parts[i].name;
    for (size_t i = 0; i < index->schema.count; i++) names[count++].name = index->schema.parts[i].name;
    if (vector) names[count++].name = vector->attribute;
    for (size_t i = 0; vector && i < vector->filter_count; i++) names[count++].name = vector->filters[i].name;
    DYNA_EACH_ELEMENT (name, included) {
        for (size_t i = always; i < count; i++)
            if (dyna_str_equal(names[i].name, dyna_node_str(name)))
                return DYNA_DB_BAD_VALUE(job, "Duplicate element in NonKeyAttributes: %s", names[i].name.ptr);
        DYNA_TRY(keep(table, dyna_node_str(name), &names[count++].name));
    }
    index->projected = dyna_item(names, dyna_db_sort_attributes(names, count));
    dyna_json_node(dyna_db_scratch(job), projection);
    DYNA_TRY(dyna_buf_check(&job->scratch));
    return keep(table, dyna_buf_view(&job->scratch), &index->projection_json);
}

/* The vector and the filters of a vector index count towards the table's limit too. */
static size_t projected_count(const dyna_db_index_t *index) {
    return index->included_count + (index->vector ? 1 + index->vector->filter_count : 0);
}

static dyna_code_t check_room(dyna_db_job_t *job, const dyna_db_table_t *table,
                              const dyna_db_index_t *index) {
    if (dyna_db_index_position(table, index->name))
        return DYNA_DB_BAD_VALUE(job, "Duplicate index name: %s", index->name.ptr);
    size_t alike = 0, projected = projected_count(index);
    for (size_t i = 1; i < table->index_count; i++) {
        alike += dyna_db_kind_of(table->indexes[i]) == dyna_db_kind_of(index);
        projected += projected_count(table->indexes[i]);
    }
    if (index->vector && alike == DYNA_DB_MAX_VECTOR)
        return DYNA_DB_BAD_VALUE(job, "VectorIndex count exceeds the per-table limit of 5");
    if (index->global && alike == DYNA_DB_MAX_GLOBAL)
        return DYNA_DB_BAD_VALUE(job, "GlobalSecondaryIndex count exceeds the per-table limit of 20");
    if (!index->global && alike == DYNA_DB_MAX_LOCAL)
        return DYNA_DB_BAD_VALUE(job, "Number of LocalSecondaryIndexes exceeds per-table limit of 5");
    if (projected <= MAX_PROJECTED) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(
        job,
        "Number of projected attributes in all indexes exceeds limit of 100, number of projected "
        "attributes: %zu",
        projected);
}

dyna_code_t dyna_db_read_index(dyna_db_job_t *job, dyna_node_t node, const dyna_db_table_t *table,
                               const dyna_db_settings_t *settings, dyna_db_index_kind_t kind,
                               dyna_db_index_t **index) {
    dyna_db_index_t *made = *index = dyna_arena_alloc(table->arena, 1, sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    made->global = kind != DYNA_DB_LOCAL;
    DYNA_TRY(keep(table, dyna_db_text(node, "IndexName"), &made->name));
    DYNA_TRY(kind == DYNA_DB_VECTOR ? dyna_db_read_vector(job, node, table, settings, made)
                                    : dyna_db_read_schema(job, node, settings, made->global, &made->schema));
    if (kind == DYNA_DB_LOCAL) DYNA_TRY(check_local_schema(job, made, &table->indexes[0]->schema));
    DYNA_TRY(read_projection(job, dyna_node_get(node, "Projection"), table, made));
    if (kind == DYNA_DB_GLOBAL)
        DYNA_TRY(dyna_db_read_throughput(job, node, made->name, settings->on_demand, &made->throughput));
    return check_room(job, table, made);
}

dyna_code_t dyna_db_read_stream_view(dyna_db_job_t *job, dyna_str_t *view) {
    dyna_node_t stream = dyna_node_get(job->request, "StreamSpecification");
    bool enabled = dyna_db_flag(stream, "StreamEnabled");
    *view = dyna_db_text(stream, "StreamViewType");
    if (enabled == (view->ptr != NULL)) return DYNA_OK;
    return DYNA_DB_BAD_VALUE(job, "StreamViewType must %sbe specified when StreamEnabled is %s",
                             enabled ? "" : "not ", enabled ? "true" : "false");
}

dyna_code_t dyna_db_check_idle(dyna_db_job_t *job, const dyna_db_table_t *table) {
    static const char *const participles[] = {"", "created", "updated", "deleted"};
    dyna_db_phase_t phase = table->indexes[0]->status.phase;
    if (phase == DYNA_DB_ACTIVE) return DYNA_OK;
    return dyna_db_refuse(job, "ResourceInUseException",
                          "Attempt to change a resource which is still in use: Table is being %s: %s",
                          participles[phase], table->name.ptr);
}
