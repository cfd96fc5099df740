/* The state of a call that brings a table to its spec: provision_verbs.c fills it, and provision.c runs it.
 */
#pragma once

#include "codec/admin/admin.h"
#include "loop/ops/command.h"

typedef enum {
    DYNA_GOAL_CREATE_TABLE,
    DYNA_GOAL_ADD_INDEXES,
    DYNA_GOAL_AWAIT_ACTIVE,
    DYNA_GOAL_AWAIT_DELETED
} dyna_provision_goal_t;
typedef enum {
    DYNA_PROVISION_DESCRIBE,
    DYNA_PROVISION_CREATE,
    DYNA_PROVISION_WAIT,
    DYNA_PROVISION_ADD_INDEX,
    DYNA_PROVISION_READ_TTL,
    DYNA_PROVISION_ENABLE_TTL,
    DYNA_PROVISION_READ_RECOVERY,
    DYNA_PROVISION_ENABLE_RECOVERY
} dyna_provision_step_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request, create;
    dyna_table_result_t *result;

    dyna_provision_goal_t goal;
    const char *name;
    dyna_table_spec_t layout; /* zeroed if there is no spec */
    const char *only_index;
    dyna_stream_view_t stream;
    uint32_t wait_timeout_ms, poll_ms;
    bool if_not_exists, wait, fail_on_drift, enable_ttl_if_found, kms, recovery;
    uint32_t recovery_days;

    dyna_provision_step_t step;
    dyna_arena_t *seen;  /* holds the latest description and its drift; each reply has an arena of its own */
    bool found;          /* a table was found or made, so a "not found" is out of date */
    bool being_deleted;  /* so "in use" is the answer, and no race */
    unsigned retries;    /* of a change that was refused because the service was not ready for it */
    unsigned polls;      /* in this wait */
    unsigned unlisted;   /* polls in a row that lacked an index which should be there */
    const char *pending; /* the index that the wait is for, or NULL */
    const char *asked_for; /* the index that was last added, or tried */
    bool was_busy;         /* in the latest description */
    bool ttl_known, ttl_tried;
    const char *ttl_found;
    bool recovery_known;
    dyna_recovery_result_t recovery_found;
    dyna_alarm_t wait_timeout;
    dyna_fault_t refusal; /* of a change that another process may have made first; its code is 0 for none */
} dyna_provision_t;

extern const dyna_task_type_t dyna_provision_type;

/* Readies the requests of a new task. */
void dyna_provision_init(dyna_provision_t *p);
