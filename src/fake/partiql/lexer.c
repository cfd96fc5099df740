/* Splits a PartiQL statement into tokens. */
#include "fake/partiql/lexer.h"

#include "core/ascii.h"
#include "fake/partiql/statement.h"

static bool has_at(dyna_str_t source, size_t at, const char *text) {
    dyna_str_t rest = dyna_sn(source.ptr + at, source.len - at);
    return dyna_ascii_skip(&rest, text);
}

/* The position of `text` at or after `at`, or the end. */
static size_t find(dyna_str_t source, size_t at, const char *text) {
    while (at < source.len && !has_at(source, at, text)) at++;
    return at;
}

static size_t skip(dyna_str_t source, size_t at, bool (*belongs)(char)) {
    while (at < source.len && belongs(source.ptr[at])) at++;
    return at;
}

static bool is_word_part(char c) { return dyna_ascii_alnum(c) || c == '_' || c == '$'; }
static bool is_continuation(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

/* It stops before a comment that never ends. */
static size_t skip_blanks(dyna_str_t source, size_t at) {
    for (;;) {
        at = skip(source, at, dyna_ascii_space);
        size_t close = has_at(source, at, "/*") ? find(source, at + 2, "*/") : source.len;
        if (close < source.len)
            at = close + 2;
        else if (has_at(source, at, "--"))
            at = find(source, at, "\n");
        else
            return at;
    }
}

static dyna_db_sql_token_t read_quoted(dyna_str_t source, size_t start) {
    const char quote[] = {source.ptr[start], '\0'};
    size_t close = find(source, start + 1, quote);
    while (close < source.len && has_at(source, close + 1, quote)) close = find(source, close + 2, quote);
    if (close == source.len)
        return (dyna_db_sql_token_t){DYNA_DB_SQL_UNCLOSED, dyna_sn(source.ptr + start, 1), close};
    return (dyna_db_sql_token_t){*quote == '"' ? DYNA_DB_SQL_NAME : DYNA_DB_SQL_STRING,
                                 dyna_sn(source.ptr + start + 1, close - start - 1), close + 1};
}

static size_t end_of_number(dyna_str_t source, size_t at) {
    at = skip(source, at, dyna_ascii_digit);
    if (has_at(source, at, ".")) at = skip(source, at + 1, dyna_ascii_digit);
    if (!has_at(source, at, "e") && !has_at(source, at, "E")) return at;
    size_t digits = at + 1 + (has_at(source, at + 1, "+") || has_at(source, at + 1, "-"));
    size_t end = skip(source, digits, dyna_ascii_digit);
    return end > digits ? end : at;
}

dyna_db_sql_token_t dyna_db_sql_token_at(dyna_str_t source, size_t offset) {
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "<<", ">>"};
    size_t start = source.len ? skip_blanks(source, offset) : 0;
    dyna_db_sql_token_t token = {.end = start};
    if (start == source.len) return token;
    char first = source.ptr[start];
    if (first == '\'' || first == '"') return read_quoted(source, start);
    if (has_at(source, start, "/*"))
        return (dyna_db_sql_token_t){DYNA_DB_SQL_UNCLOSED, dyna_sn(source.ptr + start, 2), source.len};
    if (dyna_ascii_digit(first) || (first == '.' && skip(source, start + 1, dyna_ascii_digit) > start + 1)) {
        token.kind = DYNA_DB_SQL_NUMBER;
        token.end = end_of_number(source, start);
    } else if (is_word_part(first)) {
        token.kind = DYNA_DB_SQL_WORD;
        token.end = skip(source, start, is_word_part);
    } else {
        token.kind = DYNA_DB_SQL_SIGN;
        token.end = skip(source, start + 1, is_continuation);
        for (size_t i = 0; i < DYNA_COUNT(pairs); i++)
            if (has_at(source, start, pairs[i])) token.end = start + 2;
    }
    token.text = dyna_sn(source.ptr + start, token.end - start);
    return token;
}

bool dyna_db_sql_is(dyna_db_sql_token_t token, const char *text) {
    return (token.kind == DYNA_DB_SQL_WORD || token.kind == DYNA_DB_SQL_SIGN) &&
           dyna_ascii_equal(token.text, dyna_s(text));
}

bool dyna_db_is_select(dyna_str_t source) {
    return dyna_db_sql_is(dyna_db_sql_token_at(source, 0), "SELECT");
}

dyna_str_t dyna_db_statement_table(dyna_str_t source) {
    dyna_db_sql_token_t token = dyna_db_sql_token_at(source, 0);
    while (token.kind && !dyna_db_sql_is(token, "FROM") && !dyna_db_sql_is(token, "INTO") &&
           !dyna_db_sql_is(token, "UPDATE"))
        token = dyna_db_sql_token_at(source, token.end);
    return dyna_db_sql_token_at(source, token.end).text;
}
