/* Keeps the unfinished entries of a batch by key and by table, and hands them out a request at a time. */
#include "codec/command/batch_queue.h"

#include "codec/value/value.h"

#include <assert.h>

/* The service takes 16 MB; the rest is room for table names and punctuation. */
enum { MAX_REQUEST_BYTES = 15 << 20 };

static uint64_t hash_of(dyna_str_t text, uint64_t seed) {
    dyna_value_t value = dyna_value_str(text);
    return dyna_value_hash(&value) + seed * 0x9e3779b97f4a7c15U;
}

uint64_t dyna_batch_key_hash(const dyna_batch_group_t *group, dyna_str_t key) {
    return hash_of(key, group->hashed.hash);
}

void dyna_batch_queue_init(dyna_batch_queue_t *queue, dyna_arena_t *arena) {
    *queue = (dyna_batch_queue_t){.arena = arena};
    dyna_list_init(&queue->active);
    dyna_list_init(&queue->pending);
}

static size_t text_size(dyna_str_t text) { return text.len + 1; }

static dyna_batch_group_t *group_of(dyna_batch_queue_t *queue, const dyna_batch_target_t *target) {
    if (dyna_hash_table_reserve(&queue->groups, queue->arena) != DYNA_OK) return NULL;
    uint64_t hash = hash_of(target->name, target->settings.len ? hash_of(target->settings, 0) : 0);
    for (dyna_hashed_t *node = *dyna_hash_chain(&queue->groups, hash); node; node = node->next) {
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
    group->target.name = dyna_place_text(&room, target->name);
    group->target.partition_key = dyna_place_text(&room, target->partition_key);
    group->target.sort_key = dyna_place_text(&room, target->sort_key);
    group->target.settings = dyna_place_text(&room, target->settings);
    dyna_list_init(&group->ready);
    dyna_hash_table_insert(&queue->groups, &group->hashed);
    return group;
}

/* The first unfinished entry that has the key of `entry`, or NULL. */
static dyna_batch_entry_t *find_chain(const dyna_batch_queue_t *queue, const dyna_batch_entry_t *entry) {
    if (!queue->keys.count) return NULL;
    for (dyna_hashed_t *node = *dyna_hash_chain(&queue->keys, entry->hashed.hash); node; node = node->next) {
        dyna_batch_entry_t *found = (dyna_batch_entry_t *)node;
        if (node->hash == entry->hashed.hash && found->group == entry->group &&
            dyna_str_equal(found->work.key, entry->work.key))
            return found;
    }
    return NULL;
}

/* A key whose write went unanswered. It is kept to the end, so it holds no more than it must. */
typedef struct {
    dyna_hashed_t hashed;
    const dyna_batch_group_t *group;
    size_t uncertain_slot; /* its place in the queue's `uncertain`, from 1; 0 if it has none */
    char key[];            /* JSON, which holds no NUL */
} unanswered_key_t;

static unanswered_key_t *find_unanswered(const dyna_batch_queue_t *queue, const dyna_batch_entry_t *entry) {
    const dyna_hash_table_t *table = &queue->unanswered_keys;
    if (!table->count) return NULL;
    for (dyna_hashed_t *node = *dyna_hash_chain(table, entry->hashed.hash); node; node = node->next) {
        unanswered_key_t *found = (unanswered_key_t *)node;
        if (node->hash == entry->hashed.hash && found->group == entry->group &&
            dyna_str_equal(dyna_s(found->key), entry->work.key))
            return found;
    }
    return NULL;
}

static void count_as_ready(dyna_batch_queue_t *queue, dyna_batch_group_t *group) {
    if (!dyna_linked(&group->active)) dyna_list_append(&queue->active, &group->active);
    queue->ready_count++;
}

static void start_chain(dyna_batch_queue_t *queue, dyna_batch_entry_t *first, dyna_batch_entry_t *last) {
    first->last_of_key = last;
    dyna_hash_table_insert(&queue->keys, &first->hashed);
    dyna_list_append(&first->group->ready, &first->ready);
    count_as_ready(queue, first->group);
}

dyna_code_t dyna_batch_queue_add(dyna_batch_queue_t *queue, const dyna_batch_target_t *target,
                                 const dyna_batch_work_t *work) {
    dyna_batch_group_t *group = group_of(queue, target);
    if (!group) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_hash_table_reserve(&queue->keys, queue->arena));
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
    entry->work.key = dyna_place_text(&room, work->key);
    entry->work.item = dyna_place_text(&room, work->item);
    dyna_list_append(&queue->pending, &entry->pending);
    queue->pending_count++;
    queue->pending_bytes += capacity;

    entry->after_unanswered = find_unanswered(queue, entry) != NULL;
    dyna_batch_entry_t *first = find_chain(queue, entry);
    if (first) {
        first->last_of_key->next_of_key = entry;
        first->last_of_key = entry;
    } else {
        start_chain(queue, entry, entry);
    }
    return DYNA_OK;
}

/* ---- Unanswered writes ---- */

static dyna_code_t remember_key(dyna_batch_queue_t *queue, const dyna_batch_entry_t *entry) {
    if (find_unanswered(queue, entry)) return DYNA_OK;
    DYNA_TRY(dyna_hash_table_reserve(&queue->unanswered_keys, queue->arena));
    unanswered_key_t *kept = dyna_arena_alloc(queue->arena, 1, sizeof *kept + text_size(entry->work.key));
    if (!kept) return DYNA_E_NO_MEMORY;
    kept->hashed.hash = entry->hashed.hash;
    kept->group = entry->group;
    memcpy(kept->key, entry->work.key.ptr, entry->work.key.len);
    dyna_hash_table_insert(&queue->unanswered_keys, &kept->hashed);
    return DYNA_OK;
}

static dyna_code_t mark_unanswered(dyna_batch_queue_t *queue, dyna_batch_entry_t *entry) {
    entry->unanswered = true;
    for (dyna_batch_entry_t *later = entry->next_of_key; later; later = later->next_of_key)
        later->after_unanswered = true;
    return remember_key(queue, entry);
}

dyna_code_t dyna_batch_queue_unanswered(dyna_batch_queue_t *queue, const dyna_batch_chunk_t *chunk) {
    assert(!queue->gets);
    dyna_code_t code = DYNA_OK;
    for (size_t i = 0; i < chunk->count; i++)
        if (mark_unanswered(queue, chunk->entries[i]->sent) != DYNA_OK) code = DYNA_E_NO_MEMORY;
    return code;
}

static dyna_code_t add_position(dyna_positions_t *list, size_t position, dyna_arena_t *arena) {
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : DYNA_BATCH_MAX_WRITES;
        size_t *items = dyna_arena_take(arena, capacity * sizeof *items);
        if (!items) return DYNA_E_NO_MEMORY;
        if (list->count) memcpy(items, list->items, list->count * sizeof *items);
        *list = (dyna_positions_t){items, list->count, capacity};
    }
    list->items[list->count++] = position;
    return DYNA_OK;
}

/* Only the latest write of a key is listed, or a writer that keeps writing it would grow without end. */
static dyna_code_t list_as_uncertain(dyna_batch_queue_t *queue, const dyna_batch_entry_t *entry) {
    DYNA_TRY(remember_key(queue, entry)); /* a remainder may have the entry without the unanswered one */
    unanswered_key_t *key = find_unanswered(queue, entry);
    if (key->uncertain_slot) {
        queue->uncertain.items[key->uncertain_slot - 1] = entry->position;
        return DYNA_OK;
    }
    DYNA_TRY(add_position(&queue->uncertain, entry->position, queue->arena));
    key->uncertain_slot = queue->uncertain.count;
    return DYNA_OK;
}

dyna_code_t dyna_batch_queue_copy(dyna_batch_queue_t *queue, const dyna_batch_queue_t *other) {
    queue->gets = other->gets;
    for (dyna_link_t *link = other->pending.next; link != &other->pending; link = link->next) {
        const dyna_batch_entry_t *entry = DYNA_PENDING_ENTRY(link);
        DYNA_TRY(dyna_batch_queue_add(queue, &entry->group->target, &entry->work));
        dyna_batch_entry_t *copy = DYNA_PENDING_ENTRY(queue->pending.prev);
        copy->after_unanswered |= entry->after_unanswered;
        if (entry->unanswered) DYNA_TRY(mark_unanswered(queue, copy));
    }
    return DYNA_OK;
}

/* ---- Requests ---- */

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

static void take_ready(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk, size_t max_size) {
    size_t bytes = 0;
    bool full = false;
    while (!full && !dyna_list_empty(&queue->active)) {
        dyna_batch_group_t *group = DYNA_CONTAINER(queue->active.next, dyna_batch_group_t, active);
        if (has_table_with_other_settings(chunk, group)) return;
        while (!dyna_list_empty(&group->ready)) {
            dyna_batch_entry_t *first = DYNA_CONTAINER(group->ready.next, dyna_batch_entry_t, ready);
            size_t size = chunk->size + dyna_batch_entry_size(first->last_of_key);
            bytes += wire_size(first->last_of_key);
            full = chunk->count == dyna_batch_limit(queue) ||
                   (chunk->count && (bytes > MAX_REQUEST_BYTES || size > max_size));
            if (full) break;
            dyna_unlink(&first->ready);
            queue->ready_count--;
            first->sent = first->last_of_key;
            chunk->entries[chunk->count++] = first;
            chunk->size = size;
        }
        /* Tables take turns, so that a busy one holds up no other. */
        dyna_unlink(&group->active);
        if (full) dyna_list_append(&queue->active, &group->active);
    }
}

dyna_code_t dyna_batch_queue_fill(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk, size_t max_size) {
    assert(!chunk->count && !chunk->size);
    take_ready(queue, chunk, max_size);
    for (size_t i = 0; queue->unanswered_keys.count && i < chunk->count; i++) {
        dyna_batch_entry_t *sent = chunk->entries[i]->sent;
        if (!sent->unanswered || sent->resent) continue;
        DYNA_TRY(add_position(&queue->resent, sent->position, queue->arena));
        sent->resent = true;
    }
    return DYNA_OK;
}

static void remove_entry(dyna_batch_queue_t *queue, dyna_batch_entry_t *entry) {
    dyna_unlink(&entry->pending);
    queue->pending_count--;
    queue->pending_bytes -= entry->capacity;
    if (queue->recycles) dyna_pool_give(queue->arena->pool, entry, entry->capacity);
}

/* Finishes a chain up to the entry that was sent, and makes a new chain of the rest. */
static dyna_code_t finish(dyna_batch_queue_t *queue, dyna_batch_entry_t *first) {
    const dyna_batch_entry_t *sent = first->sent;
    if (sent->after_unanswered) DYNA_TRY(list_as_uncertain(queue, sent));
    dyna_batch_entry_t *rest = sent->next_of_key;
    dyna_hash_table_erase(&queue->keys, &first->hashed);
    if (rest) start_chain(queue, rest, first->last_of_key);
    for (dyna_batch_entry_t *entry = first, *next; entry != rest; entry = next) {
        next = entry->next_of_key;
        remove_entry(queue, entry);
    }
    return DYNA_OK;
}

void dyna_batch_queue_finish_unsent(dyna_batch_queue_t *queue, dyna_batch_entry_t *first) {
    assert(queue->gets && dyna_linked(&first->ready));
    dyna_unlink(&first->ready);
    queue->ready_count--;
    first->sent = first->last_of_key;
    (void)finish(queue, first); /* only a write can fail there */
}

dyna_code_t dyna_batch_queue_complete(dyna_batch_queue_t *queue, dyna_batch_chunk_t *chunk) {
    dyna_code_t code = DYNA_OK;
    for (size_t i = 0; i < chunk->count; i++) {
        if (chunk->left[i] || finish(queue, chunk->entries[i]) == DYNA_OK) continue;
        chunk->left[i] = true;
        code = DYNA_E_NO_MEMORY;
    }
    while (chunk->count) {
        if (!chunk->left[--chunk->count]) continue;
        dyna_batch_entry_t *first = chunk->entries[chunk->count];
        chunk->left[chunk->count] = false;
        dyna_list_prepend(&first->group->ready, &first->ready);
        count_as_ready(queue, first->group);
    }
    chunk->size = 0;
    return code;
}

void dyna_batch_queue_clear(dyna_batch_queue_t *queue) {
    while (!dyna_list_empty(&queue->pending)) remove_entry(queue, DYNA_PENDING_ENTRY(queue->pending.next));
}
