/* Reads what the service says of a table. Members that a server leaves out read as zero. */
#include "codec/admin/admin.h"
#include "codec/value/value.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

const char *const dyna_projection_names[] = {"ALL", "KEYS_ONLY", "INCLUDE"};
const char *const dyna_view_names[] = {"off",       "KEYS_ONLY",          "NEW_IMAGE",
                                       "OLD_IMAGE", "NEW_AND_OLD_IMAGES", "unknown"};
const char *const dyna_class_names[] = {"default", "STANDARD", "STANDARD_INFREQUENT_ACCESS", "unknown"};
static const char *const ttl_names[] = {"unknown", "DISABLED", "ENABLING", "ENABLED", "DISABLING"};
static const char *const status_names[] = {"unknown",   "CREATING", "UPDATING",
                                           "DELETING",  "ACTIVE",   "INACCESSIBLE_ENCRYPTION_CREDENTIALS",
                                           "ARCHIVING", "ARCHIVED"};

const char *dyna_table_status_name(dyna_table_status_t status) {
    return status_names[(size_t)status < COUNT(status_names) ? status : DYNA_TABLE_UNKNOWN];
}

const dyna_index_description_t *dyna_table_index(const dyna_table_description_t *table, const char *name) {
    for (size_t i = 0; i < table->index_count; i++)
        if (strcmp(table->indexes[i].spec.name, name) == 0) return &table->indexes[i];
    for (size_t i = 0; i < table->vector_index_count; i++)
        if (strcmp(table->vector_indexes[i].spec.name, name) == 0) return &table->vector_indexes[i];
    return NULL;
}

static const char *text_of(dyna_node_t object, const char *member) {
    return dyna_node_str(dyna_node_get(object, member)).ptr;
}

static bool is_true(dyna_node_t object, const char *member) {
    return dyna_node_kind(dyna_node_get(object, member)) == DYNA_NODE_TRUE;
}

static int64_t number_of(dyna_node_t object, const char *member) {
    int64_t number = 0;
    dyna_node_int64(dyna_node_get(object, member), &number);
    return number;
}

static unsigned position_in(const char *const *names, size_t count, const char *name, unsigned otherwise) {
    for (unsigned i = 0; name && i < count; i++)
        if (strcmp(names[i], name) == 0) return i;
    return otherwise;
}

#define ENUM_OF(names, object, member, otherwise)                                                            \
    position_in(names, COUNT(names), text_of(object, member), otherwise)

/* The service says -1 for a limit that was removed. */
static dyna_throughput_t units_of(dyna_node_t owner, const char *member, const char *read,
                                  const char *write) {
    dyna_node_t node = dyna_node_get(owner, member);
    dyna_throughput_t units = {number_of(node, read), number_of(node, write)};
    return (dyna_throughput_t){units.read > 0 ? units.read : 0, units.write > 0 ? units.write : 0};
}

static dyna_throughput_t throughput_of(dyna_node_t owner) {
    return units_of(owner, "ProvisionedThroughput", "ReadCapacityUnits", "WriteCapacityUnits");
}

static dyna_throughput_t limit_of(dyna_node_t owner) {
    return units_of(owner, "OnDemandThroughput", "MaxReadRequestUnits", "MaxWriteRequestUnits");
}

static dyna_throughput_t warm_throughput_of(dyna_node_t owner) {
    return units_of(owner, "WarmThroughput", "ReadUnitsPerSecond", "WriteUnitsPerSecond");
}

/* A server may leave out the key while it is being put to use. */
static const char *kms_key_of(dyna_node_t table) {
    dyna_node_t encryption = dyna_node_get(table, "SSEDescription");
    const char *status = text_of(encryption, "Status"), *key = text_of(encryption, "KMSMasterKeyArn");
    if (!status || strcmp(status, "DISABLED") == 0) return NULL;
    return key ? key : "";
}

static dyna_code_t malformed(const char *what) {
    return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid %s", what);
}

dyna_value_kind_t dyna_defined_type(dyna_node_t definitions, const char *attribute) {
    DYNA_EACH_ELEMENT (definition, definitions)
        if (dyna_str_equal(dyna_s(text_of(definition, "AttributeName")), dyna_s(attribute)))
            return dyna_value_kind_of(dyna_s(text_of(definition, "AttributeType")));
    return DYNA_VALUE_UNSET;
}

static dyna_code_t read_keys(dyna_node_t owner, dyna_node_t definitions, dyna_index_spec_t *out) {
    size_t partitions = 0, sorts = 0;
    DYNA_EACH_ELEMENT (element, dyna_node_get(owner, "KeySchema")) {
        const char *name = text_of(element, "AttributeName");
        bool hash = dyna_str_equal(dyna_s(text_of(element, "KeyType")), dyna_s("HASH"));
        size_t at = hash ? partitions++ : sorts++;
        if (!name || at == DYNA_KEY_PARTS) return malformed("KeySchema");
        (hash ? out->partition : out->sort)[at] =
            (dyna_key_attribute_t){name, dyna_defined_type(definitions, name)};
    }
    return DYNA_OK;
}

static dyna_code_t read_projection(dyna_node_t projection, dyna_arena_t *arena, dyna_index_spec_t *out) {
    /* Of a projection that we do not know, only the keys are certain. */
    out->projection = ENUM_OF(dyna_projection_names, projection, "ProjectionType", DYNA_PROJECT_KEYS_ONLY);
    dyna_node_t attributes = dyna_node_get(projection, "NonKeyAttributes");
    const char **included = dyna_arena_alloc(arena, dyna_node_count(attributes), sizeof *included);
    if (!included) return DYNA_E_NO_MEMORY;
    DYNA_EACH_ELEMENT (attribute, attributes)
        if (dyna_node_str(attribute).ptr) included[out->included_count++] = dyna_node_text(attribute).ptr;
    out->included = included;
    return DYNA_OK;
}

static dyna_code_t read_index(dyna_node_t node, dyna_node_t definitions, bool local, dyna_arena_t *arena,
                              dyna_index_description_t *out) {
    *out = (dyna_index_description_t){.spec = {.name = text_of(node, "IndexName"),
                                               .local = local,
                                               .provisioned = throughput_of(node),
                                               .on_demand_limit = limit_of(node),
                                               .warm_throughput = warm_throughput_of(node)},
                                      .status =
                                          text_of(node, "IndexStatus")
                                              ? ENUM_OF(status_names, node, "IndexStatus", DYNA_TABLE_UNKNOWN)
                                              : DYNA_TABLE_ACTIVE,
                                      .backfilling = is_true(node, "Backfilling"),
                                      .item_count = number_of(node, "ItemCount"),
                                      .size_bytes = number_of(node, "IndexSizeBytes")};
    if (!out->spec.name) return malformed("IndexName");
    DYNA_TRY(read_keys(node, definitions, &out->spec));
    return read_projection(dyna_node_get(node, "Projection"), arena, &out->spec);
}

static dyna_code_t read_schema(dyna_node_t table, dyna_arena_t *arena, dyna_table_description_t *out) {
    enum { MAX_LISTED = 1000 }; /* far beyond any quota; it bounds the search for each key's type */
    dyna_node_t definitions = dyna_node_get(table, "AttributeDefinitions");
    dyna_node_t global = dyna_node_get(table, "GlobalSecondaryIndexes"),
                local = dyna_node_get(table, "LocalSecondaryIndexes");
    dyna_node_t vector = dyna_node_get(table, "VectorIndexes");
    size_t count = dyna_node_count(global) + dyna_node_count(local) + dyna_node_count(vector);
    if (count > MAX_LISTED || dyna_node_count(definitions) > MAX_LISTED) return malformed("list of indexes");
    dyna_index_spec_t keys = {0};
    DYNA_TRY(read_keys(table, definitions, &keys));
    out->partition = keys.partition[0];
    out->sort = keys.sort[0];
    dyna_index_description_t *indexes = dyna_arena_alloc(arena, count, sizeof *indexes);
    if (!indexes) return DYNA_E_NO_MEMORY;
    out->indexes = indexes;
    DYNA_EACH_ELEMENT (index, global)
        DYNA_TRY(read_index(index, definitions, false, arena, &indexes[out->index_count++]));
    DYNA_EACH_ELEMENT (index, local)
        DYNA_TRY(read_index(index, definitions, true, arena, &indexes[out->index_count++]));
    out->vector_indexes = indexes + out->index_count;
    DYNA_EACH_ELEMENT (index, vector) {
        dyna_index_description_t *next = &indexes[out->index_count + out->vector_index_count++];
        DYNA_TRY(read_index(index, definitions, false, arena, next));
        DYNA_TRY(dyna_vector_index_read(index, definitions, arena, &next->spec));
    }
    return DYNA_OK;
}

static dyna_timestamp_t time_of(dyna_node_t node) {
    double seconds = 0;
    if (!dyna_node_double(node, &seconds) || seconds < 0 || seconds > 1e12)
        return (dyna_timestamp_t){.set = false};
    return dyna_timestamp_from_unix_ms((int64_t)(seconds * 1000 + 0.5));
}

dyna_code_t dyna_description_read(dyna_node_t reply, dyna_arena_t *arena,
                                  const dyna_table_description_t **out) {
    dyna_node_t node = dyna_node_get(reply, "Table");
    if (!node.at) node = dyna_node_get(reply, "TableDescription");
    if (!text_of(node, "TableName")) return malformed("description of the table");
    dyna_table_description_t *table = dyna_arena_take(arena, sizeof *table);
    if (!table) return DYNA_E_NO_MEMORY;
    dyna_node_t stream = dyna_node_get(node, "StreamSpecification"),
                kind = dyna_node_get(node, "TableClassSummary");
    const char *billing = text_of(dyna_node_get(node, "BillingModeSummary"), "BillingMode");
    *table = (dyna_table_description_t){
        .name = text_of(node, "TableName"),
        .arn = text_of(node, "TableArn") ? text_of(node, "TableArn") : "",
        .status = ENUM_OF(status_names, node, "TableStatus", DYNA_TABLE_UNKNOWN),
        .on_demand = billing && strcmp(billing, "PAY_PER_REQUEST") == 0,
        .provisioned = throughput_of(node),
        .stream = is_true(stream, "StreamEnabled")
                      ? ENUM_OF(dyna_view_names, stream, "StreamViewType", DYNA_VIEW_UNKNOWN)
                      : DYNA_VIEW_NONE,
        .stream_arn = text_of(node, "LatestStreamArn"),
        .table_class =
            kind.at ? ENUM_OF(dyna_class_names, kind, "TableClass", DYNA_CLASS_UNKNOWN) : DYNA_CLASS_STANDARD,
        .deletion_protection = is_true(node, "DeletionProtectionEnabled"),
        .item_count = number_of(node, "ItemCount"),
        .size_bytes = number_of(node, "TableSizeBytes"),
        .created_at = time_of(dyna_node_get(node, "CreationDateTime")),
        .on_demand_limit = limit_of(node),
        .warm_throughput = warm_throughput_of(node),
        .kms_key = kms_key_of(node)};
    DYNA_TRY(read_schema(node, arena, table));
    *out = table;
    return DYNA_OK;
}

dyna_code_t dyna_recovery_read(dyna_node_t reply, dyna_recovery_result_t *out) {
    dyna_node_t backups = dyna_node_get(reply, "ContinuousBackupsDescription");
    if (dyna_node_kind(backups) != DYNA_NODE_OBJECT) return malformed("description of continuous backups");
    dyna_node_t recovery = dyna_node_get(backups, "PointInTimeRecoveryDescription");
    out->enabled = dyna_str_equal(dyna_s(text_of(recovery, "PointInTimeRecoveryStatus")), dyna_s("ENABLED"));
    int64_t days = number_of(recovery, "RecoveryPeriodInDays");
    out->days = out->enabled && days > 0 && days <= UINT32_MAX ? (uint32_t)days : 0;
    out->earliest = time_of(dyna_node_get(recovery, "EarliestRestorableDateTime"));
    out->latest = time_of(dyna_node_get(recovery, "LatestRestorableDateTime"));
    return DYNA_OK;
}

dyna_code_t dyna_ttl_read(dyna_node_t reply, dyna_ttl_status_t *status, const char **attribute) {
    dyna_node_t described = dyna_node_get(reply, "TimeToLiveDescription");
    dyna_node_t updated = dyna_node_get(reply, "TimeToLiveSpecification");
    if (!described.at && !updated.at) return malformed("time to live");
    *attribute = text_of(described.at ? described : updated, "AttributeName");
    if (described.at)
        *status = ENUM_OF(ttl_names, described, "TimeToLiveStatus", DYNA_TTL_UNKNOWN);
    else
        *status = is_true(updated, "Enabled") ? DYNA_TTL_ENABLING : DYNA_TTL_DISABLING;
    return DYNA_OK;
}
