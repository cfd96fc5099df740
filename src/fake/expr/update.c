/* Applying an update. Every operand and list index refers to the item as it was, so the sorted actions are
 * merged into it in one pass. */
#include "fake/expr/expression.h"

typedef struct {
    dyna_db_job_t *job;
    const dyna_item_t *item;
    dyna_value_t *operands; /* by position of the action */
    size_t appended;        /* elements that list_append has made */
} updater_t;

static dyna_code_t refuse_operand(updater_t *updater) {
    return DYNA_DB_INVALID(updater->job, "An operand in the update expression has an incorrect data type");
}

static dyna_code_t refuse_path(updater_t *updater) {
    return DYNA_DB_INVALID(updater->job,
                           "The document path provided in the update expression is invalid for update");
}

static dyna_code_t append_lists(updater_t *updater, const dyna_value_t *a, const dyna_value_t *b,
                                dyna_value_t *result) {
    size_t count = a->as.list.count + b->as.list.count;
    /* An element takes at least a byte, so this bounds the work without refusing an item that fits. */
    if ((updater->appended += count) > 8 * DYNA_DB_MAX_ITEM)
        return DYNA_DB_INVALID(updater->job, "Item size to update has exceeded the maximum allowed size");
    dyna_value_t *items = dyna_arena_alloc(updater->job->arena, count + 1, sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        items[i] = i < a->as.list.count ? a->as.list.items[i] : b->as.list.items[i - a->as.list.count];
    *result = dyna_value_list(items, count);
    return DYNA_OK;
}

static dyna_code_t evaluate(updater_t *updater, const dyna_db_expr_t *expr, dyna_value_t *result) {
    if (expr->op <= DYNA_DB_VALUE || expr->op == DYNA_DB_IF_NOT_EXISTS) {
        dyna_db_path_t path = expr->first ? expr->first->path : expr->path;
        const dyna_value_t *value = expr->value ? expr->value : dyna_db_resolve(updater->item, path);
        if (!value && expr->first) return evaluate(updater, expr->first->next, result);
        if (!value)
            return DYNA_DB_INVALID(
                updater->job,
                "The provided expression refers to an attribute that does not exist in the item");
        *result = *value;
        return DYNA_OK;
    }
    dyna_value_kind_t kind = expr->op == DYNA_DB_LIST_APPEND ? DYNA_VALUE_L : DYNA_VALUE_N;
    dyna_value_t left = {0}, right = {0};
    DYNA_TRY(evaluate(updater, expr->first, &left));
    if (left.kind != kind) return refuse_operand(updater);
    DYNA_TRY(evaluate(updater, expr->first->next, &right));
    if (right.kind != kind) return refuse_operand(updater);
    if (kind == DYNA_VALUE_L) return append_lists(updater, &left, &right, result);
    return dyna_db_add(updater->job, &left, &right, expr->op == DYNA_DB_MINUS, result);
}

/* The union or difference of two sorted sets; unset if it is empty. */
static dyna_code_t merge_sets(updater_t *updater, const dyna_value_t *set, const dyna_value_t *other,
                              bool add, dyna_value_t *result) {
    const dyna_value_t *a = set->as.list.items, *a_end = a + set->as.list.count;
    const dyna_value_t *b = other->as.list.items, *b_end = b + other->as.list.count;
    dyna_value_t *items =
        dyna_arena_alloc(updater->job->arena, set->as.list.count + other->as.list.count, sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    while (a < a_end || b < b_end) {
        int order = a == a_end ? 1 : b == b_end ? -1 : dyna_value_compare(a, b);
        if (order < 0 || add) items[count++] = order <= 0 ? *a : *b;
        a += order <= 0;
        b += order >= 0;
    }
    if (count) *result = dyna_value_set(items, count);
    return DYNA_OK;
}

static dyna_code_t act(updater_t *updater, const dyna_db_target_t *action, const dyna_value_t *old,
                       dyna_value_t *result) {
    const dyna_value_t *operand = &updater->operands[action->position];
    if (action->verb == DYNA_DB_REMOVE || (action->verb == DYNA_DB_DELETE && !old)) return DYNA_OK;
    if (action->verb == DYNA_DB_SET || !old) {
        *result = *operand;
        return dyna_db_check_depth(updater->job, result, action->path.count);
    }
    if (old->kind != operand->kind)
        return action->legacy ? DYNA_DB_INVALID(updater->job, "Type mismatch for attribute to update")
                              : refuse_operand(updater);
    if (old->kind == DYNA_VALUE_L) return append_lists(updater, old, operand, result); /* a legacy ADD */
    if (old->kind == DYNA_VALUE_N) return dyna_db_add(updater->job, old, operand, false, result);
    return merge_sets(updater, old, operand, action->verb == DYNA_DB_ADD, result);
}

static dyna_code_t update_value(updater_t *updater, dyna_db_targets_t actions, size_t depth,
                                const dyna_value_t *old, dyna_value_t *result);

static dyna_code_t update_map(updater_t *updater, dyna_db_targets_t actions, size_t depth,
                              const dyna_item_t *map, dyna_item_t *result) {
    dyna_attribute_t *merged =
        dyna_arena_alloc(updater->job->arena, map->count + actions.count + 1, sizeof *merged);
    if (!merged) return DYNA_E_NO_MEMORY;
    size_t count = 0, next = 0;
    while (actions.count) {
        dyna_db_targets_t group = dyna_db_take_group(&actions, depth);
        dyna_str_t name = group.items->path.steps[depth].name;
        while (next < map->count && dyna_str_compare(map->attributes[next].name, name) < 0)
            merged[count++] = map->attributes[next++];
        bool exists = next < map->count && dyna_str_equal(map->attributes[next].name, name);
        merged[count].name = name;
        DYNA_TRY(update_value(updater, group, depth + 1, exists ? &map->attributes[next++].value : NULL,
                              &merged[count].value));
        count += merged[count].value.kind != DYNA_VALUE_UNSET;
    }
    while (next < map->count) merged[count++] = map->attributes[next++];
    *result = dyna_item(merged, count);
    return DYNA_OK;
}

/* What is set beyond the end is appended, in the order of its indexes. */
static dyna_code_t update_list(updater_t *updater, dyna_db_targets_t actions, size_t depth,
                               const dyna_value_t *list, dyna_value_t *result) {
    const dyna_value_t *items = list->as.list.items;
    size_t old_count = list->as.list.count, count = 0, next = 0;
    dyna_value_t *merged = dyna_arena_alloc(updater->job->arena, old_count + actions.count, sizeof *merged);
    if (!merged) return DYNA_E_NO_MEMORY;
    while (actions.count) {
        dyna_db_targets_t group = dyna_db_take_group(&actions, depth);
        size_t index = group.items->path.steps[depth].index;
        while (next < old_count && next < index) merged[count++] = items[next++];
        DYNA_TRY(update_value(updater, group, depth + 1, index < old_count ? &items[next++] : NULL,
                              &merged[count]));
        count += merged[count].kind != DYNA_VALUE_UNSET;
    }
    while (next < old_count) merged[count++] = items[next++];
    *result = dyna_value_list(merged, count);
    return DYNA_OK;
}

/* `old` is NULL if nothing is there; the result is unset if nothing is to be. */
static dyna_code_t update_value(updater_t *updater, dyna_db_targets_t actions, size_t depth,
                                const dyna_value_t *old, dyna_value_t *result) {
    dyna_db_path_t path = actions.items->path;
    *result = dyna_value_of_kind(DYNA_VALUE_UNSET);
    if (path.count == depth) return act(updater, actions.items, old, result);
    if (!old || old->kind != (path.steps[depth].name.ptr ? DYNA_VALUE_M : DYNA_VALUE_L))
        return refuse_path(updater);
    if (old->kind == DYNA_VALUE_L) return update_list(updater, actions, depth, old, result);
    result->kind = DYNA_VALUE_M;
    return update_map(updater, actions, depth, &old->as.map, &result->as.map);
}

dyna_code_t dyna_db_update(dyna_db_job_t *job, dyna_db_targets_t actions, const dyna_item_t *item,
                           dyna_item_t *result) {
    updater_t updater = {job, item, dyna_arena_alloc(job->arena, actions.count + 1, sizeof(dyna_value_t)), 0};
    const dyna_db_expr_t **in_order = dyna_arena_alloc(job->arena, actions.count + 1, sizeof *in_order);
    if (!updater.operands || !in_order) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < actions.count; i++) in_order[actions.items[i].position] = actions.items[i].operand;
    for (size_t i = 0; i < actions.count; i++)
        if (in_order[i]) DYNA_TRY(evaluate(&updater, in_order[i], &updater.operands[i]));
    return update_map(&updater, actions, 0, item, result);
}
