/* The queues of modify calls: a table of the entries whose turn it is, each in a ring with those that wait.
 */
#include "loop/ops/item/key_queue.h"

#include "codec/value/members.h"
#include "loop/client.h"

static dyna_key_entry_t *find_first(const dyna_hash_table_t *table, const dyna_key_entry_t *like) {
    for (dyna_hashed_t *node = *dyna_hash_chain(table, like->node.hash); node; node = node->next) {
        dyna_key_entry_t *entry = DYNA_CONTAINER(node, dyna_key_entry_t, node);
        if (node->hash == like->node.hash && dyna_str_equal(entry->key, like->key) &&
            dyna_str_equal(entry->table, like->table))
            return entry;
    }
    return NULL;
}

dyna_code_t dyna_key_queue_join(dyna_key_entry_t *entry, dyna_task_t *task, dyna_str_t table,
                                dyna_str_t key) {
    dyna_client_t *client = task->client;
    assert(dyna_on_loop_thread(client) && !dyna_linked(&entry->ring));
    *entry = (dyna_key_entry_t){
        .node.hash = dyna_seeded_hash(dyna_text_hash(table), key), .task = task, .table = table, .key = key};
    DYNA_TRY(dyna_hash_table_reserve(&client->modified_keys, client->arena));
    dyna_key_entry_t *first = find_first(&client->modified_keys, entry);
    if (first) {
        dyna_list_append(&first->ring, &entry->ring);
        return DYNA_OK;
    }
    dyna_hash_table_insert(&client->modified_keys, &entry->node);
    dyna_list_init(&entry->ring);
    entry->has_turn = true;
    return DYNA_OK;
}

void dyna_key_queue_leave(dyna_key_entry_t *entry) {
    if (!dyna_linked(&entry->ring)) return;
    dyna_client_t *client = entry->task->client;
    assert(dyna_on_loop_thread(client));
    dyna_key_entry_t *next = DYNA_CONTAINER(entry->ring.next, dyna_key_entry_t, ring);
    dyna_unlink(&entry->ring);
    if (!entry->has_turn) return;
    dyna_hash_table_erase(&client->modified_keys, &entry->node);
    if (next == entry) return;
    dyna_hash_table_insert(&client->modified_keys, &next->node);
    next->has_turn = true;
    dyna_task_wake(next->task->op);
}
