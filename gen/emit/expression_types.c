/* Emits the typed paths, holes, conditions and actions of a record, and what combines them. */
#include "emit.h"

/* A distinct struct round dyna_${kind}_t, and the function that makes one. */
static void emit_wrapper(gen_out_t *out, const char *kind, const char *maker, const char *doc) {
    gen_set(out, "kind", "%s", kind);
    gen_set(out, "maker", "%s", maker);
    gen_comment(out, doc);
    gen_header(out, "typedef struct {\n    dyna_${kind}_t base;\n} ${record}_${kind}_t;\n");
    gen_assert_twins(out, "${record}_${kind}_t", "dyna_${kind}_t");
    gen_inline(out, "An untyped ${kind}, as one of ${name}.",
               "${record}_${kind}_t ${record}_${maker}(dyna_${kind}_t ${kind})",
               "    ${record}_${kind}_t typed = {${kind}};\n    return typed;\n");
}

static void emit_list_type(gen_out_t *out) {
    gen_header(out, "\ntypedef struct {\n    const ${record}_${kind}_t *items;\n    size_t count;\n"
                    "} ${record}_${kind}s_t;\n");
    gen_assert_twins(out, "${record}_${kind}s_t", "dyna_${kind}s_t");
}

/* A list that only borrows its items, and its macro. */
static void emit_view(gen_out_t *out, const char *doc) {
    emit_list_type(out);
    gen_inline(
        out, NULL,
        "${record}_${kind}s_t ${record}_${kind}s_of(dyna_arena_t *unused, const ${record}_${kind}_t *items, "
        "size_t count)",
        "    ${record}_${kind}s_t list = {items, count};\n    (void)unused;\n    return list;\n");
    gen_comment(out, doc);
    gen_header(out, "#define ${record:upper}_${kind:upper}S(...) "
                    "DYNA_GROUP(${record}_${kind}_t, ${record}_${kind}s_of, __VA_ARGS__)\n");
}

static void emit_group(gen_out_t *out, const char *group, const char *pair) {
    gen_set(out, "group", "%s", group);
    gen_set(out, "pair", "%s", pair);
    gen_inline(
        out, "Holds if ${group} of `conditions` hold. They are copied into `arena`.",
        "${record}_condition_t ${record}_${group}(dyna_arena_t *arena, "
        "const ${record}_condition_t *conditions, size_t count)",
        "    return ${record}_where(dyna_${group}(arena, (const dyna_condition_t *)conditions, count));\n");
    gen_inline(out, "The same for two, to build a condition in steps.",
               "${record}_condition_t ${record}_${pair}(dyna_arena_t *arena, ${record}_condition_t a, "
               "${record}_condition_t b)",
               "    return ${record}_where(dyna_${pair}(arena, a.base, b.base));\n");
    gen_comment(out, "The same, written in place. It lives as long as its block.");
    gen_header(out, "#define ${record:upper}_${group:upper}(...) "
                    "DYNA_GROUP(${record}_condition_t, ${record}_${group}, __VA_ARGS__)\n");
}

static void emit_actions(gen_out_t *out) {
    emit_list_type(out);
    gen_inline(out, "The actions of an update, copied into `arena`.",
               "${record}_actions_t ${record}_do(dyna_arena_t *arena, const ${record}_action_t *actions, "
               "size_t count)",
               "    dyna_actions_t copy = dyna_do(arena, (const dyna_action_t *)actions, count);\n"
               "    ${record}_actions_t typed = {(const ${record}_action_t *)copy.items, copy.count};\n"
               "    return typed;\n");
    gen_comment(out, "The same, written in place. It lives as long as its block.");
    gen_header(out,
               "#define ${record:upper}_DO(...) DYNA_GROUP(${record}_action_t, ${record}_do, __VA_ARGS__)\n");
}

static void emit_text(gen_out_t *out) {
    gen_let(out, "untyped", "    dyna_holes_t untyped = {(const dyna_hole_t *)holes.items, holes.count};\n");
    gen_inline(out, "A hole that is filled by an attribute.",
               "${record}_hole_t ${record}_hole(${record}_path_t path)",
               "    return ${record}_hole_from(dyna_hole_path(path.base));\n");
    gen_inline(out, "A hole that is filled by a value of no field's type.",
               "${record}_hole_t ${record}_literal(dyna_value_t value)",
               "    return ${record}_hole_from(dyna_hole_value(value));\n");
    gen_inline(out, "A condition in DynamoDB's grammar, each `?` filled by the next hole.",
               "${record}_condition_t ${record}_text(const char *text, ${record}_holes_t holes)",
               "${untyped}    return ${record}_where(dyna_record_text(${record_def}, text, untyped));\n");
    gen_inline(out, "Sets `path` to the right side of a SET action, such as \"? + ?\".",
               "${record}_action_t ${record}_assign(${record}_path_t path, const char *text, "
               "${record}_holes_t holes)",
               "${untyped}    return ${record}_action(dyna_record_set_text(${record_def}, path.base, text, "
               "untyped));\n");
}

void gen_emit_expression_types(gen_out_t *out, const gen_record_t *record) {
    gen_set(out, "record", "%s", record->expression_name);
    emit_wrapper(out, "path", "path",
                 "A place in ${name}. See <dynaloop/expression.h> for this and what follows.");
    if (record->entity) emit_view(out, "The paths of a projection. They live as long as their block.");
    emit_wrapper(out, "hole", "hole_from", "What fills a `?` in a text expression on ${name}.");
    emit_view(out, "The holes of a text expression. They live as long as their block.");
    emit_wrapper(out, "action", "action", "A change of ${name}. Zeroed, it is none.");
    if (record->entity) emit_actions(out);
    emit_wrapper(out, "condition", "where", "A condition or filter on ${name}. Zeroed, it is none.");
    gen_inline(out, "Holds if `condition` does not.",
               "${record}_condition_t ${record}_not(${record}_condition_t condition)",
               "    return ${record}_where(dyna_not(condition.base));\n");
    emit_group(out, "all", "and");
    emit_group(out, "any", "or");
    emit_text(out);
}
