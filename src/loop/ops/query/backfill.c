/* A backfill is a parallel scan that repairs the items of each reply before it delivers that page, so a
 * page's token never gets ahead of the writes. Replies are worked off in the order of their arrival, by
 * workers that each have one item. A worker is:
 *   idle      It has no item.
 *   writing   Its repair is under way.
 *   reading   The repair did not apply, and the item is being read again, to be judged afresh.
 *   waiting   The service throttled it or failed, and it reads again after a pause.
 * While the scan is paused, workers finish their items and take no others. */
#include "loop/ops/query/backfill.h"

#include "codec/command/get.h"
#include "codec/value/value.h"
#include "loop/client.h"
#include "loop/ops/command.h"
#include "loop/ops/query/parallel_scan.h"
#include "loop/request/reply.h"

enum { DEFAULT_CONCURRENCY = 32, MAX_CONCURRENCY = 256, DEFAULT_PAGE_SIZE = 1000, MAX_TRIES = 30 };

/* A reply of the scan. It lies in its buffer's arena. */
typedef struct {
    dyna_link_t link;
    dyna_fetcher_t *fetcher;
    dyna_page_buffer_t *buffer; /* its page gathers the outcomes */
    dyna_node_t next;           /* the first item that no worker has taken */
    size_t open;                /* the items that are not finished */
    dyna_item_t *repaired;
    dyna_unfit_t *unfit;
} reply_t;

typedef struct {
    dyna_request_t request;
    reply_t *reply;      /* NULL while idle */
    dyna_node_t item;    /* as the scan read it */
    dyna_arena_t *arena; /* holds the repair */
    dyna_repair_t repair;
    dyna_alarm_t pause;
    double reserved; /* capacity units */
    unsigned tries;
} worker_t;

typedef struct {
    dyna_parallel_scan_t scan;
    dyna_table_t table; /* model-free */
    dyna_repair_scope_t scope;
    dyna_link_t replies;
    worker_t *workers;
    size_t worker_count, waiting_workers;
    dyna_capacity_limiter_t limiter; /* of writes */
    bool dry_run;
} backfill_t;

static backfill_t *backfill_of(const worker_t *worker) { return (backfill_t *)worker->request.task; }

/* ---- One item ---- */

static dyna_code_t finish_item(worker_t *worker) {
    worker->reply->open--;
    worker->reply = NULL;
    return DYNA_OK;
}

static dyna_code_t finish_repaired(worker_t *worker) {
    dyna_page_buffer_t *buffer = worker->reply->buffer;
    dyna_item_t *changes = &worker->reply->repaired[buffer->page.count];
    DYNA_TRY(dyna_item_copy(&worker->repair.changes, buffer->arena, changes));
    changes->partial = true;
    buffer->page.count++;
    return finish_item(worker);
}

static dyna_code_t finish_unfit(worker_t *worker, const dyna_error_t *why) {
    if (why->code == DYNA_E_NO_MEMORY) return why->code;
    dyna_page_buffer_t *buffer = worker->reply->buffer;
    dyna_unfit_t *unfit = &worker->reply->unfit[buffer->page.unfit_count];
    unfit->message = dyna_arena_str(buffer->arena, dyna_s(why->message)).ptr;
    DYNA_TRY(unfit->message ? dyna_item_read(worker->item, buffer->arena, &unfit->item) : DYNA_E_NO_MEMORY);
    buffer->page.unfit_count++;
    return finish_item(worker);
}

static dyna_code_t send_repair(worker_t *worker) {
    backfill_t *backfill = backfill_of(worker);
    dyna_request_t *request = &worker->request;
    bool limited = backfill->limiter.units_per_second;
    dyna_update_opts_t opts = {.actions = worker->repair.actions,
                               .condition = worker->repair.condition,
                               .capacity = limited ? DYNA_CAPACITY_TOTAL : DYNA_CAPACITY_NONE};
    dyna_write_t update = dyna_write_of(DYNA_WRITE_UPDATE, &backfill->table, &worker->repair.key, &opts);
    request->body.len = 0;
    if (dyna_write_body(&request->body, &update, 0, worker->arena, &(dyna_write_plan_t){0},
                        &request->operation) != DYNA_OK)
        return finish_unfit(worker, dyna_last_error());
    /* Whenever its condition holds, a repair is right, however late it arrives. The condition includes the
     * old keys, so a second copy finds nothing to do. */
    request->effect = DYNA_EFFECT_REPEATABLE_WRITE;
    if (limited)
        worker->reserved =
            dyna_capacity_limiter_reserve(&backfill->limiter, uv_now(request->task->client->loop), 1);
    return dyna_request_send(request);
}

/* `item` is missing if it was deleted. Its strings lie in `strings`. */
static dyna_code_t judge(worker_t *worker, dyna_node_t item, dyna_arena_t *strings) {
    backfill_t *backfill = backfill_of(worker);
    if (!item.at) return finish_item(worker);
    dyna_arena_free(worker->arena);
    worker->arena = dyna_arena_from(worker->request.task->pool, 0);
    DYNA_TRY(worker->arena ? dyna_arena_keep(worker->arena, strings) : DYNA_E_NO_MEMORY);
    dyna_callback_enter(); /* converters and computed fields are the user's */
    dyna_code_t code = dyna_repair_plan(&worker->repair, &backfill->scope, item, worker->arena);
    dyna_callback_leave();
    if (code != DYNA_OK)
        return code == DYNA_E_NO_MEMORY ? dyna_fail_no_memory() : finish_unfit(worker, dyna_last_error());
    if (!worker->repair.changes.count) return finish_item(worker);
    if (backfill->dry_run) return finish_repaired(worker);
    if (worker->tries < MAX_TRIES) return send_repair(worker);
    dyna_fail(DYNA_E_VERSION_CONFLICT, "it changed each time between the read and the write");
    return finish_unfit(worker, dyna_last_error());
}

static dyna_code_t read_again(worker_t *worker) {
    dyna_request_t *request = &worker->request;
    request->operation = dyna_s("GetItem");
    request->effect = DYNA_EFFECT_READ;
    request->body.len = 0;
    DYNA_TRY(dyna_get_body(&request->body, &backfill_of(worker)->table, &worker->repair.key,
                           &(dyna_get_opts_t){.consistent = true}, worker->arena, &(dyna_get_plan_t){0}));
    return dyna_request_send(request);
}

/* ---- All of them ---- */

static void advance(dyna_task_t *task);

static dyna_code_t hand_out(backfill_t *backfill) {
    dyna_task_t *task = &backfill->scan.reading.task;
    worker_t *worker = backfill->workers, *end = worker + backfill->worker_count;
    for (dyna_link_t *link = backfill->replies.next; link != &backfill->replies; link = link->next) {
        reply_t *reply = DYNA_CONTAINER(link, reply_t, link);
        while (dyna_node_more(reply->next)) {
            while (worker != end && worker->reply) worker++;
            if (worker == end || backfill->waiting_workers) return DYNA_OK;
            uint64_t wait_ms = dyna_capacity_limiter_wait(&backfill->limiter, uv_now(task->client->loop));
            if (wait_ms) dyna_task_wait(task, wait_ms, advance);
            if (wait_ms) return DYNA_OK;
            worker->reply = reply;
            worker->item = reply->next;
            worker->tries = 0;
            reply->next = dyna_node_after(reply->next);
            DYNA_TRY(judge(worker, worker->item, reply->buffer->arena));
        }
    }
    return DYNA_OK;
}

static void advance(dyna_task_t *task) {
    backfill_t *backfill = (backfill_t *)task;
    dyna_reading_t *reading = &backfill->scan.reading;
    assert(dyna_on_loop_thread(task->client));
    if (reading->paused || dyna_task_abort_pending(task)) return;
    if (hand_out(backfill) != DYNA_OK) {
        dyna_reading_fail(reading, NULL);
        return;
    }
    if (dyna_list_empty(&backfill->replies)) return;
    reply_t *oldest = DYNA_CONTAINER(backfill->replies.next, reply_t, link);
    if (oldest->open) return;
    dyna_unlink(&oldest->link);
    /* Delivering may end the task, so whatever else is ready waits for the next turn. */
    dyna_task_wait(task, 0, advance);
    dyna_parallel_scan_type.on_buffer(reading, oldest->fetcher, oldest->buffer, (dyna_node_t){0});
}

/* `error` is the outcome of a worker's step. */
static void go_on(backfill_t *backfill, const dyna_error_t *error) {
    dyna_reading_t *reading = &backfill->scan.reading;
    if (!error)
        advance(&reading->task);
    else if (!reading->failed)
        dyna_reading_fail_with(reading, error, NULL);
}

static const dyna_error_t *error_of(dyna_code_t code) { return code == DYNA_OK ? NULL : dyna_last_error(); }

static void on_pause_over(dyna_alarm_t *alarm) {
    worker_t *worker = DYNA_CONTAINER(alarm, worker_t, pause);
    backfill_t *backfill = backfill_of(worker);
    backfill->waiting_workers--;
    if (!dyna_task_abort_pending(worker->request.task)) go_on(backfill, error_of(read_again(worker)));
}

static const dyna_error_t *handle_failure(worker_t *worker, const dyna_error_t *error) {
    dyna_client_t *client = worker->request.task->client;
    worker->tries++;
    if (error->code == DYNA_E_CONDITION_FAILED) return error_of(read_again(worker));
    /* Such as an item that its keys would make too large. The other items are none the worse for it. */
    if (error->code == DYNA_E_VALIDATION || error->code == DYNA_E_COLLECTION_TOO_LARGE)
        return error_of(finish_unfit(worker, error));
    if (worker->tries >= MAX_TRIES ||
        !(error->transient || error->maybe_applied || error->code == DYNA_E_OUTCOME_UNKNOWN))
        return error;
    backfill_of(worker)->waiting_workers++;
    dyna_alarm_set(dyna_client_alarms(client), &worker->pause,
                   dyna_client_throttle_wait(client, worker->tries), on_pause_over);
    return NULL;
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    worker_t *worker = DYNA_CONTAINER(request, worker_t, request);
    backfill_t *backfill = backfill_of(worker);
    bool was_write = request->effect != DYNA_EFFECT_READ;
    if (was_write && !reply->fault && backfill->limiter.units_per_second)
        dyna_capacity_limiter_settle(&backfill->limiter, worker->reserved, dyna_reply_capacity(reply->json),
                                     1);
    if (reply->fault)
        go_on(backfill, handle_failure(worker, &reply->fault->error));
    else
        go_on(backfill,
              error_of(was_write ? finish_repaired(worker)
                                 : judge(worker, dyna_node_get(reply->json, "Item"), reply->arena)));
}

static void on_buffer(dyna_reading_t *reading, dyna_fetcher_t *fetcher, dyna_page_buffer_t *buffer,
                      dyna_node_t json) {
    backfill_t *backfill = (backfill_t *)reading;
    dyna_page_t *page = &buffer->page;
    size_t count = dyna_node_count(dyna_node_get(json, "Items"));
    reply_t *reply = dyna_arena_take(buffer->arena, sizeof *reply);
    dyna_unfit_t *unfit = dyna_arena_alloc(buffer->arena, count + 1, sizeof *unfit);
    dyna_item_t *repaired = dyna_arena_alloc(buffer->arena, count + 1, sizeof *repaired);
    if (!reply || !unfit || !repaired || dyna_json_detach(buffer->arena, &json) != DYNA_OK) {
        dyna_reading_fail(reading, buffer);
        return;
    }
    *reply = (reply_t){.fetcher = fetcher,
                       .buffer = buffer,
                       .next = dyna_node_enter(dyna_node_get(json, "Items"), DYNA_NODE_ARRAY),
                       .open = count,
                       .repaired = repaired,
                       .unfit = unfit};
    page->items = repaired;
    page->unfit = unfit;
    page->count = page->unfit_count = 0;
    dyna_list_append(&backfill->replies, &reply->link);
    advance(&reading->task);
}

static void start(dyna_task_t *task) { dyna_parallel_scan_type.task.start(task); }

static void resume(dyna_task_t *task) {
    dyna_task_wait(task, 0, advance);
    dyna_parallel_scan_type.task.resume(task);
}

static void dispose(dyna_task_t *task) {
    backfill_t *backfill = (backfill_t *)task;
    for (worker_t *worker = backfill->workers; worker && worker != backfill->workers + backfill->worker_count;
         worker++) {
        dyna_request_free(&worker->request);
        dyna_arena_free(worker->arena);
        if (dyna_alarm_is_set(&worker->pause))
            dyna_alarm_stop(dyna_client_alarms(task->client), &worker->pause);
    }
    while (!dyna_list_empty(&backfill->replies)) {
        reply_t *reply = DYNA_CONTAINER(backfill->replies.next, reply_t, link);
        dyna_unlink(&reply->link);
        dyna_arena_free(reply->buffer->arena);
    }
    dyna_parallel_scan_type.task.dispose(task);
}

static const dyna_reading_type_t backfill_type = {
    .task = {.size = sizeof(backfill_t),
             .result_size = sizeof(dyna_page_t),
             .paged = true,
             .start = start,
             .abort = dyna_reading_abort,
             .resume = resume,
             .dispose = dispose},
    .on_buffer = on_buffer,
};

/* ---- The verbs ---- */

static dyna_code_t encode(backfill_t *backfill, const dyna_table_t *table, dyna_repair_scope_t scope,
                          const dyna_backfill_opts_t *opts) {
    dyna_reading_t *reading = &backfill->scan.reading;
    dyna_arena_t *arena = reading->task.arena;
    dyna_list_init(&backfill->replies);
    if (!table->entity) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a backfill needs the table of an entity");
    if (opts->concurrency > MAX_CONCURRENCY)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the concurrency of a backfill is at most %d",
                         MAX_CONCURRENCY);
    backfill->table = dyna_table_untyped(*table);
    dyna_parallel_scan_opts_t scan = {.consistent = true,
                                      .token = opts->token,
                                      .segments = opts->segments,
                                      .max_capacity = opts->max_capacity,
                                      .page_size = opts->page_size ? opts->page_size : DEFAULT_PAGE_SIZE,
                                      .call = opts->call};
    dyna_read_t read = {.verb = DYNA_READ_PARALLEL_SCAN, .table = &backfill->table, .opts = &scan};
    dyna_read_options_t options;
    dyna_read_options(&read, &options);
    DYNA_TRY(dyna_reading_init(reading, &read, &options));
    backfill->table.name = reading->plan.table;
    backfill->dry_run = opts->dry_run;
    backfill->limiter.units_per_second = opts->max_capacity;
    backfill->scope = scope;
    backfill->scope.entities = dyna_arena_copy(arena, scope.entities, scope.count * sizeof *scope.entities);
    backfill->worker_count = opts->concurrency ? opts->concurrency : DEFAULT_CONCURRENCY;
    backfill->workers = dyna_arena_alloc(arena, backfill->worker_count, sizeof *backfill->workers);
    if (!backfill->scope.entities || !backfill->workers) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < backfill->worker_count; i++) {
        dyna_request_init(&backfill->workers[i].request, &reading->task, dyna_s("UpdateItem"), on_reply);
        backfill->workers[i].request.table = backfill->table.name;
    }
    return DYNA_OK;
}

dyna_code_t dyna_backfill_scope(const dyna_table_t *table, dyna_repair_scope_t scope,
                                const dyna_backfill_opts_t *opts, dyna_sink_t sink) {
    static const dyna_backfill_opts_t defaults;
    if (!opts) opts = &defaults;
    backfill_t *backfill = dyna_task_new(table->client, &backfill_type.task, &opts->call, sink);
    if (!backfill) return dyna_last_error()->code;
    return dyna_task_start(&backfill->scan.reading.task, encode(backfill, table, scope, opts));
}

dyna_code_t dyna_backfill_start(const dyna_table_t *table, const dyna_backfill_opts_t *opts,
                                dyna_sink_t sink) {
    return dyna_backfill_scope(
        table, (dyna_repair_scope_t){&(dyna_repair_entity_t){.entity = table->entity}, 1, false}, opts, sink);
}

dyna_future_t *dyna_backfill_start_future(const dyna_table_t *table, const dyna_backfill_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(table->client);
    return dyna_future_started(future, dyna_backfill_start(table, opts, dyna_future_sink(future)));
}
