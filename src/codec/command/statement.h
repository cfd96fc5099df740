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

/* Adds the options of an ExecuteStatement to that object. */
dyna_code_t dyna_statement_options(dyna_buf_t *body, const dyna_execute_opts_t *opts);

/* Closes it, with the service's NextToken unless `next` is empty. */
dyna_code_t dyna_statement_close(dyna_buf_t *body, dyna_str_t next);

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

/* Writes a BatchExecuteStatement of the statements at `positions` in the list. */
dyna_code_t dyna_statements_batch_body(dyna_buf_t *body, const dyna_statement_list_t *list,
                                       const size_t *positions, size_t count, dyna_capacity_mode_t capacity);

/* Writes an ExecuteTransaction, and fills `list` in `arena`. `opts` may be NULL. */
dyna_code_t dyna_statements_tx_body(dyna_buf_t *body, const dyna_statement_t *statements, size_t count,
                                    const dyna_tx_opts_t *opts, dyna_arena_t *arena,
                                    dyna_statement_list_t *list);

/* Fills `result` from the `error` (may be missing) and the `item` (may be missing) that a reply has for it.
 */
dyna_code_t dyna_statement_result_read(dyna_statement_result_t *result, dyna_node_t error, dyna_node_t item,
                                       bool whole_items, dyna_arena_t *arena);
