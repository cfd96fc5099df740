/* Lists the stored values that read as a given one. This is the inverse of record/read_foreign.c. */
#include "codec/expr/spellings.h"

#include "codec/json/real.h"
#include "codec/record/field.h"
#include "codec/record/parts.h"
#include "core/ascii.h"
#include "core/types/scalar.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"

#include <math.h>
#include <stdio.h>

static const dyna_type_t *type_at(const dyna_resolved_path_t *path, size_t position) {
    if (path->steps[position].field) return path->steps[position].field->type;
    const dyna_type_t *outer = position ? type_at(path, position - 1) : NULL;
    return outer && !outer->converter ? outer->element : NULL;
}

unsigned dyna_missing_values(const dyna_resolved_path_t *path, size_t position) {
    const dyna_field_t *field = path->steps[position].field;
    const dyna_type_t *type = type_at(path, position);
    if (!type) return 0;
    bool may_be_missing =
        field ? dyna_type_may_be_missing(type) || field->initial || field->flags & DYNA_FIELD_ZERO_IF_MISSING
              : type->optional;
    if (!may_be_missing) return 0;
    return (dyna_null_is_missing(type) ? DYNA_MISSING_IF_NULL : 0U) |
           (field && type->empty_string_is_missing ? DYNA_MISSING_IF_EMPTY : 0U);
}

static bool is_finer_than_a_tick(const dyna_type_t *type) {
    return type->kind == DYNA_TYPE_TIMESTAMP && type->form == DYNA_FORM_SPELLED &&
           type->spelling.digits > DYNA_TICK_DIGITS;
}

bool dyna_has_other_spellings(const dyna_type_t *type) {
    if (type->converter) return false;
    switch (type->kind) {
    case DYNA_TYPE_BOOL:
    case DYNA_TYPE_FLOAT:
    case DYNA_TYPE_UUID:
    case DYNA_TYPE_ULID:
    case DYNA_TYPE_TIME:
    case DYNA_TYPE_DURATION:
    case DYNA_TYPE_FLAGS: return true;
    case DYNA_TYPE_TIMESTAMP: return dyna_scalar_kind(type) == DYNA_VALUE_N || is_finer_than_a_tick(type);
    default: return type->form == DYNA_FORM_TEXT;
    }
}

static void add(dyna_other_spellings_t *out, dyna_value_t value) { out->values[out->count++] = value; }

static void add_uuid(dyna_other_spellings_t *out, const dyna_uuid_t *id) {
    char *capitals = out->texts[0], *digits = out->texts[1];
    size_t len = dyna_uuid_write(capitals, id), digit_count = 0;
    bool has_letters = false;
    for (size_t i = 0; i < len; i++) {
        if (capitals[i] != '-') digits[digit_count++] = capitals[i];
        if (capitals[i] < 'a') continue;
        capitals[i] = (char)(capitals[i] - 'a' + 'A');
        has_letters = true;
    }
    if (has_letters) add(out, dyna_value_str(dyna_sn(capitals, len)));
    add(out, dyna_value_str(dyna_sn(digits, digit_count)));
    add(out, dyna_value_bytes(dyna_bytes(id->bytes, sizeof id->bytes)));
}

static void add_ulid(dyna_other_spellings_t *out, const dyna_ulid_t *id) {
    size_t len = dyna_ulid_write(out->texts[0], id);
    bool has_letters = false;
    for (size_t i = 0; i < len; i++) {
        has_letters |= dyna_ascii_capital(out->texts[0][i]);
        out->texts[0][i] = dyna_ascii_lower(out->texts[0][i]);
    }
    if (has_letters) add(out, dyna_value_str(dyna_sn(out->texts[0], len)));
}

bool dyna_uncut_epoch(dyna_value_t *out, const dyna_type_t *type, const void *value) {
    if (!type || type->converter) return false;
    bool millis = type->form == DYNA_FORM_EPOCH_MILLIS;
    if (type->kind != DYNA_TYPE_TIMESTAMP || (!millis && type->form != DYNA_FORM_EPOCH_SECONDS)) return false;
    const dyna_timestamp_t *at = value;
    if (!at->set) return false;
    int64_t ticks = at->ticks;
    *out = dyna_value_decimal(dyna_decimal(ticks, millis ? DYNA_TICK_DIGITS - 3 : DYNA_TICK_DIGITS));
    return ticks % (millis ? DYNA_TICKS_PER_MS : DYNA_TICKS_PER_SECOND) != 0;
}

/* ---- Numbers as text ---- */

enum { WIDEST_PADDING = 20, USUAL_FRACTION_DIGITS = 8 };

static double real_of(const dyna_type_t *type, const void *value) {
    return type->size == sizeof(float) ? (double)*(const float *)value : *(const double *)value;
}

static bool real_as_decimal(dyna_decimal_t *out, double number, bool single) {
    char text[DYNA_REAL_TEXT_SIZE];
    return dyna_real_check(number) == DYNA_NUMBER_OK &&
           dyna_decimal_read(out, dyna_sn(text, dyna_real_write(text, number, single))) == DYNA_NUMBER_OK;
}

/* Fills `text` with the number, a point if it has none, and zeros. Returns the length of the number alone,
 * which has no exponent and no trailing zero; 0 if it is too long. */
static size_t write_with_zeros(char text[DYNA_DECIMAL_TEXT_SIZE], const dyna_type_t *type,
                               const void *value) {
    char plain[DYNA_DECIMAL_PLAIN_SIZE];
    dyna_decimal_t number;
    size_t len = 0;
    if (type->kind == DYNA_TYPE_INT)
        len = dyna_int_write(plain, dyna_load_int(value, type->size));
    else if (type->kind == DYNA_TYPE_UINT)
        len = dyna_uint_write(plain, dyna_load_uint(value, type->size));
    else if (type->kind == DYNA_TYPE_DECIMAL)
        len = dyna_decimal_write_plain(plain, value);
    else if (real_as_decimal(&number, real_of(type, value), type->size == sizeof(float)))
        len = dyna_decimal_write_plain(plain, &number);
    if (len + 1 + USUAL_FRACTION_DIGITS > DYNA_DECIMAL_TEXT_SIZE) return 0;
    memcpy(memset(text, '0', DYNA_DECIMAL_TEXT_SIZE), plain, len);
    if (!memchr(plain, '.', len)) text[len] = '.';
    return len;
}

static void add_unless_own(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value,
                           dyna_str_t text) {
    if (!dyna_is_own_text(type, value, text)) add(out, dyna_value_str(text));
}

static void add_paddings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value) {
    size_t len = write_with_zeros(out->texts[0], type, value);
    if (!len || len >= WIDEST_PADDING || out->texts[0][0] == '-' || out->texts[0][len] != '.') return;
    char *end = (char *)memset(out->texts[1], '0', WIDEST_PADDING) + WIDEST_PADDING;
    memcpy(end - len, out->texts[0], len);
    while (++len <= WIDEST_PADDING) add(out, dyna_value_str(dyna_sn(end - len, len)));
}

/* No number sorts between the shortest text and that with the most trailing zeros. */
static bool text_number_range(dyna_spelling_range_t *out, const dyna_type_t *type, const void *value) {
    size_t len = write_with_zeros(out->text, type, value);
    out->low = dyna_value_str(dyna_sn(out->text, len));
    out->high = dyna_value_str(dyna_sn(out->text, sizeof out->text));
    return len;
}

/* ---- Lists and ranges of spellings ---- */

void dyna_other_spellings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value) {
    out->count = 0;
    if (!type || type->converter) return;
    if (dyna_uncut_epoch(out->values, type, value)) out->count++;
    if (type->form == DYNA_FORM_TEXT) add_paddings(out, type, value);
    if (type->kind == DYNA_TYPE_UUID) add_uuid(out, value);
    if (type->kind == DYNA_TYPE_ULID) add_ulid(out, value);
    if (type->kind == DYNA_TYPE_FLAGS && dyna_load_int(value, type->size) < 0)
        add(out, dyna_value_int(dyna_load_int(value, type->size)));
    if (type->kind == DYNA_TYPE_BOOL)
        add(out, type->form == DYNA_FORM_NUMBER ? dyna_value_bool(*(const bool *)value)
                                                : dyna_value_int(*(const bool *)value));
}

/* The shortest spelling is a prefix of ours, and sorts first. Digits past the seventh are dropped by a read,
 * and the character after 9 sorts above them all. */
static bool clock_range(dyna_spelling_range_t *out, size_t len, bool may_lack_seconds) {
    char *text = out->text;
    if (!len) return false;
    if (text[len - strlen(".0000000")] != '.') len = (size_t)(stpcpy(text + len, ".0000000") - text);
    size_t shortest = len;
    while (text[shortest - 1] == '0') shortest--;
    if (text[shortest - 1] == '.') shortest--;
    if (may_lack_seconds && memcmp(text + shortest - 3, ":00", 3) == 0) shortest -= 3;
    text[len] = '9' + 1;
    out->low = dyna_value_str(dyna_sn(text, shortest));
    out->high = dyna_value_str(dyna_sn(text, len + 1));
    return true;
}

static bool reads_as(dyna_decimal_t stored, double number, bool single) {
    char text[DYNA_DECIMAL_TEXT_SIZE];
    double read = 0;
    return dyna_real_read(&read, dyna_decimal_format(stored, text), single) == DYNA_NUMBER_OK &&
           read == number;
}

/* The last number of DynamoDB's on the way to `toward` that still reads as `number`. It lies within one unit
 * of the 38th digit from the point halfway to the next float, which a long double holds exactly. */
static bool last_that_reads_as(dyna_value_t *out, double number, bool single, float toward) {
    double next = single ? (double)nextafterf((float)number, toward) : nextafter(number, (double)toward);
    char printed[64], digits[64];
    size_t len = 0;
    snprintf(printed, sizeof printed, "%.*Le", DYNA_DECIMAL_DIGITS - 1, ((long double)number + next) / 2);
    /* Without the point, which depends on the locale, the number is 10^37 times too large. */
    const char *exponent = strchr(printed, 'e');
    for (const char *at = printed; exponent && at < exponent; at++)
        if (dyna_ascii_digit(*at) || *at == '-') digits[len++] = *at;
    dyna_decimal_t bound;
    int64_t power = 0;
    if (!exponent || dyna_decimal_read(&bound, dyna_sn(digits, len)) != DYNA_NUMBER_OK ||
        dyna_int_read(&power, dyna_s(exponent + 1)) != DYNA_NUMBER_OK)
        return false;
    dyna_decimal_t inward;
    if (dyna_decimal_add(&inward, bound, dyna_decimal(toward > 0 ? -1 : 1, 0)) != DYNA_OK) return false;
    int32_t shift = DYNA_DECIMAL_DIGITS - 1 - (int32_t)power;
    bound.scale += shift;
    inward.scale += shift;
    if (!reads_as(bound, number, single)) bound = inward;
    *out = dyna_value_decimal(dyna_decimal_normalize(bound));
    return reads_as(bound, number, single);
}

static bool real_range(dyna_spelling_range_t *out, const dyna_type_t *type, const void *value) {
    bool single = type->size == sizeof(float);
    double number = real_of(type, value);
    return dyna_real_check(number) == DYNA_NUMBER_OK &&
           last_that_reads_as(&out->low, number, single, -INFINITY) &&
           last_that_reads_as(&out->high, number, single, INFINITY);
}

/* The texts that begin with the time to the seventh digit of its fraction. */
static bool tick_range(dyna_spelling_range_t *out, dyna_spelling_t spelling, const dyna_timestamp_t *at) {
    size_t len = strlen("2026-10-31T12:00:00.0000000");
    spelling.step = 0;
    if (!dyna_spelling_write(out->text, at, spelling)) return false;
    out->text[len] = '9' + 1;
    out->low = dyna_value_str(dyna_sn(out->text, len));
    out->high = dyna_value_str(dyna_sn(out->text, len + 1));
    return true;
}

bool dyna_own_spelling_may_leave_range(const dyna_type_t *type) {
    if (!type || type->converter || type->element) return false;
    return type->form == DYNA_FORM_TEXT || (is_finer_than_a_tick(type) && type->spelling.step);
}

bool dyna_spelling_range(dyna_spelling_range_t *out, const dyna_type_t *type, const void *value) {
    if (!type || type->converter) return false;
    if (is_finer_than_a_tick(type)) return tick_range(out, type->spelling, value);
    if (type->form != DYNA_FORM_DEFAULT)
        return type->form == DYNA_FORM_TEXT && text_number_range(out, type, value);
    switch (type->kind) {
    case DYNA_TYPE_FLOAT: return real_range(out, type, value);
    case DYNA_TYPE_TIME: return clock_range(out, dyna_time_write(out->text, value), true);
    case DYNA_TYPE_DURATION: return clock_range(out, dyna_duration_write(out->text, value), false);
    default: return false;
    }
}

/* Adds `shortest`, and each longer text that ends before the point or with at most `digits` after it. `full`
 * has the point and seven digits or more, of which those past `shortest` are zeros. */
static void add_fractions(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value,
                          dyna_str_t shortest, dyna_str_t full, size_t digits) {
    char *text = memset(out->texts[2], '0', sizeof out->texts[2]);
    memcpy(text, full.ptr, full.len);
    size_t point = full.len - 1;
    while (text[point] != '.') point--;
    add_unless_own(out, type, value, dyna_sn(text, shortest.len));
    for (size_t len = shortest.len + 1; len <= point + 1 + digits; len++)
        if (len == point || len > point + 1) add_unless_own(out, type, value, dyna_sn(text, len));
}

/* Languages that have only doubles store a float with the digits of one. */
static void add_widened(dyna_other_spellings_t *out, double number) {
    dyna_decimal_t own, wide;
    if (real_as_decimal(&own, number, true) && real_as_decimal(&wide, number, false) &&
        !dyna_decimal_equal(own, wide))
        add(out, dyna_value_decimal(wide));
}

void dyna_element_spellings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value) {
    enum { NANOSECOND_DIGITS = 9 };
    dyna_spelling_range_t range;
    dyna_other_spellings(out, type, value);
    if (!type || type->converter || type->kind == DYNA_TYPE_TIMESTAMP) return;
    bool is_number = type->form == DYNA_FORM_TEXT;
    if (type->kind == DYNA_TYPE_FLOAT && !is_number) {
        if (type->size == sizeof(float)) add_widened(out, real_of(type, value));
    } else if (dyna_spelling_range(&range, type, value)) {
        /* The upper end of a time's range has one character that is no digit. */
        dyna_str_t full = dyna_sn(range.high.as.text.ptr, range.high.as.text.len - 1);
        add_fractions(out, type, value, range.low.as.text, full,
                      is_number ? USUAL_FRACTION_DIGITS : NANOSECOND_DIGITS);
    }
}
