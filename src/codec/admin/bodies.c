/* The requests of table administration. */
#include "codec/admin/admin.h"
#include "codec/command/command.h"

enum { MAX_LIST_PAGE = 100, MAX_RECOVERY_DAYS = 35 };

static bool is_given(dyna_throughput_t throughput) { return throughput.read || throughput.write; }

static dyna_code_t open_body(dyna_buf_t *body, const char *name) {
    dyna_table_t table = dyna_table_make(NULL, NULL, name, "pk", NULL);
    return dyna_command_open(body, &table);
}

static dyna_code_t close_body(dyna_buf_t *body) {
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

static dyna_code_t write_text(dyna_buf_t *body, const char *member, const char *text) {
    DYNA_TRY(dyna_json_member(body, dyna_s(member)));
    return dyna_json_string(body, dyna_s(text));
}

/* One of the service's own names, from a table of `count`. */
static dyna_code_t write_enum(dyna_buf_t *body, const char *member, const char *const *names, unsigned count,
                              unsigned value) {
    if (value >= count) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the options hold no valid %s", member);
    return write_text(body, member, names[value]);
}

static void open_element(dyna_buf_t *body) {
    dyna_json_comma(body);
    dyna_buf_char(body, '{');
}

static void open_array(dyna_buf_t *body, const char *member) { dyna_buf_printf(body, ",\"%s\":[", member); }

static dyna_code_t write_key_elements(dyna_buf_t *body, const dyna_key_attribute_t *keys, const char *role) {
    for (size_t i = 0; i < DYNA_KEY_PARTS && keys[i].name; i++) {
        open_element(body);
        DYNA_TRY(write_text(body, "AttributeName", keys[i].name));
        dyna_buf_printf(body, ",\"KeyType\":\"%s\"}", role);
    }
    return DYNA_OK;
}

static dyna_code_t write_key_schema(dyna_buf_t *body, const dyna_index_spec_t *index) {
    open_array(body, "KeySchema");
    DYNA_TRY(write_key_elements(body, index->partition, "HASH"));
    DYNA_TRY(write_key_elements(body, index->sort, "RANGE"));
    dyna_buf_char(body, ']');
    return DYNA_OK;
}

static void write_throughput(dyna_buf_t *body, dyna_throughput_t throughput) {
    if (!is_given(throughput)) return;
    DYNA_BUF_LITERAL(body, ",\"ProvisionedThroughput\":{\"ReadCapacityUnits\":");
    dyna_buf_int(body, throughput.read);
    DYNA_BUF_LITERAL(body, ",\"WriteCapacityUnits\":");
    dyna_buf_int(body, throughput.write);
    dyna_buf_char(body, '}');
}

/* Either member may be left out, which leaves it as it is. */
static void write_units(dyna_buf_t *body, const char *member, const char *read, const char *write,
                        dyna_throughput_t units) {
    if (!is_given(units)) return;
    dyna_buf_printf(body, ",\"%s\":{", member);
    if (units.read) dyna_buf_printf(body, "\"%s\":%lld", read, (long long)units.read);
    if (units.write)
        dyna_buf_printf(body, "%s\"%s\":%lld", units.read ? "," : "", write, (long long)units.write);
    dyna_buf_char(body, '}');
}

static dyna_code_t write_limit_and_warm(dyna_buf_t *body, dyna_throughput_t provisioned,
                                        dyna_throughput_t limit, dyna_throughput_t warm) {
    if (is_given(provisioned) && is_given(limit))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "`on_demand_limit` and `provisioned` contradict each other");
    if (limit.read < DYNA_NO_LIMIT || limit.write < DYNA_NO_LIMIT || warm.read < 0 || warm.write < 0)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`on_demand_limit` or `warm_throughput` is negative");
    write_units(body, "OnDemandThroughput", "MaxReadRequestUnits", "MaxWriteRequestUnits", limit);
    write_units(body, "WarmThroughput", "ReadUnitsPerSecond", "WriteUnitsPerSecond", warm);
    return DYNA_OK;
}

static dyna_code_t write_encryption(dyna_buf_t *body, dyna_switch_t kms, const char *key) {
    if (!kms && !key) return DYNA_OK;
    if (key && kms == DYNA_OFF)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`kms_key` is given, but `kms` is DYNA_OFF");
    if (key && !*key) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`kms_key` is empty");
    DYNA_BUF_LITERAL(body, ",\"SSESpecification\":{\"Enabled\":");
    dyna_buf_cstr(body, kms == DYNA_OFF ? "false" : "true,\"SSEType\":\"KMS\"");
    if (key) DYNA_TRY(write_text(body, "KMSMasterKeyId", key));
    dyna_buf_char(body, '}');
    return DYNA_OK;
}

static void write_billing(dyna_buf_t *body, dyna_throughput_t provisioned) {
    dyna_buf_printf(body, ",\"BillingMode\":\"%s\"",
                    is_given(provisioned) ? "PROVISIONED" : "PAY_PER_REQUEST");
    write_throughput(body, provisioned);
}

static dyna_code_t write_index(dyna_buf_t *body, const dyna_index_spec_t *index,
                               dyna_throughput_t provisioned) {
    open_element(body);
    DYNA_TRY(write_text(body, "IndexName", index->name));
    bool vector = index->vector.attribute;
    if (vector && is_given(provisioned))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the vector index %s needs a table that is billed on demand", index->name);
    DYNA_TRY(vector ? dyna_vector_index_write(body, index) : write_key_schema(body, index));
    DYNA_BUF_LITERAL(body, ",\"Projection\":{");
    DYNA_TRY(write_enum(body, "ProjectionType", dyna_projection_names, DYNA_PROJECT_INCLUDE + 1,
                        index->projection));
    if (index->included_count) open_array(body, "NonKeyAttributes");
    for (size_t i = 0; i < index->included_count; i++) {
        dyna_json_comma(body);
        DYNA_TRY(dyna_json_string(body, dyna_s(index->included[i])));
    }
    dyna_buf_cstr(body, index->included_count ? "]}" : "}");
    if (!index->local && !vector) {
        write_throughput(body, provisioned);
        DYNA_TRY(write_limit_and_warm(body, provisioned, index->on_demand_limit, index->warm_throughput));
    }
    dyna_buf_char(body, '}');
    return DYNA_OK;
}

typedef enum { GLOBAL, LOCAL, VECTOR } index_kind_t;

static index_kind_t kind_of(const dyna_index_spec_t *index) {
    return index->vector.attribute ? VECTOR : index->local ? LOCAL : GLOBAL;
}

static dyna_code_t write_indexes(dyna_buf_t *body, const dyna_table_spec_t *layout, index_kind_t kind,
                                 dyna_throughput_t table) {
    static const char *const members[] = {"GlobalSecondaryIndexes", "LocalSecondaryIndexes", "VectorIndexes"};
    bool any = false;
    for (size_t i = 0; i < layout->index_count; i++) {
        const dyna_index_spec_t *index = &layout->indexes[i];
        if (kind_of(index) != kind) continue;
        if (!any) open_array(body, members[kind]);
        any = true;
        DYNA_TRY(write_index(body, index,
                             is_given(table) && is_given(index->provisioned) ? index->provisioned : table));
    }
    if (any) dyna_buf_char(body, ']');
    return DYNA_OK;
}

/* The key attributes of `first` and then of `more`, as one sequence with gaps. */
static const dyna_key_attribute_t *key_at(const dyna_index_spec_t *first, const dyna_index_spec_t *more,
                                          size_t at) {
    size_t position = at / DYNA_MAX_INDEX_ATTRIBUTES;
    return dyna_index_attribute(position ? &more[position - 1] : first, at % DYNA_MAX_INDEX_ATTRIBUTES);
}

static dyna_code_t write_definitions(dyna_buf_t *body, const dyna_index_spec_t *first,
                                     const dyna_index_spec_t *more, size_t more_count) {
    open_array(body, "AttributeDefinitions");
    for (size_t at = 0; at < (more_count + 1) * DYNA_MAX_INDEX_ATTRIBUTES; at++) {
        const dyna_key_attribute_t *key = key_at(first, more, at);
        if (!key->name) continue;
        size_t earlier = 0;
        while (!dyna_str_equal(dyna_s(key_at(first, more, earlier)->name), dyna_s(key->name))) earlier++;
        if (earlier < at) continue;
        open_element(body);
        DYNA_TRY(write_text(body, "AttributeName", key->name));
        DYNA_TRY(write_text(body, "AttributeType", key->type ? dyna_value_kind_name(key->type) : "S"));
        dyna_buf_char(body, '}');
    }
    dyna_buf_char(body, ']');
    return DYNA_OK;
}

static dyna_code_t write_settings(dyna_buf_t *body, dyna_stream_view_t stream, dyna_table_class_t table_class,
                                  dyna_switch_t deletion_protection) {
    if (stream) {
        DYNA_BUF_LITERAL(body, ",\"StreamSpecification\":{\"StreamEnabled\":true");
        DYNA_TRY(write_enum(body, "StreamViewType", dyna_view_names, DYNA_VIEW_UNKNOWN, stream));
        dyna_buf_char(body, '}');
    }
    if (table_class)
        DYNA_TRY(write_enum(body, "TableClass", dyna_class_names, DYNA_CLASS_UNKNOWN, table_class));
    if (deletion_protection) {
        DYNA_JSON_MEMBER(body, "DeletionProtectionEnabled");
        dyna_json_bool(body, deletion_protection == DYNA_ON);
    }
    return DYNA_OK;
}

dyna_code_t dyna_table_name_body(dyna_buf_t *body, const char *name) {
    DYNA_TRY(open_body(body, name));
    return close_body(body);
}

dyna_code_t dyna_create_table_body(dyna_buf_t *body, const char *name, const dyna_table_spec_t *layout,
                                   const dyna_create_table_opts_t *opts) {
    dyna_index_spec_t keys = {.partition = {layout->partition}, .sort = {layout->sort}};
    DYNA_TRY(open_body(body, name));
    DYNA_TRY(write_key_schema(body, &keys));
    DYNA_TRY(write_definitions(body, &keys, layout->indexes, layout->index_count));
    write_billing(body, opts->provisioned);
    for (index_kind_t kind = GLOBAL; kind <= VECTOR; kind++)
        DYNA_TRY(write_indexes(body, layout, kind, opts->provisioned));
    DYNA_TRY(write_settings(body, opts->stream, opts->table_class,
                            opts->deletion_protection ? DYNA_ON : DYNA_DEFAULT));
    DYNA_TRY(write_limit_and_warm(body, opts->provisioned, opts->on_demand_limit, opts->warm_throughput));
    DYNA_TRY(write_encryption(body, opts->kms ? DYNA_ON : DYNA_DEFAULT, opts->kms_key));
    if (opts->tag_count) DYNA_TRY(dyna_tags_write(body, opts->tags, opts->tag_count));
    return close_body(body);
}

static dyna_code_t write_index_change(dyna_buf_t *body, const char *change, const dyna_index_spec_t *index) {
    open_element(body);
    dyna_buf_printf(body, "\"%s\":{", change);
    DYNA_TRY(write_text(body, "IndexName", index->name));
    write_throughput(body, index->provisioned);
    DYNA_TRY(write_limit_and_warm(body, index->provisioned, index->on_demand_limit, index->warm_throughput));
    DYNA_BUF_LITERAL(body, "}}");
    return DYNA_OK;
}

static dyna_code_t define_created(dyna_buf_t *body, const dyna_index_spec_t *created) {
    if (created->vector.attribute) DYNA_TRY(dyna_vector_index_check(created));
    if (created->local)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a local index is created with its table or never");
    bool defines_nothing =
        created->vector.attribute && !created->partition[0].name && !created->vector.filter_count;
    return defines_nothing ? DYNA_OK : write_definitions(body, created, NULL, 0);
}

static dyna_code_t write_index_changes(dyna_buf_t *body, const dyna_update_table_opts_t *opts,
                                       index_kind_t kind) {
    const dyna_index_spec_t *created = opts->create_index;
    if (created && kind_of(created) != kind) created = NULL;
    const char *deleted = kind == VECTOR ? opts->delete_vector_index : opts->delete_index;
    size_t update_count = kind == VECTOR ? 0 : opts->update_index_count;
    if (!created && !deleted && !update_count) return DYNA_OK;
    open_array(body, kind == VECTOR ? "VectorIndexUpdates" : "GlobalSecondaryIndexUpdates");
    if (created) {
        DYNA_BUF_LITERAL(body, "{\"Create\":");
        DYNA_TRY(write_index(body, created, created->provisioned));
        dyna_buf_char(body, '}');
    }
    if (deleted) DYNA_TRY(write_index_change(body, "Delete", &(dyna_index_spec_t){.name = deleted}));
    for (size_t i = 0; i < update_count; i++)
        DYNA_TRY(write_index_change(body, "Update", &opts->update_indexes[i]));
    dyna_buf_char(body, ']');
    return DYNA_OK;
}

dyna_code_t dyna_update_table_body(dyna_buf_t *body, const char *name, const dyna_update_table_opts_t *opts) {
    DYNA_TRY(open_body(body, name));
    if (opts->on_demand && is_given(opts->provisioned))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`on_demand` and `provisioned` contradict each other");
    if (opts->stream && opts->stream_off)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`stream` and `stream_off` contradict each other");
    size_t unchanged = body->len;
    if (opts->on_demand || is_given(opts->provisioned)) write_billing(body, opts->provisioned);
    if (opts->stream_off) DYNA_BUF_LITERAL(body, ",\"StreamSpecification\":{\"StreamEnabled\":false}");
    DYNA_TRY(write_settings(body, opts->stream, opts->table_class, opts->deletion_protection));
    DYNA_TRY(write_limit_and_warm(body, opts->provisioned, opts->on_demand_limit, opts->warm_throughput));
    DYNA_TRY(write_encryption(body, opts->kms, opts->kms_key));
    if (opts->create_index) DYNA_TRY(define_created(body, opts->create_index));
    DYNA_TRY(write_index_changes(body, opts, GLOBAL));
    DYNA_TRY(write_index_changes(body, opts, VECTOR));
    if (body->len > unchanged || body->failed) return close_body(body);
    body->len = 0;
    return DYNA_OK;
}

dyna_code_t dyna_update_recovery_body(dyna_buf_t *body, const char *name, bool enabled, uint32_t days) {
    DYNA_TRY(open_body(body, name));
    if (days > MAX_RECOVERY_DAYS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`recovery_days` is at most %d", MAX_RECOVERY_DAYS);
    if (days && !enabled)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "`recovery_days` is given, but `point_in_time_recovery` is DYNA_OFF");
    DYNA_BUF_LITERAL(body, ",\"PointInTimeRecoverySpecification\":{\"PointInTimeRecoveryEnabled\":");
    dyna_json_bool(body, enabled);
    if (days) dyna_buf_printf(body, ",\"RecoveryPeriodInDays\":%u", days);
    dyna_buf_char(body, '}');
    return close_body(body);
}

dyna_code_t dyna_update_bodies(dyna_buf_t *table, dyna_buf_t *recovery, const char *name,
                               const dyna_update_table_opts_t *opts) {
    static const dyna_update_table_opts_t no_change;
    if (!opts) opts = &no_change;
    DYNA_TRY(dyna_update_table_body(table, name, opts));
    if (opts->point_in_time_recovery || opts->recovery_days)
        return dyna_update_recovery_body(recovery, name, opts->point_in_time_recovery != DYNA_OFF,
                                         opts->recovery_days);
    return table->len ? DYNA_OK
                      : dyna_fail(DYNA_E_INVALID_ARGUMENT, "the update of the table changes nothing");
}

dyna_code_t dyna_update_ttl_body(dyna_buf_t *body, const char *name, const char *attribute, bool enabled) {
    DYNA_TRY(open_body(body, name));
    if (!attribute || !*attribute)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "time to live needs an attribute");
    DYNA_BUF_LITERAL(body, ",\"TimeToLiveSpecification\":{\"Enabled\":");
    dyna_json_bool(body, enabled);
    DYNA_TRY(write_text(body, "AttributeName", attribute));
    dyna_buf_char(body, '}');
    return close_body(body);
}

dyna_code_t dyna_list_tables_body(dyna_buf_t *body, const char *after, uint32_t page_size, size_t wanted) {
    size_t limit = page_size && page_size < MAX_LIST_PAGE ? page_size : MAX_LIST_PAGE;
    DYNA_BUF_LITERAL(body, "{\"Limit\":");
    dyna_buf_uint(body, wanted && wanted < limit ? wanted : limit);
    if (after) DYNA_TRY(write_text(body, "ExclusiveStartTableName", after));
    return close_body(body);
}

dyna_code_t dyna_create_table_render(const char *name, const dyna_table_spec_t *spec,
                                     const dyna_create_table_opts_t *opts, dyna_arena_t *arena,
                                     dyna_str_t *json) {
    static const dyna_create_table_opts_t defaults;
    dyna_table_spec_t layout;
    DYNA_TRY(dyna_layout_of(spec, arena, &layout));
    dyna_buf_t body = {0};
    dyna_code_t code =
        dyna_create_table_body(&body, name ? name : spec->name, &layout, opts ? opts : &defaults);
    return dyna_json_finish(&body, code, arena, json);
}

dyna_code_t dyna_describe_table_render(const char *name, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t body = {0};
    return dyna_json_finish(&body, dyna_table_name_body(&body, name), arena, json);
}

dyna_code_t dyna_delete_table_render(const char *name, dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_describe_table_render(name, arena, json);
}

dyna_code_t dyna_describe_ttl_render(const char *name, dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_describe_table_render(name, arena, json);
}

dyna_code_t dyna_update_table_render(const char *name, const dyna_update_table_opts_t *opts,
                                     dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t table = {0}, recovery = {0};
    dyna_code_t code = dyna_update_bodies(&table, &recovery, name, opts);
    bool changes_table = table.len > 0;
    dyna_buf_free(changes_table ? &recovery : &table);
    return dyna_json_finish(changes_table ? &table : &recovery, code, arena, json);
}

dyna_code_t dyna_describe_recovery_render(const char *name, dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_describe_table_render(name, arena, json);
}

dyna_code_t dyna_update_ttl_render(const char *name, const char *attribute, bool enabled, dyna_arena_t *arena,
                                   dyna_str_t *json) {
    dyna_buf_t body = {0};
    return dyna_json_finish(&body, dyna_update_ttl_body(&body, name, attribute, enabled), arena, json);
}

dyna_code_t dyna_list_tables_render(const dyna_list_tables_opts_t *opts, dyna_arena_t *arena,
                                    dyna_str_t *json) {
    dyna_list_tables_opts_t given = opts ? *opts : (dyna_list_tables_opts_t){0};
    dyna_buf_t body = {0};
    return dyna_json_finish(&body, dyna_list_tables_body(&body, given.after, given.page_size, given.take),
                            arena, json);
}
