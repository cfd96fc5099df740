/* Waiting for a lock: reading its item until it is free or its holder has stopped renewing, and then taking
 * it. A contender is idle, has a request under way, or waits for its alarm. For the loop's thread. */
#pragma once

#include "loop/ops/lease/lease.h"

typedef struct dyna_contender dyna_contender_t;
struct dyna_contender {
    /* The host sets these, and passes its lease's `on_take` on to dyna_contender_on_take. */
    dyna_lease_t *lease;
    unsigned polls_a_lease; /* how often it reads the item during one lease of the holder's */
    /* Without an error, the lease is held, or it is idle because the time is up. */
    void (*on_done)(dyna_contender_t *contender, const dyna_error_t *error);

    uint64_t give_up_at;           /* on the loop's clock */
    struct dyna_known_lock *known; /* set while it contends */
    dyna_link_t link;              /* among the contenders of `known` */
    dyna_alarm_t alarm;
    unsigned tries_past_limit;
    bool is_last_try;
    bool released_meanwhile; /* by this client, so the reply under way may be out of date */
};

/* Checks what the user gave to a lock or an election, and keeps it in the task's arena. */
dyna_code_t dyna_lock_spec_prepare(dyna_lease_spec_t *spec, dyna_str_t name, dyna_task_t *task);

/* The spec for the members of DYNA_LEASE_OPTS in `opts`. */
#define DYNA_LEASE_SPEC(lock_table, opts)                                                                    \
    ((dyna_lease_spec_t){.table = dyna_table_untyped(lock_table),                                            \
                         .holder = dyna_s((opts)->holder),                                                   \
                         .ttl_attribute = dyna_s((opts)->ttl_attribute),                                     \
                         .lease_ms = (opts)->lease_ms,                                                       \
                         .retention_s = (opts)->retention_s})

/* Contends for at most `wait_ms`, or UINT64_MAX for no limit. After an error `on_done` is not called. */
dyna_code_t dyna_contender_start(dyna_contender_t *contender, uint64_t wait_ms);
void dyna_contender_on_take(dyna_contender_t *contender, const dyna_error_t *error,
                            const dyna_lease_item_t *item);
/* Ends the wait: now, or after the request under way, which may still get the lock. */
void dyna_contender_give_up(dyna_contender_t *contender);
/* Stops waiting, without `on_done`. Does nothing to one that is idle. Call it before closing the lease. */
void dyna_contender_stop(dyna_contender_t *contender);

/* This client has released the lease: wakes its own contenders for that lock. */
void dyna_contenders_wake(dyna_lease_t *lease);

/* Frees what a client remembers about locks. NULL is ignored. */
struct dyna_known_locks;
void dyna_known_locks_free(struct dyna_known_locks *locks);
