/* Opens, splits, closes and trims the shards of a stream, and records a table's changes in them. */
#include "fake/db/stream.h"

#include "fake/db/key.h"

#include <assert.h>
#include <time.h>

/* These buffers outlive the request, so a failed allocation must not leave them marked as failed. */
static dyna_code_t reserve(dyna_buf_t *buf, size_t size) {
    if (dyna_buf_reserve(buf, size)) return DYNA_OK;
    buf->failed = false;
    return DYNA_E_NO_MEMORY;
}

/* Room for `count` shards, or NULL. */
static dyna_db_shard_t *prepare_shards(dyna_db_stream_t *stream, size_t count) {
    if (reserve(&stream->shards, count * sizeof(void *)) != DYNA_OK) return NULL;
    return dyna_arena_alloc(stream->arena, count, sizeof(dyna_db_shard_t));
}

static void open_shard(dyna_db_job_t *job, dyna_db_stream_t *stream, dyna_db_shard_t *shard, uint32_t low,
                       uint32_t high) {
    shard->number = dyna_db_shard_count(stream);
    shard->low = low;
    shard->high = high;
    shard->opened_ms = job->now_ms;
    shard->first_sequence = ++job->db->serial;
    dyna_buf_add(&stream->shards, &shard, sizeof shard);
    dyna_list_append(&stream->open, &shard->open);
}

static void close_shard(dyna_db_job_t *job, dyna_db_shard_t *shard) {
    size_t count = dyna_db_record_count(shard);
    assert(dyna_linked(&shard->open));
    dyna_unlink(&shard->open);
    shard->closed_ms = job->now_ms;
    shard->last_sequence = count ? dyna_db_record_at(shard, count - 1)->sequence : shard->trimmed_sequence;
    if (!shard->last_sequence) shard->last_sequence = shard->first_sequence;
    shard->hidden_listings = 0;
    shard->hidden_until_ms = 0;
}

/* The label is the time, moved on until no other stream of that table has it. */
static dyna_code_t name_stream(dyna_db_job_t *job, dyna_db_stream_t *stream, dyna_str_t table_arn) {
    for (int64_t ms = job->now_ms; !stream->arn.ptr || dyna_db_tree_find(&job->db->streams, stream->arn);
         ms++) {
        time_t seconds = (time_t)(ms / 1000);
        struct tm calendar = {0};
        char text[32] = "";
        if (gmtime_r(&seconds, &calendar)) strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &calendar);
        stream->label = dyna_arena_printf(stream->arena, "%s.%03d", text, (int)(ms % 1000));
        if (!stream->label.ptr) return DYNA_E_NO_MEMORY;
        stream->arn = dyna_arena_printf(stream->arena, "%s/stream/%s", table_arn.ptr, stream->label.ptr);
        if (!stream->arn.ptr) return DYNA_E_NO_MEMORY;
    }
    return DYNA_OK;
}

static dyna_code_t build(dyna_db_job_t *job, dyna_db_stream_t *stream, const dyna_db_table_t *table,
                         dyna_str_t view) {
    /* The names of the table and its keys are borrowed, and outlive it through this reference. */
    DYNA_TRY(dyna_arena_keep(stream->arena, table->arena));
    stream->table = table->name;
    stream->schema = table->indexes[0]->schema;
    stream->view = dyna_arena_str(stream->arena, view);
    if (!stream->view.ptr) return DYNA_E_NO_MEMORY;
    DYNA_TRY(name_stream(job, stream, table->arn));
    uint64_t count = job->db->first_shards;
    dyna_db_shard_t *shards = prepare_shards(stream, count);
    if (!shards) return DYNA_E_NO_MEMORY;
    stream->created_ms = stream->timed_split_ms = job->now_ms;
    stream->enabled = true;
    dyna_list_init(&stream->open);
    for (uint64_t i = 0; i < count; i++)
        open_shard(job, stream, &shards[i], (uint32_t)(i * DYNA_DB_HASH_LIMIT / count),
                   (uint32_t)((i + 1) * DYNA_DB_HASH_LIMIT / count));
    stream->node.key = stream->arn;
    dyna_db_tree_insert(&job->db->streams, &stream->node);
    return DYNA_OK;
}

dyna_code_t dyna_db_stream_new(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_str_t view,
                               dyna_db_stream_t **stream) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_db_stream_t *made = arena ? dyna_arena_alloc(arena, 1, sizeof *made) : NULL;
    if (made) made->arena = arena;
    dyna_code_t code = made ? build(job, made, table, view) : DYNA_E_NO_MEMORY;
    if (code == DYNA_OK)
        *stream = made;
    else
        dyna_arena_free(arena);
    return code;
}

void dyna_db_stream_drop(dyna_db_t *db, dyna_db_stream_t *stream) {
    dyna_db_tree_remove(&db->streams, &stream->node);
    dyna_unlink(&stream->retired);
    for (size_t i = 0; i < dyna_db_shard_count(stream); i++)
        dyna_db_shard_trim(dyna_db_shard_at(stream, i), INT64_MAX);
    dyna_buf_free(&stream->shards);
    dyna_arena_free(stream->arena);
}

void dyna_db_stream_disable(dyna_db_job_t *job, dyna_db_stream_t *stream) {
    if (!stream || !stream->enabled) return;
    while (!dyna_list_empty(&stream->open))
        close_shard(job, DYNA_CONTAINER(stream->open.next, dyna_db_shard_t, open));
    stream->enabled = false;
    stream->disabled_ms = job->now_ms;
    dyna_list_append(&job->db->retired, &stream->retired);
}

void dyna_db_drop_old_streams(dyna_db_job_t *job) {
    while (!dyna_list_empty(&job->db->retired)) {
        dyna_db_stream_t *stream = DYNA_CONTAINER(job->db->retired.next, dyna_db_stream_t, retired);
        if (job->now_ms - stream->disabled_ms < DYNA_DB_RETENTION_MS) return;
        dyna_db_table_t *table = dyna_db_table_find(job, stream->table);
        if (table && table->stream == stream) table->stream = NULL;
        dyna_db_stream_drop(job->db, stream);
    }
}

static size_t count_open(const dyna_db_stream_t *stream) {
    size_t count = 1; /* a stream that is on has at least one */
    for (const dyna_link_t *link = stream->open.next->next; link != &stream->open; link = link->next) count++;
    return count;
}

dyna_code_t dyna_db_stream_split(dyna_db_job_t *job, dyna_db_stream_t *stream,
                                 const dyna_fake_split_opts_t *opts) {
    size_t open_count = count_open(stream), count = opts->children == 1 ? 1 : 2;
    dyna_link_t *link = stream->open.next;
    for (size_t skipped = 0; skipped < opts->shard % open_count; skipped++) link = link->next;
    dyna_db_shard_t *parent = DYNA_CONTAINER(link, dyna_db_shard_t, open),
                    *children = prepare_shards(stream, count);
    if (!children) return DYNA_E_NO_MEMORY;
    close_shard(job, parent);
    uint32_t middle = count == 1 ? parent->high : parent->low + (parent->high - parent->low) / 2;
    open_shard(job, stream, &children[0], parent->low, middle);
    if (count == 2) open_shard(job, stream, &children[1], middle, parent->high);
    children[0].parent = children[count - 1].parent = parent;
    children[count - 1].hidden_listings = opts->late_listings;
    children[count - 1].hidden_until_ms = opts->late_ms ? job->now_ms + opts->late_ms : 0;
    return DYNA_OK;
}

dyna_code_t dyna_db_split_due_shards(dyna_db_job_t *job) {
    enum { MOST_GROWTH = 4 };
    dyna_db_t *db = job->db;
    for (dyna_db_node_t *node = NULL; (node = dyna_db_tree_next(&db->streams, node));) {
        dyna_db_stream_t *stream = DYNA_CONTAINER(node, dyna_db_stream_t, node);
        if (!stream->enabled || job->now_ms - stream->timed_split_ms < db->split_ms) continue;
        stream->timed_split_ms = job->now_ms;
        bool grows = count_open(stream) < (size_t)MOST_GROWTH * db->first_shards;
        DYNA_TRY(dyna_db_stream_split(job, stream, &(dyna_fake_split_opts_t){.children = grows ? 2 : 1}));
    }
    return DYNA_OK;
}

/* NULL if the table has no stream that is on, or there is no item before or after. */
static dyna_db_shard_t *shard_for(const dyna_db_change_t *change) {
    const dyna_db_stream_t *stream = change->table->stream;
    const dyna_db_row_t *row = dyna_db_changed_row(change);
    if (!stream || !row) return NULL;
    uint32_t hash = dyna_db_hash_of(row->entries->node.key);
    for (dyna_link_t *link = stream->open.next; link != &stream->open; link = link->next) {
        dyna_db_shard_t *shard = DYNA_CONTAINER(link, dyna_db_shard_t, open);
        if (hash >= shard->low && hash < shard->high) return shard;
    }
    return NULL;
}

dyna_code_t dyna_db_stream_reserve(const dyna_db_change_t *change, size_t count) {
    dyna_db_shard_t *shard = shard_for(change);
    return shard ? reserve(&shard->records, count * sizeof(dyna_db_record_t)) : DYNA_OK;
}

/* Drops the records written at or before `ms`. It frees no buffer, since a staged write counts on its room.
 */
static void trim_records(dyna_db_shard_t *shard, int64_t ms) {
    size_t count = dyna_db_record_count(shard);
    for (; shard->trimmed < count; shard->trimmed++) {
        const dyna_db_record_t *record = dyna_db_record_at(shard, shard->trimmed);
        if (record->written_ms > ms) break;
        shard->trimmed_sequence = record->sequence;
        dyna_db_row_release(record->swap.before);
        dyna_db_row_release(record->swap.after);
    }
    if (shard->trimmed <= count / 2) return;
    shard->records.len = (count - shard->trimmed) * sizeof(dyna_db_record_t);
    memmove(shard->records.data, dyna_db_record_at(shard, shard->trimmed), shard->records.len);
    shard->trimmed = 0;
}

void dyna_db_shard_trim(dyna_db_shard_t *shard, int64_t ms) {
    trim_records(shard, ms);
    if (!shard->records.len) dyna_buf_free(&shard->records);
    if (!dyna_linked(&shard->open) && shard->closed_ms <= ms) shard->gone = true;
}

void dyna_db_stream_record(dyna_db_job_t *job, const dyna_db_change_t *change) {
    dyna_db_shard_t *shard = shard_for(change);
    dyna_db_row_t *before = change->swap.before, *after = change->swap.after;
    if (!shard || (before && after && dyna_item_equal(before->item, after->item))) return;
    dyna_db_record_t record = {++job->db->serial,
                               job->now_ms,
                               {dyna_db_row_retain(before), dyna_db_row_retain(after)},
                               change->expired};
    trim_records(shard, job->now_ms - DYNA_DB_RETENTION_MS);
    dyna_buf_add(&shard->records, &record, sizeof record);
}
