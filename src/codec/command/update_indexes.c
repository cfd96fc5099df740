/* Keeps the keys of an entity's indexes right in a typed update, which does not see the stored item. It knows
 * the values that its actions set, those in the table's key, and what is computed from the latter.
 *
 * An item is in an index if it has all its key attributes. Puts and updates keep these true:
 * - an item that belongs in the index has them all, and each attribute that exists is up to date;
 * - an attribute made from an optional input exists only while that input is present;
 * - the marker of an index with `when` exists only while that `when` holds.
 * So an update that cannot move the item into an index rewrites just the attributes whose inputs it sets. */
#include "codec/command/update_indexes.h"

#include "codec/expr/term.h"
#include "codec/record/index_filter.h"
#include "core/types/spelling.h"

static bool is_optional(const dyna_field_t *field) {
    return field->type->optional || field->flags & DYNA_FIELD_OMIT_EMPTY;
}

/* Whether the library writes this key of an index: a plain one is its field, and the table's never change. */
static bool is_derived(const dyna_entity_t *entity, const dyna_key_def_t *key) {
    return !dyna_key_is_plain(key) && !dyna_index_has_attribute(&entity->keys, key->attribute);
}

const dyna_key_def_t *dyna_key_depending_on(const dyna_entity_t *entity, const dyna_field_t *field) {
    for (uint32_t i = 0; i < entity->index_count; i++) {
        const dyna_index_def_t *index = &entity->indexes[i];
        const dyna_key_def_t *derived = NULL;
        bool feeds = false;
        for (uint32_t j = 0; j < dyna_index_key_count(index); j++) {
            const dyna_key_def_t *key = dyna_index_key(index, j);
            bool own = dyna_key_part_of(key, field) != NULL;
            if (is_derived(entity, key) && own) return key;
            if (is_derived(entity, key)) derived = key;
            feeds |= own;
        }
        if (feeds && derived && index->sparse && is_optional(field)) return derived;
        for (uint32_t j = 0; j < index->when_count; j++)
            if (index->when[j].field == field) return index->marker;
    }
    return NULL;
}

/* ---- What the update knows ---- */

static const dyna_new_input_t *new_input(const dyna_update_t *update, const dyna_field_t *field) {
    const dyna_new_input_t *inputs = (const dyna_new_input_t *)(const void *)update->new_inputs.data;
    for (size_t i = 0; i < update->new_inputs.len / sizeof *inputs; i++)
        if (inputs[i].field == field) return &inputs[i];
    return NULL;
}

static bool is_computed_from_key(const dyna_record_t *record, const dyna_field_t *field) {
    for (uint32_t i = 0; i < field->source_count; i++)
        if (!(record->fields[field->sources[i]].flags & DYNA_FIELD_TABLE_INPUT)) return false;
    return field->source_count;
}

bool dyna_update_key_value(dyna_update_t *update, const dyna_field_t *field, const void **value) {
    const dyna_entity_t *entity = update->entity;
    const dyna_record_t *record = entity->record;
    *value = dyna_key_input(entity, update->write->subject, field);
    if (*value || !is_computed_from_key(record, field) || !dyna_update_ok(update)) return *value;
    char *object = dyna_arena_alloc(update->arena, 1, record->size);
    void *slot = dyna_arena_alloc(update->arena, 1, field->type->boxed ? sizeof(void *) : field->type->size);
    if (!dyna_expr_ok(update->expr, object && slot ? DYNA_OK : DYNA_E_NO_MEMORY)) return false;
    for (uint32_t i = 0; i < field->source_count; i++) {
        const dyna_field_t *source = &record->fields[field->sources[i]];
        memcpy(object + source->offset, dyna_key_input(entity, update->write->subject, source),
               source->type->size);
    }
    if (!dyna_expr_ok(update->expr, field->compute(object, update->arena, slot))) return false;
    *value = dyna_slot_value(field->type, slot);
    if (is_optional(field) && dyna_typed_is_absent(field->type, field->flags, *value)) *value = NULL;
    return true;
}

/* Whether the update knows the field's value afterwards. `*value` is NULL if that is absent. */
static bool find_value(dyna_update_t *update, const dyna_field_t *field, const void **value) {
    const dyna_new_input_t *input = new_input(update, field);
    if (input) *value = input->value;
    return input || dyna_update_key_value(update, field, value);
}

/* What an update knows of the inputs of one key. */
typedef struct {
    const void *values[DYNA_MAX_KEY_INPUTS];
    const dyna_field_t *unknown, *absent; /* one of each, if there is any */
    bool changed, sets_optional;
} inputs_t;

static inputs_t inputs_of(dyna_update_t *update, const dyna_key_def_t *key) {
    inputs_t inputs = {0};
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        bool known = find_value(update, field, &inputs.values[i]);
        bool changed = new_input(update, field) != NULL;
        inputs.changed |= changed;
        inputs.sets_optional |= changed && is_optional(field);
        if (known && !inputs.values[i]) inputs.absent = field;
        if (!known && !inputs.unknown) inputs.unknown = field;
    }
    return inputs;
}

/* What an update knows of the item's place in one index. */
typedef struct {
    const dyna_field_t *absent;    /* an input that the item will lack */
    const dyna_field_t *undecided; /* a field of `when` whose value is unknown */
    bool rejected;                 /* a field of `when` keeps it out */
    bool changed;                  /* an action sets or removes an input or a field of `when` */
    bool may_enter;                /* such an action can be what the item needed to get in */
    bool new_item_stays_out;       /* an item that an upsert creates does not belong in the index */
} membership_t;

static void apply_filter(dyna_update_t *update, const dyna_index_filter_t *filter, membership_t *membership) {
    const void *value = NULL;
    bool changed = new_input(update, filter->field) != NULL;
    membership->changed |= changed;
    membership->may_enter |= changed;
    if (find_value(update, filter->field, &value)) {
        membership->rejected |= !dyna_index_filter_holds(filter, value);
        return;
    }
    if (!membership->undecided) membership->undecided = filter->field;
    if (update->write->upsert)
        membership->new_item_stays_out |=
            !dyna_index_filter_holds(filter, dyna_update_default_of(update, filter->field));
}

static membership_t membership_of(dyna_update_t *update, const dyna_index_def_t *index) {
    membership_t membership = {0};
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        inputs_t inputs = inputs_of(update, key);
        if (inputs.absent) membership.absent = inputs.absent;
        membership.changed |= inputs.changed;
        membership.may_enter |= inputs.sets_optional;
        for (uint32_t k = 0; index->sparse && k < key->count; k++)
            membership.new_item_stays_out |= !inputs.values[k] && is_optional(key->parts[k].field);
    }
    for (uint32_t i = 0; i < index->when_count; i++) apply_filter(update, &index->when[i], &membership);
    return membership;
}

static bool is_out(membership_t membership) { return membership.absent || membership.rejected; }

/* Whether an action sets or removes a field that the index depends on. */
static bool is_affected(const dyna_update_t *update, const dyna_index_def_t *index) {
    for (uint32_t i = 0; update->new_inputs.len && i < dyna_index_key_count(index); i++)
        for (uint32_t k = 0; k < dyna_index_key(index, i)->count; k++)
            if (new_input(update, dyna_index_key(index, i)->parts[k].field)) return true;
    for (uint32_t i = 0; i < index->when_count; i++)
        if (new_input(update, index->when[i].field)) return true;
    return false;
}

/* ---- One key attribute ---- */

static void refuse_unknown(dyna_update_t *update, const dyna_index_def_t *index, const dyna_key_def_t *key,
                           const dyna_field_t *field) {
    bool settable = dyna_field_is_stored(field) && !field->compute;
    DYNA_UPDATE_REFUSE(update, "the key \"%s\" of index %s needs %s.%s: %s",
                       key->text ? key->text : field->name, index->name, update->entity->record->name,
                       field->name,
                       settable ? "set it in this update too" : "no action sets that, so use a put");
}

static void write_key_value(dyna_update_t *update, const dyna_key_def_t *key, const void *const *values) {
    if (!dyna_update_ok(update)) return;
    dyna_expr_value_end(update->expr, dyna_key_write_value(dyna_expr_value_begin(update->expr), key, values));
}

/* Whether the key's text is that of its one input's attribute. */
static bool is_copy_of_attribute(const dyna_key_def_t *key) {
    enum { TICKS_WIDTH = 28 };
    const dyna_key_part_t *part = &key->parts[0];
    if (key->count != 1 || key->prefix.len || part->literal.len) return false;
    const dyna_field_t *field = part->field;
    const dyna_type_t *type = field->type;
    if (!dyna_field_is_stored(field) || field->former_name_count || type->converter) return false;
    if (type->optional && field->initial)
        return false; /* a put leaves it out of the index, but a read does not */
    if (part->format == DYNA_KEY_SPELLED) return dyna_spelling_equal(part->spelling, type->spelling);
    if (type->form != DYNA_FORM_DEFAULT || type->empty_string_is_missing) return false;
    if (type->kind == DYNA_TYPE_TIMESTAMP) return part->width == TICKS_WIDTH;
    return (part->format == DYNA_KEY_TEXT || part->format == DYNA_KEY_RAW) &&
           (type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID ||
            type->kind == DYNA_TYPE_DATE || type->kind == DYNA_TYPE_ENUM);
}

/* The service refuses to copy an attribute that is missing, so the copy of an optional one is guarded. For an
 * item that fails the guard, null_resend.c turns the copy into a REMOVE. It knows the copy to a `kept_key`,
 * if that is not NULL, by a term that always holds. */
static void guard_optional_copy(dyna_update_t *update, dyna_str_t attribute, const dyna_key_def_t *kept_key) {
    dyna_expr_t *expr = update->expr;
    expr->out = update->extra_guards;
    dyna_expr_write(expr, " AND ");
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, " > " DYNA_EMPTY_VALUE);
    if (kept_key) {
        dyna_expr_write(expr, " AND ");
        dyna_expr_name(expr, kept_key->attribute);
        dyna_expr_write(expr, " <> " DYNA_EMPTY_VALUE);
    }
    expr->reserved_values |= DYNA_MISSING_IF_EMPTY;
    update->plan->guards.checks_null = true;
}

static void begin_fallback(dyna_expr_t *expr, dyna_str_t attribute) {
    dyna_expr_write(expr, "if_not_exists(");
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, ", ");
}

static void copy_attribute(dyna_update_t *update, const dyna_key_def_t *key) {
    const dyna_field_t *field = key->parts[0].field;
    dyna_expr_t *expr = update->expr;
    if (is_optional(field) && update->plan->guards.must_not_exist) return;
    if (!dyna_update_begin(update, DYNA_CLAUSE_SET, key->attribute)) return;
    /* The attribute may hold an id or a time in another spelling than the key, under which no query would
     * find the item. So a key that is there stays. */
    dyna_type_kind_t kind = field->type->kind;
    bool keeps_key = kind == DYNA_TYPE_UUID || kind == DYNA_TYPE_ULID || kind == DYNA_TYPE_TIMESTAMP;
    if (keeps_key) begin_fallback(expr, key->attribute);
    if (is_optional(field) ? !keeps_key : field->initial != NULL) {
        begin_fallback(expr, field->attribute);
        if (is_optional(field))
            dyna_expr_write(expr, DYNA_EMPTY_VALUE);
        else
            dyna_expr_json(expr, field->initial);
        dyna_expr_write(expr, ")");
    } else {
        dyna_expr_name(expr, field->attribute);
    }
    if (keeps_key) dyna_expr_write(expr, ")");
    if (is_optional(field))
        guard_optional_copy(update, field->attribute, keeps_key ? key : NULL);
    else if (field->initial)
        dyna_update_guard_missing(update, field);
}

static void store_default(dyna_update_t *update, const dyna_field_t *field) {
    if (!dyna_update_begin_default(update, field->attribute)) return;
    dyna_expr_json(update->expr, field->initial);
    dyna_expr_write(update->expr, ")");
}

/* An upsert gives a new item the key of its defaults. An item that exists keeps its key; one that has such a
 * field but no key would get a wrong one, and is left alone. */
static void write_key_of_defaults(dyna_update_t *update, const dyna_index_def_t *index,
                                  const dyna_key_def_t *key, inputs_t *inputs) {
    dyna_expr_t *expr = update->expr;
    for (uint32_t i = 0; i < key->count && dyna_update_ok(update); i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (inputs->values[i]) continue;
        if (!field->initial || field->former_name_count || !dyna_field_is_stored(field)) {
            refuse_unknown(update, index, key, field);
            return;
        }
        store_default(update, field);
        if (dyna_key_is_plain(key)) return;
        inputs->values[i] = dyna_update_default_of(update, field);
        expr->out = update->extra_guards;
        update->plan->guards.checks_layout = true;
        dyna_expr_call(expr, " AND (attribute_exists", key->attribute);
        dyna_expr_write(expr, " OR ");
        dyna_resolved_path_t path;
        path.count = 1;
        path.steps[0] = (dyna_path_step_t){.name = field->attribute, .field = field};
        dyna_write_missing(expr, &path, 0);
        dyna_expr_write(expr, ")");
    }
    if (!dyna_update_begin_default(update, key->attribute)) return;
    write_key_value(update, key, inputs->values);
    dyna_expr_write(expr, ")");
}

/* `creates`: the update may create an item that belongs in the index. `may_enter`: an item that exists may
 * lack this attribute, and need it afterwards. */
static void keep_key(dyna_update_t *update, const dyna_index_def_t *index, const dyna_key_def_t *key,
                     bool creates, bool may_enter) {
    if (dyna_index_has_attribute(&update->entity->keys, key->attribute)) return;
    inputs_t inputs = inputs_of(update, key);
    if (dyna_key_is_plain(key)) {
        if (creates && inputs.unknown && !dyna_update_touch_of(update, key->attribute))
            write_key_of_defaults(update, index, key, &inputs);
    } else if (!inputs.unknown) {
        if (dyna_update_begin(update, DYNA_CLAUSE_SET, key->attribute))
            write_key_value(update, key, inputs.values);
    } else if (inputs.changed || (may_enter && !is_copy_of_attribute(key))) {
        refuse_unknown(update, index, key, inputs.unknown);
    } else if (may_enter) {
        copy_attribute(update, key);
    } else if (creates) {
        write_key_of_defaults(update, index, key, &inputs);
    }
}

/* ---- One index ---- */

static bool stays_in_index_with(dyna_update_t *update, dyna_str_t attribute) {
    for (uint32_t i = 0; i < update->entity->index_count; i++) {
        const dyna_index_def_t *index = &update->entity->indexes[i];
        if (dyna_index_has_attribute(index, attribute) && !is_out(membership_of(update, index))) return true;
    }
    return false;
}

static void leave_index(dyna_update_t *update, const dyna_index_def_t *index, const dyna_field_t *absent) {
    if (absent && !index->sparse)
        DYNA_UPDATE_REFUSE(update,
                           "%s.%s is an input of index %s, which is not sparse, so it cannot be removed",
                           update->entity->record->name, absent->name, index->name);
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (is_derived(update->entity, key) && !stays_in_index_with(update, key->attribute))
            dyna_update_begin(update, DYNA_CLAUSE_REMOVE, key->attribute);
    }
}

/* An index of literals and the table's own keys can take in any item that is updated. */
static void write_literal_keys(dyna_update_t *update, const dyna_index_def_t *index) {
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (key->count && !dyna_index_has_attribute(&update->entity->keys, key->attribute)) return;
    }
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (!is_derived(update->entity, key) || !dyna_update_begin_default(update, key->attribute)) continue;
        write_key_value(update, key, NULL);
        dyna_expr_write(update->expr, ")");
    }
}

static void keep_index(dyna_update_t *update, const dyna_index_def_t *index) {
    if (!update->write->upsert && !is_affected(update, index)) {
        if (!index->when_count) write_literal_keys(update, index);
        return;
    }
    membership_t membership = membership_of(update, index);
    if (is_out(membership)) {
        leave_index(update, index, membership.absent);
        return;
    }
    bool creates = update->write->upsert && !membership.new_item_stays_out;
    if (!creates && !membership.changed) return;
    if (membership.undecided && (creates || membership.may_enter || inputs_of(update, index->marker).changed))
        DYNA_UPDATE_REFUSE(update,
                           "whether the item is in index %s depends on %s.%s: set it in this update too",
                           index->name, update->entity->record->name, membership.undecided->name);
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        if (!membership.undecided || key != index->marker)
            keep_key(update, index, key, creates, membership.may_enter);
    }
}

void dyna_update_keep_indexes(dyna_update_t *update) {
    for (uint32_t i = 0; i < update->entity->index_count; i++)
        keep_index(update, &update->entity->indexes[i]);
}
