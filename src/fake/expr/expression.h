/* A request's expressions: parsed, checked, and applied to items. */
#pragma once

#include "fake/db/value.h"

/* A step into a map, or if `name` is unset into a list. */
typedef struct {
    dyna_str_t name;
    size_t index;
} dyna_db_step_t;

typedef struct {
    const dyna_db_step_t *steps; /* the first is a name */
    size_t count;
} dyna_db_path_t;

typedef enum {
    DYNA_DB_PATH = 0,
    DYNA_DB_VALUE,
    /* Operators. */
    DYNA_DB_EQ,
    DYNA_DB_NE,
    DYNA_DB_LT,
    DYNA_DB_LE,
    DYNA_DB_GT,
    DYNA_DB_GE,
    DYNA_DB_BETWEEN,
    DYNA_DB_IN,
    DYNA_DB_AND,
    DYNA_DB_OR,
    DYNA_DB_NOT,
    DYNA_DB_PLUS,
    DYNA_DB_MINUS,
    /* Functions of conditions. */
    DYNA_DB_EXISTS,
    DYNA_DB_NOT_EXISTS,
    DYNA_DB_HAS_TYPE,
    DYNA_DB_BEGINS_WITH,
    DYNA_DB_CONTAINS,
    DYNA_DB_SIZE,
    /* Functions of updates. */
    DYNA_DB_IF_NOT_EXISTS,
    DYNA_DB_LIST_APPEND,
    DYNA_DB_UNKNOWN_FUNCTION,
    /* Only in legacy conditions. Unlike NOT contains(), it is false of a missing attribute. */
    DYNA_DB_NOT_CONTAINS
} dyna_db_operator_t;

typedef struct dyna_db_expr {
    dyna_db_operator_t op;
    dyna_db_path_t path;
    const dyna_value_t *value;
    struct dyna_db_expr *first, *last; /* its operands; AND and OR take any number */
    struct dyna_db_expr *next;         /* its sibling among its parent's */
    size_t count;
    bool parenthesized;
} dyna_db_expr_t;

typedef enum { DYNA_DB_SET = 0, DYNA_DB_REMOVE, DYNA_DB_ADD, DYNA_DB_DELETE } dyna_db_verb_t;

/* A path of a projection, or an action of an update. */
typedef struct {
    dyna_db_path_t path;
    size_t position; /* in the expression */
    dyna_db_verb_t verb;
    const dyna_db_expr_t *operand;
    bool legacy;       /* from AttributeUpdates, which words a mismatch of types otherwise */
    dyna_str_t column; /* in a SELECT: the top-level name under which the value is returned */
} dyna_db_target_t;

/* Sorted by path, and none overlap. The columns of a SELECT are sorted by name instead, and may. */
typedef struct {
    const dyna_db_target_t *items;
    size_t count;
} dyna_db_targets_t;

/* What a request lacks is zeroed. */
typedef struct {
    dyna_db_targets_t update, projection;
    const dyna_db_expr_t *condition, *key_condition, *filter;
    size_t value_bytes; /* the size of ExpressionAttributeValues */
} dyna_db_expressions_t;

/* Refuses expressions beside legacy parameters, and placeholders without an expression. `takers` names the
 * expressions that could use values. */
dyna_code_t dyna_db_check_placeholders(dyna_db_job_t *job, dyna_node_t request, const char *takers);

/* Parses every expression or legacy parameter of a request, or of one of its parts, into the job's arena. */
dyna_code_t dyna_db_read_expressions(dyna_db_job_t *job, dyna_node_t request,
                                     dyna_db_expressions_t *expressions);

/* How an expression spells it. */
const char *dyna_db_operator_name(dyna_db_operator_t op);

/* The value at a path, or NULL. */
const dyna_value_t *dyna_db_resolve(const dyna_item_t *item, dyna_db_path_t path);

/* Whether a condition holds. No condition does. */
bool dyna_db_holds(const dyna_db_expr_t *condition, const dyna_item_t *item);

/* The first path of an expression that `wanted` accepts, or NULL. */
const dyna_db_path_t *dyna_db_find_path(const dyna_db_expr_t *expr,
                                        bool (*wanted)(const dyna_db_path_t *path, const void *ctx),
                                        const void *ctx);

/* The results share the item's memory and the arena's. Without paths a projection keeps all. */
dyna_code_t dyna_db_project(dyna_db_job_t *job, dyna_db_targets_t paths, const dyna_item_t *item,
                            dyna_item_t *result);
dyna_code_t dyna_db_update(dyna_db_job_t *job, dyna_db_targets_t actions, const dyna_item_t *item,
                           dyna_item_t *result);

/* Orders two steps: names before indexes. */
int dyna_db_compare_steps(dyna_db_step_t a, dyna_db_step_t b);

/* Takes from the front of `targets` those that share their step at `depth`. */
dyna_db_targets_t dyna_db_take_group(dyna_db_targets_t *targets, size_t depth);

/* A node without operands, and one that stands for a value. NULL if memory ran out. */
dyna_db_expr_t *dyna_db_expr(dyna_db_job_t *job, dyna_db_operator_t op);
dyna_db_expr_t *dyna_db_value_expr(dyna_db_job_t *job, dyna_value_t value);
void dyna_db_add_operand(dyna_db_expr_t *expr, dyna_db_expr_t *operand);

void dyna_db_sort_targets(dyna_db_target_t *targets, size_t count);
bool dyna_db_same_path(dyna_db_path_t a, dyna_db_path_t b);

/* Whether a key condition may use it. */
static inline bool dyna_db_is_key_operator(dyna_db_operator_t op) {
    return (op >= DYNA_DB_EQ && op <= DYNA_DB_BETWEEN && op != DYNA_DB_NE) || op == DYNA_DB_BEGINS_WITH;
}
