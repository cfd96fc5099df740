/* What can be seen to be wrong with operands before any item is read. */
#include "core/base64.h"
#include "fake/expr/parser.h"

enum { MAX_IN = 100 };

#define KIND(name) (1U << DYNA_VALUE_##name)
#define ORDERED (KIND(S) | KIND(N) | KIND(B))
#define INCORRECT_TYPE                                                                                       \
    "Incorrect operand type for operator or function; operator or function: %s, operand type: %s"

bool dyna_db_is_condition(const dyna_db_expr_t *expr) {
    return (expr->op >= DYNA_DB_EQ && expr->op <= DYNA_DB_NOT) ||
           (expr->op >= DYNA_DB_EXISTS && expr->op <= DYNA_DB_CONTAINS);
}

static dyna_value_kind_t known_kind(const dyna_db_expr_t *expr) {
    if (expr->op == DYNA_DB_SIZE) return DYNA_VALUE_N;
    return expr->value ? expr->value->kind : DYNA_VALUE_UNSET;
}

static unsigned accepted_kinds(dyna_db_operator_t op) {
    switch (op) {
    case DYNA_DB_LT:
    case DYNA_DB_LE:
    case DYNA_DB_GT:
    case DYNA_DB_GE:
    case DYNA_DB_BETWEEN: return ORDERED;
    case DYNA_DB_PLUS:
    case DYNA_DB_MINUS: return KIND(N);
    case DYNA_DB_BEGINS_WITH: return KIND(S) | KIND(B);
    case DYNA_DB_SIZE: return ~(KIND(N) | KIND(BOOL) | KIND(NULL));
    case DYNA_DB_LIST_APPEND: return KIND(L);
    default: return ~0U;
    }
}

static dyna_code_t check_each(dyna_db_parser_t *parser, const dyna_db_expr_t *expr) {
    for (const dyna_db_expr_t *operand = expr->first; operand; operand = operand->next) {
        dyna_value_kind_t kind = known_kind(operand);
        if (operand->op >= DYNA_DB_EQ && operand->op <= DYNA_DB_MINUS) return dyna_db_syntax_error(parser);
        if (dyna_db_is_condition(operand))
            DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_MISUSED_FUNCTION,
                         "The function is not allowed to be used this way in an expression; function: %s",
                         dyna_db_operator_name(operand->op));
        if (kind && !(accepted_kinds(expr->op) & 1U << kind))
            DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_OPERAND, INCORRECT_TYPE, dyna_db_operator_name(expr->op),
                         dyna_value_kind_name(kind));
    }
    return DYNA_OK;
}

static dyna_code_t check_distinct(dyna_db_parser_t *parser, const dyna_db_expr_t *expr) {
    dyna_db_path_t first = expr->first->path, second = expr->first->next->path;
    if (!first.count || !dyna_db_same_path(first, second)) return DYNA_OK;
    const char *text = dyna_db_path_text(parser->job, first);
    if (!text) return DYNA_E_NO_MEMORY;
    DYNA_DB_NOTE(
        parser, DYNA_DB_PROBLEM_DISTINCT,
        "The first operand must be distinct from the remaining operands for this operator or function; "
        "operator: %s, first operand: %s",
        dyna_db_operator_name(expr->op), text);
    return DYNA_OK;
}

static void write_bound(dyna_buf_t *text, const char *label, const dyna_value_t *value) {
    dyna_buf_printf(text, "%s bound operand: AttributeValue: {%s:", label, dyna_value_kind_name(value->kind));
    if (value->kind == DYNA_VALUE_B)
        dyna_buf_base64(text, value->as.bytes, DYNA_BASE64_STANDARD);
    else
        dyna_buf_str(text, value->as.text);
    dyna_buf_char(text, '}');
}

static dyna_code_t check_bounds(dyna_db_parser_t *parser, const dyna_value_t *low, const dyna_value_t *high) {
    if (!low || !high || !dyna_db_is_scalar(low->kind) || !dyna_db_is_scalar(high->kind)) return DYNA_OK;
    bool alike = low->kind == high->kind;
    if (alike && dyna_value_compare(low, high) <= 0) return DYNA_OK;
    dyna_buf_t *text = dyna_db_scratch(parser->job);
    write_bound(text, "lower", low);
    write_bound(text, ", upper", high);
    DYNA_TRY(dyna_buf_check(text));
    DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_OPERAND, "The BETWEEN operator requires %s; %s",
                 alike ? "upper bound to be greater than or equal to lower bound"
                       : "same data type for lower and upper bounds",
                 dyna_buf_view(text).ptr);
    return DYNA_OK;
}

static dyna_code_t check_type_name(dyna_db_parser_t *parser, const dyna_db_expr_t *type) {
    dyna_value_kind_t kind = known_kind(type);
    if (kind != DYNA_VALUE_S)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_OPERAND, INCORRECT_TYPE, "attribute_type",
                     kind ? dyna_value_kind_name(kind) : "{NS,SS,L,BS,N,M,B,BOOL,NULL,S}");
    else if (!dyna_db_kind_named(type->value->as.text))
        DYNA_DB_NOTE(
            parser, DYNA_DB_PROBLEM_OPERAND,
            "Invalid attribute type name found; type: %s, valid types: {B,NULL,SS,BOOL,L,BS,N,NS,S,M}",
            type->value->as.text.ptr);
    return DYNA_OK;
}

dyna_code_t dyna_db_check_operands(dyna_db_parser_t *parser, const dyna_db_expr_t *expr) {
    dyna_db_operator_t op = expr->op;
    const char *name = dyna_db_operator_name(op);
    bool presence = op == DYNA_DB_EXISTS || op == DYNA_DB_NOT_EXISTS;
    DYNA_TRY(check_each(parser, expr));
    if (op >= DYNA_DB_EXISTS && expr->count != (presence || op == DYNA_DB_SIZE ? 1U : 2U)) {
        DYNA_DB_NOTE(
            parser, DYNA_DB_PROBLEM_ARITY,
            "Incorrect number of operands for operator or function; operator or function: %s, number of "
            "operands: %zu",
            name, expr->count);
        return DYNA_OK;
    }
    if ((presence || op == DYNA_DB_IF_NOT_EXISTS) && expr->first->op != DYNA_DB_PATH)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_OPERAND,
                     "Operator or function requires a document path; operator or function: %s", name);
    if (op == DYNA_DB_IN && expr->count - 1 > MAX_IN)
        DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_ARITY,
                     "The IN operator is provided with too many operands; number of operands: %zu",
                     expr->count - 1);
    if (parser->in_condition && expr->count == 2 && op != DYNA_DB_IN) DYNA_TRY(check_distinct(parser, expr));
    if (op == DYNA_DB_HAS_TYPE) return check_type_name(parser, expr->first->next);
    if (op == DYNA_DB_BETWEEN)
        return check_bounds(parser, expr->first->next->value, expr->first->next->next->value);
    return DYNA_OK;
}
