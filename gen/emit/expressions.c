/* Emits the typed conditions and actions of each field.
 *
 * A document's own functions are emitted once, and a field that holds it lifts them (order_ship_to_where),
 * so the output grows with the schema and not with its nesting. Only the fields of a small document directly
 * under an entity also get shortcuts (order_ship_to_city_eq). */
#include "emit.h"

#include <dynaloop/expression.h>

/* Something that a path leads to: a field, or an element or entry within one. */
typedef struct {
    const char *name;       /* ship_to_city, lines_at */
    const char *target;     /* the same in an action, where no other name is in its way */
    const char *shown;      /* ShipTo.City, Lines[index1] */
    const char *parameters; /* the indexes and keys on the way; "" or ending in ", " */
    const char *arguments;  /* the same, to pass them on */
    const char *path;       /* its dyna_path_t */
    const gen_type_t *type;
    unsigned depth;
    bool writable, removable;
    bool feeds_index; /* so an update must know the new value */
} place_t;

/* How a value is passed: as parameters, and on to the library. */
typedef struct {
    const char *parameters, *arguments, *suffix;
} passing_t;

static bool stored_as(const gen_type_t *type, const char *form) { return strcmp(type->stored_as, form) == 0; }

static bool is_plain(const gen_type_t *type, dyna_type_kind_t kind) {
    return type->kind == kind && !type->converter;
}

static bool is_collection(const gen_type_t *type) {
    return type->kind == DYNA_TYPE_LIST || type->kind == DYNA_TYPE_SET || type->kind == DYNA_TYPE_MAP;
}

static bool is_by_pointer(const gen_type_t *type) {
    return type->kind == DYNA_TYPE_RECORD || type->kind == DYNA_TYPE_CUSTOM;
}

static bool is_scalar(const gen_type_t *type) {
    return stored_as(type, "S") || stored_as(type, "N") || stored_as(type, "B");
}

static bool is_set(const gen_type_t *type) {
    return stored_as(type, "SS") || stored_as(type, "NS") || stored_as(type, "BS");
}

static bool is_number(const gen_type_t *type) {
    return stored_as(type, "N") && (type->kind == DYNA_TYPE_INT || type->kind == DYNA_TYPE_UINT ||
                                    type->kind == DYNA_TYPE_FLOAT || type->kind == DYNA_TYPE_DECIMAL);
}

/* Whether the stored form sorts as the value does. */
static bool is_ordered(const gen_type_t *type) {
    if (!is_scalar(type) || type->kind == DYNA_TYPE_BOOL || type->kind == DYNA_TYPE_FLAGS) return false;
    if (type->converter || stored_as(type, "N")) return true;
    return type->kind != DYNA_TYPE_ENUM && type->kind != DYNA_TYPE_DURATION && gen_form_sorts(type);
}

static passing_t by_pointer(gen_out_t *out, const gen_type_t *type) {
    return (passing_t){gen_format(out, "const %s *value", type->c_type), "value", ""};
}

static passing_t passing(gen_out_t *out, const gen_type_t *type) {
    if (is_by_pointer(type)) return by_pointer(out, type);
    if (!is_collection(type)) return (passing_t){gen_format(out, "%s value", type->c_type), "&value", ""};
    const gen_type_t *element = type->element;
    const char *items = type->kind == DYNA_TYPE_MAP
                            ? gen_format(out, "const %s_entry_t *", type->required->c_name)
                        : element->boxed ? gen_format(out, "%s *const *", element->c_type)
                                         : gen_format(out, "const %s *", element->c_type);
    return (passing_t){gen_format(out, "%sitems, size_t count", items), "items, count", "_items"};
}

/* Drops the ", " that ends a list, and gives `empty` for none. */
static const char *closed(gen_out_t *out, const char *list, const char *empty) {
    size_t len = strlen(list);
    return len ? gen_format(out, "%.*s", (int)(len - 2), list) : empty;
}

/* One function, on two lines. `own` is its parameters beyond those of the place, or NULL. */
static void emit(gen_out_t *out, const place_t *place, const char *kind, const char *name, const char *own,
                 const char *value) {
    gen_set(out, "kind", "%s", kind);
    gen_let(out, "function", name);
    gen_set(out, "parameters", "%s",
            own ? gen_format(out, "%s%s", place->parameters, gen_text(out, own))
                : closed(out, place->parameters, "void"));
    gen_let(out, "value", value);
    gen_header(out, "static inline ${record}_${kind}_t ${record}_${function}(${parameters}) {\n"
                    "    return ${record}_${value};\n}\n");
}

static void emit_condition(gen_out_t *out, const place_t *place, const char *suffix, const char *own,
                           const char *call) {
    emit(out, place, "condition", gen_format(out, "${place}_%s", suffix), own,
         gen_format(out, "where(%s)", call));
}

static void emit_test(gen_out_t *out, const place_t *place, const char *suffix, const char *op,
                      passing_t value) {
    emit_condition(out, place, suffix, value.parameters,
                   gen_format(out, "dyna_field_test%s(${at}, DYNA_%s, %s%s)", value.suffix, op,
                              value.arguments, *value.suffix ? "" : ", NULL"));
}

static void emit_order(gen_out_t *out, const place_t *place, passing_t value) {
    static const char *const tests[][2] = {{"lt", "LT"},
                                           {"le", "LE"},
                                           {"gt", "GT"},
                                           {"ge", "GE"},
                                           {"missing_or_lt", "IS_MISSING_OR_LT"},
                                           {"missing_or_le", "IS_MISSING_OR_LE"}};
    for (size_t i = 0; i < sizeof tests / sizeof tests[0]; i++)
        emit_test(out, place, tests[i][0], tests[i][1], value);
    if (is_by_pointer(place->type))
        emit_condition(out, place, "between", "const ${type} *low, const ${type} *high",
                       "dyna_field_test(${at}, DYNA_IS_BETWEEN, low, high)");
    else
        emit_condition(out, place, "between", "${type} low, ${type} high",
                       "dyna_field_test(${at}, DYNA_IS_BETWEEN, &low, &high)");
}

static void emit_conditions(gen_out_t *out, const place_t *place) {
    const gen_type_t *type = place->type;
    passing_t value = passing(out, type);
    bool text = is_plain(type, DYNA_TYPE_STRING) || is_plain(type, DYNA_TYPE_BYTES);
    bool collection = is_collection(type) && !type->converter;

    emit_condition(out, place, "exists", NULL, "dyna_exists(${at})");
    emit_condition(out, place, "not_exists", NULL, "dyna_not_exists(${at})");
    emit_test(out, place, "eq", "EQ", value);
    emit_test(out, place, "ne", "NE", value);
    if (is_ordered(type) && !is_collection(type)) emit_order(out, place, value);
    if (is_scalar(type) && !is_collection(type) && type->kind != DYNA_TYPE_BOOL)
        emit_condition(out, place, "in", "const ${type} *values, size_t count",
                       "dyna_field_in(${at}, values, count)");
    if (type->optional || stored_as(type, ""))
        emit_condition(out, place, "has_type", "dyna_value_kind_t kind", "dyna_has_type(${at}, kind)");
    if (text || collection)
        emit_condition(out, place, "size", "dyna_comparison_t comparison, size_t size",
                       "dyna_size(${at}, comparison, size)");
    if (text) {
        emit_test(out, place, "begins_with", "IS_PREFIXED", value);
        emit_test(out, place, "contains", "IS_CONTAINING", value);
    }
    if (collection && type->kind != DYNA_TYPE_MAP)
        emit_test(out, place, "contains", "IS_CONTAINING", passing(out, type->element));
    if (!is_collection(type))
        emit(out, place, "hole", "${place}_value", value.parameters,
             gen_format(out, "hole_from(dyna_field_hole(${at}, %s))", value.arguments));
}

static void emit_change(gen_out_t *out, const place_t *place, const char *name, const char *op,
                        passing_t value) {
    emit(out, place, "action", name, value.parameters,
         gen_format(out, "action(dyna_field_change%s(${at}, DYNA_DO_%s, %s))", value.suffix, op,
                    value.arguments));
}

static void emit_actions(gen_out_t *out, const place_t *place) {
    const gen_type_t *type = place->type;
    passing_t value = passing(out, type);
    emit_change(out, place, "set_${target}", "SET", value);
    emit_change(out, place, "set_${target}_if_present", "SET_IF_PRESENT",
                gen_has_unset_state(type) ? value : by_pointer(out, type));
    if (place->removable) emit(out, place, "action", "remove_${target}", NULL, "action(dyna_remove(${at}))");
    if (place->feeds_index) return;

    emit_change(out, place, "set_${target}_if_not_exists", "SET_IF_NOT_EXISTS", value);
    if (is_number(type) || is_set(type)) emit_change(out, place, "add_${target}", "ADD", value);
    if (is_set(type)) emit_change(out, place, "delete_from_${target}", "DELETE", value);
    if (type->kind != DYNA_TYPE_LIST || !stored_as(type, "L") || type->dimensions) return;
    emit_change(out, place, "append_${target}", "APPEND", value);
    emit_change(out, place, "prepend_${target}", "PREPEND", value);
}

static void emit_lifts(gen_out_t *out, const place_t *place) {
    gen_set(out, "inner", "%s", place->type->record->expression_name);
    emit(out, place, "path", "${place}_member", "${inner}_path_t path",
         "path(dyna_path_join(${at}, path.base))");
    emit_condition(out, place, "where", "${inner}_condition_t condition",
                   "dyna_condition_at(${at}, condition.base)");
    if (place->writable)
        emit(out, place, "action", "change_${target}", "${inner}_action_t action",
             "action(dyna_action_at(${at}, action.base))");
}

static void emit_place(gen_out_t *out, const place_t *place) {
    gen_bind_type(out, place->type);
    gen_set(out, "place", "%s", place->name);
    gen_set(out, "target", "%s", place->target);
    gen_set(out, "shown", "%s", place->shown);
    gen_set(out, "arguments", "%s", closed(out, place->arguments, ""));
    gen_let(out, "at", "${record}_${place}_path(${arguments}).base");
    gen_comment(out, place->writable ? "${name}.${shown} (${type_name}): its path, conditions and actions."
                                     : "${name}.${shown} (${type_name}): its path and conditions. No action "
                                       "may change it.");
    emit(out, place, "path", "${place}_path", NULL, gen_format(out, "path(%s)", place->path));
    emit_conditions(out, place);
    if (place->writable) emit_actions(out, place);
    if (is_plain(place->type, DYNA_TYPE_RECORD)) emit_lifts(out, place);
}

/* Steps into the elements of a list or the entries of a map, if `place` is one. A vector changes only as a
 * whole. */
static bool enter(gen_out_t *out, place_t *place) {
    bool map = is_plain(place->type, DYNA_TYPE_MAP);
    bool list =
        is_plain(place->type, DYNA_TYPE_LIST) && stored_as(place->type, "L") && !place->type->dimensions;
    if (!(map || list) || place->depth == DYNA_PATH_PARTS) return false;

    const char *step = map ? "key" : "index";
    const char *own = *place->arguments ? gen_format(out, "%s%u", step, place->depth) : step;
    place->path = gen_format(out, "dyna_path_%s(%s, %s)", step, gen_text(out, "${at}"), own);
    place->name = gen_format(out, "%s_at", place->name);
    place->target = gen_format(out, "%s_at", place->target);
    place->shown = gen_format(out, "%s[%s]", place->shown, own);
    place->parameters = gen_format(out, "%s%s %s, ", place->parameters, map ? "dyna_str_t" : "size_t", own);
    place->arguments = gen_format(out, "%s%s, ", place->arguments, own);
    place->type = place->type->element;
    place->depth++;
    place->removable = true;
    return true;
}

/* Which fields an update may not change, since keys or stored values are made from them. */
static const bool *frozen_fields(gen_out_t *out, const gen_record_t *record) {
    bool *frozen = gen_scratch(out, record->field_count + 1, sizeof *frozen);
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        if (field->compute || field->version || (field->flags & DYNA_FIELD_TABLE_INPUT)) frozen[i] = true;
        for (size_t j = 0; j < field->source_count; j++) frozen[field->sources[j]->position] = true;
    }
    return frozen;
}

typedef struct {
    bool is_input, is_derived_from, has_derived_key;
} index_use_t;

static void look_at_keys(gen_key_t *const *keys, size_t count, const gen_field_t *field, index_use_t *use) {
    for (size_t i = 0; i < count; i++) {
        bool derived = keys[i]->text && keys[i]->index->name;
        use->has_derived_key |= derived;
        for (size_t j = 0; j < keys[i]->input_count; j++) {
            use->is_input |= keys[i]->inputs[j].field == field;
            use->is_derived_from |= keys[i]->inputs[j].field == field && derived;
        }
    }
}

/* Whether a change of the field writes or removes an index key. A plain key is the field itself. */
static bool feeds_index(const gen_field_t *field) {
    if (!(field->flags & DYNA_FIELD_INDEX_INPUT)) return false;
    const gen_entity_t *entity = field->owner->entity;
    for (size_t i = 0; i < entity->index_count; i++) {
        const gen_index_t *index = &entity->indexes[i];
        index_use_t use = {0};
        look_at_keys(index->partition, index->partition_count, field, &use);
        look_at_keys(index->sort, index->sort_count, field, &use);
        if (use.is_derived_from || (use.is_input && use.has_derived_key && index->sparse)) return true;
    }
    return false;
}

static place_t place_of(gen_out_t *out, const gen_field_t *field, const bool *frozen) {
    return (place_t){
        .name = field->expression_name,
        .target = field->c_name,
        .shown = field->name,
        .parameters = "",
        .arguments = "",
        .path = gen_format(out, "dyna_field_path(&%s_record, %zu)", field->owner->c_name, field->position),
        .type = field->type,
        .depth = 1,
        .writable = !frozen[field->position],
        .removable = !(field->flags & DYNA_FIELD_REQUIRED) || is_set(field->type),
        .feeds_index = feeds_index(field),
    };
}

static void emit_nest(gen_out_t *out, place_t place) {
    do emit_place(out, &place);
    while (enter(out, &place));
}

static void emit_shortcuts(gen_out_t *out, const gen_field_t *field, const place_t *outer) {
    const bool *frozen = frozen_fields(out, field->type->record);
    for (size_t i = 0; i < field->shortcut_count; i++) {
        place_t place = place_of(out, field->shortcuts[i], frozen);
        place.name = gen_format(out, "%s_%s", outer->name, place.target);
        place.target = gen_format(out, "%s_%s", outer->target, place.target);
        place.shown = gen_format(out, "%s.%s", outer->shown, place.shown);
        place.path = gen_format(out, "dyna_path_join(%s, %s)", outer->path, place.path);
        place.depth = 2;
        place.writable &= outer->writable;
        emit_nest(out, place);
    }
}

void gen_emit_expressions(gen_out_t *out, const gen_record_t *record) {
    gen_set(out, "record", "%s", record->expression_name);
    const bool *frozen = frozen_fields(out, record);
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        if (!field->stored) continue;
        gen_bind_field(out, field);
        place_t place = place_of(out, field, frozen);
        emit_nest(out, place);
        if (field->shortcut_count) emit_shortcuts(out, field, &place);
    }
}
