/* Writes one test of one attribute, so that it holds for each stored form that reads as a passing value. */
#include "codec/expr/spellings.h"
#include "codec/expr/term.h"
#include "core/ascii.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"

static const char *const comparisons[] = {[DYNA_EQ] = " = ",  [DYNA_NE] = " <> ", [DYNA_LT] = " < ",
                                          [DYNA_LE] = " <= ", [DYNA_GT] = " > ",  [DYNA_GE] = " >= "};

static void write_raw(dyna_expr_t *expr, const dyna_value_t *value) {
    dyna_expr_typed(expr, NULL, value, NULL);
}

static void write_operand(dyna_expr_t *expr, const dyna_resolved_path_t *path,
                          const dyna_operand_t *operand) {
    dyna_expr_typed(expr, operand->type, dyna_operand_value(operand), dyna_resolved_path_label(path));
}

/* `before`, then the path as far as its step `position`, then `after`. */
static void write_steps(dyna_expr_t *expr, const char *before, dyna_resolved_path_t *path, size_t position,
                        const char *after) {
    size_t whole = path->count;
    path->count = whole ? position + 1 : 0;
    dyna_expr_write(expr, before);
    dyna_expr_path(expr, path);
    dyna_expr_write(expr, after);
    path->count = whole;
}

static void write_path(dyna_expr_t *expr, const char *before, const dyna_resolved_path_t *path,
                       const char *after) {
    dyna_expr_write(expr, before);
    dyna_expr_path(expr, path);
    dyna_expr_write(expr, after);
}

/* ---- Missing and present ---- */

void dyna_write_type_test(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position,
                          dyna_value_kind_t kind) {
    write_steps(expr, "attribute_type(", path, position, ", ");
    dyna_expr_string(expr, dyna_s(dyna_value_kind_name(kind)));
    dyna_expr_write(expr, ")");
}

/* Adds a test for each value that reads as missing, after `joint`. */
static void write_missing_values(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position,
                                 unsigned values, const char *joint) {
    if (values & DYNA_MISSING_IF_NULL) {
        dyna_expr_write(expr, joint);
        dyna_write_type_test(expr, path, position, DYNA_VALUE_NULL);
    }
    if (values & DYNA_MISSING_IF_EMPTY) {
        write_steps(expr, joint, path, position, " = ");
        dyna_expr_string(expr, dyna_s(""));
    }
}

dyna_binding_t dyna_write_missing(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position) {
    unsigned values = path->count ? dyna_missing_values(path, position) : 0;
    write_steps(expr, values ? "(attribute_not_exists(" : "attribute_not_exists(", path, position, ")");
    if (!values) return DYNA_BINDS_AND;
    write_missing_values(expr, path, position, values, " OR ");
    dyna_expr_write(expr, ")");
    return DYNA_BINDS_ENCLOSED;
}

void dyna_write_present(dyna_expr_t *expr, dyna_resolved_path_t *path, size_t position) {
    write_steps(expr, "attribute_exists(", path, position, ")");
    if (path->count)
        write_missing_values(expr, path, position, dyna_missing_values(path, position), " AND NOT ");
}

/* ---- Comparisons ---- */

/* The operand as one end of a comparison: the first or last of its spellings, if they are a range. */
static void write_bound(dyna_expr_t *expr, const dyna_resolved_path_t *path, const dyna_operand_t *operand,
                        bool last) {
    dyna_spelling_range_t range;
    if (dyna_spelling_range(&range, operand->type, dyna_operand_value(operand)))
        write_raw(expr, last ? &range.high : &range.low);
    else
        write_operand(expr, path, operand);
}

static void write_comparison(dyna_expr_t *expr, const dyna_resolved_path_t *path, uint32_t comparison,
                             const dyna_operand_t *operand) {
    write_path(expr, "", path, comparisons[comparison]);
    write_bound(expr, path, operand, comparison == DYNA_LE || comparison == DYNA_GT);
}

void dyna_write_equals(dyna_expr_t *expr, const dyna_resolved_path_t *path, const dyna_type_t *type,
                       const void *value) {
    write_path(expr, "", path, " = ");
    dyna_expr_typed(expr, type, value, dyna_resolved_path_label(path));
}

/* ---- Orders that differ from that of the stored forms ---- */

static bool is_id(const dyna_type_t *type) {
    return type && !type->converter && (type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID);
}

static void write_text_comparison(dyna_expr_t *expr, const char *before, const dyna_resolved_path_t *path,
                                  uint32_t comparison, const char *text, size_t len) {
    write_path(expr, before, path, comparisons[comparison]);
    dyna_expr_string(expr, dyna_sn(text, len));
}

/* Capitals sort before small letters. Between the bound in capitals and the one in small letters, a text is
 * in capitals if it lies below the bound's leading digits and an "a". */
static void write_id_text_order(dyna_expr_t *expr, const dyna_resolved_path_t *path, uint32_t comparison,
                                const char *text, size_t len) {
    char capitals[DYNA_UUID_TEXT_SIZE], small[DYNA_UUID_TEXT_SIZE], border[DYNA_UUID_TEXT_SIZE];
    size_t border_len = 0;
    for (size_t i = 0; i < len; i++) {
        small[i] = dyna_ascii_lower(text[i]);
        bool is_letter = dyna_ascii_small(small[i]);
        capitals[i] = (char)(is_letter ? small[i] - 'a' + 'A' : small[i]);
        border[i] = (char)(is_letter ? 'a' : small[i]);
        if (is_letter && !border_len) border_len = i + 1;
    }
    bool below = comparison == DYNA_LT || comparison == DYNA_LE;
    write_path(expr, "size(", path, ") = ");
    dyna_expr_number(expr, (int64_t)len);
    write_text_comparison(expr, border_len ? " AND (" : " AND ", path, comparison, below ? capitals : small,
                          len);
    if (!border_len) return;
    write_text_comparison(expr, " OR ", path, below ? DYNA_GE : DYNA_LT, border, border_len);
    write_text_comparison(expr, " AND ", path, comparison, below ? small : capitals, len);
    dyna_expr_write(expr, ")");
}

static dyna_binding_t write_id_order(dyna_expr_t *expr, dyna_resolved_path_t *path, uint32_t comparison,
                                     const dyna_operand_t *operand) {
    char text[DYNA_UUID_TEXT_SIZE];
    const void *id = dyna_operand_value(operand);
    dyna_write_type_test(expr, path, path->count - 1, DYNA_VALUE_S);
    if (operand->type->kind == DYNA_TYPE_ULID) {
        dyna_expr_write(expr, " AND ");
        write_id_text_order(expr, path, comparison, text, dyna_ulid_write(text, id));
        return DYNA_BINDS_AND;
    }
    size_t len = dyna_uuid_write(text, id), digit_count = 0;
    dyna_expr_write(expr, " AND (");
    write_id_text_order(expr, path, comparison, text, len);
    for (size_t i = 0; i < len; i++)
        if (text[i] != '-') text[digit_count++] = text[i];
    dyna_expr_write(expr, " OR ");
    write_id_text_order(expr, path, comparison, text, digit_count);
    dyna_expr_write(expr, ") OR ");
    dyna_write_type_test(expr, path, path->count - 1, DYNA_VALUE_B);
    write_path(expr, " AND ", path, comparisons[comparison]);
    dyna_value_t bytes = dyna_value_bytes(dyna_bytes(id, sizeof(dyna_uuid_t)));
    write_raw(expr, &bytes);
    return DYNA_BINDS_OR;
}

static dyna_binding_t write_order(dyna_expr_t *expr, dyna_resolved_path_t *path, uint32_t comparison,
                                  const dyna_operand_t *operand) {
    if (is_id(operand->type)) return write_id_order(expr, path, comparison, operand);
    dyna_value_t uncut;
    if (!dyna_uncut_epoch(&uncut, operand->type, dyna_operand_value(operand))) {
        write_comparison(expr, path, comparison, operand);
        return DYNA_BINDS_AND;
    }
    /* What a write makes of the time counts as equal to it. Any other number has its exact place. */
    write_path(expr, "", path, comparisons[comparison]);
    write_raw(expr, &uncut);
    if (comparison == DYNA_LE || comparison == DYNA_GT) return DYNA_BINDS_AND;
    dyna_expr_write(expr, comparison == DYNA_LT ? " AND " : " OR ");
    write_comparison(expr, path, comparison == DYNA_LT ? DYNA_NE : DYNA_EQ, operand);
    return comparison == DYNA_LT ? DYNA_BINDS_AND : DYNA_BINDS_OR;
}

static void write_between(dyna_expr_t *expr, dyna_resolved_path_t *path, const dyna_operand_t ends[2]) {
    dyna_value_t uncut;
    bool in_two_terms = is_id(ends->type) ||
                        dyna_uncut_epoch(&uncut, ends[0].type, dyna_operand_value(&ends[0])) ||
                        dyna_uncut_epoch(&uncut, ends[1].type, dyna_operand_value(&ends[1]));
    if (!in_two_terms) write_path(expr, "", path, " BETWEEN ");
    for (size_t i = 0; i < 2; i++) {
        if (i) dyna_expr_write(expr, " AND ");
        dyna_clause_t end = {.start = expr->out->len};
        if (in_two_terms)
            end.binding = write_order(expr, path, i ? DYNA_LE : DYNA_GE, &ends[i]);
        else
            write_bound(expr, path, &ends[i], i);
        dyna_clause_tighten(expr, &end);
    }
}

/* ---- Equality ---- */

static void write_in_range(dyna_expr_t *expr, const dyna_resolved_path_t *path,
                           const dyna_spelling_range_t *range) {
    write_path(expr, "", path, " BETWEEN ");
    write_raw(expr, &range->low);
    dyna_expr_write(expr, " AND ");
    write_raw(expr, &range->high);
}

/* Begins the operand at `position` of an IN. More than one IN takes become several, joined by OR. */
static void begin_listed(dyna_expr_t *expr, const dyna_resolved_path_t *path, size_t position) {
    if (position % DYNA_MAX_IN_OPERANDS)
        dyna_expr_write(expr, ", ");
    else
        write_path(expr, position ? ") OR " : "", path, " IN (");
}

/* That the attribute equals one of `count` values. The other spellings of a long list would not fit into 4
 * KB, so it is compared in ours alone. */
static dyna_binding_t write_one_of(dyna_expr_t *expr, const dyna_resolved_path_t *path,
                                   const dyna_type_t *type, const char *values, size_t count) {
    const dyna_type_t *spelled = count <= DYNA_MAX_IN_OPERANDS ? type : NULL;
    size_t size = type ? type->size : sizeof(dyna_value_t), listed = 0, ranges = 0;
    dyna_spelling_range_t range;
    for (size_t i = 0; i < count && dyna_expr_fits(expr); i++) {
        const void *value = values + i * size;
        if (dyna_own_spelling_may_leave_range(spelled) || !dyna_spelling_range(&range, spelled, value)) {
            begin_listed(expr, path, listed++);
            dyna_expr_typed(expr, type, value, dyna_resolved_path_label(path));
        }
        dyna_other_spellings_t others;
        dyna_other_spellings(&others, spelled, value);
        for (size_t j = 0; j < others.count; j++) {
            begin_listed(expr, path, listed++);
            write_raw(expr, &others.values[j]);
        }
    }
    if (listed) dyna_expr_write(expr, ")");
    for (size_t i = 0; spelled && i < count && dyna_expr_fits(expr); i++) {
        if (!dyna_spelling_range(&range, spelled, values + i * size)) continue;
        if (listed + ranges++) dyna_expr_write(expr, " OR ");
        write_in_range(expr, path, &range);
    }
    return listed > DYNA_MAX_IN_OPERANDS || ranges + (listed != 0) > 1 ? DYNA_BINDS_OR : DYNA_BINDS_AND;
}

/* Where a bool is stored as a number, any but 0 reads as true. */
static dyna_binding_t write_is_nonzero(dyna_expr_t *expr, const dyna_resolved_path_t *path) {
    write_path(expr, "", path, " > ");
    dyna_expr_number(expr, 0);
    write_path(expr, " OR ", path, " < ");
    dyna_expr_number(expr, 0);
    write_path(expr, " OR ", path, " = ");
    dyna_expr_json(expr, "{\"BOOL\":true}");
    return DYNA_BINDS_OR;
}

static void write_equality(dyna_expr_t *expr, const dyna_test_t *test, dyna_clause_t *clause) {
    const dyna_operand_t *operand = test->term->with.operands;
    const dyna_type_t *type = operand->type;
    const void *value = dyna_operand_value(operand);
    dyna_other_spellings_t others;
    dyna_spelling_range_t range;
    dyna_other_spellings(&others, type, value);
    if (dyna_compares_by_members(type)) {
        clause->binding = dyna_write_equal_members(expr, test->resolved, type, value);
    } else if (dyna_own_spelling_may_leave_range(type)) {
        clause->binding = write_one_of(expr, test->resolved, type, value, 1);
    } else if (dyna_spelling_range(&range, type, value)) {
        write_in_range(expr, test->resolved, &range);
    } else if (!others.count) {
        write_comparison(expr, test->resolved, test->op, operand);
        return;
    } else if (type->kind == DYNA_TYPE_BOOL && type->form == DYNA_FORM_NUMBER && *(const bool *)value) {
        clause->binding = write_is_nonzero(expr, test->resolved);
    } else {
        /* Not IN, which dynalite does not apply to bools. */
        write_comparison(expr, test->resolved, DYNA_EQ, operand);
        for (size_t i = 0; i < others.count; i++) {
            write_path(expr, " OR ", test->resolved, " = ");
            write_raw(expr, &others.values[i]);
        }
        clause->binding = DYNA_BINDS_OR;
    }
    if (test->op == DYNA_EQ) return;
    clause->holds_if_absent = false;
    dyna_clause_negate(expr, clause);
}

static dyna_binding_t write_in(dyna_expr_t *expr, const dyna_test_t *test) {
    const dyna_term_t *term = test->term;
    if (!term->with.many.count)
        dyna_expr_ok(expr, dyna_fail(DYNA_E_INVALID_ARGUMENT, "an `in` condition on %s has no values",
                                     dyna_resolved_path_label(test->resolved)));
    return write_one_of(expr, test->resolved, term->with.many.type, term->with.many.items,
                        term->with.many.count);
}

/* `opening` is a function's name and parenthesis. */
static void write_function(dyna_expr_t *expr, const char *opening, const dyna_resolved_path_t *path,
                           const dyna_operand_t *operand) {
    write_path(expr, opening, path, ", ");
    write_operand(expr, path, operand);
    dyna_expr_write(expr, ")");
}

static dyna_binding_t write_contains(dyna_expr_t *expr, const dyna_resolved_path_t *path,
                                     const dyna_operand_t *operand) {
    dyna_other_spellings_t others;
    dyna_element_spellings(&others, operand->type, dyna_operand_value(operand));
    write_function(expr, "contains(", path, operand);
    for (size_t i = 0; i < others.count; i++)
        write_function(expr, " OR contains(", path, &(dyna_operand_t){.as.value = others.values[i]});
    return others.count ? DYNA_BINDS_OR : DYNA_BINDS_AND;
}

/* Whether the test for a missing attribute stands for a comparison with an empty value, which a put leaves
 * out but another writer may have stored. */
static bool stands_for_empty(const dyna_test_t *test) {
    const dyna_operand_t *operand = test->term->with.operands;
    return test->op != test->term->op && !dyna_typed_is_absent(operand->type, 0, dyna_operand_value(operand));
}

dyna_clause_t dyna_write_stored_test(dyna_expr_t *expr, const dyna_test_t *test) {
    dyna_clause_t clause = {expr->out->len, DYNA_BINDS_AND, dyna_test_holds_if_missing(test)};
    dyna_resolved_path_t *path = test->resolved;
    const dyna_operand_t *operands = test->term->with.operands;
    size_t last = path->count - 1;
    switch (test->op) {
    case DYNA_EQ:
    case DYNA_NE: write_equality(expr, test, &clause); break;
    case DYNA_IS_BETWEEN: write_between(expr, path, operands); break;
    case DYNA_IS_IN: clause.binding = write_in(expr, test); break;
    case DYNA_IS_PRESENT:
        dyna_write_present(expr, path, last);
        if (!stands_for_empty(test)) break;
        dyna_expr_write(expr, " AND ");
        write_comparison(expr, path, DYNA_NE, operands);
        break;
    case DYNA_IS_MISSING:
        clause.binding = dyna_write_missing(expr, path, last);
        if (!stands_for_empty(test)) break;
        dyna_expr_write(expr, " OR ");
        write_comparison(expr, path, DYNA_EQ, operands);
        clause.binding = DYNA_BINDS_OR;
        break;
    case DYNA_IS_MISSING_OR_LT:
    case DYNA_IS_MISSING_OR_LE:
        dyna_write_missing(expr, path, last);
        dyna_expr_write(expr, " OR ");
        write_order(expr, path, test->op == DYNA_IS_MISSING_OR_LT ? DYNA_LT : DYNA_LE, operands);
        clause.binding = DYNA_BINDS_OR;
        break;
    case DYNA_IS_OF_TYPE: write_function(expr, "attribute_type(", path, operands); break;
    case DYNA_IS_PREFIXED: write_function(expr, "begins_with(", path, operands); break;
    case DYNA_IS_CONTAINING: clause.binding = write_contains(expr, path, operands); break;
    case DYNA_IS_OF_SIZE:
        write_path(expr, "size(", path, ")");
        dyna_expr_write(expr, comparisons[operands[1].as.value.as.int64]);
        write_operand(expr, path, operands);
        break;
    default: clause.binding = write_order(expr, path, test->op, operands);
    }
    return clause;
}
