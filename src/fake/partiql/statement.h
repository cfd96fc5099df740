/* A PartiQL statement, parsed into the same trees as the expressions of other requests. */
#pragma once

#include "fake/ops/access.h"

typedef struct {
    dyna_str_t name;
    bool descending;
} dyna_db_ordering_t;

typedef struct {
    dyna_db_access_kind_t kind; /* SELECT gets, EXISTS checks, and INSERT puts */
    dyna_str_t table, index;    /* the index may be unset */
    dyna_item_t item;           /* of an INSERT */
    const dyna_db_expr_t *where;
    dyna_db_targets_t columns, actions;
    dyna_db_ordering_t order[2 * DYNA_DB_MAX_KEY_PARTS];
    size_t order_count;
    const char *returns; /* RETURNING as a value of ReturnValues, or NULL */
    size_t value_bytes;  /* the size of the parameters */
} dyna_db_statement_t;

/* Parses the members Statement and Parameters of `holder` into the job's arena. It looks at no table. */
dyna_code_t dyna_db_parse_statement(dyna_db_job_t *job, dyna_node_t holder, dyna_db_statement_t *statement);

/* What the first words of a statement say, without parsing it. The table is unset if there is none. */
bool dyna_db_is_select(dyna_str_t source);
dyna_str_t dyna_db_statement_table(dyna_str_t source);

/* Makes the access of a statement about one item, with the key that its WHERE gives. `operation` names the
 * request in the refusal of a SELECT that could match several. The caller locates the access. */
dyna_code_t dyna_db_statement_access(dyna_db_job_t *job, const dyna_db_statement_t *statement,
                                     dyna_node_t holder, const char *operation, dyna_db_access_t *access);

/* Answers the SELECT of an ExecuteStatement with one page. */
dyna_code_t dyna_db_select(dyna_db_job_t *job, const dyna_db_statement_t *statement);
