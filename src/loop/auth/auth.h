/* One client's access to credentials, which clients on other loops may share. For the loop's thread. */
#pragma once

#include "core/aws/sigv4.h"
#include "core/list.h"
#include "loop/config.h"

#include <uv.h>

typedef struct dyna_auth dyna_auth_t;

/* Someone waiting for credentials. To stop waiting, dyna_unlink(&waiter->link). */
typedef struct dyna_auth_waiter dyna_auth_waiter_t;
struct dyna_auth_waiter {
    dyna_link_t link;
    void (*on_ready)(dyna_auth_waiter_t *waiter, const dyna_error_t *failure);
};

/* Touches no network. `opts` and `config` outlive it. After a failure it has no handle left on the loop. */
dyna_code_t dyna_auth_new(dyna_auth_t **auth, uv_loop_t *loop, const dyna_client_opts_t *opts,
                          const dyna_config_t *config);

/* Called with no waiter left. Stops any refresh, frees itself and calls `done`, now or later. */
void dyna_auth_close(dyna_auth_t *auth, void (*done)(void *ctx), void *ctx);

/* Gives credentials to sign with, valid until control returns to the loop, or NULL if the caller must wait.
 * Every attempt calls this, so it usually takes no lock and no system call. It starts a refresh ahead of
 * expiry by itself. */
const dyna_identity_t *dyna_auth_current(dyna_auth_t *auth, int64_t now_ms);

/* Calls the waiter once, never from inside this call. Unless it is given a failure, dyna_auth_current has
 * credentials during that call. */
void dyna_auth_wait(dyna_auth_t *auth, dyna_auth_waiter_t *waiter);

/* The service called the identity with this `serial` expired. True if newer ones exist or can be fetched. */
bool dyna_auth_reject(dyna_auth_t *auth, uint64_t serial);

/* Where the credentials come from, such as "the environment". Safe to log. */
const char *dyna_auth_source(const dyna_auth_t *auth);
