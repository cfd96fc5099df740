/* Parses the clauses of SELECT, INSERT, UPDATE, DELETE and EXISTS. */
#include "fake/partiql/parser.h"
#include "fake/partiql/statement.h"

#include <stdlib.h>

static size_t count_tokens(dyna_str_t source, const char *text) {
    size_t count = 0;
    for (dyna_db_sql_token_t token = dyna_db_sql_token_at(source, 0); token.kind;
         token = dyna_db_sql_token_at(source, token.end))
        count += dyna_db_sql_is(token, text);
    return count;
}

/* Room for the columns or actions. Each but the first follows a comma, a SET or a REMOVE. */
static dyna_db_target_t *new_targets(const dyna_db_sql_parser_t *parser) {
    size_t room = 1 + count_tokens(parser->source, ",") + count_tokens(parser->source, "SET") +
                  count_tokens(parser->source, "REMOVE");
    return dyna_arena_alloc(parser->job->arena, room, sizeof(dyna_db_target_t));
}

static dyna_code_t parse_source(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    DYNA_TRY(dyna_db_sql_name(parser, &statement->table));
    if (!dyna_db_sql_accept(parser, ".")) return DYNA_OK;
    DYNA_TRY(dyna_db_sql_name(parser, &statement->index));
    if (dyna_db_sql_is(parser->token, "."))
        return DYNA_DB_INVALID(parser->job, "A path may contain at most 2 components in the FROM clause");
    return statement->kind == DYNA_DB_GET_ITEM
               ? DYNA_OK
               : DYNA_DB_INVALID(parser->job, "This operation is not supported on an index");
}

static dyna_code_t parse_where(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    dyna_db_expr_t *where = NULL;
    if (dyna_db_sql_accept(parser, "WHERE")) DYNA_TRY(dyna_db_sql_condition(parser, &where));
    statement->where = where;
    return DYNA_OK;
}

/* ---- SELECT ---- */

/* A column is named by its path from the last name on: a.b[0] comes back as "b[0]". */
static dyna_code_t name_column(dyna_db_job_t *job, dyna_db_target_t *column) {
    dyna_buf_t *name = dyna_db_scratch(job);
    for (size_t i = 0; i < column->path.count; i++) {
        dyna_db_step_t step = column->path.steps[i];
        if (step.name.ptr)
            dyna_buf_str(dyna_db_scratch(job), step.name);
        else
            dyna_buf_printf(name, "[%zu]", step.index);
    }
    return dyna_db_keep_scratch(job, &column->column);
}

static int compare_columns(const void *a, const void *b) {
    return dyna_str_compare(((const dyna_db_target_t *)a)->column, ((const dyna_db_target_t *)b)->column);
}

static dyna_code_t parse_columns(dyna_db_sql_parser_t *parser, dyna_db_targets_t *list) {
    dyna_db_target_t *columns = new_targets(parser);
    if (!columns) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    do {
        DYNA_TRY(dyna_db_sql_path(parser, &columns[count].path));
        DYNA_TRY(name_column(parser->job, &columns[count++]));
    } while (dyna_db_sql_accept(parser, ","));
    qsort(columns, count, sizeof *columns, compare_columns);
    for (size_t i = 1; i < count; i++)
        if (compare_columns(&columns[i - 1], &columns[i]) == 0)
            return DYNA_DB_INVALID(parser->job, "Duplicate identifiers in select clause: %s",
                                   columns[i].column.ptr);
    *list = (dyna_db_targets_t){columns, count};
    return DYNA_OK;
}

static dyna_code_t parse_order(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    DYNA_TRY(dyna_db_sql_expect(parser, "BY"));
    do {
        if (statement->order_count == DYNA_COUNT(statement->order))
            return DYNA_DB_INVALID(parser->job, "The ORDER BY clause has more attributes than a key can");
        dyna_db_ordering_t *ordering = &statement->order[statement->order_count++];
        DYNA_TRY(dyna_db_sql_name(parser, &ordering->name));
        ordering->descending = !dyna_db_sql_accept(parser, "ASC") && dyna_db_sql_accept(parser, "DESC");
    } while (dyna_db_sql_accept(parser, ","));
    return statement->where
               ? DYNA_OK
               : DYNA_DB_INVALID(parser->job,
                                 "Must have WHERE clause in the statement when using ORDER BY clause.");
}

static dyna_code_t parse_select(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    if (!dyna_db_sql_accept(parser, "*")) DYNA_TRY(parse_columns(parser, &statement->columns));
    DYNA_TRY(dyna_db_sql_expect(parser, "FROM"));
    DYNA_TRY(parse_source(parser, statement));
    DYNA_TRY(parse_where(parser, statement));
    return dyna_db_sql_accept(parser, "ORDER") ? parse_order(parser, statement) : DYNA_OK;
}

static dyna_code_t parse_exists(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    DYNA_TRY(dyna_db_sql_expect(parser, "("));
    DYNA_TRY(dyna_db_sql_expect(parser, "SELECT"));
    DYNA_TRY(parse_select(parser, statement));
    return dyna_db_sql_expect(parser, ")");
}

/* ---- Writes ---- */

static dyna_code_t parse_insert(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    dyna_value_t value = {0};
    DYNA_TRY(dyna_db_sql_expect(parser, "INTO"));
    DYNA_TRY(parse_source(parser, statement));
    DYNA_TRY(dyna_db_sql_expect(parser, "VALUE"));
    DYNA_TRY(dyna_db_sql_value(parser, &value));
    if (value.kind != DYNA_VALUE_M)
        return DYNA_DB_INVALID(parser->job, "Unsupported operation: Inserting a value that is not a tuple");
    statement->item = value.as.map;
    DYNA_TRY(dyna_db_check_depth(parser->job, &value, 0));
    if (dyna_item_size(&statement->item) <= DYNA_DB_MAX_ITEM) return DYNA_OK;
    return DYNA_DB_INVALID(parser->job, "Item size has exceeded the maximum allowed size");
}

/* set_add(path, set) and set_delete(path, set) are the ADD and DELETE of an update expression. */
static dyna_code_t parse_set_function(dyna_db_sql_parser_t *parser, dyna_db_target_t *action) {
    const char *name = action->verb == DYNA_DB_ADD ? "SET_ADD" : "SET_DELETE";
    dyna_db_path_t path = {0};
    dyna_db_expr_t *operand;
    dyna_db_sql_advance(parser);
    dyna_db_sql_advance(parser);
    DYNA_TRY(dyna_db_sql_path(parser, &path));
    if (!dyna_db_same_path(path, action->path))
        return DYNA_DB_INVALID(parser->job, "The first argument to %s must equal the assignment value", name);
    DYNA_TRY(dyna_db_sql_expect(parser, ","));
    DYNA_TRY(dyna_db_sql_operand(parser, &operand));
    if (!operand->value || !dyna_value_kind_is_set(operand->value->kind))
        return DYNA_DB_INVALID(parser->job, "The second argument to %s must be a value with type SET", name);
    action->operand = operand;
    return dyna_db_sql_expect(parser, ")");
}

static dyna_code_t parse_assignment(dyna_db_sql_parser_t *parser, dyna_db_target_t *action) {
    DYNA_TRY(dyna_db_sql_expect(parser, "="));
    bool adds = dyna_db_sql_is(parser->token, "set_add");
    if ((adds || dyna_db_sql_is(parser->token, "set_delete")) &&
        dyna_db_sql_is(dyna_db_sql_token_at(parser->source, parser->token.end), "(")) {
        action->verb = adds ? DYNA_DB_ADD : DYNA_DB_DELETE;
        return parse_set_function(parser, action);
    }
    dyna_db_expr_t *left, *right, *sum;
    DYNA_TRY(dyna_db_sql_operand(parser, &left));
    action->operand = left;
    bool plus = dyna_db_sql_accept(parser, "+");
    if (!plus && !dyna_db_sql_accept(parser, "-")) return DYNA_OK;
    DYNA_TRY(dyna_db_sql_operand(parser, &right));
    DYNA_TRY(dyna_db_new_expr(&parser->checks, plus ? DYNA_DB_PLUS : DYNA_DB_MINUS, &sum));
    dyna_db_add_operand(sum, left);
    dyna_db_add_operand(sum, right);
    action->operand = sum;
    return dyna_db_check_operands(&parser->checks, sum);
}

static dyna_code_t parse_actions(dyna_db_sql_parser_t *parser, dyna_db_targets_t *list) {
    dyna_db_target_t *actions = new_targets(parser);
    if (!actions) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (bool sets; (sets = dyna_db_sql_accept(parser, "SET")) || dyna_db_sql_accept(parser, "REMOVE");) {
        do {
            dyna_db_target_t *action = &actions[count];
            *action = (dyna_db_target_t){.position = count++, .verb = sets ? DYNA_DB_SET : DYNA_DB_REMOVE};
            DYNA_TRY(dyna_db_sql_path(parser, &action->path));
            if (sets) DYNA_TRY(parse_assignment(parser, action));
        } while (dyna_db_sql_accept(parser, ","));
    }
    if (!count) return dyna_db_sql_unexpected(parser, "SET or REMOVE");
    return dyna_db_finish_targets(&parser->checks, (dyna_db_targets_t){actions, count}, list);
}

static dyna_code_t parse_returning(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    static const char *const values[2][2] = {{"UPDATED_NEW", "UPDATED_OLD"}, {"ALL_NEW", "ALL_OLD"}};
    if (!dyna_db_sql_accept(parser, "RETURNING")) return DYNA_OK;
    bool all = dyna_db_sql_accept(parser, "ALL");
    if (!all && !dyna_db_sql_accept(parser, "MODIFIED"))
        return dyna_db_sql_unexpected(parser, "ALL or MODIFIED");
    bool old = dyna_db_sql_accept(parser, "OLD");
    if (!old && !dyna_db_sql_accept(parser, "NEW")) return dyna_db_sql_unexpected(parser, "OLD or NEW");
    DYNA_TRY(dyna_db_sql_expect(parser, "*"));
    statement->returns = values[all][old];
    if (statement->kind == DYNA_DB_UPDATE_ITEM || (all && old)) return DYNA_OK;
    return DYNA_DB_INVALID(parser->job,
                           "Invalid returning clause: RETURNING %s %s *. Only RETURNING ALL OLD * is allowed "
                           "in DELETE statements.",
                           all ? "ALL" : "MODIFIED", old ? "OLD" : "NEW");
}

static dyna_code_t parse_update_or_delete(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement) {
    if (statement->kind == DYNA_DB_DELETE_ITEM) DYNA_TRY(dyna_db_sql_expect(parser, "FROM"));
    DYNA_TRY(parse_source(parser, statement));
    if (statement->kind == DYNA_DB_UPDATE_ITEM) DYNA_TRY(parse_actions(parser, &statement->actions));
    DYNA_TRY(parse_where(parser, statement));
    return parse_returning(parser, statement);
}

/* ---- A whole statement ---- */

static dyna_code_t read_parameters(dyna_db_sql_parser_t *parser, dyna_node_t list, size_t *bytes) {
    size_t count = dyna_node_count(list);
    if (count != count_tokens(parser->source, "?"))
        return DYNA_DB_INVALID(parser->job, "Number of parameters in request and statement don't match.");
    dyna_value_t *value = dyna_arena_alloc(parser->job->arena, count + 1, sizeof *value);
    if (!value) return DYNA_E_NO_MEMORY;
    parser->parameters = value;
    DYNA_EACH_ELEMENT (element, list) {
        DYNA_TRY(dyna_db_read_value(parser->job, element, value));
        *bytes += dyna_value_size(value++);
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_parse_statement(dyna_db_job_t *job, dyna_node_t holder, dyna_db_statement_t *statement) {
    static const struct {
        const char *keyword;
        dyna_code_t (*parse)(dyna_db_sql_parser_t *parser, dyna_db_statement_t *statement);
    } kinds[] = {
        [DYNA_DB_GET_ITEM] = {"SELECT", parse_select},
        [DYNA_DB_CHECK_ITEM] = {"EXISTS", parse_exists},
        [DYNA_DB_PUT_ITEM] = {"INSERT", parse_insert},
        [DYNA_DB_DELETE_ITEM] = {"DELETE", parse_update_or_delete},
        [DYNA_DB_UPDATE_ITEM] = {"UPDATE", parse_update_or_delete},
    };
    dyna_db_sql_parser_t parser = {.job = job,
                                   .checks = {.job = job, .problem = DYNA_DB_PROBLEM_NONE},
                                   .source = dyna_db_text(holder, "Statement")};
    *statement = (dyna_db_statement_t){0};
    DYNA_TRY(read_parameters(&parser, dyna_node_get(holder, "Parameters"), &statement->value_bytes));
    dyna_db_sql_advance(&parser);
    while (!dyna_db_sql_accept(&parser, kinds[statement->kind].keyword))
        if (++statement->kind == DYNA_COUNT(kinds))
            return dyna_db_sql_unexpected(&parser, "SELECT, INSERT, UPDATE or DELETE");
    DYNA_TRY(kinds[statement->kind].parse(&parser, statement));
    dyna_db_sql_accept(&parser, ";");
    if (parser.token.kind) return dyna_db_sql_unexpected(&parser, "the end of the statement");
    if (statement->kind == DYNA_DB_PUT_ITEM) statement->value_bytes = 0; /* they are counted in the item */
    return parser.checks.problem == DYNA_DB_PROBLEM_NONE ? DYNA_OK : DYNA_E_SERVICE;
}
