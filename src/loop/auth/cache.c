/* Makes and frees shared credentials, and works out when their keys are due for a refresh. */
#include "loop/auth/cache.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    REFRESH_AHEAD = 15 * MINUTE,
    PAUSE_PAST_EXPIRY = 10 * SECOND,
    FIRST_PAUSE = 50, /* after a failure; it doubles */
    MAX_DOUBLINGS = 5,
};

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static uint64_t monotonic_ms(void) { return uv_hrtime() / 1000000; }

dyna_credentials_t *dyna_auth_cache_new(void) {
    dyna_credentials_t *cache = dyna_malloc(sizeof *cache);
    if (!cache) return NULL;
    *cache = (dyna_credentials_t){.references = 1,
                                  .changes = 1,
                                  .refresh_at = INT64_MIN,
                                  .usable_until = INT64_MIN,
                                  .expires = INT64_MIN};
    dyna_list_init(&cache->users);
    if (uv_mutex_init(&cache->lock) == 0) return cache;
    dyna_free(cache);
    dyna_fail_no_memory();
    return NULL;
}

void dyna_credentials_free(dyna_credentials_t *credentials) {
    if (!credentials || atomic_fetch_sub(&credentials->references, 1) != 1) return;
    assert(dyna_list_empty(&credentials->users));
    if (credentials->release) credentials->release(credentials->release_ctx);
    if (credentials->snapshot) dyna_arena_free(credentials->snapshot->arena);
    dyna_config_free(&credentials->own_config);
    uv_mutex_destroy(&credentials->lock);
    dyna_free(credentials);
}

dyna_code_t dyna_auth_cache_choose(dyna_credentials_t *cache, const dyna_config_t *config,
                                   const dyna_client_opts_t *opts) {
    dyna_provider_t *provider;
    DYNA_TRY(dyna_provider_choose(config, opts, &provider));
    cache->provider = provider;
    cache->config = config;
    bool known = provider->constant && !provider->constant->expires_ms && !provider->next;
    return known ? dyna_auth_cache_store(cache, provider->constant, 0) : DYNA_OK;
}

dyna_code_t dyna_credentials_new(dyna_credentials_t **credentials, const dyna_client_opts_t *opts) {
    static const dyna_client_opts_t defaults;
    if (!opts) opts = &defaults;
    if (opts->credentials && !opts->access_key_id && !opts->secret_access_key) {
        *credentials = dyna_auth_cache_ref(opts->credentials);
        return DYNA_OK;
    }
    dyna_credentials_t *cache = dyna_auth_cache_new();
    dyna_code_t code = cache ? dyna_config_resolve(&cache->own_config, opts) : DYNA_E_NO_MEMORY;
    if (code == DYNA_OK) code = dyna_auth_cache_choose(cache, &cache->own_config, opts);
    if (code != DYNA_OK) dyna_credentials_free(cache);
    *credentials = code == DYNA_OK ? cache : NULL;
    return code;
}

void dyna_auth_cache_changed(dyna_credentials_t *cache) {
    atomic_fetch_add(&cache->changes, 1);
    for (dyna_link_t *link = cache->users.next; link != &cache->users; link = link->next)
        uv_async_send(&DYNA_CONTAINER(link, dyna_auth_cache_user_t, link)->wake);
}

static const dyna_auth_snapshot_t *snapshot_of(const dyna_access_keys_t *keys) {
    static atomic_uint_least64_t serials;
    dyna_arena_t *arena = dyna_arena_from(dyna_secret_pool(), sizeof(dyna_auth_snapshot_t));
    if (!arena) return NULL;
    dyna_auth_snapshot_t *snapshot = dyna_arena_take(arena, sizeof *snapshot);
    dyna_access_keys_t copy;
    if (dyna_access_keys_copy(arena, keys, &copy) != DYNA_OK) {
        dyna_arena_free(arena);
        return NULL;
    }
    snapshot->arena = arena;
    snapshot->identity = (dyna_identity_t){dyna_s(copy.access_key_id), dyna_s(copy.secret_access_key),
                                           dyna_s(copy.session_token), dyna_s(copy.account_id),
                                           atomic_fetch_add(&serials, 1) + 1};
    return snapshot;
}

dyna_code_t dyna_auth_cache_store(dyna_credentials_t *cache, const dyna_access_keys_t *keys, int64_t now_ms) {
    const dyna_auth_snapshot_t *snapshot = snapshot_of(keys);
    if (!snapshot) return DYNA_E_NO_MEMORY;
    if (cache->snapshot) dyna_arena_free(cache->snapshot->arena);
    cache->snapshot = snapshot;
    cache->failures_in_a_row = 0;
    cache->refresh_at = cache->usable_until = cache->expires = INT64_MAX;
    if (!keys->expires_ms) return DYNA_OK;

    /* Keys that arrive expired are tried all the same: our clock may be wrong, and during an outage of their
     * source AWS goes on accepting them. */
    int64_t life = keys->expires_ms > now_ms + SECOND ? keys->expires_ms - now_ms : MINUTE;
    cache->expires = now_ms + life;
    cache->refresh_at = cache->expires - smaller(REFRESH_AHEAD, life / 2);
    cache->usable_until = cache->expires - smaller(MINUTE, life / 4);
    return DYNA_OK;
}

void dyna_auth_cache_store_failure(dyna_credentials_t *cache, const dyna_error_t *failure, int64_t now_ms) {
    dyna_fault_copy(&cache->failure, failure);
    cache->failures++;
    cache->failures_in_a_row++;
    cache->failed_at = monotonic_ms();
    bool has_keys_that_expire = cache->expires != INT64_MIN && cache->expires != INT64_MAX;
    if (!has_keys_that_expire) return;
    bool has_source = !cache->provider->constant || cache->provider->next;
    cache->usable_until = has_source ? INT64_MAX : cache->expires;
    int64_t left = cache->expires - now_ms;
    cache->refresh_at = now_ms + (left > 0 ? smaller(MINUTE, left / 2) : PAUSE_PAST_EXPIRY);
}

bool dyna_auth_cache_claim(dyna_credentials_t *cache, const dyna_auth_cache_user_t *user,
                           uint64_t *delay_ms) {
    uint64_t now = monotonic_ms();
    /* A refresh that outlasts its limit is on a loop that no longer runs. */
    if (cache->refresher && now - cache->refresh_began < DYNA_FETCH_LIMIT_MS) return false;
    cache->refresher = user;
    cache->refresh_began = now;
    uint64_t due = cache->failures_in_a_row
                       ? cache->failed_at +
                             ((uint64_t)FIRST_PAUSE << smaller(cache->failures_in_a_row - 1, MAX_DOUBLINGS))
                       : 0;
    *delay_ms = due > now ? due - now : 0;
    return true;
}
