/* The grammar and the rules of key templates. The generator compiles a template here into the parts that it
 * emits, and text.h formats and parses keys by those parts. */
#pragma once

#include <dynaloop/key.h>

/* What a template needs to know of the field that a placeholder names. */
typedef struct {
    const void *field;     /* the caller's own */
    dyna_type_kind_t kind; /* 0: the field has an error of its own, so nothing is reported of it */
    bool aliased;          /* an enum with two names for one number */
    bool has_key_text;     /* a custom type with a dyna_key_converter_t */
    bool key_sorts;        /* that text sorts as its values do */
    uint8_t key_width;     /* of that text; 0 if it varies */
    bool optional;         /* `T?`, or omitted when empty */
    bool key_only;
    bool defaults_to_empty;
} dyna_template_input_t;

typedef enum { DYNA_TEMPLATE_ERROR, DYNA_TEMPLATE_WARNING, DYNA_TEMPLATE_NOTE } dyna_template_severity_t;

typedef struct {
    dyna_template_severity_t severity;
    const char *rule;    /* static, such as "template-syntax" */
    size_t offset;       /* in bytes, into the template */
    const char *message; /* says how to fix it; valid during the report */
} dyna_template_problem_t;

/* Where a template stands, and how to reach its schema. */
typedef struct {
    bool sort;           /* in a sort key */
    bool table;          /* in the table's key, not in an index */
    bool ends_table_key; /* the table's sort key, or its partition key if it has none */
    bool sparse;         /* in a sparse index */
    /* Fills the zeroed `input`; false if there is no such field. */
    bool (*find)(dyna_str_t name, dyna_template_input_t *input, void *ctx);
    void (*report)(const dyna_template_problem_t *problem, void *ctx);
    void *ctx;
} dyna_template_context_t;

typedef struct {
    dyna_key_part_t part; /* its format, width, digits, fraction, spelling and literal */
    dyna_template_input_t input;
    dyna_str_t name;
    size_t offset;  /* of its opening brace */
    bool bare;      /* it names no format */
    bool lossless;  /* the key holds the whole value, so a read can restore it */
    bool ordered;   /* its text sorts like its value: between, ge, gt, le and lt exist */
    bool has_range; /* ordered, and something follows it */
} dyna_placeholder_t;

/* A prefix, an upper bound and begins-with exist at each literal that is not empty, if `count` is not 0. */
typedef struct {
    dyna_str_t text;
    dyna_str_t prefix; /* the literal before the first placeholder; literals have their braces unescaped */
    dyna_placeholder_t placeholders[DYNA_MAX_KEY_INPUTS];
    uint32_t count;
    char delimiters[2 * DYNA_MAX_KEY_INPUTS + 1];
    bool has_partial; /* the last placeholder is a string */
    bool valid;       /* no error was reported */
} dyna_template_t;

/* Compiles `text` and reports each problem that one template can have; a format that is wrong falls back to
 * the type's default. The result borrows from `text` and `arena`. Fails only if memory runs out.
 *
 * What spans templates is the caller's, from `lossless`, `part.format` and `delimiters`: a key-only field
 * that no key holds, a sparse index without an optional input, computed inputs, and a field that is raw in
 * one template and strict in another. */
dyna_code_t dyna_template_compile(dyna_template_t *out, dyna_str_t text,
                                  const dyna_template_context_t *context, dyna_arena_t *arena);
