/* The tables of <dynaloop/internal/model.h> for one schema. One builder makes them: the generator prints
 * them, and a program that loads a schema at run time hands them to the library as they are. */
#pragma once

#include "../run.h"

#include <dynaloop/query.h>
#include <dynaloop/table_spec.h>

/* An entity's tables, with what generated code would say through its types. */
typedef struct {
    const gen_entity_t *declared;
    dyna_entity_t entity;
    const dyna_table_spec_t *spec; /* of the table that it lives in */
    size_t key_size;               /* of its key, such as order_key_t; each part's `key_offset` points in */
    /* For dyna_read_t: the table, and then each index. Each part's `offset` points into a partition. */
    dyna_read_source_t *sources;
} gen_entity_tables_t;

/* Each array is in the order of the schema's array of the same name. */
typedef struct {
    const gen_schema_t *schema;
    dyna_enum_t *enums;
    dyna_type_t *types;
    dyna_record_t *records;
    gen_entity_tables_t *entities;
    dyna_collection_t *collections;
    dyna_table_spec_t *specs; /* one for each DynamoDB table */
    size_t spec_count;
    gen_map_t initializers; /* the name of a table in generated code -> its initializer, as C */
} gen_tables_t;

typedef enum {
    /* The tables name the user's converters and functions, so they are only good for printing. */
    GEN_FOR_PRINTING,
    /* The tables work without the user's C. A value under a converter of the user's is a dyna_value_t that
     * holds what is stored. A computed field is an ignored member, and its attribute an unknown one. */
    GEN_FOR_RUNNING
} gen_purpose_t;

/* `schema` must be without errors. The result lives in the run's arena. */
const gen_tables_t *gen_build_tables(gen_run_t *run, const gen_schema_t *schema, gen_purpose_t purpose);

/* The fields that one or more key attributes are made of, each once, in the order of their placeholders. */
typedef struct {
    const gen_field_t *fields[2 * DYNA_MAX_KEY_INPUTS]; /* of a partition and a sort key */
    size_t count;
} gen_inputs_t;

/* Adds the first `count` inputs of a key attribute. */
void gen_add_inputs(gen_inputs_t *inputs, const gen_key_t *key, size_t count);

/* The members of order_pk_t, of order_sk_parts_t, and of order_key_t, which has those of both. */
gen_inputs_t gen_partition_inputs(const gen_index_t *index);
gen_inputs_t gen_sort_inputs(const gen_index_t *index);
gen_inputs_t gen_key_inputs(const gen_index_t *index);
