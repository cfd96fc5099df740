/* The words, literals and signs of a PartiQL statement. */
#pragma once

#include <dynaloop/str.h>

typedef enum {
    DYNA_DB_SQL_END = 0,
    DYNA_DB_SQL_WORD,   /* a keyword or a name */
    DYNA_DB_SQL_NAME,   /* in double quotes */
    DYNA_DB_SQL_STRING, /* in single quotes */
    DYNA_DB_SQL_NUMBER, /* without its sign */
    DYNA_DB_SQL_SIGN,
    DYNA_DB_SQL_UNCLOSED /* a quote or a comment that never ends */
} dyna_db_sql_kind_t;

typedef struct {
    dyna_db_sql_kind_t kind;
    dyna_str_t text; /* between the quotes, if it has any; a quote inside is still doubled */
    size_t end;
} dyna_db_sql_token_t;

/* The first token at or after `offset`. White space and comments are passed over. */
dyna_db_sql_token_t dyna_db_sql_token_at(dyna_str_t source, size_t offset);

/* Whether it is that sign, or that word in any letter case. */
bool dyna_db_sql_is(dyna_db_sql_token_t token, const char *text);
