/* The text of an S, N or B as a value of its field's type. This is part of the decoder's hot path: each
 * reader tells our own form from others by what it has seen anyway, without writing the value again. */
#include "codec/json/real.h"
#include "codec/record/parts.h"
#include "core/names.h"
#include "core/types/foreign_text.h"
#include "core/types/time_text.h"

#include <float.h>

/* So that the switch over the types needs no stack frame. */
#define NOINLINE static __attribute__((noinline))

static inline dyna_code_t number_read(dyna_number_status_t status) {
    return status == DYNA_NUMBER_OK ? DYNA_OK : dyna_refuse_number(DYNA_E_MAPPING, status);
}

DYNA_COLD static dyna_code_t not_a(const char *what) {
    return dyna_fail(DYNA_E_MAPPING, "the text is not %s", what);
}

DYNA_COLD static dyna_code_t overflow(const char *family, size_t size) {
    return dyna_fail(DYNA_E_MAPPING, "the number is out of the range of %s%zu", family, size * 8);
}

NOINLINE dyna_code_t read_any_int(dyna_str_t text, size_t size, void *out) {
    int64_t number = 0;
    dyna_number_status_t status = dyna_int_read(&number, text);
    int64_t high = number >> (8 * size - 1);
    if (status == DYNA_NUMBER_TOO_LARGE || (high != 0 && high != -1)) return overflow("int", size);
    dyna_store_uint(out, size, (uint64_t)number);
    return number_read(status);
}

/* Most integers are a few digits, which fit their type without a check of its range. */
static inline dyna_code_t read_int(dyna_str_t text, size_t size, void *out) {
    uint64_t number = 0;
    if (text.len - 1 >= 2 * size) return read_any_int(text, size, out);
    for (size_t i = 0; i < text.len; i++) {
        if (dyna_digit(text.ptr[i]) > 9) return read_any_int(text, size, out);
        number = number * 10 + dyna_digit(text.ptr[i]);
    }
    dyna_store_uint(out, size, number);
    return DYNA_OK;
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
    if (size == sizeof(double)) return dyna_own_if(text.len <= DBL_DIG);
    return dyna_own_if(text.len == 1 || (text.len <= FLT_DIG && (number >= FLT_MIN || number <= -FLT_MIN)));
}

NOINLINE dyna_code_t read_number_as_bool(dyna_str_t text, bool *out) {
    dyna_decimal_t number;
    DYNA_TRY(number_read(dyna_decimal_read(&number, text)));
    *out = dyna_decimal_sign(number) != 0;
    return dyna_own_if(text.len == 1 && text.ptr[0] <= '1');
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
        return dyna_own_if(text.len == LEN && text.ptr[SIGN] == (out->offset_minutes < 0 ? '-' : '+'));
    }
    out->offset_minutes = 0;
    size_t len = form == DYNA_FORM_SDK_TIMESTAMP ? DYNA_PRECISION_MS : DYNA_PRECISION_TICKS;
    return dyna_own_if(text.len == len && text.ptr[len - 1] == 'Z');
}

NOINLINE dyna_code_t read_uuid(dyna_str_t text, dyna_uuid_t *out) {
    if (!dyna_uuid_read(out, text))
        return dyna_uuid_read_any(out, text) ? DYNA_READ_FOREIGN : not_a("a UUID");
    /* The nil UUID is written only where it was read, so the struct must note it. */
    if (dyna_uuid_equal(*out, (dyna_uuid_t){0})) return DYNA_READ_FOREIGN;
    /* Digits, hyphens and small letters all have this bit, and capitals do not. */
    const uint64_t small = 0x2020202020202020U;
    const char *at = text.ptr;
    return dyna_own_if((small & dyna_name_word(at) & dyna_name_word(at + 8) & dyna_name_word(at + 16) &
                        dyna_name_word(at + 24) & dyna_name_word(at + 28)) == small);
}

NOINLINE dyna_code_t read_time(dyna_str_t text, dyna_time_t *out) {
    if (dyna_time_read(out, text)) return dyna_own_if(text.len == strlen("12:00:00.0000000"));
    return dyna_time_read_any(out, text) ? DYNA_READ_FOREIGN : not_a("a time such as 12:00:00.0000000");
}

NOINLINE dyna_code_t read_duration(dyna_str_t text, dyna_duration_t *out) {
    if (!dyna_duration_read(out, text))
        return not_a("a duration such as 1.02:03:04; for another form, such as PT1H, declare it as `string` "
                     "or give it a `converter:`");
    /* We write seven digits of a fraction or none, and no days, sign or digit of days that is zero. */
    size_t sign = out->ticks < 0;
    size_t clock_len = out->ticks % DYNA_TICKS_PER_SECOND ? strlen("12:00:00.0000000") : strlen("12:00:00");
    if (text.len < sign + clock_len) return DYNA_READ_FOREIGN;
    size_t clock = text.len - clock_len;
    return dyna_own_if(text.ptr[clock + 2] == ':' && text.ptr[clock + 5] == ':' &&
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

dyna_code_t dyna_read_spelling(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out) {
    switch (type->kind) {
    case DYNA_TYPE_STRING: *(dyna_str_t *)out = text; return DYNA_OK;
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
