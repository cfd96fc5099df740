/* Takes a task through its states: makes it, starts it, delivers its pages and its result, and aborts it. */
#include "loop/task.h"

#include "loop/client.h"
#include "loop/future.h"
#include "loop/request/flight.h"

/* Room for the strings and the item of a small reply, so that most calls live in one block. */
enum { SPARE_BYTES = 1280 };

void *dyna_task_new(dyna_client_t *client, const dyna_task_type_t *type, const dyna_call_opts_t *call,
                    dyna_sink_t sink) {
    assert(type->result_size <= DYNA_MAX_RESULT_SIZE);
    if (call && call->op) *call->op = (dyna_op_t){0};
    if (!client) {
        dyna_fail(DYNA_E_INVALID_ARGUMENT, "the client is NULL");
        return NULL;
    }
    if (dyna_client_check_process(client) != DYNA_OK) return NULL;
    size_t size = (type->size + DYNA_ARENA_ALIGN - 1) / DYNA_ARENA_ALIGN * DYNA_ARENA_ALIGN;
    dyna_arena_t *arena = dyna_arena_from(client->pool, size + type->result_size + SPARE_BYTES);
    if (!arena) return NULL;
    dyna_task_t *task = dyna_arena_alloc(arena, 1, size + type->result_size);
    task->type = type;
    task->client = client;
    task->pool = client->pool;
    task->arena = arena;
    task->result = (char *)task + size;
    task->sink = sink;
    if (call) task->call = *call;
    dyna_list_init(&task->requests);
    return task;
}

static void dispose(dyna_task_t *task) {
    if (task->type->dispose) task->type->dispose(task);
    dyna_arena_free(task->arena);
}

/* Small calls are bounded by their number alone, so they get through a queue that large ones have filled. No
 * call counts for more than an eighth of the bound, so that one huge batch does not shut out all others. */
static size_t queued_bytes_of(const dyna_task_t *task) {
    enum { SMALL_BYTES = 4096 };
    size_t bytes = dyna_arena_growth(task->arena) + (task->arguments ? task->arguments->capacity : 0);
    size_t most = task->client->opts.max_queued_bytes / 8 + 1;
    return bytes <= SMALL_BYTES ? 0 : bytes < most ? bytes : most;
}

dyna_code_t dyna_task_start(dyna_task_t *task, dyna_code_t encoded) {
    assert(!task->op.client);
    if (encoded == DYNA_OK) task->queued_bytes = queued_bytes_of(task);
    if (encoded == DYNA_OK) encoded = dyna_future_check(task->sink);
    if (encoded == DYNA_OK) encoded = dyna_dispatch_add(&task->client->dispatch, task);
    if (encoded != DYNA_OK) dispose(task);
    return encoded;
}

/* Stops the alarms and requests that could call into the task. `why` may be NULL. */
static void stop_activity(dyna_task_t *task, dyna_fault_t *why) {
    dyna_alarm_stop(&task->client->alarms, &task->deadline);
    dyna_alarm_stop(&task->client->alarms, &task->wait);
    if (!dyna_list_empty(&task->requests)) dyna_flights_drop(task, why);
}

void dyna_task_discard(dyna_task_t *task) {
    assert(dyna_on_loop_thread(task->client) && !task->op.client);
    stop_activity(task, NULL);
    dispose(task);
}

static bool wrote_for_user(const dyna_task_t *task) {
    return task->maybe_applied && !task->type->writes_for_itself;
}

/* Copies the error into the task's arena, where it lives as long as the result. */
static const dyna_error_t *keep_error(dyna_task_t *task, const dyna_error_t *error) {
    static const dyna_error_t no_memory[] = {
        {DYNA_ERROR_FIELDS(DYNA_E_NO_MEMORY, "out of memory")},
        {DYNA_ERROR_FIELDS(DYNA_E_NO_MEMORY, "out of memory"), .maybe_applied = true},
    };
    bool maybe_applied = error->maybe_applied || wrote_for_user(task);
    dyna_fault_t *fault = dyna_arena_take(task->arena, sizeof *fault);
    if (!fault) return &no_memory[maybe_applied];
    dyna_fault_copy(fault, error);
    if (maybe_applied) dyna_fault_maybe_applied(fault);
    return &fault->error;
}

static dyna_flow_t deliver(dyna_task_t *task, const void *result) {
    dyna_callback_enter();
    dyna_flow_t flow = task->sink.invoke(task->sink.fn, result, task->sink.ctx);
    dyna_callback_leave();
    return flow;
}

void dyna_task_end(dyna_task_t *task, const dyna_error_t *error) {
    assert(dyna_on_loop_thread(task->client));
    assert(task->started || task->aborted);
    dyna_fault_t copy; /* the error may be the thread's last one, which a hook can overwrite */
    if (error) error = dyna_fault_copy(&copy, error);
    stop_activity(task, NULL);
    dyna_dispatch_remove(&task->client->dispatch, task);
    if (!task->result) {
        dispose(task);
        return;
    }
    dyna_page_head_t *head = task->result;
    dyna_status_t *status = task->result;
    status->error = error ? keep_error(task, error) : NULL;
    status->memory = task->arena;
    if (task->type->paged) {
        head->op = task->op;
        head->last = true;
    }
    deliver(task, status);
    dispose(task);
}

dyna_flow_t dyna_task_deliver_early(dyna_task_t *task) {
    assert(dyna_on_loop_thread(task->client) && !task->type->paged);
    dyna_alarm_stop(&task->client->alarms, &task->deadline);
    ((dyna_status_t *)task->result)->memory = task->arena;
    dyna_flow_t flow = deliver(task, task->result);
    task->result = NULL; /* the user may be reading it on another thread */
    return flow;
}

static void abort_task(dyna_task_t *task, dyna_fault_t *why) {
    assert(!task->aborted);
    task->aborted = true;
    task->paused = false;
    stop_activity(task, why);
    why->error.maybe_applied = wrote_for_user(task);
    if (task->type->abort)
        task->type->abort(task, &why->error);
    else
        dyna_task_end(task, &why->error);
}

static void on_deadline(dyna_alarm_t *alarm) {
    dyna_task_t *task = DYNA_CONTAINER(alarm, dyna_task_t, deadline);
    dyna_fault_t why;
    dyna_fault_set(&why, DYNA_E_TIMEOUT, "the call's deadline of %u ms passed", task->call.timeout_ms);
    why.error.transient = true;
    if (task->type->stop)
        task->type->stop(task, &why.error);
    else
        abort_task(task, &why);
}

static void start_deadline(dyna_task_t *task) {
    uint32_t limit = task->call.timeout_ms;
    if (!limit || limit == DYNA_NO_TIMEOUT || task->aborted) return;
    uv_update_time(task->client->loop); /* the time that earlier callbacks took is not this call's */
    dyna_alarm_set(&task->client->alarms, &task->deadline, limit, on_deadline);
}

dyna_flow_t dyna_task_page(dyna_task_t *task, void *page, dyna_arena_t *memory) {
    assert(dyna_on_loop_thread(task->client));
    assert(task->type->paged && !task->paused);
    dyna_page_head_t *head = page;
    head->error = NULL;
    head->last = false;
    head->memory = memory;
    head->op = task->op;
    dyna_alarm_stop(&task->client->alarms, &task->deadline);
    dyna_flow_t flow = deliver(task, page);
    if (flow == DYNA_STOP) return flow;
    if (flow == DYNA_PAUSE || dyna_task_abort_pending(task)) {
        task->paused = true;
        return DYNA_PAUSE;
    }
    start_deadline(task);
    return DYNA_CONTINUE;
}

static void on_wait_over(dyna_alarm_t *alarm) {
    dyna_task_t *task = DYNA_CONTAINER(alarm, dyna_task_t, wait);
    task->after_wait(task);
}

void dyna_task_wait(dyna_task_t *task, uint64_t delay_ms, void (*then)(dyna_task_t *task)) {
    assert(dyna_on_loop_thread(task->client));
    task->after_wait = then;
    dyna_alarm_set(&task->client->alarms, &task->wait, delay_ms, on_wait_over);
}

/* A task with `stop` outlives a cancel, so it gets every signal, one a round, and a resume before a cancel.
 * Returns the signals to act on in the usual way; 0 if it has acted. */
static unsigned take_one_signal(dyna_task_t *task, unsigned signals) {
    static const dyna_error_t cancelled = DYNA_STATIC_ERROR(DYNA_E_CANCELLED, "the call was cancelled");
    static const dyna_error_t draining = DYNA_STATIC_ERROR(DYNA_E_CLOSED, "the client is draining");
    if ((signals & DYNA_SIGNAL_CLOSE) || (!task->started && (signals & DYNA_SIGNAL_CANCEL))) return signals;
    unsigned first = signals & -signals;
    if (signals != first) dyna_dispatch_signal(&task->client->dispatch, task, signals - first);
    if (first < DYNA_SIGNAL_CANCEL) return first;
    task->type->stop(task, first == DYNA_SIGNAL_CANCEL ? &cancelled : &draining);
    return 0;
}

/* Acts on only one signal, because any step may end and free the task. A wake that came with an abort or the
 * start is therefore queued again first. */
void dyna_task_signalled(dyna_task_t *task, unsigned signals) {
    if (task->type->stop) signals = take_one_signal(task, signals);
    bool aborting = (signals & (DYNA_SIGNAL_CANCEL | DYNA_SIGNAL_CLOSE)) && !task->aborted;
    if ((signals & DYNA_SIGNAL_WAKE) && (aborting || (signals & DYNA_SIGNAL_START))) dyna_task_wake(task->op);
    if (aborting) {
        dyna_fault_t why;
        if (signals & DYNA_SIGNAL_CANCEL)
            dyna_fault_set(&why, DYNA_E_CANCELLED, "the call was cancelled");
        else
            dyna_fault_set(&why, DYNA_E_CLOSED, "the client was closed");
        abort_task(task, &why);
    } else if (signals & DYNA_SIGNAL_START) {
        assert(!task->started);
        task->started = true;
        start_deadline(task);
        task->type->start(task);
    } else if ((signals & DYNA_SIGNAL_RESUME) && task->paused) {
        task->paused = false;
        start_deadline(task);
        task->type->resume(task);
    } else if (signals & DYNA_SIGNAL_WAKE) {
        task->type->resume(task);
    }
}
