/* Compares two versions of a schema by what they store: names in C and in the schema are free to change. */
#include "compat.h"

#include "compat_parts.h"

#include <inttypes.h>

void gen_compat_enter(gen_checker_t *checker, const char *owner, const char *part) {
    checker->place = part ? gen_printf(checker->run, "%s.%s", owner, part) : owner;
}

void gen_compat_report(gen_checker_t *checker, gen_rule_t rule, gen_pos_t pos, const char *format, ...) {
    gen_run_t *run = checker->run;
    const char *name = gen_printf(run, "%s:%s", gen_rule_name(rule), checker->place);
    bool *used = gen_map_get(&checker->acknowledged, name);
    if (used) {
        *used = true;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = gen_vprintf(run, format, arguments);
    va_end(arguments);
    gen_report(run, rule, pos, "%s (if planned: --acknowledge %s)", message, name);
}

static bool is_new_pair(gen_checker_t *checker, const char *now, const char *before, int aspect) {
    const char *pair = gen_printf(checker->run, "%s %s %d", now, before, aspect);
    return !gen_map_add(checker->run, &checker->compared, pair, checker);
}

static void enqueue(gen_checker_t *checker, const gen_record_t *now, const gen_record_t *before) {
    if (is_new_pair(checker, now->name, before->name, -1))
        GEN_PUSH(checker->run, gen_record_pair_t, checker->queue, checker->queued,
                 (gen_record_pair_t){now, before});
}

void gen_compare_enums(gen_checker_t *checker, const gen_enum_t *now, const gen_enum_t *before,
                       bool by_number) {
    gen_run_t *run = checker->run;
    if (!is_new_pair(checker, now->name, before->name, by_number)) return;
    const char *outer = checker->place;
    gen_compat_enter(checker, now->name, NULL);
    if (before->lenient && !now->lenient && is_new_pair(checker, now->name, before->name, -2))
        gen_compat_report(checker, GEN_LENIENT_DROPPED, now->pos,
                          "%s is no longer lenient, so an item that holds a name it lacks could not be read; "
                          "keep lenient: true",
                          now->name);
    gen_map_t numbers = {0};
    for (size_t i = 0; i < now->member_count; i++)
        gen_map_add(run, &numbers, gen_printf(run, "%" PRId64, now->members[i].number), &now->members[i]);
    for (size_t i = 0; i < before->member_count; i++) {
        const gen_member_t *old = &before->members[i];
        const gen_member_t *member = gen_map_get(now->by_name, old->name);
        bool renamed = by_number && gen_map_get(&numbers, gen_printf(run, "%" PRId64, old->number));
        gen_compat_enter(checker, now->name, old->name);
        if (member && by_number && member->number != old->number)
            GEN_CHANGED(checker, member->pos,
                        "%s is stored as %" PRId64 " and was %" PRId64 "; declare the old number",
                        member->name, member->number, old->number);
        if (!member && !renamed)
            GEN_CHANGED(checker, now->pos, "%s has lost the member %s, which stored items can hold; keep it",
                        now->name, old->name);
    }
    checker->place = outer;
}

bool gen_holds_every_number_of(const gen_type_t *now, const gen_type_t *before) {
    if (now->kind == before->kind) return now->bits >= before->bits;
    if (now->kind == DYNA_TYPE_INT && before->kind == DYNA_TYPE_UINT) return now->bits > before->bits;
    return now->kind == DYNA_TYPE_DECIMAL && gen_is_integer(before);
}

/* The built-in forms of a timestamp that a declared spelling can equal count as that spelling. */
static bool same_spelling(const gen_type_t *now, const gen_type_t *before) {
    dyna_spelling_t spellings[2];
    for (size_t i = 0; i < 2; i++) {
        const gen_type_t *type = i ? before : now;
        if (type->form && type->form != DYNA_FORM_SPELLED && type->form != DYNA_FORM_SDK_TIMESTAMP)
            return now->form == before->form;
        dyna_spelling_t own = {'T', type->form ? 3 : DYNA_TICK_DIGITS, 0, DYNA_ZONE_Z};
        spellings[i] = type->form == DYNA_FORM_SPELLED ? type->spelling : own;
    }
    return dyna_spelling_equal(spellings[0], spellings[1]);
}

/* Whether `now` reads all that `before` stored, and writes it the same way. */
static bool same_form(gen_checker_t *checker, const gen_type_t *now, const gen_type_t *before) {
    if (now->converter || before->converter)
        return now->converter && before->converter && gen_same(now->stored_as, before->stored_as) &&
               gen_same(now->converter->c_name, before->converter->c_name);
    if (!gen_same(now->stored_as, before->stored_as) || now->dimensions != before->dimensions) return false;
    if (now->element && before->element)
        return (now->element->optional || !before->element->optional) &&
               same_form(checker, now->element, before->element);
    if (!same_spelling(now, before)) return false;
    if (now->bits || before->bits) return gen_holds_every_number_of(now, before);
    if (now->kind != before->kind) return false;
    if (now->record) enqueue(checker, now->record, before->record);
    if (now->enumeration)
        gen_compare_enums(checker, now->enumeration, before->enumeration, gen_same(now->stored_as, "N"));
    return true;
}

static bool is_required(const gen_field_t *field) { return field->flags & DYNA_FIELD_REQUIRED; }

static bool has_new_optional_element(const gen_type_t *now, const gen_type_t *before) {
    if (!now->element || !before->element || now->converter) return false;
    return (now->element->optional && !before->element->optional) ||
           has_new_optional_element(now->element, before->element);
}

/* What a missing attribute means, to new readers and to old ones. The stored form of both is the same. */
static void compare_absence(gen_checker_t *checker, const gen_field_t *now, const gen_field_t *before) {
    bool left_out =
        now->type->optional || now->flags & DYNA_FIELD_OMIT_EMPTY || (now->type->form == DYNA_FORM_SET);
    if ((left_out && is_required(before)) || has_new_optional_element(now->type, before->type))
        gen_compat_report(
            checker, GEN_BECAME_OPTIONAL, now->pos,
            "old readers need a value in %s, and fail on an item that new writers store without one; keep it "
            "required, or store no absent value until they are gone",
            now->name);
    if (!is_required(before) && !is_required(now) && !gen_same(now->initial, before->initial))
        gen_compat_report(checker, GEN_DEFAULT_CHANGED, now->pos,
                          "items without %s read as %s and would now read as %s; keep the default, or store "
                          "the old one in them first",
                          now->name, before->initial ? before->initial : "absent",
                          now->initial ? now->initial : "absent");
}

static void compare_fields(gen_checker_t *checker, const gen_field_t *now, const gen_field_t *before) {
    if (!same_form(checker, now->type, before->type))
        GEN_CHANGED(
            checker, now->pos,
            "%s changes from %s (%s) to %s (%s), in its type or converter; keep the old form, or store the "
            "new one under another attribute",
            now->name, before->type->name, before->type->stored_as, now->type->name, now->type->stored_as);
    else if (is_required(now) && !is_required(before) && !(before->flags & DYNA_FIELD_TABLE_INPUT))
        GEN_CHANGED(checker, now->pos, "%s is now required, but stored items can lack it; add ? or a default",
                    now->name);
    else
        compare_absence(checker, now, before);
    if (before->type->empty_string_is_missing && !now->type->empty_string_is_missing)
        GEN_CHANGED(checker, now->pos, "stored items can hold \"\" in %s; keep empty_string_as_missing",
                    now->name);
    if (now->version != before->version)
        GEN_CHANGED(checker, now->pos,
                    "%s %s the version, so old and new writers would not see each other's "
                    "changes; keep the version as it was",
                    now->name, now->version ? "becomes" : "is no longer");
    if (now->ttl && !before->ttl)
        GEN_CHANGED(checker, now->pos,
                    "%s becomes the time to live, so stored items would expire by it; use a new attribute",
                    now->name);
    else if (now->ttl && !gen_same(now->attribute, before->attribute))
        GEN_CHANGED(
            checker, now->pos,
            "the table expires items by %s, so those with %s would stay for ever; write attribute: %s",
            before->attribute, now->attribute, before->attribute);
    else if (!gen_same(now->attribute, before->attribute))
        gen_compat_report(
            checker, GEN_RENAMED_ATTRIBUTE, now->pos,
            "old programs do not see %s, and what they write to %s beside it is lost; stop them first, "
            "or write attribute: %s to leave the stored name",
            now->attribute, before->attribute, before->attribute);
}

gen_old_fields_t gen_index_fields(gen_run_t *run, const gen_record_t *record) {
    gen_old_fields_t fields = {0};
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        gen_map_add(run, &fields.by_name, field->name, field);
        if (field->stored) gen_map_add(run, &fields.by_attribute, field->attribute, field);
    }
    return fields;
}

const gen_field_t *gen_predecessor(const gen_old_fields_t *old, const gen_field_t *field) {
    const gen_field_t *found = field->stored ? gen_map_get(&old->by_attribute, field->attribute) : NULL;
    for (size_t i = 0; !found && i < field->former_name_count; i++)
        found = gen_map_get(&old->by_attribute, field->former_names[i]);
    if (found) return found;
    found = gen_map_get(&old->by_name, field->name);
    return found && !(found->flags & DYNA_FIELD_IGNORED) && (!found->stored || !field->stored) ? found : NULL;
}

static void check_new_field(gen_checker_t *checker, const gen_field_t *field, const gen_old_fields_t *old) {
    const gen_field_t *same_name = gen_map_get(&old->by_name, field->name);
    if (!field->stored || field->compute) return;
    if (same_name && same_name->stored)
        GEN_CHANGED(checker, field->pos, "%s was stored as %s and is now %s; add former_names: [%s]",
                    field->name, same_name->attribute, field->attribute, same_name->attribute);
    else if (is_required(field) && !(field->flags & DYNA_FIELD_TABLE_INPUT))
        GEN_CHANGED(checker, field->pos,
                    "%s is new and required, so stored items could not be read; add ? or a default, or "
                    "former_names if it was renamed",
                    field->name);
    else if (field->version)
        GEN_CHANGED(
            checker, field->pos,
            "the version %s is new, so old writers would not advance it; stop them before this schema runs",
            field->name);
}

static void compare_records(gen_checker_t *checker, const gen_record_t *now, const gen_record_t *before) {
    gen_run_t *run = checker->run;
    gen_old_fields_t old = gen_index_fields(run, before);
    gen_map_t known = {0}; /* attributes that are still read, and fields that were reported */
    for (size_t i = 0; i < now->field_count; i++) {
        const gen_field_t *field = &now->fields[i];
        const gen_field_t *was = gen_predecessor(&old, field);
        gen_compat_enter(checker, now->name, field->name);
        const gen_field_t *same_name = gen_map_get(&old.by_name, field->name);
        if (field->stored) gen_map_add(run, &known, field->attribute, field);
        for (size_t k = 0; k < field->former_name_count; k++)
            gen_map_add(run, &known, field->former_names[k], field);
        if (!was && field->stored && same_name) gen_map_add(run, &known, same_name->attribute, field);
        if (!was) check_new_field(checker, field, &old);
        if (was && field->stored && was->stored) compare_fields(checker, field, was);
    }
    for (size_t i = 0; i < before->field_count; i++) {
        const gen_field_t *field = &before->fields[i];
        gen_compat_enter(checker, now->name, field->name);
        if (field->stored && !gen_map_get(&known, field->attribute))
            GEN_CHANGED(
                checker, now->pos,
                "%s no longer reads the attribute %s; keep its field, or name it in the former_names of "
                "another",
                now->name, field->attribute);
        for (size_t k = 0; k < field->former_name_count; k++)
            if (!gen_map_get(&known, field->former_names[k]))
                GEN_CHANGED(checker, now->pos,
                            "%s no longer reads the former name %s, which stored items can hold; keep it",
                            now->name, field->former_names[k]);
    }
}

static void compare_entities(gen_checker_t *checker, const gen_entity_t *now, const gen_entity_t *before) {
    const gen_record_t *record = now->record;
    gen_compat_enter(checker, record->name, NULL);
    if (now->table && before->table && !gen_same(now->table, before->table))
        GEN_CHANGED(checker, record->pos, "%s moves from the table %s to %s without its items; keep the name",
                    record->name, before->table, now->table);
    if (!gen_same(now->discriminator, before->discriminator) ||
        !gen_same(now->discriminator_attribute, before->discriminator_attribute))
        GEN_CHANGED(checker, record->pos,
                    "the discriminator of %s or its attribute changes, so queries would miss items; keep %s",
                    record->name, before->discriminator ? before->discriminator : "discriminator: false");
    if (now->version && before->version && before->version_may_be_missing && !now->version_may_be_missing)
        GEN_CHANGED(checker, now->version->pos,
                    "stored items can lack a version; keep version: allow_missing");
    gen_compare_keys(checker, now, before);
    enqueue(checker, record, before->record);
}

static const char *identity(gen_run_t *run, const gen_entity_t *entity) {
    return gen_printf(run, "%s %s", entity->table ? entity->table : "",
                      entity->discriminator ? entity->discriminator : "");
}

void gen_check_against(gen_run_t *run, const gen_schema_t *schema, const gen_schema_t *previous,
                       const char *const *acknowledged, size_t count) {
    gen_checker_t checker = {.run = run};
    bool *used = GEN_NEW(run, bool, count);
    for (size_t i = 0; i < count; i++)
        used[i] = gen_map_add(run, &checker.acknowledged, acknowledged[i], &used[i]) != NULL;
    gen_map_t by_name = {0};
    gen_map_t by_identity = {0};
    for (size_t i = 0; i < schema->entity_count; i++) {
        const gen_entity_t *entity = &schema->entities[i];
        gen_map_add(run, &by_name, entity->record->name, entity);
        gen_map_add(run, &by_identity, identity(run, entity), entity);
    }
    for (size_t i = 0; i < previous->entity_count; i++) {
        const gen_entity_t *before = &previous->entities[i];
        const gen_entity_t *now = gen_map_get(&by_name, before->record->name);
        if (!now) now = gen_map_get(&by_identity, identity(run, before));
        gen_compat_enter(&checker, before->record->name, NULL);
        if (now)
            compare_entities(&checker, now, before);
        else
            GEN_CHANGED(&checker, (gen_pos_t){1, 1},
                        "nothing reads the items of %s any more; keep the entity", before->record->name);
    }
    for (size_t i = 0; i < checker.queued; i++)
        compare_records(&checker, checker.queue[i].now, checker.queue[i].before);
    for (size_t i = 0; i < count; i++)
        if (!used[i])
            gen_report(run, GEN_UNUSED_ACKNOWLEDGEMENT, (gen_pos_t){1, 1},
                       "no change matches --acknowledge %s; remove it, so that it hides no later one",
                       acknowledged[i]);
}
