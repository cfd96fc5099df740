/* Writing the expressions of one request, or of one transaction step, into its body.
 *
 *     dyna_expr_t expr;
 *     dyna_expr_init(&expr, body);
 *     dyna_expr_begin(&expr, "FilterExpression");
 *     dyna_expr_condition(&expr, filter);           // any number of terms, joined by AND
 *     dyna_expr_is_entity(&expr, &entity, 1);
 *     dyna_expr_end(&expr);                         // with no term, the member is left out
 *     return dyna_expr_finish(&expr);               // the placeholders, and the first failure
 *
 * Every member is written with a comma before it. The first failure is kept, with the last error set, and
 * makes every call but dyna_expr_finish do nothing. A placeholder is declared by its first use, so none is
 * unused. */
#pragma once

#include "codec/expr/path.h"
#include "codec/json/reader.h"

enum { DYNA_RECENT_FIELDS = 8 };

/* The stored values that a read can take for a missing attribute. */
enum { DYNA_MISSING_IF_NULL = 1, DYNA_MISSING_IF_EMPTY = 2 };

/* Their placeholders in the guards of an update, which no other term uses: see command/null_resend.h. */
#define DYNA_NULL_VALUE ":null"
#define DYNA_EMPTY_VALUE ":empty"

typedef struct {
    dyna_buf_t *out; /* between begin and end, write operators and punctuation here */
    dyna_code_t code;
    const char *member;
    size_t opened_at; /* where the text of the current expression starts in `out`; 0 before its first term */
    size_t value_at;
    uint16_t name_count, value_count;
    bool holds_if_absent;     /* whether the terms of dyna_expr_condition hold where there is no item */
    dyna_str_t partition_key; /* set for a write, whose condition may meet no item */
    bool creates;             /* set for an upsert, whose condition sees the defaults if there is no item */
    bool inside_members;      /* the members of a whole value are being compared: see members.c */
    unsigned
        reserved_values; /* which of DYNA_NULL_VALUE and DYNA_EMPTY_VALUE are used: DYNA_MISSING_IF_ bits */
    const dyna_index_def_t *index; /* may be set for a read of an index */
    dyna_intern_t placeholders;
    /* A cache of placeholder numbers, so that a repeated field's name is not escaped and hashed again. */
    const dyna_field_t *recent_fields[DYNA_RECENT_FIELDS];
    uint16_t recent_numbers[DYNA_RECENT_FIELDS];
} dyna_expr_t;

void dyna_expr_init(dyna_expr_t *expr, dyna_buf_t *body);

/* Writes ExpressionAttributeNames and ExpressionAttributeValues, and frees the builder. Always call it. */
DYNA_MUST_USE dyna_code_t dyna_expr_finish(dyna_expr_t *expr);

/* Records `code` as the builder's failure, unless it has one. True if nothing has failed so far. */
static inline bool dyna_expr_ok(dyna_expr_t *expr, dyna_code_t code) {
    if (expr->code == DYNA_OK) expr->code = code;
    return expr->code == DYNA_OK;
}

/* Whether what is read has the attribute that a field used to have. The service rejects a mention of one that
 * the index leaves out. */
bool dyna_expr_sees_former(const dyna_expr_t *expr, dyna_str_t attribute);

/* ---- One expression ---- */

void dyna_expr_begin(dyna_expr_t *expr, const char *member);
/* Refuses an expression of more than 4 KB. */
void dyna_expr_end(dyna_expr_t *expr);

/* Starts a term: opens the member, or else writes `separator`. */
void dyna_expr_next(dyna_expr_t *expr, const char *separator);
static inline void dyna_expr_and(dyna_expr_t *expr) { dyna_expr_next(expr, " AND "); }
static inline void dyna_expr_write(dyna_expr_t *expr, const char *text) { dyna_buf_cstr(expr->out, text); }

/* Whether nothing has failed and the expression still fits, so that a long input is refused early. */
bool dyna_expr_fits(dyna_expr_t *expr);

/* ---- Placeholders: each writes #n0 or :v0 ---- */

void dyna_expr_name(dyna_expr_t *expr, dyna_str_t name);
void dyna_expr_path(dyna_expr_t *expr, const dyna_resolved_path_t *resolved);

/* Writes `function`(#n0). */
void dyna_expr_call(dyna_expr_t *expr, const char *function, dyna_str_t name);

/* Between these two, write one attribute value, such as {"S":"a"}, to the buffer that the first returns;
 * give the second the result of doing so. */
dyna_buf_t *dyna_expr_value_begin(dyna_expr_t *expr);
void dyna_expr_value_end(dyna_expr_t *expr, dyna_code_t written);

void dyna_expr_string(dyna_expr_t *expr, dyna_str_t text);
void dyna_expr_number(dyna_expr_t *expr, int64_t number);
/* An attribute value given as its JSON. */
void dyna_expr_json(dyna_expr_t *expr, const char *json);
/* `value` is of `type`, without a box; a NULL type is dyna_value_t. `name` is for messages. An absent value
 * is refused. */
void dyna_expr_typed(dyna_expr_t *expr, const dyna_type_t *type, const void *value, const char *name);

/* ---- Whole terms, each joined to the others by AND ---- */

/* Nothing for a zeroed condition. */
void dyna_expr_condition(dyna_expr_t *expr, const dyna_condition_t *condition);

/* The discriminator is that of one of `entities`, which share its attribute. Nothing if they opted out. */
void dyna_expr_is_entity(dyna_expr_t *expr, const dyna_entity_t *const *entities, size_t count);

/* The time to live in `attribute` has not passed. */
void dyna_expr_not_expired(dyna_expr_t *expr, dyna_str_t attribute, int64_t now_ms);

/* The test that it has passed, as part of a term. It agrees with dyna_node_expired. */
void dyna_expr_expired(dyna_expr_t *expr, dyna_str_t attribute, int64_t now_ms);

/* ---- Projections ---- */

/* Writes a whole ProjectionExpression: `paths`, the former names of their fields, and the attributes
 * `also`, without duplicates and without a path that another covers. Nothing if both are empty. */
void dyna_expr_projection(dyna_expr_t *expr, dyna_paths_t paths, const dyna_str_t *also, size_t also_count);

/* What a typed read adds to a projection, for `also`: the keys of the table and of `index` (may be NULL),
 * the discriminator, the version and the time to live. Returns how many. */
enum { DYNA_MAX_PROJECTED_EXTRAS = 13 };
size_t dyna_projected_extras(const dyna_entity_t *entity, const dyna_index_def_t *index,
                             dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS]);

/* The `.select` option is a projection of one path, which on a typed table is made of fields alone. */
dyna_code_t dyna_select_check(const dyna_path_t *path, const dyna_entity_t *entity, dyna_paths_t project);

/* DYNA_E_MAPPING if `item` lacks the selected attribute of an entity, and that is not optional or a set. A
 * checked path points to constant tables only, so a copy of it can be kept for this. */
dyna_code_t dyna_select_verify(const dyna_path_t *path, const dyna_entity_t *entity, dyna_node_t item);
