/* Compares the keys and indexes of two versions of an entity. */
#include "compat_parts.h"
#include "read/read.h"

static bool same_part(gen_checker_t *checker, const dyna_placeholder_t *now,
                      const dyna_placeholder_t *before) {
    const gen_type_t *type = ((const gen_field_t *)now->input.field)->type;
    const gen_type_t *old = ((const gen_field_t *)before->input.field)->type;
    const dyna_key_part_t *a = &now->part;
    const dyna_key_part_t *b = &before->part;
    /* Raw gives the same bytes for every value that the strict form took. */
    bool format = a->format == b->format || (a->format == DYNA_KEY_RAW && b->format == DYNA_KEY_TEXT);
    if (!format || a->width != b->width || a->fraction != b->fraction ||
        !dyna_spelling_equal(a->spelling, b->spelling) || !dyna_str_equal(a->literal, b->literal))
        return false;
    if (type->enumeration && old->enumeration) {
        gen_compare_enums(checker, type->enumeration, old->enumeration, a->format == DYNA_KEY_DIGITS);
        return true;
    }
    return gen_holds_every_number_of(type, old) && gen_same(type->key_converter, old->key_converter);
}

static bool same_key(gen_checker_t *checker, const gen_key_t *now, const gen_key_t *before,
                     const gen_old_fields_t *old) {
    if (!now->text != !before->text || now->input_count != before->input_count) return false;
    if (!now->text) return true; /* compared as a field */
    if (!dyna_str_equal(now->compiled->prefix, before->compiled->prefix)) return false;
    for (size_t i = 0; i < now->input_count; i++) {
        const gen_field_t *field = now->inputs[i].field;
        const gen_field_t *was = gen_predecessor(old, field);
        bool renamed_key_only = !was && !field->stored && !before->inputs[i].field->stored;
        if (was != before->inputs[i].field && !renamed_key_only) return false;
        if (!same_part(checker, &now->compiled->placeholders[i], &before->compiled->placeholders[i]))
            return false;
    }
    return true;
}

static const char *spelling(const gen_key_t *key) { return key->text ? key->text : "a plain key"; }

bool gen_same_projection(const gen_index_t *now, const gen_index_t *before) {
    size_t kept = 0;
    for (size_t i = 0; i < now->included_count; i++)
        for (size_t k = 0; k < before->included_count; k++)
            kept += gen_same(now->included[i], before->included[k]);
    return now->projection == before->projection && kept == now->included_count &&
           kept == before->included_count;
}

static bool lists_the_same(gen_run_t *run, const gen_filter_t *now, const gen_filter_t *before) {
    gen_map_t values[2] = {0};
    for (size_t i = 0; i < before->value_count; i++) gen_map_add(run, &values[0], before->values[i], before);
    for (size_t i = 0; i < now->value_count; i++) {
        if (!gen_map_get(&values[0], now->values[i])) return false;
        gen_map_add(run, &values[1], now->values[i], now);
    }
    return values[0].count == values[1].count;
}

static bool same_when(gen_run_t *run, const gen_index_t *now, const gen_index_t *before,
                      const gen_old_fields_t *old) {
    gen_map_t old_filters = {0};
    for (size_t i = 0; i < before->when_count; i++)
        gen_map_add(run, &old_filters, before->when[i].field->name, &before->when[i]);
    for (size_t i = 0; i < now->when_count; i++) {
        const gen_field_t *was = gen_predecessor(old, now->when[i].field);
        const gen_filter_t *filter = was ? gen_map_get(&old_filters, was->name) : NULL;
        if (!filter || !lists_the_same(run, &now->when[i], filter)) return false;
    }
    return now->when_count == before->when_count;
}

static void compare_indexes(gen_checker_t *checker, const gen_index_t *now, const gen_index_t *before,
                            const gen_old_fields_t *old) {
    const char *keys = gen_describe_keys(checker->run, now);
    const char *old_keys = gen_describe_keys(checker->run, before);
    if (!gen_same(keys, old_keys) || now->local != before->local) {
        GEN_CHANGED(checker, now->pos,
                    "the keys were %s%s and are now %s%s; keep them, as DynamoDB cannot change them",
                    before->local ? "local " : "", old_keys, now->local ? "local " : "", keys);
        return;
    }
    if (!same_when(checker->run, now, before, old))
        gen_compat_report(checker, GEN_STALE_INDEX, now->pos,
                          "the when of %s changes, so stored items and old writers would put the wrong items "
                          "in it; keep it, or stop them and rewrite the items",
                          now->name);
    if (!gen_same_projection(now, before))
        GEN_CHANGED(checker, now->pos, "the projection of %s changes; keep it, as DynamoDB cannot change it",
                    now->name);
    for (size_t i = now->local; gen_key_at(now, i); i++) {
        const gen_key_t *key = gen_key_at(now, i);
        if (!same_key(checker, key, gen_key_at(before, i), old))
            GEN_CHANGED(
                checker, key->pos,
                "the key %s was %s and now has other text or inputs, so stored items would not be found; "
                "keep it",
                key->attribute, spelling(gen_key_at(before, i)));
    }
}

/* An input that an old writer can change without knowing of the key. */
static const gen_field_t *changed_by_old_writers(const gen_field_t *input, const gen_old_fields_t *old) {
    const gen_field_t *was = input->compute ? NULL : gen_predecessor(old, input);
    if (was) return was->flags & DYNA_FIELD_TABLE_INPUT ? NULL : input;
    for (size_t i = 0; i < input->source_count; i++)
        if (changed_by_old_writers(input->sources[i], old)) return input->sources[i];
    return NULL;
}

static void check_new_index(gen_checker_t *checker, const gen_index_t *index, const gen_old_fields_t *old,
                            const gen_map_t *old_keys) {
    if (index->local) {
        GEN_CHANGED(checker, index->pos,
                    "the local index %s is new, and a table cannot get one later; make it global",
                    index->name);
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
            needs_new_field |= !field->compute && !field->initial && !gen_predecessor(old, field);
            if (!maintained && !changing) changing = changed_by_old_writers(field, old);
        }
    }
    for (size_t i = 0; i < index->when_count; i++) {
        const gen_field_t *field = index->when[i].field;
        needs_new_field |= !field->initial && !gen_predecessor(old, field);
        if (!changing) changing = changed_by_old_writers(field, old);
    }
    if (changing)
        gen_compat_report(
            checker, GEN_STALE_INDEX, index->pos,
            "old writers change %s without rewriting the keys of the new index %s; key it on plain "
            "attributes, or stop them and rewrite the items",
            changing->name, index->name);
    else if (unwritten && !needs_new_field)
        gen_compat_report(
            checker, GEN_STALE_INDEX, index->pos,
            "stored items and old writers lack %s, so the new index %s misses their items; key it on "
            "plain attributes, or stop them and rewrite the items",
            unwritten->attribute, index->name);
}

void gen_compare_keys(gen_checker_t *checker, const gen_entity_t *now, const gen_entity_t *before) {
    gen_run_t *run = checker->run;
    gen_compare_vector_indexes(checker, now, before);
    gen_old_fields_t old = gen_index_fields(run, before->record);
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
        gen_compat_enter(checker, now->record->name, index->name);
        if (index->name) gen_map_add(run, &indexes, index->name, index);
        if (was)
            compare_indexes(checker, index, was, &old);
        else
            check_new_index(checker, index, &old, &old_keys);
    }
    for (size_t i = 0; i < before->index_count; i++) {
        gen_compat_enter(checker, now->record->name, before->indexes[i].name);
        if (!gen_map_get(&indexes, before->indexes[i].name))
            gen_compat_report(
                checker, GEN_STALE_INDEX, now->record->pos,
                "%s no longer writes the keys of %s, which old readers use; keep the index until they "
                "are gone",
                now->record->name, before->indexes[i].name);
    }
}
