/* Keeping only some paths of an item. A list keeps its chosen elements, closed up. */
#include "fake/expr/expression.h"

dyna_db_targets_t dyna_db_take_group(dyna_db_targets_t *targets, size_t depth) {
    dyna_db_targets_t group = {targets->items, 1};
    dyna_db_step_t step = group.items[0].path.steps[depth];
    while (group.count < targets->count &&
           dyna_db_compare_steps(group.items[group.count].path.steps[depth], step) == 0)
        group.count++;
    targets->items += group.count;
    targets->count -= group.count;
    return group;
}

static dyna_code_t project_value(dyna_db_job_t *job, dyna_db_targets_t paths, size_t depth,
                                 const dyna_value_t *value, dyna_value_t *result);

static dyna_code_t project_map(dyna_db_job_t *job, dyna_db_targets_t paths, size_t depth,
                               const dyna_item_t *map, dyna_item_t *result) {
    size_t count = 0, room = paths.count < map->count ? paths.count : map->count;
    dyna_attribute_t *kept = dyna_arena_alloc(job->arena, room + 1, sizeof *kept);
    if (!kept) return DYNA_E_NO_MEMORY;
    while (paths.count) {
        dyna_db_targets_t group = dyna_db_take_group(&paths, depth);
        size_t position = dyna_db_position(map, group.items->path.steps[depth].name);
        if (position == map->count) continue;
        kept[count].name = map->attributes[position].name;
        DYNA_TRY(project_value(job, group, depth + 1, &map->attributes[position].value, &kept[count].value));
        count += kept[count].value.kind != DYNA_VALUE_UNSET;
    }
    *result = dyna_item(kept, count);
    return DYNA_OK;
}

static dyna_code_t project_list(dyna_db_job_t *job, dyna_db_targets_t paths, size_t depth,
                                const dyna_value_t *list, dyna_value_t *result) {
    size_t count = 0, room = paths.count < list->as.list.count ? paths.count : list->as.list.count;
    dyna_value_t *kept = dyna_arena_alloc(job->arena, room + 1, sizeof *kept);
    if (!kept) return DYNA_E_NO_MEMORY;
    while (paths.count) {
        dyna_db_targets_t group = dyna_db_take_group(&paths, depth);
        size_t index = group.items->path.steps[depth].index;
        if (index >= list->as.list.count) break;
        DYNA_TRY(project_value(job, group, depth + 1, &list->as.list.items[index], &kept[count]));
        count += kept[count].kind != DYNA_VALUE_UNSET;
    }
    if (count) *result = dyna_value_list(kept, count);
    return DYNA_OK;
}

/* The result is unset if no path leads anywhere. */
static dyna_code_t project_value(dyna_db_job_t *job, dyna_db_targets_t paths, size_t depth,
                                 const dyna_value_t *value, dyna_value_t *result) {
    dyna_db_path_t path = paths.items->path;
    *result = path.count == depth ? *value : dyna_value_of_kind(DYNA_VALUE_UNSET);
    if (path.count == depth || value->kind != (path.steps[depth].name.ptr ? DYNA_VALUE_M : DYNA_VALUE_L))
        return DYNA_OK;
    if (value->kind == DYNA_VALUE_L) return project_list(job, paths, depth, value, result);
    dyna_item_t map;
    DYNA_TRY(project_map(job, paths, depth, &value->as.map, &map));
    if (map.count) *result = dyna_value_map(map);
    return DYNA_OK;
}

static dyna_code_t select_columns(dyna_db_job_t *job, dyna_db_targets_t columns, const dyna_item_t *item,
                                  dyna_item_t *result) {
    dyna_attribute_t *found = dyna_arena_alloc(job->arena, columns.count, sizeof *found);
    if (!found) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < columns.count; i++) {
        const dyna_value_t *value = dyna_db_resolve(item, columns.items[i].path);
        if (value) found[count++] = (dyna_attribute_t){columns.items[i].column, *value};
    }
    *result = dyna_item(found, count);
    return DYNA_OK;
}

dyna_code_t dyna_db_project(dyna_db_job_t *job, dyna_db_targets_t paths, const dyna_item_t *item,
                            dyna_item_t *result) {
    dyna_item_t whole = *item;
    *result = whole;
    if (!paths.count) return DYNA_OK;
    return paths.items->column.ptr ? select_columns(job, paths, &whole, result)
                                   : project_map(job, paths, 0, &whole, result);
}
