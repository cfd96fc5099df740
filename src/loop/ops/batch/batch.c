/* Batches: putting one together, sending or rendering it, and its result. */
#include "codec/command/batch.h"

#include "codec/json/writer.h"
#include "loop/ops/batch/cached.h"

struct dyna_batch {
    dyna_client_t *client;
    dyna_batch_opts_t opts;
    dyna_batch_queue_t queue; /* its arena holds the batch */
    dyna_code_t code;         /* of the first failure */
    const char *message;
};

/* What the result needs is allocated before the start, so that every ending can give it. */
typedef struct {
    dyna_batch_run_t run;
    size_t *remaining;
    const void **by_key;
    const dyna_entity_t *entity; /* of the gets, if they all have one */
    char *items;
} sending_t;

static void record_failure(dyna_batch_t *batch, dyna_code_t code) {
    if (code == DYNA_OK || batch->code != DYNA_OK) return;
    batch->message = dyna_arena_str(batch->queue.arena, dyna_s(dyna_last_error()->message)).ptr;
    batch->code = batch->message ? code : DYNA_E_NO_MEMORY;
}

static dyna_code_t check(const dyna_batch_t *batch) {
    if (!batch || batch->code == DYNA_E_NO_MEMORY) return dyna_fail_no_memory();
    return batch->code == DYNA_OK ? DYNA_OK : dyna_fail(batch->code, "%s", batch->message);
}

dyna_batch_t *dyna_batch_new(dyna_client_t *client, const dyna_batch_opts_t *opts) {
    dyna_arena_t *arena = dyna_arena_from(client ? dyna_client_pool(client) : NULL, 8 * sizeof(dyna_batch_t));
    if (!arena) return NULL;
    dyna_batch_t *batch = dyna_arena_alloc(arena, 1, sizeof *batch);
    batch->client = client;
    if (opts) batch->opts = *opts;
    if (batch->opts.call.op) *batch->opts.call.op = (dyna_op_t){0};
    dyna_batch_queue_init(&batch->queue, arena);
    return batch;
}

void dyna_batch_free(dyna_batch_t *batch) {
    if (batch) dyna_arena_free(batch->queue.arena);
}

dyna_batch_t *dyna_batch_remainder(dyna_client_t *client, const void *result, const dyna_batch_opts_t *opts) {
    const dyna_batch_result_t *ended = result;
    dyna_batch_t *batch = dyna_batch_new(client, opts);
    if (!batch) return NULL;
    if (ended && ended->queue)
        record_failure(batch, dyna_batch_queue_copy(&batch->queue, ended->queue));
    else
        record_failure(
            batch, dyna_fail(DYNA_E_INVALID_ARGUMENT,
                             "the result holds no remainder: its batch never started, or memory ran out"));
    return batch;
}

static dyna_code_t add_each(dyna_batch_queue_t *queue, dyna_batch_encoder_t *encoder, const char *subjects,
                            size_t count, size_t size) {
    bool gets = encoder->kind == DYNA_BATCH_GET;
    if (queue->added && queue->gets != gets)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a batch holds gets or writes, not both");
    queue->gets = gets;
    for (size_t i = 0; i < count; i++) {
        dyna_code_t code = dyna_batch_encode(encoder, subjects ? subjects + i * size : NULL);
        if (code != DYNA_OK)
            return dyna_fail(code, "position %zu of the batch: %s", queue->added, dyna_last_error()->message);
        DYNA_TRY(dyna_batch_queue_add(queue, &encoder->target, &encoder->work));
    }
    return DYNA_OK;
}

size_t dyna_batch_add(dyna_batch_t *batch, dyna_batch_kind_t kind, const dyna_table_t *table,
                      const void *subjects, size_t count, size_t size, const void *opts) {
    if (!batch || batch->code != DYNA_OK) return 0;
    size_t first = batch->queue.added;
    dyna_batch_encoder_t encoder;
    dyna_code_t code = dyna_batch_encoder_open(&encoder, batch->queue.arena->pool, kind, table, opts,
                                               batch->opts.ignore_version);
    record_failure(batch, code == DYNA_OK ? add_each(&batch->queue, &encoder, subjects, count, size) : code);
    dyna_batch_encoder_close(&encoder);
    return first;
}

dyna_batch_t *dyna_batch_of(dyna_batch_kind_t kind, const dyna_table_t *table, const void *subjects,
                            size_t count, size_t size, const void *opts) {
    const dyna_batch_get_opts_t *get = kind == DYNA_BATCH_GET ? opts : NULL;
    dyna_batch_opts_t shared = {0};
    if (get)
        shared = (dyna_batch_opts_t){.concurrency = get->concurrency,
                                     .max_capacity = get->max_capacity,
                                     .outage_ms = get->outage_ms,
                                     .max_stalls = get->max_stalls,
                                     .capacity = get->capacity,
                                     .call = get->call};
    dyna_batch_t *batch = dyna_batch_new(table->client, get ? &shared : opts);
    dyna_batch_add(batch, kind, table, subjects, count, size, get);
    return batch;
}

/* ---- Sending ---- */

static dyna_code_t prepare_gets(sending_t *sending, dyna_batch_queue_t *queue) {
    dyna_arena_t *arena = sending->run.task.arena;
    queue->by_position = dyna_arena_alloc(arena, queue->added, sizeof(dyna_batch_entry_t *));
    sending->by_key = dyna_arena_alloc(arena, queue->added, sizeof(void *));
    if (!queue->by_position || !sending->by_key) return DYNA_E_NO_MEMORY;
    for (dyna_link_t *link = queue->pending.next; link != &queue->pending; link = link->next) {
        dyna_batch_entry_t *entry = DYNA_PENDING_ENTRY(link);
        queue->by_position[entry->position] = entry;
        if (!entry->position) sending->entity = entry->work.entity;
        if (sending->entity != entry->work.entity) sending->entity = NULL;
    }
    if (!sending->entity) return DYNA_OK;
    sending->items = dyna_arena_take(arena, queue->keys.count * sending->entity->record->size);
    return sending->items ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static void on_ending(dyna_batch_run_t *run, dyna_batch_result_t *result) {
    const sending_t *sending = (sending_t *)run;
    dyna_batch_run_remaining(run, sending->remaining);
    result->remaining = sending->remaining;
    result->queue = run->queue;
    result->by_key = (const dyna_item_t *const *)sending->by_key;
    result->items = (const dyna_item_t *)(void *)sending->items;
    for (size_t i = 0; sending->by_key && i < run->queue->added; i++) {
        const dyna_batch_entry_t *entry = run->queue->by_position[i];
        if (dyna_linked(&entry->pending)) continue;
        sending->by_key[i] = entry->found;
        bool first_of_key = entry->last_of_key != NULL;
        if (!sending->items || !entry->found || !first_of_key) continue;
        size_t size = sending->entity->record->size;
        memcpy(sending->items + result->count++ * size, entry->found, size);
    }
}

static dyna_code_t prepare(sending_t *sending, dyna_batch_t *batch) {
    dyna_batch_run_t *run = &sending->run;
    DYNA_TRY(dyna_arena_keep(run->task.arena, batch->queue.arena));
    DYNA_TRY(dyna_batch_run_init(run, &batch->opts, batch->queue.added));
    run->queue = &batch->queue;
    run->input_ended = true;
    run->on_ending = on_ending;
    sending->remaining = dyna_arena_take(run->task.arena, batch->queue.added * sizeof(size_t));
    if (!sending->remaining) return DYNA_E_NO_MEMORY;
    return batch->queue.gets ? prepare_gets(sending, &batch->queue) : DYNA_OK;
}

static void on_start(dyna_task_t *task) {
    dyna_batch_cache_start((dyna_batch_run_t *)task);
    dyna_batch_run_advance(task);
}

static dyna_code_t start(dyna_batch_t *batch, dyna_sink_t sink) {
    static const dyna_task_type_t type = {.size = sizeof(sending_t),
                                          .result_size = sizeof(dyna_batch_result_t),
                                          .start = on_start,
                                          .abort = dyna_batch_run_abort,
                                          .dispose = dyna_batch_run_dispose};
    DYNA_TRY(check(batch));
    sending_t *sending = dyna_task_new(batch->client, &type, &batch->opts.call, sink);
    if (!sending) return dyna_last_error()->code;
    return dyna_task_start(&sending->run.task, prepare(sending, batch));
}

dyna_code_t dyna_batch_start(dyna_batch_t *batch, dyna_sink_t sink) {
    dyna_code_t code = start(batch, sink);
    dyna_batch_free(batch);
    return code;
}

dyna_code_t dyna_batch_send(dyna_batch_t *batch, dyna_batch_cb callback, void *ctx) {
    return dyna_batch_start(batch, dyna_batch_sink(callback, ctx));
}

dyna_batch_future_t dyna_batch_send_future(dyna_batch_t *batch) {
    dyna_future_t *future = dyna_future_new(batch ? batch->client : NULL);
    return (dyna_batch_future_t){
        dyna_future_started(future, dyna_batch_start(batch, dyna_future_sink(future)))};
}

static dyna_code_t write_requests(dyna_buf_t *lines, dyna_batch_t *batch) {
    DYNA_TRY(check(batch));
    dyna_batch_chunk_t chunk = {0};
    while (batch->queue.pending_count) {
        if (lines->len) dyna_buf_char(lines, '\n');
        DYNA_TRY(dyna_batch_queue_fill(&batch->queue, &chunk, SIZE_MAX));
        DYNA_TRY(dyna_batch_body(lines, &chunk, batch->queue.gets, &batch->opts));
        DYNA_TRY(dyna_batch_queue_complete(&batch->queue, &chunk));
    }
    return DYNA_OK;
}

dyna_code_t dyna_batch_render(dyna_batch_t *batch, dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t lines = {0};
    dyna_code_t code = dyna_json_finish(&lines, write_requests(&lines, batch), arena, json);
    dyna_batch_free(batch);
    return code;
}

const void *dyna_batch_item_of(const dyna_batch_result_t *result, size_t position,
                               const dyna_entity_t *entity) {
    if (!result->by_key || position >= result->queue->added) return NULL;
    return result->queue->by_position[position]->work.entity == entity ? result->by_key[position] : NULL;
}
