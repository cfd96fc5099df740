/* Terms: the arguments that give a value to a name or compare it with one, such as Number=1 and Total>100. */
#pragma once

#include "cli/model/target.h"

typedef struct {
    dyna_str_t name;
    dyna_comparison_t comparison; /* 0 for ^=, which means "begins with" */
    dyna_value_t value;           /* text as S, or what the JSON after := holds */
    bool is_text;
    const dyna_field_t *field; /* of the target's entity; NULL without one */
    const gen_entity_tables_t *entity;
    bool used; /* by a key */
} cli_term_t;

typedef struct {
    cli_term_t *items;
    size_t count;
} cli_terms_t;

bool cli_is_term(const char *word);
dyna_code_t cli_parse_term(const char *word, dyna_arena_t *arena, cli_term_t *term);

/* Reads all arguments. If the target has an entity, each must name one of its fields. */
dyna_code_t cli_read_terms(cli_t *cli, const cli_target_t *target, cli_terms_t *terms);

/* Marks as used, and returns, the first unused term on that field or attribute with one of two comparisons.
 */
cli_term_t *cli_take_term(cli_terms_t terms, dyna_str_t name, dyna_comparison_t one, dyna_comparison_t other);

/* Refuses the first unused term, as "Total <problem>". */
dyna_code_t cli_require_used(cli_terms_t terms, const char *problem);

/* Whether the field's attribute sorts as its values do, so that the service can compare them. */
bool cli_attribute_sorts(const gen_field_t *field);

/* The term's value as its field stores it, or without a field as it was written. */
dyna_code_t cli_stored_value(const cli_term_t *term, dyna_arena_t *arena, dyna_value_t *stored);

/* All unused terms as one filter. */
dyna_code_t cli_filter(cli_terms_t terms, dyna_arena_t *arena, dyna_condition_t *filter);
