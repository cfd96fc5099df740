/* The steps of dyna_read_plan_make, and what they share. */
#pragma once

#include "codec/query/key_condition.h"
#include "codec/query/plan.h"

typedef struct {
    dyna_read_plan_t *plan;
    const dyna_read_t *read;
    const dyna_read_options_t *options;
    dyna_arena_t *arena;
    const dyna_index_def_t *index; /* NULL if model-free */
    dyna_str_t index_name;         /* unset for the table */
    dyna_key_terms_t sort;         /* the terms after the partition's */
    bool scans, filters_entity, filters_expired;
} dyna_planner_t;

static inline size_t dyna_plan_entities(const dyna_read_plan_t *plan, const dyna_entity_t *const **entities) {
    *entities = plan->collection ? plan->collection->entities : &plan->entity;
    return plan->collection ? plan->collection->count : 1;
}

/* Of a typed read. An index that entities share projects what any of them includes. */
bool dyna_planner_projects(const dyna_planner_t *planner, dyna_str_t name);

/* A query's head ends inside ExpressionAttributeValues. */
dyna_code_t dyna_planner_write_head(dyna_planner_t *planner);

dyna_code_t dyna_planner_make_cursors(dyna_planner_t *planner);
dyna_code_t dyna_planner_make_binding(const dyna_planner_t *planner);
