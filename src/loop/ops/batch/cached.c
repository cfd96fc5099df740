/* Answers the gets of a batch from the cache, and stores the answers to the rest. */
#include "loop/ops/batch/cached.h"

#include "loop/cache/shared_reads.h"
#include "loop/client.h"

static bool is_cached(const dyna_batch_entry_t *entry) {
    return entry->work.max_age_ms && entry->group->table;
}

/* A get with `max_age_ms` is never consistent, so the settings of its group are just its projection. */
static dyna_item_address_t address_of(const dyna_batch_entry_t *entry) {
    dyna_known_table_t *table = entry->group->table;
    return (dyna_item_address_t){table, entry->work.key, dyna_key_hash(table, entry->work.key),
                                 entry->group->target.settings};
}

static dyna_get_plan_t plan_of(const dyna_batch_entry_t *entry) {
    return (dyna_get_plan_t){.entity = entry->work.entity, .include_expired = entry->work.include_expired};
}

static bool find(dyna_batch_run_t *run, dyna_batch_entry_t *entry) {
    if (!is_cached(entry)) return false;
    dyna_item_address_t address = address_of(entry);
    dyna_get_plan_t plan = plan_of(entry);
    const dyna_cache_entry_t *cached = dyna_cache_get(run->task.client->shared_reads, &address, &plan,
                                                      entry->work.max_age_ms, &entry->found);
    return cached && dyna_arena_keep(run->task.arena, cached->arena) == DYNA_OK;
}

void dyna_batch_cache_start(dyna_batch_run_t *run) {
    dyna_batch_queue_t *queue = run->queue;
    run->cached = queue->gets && run->task.client->opts.cache_bytes;
    for (size_t i = 0; run->cached && i < queue->added; i++) {
        dyna_batch_entry_t *entry = queue->by_position[i];
        dyna_batch_group_t *group = entry->group;
        dyna_table_names_t names = {group->target.name, group->target.partition_key, group->target.sort_key};
        if (entry->work.max_age_ms && !group->table)
            group->table = dyna_known_table_use(&run->task.client->shared_reads->log, &names);
        if (!dyna_linked(&entry->ready)) continue;
        /* A key is read from the service unless the cache answers every get of it. */
        dyna_batch_entry_t *missed = entry;
        while (missed && find(run, missed)) missed = missed->next_of_key;
        if (!missed) dyna_batch_queue_finish_unsent(queue, entry);
        for (; missed && entry; entry = entry->next_of_key) entry->found = NULL;
    }
}

void dyna_batch_cache_send(dyna_batch_run_t *run, dyna_batch_chunk_t *chunk) {
    dyna_shared_reads_t *reads = run->task.client->shared_reads;
    chunk->sent = dyna_shared_reads_now(reads);
    for (size_t i = 0; i < chunk->count; i++) {
        dyna_batch_entry_t *first = chunk->entries[i];
        first->stored = (dyna_node_t){0};
        first->needs_consistent_read = false;
        for (const dyna_batch_entry_t *entry = first; entry; entry = entry->next_of_key) {
            if (!is_cached(entry)) continue;
            dyna_item_address_t address = address_of(entry);
            first->needs_consistent_read = dyna_cache_needs_consistent_read(reads, &address);
        }
    }
}

void dyna_batch_cache_store(dyna_batch_run_t *run, const dyna_batch_chunk_t *chunk) {
    for (size_t i = 0; i < chunk->count; i++) {
        const dyna_batch_entry_t *first = chunk->entries[i];
        for (const dyna_batch_entry_t *entry = first; entry && !chunk->left[i]; entry = entry->next_of_key) {
            if (!is_cached(entry)) continue;
            dyna_item_address_t address = address_of(entry);
            dyna_get_plan_t plan = plan_of(entry);
            dyna_cache_put(run->task.client->shared_reads, &address, &plan, entry->found, first->stored,
                           chunk->sent);
        }
    }
}

void dyna_batch_cache_end(dyna_batch_run_t *run) {
    for (size_t i = 0; i < run->queue->added; i++) {
        dyna_batch_group_t *group = run->queue->by_position[i]->group;
        if (group->table) dyna_known_table_release(&run->task.client->shared_reads->log, group->table);
        group->table = NULL;
    }
}
