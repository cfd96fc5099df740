/* Evaluating a condition on a field's default, which the server does not know. */
#include "codec/expr/term.h"

/* The value that a missing attribute stands for at that step, as JSON; or NULL. */
static const char *default_at(uint32_t op, const dyna_resolved_path_t *resolved, size_t position) {
    const dyna_field_t *field = resolved->steps[position].field;
    if (!field) return NULL;
    if (position + 1 < resolved->count) return field->initial;
    if (op >= DYNA_IS_PRESENT && op <= DYNA_IS_OF_TYPE) return NULL; /* these ask what is stored */
    if (field->flags & DYNA_FIELD_ZERO_IF_MISSING) return "{\"N\":\"0\"}";
    bool empty_set = !field->type->optional && dyna_value_kind_is_set(dyna_type_stored_kind(field->type));
    return empty_set && op == DYNA_IS_OF_SIZE ? "{\"L\":[]}" : field->initial;
}

bool dyna_test_holds_if_missing(const dyna_test_t *test) {
    if (test->op == DYNA_IS_OF_SIZE) return test->term->with.operands[1].as.value.as.int64 == DYNA_NE;
    return test->op == DYNA_NE || (test->op >= DYNA_IS_MISSING && test->op <= DYNA_IS_MISSING_OR_LE);
}

static dyna_code_t find_default(const dyna_test_t *test, size_t position, dyna_arena_t *arena,
                                dyna_value_t *value) {
    const dyna_resolved_path_t *resolved = test->resolved;
    DYNA_TRY(dyna_value_from_json(dyna_s(default_at(test->op, resolved, position)), arena, value));
    for (size_t i = position + 1; i < resolved->count; i++) {
        const dyna_path_step_t *step = &resolved->steps[i];
        const dyna_value_t *inner = NULL;
        if (step->name.ptr && value->kind == DYNA_VALUE_M) {
            inner = dyna_item_find(&value->as.map, step->name);
            if (!inner && default_at(test->op, resolved, i)) return find_default(test, i, arena, value);
        } else if (!step->name.ptr && value->kind == DYNA_VALUE_L && step->index < value->as.list.count) {
            inner = &value->as.list.items[step->index];
        }
        *value = inner ? *inner : dyna_value_of_kind(DYNA_VALUE_UNSET);
    }
    return DYNA_OK;
}

/* ---- DynamoDB's tests ---- */

static bool is_ordered_so(int order, uint32_t comparison) {
    switch (comparison) {
    case DYNA_EQ: return order == 0;
    case DYNA_NE: return order != 0;
    case DYNA_LT: return order < 0;
    case DYNA_LE: return order <= 0;
    case DYNA_GT: return order > 0;
    default: return order >= 0;
    }
}

static bool compares(const dyna_value_t *value, uint32_t comparison, const dyna_value_t *operand) {
    if (comparison <= DYNA_NE) return is_ordered_so(!dyna_value_equal(value, operand), comparison);
    return value->kind == operand->kind && value->kind <= DYNA_VALUE_B &&
           is_ordered_so(dyna_value_compare(value, operand), comparison);
}

static bool is_text(const dyna_value_t *value) {
    return value->kind == DYNA_VALUE_S || value->kind == DYNA_VALUE_B;
}

static bool has_elements(const dyna_value_t *value) {
    return value->kind == DYNA_VALUE_L || dyna_value_kind_is_set(value->kind);
}

static dyna_str_t text_of(const dyna_value_t *value) {
    return value->kind == DYNA_VALUE_S ? value->as.text
                                       : dyna_sn((const char *)value->as.bytes.ptr, value->as.bytes.len);
}

static bool has_text(const dyna_value_t *value, const dyna_value_t *operand, bool at_start) {
    if (!is_text(value) || value->kind != operand->kind) return false;
    dyna_str_t text = text_of(value), part = text_of(operand);
    for (size_t at = 0; at + part.len <= text.len && !(at_start && at); at++)
        if (dyna_str_equal(dyna_sn(text.ptr + at, part.len), part)) return true;
    return false;
}

static bool contains(const dyna_value_t *value, const dyna_value_t *operand) {
    for (size_t i = 0; has_elements(value) && i < value->as.list.count; i++)
        if (dyna_value_equal(&value->as.list.items[i], operand)) return true;
    return has_text(value, operand, false);
}

static bool has_size(const dyna_value_t *value, const dyna_operand_t *operands) {
    uint32_t comparison = (uint32_t)operands[1].as.value.as.int64;
    if (!is_text(value) && !has_elements(value) && value->kind != DYNA_VALUE_M) return comparison == DYNA_NE;
    uint64_t wanted = operands[0].as.value.as.uint64;
    uint64_t size = is_text(value)        ? text_of(value).len
                    : has_elements(value) ? value->as.list.count
                                          : value->as.map.count;
    return is_ordered_so((size > wanted) - (size < wanted), comparison);
}

static dyna_code_t as_stored(const dyna_test_t *test, const dyna_type_t *type, const void *given,
                             dyna_arena_t *arena, dyna_value_t *stored) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_code_t code =
        type ? dyna_typed_write(&buf, type, 0, dyna_resolved_path_label(test->resolved), given, NULL)
             : dyna_value_write(&buf, given);
    dyna_str_t json;
    DYNA_TRY(dyna_json_finish(&buf, code, arena, &json));
    return dyna_value_from_json(json, arena, stored);
}

/* A number that is stored as text is compared by its value. */
static dyna_value_t as_compared(const dyna_type_t *type, dyna_value_t value) {
    bool is_number = type && type->form == DYNA_FORM_TEXT && value.kind == DYNA_VALUE_S;
    return is_number ? dyna_value_number(value.as.text) : value;
}

static dyna_code_t evaluate_in(const dyna_test_t *test, const dyna_value_t *value, dyna_arena_t *arena,
                               bool *holds) {
    const dyna_term_t *term = test->term;
    for (size_t i = 0; i < term->with.many.count && !*holds; i++) {
        dyna_value_t operand;
        DYNA_TRY(as_stored(test, term->with.many.type, dyna_term_listed(term, i), arena, &operand));
        dyna_value_t held = as_compared(term->with.many.type, *value);
        operand = as_compared(term->with.many.type, operand);
        *holds = dyna_value_equal(&held, &operand);
    }
    return DYNA_OK;
}

static bool passes(const dyna_value_t *value, uint32_t op, const dyna_value_t operands[2]) {
    switch (op) {
    case DYNA_IS_BETWEEN: return compares(value, DYNA_GE, operands) && compares(value, DYNA_LE, operands + 1);
    case DYNA_IS_MISSING_OR_LT: return compares(value, DYNA_LT, operands);
    case DYNA_IS_MISSING_OR_LE: return compares(value, DYNA_LE, operands);
    case DYNA_IS_OF_TYPE: return dyna_value_kind_of(operands->as.text) == value->kind;
    case DYNA_IS_PREFIXED: return has_text(value, operands, true);
    case DYNA_IS_CONTAINING: return contains(value, operands);
    default: return compares(value, op, operands);
    }
}

static dyna_code_t evaluate(const dyna_test_t *test, size_t position, dyna_arena_t *arena, bool *holds) {
    const dyna_operand_t *given = test->term->with.operands;
    dyna_value_t value, operands[2] = {0};
    DYNA_TRY(find_default(test, position, arena, &value));
    if (value.kind == DYNA_VALUE_UNSET) return DYNA_OK;
    *holds = test->op == DYNA_IS_OF_SIZE ? has_size(&value, given) : test->op == DYNA_IS_PRESENT;
    if (test->op == DYNA_IS_PRESENT || test->op == DYNA_IS_MISSING || test->op == DYNA_IS_OF_SIZE)
        return DYNA_OK;
    if (test->op == DYNA_IS_IN) return evaluate_in(test, &value, arena, holds);
    for (size_t i = 0; i < (test->op == DYNA_IS_BETWEEN ? 2U : 1U); i++)
        DYNA_TRY(as_stored(test, given[i].type, dyna_operand_value(&given[i]), arena, &operands[i]));
    if (test->op == DYNA_EQ || test->op == DYNA_NE) {
        value = as_compared(given->type, value);
        operands[0] = as_compared(given->type, operands[0]);
    }
    *holds = passes(&value, test->op, operands);
    return DYNA_OK;
}

bool dyna_test_holds_by_default(dyna_expr_t *expr, const dyna_test_t *test, size_t position) {
    bool holds = dyna_test_holds_if_missing(test);
    if (!default_at(test->op, test->resolved, position) || !dyna_expr_fits(expr)) return holds;
    dyna_arena_t *arena = dyna_arena_from(expr->out->pool, 0);
    dyna_expr_ok(expr, arena ? evaluate(test, position, arena, &holds) : DYNA_E_NO_MEMORY);
    dyna_arena_free(arena);
    return holds;
}
