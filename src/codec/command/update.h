/* The UpdateExpression: the caller's actions (update.c), and what a typed update derives from them
 * (update_derived.c). */
#pragma once

#include "codec/command/write.h"

/* Writes the whole member, and notes in `plan` whether it can be repeated. Terms that the item must meet for
 * the update to be right go to `extra_guards`, each after " AND ". */
void dyna_update_write(dyna_expr_t *expr, const dyna_write_t *write, dyna_arena_t *arena,
                       dyna_write_plan_t *plan, dyna_buf_t *extra_guards);

/* Whether the entity has a discriminator that is not one of the table's key attributes. */
bool dyna_entity_has_own_discriminator(const dyna_entity_t *entity);

/* ---- Only for those two files ---- */

typedef enum {
    DYNA_CLAUSE_SET,
    DYNA_CLAUSE_REMOVE,
    DYNA_CLAUSE_ADD,
    DYNA_CLAUSE_DELETE,
    DYNA_CLAUSES
} dyna_update_clause_t;

/* What the actions do to an attribute. */
typedef enum { DYNA_UNTOUCHED = 0, DYNA_CHANGED_INSIDE, DYNA_GIVEN, DYNA_TAKEN_FROM } dyna_touch_t;

/* The new value of an index input. */
typedef struct {
    const dyna_field_t *field;
    const void *value; /* NULL: removed */
} dyna_new_input_t;

typedef struct {
    dyna_expr_t *expr;
    const dyna_write_t *write;
    const dyna_entity_t *entity; /* NULL on a model-free table */
    dyna_write_plan_t *plan;
    dyna_arena_t *arena;
    dyna_buf_t clauses[DYNA_CLAUSES];
    dyna_buf_t *extra_guards;
    dyna_buf_t new_inputs;
    dyna_intern_t touched; /* paths, tagged with a dyna_touch_t */
} dyna_update_t;

static inline bool dyna_update_ok(const dyna_update_t *update) { return update->expr->code == DYNA_OK; }

#define DYNA_UPDATE_REFUSE(update, ...)                                                                      \
    (void)(dyna_update_ok(update) &&                                                                         \
           dyna_expr_ok((update)->expr, dyna_fail(DYNA_E_INVALID_ARGUMENT, __VA_ARGS__)))

/* What the actions so far do to a top-level attribute. */
dyna_touch_t dyna_update_touch_of(dyna_update_t *update, dyna_str_t attribute);

/* Begins an action of the library's own on a top-level attribute, up to the " = " of a SET; or returns false
 * if there is an action on it already. */
bool dyna_update_begin(dyna_update_t *update, dyna_update_clause_t verb, dyna_str_t attribute);

/* The same for a default. It writes `attribute = if_not_exists(attribute, `, and the caller the rest. */
bool dyna_update_begin_default(dyna_update_t *update, dyna_str_t attribute);

/* What a read gives for a field without its attribute, in the arena. NULL if it has no default, or after a
 * failure. */
const void *dyna_update_default_of(dyna_update_t *update, const dyna_field_t *field);

/* For an action that uses if_not_exists on a top-level field: adds the guards of null_resend.h. */
void dyna_update_guard_missing(dyna_update_t *update, const dyna_field_t *field);

/* Refuses an action that would break a key or the version, and notes a new index input. `field` is that of
 * the path's first step, or NULL. `value` is the typed value of a SET; `removes` says that it is none. */
void dyna_update_check_action(dyna_update_t *update, const dyna_resolved_path_t *path,
                              const dyna_field_t *field, const void *value, bool removes);

/* Adds index keys, key inputs, the discriminator and the version, after the caller's actions. */
void dyna_update_add_derived(dyna_update_t *update);
