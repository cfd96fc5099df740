/* Spans for the telemetry hooks, named by OpenTelemetry's conventions. Their attributes are read back from
 * the request's JSON, so a client without hooks does no work for them. */
#include "loop/request/flight.h"
#include "loop/request/reply.h"

#include <stdio.h>

enum { MAX_ATTRIBUTES = 24 };

/* A span, with room for its attributes and their texts. */
typedef struct {
    dyna_span_t span;
    dyna_span_attribute_t attributes[MAX_ATTRIBUTES];
    char name[80], operation[48], request_id[80], status[12];
} span_builder_t;

static const char *service_name(const dyna_flight_t *flight) {
    return flight->request->streams ? "DynamoDB Streams" : "DynamoDB";
}

static void begin(span_builder_t *builder, const dyna_flight_t *flight, void *parent, unsigned attempt) {
    DYNA_FAULT_TEXT(builder->operation, flight->request->operation);
    stpcpy(stpcpy(stpcpy(builder->name, service_name(flight)), "."), builder->operation);
    builder->span = (dyna_span_t){
        .name = builder->name, .parent = parent, .attempt = attempt, .attributes = builder->attributes};
}

static void add_text(span_builder_t *builder, const char *name, const char *text) {
    assert(builder->span.attribute_count < MAX_ATTRIBUTES);
    if (text && *text)
        builder->attributes[builder->span.attribute_count++] =
            (dyna_span_attribute_t){name, DYNA_SPAN_TEXT, text, 0};
}

static void add_number(span_builder_t *builder, const char *name, dyna_span_value_kind_t type,
                       double number) {
    assert(builder->span.attribute_count < MAX_ATTRIBUTES);
    builder->attributes[builder->span.attribute_count++] = (dyna_span_attribute_t){name, type, "", number};
}

static void add_member(span_builder_t *builder, const char *name, dyna_node_t json, const char *member) {
    dyna_node_t node = dyna_node_get(json, member);
    dyna_node_kind_t kind = dyna_node_kind(node);
    double number = 0;
    if (kind == DYNA_NODE_TRUE || kind == DYNA_NODE_FALSE)
        add_number(builder, name, DYNA_SPAN_BOOL, kind == DYNA_NODE_TRUE);
    if (dyna_node_double(node, &number)) add_number(builder, name, DYNA_SPAN_INT, number);
    add_text(builder, name, dyna_node_str(node).ptr);
}

static void add_server(span_builder_t *builder, const dyna_destination_t *destination) {
    if (!destination) return;
    add_text(builder, "server.address", destination->origin.host);
    if (destination->origin.port != (destination->origin.tls ? 443 : 80))
        add_number(builder, "server.port", DYNA_SPAN_INT, destination->origin.port);
}

static void add_outcome(span_builder_t *builder, const dyna_error_t *error, dyna_str_t request_id) {
    DYNA_FAULT_TEXT(builder->request_id, request_id);
    add_text(builder, "aws.request_id", builder->request_id);
    if (!error) return;
    builder->span.code = error->code;
    add_text(builder, "error.type", *error->service_code ? error->service_code : dyna_code_name(error->code));
    snprintf(builder->status, sizeof builder->status, "%d", error->http_status);
    if (error->http_status) add_text(builder, "db.response.status_code", builder->status);
}

/* Hooks count as callbacks, so that an await in one is refused. */
static void *call_start(void *(*hook)(const dyna_span_t *, void *), const span_builder_t *builder,
                        void *ctx) {
    dyna_callback_enter();
    void *started = hook(&builder->span, ctx);
    dyna_callback_leave();
    return started;
}

static void call_end(void (*hook)(const dyna_span_t *, void *, void *), const span_builder_t *builder,
                     void *started, void *ctx) {
    dyna_callback_enter();
    hook(&builder->span, started, ctx);
    dyna_callback_leave();
}

static void add_table(dyna_buf_t *names, dyna_str_t table) {
    for (const char *at = dyna_buf_view(names).ptr; table.len && *at; at += strspn(at, ",")) {
        size_t len = strcspn(at, ",");
        if (dyna_str_equal(dyna_sn(at, len), table)) return;
        at += len;
    }
    if (names->len && table.len) dyna_buf_char(names, ',');
    dyna_buf_str(names, table);
}

static void list_tables(dyna_buf_t *names, dyna_node_t json) {
    add_table(names, dyna_node_str(dyna_node_get(json, "TableName")));
    DYNA_EACH_MEMBER (table, dyna_node_get(json, "RequestItems")) add_table(names, dyna_node_str(table));
    DYNA_EACH_ELEMENT (step, dyna_node_get(json, "TransactItems"))
        DYNA_EACH_MEMBER (verb, step)
            add_table(names, dyna_node_str(dyna_node_get(dyna_node_value(verb), "TableName")));
}

/* The projection with its placeholders spelt out. */
static void spell_projection(dyna_buf_t *out, dyna_node_t json) {
    dyna_node_t names = dyna_node_get(json, "ExpressionAttributeNames");
    for (const char *at = dyna_node_str(dyna_node_get(json, "ProjectionExpression")).ptr; at && *at;) {
        dyna_str_t word = dyna_sn(at, *at == '#' ? strcspn(at, " ,.[") : 1);
        dyna_str_t name = *at == '#' ? dyna_node_str(dyna_node_find(names, word)) : word;
        dyna_buf_str(out, name.ptr ? name : word);
        at += word.len;
    }
}

void dyna_trace_request_start(dyna_flight_t *flight) {
    static const char *const members[][2] = {
        {"db.collection.name", "TableName"},
        {"aws.dynamodb.index_name", "IndexName"},
        {"aws.dynamodb.consistent_read", "ConsistentRead"},
        {"aws.dynamodb.limit", "Limit"},
        {"aws.dynamodb.select", "Select"},
        {"aws.dynamodb.scan_forward", "ScanIndexForward"},
        {"aws.dynamodb.segment", "Segment"},
        {"aws.dynamodb.total_segments", "TotalSegments"},
    };
    dyna_client_t *client = flight->client;
    const dyna_hooks_t *hooks = &client->opts.hooks;
    if (!hooks->request_start) return;
    span_builder_t builder;
    begin(&builder, flight, flight->request->task->call.trace, 0);
    add_text(&builder, "db.system.name", "aws.dynamodb");
    add_text(&builder, "db.operation.name", builder.operation);
    add_text(&builder, "rpc.system", "aws-api");
    add_text(&builder, "rpc.service", service_name(flight));
    add_text(&builder, "rpc.method", builder.operation);
    add_text(&builder, "cloud.region", client->config.region);

    dyna_arena_t *scratch = dyna_arena_from(client->pool, 0);
    dyna_node_t json = dyna_request_json(flight->request, scratch);
    for (size_t i = 0; i < DYNA_COUNT(members); i++) add_member(&builder, members[i][0], json, members[i][1]);
    dyna_buf_t tables = {.pool = client->pool};
    dyna_buf_t projection = {.pool = client->pool};
    list_tables(&tables, json);
    spell_projection(&projection, json);
    add_text(&builder, "aws.dynamodb.table_names", dyna_buf_view(&tables).ptr);
    add_text(&builder, "aws.dynamodb.projection", dyna_buf_view(&projection).ptr);
    flight->span = call_start(hooks->request_start, &builder, hooks->ctx);
    dyna_buf_free(&tables);
    dyna_buf_free(&projection);
    dyna_arena_free(scratch);
}

void dyna_trace_request_end(dyna_flight_t *flight, const dyna_error_t *error, dyna_str_t request_id,
                            dyna_node_t json) {
    const dyna_hooks_t *hooks = &flight->client->opts.hooks;
    if (!hooks->request_end) return;
    span_builder_t builder;
    begin(&builder, flight, flight->request->task->call.trace, flight->attempt_count);
    add_server(&builder, flight->destination);
    add_outcome(&builder, error, request_id);
    add_member(&builder, "aws.dynamodb.count", json, "Count");
    add_member(&builder, "aws.dynamodb.scanned_count", json, "ScannedCount");
    double capacity = dyna_reply_capacity(json);
    if (capacity > 0) add_number(&builder, "aws.dynamodb.consumed_capacity", DYNA_SPAN_DOUBLE, capacity);
    call_end(hooks->request_end, &builder, flight->span, hooks->ctx);
}

void dyna_trace_attempt_start(dyna_attempt_t *attempt) {
    const dyna_hooks_t *hooks = &attempt->flight->client->opts.hooks;
    if (!hooks->attempt_start) return;
    span_builder_t builder;
    begin(&builder, attempt->flight, attempt->flight->span, attempt->number);
    add_server(&builder, attempt->flight->destination);
    attempt->span = call_start(hooks->attempt_start, &builder, hooks->ctx);
}

void dyna_trace_attempt_end(dyna_attempt_t *attempt, const dyna_error_t *error, dyna_str_t request_id) {
    const dyna_hooks_t *hooks = &attempt->flight->client->opts.hooks;
    if (!hooks->attempt_end) return;
    span_builder_t builder;
    begin(&builder, attempt->flight, attempt->flight->span, attempt->number);
    add_outcome(&builder, error, request_id);
    call_end(hooks->attempt_end, &builder, attempt->span, hooks->ctx);
}
