/* The item behind a lease: the requests that take, renew and release it, and what a stored one says.
 *
 *     {pk: "LOCK#name", sk: "LOCK", _type: "LOCK",
 *      owner: ID, rvn: ID, fence: 7, leaseMs: 10000, holder: TEXT}
 *
 * `owner` is new with each acquire, and `rvn`, the record version number, with each write. This form is
 * shared with DynaSharp and never changes. The lease on a shard of a stream group has the same attributes
 * under another key and `_type`, and two more: `checkpoint` and `wantedBy`. */
#pragma once

#include "codec/command/command.h"

#include <dynaloop/lock.h>

#define DYNA_LOCK_TYPE "LOCK"
#define DYNA_SHARD_TYPE "STREAMGROUP_SHARD"

/* 32 lowercase hex digits; empty for none. */
typedef struct {
    char text[33];
} dyna_lease_id_t;

dyna_code_t dyna_lease_id_new(dyna_lease_id_t *id);
/* False, with an empty id, if the text is none. */
bool dyna_lease_id_read(dyna_str_t text, dyna_lease_id_t *id);

static inline bool dyna_lease_id_equal(const dyna_lease_id_t *a, const dyna_lease_id_t *b) {
    return strcmp(a->text, b->text) == 0;
}

/* Which item a lease is on, and what each write stores. Its strings are valid UTF-8. */
typedef struct {
    dyna_table_t table;               /* model-free */
    dyna_str_t partition, sort;       /* the key's values; the second is unused without a sort key */
    dyna_str_t holder, ttl_attribute; /* either may be unset */
    uint32_t lease_ms, retention_s;
    bool on_shard;
} dyna_lease_spec_t;

/* Checks a spec as the user gave it, and fills in its defaults. */
dyna_code_t dyna_lease_spec_check(dyna_lease_spec_t *spec);
/* Points the spec's strings at copies in `arena`. */
dyna_code_t dyna_lease_spec_keep(dyna_lease_spec_t *spec, dyna_arena_t *arena);
/* Gives the spec the key of the lock `name`. */
dyna_code_t dyna_lease_spec_name_lock(dyna_lease_spec_t *spec, dyna_str_t name, dyna_arena_t *arena);

typedef enum { DYNA_LEASE_TAKE, DYNA_LEASE_RENEW, DYNA_LEASE_FREE } dyna_lease_write_kind_t;

typedef struct {
    dyna_lease_write_kind_t kind;
    dyna_lease_id_t owner, rvn;
    dyna_lease_id_t stale_rvn; /* a take also succeeds while the item has this one */
    dyna_str_t checkpoint;     /* stored unless it is empty; needs no escaping */
    int64_t now_ms;            /* since 1970, for the time to live */
    bool asks_for_item;        /* as it was before a take, or as it refused a take or a renewal */
} dyna_lease_write_t;

/* Each of these starts the buffer afresh. This one writes {"TableName":...,"Key":{...} for more to follow. */
void dyna_lease_body_open(dyna_buf_t *body, const dyna_lease_spec_t *spec);
/* A consistent GetItem. */
void dyna_lease_get_body(dyna_buf_t *body, const dyna_lease_spec_t *spec);
/* A conditional UpdateItem. */
void dyna_lease_write_body(dyna_buf_t *body, const dyna_lease_spec_t *spec, const dyna_lease_write_t *write);

/* Appends the key as an object. */
void dyna_lease_key(dyna_buf_t *body, const dyna_lease_spec_t *spec);
/* Appends the member "name":{"S":"text"}. */
void dyna_lease_string_member(dyna_buf_t *body, const char *name, dyna_str_t text);

/* The text of an item's attribute if it has the type `tag`, such as "S"; otherwise unset. */
static inline dyna_str_t dyna_lease_attribute(dyna_node_t item, const char *name, const char *tag) {
    return dyna_node_str(dyna_node_get(dyna_node_get(item, name), tag));
}

/* A stored item. Zeroed is none. Its views live as long as the reply. */
typedef struct {
    bool exists;
    dyna_lease_id_t owner, rvn; /* the first is empty while nobody has it */
    int64_t fence;
    uint32_t lease_ms;
    dyna_str_t holder, checkpoint, wanted_by; /* each may be unset */
} dyna_lease_item_t;

/* `item` may be missing. Fails with DYNA_E_MAPPING if the attributes that decide who may have it are wrong.
 */
dyna_code_t dyna_lease_item_read(dyna_node_t item, dyna_lease_item_t *out);

/* How long another's lease has gone without a renewal, by our own clock. Zeroed, it knows of no holder. */
typedef struct {
    dyna_lease_id_t rvn;        /* empty without a holder */
    uint64_t since_ms, seen_ms; /* when that `rvn` was first and last seen */
    uint32_t lease_ms;
} dyna_lease_watch_t;

/* `now_ms` is the time at which the item's reply arrived, which is after its holder sent the write. */
void dyna_lease_watch_see(dyna_lease_watch_t *watch, const dyna_lease_item_t *item, uint64_t now_ms);
/* The time until the item may be taken: 0 if it is free or its lease has run out. */
uint64_t dyna_lease_watch_left(const dyna_lease_watch_t *watch, uint64_t now_ms);
