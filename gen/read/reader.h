/* What the parts of the schema reader share. */
#pragma once

#include "../names.h"
#include "read.h"

typedef enum { GEN_AS_DECLARED, GEN_CAMEL_CASE, GEN_SNAKE_CASE } gen_naming_t;

/* Set under `defaults`, and again on any entity or document. */
typedef struct {
    gen_naming_t naming;
    bool omit_empty, null_for_absent, keep_unknown;
} gen_settings_t;

/* A record that is being read, with the nodes it comes from. */
typedef struct {
    gen_record_t record;
    const gen_node_t *node;
    const gen_node_t **field_nodes; /* by position */
    gen_map_t fields;               /* name -> gen_field_t */
    gen_map_t attributes;           /* stored or former name -> gen_field_t */
    gen_settings_t settings;
    size_t required_count;
    unsigned depth; /* of the records that it holds by value, plus 1; 0 until that is known */
    bool visiting;
} gen_draft_t;

static inline gen_draft_t *gen_draft_of(const gen_record_t *record) { return (gen_draft_t *)record; }

/* A name that the schema declares. At most one of the pointers is set. */
typedef struct {
    const char *kind;
    gen_pos_t pos;
    gen_enum_t *enumeration;
    gen_record_t *record;
    gen_custom_t *custom;
} gen_declared_t;

/* The converters that one `converter:` names. */
typedef struct {
    unsigned shipped; /* a bit for each */
    const gen_converter_t *own;
    dyna_spelling_t spelling; /* that of the bit for a spelling */
} gen_choice_t;

typedef struct {
    gen_run_t *run;
    gen_schema_t *schema;
    gen_settings_t settings;
    const char *table;
    bool discriminator_optional;
    bool ignoring;            /* the type being read is never stored, so it needs no converter */
    const gen_field_t *field; /* whose type is being read, or NULL */
    gen_map_t declared;       /* name -> gen_declared_t */
    gen_map_t converters;     /* name -> gen_converter_t */
    gen_map_t choices;        /* type name -> its gen_choice_t, from the type or the project */
    gen_map_t types;          /* signature -> gen_type_t */
    gen_draft_t **drafts;
    size_t draft_count;
} gen_reader_t;

/* nodes.c. Each takes NULL for a key that is absent, and reports a node of the wrong shape. */

/* Whether it is a mapping. `what` ends the sentence "expected ...". Nothing at all counts as empty. */
bool gen_expect_mapping(gen_run_t *run, const gen_node_t *node, const char *what);

/* Reports keys beside the space-separated `known`, and takes note of an `allow` among them, which holds from
 * `from` to the mapping's end. */
void gen_check_keys(gen_run_t *run, const gen_node_t *node, gen_pos_t from, const char *known);

/* The text of a scalar, or NULL. */
const char *gen_read_text(gen_run_t *run, const gen_node_t *node);

/* The same for text that is stored, where YAML must not have taken a part for a mapping or a comment. */
const char *gen_read_stored_text(gen_run_t *run, const gen_node_t *node);

/* Whether it is what YAML makes of an unquoted {Id}. */
bool gen_is_unquoted_placeholder(const gen_node_t *node);

const char *gen_read_identifier(gen_run_t *run, const gen_node_t *node);
const char *gen_read_attribute(gen_run_t *run, const gen_node_t *node);
void gen_check_attribute(gen_run_t *run, const char *attribute, gen_pos_t pos);
bool gen_read_bool(gen_run_t *run, const gen_node_t *node, bool fallback);
bool gen_is_true(const gen_node_t *node);
bool gen_is_false(const gen_node_t *node);

/* The position of the text among the space-separated `words`. */
int gen_read_word(gen_run_t *run, const gen_node_t *node, const char *words, int fallback);

/* The items of a sequence; anything else counts as its own only item. */
size_t gen_item_count(const gen_node_t *node);
const gen_node_t *gen_item(const gen_node_t *node, size_t position);

/* The `c_name` of `options`, or else the C spelling of `name`, after `prefix`. */
const char *gen_read_c_name(gen_run_t *run, const gen_node_t *name, const gen_node_t *options,
                            const char *prefix);

/* Whether DynamoDB takes it as the name of a table or an index. */
bool gen_is_resource_name(const char *name);

/* schema.c */

/* Enters a name among the schema's types, or returns NULL. */
gen_declared_t *gen_declare_name(gen_reader_t *reader, const gen_node_t *name, const char *kind);
const char *gen_read_table_name(gen_run_t *run, const gen_node_t *node);

/* enums.c */
void gen_read_enums(gen_reader_t *reader, const gen_node_t *section);

/* custom_types.c */
void gen_read_custom_types(gen_reader_t *reader, const gen_node_t *section);

/* types.c */

bool gen_is_builtin_type(const char *name);
void gen_read_converters(gen_reader_t *reader, const gen_node_t *section);

/* Enters a converter of the user's for `type`, or returns NULL. */
gen_converter_t *gen_declare_converter(gen_reader_t *reader, const gen_node_t *name, const char *type,
                                       const gen_node_t *options);

/* Makes `choice` that of every use of the type that names none. False if the type has one already. */
bool gen_set_choice(gen_reader_t *reader, const char *type, gen_choice_t choice);

/* The `converter` of each enum or document of a section, and then the project's. */
void gen_read_type_converters(gen_reader_t *reader, const gen_node_t *section);
void gen_read_default_converters(gen_reader_t *reader, const gen_node_t *section);

/* Never NULL: after an error the type's kind is 0, and nothing more is said about it. */
const gen_type_t *gen_read_type(gen_reader_t *reader, const gen_node_t *type, const gen_node_t *converter);

static inline bool gen_is_set(const gen_type_t *type) {
    return !type->converter && (type->kind == DYNA_TYPE_SET || type->form == DYNA_FORM_SET);
}

static inline bool gen_is_key_type(const gen_type_t *type) { return gen_is_one_of(type->stored_as, "S N B"); }

static inline bool gen_is_input(const gen_field_t *field) {
    return field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT);
}

/* fields.c: before the keys are read, and after. */
void gen_read_fields(gen_reader_t *reader, gen_draft_t *draft);
void gen_finish_fields(gen_reader_t *reader, gen_draft_t *draft);

/* The node of one of a field's options, or NULL. */
static inline const gen_node_t *gen_option(const gen_field_t *field, const char *key) {
    return gen_get(gen_draft_of(field->owner)->field_nodes[field->position], key);
}

/* initial.c: a default as DynamoDB JSON, or NULL. */
const char *gen_read_initial(gen_run_t *run, const gen_type_t *type, const gen_node_t *node);
/* Of a valid default: its `initial_text` in dyna_field_t, or NULL. */
const char *gen_initial_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node);

/* An integer of the type in plain decimal, or NULL if `text` is none. */
const char *gen_integer_text(gen_run_t *run, const gen_type_t *type, const char *text);

/* keys.c: fills the partition or the sort key of `index`. */
void gen_read_key(gen_reader_t *reader, gen_index_t *index, const gen_node_t *node, bool sort);

/* when.c: reads the `when` of an index, and once the entity has all its indexes, sets the `marker`. */
void gen_read_when(gen_run_t *run, gen_index_t *index, const gen_node_t *node);
void gen_choose_marker(gen_run_t *run, gen_index_t *index);

/* overlap.c: sets `shares_keys`. The table's keys must be free of errors. */
void gen_check_overlap(gen_run_t *run, const gen_table_t *table);

/* entities.c */
void gen_read_entity(gen_reader_t *reader, gen_entity_t *entity);

/* What every kind of index has: its names, from its pair in the schema, and its projection. */
void gen_begin_index(gen_run_t *run, gen_index_t *index, const gen_entity_t *entity, gen_pair_t pair);
void gen_read_projection(gen_run_t *run, gen_index_t *index, const gen_node_t *options);

/* vectors.c: reads those of one entity, and once the tables are known, completes and checks those of each. */
void gen_read_vector_indexes(gen_run_t *run, gen_entity_t *entity, const gen_node_t *section);
void gen_check_vector_indexes(gen_run_t *run, const gen_table_t *table);

/* key_checks.c: what spans the keys of an entity. */
void gen_check_entity_keys(gen_run_t *run, const gen_entity_t *entity);

/* expression_names.c: sets each `expression_name` and the `shortcuts`. */
void gen_name_expressions(gen_run_t *run, gen_schema_t *schema);

/* tables.c: what spans entities. */
void gen_group_tables(gen_reader_t *reader);
void gen_read_collections(gen_reader_t *reader, const gen_node_t *section);
