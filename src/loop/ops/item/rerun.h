/* Waiting and running again after a conflict, for dyna_retry_on_conflict and modify. */
#pragma once

#include "loop/task.h"

#include <dynaloop/conflict.h>

/* What both kinds of options begin with. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_RERUN_OPTS;
} dyna_rerun_opts_t;

typedef struct {
    dyna_rerun_opts_t opts;
    void *ctx;     /* for the hook */
    unsigned runs; /* begun so far; the state machine counts them */
    unsigned waits;
} dyna_rerun_t;

/* Copies `opts`, which may be NULL, and fills in the defaults. Refuses a retry inside another that does not
 * state its `max_runs`. */
DYNA_MUST_USE dyna_code_t dyna_rerun_init(dyna_rerun_t *rerun, const void *opts, uint32_t default_runs,
                                          void *ctx);

/* Whether there is to be another run. If not, the task has ended: with `conflict` after the last run, or with
 * the hook's error. */
bool dyna_rerun_allowed(dyna_rerun_t *rerun, dyna_task_t *task, const dyna_error_t *conflict);

/* Calls `again` after a backoff. */
void dyna_rerun_wait(dyna_rerun_t *rerun, dyna_task_t *task, void (*again)(dyna_task_t *task));
