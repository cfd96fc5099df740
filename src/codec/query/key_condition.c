/* Key conditions. A range over a template stays inside the keys that share its literal prefix and the
 * leading inputs, so it never reads a neighbouring entity. */
#include "codec/query/key_condition.h"

#include "codec/json/writer.h"
#include "codec/record/record.h"
#include "core/keys/text.h"
#include "core/list.h"

/* One sort attribute, with the values that a condition gives it. */
typedef struct {
    const dyna_key_def_t *key;
    const void *values[DYNA_MAX_KEY_INPUTS];
    uint32_t count;
    const void *to;
    dyna_sort_op_t op;
} clause_t;

static dyna_key_term_t *add_term(dyna_key_terms_t *terms, const dyna_key_def_t *key, dyna_term_op_t op) {
    dyna_key_term_t *term = &terms->terms[terms->count++];
    *term = (dyna_key_term_t){.key = key, .op = op};
    return term;
}

static dyna_code_t value_operand(dyna_str_t *json, const dyna_key_def_t *key, const void *const *values,
                                 dyna_arena_t *arena) {
    dyna_buf_t buf = {.pool = arena->pool};
    return dyna_json_finish(&buf, dyna_key_write_value(&buf, key, values), arena, json);
}

static dyna_code_t text_operand(dyna_str_t *json, const dyna_key_text_t *text, dyna_arena_t *arena) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_key_write_text(&buf, text);
    return dyna_json_finish(&buf, DYNA_OK, arena, json);
}

dyna_code_t dyna_key_terms_partition(dyna_key_terms_t *terms, const dyna_index_def_t *index,
                                     const void *inputs, dyna_arena_t *arena) {
    for (uint32_t i = 0; i < index->partition_count; i++) {
        const dyna_key_def_t *key = index->partition[i];
        const void *values[DYNA_MAX_KEY_INPUTS] = {0};
        dyna_key_values(values, key, inputs);
        DYNA_TRY(value_operand(&add_term(terms, key, DYNA_TERM_EQ)->value, key, values, arena));
    }
    return DYNA_OK;
}

static bool has_two_ends(dyna_sort_op_t op) { return op == DYNA_SORT_BETWEEN || op == DYNA_SORT_RANGE; }

static dyna_term_op_t term_op(dyna_sort_op_t op) {
    switch (op) {
    case DYNA_SORT_GE: return DYNA_TERM_GE;
    case DYNA_SORT_GT: return DYNA_TERM_GT;
    case DYNA_SORT_LE: return DYNA_TERM_LE;
    case DYNA_SORT_LT: return DYNA_TERM_LT;
    case DYNA_SORT_BETWEEN:
    case DYNA_SORT_RANGE: return DYNA_TERM_BETWEEN;
    case DYNA_SORT_EQ: return DYNA_TERM_EQ;
    default: return DYNA_TERM_BEGINS_WITH;
    }
}

/* The order of a plain key's ends, as they are stored. */
static dyna_code_t plain_is_reversed(bool *reversed, const clause_t *clause, dyna_arena_t *arena) {
    const dyna_type_t *type = clause->key->parts[0].field->type;
    dyna_value_t from;
    dyna_value_t to;
    DYNA_TRY(dyna_convert_write(type, clause->values[0], arena, &from));
    DYNA_TRY(dyna_convert_write(type, clause->to, arena, &to));
    *reversed = dyna_value_compare(&from, &to) > 0;
    return DYNA_OK;
}

static dyna_code_t add_values(dyna_key_terms_t *terms, const clause_t *clause, dyna_arena_t *arena) {
    dyna_key_term_t *term = add_term(terms, clause->key, term_op(clause->op));
    DYNA_TRY(value_operand(&term->value, clause->key, clause->values, arena));
    if (!has_two_ends(clause->op)) return DYNA_OK;
    DYNA_TRY(value_operand(&term->upper, clause->key, &clause->to, arena));
    return plain_is_reversed(&terms->empty, clause, arena);
}

static dyna_code_t add_prefix(dyna_key_terms_t *terms, const clause_t *clause, dyna_arena_t *arena) {
    dyna_key_text_t text;
    DYNA_TRY(dyna_key_format(&text, clause->key, clause->values, clause->count,
                             clause->op == DYNA_SORT_PARTIAL ? DYNA_KEY_PARTIAL : DYNA_KEY_WHOLE));
    if (!text.len) return DYNA_OK;
    return text_operand(&add_term(terms, clause->key, DYNA_TERM_BEGINS_WITH)->value, &text, arena);
}

static const dyna_key_part_t *last_part(const clause_t *clause) {
    return &clause->key->parts[clause->count - 1];
}

/* Whether the text of the clause's values is a whole key, and not the start of some. */
static bool gives_all(const clause_t *clause) { return clause->count == clause->key->count; }

/* Makes the text of the clause's values the greatest of the keys at them. */
static void include_all(dyna_key_text_t *text, const clause_t *clause) {
    if (!gives_all(clause) || last_part(clause)->literal.len) dyna_key_text_close(text, DYNA_MAX_SORT_KEY);
}

/* Move that text to an inclusive bound that leaves out the keys at them. False if no key is beyond. */

static bool step(dyna_key_text_t *text, const dyna_key_part_t *part, bool up) {
    return dyna_key_digits_step(text->text + text->len - part->literal.len - part->width, part, up);
}

static bool move_above(dyna_key_text_t *text, const clause_t *clause) {
    if (dyna_key_part_steps(last_part(clause))) return step(text, last_part(clause), true);
    if (gives_all(clause)) return dyna_key_text_after(text, DYNA_MAX_SORT_KEY);
    include_all(text, clause);
    return true;
}

static bool move_below(dyna_key_text_t *text, const clause_t *clause) {
    if (!dyna_key_part_steps(last_part(clause))) return dyna_key_text_before(text, DYNA_MAX_SORT_KEY);
    if (!step(text, last_part(clause), false)) return false;
    include_all(text, clause);
    return true;
}

static dyna_code_t add_between(dyna_key_terms_t *terms, const dyna_key_def_t *key,
                               const dyna_key_text_t *lower, const dyna_key_text_t *upper,
                               dyna_arena_t *arena) {
    terms->empty |= dyna_str_compare(dyna_key_str(lower), dyna_key_str(upper)) > 0;
    dyna_key_term_t *term = add_term(terms, key, DYNA_TERM_BETWEEN);
    DYNA_TRY(text_operand(&term->value, lower, arena));
    return text_operand(&term->upper, upper, arena);
}

static dyna_code_t add_two_ends(dyna_key_terms_t *terms, clause_t clause, dyna_arena_t *arena) {
    dyna_key_text_t lower;
    dyna_key_text_t upper;
    DYNA_TRY(dyna_key_bound_write(&lower, clause.key, clause.values, clause.count, false));
    clause.values[clause.count - 1] = clause.to;
    DYNA_TRY(dyna_key_bound_write(&upper, clause.key, clause.values, clause.count,
                                  clause.op == DYNA_SORT_BETWEEN));
    if (clause.op == DYNA_SORT_BETWEEN)
        include_all(&upper, &clause);
    else if (gives_all(&clause))
        terms->empty = !move_below(&upper, &clause);
    else /* a prefix is no key, so it serves as an end that is left out */
        terms->empty = dyna_str_equal(dyna_key_str(&lower), dyna_key_str(&upper));
    return add_between(terms, clause.key, &lower, &upper, arena);
}

static dyna_code_t add_one_end(dyna_key_terms_t *terms, const clause_t *clause, dyna_arena_t *arena) {
    dyna_key_text_t end;
    dyna_key_text_t shared;
    dyna_sort_op_t op = clause->op;
    DYNA_TRY(dyna_key_bound_write(&end, clause->key, clause->values, clause->count,
                                  op == DYNA_SORT_LE || op == DYNA_SORT_GT));
    DYNA_TRY(dyna_key_text_write(&shared, clause->key, clause->values, clause->count - 1));
    if (op == DYNA_SORT_LE || (op == DYNA_SORT_GT && !shared.len)) include_all(&end, clause);
    if (!shared.len) return text_operand(&add_term(terms, clause->key, term_op(op))->value, &end, arena);

    if (op == DYNA_SORT_GT) terms->empty = !move_above(&end, clause);
    if (op == DYNA_SORT_LT) terms->empty = !move_below(&end, clause);
    if (op == DYNA_SORT_LE || op == DYNA_SORT_LT)
        return add_between(terms, clause->key, &shared, &end, arena);
    dyna_key_text_close(&shared, DYNA_MAX_SORT_KEY);
    return add_between(terms, clause->key, &end, &shared, arena);
}

static dyna_code_t add_clause(dyna_key_terms_t *terms, const clause_t *clause, dyna_arena_t *arena) {
    bool plain = dyna_key_is_plain(clause->key);
    if (plain && !clause->count) return DYNA_OK;
    if (plain || clause->op == DYNA_SORT_EQ) return add_values(terms, clause, arena);
    if (term_op(clause->op) == DYNA_TERM_BEGINS_WITH) return add_prefix(terms, clause, arena);
    return has_two_ends(clause->op) ? add_two_ends(terms, *clause, arena) : add_one_end(terms, clause, arena);
}

static const void *slot_value(const dyna_key_part_t *part, const dyna_key_slot_t *slot) {
    return dyna_key_slot_is_pointer(part->field->type->kind) ? slot->pointer : slot;
}

/* Assigns the condition's values to the sort attributes: equalities, and then the one that its operator is
 * about. Returns their number. */
static uint32_t split(clause_t *clauses, const dyna_index_def_t *index,
                      const dyna_sort_condition_t *condition) {
    dyna_sort_op_t op = condition ? condition->op : DYNA_SORT_ANY;
    uint32_t given = op == DYNA_SORT_ANY ? 0 : condition->count;
    uint32_t used = 0;
    for (uint32_t k = 0; k < index->sort_count; k++) {
        const dyna_key_def_t *key = index->sort[k];
        clause_t *clause = &clauses[k];
        *clause = (clause_t){.key = key, .op = op};
        for (; clause->count < key->count && used < given; clause->count++)
            clause->values[clause->count] =
                slot_value(&key->parts[clause->count], &condition->values[used++]);
        bool whole_values = op == DYNA_SORT_ANY || op == DYNA_SORT_EQ ||
                            (op == DYNA_SORT_BEGINS_WITH && (k + 1 < index->sort_count || !key->count));
        if (gives_all(clause) && (used < given || whole_values)) {
            clause->op = DYNA_SORT_EQ;
            continue;
        }
        if (has_two_ends(op)) clause->to = slot_value(last_part(clause), &condition->values[used]);
        return k + 1;
    }
    return index->sort_count;
}

dyna_code_t dyna_key_terms_sort(dyna_key_terms_t *terms, const dyna_index_def_t *index,
                                const dyna_sort_condition_t *condition, dyna_arena_t *arena) {
    clause_t clauses[DYNA_COUNT(index->sort)];
    uint32_t count = split(clauses, index, condition);
    for (uint32_t k = 0; k < count; k++) DYNA_TRY(add_clause(terms, &clauses[k], arena));
    return DYNA_OK;
}

static bool is_valid(const clause_t *clause) {
    dyna_term_op_t op = term_op(clause->op);
    dyna_key_text_t text;
    if (dyna_key_is_plain(clause->key) || op == DYNA_TERM_EQ || op == DYNA_TERM_BEGINS_WITH)
        return dyna_key_check(clause->key, clause->values, clause->count) == DYNA_OK;
    return dyna_key_bound_write(&text, clause->key, clause->values, clause->count, false) == DYNA_OK;
}

bool dyna_sort_condition_is_valid(const dyna_index_def_t *index, const dyna_sort_condition_t *condition) {
    clause_t clauses[DYNA_COUNT(index->sort)];
    uint32_t count = split(clauses, index, condition);
    for (clause_t *clause = clauses; clause < clauses + count; clause++) {
        if (!is_valid(clause)) return false;
        if (!has_two_ends(clause->op)) continue;
        clause->values[clause->count - 1] = clause->to;
        if (!is_valid(clause)) return false;
    }
    return true;
}
