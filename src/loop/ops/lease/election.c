/* dyna_elect: one term after another, each under a lease of its own.
 *
 * Its states:
 *   contending  It waits for the lock, or for the time to try again after a failure.
 *   leading     `on_elected` has been called.
 *   deposed     `on_deposed` has paused the election until the term's work has stopped.
 *   releasing   The lease is being released. Then it contends again, unless it is `ending`. */
#include "loop/ops/lease/contender.h"
#include "loop/telemetry.h"

enum {
    POLLS_A_LEASE = 10, /* more than a lock's, since nobody leads until a candidate has seen the release */
    MAX_STOP_WAIT_MS = 1000
};

typedef enum { CONTENDING, LEADING, DEPOSED, RELEASING } election_state_t;

typedef struct {
    dyna_task_t task;
    dyna_elect_opts_t opts; /* only its callbacks and their context are used */
    dyna_lease_spec_t spec;
    dyna_contender_t contender;
    election_state_t state;
    bool ending;
    dyna_fault_t outcome; /* its code is DYNA_OK for success */
} election_t;

DYNA_DEFINE_SINK(election_sink, dyna_status_t)

/* The first cause of the end is the one reported. `why` is NULL for success. */
static void end_later(election_t *election, const dyna_error_t *why) {
    if (!election->ending && why) dyna_fault_copy(&election->outcome, why);
    election->ending = true;
}

static void end_now(election_t *election) {
    dyna_task_end(&election->task, election->outcome.error.code ? &election->outcome.error : NULL);
}

static void note_resignation(election_t *election) {
    const dyna_lease_t *lease = election->contender.lease;
    if (lease->release_wanted)
        end_later(election, lease->outcome->error.code ? &lease->outcome->error : NULL);
}

static void release(election_t *election) {
    election->state = RELEASING;
    dyna_lease_give_up(election->contender.lease);
}

static dyna_flow_t report_deposed(election_t *election, dyna_lease_end_t reason) {
    assert(election->state == LEADING);
    dyna_lease_t *lease = election->contender.lease;
    dyna_lease_end_t ended = dyna_lease_ended(lease);
    election->state = DEPOSED;
    if (!election->opts.on_deposed) return DYNA_CONTINUE;
    dyna_callback_enter();
    dyna_flow_t flow = election->opts.on_deposed(lease, ended ? ended : reason, election->opts.hook_ctx);
    dyna_callback_leave();
    return flow;
}

/* A lease that is still held goes on being renewed while the work stops. */
static void depose(election_t *election) {
    dyna_flow_t flow = report_deposed(election, DYNA_LEASE_RELEASED);
    note_resignation(election);
    if (flow == DYNA_STOP) end_later(election, NULL);
    if (flow == DYNA_PAUSE)
        election->task.paused = true;
    else
        release(election);
}

static void contend(dyna_task_t *task) {
    if (dyna_contender_start(&((election_t *)task)->contender, UINT64_MAX) != DYNA_OK)
        dyna_task_end(task, dyna_last_error());
}

static void on_contended(dyna_contender_t *contender, const dyna_error_t *error) {
    election_t *election = DYNA_CONTAINER(contender, election_t, contender);
    if (contender->lease->state == DYNA_LEASE_STATE_HELD) {
        if (election->ending || !dyna_lease_held(contender->lease)) {
            release(election);
            return;
        }
        election->state = LEADING;
        dyna_callback_enter();
        election->opts.on_elected(contender->lease, election->opts.hook_ctx);
        dyna_callback_leave();
    } else if (election->ending || !error) {
        end_now(election);
    } else if (error->transient || error->code == DYNA_E_CREDENTIALS) {
        dyna_log(election->task.client, DYNA_LOG_WARNING, "election.held_up",
                 "an election is held up and goes on trying: %s", error->message);
        dyna_task_wait(&election->task, election->spec.lease_ms / 3, contend);
    } else {
        dyna_task_end(&election->task, error);
    }
}

static void on_take(dyna_lease_t *lease, const dyna_error_t *error, const dyna_lease_item_t *item) {
    dyna_contender_on_take(&((election_t *)lease->host)->contender, error, item);
}

static void on_lost(dyna_lease_t *lease) {
    election_t *election = lease->host;
    if (election->state == LEADING) depose(election);
}

static void start(dyna_task_t *task);

static void on_released(dyna_lease_t *lease) {
    election_t *election = lease->host;
    dyna_contenders_wake(lease);
    note_resignation(election);
    if (election->ending)
        end_now(election);
    else
        start(&election->task);
}

static void start(dyna_task_t *task) {
    static const dyna_lease_events_t events = {on_take, on_lost, on_released};
    election_t *election = (election_t *)task;
    dyna_lease_close(election->contender.lease);
    dyna_lease_t *lease = dyna_lease_new(task, &election->spec, &events, election);
    election->contender =
        (dyna_contender_t){.lease = lease, .polls_a_lease = POLLS_A_LEASE, .on_done = on_contended};
    election->state = CONTENDING;
    if (lease) lease->outcome = dyna_arena_alloc(lease->arena, 1, sizeof *lease->outcome);
    if (lease && lease->outcome)
        contend(task);
    else
        dyna_task_end(task, dyna_last_error());
}

/* The user has resumed the election, or has resigned. */
static void resume(dyna_task_t *task) {
    election_t *election = (election_t *)task;
    note_resignation(election);
    if (election->state == LEADING && election->ending)
        depose(election);
    else if (election->state == DEPOSED && !task->paused)
        release(election);
}

static void stop_contending(dyna_task_t *task) {
    if (((election_t *)task)->state == CONTENDING) end_now((election_t *)task);
}

static void stop(dyna_task_t *task, const dyna_error_t *why) {
    election_t *election = (election_t *)task;
    note_resignation(election);
    end_later(election, why);
    if (election->state == LEADING) {
        depose(election);
    } else if (election->state == CONTENDING) {
        /* A write under way may win, and is then released. In an outage that is not worth a long wait. */
        dyna_task_wait(task, MAX_STOP_WAIT_MS, stop_contending);
        dyna_contender_give_up(&election->contender);
    }
}

static void abort_election(dyna_task_t *task, const dyna_error_t *why) {
    election_t *election = (election_t *)task;
    if (election->state == LEADING) {
        dyna_lease_mark_ended(election->contender.lease, DYNA_LEASE_CLOSED);
        report_deposed(election, DYNA_LEASE_CLOSED);
    }
    dyna_task_end(task, why);
}

static void dispose(dyna_task_t *task) {
    dyna_contender_stop(&((election_t *)task)->contender);
    dyna_lease_close(((election_t *)task)->contender.lease);
}

static const dyna_task_type_t election_type = {.size = sizeof(election_t),
                                               .result_size = sizeof(dyna_status_t),
                                               .writes_for_itself = true,
                                               .start = start,
                                               .stop = stop,
                                               .abort = abort_election,
                                               .resume = resume,
                                               .dispose = dispose};

static dyna_code_t elect(dyna_table_t table, dyna_str_t name, const dyna_elect_opts_t *opts, dyna_sink_t sink,
                         void *ctx) {
    if (!opts || !opts->on_elected)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "an election needs `on_elected`");
    election_t *election = dyna_task_new(table.client, &election_type, &opts->call, sink);
    if (!election) return dyna_last_error()->code;
    election->opts = *opts;
    if (!opts->hook_ctx) election->opts.hook_ctx = ctx;
    election->spec = DYNA_LEASE_SPEC(table, opts);
    return dyna_task_start(&election->task, dyna_lock_spec_prepare(&election->spec, name, &election->task));
}

dyna_code_t dyna_elect(dyna_table_t table, dyna_str_t name, const dyna_elect_opts_t *opts,
                       dyna_lease_cb callback, void *ctx) {
    return elect(table, name, opts, election_sink(callback, ctx), ctx);
}

dyna_lease_future_t dyna_elect_future(dyna_table_t table, dyna_str_t name, const dyna_elect_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(table.client);
    return (dyna_lease_future_t){
        dyna_future_started(future, elect(table, name, opts, dyna_future_sink(future), NULL))};
}
