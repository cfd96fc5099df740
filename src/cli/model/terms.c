/* Parses terms, and turns those that no key takes into a filter. */
#include "cli/model/terms.h"

#include "cli/model/values.h"
#include "core/ascii.h"

/* Each stands before those that it begins with. */
static const struct {
    const char *text;
    dyna_comparison_t comparison;
} operators[] = {
    {":=", DYNA_EQ}, {"^=", 0},      {"!=", DYNA_NE}, {"<=", DYNA_LE},
    {">=", DYNA_GE}, {"<", DYNA_LT}, {">", DYNA_GT},  {"=", DYNA_EQ},
};

bool cli_is_term(const char *word) { return strpbrk(word, "=<>"); }

dyna_code_t cli_parse_term(const char *word, dyna_arena_t *arena, cli_term_t *term) {
    const char *at = strpbrk(word, "=<>");
    if (at && at > word && *at == '=' && strchr(":^!", at[-1])) at--;
    if (!at || at == word) return CLI_MISUSE("'%s' is not NAME=VALUE", word);
    dyna_str_t rest = dyna_s(at);
    size_t found = 0;
    while (!dyna_ascii_skip(&rest, operators[found].text)) found++;
    *term = (cli_term_t){
        .name = dyna_s(cli_copy(arena, dyna_sn(word, (size_t)(at - word)))),
        .comparison = operators[found].comparison,
        .value = dyna_value_str(rest),
        .is_text = *at != ':',
    };
    if (term->is_text || dyna_value_from_plain_json(rest, arena, &term->value) == DYNA_OK) return DYNA_OK;
    return CLI_REFUSE("%s: := takes JSON: %s", term->name.ptr, dyna_last_error()->message);
}

dyna_code_t cli_read_terms(cli_t *cli, const cli_target_t *target, cli_terms_t *terms) {
    *terms = (cli_terms_t){CLI_NEW(cli->arena, cli_term_t, cli->argument_count), cli->argument_count};
    for (size_t i = 0; i < terms->count; i++) {
        cli_term_t *term = &terms->items[i];
        DYNA_TRY(cli_parse_term(cli->arguments[i], cli->arena, term));
        if (!target->entity) continue;
        DYNA_TRY(cli_need_field(target->entity->entity.record, term->name, &term->field));
        term->name = dyna_s(term->field->name);
        term->entity = target->entity;
    }
    return DYNA_OK;
}

cli_term_t *cli_take_term(cli_terms_t terms, dyna_str_t name, dyna_comparison_t one,
                          dyna_comparison_t other) {
    for (cli_term_t *term = terms.items; term < terms.items + terms.count; term++) {
        bool compares = term->comparison == one || term->comparison == other;
        if (term->used || !compares || !dyna_str_equal(term->name, name)) continue;
        term->used = true;
        return term;
    }
    return NULL;
}

dyna_code_t cli_require_used(cli_terms_t terms, const char *problem) {
    for (size_t i = 0; i < terms.count; i++)
        if (!terms.items[i].used) return CLI_MISUSE("%s %s", terms.items[i].name.ptr, problem);
    return DYNA_OK;
}

dyna_code_t cli_stored_value(const cli_term_t *term, dyna_arena_t *arena, dyna_value_t *stored) {
    *stored = term->value;
    if (!term->field || !term->comparison) return DYNA_OK;
    cli_reading_t reading = {.arena = arena, .is_text = term->is_text};
    return cli_store_field(&reading, term->field, &term->value, stored);
}

/* Without a schema, text that reads as a number may be stored as one, so both are looked for. An order only
 * holds within one type, so the two never both match. */
static dyna_condition_t compare_either(dyna_path_t path, const cli_term_t *term, dyna_arena_t *arena) {
    dyna_condition_t as_text = dyna_compare(path, term->comparison, term->value);
    dyna_decimal_t number;
    if (dyna_decimal_parse(&number, term->value.as.text) != DYNA_OK) return as_text;
    dyna_condition_t as_number = dyna_compare(path, term->comparison, dyna_value_decimal(number));
    /* DynamoDB takes an order across types as false, but moto fails on it. */
    if (term->comparison > DYNA_NE) {
        as_text = dyna_and(arena, dyna_has_type(path, DYNA_VALUE_S), as_text);
        as_number = dyna_and(arena, dyna_has_type(path, DYNA_VALUE_N), as_number);
    }
    return (term->comparison == DYNA_NE ? dyna_and : dyna_or)(arena, as_text, as_number);
}

bool cli_attribute_sorts(const gen_field_t *field) {
    const gen_type_t *type = field->type;
    if (type->converter || gen_same(type->stored_as, "N")) return true;
    return type->kind != DYNA_TYPE_ENUM && type->kind != DYNA_TYPE_DURATION && gen_form_sorts(type);
}

/* As a typed condition, it tests the value that a read gives, which may be a default or under a former name.
 */
static dyna_code_t compare_field(const cli_term_t *term, dyna_arena_t *arena, dyna_condition_t *condition) {
    const dyna_record_t *record = term->entity->entity.record;
    const dyna_field_t *field = term->field;
    uint32_t position = (uint32_t)(field - record->fields);
    const gen_field_t *declared = &term->entity->declared->record->fields[position];
    if (!declared->stored)
        return CLI_MISUSE("%s has no attribute to filter on; query by a key that holds it", field->name);
    if (term->comparison > DYNA_NE && !cli_attribute_sorts(declared))
        return CLI_REFUSE("%s is stored as text that does not sort as its values do, so only = and != work",
                          field->name);
    dyna_path_t path = dyna_path_name(field->attribute);
    dyna_value_t stored;
    DYNA_TRY(cli_stored_value(term, arena, &stored));
    if (!term->comparison || declared->compute || field->type->converter) {
        *condition =
            term->comparison ? dyna_compare(path, term->comparison, stored) : dyna_begins_with(path, stored);
        return DYNA_OK;
    }
    void *object = CLI_NEW(arena, char, field->type->size);
    DYNA_TRY(cli_read_field(&(cli_reading_t){.arena = arena, .is_text = term->is_text}, field, &term->value,
                            object));
    *condition = dyna_field_test(dyna_field_path(record, position), term->comparison, object, NULL);
    return DYNA_OK;
}

dyna_code_t cli_filter(cli_terms_t terms, dyna_arena_t *arena, dyna_condition_t *filter) {
    *filter = (dyna_condition_t){0};
    for (const cli_term_t *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->used) continue;
        dyna_path_t path = dyna_path_name(term->name);
        dyna_condition_t condition;
        if (term->field)
            DYNA_TRY(compare_field(term, arena, &condition));
        else if (!term->comparison)
            condition = dyna_begins_with(path, term->value);
        else
            condition = term->is_text ? compare_either(path, term, arena)
                                      : dyna_compare(path, term->comparison, term->value);
        *filter = dyna_and(arena, *filter, condition);
    }
    return DYNA_OK;
}
