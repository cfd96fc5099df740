/* The user's own provider, which answers from any thread at any time. */
#include "loop/auth/cache.h"
#include "loop/task.h"

enum { DEFAULT_TIMEOUT_MS = 20000 };

typedef struct {
    dyna_provider_t base;
    dyna_credentials_provider_t user;
} custom_t;

/* The provider and the fetch each hold a reference to `arena`. */
struct dyna_credentials_request {
    dyna_arena_t *arena;
    dyna_credentials_t *cache; /* a reference, until it is answered */
    uv_async_t *answered;      /* under the cache's lock; NULL once the fetch no longer waits */
    dyna_access_keys_t keys;
    dyna_fault_t fault;
};

typedef struct {
    dyna_fetch_t *fetch;
    dyna_credentials_request_t *request;
    uv_async_t answered;
} state_t;

static void answer(dyna_credentials_request_t *request) {
    dyna_credentials_t *cache = request->cache;
    uv_mutex_lock(&cache->lock);
    if (request->answered) uv_async_send(request->answered);
    uv_mutex_unlock(&cache->lock);
    dyna_arena_free(request->arena);
    dyna_credentials_free(cache);
}

void dyna_credentials_supply(dyna_credentials_request_t *request, const dyna_access_keys_t *keys) {
    if (dyna_access_keys_copy(request->arena, keys ? keys : &request->keys, &request->keys) != DYNA_OK)
        dyna_fault_copy(&request->fault, dyna_last_error());
    answer(request);
}

void dyna_credentials_refuse(dyna_credentials_request_t *request, const char *reason) {
    dyna_fault_set(&request->fault, DYNA_E_CREDENTIALS, "%s", reason ? reason : "it gave no reason");
    answer(request);
}

static void on_closed(uv_handle_t *handle) {
    state_t *state = handle->data;
    dyna_arena_free(state->request->arena);
    dyna_fetch_release(state->fetch);
}

static void stop_waiting(void *ctx) {
    state_t *state = ctx;
    uv_mutex_lock(&state->fetch->credentials->lock);
    state->request->answered = NULL;
    uv_mutex_unlock(&state->fetch->credentials->lock);
    uv_close((uv_handle_t *)&state->answered, on_closed);
}

static dyna_code_t take_answer(dyna_fetch_t *fetch) {
    state_t *state = fetch->state;
    stop_waiting(state);
    const dyna_error_t *error = &state->request->fault.error;
    fetch->keys = state->request->keys;
    return error->code == DYNA_OK ? DYNA_OK : dyna_fail(error->code, "%s", error->message);
}

static void on_answered(uv_async_t *answered) {
    dyna_fetch_continue(((state_t *)answered->data)->fetch, DYNA_OK);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(state_t)));
    state_t *state = fetch->state;
    dyna_arena_t *arena = dyna_arena_from(dyna_secret_pool(), sizeof *state->request);
    if (!arena || uv_async_init(fetch->loop, &state->answered, on_answered) < 0) {
        dyna_arena_free(arena);
        return dyna_fail_no_memory();
    }
    state->answered.data = state;
    state->fetch = fetch;
    state->request = dyna_arena_take(arena, sizeof *state->request);
    *state->request = (dyna_credentials_request_t){.arena = dyna_arena_ref(arena),
                                                   .cache = dyna_auth_cache_ref(fetch->credentials),
                                                   .answered = &state->answered};

    const dyna_credentials_provider_t *user = &((const custom_t *)fetch->provider)->user;
    dyna_fetch_hold(fetch);
    dyna_fetch_wait(fetch, user->timeout_ms ? user->timeout_ms : DEFAULT_TIMEOUT_MS, stop_waiting, state,
                    take_answer);
    dyna_callback_enter();
    user->fetch(state->request, user->ctx);
    dyna_callback_leave();
    return DYNA_OK;
}

dyna_code_t dyna_credentials_from(dyna_credentials_t **credentials,
                                  const dyna_credentials_provider_t *provider) {
    *credentials = NULL;
    if (!provider || !provider->fetch)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a credentials provider needs a `fetch` function");
    dyna_credentials_t *cache = dyna_auth_cache_new();
    if (!cache) return DYNA_E_NO_MEMORY;
    cache->own_config.arena = dyna_arena_new();
    custom_t *custom = cache->own_config.arena ? dyna_provider_new(&cache->own_config, sizeof *custom, start,
                                                                   "the program's provider")
                                               : NULL;
    if (!custom) {
        dyna_credentials_free(cache);
        return DYNA_E_NO_MEMORY;
    }
    custom->user = *provider;
    cache->provider = &custom->base;
    cache->release = provider->release;
    cache->release_ctx = provider->ctx;
    *credentials = cache;
    return DYNA_OK;
}
