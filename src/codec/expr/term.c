/* Building conditions and actions. Nothing is checked here that the verb can report instead. */
#include "codec/expr/term.h"

#include "codec/record/record.h"

/* The C form of every list, set and map. */
typedef struct {
    const void *items;
    size_t count;
} items_t;

const dyna_action_t dyna_action_without_memory = {
    {.op = DYNA_TERM_FAILED, .with.many = {.count = DYNA_E_NO_MEMORY, .text = "out of memory"}}};

static dyna_term_t bare(uint32_t op, const dyna_path_t *path) {
    return (dyna_term_t){.op = op, .path = *path};
}

static dyna_term_t with_value(uint32_t op, const dyna_path_t *path, dyna_value_t value) {
    dyna_term_t term = bare(op, path);
    term.with.operands[0].as.value = value;
    return term;
}

static dyna_term_t with_many(uint32_t op, const dyna_path_t *path, const void *items, size_t count) {
    if (count && !items)
        return dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "an expression has a count but a NULL array");
    dyna_term_t term = bare(op, path);
    term.with.many.items = items;
    term.with.many.count = count;
    return term;
}

static dyna_term_t with_text(uint32_t op, const dyna_path_t *path, const char *text, dyna_holes_t holes) {
    if (!text) return dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "a text expression is NULL");
    dyna_term_t term = with_many(op, path, holes.items, holes.count);
    if (term.op == op) term.with.many.text = text;
    return term;
}

void dyna_operand_set(dyna_operand_t *operand, const dyna_type_t *type, const void *value) {
    if (!type) return;
    operand->type = type;
    if (dyna_type_is_by_pointer(type))
        operand->as.pointer = value;
    else if (value)
        memcpy(operand->as.bytes, value, type->size);
}

static dyna_term_t with_typed(uint32_t op, const dyna_path_t *path, const void *value, const void *second) {
    dyna_term_t term = bare(op, path);
    const dyna_type_t *type = dyna_path_type(path);
    if (op == DYNA_IS_CONTAINING && type && type->element) type = type->element;
    dyna_operand_set(&term.with.operands[0], type, value);
    if (op == DYNA_IS_BETWEEN) dyna_operand_set(&term.with.operands[1], type, second);
    return term;
}

static bool is_comparison(dyna_comparison_t comparison) {
    return comparison >= DYNA_EQ && comparison <= DYNA_GE;
}

static dyna_condition_t no_comparison(void) {
    return (dyna_condition_t){
        dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "a comparison is none of DYNA_EQ to DYNA_GE")};
}

bool dyna_term_enter(dyna_expr_t *expr, const dyna_term_t *term, dyna_resolved_path_t *resolved) {
    if (!dyna_expr_fits(expr)) return false;
    if (term->op == DYNA_TERM_FAILED)
        return dyna_expr_ok(expr, dyna_fail((dyna_code_t)term->with.many.count, "%s", term->with.many.text));
    return dyna_expr_ok(expr, dyna_path_resolve(resolved, &term->path));
}

/* ---- Copying into an arena ---- */

size_t dyna_term_item_size(const dyna_term_t *term) {
    switch (term->op) {
    case DYNA_IS_ALL:
    case DYNA_IS_ANY: return sizeof(dyna_term_t);
    case DYNA_IS_TEXT:
    case DYNA_DO_SET_TEXT: return sizeof(dyna_hole_t);
    case DYNA_IS_IN: return term->with.many.type ? term->with.many.type->size : sizeof(dyna_value_t);
    default: return 0;
    }
}

/* What is in `arena` already is not copied again, so a condition built in steps takes linear time. */
static void copy_into(dyna_term_t *term, dyna_arena_t *arena, unsigned depth) {
    size_t size = dyna_term_item_size(term);
    if (!size || !term->with.many.count || term->with.many.owner == arena) return;
    if (depth > DYNA_MAX_NESTING) {
        *term = dyna_term_too_deep();
        return;
    }
    void *copy = dyna_arena_copy(arena, term->with.many.items, term->with.many.count * size);
    if (!copy) {
        *term = dyna_action_without_memory.action;
        return;
    }
    term->with.many.items = copy;
    term->with.many.owner = arena;
    if (term->op != DYNA_IS_ALL && term->op != DYNA_IS_ANY) return;
    for (size_t i = 0; i < term->with.many.count; i++) copy_into((dyna_term_t *)copy + i, arena, depth + 1);
}

static dyna_condition_t group(uint32_t op, dyna_arena_t *arena, const dyna_condition_t *items, size_t count) {
    dyna_term_t term = with_many(op, &(dyna_path_t){0}, items, count);
    if (arena) copy_into(&term, arena, 0);
    return (dyna_condition_t){term};
}

static dyna_condition_t pair(uint32_t op, dyna_arena_t *arena, const dyna_condition_t both[2]) {
    return arena ? group(op, arena, both, 2)
                 : (dyna_condition_t){
                       dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "joining two conditions needs an arena")};
}

/* ---- Holes ---- */

dyna_hole_t dyna_hole_path(dyna_path_t path) { return (dyna_hole_t){.path = path}; }

dyna_hole_t dyna_hole_value(dyna_value_t value) {
    return (dyna_hole_t){.operand.as.value = value, .is_value = true};
}

dyna_hole_t dyna_field_hole(dyna_path_t path, const void *value) {
    dyna_hole_t hole = {.is_value = true};
    dyna_operand_set(&hole.operand, dyna_path_type(&path), value);
    return hole;
}

/* ---- Conditions ---- */

dyna_condition_t dyna_compare(dyna_path_t path, dyna_comparison_t comparison, dyna_value_t value) {
    return is_comparison(comparison) ? (dyna_condition_t){with_value(comparison, &path, value)}
                                     : no_comparison();
}

dyna_condition_t dyna_between(dyna_path_t path, dyna_value_t low, dyna_value_t high) {
    dyna_term_t term = with_value(DYNA_IS_BETWEEN, &path, low);
    term.with.operands[1].as.value = high;
    return (dyna_condition_t){term};
}

dyna_condition_t dyna_in(dyna_path_t path, const dyna_value_t *values, size_t count) {
    return (dyna_condition_t){with_many(DYNA_IS_IN, &path, values, count)};
}

dyna_condition_t dyna_exists(dyna_path_t path) { return (dyna_condition_t){bare(DYNA_IS_PRESENT, &path)}; }

dyna_condition_t dyna_not_exists(dyna_path_t path) {
    return (dyna_condition_t){bare(DYNA_IS_MISSING, &path)};
}

dyna_condition_t dyna_missing_or_lt(dyna_path_t path, dyna_value_t value) {
    return (dyna_condition_t){with_value(DYNA_IS_MISSING_OR_LT, &path, value)};
}

dyna_condition_t dyna_missing_or_le(dyna_path_t path, dyna_value_t value) {
    return (dyna_condition_t){with_value(DYNA_IS_MISSING_OR_LE, &path, value)};
}

dyna_condition_t dyna_has_type(dyna_path_t path, dyna_value_kind_t kind) {
    if (kind < DYNA_VALUE_S || kind > DYNA_VALUE_M)
        return (dyna_condition_t){
            dyna_term_failed(DYNA_E_INVALID_ARGUMENT, "a type test names no kind of value")};
    return (dyna_condition_t){with_value(DYNA_IS_OF_TYPE, &path, dyna_value_s(dyna_value_kind_name(kind)))};
}

dyna_condition_t dyna_size(dyna_path_t path, dyna_comparison_t comparison, size_t size) {
    if (!is_comparison(comparison)) return no_comparison();
    dyna_term_t term = with_value(DYNA_IS_OF_SIZE, &path, dyna_value_uint(size));
    term.with.operands[1].as.value = dyna_value_int(comparison);
    return (dyna_condition_t){term};
}

dyna_condition_t dyna_begins_with(dyna_path_t path, dyna_value_t prefix) {
    return (dyna_condition_t){with_value(DYNA_IS_PREFIXED, &path, prefix)};
}

dyna_condition_t dyna_contains(dyna_path_t path, dyna_value_t part) {
    return (dyna_condition_t){with_value(DYNA_IS_CONTAINING, &path, part)};
}

dyna_condition_t dyna_record_text(const dyna_record_t *record, const char *text, dyna_holes_t holes) {
    dyna_term_t term = with_text(DYNA_IS_TEXT, &(dyna_path_t){0}, text, holes);
    term.with.many.record = record;
    return (dyna_condition_t){term};
}

dyna_condition_t dyna_text(const char *text, dyna_holes_t holes) {
    return dyna_record_text(NULL, text, holes);
}

dyna_condition_t dyna_not(dyna_condition_t condition) {
    condition.condition.negated = !condition.condition.negated;
    return condition;
}

dyna_condition_t dyna_all(dyna_arena_t *arena, const dyna_condition_t *conditions, size_t count) {
    return group(DYNA_IS_ALL, arena, conditions, count);
}

dyna_condition_t dyna_any(dyna_arena_t *arena, const dyna_condition_t *conditions, size_t count) {
    return group(DYNA_IS_ANY, arena, conditions, count);
}

dyna_condition_t dyna_and(dyna_arena_t *arena, dyna_condition_t a, dyna_condition_t b) {
    return pair(DYNA_IS_ALL, arena, (const dyna_condition_t[]){a, b});
}

dyna_condition_t dyna_or(dyna_arena_t *arena, dyna_condition_t a, dyna_condition_t b) {
    return pair(DYNA_IS_ANY, arena, (const dyna_condition_t[]){a, b});
}

dyna_condition_t dyna_condition_at(dyna_path_t path, dyna_condition_t condition) {
    if (condition.condition.op) dyna_path_prepend(&condition.condition.path, &path);
    return condition;
}

dyna_condition_t dyna_field_test(dyna_path_t path, unsigned op, const void *value, const void *second) {
    return (dyna_condition_t){with_typed(op, &path, value, second)};
}

dyna_condition_t dyna_field_test_items(dyna_path_t path, unsigned op, const void *items, size_t count) {
    return dyna_field_test(path, op, &(items_t){items, count}, NULL);
}

dyna_condition_t dyna_field_in(dyna_path_t path, const void *values, size_t count) {
    const dyna_type_t *type = dyna_path_type(&path);
    dyna_term_t term = with_many(DYNA_IS_IN, &path, values, type ? count : 0);
    term.with.many.type = type;
    return (dyna_condition_t){term};
}

/* ---- Actions ---- */

dyna_action_t dyna_set(dyna_path_t path, dyna_value_t value) {
    return (dyna_action_t){with_value(DYNA_DO_SET, &path, value)};
}

dyna_action_t dyna_set_if_not_exists(dyna_path_t path, dyna_value_t value) {
    return (dyna_action_t){with_value(DYNA_DO_SET_IF_NOT_EXISTS, &path, value)};
}

dyna_action_t dyna_set_if_present(dyna_path_t path, dyna_value_t value) {
    return value.kind == DYNA_VALUE_UNSET ? (dyna_action_t){0} : dyna_set(path, value);
}

/* The path is in two parts: what the text's own paths start at, which dyna_action_at extends, and the target.
 */
dyna_action_t dyna_record_set_text(const dyna_record_t *record, dyna_path_t path, const char *text,
                                   dyna_holes_t holes) {
    dyna_term_t term = with_text(DYNA_DO_SET_TEXT, &path, text, holes);
    term.with.many.target_parts = path.count;
    term.with.many.record = record;
    return (dyna_action_t){term};
}

dyna_action_t dyna_set_text(dyna_path_t path, const char *text, dyna_holes_t holes) {
    return dyna_record_set_text(NULL, path, text, holes);
}

dyna_action_t dyna_remove(dyna_path_t path) { return (dyna_action_t){bare(DYNA_DO_REMOVE, &path)}; }

dyna_action_t dyna_add(dyna_path_t path, dyna_value_t value) {
    return (dyna_action_t){with_value(DYNA_DO_ADD, &path, value)};
}

dyna_action_t dyna_delete_from(dyna_path_t path, dyna_value_t set) {
    return (dyna_action_t){with_value(DYNA_DO_DELETE, &path, set)};
}

dyna_action_t dyna_append(dyna_path_t path, dyna_value_t list) {
    return (dyna_action_t){with_value(DYNA_DO_APPEND, &path, list)};
}

dyna_action_t dyna_prepend(dyna_path_t path, dyna_value_t list) {
    return (dyna_action_t){with_value(DYNA_DO_PREPEND, &path, list)};
}

dyna_actions_t dyna_do(dyna_arena_t *arena, const dyna_action_t *actions, size_t count) {
    if (!arena || !count || !actions) return (dyna_actions_t){actions, count};
    dyna_action_t *copy = dyna_arena_copy(arena, actions, count * sizeof *copy);
    if (!copy) return (dyna_actions_t){&dyna_action_without_memory, 1};
    for (size_t i = 0; i < count; i++) copy_into(&copy[i].action, arena, 0);
    return (dyna_actions_t){copy, count};
}

dyna_action_t dyna_action_at(dyna_path_t path, dyna_action_t action) {
    if (action.action.op) dyna_path_prepend(&action.action.path, &path);
    return action;
}

dyna_action_t dyna_field_change(dyna_path_t path, unsigned op, const void *value) {
    if (op == DYNA_DO_SET_IF_PRESENT && !value) return (dyna_action_t){0};
    return (dyna_action_t){with_typed(op, &path, value, NULL)};
}

dyna_action_t dyna_field_change_items(dyna_path_t path, unsigned op, const void *items, size_t count) {
    return dyna_field_change(path, op, &(items_t){items, count});
}
