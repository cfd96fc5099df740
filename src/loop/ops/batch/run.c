/* Sends the queue of a batch or a bulk writer. run.h lists the states. */
#include "loop/ops/batch/run.h"

#include "codec/command/batch.h"
#include "codec/command/command.h"
#include "loop/client.h"
#include "loop/telemetry.h"

enum { DEFAULT_CONCURRENCY = 8, MAX_CONCURRENCY = 256, DEFAULT_STALLS = 8 };

typedef struct dyna_batch_sender {
    dyna_request_t request;
    dyna_alarm_t backoff;
    dyna_batch_chunk_t chunk;
    unsigned stalls; /* its requests in a row without progress */
} sender_t;

static dyna_batch_run_t *run_of(const sender_t *sender) { return (dyna_batch_run_t *)sender->request.task; }

static void stop_waiting(dyna_batch_run_t *run) {
    for (sender_t *sender = run->senders; sender < run->senders + run->sender_count; sender++)
        if (dyna_alarm_is_set(&sender->backoff))
            dyna_alarm_stop(dyna_client_alarms(run->task.client), &sender->backoff);
}

static void fail(dyna_batch_run_t *run, const dyna_error_t *error) {
    if (run->failed) return;
    run->failed = true;
    dyna_fault_copy(&run->fault, error);
    stop_waiting(run);
}

void dyna_batch_run_remaining(const dyna_batch_run_t *run, size_t *positions) {
    for (dyna_link_t *link = run->queue->pending.next; link != &run->queue->pending; link = link->next)
        *positions++ = DYNA_PENDING_ENTRY(link)->position;
}

/* A permanent failure with nothing done keeps its own code, such as that of a missing table. */
static void reword_as_incomplete(dyna_fault_t *fault, const dyna_batch_result_t *result) {
    if (!result->done && !fault->error.transient) return;
    if (fault->error.code != DYNA_E_OUTCOME_UNKNOWN) fault->error.cause = fault->error.code;
    dyna_fault_reword(fault, DYNA_E_BATCH_INCOMPLETE, "the batch stopped with %zu done and %zu remaining: %s",
                      result->done, result->remaining_count, fault->message);
}

static void end(dyna_batch_run_t *run, const dyna_error_t *aborted) {
    assert(dyna_on_loop_thread(run->task.client) && !run->ended);
    dyna_batch_result_t *result = run->task.result;
    dyna_lock(&run->lock);
    run->ended = true;
    dyna_unlock(&run->lock);
    result->requests = run->requests;
    result->remaining_count = run->queue->pending_count;
    result->done = run->queue->added - result->remaining_count;
    run->on_ending(run, result);
    if (!aborted && run->failed) reword_as_incomplete(&run->fault, result);
    dyna_task_end(&run->task, aborted || !run->failed ? aborted : &run->fault.error);
}

/* Errors and spans name a table only if the request has just one. */
static dyna_str_t only_table(const dyna_batch_chunk_t *chunk) {
    for (size_t i = 1; i < chunk->count; i++)
        if (chunk->entries[i]->group != chunk->entries[0]->group) return dyna_s(NULL);
    return chunk->entries[0]->group->target.name;
}

/* While input can still come, a request that is not full waits for those under way. */
static void fill(dyna_batch_run_t *run, dyna_batch_chunk_t *chunk) {
    dyna_lock(&run->lock);
    if (chunk->count || run->input_ended || !run->under_way ||
        run->queue->ready_count >= dyna_batch_limit(run->queue))
        dyna_batch_queue_fill(run->queue, chunk);
    run->requests += chunk->count > 0;
    dyna_unlock(&run->lock);
}

/* Whether there was anything to send. */
static bool send_chunk(dyna_batch_run_t *run, sender_t *sender) {
    fill(run, &sender->chunk);
    if (!sender->chunk.count) return false;
    bool gets = run->queue->gets;
    sender->request.operation = dyna_s(gets ? "BatchGetItem" : "BatchWriteItem");
    sender->request.effect = gets ? DYNA_EFFECT_READ : DYNA_EFFECT_REPEATABLE_WRITE;
    sender->request.table = only_table(&sender->chunk);
    sender->request.body.len = 0;
    if (dyna_batch_body(&sender->request.body, &sender->chunk, gets, &run->opts) == DYNA_OK &&
        dyna_request_send(&sender->request) == DYNA_OK)
        run->under_way++;
    else
        fail(run, dyna_last_error());
    return true;
}

void dyna_batch_run_advance(dyna_task_t *task) {
    dyna_batch_run_t *run = (dyna_batch_run_t *)task;
    bool more = !dyna_task_abort_pending(task);
    for (sender_t *sender = run->senders; more && !run->failed && sender < run->senders + run->sender_count;
         sender++)
        if (!sender->chunk.count) more = send_chunk(run, sender);
    dyna_lock(&run->lock);
    bool complete = run->input_ended && !run->queue->pending_count;
    dyna_unlock(&run->lock);
    if (!run->under_way && (complete || run->failed)) end(run, NULL);
}

static void on_backoff_over(dyna_alarm_t *alarm) {
    sender_t *sender = DYNA_CONTAINER(alarm, sender_t, backoff);
    dyna_batch_run_t *run = run_of(sender);
    if (dyna_task_abort_pending(&run->task)) return;
    send_chunk(run, sender);
    dyna_batch_run_advance(&run->task);
}

static void back_off(dyna_batch_run_t *run, sender_t *sender) {
    dyna_client_t *client = run->task.client;
    if (sender->stalls < run->opts.max_stalls) {
        dyna_alarm_set(dyna_client_alarms(client), &sender->backoff,
                       dyna_client_throttle_wait(client, sender->stalls), on_backoff_over);
        return;
    }
    dyna_fault_t fault;
    dyna_fault_set(&fault, DYNA_E_THROTTLED, "the service left %u requests in a row wholly unprocessed",
                   sender->stalls);
    DYNA_FAULT_TEXT(fault.operation, sender->request.operation);
    DYNA_FAULT_TEXT(fault.table, sender->request.table);
    fault.error.transient = true;
    dyna_log(client, DYNA_LOG_WARNING, "batch.gave_up", "%s gives up: %s", fault.operation, fault.message);
    fail(run, &fault.error);
}

static dyna_code_t add_reports(dyna_batch_run_t *run, const dyna_reply_t *reply) {
    dyna_batch_result_t *result = run->task.result;
    if (run->opts.capacity) DYNA_TRY(dyna_capacity_add(&result->capacity, reply->json, run->task.arena));
    return run->opts.metrics ? dyna_metrics_add(&result->metrics, reply->json, dyna_s(NULL), run->task.arena)
                             : DYNA_OK;
}

static void accept_reply(dyna_batch_run_t *run, sender_t *sender, const dyna_reply_t *reply) {
    bool gets = run->queue->gets;
    if ((gets || run->opts.metrics) && dyna_arena_keep(run->task.arena, reply->arena) != DYNA_OK) {
        fail(run, dyna_last_error());
        return;
    }
    if (dyna_batch_reply(&sender->chunk, gets, reply->json, dyna_client_now_ms(run->task.client),
                         reply->arena) != DYNA_OK ||
        add_reports(run, reply) != DYNA_OK)
        fail(run, dyna_last_error());
    dyna_lock(&run->lock);
    size_t finished = dyna_batch_queue_complete(run->queue, &sender->chunk);
    dyna_unlock(&run->lock);
    sender->stalls = finished ? 0 : sender->stalls + 1;
    if (sender->chunk.count && !run->failed) back_off(run, sender);
    if (run->on_progress) run->on_progress(run);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    sender_t *sender = DYNA_CONTAINER(request, sender_t, request);
    dyna_batch_run_t *run = run_of(sender);
    assert(run->under_way > 0);
    run->under_way--;
    if (reply->fault)
        fail(run, &reply->fault->error);
    else
        accept_reply(run, sender, reply);
    dyna_batch_run_advance(&run->task);
}

dyna_code_t dyna_batch_run_init(dyna_batch_run_t *run, const dyna_batch_opts_t *opts, size_t entries) {
    if (opts->concurrency > MAX_CONCURRENCY)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".concurrency is at most %d", MAX_CONCURRENCY);
    if (opts->capacity > DYNA_CAPACITY_INDEXES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".capacity is none of DYNA_CAPACITY_*");
    run->opts = *opts;
    if (!opts->max_stalls) run->opts.max_stalls = DEFAULT_STALLS;
    size_t count = opts->concurrency ? opts->concurrency : DEFAULT_CONCURRENCY;
    if (count > entries / DYNA_BATCH_MAX_WRITES) count = entries / DYNA_BATCH_MAX_WRITES + 1;
    run->senders = dyna_arena_alloc(run->task.arena, count, sizeof(sender_t));
    if (!run->senders) return DYNA_E_NO_MEMORY;
    run->sender_count = count;
    for (size_t i = 0; i < count; i++)
        dyna_request_init(&run->senders[i].request, &run->task, dyna_s(NULL), on_reply);
    return DYNA_OK;
}

void dyna_batch_run_abort(dyna_task_t *task, const dyna_error_t *why) {
    stop_waiting((dyna_batch_run_t *)task);
    end((dyna_batch_run_t *)task, why);
}

void dyna_batch_run_dispose(dyna_task_t *task) {
    dyna_batch_run_t *run = (dyna_batch_run_t *)task;
    for (size_t i = 0; i < run->sender_count; i++) dyna_request_free(&run->senders[i].request);
}
