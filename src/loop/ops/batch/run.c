/* Sends the queue of a batch or a bulk writer. run.h lists the states.
 *
 * The run does its own retries, because the right answer to throttling or an outage is for all of its
 * requests to slow down together, and because it must know which writes went unanswered. */
#include "loop/ops/batch/run.h"

#include "codec/command/batch.h"
#include "codec/command/command.h"
#include "loop/client.h"
#include "loop/ops/batch/cached.h"
#include "loop/request/reply.h"
#include "loop/telemetry.h"

#include <float.h>

enum {
    DEFAULT_CONCURRENCY = 8,
    MAX_CONCURRENCY = 256,
    DEFAULT_OUTAGE_MS = 15 * 60 * 1000,
    /* From this size on, the service may leave keys unprocessed because the reply is full. */
    FULL_REPLY_BYTES = 1 << 20
};

typedef struct dyna_batch_sender {
    dyna_request_t request;
    dyna_batch_chunk_t chunk; /* empty while it is idle */
    unsigned round;           /* of the pace, when the request went out */
    double reserved;          /* capacity units */
} sender_t;

static uint64_t now_ms(const dyna_batch_run_t *run) { return uv_now(run->task.client->loop); }

static void fail(dyna_batch_run_t *run, const dyna_error_t *error) {
    if (run->failed) return;
    run->failed = true;
    dyna_fault_copy(&run->fault, error);
}

/* ---- Sending ---- */

/* Errors and spans name a table only if the request has just one. */
static dyna_str_t only_table(const dyna_batch_chunk_t *chunk) {
    for (size_t i = 1; i < chunk->count; i++)
        if (chunk->entries[i]->group != chunk->entries[0]->group) return dyna_s(NULL);
    return chunk->entries[0]->group->target.name;
}

/* While input can still come, a request that is not full waits for those under way. */
static bool has_request(dyna_batch_run_t *run) {
    dyna_lock(&run->lock);
    size_t enough = run->input_ended || !run->under_way ? 1 : dyna_batch_limit(run->queue);
    bool has = run->queue->ready_count >= enough;
    dyna_unlock(&run->lock);
    return has;
}

static dyna_code_t send_chunk(dyna_batch_run_t *run, sender_t *sender) {
    dyna_batch_chunk_t *chunk = &sender->chunk;
    size_t max_size = dyna_capacity_limiter_max_size(&run->limiter, DBL_MAX);
    dyna_lock(&run->lock);
    dyna_code_t code = dyna_batch_queue_fill(run->queue, chunk, max_size);
    run->requests++;
    dyna_unlock(&run->lock);
    DYNA_TRY(code);
    assert(chunk->count);
    bool gets = run->queue->gets;
    sender->round = run->pace.round;
    sender->reserved = dyna_capacity_limiter_reserve(&run->limiter, now_ms(run), chunk->size);
    sender->request.operation = dyna_s(gets ? "BatchGetItem" : "BatchWriteItem");
    sender->request.effect = gets ? DYNA_EFFECT_READ : DYNA_EFFECT_REPEATABLE_WRITE;
    sender->request.table = only_table(chunk);
    sender->request.body.len = 0;
    if (run->cached) dyna_batch_cache_send(run, chunk);
    DYNA_TRY(dyna_batch_body(&sender->request.body, chunk, gets, &run->opts));
    DYNA_TRY(dyna_request_send(&sender->request));
    if (chunk->entries[0]->failed_attempts) dyna_count(run->task.client, DYNA_COUNTER_RETRIES, 1);
    run->under_way++;
    return DYNA_OK;
}

static void on_wait_over(dyna_alarm_t *alarm) {
    dyna_batch_run_advance(&DYNA_CONTAINER(alarm, dyna_batch_run_t, wait)->task);
}

static void send_what_may_go(dyna_batch_run_t *run) {
    sender_t *sender = run->senders;
    while (!run->failed && run->under_way < run->pace.concurrency && has_request(run)) {
        uint64_t now = now_ms(run), wait = dyna_capacity_limiter_wait(&run->limiter, now);
        if (run->paused_until_ms > now + wait) wait = run->paused_until_ms - now;
        if (run->advised_until_ms > now + wait) wait = run->advised_until_ms - now;
        if (wait) {
            dyna_alarm_set(dyna_client_alarms(run->task.client), &run->wait, wait, on_wait_over);
            return;
        }
        while (sender->chunk.count) sender++;
        assert(sender < run->senders + run->sender_count);
        if (send_chunk(run, sender) != DYNA_OK) fail(run, dyna_last_error());
    }
}

void dyna_batch_run_advance(dyna_task_t *task) {
    dyna_batch_run_t *run = (dyna_batch_run_t *)task;
    if (!dyna_task_abort_pending(task)) send_what_may_go(run);
    dyna_lock(&run->lock);
    bool complete = run->input_ended && !run->queue->pending_count;
    dyna_unlock(&run->lock);
    if (!run->under_way && (complete || run->failed)) dyna_batch_run_end(run, NULL);
}

/* ---- Slowing down and giving up ---- */

static void adapt(dyna_batch_run_t *run, const sender_t *sender, dyna_pace_outcome_t outcome, bool progress) {
    dyna_batch_pace_observe(&run->pace, sender->round, outcome, progress, now_ms(run));
    /* The jitter keeps many processes from coming back at the same moment. */
    uint32_t pause = run->pace.pause_ms, half = pause / 2;
    run->paused_until_ms =
        now_ms(run) + pause - (half ? dyna_client_jitter(run->task.client, half, half, 0) : 0);
}

/* Unlike the pause, this wait is not shortened by the replies to other requests. */
static void follow_advice(dyna_batch_run_t *run, uint64_t retry_after_ms) {
    uint64_t now = now_ms(run), pause = run->paused_until_ms - now;
    uint64_t until = now + dyna_backoff_advised(pause, retry_after_ms);
    if (retry_after_ms && until > run->advised_until_ms) run->advised_until_ms = until;
}

static bool has_stalled_too_long(const dyna_batch_run_t *run) {
    const dyna_batch_pace_t *pace = &run->pace;
    if (!pace->stalls) return false;
    if (run->opts.max_stalls && pace->stalls >= run->opts.max_stalls) return true;
    return run->opts.outage_ms != DYNA_NO_TIMEOUT &&
           now_ms(run) - pace->stalled_since_ms >= run->opts.outage_ms;
}

static void give_up(dyna_batch_run_t *run, dyna_fault_t *fault) {
    if (run->failed) return;
    dyna_log(run->task.client, DYNA_LOG_WARNING, "batch.gave_up", "a batch gives up: %s", fault->message);
    fail(run, &fault->error);
}

/* Without a limit from the caller, only an endpoint that has never answered this client limits the attempts:
 * it is more likely wrong than down. */
static uint32_t allowed_attempts(dyna_batch_run_t *run, const dyna_error_t *error) {
    if (run->opts.call.max_attempts) return run->opts.call.max_attempts;
    dyna_stats_t stats = dyna_client_stats(run->task.client);
    run->answered |= error->http_status || stats.requests > stats.errors;
    return run->answered ? UINT32_MAX : dyna_client_options(run->task.client)->max_attempts;
}

/* ---- Replies ---- */

static void complete_chunk(dyna_batch_run_t *run, dyna_batch_chunk_t *chunk) {
    dyna_lock(&run->lock);
    dyna_code_t code = dyna_batch_queue_complete(run->queue, chunk);
    dyna_unlock(&run->lock);
    if (code != DYNA_OK) fail(run, dyna_last_error());
}

static void record_unanswered(dyna_batch_run_t *run, const dyna_batch_chunk_t *chunk) {
    dyna_lock(&run->lock);
    dyna_code_t code = dyna_batch_queue_unanswered(run->queue, chunk);
    dyna_unlock(&run->lock);
    if (code != DYNA_OK) fail(run, dyna_last_error());
}

static void on_failure(dyna_batch_run_t *run, sender_t *sender, const dyna_reply_t *reply) {
    dyna_fault_t *fault = reply->fault;
    dyna_batch_chunk_t *chunk = &sender->chunk;
    dyna_error_t *error = &fault->error;
    for (size_t i = 0; i < chunk->count; i++) {
        uint32_t attempts = ++chunk->entries[i]->failed_attempts;
        if (attempts > error->attempts) error->attempts = attempts;
        chunk->left[i] = true;
    }
    if (error->code == DYNA_E_VALIDATION) dyna_batch_name_chunk(fault, chunk);
    if (error->maybe_applied) record_unanswered(run, chunk);
    dyna_capacity_limiter_settle(&run->limiter, sender->reserved, 0, error->maybe_applied ? chunk->size : 0);
    complete_chunk(run, chunk);
    if (!error->transient) {
        fail(run, error);
        return;
    }
    bool throttled = error->code == DYNA_E_THROTTLED;
    adapt(run, sender, throttled ? DYNA_PACE_THROTTLED : DYNA_PACE_FAILED, false);
    follow_advice(run, reply->retry_after_ms);
    if (error->attempts >= allowed_attempts(run, error) || has_stalled_too_long(run)) {
        give_up(run, fault);
    } else if (!throttled && !run->in_outage && run->pace.stalls > 1) {
        run->in_outage = true;
        dyna_log(run->task.client, DYNA_LOG_WARNING, "batch.outage",
                 "a batch is held up and goes on trying: %s", error->message);
    }
}

static dyna_code_t read_reply(dyna_batch_run_t *run, dyna_batch_chunk_t *chunk, const dyna_reply_t *reply) {
    dyna_batch_result_t *result = run->task.result;
    bool gets = run->queue->gets;
    if ((gets || run->opts.metrics) && dyna_arena_keep(run->task.arena, reply->arena) != DYNA_OK) {
        for (size_t i = 0; i < chunk->count; i++) chunk->left[i] = true;
        return DYNA_E_NO_MEMORY;
    }
    DYNA_TRY(dyna_batch_reply(chunk, gets, reply->json, dyna_client_now_ms(run->task.client), reply->arena));
    if (run->cached) dyna_batch_cache_store(run, chunk);
    if (run->opts.capacity) DYNA_TRY(dyna_capacity_add(&result->capacity, reply->json, run->task.arena));
    return run->opts.metrics ? dyna_metrics_add(&result->metrics, reply->json, dyna_s(NULL), run->task.arena)
                             : DYNA_OK;
}

static void give_up_on_leftovers(dyna_batch_run_t *run, const dyna_request_t *request) {
    dyna_fault_t fault;
    dyna_fault_set(&fault, DYNA_E_THROTTLED, "the service left %u requests in a row wholly unprocessed",
                   run->pace.stalls);
    DYNA_FAULT_TEXT(fault.operation, request->operation);
    DYNA_FAULT_TEXT(fault.table, request->table);
    fault.error.transient = true;
    give_up(run, &fault);
}

static void on_success(dyna_batch_run_t *run, sender_t *sender, const dyna_reply_t *reply) {
    dyna_batch_chunk_t *chunk = &sender->chunk;
    dyna_code_t read = read_reply(run, chunk, reply);
    if (read != DYNA_OK) fail(run, dyna_last_error());
    /* A reply that cannot be right does not say which writes were applied. */
    if (read == DYNA_E_BAD_REPLY && !run->queue->gets) record_unanswered(run, chunk);
    size_t processed = 0, sent = chunk->size;
    for (size_t i = 0; i < chunk->count; i++) {
        chunk->entries[i]->failed_attempts = 0;
        if (!chunk->left[i]) processed += dyna_batch_entry_size(chunk->entries[i]->sent);
    }
    complete_chunk(run, chunk);
    if (run->opts.max_capacity)
        dyna_capacity_limiter_settle(&run->limiter, sender->reserved, dyna_reply_capacity(reply->json),
                                     processed);

    bool accepted =
        processed == sent || (processed && run->queue->gets && reply->body.len >= FULL_REPLY_BYTES);
    adapt(run, sender,
          accepted                ? DYNA_PACE_ACCEPTED
          : 2 * processed >= sent ? DYNA_PACE_MOSTLY_ACCEPTED
                                  : DYNA_PACE_THROTTLED,
          processed > 0);
    if (has_stalled_too_long(run)) give_up_on_leftovers(run, &sender->request);
    if (run->in_outage) dyna_log(run->task.client, DYNA_LOG_INFO, "batch.recovered", "a batch goes on");
    run->in_outage = false;
    if (run->on_progress) run->on_progress(run);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    sender_t *sender = DYNA_CONTAINER(request, sender_t, request);
    dyna_batch_run_t *run = (dyna_batch_run_t *)request->task;
    assert(run->under_way > 0 && sender->chunk.count);
    run->under_way--;
    if (reply->fault)
        on_failure(run, sender, reply);
    else
        on_success(run, sender, reply);
    dyna_batch_run_advance(&run->task);
}

/* ---- The task ---- */

dyna_code_t dyna_batch_run_init(dyna_batch_run_t *run, const dyna_batch_opts_t *opts, size_t entries) {
    if (opts->concurrency > MAX_CONCURRENCY)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".concurrency is at most %d", MAX_CONCURRENCY);
    if (opts->capacity > DYNA_CAPACITY_INDEXES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".capacity is none of DYNA_CAPACITY_*");
    run->opts = *opts;
    if (!opts->outage_ms) run->opts.outage_ms = DEFAULT_OUTAGE_MS;
    if (opts->max_capacity && !opts->capacity) run->opts.capacity = DYNA_CAPACITY_TOTAL;
    run->limiter.units_per_second = opts->max_capacity;

    size_t count = opts->concurrency ? opts->concurrency : DEFAULT_CONCURRENCY;
    if (count > entries / DYNA_BATCH_MAX_WRITES) count = entries / DYNA_BATCH_MAX_WRITES + 1;
    const dyna_client_opts_t *client = dyna_client_options(run->task.client);
    run->pace = (dyna_batch_pace_t){.throttle_base_ms = client->throttle_base_ms,
                                    .retry_base_ms = client->retry_base_ms,
                                    .max_concurrency = count,
                                    .concurrency = count};
    run->senders = dyna_arena_alloc(run->task.arena, count, sizeof(sender_t));
    if (!run->senders) return DYNA_E_NO_MEMORY;
    run->sender_count = count;
    for (size_t i = 0; i < count; i++) {
        dyna_request_init(&run->senders[i].request, &run->task, dyna_s(NULL), on_reply);
        run->senders[i].request.caller_retries = true;
    }
    return DYNA_OK;
}

void dyna_batch_run_abort(dyna_task_t *task, const dyna_error_t *why) {
    dyna_batch_run_t *run = (dyna_batch_run_t *)task;
    /* The writes that were under way may still arrive, which matters to a batch made of the remainder. */
    for (size_t i = 0; task->maybe_applied && i < run->sender_count; i++)
        record_unanswered(run, &run->senders[i].chunk);
    dyna_batch_run_end(run, why);
}

void dyna_batch_run_dispose(dyna_task_t *task) {
    dyna_batch_run_t *run = (dyna_batch_run_t *)task;
    for (size_t i = 0; i < run->sender_count; i++) dyna_request_free(&run->senders[i].request);
    if (run->cached) dyna_batch_cache_end(run);
}
