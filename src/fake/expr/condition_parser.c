/* Conditions, filters and key conditions. Parentheses may hold a condition or an operand, so the rules
 * parse either, and each place that needs a condition checks that it got one. */
#include "fake/expr/parser.h"

static dyna_code_t parse_or(dyna_db_parser_t *parser, dyna_db_expr_t **expr);

/* Call it while the token after `expr` is the current one. */
static dyna_code_t need_condition(dyna_db_parser_t *parser, const dyna_db_expr_t *expr) {
    if (expr->op <= DYNA_DB_VALUE) return dyna_db_syntax_error(parser);
    if (expr->op == DYNA_DB_SIZE)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_MISUSED_FUNCTION,
                     "The function is not allowed to be used this way in an expression; function: size");
    if (parser->problem > DYNA_DB_PROBLEM_EARLIER && parser->problem != DYNA_DB_PROBLEM_NONE)
        parser->problem = DYNA_DB_PROBLEM_EARLIER;
    return DYNA_OK;
}

static dyna_code_t parse_next_operand(dyna_db_parser_t *parser, dyna_db_expr_t *comparison) {
    dyna_db_expr_t *operand;
    DYNA_TRY(dyna_db_parse_operand(parser, parse_or, &operand));
    dyna_db_add_operand(comparison, operand);
    return DYNA_OK;
}

static dyna_code_t parse_comparison(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(dyna_db_parse_operand(parser, parse_or, expr));
    dyna_db_expr_t *subject = *expr;
    dyna_db_operator_t op = DYNA_DB_EQ;
    while (op <= DYNA_DB_IN && !dyna_db_accept(parser, dyna_db_operator_name(op))) op++;
    if (op > DYNA_DB_IN) return DYNA_OK;
    DYNA_TRY(dyna_db_new_expr(parser, op, expr));
    dyna_db_add_operand(*expr, subject);
    if (op == DYNA_DB_IN) DYNA_TRY(dyna_db_expect(parser, "("));
    DYNA_TRY(parse_next_operand(parser, *expr));
    if (op == DYNA_DB_IN) {
        while (dyna_db_accept(parser, ",")) DYNA_TRY(parse_next_operand(parser, *expr));
        DYNA_TRY(dyna_db_expect(parser, ")"));
    } else if (op == DYNA_DB_BETWEEN) {
        DYNA_TRY(dyna_db_expect(parser, "AND"));
        DYNA_TRY(parse_next_operand(parser, *expr));
    }
    return dyna_db_check_operands(parser, *expr);
}

static dyna_code_t parse_condition_into(dyna_db_parser_t *parser, dyna_db_rule_t rule,
                                        dyna_db_expr_t *parent) {
    dyna_db_expr_t *operand;
    DYNA_TRY(rule(parser, &operand));
    dyna_db_add_operand(parent, operand);
    return need_condition(parser, operand);
}

static dyna_code_t parse_not(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    if (!dyna_db_accept(parser, "NOT")) return parse_comparison(parser, expr);
    DYNA_TRY(dyna_db_new_expr(parser, DYNA_DB_NOT, expr));
    return parse_condition_into(parser, parse_not, *expr);
}

static dyna_code_t parse_chain(dyna_db_parser_t *parser, dyna_db_operator_t op, dyna_db_rule_t link,
                               dyna_db_expr_t **expr) {
    DYNA_TRY(link(parser, expr));
    while (dyna_db_token_is(parser->token, dyna_db_operator_name(op))) {
        dyna_db_expr_t *left = *expr;
        DYNA_TRY(need_condition(parser, left));
        dyna_db_advance(parser);
        DYNA_TRY(dyna_db_new_expr(parser, op, expr));
        dyna_db_add_operand(*expr, left);
        DYNA_TRY(parse_condition_into(parser, link, *expr));
    }
    return DYNA_OK;
}

static dyna_code_t parse_and(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    return parse_chain(parser, DYNA_DB_AND, parse_not, expr);
}

static dyna_code_t parse_or(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    return parse_chain(parser, DYNA_DB_OR, parse_and, expr);
}

dyna_code_t dyna_db_parse_condition(dyna_db_parser_t *parser, const dyna_db_expr_t **condition) {
    dyna_db_expr_t *expr;
    parser->in_condition = true;
    DYNA_TRY(parse_or(parser, &expr));
    *condition = expr;
    return need_condition(parser, expr);
}
