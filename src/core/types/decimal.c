/* Exact arithmetic on decimals, and their checked conversions. */
#include "core/fault.h"
#include "core/types/wide.h"
#include "core/visibility.h"

dyna_number_status_t dyna_wide_check(dyna_wide_t digits, int64_t scale) {
    if (!digits) return DYNA_NUMBER_OK;
    int count = dyna_wide_digits(digits);
    if (count - scale > DYNA_MAX_MAGNITUDE) return DYNA_NUMBER_TOO_LARGE;
    if (count - scale <= DYNA_MIN_EXPONENT) return DYNA_NUMBER_TOO_SMALL;
    return count > DYNA_DECIMAL_DIGITS ? DYNA_NUMBER_TOO_PRECISE : DYNA_NUMBER_OK;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    if (value < low) return low;
    return value > high ? high : value;
}

static dyna_decimal_t compose(dyna_wide_t digits, int64_t scale, bool negative) {
    dyna_decimal_t number = dyna_decimal_from_uint64((uint64_t)digits);
    number.high = (uint64_t)(digits >> 64);
    number.scale = (int32_t)(digits ? scale : clamp(scale, 0, DYNA_DECIMAL_DIGITS));
    number.negative = negative && digits;
    return number;
}

dyna_number_status_t dyna_wide_store(dyna_decimal_t *out, dyna_wide_t digits, int64_t scale, bool negative) {
    dyna_number_status_t status = dyna_wide_check(digits, scale);
    if (status == DYNA_NUMBER_OK) *out = compose(digits, scale, negative);
    return status;
}

static void strip_zeros(dyna_wide_t *digits, int64_t *scale) {
    for (; *digits && *digits % 10 == 0; --*scale) *digits /= 10;
}

static bool scale_up(dyna_wide_t *digits, int64_t places) {
    return places <= DYNA_DECIMAL_DIGITS && !__builtin_mul_overflow(*digits, dyna_wide_power(places), digits);
}

dyna_number_status_t dyna_wide_at_scale(dyna_wide_t *out, dyna_decimal_t number, int64_t scale) {
    dyna_wide_t digits = dyna_wide_of(&number);
    int64_t places = digits ? scale - number.scale : 0;
    if (places < 0) {
        if (places < -DYNA_DECIMAL_DIGITS || digits % dyna_wide_power(-places)) return DYNA_NUMBER_FRACTION;
        digits /= dyna_wide_power(-places);
    } else if (!scale_up(&digits, places) || digits >= dyna_wide_power(DYNA_DECIMAL_DIGITS)) {
        return DYNA_NUMBER_TOO_LARGE;
    }
    *out = digits;
    return DYNA_NUMBER_OK;
}

static dyna_code_t report(dyna_number_status_t status) {
    if (status == DYNA_NUMBER_OK) return DYNA_OK;
    return dyna_fail(status == DYNA_NUMBER_MALFORMED ? DYNA_E_INVALID_ARGUMENT : DYNA_E_RANGE,
                     "the number %s", dyna_number_problem(status));
}

static dyna_code_t require_valid(dyna_decimal_t number) {
    return report(dyna_wide_check(dyna_wide_of(&number), number.scale));
}

bool dyna_decimal_is_valid(dyna_decimal_t number) {
    return dyna_wide_check(dyna_wide_of(&number), number.scale) == DYNA_NUMBER_OK;
}

dyna_code_t dyna_decimal_parse(dyna_decimal_t *out, dyna_str_t text) {
    return report(dyna_decimal_read(out, text));
}

dyna_str_t dyna_decimal_format(dyna_decimal_t number, char buffer[DYNA_DECIMAL_TEXT_SIZE]) {
    size_t len = dyna_decimal_write(buffer, &number);
    buffer[len] = '\0';
    return dyna_sn(buffer, len);
}

static int compare_magnitudes(const dyna_decimal_t *a, const dyna_decimal_t *b) {
    dyna_wide_t left = dyna_wide_of(a);
    dyna_wide_t right = dyna_wide_of(b);
    int64_t places = (int64_t)b->scale - a->scale;
    if (places > 0 && !scale_up(&left, places)) return 1;
    if (places < 0 && !scale_up(&right, -places)) return -1;
    return (left > right) - (left < right);
}

int dyna_decimal_compare(dyna_decimal_t a, dyna_decimal_t b) {
    int sign = dyna_decimal_sign(a);
    if (sign != dyna_decimal_sign(b)) return sign > dyna_decimal_sign(b) ? 1 : -1;
    return sign ? sign * compare_magnitudes(&a, &b) : 0;
}

dyna_decimal_t dyna_decimal_normalize(dyna_decimal_t number) {
    if (!dyna_decimal_is_valid(number)) return number;
    dyna_wide_t digits = dyna_wide_of(&number);
    int64_t scale = digits ? number.scale : 0;
    strip_zeros(&digits, &scale);
    return compose(digits, scale, number.negative);
}

int dyna_decimal_significant_digits(dyna_decimal_t number) {
    number = dyna_decimal_normalize(number);
    return dyna_wide_digits(dyna_wide_of(&number));
}

/* Stores an exact result, as near to the `wanted` scale as 38 digits allow. */
static dyna_code_t store_result(dyna_decimal_t *out, dyna_wide_t digits, int64_t scale, bool negative,
                                int64_t wanted) {
    if (!digits) return report(dyna_wide_store(out, 0, wanted, false));
    strip_zeros(&digits, &scale);
    int room = DYNA_DECIMAL_DIGITS - dyna_wide_digits(digits);
    int64_t places = room > 0 ? clamp(wanted - scale, 0, room) : 0;
    if (scale + places < 0) places = 0; /* zeros before an exponent say nothing */
    return report(dyna_wide_store(out, digits * dyna_wide_power(places), scale + places, negative));
}

dyna_code_t dyna_decimal_add(dyna_decimal_t *out, dyna_decimal_t a, dyna_decimal_t b) {
    DYNA_TRY(require_valid(a));
    DYNA_TRY(require_valid(b));
    int64_t wanted = a.scale > b.scale ? a.scale : b.scale;
    if (!dyna_decimal_sign(a)) return store_result(out, dyna_wide_of(&b), b.scale, b.negative, wanted);
    if (!dyna_decimal_sign(b)) return store_result(out, dyna_wide_of(&a), a.scale, a.negative, wanted);

    /* Without trailing zeros, the last digit of the finer operand is in the result. So if the other one
     * overflows on its way to that scale, the result has over 38 digits. */
    a = dyna_decimal_normalize(a);
    b = dyna_decimal_normalize(b);
    int64_t scale = a.scale > b.scale ? a.scale : b.scale;
    dyna_wide_t left = dyna_wide_of(&a);
    dyna_wide_t right = dyna_wide_of(&b);
    if (!scale_up(&left, scale - a.scale) || !scale_up(&right, scale - b.scale))
        return report(DYNA_NUMBER_TOO_PRECISE);
    if (a.negative != b.negative) {
        if (left < right) return store_result(out, right - left, scale, b.negative, wanted);
        return store_result(out, left - right, scale, a.negative, wanted);
    }
    if (__builtin_add_overflow(left, right, &left)) return report(DYNA_NUMBER_TOO_PRECISE);
    return store_result(out, left, scale, a.negative, wanted);
}

dyna_code_t dyna_decimal_subtract(dyna_decimal_t *out, dyna_decimal_t a, dyna_decimal_t b) {
    return dyna_decimal_add(out, a, dyna_decimal_negate(b));
}

static void cancel_tens(dyna_wide_t *twos, dyna_wide_t *fives, int64_t *scale) {
    for (; *twos % 2 == 0 && *fives % 5 == 0; --*scale) {
        *twos /= 2;
        *fives /= 5;
    }
}

dyna_code_t dyna_decimal_multiply(dyna_decimal_t *out, dyna_decimal_t a, dyna_decimal_t b) {
    DYNA_TRY(require_valid(a));
    DYNA_TRY(require_valid(b));
    int64_t wanted = (int64_t)a.scale + b.scale;
    int64_t scale = wanted;
    dyna_wide_t left = dyna_wide_of(&a);
    dyna_wide_t right = dyna_wide_of(&b);
    if (!left || !right) return store_result(out, 0, 0, false, wanted);

    /* With every factor of ten taken out first, a product that overflows has over 38 significant digits. */
    strip_zeros(&left, &scale);
    strip_zeros(&right, &scale);
    cancel_tens(&left, &right, &scale);
    cancel_tens(&right, &left, &scale);
    if (__builtin_mul_overflow(left, right, &left)) return report(DYNA_NUMBER_TOO_PRECISE);
    return store_result(out, left, scale, a.negative != b.negative, wanted);
}

dyna_code_t dyna_decimal_rescale(dyna_decimal_t *out, dyna_decimal_t number, int32_t scale) {
    dyna_wide_t digits = 0;
    DYNA_TRY(report(dyna_wide_at_scale(&digits, number, scale)));
    return report(dyna_wide_store(out, digits, scale, number.negative));
}

dyna_code_t dyna_decimal_round(dyna_decimal_t *out, dyna_decimal_t number, int32_t scale) {
    DYNA_TRY(require_valid(number));
    int64_t places = (int64_t)number.scale - scale;
    if (places <= 0) return dyna_decimal_rescale(out, number, scale);
    if (places > DYNA_DECIMAL_DIGITS) return report(dyna_wide_store(out, 0, scale, false));
    dyna_wide_t unit = dyna_wide_power(places);
    dyna_wide_t kept = dyna_wide_of(&number) / unit;
    dyna_wide_t cut = dyna_wide_of(&number) % unit;
    if (cut > unit / 2 || (cut == unit / 2 && kept % 2)) kept++;
    return report(dyna_wide_store(out, kept, scale, number.negative));
}

static dyna_number_status_t to_units(int64_t *out, dyna_decimal_t number, int32_t scale) {
    dyna_wide_t digits = 0;
    dyna_number_status_t status = dyna_wide_at_scale(&digits, number, scale);
    if (status != DYNA_NUMBER_OK) return status;
    if (digits > (dyna_wide_t)INT64_MAX + number.negative) return DYNA_NUMBER_TOO_LARGE;
    *out = (int64_t)(number.negative ? 0 - (uint64_t)digits : (uint64_t)digits);
    return DYNA_NUMBER_OK;
}

static dyna_number_status_t to_unsigned(uint64_t *out, dyna_decimal_t number) {
    dyna_wide_t digits = 0;
    dyna_number_status_t status = dyna_wide_at_scale(&digits, number, 0);
    if (status != DYNA_NUMBER_OK) return status;
    if (digits > UINT64_MAX || (digits && number.negative)) return DYNA_NUMBER_TOO_LARGE;
    *out = (uint64_t)digits;
    return DYNA_NUMBER_OK;
}

dyna_code_t dyna_decimal_to_units(int64_t *out, dyna_decimal_t number, int32_t scale) {
    return report(to_units(out, number, scale));
}

dyna_code_t dyna_decimal_to_int64(int64_t *out, dyna_decimal_t number) {
    return report(to_units(out, number, 0));
}

dyna_code_t dyna_decimal_to_uint64(uint64_t *out, dyna_decimal_t number) {
    return report(to_unsigned(out, number));
}

/* Up to 18 digits and nothing else, which any 64-bit integer holds. */
static inline bool read_short(uint64_t *out, const char *at, size_t len) {
    if (len - 1 >= 18) return false;
    uint64_t number = 0;
    for (size_t i = 0; i < len; i++) {
        unsigned digit = dyna_digit(at[i]);
        if (digit > 9) return false;
        number = number * 10 + digit;
    }
    *out = number;
    return true;
}

dyna_number_status_t dyna_int_read(int64_t *out, dyna_str_t text) {
    if (!text.len) return DYNA_NUMBER_MALFORMED;
    bool negative = text.ptr[0] == '-';
    uint64_t magnitude;
    if (read_short(&magnitude, text.ptr + negative, text.len - negative)) {
        *out = negative ? -(int64_t)magnitude : (int64_t)magnitude;
        return DYNA_NUMBER_OK;
    }
    dyna_decimal_t number;
    dyna_number_status_t status = dyna_decimal_read(&number, text);
    return status == DYNA_NUMBER_OK ? to_units(out, number, 0) : status;
}

DYNA_SHARED_WITH_FAKE dyna_number_status_t dyna_uint_read(uint64_t *out, dyna_str_t text) {
    if (read_short(out, text.ptr, text.len)) return DYNA_NUMBER_OK;
    dyna_decimal_t number;
    dyna_number_status_t status = dyna_decimal_read(&number, text);
    return status == DYNA_NUMBER_OK ? to_unsigned(out, number) : status;
}
