/* Converters: a stored form of your own, for a type of the schema or for any C type. */
#pragma once

#include <dynaloop/model.h>
#include <dynaloop/value.h>

DYNA_BEGIN_DECLS

/* The functions run on any thread that encodes or decodes, and fail through dyna_fail; the library adds the
 * entity and the attribute path to the message. `object` points to the field's C type, never to a box. Only
 * `write` and `read` are needed. */
struct dyna_converter {
    /* Sets `stored`, which may point into `object` and `arena`. Left unset, the attribute is left out. */
    dyna_code_t (*write)(const void *object, dyna_arena_t *arena, dyna_value_t *stored);
    /* Fills the zeroed `object`, which may point into `arena` and to whatever `stored` points to. */
    dyna_code_t (*read)(const dyna_value_t *stored, dyna_arena_t *arena, void *object);
    /* Whether an attribute that holds `stored` reads as if it were missing. Not asked about the elements of
     * a list, set or map, which would be lost. */
    bool (*counts_as_missing)(const dyna_value_t *stored);
    /* Fills the zeroed `object` when a required attribute is missing, in place of the mapping error. */
    dyna_code_t (*read_missing)(dyna_arena_t *arena, void *object);
    /* For a C type of your own. Without them, a copy is written and read back, and two objects are equal if
     * they store the same. */
    dyna_code_t (*copy)(const void *object, dyna_arena_t *arena, void *copy);
    bool (*equal)(const void *a, const void *b);
};

/* The field that a converter is running for. All of it is constant, and lasts as long as the program. */
struct dyna_conversion {
    const char *entity;    /* the entity, or the document, that declares the field */
    const char *field;     /* as the schema spells it */
    const char *attribute; /* its present stored name, also while a former name is read */
};

/* Inside one of a converter's functions: what this thread is converting. It is the same for an item, a key,
 * the operand of a condition or action, and each element of a list or map. Elsewhere NULL. */
DYNA_API const dyna_converter_context_t *dyna_converter_context(void);

/* The built-in conversion of `object`, a value of the C type behind `type`, for a converter to build on.
 * Results lie in `arena`. A value that is left out of an item, such as an empty set, is stored as unset. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_convert_write(const dyna_type_t *type, const void *object,
                                                      dyna_arena_t *arena, dyna_value_t *stored);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_convert_read(const dyna_type_t *type, const dyna_value_t *stored,
                                                     dyna_arena_t *arena, void *object);

/* Types for those two. Strings, numbers, bools and bytes need none: see dyna_value_str, dyna_value_as_str
 * and their kin. */
DYNA_API extern const dyna_type_t dyna_as_uuid, dyna_as_ulid, dyna_as_date, dyna_as_time, dyna_as_duration;
/* Of a dyna_timestamp_t. */
DYNA_API extern const dyna_type_t dyna_as_timestamp, dyna_as_epoch_seconds, dyna_as_epoch_millis,
    dyna_as_sdk_timestamp, dyna_as_offset_timestamp;
/* Of a bool. */
DYNA_API extern const dyna_type_t dyna_as_bool_number;
/* Of a struct { T *items; size_t count; }, with dyna_str_t, int64_t, dyna_decimal_t or dyna_bytes_t. */
DYNA_API extern const dyna_type_t dyna_as_string_set, dyna_as_int64_set, dyna_as_decimal_set,
    dyna_as_bytes_set;

DYNA_END_DECLS
