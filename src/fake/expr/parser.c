/* Tokens, paths and operands. */
#include "fake/expr/parser.h"

enum { MAX_OPERATORS = 300, MAX_NESTING = 2 * MAX_OPERATORS };

const char *dyna_db_operator_name(dyna_db_operator_t op) {
    static const char *const names[] = {"",
                                        "",
                                        "=",
                                        "<>",
                                        "<",
                                        "<=",
                                        ">",
                                        ">=",
                                        "BETWEEN",
                                        "IN",
                                        "AND",
                                        "OR",
                                        "NOT",
                                        "+",
                                        "-",
                                        "attribute_exists",
                                        "attribute_not_exists",
                                        "attribute_type",
                                        "begins_with",
                                        "contains",
                                        "size",
                                        "if_not_exists",
                                        "list_append",
                                        "",
                                        "NOT_CONTAINS"};
    _Static_assert(DYNA_COUNT(names) == DYNA_DB_NOT_CONTAINS + 1, "a name for each operator");
    return names[op];
}

void dyna_db_advance(dyna_db_parser_t *parser) {
    parser->previous = parser->token;
    parser->token = dyna_db_token_at(parser->source, parser->token.end);
}

bool dyna_db_accept(dyna_db_parser_t *parser, const char *text) {
    if (!dyna_db_token_is(parser->token, text)) return false;
    dyna_db_advance(parser);
    return true;
}

dyna_code_t dyna_db_expect(dyna_db_parser_t *parser, const char *text) {
    return dyna_db_accept(parser, text) ? DYNA_OK : dyna_db_syntax_error(parser);
}

dyna_code_t dyna_db_syntax_error(dyna_db_parser_t *parser) {
    dyna_db_token_t token = parser->token, next = dyna_db_token_at(parser->source, token.end);
    size_t start = parser->previous.kind ? parser->previous.start : 0;
    dyna_str_t near = dyna_sn(parser->source.ptr + start, next.end - start);
    dyna_str_t text = token.kind ? token.text : dyna_s("<EOF>");
    return DYNA_DB_INVALID(parser->job, "Syntax error; token: \"%.*s\", near: \"%.*s\"", DYNA_STR_ARGS(text),
                           DYNA_STR_ARGS(near));
}

dyna_code_t dyna_db_check_operator_count(dyna_db_parser_t *parser) {
    if (parser->operators <= MAX_OPERATORS) return DYNA_OK;
    return DYNA_DB_INVALID(parser->job, "The expression contains too many operators; operator count: %zu",
                           parser->operators);
}

dyna_db_expr_t *dyna_db_expr(dyna_db_job_t *job, dyna_db_operator_t op) {
    return dyna_arena_copy(job->arena, &(dyna_db_expr_t){.op = op}, sizeof(dyna_db_expr_t));
}

dyna_db_expr_t *dyna_db_value_expr(dyna_db_job_t *job, dyna_value_t value) {
    dyna_db_expr_t *expr = dyna_db_expr(job, DYNA_DB_VALUE);
    if (expr) expr->value = dyna_arena_copy(job->arena, &value, sizeof value);
    return expr && expr->value ? expr : NULL;
}

dyna_code_t dyna_db_new_expr(dyna_db_parser_t *parser, dyna_db_operator_t op, dyna_db_expr_t **expr) {
    parser->operators += op > DYNA_DB_VALUE;
    *expr = dyna_db_expr(parser->job, op);
    return *expr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

void dyna_db_add_operand(dyna_db_expr_t *expr, dyna_db_expr_t *operand) {
    *(expr->last ? &expr->last->next : &expr->first) = operand;
    expr->last = operand;
    expr->count++;
}

static const dyna_value_t *use_placeholder(dyna_db_placeholders_t *placeholders, dyna_str_t text) {
    size_t position = dyna_db_position(&placeholders->entries, text);
    if (position == placeholders->entries.count) return NULL;
    placeholders->used[position] = true;
    return &placeholders->entries.attributes[position].value;
}

static dyna_code_t parse_name(dyna_db_parser_t *parser, dyna_db_step_t *step) {
    dyna_db_token_t token = parser->token;
    *step = (dyna_db_step_t){.name = token.text};
    if (token.kind == DYNA_DB_TOKEN_NAME_REF) {
        const dyna_value_t *name = use_placeholder(parser->names, token.text);
        if (name)
            step->name = name->as.text;
        else
            DYNA_DB_NOTE(
                parser, DYNA_DB_PROBLEM_NAME,
                "An expression attribute name used in the document path is not defined; attribute name: %.*s",
                DYNA_STR_ARGS(token.text));
    } else if (token.kind != DYNA_DB_TOKEN_WORD) {
        return dyna_db_syntax_error(parser);
    } else if (dyna_db_is_reserved(token.text)) {
        dyna_db_problem_t kind =
            parser->in_condition ? DYNA_DB_PROBLEM_RESERVED : DYNA_DB_PROBLEM_RESERVED_TARGET;
        DYNA_DB_NOTE(parser, kind, "Attribute name is a reserved keyword; reserved keyword: %.*s",
                     DYNA_STR_ARGS(token.text));
    }
    dyna_db_advance(parser);
    return DYNA_OK;
}

static dyna_code_t parse_index(dyna_db_parser_t *parser, dyna_db_step_t *step) {
    if (parser->token.kind != DYNA_DB_TOKEN_DIGITS) return dyna_db_syntax_error(parser);
    uint64_t index = UINT64_MAX;
    if (dyna_uint_read(&index, parser->token.text) != DYNA_NUMBER_OK || index > INT32_MAX)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_NAME,
                     "List index is not within the allowable range; index: [%.*s]",
                     DYNA_STR_ARGS(parser->token.text));
    *step = (dyna_db_step_t){.index = (size_t)index};
    dyna_db_advance(parser);
    return dyna_db_expect(parser, "]");
}

dyna_code_t dyna_db_parse_path(dyna_db_parser_t *parser, dyna_db_path_t *path) {
    dyna_db_step_t steps[DYNA_MAX_DEPTH + 1];
    size_t count = 1;
    DYNA_TRY(parse_name(parser, &steps[0]));
    for (;; count++) {
        dyna_db_step_t *step = &steps[count < DYNA_MAX_DEPTH ? count : DYNA_MAX_DEPTH];
        if (dyna_db_accept(parser, "."))
            DYNA_TRY(parse_name(parser, step));
        else if (dyna_db_accept(parser, "["))
            DYNA_TRY(parse_index(parser, step));
        else
            break;
    }
    if (count > DYNA_MAX_DEPTH) {
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_NAME,
                     "The document path has too many nesting levels; nesting levels: %zu", count);
        count = DYNA_MAX_DEPTH;
    }
    *path = (dyna_db_path_t){dyna_arena_copy(parser->job->arena, steps, count * sizeof *steps), count};
    return path->steps ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t parse_value(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(dyna_db_new_expr(parser, DYNA_DB_VALUE, expr));
    (*expr)->value = use_placeholder(parser->values, parser->token.text);
    dyna_db_problem_t kind = parser->in_condition ? DYNA_DB_PROBLEM_NAME : DYNA_DB_PROBLEM_VALUE;
    if (!(*expr)->value)
        DYNA_DB_NOTE(parser, kind,
                     "An expression attribute value used in expression is not defined; attribute value: %.*s",
                     DYNA_STR_ARGS(parser->token.text));
    dyna_db_advance(parser);
    return DYNA_OK;
}

static dyna_code_t parse_call(dyna_db_parser_t *parser, dyna_db_rule_t inner, dyna_db_expr_t **call) {
    dyna_str_t name = parser->token.text;
    dyna_db_operator_t op = DYNA_DB_EXISTS;
    while (op < DYNA_DB_UNKNOWN_FUNCTION && !dyna_str_is(name, dyna_db_operator_name(op))) op++;
    DYNA_TRY(dyna_db_new_expr(parser, op, call));
    if (++parser->call_depth > MAX_OPERATORS) return dyna_db_check_operator_count(parser); /* for the stack */
    dyna_db_advance(parser);
    dyna_db_advance(parser);
    do {
        dyna_db_expr_t *operand;
        DYNA_TRY(dyna_db_parse_operand(parser, inner, &operand));
        dyna_db_add_operand(*call, operand);
    } while (dyna_db_accept(parser, ","));
    DYNA_TRY(dyna_db_expect(parser, ")"));
    parser->call_depth--;
    if (op == DYNA_DB_UNKNOWN_FUNCTION)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_UNKNOWN_FUNCTION, "Invalid function name; function: %.*s",
                     DYNA_STR_ARGS(name));
    else if (parser->in_condition != (op <= DYNA_DB_SIZE))
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_UNKNOWN_FUNCTION,
                     "The function is not allowed in %s expression; function: %s",
                     parser->in_condition ? "a condition" : "an update", dyna_db_operator_name(op));
    return dyna_db_check_operands(parser, *call);
}

static dyna_code_t parse_parenthesized(dyna_db_parser_t *parser, dyna_db_rule_t inner,
                                       dyna_db_expr_t **expr) {
    static const char redundant[] = "The expression has redundant parentheses;";
    /* No more levels than this can each hold an operator, and the stack is finite. */
    if (++parser->depth > MAX_NESTING) return DYNA_DB_INVALID(parser->job, "%s", redundant);
    DYNA_TRY(inner(parser, expr));
    DYNA_TRY(dyna_db_expect(parser, ")"));
    parser->depth--;
    if ((*expr)->parenthesized) DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_PARENTHESES, "%s", redundant);
    (*expr)->parenthesized = true;
    return DYNA_OK;
}

dyna_code_t dyna_db_parse_operand(dyna_db_parser_t *parser, dyna_db_rule_t inner, dyna_db_expr_t **expr) {
    if (dyna_db_accept(parser, "(")) return parse_parenthesized(parser, inner, expr);
    if (parser->token.kind == DYNA_DB_TOKEN_VALUE_REF) return parse_value(parser, expr);
    if (parser->token.kind == DYNA_DB_TOKEN_WORD &&
        dyna_db_token_is(dyna_db_token_at(parser->source, parser->token.end), "("))
        return parse_call(parser, inner, expr);
    DYNA_TRY(dyna_db_new_expr(parser, DYNA_DB_PATH, expr));
    return dyna_db_parse_path(parser, &(*expr)->path);
}

const char *dyna_db_path_text(dyna_db_job_t *job, dyna_db_path_t path) {
    dyna_buf_t *text = dyna_db_scratch(job);
    for (size_t i = 0; i < path.count; i++) {
        dyna_buf_cstr(text, i ? ", " : "[");
        if (path.steps[i].name.ptr)
            dyna_buf_str(text, path.steps[i].name);
        else
            dyna_buf_printf(text, "[%zu]", path.steps[i].index);
    }
    dyna_buf_char(text, ']');
    dyna_str_t kept;
    return dyna_db_keep_scratch(job, &kept) == DYNA_OK ? kept.ptr : NULL;
}
