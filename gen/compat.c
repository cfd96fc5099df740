/* Compares two versions of a schema by what they store: names in C and in the schema are free to change. */
#include "compat.h"

#include "read/read.h"

#include <inttypes.h>

typedef struct {
    const gen_record_t *now, *before;
} record_pair_t;

typedef struct {
    gen_run_t *run;
    gen_map_t compared;   /* pairs of records and of enums, by their names */
    record_pair_t *queue; /* so that a long chain of documents takes no stack */
    size_t queued;
} checker_t;

#define CHANGED(checker, ...) gen_report((checker)->run, GEN_STORED_FORM_CHANGED, __VA_ARGS__)

static bool is_new_pair(checker_t *checker, const char *now, const char *before, int aspect) {
    const char *pair = gen_printf(checker->run, "%s %s %d", now, before, aspect);
    return !gen_map_add(checker->run, &checker->compared, pair, checker);
}

static void enqueue(checker_t *checker, const gen_record_t *now, const gen_record_t *before) {
    if (is_new_pair(checker, now->name, before->name, -1))
        GEN_PUSH(checker->run, record_pair_t, checker->queue, checker->queued, (record_pair_t){now, before});
}

static void compare_enums(checker_t *checker, const gen_enum_t *now, const gen_enum_t *before,
                          bool by_number) {
    gen_run_t *run = checker->run;
    if (!is_new_pair(checker, now->name, before->name, by_number)) return;
    gen_map_t numbers = {0};
    for (size_t i = 0; i < now->member_count; i++)
        gen_map_add(run, &numbers, gen_printf(run, "%" PRId64, now->members[i].number), &now->members[i]);
    for (size_t i = 0; i < before->member_count; i++) {
        const gen_member_t *old = &before->members[i];
        const gen_member_t *member = gen_map_get(now->by_name, old->name);
        bool renamed = by_number && gen_map_get(&numbers, gen_printf(run, "%" PRId64, old->number));
        if (member && by_number && member->number != old->number)
            CHANGED(checker, member->pos,
                    "%s is stored as %" PRId64 " and was %" PRId64 "; declare the old number", member->name,
                    member->number, old->number);
        if (!member && !renamed)
            CHANGED(checker, now->pos, "%s has lost the member %s, which stored items can hold; keep it",
                    now->name, old->name);
    }
}

static bool holds_every_number_of(const gen_type_t *now, const gen_type_t *before) {
    if (now->kind == before->kind) return now->bits >= before->bits;
    if (now->kind == DYNA_TYPE_INT && before->kind == DYNA_TYPE_UINT) return now->bits > before->bits;
    return now->kind == DYNA_TYPE_DECIMAL && gen_is_integer(before);
}

/* Whether `now` reads all that `before` stored, and writes it the same way. */
static bool same_form(checker_t *checker, const gen_type_t *now, const gen_type_t *before) {
    if (now->converter || before->converter)
        return now->converter && before->converter && gen_same(now->stored_as, before->stored_as) &&
               gen_same(now->converter->c_name, before->converter->c_name);
    if (!gen_same(now->stored_as, before->stored_as)) return false;
    if (now->element && before->element)
        return (now->element->optional || !before->element->optional) &&
               same_form(checker, now->element, before->element);
    if (now->form != before->form) return false;
    if (now->bits || before->bits) return holds_every_number_of(now, before);
    if (now->kind != before->kind) return false;
    if (now->record) enqueue(checker, now->record, before->record);
    if (now->enumeration)
        compare_enums(checker, now->enumeration, before->enumeration, gen_same(now->stored_as, "N"));
    return true;
}

static bool is_required(const gen_field_t *field) { return field->flags & DYNA_FIELD_REQUIRED; }

static void compare_fields(checker_t *checker, const gen_field_t *now, const gen_field_t *before) {
    if (!same_form(checker, now->type, before->type))
        CHANGED(
            checker, now->pos,
            "%s changes from %s (%s) to %s (%s), in its type or converter; keep the old form, or store the "
            "new one under another attribute",
            now->name, before->type->name, before->type->stored_as, now->type->name, now->type->stored_as);
    else if (is_required(now) && !is_required(before) && !(before->flags & DYNA_FIELD_TABLE_INPUT))
        CHANGED(checker, now->pos, "%s is now required, but stored items can lack it; add ? or a default",
                now->name);
    if (before->type->empty_string_is_missing && !now->type->empty_string_is_missing)
        CHANGED(checker, now->pos, "stored items can hold \"\" in %s; keep empty_string_as_missing",
                now->name);
    if (now->version != before->version)
        CHANGED(checker, now->pos,
                "%s %s the version, so old and new writers would not see each other's "
                "changes; keep the version as it was",
                now->name, now->version ? "becomes" : "is no longer");
    if (now->ttl && !before->ttl)
        CHANGED(checker, now->pos,
                "%s becomes the time to live, so stored items would expire by it; use a new attribute",
                now->name);
    else if (now->ttl && !gen_same(now->attribute, before->attribute))
        CHANGED(checker, now->pos,
                "the table expires items by %s, so those with %s would stay for ever; write attribute: %s",
                before->attribute, now->attribute, before->attribute);
    else if (!gen_same(now->attribute, before->attribute))
        gen_report(
            checker->run, GEN_RENAMED_ATTRIBUTE, now->pos,
            "old programs do not see %s, and what they write to %s beside it is lost; stop them first, "
            "or write attribute: %s to leave the stored name",
            now->attribute, before->attribute, before->attribute);
}

/* The fields of a record as it was. */
typedef struct {
    gen_map_t by_attribute, by_name;
} old_fields_t;

static old_fields_t index_fields(gen_run_t *run, const gen_record_t *record) {
    old_fields_t fields = {0};
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        gen_map_add(run, &fields.by_name, field->name, field);
        if (field->stored) gen_map_add(run, &fields.by_attribute, field->attribute, field);
    }
    return fields;
}

/* The old field whose attribute `field` reads; for one without an attribute, that of its name. */
static const gen_field_t *predecessor(const old_fields_t *old, const gen_field_t *field) {
    const gen_field_t *found = field->stored ? gen_map_get(&old->by_attribute, field->attribute) : NULL;
    for (size_t i = 0; !found && i < field->former_name_count; i++)
        found = gen_map_get(&old->by_attribute, field->former_names[i]);
    if (found) return found;
    found = gen_map_get(&old->by_name, field->name);
    return found && !(found->flags & DYNA_FIELD_IGNORED) && (!found->stored || !field->stored) ? found : NULL;
}

static void check_new_field(checker_t *checker, const gen_field_t *field, const old_fields_t *old) {
    const gen_field_t *same_name = gen_map_get(&old->by_name, field->name);
    if (!field->stored || field->compute) return;
    if (same_name && same_name->stored)
        CHANGED(checker, field->pos, "%s was stored as %s and is now %s; add former_names: [%s]", field->name,
                same_name->attribute, field->attribute, same_name->attribute);
    else if (is_required(field) && !(field->flags & DYNA_FIELD_TABLE_INPUT))
        CHANGED(checker, field->pos,
                "%s is new and required, so stored items could not be read; add ? or a default, or "
                "former_names if it was renamed",
                field->name);
    else if (field->version)
        CHANGED(
            checker, field->pos,
            "the version %s is new, so old writers would not advance it; stop them before this schema runs",
            field->name);
}

static void compare_records(checker_t *checker, const gen_record_t *now, const gen_record_t *before) {
    gen_run_t *run = checker->run;
    old_fields_t old = index_fields(run, before);
    gen_map_t known = {0}; /* attributes that are still read, and fields that were reported */
    for (size_t i = 0; i < now->field_count; i++) {
        const gen_field_t *field = &now->fields[i];
        const gen_field_t *was = predecessor(&old, field);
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
        if (field->stored && !gen_map_get(&known, field->attribute))
            CHANGED(checker, now->pos,
                    "%s no longer reads the attribute %s; keep its field, or name it in the former_names of "
                    "another",
                    now->name, field->attribute);
        for (size_t k = 0; k < field->former_name_count; k++)
            if (!gen_map_get(&known, field->former_names[k]))
                CHANGED(checker, now->pos,
                        "%s no longer reads the former name %s, which stored items can hold; keep it",
                        now->name, field->former_names[k]);
    }
}

static bool same_part(checker_t *checker, const dyna_placeholder_t *now, const dyna_placeholder_t *before) {
    const gen_type_t *type = ((const gen_field_t *)now->input.field)->type;
    const gen_type_t *old = ((const gen_field_t *)before->input.field)->type;
    const dyna_key_part_t *a = &now->part;
    const dyna_key_part_t *b = &before->part;
    /* Raw gives the same bytes for every value that the strict form took. */
    bool format = a->format == b->format || (a->format == DYNA_KEY_RAW && b->format == DYNA_KEY_TEXT);
    if (!format || a->width != b->width || a->fraction != b->fraction ||
        !dyna_str_equal(a->literal, b->literal))
        return false;
    if (type->enumeration && old->enumeration) {
        compare_enums(checker, type->enumeration, old->enumeration, a->format == DYNA_KEY_DIGITS);
        return true;
    }
    return holds_every_number_of(type, old) && gen_same(type->key_converter, old->key_converter);
}

static bool same_key(checker_t *checker, const gen_key_t *now, const gen_key_t *before,
                     const old_fields_t *old) {
    if (!now->text != !before->text || now->input_count != before->input_count) return false;
    if (!now->text) return true; /* compared as a field */
    if (!dyna_str_equal(now->compiled->prefix, before->compiled->prefix)) return false;
    for (size_t i = 0; i < now->input_count; i++) {
        const gen_field_t *field = now->inputs[i].field;
        const gen_field_t *was = predecessor(old, field);
        bool renamed_key_only = !was && !field->stored && !before->inputs[i].field->stored;
        if (was != before->inputs[i].field && !renamed_key_only) return false;
        if (!same_part(checker, &now->compiled->placeholders[i], &before->compiled->placeholders[i]))
            return false;
    }
    return true;
}

static const char *spelling(const gen_key_t *key) { return key->text ? key->text : "a plain key"; }

static bool same_projection(const gen_index_t *now, const gen_index_t *before) {
    size_t kept = 0;
    for (size_t i = 0; i < now->included_count; i++)
        for (size_t k = 0; k < before->included_count; k++)
            kept += gen_same(now->included[i], before->included[k]);
    return now->projection == before->projection && kept == now->included_count &&
           kept == before->included_count;
}

static void compare_indexes(checker_t *checker, const gen_index_t *now, const gen_index_t *before,
                            const old_fields_t *old) {
    const char *keys = gen_describe_keys(checker->run, now);
    const char *old_keys = gen_describe_keys(checker->run, before);
    if (!gen_same(keys, old_keys) || now->local != before->local) {
        CHANGED(checker, now->pos,
                "the keys were %s%s and are now %s%s; keep them, as DynamoDB cannot change them",
                before->local ? "local " : "", old_keys, now->local ? "local " : "", keys);
        return;
    }
    if (!same_projection(now, before))
        CHANGED(checker, now->pos, "the projection of %s changes; keep it, as DynamoDB cannot change it",
                now->name);
    for (size_t i = now->local; gen_key_at(now, i); i++) {
        const gen_key_t *key = gen_key_at(now, i);
        if (!same_key(checker, key, gen_key_at(before, i), old))
            CHANGED(checker, key->pos,
                    "the key %s was %s and now has other text or inputs, so stored items would not be found; "
                    "keep it",
                    key->attribute, spelling(gen_key_at(before, i)));
    }
}

/* An input that an old writer can change without knowing of the key. */
static const gen_field_t *changed_by_old_writers(const gen_field_t *input, const old_fields_t *old) {
    const gen_field_t *was = input->compute ? NULL : predecessor(old, input);
    if (was) return was->flags & DYNA_FIELD_TABLE_INPUT ? NULL : input;
    for (size_t i = 0; i < input->source_count; i++)
        if (changed_by_old_writers(input->sources[i], old)) return input->sources[i];
    return NULL;
}

static void check_new_index(checker_t *checker, const gen_index_t *index, const old_fields_t *old,
                            const gen_map_t *old_keys) {
    if (index->local) {
        CHANGED(checker, index->pos,
                "the local index %s is new, and a table cannot get one later; make it global", index->name);
        return;
    }
    const gen_key_t *unwritten = NULL; /* by old writers */
    const gen_field_t *changing = NULL;
    bool needs_new_field = false;
    for (size_t i = 0; gen_key_at(index, i); i++) {
        const gen_key_t *key = gen_key_at(index, i);
        const gen_key_t *was = gen_map_get(old_keys, key->attribute);
        bool maintained = key->text
                              ? was && same_key(checker, key, was, old)
                              : !key->inputs[0].field->compute && !key->inputs[0].field->former_name_count;
        maintained |= gen_same(key->attribute, index->entity->discriminator_attribute);
        if (!maintained) unwritten = key;
        for (size_t k = 0; k < key->input_count; k++) {
            const gen_field_t *field = key->inputs[k].field;
            needs_new_field |= !field->compute && !field->initial && !predecessor(old, field);
            if (!maintained && !changing) changing = changed_by_old_writers(field, old);
        }
    }
    if (changing)
        gen_report(checker->run, GEN_STALE_INDEX, index->pos,
                   "old writers change %s without rewriting the keys of the new index %s; key it on plain "
                   "attributes, or stop them and rewrite the items",
                   changing->name, index->name);
    else if (unwritten && !needs_new_field)
        gen_report(checker->run, GEN_STALE_INDEX, index->pos,
                   "stored items and old writers lack %s, so the new index %s misses their items; key it on "
                   "plain attributes, or stop them and rewrite the items",
                   unwritten->attribute, index->name);
}

static void compare_all_keys(checker_t *checker, const gen_entity_t *now, const gen_entity_t *before) {
    gen_run_t *run = checker->run;
    old_fields_t old = index_fields(run, before->record);
    gen_map_t old_indexes = {0};
    gen_map_t old_keys = {0};
    gen_map_t indexes = {0};
    for (size_t i = 0; gen_index_at(before, i); i++) {
        const gen_index_t *index = gen_index_at(before, i);
        gen_map_add(run, &old_indexes, index->name ? index->name : "", index);
        for (size_t k = 0; gen_key_at(index, k); k++)
            gen_map_add(run, &old_keys, gen_key_at(index, k)->attribute, gen_key_at(index, k));
    }
    for (size_t i = 0; gen_index_at(now, i); i++) {
        const gen_index_t *index = gen_index_at(now, i);
        const gen_index_t *was = gen_map_get(&old_indexes, index->name ? index->name : "");
        if (index->name) gen_map_add(run, &indexes, index->name, index);
        if (was)
            compare_indexes(checker, index, was, &old);
        else
            check_new_index(checker, index, &old, &old_keys);
    }
    for (size_t i = 0; i < before->index_count; i++)
        if (!gen_map_get(&indexes, before->indexes[i].name))
            gen_report(run, GEN_STALE_INDEX, now->record->pos,
                       "%s no longer writes the keys of %s, which old readers use; keep the index until they "
                       "are gone",
                       now->record->name, before->indexes[i].name);
}

static void compare_entities(checker_t *checker, const gen_entity_t *now, const gen_entity_t *before) {
    const gen_record_t *record = now->record;
    if (now->table && before->table && !gen_same(now->table, before->table))
        CHANGED(checker, record->pos, "%s moves from the table %s to %s without its items; keep the name",
                record->name, before->table, now->table);
    if (!gen_same(now->discriminator, before->discriminator) ||
        !gen_same(now->discriminator_attribute, before->discriminator_attribute))
        CHANGED(checker, record->pos,
                "the discriminator of %s or its attribute changes, so queries would miss items; keep %s",
                record->name, before->discriminator ? before->discriminator : "discriminator: false");
    if (now->version && before->version && before->version_may_be_missing && !now->version_may_be_missing)
        CHANGED(checker, now->version->pos, "stored items can lack a version; keep version: allow_missing");
    compare_all_keys(checker, now, before);
    enqueue(checker, record, before->record);
}

static const char *identity(gen_run_t *run, const gen_entity_t *entity) {
    return gen_printf(run, "%s %s", entity->table ? entity->table : "",
                      entity->discriminator ? entity->discriminator : "");
}

void gen_check_against(gen_run_t *run, const gen_schema_t *schema, const gen_schema_t *previous) {
    checker_t checker = {.run = run};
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
        if (now)
            compare_entities(&checker, now, before);
        else
            CHANGED(&checker, (gen_pos_t){1, 1}, "nothing reads the items of %s any more; keep the entity",
                    before->record->name);
    }
    for (size_t i = 0; i < checker.queued; i++)
        compare_records(&checker, checker.queue[i].now, checker.queue[i].before);
}
