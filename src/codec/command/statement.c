/* Tells PartiQL reads from writes, encodes statements, and reads what a reply says of each. */
#include "codec/command/statement.h"

#include "codec/command/command.h"
#include "codec/command/transaction.h"
#include "codec/expr/term.h"
#include "core/ascii.h"

enum { MAX_STATEMENT_CHARACTERS = 8192, MAX_CHARACTER_BYTES = 4 };

/* ---- Just enough of the grammar to tell a read from a write ---- */

static bool is_word_character(char c) { return c == '_' || dyna_ascii_alnum(c); }

static bool starts_with(dyna_str_t text, const char *prefix) { return dyna_ascii_skip(&text, prefix); }

static dyna_str_t after(dyna_str_t text, size_t len) { return dyna_sn(text.ptr + len, text.len - len); }

/* The length through the first `end` from `start` on, or of all the text. */
static size_t length_through(dyna_str_t text, size_t start, const char *end) {
    for (size_t at = start; at < text.len; at++)
        if (starts_with(after(text, at), end)) return at + strlen(end);
    return text.len;
}

static size_t blank_length(dyna_str_t text) {
    if (starts_with(text, "--")) return length_through(text, 2, "\n");
    if (starts_with(text, "/*")) return length_through(text, 2, "*/");
    return text.len && (text.ptr[0] == ' ' || (text.ptr[0] >= '\t' && text.ptr[0] <= '\r'));
}

/* Takes the next word, quoted text or other character off `text`; empty at the end. */
static dyna_str_t next_token(dyna_str_t *text) {
    for (size_t blank; (blank = blank_length(*text)) > 0;) *text = after(*text, blank);
    size_t len = 0;
    while (len < text->len && is_word_character(text->ptr[len])) len++;
    if (starts_with(*text, "\"")) len = length_through(*text, 1, "\"");
    if (starts_with(*text, "'")) len = length_through(*text, 1, "'");
    if (!len && text->len) len = 1;
    dyna_str_t token = dyna_sn(text->ptr, len);
    *text = after(*text, len);
    return token;
}

static bool is_keyword(dyna_str_t token, const char *keyword) {
    return dyna_ascii_equal(token, dyna_s(keyword));
}

static bool next_is(dyna_str_t *text, const char *keyword) { return is_keyword(next_token(text), keyword); }

/* A dot after the table names an index, which may project only some attributes. */
static bool selects_whole_items(dyna_str_t rest) {
    return next_is(&rest, "*") && next_is(&rest, "FROM") && next_token(&rest).len && !next_is(&rest, ".");
}

static bool returns_whole_items(dyna_str_t rest) {
    while (rest.len)
        if (next_is(&rest, "RETURNING")) return next_is(&rest, "ALL");
    return false;
}

dyna_statement_kind_t dyna_statement_kind(dyna_str_t text) {
    dyna_str_t first = next_token(&text);
    if (is_keyword(first, "SELECT")) return (dyna_statement_kind_t){true, selects_whole_items(text)};
    return (dyna_statement_kind_t){false, returns_whole_items(text)};
}

/* ---- Requests ---- */

static dyna_code_t write_parameter(dyna_buf_t *body, const dyna_hole_t *hole) {
    if (!hole->is_value)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a parameter of a statement must be a value, not a path");
    const void *value = dyna_operand_value(&hole->operand);
    dyna_json_comma(body);
    return hole->operand.type ? dyna_typed_write(body, hole->operand.type, 0, "a parameter", value, NULL)
                              : dyna_value_write(body, value);
}

static dyna_code_t write_parameters(dyna_buf_t *body, dyna_holes_t parameters) {
    if (!parameters.count) return DYNA_OK;
    if (!parameters.items) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a statement's parameters are NULL");
    DYNA_BUF_LITERAL(body, ",\"Parameters\":[");
    for (size_t i = 0; i < parameters.count; i++) DYNA_TRY(write_parameter(body, &parameters.items[i]));
    dyna_buf_char(body, ']');
    return DYNA_OK;
}

dyna_code_t dyna_statement_open(dyna_buf_t *body, const dyna_statement_t *statement,
                                dyna_statement_kind_t *kind) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    dyna_str_t text = dyna_s(statement->text);
    if (starts_with(text, byte_order_mark)) text = after(text, sizeof byte_order_mark - 1);
    if (!text.len || text.len > (size_t)MAX_STATEMENT_CHARACTERS * MAX_CHARACTER_BYTES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a statement has 1 to %d characters",
                         MAX_STATEMENT_CHARACTERS);
    *kind = dyna_statement_kind(text);
    DYNA_BUF_LITERAL(body, "{\"Statement\":");
    DYNA_TRY(dyna_json_string(body, text));
    DYNA_TRY(write_parameters(body, statement->parameters));
    return dyna_buf_check(body);
}

static dyna_code_t write_listed(dyna_buf_t *json, const dyna_statement_t *statement, bool consistent,
                                dyna_statement_kind_t *kind) {
    DYNA_TRY(dyna_statement_open(json, statement, kind));
    if (!kind->reads) DYNA_BUF_LITERAL(json, ",\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\"");
    if (kind->reads && consistent) DYNA_BUF_LITERAL(json, ",\"ConsistentRead\":true");
    dyna_buf_char(json, '}');
    return DYNA_OK;
}

dyna_code_t dyna_statements_encode(dyna_statement_list_t *list, const dyna_statement_t *statements,
                                   size_t count, bool consistent, dyna_arena_t *arena) {
    *list = (dyna_statement_list_t){.count = count, .reads = true};
    if (!count) return DYNA_OK;
    if (!statements) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the statements are NULL");
    if (!(list->items = dyna_arena_alloc(arena, count, sizeof *list->items))) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        dyna_buf_t json = {.pool = arena->pool};
        dyna_statement_kind_t kind = {0};
        dyna_code_t code = dyna_json_finish(&json, write_listed(&json, &statements[i], consistent, &kind),
                                            arena, &list->items[i].json);
        if (code != DYNA_OK) return dyna_fail(code, "statement %zu: %s", i + 1, dyna_last_error()->message);
        list->items[i].whole_items = kind.whole_items || !kind.reads;
        if (i && kind.reads != list->reads)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                             "statements that are sent together must all read or all write");
        list->reads = kind.reads;
    }
    return DYNA_OK;
}

dyna_code_t dyna_statement_options(dyna_buf_t *body, const dyna_execute_opts_t *opts) {
    if (opts->consistent) DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true");
    if (opts->page_size) {
        DYNA_BUF_LITERAL(body, ",\"Limit\":");
        dyna_buf_uint(body, opts->page_size < INT32_MAX ? opts->page_size : INT32_MAX);
    }
    return dyna_command_reports(body, opts->capacity, false);
}

dyna_code_t dyna_statement_close(dyna_buf_t *body, dyna_str_t next) {
    if (next.len) {
        DYNA_BUF_LITERAL(body, ",\"NextToken\":");
        dyna_code_t code = dyna_json_string(body, next);
        if (code == DYNA_E_INVALID_ARGUMENT) return dyna_fail(DYNA_E_TOKEN, "the page token is damaged");
    }
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_statements_batch_body(dyna_buf_t *body, const dyna_statement_list_t *list,
                                       const size_t *positions, size_t count, dyna_capacity_mode_t capacity) {
    DYNA_BUF_LITERAL(body, "{\"Statements\":[");
    for (size_t i = 0; i < count; i++) {
        dyna_json_comma(body);
        dyna_buf_str(body, list->items[positions[i]].json);
    }
    dyna_buf_char(body, ']');
    DYNA_TRY(dyna_command_reports(body, capacity, false));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_statements_tx_body(dyna_buf_t *body, const dyna_statement_t *statements, size_t count,
                                    const dyna_tx_opts_t *opts, dyna_arena_t *arena,
                                    dyna_statement_list_t *list) {
    static const dyna_tx_opts_t defaults;
    if (!opts) opts = &defaults;
    if (count == 0 || count > DYNA_MAX_TX_STEPS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a transaction has 1 to %d statements", DYNA_MAX_TX_STEPS);
    if (opts->metrics)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the service has no .metrics for statements");
    DYNA_TRY(dyna_statements_encode(list, statements, count, false, arena));
    DYNA_BUF_LITERAL(body, "{\"TransactStatements\":[");
    for (size_t i = 0; i < count; i++) {
        dyna_json_comma(body);
        dyna_buf_str(body, list->items[i].json);
    }
    return dyna_tx_close(body, !list->reads, opts);
}

/* ---- Replies ---- */

static dyna_code_t code_of(dyna_node_t error) {
    dyna_str_t name = dyna_node_str(dyna_node_get(error, "Code"));
    if (is_keyword(name, "DUPLICATEITEM")) return DYNA_E_CONDITION_FAILED;
    if (is_keyword(name, "REQUESTLIMITEXCEEDED")) return DYNA_E_THROTTLED;
    if (is_keyword(name, "RESOURCENOTFOUND")) return DYNA_E_RESOURCE_NOT_FOUND;
    if (is_keyword(name, "ACCESSDENIED")) return DYNA_E_ACCESS_DENIED;
    if (is_keyword(name, "INTERNALSERVERERROR")) return DYNA_E_SERVER;
    return dyna_cancellation_code(error);
}

dyna_code_t dyna_statement_result_read(dyna_statement_result_t *result, dyna_node_t error, dyna_node_t item,
                                       bool whole_items, dyna_arena_t *arena) {
    *result = (dyna_statement_result_t){.code = code_of(error)};
    if (result->code != DYNA_OK) {
        result->service_code = dyna_node_str(dyna_node_get(error, "Code"));
        result->service_message = dyna_node_str(dyna_node_get(error, "Message"));
        if (!item.at) item = dyna_node_get(error, "Item");
    }
    if (!dyna_node_count(item)) return DYNA_OK;
    const void *found;
    DYNA_TRY(dyna_command_item(&dyna_item_entity, item, !whole_items, arena, &found));
    result->item = found;
    return DYNA_OK;
}
