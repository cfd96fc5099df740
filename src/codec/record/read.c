/* The decoder's hot path: from the parser's tape straight into structs. What an item lacks, or has beyond the
 * schema, is left to read_finish.c. Every slot is zeroed before it is read into. */
#include "codec/json/real.h"
#include "codec/record/kept.h"
#include "codec/record/key.h"
#include "core/names.h"
#include "core/types/foreign_text.h"
#include "core/types/time_text.h"

#include <float.h>

/* Rare and large cases are not inlined, so that the loops keep few registers and a small stack frame. */
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

enum { FEW_FIELDS = 64, FEW_KEYS = 16 };

static dyna_code_t read_record(const dyna_reader_t *reader, const dyna_record_t *record, const uint64_t *at,
                               char *object);

INLINE dyna_node_t node_at(const dyna_reader_t *reader, const uint64_t *at) {
    return (dyna_node_t){at, reader->document};
}

/* What follows an attribute value. */
INLINE const uint64_t *after(const dyna_reader_t *reader, const uint64_t *at) {
    if (__builtin_expect(dyna_tape_is(at, DYNA_NODE_OBJECT), 1))
        return dyna_tape_after_container(reader->document, at);
    return dyna_node_after(node_at(reader, at)).at;
}

INLINE dyna_code_t number_read(dyna_number_status_t status) {
    return status == DYNA_NUMBER_OK ? DYNA_OK : dyna_refuse_number(DYNA_E_MAPPING, status);
}

INLINE dyna_code_t own_if(bool own) { return own ? DYNA_OK : DYNA_READ_FOREIGN; }

INLINE dyna_code_t any_spelling(dyna_code_t code) { return code == DYNA_READ_FOREIGN ? DYNA_OK : code; }

DYNA_COLD static dyna_code_t not_a(const char *what) {
    return dyna_fail(DYNA_E_MAPPING, "the text is not %s", what);
}

DYNA_COLD static dyna_code_t overflow(const char *family, size_t size) {
    return dyna_fail(DYNA_E_MAPPING, "the number is out of the range of %s%zu", family, size * 8);
}

NOINLINE dyna_code_t read_int(dyna_str_t text, size_t size, void *out) {
    int64_t number = 0;
    dyna_number_status_t status = dyna_int_read(&number, text);
    int64_t high = number >> (8 * size - 1);
    if (status == DYNA_NUMBER_TOO_LARGE || (high != 0 && high != -1)) return overflow("int", size);
    dyna_store_uint(out, size, (uint64_t)number);
    return number_read(status);
}

NOINLINE dyna_code_t read_uint(dyna_str_t text, size_t size, void *out) {
    uint64_t number = 0;
    dyna_number_status_t status = dyna_uint_read(&number, text);
    if (status == DYNA_NUMBER_TOO_LARGE || number >> (8 * size - 1) > 1) return overflow("uint", size);
    dyna_store_uint(out, size, number);
    return number_read(status);
}

/* Languages without unsigned enums store the top bit as a sign. */
NOINLINE dyna_code_t read_flags(dyna_str_t text, size_t size, void *out) {
    if (!text.len || text.ptr[0] != '-') return read_uint(text, size, out);
    DYNA_TRY(read_int(text, size, out));
    return DYNA_READ_FOREIGN;
}

NOINLINE dyna_code_t read_real(dyna_str_t text, size_t size, void *out) {
    double number = 0;
    DYNA_TRY(number_read(dyna_real_read(&number, text, size == sizeof(float))));
    if (size == sizeof(float))
        *(float *)out = (float)number;
    else
        *(double *)out = number;
    /* So few digits survive rounding. Keeping a longer text costs less than writing the number to compare. */
    if (size == sizeof(double)) return own_if(text.len <= DBL_DIG);
    return own_if(text.len == 1 || (text.len <= FLT_DIG && (number >= FLT_MIN || number <= -FLT_MIN)));
}

NOINLINE dyna_code_t read_number_as_bool(dyna_str_t text, bool *out) {
    dyna_decimal_t number;
    DYNA_TRY(number_read(dyna_decimal_read(&number, text)));
    *out = dyna_decimal_sign(number) != 0;
    return own_if(text.len == 1 && text.ptr[0] <= '1');
}

NOINLINE dyna_code_t read_epoch_seconds(dyna_str_t text, dyna_timestamp_t *out) {
    int64_t seconds = 0;
    if (dyna_int_read(&seconds, text) == DYNA_NUMBER_OK) *out = dyna_timestamp_from_time_t((time_t)seconds);
    return out->set ? DYNA_OK : dyna_read_foreign_epoch(text, DYNA_TICKS_PER_SECOND, out);
}

NOINLINE dyna_code_t read_timestamp(dyna_str_t text, const dyna_type_t *type, dyna_timestamp_t *out) {
    dyna_form_t form = type->form;
    if (form == DYNA_FORM_EPOCH_SECONDS) return read_epoch_seconds(text, out);
    if (form == DYNA_FORM_EPOCH_MILLIS || form == DYNA_FORM_SPELLED)
        return dyna_read_declared_timestamp(type, text, out);
    if (!dyna_timestamp_read(out, text)) return dyna_read_foreign_timestamp(type, text, out);
    if (form == DYNA_FORM_OFFSET_TIMESTAMP) {
        enum { SIGN = DYNA_PRECISION_TICKS - 1, LEN = SIGN + sizeof "+00:00" - 1 };
        return own_if(text.len == LEN && text.ptr[SIGN] == (out->offset_minutes < 0 ? '-' : '+'));
    }
    out->offset_minutes = 0;
    size_t len = form == DYNA_FORM_SDK_TIMESTAMP ? DYNA_PRECISION_MS : DYNA_PRECISION_TICKS;
    return own_if(text.len == len && text.ptr[len - 1] == 'Z');
}

NOINLINE dyna_code_t read_uuid(dyna_str_t text, dyna_uuid_t *out) {
    if (!dyna_uuid_read(out, text))
        return dyna_uuid_read_any(out, text) ? DYNA_READ_FOREIGN : not_a("a UUID");
    /* The nil UUID is written only where it was read, so the struct must note it. */
    if (dyna_uuid_equal(*out, (dyna_uuid_t){0})) return DYNA_READ_FOREIGN;
    /* Digits, hyphens and small letters all have this bit, and capitals do not. */
    const uint64_t small = 0x2020202020202020U;
    const char *at = text.ptr;
    return own_if((small & dyna_name_word(at) & dyna_name_word(at + 8) & dyna_name_word(at + 16) &
                   dyna_name_word(at + 24) & dyna_name_word(at + 28)) == small);
}

NOINLINE dyna_code_t read_time(dyna_str_t text, dyna_time_t *out) {
    if (dyna_time_read(out, text)) return own_if(text.len == strlen("12:00:00.0000000"));
    return dyna_time_read_any(out, text) ? DYNA_READ_FOREIGN : not_a("a time such as 12:00:00.0000000");
}

NOINLINE dyna_code_t read_duration(dyna_str_t text, dyna_duration_t *out) {
    if (!dyna_duration_read(out, text)) return not_a("a duration such as 1.02:03:04");
    /* We write seven digits of a fraction or none, and no days, sign or digit of days that is zero. */
    size_t sign = out->ticks < 0;
    size_t clock_len = out->ticks % DYNA_TICKS_PER_SECOND ? strlen("12:00:00.0000000") : strlen("12:00:00");
    if (text.len < sign + clock_len) return DYNA_READ_FOREIGN;
    size_t clock = text.len - clock_len;
    return own_if(text.ptr[clock + 2] == ':' && text.ptr[clock + 5] == ':' &&
                  (clock == sign || text.ptr[sign] > '0'));
}

DYNA_COLD static dyna_code_t no_member(const dyna_enum_t *enumeration) {
    return dyna_fail(DYNA_E_MAPPING, "the value is no member of %s", enumeration->name);
}

NOINLINE dyna_code_t read_enum_number(dyna_str_t text, const dyna_type_t *type, void *out) {
    const dyna_enum_t *enumeration = type->enumeration;
    int64_t number = 0;
    DYNA_TRY(number_read(dyna_int_read(&number, text)));
    /* Members are mostly numbered in steps of one, so the search starts where that would put it. */
    uint64_t guess = (uint64_t)number - (uint64_t)enumeration->members[0].number;
    uint64_t at = guess < enumeration->count && enumeration->members[guess].number == number ? guess : 0;
    while (at < enumeration->count && enumeration->members[at].number != number) at++;
    if (at == enumeration->count) return no_member(enumeration);
    dyna_store_uint(out, type->size, at + 1);
    return DYNA_OK;
}

NOINLINE dyna_code_t read_enum(dyna_str_t text, const dyna_type_t *type, void *out) {
    if (type->form == DYNA_FORM_NUMBER) return read_enum_number(text, type, out);
    const dyna_name_t *member = dyna_name_find(&type->enumeration->names, text);
    if (!member->role) return no_member(type->enumeration);
    dyna_store_uint(out, type->size, member->field + 1);
    return DYNA_OK;
}

INLINE dyna_code_t read_scalar(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out) {
    if (type->kind == DYNA_TYPE_STRING) {
        *(dyna_str_t *)out = text;
        return DYNA_OK;
    }
    switch (type->kind) {
    case DYNA_TYPE_BOOL: return read_number_as_bool(text, out);
    case DYNA_TYPE_INT: return read_int(text, type->size, out);
    case DYNA_TYPE_FLOAT: return read_real(text, type->size, out);
    case DYNA_TYPE_DECIMAL: return number_read(dyna_decimal_read(out, text));
    case DYNA_TYPE_UUID: return read_uuid(text, out);
    case DYNA_TYPE_ULID: return dyna_read_ulid(text, out);
    case DYNA_TYPE_TIMESTAMP: return read_timestamp(text, type, out);
    case DYNA_TYPE_DATE: return dyna_date_read(out, text) ? DYNA_OK : not_a("a date such as 2026-10-31");
    case DYNA_TYPE_TIME: return read_time(text, out);
    case DYNA_TYPE_DURATION: return read_duration(text, out);
    case DYNA_TYPE_FLAGS: return read_flags(text, type->size, out);
    case DYNA_TYPE_BYTES: return dyna_read_bytes(text, arena, out);
    case DYNA_TYPE_ENUM: return read_enum(text, type, out);
    default: return read_uint(text, type->size, out);
    }
}

dyna_code_t dyna_read_scalar(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out) {
    return any_spelling(read_scalar(arena, type, text, out));
}

/* A value that is stored as S, N or B: `found` says which it was, and `at` holds its text. */
NOINLINE dyna_code_t read_text(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                               const uint64_t *at, void *out) {
    dyna_value_kind_t expected = dyna_scalar_kind(type);
    if (found != expected || !dyna_tape_is(at, DYNA_NODE_STRING))
        return dyna_read_other_kind(type, found, node_at(reader, at), reader->arena, out);
    DYNA_TRY(read_scalar(reader->arena, type, dyna_node_text(node_at(reader, at)), out));
    /* The service does not normalize a number that is stored as text, such as 007. */
    return own_if(type->form != DYNA_FORM_TEXT);
}

static dyna_code_t read_array(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, dyna_array_t *out);

/* Whether plain JSON says all of it: it has no set or binary value, and no NULL in a map. */
static bool is_plain_json(const dyna_value_t *value) {
    for (size_t i = 0; value->kind == DYNA_VALUE_L && i < value->as.list.count; i++)
        if (!is_plain_json(&value->as.list.items[i])) return false;
    for (size_t i = 0; value->kind == DYNA_VALUE_M && i < value->as.map.count; i++) {
        const dyna_value_t *member = &value->as.map.attributes[i].value;
        if (member->kind == DYNA_VALUE_NULL || !is_plain_json(member)) return false;
    }
    return value->kind != DYNA_VALUE_B && !dyna_value_kind_is_set(value->kind);
}

NOINLINE dyna_code_t read_json(const dyna_reader_t *reader, const uint64_t *at, dyna_str_t *out) {
    dyna_value_t stored;
    DYNA_TRY(dyna_read_value(node_at(reader, at), reader->arena, &stored));
    DYNA_TRY(dyna_value_to_plain_json(&stored, reader->arena, out));
    return own_if(is_plain_json(&stored));
}

/* The attribute value at `at`, which is of kind `found`, in the type's own form. */
INLINE dyna_code_t read_value(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, void *out) {
    const uint64_t *contents = at + 2;
    switch (type->kind) {
    case DYNA_TYPE_BOOL:
        if (type->form == DYNA_FORM_NUMBER) break;
        if (found != DYNA_VALUE_BOOL ||
            dyna_tape_is(contents, DYNA_NODE_TRUE) == dyna_tape_is(contents, DYNA_NODE_FALSE))
            break;
        *(bool *)out = dyna_tape_is(contents, DYNA_NODE_TRUE);
        return DYNA_OK;
    case DYNA_TYPE_VALUE: return dyna_read_value(node_at(reader, at), reader->arena, out);
    case DYNA_TYPE_JSON: return read_json(reader, at, out);
    case DYNA_TYPE_RECORD:
        if (found != DYNA_VALUE_M || !dyna_tape_is(contents, DYNA_NODE_OBJECT))
            return dyna_refuse_kind(type, found);
        return read_record(reader, type->record, contents, out);
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: return read_array(reader, type, found, contents, out);
    default: break;
    }
    return read_text(reader, type, found, contents, out);
}

NOINLINE dyna_code_t read_converted(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                                    void *slot, bool *missing) {
    dyna_value_t stored;
    DYNA_TRY(dyna_read_value(node_at(reader, at), reader->arena, &stored));
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    bool skipped =
        missing && type->converter->counts_as_missing && type->converter->counts_as_missing(&stored);
    void *out = skipped ? NULL : dyna_slot_open(type, reader->arena, slot);
    dyna_code_t code = out ? type->converter->read(&stored, reader->arena, out) : DYNA_E_NO_MEMORY;
    dyna_converter_leave(outer);
    if (skipped) {
        *missing = true;
        return DYNA_OK;
    }
    DYNA_TRY(code);
    return DYNA_READ_FOREIGN; /* only writing it would tell */
}

INLINE dyna_code_t read_slot(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                             void *slot, bool *missing) {
    dyna_node_t contents;
    dyna_value_kind_t found = dyna_value_open(node_at(reader, at), &contents);
    if (found == DYNA_VALUE_NULL && (missing || type->optional) && dyna_null_is_missing(type)) {
        if (missing) *missing = true;
        return dyna_tape_is(contents.at, DYNA_NODE_TRUE) ? DYNA_OK : dyna_malformed_value();
    }
    if (type->empty_string_is_missing && missing && found == DYNA_VALUE_S &&
        dyna_tape_is(contents.at, DYNA_NODE_STRING) && !dyna_node_text(contents).len) {
        *missing = true;
        return DYNA_OK;
    }
    if (type->converter) return read_converted(reader, type, at, slot, missing);
    void *out = dyna_slot_open(type, reader->arena, slot);
    return out ? read_value(reader, type, found, at, out) : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_read_slot(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                           void *slot, bool *missing) {
    return any_spelling(read_slot(reader, type, at, slot, missing));
}

/* For a loop over elements: returns a failure with its place, and notes a foreign form in `result`. */
#define TRY_ELEMENT(step, position, result, call)                                                            \
    do {                                                                                                     \
        dyna_code_t read_ = (call);                                                                          \
        if (__builtin_expect(read_ == DYNA_OK, 1)) break;                                                    \
        if (read_ != DYNA_READ_FOREIGN) return dyna_error_path_##step(read_, position);                      \
        (result) = read_;                                                                                    \
    } while (0)

static dyna_code_t read_set(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t kind,
                            const uint64_t *at, const dyna_array_t *out) {
    size_t i = 0;
    dyna_code_t result = DYNA_OK;
    if (type->element->kind == DYNA_TYPE_STRING)
        for (dyna_str_t *texts = (dyna_str_t *)out->items; dyna_tape_is(at, DYNA_NODE_STRING); at++)
            texts[i++] = dyna_node_text(node_at(reader, at));
    for (; i < out->count; i++, at++)
        TRY_ELEMENT(index, i, result,
                    read_text(reader, type->element, kind, at, out->items + i * type->entry_size));
    return result;
}

NOINLINE dyna_code_t read_map(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                              const dyna_array_t *out) {
    dyna_code_t result = DYNA_OK;
    for (size_t i = 0; i < out->count; i++, at = after(reader, at + 1)) {
        char *entry = out->items + i * type->entry_size;
        *(dyna_str_t *)entry = dyna_node_text(node_at(reader, at));
        TRY_ELEMENT(entry, i, result,
                    read_slot(reader, type->element, at + 1, entry + type->value_offset, NULL));
    }
    return result;
}

static dyna_code_t read_array(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, dyna_array_t *out) {
    bool map = type->kind == DYNA_TYPE_MAP, set = dyna_type_is_set(type);
    dyna_value_kind_t expected = set ? dyna_set_kind(type->element) : map ? DYNA_VALUE_M : DYNA_VALUE_L;
    if (found != expected || !dyna_tape_is(at, map ? DYNA_NODE_OBJECT : DYNA_NODE_ARRAY))
        return dyna_refuse_kind(type, found);
    out->count = dyna_node_count(node_at(reader, at++));
    if (!out->count) return DYNA_OK;
    out->items = dyna_arena_take(reader->arena, out->count * type->entry_size);
    if (!out->items) return DYNA_E_NO_MEMORY;
    if (set) return read_set(reader, type, dyna_set_element_kind(found), at, out);
    memset(out->items, 0, out->count * type->entry_size);
    if (map) return read_map(reader, type, at, out);
    dyna_code_t result = DYNA_OK;
    for (size_t i = 0; i < out->count; i++, at = after(reader, at))
        TRY_ELEMENT(index, i, result,
                    read_slot(reader, type->element, at, out->items + i * type->entry_size, NULL));
    return result;
}

INLINE bool is_own_discriminator(const dyna_reader_t *reader, const dyna_entity_t *entity,
                                 const uint64_t *at) {
    dyna_node_t contents;
    return dyna_value_open(node_at(reader, at), &contents) == DYNA_VALUE_S &&
           dyna_str_equal(dyna_node_str(contents), entity->discriminator);
}

/* A member that is not read as a field. */
NOINLINE dyna_code_t read_other(const dyna_reader_t *reader, dyna_pass_t *pass, const dyna_name_t *name,
                                const uint64_t *at) {
    if (name->role == DYNA_NAME_DISCRIMINATOR &&
        !is_own_discriminator(reader, pass->record->entity, at + 1)) {
        DYNA_TRY(dyna_check_discriminator(pass->record->entity, pass->item));
        return dyna_fail(DYNA_E_MAPPING, "the item has two discriminators");
    }
    if (name->role == DYNA_NAME_UNKNOWN && !pass->unknown_count++) pass->first_unknown = at;
    if (name->role == DYNA_NAME_FORMER && name->rank >= pass->former_ranks)
        pass->former_ranks = name->rank + 1;
    return DYNA_OK;
}

/* Any field. Returns whether it was read in `*read`, which it was not if its value counts as missing. */
INLINE dyna_code_t read_field(const dyna_reader_t *reader, dyna_pass_t *pass, const dyna_field_t *field,
                              const uint64_t *at, bool *read) {
    void *slot = pass->object + field->offset;
    bool missing = false;
    dyna_code_t code = read_slot(reader, field->type, at, slot, &missing);
    *read = !missing;
    if (__builtin_expect(code == DYNA_OK && !missing && !(field->flags & DYNA_FIELD_OMIT_EMPTY), 1))
        return DYNA_OK;
    pass->has_missing_value |= missing;
    /* A write would leave these out. */
    if (code == DYNA_OK &&
        (missing || dyna_typed_is_absent(field->type, field->flags, dyna_slot_value(field->type, slot))))
        code = DYNA_READ_FOREIGN;
    return code == DYNA_OK ? code : dyna_pass_recover(reader, pass, field, at, code);
}

dyna_code_t dyna_read_field(const dyna_reader_t *reader, dyna_pass_t *pass, uint32_t position,
                            const uint64_t *at) {
    return read_field(reader, pass, &pass->record->fields[position], at, &pass->seen[position]);
}

/* The templated keys of an item, noted until its fields have been read. */
typedef struct {
    struct {
        const dyna_name_t *name;
        const uint64_t *value;
    } few[FEW_KEYS];
    uint32_t count; /* above FEW_KEYS if there is more than these to check */
} keys_seen_t;

/* Nearly always the keys are what a write of the fields would give, and nothing has to be kept. */
NOINLINE dyna_code_t check_keys(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                const keys_seen_t *keys) {
    const char *strings = reader->document->strings;
    if (keys->count > FEW_KEYS) return dyna_keep_derived(reader, pass);
    for (uint32_t i = 0; i < keys->count; i++) {
        const uint64_t *value = keys->few[i].value;
        if (!dyna_tape_is_one_text(strings, value, 'S') ||
            !dyna_key_is_own(dyna_named_key(pass->record->entity, keys->few[i].name), pass->object,
                             dyna_tape_one_text(strings, value)))
            return dyna_keep_derived(reader, pass);
    }
    return DYNA_OK;
}

static dyna_code_t read_record(const dyna_reader_t *reader, const dyna_record_t *record, const uint64_t *at,
                               char *object) {
    bool few[FEW_FIELDS] = {0};
    bool *seen = record->field_count > FEW_FIELDS
                     ? dyna_arena_alloc(reader->arena, record->field_count, sizeof *seen)
                     : few;
    if (!seen) return DYNA_E_NO_MEMORY;
    dyna_pass_t pass = {.record = record, .item = node_at(reader, at), .object = object, .seen = seen};
    keys_seen_t keys;
    keys.count = 0;
    const char *strings = reader->document->strings;
    uint32_t unread = record->field_count;
    for (at++; dyna_tape_is(at, DYNA_NODE_STRING);) {
        const dyna_name_t *name = dyna_name_find(&record->names, dyna_tape_text(strings, *at));
        const uint64_t *value = at + 1;
        if (__builtin_expect(name->role != DYNA_NAME_FIELD || seen[name->field], 0)) {
            if (name->role == DYNA_NAME_KEY && keys.count < FEW_KEYS) {
                keys.few[keys.count].name = name;
                keys.few[keys.count++].value = value;
            } else if (name->role == DYNA_NAME_KEY || name->role == DYNA_NAME_DERIVED) {
                keys.count = FEW_KEYS + 1;
            } else {
                DYNA_TRY(read_other(reader, &pass, name, at));
            }
            at = after(reader, value);
            continue;
        }
        const dyna_field_t *field = &record->fields[name->field];
        const dyna_type_t *type = field->type;
        if (__builtin_expect(type->plain_tag && dyna_tape_is_one_text(strings, value, type->plain_tag) &&
                                 dyna_tape_one_text(strings, value).len,
                             1)) {
            dyna_code_t code =
                read_scalar(reader->arena, type, dyna_tape_one_text(strings, value), object + field->offset);
            if (__builtin_expect(code != DYNA_OK, 0))
                DYNA_TRY(dyna_pass_recover(reader, &pass, field, value, code));
            at = value + DYNA_TAPE_ONE_TEXT_WORDS;
        } else {
            bool read = false;
            DYNA_TRY(read_field(reader, &pass, field, value, &read));
            at = after(reader, value);
            if (!read) continue;
        }
        seen[name->field] = true;
        unread--;
    }
    if (unread || pass.unknown_count) DYNA_TRY(dyna_pass_finish(reader, &pass));
    return keys.count ? check_keys(reader, &pass, &keys) : DYNA_OK;
}

static dyna_code_t read_item(const dyna_record_t *record, dyna_node_t item, bool partial, dyna_arena_t *arena,
                             void *out) {
    if (dyna_node_kind(item) != DYNA_NODE_OBJECT)
        return dyna_fail(DYNA_E_MAPPING, "not an object of attributes");
    memset(out, 0, record->size);
    dyna_reader_t reader = {item.document, arena, partial};
    DYNA_TRY(record->model_free ? dyna_read_attributes(item, arena, out)
                                : read_record(&reader, record, item.at, out));
    return partial ? dyna_mark_partial(record, arena, out) : DYNA_OK;
}

dyna_code_t dyna_record_read(const dyna_record_t *record, dyna_node_t item, bool partial, dyna_arena_t *arena,
                             void *out) {
    return dyna_error_path_end(read_item(record, item, partial, arena, out), DYNA_E_MAPPING, record->name);
}
