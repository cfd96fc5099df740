/* Lets the modify calls of one client take turns on each key, in the order in which they started. Side by
 * side, all but one of them would lose each round. For the loop's thread. */
#pragma once

#include "core/hash_table.h"
#include "loop/task.h"

/* A task's entry in the queue of its key. Zeroed, it is in none. */
typedef struct {
    dyna_hashed_t node; /* in the client's table while it `has_turn` */
    dyna_link_t ring;   /* all entries of the key, in order, with no head */
    dyna_task_t *task;
    dyna_str_t table, key;
    bool has_turn;
} dyna_key_entry_t;

/* Queues the task. Unless the entry then `has_turn`, the task is woken when it does. `key` is JSON, and both
 * strings outlive the entry. */
DYNA_MUST_USE dyna_code_t dyna_key_queue_join(dyna_key_entry_t *entry, dyna_task_t *task, dyna_str_t table,
                                              dyna_str_t key);

/* Takes the entry out of its queue, if it is in one, and passes on its turn. */
void dyna_key_queue_leave(dyna_key_entry_t *entry);
