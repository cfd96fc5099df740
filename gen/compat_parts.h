/* What the files that compare versions of a schema share. */
#pragma once

#include "run.h"

typedef struct {
    const gen_record_t *now, *before;
} gen_record_pair_t;

typedef struct {
    gen_run_t *run;
    gen_map_t compared;       /* pairs of records and of enums, by their names */
    gen_record_pair_t *queue; /* so that a long chain of documents takes no stack */
    size_t queued;
    const char *place;      /* what is being compared: Order, Order.Total, Order.ByStatus or Status.Placed */
    gen_map_t acknowledged; /* rule:place -> whether a change has matched it */
} gen_checker_t;

#define GEN_CHANGED(checker, ...) gen_compat_report(checker, GEN_STORED_FORM_CHANGED, __VA_ARGS__)

/* The fields of a record as it was. */
typedef struct {
    gen_map_t by_attribute, by_name;
} gen_old_fields_t;

/* Sets the checker's place; `part` may be NULL. */
void gen_compat_enter(gen_checker_t *checker, const char *owner, const char *part);

/* Reports a change at the checker's place, unless that is acknowledged. */
void gen_compat_report(gen_checker_t *checker, gen_rule_t rule, gen_pos_t pos, const char *format, ...)
    DYNA_PRINTF(4, 5);

void gen_compare_enums(gen_checker_t *checker, const gen_enum_t *now, const gen_enum_t *before,
                       bool by_number);
bool gen_holds_every_number_of(const gen_type_t *now, const gen_type_t *before);
gen_old_fields_t gen_index_fields(gen_run_t *run, const gen_record_t *record);

/* The old field whose attribute `field` reads; for one without an attribute, that of its name. */
const gen_field_t *gen_predecessor(const gen_old_fields_t *old, const gen_field_t *field);

/* compat_keys.c */
void gen_compare_keys(gen_checker_t *checker, const gen_entity_t *now, const gen_entity_t *before);
bool gen_same_projection(const gen_index_t *now, const gen_index_t *before);

/* compat_vectors.c */
void gen_compare_vector_indexes(gen_checker_t *checker, const gen_entity_t *now, const gen_entity_t *before);
