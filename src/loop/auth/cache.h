/* The credentials that clients share: the latest keys, when to renew them, and who is doing so.
 *
 * The time decides the state of the cache:
 *   fresh     Before `refresh_at`, the keys are simply used.
 *   due       Until `usable_until`, they are used while one client, the `refresher`, fetches new ones.
 *   unusable  From then on requests wait. So they do at first, and after the service has rejected the keys.
 *
 * After a failed refresh the keys stay due, even past their expiry, until the service rejects them: while
 * their source is down, AWS may go on accepting them. */
#pragma once

#include "core/list.h"
#include "loop/auth/provider.h"

/* One set of keys. It is immutable, and each holder has a reference to its arena. */
typedef struct {
    dyna_identity_t identity;
    dyna_arena_t *arena;
} dyna_auth_snapshot_t;

/* A client, as the cache knows it. */
typedef struct {
    dyna_link_t link;
    uv_async_t wake; /* sent whenever the cache changes */
} dyna_auth_cache_user_t;

struct dyna_credentials {
    const dyna_provider_t *provider;
    const dyna_config_t *config;
    dyna_config_t own_config;
    void (*release)(void *ctx);
    void *release_ctx;
    atomic_uint references;
    atomic_uint changes; /* lets a client see without the lock that it is up to date */

    uv_mutex_t lock; /* guards the rest */
    dyna_link_t users;
    const dyna_auth_snapshot_t *snapshot;
    int64_t refresh_at, usable_until, expires; /* on the clients' clock */
    const dyna_auth_cache_user_t *refresher;
    uint64_t refresh_began, failed_at; /* on the monotonic clock */
    unsigned failures, failures_in_a_row;
    dyna_fault_t failure; /* the latest */
};

/* An empty cache with one reference, or NULL with the last error set. */
dyna_credentials_t *dyna_auth_cache_new(void);

/* Gives the cache the provider that `opts` and `config` lead to. `config` outlives the cache. */
dyna_code_t dyna_auth_cache_choose(dyna_credentials_t *cache, const dyna_config_t *config,
                                   const dyna_client_opts_t *opts);

static inline dyna_credentials_t *dyna_auth_cache_ref(dyna_credentials_t *cache) {
    atomic_fetch_add(&cache->references, 1);
    return cache;
}

/* The rest is called with the lock held. */

/* Wakes every client of the cache. */
void dyna_auth_cache_changed(dyna_credentials_t *cache);

dyna_code_t dyna_auth_cache_store(dyna_credentials_t *cache, const dyna_access_keys_t *keys, int64_t now_ms);
void dyna_auth_cache_store_failure(dyna_credentials_t *cache, const dyna_error_t *failure, int64_t now_ms);

/* Makes `user` the one who refreshes, unless another is. `delay_ms` gets how long it should wait first. */
bool dyna_auth_cache_claim(dyna_credentials_t *cache, const dyna_auth_cache_user_t *user, uint64_t *delay_ms);
