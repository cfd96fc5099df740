/* Values that the decoder's hot path does not take: the spellings of other clients, and the errors for what
 * has no single meaning, which say what to declare. */
#include "codec/record/parts.h"
#include "core/types/foreign_text.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"

dyna_code_t dyna_read_foreign_timestamp(const dyna_type_t *type, dyna_str_t text, dyna_timestamp_t *out) {
    dyna_timestamp_t at;
    switch (dyna_timestamp_read_any(&at, text)) {
    case DYNA_TIMESTAMP_ZONED: break;
    case DYNA_TIMESTAMP_ZONELESS:
        if (type->form == DYNA_FORM_SPELLED && type->spelling.zone == DYNA_ZONE_NONE) break;
        return dyna_fail(DYNA_E_MAPPING,
                         "the timestamp has no zone, so it could be any local time; if it is UTC, declare "
                         "`converter: %s`",
                         text.ptr[strlen("2026-10-31")] == ' ' ? "\"yyyy-MM-dd HH:mm:ss[.ffffff]\""
                                                               : "python_naive_timestamp");
    default:
        return dyna_fail(DYNA_E_MAPPING, "the text is not a timestamp such as 2026-10-31T12:00:00.0000000Z");
    }
    if (type->form != DYNA_FORM_OFFSET_TIMESTAMP) at.offset_minutes = 0;
    *out = at;
    return DYNA_READ_FOREIGN;
}

DYNA_COLD static dyna_code_t refuse_epoch_seconds(void) {
    return dyna_fail(DYNA_E_MAPPING, "the seconds since 1970 lie outside the years 1 to 9999; if they are "
                                     "milliseconds, declare `converter: epoch_millis`");
}

dyna_code_t dyna_read_foreign_epoch(dyna_str_t text, int64_t ticks_a_unit, dyna_timestamp_t *out) {
    dyna_decimal_t ticks;
    int64_t whole = 0;
    dyna_number_status_t status = dyna_decimal_read(&ticks, text);
    if (status != DYNA_NUMBER_OK) return dyna_refuse_number(DYNA_E_MAPPING, status);
    for (int64_t unit = ticks_a_unit; unit > 1; unit /= 10) ticks.scale--;
    if (dyna_decimal_round(&ticks, ticks, 0) == DYNA_OK && dyna_decimal_to_int64(&whole, ticks) == DYNA_OK)
        *out = dyna_timestamp_from_ticks(whole);
    if (out->set) return DYNA_READ_FOREIGN;
    return ticks_a_unit == DYNA_TICKS_PER_SECOND
               ? refuse_epoch_seconds()
               : dyna_fail(DYNA_E_MAPPING, "the milliseconds since 1970 lie outside the years 1 to 9999");
}

dyna_code_t dyna_read_declared_timestamp(const dyna_type_t *type, dyna_str_t text, dyna_timestamp_t *out) {
    if (type->form == DYNA_FORM_EPOCH_MILLIS) {
        int64_t ms = 0;
        if (dyna_int_read(&ms, text) == DYNA_NUMBER_OK) *out = dyna_timestamp_from_unix_ms(ms);
        return out->set ? DYNA_OK : dyna_read_foreign_epoch(text, DYNA_TICKS_PER_MS, out);
    }
    char own[DYNA_TIME_TEXT_SIZE];
    if (!dyna_spelling_read(out, text, type->spelling)) return dyna_read_foreign_timestamp(type, text, out);
    return dyna_str_equal(text, dyna_sn(own, dyna_spelling_write(own, out, type->spelling)))
               ? DYNA_OK
               : DYNA_READ_FOREIGN;
}

dyna_code_t dyna_read_ulid(dyna_str_t text, dyna_ulid_t *out) {
    char own[DYNA_ULID_TEXT_SIZE];
    if (!dyna_ulid_read(out, text)) return dyna_fail(DYNA_E_MAPPING, "the text is not a ULID");
    bool zeroed = dyna_ulid_equal(*out, (dyna_ulid_t){0});
    return !zeroed && dyna_str_equal(text, dyna_ulid_format(*out, own)) ? DYNA_OK : DYNA_READ_FOREIGN;
}

/* What would read a value of kind `found`, or NULL. */
static const char *remedy(const dyna_type_t *type, dyna_value_kind_t found) {
    dyna_value_kind_t expected = dyna_type_stored_kind(type);
    if (found == DYNA_VALUE_NULL)
        return "to read that as missing, end its type in `?` or give it a `default:`";
    if (type->kind == DYNA_TYPE_TIMESTAMP && found == DYNA_VALUE_N)
        return "a number has no unit, so declare `converter: epoch_seconds` or `converter: epoch_millis`";
    if (type->kind == DYNA_TYPE_DURATION && found == DYNA_VALUE_N)
        return "a number has no unit, so declare it as `int64` or `decimal`";
    if (type->kind == DYNA_TYPE_ENUM && found == DYNA_VALUE_N)
        return "give the members their numbers, and declare `converter: enum_as_number`";
    if (type->kind == DYNA_TYPE_ENUM && found == DYNA_VALUE_S)
        return "if names are stored, remove `converter: enum_as_number`";
    if (type->kind >= DYNA_TYPE_INT && type->kind <= DYNA_TYPE_DECIMAL && found == DYNA_VALUE_S)
        return "if the text is a number, declare `converter: number_as_text`";
    if (expected == DYNA_VALUE_L && dyna_value_kind_is_set(found)) return "declare it as a `set<T>`";
    if (dyna_value_kind_is_set(expected) && found == DYNA_VALUE_L) return "declare it as a `list<T>`";
    return NULL;
}

dyna_code_t dyna_refuse_kind(const dyna_type_t *type, dyna_value_kind_t found) {
    dyna_value_kind_t expected = dyna_type_stored_kind(type);
    dyna_code_t code = dyna_wrong_kind(expected, found);
    const char *advice = found == expected ? NULL : remedy(type, found);
    return advice ? dyna_fail(code, "%s; %s", dyna_last_error()->message, advice) : code;
}

static dyna_code_t read_number_as_plain_bool(dyna_str_t text, bool *out) {
    uint64_t number = 0;
    if (dyna_uint_read(&number, text) != DYNA_NUMBER_OK || number > 1)
        return dyna_fail(DYNA_E_MAPPING, "the number is neither 0 nor 1; if any but 0 means true, declare "
                                         "`converter: bool_as_number`");
    *out = number;
    return DYNA_READ_FOREIGN;
}

static dyna_code_t read_binary_uuid(dyna_str_t base64, dyna_arena_t *arena, dyna_uuid_t *out) {
    dyna_bytes_t bytes;
    DYNA_TRY(dyna_read_bytes(base64, arena, &bytes));
    if (bytes.len != sizeof out->bytes) return dyna_fail(DYNA_E_MAPPING, "the binary value is not a UUID");
    memcpy(out->bytes, bytes.ptr, bytes.len);
    return DYNA_READ_FOREIGN;
}

dyna_code_t dyna_read_other_kind(const dyna_type_t *type, dyna_value_kind_t found, dyna_node_t contents,
                                 dyna_arena_t *arena, void *out) {
    dyna_str_t text = dyna_node_str(contents);
    dyna_node_kind_t shape = dyna_node_kind(contents);
    if (type->kind == DYNA_TYPE_BOOL && found == DYNA_VALUE_BOOL &&
        (shape == DYNA_NODE_TRUE || shape == DYNA_NODE_FALSE)) {
        *(bool *)out = shape == DYNA_NODE_TRUE;
        return DYNA_READ_FOREIGN;
    }
    if (text.ptr && type->kind == DYNA_TYPE_BOOL && found == DYNA_VALUE_N)
        return read_number_as_plain_bool(text, out);
    if (text.ptr && type->kind == DYNA_TYPE_UUID && found == DYNA_VALUE_B)
        return read_binary_uuid(text, arena, out);
    if (text.ptr && type->kind == DYNA_TYPE_TIMESTAMP && found == DYNA_VALUE_S)
        return dyna_read_foreign_timestamp(type, text, out);
    return dyna_refuse_kind(type, found);
}
