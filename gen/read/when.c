/* Reads and checks the `when` of an index, which says what an item's fields must hold for it to be in the
 * index. */
#include "reader.h"

/* Text as dyna_index_filter_t has it, or NULL. */
static const char *read_value(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    if (!gen_read_stored_text(run, node)) return NULL;
    if (type->kind == DYNA_TYPE_BOOL) return gen_read_bool(run, node, false) ? "1" : "0";
    if (type->kind == DYNA_TYPE_STRING && !gen_is_null(node)) return node->text;
    const gen_member_t *member =
        type->enumeration ? gen_map_get(type->enumeration->by_name, node->text) : NULL;
    if (member) return member->name;
    const char *number = gen_is_integer(type) ? gen_integer_text(run, type, node->text) : NULL;
    if (!number)
        gen_report(run, GEN_BAD_WHEN, node->pos,
                   "\"%s\" is no value of %s; list values as a default spells them", node->text,
                   type->required->name);
    return number;
}

static const char *field_problem(const gen_field_t *field) {
    const gen_type_t *type = field->type;
    if (type->converter)
        return "has a converter of your own, whose values the schema cannot know; name another field";
    if (field->compute || field->flags & DYNA_FIELD_IGNORED)
        return "is computed or ignored; name a field that is stored";
    bool suits = type->kind == DYNA_TYPE_ENUM || type->kind == DYNA_TYPE_BOOL ||
                 type->kind == DYNA_TYPE_STRING || gen_is_integer(type);
    return suits ? NULL
                 : "has a type whose values cannot be listed; name an enum, a bool, a string or an integer";
}

static void read_filter(gen_run_t *run, gen_index_t *index, gen_pair_t pair) {
    gen_field_t *field = gen_map_get(&gen_draft_of(index->entity->record)->fields, pair.key->text);
    if (!field) {
        gen_report(run, GEN_UNKNOWN_FIELD, pair.key->pos, "%s has no field %s; spell it as under fields",
                   index->entity->record->name, pair.key->text);
        return;
    }
    if (!field->type->kind) return;
    const char *problem = field_problem(field);
    if (!problem && !gen_item_count(pair.value))
        problem = "has no values, so the index would stay empty; list some";
    if (problem) {
        gen_report(run, GEN_BAD_WHEN, pair.key->pos, "%s %s", field->name, problem);
        return;
    }
    gen_filter_t filter = {.field = field};
    const gen_enum_t *enumeration = field->type->enumeration;
    for (size_t i = 0; i < gen_item_count(pair.value); i++) {
        const char *value = read_value(run, field->type, gen_item(pair.value, i));
        if (value) GEN_PUSH(run, const char *, filter.values, filter.value_count, value);
    }
    if (enumeration && enumeration->aliased && field->type->form == DYNA_FORM_NUMBER)
        gen_report(run, GEN_BAD_WHEN, pair.key->pos,
                   "%s is stored as a number that two members of %s share; give each its own", field->name,
                   enumeration->name);
    field->flags |= DYNA_FIELD_INDEX_INPUT;
    GEN_PUSH(run, gen_filter_t, index->when, index->when_count, filter);
}

void gen_read_when(gen_run_t *run, gen_index_t *index, const gen_node_t *node) {
    if (!gen_expect_mapping(run, node, "a mapping from fields to their values, such as { Status: [Open] }"))
        return;
    for (size_t i = 0; i < node->count; i++) read_filter(run, index, node->items[i]);
}

/* Whether the attribute is written for the sake of this index alone. */
static bool is_exclusive(const gen_index_t *index, const gen_key_t *key) {
    const gen_entity_t *entity = index->entity;
    if (!key->text || gen_same(key->attribute, entity->discriminator_attribute)) return false;
    for (size_t i = 0; gen_index_at(entity, i); i++) {
        const gen_index_t *other = gen_index_at(entity, i);
        for (size_t k = 0; other != index && gen_key_at(other, k); k++)
            if (gen_same(gen_key_at(other, k)->attribute, key->attribute)) return false;
    }
    return true;
}

static bool never_changes(const gen_key_t *key) {
    for (size_t i = 0; i < key->input_count; i++)
        if (!(key->inputs[i].field->flags & DYNA_FIELD_TABLE_INPUT)) return false;
    return true;
}

/* An update can rewrite any key but the marker without knowing whether the item is in the index, so a key
 * that no update changes is the best marker. */
void gen_choose_marker(gen_run_t *run, gen_index_t *index) {
    if (!index->when_count || !index->partition_count) return;
    for (size_t i = 0; gen_key_at(index, i); i++) {
        const gen_key_t *key = gen_key_at(index, i);
        if (is_exclusive(index, key) &&
            (!index->marker || (never_changes(key) && !never_changes(index->marker))))
            index->marker = key;
    }
    if (!index->marker)
        gen_report(
            run, GEN_BAD_WHEN, index->pos,
            "every key attribute of %s is written in any case, so no item could stay out of it; give it "
            "a template in an attribute of its own",
            index->name);
}
