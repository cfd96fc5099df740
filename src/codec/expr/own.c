/* Copies conditions and actions with all that they point to, for the C++ types that own them. */
#include "codec/expr/term.h"

#include "codec/record/copy.h"

#include <dynaloop/internal/cpp.h>

static void own_path(dyna_copier_t *copier, dyna_path_t *path) {
    for (uint32_t i = 0; i < path->count && i < DYNA_PATH_PARTS; i++) {
        dyna_path_part_t *part = &path->parts[i];
        if (part->kind == DYNA_PART_NAME || part->kind == DYNA_PART_TEXT)
            dyna_own_text(copier, (void *)&part->at, part->number);
    }
}

static void own_value(dyna_copier_t *copier, const dyna_type_t *type, void *value) {
    if (type)
        dyna_own_typed(copier, type, value);
    else
        dyna_own_value(copier, value);
}

static void own_operand(dyna_copier_t *copier, dyna_operand_t *operand) {
    const dyna_type_t *type = operand->type;
    own_value(copier, type,
              dyna_type_is_by_pointer(type) ? dyna_own(copier, (void *)&operand->as.pointer, type->size)
                                            : operand->as.bytes);
}

static void own_term(dyna_copier_t *copier, dyna_term_t *term, unsigned depth) {
    if (term->op == DYNA_TERM_FAILED || copier->code != DYNA_OK) return;
    if (depth > DYNA_MAX_NESTING) {
        *term = dyna_term_too_deep();
        return;
    }
    own_path(copier, &term->path);
    size_t size = dyna_term_item_size(term);
    if (!size) {
        own_operand(copier, &term->with.operands[0]);
        own_operand(copier, &term->with.operands[1]);
        return;
    }
    dyna_own_text(copier, (void *)&term->with.many.text, dyna_s(term->with.many.text).len);
    term->with.many.owner = copier->arena;
    char *item = dyna_own(copier, (void *)&term->with.many.items, term->with.many.count * size);
    for (size_t i = 0; item && i < term->with.many.count; i++, item += size) {
        if (term->op == DYNA_IS_IN) {
            own_value(copier, term->with.many.type, item);
        } else if (term->op == DYNA_IS_ALL || term->op == DYNA_IS_ANY) {
            own_term(copier, (dyna_term_t *)item, depth + 1);
        } else {
            own_path(copier, &((dyna_hole_t *)item)->path);
            own_operand(copier, &((dyna_hole_t *)item)->operand);
        }
    }
}

static dyna_term_t copy_term(dyna_arena_t *arena, dyna_term_t term) {
    dyna_copier_t copier = {.arena = arena, .code = arena ? DYNA_OK : DYNA_E_NO_MEMORY};
    own_term(&copier, &term, 0);
    if (copier.code == DYNA_OK) return term;
    return copier.code == DYNA_E_NO_MEMORY
               ? dyna_action_without_memory.action
               : dyna_term_failed(copier.code, "a value of an expression could not be copied");
}

dyna_condition_t dyna_condition_copy(dyna_arena_t *arena, dyna_condition_t condition) {
    return (dyna_condition_t){copy_term(arena, condition.condition)};
}

dyna_condition_t dyna_condition_join(dyna_arena_t *arena, unsigned op, dyna_condition_t first,
                                     dyna_condition_t second) {
    second = dyna_condition_copy(arena, second);
    if (!arena) return second;
    return op == DYNA_IS_ALL ? dyna_and(arena, first, second) : dyna_or(arena, first, second);
}

/* The array is full whenever its count is a power of two, and then moves to one of twice the size. */
dyna_actions_t dyna_actions_append(dyna_arena_t *arena, dyna_actions_t actions, dyna_action_t action) {
    dyna_action_t *items = (dyna_action_t *)actions.items;
    size_t count = actions.count;
    if ((count & (count - 1)) == 0) {
        items = arena ? dyna_arena_alloc(arena, count ? 2 * count : 1, sizeof *items) : NULL;
        if (!items) return (dyna_actions_t){&dyna_action_without_memory, 1};
        if (count) memcpy(items, actions.items, count * sizeof *items);
    }
    items[count].action = copy_term(arena, action.action);
    return (dyna_actions_t){items, count + 1};
}
