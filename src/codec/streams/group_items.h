/* The items of a stream group, and the requests on them other than those of a lease.
 *
 * The group's own item lists the shards that may be read now, each with the position at which it starts:
 *
 *     {pk: "STREAMGROUP#table#name", sk: "GROUP", _type: "STREAMGROUP", generation: ID, revision: 7,
 *      shards: "dyna1,stream,..."}
 *
 * `shards` is a checkpoint (checkpoint.h). `generation` is new whenever the item is created. Each listed
 * shard gets a lease item (codec/lease/item.h) with the sort key "SHARD#id". In a table without a sort key,
 * "#id" is added to the partition key instead. Its `checkpoint` is "GENERATION,PROGRESS", where the progress
 * is "p" and the sequence number of the last record that was handled, "e" at the shard's end, or "n" at the
 * end of a shard in which a start at the oldest record found none. */
#pragma once

#include "codec/lease/item.h"
#include "codec/streams/checkpoint.h"

#define DYNA_GROUP_KEY_PREFIX "STREAMGROUP#"
#define DYNA_GROUP_TYPE "STREAMGROUP"

typedef struct {
    bool exists;
    dyna_lease_id_t generation;
    uint64_t revision;
    dyna_str_t shards;
} dyna_group_item_t;

/* The letters are those of the stored text. */
typedef enum {
    DYNA_PROGRESS_NONE = 0,
    DYNA_PROGRESS_PAST = 'p',
    DYNA_PROGRESS_END = 'e',
    DYNA_PROGRESS_FOUND_NOTHING = 'n'
} dyna_progress_kind_t;

typedef struct {
    dyna_lease_id_t generation;
    dyna_progress_kind_t kind;
    char sequence[DYNA_MAX_SEQUENCE + 1]; /* with DYNA_PROGRESS_PAST */
} dyna_progress_t;

enum { DYNA_PROGRESS_TEXT_SIZE = sizeof(dyna_lease_id_t) + DYNA_MAX_SEQUENCE + 2 };

static inline bool dyna_progress_is_end(const dyna_progress_t *progress) {
    return progress->kind == DYNA_PROGRESS_END || progress->kind == DYNA_PROGRESS_FOUND_NOTHING;
}

dyna_str_t dyna_progress_write(const dyna_progress_t *progress, char text[DYNA_PROGRESS_TEXT_SIZE]);
/* Unset text is no progress. Fails with DYNA_E_TOKEN. */
dyna_code_t dyna_progress_read(dyna_str_t text, dyna_progress_t *progress);

/* Below, `group` is the spec of the group's leases with the key of the group's own item. */

dyna_code_t dyna_group_name_check(const char *name);
dyna_code_t dyna_group_spec_name(dyna_lease_spec_t *group, dyna_str_t stream_arn, const char *name,
                                 dyna_arena_t *arena);

/* A shard's spec, which points into itself and so must not be copied. */
typedef struct {
    dyna_lease_spec_t spec;
    char key[2048];
} dyna_shard_spec_t;

void dyna_shard_spec_init(dyna_shard_spec_t *shard, const dyna_lease_spec_t *group, const char *shard_id);

/* The shard that a stored item belongs to; unset for the group's own item, or one that is of no shard. */
dyna_str_t dyna_group_shard_id(const dyna_lease_spec_t *group, dyna_node_t item);
/* Leaves `out` alone unless this is the group's own item. Fails with DYNA_E_TOKEN. */
dyna_code_t dyna_group_item_read(const dyna_lease_spec_t *group, dyna_node_t item, dyna_group_item_t *out);

/* Whether a stream record is a change to an item of any group. `image` is either of its images; only the keys
 * decide if it has none. */
bool dyna_is_group_record(dyna_node_t keys, dyna_node_t image);

/* Each of these starts the buffer afresh. */

/* A consistent Query for all of a group's items, after the key `after` unless that is missing. */
void dyna_group_query_body(dyna_buf_t *body, const dyna_lease_spec_t *group, dyna_node_t after);
/* A consistent BatchGetItem: the caller adds keys between these two. */
void dyna_group_batch_open(dyna_buf_t *body, const dyna_lease_spec_t *group);
void dyna_group_batch_close(dyna_buf_t *body);
/* A PutItem of the revision after `stored`, on condition that `stored` is still what is there. Fails with
 * DYNA_E_RANGE if `shards` would not fit an item. */
dyna_code_t dyna_group_put_body(dyna_buf_t *body, const dyna_lease_spec_t *group,
                                const dyna_group_item_t *stored, dyna_str_t shards);
/* An UpdateItem that asks `owner` to hand its shard to this worker, unless another has asked already. */
void dyna_group_ask_body(dyna_buf_t *body, const dyna_lease_spec_t *shard, const dyna_lease_id_t *owner);
/* A DeleteItem, on condition that the item still has `rvn`. */
void dyna_group_delete_body(dyna_buf_t *body, const dyna_lease_spec_t *shard, const dyna_lease_id_t *rvn);
