/* Text expressions. They are parsed and written anew, so that a mistake is refused with its place, bare names
 * become placeholders, and surplus parentheses go. */
#include "codec/expr/term.h"
#include "core/ascii.h"
#include "core/list.h"

typedef struct {
    dyna_expr_t *expr;
    dyna_resolved_path_t *base;
    const dyna_record_t *record; /* or NULL */
    const char *text, *at;
    const dyna_hole_t *holes;
    size_t hole_count, holes_used;
    unsigned depth;
    bool named; /* the current comparison names an attribute */
} parser_t;

static bool ok(parser_t *parser) { return dyna_expr_fits(parser->expr); }

static void refuse(parser_t *parser, const char *problem) {
    if (!ok(parser)) return;
    parser->expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "at byte %zu of a text expression: %s",
                                   (size_t)(parser->at - parser->text), problem);
}

static bool is_name_char(char c) { return dyna_ascii_alnum(c) || c == '_' || (c & 0x80); }

static const char *past_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static char peek(parser_t *parser) {
    parser->at = past_space(parser->at);
    return *parser->at;
}

static bool take(parser_t *parser, const char *symbol) {
    size_t len = strlen(symbol);
    if (!ok(parser) || !peek(parser) || strncmp(parser->at, symbol, len) != 0) return false;
    parser->at += len;
    return true;
}

static bool take_keyword(parser_t *parser, const char *word) {
    size_t len = strlen(word);
    if (!ok(parser) || !peek(parser)) return false;
    dyna_str_t next = dyna_sn(parser->at, strnlen(parser->at, len));
    if (!dyna_ascii_equal(next, dyna_sn(word, len)) || is_name_char(parser->at[len])) return false;
    parser->at += len;
    return true;
}

/* Takes and writes `function`( if that comes next. */
static bool take_call(parser_t *parser, const char *function) {
    size_t len = strlen(function);
    if (!ok(parser) || !peek(parser) || strncmp(parser->at, function, len) != 0) return false;
    const char *after = past_space(parser->at + len);
    if (*after != '(') return false;
    parser->at = after + 1;
    dyna_expr_write(parser->expr, function);
    dyna_expr_write(parser->expr, "(");
    return true;
}

static void expect_comma(parser_t *parser) {
    if (!take(parser, ",")) refuse(parser, "expected a comma");
    dyna_expr_write(parser->expr, ", ");
}

static void expect_close(parser_t *parser) {
    if (!take(parser, ")")) refuse(parser, "expected a closing parenthesis");
    dyna_expr_write(parser->expr, ")");
}

static bool descend(parser_t *parser) {
    if (++parser->depth > DYNA_MAX_NESTING) refuse(parser, "it is nested too deeply");
    return ok(parser);
}

static dyna_str_t take_path_text(parser_t *parser) {
    const char *start = parser->at;
    while (is_name_char(*parser->at) || *parser->at == '.' || *parser->at == '[' || *parser->at == ']')
        parser->at++;
    return dyna_sn(start, (size_t)(parser->at - start));
}

/* The table's own lookup reads past the end of a name, which a caller's text does not allow. */
static const dyna_name_t *find_name(const dyna_record_t *record, dyna_str_t attribute) {
    for (size_t i = 0; i < (size_t)1 << record->names.bits; i++) {
        const dyna_name_t *name = &record->names.buckets[i];
        if (name->role && dyna_str_equal(dyna_sn(name->text, name->len), attribute)) return name;
    }
    return NULL;
}

/* A misspelt name would make a condition that never holds. The steps from `first` on are a bare path's. */
static void check_declared(parser_t *parser, size_t first) {
    const dyna_record_t *record = parser->record;
    const dyna_type_t *type = NULL;
    for (size_t i = first; i < parser->base->count && (record || type); i++) {
        const dyna_name_t *name = record ? find_name(record, parser->base->steps[i].name) : NULL;
        if (record && !name) {
            refuse(parser, "the schema has no such attribute; a hole with a raw path names any");
            return;
        }
        if (record && name->role != DYNA_NAME_FIELD && name->role != DYNA_NAME_FORMER) return;
        type = record ? record->fields[name->field].type : type->element;
        if (type && type->converter) return;
        record = type ? type->record : NULL;
    }
}

/* A hole's path, a bare path, or the first continued by the second, as in ?.City or ?[0]. */
static void write_path(parser_t *parser, const dyna_hole_t *hole) {
    dyna_expr_t *expr = parser->expr;
    size_t base = parser->base->count;
    if (hole) dyna_expr_ok(expr, dyna_path_resolve(parser->base, &hole->path));
    bool continued = *parser->at == '.' || *parser->at == '[';
    if (hole && *parser->at == '.') parser->at++;
    if ((!hole || continued) && ok(parser))
        dyna_expr_ok(expr, dyna_path_resolve_text(parser->base, take_path_text(parser)));
    if (!hole && peek(parser) == '(') refuse(parser, "no such function belongs here");
    if (!hole) check_declared(parser, base);
    dyna_expr_path(expr, parser->base);
    parser->base->count = base;
    parser->named = true;
}

static void parse_simple(parser_t *parser, bool path_only) {
    if (!ok(parser)) return;
    char first = peek(parser);
    if (is_name_char(first) && !dyna_ascii_digit(first)) {
        write_path(parser, NULL);
        return;
    }
    if (first != '?') {
        refuse(parser, first == '#' || first == ':' ? "it takes ? and a hole, not a placeholder of its own"
                                                    : "expected a name, or ? for a hole");
        return;
    }
    if (parser->holes_used == parser->hole_count) {
        refuse(parser, "it has more ? than holes");
        return;
    }
    const dyna_hole_t *hole = &parser->holes[parser->holes_used++];
    if (hole->is_value && path_only) refuse(parser, "a value stands where an attribute belongs");
    parser->at++;
    if (hole->is_value)
        dyna_expr_typed(parser->expr, hole->operand.type, dyna_operand_value(&hole->operand), "a hole");
    else if (ok(parser))
        write_path(parser, hole);
}

/* ---- Conditions ---- */

static void parse_operand(parser_t *parser) {
    bool size = take_call(parser, "size");
    parse_simple(parser, size);
    if (size) expect_close(parser);
}

static void parse_in(parser_t *parser) {
    if (!take(parser, "(")) refuse(parser, "expected a parenthesis after IN");
    size_t count = 0;
    do {
        dyna_expr_write(parser->expr, count ? ", " : " IN (");
        if (++count > DYNA_MAX_IN_OPERANDS) refuse(parser, "IN takes at most 100 operands");
        parse_operand(parser);
    } while (take(parser, ","));
    expect_close(parser);
}

/* These return whether what they parsed holds where there is no item. */
static bool parse_comparator(parser_t *parser) {
    static const char *const symbols[] = {"<>", "<=", ">=", "=", "<", ">"};
    for (size_t i = 0; i < DYNA_COUNT(symbols); i++) {
        if (!take(parser, symbols[i])) continue;
        dyna_expr_write(parser->expr, " ");
        dyna_expr_write(parser->expr, symbols[i]);
        dyna_expr_write(parser->expr, " ");
        parse_operand(parser);
        return i == 0;
    }
    refuse(parser, "expected =, <>, <, <=, >, >=, BETWEEN or IN");
    return false;
}

static bool parse_comparison(parser_t *parser) {
    bool holds = false;
    parser->named = false;
    parse_operand(parser);
    if (take_keyword(parser, "BETWEEN")) {
        dyna_expr_write(parser->expr, " BETWEEN ");
        parse_operand(parser);
        if (!take_keyword(parser, "AND")) refuse(parser, "expected the AND of a BETWEEN");
        dyna_expr_write(parser->expr, " AND ");
        parse_operand(parser);
    } else if (take_keyword(parser, "IN")) {
        parse_in(parser);
    } else {
        holds = parse_comparator(parser);
    }
    if (!parser->named) refuse(parser, "a comparison names no attribute");
    return holds;
}

static bool parse_test(parser_t *parser) {
    static const struct {
        const char *name;
        bool binary, holds_if_absent;
    } functions[] = {{"attribute_exists", false, false},
                     {"attribute_not_exists", false, true},
                     {"attribute_type", true, false},
                     {"begins_with", true, false},
                     {"contains", true, false}};
    for (size_t i = 0; i < DYNA_COUNT(functions); i++) {
        if (!take_call(parser, functions[i].name)) continue;
        parse_simple(parser, true);
        if (functions[i].binary) {
            expect_comma(parser);
            parse_operand(parser);
        }
        expect_close(parser);
        return functions[i].holds_if_absent;
    }
    return parse_comparison(parser);
}

static dyna_clause_t parse_or(parser_t *parser);

static dyna_clause_t parse_factor(parser_t *parser) {
    dyna_clause_t clause = {.start = parser->expr->out->len, .binding = DYNA_BINDS_AND};
    if (!descend(parser)) return clause;
    if (take_keyword(parser, "NOT")) {
        clause = parse_factor(parser);
        dyna_clause_negate(parser->expr, &clause);
    } else if (take(parser, "(")) {
        clause = parse_or(parser);
        if (!take(parser, ")")) refuse(parser, "expected a closing parenthesis");
    } else {
        clause.holds_if_absent = parse_test(parser);
    }
    parser->depth--;
    return clause;
}

static dyna_clause_t parse_and(parser_t *parser) {
    dyna_clause_t whole = parse_factor(parser);
    while (take_keyword(parser, "AND")) {
        dyna_clause_tighten(parser->expr, &whole);
        dyna_expr_write(parser->expr, " AND ");
        dyna_clause_t next = parse_factor(parser);
        dyna_clause_tighten(parser->expr, &next);
        dyna_clause_join(&whole, next, DYNA_BINDS_AND);
    }
    return whole;
}

static dyna_clause_t parse_or(parser_t *parser) {
    dyna_clause_t whole = parse_and(parser);
    while (take_keyword(parser, "OR")) {
        dyna_expr_write(parser->expr, " OR ");
        dyna_clause_join(&whole, parse_and(parser), DYNA_BINDS_OR);
    }
    return whole;
}

/* ---- The right side of SET ---- */

static void parse_source(parser_t *parser, bool appended) {
    if (!descend(parser)) return;
    bool fallback = take_call(parser, "if_not_exists");
    bool call = fallback || take_call(parser, "list_append");
    bool appends = call && !fallback;
    if (appends && appended) refuse(parser, "DynamoDB takes no list_append directly inside another");
    if (appends)
        parse_source(parser, true);
    else
        parse_simple(parser, fallback);
    if (call) {
        expect_comma(parser);
        parse_source(parser, appends);
        expect_close(parser);
    }
    parser->depth--;
}

static parser_t parser_of(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *base) {
    return (parser_t){.expr = expr,
                      .base = base,
                      .record = term->with.many.record,
                      .text = term->with.many.text,
                      .at = term->with.many.text,
                      .holes = term->with.many.items,
                      .hole_count = term->with.many.count};
}

static void expect_end(parser_t *parser) {
    if (peek(parser)) refuse(parser, "expected its end");
    if (parser->holes_used < parser->hole_count) refuse(parser, "it has fewer ? than holes");
}

dyna_clause_t dyna_text_condition(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *base) {
    parser_t parser = parser_of(expr, term, base);
    dyna_clause_t clause = parse_or(&parser);
    expect_end(&parser);
    return clause;
}

void dyna_text_assignment(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *base) {
    parser_t parser = parser_of(expr, term, base);
    parse_source(&parser, false);
    bool plus = take(&parser, "+");
    if (plus || take(&parser, "-")) {
        dyna_expr_write(expr, plus ? " + " : " - ");
        parse_source(&parser, false);
    }
    expect_end(&parser);
}
