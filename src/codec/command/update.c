/* Turns the caller's actions into the clauses of an UpdateExpression. */
#include "codec/command/update.h"

#include "codec/expr/spellings.h"
#include "codec/expr/term.h"
#include "codec/record/parts.h"

/* One action of the caller's, resolved. */
typedef struct {
    const dyna_term_t *term;
    dyna_resolved_path_t path;
    const dyna_field_t *field; /* that it acts on as a whole, or NULL */
    const dyna_type_t *type;   /* of its operand; NULL for a dyna_value_t */
    const void *value;
    dyna_str_t json; /* the operand as stored; empty if it is absent */
} action_t;

/* ---- Which attributes are touched ---- */

static bool descend(dyna_update_t *update, const dyna_path_step_t *step, dyna_interned_t **entry) {
    return dyna_update_ok(update) &&
           dyna_expr_ok(update->expr, dyna_path_set_descend(&update->touched, step, entry));
}

/* Records that an action changes the path. Returns false if that overlaps the path of an earlier action. */
static bool mark_touched(dyna_update_t *update, const dyna_resolved_path_t *path, dyna_touch_t touch) {
    dyna_interned_t *entry = NULL;
    for (size_t i = 0; i < path->count; i++) {
        bool last = i + 1 == path->count;
        if (!descend(update, &path->steps[i], &entry)) return false;
        if (entry->tag > (last ? DYNA_UNTOUCHED : DYNA_CHANGED_INSIDE)) return false;
        entry->tag = (uint16_t)(last ? touch : DYNA_CHANGED_INSIDE);
    }
    return true;
}

static void path_to(dyna_resolved_path_t *path, dyna_str_t attribute) {
    path->count = 1;
    path->steps[0] = (dyna_path_step_t){.name = attribute};
}

dyna_touch_t dyna_update_touch_of(dyna_update_t *update, dyna_str_t attribute) {
    dyna_interned_t *entry = NULL;
    return descend(update, &(dyna_path_step_t){.name = attribute}, &entry) ? (dyna_touch_t)entry->tag
                                                                           : DYNA_UNTOUCHED;
}

static bool begin(dyna_update_t *update, dyna_update_clause_t verb, const dyna_resolved_path_t *path) {
    bool takes = verb == DYNA_CLAUSE_REMOVE || verb == DYNA_CLAUSE_DELETE;
    if (!mark_touched(update, path, takes ? DYNA_TAKEN_FROM : DYNA_GIVEN)) return false;
    dyna_expr_t *expr = update->expr;
    expr->out = &update->clauses[verb];
    if (expr->out->len) dyna_expr_write(expr, ", ");
    dyna_expr_path(expr, path);
    if (verb != DYNA_CLAUSE_REMOVE) dyna_expr_write(expr, verb == DYNA_CLAUSE_SET ? " = " : " ");
    return true;
}

bool dyna_update_begin(dyna_update_t *update, dyna_update_clause_t verb, dyna_str_t attribute) {
    dyna_resolved_path_t path;
    path_to(&path, attribute);
    return begin(update, verb, &path);
}

static void write_fallback_start(dyna_expr_t *expr, const dyna_resolved_path_t *path) {
    dyna_expr_write(expr, "if_not_exists(");
    dyna_expr_path(expr, path);
    dyna_expr_write(expr, ", ");
}

bool dyna_update_begin_default(dyna_update_t *update, dyna_str_t attribute) {
    dyna_resolved_path_t path;
    path_to(&path, attribute);
    if (!begin(update, DYNA_CLAUSE_SET, &path)) return false;
    write_fallback_start(update->expr, &path);
    return true;
}

/* For an action on the field at `position`. One that replaces the value removes the field's former names; any
 * other changes the value where it is, and so needs the item to have none of them. */
static void handle_former_names(dyna_update_t *update, dyna_resolved_path_t *path, size_t position,
                                bool replaces) {
    dyna_path_step_t own = path->steps[position];
    size_t count = path->count;
    path->count = position + 1;
    for (uint32_t i = 0; i < own.field->former_name_count; i++) {
        path->steps[position].name = own.field->former_names[i];
        if (replaces) {
            begin(update, DYNA_CLAUSE_REMOVE, path);
            continue;
        }
        update->expr->out = update->extra_guards;
        update->plan->guards.checks_layout = true;
        dyna_expr_write(update->expr, " AND attribute_not_exists(");
        dyna_expr_path(update->expr, path);
        dyna_expr_write(update->expr, ")");
    }
    path->steps[position] = own;
    path->count = count;
}

/* For an action that starts from what is stored at `path`: see null_resend.h. */
static void guard_missing_values(dyna_update_t *update, dyna_resolved_path_t *path) {
    dyna_expr_t *expr = update->expr;
    dyna_path_step_t *last = &path->steps[path->count - 1];
    unsigned values = dyna_missing_values(path, path->count - 1);
    if (!values) return;
    dyna_str_t own = last->name;
    update->plan->guards.checks_null = true;
    expr->reserved_values |= values;
    expr->out = update->extra_guards;
    for (uint32_t rank = 0; rank <= (last->field ? last->field->former_name_count : 0); rank++) {
        if (rank) last->name = last->field->former_names[rank - 1];
        for (unsigned value = DYNA_MISSING_IF_NULL; value <= DYNA_MISSING_IF_EMPTY; value++) {
            if (!(values & value)) continue;
            bool null = value == DYNA_MISSING_IF_NULL;
            dyna_expr_write(expr, null ? " AND NOT attribute_type(" : " AND NOT ");
            dyna_expr_path(expr, path);
            dyna_expr_write(expr, null ? ", " DYNA_NULL_VALUE ")" : " = " DYNA_EMPTY_VALUE);
        }
    }
    last->name = own;
}

void dyna_update_guard_missing(dyna_update_t *update, const dyna_field_t *field) {
    dyna_resolved_path_t path;
    path_to(&path, field->attribute);
    path.steps[0].field = field;
    guard_missing_values(update, &path);
}

/* Without an expected version, an update counts on from the stored one. */
static void guard_missing_version(dyna_update_t *update) {
    const dyna_field_t *version = update->entity->version;
    if (version && !update->plan->guards.checks_version) dyna_update_guard_missing(update, version);
}

/* ---- The caller's actions ---- */

static bool is_list_element(const action_t *action) {
    return !action->path.steps[action->path.count - 1].name.ptr;
}

/* Begins the action's text, if the entity allows the action. */
static bool start(dyna_update_t *update, action_t *action, dyna_update_clause_t verb) {
    dyna_resolved_path_t *path = &action->path;
    uint32_t op = action->term->op;
    bool removes = verb == DYNA_CLAUSE_REMOVE;
    bool sets = verb == DYNA_CLAUSE_SET && (op == DYNA_DO_SET || op == DYNA_DO_SET_IF_PRESENT);
    if (update->entity)
        dyna_update_check_action(update, path, path->steps[0].field,
                                 sets && action->type ? action->value : NULL, removes);
    bool replaces = removes || (verb == DYNA_CLAUSE_SET && op != DYNA_DO_SET_TEXT);
    for (size_t i = 0; i < path->count; i++)
        if (path->steps[i].field && path->steps[i].field->former_name_count)
            handle_former_names(update, path, i, replaces && i + 1 == path->count);
    if (!removes && !sets && op != DYNA_DO_SET_TEXT) guard_missing_values(update, path);
    /* Removing an element moves the next one up, and setting one past the end appends. */
    if (is_list_element(action)) update->plan->repeatable = false;
    bool stores_null = removes && action->field && action->field->flags & DYNA_FIELD_NULL_FOR_ABSENT;
    if (begin(update, stores_null ? DYNA_CLAUSE_SET : verb, path)) {
        if (stores_null) dyna_expr_json(update->expr, "{\"NULL\":true}");
        return true;
    }
    DYNA_UPDATE_REFUSE(update, "two actions overlap at %s; an update changes each place once",
                       dyna_resolved_path_label(path));
    return false;
}

static void write_operand(dyna_update_t *update, const action_t *action) {
    dyna_buf_str(dyna_expr_value_begin(update->expr), action->json);
    dyna_expr_value_end(update->expr, DYNA_OK);
}

const void *dyna_update_default_of(dyna_update_t *update, const dyna_field_t *field) {
    if (!field->initial) return NULL;
    void *value = dyna_arena_alloc(update->arena, 1, field->type->size);
    dyna_code_t code = value ? dyna_field_initial(field, update->arena, value) : DYNA_E_NO_MEMORY;
    return dyna_expr_ok(update->expr, code) ? value : NULL;
}

/* An index input without its attribute reads as its default, so that is stored and goes into the keys. */
static bool resets_index_input(dyna_update_t *update, action_t *action) {
    const dyna_field_t *field = action->field;
    if (!field || action->path.count > 1 || !(field->flags & DYNA_FIELD_INDEX_INPUT) || !field->initial)
        return false;
    if (field->type->optional) return false; /* as after a put without it */
    const void *value = dyna_update_default_of(update, field);
    if (dyna_typed_is_absent(field->type, field->flags, value)) return false;
    const dyna_term_t set = {.op = DYNA_DO_SET};
    action_t reset = {
        .term = &set, .path = action->path, .field = field, .type = field->type, .value = value};
    if (start(update, &reset, DYNA_CLAUSE_SET)) dyna_expr_json(update->expr, field->initial);
    return true;
}

static void write_remove(dyna_update_t *update, action_t *action) {
    const dyna_field_t *field = action->field;
    if (resets_index_input(update, action)) return;
    if (field && dyna_field_is_needed(field))
        DYNA_UPDATE_REFUSE(update, "%s is required, so an update cannot remove it or set it to nothing",
                           field->name);
    start(update, action, DYNA_CLAUSE_REMOVE);
}

static void write_set(dyna_update_t *update, action_t *action) {
    if (action->json.len) {
        if (start(update, action, DYNA_CLAUSE_SET)) write_operand(update, action);
    } else if (action->term->op == DYNA_DO_SET_IF_PRESENT) {
        return;
    } else if (is_list_element(action) && action->type->optional) {
        if (start(update, action, DYNA_CLAUSE_SET)) dyna_expr_json(update->expr, "{\"NULL\":true}");
    } else if (action->field || (!is_list_element(action) && dyna_type_may_be_missing(action->type))) {
        write_remove(update, action);
    } else {
        DYNA_UPDATE_REFUSE(update, "an element of %s is set to nothing",
                           dyna_resolved_path_label(&action->path));
    }
}

/* The value stored under the field's name or a former one, or else `fallback`. */
static void write_stored_or(dyna_update_t *update, action_t *action, const char *fallback) {
    dyna_path_step_t *last = &action->path.steps[action->path.count - 1];
    dyna_str_t own = last->name;
    uint32_t former_count = action->field ? action->field->former_name_count : 0;
    write_fallback_start(update->expr, &action->path);
    for (uint32_t i = 0; i < former_count; i++) {
        last->name = action->field->former_names[i];
        write_fallback_start(update->expr, &action->path);
    }
    last->name = own;
    dyna_expr_json(update->expr, fallback);
    for (uint32_t i = 0; i <= former_count; i++) dyna_expr_write(update->expr, ")");
}

/* The value that a read gives, or `empty` if that is none. */
static void write_stored(dyna_update_t *update, action_t *action, const char *empty) {
    write_stored_or(update, action, action->field && action->field->initial ? action->field->initial : empty);
}

static bool is_stored_as(const action_t *action, const char *kind) {
    size_t len = strlen(kind);
    return action->json.len > len + 2 && memcmp(action->json.ptr + 2, kind, len) == 0 &&
           action->json.ptr[len + 2] == '"';
}

static bool is_set(const action_t *action) {
    return is_stored_as(action, "SS") || is_stored_as(action, "NS") || is_stored_as(action, "BS");
}

/* The largest stored integer (for a negative `addend`, the smallest) whose sum with `addend` fits the type.
 * `*beyond` says whether `start`, which may be NULL, is past that bound. */
static dyna_value_t bound_for(const dyna_type_t *type, const void *addend, const void *start, bool *beyond) {
    uint64_t all = UINT64_MAX >> (64 - 8 * type->size);
    if (type->kind == DYNA_TYPE_UINT) {
        uint64_t most = all - dyna_load_uint(addend, type->size);
        *beyond = start && dyna_load_uint(start, type->size) > most;
        return dyna_value_uint(most);
    }
    int64_t step = dyna_load_int(addend, type->size);
    int64_t from = start ? dyna_load_int(start, type->size) : 0;
    int64_t bound = (step < 0 ? -(int64_t)(all / 2) - 1 : (int64_t)(all / 2)) - step;
    *beyond = step < 0 ? from < bound : from > bound;
    return dyna_value_int(bound);
}

/* The service adds without knowing the type, and an item whose integer has outgrown it no longer reads. */
static void guard_sum(dyna_update_t *update, action_t *action) {
    const dyna_type_t *type = action->type;
    if (!type || type->converter || (type->kind != DYNA_TYPE_INT && type->kind != DYNA_TYPE_UINT)) return;
    const dyna_field_t *field = action->field;
    dyna_expr_t *expr = update->expr;
    bool needs_value = false;
    bool falls = type->kind == DYNA_TYPE_INT && dyna_load_int(action->value, type->size) < 0;
    dyna_value_t bound =
        bound_for(type, action->value, field ? dyna_update_default_of(update, field) : NULL, &needs_value);
    update->plan->guards.checks_sum = true;
    update->plan->guards.sum_needs_item |= needs_value;

    /* A comparison with a missing attribute is false, so its negation lets that through. */
    dyna_path_step_t *last = &action->path.steps[action->path.count - 1];
    dyna_str_t own = last->name;
    uint32_t former_count = field ? field->former_name_count : 0;
    expr->out = update->extra_guards;
    dyna_expr_write(expr, needs_value ? " AND " : " AND NOT ");
    if (former_count) dyna_expr_write(expr, "(");
    for (uint32_t i = 0; i <= former_count; i++) {
        if (i) dyna_expr_write(expr, " OR ");
        if (i) last->name = field->former_names[i - 1];
        dyna_expr_path(expr, &action->path);
        dyna_expr_write(expr, needs_value ? (falls ? " >= " : " <= ") : (falls ? " < " : " > "));
        dyna_expr_typed(expr, NULL, &bound, "the bound of a sum");
    }
    if (former_count) dyna_expr_write(expr, ")");
    last->name = own;
}

/* The elements to take from a set, in each spelling that a set of their kind can hold. */
static void write_deleted(dyna_update_t *update, const action_t *action) {
    const dyna_type_t *type = action->type;
    dyna_buf_t *json = dyna_expr_value_begin(update->expr);
    dyna_buf_add(json, action->json.ptr, action->json.len - strlen("]}"));
    const dyna_array_t *set = action->value;
    for (size_t i = 0; type && dyna_type_is_set(type) && i < set->count; i++) {
        dyna_other_spellings_t others;
        dyna_element_spellings(&others, type->element, set->items + i * type->entry_size);
        for (const dyna_value_t *other = others.values; other != others.values + others.count; other++) {
            char number[DYNA_DECIMAL_TEXT_SIZE];
            if (other->kind != dyna_scalar_kind(type->element)) continue;
            dyna_buf_char(json, ',');
            dyna_json_trusted_string(json, other->kind == DYNA_VALUE_N ? dyna_number_text(other, number)
                                                                       : other->as.text);
        }
    }
    DYNA_BUF_LITERAL(json, "]}");
    dyna_expr_value_end(update->expr, DYNA_OK);
}

static void write_add(dyna_update_t *update, action_t *action) {
    bool adds = action->term->op == DYNA_DO_ADD;
    bool number = adds && is_stored_as(action, "N");
    if (!action->json.len) return;
    if (!number && !is_set(action))
        DYNA_UPDATE_REFUSE(update, "%s takes %s, which the value for %s is not", adds ? "add" : "delete",
                           adds ? "a number or a set" : "a set", dyna_resolved_path_label(&action->path));
    if (number) update->plan->repeatable = false;

    /* ADD knows no default and no former name; nor does every server take it on a nested number. */
    const dyna_field_t *field = action->field;
    bool by_set =
        number && (action->path.count > 1 || (field && (field->initial || field->former_name_count)));
    if (!start(update, action, by_set ? DYNA_CLAUSE_SET : adds ? DYNA_CLAUSE_ADD : DYNA_CLAUSE_DELETE))
        return;
    if (by_set) {
        write_stored(update, action, "{\"N\":\"0\"}");
        dyna_expr_write(update->expr, " + ");
    }
    if (adds)
        write_operand(update, action);
    else
        write_deleted(update, action);
    if (number) guard_sum(update, action);
}

static void write_join(dyna_update_t *update, action_t *action) {
    bool appends = action->term->op == DYNA_DO_APPEND;
    if (!action->json.len) return;
    if (!is_stored_as(action, "L"))
        DYNA_UPDATE_REFUSE(update, "append and prepend take a list, which the value for %s is not",
                           dyna_resolved_path_label(&action->path));
    update->plan->repeatable = false;
    if (!start(update, action, DYNA_CLAUSE_SET)) return;
    dyna_expr_write(update->expr, "list_append(");
    if (appends) write_stored(update, action, "{\"L\":[]}");
    if (appends) dyna_expr_write(update->expr, ", ");
    write_operand(update, action);
    if (!appends) dyna_expr_write(update->expr, ", ");
    if (!appends) write_stored(update, action, "{\"L\":[]}");
    dyna_expr_write(update->expr, ")");
}

static void write_default(dyna_update_t *update, action_t *action) {
    if (!action->json.len)
        DYNA_UPDATE_REFUSE(update, "set_if_not_exists needs a value for %s",
                           dyna_resolved_path_label(&action->path));
    if (start(update, action, DYNA_CLAUSE_SET)) write_stored_or(update, action, action->json.ptr);
}

static void write_text(dyna_update_t *update, action_t *action) {
    update->plan->repeatable = false;
    if (!start(update, action, DYNA_CLAUSE_SET)) return;
    dyna_path_t base = action->term->path;
    base.count -= action->term->with.many.target_parts;
    action->path.count = 0;
    if (dyna_expr_ok(update->expr, dyna_path_resolve(&action->path, &base)))
        dyna_text_assignment(update->expr, action->term, &action->path);
}

static dyna_code_t encode_operand(action_t *action, dyna_buf_t *json) {
    const dyna_operand_t *operand = &action->term->with.operands[0];
    uint32_t flags = action->field ? action->field->flags : 0;
    bool absent = false;
    action->type = operand->type;
    action->value = dyna_operand_value(operand);
    json->len = 0;
    DYNA_TRY(action->type ? dyna_typed_write(json, action->type, flags,
                                             dyna_resolved_path_label(&action->path), action->value, &absent)
                          : dyna_value_write(json, action->value));
    action->json = dyna_buf_view(json);
    return DYNA_OK;
}

static void write_action(dyna_update_t *update, const dyna_term_t *term, dyna_buf_t *json) {
    action_t action;
    action.term = term;
    action.type = NULL;
    action.path.count = 0;
    if (!term->op || !dyna_term_enter(update->expr, term, &action.path)) return;
    if (!action.path.count) {
        DYNA_UPDATE_REFUSE(update, "an action has an empty path");
        return;
    }
    dyna_path_step_t *first = &action.path.steps[0];
    if (update->entity && !first->field)
        first->field = dyna_field_stored_as(update->entity->record, first->name);
    action.field = dyna_resolved_path_field(&action.path);

    bool has_operand = term->op != DYNA_DO_REMOVE && term->op != DYNA_DO_SET_TEXT;
    if (has_operand && !dyna_expr_ok(update->expr, encode_operand(&action, json))) return;
    switch (term->op) {
    case DYNA_DO_SET:
    case DYNA_DO_SET_IF_PRESENT: write_set(update, &action); break;
    case DYNA_DO_SET_IF_NOT_EXISTS: write_default(update, &action); break;
    case DYNA_DO_SET_TEXT: write_text(update, &action); break;
    case DYNA_DO_REMOVE: write_remove(update, &action); break;
    case DYNA_DO_ADD:
    case DYNA_DO_DELETE: write_add(update, &action); break;
    default: write_join(update, &action);
    }
}

static void write_clauses(dyna_update_t *update) {
    static const char *const verbs[DYNA_CLAUSES] = {"SET ", "REMOVE ", "ADD ", "DELETE "};
    dyna_expr_t *expr = update->expr;
    dyna_expr_begin(expr, "UpdateExpression");
    for (size_t verb = 0; verb < DYNA_CLAUSES; verb++) {
        dyna_buf_t *clause = &update->clauses[verb];
        if (!dyna_update_ok(update) || !dyna_expr_ok(expr, dyna_buf_check(clause)) || !clause->len) continue;
        dyna_expr_next(expr, " ");
        dyna_expr_write(expr, verbs[verb]);
        dyna_buf_add(expr->out, clause->data, clause->len);
    }
    update->plan->changes_nothing = !expr->opened_at;
    dyna_expr_end(expr);
}

void dyna_update_write(dyna_expr_t *expr, const dyna_write_t *write, dyna_arena_t *arena,
                       dyna_write_plan_t *plan, dyna_buf_t *extra_guards) {
    dyna_buf_t *body = expr->out;
    dyna_buf_t json = {.pool = body->pool};
    dyna_update_t update = {.expr = expr,
                            .write = write,
                            .entity = write->table->entity,
                            .plan = plan,
                            .arena = arena,
                            .extra_guards = extra_guards,
                            .new_inputs.pool = body->pool};
    for (size_t verb = 0; verb < DYNA_CLAUSES; verb++) update.clauses[verb].pool = body->pool;
    dyna_intern_init(&update.touched, body->pool);

    if (write->actions.count ? !write->actions.items : !write->upsert)
        DYNA_UPDATE_REFUSE(&update, "an update needs .actions");
    for (size_t i = 0; i < write->actions.count && dyna_update_ok(&update); i++)
        write_action(&update, &write->actions.items[i].action, &json);
    if (update.entity && dyna_update_ok(&update)) {
        dyna_update_add_derived(&update);
        guard_missing_version(&update);
    }
    expr->out = body;
    write_clauses(&update);

    /* The second attempt of such an update fails its condition, and changes nothing. */
    if (plan->guards.checks_version || plan->guards.must_not_exist) plan->repeatable = true;

    for (size_t verb = 0; verb < DYNA_CLAUSES; verb++) dyna_buf_free(&update.clauses[verb]);
    dyna_buf_free(&update.new_inputs);
    dyna_intern_free(&update.touched);
    dyna_buf_free(&json);
}
