/* A stream reader's task: its options, its deliveries and its end. */
#include "loop/ops/streams/reader.h"

#include "codec/command/command.h"
#include "codec/streams/bodies.h"
#include "core/clock.h"
#include "loop/client.h"
#include "loop/ops/streams/group.h"
#include "loop/telemetry.h"

enum {
    MAX_PAGE_SIZE = 1000,
    DEFAULT_PAGES = 16,
    MAX_PAGES = 4096,
    DEFAULT_POLL_MS = 1000,
    QUARTER_HOUR_MS = 15 * 60 * 1000,
    MAX_BACKOFF_POLLS = 30
};

DYNA_DEFINE_PAGE_SINK(changes_sink, dyna_changes_t)

uint64_t dyna_stream_reader_ticks(const dyna_stream_reader_t *reader) {
    return uv_now(reader->task.client->loop);
}
int64_t dyna_stream_reader_now_ms(const dyna_stream_reader_t *reader) {
    return dyna_client_signing_time(reader->task.client);
}

bool dyna_stream_reader_rides_out(dyna_stream_reader_t *reader, dyna_outage_t *outage,
                                  const dyna_error_t *error, uint64_t *wait_ms) {
    dyna_client_t *client = reader->task.client;
    if (!error->transient) return false;
    if (!outage->failures) {
        outage->began_ms = dyna_stream_reader_ticks(reader);
        dyna_log(client, DYNA_LOG_WARNING, "stream.outage", "a stream read is held up and goes on trying: %s",
                 error->message);
    }
    if (dyna_stream_reader_ticks(reader) - outage->began_ms >= reader->opts.outage_ms) return false;
    dyna_count(client, DYNA_COUNTER_STREAM_RETRIES, 1);
    *wait_ms = 1 + dyna_client_jitter(client, reader->opts.poll_ms, MAX_BACKOFF_POLLS * reader->opts.poll_ms,
                                      outage->failures++);
    return true;
}

void dyna_stream_reader_recovered(dyna_stream_reader_t *reader, dyna_outage_t *outage) {
    if (outage->failures)
        dyna_log(reader->task.client, DYNA_LOG_INFO, "stream.recovered",
                 "a stream read goes on after %u failures", outage->failures);
    outage->failures = 0;
}

static dyna_code_t write_checkpoint(const dyna_stream_reader_t *reader, dyna_arena_t *arena,
                                    dyna_str_t *checkpoint) {
    dyna_buf_t text = {.pool = reader->task.pool};
    dyna_checkpoint_begin(&text, reader->arn, reader->opts.shard_id != NULL);
    dyna_lineage_write(&reader->lineage, &text);
    dyna_checkpoint_end(&text);
    return dyna_json_finish(&text, DYNA_OK, arena, checkpoint);
}

static bool has_failed(const dyna_stream_reader_t *reader) { return reader->failure.error.code != DYNA_OK; }

static bool is_leaving(const dyna_stream_reader_t *reader) { return reader->group && reader->group->leaving; }

void dyna_stream_reader_finish(dyna_stream_reader_t *reader) {
    dyna_changes_t *page = reader->task.result;
    if (!reader->joined)
        page->checkpoint = reader->opts.checkpoint;
    else if (!reader->lost_page && !reader->group &&
             write_checkpoint(reader, reader->task.arena, &page->checkpoint) != DYNA_OK &&
             !has_failed(reader))
        dyna_fault_copy(&reader->failure, dyna_last_error());
    dyna_code_t code = reader->failure.error.code;
    if (reader->group)
        dyna_group_close(reader->group, code);
    else
        DYNA_EACH_SHARD_NODE (node, &reader->lineage) dyna_shard_close(dyna_shard_reader_of(node), code);
    dyna_task_end(&reader->task, has_failed(reader) ? &reader->failure.error : NULL);
}

void dyna_stream_reader_end(dyna_stream_reader_t *reader, const dyna_error_t *error) {
    if (reader->paused && !reader->task.aborted) {
        if (!has_failed(reader)) dyna_fault_copy(&reader->failure, error);
        return;
    }
    if (!error)
        reader->failure.error.code = DYNA_OK;
    else if (error != &reader->failure.error)
        dyna_fault_copy(&reader->failure, error);
    if (reader->group && !reader->task.aborted)
        dyna_group_leave(reader->group);
    else
        dyna_stream_reader_finish(reader);
}

static bool complete_page(dyna_stream_reader_t *reader, dyna_arena_t *memory, dyna_changes_t *page) {
    page->shard_id = dyna_arena_str(memory, page->shard_id);
    if (!page->shard_id.ptr) return false;
    return (page->lease ? dyna_arena_keep(memory, page->lease->arena)
                        : write_checkpoint(reader, memory, &page->checkpoint)) == DYNA_OK;
}

/* Hands out a page in `memory`, and gives up that reference. False if the read has ended. */
static bool deliver(dyna_stream_reader_t *reader, dyna_arena_t *memory, dyna_changes_t content,
                    const char *mismatch) {
    dyna_changes_t *page = memory ? dyna_arena_copy(memory, &content, sizeof content) : NULL;
    reader->lost_page = !page || !complete_page(reader, memory, page);
    dyna_flow_t flow = reader->lost_page ? DYNA_STOP : dyna_task_page(&reader->task, page, memory);
    reader->paused = flow == DYNA_PAUSE;
    if (mismatch && flow != DYNA_STOP) dyna_fault_set(&reader->failure, DYNA_E_MAPPING, "%s", mismatch);
    dyna_arena_free(memory);
    if (reader->lost_page) dyna_fail_no_memory();
    if (flow == DYNA_STOP) dyna_stream_reader_end(reader, reader->lost_page ? dyna_last_error() : NULL);
    return flow != DYNA_STOP;
}

static bool deliver_next(dyna_stream_reader_t *reader) {
    assert(reader->joined && !reader->paused);
    dyna_page_slot_t *slot = DYNA_CONTAINER(reader->full_slots.next, dyna_page_slot_t, link);
    dyna_arena_t *memory = slot->memory;
    dyna_changes_t content = {
        .items = slot->changes.items, .count = slot->changes.count, .shard_id = dyna_s(slot->shard->node.id)};
    if (reader->group) {
        content.lease = dyna_group_begin_page(reader->group, slot->shard);
        if (!content.lease) return true;
    }
    dyna_page_slot_commit(reader, slot);
    if (!reader->group) return deliver(reader, memory, content, slot->mismatch);
    if (content.count) {
        uint64_t began_ms = dyna_uptime_ms();
        if (!deliver(reader, memory, content, slot->mismatch)) return false;
        dyna_group_note_blocked(reader->group, dyna_uptime_ms() - began_ms);
    } else {
        if (slot->mismatch) dyna_fault_set(&reader->failure, DYNA_E_MAPPING, "%s", slot->mismatch);
        dyna_arena_free(memory);
    }
    if (!reader->paused) dyna_group_page_handled(reader->group);
    return true;
}

static bool can_deliver(const dyna_stream_reader_t *reader) {
    bool held_back = reader->group && ((reader->task.signals & DYNA_SIGNAL_CANCEL) ||
                                       dyna_alarm_is_set(&reader->group->catching_up));
    return reader->joined && !reader->paused && !has_failed(reader) && !held_back &&
           !dyna_list_empty(&reader->full_slots);
}

static bool can_join(const dyna_stream_reader_t *reader) {
    return !reader->joined && !reader->joining && (!reader->group || dyna_group_has_joined(reader->group));
}

static bool join(dyna_stream_reader_t *reader) {
    reader->joined = true;
    reader->joined_ms = dyna_stream_reader_now_ms(reader);
    if (reader->opts.on_joined) {
        dyna_callback_enter();
        reader->opts.on_joined(reader->opts.hook_ctx);
        dyna_callback_leave();
    }
    /* Without this page, a reader that stopped before its first change would have nowhere to go on from. */
    if (reader->opts.from != DYNA_FROM_LATEST || reader->checkpoint_arn.ptr || reader->group) return true;
    return deliver(reader, dyna_arena_from(reader->task.pool, 0), (dyna_changes_t){.shard_id = dyna_s("")},
                   NULL);
}

void dyna_stream_reader_go_on(dyna_stream_reader_t *reader, dyna_code_t code) {
    assert(dyna_on_loop_thread(reader->task.client) && !is_leaving(reader));
    if (code == DYNA_OK && !reader->begun) return;
    if (code == DYNA_OK && !reader->joined) code = dyna_shards_request(reader);
    if (code == DYNA_OK && can_join(reader) && !join(reader)) return;
    while (code == DYNA_OK && can_deliver(reader))
        if (!deliver_next(reader)) return;
    if (code == DYNA_OK && !has_failed(reader)) code = dyna_shards_request(reader);

    if (code != DYNA_OK)
        dyna_stream_reader_end(reader, dyna_last_error());
    else if (!reader->paused && (has_failed(reader) || reader->drained))
        dyna_stream_reader_end(reader, has_failed(reader) ? &reader->failure.error : NULL);
}

static void start(dyna_task_t *task) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)task;
    dyna_stream_reader_go_on(reader, dyna_listing_start(reader));
}

static void resume(dyna_task_t *task) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)task;
    if (is_leaving(reader)) return;
    reader->paused = false;
    if (reader->group) dyna_group_page_handled(reader->group);
    dyna_stream_reader_go_on(reader, DYNA_OK);
}

static void abort_read(dyna_task_t *task, const dyna_error_t *why) {
    dyna_stream_reader_end((dyna_stream_reader_t *)task, why);
}

/* A drain waits for a paused page, so that it is not delivered again. A cancel does not. */
static void stop_worker(dyna_task_t *task, const dyna_error_t *why) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)task;
    if (is_leaving(reader)) return;
    if (why->code != DYNA_E_CLOSED) reader->paused = false;
    dyna_stream_reader_end(reader, why);
}

static void dispose(dyna_task_t *task) {
    dyna_stream_reader_t *reader = (dyna_stream_reader_t *)task;
    dyna_group_close(reader->group, DYNA_OK);
    dyna_lineage_free(&reader->lineage);
    dyna_request_free(&reader->listing);
    for (size_t i = 0; reader->slots && i < reader->opts.max_pages; i++) {
        dyna_request_free(&reader->slots[i].request);
        dyna_arena_free(reader->slots[i].memory);
    }
}

static const dyna_task_type_t reader_type = {.size = sizeof(dyna_stream_reader_t),
                                             .result_size = sizeof(dyna_changes_t),
                                             .paged = true,
                                             .start = start,
                                             .abort = abort_read,
                                             .resume = resume,
                                             .dispose = dispose};

static const dyna_task_type_t worker_type = {.size = sizeof(dyna_stream_reader_t),
                                             .result_size = sizeof(dyna_changes_t),
                                             .paged = true,
                                             .writes_for_itself = true,
                                             .start = start,
                                             .stop = stop_worker,
                                             .abort = abort_read,
                                             .resume = resume,
                                             .dispose = dispose};

static dyna_stream_reader_t *new_reader(dyna_client_t *client, const dyna_stream_opts_t *opts,
                                        dyna_sink_t sink) {
    bool grouped = opts && opts->group.name;
    return dyna_task_new(client, grouped ? &worker_type : &reader_type, opts ? &opts->call : NULL, sink);
}

static dyna_code_t check_options(const dyna_stream_opts_t *opts) {
    bool by_sequence = opts->from == DYNA_FROM_AT_SEQUENCE || opts->from == DYNA_FROM_AFTER_SEQUENCE;
    const char *problem = NULL;
    if ((unsigned)opts->from > DYNA_FROM_AFTER_SEQUENCE)
        problem = "`from` is not a DYNA_FROM_ value";
    else if (by_sequence != (opts->sequence_number != NULL))
        problem =
            "`sequence_number` goes with DYNA_FROM_AT_SEQUENCE or DYNA_FROM_AFTER_SEQUENCE, and they with it";
    else if (by_sequence && !opts->shard_id)
        problem = "a sequence number needs its `shard_id`";
    else if (by_sequence && !dyna_is_sequence(dyna_s(opts->sequence_number)))
        problem = "`sequence_number` must be 1 to 40 digits";
    else if (opts->shard_id && !dyna_is_shard_id(dyna_s(opts->shard_id)))
        problem = "`shard_id` is not the id of a shard";
    else if (opts->page_size > MAX_PAGE_SIZE)
        problem = "`page_size` is at most 1,000";
    else if (opts->max_pages > MAX_PAGES)
        problem = "`max_pages` is at most 4,096";
    else if (opts->poll_ms >= QUARTER_HOUR_MS)
        problem = "`poll_ms` must be below the 15 minutes that an iterator lasts";
    return problem ? dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s", problem) : DYNA_OK;
}

static dyna_code_t keep(dyna_stream_reader_t *reader, dyna_str_t text, dyna_str_t *copy) {
    *copy = dyna_arena_str(reader->task.arena, text);
    return text.ptr && !copy->ptr ? DYNA_E_NO_MEMORY : DYNA_OK;
}

static dyna_code_t take_options(dyna_stream_reader_t *reader, const dyna_stream_opts_t *given) {
    dyna_stream_opts_t *opts = &reader->opts;
    if (given) *opts = *given;
    DYNA_TRY(check_options(opts));
    if (!opts->page_size) opts->page_size = MAX_PAGE_SIZE;
    if (!opts->max_pages) opts->max_pages = DEFAULT_PAGES;
    if (!opts->poll_ms) opts->poll_ms = DEFAULT_POLL_MS;
    if (!opts->outage_ms) opts->outage_ms = QUARTER_HOUR_MS;
    dyna_str_t copy;
    DYNA_TRY(keep(reader, dyna_s(opts->shard_id), &copy));
    opts->shard_id = copy.ptr;
    DYNA_TRY(keep(reader, dyna_s(opts->sequence_number), &copy));
    opts->sequence_number = copy.ptr;
    return DYNA_OK;
}

static dyna_code_t take_checkpoint(dyna_stream_reader_t *reader) {
    dyna_stream_opts_t *opts = &reader->opts;
    dyna_checkpoint_t checkpoint;
    DYNA_TRY(dyna_checkpoint_open(opts->checkpoint, &checkpoint));
    if (checkpoint.one_shard != (opts->shard_id != NULL))
        return dyna_fail(DYNA_E_TOKEN, "the checkpoint belongs to a read of %s",
                         checkpoint.one_shard ? "one shard" : "the whole stream");
    while (checkpoint.shards.len) {
        dyna_shard_node_t *node;
        DYNA_TRY(dyna_lineage_take_from(&reader->lineage, &checkpoint, &node));
        if (opts->shard_id && strcmp(node->id, opts->shard_id) != 0)
            return dyna_fail(DYNA_E_TOKEN, "the checkpoint belongs to another shard");
    }
    DYNA_TRY(keep(reader, checkpoint.stream_arn, &reader->checkpoint_arn));
    return keep(reader, opts->checkpoint, &opts->checkpoint);
}

/* `table` may be NULL if `arn` is given. */
static dyna_code_t prepare(dyna_stream_reader_t *reader, const dyna_table_t *table, const char *arn,
                           const dyna_stream_opts_t *opts) {
    dyna_lineage_init(&reader->lineage,
                      opts && opts->group.name ? sizeof(dyna_group_shard_t) : sizeof(dyna_shard_reader_t),
                      reader->task.arena);
    dyna_list_init(&reader->free_slots);
    dyna_list_init(&reader->full_slots);
    dyna_list_init(&reader->ready);
    dyna_list_init(&reader->parked);
    DYNA_TRY(take_options(reader, opts));
    DYNA_TRY(dyna_group_prepare(reader));
    reader->decoder.skips_groups = reader->group != NULL;
    if (table) DYNA_TRY(dyna_table_check(table));
    if (table) DYNA_TRY(keep(reader, table->name, &reader->table));
    if (arn || !table) DYNA_TRY(dyna_stream_arn_check(dyna_s(arn)));
    DYNA_TRY(keep(reader, dyna_s(arn), &reader->arn));
    if (reader->opts.checkpoint.len)
        DYNA_TRY(take_checkpoint(reader));
    else
        reader->opts.checkpoint = dyna_s(NULL);

    reader->slots = dyna_arena_alloc(reader->task.arena, reader->opts.max_pages, sizeof *reader->slots);
    if (!reader->slots) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < reader->opts.max_pages; i++) dyna_page_slot_init(reader, &reader->slots[i]);
    return DYNA_OK;
}

dyna_code_t dyna_changes_start(dyna_table_t table, const dyna_collection_t *collection,
                               const dyna_stream_opts_t *opts, dyna_sink_t sink) {
    dyna_stream_reader_t *reader = new_reader(table.client, opts, sink);
    if (!reader) return dyna_last_error()->code;
    reader->decoder =
        (dyna_change_reader_t){.collection = collection, .entity = table.entity, .opts = &reader->opts};
    return dyna_task_start(&reader->task, prepare(reader, &table, opts ? opts->stream_arn : NULL, opts));
}

dyna_future_t *dyna_changes_start_future(dyna_table_t table, const dyna_collection_t *collection,
                                         const dyna_stream_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(table.client);
    return dyna_future_started(future, dyna_changes_start(table, collection, opts, dyna_future_sink(future)));
}

dyna_code_t dyna_read_changes(dyna_table_t table, const dyna_stream_opts_t *opts, dyna_changes_cb callback,
                              void *ctx) {
    return dyna_changes_start(dyna_table_untyped(table), NULL, opts, changes_sink(callback, ctx));
}

dyna_changes_future_t dyna_read_changes_future(dyna_table_t table, const dyna_stream_opts_t *opts) {
    return (dyna_changes_future_t){dyna_changes_start_future(dyna_table_untyped(table), NULL, opts)};
}

static dyna_code_t read_by_arn(dyna_client_t *client, const char *arn, const dyna_stream_opts_t *opts,
                               dyna_sink_t sink) {
    dyna_stream_reader_t *reader = new_reader(client, opts, sink);
    if (!reader) return dyna_last_error()->code;
    reader->decoder.opts = &reader->opts;
    return dyna_task_start(&reader->task, prepare(reader, NULL, arn, opts));
}

dyna_code_t dyna_read_stream(dyna_client_t *client, const char *stream_arn, const dyna_stream_opts_t *opts,
                             dyna_changes_cb callback, void *ctx) {
    return read_by_arn(client, stream_arn, opts, changes_sink(callback, ctx));
}

dyna_changes_future_t dyna_read_stream_future(dyna_client_t *client, const char *stream_arn,
                                              const dyna_stream_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_changes_future_t){
        dyna_future_started(future, read_by_arn(client, stream_arn, opts, dyna_future_sink(future)))};
}
