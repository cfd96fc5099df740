/* The bulk writer: a batch run whose queue is fed, under the run's lock, until its input ends. The handle is
 * a reference to the task's arena, so it outlives the task and the client. */
#include "codec/command/batch.h"
#include "loop/fork.h"
#include "loop/future.h"
#include "loop/ops/batch/run.h"

#include <dynaloop/writer.h>

enum { DEFAULT_PENDING = 4096, DEFAULT_PENDING_BYTES = 16 << 20 };

struct dyna_writer {
    dyna_batch_run_t run;
    dyna_writer_opts_t opts;
    void *ctx;
    unsigned fork_depth; /* of the process that made it */
    /* Under the run's lock. */
    dyna_batch_queue_t queue;
    dyna_link_t waiters;
    size_t written;
    bool refused; /* someone was told DYNA_E_BUSY, and awaits a drain */
};

/* A thread in dyna_writer_wait. */
typedef struct {
    dyna_link_t link;
    dyna_sink_t sink;
} waiter_t;

static void release_waiter(dyna_sink_t sink) {
    static const dyna_status_t released = {0};
    sink.invoke(sink.fn, &released, sink.ctx);
}

/* Releases only the threads that wait now, because one of them may wait again before this returns. */
static void release_waiters(dyna_writer_t *writer) {
    dyna_link_t end;
    dyna_lock(&writer->run.lock);
    dyna_list_append(&writer->waiters, &end);
    while (writer->waiters.next != &end) {
        waiter_t *waiter = DYNA_CONTAINER(writer->waiters.next, waiter_t, link);
        dyna_sink_t sink = waiter->sink;
        dyna_unlink(&waiter->link);
        dyna_unlock(&writer->run.lock);
        release_waiter(sink);
        dyna_lock(&writer->run.lock);
    }
    dyna_unlink(&end);
    dyna_unlock(&writer->run.lock);
}

/* In a forked child, a thread that no longer exists may hold the writer's lock. The client cannot be asked,
 * as it may be gone. */
static bool is_inherited(const dyna_writer_t *writer) { return writer->fork_depth != dyna_fork_depth; }

dyna_writer_progress_t dyna_writer_progress(dyna_writer_t *writer) {
    if (!writer || is_inherited(writer)) return (dyna_writer_progress_t){0};
    dyna_lock(&writer->run.lock);
    dyna_writer_progress_t progress = {writer->queue.added, writer->written, writer->run.requests};
    dyna_unlock(&writer->run.lock);
    return progress;
}

static void on_progress(dyna_batch_run_t *run) {
    dyna_writer_t *writer = (dyna_writer_t *)run;
    const dyna_batch_queue_t *queue = &writer->queue;
    assert(dyna_on_loop_thread(run->task.client));
    dyna_lock(&run->lock);
    assert(queue->pending_count <= queue->added);
    writer->written = queue->added - queue->pending_count;
    dyna_unlock(&run->lock);
    if (writer->opts.on_progress) {
        dyna_writer_progress_t progress = dyna_writer_progress(writer);
        writer->opts.on_progress(&progress, writer->ctx);
    }
    dyna_lock(&run->lock);
    bool drained = writer->refused && !run->input_ended && !run->failed &&
                   queue->pending_count <= writer->opts.max_pending / 2 &&
                   queue->pending_bytes <= writer->opts.max_pending_bytes / 2;
    if (drained) writer->refused = false;
    dyna_unlock(&run->lock);
    if (!drained) return;
    release_waiters(writer);
    if (writer->opts.on_drain) writer->opts.on_drain(writer, writer->ctx);
}

/* The remainder moves from the pool's blocks to the result's arena. */
static void on_ending(dyna_batch_run_t *run, dyna_batch_result_t *result) {
    dyna_arena_t *arena = run->task.arena;
    release_waiters((dyna_writer_t *)run);
    size_t *remaining = dyna_arena_alloc(arena, result->remaining_count, sizeof *remaining);
    dyna_batch_queue_t *rest = dyna_arena_take(arena, sizeof *rest);
    if (remaining) dyna_batch_run_remaining(run, remaining);
    result->remaining = remaining;
    if (!rest) return;
    dyna_batch_queue_init(rest, arena);
    if (dyna_batch_queue_copy(rest, run->queue) == DYNA_OK) result->queue = rest;
}

static void dispose(dyna_task_t *task) {
    dyna_writer_t *writer = (dyna_writer_t *)task;
    dyna_batch_run_dispose(task);
    if (writer->run.queue) dyna_batch_queue_clear(&writer->queue);
}

static dyna_code_t prepare(dyna_writer_t *writer) {
    dyna_writer_opts_t *opts = &writer->opts;
    dyna_batch_run_t *run = &writer->run;
    if (!opts->max_pending) opts->max_pending = DEFAULT_PENDING;
    if (!opts->max_pending_bytes) opts->max_pending_bytes = DEFAULT_PENDING_BYTES;
    dyna_batch_opts_t shared = {.concurrency = opts->concurrency,
                                .max_capacity = opts->max_capacity,
                                .outage_ms = opts->outage_ms,
                                .max_stalls = opts->max_stalls,
                                .capacity = opts->capacity,
                                .call.max_attempts = opts->call.max_attempts};
    DYNA_TRY(dyna_batch_run_init(run, &shared, opts->max_pending));

    /* The queue grows on the threads that feed it, so it cannot share the loop's arena. */
    dyna_arena_t *arena = dyna_arena_from(run->task.pool, 0);
    dyna_code_t kept = arena ? dyna_arena_keep(run->task.arena, arena) : DYNA_E_NO_MEMORY;
    dyna_arena_free(arena);
    DYNA_TRY(kept);
    dyna_batch_queue_init(&writer->queue, arena);
    dyna_list_init(&writer->waiters);
    writer->queue.recycles = true;
    run->queue = &writer->queue;
    run->on_progress = on_progress;
    run->on_ending = on_ending;
    return DYNA_OK;
}

static dyna_code_t start(dyna_writer_t **out, dyna_client_t *client, const dyna_writer_opts_t *opts,
                         dyna_sink_t sink, void *ctx) {
    static const dyna_task_type_t type = {.size = sizeof(dyna_writer_t),
                                          .result_size = sizeof(dyna_batch_result_t),
                                          .start = dyna_batch_run_advance,
                                          .resume = dyna_batch_run_advance,
                                          .abort = dyna_batch_run_abort,
                                          .dispose = dispose};
    dyna_writer_t *writer = *out = dyna_task_new(client, &type, opts ? &opts->call : NULL, sink);
    if (!writer) return dyna_last_error()->code;
    if (opts) writer->opts = *opts;
    writer->ctx = ctx;
    writer->fork_depth = dyna_fork_depth;
    dyna_arena_t *handle = dyna_arena_ref(writer->run.task.arena);
    dyna_code_t code = dyna_task_start(&writer->run.task, prepare(writer));
    if (code == DYNA_OK) return code;
    dyna_arena_free(handle);
    *out = NULL;
    return code;
}

dyna_code_t dyna_writer_new(dyna_writer_t **writer, dyna_client_t *client, const dyna_writer_opts_t *opts,
                            dyna_batch_cb callback, void *ctx) {
    return start(writer, client, opts, dyna_batch_sink(callback, ctx), ctx);
}

dyna_batch_future_t dyna_writer_new_future(dyna_writer_t **writer, dyna_client_t *client,
                                           const dyna_writer_opts_t *opts, void *ctx) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_batch_future_t){
        dyna_future_started(future, start(writer, client, opts, dyna_future_sink(future), ctx))};
}

static dyna_code_t check_handle(const dyna_writer_t *writer) {
    if (!writer) return dyna_fail(DYNA_E_CLOSED, "the writer is NULL: it never started");
    return is_inherited(writer)
               ? dyna_fail(DYNA_E_MISUSE, "the writer was made before this process was forked")
               : DYNA_OK;
}

/* Under the lock: whether one more write is accepted. */
static dyna_code_t admit(dyna_writer_t *writer) {
    if (writer->run.ended || writer->run.input_ended)
        return dyna_fail(DYNA_E_CLOSED, "the writer has ended; its result says why");
    if (writer->queue.pending_count < writer->opts.max_pending &&
        writer->queue.pending_bytes < writer->opts.max_pending_bytes)
        return DYNA_OK;
    writer->refused = true;
    return dyna_fail(DYNA_E_BUSY, "the writer is full; wait for it to drain");
}

static dyna_code_t enqueue(dyna_writer_t *writer, const dyna_batch_encoder_t *encoder) {
    dyna_lock(&writer->run.lock);
    size_t before = writer->queue.ready_count;
    dyna_code_t code = admit(writer);
    if (code == DYNA_OK) code = dyna_batch_queue_add(&writer->queue, &encoder->target, &encoder->work);
    size_t ready = writer->queue.ready_count;
    dyna_unlock(&writer->run.lock);
    /* The run has something new to do only for a first entry, and for a request's worth. */
    if (ready > before && (ready == 1 || ready == DYNA_BATCH_MAX_WRITES)) dyna_task_wake(writer->run.task.op);
    return code;
}

dyna_code_t dyna_writer_add(dyna_writer_t *writer, dyna_batch_kind_t kind, const dyna_table_t *table,
                            const void *subject) {
    DYNA_TRY(check_handle(writer));
    dyna_batch_encoder_t encoder;
    dyna_code_t code = dyna_batch_encoder_open(&encoder, writer->run.task.pool, kind, table, NULL,
                                               writer->opts.ignore_version);
    if (code == DYNA_OK) code = dyna_batch_encode(&encoder, subject);
    if (code == DYNA_OK) code = enqueue(writer, &encoder);
    dyna_batch_encoder_close(&encoder);
    return code;
}

/* Waits for the next drain or the end, through a future that belongs to no call. The lock is held before
 * and after. */
static dyna_code_t await_drain(dyna_writer_t *writer) {
    dyna_future_t *future = dyna_future_new(writer->run.task.client);
    waiter_t waiter = {.sink = dyna_future_sink(future)};
    DYNA_TRY(dyna_future_check(waiter.sink));
    dyna_list_append(&writer->waiters, &waiter.link);
    dyna_unlock(&writer->run.lock);
    dyna_code_t code = dyna_future_wait(future, 0);
    dyna_lock(&writer->run.lock);
    if (dyna_linked(&waiter.link)) release_waiter(waiter.sink);
    dyna_unlink(&waiter.link);
    dyna_future_free(future);
    return code;
}

dyna_code_t dyna_writer_wait(dyna_writer_t *writer) {
    DYNA_TRY(check_handle(writer));
    dyna_lock(&writer->run.lock);
    dyna_code_t code = admit(writer);
    while (code == DYNA_E_BUSY) {
        code = await_drain(writer);
        if (code == DYNA_OK) code = admit(writer);
    }
    dyna_unlock(&writer->run.lock);
    return code;
}

void dyna_writer_finish(dyna_writer_t *writer) {
    if (!writer || is_inherited(writer)) return;
    dyna_lock(&writer->run.lock);
    writer->run.input_ended = true;
    dyna_unlock(&writer->run.lock);
    dyna_task_wake(writer->run.task.op);
    dyna_arena_free(writer->run.task.arena);
}
