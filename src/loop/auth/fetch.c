/* Runs the steps of a fetch, with its pauses, time limits and blocking jobs. provider.h lists its states. */
#include "loop/auth/provider.h"

#include "core/list.h"

typedef struct {
    uv_work_t request;
    dyna_fetch_t *fetch;
    dyna_fetch_step_t work;
    dyna_fault_t fault; /* the last error does not cross threads */
} job_t;

void dyna_fetch_hold(dyna_fetch_t *fetch) { fetch->holds++; }

void dyna_fetch_release(dyna_fetch_t *fetch) {
    assert(fetch->holds > 0);
    if (--fetch->holds) return;
    assert(fetch->ended);
    void (*on_gone)(void *) = fetch->on_gone;
    void *owner = fetch->owner;
    dyna_tls_free(fetch->tls);
    dyna_arena_free(fetch->arena);
    on_gone(owner);
}

static void on_closed(uv_handle_t *handle) { dyna_fetch_release(handle->data); }

void dyna_fetch_abort(dyna_fetch_t *fetch) {
    assert(!fetch->ended);
    fetch->ended = true;
    if (fetch->cancel) fetch->cancel(fetch->cancel_ctx);
    dyna_alarm_stop(&fetch->alarms, &fetch->pause);
    dyna_alarm_stop(&fetch->alarms, &fetch->limit);
    uv_close((uv_handle_t *)&fetch->alarms.timer, on_closed);
}

static void fail(dyna_fetch_t *fetch) {
    const dyna_error_t *cause = dyna_last_error();
    dyna_fault_t fault;
    dyna_fault_set(&fault, cause->code == DYNA_E_NO_MEMORY ? DYNA_E_NO_MEMORY : DYNA_E_CREDENTIALS,
                   "no credentials from %s: %s", fetch->provider->name, cause->message);
    dyna_fetch_abort(fetch);
    fetch->on_done(fetch, &fault.error);
}

void dyna_fetch_continue(dyna_fetch_t *fetch, dyna_code_t code) {
    if (fetch->ended) return;
    assert(fetch->then);
    dyna_alarm_stop(&fetch->alarms, &fetch->pause);
    fetch->cancel = NULL;
    for (dyna_fetch_step_t step = fetch->then; code == DYNA_OK; step = fetch->provider->start) {
        fetch->then = NULL;
        code = step(fetch);
        if (code == DYNA_OK && (fetch->then || fetch->ended)) return;
        if (code == DYNA_OK) code = dyna_access_keys_copy(fetch->arena, &fetch->keys, &fetch->keys);
        if (code != DYNA_OK) break;
        if (!fetch->provider->next) {
            dyna_fetch_abort(fetch);
            fetch->on_done(fetch, NULL);
            return;
        }
        fetch->provider = fetch->provider->next;
    }
    if (!fetch->ended) fail(fetch);
}

static void time_out(dyna_fetch_t *fetch) {
    dyna_fail(DYNA_E_TIMEOUT, "it did not answer in time");
    fail(fetch);
}

static void on_wait_limit(dyna_alarm_t *alarm) { time_out(DYNA_CONTAINER(alarm, dyna_fetch_t, pause)); }
static void on_fetch_limit(dyna_alarm_t *alarm) { time_out(DYNA_CONTAINER(alarm, dyna_fetch_t, limit)); }

dyna_code_t dyna_fetch_wait(dyna_fetch_t *fetch, uint64_t timeout_ms, void (*cancel)(void *ctx), void *ctx,
                            dyna_fetch_step_t then) {
    fetch->then = then;
    fetch->cancel = cancel;
    fetch->cancel_ctx = ctx;
    if (timeout_ms) dyna_alarm_set(&fetch->alarms, &fetch->pause, timeout_ms, on_wait_limit);
    return DYNA_OK;
}

static void on_pause_over(dyna_alarm_t *alarm) {
    dyna_fetch_continue(DYNA_CONTAINER(alarm, dyna_fetch_t, pause), DYNA_OK);
}

dyna_code_t dyna_fetch_pause(dyna_fetch_t *fetch, uint64_t delay_ms, dyna_fetch_step_t then) {
    dyna_alarm_set(&fetch->alarms, &fetch->pause, delay_ms, on_pause_over);
    fetch->then = then;
    return DYNA_OK;
}

static void run_job(uv_work_t *request) {
    job_t *job = request->data;
    if (job->work(job->fetch) != DYNA_OK) dyna_fault_copy(&job->fault, dyna_last_error());
}

static void on_job_done(uv_work_t *request, int status) {
    (void)status;
    job_t *job = request->data;
    const dyna_error_t *error = &job->fault.error;
    dyna_fetch_continue(job->fetch,
                        error->code == DYNA_OK ? DYNA_OK : dyna_fail(error->code, "%s", error->message));
    dyna_fetch_release(job->fetch);
}

dyna_code_t dyna_fetch_work(dyna_fetch_t *fetch, dyna_fetch_step_t work, dyna_fetch_step_t then) {
    job_t *job = dyna_arena_alloc(fetch->arena, 1, sizeof *job);
    if (!job) return DYNA_E_NO_MEMORY;
    job->request.data = job;
    job->fetch = fetch;
    job->work = work;
    dyna_fetch_hold(fetch);
    uv_queue_work(fetch->loop, &job->request, run_job, on_job_done);
    return dyna_fetch_wait(fetch, 0, NULL, NULL, then);
}

int64_t dyna_fetch_now_ms(const dyna_fetch_t *fetch) {
    return (int64_t)uv_now(fetch->loop) + fetch->clock_offset_ms;
}

dyna_fetch_t *dyna_fetch_start(const dyna_fetch_t *plan, uint64_t delay_ms) {
    dyna_arena_t *arena = dyna_arena_from(dyna_secret_pool(), sizeof *plan);
    if (!arena) return NULL;
    dyna_fetch_t *fetch = dyna_arena_copy(arena, plan, sizeof *plan);
    fetch->arena = arena;
    fetch->holds = 1; /* for the timer */
    dyna_alarms_init(&fetch->alarms, fetch->loop);
    fetch->alarms.skips_stalls = true;
    fetch->alarms.timer.data = fetch;
    dyna_alarm_set(&fetch->alarms, &fetch->limit, DYNA_FETCH_LIMIT_MS, on_fetch_limit);
    dyna_fetch_pause(fetch, delay_ms, fetch->provider->start);
    return fetch;
}
