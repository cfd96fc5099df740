/* The state of a call that brings a table to its spec: provision_verbs.c fills it, and provision.c runs it.
 */
#pragma once

#include "codec/admin/admin.h"
#include "loop/ops/command.h"

typedef enum { CREATE_TABLE, ADD_INDEXES, AWAIT_ACTIVE, AWAIT_DELETED } goal_t;
typedef enum { LOOK, CREATE, WAIT, ADD_INDEX, READ_TTL, ENABLE_TTL } step_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request, create;
    dyna_table_result_t *result;

    goal_t goal;
    const char *name;
    dyna_table_spec_t layout; /* zeroed if there is no spec */
    const char *only_index;
    dyna_stream_view_t stream;
    uint32_t wait_timeout_ms, poll_ms;
    bool if_not_exists, wait, fail_on_drift, enable_ttl_if_found;

    step_t step;
    dyna_arena_t *seen;  /* holds the latest description and its drift; each reply has an arena of its own */
    bool found;          /* a table was found or made, so a look that misses it is a stale one */
    bool being_deleted;  /* so "in use" is the answer, and no race */
    unsigned races;      /* creates that met a table which the next look did not */
    unsigned looks;      /* in this wait */
    unsigned unlisted;   /* looks in a row that lacked an index which should be there */
    const char *pending; /* the index that the wait is for, or NULL */
    const char *asked_for; /* the index that was last added, or tried */
    bool was_busy;         /* at the latest look */
    bool ttl_known, ttl_tried;
    const char *ttl_found;
    dyna_alarm_t patience;
    dyna_fault_t refusal; /* of a change that another process may have made first; its code is 0 for none */
} provision_t;

extern const dyna_task_type_t dyna_provision_type;

/* Readies the requests of a new task. */
void dyna_provision_init(provision_t *p);
