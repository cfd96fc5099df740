/* Splits an expression into words, placeholders, digits and signs. */
#include "fake/expr/token.h"

#include "core/list.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_letter(char c) { return is_lower(c) || (c >= 'A' && c <= 'Z'); }
static bool is_word_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
static bool is_continuation(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

static size_t skip(dyna_str_t source, size_t at, bool (*belongs)(char)) {
    while (at < source.len && belongs(source.ptr[at])) at++;
    return at;
}

static bool spells(dyna_str_t word, const char *upper) {
    if (strlen(upper) != word.len) return false;
    for (size_t i = 0; i < word.len; i++)
        if (word.ptr[i] - (is_lower(word.ptr[i]) ? 'a' - 'A' : 0) != upper[i]) return false;
    return true;
}

static bool is_keyword(dyna_str_t word) {
    static const char *const keywords[] = {"AND", "OR",     "NOT", "IN",    "BETWEEN",
                                           "SET", "REMOVE", "ADD", "DELETE"};
    for (size_t i = 0; i < DYNA_COUNT(keywords); i++)
        if (spells(word, keywords[i])) return true;
    return false;
}

dyna_db_token_t dyna_db_token_at(dyna_str_t source, size_t offset) {
    dyna_db_token_t token = {.start = skip(source, offset, is_space)};
    token.end = token.start;
    if (token.start == source.len) return token;
    const char *at = source.ptr + token.start;
    char second = 0;
    if (token.start + 1 < source.len) second = at[1];
    if (is_letter(*at) || ((*at == '#' || *at == ':') && is_word_part(second))) {
        token.kind = *at == '#'   ? DYNA_DB_TOKEN_NAME_REF
                     : *at == ':' ? DYNA_DB_TOKEN_VALUE_REF
                                  : DYNA_DB_TOKEN_WORD;
        token.end = skip(source, token.start + 1, is_word_part);
    } else if (is_digit(*at)) {
        token.kind = DYNA_DB_TOKEN_DIGITS;
        token.end = *at == '0' ? token.start + 1 : skip(source, token.start, is_digit);
    } else {
        bool pair = (*at == '<' && second == '>') || ((*at == '<' || *at == '>') && second == '=');
        token.kind = DYNA_DB_TOKEN_SIGN;
        token.end = pair ? token.start + 2 : skip(source, token.start + 1, is_continuation);
    }
    token.text = dyna_sn(at, token.end - token.start);
    if (token.kind == DYNA_DB_TOKEN_WORD && is_keyword(token.text)) token.kind = DYNA_DB_TOKEN_KEYWORD;
    return token;
}

bool dyna_db_token_is(dyna_db_token_t token, const char *text) {
    return (token.kind == DYNA_DB_TOKEN_KEYWORD || token.kind == DYNA_DB_TOKEN_SIGN) &&
           spells(token.text, text);
}
