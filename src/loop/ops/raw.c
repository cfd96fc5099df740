/* dyna_send_raw, which sends one request whose body the caller wrote. */
#include "core/ascii.h"
#include "loop/request/reply.h"

#include <dynaloop/raw.h>

enum { MAX_OPERATION = 47 };

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
} raw_t;

DYNA_DEFINE_SINK(raw_sink, dyna_raw_result_t)

static bool has_prefix(const char *operation, const char *const *prefixes) {
    while (*prefixes && strncmp(operation, *prefixes, strlen(*prefixes)) != 0) prefixes++;
    return *prefixes != NULL;
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_task_t *task = request->task;
    dyna_raw_result_t *result = task->result;
    const dyna_error_t *error = reply->fault ? &reply->fault->error : NULL;
    result->request_id = dyna_arena_str(task->arena, reply->request_id);
    if (reply->has_json)
        result->body = dyna_arena_str(task->arena, reply->body.len ? reply->body : dyna_s("{}"));
    bool lost = (reply->has_json && !result->body.ptr) || (reply->request_id.ptr && !result->request_id.ptr);
    dyna_task_end(task, lost && !error ? dyna_last_error() : error);
}

/* Finds out whether the request is a transaction with a token. That takes the loop's parser. */
static dyna_code_t find_token(dyna_request_t *request) {
    static const char *const transactions[] = {"TransactWriteItems", "ExecuteTransaction", NULL};
    if (!has_prefix(request->operation.ptr, transactions)) return DYNA_OK;
    dyna_arena_t *scratch = dyna_arena_from(request->task->pool, 0);
    if (!scratch) return DYNA_E_NO_MEMORY;
    if (dyna_node_str(dyna_node_get(dyna_request_json(request, scratch), "ClientRequestToken")).len)
        request->effect = DYNA_EFFECT_TOKEN_WRITE;
    dyna_arena_free(scratch);
    return DYNA_OK;
}

static void start(dyna_task_t *task) {
    dyna_request_t *request = &((raw_t *)task)->request;
    if (find_token(request) != DYNA_OK || dyna_request_send(request) != DYNA_OK)
        dyna_task_end(task, dyna_last_error());
}

static void dispose(dyna_task_t *task) { dyna_request_free(&((raw_t *)task)->request); }

static const dyna_task_type_t raw_type = {
    .size = sizeof(raw_t), .result_size = sizeof(dyna_raw_result_t), .start = start, .dispose = dispose};

static dyna_effect_t effect_of(const char *operation, const dyna_raw_opts_t *opts) {
    static const char *const reads[] = {"Get",      "BatchGet", "TransactGet", "Query", "Scan",
                                        "Describe", "List",     "Search",      NULL};
    if (has_prefix(operation, reads)) return DYNA_EFFECT_READ;
    return opts && opts->repeatable ? DYNA_EFFECT_REPEATABLE_WRITE : DYNA_EFFECT_ONCE_ONLY_WRITE;
}

static dyna_code_t encode(raw_t *raw, const char *operation, dyna_str_t json, const dyna_raw_opts_t *opts) {
    static const char *const streams[] = {"ListStreams", "DescribeStream", "GetShardIterator", "GetRecords",
                                          NULL};
    size_t len = 0;
    while (operation && dyna_ascii_alnum(operation[len])) len++;
    if (len == 0 || len > MAX_OPERATION || operation[len])
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "an operation's name is 1 to %d letters and digits",
                         MAX_OPERATION);
    dyna_request_t *request = &raw->request;
    dyna_request_init(request, &raw->task, dyna_arena_str(raw->task.arena, dyna_s(operation)), on_reply);
    request->streams = has_prefix(operation, streams);
    request->effect = effect_of(operation, opts);
    request->may_be_empty = request->effect != DYNA_EFFECT_READ;
    dyna_buf_str(&request->body, json.len ? json : dyna_s("{}"));
    return request->operation.ptr ? dyna_buf_check(&request->body) : DYNA_E_NO_MEMORY;
}

static dyna_code_t send_raw(dyna_client_t *client, const char *operation, dyna_str_t json,
                            const dyna_raw_opts_t *opts, dyna_sink_t sink) {
    raw_t *raw = dyna_task_new(client, &raw_type, opts ? &opts->call : NULL, sink);
    if (!raw) return dyna_last_error()->code;
    return dyna_task_start(&raw->task, encode(raw, operation, json, opts));
}

dyna_code_t dyna_send_raw(dyna_client_t *client, const char *operation, dyna_str_t json,
                          const dyna_raw_opts_t *opts, dyna_raw_cb callback, void *ctx) {
    return send_raw(client, operation, json, opts, raw_sink(callback, ctx));
}

dyna_raw_future_t dyna_send_raw_future(dyna_client_t *client, const char *operation, dyna_str_t json,
                                       const dyna_raw_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_raw_future_t){
        dyna_future_started(future, send_raw(client, operation, json, opts, dyna_future_sink(future)))};
}
