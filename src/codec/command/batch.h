/* The JSON of batches: one piece of work, a request's body, and its reply. */
#pragma once

#include "codec/command/batch_queue.h"
#include "codec/json/reader.h"
#include "core/buf.h"

/* Encodes the items or keys of one table, one after another. */
typedef struct {
    dyna_batch_target_t target;
    dyna_batch_work_t work; /* the latest; valid until the next */
    dyna_batch_kind_t kind;
    const dyna_table_t *table;
    dyna_buf_t settings, key, item;
} dyna_batch_encoder_t;

/* Checks the table and the options; `get` may be NULL. Close the encoder whatever this returns. */
dyna_code_t dyna_batch_encoder_open(dyna_batch_encoder_t *encoder, dyna_pool_t *pool, dyna_batch_kind_t kind,
                                    const dyna_table_t *table, const dyna_batch_get_opts_t *get,
                                    bool ignore_version);
dyna_code_t dyna_batch_encode(dyna_batch_encoder_t *encoder, const void *subject);
void dyna_batch_encoder_close(dyna_batch_encoder_t *encoder);

/* Appends the BatchGetItem or BatchWriteItem request for a chunk that is not empty. */
dyna_code_t dyna_batch_body(dyna_buf_t *body, const dyna_batch_chunk_t *chunk, bool gets,
                            const dyna_batch_opts_t *opts);

/* Marks what `reply` leaves of the chunk, and decodes the items of gets into `arena`. After an error the
 * marks still hold: an item that does not fit is left, and so is all if the reply does not match the request.
 */
dyna_code_t dyna_batch_reply(dyna_batch_chunk_t *chunk, bool gets, dyna_node_t reply, int64_t now_ms,
                             dyna_arena_t *arena);
