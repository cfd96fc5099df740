/* dyna_cache_follow, which runs a stream reader as its child and invalidates what that delivers. Its states:
 *   reading   The child runs. It points to this task, so an abort waits until the child has ended.
 *   waiting   The child has met a gap, and another starts from the latest record after a pause. */
#include "codec/command/command.h"
#include "loop/cache/shared_reads.h"
#include "loop/client.h"

#include <dynaloop/cache.h>
#include <dynaloop/stream.h>

enum { REJOIN_MS = 100 };

typedef struct {
    dyna_task_t task;
    dyna_table_t table;
    uint32_t poll_ms;
    bool reading;
    dyna_fault_t abort; /* why the task is to end, if it is `aborted` */
} follow_t;

DYNA_DEFINE_SINK(following_sink, dyna_status_t)

static void start(dyna_task_t *task);

static void invalidate_table(void *ctx) {
    follow_t *follow = ctx;
    dyna_shared_reads_invalidate(follow->task.client->shared_reads, follow->table.name, (dyna_node_t){0});
}

/* If memory runs out the key stays missing, which invalidates the whole table. */
static void invalidate_key(follow_t *follow, const dyna_item_t *key) {
    dyna_arena_t *scratch = dyna_arena_from(follow->task.pool, 0);
    dyna_str_t json;
    dyna_node_t node = {0};
    if (scratch && dyna_item_to_json(key, scratch, &json) == DYNA_OK)
        (void)dyna_json_parse_once(json, scratch, &node);
    dyna_shared_reads_invalidate(follow->task.client->shared_reads, follow->table.name, node);
    dyna_arena_free(scratch);
}

static dyna_flow_t on_changes(const dyna_changes_t *page, void *ctx) {
    follow_t *follow = ctx;
    dyna_task_t *task = &follow->task;
    assert(follow->reading);
    for (size_t i = 0; i < page->count; i++) invalidate_key(follow, &page->items[i].keys);
    if (!page->last) return DYNA_CONTINUE;
    follow->reading = false;
    invalidate_table(follow);
    if (task->aborted)
        dyna_task_end(task, &follow->abort.error);
    else if (page->error && page->error->code == DYNA_E_STREAM_GAP)
        dyna_task_wait(task, REJOIN_MS, start);
    else
        dyna_task_end(task, page->error);
    return DYNA_STOP;
}

static void start(dyna_task_t *task) {
    follow_t *follow = (follow_t *)task;
    /* What changed before the reader joined is not delivered. */
    dyna_stream_opts_t opts = {
        .call = {.max_attempts = task->call.max_attempts, .trace = task->call.trace, .parent = task->op},
        .from = DYNA_FROM_LATEST,
        .poll_ms = follow->poll_ms,
        .on_joined = invalidate_table,
        .hook_ctx = follow};
    dyna_callback_enter(); /* a client that drains takes calls from callbacks only */
    dyna_code_t code = dyna_read_changes(follow->table, &opts, on_changes, follow);
    dyna_callback_leave();
    follow->reading = code == DYNA_OK;
    if (!follow->reading) dyna_task_end(task, dyna_last_error());
}

static void abort_follow(dyna_task_t *task, const dyna_error_t *why) {
    follow_t *follow = (follow_t *)task;
    dyna_fault_copy(&follow->abort, why);
    if (follow->reading)
        dyna_task_cancel_children(task);
    else
        dyna_task_end(task, why);
}

static const dyna_task_type_t follow_type = {
    .size = sizeof(follow_t), .result_size = sizeof(dyna_status_t), .start = start, .abort = abort_follow};

static dyna_code_t prepare(follow_t *follow, const dyna_table_t *table) {
    DYNA_TRY(dyna_table_check(table));
    if (!table->client->opts.cache_bytes)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the client has no cache to keep in step: set its cache_bytes");
    /* A stream names the key attributes itself, so any name will do for them here. */
    dyna_str_t name = dyna_arena_str(follow->task.arena, table->name);
    follow->table = dyna_table_make(table->client, NULL, name.ptr, "key", NULL);
    return name.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t follow_start(const dyna_table_t *table, const dyna_cache_follow_opts_t *opts,
                                dyna_sink_t sink) {
    follow_t *follow = dyna_task_new(table->client, &follow_type, opts ? &opts->call : NULL, sink);
    if (!follow) return dyna_last_error()->code;
    follow->poll_ms = opts ? opts->poll_ms : 0;
    return dyna_task_start(&follow->task, prepare(follow, table));
}

dyna_code_t dyna_cache_follow(dyna_table_t table, const dyna_cache_follow_opts_t *opts,
                              dyna_following_cb callback, void *ctx) {
    return follow_start(&table, opts, following_sink(callback, ctx));
}

dyna_following_future_t dyna_cache_follow_future(dyna_table_t table, const dyna_cache_follow_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(table.client);
    return (dyna_following_future_t){
        dyna_future_started(future, follow_start(&table, opts, dyna_future_sink(future)))};
}
