/* Makes the terms of a key condition from stored values, as model-free queries give them. */
#include "codec/query/stored_terms.h"

#include "codec/value/value.h"

static dyna_sk_t make_sk(dyna_sort_op_t op, dyna_value_t value) {
    dyna_sk_t sk;
    memset(&sk, 0, sizeof sk);
    sk.stored.op = op;
    sk.stored.value = value;
    return sk;
}

_Static_assert(sizeof(dyna_sk_t) == sizeof(dyna_sort_condition_t),
               "typed and stored options have one layout");

dyna_sk_t dyna_sk_eq(dyna_value_t value) { return make_sk(DYNA_SORT_EQ, value); }
dyna_sk_t dyna_sk_lt(dyna_value_t value) { return make_sk(DYNA_SORT_LT, value); }
dyna_sk_t dyna_sk_le(dyna_value_t value) { return make_sk(DYNA_SORT_LE, value); }
dyna_sk_t dyna_sk_gt(dyna_value_t value) { return make_sk(DYNA_SORT_GT, value); }
dyna_sk_t dyna_sk_ge(dyna_value_t value) { return make_sk(DYNA_SORT_GE, value); }
dyna_sk_t dyna_sk_begins_with(dyna_value_t prefix) { return make_sk(DYNA_SORT_BEGINS_WITH, prefix); }

dyna_sk_t dyna_sk_between(dyna_value_t low, dyna_value_t high) {
    dyna_sk_t sk = make_sk(DYNA_SORT_BETWEEN, low);
    sk.stored.upper = high;
    return sk;
}

dyna_sk_t dyna_sk_after(dyna_value_t leading, dyna_sk_t condition) {
    condition.stored.leading = leading;
    return condition;
}

static bool is_empty(const dyna_value_t *value) {
    return (value->kind == DYNA_VALUE_S && !value->as.text.len) ||
           (value->kind == DYNA_VALUE_B && !value->as.bytes.len);
}

static dyna_code_t write_operand(dyna_str_t *json, dyna_value_t value, dyna_arena_t *arena) {
    if (value.kind < DYNA_VALUE_S || value.kind > DYNA_VALUE_B || is_empty(&value))
        return dyna_fail(
            DYNA_E_INVALID_ARGUMENT,
            "a value in a key condition must be a number, or a string or binary that is not empty");
    /* Equal numbers give equal text, so that a fan-out sees a duplicate and a token fits either spelling. */
    if (value.kind == DYNA_VALUE_N) {
        dyna_decimal_t number;
        if (dyna_value_as_decimal(&value, &number) == DYNA_OK)
            value = dyna_value_decimal(dyna_decimal_normalize(number));
    }
    dyna_buf_t buf = {.pool = arena->pool};
    return dyna_json_finish(&buf, dyna_value_write(&buf, &value), arena, json);
}

static dyna_code_t add_term(dyna_key_terms_t *terms, dyna_term_op_t op, dyna_value_t value,
                            dyna_arena_t *arena) {
    dyna_key_term_t *term = &terms->terms[terms->count++];
    *term = (dyna_key_term_t){.op = op};
    return write_operand(&term->value, value, arena);
}

static dyna_code_t add_equalities(dyna_key_terms_t *terms, const dyna_value_t *list, dyna_arena_t *arena) {
    for (size_t i = 0; i < list->as.list.count; i++)
        DYNA_TRY(add_term(terms, DYNA_TERM_EQ, list->as.list.items[i], arena));
    return DYNA_OK;
}

dyna_code_t dyna_stored_terms_partition(dyna_key_terms_t *terms, const dyna_value_t *partition,
                                        uint32_t count, dyna_arena_t *arena) {
    if (count == 1) return add_term(terms, DYNA_TERM_EQ, *partition, arena);
    if (partition->kind != DYNA_VALUE_L || partition->as.list.count != count)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the partition key has %u attributes, so its value is a list of as many", count);
    return add_equalities(terms, partition, arena);
}

static dyna_code_t add_between(dyna_key_terms_t *terms, const dyna_value_t *low, const dyna_value_t *high,
                               dyna_arena_t *arena) {
    DYNA_TRY(add_term(terms, DYNA_TERM_BETWEEN, *low, arena));
    DYNA_TRY(write_operand(&terms->terms[terms->count - 1].upper, *high, arena));
    if (low->kind != high->kind)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the two ends of a sort key range differ in type");
    terms->empty = dyna_value_compare(low, high) > 0;
    return DYNA_OK;
}

dyna_code_t dyna_stored_terms_sort(dyna_key_terms_t *terms, const dyna_sk_t *sk, uint32_t count,
                                   dyna_arena_t *arena) {
    const dyna_value_t *leading = &sk->stored.leading, *value = &sk->stored.value;
    if (leading->kind != DYNA_VALUE_UNSET && leading->kind != DYNA_VALUE_L)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the leading values of a sort key must be a list");
    size_t given = (leading->kind ? leading->as.list.count : 0) + (sk->stored.op != DYNA_SORT_ANY);
    if (given > count)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         ".sk is on %zu sort key attributes, and what is read has %u", given, count);
    if (leading->kind) DYNA_TRY(add_equalities(terms, leading, arena));

    switch (sk->stored.op) {
    case DYNA_SORT_ANY: return DYNA_OK;
    case DYNA_SORT_EQ: return add_term(terms, DYNA_TERM_EQ, *value, arena);
    case DYNA_SORT_LT: return add_term(terms, DYNA_TERM_LT, *value, arena);
    case DYNA_SORT_LE: return add_term(terms, DYNA_TERM_LE, *value, arena);
    case DYNA_SORT_GT: return add_term(terms, DYNA_TERM_GT, *value, arena);
    case DYNA_SORT_GE: return add_term(terms, DYNA_TERM_GE, *value, arena);
    case DYNA_SORT_BETWEEN: return add_between(terms, value, &sk->stored.upper, arena);
    case DYNA_SORT_BEGINS_WITH:
        /* Every key begins with nothing, which the service refuses to be asked. */
        return is_empty(value) ? DYNA_OK : add_term(terms, DYNA_TERM_BEGINS_WITH, *value, arena);
    default: return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".sk must come from a function such as dyna_sk_eq");
    }
}
