/* PartiQL statements in requests, and what replies say of each. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

#include <dynaloop/partiql.h>

/* What the client needs to know of a statement. Whatever is not recognised writes and gives partial items. */
typedef struct {
    bool reads;
    bool whole_items;
} dyna_statement_kind_t;

dyna_statement_kind_t dyna_statement_kind(dyna_str_t text);

/* Opens a statement's object and leaves it open: {"Statement":"...","Parameters":[...] */
dyna_code_t dyna_statement_open(dyna_buf_t *body, const dyna_statement_t *statement,
                                dyna_statement_kind_t *kind);

typedef struct {
    dyna_str_t json; /* a whole object */
    bool whole_items;
} dyna_encoded_statement_t;

/* The statements of a batch or a transaction. */
typedef struct {
    dyna_encoded_statement_t *items;
    size_t count;
    bool reads;
} dyna_statement_list_t;

/* Encodes into `arena`. Refuses a mix of reads and writes. */
dyna_code_t dyna_statements_encode(dyna_statement_list_t *list, const dyna_statement_t *statements,
                                   size_t count, bool consistent, dyna_arena_t *arena);

/* Fills `result` from the `error` (may be missing) and the `item` (may be missing) that a reply has for it.
 */
dyna_code_t dyna_statement_result_read(dyna_statement_result_t *result, dyna_node_t error, dyna_node_t item,
                                       bool whole_items, dyna_arena_t *arena);
