/* Table administration in one request: describe, update, delete, time to live and point-in-time recovery.
 * Only an update that changes recovery takes two, one after the other. */
#include "codec/admin/admin.h"
#include "loop/ops/command.h"

#include <dynaloop/client.h>

typedef enum { DESCRIBE, UPDATE, DELETE, DESCRIBE_TTL, UPDATE_TTL, DESCRIBE_RECOVERY } verb_t;

typedef struct {
    verb_t verb;
    const char *name;
    const dyna_call_opts_t *call;
    const dyna_update_table_opts_t *update;
    const char *attribute;
    bool enabled, if_exists;
} arguments_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    dyna_request_t recovery; /* goes first, if it has a body */
    bool if_exists;
} admin_t;

DYNA_DEFINE_SINK(table_sink, dyna_table_result_t)
DYNA_DEFINE_SINK(ttl_sink, dyna_ttl_result_t)
DYNA_DEFINE_SINK(recovery_sink, dyna_recovery_result_t)

static void on_description(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_task_t *task = request->task;
    dyna_table_result_t *result = task->result;
    if (!reply->fault)
        dyna_command_end(request, reply, dyna_description_read(reply->json, task->arena, &result->table));
    else if (((admin_t *)task)->if_exists && reply->fault->error.code == DYNA_E_RESOURCE_NOT_FOUND)
        dyna_task_end(task, NULL);
    else
        dyna_task_end(task, &reply->fault->error);
}

static void on_ttl(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_ttl_result_t *result = request->task->result;
    if (reply->fault)
        dyna_task_end(request->task, &reply->fault->error);
    else
        dyna_command_end(request, reply, dyna_ttl_read(reply->json, &result->status, &result->attribute));
}

static void on_recovery(dyna_request_t *request, const dyna_reply_t *reply) {
    if (reply->fault)
        dyna_task_end(request->task, &reply->fault->error);
    else
        dyna_command_end(request, reply, dyna_recovery_read(reply->json, request->task->result));
}

static void on_recovery_updated(dyna_request_t *request, const dyna_reply_t *reply) {
    assert(!((admin_t *)request->task)->request.flight);
    if (reply->fault)
        dyna_task_end(request->task, &reply->fault->error);
    else
        dyna_command_send(&((admin_t *)request->task)->request);
}

static void start(dyna_task_t *task) {
    admin_t *admin = (admin_t *)task;
    dyna_command_send(admin->recovery.body.len ? &admin->recovery : &admin->request);
}

static void dispose(dyna_task_t *task) {
    dyna_request_free(&((admin_t *)task)->request);
    dyna_request_free(&((admin_t *)task)->recovery);
}

typedef union {
    dyna_table_result_t table;
    dyna_ttl_result_t ttl;
    dyna_recovery_result_t recovery;
} any_result_t;

static const dyna_task_type_t admin_type = {
    .size = sizeof(admin_t), .result_size = sizeof(any_result_t), .start = start, .dispose = dispose};

static dyna_code_t write_update(admin_t *admin, const char *name, const dyna_update_table_opts_t *opts) {
    dyna_request_t *request = &admin->request;
    dyna_request_init(&admin->recovery, &admin->task, dyna_s("UpdateContinuousBackups"), on_recovery_updated);
    admin->recovery.effect = request->effect;
    admin->recovery.table = request->table;
    DYNA_TRY(dyna_update_bodies(&request->body, &admin->recovery.body, name, opts));
    if (request->body.len) return DYNA_OK;
    /* Only recovery changes, and the result still describes the table. */
    request->operation = dyna_s("DescribeTable");
    request->effect = DYNA_EFFECT_READ;
    return dyna_table_name_body(&request->body, name);
}

static dyna_code_t write_body(admin_t *admin, const arguments_t *arguments) {
    dyna_buf_t *body = &admin->request.body;
    const char *name = arguments->name;
    if (arguments->verb == UPDATE) return write_update(admin, name, arguments->update);
    if (arguments->verb == UPDATE_TTL)
        return dyna_update_ttl_body(body, name, arguments->attribute, arguments->enabled);
    return dyna_table_name_body(body, name);
}

static dyna_code_t encode(admin_t *admin, const arguments_t *arguments) {
    static const char *const operations[] = {"DescribeTable",    "UpdateTable",
                                             "DeleteTable",      "DescribeTimeToLive",
                                             "UpdateTimeToLive", "DescribeContinuousBackups"};
    verb_t verb = arguments->verb;
    dyna_request_t *request = &admin->request;
    dyna_request_init(request, &admin->task, dyna_s(operations[verb]),
                      verb == DESCRIBE_RECOVERY ? on_recovery
                      : verb >= DESCRIBE_TTL    ? on_ttl
                                                : on_description);
    request->arena = admin->task.arena;
    admin->if_exists = arguments->if_exists;
    /* The service refuses a change that has been made already, which would hide that it succeeded. With
     * `if_exists` it does not, but a first attempt that arrives late could still delete a table that was
     * created since. */
    if (verb == UPDATE || verb == DELETE || verb == UPDATE_TTL)
        request->effect = admin->if_exists && dyna_client_options(admin->task.client)->repeatable_writes
                              ? DYNA_EFFECT_REPEATABLE_WRITE
                              : DYNA_EFFECT_ONCE_ONLY_WRITE;
    if (arguments->name)
        DYNA_TRY(dyna_command_name(request, &(dyna_table_t){.name = dyna_s(arguments->name)}));
    return write_body(admin, arguments);
}

static dyna_code_t begin(dyna_client_t *client, arguments_t arguments, dyna_sink_t sink) {
    admin_t *admin = dyna_task_new(client, &admin_type, arguments.call, sink);
    if (!admin) return dyna_last_error()->code;
    return dyna_task_start(&admin->task, encode(admin, &arguments));
}

static dyna_future_t *begin_future(dyna_client_t *client, arguments_t arguments) {
    dyna_future_t *future = dyna_future_new(client);
    return dyna_future_started(future, begin(client, arguments, dyna_future_sink(future)));
}

#define ARGUMENTS(which, ...) ((arguments_t){.verb = (which), .call = opts ? &opts->call : NULL, __VA_ARGS__})

dyna_code_t dyna_describe_table(dyna_client_t *client, const char *name, const dyna_admin_opts_t *opts,
                                dyna_table_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(DESCRIBE, .name = name), table_sink(callback, ctx));
}

dyna_table_future_t dyna_describe_table_future(dyna_client_t *client, const char *name,
                                               const dyna_admin_opts_t *opts) {
    return (dyna_table_future_t){begin_future(client, ARGUMENTS(DESCRIBE, .name = name))};
}

dyna_code_t dyna_update_table(dyna_client_t *client, const char *name, const dyna_update_table_opts_t *opts,
                              dyna_table_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(UPDATE, .name = name, .update = opts), table_sink(callback, ctx));
}

dyna_table_future_t dyna_update_table_future(dyna_client_t *client, const char *name,
                                             const dyna_update_table_opts_t *opts) {
    return (dyna_table_future_t){begin_future(client, ARGUMENTS(UPDATE, .name = name, .update = opts))};
}

dyna_code_t dyna_delete_table(dyna_client_t *client, const char *name, const dyna_delete_table_opts_t *opts,
                              dyna_table_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(DELETE, .name = name, .if_exists = opts && opts->if_exists),
                 table_sink(callback, ctx));
}

dyna_table_future_t dyna_delete_table_future(dyna_client_t *client, const char *name,
                                             const dyna_delete_table_opts_t *opts) {
    return (dyna_table_future_t){
        begin_future(client, ARGUMENTS(DELETE, .name = name, .if_exists = opts && opts->if_exists))};
}

dyna_code_t dyna_describe_ttl(dyna_client_t *client, const char *name, const dyna_admin_opts_t *opts,
                              dyna_ttl_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(DESCRIBE_TTL, .name = name), ttl_sink(callback, ctx));
}

dyna_ttl_future_t dyna_describe_ttl_future(dyna_client_t *client, const char *name,
                                           const dyna_admin_opts_t *opts) {
    return (dyna_ttl_future_t){begin_future(client, ARGUMENTS(DESCRIBE_TTL, .name = name))};
}

dyna_code_t dyna_update_ttl(dyna_client_t *client, const char *name, const char *attribute, bool enabled,
                            const dyna_admin_opts_t *opts, dyna_ttl_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(UPDATE_TTL, .name = name, .attribute = attribute, .enabled = enabled),
                 ttl_sink(callback, ctx));
}

dyna_ttl_future_t dyna_update_ttl_future(dyna_client_t *client, const char *name, const char *attribute,
                                         bool enabled, const dyna_admin_opts_t *opts) {
    return (dyna_ttl_future_t){begin_future(
        client, ARGUMENTS(UPDATE_TTL, .name = name, .attribute = attribute, .enabled = enabled))};
}

dyna_code_t dyna_describe_recovery(dyna_client_t *client, const char *name, const dyna_admin_opts_t *opts,
                                   dyna_recovery_cb callback, void *ctx) {
    return begin(client, ARGUMENTS(DESCRIBE_RECOVERY, .name = name), recovery_sink(callback, ctx));
}

dyna_recovery_future_t dyna_describe_recovery_future(dyna_client_t *client, const char *name,
                                                     const dyna_admin_opts_t *opts) {
    return (dyna_recovery_future_t){begin_future(client, ARGUMENTS(DESCRIBE_RECOVERY, .name = name))};
}
