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
    return (term->comparison == DYNA_NE ? dyna_and : dyna_or)(arena, as_text, as_number);
}

dyna_code_t cli_filter(cli_terms_t terms, dyna_arena_t *arena, dyna_condition_t *filter) {
    *filter = (dyna_condition_t){0};
    for (const cli_term_t *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->used) continue;
        if (term->field && term->field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED))
            return CLI_MISUSE("%s has no attribute to filter on; query by a key that holds it",
                              term->name.ptr);
        dyna_path_t path = dyna_path_name(term->field ? term->field->attribute : term->name);
        dyna_value_t value;
        DYNA_TRY(cli_stored_value(term, arena, &value));
        dyna_condition_t condition = !term->comparison ? dyna_begins_with(path, value)
                                     : !term->field && term->is_text
                                         ? compare_either(path, term, arena)
                                         : dyna_compare(path, term->comparison, value);
        *filter = dyna_and(arena, *filter, condition);
    }
    return DYNA_OK;
}
