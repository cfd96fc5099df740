/* Parses the condition of a WHERE. OR binds loosest, then AND, NOT and the comparisons. */
#include "fake/partiql/parser.h"

/* Makes `*expr` the first operand of a new node, which takes its place. */
static dyna_code_t wrap(dyna_db_sql_parser_t *parser, dyna_db_operator_t op, dyna_db_expr_t **expr) {
    dyna_db_expr_t *inner = *expr;
    DYNA_TRY(dyna_db_new_expr(&parser->checks, op, expr));
    dyna_db_add_operand(*expr, inner);
    return DYNA_OK;
}

static dyna_code_t parse_next_operand(dyna_db_sql_parser_t *parser, dyna_db_expr_t *comparison) {
    dyna_db_expr_t *operand;
    DYNA_TRY(dyna_db_sql_operand(parser, &operand));
    dyna_db_add_operand(comparison, operand);
    return DYNA_OK;
}

/* What follows IS or IS NOT. */
static dyna_code_t parse_is(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    if (dyna_db_sql_accept(parser, "MISSING")) return wrap(parser, DYNA_DB_NOT_EXISTS, expr);
    if (!dyna_db_sql_accept(parser, "NULL")) return dyna_db_sql_unexpected(parser, "MISSING or NULL");
    dyna_db_expr_t *type = dyna_db_value_expr(parser->job, dyna_value_s("NULL"));
    if (!type) return DYNA_E_NO_MEMORY;
    DYNA_TRY(wrap(parser, DYNA_DB_HAS_TYPE, expr));
    dyna_db_add_operand(*expr, type);
    return DYNA_OK;
}

static dyna_code_t parse_in(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    bool round = dyna_db_sql_accept(parser, "(");
    if (!round) DYNA_TRY(dyna_db_sql_expect(parser, "["));
    DYNA_TRY(wrap(parser, DYNA_DB_IN, expr));
    do DYNA_TRY(parse_next_operand(parser, *expr));
    while (dyna_db_sql_accept(parser, ","));
    return dyna_db_sql_expect(parser, round ? ")" : "]");
}

static dyna_code_t parse_between(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(wrap(parser, DYNA_DB_BETWEEN, expr));
    DYNA_TRY(parse_next_operand(parser, *expr));
    DYNA_TRY(dyna_db_sql_expect(parser, "AND"));
    return parse_next_operand(parser, *expr);
}

static dyna_code_t parse_relation(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    dyna_db_operator_t op = DYNA_DB_EQ;
    if (dyna_db_sql_accept(parser, "!="))
        op = DYNA_DB_NE;
    else
        while (op <= DYNA_DB_GE && !dyna_db_sql_accept(parser, dyna_db_operator_name(op))) op++;
    if (op > DYNA_DB_GE) return dyna_db_sql_unexpected(parser, "a comparison");
    DYNA_TRY(wrap(parser, op, expr));
    return parse_next_operand(parser, *expr);
}

static dyna_code_t parse_comparison(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(dyna_db_sql_operand(parser, expr));
    if (dyna_db_is_condition(*expr)) return DYNA_OK;
    bool is = dyna_db_sql_accept(parser, "IS"), negated = dyna_db_sql_accept(parser, "NOT");
    if (is)
        DYNA_TRY(parse_is(parser, expr));
    else if (dyna_db_sql_accept(parser, "IN"))
        DYNA_TRY(parse_in(parser, expr));
    else if (dyna_db_sql_accept(parser, "BETWEEN"))
        DYNA_TRY(parse_between(parser, expr));
    else
        DYNA_TRY(negated ? dyna_db_sql_unexpected(parser, "IN or BETWEEN") : parse_relation(parser, expr));
    DYNA_TRY(dyna_db_check_operands(&parser->checks, *expr));
    return negated ? wrap(parser, DYNA_DB_NOT, expr) : DYNA_OK;
}

static dyna_code_t parse_factor(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(dyna_db_sql_descend(parser));
    if (dyna_db_sql_accept(parser, "NOT")) {
        DYNA_TRY(parse_factor(parser, expr));
        DYNA_TRY(wrap(parser, DYNA_DB_NOT, expr));
    } else if (dyna_db_sql_accept(parser, "(")) {
        DYNA_TRY(dyna_db_sql_condition(parser, expr));
        DYNA_TRY(dyna_db_sql_expect(parser, ")"));
    } else {
        DYNA_TRY(parse_comparison(parser, expr));
    }
    parser->depth--;
    return DYNA_OK;
}

/* A chain of AND is made of factors, and a chain of OR is made of chains of AND. */
static dyna_code_t parse_chain(dyna_db_sql_parser_t *parser, dyna_db_operator_t op, dyna_db_expr_t **expr) {
    size_t count = 0;
    do {
        dyna_db_expr_t *link;
        DYNA_TRY(op == DYNA_DB_OR ? parse_chain(parser, DYNA_DB_AND, &link) : parse_factor(parser, &link));
        if (++count == 1) {
            *expr = link;
            continue;
        }
        if (count == 2) DYNA_TRY(wrap(parser, op, expr));
        dyna_db_add_operand(*expr, link);
    } while (dyna_db_sql_accept(parser, dyna_db_operator_name(op)));
    return DYNA_OK;
}

dyna_code_t dyna_db_sql_condition(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    parser->checks.in_condition = true;
    return parse_chain(parser, DYNA_DB_OR, expr);
}
