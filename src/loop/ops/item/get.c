/* A get, which is one request and has no other state. */
#include "codec/command/get.h"
#include "loop/client.h"
#include "loop/ops/command.h"
#include "loop/ops/item/shared_get.h"

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    dyna_get_plan_t plan;
    bool wants_capacity;
} get_t;

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    get_t *get = (get_t *)request->task;
    dyna_task_t *task = &get->task;
    dyna_item_result_t *result = task->result;
    if (reply->fault) {
        dyna_task_end(task, &reply->fault->error);
        return;
    }
    int64_t now_ms = get->plan.entity->ttl ? dyna_client_now_ms(task->client) : 0;
    const void *item = NULL;
    dyna_code_t code =
        get->wants_capacity ? dyna_capacity_add(&result->capacity, reply->json, task->arena) : DYNA_OK;
    if (code == DYNA_OK) code = dyna_get_decode(&get->plan, reply->json, now_ms, task->arena, &item);
    result->item = item;
    dyna_command_end(request, reply, code);
}

static void start(dyna_task_t *task) { dyna_command_send(&((get_t *)task)->request); }

static void dispose(dyna_task_t *task) { dyna_request_free(&((get_t *)task)->request); }

static const dyna_task_type_t get_type = {
    .size = sizeof(get_t), .result_size = sizeof(dyna_item_result_t), .start = start, .dispose = dispose};

static dyna_code_t encode(get_t *get, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts) {
    dyna_request_t *request = &get->request;
    dyna_request_init(request, &get->task, dyna_s("GetItem"), on_reply);
    request->arena = get->task.arena;
    get->wants_capacity = opts && opts->capacity;
    DYNA_TRY(dyna_get_body(&request->body, table, key, opts, get->task.arena, &get->plan));
    return dyna_command_name(request, table);
}

dyna_code_t dyna_get_start(const dyna_table_t *table, const void *key, const void *opts, dyna_sink_t sink) {
    const dyna_get_opts_t *options = opts;
    const dyna_client_t *client = table->client;
    if (client && client->shared_reads &&
        (client->opts.coalesce_gets || (options && options->max_age_ms && !options->consistent)))
        return dyna_shared_get_start(table, key, options, sink);
    get_t *get = dyna_task_new(table->client, &get_type, options ? &options->call : NULL, sink);
    if (!get) return dyna_last_error()->code;
    return dyna_task_start(&get->task, encode(get, table, key, options));
}

dyna_future_t *dyna_get_start_future(const dyna_table_t *table, const void *key, const void *opts) {
    dyna_future_t *future = dyna_future_new(table->client);
    return dyna_future_started(future, dyna_get_start(table, key, opts, dyna_future_sink(future)));
}

dyna_code_t dyna_get_json(const dyna_table_t *table, const void *key, const void *opts, dyna_arena_t *arena,
                          dyna_str_t *json) {
    dyna_buf_t body = {0};
    dyna_get_plan_t plan = {0};
    return dyna_json_finish(&body, dyna_get_body(&body, table, key, opts, arena, &plan), arena, json);
}
