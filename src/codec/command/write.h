/* The requests of put, update, delete and check. One encoder serves a single call, a step of a transaction
 * and a write that is sent exactly once. */
#pragma once

#include "codec/command/command.h"
#include "codec/command/guard.h"

#include <dynaloop/transaction.h>

/* What the options of put, update and delete begin with. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_WRITE_OPTS;
} dyna_write_opts_t;

/* A write as its caller gave it, with the options of every kind in one form. */
typedef struct {
    dyna_write_kind_t kind;
    const dyna_table_t *table;
    const void *subject;
    const dyna_write_opts_t *opts;     /* never NULL */
    const dyna_condition_t *condition; /* or NULL */
    dyna_actions_t actions;
    dyna_version_t if_version;
    bool if_exists, if_not_exists, upsert, include_expired;
} dyna_write_t;

/* `opts` is of the type that `kind` names, or NULL. */
dyna_write_t dyna_write_of(dyna_write_kind_t kind, const dyna_table_t *table, const void *subject,
                           const void *opts);

/* Whether encoding it needs the time. */
static inline bool dyna_write_sees_expiry(const dyna_write_t *write) {
    return write->table->entity && write->table->entity->ttl && !write->include_expired;
}

/* What sending an encoded write, and reading its reply, need to know. */
typedef struct {
    dyna_guards_t guards;
    int64_t stored_version;
    size_t subject_at, subject_len; /* where the Item or Key object stands in the body */
    dyna_node_t first_update;       /* for null_resend.h: the update as it was first written */
    unsigned resends;               /* and how often it has been sent again */
    bool repeatable;                /* applying it twice leaves what applying it once does */
    bool changes_nothing;           /* an update whose actions all came to nothing */
} dyna_write_plan_t;

/* "Put", "Update", "Delete" or "ConditionCheck". */
const char *dyna_write_step_name(dyna_write_kind_t kind);

/* The next two functions take a zeroed plan, and use `arena` for scratch memory. */

/* A step of a transaction: {"Put":{...}}. */
dyna_code_t dyna_write_step(dyna_buf_t *body, const dyna_write_t *write, int64_t now_ms, dyna_arena_t *arena,
                            dyna_write_plan_t *plan);

/* The whole body of a single call, and its operation. */
dyna_code_t dyna_write_body(dyna_buf_t *body, const dyna_write_t *write, int64_t now_ms, dyna_arena_t *arena,
                            dyna_write_plan_t *plan, dyna_str_t *operation);

/* The struct that reading a put's Item object back gives, in `arena`. */
dyna_code_t dyna_write_stored_item(const dyna_entity_t *entity, dyna_str_t json, dyna_arena_t *arena,
                                   const void **item);

/* The version after `version`, which is not negative; DYNA_E_RANGE if the entity's field cannot hold it. */
dyna_code_t dyna_version_advance(const dyna_entity_t *entity, int64_t version, int64_t *next);
