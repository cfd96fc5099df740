/* For generated code: the tables that describe keys, and the functions behind the key builders. All of it is
 * safe on any thread. */
#pragma once

#include <dynaloop/key.h>

DYNA_BEGIN_DECLS

typedef enum {
    DYNA_KEY_TEXT = 0, /* the type's own text; also the one part of a plain key */
    DYNA_KEY_RAW,      /* a string that may hold delimiters */
    DYNA_KEY_DIGITS,   /* d<digits> */
    DYNA_KEY_SIGNED,   /* n<digits>.<fraction> */
    DYNA_KEY_TIME,     /* a timestamp, cut to `width` */
    DYNA_KEY_SPELLED,  /* a timestamp in `spelling` */
    DYNA_KEY_EPOCH /* a timestamp as a count since 1970: of seconds, or if `fraction` is 3 of milliseconds */
} dyna_key_format_t;

/* A placeholder, and the literal after it. */
typedef struct {
    const dyna_field_t *field;
    dyna_key_format_t format;
    uint8_t width; /* of its text; 0 if that varies */
    uint8_t digits, fraction;
    dyna_spelling_t spelling;
    dyna_str_t literal;
    uint32_t offset;     /* of its value in the struct of this key's inputs, such as order_pk_t */
    uint32_t key_offset; /* in a key of the table: of its value in the entity's key, such as order_key_t */
    const dyna_key_converter_t *converter; /* for DYNA_TYPE_CUSTOM */
} dyna_key_part_t;

/* One key attribute of a table or index. Two that hold the same attribute of an entity may be distinct. */
struct dyna_key_def {
    dyna_str_t attribute;
    dyna_str_t member; /* `attribute` as JSON, quoted and followed by a colon */
    char type;         /* 'S', 'N' or 'B'; 0 if only the user's converter knows */
    bool sort;
    /* The template as the schema spells it. NULL for a plain key, which has one part and is stored as that
     * field's own attribute. */
    const char *text;
    dyna_str_t prefix; /* the literal before the first placeholder */
    const dyna_key_part_t *parts;
    uint32_t count;
    const char *delimiters;
};

typedef enum {
    DYNA_SORT_ANY = 0,     /* every key of the template */
    DYNA_SORT_EQ,          /* all values */
    DYNA_SORT_BEGINS_WITH, /* the leading values, each whole */
    DYNA_SORT_PARTIAL,     /* the last value is the start of a string */
    DYNA_SORT_BETWEEN,     /* the last value is `from`, and `to` follows it */
    DYNA_SORT_RANGE,       /* the same, without the keys at `to` */
    DYNA_SORT_GE,
    DYNA_SORT_GT,
    DYNA_SORT_LE,
    DYNA_SORT_LT
} dyna_sort_op_t;

/* Room for a value of any type that a key can have; one that may be larger stands here as a pointer. */
typedef union {
    dyna_decimal_t largest;
    const void *pointer;
} dyna_key_slot_t;

static inline bool dyna_key_slot_is_pointer(dyna_type_kind_t kind) {
    return kind == DYNA_TYPE_CUSTOM || kind == DYNA_TYPE_RECORD || kind == DYNA_TYPE_VALUE;
}

/* A sort key condition: what order_sk_t and its like wrap as `base`. Zeroed is none. */
typedef struct {
    dyna_sort_op_t op;
    uint32_t count; /* of the leading inputs that it gives; `to` is not counted */
    dyna_key_slot_t values[DYNA_MAX_KEY_INPUTS + 1];
} dyna_sort_condition_t;

static inline dyna_sort_condition_t dyna_sort_condition(dyna_sort_op_t op, uint32_t count) {
    dyna_sort_condition_t condition;
    memset(&condition, 0, sizeof condition);
    condition.op = op;
    condition.count = count;
    return condition;
}

typedef enum {
    DYNA_KEY_WHOLE = 0,  /* through the literal after the last value given: a key, or a prefix */
    DYNA_KEY_PARTIAL,    /* through the last value given */
    DYNA_KEY_UPPER_BOUND /* the prefix, and then U+10FFFF */
} dyna_key_extent_t;

/* The text of the first `count` inputs, whose values `values` points to. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_key_format(dyna_key_text_t *out, const dyna_key_def_t *key,
                                                   const void *const *values, uint32_t count,
                                                   dyna_key_extent_t extent);

/* Fills the struct of the key's inputs, if formatting them gives `text` back. Strings are views into `text`,
 * so they are not NUL-terminated. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_key_parse(void *inputs, const dyna_key_def_t *key, dyna_str_t text);

/* Whether the values of a key of the table, a partition or a condition can be part of that key; if not,
 * dyna_last_error() says why. */
DYNA_API bool dyna_key_is_valid(const dyna_entity_t *entity, const void *key);
DYNA_API bool dyna_partition_is_valid(const dyna_index_def_t *index, const void *inputs);
DYNA_API bool dyna_sort_condition_is_valid(const dyna_index_def_t *index,
                                           const dyna_sort_condition_t *condition);

/* Fills the key of an entity, which borrows from it. Computed inputs take their memory from `arena`, which
 * may be NULL if there are none. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_key_of(void *key, const dyna_entity_t *entity, const void *record,
                                               dyna_arena_t *arena);

DYNA_END_DECLS
