/* Parses the names, paths, literals, parameters and calls of a PartiQL statement. */
#include "core/ascii.h"
#include "fake/partiql/parser.h"

enum { MAX_NESTING = 200 };

#define ILL_FORMED "Statement wasn't well formed, can't be processed: "

void dyna_db_sql_advance(dyna_db_sql_parser_t *parser) {
    parser->token = dyna_db_sql_token_at(parser->source, parser->token.end);
}

bool dyna_db_sql_accept(dyna_db_sql_parser_t *parser, const char *text) {
    if (!dyna_db_sql_is(parser->token, text)) return false;
    dyna_db_sql_advance(parser);
    return true;
}

dyna_code_t dyna_db_sql_expect(dyna_db_sql_parser_t *parser, const char *text) {
    return dyna_db_sql_accept(parser, text) ? DYNA_OK : dyna_db_sql_unexpected(parser, text);
}

dyna_code_t dyna_db_sql_unexpected(dyna_db_sql_parser_t *parser, const char *wanted) {
    dyna_db_sql_token_t token = parser->token;
    if (!token.kind) return DYNA_DB_INVALID(parser->job, ILL_FORMED "Expected %s at the end", wanted);
    if (token.kind == DYNA_DB_SQL_UNCLOSED)
        return DYNA_DB_INVALID(parser->job, ILL_FORMED "%.*s is not closed", DYNA_STR_ARGS(token.text));
    return DYNA_DB_INVALID(parser->job, ILL_FORMED "Expected %s, found %.*s at byte %zu", wanted,
                           DYNA_STR_ARGS(token.text), (size_t)(token.text.ptr - parser->source.ptr) + 1);
}

dyna_code_t dyna_db_sql_descend(dyna_db_sql_parser_t *parser) {
    if (++parser->depth <= MAX_NESTING) return DYNA_OK;
    return DYNA_DB_INVALID(parser->job, ILL_FORMED "More than %d levels of nesting", MAX_NESTING);
}

/* Passes the token, and gives its text with each doubled quote made single. */
static dyna_code_t take_text(dyna_db_sql_parser_t *parser, dyna_str_t *text) {
    dyna_db_sql_token_t token = parser->token;
    dyna_buf_t *plain = dyna_db_scratch(parser->job);
    for (size_t i = 0; i < token.text.len; i++) {
        dyna_buf_char(plain, token.text.ptr[i]);
        i += token.text.ptr[i] == (token.kind == DYNA_DB_SQL_STRING ? '\'' : '"');
    }
    dyna_db_sql_advance(parser);
    return dyna_db_keep_scratch(parser->job, text);
}

/* The words of the grammar, and the others of SQL that are most often tried as names. */
static bool is_keyword(dyna_db_sql_token_t token) {
    static const char *const keywords[] = {
        "ALL",      "AND",    "AS",        "ASC",    "BETWEEN", "BY",    "DATE",   "DELETE",    "DESC",
        "DISTINCT", "EXISTS", "FALSE",     "FROM",   "GROUP",   "IN",    "INSERT", "INTO",      "IS",
        "JOIN",     "KEY",    "LIKE",      "LIMIT",  "MISSING", "NOT",   "NULL",   "ON",        "OR",
        "ORDER",    "REMOVE", "RETURNING", "SELECT", "SET",     "TABLE", "TIME",   "TIMESTAMP", "TRUE",
        "UPDATE",   "USER",   "VALUE",     "VALUES", "WHERE"};
    for (size_t i = 0; i < DYNA_COUNT(keywords); i++)
        if (dyna_db_sql_is(token, keywords[i])) return true;
    return false;
}

dyna_code_t dyna_db_sql_name(dyna_db_sql_parser_t *parser, dyna_str_t *name) {
    dyna_db_sql_token_t token = parser->token;
    if (is_keyword(token)) return dyna_db_sql_unexpected(parser, "a name (a keyword needs double quotes)");
    if (token.kind != DYNA_DB_SQL_NAME && token.kind != DYNA_DB_SQL_WORD)
        return dyna_db_sql_unexpected(parser, "a name");
    if (!token.text.len) return DYNA_DB_INVALID(parser->job, "Path component cannot be an empty string");
    return take_text(parser, name);
}

static dyna_code_t parse_subscript(dyna_db_sql_parser_t *parser, dyna_db_step_t *step) {
    uint64_t index;
    if (parser->token.kind == DYNA_DB_SQL_STRING && parser->token.text.len) {
        DYNA_TRY(take_text(parser, &step->name));
    } else if (parser->token.kind == DYNA_DB_SQL_NUMBER && dyna_ascii_number(parser->token.text, &index) &&
               index <= INT32_MAX) {
        step->index = (size_t)index;
        dyna_db_sql_advance(parser);
    } else {
        return dyna_db_sql_unexpected(parser, "a list index or a map key");
    }
    return dyna_db_sql_expect(parser, "]");
}

dyna_code_t dyna_db_sql_path(dyna_db_sql_parser_t *parser, dyna_db_path_t *path) {
    dyna_db_step_t steps[DYNA_MAX_DEPTH] = {0};
    size_t count = 1;
    DYNA_TRY(dyna_db_sql_name(parser, &steps[0].name));
    for (bool dot; (dot = dyna_db_sql_accept(parser, ".")) || dyna_db_sql_accept(parser, "["); count++) {
        if (count == DYNA_MAX_DEPTH)
            return DYNA_DB_INVALID(parser->job, "The document path has too many nesting levels");
        DYNA_TRY(dot ? dyna_db_sql_name(parser, &steps[count].name) : parse_subscript(parser, &steps[count]));
    }
    *path = (dyna_db_path_t){dyna_arena_copy(parser->job->arena, steps, count * sizeof *steps), count};
    return path->steps ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* ---- Values ---- */

/* One entry of a literal: an element, or with its name an attribute. */
typedef struct entry {
    struct entry *previous;
    dyna_attribute_t attribute;
} entry_t;

static dyna_code_t parse_entry(dyna_db_sql_parser_t *parser, bool named, dyna_attribute_t *attribute) {
    if (named) {
        dyna_value_t name = {0};
        if (parser->token.kind != DYNA_DB_SQL_STRING && !dyna_db_sql_is(parser->token, "?"))
            return dyna_db_sql_unexpected(parser, "a name in single quotes");
        DYNA_TRY(dyna_db_sql_value(parser, &name));
        if (name.kind != DYNA_VALUE_S)
            return DYNA_DB_INVALID(parser->job, "The key of a map must be a string");
        attribute->name = name.as.text;
        DYNA_TRY(dyna_db_check_name(parser->job, attribute->name));
        DYNA_TRY(dyna_db_sql_expect(parser, ":"));
    }
    return dyna_db_sql_value(parser, &attribute->value);
}

/* Parses up to and past `close`. The entries are chained from the last one back. */
static dyna_code_t parse_entries(dyna_db_sql_parser_t *parser, const char *close, entry_t **last,
                                 size_t *count) {
    DYNA_TRY(dyna_db_sql_descend(parser));
    if (!dyna_db_sql_is(parser->token, close)) {
        do {
            entry_t *entry = dyna_arena_alloc(parser->job->arena, 1, sizeof *entry);
            if (!entry) return DYNA_E_NO_MEMORY;
            DYNA_TRY(parse_entry(parser, *close == '}', &entry->attribute));
            entry->previous = *last;
            *last = entry;
            ++*count;
        } while (dyna_db_sql_accept(parser, ","));
    }
    parser->depth--;
    return dyna_db_sql_expect(parser, close);
}

static dyna_code_t parse_map(dyna_db_sql_parser_t *parser, dyna_value_t *value) {
    entry_t *entry = NULL;
    size_t count = 0;
    DYNA_TRY(parse_entries(parser, "}", &entry, &count));
    dyna_attribute_t *attributes = dyna_arena_alloc(parser->job->arena, count + 1, sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; entry; entry = entry->previous) attributes[i++] = entry->attribute;
    if (dyna_db_sort_attributes(attributes, count) < count)
        return DYNA_DB_INVALID(parser->job, "A map literal has the same key twice");
    *value = dyna_value_map(dyna_item(attributes, count));
    return DYNA_OK;
}

static dyna_code_t parse_elements(dyna_db_sql_parser_t *parser, bool is_set, dyna_value_t *value) {
    entry_t *entry = NULL;
    size_t count = 0;
    DYNA_TRY(parse_entries(parser, is_set ? ">>" : "]", &entry, &count));
    dyna_value_t *items = dyna_arena_alloc(parser->job->arena, count + 1, sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    for (size_t i = count; entry; entry = entry->previous) items[--i] = entry->attribute.value;
    *value = is_set ? dyna_value_set(items, count) : dyna_value_list(items, count);
    if (!is_set) return DYNA_OK;
    if (!count) return DYNA_DB_INVALID(parser->job, "Empty bags are not supported");
    for (size_t i = 0; i < count; i++)
        if (items[i].kind != items[0].kind || !dyna_db_is_scalar(items[i].kind))
            return DYNA_DB_INVALID(
                parser->job,
                "Unsupported data type in Bag. DynamoDB only supports either numbers or strings in bags");
    return dyna_db_sort_set(items, count)
               ? DYNA_OK
               : DYNA_DB_BAD_VALUE(parser->job, "Input collection contains duplicates");
}

static dyna_code_t parse_number(dyna_db_sql_parser_t *parser, dyna_value_t *value) {
    bool negative = dyna_db_sql_accept(parser, "-");
    if (!negative) dyna_db_sql_accept(parser, "+");
    if (parser->token.kind != DYNA_DB_SQL_NUMBER) return dyna_db_sql_unexpected(parser, "a value");
    dyna_str_t text = dyna_arena_printf(parser->job->arena, "%s%.*s", negative ? "-" : "",
                                        DYNA_STR_ARGS(parser->token.text));
    dyna_db_sql_advance(parser);
    return text.ptr ? dyna_db_read_number(parser->job, text, value) : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_db_sql_value(dyna_db_sql_parser_t *parser, dyna_value_t *value) {
    if (parser->token.kind == DYNA_DB_SQL_STRING) {
        *value = dyna_value_of_kind(DYNA_VALUE_S);
        return take_text(parser, &value->as.text);
    }
    if (dyna_db_sql_accept(parser, "{")) return parse_map(parser, value);
    if (dyna_db_sql_accept(parser, "[")) return parse_elements(parser, false, value);
    if (dyna_db_sql_accept(parser, "<<")) return parse_elements(parser, true, value);
    if (dyna_db_sql_accept(parser, "?"))
        *value = parser->parameters[parser->parameters_used++];
    else if (dyna_db_sql_accept(parser, "NULL"))
        *value = (dyna_value_t){.as.boolean = true, .kind = DYNA_VALUE_NULL};
    else if (dyna_db_sql_accept(parser, "TRUE"))
        *value = dyna_value_bool(true);
    else if (dyna_db_sql_accept(parser, "FALSE"))
        *value = dyna_value_bool(false);
    else
        return parse_number(parser, value);
    return DYNA_OK;
}

/* ---- Operands ---- */

static dyna_code_t parse_call(dyna_db_sql_parser_t *parser, dyna_db_expr_t **call) {
    /* PartiQL says IS MISSING, and lacks the two functions before this one. */
    dyna_db_operator_t op = DYNA_DB_HAS_TYPE;
    while (op < DYNA_DB_UNKNOWN_FUNCTION && !dyna_db_sql_is(parser->token, dyna_db_operator_name(op))) op++;
    if (op == DYNA_DB_UNKNOWN_FUNCTION)
        return DYNA_DB_INVALID(parser->job, "Unrecognized function: %.*s", DYNA_STR_ARGS(parser->token.text));
    if (parser->checks.in_condition != (op <= DYNA_DB_SIZE))
        return DYNA_DB_INVALID(parser->job, "The function is not allowed in %s clause; function: %s",
                               parser->checks.in_condition ? "a WHERE" : "a SET", dyna_db_operator_name(op));
    DYNA_TRY(dyna_db_new_expr(&parser->checks, op, call));
    DYNA_TRY(dyna_db_sql_descend(parser));
    dyna_db_sql_advance(parser);
    dyna_db_sql_advance(parser);
    do {
        dyna_db_expr_t *operand;
        DYNA_TRY(dyna_db_sql_operand(parser, &operand));
        dyna_db_add_operand(*call, operand);
    } while (dyna_db_sql_accept(parser, ","));
    parser->depth--;
    DYNA_TRY(dyna_db_sql_expect(parser, ")"));
    return dyna_db_check_operands(&parser->checks, *call);
}

dyna_code_t dyna_db_sql_operand(dyna_db_sql_parser_t *parser, dyna_db_expr_t **expr) {
    dyna_db_sql_token_t token = parser->token;
    bool is_word = token.kind == DYNA_DB_SQL_WORD && !dyna_db_sql_is(token, "NULL") &&
                   !dyna_db_sql_is(token, "TRUE") && !dyna_db_sql_is(token, "FALSE");
    if (is_word && dyna_db_sql_is(dyna_db_sql_token_at(parser->source, token.end), "("))
        return parse_call(parser, expr);
    if (is_word || token.kind == DYNA_DB_SQL_NAME) {
        DYNA_TRY(dyna_db_new_expr(&parser->checks, DYNA_DB_PATH, expr));
        return dyna_db_sql_path(parser, &(*expr)->path);
    }
    dyna_value_t value = {0};
    DYNA_TRY(dyna_db_sql_value(parser, &value));
    *expr = dyna_db_value_expr(parser->job, value);
    return *expr ? dyna_db_check_depth(parser->job, &value, 1) : DYNA_E_NO_MEMORY;
}
