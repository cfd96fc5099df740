/* What the parts of the PartiQL parser share. It descends recursively, and stops at the first syntax error.
 */
#pragma once

#include "fake/expr/parser.h"
#include "fake/partiql/lexer.h"

typedef struct {
    dyna_db_job_t *job;
    dyna_db_parser_t checks; /* notes what is wrong with operands and paths, as it does for expressions */
    dyna_str_t source;
    dyna_db_sql_token_t token;
    const dyna_value_t *parameters;
    size_t parameters_used; /* there are as many as the source has question marks */
    size_t depth;
} dyna_db_sql_parser_t;

void dyna_db_sql_advance(dyna_db_sql_parser_t *parser);

/* Passes the token if it is that sign or keyword. The second refuses any other. */
bool dyna_db_sql_accept(dyna_db_sql_parser_t *parser, const char *text);
dyna_code_t dyna_db_sql_expect(dyna_db_sql_parser_t *parser, const char *text);

/* Refuses the current token, in whose place the statement needs `wanted`. */
dyna_code_t dyna_db_sql_unexpected(dyna_db_sql_parser_t *parser, const char *wanted);

/* Counts one more level of nesting, and refuses more than the stack should hold. The caller lowers `depth`.
 */
dyna_code_t dyna_db_sql_descend(dyna_db_sql_parser_t *parser);

/* A name, with or without double quotes. */
dyna_code_t dyna_db_sql_name(dyna_db_sql_parser_t *parser, dyna_str_t *name);

/* A path such as a."b"[0]['c']. */
dyna_code_t dyna_db_sql_path(dyna_db_sql_parser_t *parser, dyna_db_path_t *path);

/* A literal or a parameter. */
dyna_code_t dyna_db_sql_value(dyna_db_sql_parser_t *parser, dyna_value_t *value);

/* A value, a path or a call of a function. */
dyna_code_t dyna_db_sql_operand(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr);

/* The condition of a WHERE. */
dyna_code_t dyna_db_sql_condition(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr);
