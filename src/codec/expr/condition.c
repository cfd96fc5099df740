/* Writing conditions, with only the parentheses that precedence needs. */
#include "codec/expr/spellings.h"
#include "codec/expr/term.h"
#include "codec/record/record.h"

static void insert(dyna_buf_t *out, size_t at, const char *text) {
    size_t len = strlen(text);
    if (!dyna_buf_reserve(out, len)) return;
    memmove(out->data + at + len, out->data + at, out->len - at);
    for (size_t i = 0; i < len; i++) out->data[at + i] = text[i];
    out->len += len;
}

static void enclose(dyna_expr_t *expr, dyna_clause_t *clause) {
    if (clause->binding == DYNA_BINDS_ENCLOSED || !dyna_expr_fits(expr)) return;
    insert(expr->out, clause->start, "(");
    dyna_expr_write(expr, ")");
    clause->binding = DYNA_BINDS_ENCLOSED;
}

void dyna_clause_tighten(dyna_expr_t *expr, dyna_clause_t *clause) {
    if (clause->binding == DYNA_BINDS_OR) enclose(expr, clause);
}

void dyna_clause_negate(dyna_expr_t *expr, dyna_clause_t *clause) {
    enclose(expr, clause);
    if (dyna_expr_fits(expr)) insert(expr->out, clause->start, "NOT ");
    clause->binding = DYNA_BINDS_AND;
    clause->holds_if_absent = !clause->holds_if_absent;
}

void dyna_clause_join(dyna_clause_t *whole, dyna_clause_t next, dyna_binding_t binding) {
    whole->binding = binding;
    if (binding == DYNA_BINDS_OR)
        whole->holds_if_absent |= next.holds_if_absent;
    else
        whole->holds_if_absent &= next.holds_if_absent;
}

/* A value that a put leaves out of the item equals the missing attribute. */
static uint32_t effective_op(const dyna_term_t *term, const dyna_resolved_path_t *resolved) {
    if (term->op != DYNA_EQ && term->op != DYNA_NE) return term->op;
    const dyna_operand_t *operand = &term->with.operands[0];
    const dyna_field_t *field = dyna_resolved_path_field(resolved);
    if (!field || !operand->type) return term->op;
    bool can_be_missing = dyna_type_may_be_missing(operand->type) || (field->flags & DYNA_FIELD_OMIT_EMPTY);
    if (!can_be_missing || !dyna_typed_is_absent(operand->type, field->flags, dyna_operand_value(operand)))
        return term->op;
    return term->op == DYNA_EQ ? DYNA_IS_MISSING : DYNA_IS_PRESENT;
}

/* ---- Former names and defaults: a test is of the value that a read gives ---- */

/* The name of rank `rank` that the field at `position` may be stored under, its own being 0; unset if what is
 * read cannot have it. */
static dyna_str_t name_at(const dyna_expr_t *expr, const dyna_field_t *field, size_t position,
                          uint32_t rank) {
    if (!rank) return field->attribute;
    dyna_str_t name = field->former_names[rank - 1];
    return position || dyna_expr_sees_former(expr, name) ? name : dyna_s(NULL);
}

/* Writes " OR ", and that the field at `position` is under none of its first `count` names. */
static void begin_alternative(dyna_expr_t *expr, dyna_resolved_path_t *resolved, size_t position,
                              uint32_t count) {
    dyna_path_step_t *step = &resolved->steps[position];
    for (uint32_t rank = 0; rank < count; rank++) {
        step->name = name_at(expr, step->field, position, rank);
        if (!step->name.ptr) continue;
        dyna_expr_write(expr, rank ? " AND " : " OR ");
        dyna_write_missing(expr, resolved, position);
    }
}

/* The alternative that the field is under no name. Only a document or item that is there has defaults,
 * or an item that the write creates. */
static void write_unstored(dyna_expr_t *expr, const dyna_test_t *test, size_t position, bool by_default) {
    bool if_missing = dyna_test_holds_if_missing(test);
    bool holder_matters =
        by_default != if_missing && (position || (expr->partition_key.ptr && !expr->creates));
    if (!by_default && !holder_matters) return;
    dyna_resolved_path_t *resolved = test->resolved;
    begin_alternative(expr, resolved, position, resolved->steps[position].field->former_name_count + 1);
    if (!holder_matters) return;
    dyna_expr_write(expr, by_default ? " AND " : " AND NOT ");
    if (position)
        dyna_write_type_test(expr, resolved, position - 1, DYNA_VALUE_M);
    else
        dyna_expr_call(expr, "attribute_exists", expr->partition_key);
}

/* Writes the test for each name that the step at `position` may be stored under. Earlier steps have theirs.
 */
static dyna_clause_t write_test(dyna_expr_t *expr, const dyna_test_t *test, size_t position) {
    dyna_resolved_path_t *resolved = test->resolved;
    if (position == resolved->count || !dyna_expr_fits(expr)) return dyna_write_stored_test(expr, test);
    dyna_path_step_t *step = &resolved->steps[position];
    const dyna_field_t *field = step->field;
    bool if_missing = dyna_test_holds_if_missing(test);
    bool by_default = dyna_test_holds_by_default(expr, test, position);
    /* Unlike NULL, an empty string that reads as missing would pass some comparisons. */
    bool only_if_present = if_missing || (dyna_missing_values(resolved, position) & DYNA_MISSING_IF_EMPTY &&
                                          test->op != DYNA_IS_OF_TYPE && test->op != DYNA_IS_PRESENT);
    if (!field || (!field->former_name_count && by_default == if_missing && only_if_present == if_missing))
        return write_test(expr, test, position + 1);

    dyna_clause_t whole = {expr->out->len, DYNA_BINDS_OR, if_missing};
    for (uint32_t rank = 0; rank <= field->former_name_count; rank++) {
        dyna_str_t name = name_at(expr, field, position, rank);
        if (!name.ptr) continue;
        begin_alternative(expr, resolved, position, rank);
        if (rank) dyna_expr_write(expr, " AND ");
        step->name = name;
        if (only_if_present) {
            dyna_write_present(expr, resolved, position);
            dyna_expr_write(expr, " AND ");
        }
        dyna_clause_t stored = write_test(expr, test, position + 1);
        if (rank || only_if_present) dyna_clause_tighten(expr, &stored);
    }
    write_unstored(expr, test, position, by_default);
    if (!position && expr->creates) whole.holds_if_absent = by_default;
    step->name = field->attribute;
    return whole;
}

dyna_clause_t dyna_write_test_from(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *path,
                                   size_t position) {
    return write_test(expr, &(dyna_test_t){term, effective_op(term, path), path}, position);
}

/* ---- Groups ---- */

static dyna_clause_t write_term(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *resolved,
                                unsigned depth);

static dyna_clause_t write_group(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *resolved,
                                 unsigned depth) {
    dyna_binding_t binding = term->op == DYNA_IS_ALL ? DYNA_BINDS_AND : DYNA_BINDS_OR;
    const dyna_condition_t *members = term->with.many.items;
    dyna_clause_t whole = {0};
    for (size_t i = 0; i < term->with.many.count && expr->code == DYNA_OK; i++) {
        size_t before = expr->out->len;
        if (whole.binding) dyna_expr_write(expr, binding == DYNA_BINDS_AND ? " AND " : " OR ");
        dyna_clause_t member = write_term(expr, &members[i].condition, resolved, depth + 1);
        if (binding == DYNA_BINDS_AND) dyna_clause_tighten(expr, &member);
        if (!member.binding)
            expr->out->len = before;
        else if (whole.binding)
            dyna_clause_join(&whole, member, binding);
        else
            whole = member;
    }
    /* Taken as no condition, it would let everything through. */
    if (!whole.binding && binding == DYNA_BINDS_OR && expr->code == DYNA_OK)
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "an `any` group has no conditions");
    return whole;
}

static dyna_clause_t write_term(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *resolved,
                                unsigned depth) {
    dyna_clause_t clause = {0};
    size_t base = resolved->count;
    if (!dyna_term_enter(expr, term, resolved)) return clause;

    if (depth > DYNA_MAX_NESTING)
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a condition is nested too deeply");
    else if (term->op == DYNA_IS_ALL || term->op == DYNA_IS_ANY)
        clause = write_group(expr, term, resolved, depth);
    else if (term->op == DYNA_IS_TEXT)
        clause = dyna_text_condition(expr, term, resolved);
    else if (term->op > DYNA_IS_TEXT)
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a condition is damaged: its block has ended");
    else if (term->op)
        clause = dyna_write_test_from(expr, term, resolved, 0);
    resolved->count = base;

    if (!term->negated || expr->code != DYNA_OK) return clause;
    if (clause.binding)
        dyna_clause_negate(expr, &clause);
    else
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "`not` has no condition to negate");
    return clause;
}

void dyna_expr_condition(dyna_expr_t *expr, const dyna_condition_t *condition) {
    if (!condition->condition.op && !condition->condition.negated) return;
    size_t before = expr->out->len;
    size_t opened_at = expr->opened_at;
    dyna_resolved_path_t resolved;
    resolved.count = 0;

    dyna_expr_and(expr);
    dyna_clause_t clause = write_term(expr, &condition->condition, &resolved, 0);
    dyna_clause_tighten(expr, &clause);
    if (clause.binding) {
        expr->holds_if_absent &= clause.holds_if_absent;
        return;
    }
    expr->out->len = before;
    expr->opened_at = opened_at;
}
