/* A future is a sink that keeps what its call delivers until the user takes it.
 *
 * Its states:
 *   pending     Neither `page` nor `outcome` is set.
 *   has a page  The read is paused. Asking for more once the page is taken resumes it: pending again.
 *   finished    `outcome` is set, for good.
 *   abandoned   The user freed it before it had finished, so the call's last result frees it.
 */
#include "loop/future.h"

#include "loop/client.h"

#include <dynaloop/internal/cpp.h>

struct dyna_future {
    dyna_pool_t *pool;
    size_t capacity;
    dyna_client_t *client; /* only while the call runs */
    dyna_op_t op;
    bool threaded, paged;
    unsigned fork_depth; /* of the process that made it */
    const void *taken;   /* the page that the user holds */
    bool refused;        /* the last page given was DYNA_E_MISUSE */
    bool outcome_given;  /* its reference has gone to the caller of dyna_future_take */
    void (*dispose)(const void *result, void *ctx);
    void *dispose_ctx;

    atomic_uint references; /* its owner, and the loop's thread while that wakes a waiter */
    uv_mutex_t lock;        /* if `threaded`; guards all below */
    uv_cond_t arrived;
    const void *page;          /* not yet taken; the read is paused meanwhile */
    const void *outcome;       /* the result, or the last page */
    void (*notify)(void *ctx); /* called when either arrives */
    void *notify_ctx;
    bool paused, outcome_taken, awaited, abandoned;
};

/* Reads as an empty result, or page, of any type. */
typedef union {
    dyna_page_head_t head;
    _Alignas(DYNA_ARENA_ALIGN) char bytes[DYNA_MAX_RESULT_SIZE];
} empty_result_t;

/* The same for constants. It is a struct because initialising a union need not zero its other bytes. */
typedef struct {
    dyna_page_head_t head;
    char rest[DYNA_MAX_RESULT_SIZE];
} constant_result_t;

static const dyna_error_t no_memory = DYNA_STATIC_ERROR(DYNA_E_NO_MEMORY, "out of memory");
static const dyna_error_t misuse = DYNA_STATIC_ERROR(
    DYNA_E_MISUSE, "a future cannot be awaited inside a callback, nor while nothing can complete it");
static const dyna_error_t spent =
    DYNA_STATIC_ERROR(DYNA_E_MISUSE, "the future is empty: it was awaited or moved before");
static const constant_result_t spent_result = {.head = {.error = &spent}};
static const constant_result_t no_memory_result = {.head = {.error = &no_memory}};
static const constant_result_t no_memory_page = {.head = {.error = &no_memory, .last = true}};
static const constant_result_t misuse_result = {.head = {.error = &misuse}};
static const constant_result_t misuse_page = {.head = {.error = &misuse, .last = true}};

/* When there is no memory for a future, the caller gets a placeholder: an odd serial number in place of a
 * pointer. Its call is never started, and its result is DYNA_E_NO_MEMORY. */
static dyna_future_t *new_placeholder(void) {
    static atomic_uintptr_t serial;
    return (dyna_future_t *)(serial++ * 2 + 1);
}

static bool is_placeholder(const dyna_future_t *future) { return (uintptr_t)future % 2; }

/* A paged read gives its error and then NULL, so the latest placeholders that gave theirs are remembered. One
 * that has been forgotten gives its error again; none can pass for an empty read. */
static const void *next_of_placeholder(const dyna_future_t *future) {
    static atomic_uintptr_t reported[64];
    uintptr_t number = (uintptr_t)future;
    return atomic_exchange(&reported[number / 2 % DYNA_COUNT(reported)], number) == number ? NULL
                                                                                           : &no_memory_page;
}

/* Set while this thread runs a loop for an await. Any code that runs meanwhile is inside a callback. */
static _Thread_local bool awaiting;

/* In a forked child, nothing will complete a future that waits for a thread of the parent, or release its
 * lock. */
static bool lost_its_thread(const dyna_future_t *future) {
    return future->threaded && future->fork_depth != dyna_fork_depth;
}

static void lock(dyna_future_t *future) {
    if (future->threaded && !lost_its_thread(future)) uv_mutex_lock(&future->lock);
}

static void unlock(dyna_future_t *future) {
    if (future->threaded && !lost_its_thread(future)) uv_mutex_unlock(&future->lock);
}

dyna_future_t *dyna_future_new(dyna_client_t *client) {
    size_t capacity = 0;
    dyna_pool_t *pool = client ? dyna_client_pool(client) : NULL;
    dyna_future_t *future = dyna_pool_take(pool, sizeof *future, &capacity);
    if (!future) return new_placeholder();
    *future = (dyna_future_t){
        .pool = pool, .capacity = capacity, .client = client, .fork_depth = dyna_fork_depth, .references = 1};
    if (!client || !client->dispatch.threaded) return future;
    future->threaded = true;
    if (uv_mutex_init(&future->lock) == 0) {
        if (uv_cond_init(&future->arrived) == 0) return future;
        uv_mutex_destroy(&future->lock);
    }
    dyna_pool_give(pool, future, capacity);
    return new_placeholder();
}

static void release(dyna_future_t *future) {
    if (future->threaded && atomic_fetch_sub(&future->references, 1) > 1) return;
    if (future->dispose) future->dispose(future->outcome, future->dispose_ctx);
    if (future->paged) {
        dyna_release(future->taken);
        dyna_release(future->page);
    }
    if (!future->outcome_given) dyna_release(future->outcome);
    if (future->threaded) {
        uv_cond_destroy(&future->arrived);
        uv_mutex_destroy(&future->lock);
    }
    dyna_pool_give(future->pool, future, future->capacity);
}

static dyna_flow_t on_result(dyna_fn_t unused, const void *result, void *ctx) {
    (void)unused;
    dyna_future_t *future = ctx;
    bool last = !future->paged || ((const dyna_page_head_t *)result)->last;
    lock(future);
    assert(!future->outcome && (last || !future->page));
    if (future->abandoned) {
        unlock(future);
        if (!last) return DYNA_STOP;
        dyna_retain(result);
        future->outcome = result;
        release(future);
        return DYNA_STOP;
    }
    dyna_retain(result);
    *(last ? &future->outcome : &future->page) = result;
    future->paused = !last;
    /* Without uv_stop, the loop's turn could go on to block in its poll. */
    if (future->awaited && !future->threaded) uv_stop(future->client->loop);
    bool wakes = future->awaited && future->threaded;
    if (wakes) future->references++;
    void (*notify)(void *) = future->notify;
    void *notify_ctx = future->notify_ctx;
    future->notify = NULL;
    unlock(future);
    if (notify) notify(notify_ctx);
    if (!wakes) return DYNA_PAUSE;
    /* The waiter is woken only after unlocking, or it would at once block on the lock. */
    uv_cond_signal(&future->arrived);
    release(future);
    return DYNA_PAUSE;
}

dyna_sink_t dyna_future_sink(dyna_future_t *future) { return (dyna_sink_t){on_result, NULL, future}; }

dyna_code_t dyna_future_check(dyna_sink_t sink) {
    return sink.invoke == on_result && is_placeholder(sink.ctx) ? dyna_fail_no_memory() : DYNA_OK;
}

void dyna_future_bind(dyna_sink_t sink, dyna_op_t op, bool paged) {
    if (sink.invoke != on_result) return;
    dyna_future_t *future = sink.ctx;
    assert(!is_placeholder(future) && !future->op.client);
    future->op = op;
    future->paged = paged;
}

dyna_future_t *dyna_future_started(dyna_future_t *future, dyna_code_t code) {
    if (code == DYNA_OK || is_placeholder(future)) return future;
    dyna_arena_t *arena = dyna_arena_from(future->pool, sizeof(empty_result_t) + sizeof(dyna_fault_t));
    future->outcome = &no_memory_result;
    future->op = (dyna_op_t){0};
    if (!arena) return future;
    empty_result_t *empty = dyna_arena_alloc(arena, 1, sizeof *empty);
    empty->head.error = dyna_fault_copy(dyna_arena_take(arena, sizeof(dyna_fault_t)), dyna_last_error());
    empty->head.memory = arena;
    future->outcome = empty;
    return future;
}

static bool has_result(const dyna_future_t *future) { return future->page || future->outcome; }

/* Whether something is there to take. If not, a paused read is asked for its next page. Once `notify` is set,
 * the loop's thread may call it, and it may free the future. */
static bool poll_future(dyna_future_t *future, void (*notify)(void *ctx), void *ctx) {
    dyna_op_t op = future->op;
    lock(future);
    bool ready = has_result(future);
    if (!ready && notify) {
        future->notify = notify;
        future->notify_ctx = ctx;
    }
    bool resume = !ready && future->paused;
    if (resume) future->paused = false;
    unlock(future);
    if (resume) dyna_resume(op);
    return ready;
}

bool dyna_future_ready(dyna_future_t *future) {
    return is_placeholder(future) || poll_future(future, NULL, NULL);
}

bool dyna_future_notify(dyna_future_t *future, void (*ready)(void *ctx), void *ctx) {
    if (!future || is_placeholder(future)) return false;
    if (ready) return !poll_future(future, ready, ctx);
    lock(future);
    future->notify = NULL;
    unlock(future);
    return false;
}

static bool wait_for_thread(dyna_future_t *future, uint64_t deadline_ns) {
    lock(future);
    future->awaited = true;
    while (!has_result(future)) {
        uint64_t now = deadline_ns ? uv_hrtime() : 0;
        if (!deadline_ns)
            uv_cond_wait(&future->arrived, &future->lock);
        else if (now >= deadline_ns ||
                 uv_cond_timedwait(&future->arrived, &future->lock, deadline_ns - now) != 0)
            break;
    }
    future->awaited = false;
    bool ready = has_result(future);
    unlock(future);
    return ready;
}

typedef struct {
    dyna_alarm_t alarm;
    uv_loop_t *loop;
    bool passed;
} wait_limit_t;

static void on_limit(dyna_alarm_t *alarm) {
    wait_limit_t *limit = DYNA_CONTAINER(alarm, wait_limit_t, alarm);
    limit->passed = true;
    uv_stop(limit->loop);
}

/* Runs the application's loop until the future is ready or the deadline (0: none) passes. The turn that
 * completes the future may also finish closing its client, so the client's memory is held until the alarm is
 * stopped. */
static bool run_loop(dyna_future_t *future, uint64_t deadline_ns) {
    dyna_client_t *client = future->client;
    wait_limit_t limit = {.loop = client->loop};
    if (deadline_ns) {
        uint64_t now = uv_hrtime();
        uv_update_time(client->loop);
        dyna_arena_ref(client->arena);
        dyna_alarm_set(&client->alarms, &limit.alarm,
                       now < deadline_ns ? (deadline_ns - now) / 1000000 + 1 : 0, on_limit);
    }
    dyna_loop_t *embedded = client->dispatch.embedded;
    if (embedded) dyna_loop_set_awaited(embedded, true);
    future->awaited = true;
    awaiting = true;
    for (bool alive = true; alive && !has_result(future) && !limit.passed;)
        alive = uv_run(limit.loop, UV_RUN_ONCE);
    awaiting = false;
    future->awaited = false;
    if (embedded) dyna_loop_set_awaited(embedded, false);
    if (deadline_ns) {
        dyna_alarm_stop(&client->alarms, &limit.alarm);
        dyna_arena_free(client->arena);
    }
    return has_result(future);
}

/* Whether the application's loop is known to be in the middle of a turn. */
static bool is_running(const dyna_client_t *client) {
    const dyna_loop_t *embedded = client->dispatch.embedded;
    return client->polling || awaiting || (embedded && dyna_loop_running(embedded));
}

static dyna_code_t wait_until(dyna_future_t *future, uint64_t deadline_ns) {
    if (dyna_future_ready(future)) return DYNA_OK;
    if (future->fork_depth != dyna_fork_depth) return dyna_client_check_process(future->client);
    bool nested = dyna_in_callback() || (!future->threaded && is_running(future->client));
    if (!nested && (future->threaded ? wait_for_thread : run_loop)(future, deadline_ns)) return DYNA_OK;
    if (!nested && deadline_ns) return dyna_fail(DYNA_E_TIMEOUT, "the future is not ready yet");
    return dyna_fail(DYNA_E_MISUSE, "%s", misuse.message);
}

dyna_code_t dyna_future_wait_all(dyna_future_t *const *futures, size_t count, uint32_t timeout_ms) {
    uint64_t deadline_ns = timeout_ms ? uv_hrtime() + (uint64_t)timeout_ms * 1000000 : 0;
    for (size_t i = 0; i < count; i++) dyna_future_ready(futures[i]); /* paused reads go on side by side */
    for (size_t i = 0; i < count; i++) DYNA_TRY(wait_until(futures[i], deadline_ns));
    return DYNA_OK;
}

dyna_code_t dyna_future_wait(dyna_future_t *future, uint32_t timeout_ms) {
    return dyna_future_wait_all(&future, 1, timeout_ms);
}

const void *dyna_future_await(dyna_future_t *future) {
    if (is_placeholder(future)) return &no_memory_result;
    if (wait_until(future, 0) != DYNA_OK) return &misuse_result;
    lock(future);
    const void *result = future->page ? future->page : future->outcome;
    unlock(future);
    return result;
}

const void *dyna_future_take(dyna_future_t **owner) {
    dyna_future_t *future = *owner;
    if (!future) return &spent_result;
    if (is_placeholder(future)) return &no_memory_result;
    if ((future->threaded || !future->outcome) && wait_until(future, 0) != DYNA_OK) return &misuse_result;
    assert(!future->paged);
    const void *result = future->outcome;
    /* `dispose` may run later, on the loop's thread, and then needs the future's own reference. */
    future->outcome_given = !future->dispose;
    if (future->dispose) dyna_retain(result);
    *owner = NULL;
    release(future);
    return result;
}

void dyna_future_on_dispose(dyna_future_t *future, void (*dispose)(const void *result, void *ctx),
                            void *ctx) {
    if (!future || is_placeholder(future)) {
        dispose(&no_memory_result, ctx);
        return;
    }
    assert(!future->dispose);
    future->dispose = dispose;
    future->dispose_ctx = ctx;
}

dyna_op_t dyna_future_op(const dyna_future_t *future) {
    return future && !is_placeholder(future) ? future->op : (dyna_op_t){0};
}

/* The error of a read that never started becomes its last page. */
static const void *as_last_page(const dyna_future_t *future) {
    if (future->outcome == &no_memory_result) return &no_memory_page;
    if (!future->op.client) ((dyna_page_head_t *)future->outcome)->last = true;
    return future->outcome;
}

const void *dyna_future_next(dyna_future_t *future) {
    if (is_placeholder(future)) return next_of_placeholder(future);
    dyna_release(future->taken);
    future->taken = NULL;
    /* A misuse page is followed by NULL, so that a loop over pages ends. */
    if (wait_until(future, 0) != DYNA_OK) return (future->refused = !future->refused) ? &misuse_page : NULL;
    future->refused = false;
    lock(future);
    const void *page = future->taken = future->page;
    future->page = NULL;
    if (!page && !future->outcome_taken) {
        page = as_last_page(future);
        future->outcome_taken = true;
    }
    unlock(future);
    return page;
}

void dyna_future_cancel(dyna_future_t *future) {
    if (!is_placeholder(future)) dyna_cancel(future->op);
}

void dyna_future_free(dyna_future_t *future) {
    if (!future || is_placeholder(future) || lost_its_thread(future)) return;
    dyna_op_t read = future->paged ? future->op : (dyna_op_t){0};
    lock(future);
    bool running = future->abandoned = !future->outcome;
    unlock(future);
    if (running)
        dyna_cancel(read);
    else
        release(future);
}
