/* What the files of the record codec share. A failure adds to the error path, as in value/parts.h. */
#pragma once

#include "codec/record/record.h"
#include "codec/value/parts.h"
#include "core/types/scalar.h"

#include <dynaloop/ulid.h>

#include <dynaloop/time.h>

typedef struct dyna_kept dyna_kept_t;

struct dyna_extras {
    dyna_kept_t *kept; /* see kept.h */
    dyna_item_t unknown;
    dyna_item_t
        enums; /* by attribute: what lenient enums that read as UNKNOWN held, and their indexes' markers */
    bool partial;
    bool has_zeroed_id; /* a uuid or ulid was read as all zeros, so it was not forgotten */
};

/* Makes dyna_converter_context give that of `type`, and returns what to pass to dyna_converter_leave
 * afterwards. */
const dyna_converter_context_t *dyna_converter_enter(const dyna_type_t *type);
void dyna_converter_leave(const dyna_converter_context_t *outer);

/* Runs the converter's `read_missing`, which it must have. */
dyna_code_t dyna_converter_read_missing(const dyna_type_t *type, dyna_arena_t *arena, void *object);

/* Any list, set or map. */
typedef struct DYNA_MAY_ALIAS {
    char *items;
    size_t count;
} dyna_array_t;

static inline const dyna_extras_t *dyna_extras_of(const dyna_record_t *record, const void *object) {
    const dyna_extras_t *extras;
    memcpy((void *)&extras, (const char *)object + record->extras_slot, sizeof extras);
    return extras;
}

/* A record without fields has a NULL array, and C allows no arithmetic on that. */
static inline const dyna_field_t *dyna_fields_end(const dyna_record_t *record) {
    return record->fields ? record->fields + record->field_count : NULL;
}

static inline size_t dyna_slot_size(const dyna_type_t *type) {
    return type->boxed ? sizeof(void *) : type->size;
}

static inline bool dyna_type_is_set(const dyna_type_t *type) {
    return !type->converter && (type->kind == DYNA_TYPE_SET || type->form == DYNA_FORM_SET);
}

/* What a type that is no set is stored as, leaving converters aside. */
static inline dyna_value_kind_t dyna_scalar_kind(const dyna_type_t *type) {
    static const uint8_t kinds[DYNA_TYPE_CUSTOM + 1] = {
        [DYNA_TYPE_STRING] = DYNA_VALUE_S,   [DYNA_TYPE_BOOL] = DYNA_VALUE_BOOL,
        [DYNA_TYPE_INT] = DYNA_VALUE_N,      [DYNA_TYPE_UINT] = DYNA_VALUE_N,
        [DYNA_TYPE_FLOAT] = DYNA_VALUE_N,    [DYNA_TYPE_DECIMAL] = DYNA_VALUE_N,
        [DYNA_TYPE_UUID] = DYNA_VALUE_S,     [DYNA_TYPE_TIMESTAMP] = DYNA_VALUE_S,
        [DYNA_TYPE_DATE] = DYNA_VALUE_S,     [DYNA_TYPE_TIME] = DYNA_VALUE_S,
        [DYNA_TYPE_DURATION] = DYNA_VALUE_S, [DYNA_TYPE_BYTES] = DYNA_VALUE_B,
        [DYNA_TYPE_ENUM] = DYNA_VALUE_S,     [DYNA_TYPE_FLAGS] = DYNA_VALUE_N,
        [DYNA_TYPE_RECORD] = DYNA_VALUE_M,   [DYNA_TYPE_LIST] = DYNA_VALUE_L,
        [DYNA_TYPE_MAP] = DYNA_VALUE_M,      [DYNA_TYPE_ULID] = DYNA_VALUE_S};
    if (!type->form) return (dyna_value_kind_t)kinds[type->kind];
    bool number = type->form == DYNA_FORM_EPOCH_SECONDS || type->form == DYNA_FORM_EPOCH_MILLIS ||
                  type->form == DYNA_FORM_NUMBER;
    return number ? DYNA_VALUE_N : type->form == DYNA_FORM_SET ? DYNA_VALUE_L : DYNA_VALUE_S;
}

static inline dyna_value_kind_t dyna_set_kind(const dyna_type_t *element) {
    dyna_value_kind_t kind = dyna_scalar_kind(element);
    return kind == DYNA_VALUE_N ? DYNA_VALUE_NS : kind == DYNA_VALUE_B ? DYNA_VALUE_BS : DYNA_VALUE_SS;
}

/* Whether `value` is the UNKNOWN of a lenient enum. */
static inline bool dyna_enum_is_unknown(const dyna_type_t *type, const void *value) {
    return type->kind == DYNA_TYPE_ENUM && type->enumeration->lenient &&
           dyna_load_uint(value, type->size) == (uint64_t)type->enumeration->count + 1;
}

/* Whether two slots hold equal values, as dyna_record_equal compares fields. */
bool dyna_slots_equal(const dyna_type_t *type, const void *first, const void *second);

/* Leaves the first of each group of equal elements. `arena` serves for scratch memory. */
dyna_code_t dyna_set_drop_duplicates(const dyna_type_t *type, dyna_array_t *set, dyna_arena_t *arena);

/* Whether a write of the value, a number, bool, UUID or time, gives exactly `text`. */
bool dyna_is_own_text(const dyna_type_t *type, const void *value, dyna_str_t text);

/* An arena for computed fields, converters and json, made when first needed. */
typedef struct {
    dyna_buf_t *buf;
    dyna_arena_t *scratch;
} dyna_encoder_t;

dyna_code_t dyna_encoder_scratch(dyna_encoder_t *writer);

/* Frees the scratch, ends the error path at `root` and checks the buffer. */
dyna_code_t dyna_encoder_end(dyna_encoder_t *writer, dyna_code_t code, const char *root);

/* dyna_typed_write, on level `depth`; `absent` is not NULL. */
dyna_code_t dyna_write_typed(dyna_encoder_t *writer, const dyna_type_t *type, uint32_t flags,
                             const void *value, unsigned depth, bool *absent);

/* Points `*object` to a copy in the scratch if it has unset fields that have defaults. */
dyna_code_t dyna_apply_defaults(dyna_encoder_t *writer, const dyna_record_t *record, const void **object);

/* The encoder's fast path. Writes fields as members that end in a comma, for as long as they are scalars that
 * need no escape and cannot be refused, and returns the first that is not. */
const dyna_field_t *dyna_write_simple_fields(dyna_buf_t *buf, const dyna_field_t *field,
                                             const dyna_field_t *end, const char *object);

/* A record's attributes, which are on level `depth`, as an object. */
dyna_code_t dyna_write_record(dyna_encoder_t *writer, const dyna_record_t *record, const void *object,
                              const int64_t *version, unsigned depth);

/* Parses the buffer, unless `written` is an error, and frees it either way. */
dyna_code_t dyna_parse_written(dyna_buf_t *buf, dyna_code_t written, dyna_arena_t *arena, dyna_node_t *root);

typedef struct {
    const struct dyna_json_document *document;
    dyna_arena_t *arena;
    bool partial;
} dyna_reader_t;

/* What the decoder's inner functions return in place of DYNA_OK for a value that a write might spell
 * otherwise. It travels like a failure, so that our own form pays nothing, up to the field, which keeps the
 * value. */
#define DYNA_READ_FOREIGN ((dyna_code_t)127)

static inline dyna_code_t dyna_own_if(bool own) { return own ? DYNA_OK : DYNA_READ_FOREIGN; }

/* Like dyna_read_scalar below, but it may return DYNA_READ_FOREIGN. */
dyna_code_t dyna_read_spelling(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out);

/* These three (read_foreign.c) return DYNA_READ_FOREIGN or a failure. `ticks_a_unit` is a power of ten. */
DYNA_COLD dyna_code_t dyna_read_foreign_timestamp(const dyna_type_t *type, dyna_str_t text,
                                                  dyna_timestamp_t *out);
DYNA_COLD dyna_code_t dyna_read_foreign_epoch(dyna_str_t text, int64_t ticks_a_unit, dyna_timestamp_t *out);

/* A timestamp in milliseconds or in a declared spelling, and a ULID. */
dyna_code_t dyna_read_declared_timestamp(const dyna_type_t *type, dyna_str_t text, dyna_timestamp_t *out);
dyna_code_t dyna_read_ulid(dyna_str_t text, dyna_ulid_t *out);
DYNA_COLD dyna_code_t dyna_read_other_kind(const dyna_type_t *type, dyna_value_kind_t found,
                                           dyna_node_t contents, dyna_arena_t *arena, void *out);

/* The error for a value of a kind that the type does not take. */
DYNA_COLD dyna_code_t dyna_refuse_kind(const dyna_type_t *type, dyna_value_kind_t found);

/* Reads the text of an S, N or B as a value of `type`. Eight bytes of an enum's must be readable. */
dyna_code_t dyna_read_scalar(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out);

/* Reads a field's default into its zeroed slot. */
dyna_code_t dyna_read_initial(const dyna_field_t *field, dyna_arena_t *arena, void *slot);

/* Reads an attribute value into a zeroed slot. If `missing` is not NULL, it is set, and the slot left alone,
 * for a value that counts as missing. */
dyna_code_t dyna_read_slot(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                           void *slot, bool *missing);

enum { DYNA_FEW_FIELDS = 64, DYNA_FEW_KEYS = 16 };

/* Attribute values that a pass notes, to check the item's keys at its end. The pass says which are set. */
typedef struct {
    struct {
        const dyna_name_t *name;
        const uint64_t *value; /* an S */
    } keys[DYNA_FEW_KEYS];
    const uint64_t
        *inputs[DYNA_FEW_FIELDS]; /* by field: key inputs other than strings, stored in our own form */
} dyna_key_notes_t;

/* What a pass over an item's attributes found. */
typedef struct {
    const dyna_reader_t *reader;
    const dyna_record_t *record;
    dyna_node_t item;
    char *object;
    bool *seen; /* for each field */
    const uint64_t *first_unknown;
    size_t unknown_count;
    uint32_t former_ranks;  /* the highest rank of a former name, plus one */
    bool has_missing_value; /* an attribute holds a value that counts as missing, such as NULL */
    uint32_t key_count;     /* in `notes`; above DYNA_FEW_KEYS if the item has more to check than those */
    uint64_t noted_inputs;  /* a bit for each field that is in `notes` */
    dyna_key_notes_t *notes;
    uint32_t unread;  /* how many fields have not been seen */
    dyna_code_t code; /* why the pass stopped early */
} dyna_pass_t;

/* Reads the attribute value at `at` into the field, keeps it if need be, and marks the field as seen unless
 * the value counts as missing. */
dyna_code_t dyna_read_field(const dyna_reader_t *reader, dyna_pass_t *pass, uint32_t position,
                            const uint64_t *at);

/* After `field` was read from `at` with `code`: keeps a foreign form or what a lenient enum held, or adds the
 * field to the error path. */
DYNA_COLD dyna_code_t dyna_pass_recover(const dyna_reader_t *reader, dyna_pass_t *pass,
                                        const dyna_field_t *field, const uint64_t *at, dyna_code_t code);

/* Reads former names, fills what is missing, and keeps unknown attributes. */
dyna_code_t dyna_pass_finish(const dyna_reader_t *reader, dyna_pass_t *pass);

/* The object's extras, which are made if it has none. */
dyna_code_t dyna_need_extras(const dyna_record_t *record, dyna_arena_t *arena, void *object,
                             dyna_extras_t **extras);

dyna_code_t dyna_mark_partial(const dyna_record_t *record, dyna_arena_t *arena, void *object);

/* Fails, naming what was found, unless the item's discriminator is missing or the entity's. */
DYNA_COLD dyna_code_t dyna_check_discriminator(const dyna_entity_t *entity, dyna_node_t item);

/* Where the value of a zeroed slot goes: the slot, or a new zeroed box. NULL if memory ran out. */
static inline void *dyna_slot_open(const dyna_type_t *type, dyna_arena_t *arena, void *slot) {
    if (!type->boxed) return slot;
    void *box = dyna_arena_take(arena, type->size);
    memcpy(slot, (void *)&box, sizeof box);
    return box ? memset(box, 0, type->size) : NULL;
}
