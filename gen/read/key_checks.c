/* Checks the keys of one entity against each other and against its fields. */
#include "reader.h"

/* How the keys use one field. */
typedef struct {
    bool held;                     /* some key holds its whole value, in every item that has it */
    const gen_input_t *raw;        /* its first raw placeholder */
    const gen_key_t *strict;       /* the first template that refuses some of its values */
    const gen_input_t *strict_use; /* and the placeholder there */
} usage_t;

static bool same_content(const gen_key_t *a, const gen_key_t *b) {
    return gen_same(a->text, b->text) && (a->text || a->inputs[0].field == b->inputs[0].field);
}

static void check_attribute(gen_run_t *run, const gen_key_t *key, gen_map_t *attributes) {
    const gen_entity_t *entity = key->index->entity;
    const gen_key_t *first = gen_map_add(run, attributes, key->attribute, key);
    const gen_field_t *field = gen_map_get(&gen_draft_of(entity->record)->attributes, key->attribute);
    if (first && !same_content(first, key))
        gen_report(run, GEN_DUPLICATE_ATTRIBUTE, key->pos,
                   "the key on line %u writes other text to the attribute %s; give one of them another "
                   "attribute:",
                   first->pos.line, key->attribute);
    else if (field && key->text)
        gen_report(
            run, GEN_DUPLICATE_ATTRIBUTE, key->pos,
            "the attribute %s already belongs to the field %s; give one of them another attribute:, or "
            "make the field key_only",
            key->attribute, field->name);
    else if (key->text && gen_same(key->attribute, entity->discriminator_attribute) &&
             (key->compiled->count || !dyna_str_equal(key->compiled->prefix, dyna_s(entity->discriminator))))
        gen_report(
            run, GEN_DUPLICATE_ATTRIBUTE, key->pos,
            "the attribute %s holds the discriminator; make this key \"%s\", or give it another attribute:",
            key->attribute, entity->discriminator);
}

static bool can_be_absent(const gen_field_t *field) {
    return field->type->optional || field->flags & DYNA_FIELD_OMIT_EMPTY || !field->type->kind;
}

static bool is_sound(const gen_key_t *key) { return !key->text || key->compiled->valid; }

/* How many inputs can keep an item out of the index; `last` is one of them. */
static size_t count_absences(const gen_index_t *index, const gen_field_t **last) {
    size_t count = 0;
    for (size_t i = 0; gen_key_at(index, i); i++) {
        const gen_key_t *key = gen_key_at(index, i);
        for (size_t k = 0; k < key->input_count; k++) {
            const gen_field_t *field = key->inputs[k].field;
            if (!can_be_absent(field) || field == *last) continue;
            *last = field;
            count++;
        }
    }
    return count;
}

static void note_usage(const gen_key_t *key, usage_t *usages) {
    const gen_field_t *absent = NULL;
    size_t absences = count_absences(key->index, &absent);
    for (size_t i = 0; i < key->input_count; i++) {
        const gen_input_t *input = &key->inputs[i];
        usage_t *usage = &usages[input->field->position];
        if (!key->text || !is_sound(key)) {
            usage->held = true;
            continue;
        }
        const dyna_placeholder_t *placeholder = &key->compiled->placeholders[i];
        usage->held |= placeholder->lossless && !key->index->when_count &&
                       (!absences || (absences == 1 && absent == input->field));
        if (placeholder->part.format == DYNA_KEY_RAW) {
            if (!usage->raw) usage->raw = input;
        } else if (*key->compiled->delimiters && input->field->type->kind == DYNA_TYPE_STRING &&
                   !usage->strict) {
            usage->strict = key;
            usage->strict_use = input;
        }
    }
}

/* The digits after the second that a timestamp's attribute holds. */
static unsigned stored_digits(const gen_type_t *type) {
    if (type->form == DYNA_FORM_EPOCH_SECONDS) return 0;
    if (type->form == DYNA_FORM_EPOCH_MILLIS || type->form == DYNA_FORM_SDK_TIMESTAMP) return 3;
    return type->form == DYNA_FORM_SPELLED ? type->spelling.digits : DYNA_TICK_DIGITS;
}

static unsigned key_digits(const dyna_key_part_t *part) {
    enum { WIDTH_WITHOUT_DIGITS = 21 }; /* of 2026-10-31T12:00:00.Z */
    if (part->format == DYNA_KEY_EPOCH) return part->fraction;
    if (part->format == DYNA_KEY_SPELLED) return part->spelling.digits;
    return part->format == DYNA_KEY_TIME && part->width > WIDTH_WITHOUT_DIGITS
               ? (unsigned)(part->width - WIDTH_WITHOUT_DIGITS)
               : 0U;
}

/* A read prefers the attribute, so the value that it gives must lead back to the same item. */
static void check_precision(gen_run_t *run, const gen_key_t *key) {
    for (size_t i = 0; key->text && is_sound(key) && i < key->input_count; i++) {
        const gen_field_t *field = key->inputs[i].field;
        unsigned stored = stored_digits(field->type);
        if (field->stored && !field->compute && stored < DYNA_TICK_DIGITS &&
            key_digits(&key->compiled->placeholders[i].part) > stored)
            gen_report(
                run, GEN_KEY_FINER_THAN_ATTRIBUTE, key->inputs[i].pos,
                "the converter of %s cuts what this key holds, so a key built from what was read misses the "
                "item; write {%s:%s}, or give the field key_only or converter: builtin",
                field->name, field->name,
                stored < 3   ? "s"
                : stored < 6 ? "ms"
                             : "us");
    }
}

static void check_index(gen_run_t *run, const gen_index_t *index) {
    bool sound = index->partition_count;
    for (size_t i = 0; gen_key_at(index, i); i++) {
        const gen_key_t *key = gen_key_at(index, i);
        sound &= is_sound(key);
        for (size_t k = 0; k < i; k++)
            if (gen_same(gen_key_at(index, k)->attribute, key->attribute))
                gen_report(run, GEN_BAD_INDEX, key->pos,
                           "the attribute %s is in these keys twice; give this one another attribute:",
                           key->attribute);
    }
    const gen_index_t *table = &index->entity->keys;
    if (index->local && index->sort_count && table->sort_count &&
        gen_same(index->sort[0]->attribute, table->sort[0]->attribute))
        gen_report(run, GEN_BAD_INDEX, index->sort[0]->pos,
                   "a local index cannot sort by the table's own sort key; give it another attribute:");
    const gen_field_t *absent = NULL;
    if (index->sparse && sound && !count_absences(index, &absent))
        gen_report(run, GEN_NEEDLESS_SPARSE, index->pos,
                   "every input of %s is always present, so it holds every item; remove sparse, or make an "
                   "input optional",
                   index->name);
}

static void check_usage(gen_run_t *run, const gen_field_t *field, const usage_t *usages) {
    const usage_t *usage = &usages[field->position];
    if (field->flags & DYNA_FIELD_KEY_ONLY && !usage->held)
        gen_report(run, GEN_BAD_KEY_ONLY, gen_option(field, "key_only")->pos,
                   "no key that every item has holds the whole of %s, so a read could not restore it; remove "
                   "key_only, or put it in a key without cutting it",
                   field->name);
    if (!usage->strict) return;
    if (usage->raw)
        gen_report(run, GEN_RAW_AND_STRICT, usage->strict_use->pos,
                   "%s is raw on line %u, but a write is refused here if it holds one of \"%s\"; make it raw "
                   "in both or neither",
                   field->name, usage->raw->pos.line, usage->strict->compiled->delimiters);
    for (size_t i = 0; i < field->source_count; i++)
        if (usages[field->sources[i]->position].raw)
            gen_report(
                run, GEN_RAW_THROUGH_COMPUTED, usage->strict_use->pos,
                "%s is computed from %s, which is raw and can hold delimiters; see that %s removes them",
                field->name, field->sources[i]->name, field->compute);
}

void gen_check_entity_keys(gen_run_t *run, const gen_entity_t *entity) {
    const gen_record_t *record = entity->record;
    usage_t *usages = GEN_NEW(run, usage_t, record->field_count);
    gen_map_t attributes = {0};
    for (size_t i = 0; gen_index_at(entity, i); i++) {
        const gen_index_t *index = gen_index_at(entity, i);
        check_index(run, index);
        for (size_t k = 0; gen_key_at(index, k); k++) {
            if (gen_key_at(index, k)->index != index) continue;
            check_attribute(run, gen_key_at(index, k), &attributes);
            note_usage(gen_key_at(index, k), usages);
            if (!index->name) check_precision(run, gen_key_at(index, k));
        }
    }
    for (size_t i = 0; i < record->field_count; i++) check_usage(run, &record->fields[i], usages);
}
