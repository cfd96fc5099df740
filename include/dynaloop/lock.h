/* Locks and leader election between processes, with DynamoDB as the only coordinator.
 *
 * A lock is one item in any table with string keys. Whoever has it holds a lease: the right to the lock for a
 * limited time, which the library renews until it is released or lost. The rules of call.h apply to the
 * verbs, and all callbacks run on the client's loop. */
#pragma once

#include <dynaloop/transaction.h>

DYNA_BEGIN_DECLS

/* The library owns a lease. Each function that hands one out says how long the pointer is valid. */
typedef struct dyna_lease dyna_lease_t;

/* Why a lease ended. Each is final. */
typedef enum {
    DYNA_LEASE_HELD = 0,        /* it has not */
    DYNA_LEASE_RELEASED,        /* by its holder, or by dyna_client_drain */
    DYNA_LEASE_TAKEN_OVER,      /* the item has another owner, or none */
    DYNA_LEASE_DELETED,         /* the item is gone */
    DYNA_LEASE_TABLE_NOT_FOUND, /* the table is gone */
    DYNA_LEASE_EXPIRED,         /* no renewal succeeded in time */
    DYNA_LEASE_CLOSED           /* by dyna_client_close, which sends nothing: others wait for a lease */
} dyna_lease_end_t;

/* The members that locks and elections share. Zero is the default of each, and strings are copied. */
#define DYNA_LEASE_OPTS                                                                                      \
    dyna_call_opts_t call;                                                                                   \
    uint32_t lease_ms;         /* 1,000 to 86,400,000; default 10,000 */                                     \
    const char *holder;        /* a label of 1 to 256 characters, stored for people to read */               \
    const char *ttl_attribute; /* each write sets it to `retention_s` from now, in seconds since 1970 */     \
    uint32_t retention_s;      /* default 30 days */                                                         \
    void *hook_ctx             /* for the callbacks in the options; default: the verb's `ctx` */

/* ---- Locks ---- */

typedef struct {
    DYNA_LEASE_OPTS; /* `call` covers the acquire alone, not the time that the lock is held */
    /* How long to wait for a lock that another holds. It is tried once more at the limit, and no request is
     * cut short for it. Default: dyna_lock_acquire waits without a limit, and dyna_lock_try not at all. */
    uint32_t wait_ms;
    /* Called once when the lease ends, however that happens, a release included. */
    void (*on_lost)(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx);
} dyna_lock_opts_t;

/* `lease` is NULL after an error, and if dyna_lock_try did not get the lock. Otherwise release it, even after
 * it is lost. The pointer is valid until you do so or the client closes, and in any case for as long as this
 * result is kept, by its future or by dyna_retain. A lease that took too long to arrive has already ended. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    dyna_lease_t *lease;
} dyna_lock_result_t;

typedef void (*dyna_lock_cb)(const dyna_lock_result_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_lock, dyna_lock_result_t)

/* Waits for the lock `name`, which is any text but the empty one. After `wait_ms` it ends with
 * DYNA_E_TIMEOUT. `opts` may be NULL, but `callback` may not. If the future is freed before it is ready, the
 * lock is released as soon as it is had; freeing it later releases nothing. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_lock_acquire(dyna_table_t table, dyna_str_t name,
                                                     const dyna_lock_opts_t *opts, dyna_lock_cb callback,
                                                     void *ctx);
DYNA_API DYNA_MUST_USE dyna_lock_future_t dyna_lock_acquire_future(dyna_table_t table, dyna_str_t name,
                                                                   const dyna_lock_opts_t *opts);

/* The same, but a lock that is not had within `wait_ms` gives no lease and no error. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_lock_try(dyna_table_t table, dyna_str_t name,
                                                 const dyna_lock_opts_t *opts, dyna_lock_cb callback,
                                                 void *ctx);
DYNA_API DYNA_MUST_USE dyna_lock_future_t dyna_lock_try_future(dyna_table_t table, dyna_str_t name,
                                                               const dyna_lock_opts_t *opts);

/* ---- A lease ---- */

/* Whether nobody else can have the lock at this moment. It reads a clock that counts suspension, so it is
 * right even if the loop has stood still. Once false it stays false, and it is false for NULL. Any thread. */
DYNA_API bool dyna_lease_held(const dyna_lease_t *lease);

/* DYNA_LEASE_HELD while dyna_lease_held is true, and afterwards the reason. Any thread. */
DYNA_API dyna_lease_end_t dyna_lease_ended(const dyna_lease_t *lease);

/* The fencing token: a number that is higher with each acquire of the lock; 0 for NULL. Any thread. */
DYNA_API int64_t dyna_lease_fence(const dyna_lease_t *lease);

/* Such as "taken_over". Static; any thread. */
DYNA_API const char *dyna_lease_end_name(dyna_lease_end_t reason);

/* Adds a step that lets the transaction apply only while the lock's item still names this lease. Otherwise
 * the step's reason is DYNA_REASON_CONDITION_FAILED. The transaction must be of the lease's client. */
DYNA_API dyna_step_t dyna_tx_lease_held(dyna_tx_t *tx, const dyna_lease_t *lease);

typedef void (*dyna_lease_cb)(const dyna_status_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_lease, dyna_status_t)

/* Ends the lease at once, frees the lock if it is still this lease's, and then calls back; `callback` may be
 * NULL. A failed request is only logged, since the lease runs out anyway. An error here means only that there
 * will be no callback. Releasing again, while the pointer is valid, or releasing NULL does no harm. */
DYNA_API dyna_code_t dyna_lease_release(dyna_lease_t *lease, dyna_lease_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_lease_future_t dyna_lease_release_future(dyna_lease_t *lease);

/* Renews the lease now, with one request, as before a step that needs most of a lease. If the lease has
 * ended, the error is DYNA_E_CONDITION_FAILED. Any other error leaves the lease as it was. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_lease_renew(dyna_lease_t *lease, dyna_lease_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_lease_future_t dyna_lease_renew_future(dyna_lease_t *lease);

/* ---- Leader election ---- */

typedef struct {
    DYNA_LEASE_OPTS; /* `call` covers the whole election */
    /* A term begins: this process leads. The lease is valid until the term's work has stopped. Required. */
    void (*on_elected)(dyna_lease_t *lease, void *ctx);
    /* Called once for each term, when its work must stop. DYNA_CONTINUE says that it has. DYNA_PAUSE says
     * that it will have when you call dyna_resume on `call.op`; until then the lock is not released, nor
     * contended for again. DYNA_STOP is DYNA_CONTINUE, but also ends the election. May be NULL. */
    dyna_flow_t (*on_deposed)(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx);
} dyna_elect_opts_t;

/* Contends for the lock `name`, and again after each term that is lost. It calls back once, after the last
 * term and its release: with DYNA_E_CANCELLED after dyna_cancel, DYNA_E_CLOSED after a drain or close, the
 * outcome given to dyna_resign, or an error that trying again would not mend. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_elect(dyna_table_t table, dyna_str_t name,
                                              const dyna_elect_opts_t *opts, dyna_lease_cb callback,
                                              void *ctx);
DYNA_API DYNA_MUST_USE dyna_lease_future_t dyna_elect_future(dyna_table_t table, dyna_str_t name,
                                                             const dyna_elect_opts_t *opts);

/* The leader's work has ended by itself: releases the term's lease, and ends the election with a copy of
 * `outcome` (NULL: success). dyna_lease_release does the same with success. The thread rule of the verbs
 * applies. */
DYNA_API void dyna_resign(dyna_lease_t *lease, const dyna_error_t *outcome);

DYNA_END_DECLS
