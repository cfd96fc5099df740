/* Keeps the unfinished entries of a batch by key and by table, and hands them out a request at a time. */
#include "codec/command/batch_queue.h"

#include "codec/value/value.h"

/* The service takes 16 MB; the rest is room for table names and punctuation. */
enum { MAX_REQUEST_BYTES = 15 << 20, FIRST_BUCKETS = 16 };

static uint64_t hash_of(dyna_str_t text, uint64_t seed) {
    dyna_value_t value = dyna_value_str(text);
    return dyna_value_hash(&value) + seed * 0x9e3779b97f4a7c15U;
}

uint64_t dyna_batch_key_hash(const dyna_batch_group_t *group, dyna_str_t key) {
    return hash_of(key, group->hashed.hash);
}

static dyna_hashed_t **bucket_of(const dyna_hash_table_t *table, uint64_t hash) {
    return &table->buckets[(hash ^ hash >> 32) & (table->size - 1)];
}

static void insert(dyna_hash_table_t *table, dyna_hashed_t *node) {
    dyna_hashed_t **bucket = bucket_of(table, node->hash);
    node->next = *bucket;
    *bucket = node;
    table->count++;
}

static void erase(dyna_hash_table_t *table, const dyna_hashed_t *node) {
    dyna_hashed_t **link = bucket_of(table, node->hash);
    while (*link != node) link = &(*link)->next;
    *link = node->next;
    table->count--;
}

/* Makes room for one more. */
static dyna_code_t reserve(dyna_hash_table_t *table, dyna_arena_t *arena) {
    if (table->count < table->size) return DYNA_OK;
    dyna_hash_table_t larger = {.size = table->size ? 4 * table->size : FIRST_BUCKETS};
    larger.buckets = dyna_arena_alloc(arena, larger.size, sizeof(dyna_hashed_t *));
    if (!larger.buckets) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < table->size; i++) {
        for (dyna_hashed_t *node = table->buckets[i], *next; node; node = next) {
            next = node->next;
            insert(&larger, node);
        }
    }
    *table = larger;
    return DYNA_OK;
}

void dyna_batch_queue_init(dyna_batch_queue_t *queue, dyna_arena_t *arena) {
    *queue = (dyna_batch_queue_t){.arena = arena};
    dyna_list_init(&queue->active);
    dyna_list_init(&queue->pending);
}

static size_t text_size(dyna_str_t text) { return text.len + 1; }

/* Copies `text` to `*room`, NUL-terminated, and moves that on. */
static dyna_str_t copy_text(char **room, dyna_str_t text) {
    if (!text.ptr) return text;
    text.ptr = memcpy(*room, text.ptr, text.len);
    (*room)[text.len] = '\0';
    *room += text_size(text);
    return text;
}

static dyna_batch_group_t *group_of(dyna_batch_queue_t *queue, const dyna_batch_target_t *target) {
    if (reserve(&queue->groups, queue->arena) != DYNA_OK) return NULL;
    uint64_t hash = hash_of(target->name, target->settings.len ? hash_of(target->settings, 0) : 0);
    for (dyna_hashed_t *node = *bucket_of(&queue->groups, hash); node; node = node->next) {
        dyna_batch_group_t *group = (dyna_batch_group_t *)node;
        if (dyna_str_equal(group->target.name, target->name) &&
            dyna_str_equal(group->target.settings, target->settings))
            return group;
    }
    size_t texts = text_size(target->name) + text_size(target->partition_key) + text_size(target->sort_key) +
                   text_size(target->settings);
    dyna_batch_group_t *group = dyna_arena_alloc(queue->arena, 1, sizeof *group + texts);
    if (!group) return NULL;
    char *room = (char *)(group + 1);
    group->hashed.hash = hash;
    group->target.name = copy_text(&room, target->name);
    group->target.partition_key = copy_text(&room, target->partition_key);
    group->target.sort_key = copy_text(&room, target->sort_key);
    group->target.settings = copy_text(&room, target->settings);
    dyna_list_init(&group->ready);
    insert(&queue->groups, &group->hashed);
    return group;
}

/* The unfinished entry that comes first for the key of `entry`, or NULL. */
static dyna_batch_entry_t *first_of_key(const dyna_batch_queue_t *queue, const dyna_batch_entry_t *entry) {
    for (dyna_hashed_t *node = *bucket_of(&queue->keys, entry->hashed.hash); node; node = node->next) {
        dyna_batch_entry_t *first = (dyna_batch_entry_t *)node;
        if (node->hash == entry->hashed.hash && first->group == entry->group &&
            dyna_str_equal(first->work.key, entry->work.key))
            return first;
    }
    return NULL;
}

static void make_ready(dyna_batch_queue_t *queue, dyna_batch_entry_t *entry,
                       dyna_batch_entry_t *last_of_key) {
    entry->last_of_key = last_of_key;
    insert(&queue->keys, &entry->hashed);
    dyna_list_append(&entry->group->ready, &entry->ready);
    if (!dyna_linked(&entry->group->active)) dyna_list_append(&queue->active, &entry->group->active);
    queue->ready_count++;
}

dyna_code_t dyna_batch_queue_add(dyna_batch_queue_t *queue, const dyna_batch_target_t *target,
                                 const dyna_batch_work_t *work) {
    dyna_batch_group_t *group = group_of(queue, target);
    if (!group) return DYNA_E_NO_MEMORY;
    DYNA_TRY(reserve(&queue->keys, queue->arena));
    size_t size = sizeof(dyna_batch_entry_t) + text_size(work->key) + text_size(work->item);
    size_t capacity = 0;
    dyna_batch_entry_t *entry = queue->recycles ? dyna_pool_take(queue->arena->pool, size, &capacity)
                                                : dyna_arena_take(queue->arena, size);
    if (!entry) return DYNA_E_NO_MEMORY;

    char *room = (char *)(entry + 1);
    *entry = (dyna_batch_entry_t){.hashed.hash = dyna_batch_key_hash(group, work->key),
                                  .work = *work,
                                  .group = group,
                                  .position = queue->added++,
                                  .capacity = capacity};
    entry->work.key = copy_text(&room, work->key);
    entry->work.item = copy_text(&room, work->item);
    dyna_list_append(&queue->pending, &entry->pending);
    queue->pending_count++;
    queue->pending_bytes += capacity;

    dyna_batch_entry_t *first = first_of_key(queue, entry);
    if (first) {
        first->last_of_key->next_of_key = entry;
        first->last_of_key = entry;
    } else {
        make_ready(queue, entry, entry);
    }
    return DYNA_OK;
}

dyna_code_t dyna_batch_queue_copy(dyna_batch_queue_t *queue, const dyna_batch_queue_t *other) {
    queue->gets = other->gets;
    for (dyna_link_t *link = other->pending.next; link != &other->pending; link = link->next) {
        const dyna_batch_entry_t *entry = DYNA_PENDING_ENTRY(link);
        DYNA_TRY(dyna_batch_queue_add(queue, &entry->group->target, &entry->work));
    }
    return DYNA_OK;
}

static size_t wire_size(const dyna_batch_entry_t *entry) {
    return entry->work.key.len + entry->work.item.len;
}

/* A request names each table once, so it cannot read one in two ways. */
static bool has_table_with_other_settings(const dyna_batch_chunk_t *chunk, const dyna_batch_group_t *group) {
    for (size_t i = 0; i < chunk->count; i++) {
        const dyna_batch_group_t *other = chunk->entries[i]->group;
        if (other != group && dyna_str_equal(other->target.name, group->target.name)) return true;
    }
    return false;
}

void dyna_batch_queue_fill(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk) {
    size_t bytes = 0;
    for (size_t i = 0; i < chunk->count; i++) bytes += wire_size(chunk->entries[i]);
    bool full = false;
    while (!full && !dyna_list_empty(&queue->active)) {
        dyna_batch_group_t *group = DYNA_CONTAINER(queue->active.next, dyna_batch_group_t, active);
        if (has_table_with_other_settings(chunk, group)) return;
        while (!dyna_list_empty(&group->ready)) {
            dyna_batch_entry_t *entry = DYNA_CONTAINER(group->ready.next, dyna_batch_entry_t, ready);
            bytes += wire_size(entry);
            full = chunk->count == dyna_batch_limit(queue) || (chunk->count && bytes > MAX_REQUEST_BYTES);
            if (full) break;
            dyna_unlink(&entry->ready);
            queue->ready_count--;
            chunk->entries[chunk->count++] = entry;
        }
        /* Tables take turns, so that a busy one holds up no other. */
        dyna_unlink(&group->active);
        if (full) dyna_list_append(&queue->active, &group->active);
    }
}

static void remove_entry(dyna_batch_queue_t *queue, dyna_batch_entry_t *entry) {
    dyna_unlink(&entry->pending);
    queue->pending_count--;
    queue->pending_bytes -= entry->capacity;
    if (queue->recycles) dyna_pool_give(queue->arena->pool, entry, entry->capacity);
}

/* One get answers all of its key; a write lets the next one go. */
static void finish(dyna_batch_queue_t *queue, dyna_batch_entry_t *entry) {
    dyna_batch_entry_t *next = entry->next_of_key;
    erase(&queue->keys, &entry->hashed);
    for (; queue->gets && next; next = next->next_of_key) remove_entry(queue, next);
    if (next) make_ready(queue, next, entry->last_of_key);
    remove_entry(queue, entry);
}

size_t dyna_batch_queue_complete(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk) {
    size_t count = chunk->count;
    chunk->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (chunk->left[i])
            chunk->entries[chunk->count++] = chunk->entries[i];
        else
            finish(queue, chunk->entries[i]);
        chunk->left[i] = false;
    }
    return count - chunk->count;
}

void dyna_batch_queue_clear(dyna_batch_queue_t *queue) {
    while (!dyna_list_empty(&queue->pending)) remove_entry(queue, DYNA_PENDING_ENTRY(queue->pending.next));
}
