/* What the writers of conditions, actions and text expressions share. */
#pragma once

#include "codec/expr/expr.h"
#include "codec/record/field.h"

/* A term that could not be built: `many.count` is the code, and `many.text` the message. */
enum { DYNA_TERM_FAILED = 255 };

enum { DYNA_MAX_IN_OPERANDS = 100 };

/* Groups, and parentheses in a text. No expression of 4 KB nests more deeply. */
enum { DYNA_MAX_NESTING = 512 };

static inline bool dyna_type_is_by_pointer(const dyna_type_t *type) {
    return type && (type->kind == DYNA_TYPE_RECORD || type->kind == DYNA_TYPE_CUSTOM);
}

static inline const void *dyna_operand_value(const dyna_operand_t *operand) {
    return dyna_type_is_by_pointer(operand->type) ? operand->as.pointer : operand->as.bytes;
}

/* Without a type, which means that the path is not valid, the operand stays the unset value. */
void dyna_operand_set(dyna_operand_t *operand, const dyna_type_t *type, const void *value);

static inline dyna_term_t dyna_term_failed(dyna_code_t code, const char *message) {
    return (dyna_term_t){.op = DYNA_TERM_FAILED, .with.many = {.count = code, .text = message}};
}

static inline dyna_term_t dyna_term_too_deep(void) {
    return dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "a condition is nested too deeply");
}

/* What stands for an action, or a list of them, that there was no memory for. */
extern const dyna_action_t dyna_action_without_memory;

/* The size of each of the term's `many.items`; 0 for a term that has operands instead. */
size_t dyna_term_item_size(const dyna_term_t *term);

/* One of the values of an `in` condition. */
static inline const void *dyna_term_listed(const dyna_term_t *term, size_t position) {
    const dyna_type_t *type = term->with.many.type;
    return (const char *)term->with.many.items + position * (type ? type->size : sizeof(dyna_value_t));
}

/* Adds the term's path to `resolved`. False, with the failure recorded, if the term or its path is not valid.
 */
bool dyna_term_enter(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *resolved);

/* A condition on one place. */
typedef struct {
    const dyna_term_t *term;
    uint32_t op; /* the term's, or the one that it amounts to */
    dyna_resolved_path_t *resolved;
} dyna_test_t;

/* What the server makes of it where the place is missing. */
bool dyna_test_holds_if_missing(const dyna_test_t *test);

/* Whether it holds for what a read gives where the path's step at `position` is missing. */
bool dyna_test_holds_by_default(dyna_expr_t *expr, const dyna_test_t *test, size_t position);

/* How tightly written text binds, loosest first. */
typedef enum { DYNA_BINDS_NOTHING = 0, DYNA_BINDS_OR, DYNA_BINDS_AND, DYNA_BINDS_ENCLOSED } dyna_binding_t;

/* A condition that has been written. Parentheses are added afterwards, where its place needs them. */
typedef struct {
    size_t start; /* in the builder's output */
    dyna_binding_t binding;
    bool holds_if_absent;
} dyna_clause_t;

/* Makes the last clause written fit to stand beside AND. */
void dyna_clause_tighten(dyna_expr_t *expr, dyna_clause_t *clause);

/* Negates the last clause written. */
void dyna_clause_negate(dyna_expr_t *expr, dyna_clause_t *clause);

/* Takes `next`, written after the operator, into `whole`. */
void dyna_clause_join(dyna_clause_t *whole, dyna_clause_t next, dyna_binding_t binding);

/* Writes the test `term` of the place `path`, with the former names and defaults of its steps from `position`
 * on. The term's own path is not used. */
dyna_clause_t dyna_write_test_from(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *path,
                                   size_t position);

/* Writes the test for the attribute under the names that the path has now, leaving defaults aside. */
dyna_clause_t dyna_write_stored_test(dyna_expr_t *expr, const dyna_test_t *test);

/* Writes `path` = `value`, which the service compares as stored. A NULL type is dyna_value_t. */
void dyna_write_equals(dyna_expr_t *expr, const dyna_resolved_path_t *path, const dyna_type_t *type,
                       const void *value);

/* Whether the type holds members that read as equal although they are stored differently; and the test that
 * such a place reads as `value`. */
bool dyna_compares_by_members(const dyna_type_t *type);
dyna_binding_t dyna_write_equal_members(dyna_expr_t *expr, dyna_resolved_path_t *path,
                                        const dyna_type_t *type, const void *value);

/* Tests of the path as far as its step `position`, each fit to stand beside AND. The first two agree with a
 * read on what is missing. */
dyna_binding_t dyna_write_missing(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position);
void dyna_write_present(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position);
void dyna_write_type_test(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position,
                          dyna_value_kind_t kind);

/* Write a term of DYNA_IS_TEXT, and the right side of one of DYNA_DO_SET_TEXT. Paths start at `base`. */
dyna_clause_t dyna_text_condition(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *base);
void dyna_text_assignment(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *base);
