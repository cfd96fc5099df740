/* A libuv loop that another event loop drives through its descriptor, its timeout and single steps. */
#include "loop/embedded.h"

#include "loop/client.h"

struct dyna_loop {
    uv_loop_t uv;
    /* Sending to it makes the descriptor readable. It is referenced only inside a step or a look at the
     * timeout, because libuv neither polls nor reports timers for a loop that nothing keeps alive. */
    uv_async_t wake;
    dyna_link_t listed; /* in `loops` */
    bool running;       /* for a step, or for a future that is awaited */
};

/* A client is given only the libuv loop, and finds the rest here. */
static dyna_link_t loops = {&loops, &loops};

dyna_loop_t *dyna_loop_of(const uv_loop_t *uv) {
    for (dyna_link_t *link = loops.next; link != &loops; link = link->next) {
        dyna_loop_t *loop = DYNA_CONTAINER(link, dyna_loop_t, listed);
        if (&loop->uv == uv) return loop;
    }
    return NULL;
}

void dyna_loop_request_step(dyna_loop_t *loop) {
    if (!loop->running) uv_async_send(&loop->wake);
}

void dyna_loop_set_awaited(dyna_loop_t *loop, bool awaited) {
    loop->running = awaited;
    dyna_loop_request_step(loop);
}

bool dyna_loop_running(const dyna_loop_t *loop) { return loop->running; }

dyna_code_t dyna_loop_new(dyna_loop_t **out) {
    if (!out) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the place for the loop is NULL");
    *out = NULL;
    dyna_loop_t *loop = dyna_malloc(sizeof *loop);
    if (!loop) return DYNA_E_NO_MEMORY;
    *loop = (dyna_loop_t){0};
    int status = uv_loop_init(&loop->uv);
    if (status == 0) {
        status = uv_async_init(&loop->uv, &loop->wake, NULL);
        if (status != 0) uv_loop_close(&loop->uv);
    }
    if (status != 0) {
        dyna_free(loop);
        return dyna_fail(DYNA_E_CONFIG, "cannot make a loop: %s", uv_strerror(status));
    }
    dyna_loop_step(loop); /* libuv puts `wake` behind the descriptor only when it first polls */
    dyna_dispatch_lock_registry();
    dyna_list_append(&loops, &loop->listed);
    dyna_dispatch_unlock_registry();
    *out = loop;
    return DYNA_OK;
}

uv_loop_t *dyna_loop_uv(dyna_loop_t *loop) { return &loop->uv; }

int dyna_loop_fd(const dyna_loop_t *loop) { return uv_backend_fd(&loop->uv); }

int dyna_loop_timeout(dyna_loop_t *loop) {
    if (loop->running) return 0;
    uv_update_time(&loop->uv);
    uv_ref((uv_handle_t *)&loop->wake);
    int timeout = uv_backend_timeout(&loop->uv);
    uv_unref((uv_handle_t *)&loop->wake);
    return timeout;
}

void dyna_loop_step(dyna_loop_t *loop) {
    if (loop->running) return;
    loop->running = true;
    uv_ref((uv_handle_t *)&loop->wake);
    uv_run(&loop->uv, UV_RUN_NOWAIT);
    uv_unref((uv_handle_t *)&loop->wake);
    loop->running = false;
}

static void count_handle(uv_handle_t *handle, void *count) {
    (void)handle;
    ++*(size_t *)count;
}

dyna_code_t dyna_loop_free(dyna_loop_t *loop) {
    if (!loop) return DYNA_OK;
    if (loop->running) return dyna_fail(DYNA_E_MISUSE, "a loop cannot be freed inside one of its callbacks");
    if (dyna_dispatch_any_open(&loop->uv))
        return dyna_fail(DYNA_E_MISUSE, "a client of the loop is still open: close it first");
    loop->running = true;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    loop->running = false;
    size_t handles = 0;
    uv_walk(&loop->uv, count_handle, &handles);
    if (handles > 1) return dyna_fail(DYNA_E_MISUSE, "a libuv handle of the loop is still open");
    dyna_dispatch_lock_registry();
    dyna_unlink(&loop->listed);
    dyna_dispatch_unlock_registry();
    uv_close((uv_handle_t *)&loop->wake, NULL);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
    dyna_free(loop);
    return DYNA_OK;
}
