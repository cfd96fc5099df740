/* Sources of credentials, called providers, and the fetch, which is one run of a provider.
 *
 * The states of a fetch:
 *   waiting   `then` is the step to run when a pause, a job on the thread pool or other I/O is over.
 *   stepping  A step runs. It leads to another wait, to the next provider of a chain of roles, or to the end.
 *   ended     It has succeeded, failed or been aborted. It is freed when its last hold is released. */
#pragma once

#include "core/aws/sigv4.h"
#include "loop/alarm.h"
#include "loop/config.h"

#include <assert.h>
#include <dynaloop/credentials.h>
#include <dynaloop/tls.h>
#include <uv.h>

/* No fetch takes longer. */
enum { DYNA_FETCH_LIMIT_MS = 60000 };

typedef struct dyna_fetch dyna_fetch_t;

/* A step of a fetch, on the loop. It fails, with the last error set; or it starts one thing to wait for; or
 * it does neither, and then `fetch->keys` holds its provider's answer. */
typedef dyna_code_t (*dyna_fetch_step_t)(dyna_fetch_t *fetch);

/* The start of every provider's struct. Immutable, so any loop may run it. */
typedef struct dyna_provider dyna_provider_t;
struct dyna_provider {
    dyna_fetch_step_t start;
    const char *name;                   /* completes "credentials from ..." */
    const dyna_access_keys_t *constant; /* its answer, if that never changes */
    dyna_provider_t *next;              /* a role that is assumed with its answer */
};

struct dyna_fetch {
    uv_loop_t *loop;
    const dyna_config_t *config;
    dyna_credentials_t *credentials;
    dyna_logger_t log;
    const dyna_provider_t *provider;
    dyna_arena_t *arena;                 /* wiped at the end */
    void *state;                         /* the provider's */
    dyna_access_keys_t keys;             /* at a provider's start, the previous one's answer */
    struct dyna_auth_http_outcome *http; /* the latest: see http.h */
    dyna_tls_t *tls;                     /* made for its first request over TLS */

    /* Called at most once, with `keys` or a failure; then `on_gone`, when nothing is left on the loop. */
    void (*on_done)(dyna_fetch_t *fetch, const dyna_error_t *failure);
    void (*on_gone)(void *owner);
    void *owner;
    int64_t clock_offset_ms; /* the client's time less the loop's */

    /* The rest belongs to fetch.c. */
    dyna_alarms_t alarms; /* they leave out the time that the loop stands still; its requests use them too */
    dyna_alarm_t pause, limit;
    dyna_fetch_step_t then;
    void (*cancel)(void *ctx);
    void *cancel_ctx;
    unsigned holds;
    bool ended;
};

/* Runs a copy of `plan`, whose members down to `clock_offset_ms` are set but for the arena, after `delay_ms`.
 * NULL with the last error set if memory ran out. */
dyna_fetch_t *dyna_fetch_start(const dyna_fetch_t *plan, uint64_t delay_ms);

/* Ends it without `on_done`. */
void dyna_fetch_abort(dyna_fetch_t *fetch);

int64_t dyna_fetch_now_ms(const dyna_fetch_t *fetch);

/* Two things that a step can wait for, before `then` runs. A pause that is started during a dyna_fetch_wait
 * ends that wait when it is over. `work` may block: it runs on libuv's thread pool, where it has the arena
 * and the state to itself. */
dyna_code_t dyna_fetch_pause(dyna_fetch_t *fetch, uint64_t delay_ms, dyna_fetch_step_t then);
dyna_code_t dyna_fetch_work(dyna_fetch_t *fetch, dyna_fetch_step_t work, dyna_fetch_step_t then);

/* Waits for anything else, until dyna_fetch_continue is called. If `timeout_ms` (0: no limit of its own)
 * passes first, the fetch fails. `cancel` (may be NULL) is called if the fetch ends during the wait. */
dyna_code_t dyna_fetch_wait(dyna_fetch_t *fetch, uint64_t timeout_ms, void (*cancel)(void *ctx), void *ctx,
                            dyna_fetch_step_t then);

/* Ends the wait: goes on, or fails with the last error. Does nothing once the fetch has ended. */
void dyna_fetch_continue(dyna_fetch_t *fetch, dyna_code_t code);

/* A hold keeps the fetch and its arena, for a handle that has yet to close. */
void dyna_fetch_hold(dyna_fetch_t *fetch);
void dyna_fetch_release(dyna_fetch_t *fetch);

/* Copies keys into `arena`, refusing ones that are incomplete or could not be sent. */
dyna_code_t dyna_access_keys_copy(dyna_arena_t *arena, const dyna_access_keys_t *keys,
                                  dyna_access_keys_t *copy);

/* Refuses stray quotes and spaces in keys that a person typed or pasted. Neither a profile file nor Docker's
 * --env-file takes quotes off a value, and the service would only say that the signature is wrong. */
dyna_code_t dyna_access_keys_check_typed(const dyna_access_keys_t *keys);

/* A provider's struct of `size` bytes in the configuration's arena, zeroed after its start; or NULL. */
void *dyna_provider_new(const dyna_config_t *config, size_t size, dyna_fetch_step_t start, const char *name);

/* The first provider that applies. A source that is set up wrongly gives one that fails and says why. */
dyna_code_t dyna_provider_choose(const dyna_config_t *config, const dyna_client_opts_t *opts,
                                 dyna_provider_t **provider);

/* Each of these leaves `*provider` NULL if its source is not set up, and fails if it is set up wrongly. */
dyna_code_t dyna_provider_fixed(const dyna_config_t *config, const char *name, const dyna_access_keys_t *keys,
                                dyna_provider_t **provider);
dyna_code_t dyna_provider_environment(const dyna_config_t *config, dyna_provider_t **provider);
dyna_code_t dyna_provider_container(const dyna_config_t *config, dyna_provider_t **provider);
dyna_code_t dyna_provider_imds(const dyna_config_t *config, dyna_provider_t **provider);

/* These read that profile. The first reads the environment if `profile` is NULL. */
dyna_code_t dyna_provider_web_identity(const dyna_config_t *config, const char *profile,
                                       dyna_provider_t **provider);
dyna_code_t dyna_provider_profile_keys(const dyna_config_t *config, const char *profile,
                                       dyna_provider_t **provider);
dyna_code_t dyna_provider_sso(const dyna_config_t *config, const char *profile, dyna_provider_t **provider);
dyna_code_t dyna_provider_login(const dyna_config_t *config, const char *profile, dyna_provider_t **provider);
dyna_code_t dyna_provider_process(const dyna_config_t *config, const char *profile,
                                  dyna_provider_t **provider);
/* The profile's role, to follow the provider that gives its source. */
dyna_code_t dyna_provider_assume_role(const dyna_config_t *config, const char *profile,
                                      dyna_provider_t **provider);

static inline const char *dyna_profile_key(const dyna_config_t *config, const char *profile,
                                           const char *key) {
    return dyna_profiles_get(&config->profiles, DYNA_SECTION_PROFILE, profile, key);
}

/* Such as `SSO in profile "work"`, for dyna_provider_new. NULL if memory ran out. */
static inline const char *dyna_provider_name(const dyna_config_t *config, const char *source,
                                             const char *profile) {
    return dyna_arena_printf(config->arena, "%s in profile \"%s\"", source, profile).ptr;
}

/* Gives the running provider `size` zeroed bytes as `fetch->state`. */
static inline dyna_code_t dyna_fetch_new_state(dyna_fetch_t *fetch, size_t size) {
    fetch->state = dyna_arena_alloc(fetch->arena, 1, size);
    return fetch->state ? DYNA_OK : DYNA_E_NO_MEMORY;
}
