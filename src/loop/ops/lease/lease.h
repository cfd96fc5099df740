/* The one lease mechanism under locks, elections and stream groups. A lease is not a task: it sends its
 * requests on behalf of a host task, and tells that through events. take.c gets the item, hold.c keeps and
 * frees it, and verbs.c has what users call.
 *
 * The states of a lease:
 *   idle       It does not have the item. The host may read the item or try to take it, any number of times.
 *   taking     A read or a take is under way. It ends in `on_take`, with the lease idle again or held.
 *   held       It renews itself.
 *   checking   A renewal was refused without the item, and a read finds out why. It no longer counts as held.
 *   lost       `on_lost` has been called.
 *   releasing  The host has given it up, and the write that frees the item is under way.
 *   released   `on_released` has been called, or the host has closed the lease.
 *
 * An event is the last thing that a step does, so the host may close the lease in it. The functions here are
 * for the loop's thread. */
#pragma once

#include "codec/lease/item.h"
#include "loop/ops/failed_item.h"

typedef enum {
    DYNA_LEASE_STATE_IDLE = 0,
    DYNA_LEASE_STATE_TAKING,
    DYNA_LEASE_STATE_HELD,
    DYNA_LEASE_STATE_CHECKING,
    DYNA_LEASE_STATE_LOST,
    DYNA_LEASE_STATE_RELEASING,
    DYNA_LEASE_STATE_RELEASED
} dyna_lease_state_t;

typedef struct {
    /* Either `error` or `item` is set. If the lease is now held, `item` has the checkpoint that it found. */
    void (*on_take)(dyna_lease_t *lease, const dyna_error_t *error, const dyna_lease_item_t *item);
    void (*on_lost)(dyna_lease_t *lease);
    void (*on_released)(dyna_lease_t *lease);
} dyna_lease_events_t;

struct dyna_lease {
    /* Fixed before the user sees it. */
    dyna_arena_t *arena; /* holds this struct; the host has a reference, and so may results and pages */
    dyna_lease_spec_t spec;
    dyna_lease_id_t owner;
    int64_t fence;
    dyna_op_t host_op;
    int64_t (*test_clock)(void *ctx); /* the client's, which the lease can outlive */
    void *test_clock_ctx;

    /* Any thread. */
    _Atomic uint64_t held_until_ms; /* on dyna_lease_now; only the loop writes it */
    _Atomic(dyna_lease_end_t) end;  /* once it is set, the lease is never held again */
    atomic_flag resigned;           /* taken by the thread that writes `outcome` */
    dyna_fault_t *outcome;          /* an election's; read once `release_wanted` is set */
    atomic_bool release_wanted;     /* by the user, who also wakes the host */

    /* The loop's. */
    dyna_lease_state_t state;
    const dyna_lease_events_t *events;
    void *host;
    dyna_request_t request;
    dyna_alarm_t alarm;
    dyna_lease_id_t stale_rvn;
    dyna_str_t checkpoint; /* a group's text, which each write stores */
    uint64_t sent_ms;      /* when the last write was sent */
    uint64_t unsettled_ms; /* when a take was sent that has or may have won, if `unsettled` */
    bool unsettled;
    dyna_failed_item_t failed_item; /* whether its writes ask for the old item */
    bool renew_again;               /* as soon as the renewal under way has ended */
    unsigned failures, conflicts;   /* in a row */
    uint64_t writes;                /* sent so far */
    dyna_link_t waiters;            /* the tasks of dyna_lease_renew and dyna_lease_release */
};

/* An idle lease with a new owner id and a copy of `spec`, or NULL with the last error set. */
dyna_lease_t *dyna_lease_new(dyna_task_t *task, const dyna_lease_spec_t *spec,
                             const dyna_lease_events_t *events, void *host);

/* Stops the lease in any state, without an event or a request, and drops the host's reference. NULL is
 * ignored. */
void dyna_lease_close(dyna_lease_t *lease);

/* Reads the item, or tries to take it if it is free or still has `stale_rvn`. After an error no event
 * follows. */
dyna_code_t dyna_lease_read(dyna_lease_t *lease);
dyna_code_t dyna_lease_take(dyna_lease_t *lease, const dyna_lease_id_t *stale_rvn);

/* Has a held lease renewed soon, with a request that is sent after this call. */
void dyna_lease_renew_soon(dyna_lease_t *lease);

/* Ends a held or lost lease, and frees the item if it may still be ours. `on_released` follows later. */
void dyna_lease_give_up(dyna_lease_t *lease);

/* Makes dyna_lease_held false, and records `reason` unless there already is one. Any thread. */
void dyna_lease_mark_ended(dyna_lease_t *lease, dyna_lease_end_t reason);

/* The client's dyna_client_uptime_ms. Any thread. */
uint64_t dyna_lease_now(const dyna_lease_t *lease);

/* ---- Between the files of the mechanism ---- */

typedef void (*dyna_lease_reply_cb)(dyna_request_t *request, const dyna_reply_t *reply);

static inline dyna_lease_t *dyna_lease_of(dyna_request_t *request) {
    return DYNA_CONTAINER(request, dyna_lease_t, request);
}

/* Each drops the request under way, if there is one, and sends another. */
dyna_code_t dyna_lease_send_read(dyna_lease_t *lease, dyna_lease_reply_cb on_reply);
dyna_code_t dyna_lease_send_write(dyna_lease_t *lease, dyna_lease_write_kind_t kind,
                                  dyna_lease_reply_cb on_reply);

/* The item is ours, by a write that was sent at `sent_ms`. */
void dyna_lease_begin_holding(dyna_lease_t *lease, int64_t fence, uint64_t sent_ms);

/* Has the waiters look at the lease again. `renewal` is how the last write ended, NULL being success, if
 * `renewal_ended`. */
void dyna_lease_tell_waiters(dyna_lease_t *lease, bool renewal_ended, const dyna_error_t *renewal);
