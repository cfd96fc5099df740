/* Writing integers and decimals, and reading decimals. */
#include "core/types/wide.h"

#include "core/visibility.h"

const uint64_t dyna_powers_of_ten[20] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

const char dyna_digit_pairs[201] = "00010203040506070809101112131415161718192021222324"
                                   "25262728293031323334353637383940414243444546474849"
                                   "50515253545556575859606162636465666768697071727374"
                                   "75767778798081828384858687888990919293949596979899";

/* The digits that a uint64_t always holds. */
enum { SHORT_DIGITS = 19 };

const char *dyna_number_problem(dyna_number_status_t status) {
    switch (status) {
    case DYNA_NUMBER_OK: return "is valid";
    case DYNA_NUMBER_MALFORMED: return "is malformed";
    case DYNA_NUMBER_TOO_PRECISE: return "has over 38 significant digits";
    case DYNA_NUMBER_TOO_LARGE: return "is out of range";
    case DYNA_NUMBER_TOO_SMALL: return "is below 1E-130";
    default: return "has a fraction that would be lost";
    }
}

DYNA_SHARED_WITH_FAKE void dyna_digits_write(char *out, uint64_t number, size_t width) {
    for (; width >= 2; number /= 100) {
        width -= 2;
        dyna_pair_write(out + width, (unsigned)(number % 100));
    }
    if (width) out[0] = (char)('0' + number % 10);
}

void dyna_wide_write(char *out, dyna_wide_t digits, size_t width) {
    if (digits >> 64 && width > SHORT_DIGITS) {
        width -= SHORT_DIGITS;
        dyna_digits_write(out + width, (uint64_t)(digits % dyna_powers_of_ten[SHORT_DIGITS]), SHORT_DIGITS);
        digits /= dyna_powers_of_ten[SHORT_DIGITS];
    }
    dyna_digits_write(out, (uint64_t)digits, width);
}

DYNA_SHARED_WITH_FAKE size_t dyna_uint_write(char *out, uint64_t number) {
    size_t len = (size_t)dyna_uint_digits(number | 1);
    dyna_digits_write(out, number, len);
    return len;
}

size_t dyna_int_write(char *out, int64_t number) {
    if (number >= 0) return dyna_uint_write(out, (uint64_t)number);
    *out = '-';
    return 1 + dyna_uint_write(out + 1, 0 - (uint64_t)number);
}

static char *write_zeros(char *at, size_t count) {
    memset(at, '0', count);
    return at + count;
}

/* `count` digits with a point after the first `whole` of them. */
static char *write_with_point(char *at, dyna_wide_t digits, size_t count, size_t whole) {
    dyna_wide_write(at + 1, digits, count);
    for (size_t i = 0; i < whole; i++) at[i] = at[i + 1];
    at[whole] = '.';
    return at + count + 1;
}

static char *write_positional(char *at, dyna_wide_t digits, int count, int scale) {
    if (scale > 0 && scale < count)
        return write_with_point(at, digits, (size_t)count, (size_t)(count - scale));
    if (scale > 0) {
        *at++ = '0';
        *at++ = '.';
        at = write_zeros(at, (size_t)(scale - count));
    }
    dyna_wide_write(at, digits, (size_t)count);
    return scale < 0 ? write_zeros(at + count, (size_t)-scale) : at + count;
}

static char *write_scientific(char *at, dyna_wide_t digits, int count, int scale) {
    at = count > 1 ? write_with_point(at, digits, (size_t)count, 1) : write_positional(at, digits, 1, 0);
    int exponent = count - 1 - scale;
    *at++ = 'E';
    if (exponent > 0) *at++ = '+';
    return at + dyna_int_write(at, exponent);
}

static size_t write_decimal(char *out, const dyna_decimal_t *number, bool positional) {
    dyna_wide_t digits = dyna_wide_of(number);
    int scale = number->scale;
    if (dyna_wide_check(digits, scale) != DYNA_NUMBER_OK) return 0;
    if (!digits && (scale < 0 || scale > DYNA_DECIMAL_DIGITS)) scale = 0;
    int count = dyna_wide_digits(digits | 1);
    char *at = out;
    if (number->negative && digits) *at++ = '-';
    if (positional || (scale <= DYNA_DECIMAL_DIGITS && count - scale <= DYNA_DECIMAL_DIGITS))
        return (size_t)(write_positional(at, digits, count, scale) - out);
    return (size_t)(write_scientific(at, digits, count, scale) - out);
}

size_t dyna_decimal_write(char *out, const dyna_decimal_t *number) {
    return write_decimal(out, number, false);
}

DYNA_SHARED_WITH_FAKE size_t dyna_decimal_write_plain(char *out, const dyna_decimal_t *number) {
    dyna_decimal_t normal = dyna_decimal_normalize(*number);
    return write_decimal(out, &normal, true);
}

/* Reads what follows the E, up to the end of the text. It saturates far outside every range. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent) {
    bool negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end) return false;
    for (*exponent = 0; at < end; at++) {
        if (dyna_digit(*at) > 9) return false;
        if (*exponent < INT64_MAX / 100) *exponent = *exponent * 10 + dyna_digit(*at);
    }
    if (negative) *exponent = -*exponent;
    return true;
}

/* The digits of a number's text, with the zeros at their end held back. */
typedef struct {
    dyna_wide_t digits;
    int64_t count, zeros, scale;
    bool any;
} mantissa_t;

static const char *read_mantissa(mantissa_t *mantissa, const char *at, const char *end) {
    for (bool fraction = false; at < end; at++) {
        if (*at == '.' && !fraction) {
            fraction = true;
            continue;
        }
        unsigned digit = dyna_digit(*at);
        if (digit > 9) break;
        mantissa->any = true;
        mantissa->scale += fraction;
        if (!digit) {
            mantissa->zeros += mantissa->count > 0;
            continue;
        }
        mantissa->count += mantissa->zeros + 1;
        if (mantissa->count <= DYNA_DECIMAL_DIGITS)
            mantissa->digits = mantissa->digits * dyna_wide_power(mantissa->zeros + 1) + digit;
        mantissa->zeros = 0;
    }
    return at;
}

__attribute__((noinline)) static dyna_number_status_t read_any(dyna_decimal_t *out, dyna_str_t text) {
    const char *at = text.ptr;
    const char *end = at + text.len;
    bool negative = *at == '-';
    if (*at == '-' || *at == '+') at++;
    mantissa_t mantissa = {0};
    at = read_mantissa(&mantissa, at, end);
    int64_t exponent = 0;
    if (!mantissa.any) return DYNA_NUMBER_MALFORMED;
    if (at < end && ((*at != 'e' && *at != 'E') || !read_exponent(at + 1, end, &exponent)))
        return DYNA_NUMBER_MALFORMED;
    if (mantissa.count > DYNA_DECIMAL_DIGITS) return DYNA_NUMBER_TOO_PRECISE;

    /* Trailing zeros are part of the scale, unless they do not all fit. */
    int64_t kept = mantissa.count + mantissa.zeros <= DYNA_DECIMAL_DIGITS ? mantissa.zeros : 0;
    return dyna_wide_store(out, mantissa.digits * dyna_wide_power(kept),
                           mantissa.scale - exponent - (mantissa.zeros - kept), negative);
}

DYNA_SHARED_WITH_FAKE dyna_number_status_t dyna_decimal_read(dyna_decimal_t *out, dyna_str_t text) {
    if (!text.len) return DYNA_NUMBER_MALFORMED;
    if (text.len > SHORT_DIGITS) return read_any(out, text);

    /* Most numbers are a few digits with at most a sign and a point, which need no range check. */
    bool negative = text.ptr[0] == '-';
    const char *first = text.ptr + negative;
    const char *end = text.ptr + text.len;
    const char *at = first;
    uint64_t digits = 0;
    for (; at < end && dyna_digit(*at) <= 9; at++) digits = digits * 10 + dyna_digit(*at);
    if (at == first) return read_any(out, text);
    const char *fraction = at < end && *at == '.' ? at + 1 : at;
    for (at = fraction; at < end && dyna_digit(*at) <= 9; at++) digits = digits * 10 + dyna_digit(*at);
    if (at != end) return read_any(out, text);
    out->low = digits;
    out->high = 0;
    out->scale = (int32_t)(end - fraction);
    out->negative = negative && digits;
    return DYNA_NUMBER_OK;
}

int dyna_number_compare(dyna_str_t a, dyna_str_t b) {
    dyna_decimal_t left = dyna_decimal(0, 0);
    dyna_decimal_t right = left;
    dyna_decimal_read(&left, a);
    dyna_decimal_read(&right, b);
    return dyna_decimal_compare(left, right);
}
