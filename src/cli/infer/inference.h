/* What the steps of inferring a schema share. The steps are:
 *
 *   groups.c     sorts the sample into entities, by a discriminator or by the literal text of their keys
 *   types.c      finds the fields of an entity or document, and their types
 *   vectors.c    finds the vector indexes of an entity
 *   templates.c  finds the key templates and the indexes of an entity
 *   yaml.c       writes all that down
 *   infer.c      puts the result to the generator and to the checks of `dynaloop check`
 *
 * Where those object, the last four steps run again with a name changed or with less guessed. All memory is
 * the run's, which jumps out if there is none (gen/run.h). */
#pragma once

#include "cli/infer/sample.h"
#include "names.h"

/* How much is guessed about an entity. Each level asks less of the items than the one before, and the last
 * fits any item. */
typedef enum {
    CLI_GUESS_ALL,
    CLI_GUESS_TEXT_KEYS,  /* what a template holds is a string or an integer */
    CLI_GUESS_PLAIN_KEYS, /* no templates */
    CLI_GUESS_NOTHING     /* every field but the keys is an optional `value` */
} cli_guess_level_t;

/* A word that is the whole sort key in this many partitions is literal text, as "profile" would be. */
enum { CLI_ENOUGH_PARTITIONS = 3 };

/* The items of one entity. */
typedef struct {
    const char *name;
    const char *discriminator; /* or NULL */
    const char *label;         /* the last word of literal text in the keys of its first item, or "" */
    const dyna_item_t **items;
    size_t count;
    cli_guess_level_t level;
} cli_group_t;

typedef struct {
    const char *name;      /* without a `?` */
    const char *converter; /* or NULL */
    const char *note;      /* on what is a guess, or NULL */
    bool has_nulls;
} cli_type_guess_t;

typedef struct {
    const char *name, *attribute; /* the second is NULL if only a key holds it */
    const dyna_value_t **values;  /* one for each item or map, NULL where it is missing */
    cli_type_guess_t type;
    bool optional, always_written, ttl;
    const char *label;    /* of a field that only keys hold: the literal text before it, or "" */
    const char *template; /* the attribute is no field, but a key with this template */
    bool is_plain;        /* the attribute is a plain key or feeds a template, so it stays a field */
    bool is_filter;       /* a vector index has it as a filter, and its values are of that type */
} cli_field_guess_t;

typedef struct {
    const dyna_index_spec_t *spec;
    bool sparse;
} cli_index_guess_t;

/* An entity or a document. */
typedef struct {
    const char *name;
    cli_group_t *group; /* the entity's, or that of the first entity that holds the document */
    size_t count;       /* of the items or maps that it was inferred from */
    cli_field_guess_t **fields;
    size_t field_count;
    gen_map_t by_attribute, c_names;
    cli_index_guess_t *indexes;
    size_t index_count;
    bool has_unnamed; /* some attributes have no field */
} cli_record_guess_t;

/* What a line of the schema declares, for when the generator objects to it. */
typedef struct {
    const char *subject; /* "Order", "Order.Total" or "Order/ByStatus"; or NULL */
    cli_group_t *group;
} cli_line_t;

typedef struct {
    gen_run_t *run;
    const cli_sample_t *sample;
    const char *discriminator_attribute; /* or NULL */
    cli_group_t *groups;
    size_t group_count;
    gen_map_t renamed; /* subject -> size_t: how often its name in C has clashed */

    /* Made anew by each attempt. */
    cli_record_guess_t **entities, **documents;
    size_t entity_count, document_count;
    gen_map_t type_names, documents_by_fields;
    gen_string_t yaml;
    cli_line_t *lines;
    size_t line_count;
} cli_inference_t;

/* ---- words.c ---- */

/* Letters, with underscores or dashes between them: what the literal text of a key is made of. */
bool cli_is_word(dyna_str_t text);
bool cli_is_capitals(dyna_str_t word);

/* '#' or '|' if the text holds one; else the ':', '/', '_' or '-' that follows its leading letters; else 0.
 */
char cli_key_delimiter(dyna_str_t text);
static inline bool cli_splits_keys(char delimiter) { return delimiter == '#' || delimiter == '|'; }

/* Whether an attribute is named for being a key, as pk and GSI1-SK are, and not for what it holds. */
bool cli_is_key_name(const char *attribute);

/* ORDER_LINE and orderLine as OrderLine; `otherwise` goes first if that would not start with a letter. */
const char *cli_pascal_case(gen_run_t *run, const char *text, const char *otherwise);
const char *cli_singular(gen_run_t *run, const char *name);

/* `name`, or it with a number, so that in C it differs from all that are `taken`. It is then taken too. */
const char *cli_take_name(gen_run_t *run, gen_map_t *taken, const char *name);

/* The number that `counters` keeps for a text. It starts at 0. */
size_t *cli_counter(gen_run_t *run, gen_map_t *counters, const char *text);

/* ---- groups.c ---- */

void cli_find_groups(cli_inference_t *inference);

/* ---- types.c ---- */

/* The fields of the group's entity, which are all its attributes but the discriminator. */
cli_record_guess_t *cli_guess_entity(cli_inference_t *inference, cli_group_t *group);

/* The type of strings: a timestamp, date, UUID or ULID if all are one in the same spelling. NULLs are
 * skipped. */
cli_type_guess_t cli_guess_strings(const dyna_value_t *const *values, size_t count);

/* Adds a field, with a name like `name` and no values yet. */
cli_field_guess_t *cli_add_field(gen_run_t *run, cli_record_guess_t *record, const char *name,
                                 const char *attribute);

/* ---- templates.c ---- */

void cli_guess_keys(cli_inference_t *inference, cli_record_guess_t *entity);

/* The field of an attribute that an index reads, or NULL if no item has it. In an empty table it is added. */
cli_field_guess_t *cli_indexed_field(gen_run_t *run, cli_record_guess_t *entity, const char *attribute);

/* Keeps the field from becoming a template, and gives it a type that is stored as `kind`. */
void cli_make_plain(cli_field_guess_t *field, dyna_value_kind_t kind, size_t items);

/* ---- vectors.c ---- */

/* Comes before cli_guess_keys, since what a search compares must stay a field. */
void cli_guess_vector_indexes(cli_inference_t *inference, cli_record_guess_t *entity);

/* ---- yaml.c ---- */

void cli_write_yaml(cli_inference_t *inference);
