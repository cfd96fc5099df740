/* What the parsers of conditions, updates and projections share. */
#pragma once

#include "fake/expr/expression.h"
#include "fake/expr/token.h"

/* The entries of ExpressionAttributeNames or ExpressionAttributeValues. */
typedef struct {
    dyna_item_t entries;
    bool *used;
} dyna_db_placeholders_t;

/* A syntax error ends parsing. Of all other problems the service reports the one that is first here. */
typedef enum {
    DYNA_DB_PROBLEM_PARENTHESES = 0,
    DYNA_DB_PROBLEM_RESERVED_TARGET, /* in an update or a projection */
    DYNA_DB_PROBLEM_UNKNOWN_FUNCTION,
    DYNA_DB_PROBLEM_MISUSED_FUNCTION,
    DYNA_DB_PROBLEM_RESERVED,
    DYNA_DB_PROBLEM_EARLIER, /* any of those below, in an earlier comparison of a condition */
    DYNA_DB_PROBLEM_SECTION,
    DYNA_DB_PROBLEM_NAME,
    DYNA_DB_PROBLEM_VALUE,
    DYNA_DB_PROBLEM_OVERLAP,
    DYNA_DB_PROBLEM_CONFLICT,
    DYNA_DB_PROBLEM_ACTION,
    DYNA_DB_PROBLEM_ARITY,
    DYNA_DB_PROBLEM_DISTINCT,
    DYNA_DB_PROBLEM_OPERAND,
    DYNA_DB_PROBLEM_NONE
} dyna_db_problem_t;

typedef struct {
    dyna_db_job_t *job;
    dyna_db_placeholders_t *names, *values;
    dyna_str_t source;
    bool in_condition;
    dyna_db_token_t previous, token;
    dyna_db_problem_t problem; /* its text is the job's message */
    size_t operators, depth, call_depth;
} dyna_db_parser_t;

/* Each parses all of the source. A refusal's text lacks the name of the expression. */
dyna_code_t dyna_db_parse_condition(dyna_db_parser_t *parser, const dyna_db_expr_t **condition);
dyna_code_t dyna_db_parse_update(dyna_db_parser_t *parser, dyna_db_targets_t *actions);
dyna_code_t dyna_db_parse_projection(dyna_db_parser_t *parser, dyna_db_targets_t *paths);

/* Notes a problem, unless a graver one is known, and goes on. It returns only if memory ran out. */
#define DYNA_DB_NOTE(parser, kind, ...)                                                                      \
    do {                                                                                                     \
        if ((kind) >= (parser)->problem) break;                                                              \
        (parser)->problem = (kind);                                                                          \
        if (DYNA_DB_INVALID((parser)->job, __VA_ARGS__) == DYNA_E_NO_MEMORY) return DYNA_E_NO_MEMORY;        \
    } while (0)

void dyna_db_advance(dyna_db_parser_t *parser);

/* Passes the token if it is that sign or keyword. */
bool dyna_db_accept(dyna_db_parser_t *parser, const char *text);
dyna_code_t dyna_db_expect(dyna_db_parser_t *parser, const char *text);

/* Refuses the current token. */
dyna_code_t dyna_db_syntax_error(dyna_db_parser_t *parser);

/* Refuses more operators and functions than an expression may have. */
dyna_code_t dyna_db_check_operator_count(dyna_db_parser_t *parser);

/* A node with no operand yet. Operators and functions count toward their limit. */
dyna_code_t dyna_db_new_expr(dyna_db_parser_t *parser, dyna_db_operator_t op, dyna_db_expr_t **expr);

dyna_code_t dyna_db_parse_path(dyna_db_parser_t *parser, dyna_db_path_t *path);

/* A path, a value, a function call, or in parentheses whatever `inner` parses. */
typedef dyna_code_t (*dyna_db_rule_t)(dyna_db_parser_t *parser, dyna_db_expr_t **expr);
dyna_code_t dyna_db_parse_operand(dyna_db_parser_t *parser, dyna_db_rule_t inner, dyna_db_expr_t **expr);

/* Notes what is wrong with the operands of an operator or a function. */
dyna_code_t dyna_db_check_operands(dyna_db_parser_t *parser, const dyna_db_expr_t *expr);

/* Whether it is true or false, as opposed to a value. */
bool dyna_db_is_condition(const dyna_db_expr_t *expr);

/* A path as messages give it, such as [a, [0]]. NULL if memory ran out. */
const char *dyna_db_path_text(dyna_db_job_t *job, dyna_db_path_t path);

/* Sorts a copy of the targets as they were written, and notes two whose paths overlap or conflict. */
dyna_code_t dyna_db_finish_targets(dyna_db_parser_t *parser, dyna_db_targets_t list,
                                   dyna_db_targets_t *targets);
