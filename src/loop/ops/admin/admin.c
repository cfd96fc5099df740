/* Table administration in one request: describe, update, delete, and time to live. */
#include "codec/admin/admin.h"
#include "loop/ops/command.h"

#include <dynaloop/client.h>

typedef enum { DESCRIBE, UPDATE, DELETE, DESCRIBE_TTL, UPDATE_TTL } verb_t;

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
    bool if_exists;
} admin_t;

DYNA_DEFINE_SINK(table_sink, dyna_table_result_t)
DYNA_DEFINE_SINK(ttl_sink, dyna_ttl_result_t)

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

static void start(dyna_task_t *task) { dyna_command_send(&((admin_t *)task)->request); }

static void dispose(dyna_task_t *task) { dyna_request_free(&((admin_t *)task)->request); }

_Static_assert(sizeof(dyna_ttl_result_t) <= sizeof(dyna_table_result_t), "one task holds either result");
static const dyna_task_type_t admin_type = {
    .size = sizeof(admin_t), .result_size = sizeof(dyna_table_result_t), .start = start, .dispose = dispose};

static dyna_code_t write_body(dyna_buf_t *body, const arguments_t *arguments) {
    static const dyna_update_table_opts_t no_change;
    const char *name = arguments->name;
    if (arguments->verb == UPDATE)
        return dyna_update_table_body(body, name, arguments->update ? arguments->update : &no_change);
    if (arguments->verb == UPDATE_TTL)
        return dyna_update_ttl_body(body, name, arguments->attribute, arguments->enabled);
    return dyna_table_name_body(body, name);
}

static dyna_code_t encode(admin_t *admin, const arguments_t *arguments) {
    static const char *const operations[] = {"DescribeTable", "UpdateTable", "DeleteTable",
                                             "DescribeTimeToLive", "UpdateTimeToLive"};
    verb_t verb = arguments->verb;
    dyna_request_t *request = &admin->request;
    dyna_request_init(request, &admin->task, dyna_s(operations[verb]),
                      verb >= DESCRIBE_TTL ? on_ttl : on_description);
    request->arena = admin->task.arena;
    admin->if_exists = arguments->if_exists;
    /* The service refuses a change that has been made already, which would hide that it succeeded. With
     * `if_exists` it does not, but a first attempt that lands late could still delete a table that was
     * created since. */
    if (verb != DESCRIBE && verb != DESCRIBE_TTL)
        request->effect = admin->if_exists && dyna_client_options(admin->task.client)->repeatable_writes
                              ? DYNA_EFFECT_REPEATABLE_WRITE
                              : DYNA_EFFECT_ONCE_ONLY_WRITE;
    DYNA_TRY(write_body(&request->body, arguments));
    return dyna_command_name(request, &(dyna_table_t){.name = dyna_s(arguments->name)});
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
