/* Listing tables: one request after another, until the names end or `take` is met. */
#include "codec/admin/admin.h"
#include "codec/value/members.h"
#include "core/cycle.h"
#include "loop/ops/command.h"

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    const char **names;
    size_t capacity;
    uint32_t take, page_size;
    dyna_cycle_t cycle;
} lister_t;

DYNA_DEFINE_SINK(list_sink, dyna_tables_result_t)

static dyna_code_t add_name(lister_t *lister, const char *name) {
    dyna_tables_result_t *list = lister->task.result;
    if (!name) return dyna_fail(DYNA_E_BAD_REPLY, "a table's name is no string");
    if (list->count == lister->capacity) {
        lister->capacity = lister->capacity ? lister->capacity * 2 : 16;
        const char **names = dyna_arena_alloc(lister->task.arena, lister->capacity, sizeof *names);
        if (!names) return DYNA_E_NO_MEMORY;
        if (list->count) memcpy((void *)names, (const void *)lister->names, list->count * sizeof *names);
        list->names = lister->names = names;
    }
    lister->names[list->count++] = name;
    return DYNA_OK;
}

static dyna_code_t read_page(lister_t *lister, dyna_node_t reply) {
    dyna_tables_result_t *list = lister->task.result;
    const char *next = dyna_node_str(dyna_node_get(reply, "LastEvaluatedTableName")).ptr;
    if (next && list->next &&
        dyna_cycle_found(&lister->cycle, dyna_text_hash(dyna_s(list->next)), dyna_text_hash(dyna_s(next))))
        return dyna_fail(DYNA_E_BAD_REPLY, "the listing does not advance");
    DYNA_EACH_ELEMENT (name, dyna_node_get(reply, "TableNames")) {
        if (lister->take && list->count == lister->take) {
            next = lister->names[list->count - 1];
            break;
        }
        DYNA_TRY(add_name(lister, dyna_node_str(name).ptr));
    }
    list->next = next;
    return DYNA_OK;
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    lister_t *lister = (lister_t *)request->task;
    const dyna_tables_result_t *list = lister->task.result;
    if (reply->fault) {
        dyna_task_end(request->task, &reply->fault->error);
        return;
    }
    dyna_code_t code = read_page(lister, reply->json);
    bool more = code == DYNA_OK && list->next && (!lister->take || list->count < lister->take);
    request->body.len = 0;
    if (more)
        code = dyna_list_tables_body(&request->body, list->next, lister->page_size,
                                     lister->take ? lister->take - list->count : 0);
    if (more && code == DYNA_OK)
        dyna_command_send(request);
    else
        dyna_command_end(request, reply, code);
}

static void start(dyna_task_t *task) { dyna_command_send(&((lister_t *)task)->request); }

static void dispose(dyna_task_t *task) { dyna_request_free(&((lister_t *)task)->request); }

static const dyna_task_type_t lister_type = {.size = sizeof(lister_t),
                                             .result_size = sizeof(dyna_tables_result_t),
                                             .start = start,
                                             .dispose = dispose};

static dyna_code_t list_tables(dyna_client_t *client, const dyna_list_tables_opts_t *opts, dyna_sink_t sink) {
    dyna_list_tables_opts_t given = opts ? *opts : (dyna_list_tables_opts_t){0};
    lister_t *lister = dyna_task_new(client, &lister_type, &given.call, sink);
    if (!lister) return dyna_last_error()->code;
    lister->take = given.take;
    lister->page_size = given.page_size;
    dyna_request_init(&lister->request, &lister->task, dyna_s("ListTables"), on_reply);
    lister->request.arena = lister->task.arena;
    return dyna_task_start(&lister->task, dyna_list_tables_body(&lister->request.body, given.after,
                                                                given.page_size, given.take));
}

dyna_code_t dyna_list_tables(dyna_client_t *client, const dyna_list_tables_opts_t *opts,
                             dyna_tables_cb callback, void *ctx) {
    return list_tables(client, opts, list_sink(callback, ctx));
}

dyna_tables_future_t dyna_list_tables_future(dyna_client_t *client, const dyna_list_tables_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_tables_future_t){
        dyna_future_started(future, list_tables(client, opts, dyna_future_sink(future)))};
}
