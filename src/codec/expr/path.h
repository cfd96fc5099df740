/* Paths, resolved into the names and indexes that they stand for. */
#pragma once

#include "codec/expr/intern.h"

#include <dynaloop/expression.h>

/* The kinds of dyna_path_part_t. */
enum { DYNA_PART_FIELD = 1, DYNA_PART_NAME, DYNA_PART_INDEX, DYNA_PART_TEXT };

enum { DYNA_MAX_PATH_DEPTH = 32 };

typedef struct {
    dyna_str_t name; /* unset: a list index */
    uint32_t index;
    const dyna_field_t *field; /* if the step came from a typed path */
} dyna_path_step_t;

/* A resolved path. Set `count` to 0 to start one. */
typedef struct {
    size_t count;
    dyna_path_step_t steps[DYNA_MAX_PATH_DEPTH];
} dyna_resolved_path_t;

/* dyna_path_join in place: puts `outer` before `path`. */
void dyna_path_prepend(dyna_path_t *path, const dyna_path_t *outer);

/* Adds the steps of a path, or of a path's text. Refuses one that is malformed or too deep. */
dyna_code_t dyna_path_resolve(dyna_resolved_path_t *resolved, const dyna_path_t *path);
dyna_code_t dyna_path_resolve_text(dyna_resolved_path_t *resolved, dyna_str_t text);

/* A set of paths is a tree of their steps. Moves `*entry`, which is NULL at the root, down by one step. */
dyna_code_t dyna_path_set_descend(dyna_intern_t *set, const dyna_path_step_t *step, dyna_interned_t **entry);

/* The field that a path ends in, or NULL. */
static inline const dyna_field_t *dyna_resolved_path_field(const dyna_resolved_path_t *resolved) {
    return resolved->count ? resolved->steps[resolved->count - 1].field : NULL;
}

/* What messages call a path: its last typed field. Raw names can be a user's data. */
const char *dyna_resolved_path_label(const dyna_resolved_path_t *resolved);

/* The type of what a typed path leads to, or NULL. */
const dyna_type_t *dyna_path_type(const dyna_path_t *path);
