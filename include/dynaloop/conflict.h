/* Running a read and a write again when another writer came between them. The rules of call.h apply. */
#pragma once

#include <dynaloop/get.h>

DYNA_BEGIN_DECLS

/* What counts as a conflict, in a single write or in a step of a cancelled transaction. */
enum {
    DYNA_ON_VERSION_CONFLICT = 1 << 0,
    DYNA_ON_TRANSACTION_CONFLICT = 1 << 1,
    DYNA_ON_CONDITION_FAILED = 1 << 2 /* for a compare-and-set on an attribute of your own */
};

/* Called on the loop before each further run, with the run that lost, from 1. An error, such as one from
 * dyna_fail, ends the call in place of the conflict. */
typedef dyna_code_t (*dyna_conflict_hook_cb)(unsigned run, const dyna_error_t *error, void *ctx);

/* When to run again. */
#define DYNA_RERUN_OPTS                                                                                      \
    uint32_t max_runs;                 /* the first included; default 5, or 100 for a modify */              \
    uint32_t base_ms;                  /* the ceiling of the first wait, which doubles; default 10 */        \
    uint32_t max_wait_ms;              /* default 1,000 */                                                   \
    dyna_conflict_hook_cb on_conflict; /* gets the call's `ctx` */                                           \
    dyna_call_opts_t call              /* its timeout covers all runs */

typedef struct {
    DYNA_RERUN_OPTS;
    unsigned on; /* DYNA_ON_*; default: version and transaction conflicts */
} dyna_conflict_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD; /* the last run's error, unchanged */
    unsigned runs;
} dyna_conflict_result_t;

/* One try. It is valid until dyna_run_done. */
typedef struct dyna_run dyna_run_t;

/* Starts a try, on the loop. It must read afresh, and end, now or from a later callback, in dyna_run_done. */
typedef void (*dyna_run_cb)(dyna_run_t *run, void *ctx);
typedef void (*dyna_conflict_cb)(const dyna_conflict_result_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_conflict, dyna_conflict_result_t)

/* Calls `run` until it ends without a conflict, or has run `max_runs` times. A cancel, deadline or close
 * cancels the calls made with dyna_run_call, and waits for a run that is under way to end, so `done` is
 * always the last use of `ctx`, and that run's success stands. `opts` and `done` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_retry_on_conflict(dyna_client_t *client,
                                                          const dyna_conflict_opts_t *opts, dyna_run_cb run,
                                                          dyna_conflict_cb done, void *ctx);
DYNA_API DYNA_MUST_USE dyna_conflict_future_t dyna_retry_on_conflict_future(dyna_client_t *client,
                                                                            const dyna_conflict_opts_t *opts,
                                                                            dyna_run_cb run, void *ctx);

/* Ends a try, exactly once. `error` is NULL on success, and is copied. Same thread rule as the verbs. */
DYNA_API void dyna_run_done(dyna_run_t *run, const dyna_error_t *error);

/* Which try this is, from 1, and the call's `ctx`: so `run` can be the `ctx` of the calls that it makes. */
DYNA_API unsigned dyna_run_number(const dyna_run_t *run);
DYNA_API void *dyna_run_ctx(const dyna_run_t *run);

/* The `.call` for the calls that a try makes on the same client: a cancel or the deadline of the whole then
 * cancels them, and they take its `max_attempts` and `trace`. A modify or another retry that is given this
 * would multiply the runs, and is refused unless it states its `max_runs`. */
DYNA_API dyna_call_opts_t dyna_run_call(const dyna_run_t *run);

/* The options of a typed modify, such as cart_modify. A client's modify calls on one key run one after
 * another. */
typedef struct {
    DYNA_RERUN_OPTS;
    bool create;          /* a missing item starts from its key and its defaults; else DYNA_E_NOT_FOUND */
    bool include_expired; /* an item whose time to live has passed is not absent */
    bool exactly_once, repeatable; /* as for a put */
    dyna_capacity_mode_t capacity;
} dyna_modify_opts_t;

DYNA_END_DECLS

#include <dynaloop/internal/conflict.h>
