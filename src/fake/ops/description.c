/* A table as DescribeTable gives it. */
#include "fake/ops/definition.h"

#include <inttypes.h>

static void put_status(dyna_buf_t *out, const char *name, dyna_db_phase_t phase) {
    static const char *const names[] = {"ACTIVE", "CREATING", "UPDATING", "DELETING"};
    dyna_db_put_text(out, name, dyna_s(names[phase]));
}

void dyna_db_put_attribute(dyna_buf_t *out, dyna_str_t name, const char *property, const char *value) {
    dyna_db_open(out, NULL, '{');
    dyna_db_put_text(out, "AttributeName", name);
    dyna_db_put_text(out, property, dyna_s(value));
    dyna_buf_char(out, '}');
}

void dyna_db_put_schema(dyna_buf_t *out, const dyna_db_schema_t *schema) {
    dyna_db_open(out, "KeySchema", '[');
    for (size_t i = 0; i < schema->count; i++)
        dyna_db_put_attribute(out, schema->parts[i].name, "KeyType",
                              i < schema->partition_count ? "HASH" : "RANGE");
    dyna_buf_char(out, ']');
}

/* Leaves the object open. */
static void open_units(dyna_buf_t *out, const char *name, const char *read, const char *write,
                       dyna_db_units_t units) {
    dyna_db_open(out, name, '{');
    if (units.read >= 0) dyna_db_put_integer(out, read, units.read);
    if (units.write >= 0) dyna_db_put_integer(out, write, units.write);
}

static void put_throughput(dyna_buf_t *out, const dyna_db_throughput_t *throughput) {
    open_units(out, "ProvisionedThroughput", "ReadCapacityUnits", "WriteCapacityUnits",
               throughput->provisioned);
    DYNA_BUF_LITERAL(out, ",\"NumberOfDecreasesToday\":0}");
    dyna_db_units_t caps = throughput->on_demand;
    if (caps.read > 0 || caps.write > 0) {
        caps = (dyna_db_units_t){caps.read ? caps.read : -1, caps.write ? caps.write : -1};
        open_units(out, "OnDemandThroughput", "MaxReadRequestUnits", "MaxWriteRequestUnits", caps);
        dyna_buf_char(out, '}');
    }
    if (!throughput->warm.read && !throughput->warm.write) return;
    open_units(out, "WarmThroughput", "ReadUnitsPerSecond", "WriteUnitsPerSecond", throughput->warm);
    DYNA_BUF_LITERAL(out, ",\"Status\":\"ACTIVE\"}");
}

static void put_index(dyna_buf_t *out, const dyna_db_table_t *table, const dyna_db_index_t *index) {
    dyna_db_open(out, NULL, '{');
    dyna_db_put_text(out, "IndexName", index->name);
    dyna_buf_printf(out, ",\"IndexArn\":\"%s/index/%s\",\"Projection\":%s", table->arn.ptr, index->name.ptr,
                    index->projection_json.ptr);
    if (index->vector)
        dyna_db_put_vector(out, index);
    else
        dyna_db_put_schema(out, &index->schema);
    dyna_db_put_integer(out, "IndexSizeBytes", (int64_t)index->bytes);
    dyna_db_put_integer(out, "ItemCount", (int64_t)index->entries.count);
    if (index->global) {
        put_status(out, "IndexStatus", index->status.phase);
        if (index->status.phase == DYNA_DB_CREATING && table->indexes[0]->status.phase != DYNA_DB_CREATING)
            DYNA_BUF_LITERAL(out, ",\"Backfilling\":true");
        if (!index->vector) put_throughput(out, &index->throughput);
    }
    dyna_buf_char(out, '}');
}

static void put_indexes(dyna_buf_t *out, const char *name, const dyna_db_table_t *table,
                        dyna_db_index_kind_t kind) {
    size_t written = 0;
    for (size_t i = 1; i < table->index_count; i++) {
        if (dyna_db_kind_of(table->indexes[i]) != kind) continue;
        if (!written++) dyna_db_open(out, name, '[');
        put_index(out, table, table->indexes[i]);
    }
    if (written) dyna_buf_char(out, ']');
}

/* The creation time, keys and indexes, which the service no longer gives of a table that is being deleted. */
static void put_definition(dyna_buf_t *out, const dyna_db_table_t *table) {
    const dyna_db_settings_t *settings = &table->settings;
    dyna_db_open(out, "AttributeDefinitions", '[');
    for (size_t i = 0; i < settings->definition_count; i++) {
        const dyna_db_part_t *part = &settings->definitions[i];
        if (dyna_db_is_key_attribute(table, part->name))
            dyna_db_put_attribute(out, part->name, "AttributeType", dyna_value_kind_name(part->kind));
    }
    dyna_buf_char(out, ']');
    dyna_db_put_time(out, "CreationDateTime", table->created_ms);
    dyna_db_put_schema(out, &table->indexes[0]->schema);
    put_indexes(out, "LocalSecondaryIndexes", table, DYNA_DB_LOCAL);
    put_indexes(out, "GlobalSecondaryIndexes", table, DYNA_DB_GLOBAL);
    put_indexes(out, "VectorIndexes", table, DYNA_DB_VECTOR);
}

static void put_settings(dyna_buf_t *out, const dyna_db_settings_t *settings) {
    DYNA_JSON_MEMBER(out, "DeletionProtectionEnabled");
    dyna_json_bool(out, settings->protected);
    if (settings->on_demand) {
        DYNA_BUF_LITERAL(out, ",\"BillingModeSummary\":{\"BillingMode\":\"PAY_PER_REQUEST\"");
        dyna_db_put_time(out, "LastUpdateToPayPerRequestDateTime", settings->on_demand_since_ms);
        dyna_buf_char(out, '}');
    }
    if (settings->table_class.ptr)
        dyna_buf_printf(out, ",\"TableClassSummary\":{\"TableClass\":\"%s\"}", settings->table_class.ptr);
    if (!settings->kms_key.ptr) return;
    DYNA_BUF_LITERAL(out, ",\"SSEDescription\":{\"Status\":\"ENABLED\",\"SSEType\":\"KMS\"");
    dyna_db_put_text(out, "KMSMasterKeyArn", settings->kms_key);
    dyna_buf_char(out, '}');
}

void dyna_db_put_table(dyna_buf_t *out, const char *name, const dyna_db_table_t *table) {
    const dyna_db_index_t *own = table->indexes[0];
    dyna_db_open(out, name, '{');
    dyna_db_put_text(out, "TableName", table->name);
    dyna_db_put_text(out, "TableArn", table->arn);
    dyna_buf_printf(out, ",\"TableId\":\"00000000-0000-4000-8000-%012" PRIx64 "\"", table->serial);
    put_status(out, "TableStatus", own->status.phase);
    dyna_db_put_integer(out, "ItemCount", (int64_t)own->entries.count);
    dyna_db_put_integer(out, "TableSizeBytes", (int64_t)own->bytes);
    if (own->status.phase != DYNA_DB_DELETING) put_definition(out, table);
    put_settings(out, &table->settings);
    put_throughput(out, &own->throughput);
    if (table->stream) {
        dyna_db_put_text(out, "LatestStreamArn", table->stream->arn);
        dyna_db_put_text(out, "LatestStreamLabel", table->stream->label);
    }
    if (table->stream && table->stream->enabled)
        dyna_buf_printf(out, ",\"StreamSpecification\":{\"StreamEnabled\":true,\"StreamViewType\":\"%s\"}",
                        table->stream->view.ptr);
    dyna_buf_char(out, '}');
}
