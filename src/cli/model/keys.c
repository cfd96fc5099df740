/* Builds keys and key conditions from terms. Reads are model-free, so that they show what is stored and not
 * what a struct makes of it, but an entity's conditions come from the same code as those of typed reads. */
#include "cli/model/keys.h"

#include "cli/frame/text.h"
#include "cli/model/values.h"
#include "codec/query/key_condition.h"
#include "core/ascii.h"

enum { ATTRIBUTES = GEN_MAX_KEY_ATTRIBUTES };

const cli_option_t cli_index_options[] = {
    {.name = "index",
     .value = "NAME",
     .help = "Read this index in place of the table.",
     .alias = "index-name"},
    {0},
};

static dyna_code_t refuse_vector_index(const char *name) {
    return CLI_MISUSE("%s is a vector index, which a query or scan cannot read", name);
}

static dyna_code_t find_described(cli_t *cli, const cli_target_t *target, dyna_index_spec_t *spec) {
    const dyna_table_description_t *table = target->description;
    const char *name = cli_text(cli, "index");
    *spec = (dyna_index_spec_t){.partition = {table->partition}, .sort = {table->sort}};
    if (!name) return DYNA_OK;
    cli_suggestion_t suggestion = {.typed = dyna_s(name)};
    for (size_t i = 0; i < table->index_count; i++) {
        *spec = table->indexes[i].spec;
        if (strcmp(spec->name, name) == 0) return DYNA_OK;
        cli_suggest(&suggestion, spec->name);
    }
    if (dyna_table_index(table, name)) return refuse_vector_index(name);
    return cli_refuse_name(&suggestion, "the table has no index");
}

static dyna_index_t index_of_spec(const dyna_index_spec_t *spec) {
    if (!spec->name) return (dyna_index_t){0};
    dyna_index_t index = {.name = spec->name, .projects_all = spec->projection == DYNA_PROJECT_ALL};
    for (size_t i = 0; i < ATTRIBUTES; i++) {
        index.partition_key[i] = spec->partition[i].name;
        index.sort_key[i] = spec->sort[i].name;
    }
    return index;
}

dyna_code_t cli_find_index(cli_t *cli, const cli_target_t *target, dyna_index_t *index) {
    dyna_index_spec_t spec;
    DYNA_TRY(find_described(cli, target, &spec));
    *index = index_of_spec(&spec);
    return DYNA_OK;
}

/* What a key condition says of the attributes of its index, in their order. */
typedef struct {
    dyna_value_t *partition, *leading; /* those that must be equal; `leading` are of the sort key */
    size_t partition_count, leading_count;
    dyna_sk_t last;
} clauses_t;

static clauses_t new_clauses(dyna_arena_t *arena) {
    return (clauses_t){.partition = CLI_NEW(arena, dyna_value_t, ATTRIBUTES),
                       .leading = CLI_NEW(arena, dyna_value_t, ATTRIBUTES)};
}

static void join_clauses(clauses_t clauses, cli_key_condition_t *condition) {
    condition->partition = clauses.partition_count == 1
                               ? clauses.partition[0]
                               : dyna_value_list(clauses.partition, clauses.partition_count);
    if (!clauses.last.stored.op && clauses.leading_count)
        clauses.last = dyna_sk_eq(clauses.leading[--clauses.leading_count]);
    condition->sort =
        clauses.leading_count
            ? dyna_sk_after(dyna_value_list(clauses.leading, clauses.leading_count), clauses.last)
            : clauses.last;
}

/* ---- Without an entity ---- */

dyna_code_t cli_key_value(const cli_term_t *term, dyna_value_kind_t type, dyna_arena_t *arena,
                          dyna_value_t *value) {
    *value = term->value;
    if (value->kind != DYNA_VALUE_S || cli_text_as(type, term->value.as.text, arena, value) == DYNA_OK)
        return DYNA_OK;
    return CLI_REFUSE("%s: %s", term->name.ptr, dyna_last_error()->message);
}

/* Takes the terms that bound a sort key. A key condition has no strict BETWEEN, and a key cannot be filtered.
 */
static dyna_code_t take_bounds(cli_terms_t terms, dyna_str_t name, cli_term_t **lower, cli_term_t **upper) {
    *lower = cli_take_term(terms, name, DYNA_GE, DYNA_GT);
    *upper = cli_take_term(terms, name, DYNA_LE, DYNA_LT);
    if (!*lower || !*upper || ((*lower)->comparison == DYNA_GE && (*upper)->comparison == DYNA_LE))
        return DYNA_OK;
    return CLI_MISUSE("a range of %s with two ends includes both; write >= and <=", name.ptr);
}

static dyna_code_t stored_range(cli_terms_t terms, dyna_key_attribute_t key, dyna_arena_t *arena,
                                dyna_sk_t *sk) {
    cli_term_t *lower = NULL;
    cli_term_t *upper = NULL;
    DYNA_TRY(take_bounds(terms, dyna_s(key.name), &lower, &upper));
    const cli_term_t *first = lower ? lower : upper ? upper : cli_take_term(terms, dyna_s(key.name), 0, 0);
    if (!first) return DYNA_OK;
    dyna_value_t value;
    dyna_value_t end;
    DYNA_TRY(cli_key_value(first, key.type, arena, &value));
    if (lower && upper) DYNA_TRY(cli_key_value(upper, key.type, arena, &end));
    static dyna_sk_t (*const one_ended[])(dyna_value_t) = {[0] = dyna_sk_begins_with,
                                                           [DYNA_LT] = dyna_sk_lt,
                                                           [DYNA_LE] = dyna_sk_le,
                                                           [DYNA_GT] = dyna_sk_gt,
                                                           [DYNA_GE] = dyna_sk_ge};
    *sk = lower && upper ? dyna_sk_between(value, end) : one_ended[first->comparison](value);
    return DYNA_OK;
}

static dyna_code_t lacks_attribute(cli_terms_t terms, const char *attribute) {
    for (size_t i = 0; i < terms.count; i++) {
        cli_suggestion_t suggestion = {.typed = terms.items[i].name};
        cli_suggest(&suggestion, attribute);
        if (!terms.items[i].used && suggestion.nearest &&
            !dyna_str_equal(suggestion.typed, dyna_s(attribute)))
            return cli_refuse_name(&suggestion, "the key has no attribute");
    }
    return CLI_MISUSE("the key needs %s=VALUE", attribute);
}

static dyna_code_t stored_clauses(const dyna_index_spec_t *spec, cli_terms_t terms, dyna_arena_t *arena,
                                  clauses_t *clauses) {
    for (const dyna_key_attribute_t *key = spec->partition; key < spec->partition + ATTRIBUTES && key->name;
         key++) {
        const cli_term_t *term = cli_take_term(terms, dyna_s(key->name), DYNA_EQ, DYNA_EQ);
        if (!term) return lacks_attribute(terms, key->name);
        DYNA_TRY(cli_key_value(term, key->type, arena, &clauses->partition[clauses->partition_count++]));
    }
    for (const dyna_key_attribute_t *key = spec->sort; key < spec->sort + ATTRIBUTES && key->name; key++) {
        const cli_term_t *term = cli_take_term(terms, dyna_s(key->name), DYNA_EQ, DYNA_EQ);
        if (!term) return stored_range(terms, *key, arena, &clauses->last);
        DYNA_TRY(cli_key_value(term, key->type, arena, &clauses->leading[clauses->leading_count++]));
    }
    return DYNA_OK;
}

/* ---- With an entity ---- */

/* The term that says what the field equals. Several keys may ask for it. */
static cli_term_t *equality(cli_terms_t terms, const gen_field_t *field) {
    for (cli_term_t *term = terms.items; term < terms.items + terms.count; term++)
        if (term->comparison == DYNA_EQ && strcmp(term->name.ptr, field->name) == 0) return term;
    return NULL;
}

static const gen_field_t *first_missing(gen_inputs_t inputs, cli_terms_t terms) {
    for (size_t i = 0; i < inputs.count; i++)
        if (!equality(terms, inputs.fields[i])) return inputs.fields[i];
    return NULL;
}

static dyna_code_t require_inputs(gen_inputs_t inputs, cli_terms_t terms) {
    const gen_field_t *missing = first_missing(inputs, terms);
    if (!missing) return DYNA_OK;
    if (!missing->compute) return CLI_MISUSE("the key needs %s=VALUE", missing->name);
    return CLI_MISUSE("the key needs %s=VALUE, which in your program comes from %s", missing->name,
                      missing->compute);
}

static dyna_code_t read_input(cli_term_t *term, dyna_arena_t *arena, void *object) {
    term->used = true;
    cli_reading_t reading = {.arena = arena, .is_text = term->is_text};
    return cli_read_field(&reading, term->field, &term->value, memset(object, 0, term->field->type->size));
}

/* Fills a struct of inputs: a typed key if `whole_key`, and otherwise a typed partition. */
static dyna_code_t read_inputs(const gen_key_t *key, const dyna_key_def_t *def, cli_terms_t terms,
                               bool whole_key, dyna_arena_t *arena, char *inputs) {
    for (uint32_t i = 0; i < def->count; i++)
        DYNA_TRY(read_input(equality(terms, key->inputs[i].field), arena,
                            inputs + (whole_key ? def->parts[i].key_offset : def->parts[i].offset)));
    return DYNA_OK;
}

static dyna_code_t add_sort_value(dyna_sort_condition_t *sort, size_t at, cli_term_t *term,
                                  dyna_arena_t *arena) {
    void *object = &sort->values[at];
    if (dyna_key_slot_is_pointer(term->field->type->kind))
        sort->values[at].pointer = object = CLI_NEW(arena, char, term->field->type->size);
    return read_input(term, arena, object);
}

/* Ends the condition on the input at `position`, if terms bound it and its keys sort as its values do. */
static dyna_code_t typed_range(const gen_key_t *key, size_t position, cli_terms_t terms, dyna_arena_t *arena,
                               dyna_sort_condition_t *sort) {
    static const dyna_sort_op_t ops[] = {[0] = DYNA_SORT_PARTIAL,
                                         [DYNA_LT] = DYNA_SORT_LT,
                                         [DYNA_LE] = DYNA_SORT_LE,
                                         [DYNA_GT] = DYNA_SORT_GT,
                                         [DYNA_GE] = DYNA_SORT_GE};
    const gen_field_t *field = key->inputs[position].field;
    cli_term_t *lower = NULL;
    cli_term_t *upper = NULL;
    if (!field->type->converter &&
        (key->text ? key->compiled->placeholders[position].ordered : cli_attribute_sorts(field)))
        DYNA_TRY(take_bounds(terms, dyna_s(field->name), &lower, &upper));
    cli_term_t *first = lower ? lower : upper;
    if (!first && field->type->kind == DYNA_TYPE_STRING && !field->type->converter &&
        position + 1 == key->input_count)
        first = cli_take_term(terms, dyna_s(field->name), 0, 0);
    if (!first) return DYNA_OK;
    sort->op = lower && upper ? DYNA_SORT_BETWEEN : ops[first->comparison];
    DYNA_TRY(add_sort_value(sort, sort->count++, first, arena));
    return lower && upper ? add_sort_value(sort, sort->count, upper, arena) : DYNA_OK;
}

static dyna_code_t typed_sort(const gen_index_t *index, cli_terms_t terms, dyna_arena_t *arena,
                              dyna_sort_condition_t *sort) {
    for (size_t k = 0; k < index->sort_count; k++) {
        const gen_key_t *key = index->sort[k];
        for (size_t i = 0; i < key->input_count; i++) {
            cli_term_t *term = equality(terms, key->inputs[i].field);
            sort->op = sort->count ? DYNA_SORT_BEGINS_WITH : DYNA_SORT_ANY;
            if (!term) return typed_range(key, i, terms, arena, sort);
            DYNA_TRY(add_sort_value(sort, sort->count++, term, arena));
        }
    }
    sort->op = DYNA_SORT_EQ;
    return DYNA_OK;
}

static dyna_code_t add_key_term(const dyna_key_term_t *term, dyna_arena_t *arena, clauses_t *clauses) {
    static dyna_sk_t (*const one_ended[])(dyna_value_t) = {[DYNA_TERM_LT] = dyna_sk_lt,
                                                           [DYNA_TERM_LE] = dyna_sk_le,
                                                           [DYNA_TERM_GT] = dyna_sk_gt,
                                                           [DYNA_TERM_GE] = dyna_sk_ge,
                                                           [DYNA_TERM_BEGINS_WITH] = dyna_sk_begins_with};
    dyna_value_t value;
    dyna_value_t upper;
    DYNA_TRY(dyna_value_from_json(term->value, arena, &value));
    if (term->op == DYNA_TERM_BETWEEN) DYNA_TRY(dyna_value_from_json(term->upper, arena, &upper));
    if (!term->key->sort)
        clauses->partition[clauses->partition_count++] = value;
    else if (term->op == DYNA_TERM_EQ)
        clauses->leading[clauses->leading_count++] = value;
    else
        clauses->last =
            term->op == DYNA_TERM_BETWEEN ? dyna_sk_between(value, upper) : one_ended[term->op](value);
    return DYNA_OK;
}

/* `position` counts as gen_index_at does. */
static dyna_code_t typed_clauses(const gen_entity_tables_t *entity, size_t position, cli_terms_t terms,
                                 dyna_arena_t *arena, clauses_t *clauses, bool *empty) {
    const gen_index_t *index = gen_index_at(entity->declared, position);
    const dyna_read_source_t *source = &entity->sources[position];
    DYNA_TRY(require_inputs(gen_partition_inputs(index), terms));
    char *partition = CLI_NEW(arena, char, source->partition_size);
    for (size_t k = 0; k < index->partition_count; k++)
        DYNA_TRY(
            read_inputs(index->partition[k], source->index->partition[k], terms, false, arena, partition));
    dyna_sort_condition_t sort = dyna_sort_condition(DYNA_SORT_ANY, 0);
    DYNA_TRY(typed_sort(index, terms, arena, &sort));

    dyna_key_terms_t key_terms = {0};
    DYNA_TRY(dyna_key_terms_partition(&key_terms, source->index, partition, arena));
    if (index->sort_count) DYNA_TRY(dyna_key_terms_sort(&key_terms, source->index, &sort, arena));
    *empty = key_terms.empty;
    for (uint32_t i = 0; i < key_terms.count; i++)
        DYNA_TRY(add_key_term(&key_terms.terms[i], arena, clauses));
    return DYNA_OK;
}

/* Whether the terms give the index's partition, and it holds every item that they ask for. One whose
 * partition is all literal is not what terms ask for. */
static bool serves(const gen_index_t *index, cli_terms_t terms) {
    gen_inputs_t partition = gen_partition_inputs(index);
    gen_inputs_t sort = gen_sort_inputs(index);
    if (first_missing(partition, terms) || (index->name && !partition.count) || index->when_count)
        return false;
    for (size_t i = 0; index->sparse && i < sort.count; i++)
        if (sort.fields[i]->type->optional && !equality(terms, sort.fields[i])) return false;
    return true;
}

static dyna_code_t choose_index(cli_t *cli, const gen_entity_t *entity, cli_terms_t terms, size_t *position) {
    const char *name = cli_text(cli, "index");
    cli_suggestion_t suggestion = {.typed = dyna_s(name)};
    for (*position = name != NULL; gen_index_at(entity, *position); ++*position) {
        const gen_index_t *index = gen_index_at(entity, *position);
        if (name ? dyna_ascii_equal(dyna_s(index->name), dyna_s(name)) : serves(index, terms)) return DYNA_OK;
        if (name) cli_suggest(&suggestion, index->name);
    }
    for (size_t i = 0; name && i < entity->vector_index_count; i++)
        if (dyna_ascii_equal(dyna_s(entity->vector_indexes[i].base.name), dyna_s(name)))
            return refuse_vector_index(name);
    *position = 0;
    return name ? cli_refuse_name(&suggestion, "the entity has no index") : DYNA_OK;
}

static dyna_index_t index_of_def(const dyna_index_def_t *def) {
    dyna_index_spec_t spec = {.name = def->name, .projection = def->projection};
    for (uint32_t i = 0; i < def->partition_count; i++)
        spec.partition[i].name = def->partition[i]->attribute.ptr;
    for (uint32_t i = 0; i < def->sort_count; i++) spec.sort[i].name = def->sort[i]->attribute.ptr;
    return index_of_spec(&spec);
}

/* ---- Either ---- */

dyna_code_t cli_key_condition(cli_t *cli, const cli_target_t *target, cli_terms_t terms,
                              cli_key_condition_t *condition) {
    *condition = (cli_key_condition_t){0};
    clauses_t clauses = new_clauses(cli->arena);
    if (target->entity) {
        size_t position = 0;
        DYNA_TRY(choose_index(cli, target->entity->declared, terms, &position));
        DYNA_TRY(typed_clauses(target->entity, position, terms, cli->arena, &clauses, &condition->empty));
        condition->index = index_of_def(target->entity->sources[position].index);
    } else {
        dyna_index_spec_t spec;
        DYNA_TRY(find_described(cli, target, &spec));
        DYNA_TRY(stored_clauses(&spec, terms, cli->arena, &clauses));
        condition->index = index_of_spec(&spec);
    }
    join_clauses(clauses, condition);
    return DYNA_OK;
}

static const char not_of_the_key[] = "is not part of the key, or is given twice";

dyna_code_t cli_item_key(cli_t *cli, const cli_target_t *target, cli_terms_t terms, dyna_item_key_t *key) {
    clauses_t clauses = new_clauses(cli->arena);
    if (target->entity) {
        bool empty = false;
        DYNA_TRY(require_inputs(gen_key_inputs(&target->entity->declared->keys), terms));
        DYNA_TRY(typed_clauses(target->entity, 0, terms, cli->arena, &clauses, &empty));
    } else {
        dyna_index_spec_t spec;
        DYNA_TRY(find_described(cli, target, &spec));
        DYNA_TRY(stored_clauses(&spec, terms, cli->arena, &clauses));
        if (spec.sort[0].name && !clauses.leading_count) return lacks_attribute(terms, spec.sort[0].name);
    }
    *key = dyna_item_key(clauses.partition[0], clauses.leading[0]);
    return cli_require_used(terms, not_of_the_key);
}

dyna_code_t cli_typed_key(cli_t *cli, const cli_target_t *target, cli_terms_t terms, void **key) {
    const gen_index_t *index = &target->entity->declared->keys;
    const dyna_index_def_t *def = &target->entity->entity.keys;
    DYNA_TRY(require_inputs(gen_key_inputs(index), terms));
    *key = CLI_NEW(cli->arena, char, target->entity->key_size);
    DYNA_TRY(read_inputs(index->partition[0], def->partition[0], terms, true, cli->arena, *key));
    if (index->sort_count) DYNA_TRY(read_inputs(index->sort[0], def->sort[0], terms, true, cli->arena, *key));
    return cli_require_used(terms, not_of_the_key);
}
