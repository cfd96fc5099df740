/* Decides whether a call that met a conflict runs again, and waits before it does. */
#include "loop/ops/item/rerun.h"

#include "loop/telemetry.h"

enum { DEFAULT_BASE_MS = 10, DEFAULT_MAX_WAIT_MS = 1000 };

dyna_code_t dyna_rerun_init(dyna_rerun_t *rerun, const void *opts, uint32_t default_runs, void *ctx) {
    *rerun = (dyna_rerun_t){.ctx = ctx};
    if (opts) memcpy(&rerun->opts, opts, sizeof rerun->opts);
    if (rerun->opts.call.parent.client && !rerun->opts.max_runs)
        return dyna_fail(DYNA_E_MISUSE,
                         "a conflict retry inside another multiplies the runs: state its .max_runs");
    if (!rerun->opts.max_runs) rerun->opts.max_runs = default_runs;
    if (!rerun->opts.base_ms) rerun->opts.base_ms = DEFAULT_BASE_MS;
    if (!rerun->opts.max_wait_ms) rerun->opts.max_wait_ms = DEFAULT_MAX_WAIT_MS;
    return DYNA_OK;
}

static dyna_code_t ask_hook(const dyna_rerun_t *rerun, const dyna_error_t *conflict) {
    if (!rerun->opts.on_conflict) return DYNA_OK;
    dyna_fail(DYNA_OK, "%s", "");
    dyna_callback_enter();
    dyna_code_t code = rerun->opts.on_conflict(rerun->runs, conflict, rerun->ctx);
    dyna_callback_leave();
    if (code != DYNA_OK && dyna_last_error()->code != code)
        dyna_fail(code, "the on_conflict hook ended the call");
    return code;
}

bool dyna_rerun_allowed(dyna_rerun_t *rerun, dyna_task_t *task, const dyna_error_t *conflict) {
    if (rerun->runs >= rerun->opts.max_runs) {
        dyna_count(task->client, DYNA_COUNTER_CONFLICTS_EXHAUSTED, 1);
        dyna_log(task->client, DYNA_LOG_WARNING, "conflict.gave_up", "all %u runs ended in a conflict",
                 rerun->runs);
        dyna_task_end(task, conflict);
        return false;
    }
    if (ask_hook(rerun, conflict) != DYNA_OK) {
        dyna_task_end(task, dyna_last_error());
        return false;
    }
    dyna_count(task->client, DYNA_COUNTER_CONFLICT_RERUNS, 1);
    return true;
}

void dyna_rerun_wait(dyna_rerun_t *rerun, dyna_task_t *task, void (*again)(dyna_task_t *task)) {
    const dyna_rerun_opts_t *opts = &rerun->opts;
    dyna_task_wait(task, dyna_client_jitter(task->client, opts->base_ms, opts->max_wait_ms, rerun->waits++),
                   again);
}
