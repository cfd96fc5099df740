/* The bulk writer: a batch of puts and deletes that is fed while it runs, for input that does not fit in
 * memory. The generator emits typed twins, such as order_writer_put.
 *
 * A writer is one call of its client, and ends once, as a batch does: when it is finished and all is written,
 * or on a failure, a cancel or a close. Positions count the writes that it accepted. Its functions follow the
 * thread rule of verbs, so with a client that owns its loop any number of threads may feed one. */
#pragma once

#include <dynaloop/batch.h>

DYNA_BEGIN_DECLS

typedef struct dyna_writer dyna_writer_t;

typedef struct {
    size_t accepted, written;
    size_t requests;
} dyna_writer_progress_t;

/* `call.timeout_ms` bounds the writer's whole life. The hooks run on the loop, and may use the writer unless
 * it has been finished. */
typedef struct {
    DYNA_BATCH_OPTS;
    bool ignore_version;      /* needed for an entity with a version, which is advanced but not checked */
    size_t max_pending;       /* writes held before DYNA_E_BUSY; default 4,096 */
    size_t max_pending_bytes; /* the same for their memory; default 16 MB */
    /* After a DYNA_E_BUSY, once half of the room is free again. Not called if the writer ends first. */
    void (*on_drain)(dyna_writer_t *writer, void *ctx);
    /* After each request that succeeded. */
    void (*on_progress)(const dyna_writer_progress_t *progress, void *ctx);
} dyna_writer_opts_t;

/* Starts a writer; `opts` may be NULL, and `ctx` also goes to its hooks. `*writer` is NULL after an error,
 * and otherwise stays valid until dyna_writer_finish, even if the writer has ended. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_writer_new(dyna_writer_t **writer, dyna_client_t *client,
                                                   const dyna_writer_opts_t *opts, dyna_batch_cb callback,
                                                   void *ctx);
DYNA_API DYNA_MUST_USE dyna_batch_future_t dyna_writer_new_future(dyna_writer_t **writer,
                                                                  dyna_client_t *client,
                                                                  const dyna_writer_opts_t *opts, void *ctx);

/* Encodes and accepts one write to a model-free table. After an error it is not accepted, and the writer goes
 * on: DYNA_E_BUSY until there is room, or a refusal of this write. DYNA_E_CLOSED: the writer has ended. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_writer_put(dyna_writer_t *writer, dyna_table_t table,
                                                   const dyna_item_t *item);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_writer_delete(dyna_writer_t *writer, dyna_table_t table,
                                                      dyna_item_key_t key);

/* The blocking form of `on_drain`, by the rules of awaiting a future: returns when a write would be accepted,
 * or DYNA_E_CLOSED when the writer has ended. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_writer_wait(dyna_writer_t *writer);

/* The counts so far. Any thread, until the writer is finished. */
DYNA_API dyna_writer_progress_t dyna_writer_progress(dyna_writer_t *writer);

/* Ends the input and gives up the handle; what is pending is still written. Call it exactly once, and before
 * dyna_client_drain, which waits for the writer. NULL is ignored. */
DYNA_API void dyna_writer_finish(dyna_writer_t *writer);

DYNA_END_DECLS

#include <dynaloop/internal/writer.h>
