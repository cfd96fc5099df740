/* The words and signs of an expression. */
#pragma once

#include <dynaloop/str.h>

typedef enum {
    DYNA_DB_TOKEN_END = 0,
    DYNA_DB_TOKEN_WORD,
    DYNA_DB_TOKEN_KEYWORD,   /* AND, SET and the others of the grammar, in any letter case */
    DYNA_DB_TOKEN_NAME_REF,  /* #name */
    DYNA_DB_TOKEN_VALUE_REF, /* :value */
    DYNA_DB_TOKEN_DIGITS,
    DYNA_DB_TOKEN_SIGN /* <=, >=, <> or any other one character */
} dyna_db_token_kind_t;

typedef struct {
    dyna_db_token_kind_t kind;
    dyna_str_t text;
    size_t start, end;
} dyna_db_token_t;

/* The first token at or after `offset`. */
dyna_db_token_t dyna_db_token_at(dyna_str_t source, size_t offset);

/* Whether it is that sign, or that upper-case keyword. */
bool dyna_db_token_is(dyna_db_token_t token, const char *text);

/* Whether an attribute of that name needs a placeholder. */
bool dyna_db_is_reserved(dyna_str_t word);
