/* The 128-bit digits of a decimal, shared by its arithmetic and its text. */
#pragma once

#include "core/types/number.h"

__extension__ typedef unsigned __int128 dyna_wide_t;

/* A number's magnitude is below 10^DYNA_MAX_MAGNITUDE, and at least 10^DYNA_MIN_EXPONENT. */
enum { DYNA_MAX_MAGNITUDE = 126, DYNA_MIN_EXPONENT = -130 };

extern const uint64_t dyna_powers_of_ten[20];

static inline dyna_wide_t dyna_wide_of(const dyna_decimal_t *number) {
    return (dyna_wide_t)number->high << 64 | number->low;
}

/* `exponent` is 0 to 38. */
static inline dyna_wide_t dyna_wide_power(int64_t exponent) {
    if (exponent < 20) return dyna_powers_of_ten[exponent];
    return (dyna_wide_t)dyna_powers_of_ten[19] * dyna_powers_of_ten[exponent - 19];
}

/* 0 for zero. */
static inline int dyna_uint_digits(uint64_t number) {
    int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* bits times log10(2) */
    return estimate + (number >= dyna_powers_of_ten[estimate]);
}

static inline int dyna_wide_digits(dyna_wide_t digits) {
    uint64_t high = (uint64_t)(digits >> 64);
    if (!high) return dyna_uint_digits((uint64_t)digits);
    int estimate = (128 - __builtin_clzll(high)) * 1233 >> 12;
    return estimate + (digits >= dyna_wide_power(estimate));
}

/* Whether DynamoDB can hold digits / 10^scale. */
dyna_number_status_t dyna_wide_check(dyna_wide_t digits, int64_t scale);

/* Checks and stores it. */
dyna_number_status_t dyna_wide_store(dyna_decimal_t *out, dyna_wide_t digits, int64_t scale, bool negative);

/* The digits of `number` at `scale`, if that is exact and takes at most 38. */
dyna_number_status_t dyna_wide_at_scale(dyna_wide_t *out, dyna_decimal_t number, int64_t scale);

/* Exactly the last `width` (at most 38) digits, padded with zeros. */
void dyna_wide_write(char *out, dyna_wide_t digits, size_t width);
