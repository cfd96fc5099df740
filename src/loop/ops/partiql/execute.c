/* One PartiQL statement, a page for each reply.
 *
 *     fetching --reply--> delivering --continue--> fetching
 *                             '--pause--> paused --resume--> fetching */
#include "loop/ops/partiql/execute.h"
#include "codec/command/command.h"
#include "codec/query/page_buffer.h"
#include "codec/value/members.h"
#include "loop/ops/query/page_token.h"

enum { MAX_NEXT_TOKEN = 32768 };

typedef struct {
    dyna_read_plan_t plan; /* how items are decoded, and the binding */
    size_t head_len;       /* the length of the part of the body that all its requests share */
    dyna_buf_t next;       /* the service's token for what follows the pages delivered */
    dyna_cycle_t cycle;
    bool reads;
} statement_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    statement_t statement;
    bool one_page;
} execute_t;

static dyna_code_t open_token(statement_t *statement, dyna_str_t token, const dyna_client_t *client,
                              dyna_arena_t *arena) {
    dyna_str_t next;
    DYNA_TRY(dyna_token_open(dyna_token_keys_of(client), statement->plan.binding, token, MAX_NEXT_TOKEN,
                             arena, &next));
    dyna_buf_str(&statement->next, next);
    return dyna_buf_check(&statement->next);
}

static dyna_code_t write_request(statement_t *statement, dyna_buf_t *body) {
    body->len = statement->head_len;
    return dyna_statement_close(body, dyna_buf_view(&statement->next));
}

/* Writes the first request. */
static dyna_code_t encode(statement_t *statement, dyna_buf_t *body, const dyna_statement_t *given,
                          const dyna_execute_opts_t *opts, const dyna_client_t *client, dyna_arena_t *arena) {
    dyna_statement_kind_t kind;
    DYNA_TRY(dyna_statement_open(body, given, &kind));
    statement->reads = kind.reads;
    statement->next.pool = arena->pool;
    statement->plan = (dyna_read_plan_t){.binding = dyna_arena_str(arena, dyna_buf_view(body)),
                                         .entity = &dyna_item_entity,
                                         .item_size = sizeof(dyna_item_t),
                                         .partial = !kind.whole_items};
    if (!statement->plan.binding.ptr) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_statement_options(body, opts));
    statement->head_len = body->len;
    if (opts->token.len) DYNA_TRY(open_token(statement, opts->token, client, arena));
    return write_request(statement, body);
}

static dyna_code_t set_position(execute_t *execute, dyna_page_t *page, dyna_arena_t *arena) {
    statement_t *statement = &execute->statement;
    dyna_position_t position = {.binding = statement->plan.binding,
                                .text = dyna_arena_str(arena, dyna_buf_view(&statement->next))};
    page->more = true;
    return position.text.ptr ? dyna_page_set_position(page, execute->task.client, position, arena)
                             : DYNA_E_NO_MEMORY;
}

/* Ends with an empty page. That of a read has a position, so that the caller can continue later. */
static void end_early(dyna_task_t *task, const dyna_error_t *error) {
    execute_t *execute = (execute_t *)task;
    dyna_fault_t fault;
    if (error) error = dyna_fault_copy(&fault, error);
    bool positioned =
        !execute->statement.reads || set_position(execute, task->result, task->arena) == DYNA_OK;
    dyna_task_end(task, error || positioned ? error : dyna_last_error());
}

static void fetch(dyna_task_t *task) {
    execute_t *execute = (execute_t *)task;
    assert(!task->paused && !task->aborted && !execute->request.flight);
    if (write_request(&execute->statement, &execute->request.body) != DYNA_OK ||
        dyna_request_send(&execute->request) != DYNA_OK)
        end_early(task, dyna_last_error());
}

static dyna_code_t read_page(execute_t *execute, dyna_page_buffer_t *buffer, dyna_node_t reply) {
    statement_t *statement = &execute->statement;
    dyna_str_t next = dyna_node_str(dyna_node_get(reply, "NextToken"));
    /* A write that returns nothing may leave the list out. */
    if (statement->reads || dyna_node_get(reply, "Items").at)
        DYNA_TRY(dyna_page_buffer_read(buffer, &statement->plan, reply, 0));
    else
        DYNA_TRY(dyna_capacity_add(&buffer->page.capacity, reply, buffer->arena));
    /* The service has been seen to answer a Limit with a key alone, which no request can continue from. */
    if (!next.len && buffer->after.len)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply ends early without a NextToken: leave out .page_size");
    if (!next.len) return DYNA_OK;
    if (dyna_cycle_found(&statement->cycle,
                         dyna_text_hash(dyna_sn(statement->next.data, statement->next.len)),
                         dyna_text_hash(next)))
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply's NextToken does not advance");
    statement->next.len = 0;
    dyna_buf_str(&statement->next, next);
    DYNA_TRY(dyna_buf_check(&statement->next));
    return set_position(execute, &buffer->page, buffer->arena);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_task_t *task = request->task;
    execute_t *execute = (execute_t *)task;
    if (reply->fault) {
        end_early(task, &reply->fault->error);
        return;
    }
    dyna_page_buffer_t *buffer = dyna_page_buffer_new(reply->arena);
    dyna_code_t code = buffer ? read_page(execute, buffer, reply->json) : DYNA_E_NO_MEMORY;
    if (code == DYNA_OK && buffer->page.more && !execute->one_page) {
        dyna_flow_t flow = dyna_task_page(task, &buffer->page, buffer->arena);
        dyna_page_buffer_drop(&buffer);
        if (flow == DYNA_CONTINUE) fetch(task);
        if (flow == DYNA_STOP) end_early(task, NULL);
        return;
    }
    if (code == DYNA_OK) code = dyna_arena_keep(task->arena, buffer->arena);
    if (code == DYNA_OK) *(dyna_page_t *)task->result = buffer->page;
    dyna_page_buffer_drop(&buffer);
    /* A bad reply has not moved the cursor. */
    if (code == DYNA_E_BAD_REPLY && execute->statement.reads &&
        set_position(execute, task->result, task->arena) != DYNA_OK)
        code = DYNA_E_NO_MEMORY;
    dyna_command_end(request, reply, code);
}

static void dispose(dyna_task_t *task) {
    execute_t *execute = (execute_t *)task;
    dyna_request_free(&execute->request);
    dyna_buf_free(&execute->statement.next);
}

static const dyna_task_type_t execute_type = {.size = sizeof(execute_t),
                                              .result_size = sizeof(dyna_page_t),
                                              .paged = true,
                                              .start = fetch,
                                              .abort = end_early,
                                              .resume = fetch,
                                              .dispose = dispose};

static const dyna_execute_opts_t defaults;

static dyna_code_t start(dyna_client_t *client, const dyna_statement_t *statement,
                         const dyna_execute_opts_t *opts, dyna_sink_t sink) {
    if (!opts) opts = &defaults;
    execute_t *execute = dyna_task_new(client, &execute_type, &opts->call, sink);
    if (!execute) return dyna_last_error()->code;
    dyna_request_t *request = &execute->request;
    dyna_request_init(request, &execute->task, dyna_s("ExecuteStatement"), on_reply);
    dyna_code_t code =
        encode(&execute->statement, &request->body, statement, opts, client, execute->task.arena);
    request->effect = dyna_statement_effect(execute->statement.reads, opts->repeatable);
    execute->one_page = opts->one_page;
    return dyna_task_start(&execute->task, code);
}

dyna_code_t dyna_execute(dyna_client_t *client, dyna_statement_t statement, const dyna_execute_opts_t *opts,
                         dyna_page_cb callback, void *ctx) {
    return start(client, &statement, opts, dyna_page_sink(callback, ctx));
}

dyna_page_future_t dyna_execute_future(dyna_client_t *client, dyna_statement_t statement,
                                       const dyna_execute_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_page_future_t){
        dyna_future_started(future, start(client, &statement, opts, dyna_future_sink(future)))};
}

dyna_code_t dyna_execute_render(dyna_client_t *client, dyna_statement_t statement,
                                const dyna_execute_opts_t *opts, dyna_arena_t *arena, dyna_str_t *json) {
    statement_t encoded = {0};
    dyna_buf_t body = {0};
    dyna_code_t code = encode(&encoded, &body, &statement, opts ? opts : &defaults, client, arena);
    dyna_buf_free(&encoded.next);
    return dyna_json_finish(&body, code, arena, json);
}
