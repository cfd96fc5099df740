/* Follows the shared cache for one client: keeps a reference to its latest keys, runs a refresh when that
 * falls to this client, and wakes the requests that wait. */
#include "loop/auth/auth.h"

#include "loop/auth/cache.h"
#include "loop/telemetry.h"

/* How often a client looks at a refresh that another one runs. */
enum { RECHECK_MS = 1000 };

struct dyna_auth {
    dyna_credentials_t *cache;
    const dyna_auth_snapshot_t *snapshot;
    int64_t good_until; /* until then `snapshot` is the answer, unless the cache changes */
    unsigned changes_seen, failures_seen;
    int64_t clock_offset_ms; /* the client's time less the loop's */
    bool waking;             /* waiters are being told that `snapshot` is usable, so it must stay so */

    uv_loop_t *loop;
    dyna_logger_t log;
    dyna_auth_cache_user_t user;
    uv_timer_t recheck; /* runs while someone waits, and so keeps the loop alive */
    dyna_link_t waiters;
    dyna_fetch_t *fetch; /* the refresh that this client runs, if any */
    unsigned holds;      /* handles and fetches that have yet to close; the last one frees this */
    void (*on_closed)(void *ctx);
    void *closed_ctx;
};

static int64_t client_time(const dyna_auth_t *auth) {
    return (int64_t)uv_now(auth->loop) + auth->clock_offset_ms;
}

static void release(void *owner) {
    dyna_auth_t *auth = owner;
    assert(auth->holds > 0);
    if (--auth->holds) return;
    void (*done)(void *) = auth->on_closed;
    void *ctx = auth->closed_ctx;
    if (auth->snapshot) dyna_arena_free(auth->snapshot->arena);
    dyna_credentials_free(auth->cache);
    dyna_free(auth);
    if (done) done(ctx);
}

static void report(const dyna_auth_t *auth, const dyna_fetch_t *fetch, const dyna_error_t *failure) {
    if (failure)
        dyna_log_to(&auth->log, DYNA_LOG_WARNING, "credentials.refresh_failed", "%s", failure->message);
    else
        dyna_log_to(&auth->log, DYNA_LOG_DEBUG, "credentials.refreshed", "%s", fetch->provider->name);
}

/* The caller holds the cache's lock. */
static void end_refresh(dyna_auth_t *auth) {
    auth->fetch = NULL;
    if (auth->cache->refresher == &auth->user) auth->cache->refresher = NULL;
    dyna_auth_cache_changed(auth->cache);
}

static void on_fetched(dyna_fetch_t *fetch, const dyna_error_t *failure) {
    dyna_auth_t *auth = fetch->owner;
    assert(auth->fetch == fetch);
    dyna_credentials_t *cache = auth->cache;
    uv_mutex_lock(&cache->lock);
    if (!failure && dyna_auth_cache_store(cache, &fetch->keys, client_time(auth)) != DYNA_OK)
        failure = dyna_last_error();
    if (failure) dyna_auth_cache_store_failure(cache, failure, client_time(auth));
    end_refresh(auth);
    uv_mutex_unlock(&cache->lock);
    report(auth, fetch, failure);
}

/* Starts a fetch unless some client runs one. The caller holds the cache's lock. */
static void begin_refresh(dyna_auth_t *auth) {
    dyna_credentials_t *cache = auth->cache;
    uint64_t delay_ms;
    if (auth->fetch || !dyna_auth_cache_claim(cache, &auth->user, &delay_ms)) return;
    dyna_fetch_t plan = {.loop = auth->loop,
                         .config = cache->config,
                         .credentials = cache,
                         .log = auth->log,
                         .provider = cache->provider,
                         .on_done = on_fetched,
                         .on_gone = release,
                         .owner = auth,
                         .clock_offset_ms = auth->clock_offset_ms};
    auth->fetch = dyna_fetch_start(&plan, delay_ms);
    if (auth->fetch) {
        auth->holds++;
        return;
    }
    dyna_auth_cache_store_failure(cache, dyna_last_error(), client_time(auth));
    end_refresh(auth);
}

/* Takes a reference to the cache's latest keys, and says whether they can be used. The caller holds the
 * cache's lock. */
static bool update_snapshot(dyna_auth_t *auth, int64_t now) {
    dyna_credentials_t *cache = auth->cache;
    if (auth->snapshot != cache->snapshot) {
        if (auth->snapshot) dyna_arena_free(auth->snapshot->arena);
        auth->snapshot = cache->snapshot;
        dyna_arena_ref(auth->snapshot->arena);
    }
    auth->changes_seen = atomic_load(&cache->changes);
    auth->good_until = now < cache->refresh_at ? cache->refresh_at : now + RECHECK_MS;
    if (auth->good_until > cache->usable_until) auth->good_until = cache->usable_until;
    return now < cache->usable_until;
}

const dyna_identity_t *dyna_auth_current(dyna_auth_t *auth, int64_t now_ms) {
    dyna_credentials_t *cache = auth->cache;
    if (now_ms < auth->good_until &&
        atomic_load_explicit(&cache->changes, memory_order_relaxed) == auth->changes_seen)
        return &auth->snapshot->identity;
    if (auth->waking) return &auth->snapshot->identity;

    uv_update_time(auth->loop);
    auth->clock_offset_ms = now_ms - (int64_t)uv_now(auth->loop);
    uv_mutex_lock(&cache->lock);
    bool usable = update_snapshot(auth, now_ms);
    if (usable && now_ms >= cache->refresh_at) begin_refresh(auth);
    uv_mutex_unlock(&cache->lock);
    return usable ? &auth->snapshot->identity : NULL;
}

static void wake_waiters(dyna_auth_t *auth, const dyna_error_t *failure) {
    /* A waiter that waits again from its callback is queued behind this mark, and so is not called twice. */
    dyna_link_t mark;
    dyna_list_append(&auth->waiters, &mark);
    auth->waking = !failure;
    while (auth->waiters.next != &mark) {
        dyna_auth_waiter_t *waiter = DYNA_CONTAINER(auth->waiters.next, dyna_auth_waiter_t, link);
        dyna_unlink(&waiter->link);
        waiter->on_ready(waiter, failure);
    }
    auth->waking = false;
    dyna_unlink(&mark);
}

static void serve_waiters(dyna_auth_t *auth) {
    if (!dyna_list_empty(&auth->waiters)) {
        dyna_credentials_t *cache = auth->cache;
        dyna_fault_t fault;
        uv_mutex_lock(&cache->lock);
        bool usable = update_snapshot(auth, client_time(auth));
        const dyna_error_t *failure = !usable && cache->failures != auth->failures_seen
                                          ? dyna_fault_copy(&fault, &cache->failure.error)
                                          : NULL;
        auth->failures_seen = cache->failures;
        if (!usable && !failure) begin_refresh(auth);
        uv_mutex_unlock(&cache->lock);
        if (usable || failure) wake_waiters(auth, failure);
    }
    if (dyna_list_empty(&auth->waiters)) uv_timer_stop(&auth->recheck);
}

static void on_wake(uv_async_t *wake) { serve_waiters(wake->data); }
static void on_recheck(uv_timer_t *recheck) { serve_waiters(recheck->data); }

void dyna_auth_wait(dyna_auth_t *auth, dyna_auth_waiter_t *waiter) {
    assert(waiter->on_ready && !dyna_linked(&waiter->link));
    if (dyna_list_empty(&auth->waiters)) {
        uv_mutex_lock(&auth->cache->lock);
        auth->failures_seen = auth->cache->failures;
        uv_mutex_unlock(&auth->cache->lock);
        uv_timer_start(&auth->recheck, on_recheck, RECHECK_MS, RECHECK_MS);
    }
    dyna_list_append(&auth->waiters, &waiter->link);
    uv_async_send(&auth->user.wake);
}

bool dyna_auth_reject(dyna_auth_t *auth, uint64_t serial) {
    dyna_credentials_t *cache = auth->cache;
    if (cache->provider->constant && !cache->provider->next) return false;
    uv_mutex_lock(&cache->lock);
    if (cache->snapshot && cache->snapshot->identity.serial == serial) {
        cache->refresh_at = cache->usable_until = cache->expires = INT64_MIN;
        dyna_auth_cache_changed(cache);
    }
    uv_mutex_unlock(&cache->lock);
    return true;
}

static dyna_code_t set_up(dyna_auth_t *auth, const dyna_client_opts_t *opts, const dyna_config_t *config) {
    bool shared = opts->credentials && !opts->access_key_id && !opts->secret_access_key;
    auth->cache = shared ? dyna_auth_cache_ref(opts->credentials) : dyna_auth_cache_new();
    if (!auth->cache) return DYNA_E_NO_MEMORY;
    if (!shared) DYNA_TRY(dyna_auth_cache_choose(auth->cache, config, opts));
    int status = uv_async_init(auth->loop, &auth->user.wake, on_wake);
    return status < 0 ? dyna_fail(DYNA_E_NO_MEMORY, "cannot make a wake-up handle: %s", uv_strerror(status))
                      : DYNA_OK;
}

dyna_code_t dyna_auth_new(dyna_auth_t **auth, uv_loop_t *loop, const dyna_client_opts_t *opts,
                          const dyna_config_t *config) {
    *auth = NULL;
    dyna_auth_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_auth_t){.loop = loop, .log = opts->log, .good_until = INT64_MIN, .holds = 1};
    dyna_code_t code = set_up(made, opts, config);
    if (code != DYNA_OK) {
        release(made);
        return code;
    }
    uv_unref((uv_handle_t *)&made->user.wake);
    uv_timer_init(loop, &made->recheck);
    made->user.wake.data = made->recheck.data = made;
    made->holds = 2;
    dyna_list_init(&made->waiters);
    uv_mutex_lock(&made->cache->lock);
    dyna_list_append(&made->cache->users, &made->user.link);
    uv_mutex_unlock(&made->cache->lock);
    *auth = made;
    return DYNA_OK;
}

const char *dyna_auth_source(const dyna_auth_t *auth) {
    const dyna_provider_t *provider = auth->cache->provider;
    while (provider->next) provider = provider->next;
    return provider->name;
}

static void on_handle_closed(uv_handle_t *handle) { release(handle->data); }

void dyna_auth_close(dyna_auth_t *auth, void (*done)(void *ctx), void *ctx) {
    assert(dyna_list_empty(&auth->waiters));
    auth->on_closed = done;
    auth->closed_ctx = ctx;
    if (auth->fetch) dyna_fetch_abort(auth->fetch);
    uv_mutex_lock(&auth->cache->lock);
    dyna_unlink(&auth->user.link);
    if (auth->fetch) end_refresh(auth); /* another client that waits takes it up */
    uv_mutex_unlock(&auth->cache->lock);
    uv_close((uv_handle_t *)&auth->user.wake, on_handle_closed);
    uv_close((uv_handle_t *)&auth->recheck, on_handle_closed);
}
