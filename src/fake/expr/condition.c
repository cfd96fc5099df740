/* Evaluating conditions. A missing operand, or one of another type, makes all but <> false. */
#define _GNU_SOURCE /* memmem */
#include "fake/expr/expression.h"

const dyna_value_t *dyna_db_resolve(const dyna_item_t *item, dyna_db_path_t path) {
    const dyna_value_t *value = dyna_db_find(item, path.steps[0].name);
    for (size_t i = 1; value && i < path.count; i++) {
        dyna_db_step_t step = path.steps[i];
        if (step.name.ptr)
            value = value->kind == DYNA_VALUE_M ? dyna_db_find(&value->as.map, step.name) : NULL;
        else if (value->kind == DYNA_VALUE_L && step.index < value->as.list.count)
            value = &value->as.list.items[step.index];
        else
            value = NULL;
    }
    return value;
}

/* An operand's value, with room for that of size(). */
typedef struct {
    const dyna_value_t *value; /* NULL if there is none */
    dyna_value_t size;
    char digits[DYNA_INT_TEXT_SIZE];
} operand_t;

static void evaluate(const dyna_db_expr_t *expr, const dyna_item_t *item, operand_t *operand) {
    if (expr->op != DYNA_DB_SIZE) {
        operand->value = expr->op == DYNA_DB_PATH ? dyna_db_resolve(item, expr->path) : expr->value;
        return;
    }
    evaluate(expr->first, item, operand);
    const dyna_value_t *measured = operand->value;
    size_t size;
    operand->value = NULL;
    switch (measured ? measured->kind : DYNA_VALUE_UNSET) {
    case DYNA_VALUE_S: size = dyna_db_text_length(measured->as.text); break;
    case DYNA_VALUE_B: size = measured->as.bytes.len; break;
    case DYNA_VALUE_M: size = measured->as.map.count; break;
    case DYNA_VALUE_SS:
    case DYNA_VALUE_NS:
    case DYNA_VALUE_BS:
    case DYNA_VALUE_L: size = measured->as.list.count; break;
    default: return;
    }
    operand->size = dyna_value_number(dyna_sn(operand->digits, dyna_uint_write(operand->digits, size)));
    operand->value = &operand->size;
}

static bool contains(const dyna_value_t *whole, const dyna_value_t *part) {
    if (whole->kind == DYNA_VALUE_L || dyna_value_kind_is_set(whole->kind)) {
        for (size_t i = 0; i < whole->as.list.count; i++)
            if (dyna_value_equal(&whole->as.list.items[i], part)) return true;
        return false;
    }
    if (whole->kind != part->kind || (whole->kind != DYNA_VALUE_S && whole->kind != DYNA_VALUE_B))
        return false;
    dyna_str_t text = dyna_db_scalar(whole), wanted = dyna_db_scalar(part);
    return memmem(text.ptr, text.len, wanted.ptr, wanted.len) != NULL;
}

static bool relates(dyna_db_operator_t op, const dyna_value_t *subject, const dyna_db_expr_t *expr,
                    const dyna_item_t *item) {
    operand_t operand;
    evaluate(expr, item, &operand);
    const dyna_value_t *other = operand.value;
    if (!subject || !other) return op == DYNA_DB_NE;
    if (op == DYNA_DB_EQ || op == DYNA_DB_NE) return dyna_value_equal(subject, other) == (op == DYNA_DB_EQ);
    if (op == DYNA_DB_HAS_TYPE) return subject->kind == dyna_db_kind_named(other->as.text);
    if (op == DYNA_DB_CONTAINS || op == DYNA_DB_NOT_CONTAINS)
        return contains(subject, other) == (op == DYNA_DB_CONTAINS);
    if (subject->kind != other->kind || !dyna_db_is_scalar(subject->kind)) return false;
    if (op == DYNA_DB_BEGINS_WITH) {
        dyna_str_t text = dyna_db_scalar(subject), prefix = dyna_db_scalar(other);
        return subject->kind != DYNA_VALUE_N && text.len >= prefix.len &&
               dyna_str_equal(dyna_sn(text.ptr, prefix.len), prefix);
    }
    int order = dyna_value_compare(subject, other);
    if (order == 0) return op == DYNA_DB_LE || op == DYNA_DB_GE;
    return (order < 0) == (op == DYNA_DB_LT || op == DYNA_DB_LE);
}

static bool compares(const dyna_db_expr_t *comparison, const dyna_item_t *item) {
    operand_t subject;
    evaluate(comparison->first, item, &subject);
    const dyna_db_expr_t *second = comparison->first->next;
    switch (comparison->op) {
    case DYNA_DB_EXISTS: return subject.value != NULL;
    case DYNA_DB_NOT_EXISTS: return subject.value == NULL;
    case DYNA_DB_BETWEEN:
        return relates(DYNA_DB_GE, subject.value, second, item) &&
               relates(DYNA_DB_LE, subject.value, second->next, item);
    case DYNA_DB_IN:
        while (second && !relates(DYNA_DB_EQ, subject.value, second, item)) second = second->next;
        return second != NULL;
    default: return relates(comparison->op, subject.value, second, item);
    }
}

bool dyna_db_holds(const dyna_db_expr_t *condition, const dyna_item_t *item) {
    if (!condition) return true;
    const dyna_db_expr_t *first = condition->first;
    switch (condition->op) {
    case DYNA_DB_AND:
        while (first && dyna_db_holds(first, item)) first = first->next;
        return first == NULL;
    case DYNA_DB_OR:
        while (first && !dyna_db_holds(first, item)) first = first->next;
        return first != NULL;
    case DYNA_DB_NOT: return !dyna_db_holds(first, item);
    default: return compares(condition, item);
    }
}

const dyna_db_path_t *dyna_db_find_path(const dyna_db_expr_t *expr,
                                        bool (*wanted)(const dyna_db_path_t *path, const void *ctx),
                                        const void *ctx) {
    if (!expr) return NULL;
    if (expr->op == DYNA_DB_PATH) return wanted(&expr->path, ctx) ? &expr->path : NULL;
    for (const dyna_db_expr_t *operand = expr->first; operand; operand = operand->next) {
        const dyna_db_path_t *path = dyna_db_find_path(operand, wanted, ctx);
        if (path) return path;
    }
    return NULL;
}
