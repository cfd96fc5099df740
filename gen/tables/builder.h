/* What the files of the table builder share. */
#pragma once

#include "initializer.h"
#include "tables.h"

/* The room that a C type takes on this machine. Zeroed is a struct without members yet. */
typedef struct {
    uint32_t size, alignment;
} gen_layout_t;

/* The tables of a record, and the layout of its struct. */
typedef struct {
    dyna_record_t *record;
    dyna_field_t *fields;
    gen_layout_t layout;
} gen_built_record_t;

typedef struct {
    gen_run_t *run;
    const gen_schema_t *schema;
    gen_tables_t *tables;
    bool running;      /* GEN_FOR_RUNNING */
    gen_map_t records; /* a record's name -> gen_built_record_t */
} gen_builder_t;

static inline gen_built_record_t *gen_built_record(const gen_builder_t *builder, const gen_record_t *record) {
    return gen_map_get(&builder->records, record->name);
}

static inline gen_entity_tables_t *gen_built_entity(const gen_builder_t *builder,
                                                    const gen_entity_t *entity) {
    return &builder->tables->entities[entity - builder->schema->entities];
}

/* Whether values of the type are held as they are stored, because their converter is not at hand. */
static inline bool gen_passes_through(const gen_builder_t *builder, const gen_type_t *type) {
    return builder->running && (type->converter || type->kind == DYNA_TYPE_CUSTOM);
}

/* Whether the library calls a function for the field's value, so that its struct has no member for it. */
static inline bool gen_is_computed(const gen_builder_t *builder, const gen_field_t *field) {
    return field->compute && !builder->running;
}

/* Keeps `init` as the initializer of the table that generated code calls `<c_name>_<suffix>`. */
void gen_keep_table(gen_builder_t *builder, const char *c_name, const char *suffix,
                    const gen_initializer_t *init);

/* `attribute` as it starts a JSON member: quoted, and followed by a colon. */
dyna_str_t gen_json_member(gen_run_t *run, const char *attribute);

/* Sets the member `spelling` of a table. */
void gen_set_spelling(gen_initializer_t *init, dyna_spelling_t *built, dyna_spelling_t spelling);

/* Copies `texts`, and adds each to `array`. */
const dyna_str_t *gen_build_strings(gen_initializer_t *array, const char *const *texts, size_t count);

/* ---- layout.c ---- */

/* Of a value of the type, and of the slot that holds it or its box. */
gen_layout_t gen_value_layout(const gen_builder_t *builder, const gen_type_t *type);
gen_layout_t gen_slot_layout(const gen_builder_t *builder, const gen_type_t *type);
#define GEN_LAYOUT_OF(type) ((gen_layout_t){sizeof(type), _Alignof(type)})

/* Adds a member to a struct, and returns its offset. */
uint32_t gen_add_member(gen_layout_t *whole, gen_layout_t member);

/* The size of the struct, with the padding at its end. */
uint32_t gen_struct_size(gen_layout_t whole);

/* ---- name_table.c: each writes the table's members to `init` ---- */

dyna_name_table_t gen_build_attribute_names(gen_builder_t *builder, const gen_record_t *record,
                                            gen_initializer_t *init);
dyna_name_table_t gen_build_member_names(gen_builder_t *builder, const gen_enum_t *enumeration,
                                         gen_initializer_t *init);

/* ---- records.c and entities.c ---- */

void gen_build_records(gen_builder_t *builder);
void gen_build_entities(gen_builder_t *builder);

/* ---- vectors.c: sets the members of `built` that tell its vector indexes ---- */

void gen_build_vector_indexes(gen_builder_t *builder, const gen_entity_t *entity, dyna_entity_t *built,
                              gen_initializer_t *init);

/* ---- pass_through.c: what stands in for the user's converters ---- */

extern const dyna_converter_t gen_pass_through;
extern const dyna_key_converter_t gen_key_pass_through;
