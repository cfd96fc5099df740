/* Rows, and the staging and committing of writes. */
#pragma once

#include "fake/db/table.h"

typedef struct {
    dyna_link_t link;
    dyna_db_table_t *table;
    dyna_db_swap_t swap; /* `after` is the change's own reference */
    bool expired;        /* a deletion by time to live */
} dyna_db_change_t;

#define DYNA_DB_EACH_CHANGE(change, first, job)                                                              \
    for (const dyna_db_change_t *(change) = DYNA_CONTAINER(first, dyna_db_change_t, link);                   \
         &(change)->link != &(job)->changes;                                                                 \
         (change) = DYNA_CONTAINER((change)->link.next, dyna_db_change_t, link))

/* The row that a change leaves, else the one that it removes, else NULL. */
static inline const dyna_db_row_t *dyna_db_changed_row(const dyna_db_change_t *change) {
    return change->swap.after ? change->swap.after : change->swap.before;
}

/* A transaction's token. Its text follows it. */
typedef struct dyna_db_client_token {
    dyna_db_node_t node;
    dyna_link_t age;
    uint64_t digest; /* of the actions */
    int64_t used_ms;
} dyna_db_client_token_t;

dyna_db_row_t *dyna_db_row_retain(dyna_db_row_t *row);
void dyna_db_row_release(dyna_db_row_t *row);

/* The row under a key from dyna_db_key_of, or NULL. */
dyna_db_row_t *dyna_db_row_find(const dyna_db_table_t *table, dyna_str_t key);

/* Its entry in that index, or NULL, also if there is no row. */
dyna_db_entry_t *dyna_db_row_entry(const dyna_db_row_t *row, const dyna_db_index_t *index);

/* The size of its item and of its entries in local indexes; 0 if there is no row. */
size_t dyna_db_row_local_size(const dyna_db_row_t *row);

/* The size of a collection once the job's staged writes are applied. */
uint64_t dyna_db_collection_size(const dyna_db_job_t *job, const dyna_db_collection_t *collection);

/* Gives the row an entry, not yet inserted, if it has the keys of that index. */
dyna_code_t dyna_db_row_enter(dyna_db_job_t *job, const dyna_db_table_t *table, dyna_db_index_t *index,
                              dyna_db_row_t *row);

/* Stages the replacement of `before` (or of nothing) by a copy of `item` (or by nothing). */
dyna_code_t dyna_db_stage(dyna_db_job_t *job, dyna_db_table_t *table, dyna_db_row_t *before,
                          const dyna_item_t *item, dyna_db_change_t **change);

/* Drops one staged change. */
void dyna_db_unstage(dyna_db_job_t *job, dyna_db_change_t *change);

/* Ends a job: applies what it staged, or drops that. Neither can fail. */
void dyna_db_commit(dyna_db_job_t *job);
void dyna_db_discard(dyna_db_job_t *job);

/* Takes back the table's last `count` writes, and applies them again: what lies between reads stale data. */
void dyna_db_rewind(dyna_db_table_t *table, size_t count);
void dyna_db_replay(dyna_db_table_t *table, size_t count);
void dyna_db_forget_history(dyna_db_table_t *table);

/* Forgets the tokens that were used before `ms`. */
void dyna_db_forget_tokens(dyna_db_t *db, int64_t ms);
