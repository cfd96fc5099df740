/* What a write demands of the stored item: writing that as a condition, and telling which demand failed. */
#pragma once

#include "codec/expr/expr.h"

typedef struct {
    const dyna_entity_t *entity; /* dyna_item_entity on a model-free table */
    int64_t version;             /* the one expected, if `checks_version` */
    int64_t now_ms;              /* if `checks_expiry` */
    bool must_exist, must_not_exist;
    bool checks_entity, checks_version;
    bool checks_alien_attributes; /* a put: see dyna_entity_t */
    bool checks_expiry;           /* an expired item counts as absent */
    bool refuses_expired;         /* an upsert, which would keep the attributes of an expired item */
    bool acts_on_item;   /* a delete or check: a condition that fails without an item means "not found" */
    bool has_condition;  /* the caller gave a condition */
    bool checks_layout;  /* an update that needs the item in the schema's present form */
    bool checks_null;    /* an action needs another form if its place holds NULL: see null_resend.h */
    bool checks_sum;     /* an add must leave an integer within its type */
    bool sum_needs_item; /* that add would overflow if it started from the field's default */
    bool written;        /* the request has a condition */
} dyna_guards_t;

/* Whether the caller, or the version, demands anything. */
static inline bool dyna_guards_demand(const dyna_guards_t *guards) {
    return guards->must_exist || guards->must_not_exist || guards->checks_version || guards->has_condition;
}

/* Writes the ConditionExpression, and asks for the item that fails it. `more` holds terms that are written
 * already, each after " AND ", and may be unset. */
void dyna_guards_write(dyna_expr_t *expr, dyna_guards_t *guards, dyna_str_t partition_key,
                       const dyna_condition_t *condition, dyna_str_t more);

/* Whether the item exists as far as this write is concerned: `stored` is not missing, and has not expired. */
bool dyna_guards_item_exists(const dyna_guards_t *guards, dyna_node_t stored);

/* The version that an item stores, or 0. */
int64_t dyna_stored_version(const dyna_entity_t *entity, dyna_node_t stored);

typedef struct {
    dyna_code_t code;
    const char *why;
} dyna_guard_failure_t;

/* Why the condition failed, given the stored item, which is missing if there was none. The item may also come
 * from a later read, and so have changed since. */
dyna_guard_failure_t dyna_guards_explain(const dyna_guards_t *guards, dyna_node_t stored);

/* That item as a struct in `arena`; NULL if it is absent or does not fit. Fails only for lack of memory. */
dyna_code_t dyna_guards_current(const dyna_guards_t *guards, dyna_node_t stored, dyna_arena_t *arena,
                                const void **current);
