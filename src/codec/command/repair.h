/* A repair is the update that a backfill sends for one stored item: it sets the index keys and the
 * discriminator that are missing or stale, and removes the keys of indexes that the item is not in. */
#pragma once

#include "codec/json/reader.h"

#include <dynaloop/write.h>

typedef struct {
    const dyna_entity_t *entity;
    bool skipped;             /* its items are only told apart from those of the others */
    uint32_t skipped_indexes; /* a bit for each index whose attributes are left alone */
} dyna_repair_entity_t;

/* Entities of one table. */
typedef struct {
    const dyna_repair_entity_t *entities;
    size_t count;
    bool complete; /* the table has no others */
} dyna_repair_scope_t;

typedef struct {
    dyna_item_t changes; /* the key and the new values, with NULL for a removal; empty if all is right */
    dyna_item_key_t key;
    dyna_actions_t actions;
    dyna_condition_t condition; /* all that the changes were derived from is as it was read */
} dyna_repair_t;

/* The repair lies in `arena`, and points to the strings of `item`. An item of no entity in the scope needs
 * none. It fails, mostly with DYNA_E_MAPPING, if the item does not fit its entity or that entity is in doubt.
 */
dyna_code_t dyna_repair_plan(dyna_repair_t *repair, const dyna_repair_scope_t *scope, dyna_node_t item,
                             dyna_arena_t *arena);

/* Whether the item's table key fits the entity's templates. */
bool dyna_node_has_key_of(const dyna_entity_t *entity, dyna_node_t item);
