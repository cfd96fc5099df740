/* dyna_retry_on_conflict, which runs the user's function again after each conflict. Its states:
 *   running   The user's run is `under_way`, until it calls dyna_run_done.
 *   waiting   That run met a conflict, and the next is due after a backoff.
 *
 * The run holds a pointer into the task, so an abort while it is running only takes effect when it is done.
 */
#include "loop/ops/item/rerun.h"

enum { DEFAULT_RUNS = 5 };

struct dyna_run {
    dyna_task_t task;
    dyna_rerun_t rerun;
    dyna_run_cb run;
    unsigned on;
    bool under_way;
    dyna_fault_t abort; /* why the call is to end, if its code is not DYNA_OK */

    /* Written by dyna_run_done, on any thread; `done` publishes the outcome. */
    dyna_fault_t outcome;
    atomic_bool done;
};

DYNA_DEFINE_SINK(conflict_sink, dyna_conflict_result_t)

static void begin_run(dyna_task_t *task) {
    dyna_run_t *run = (dyna_run_t *)task;
    dyna_conflict_result_t *result = task->result;
    assert(dyna_on_loop_thread(task->client) && !run->under_way);
    result->runs = ++run->rerun.runs;
    run->under_way = true;
    dyna_callback_enter();
    run->run(run, run->rerun.ctx);
    dyna_callback_leave();
}

void dyna_run_done(dyna_run_t *run, const dyna_error_t *error) {
    dyna_op_t op = run->task.op;
    if (error)
        dyna_fault_copy(&run->outcome, error);
    else
        run->outcome.error.code = DYNA_OK;
    atomic_store_explicit(&run->done, true, memory_order_release);
    dyna_task_wake(op);
}

unsigned dyna_run_number(const dyna_run_t *run) { return run->rerun.runs; }
void *dyna_run_ctx(const dyna_run_t *run) { return run->rerun.ctx; }

dyna_call_opts_t dyna_run_call(const dyna_run_t *run) {
    const dyna_call_opts_t *own = &run->rerun.opts.call;
    return (dyna_call_opts_t){.max_attempts = own->max_attempts, .trace = own->trace, .parent = run->task.op};
}

static bool is_conflict(const dyna_error_t *error, unsigned on) {
    if (error->maybe_applied) return false;
    switch (error->code == DYNA_E_TRANSACTION_CANCELLED ? error->cause : error->code) {
    case DYNA_E_VERSION_CONFLICT: return on & DYNA_ON_VERSION_CONFLICT;
    case DYNA_E_TRANSACTION_CONFLICT: return on & DYNA_ON_TRANSACTION_CONFLICT;
    case DYNA_E_CONDITION_FAILED: return on & DYNA_ON_CONDITION_FAILED;
    default: return false;
    }
}

static void resume(dyna_task_t *task) {
    dyna_run_t *run = (dyna_run_t *)task;
    if (!atomic_exchange_explicit(&run->done, false, memory_order_acquire)) return;
    run->under_way = false;
    const dyna_error_t *error = run->outcome.error.code == DYNA_OK ? NULL : &run->outcome.error;
    bool conflict = error && is_conflict(error, run->on);
    bool cancelled = error && error->code == DYNA_E_CANCELLED;
    if (run->abort.error.code != DYNA_OK && (conflict || cancelled)) {
        run->abort.error.maybe_applied = error->maybe_applied;
        dyna_task_end(task, &run->abort.error);
    } else if (conflict) {
        if (dyna_rerun_allowed(&run->rerun, task, error)) dyna_rerun_wait(&run->rerun, task, begin_run);
    } else {
        dyna_task_end(task, error);
    }
}

static void abort_runs(dyna_task_t *task, const dyna_error_t *why) {
    dyna_run_t *run = (dyna_run_t *)task;
    if (why->code != DYNA_E_CLOSED) dyna_task_cancel_children(task); /* a close reaches them itself */
    if (run->under_way)
        dyna_fault_copy(&run->abort, why);
    else
        dyna_task_end(task, why);
}

static const dyna_task_type_t conflict_type = {.size = sizeof(dyna_run_t),
                                               .result_size = sizeof(dyna_conflict_result_t),
                                               .start = begin_run,
                                               .abort = abort_runs,
                                               .resume = resume};

static dyna_code_t retry(dyna_client_t *client, const dyna_conflict_opts_t *opts, dyna_run_cb callback,
                         void *ctx, dyna_sink_t sink) {
    dyna_run_t *run = dyna_task_new(client, &conflict_type, opts ? &opts->call : NULL, sink);
    if (!run) return dyna_last_error()->code;
    dyna_code_t code = callback ? dyna_rerun_init(&run->rerun, opts, DEFAULT_RUNS, ctx)
                                : dyna_fail(DYNA_E_INVALID_ARGUMENT, "`run` is NULL");
    run->run = callback;
    run->on = opts && opts->on ? opts->on : DYNA_ON_VERSION_CONFLICT | DYNA_ON_TRANSACTION_CONFLICT;
    return dyna_task_start(&run->task, code);
}

dyna_code_t dyna_retry_on_conflict(dyna_client_t *client, const dyna_conflict_opts_t *opts, dyna_run_cb run,
                                   dyna_conflict_cb done, void *ctx) {
    return retry(client, opts, run, ctx, conflict_sink(done, ctx));
}

dyna_conflict_future_t dyna_retry_on_conflict_future(dyna_client_t *client, const dyna_conflict_opts_t *opts,
                                                     dyna_run_cb run, void *ctx) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_conflict_future_t){
        dyna_future_started(future, retry(client, opts, run, ctx, dyna_future_sink(future)))};
}
