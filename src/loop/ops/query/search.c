/* A search of a vector index, which is one request and has no other state. */
#include "codec/query/search.h"

#include "codec/json/writer.h"
#include "loop/client.h"
#include "loop/ops/command.h"

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    const dyna_entity_t *entity;
    bool include_expired;
} search_t;

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    const search_t *search = (search_t *)request->task;
    dyna_task_t *task = request->task;
    if (reply->fault)
        dyna_task_end(task, &reply->fault->error);
    else
        dyna_command_end(request, reply,
                         dyna_search_decode(search->entity, reply->json, search->include_expired,
                                            dyna_client_now_ms(task->client), task->arena, task->result));
}

static void start(dyna_task_t *task) { dyna_command_send(&((search_t *)task)->request); }

static void dispose(dyna_task_t *task) { dyna_request_free(&((search_t *)task)->request); }

static const dyna_task_type_t search_type = {.size = sizeof(search_t),
                                             .result_size = sizeof(dyna_search_result_t),
                                             .start = start,
                                             .dispose = dispose};

static dyna_code_t encode(search_t *search, const dyna_search_t *what) {
    dyna_request_init(&search->request, &search->task, dyna_s("SearchVectors"), on_reply);
    search->request.arena = search->task.arena;
    search->entity = what->table->entity;
    DYNA_TRY(dyna_search_body(&search->request.body, what));
    return dyna_command_name(&search->request, what->table);
}

dyna_code_t dyna_search_start(const dyna_search_t *search, dyna_sink_t sink) {
    const dyna_search_opts_t *opts = search->opts;
    search_t *made = dyna_task_new(search->table->client, &search_type, opts ? &opts->call : NULL, sink);
    if (!made) return dyna_last_error()->code;
    made->include_expired = opts && opts->include_expired;
    return dyna_task_start(&made->task, encode(made, search));
}

dyna_future_t *dyna_search_start_future(const dyna_search_t *search) {
    dyna_future_t *future = dyna_future_new(search->table->client);
    return dyna_future_started(future, dyna_search_start(search, dyna_future_sink(future)));
}

dyna_code_t dyna_search_json(const dyna_search_t *search, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t body = {0};
    return dyna_json_finish(&body, dyna_search_body(&body, search), arena, json);
}
