/* The text of numbers, for hot paths: fixed buffers, no locale, and no last error. A writer returns the
 * length that it wrote, and adds no NUL. A reader leaves `out` alone unless it succeeds. */
#pragma once

#include <dynaloop/decimal.h>

typedef enum {
    DYNA_NUMBER_OK = 0,
    DYNA_NUMBER_MALFORMED,
    DYNA_NUMBER_TOO_PRECISE, /* over 38 significant digits */
    DYNA_NUMBER_TOO_LARGE,   /* for DynamoDB, or for the integer; also a negative one for an unsigned */
    DYNA_NUMBER_TOO_SMALL,   /* not zero, and below 1E-130 */
    DYNA_NUMBER_FRACTION     /* not whole, for an integer */
} dyna_number_status_t;

enum {
    DYNA_INT_TEXT_SIZE = 24,
    DYNA_DECIMAL_PLAIN_SIZE = 176 /* "-0.", 129 zeros and 38 digits fit */
};

/* Completes "the number ...", such as "has a fraction". */
const char *dyna_number_problem(dyna_number_status_t status);

size_t dyna_uint_write(char *out, uint64_t number);
size_t dyna_int_write(char *out, int64_t number);

/* The value of a digit; over 9 for any other character. */
static inline unsigned dyna_digit(char c) { return (unsigned char)c - (unsigned)'0'; }

extern const char dyna_digit_pairs[201];

/* Two digits of a number below 100. */
static inline void dyna_pair_write(char *out, unsigned number) {
    memcpy(out, dyna_digit_pairs + (size_t)2 * number, 2);
}

/* Exactly the last `width` digits of `number`, padded with zeros. */
void dyna_digits_write(char *out, uint64_t number, size_t width);

/* Any text of a whole number, "1E+3" and "2.0" too. */
dyna_number_status_t dyna_int_read(int64_t *out, dyna_str_t text);
dyna_number_status_t dyna_uint_read(uint64_t *out, dyna_str_t text);

dyna_number_status_t dyna_decimal_read(dyna_decimal_t *out, dyna_str_t text);

/* The stored text, with its scale, in DYNA_DECIMAL_TEXT_SIZE bytes. 0 if the number is not valid. */
size_t dyna_decimal_write(char *out, const dyna_decimal_t *number);

/* The canonical text, as DynamoDB returns it, in DYNA_DECIMAL_PLAIN_SIZE bytes: no exponent, no trailing
 * zero in the fraction and no sign on zero. 0 if the number is not valid. */
size_t dyna_decimal_write_plain(char *out, const dyna_decimal_t *number);

/* The digits from the first to the last that is not zero; 0 for zero. */
int dyna_decimal_significant_digits(dyna_decimal_t number);

/* Orders two texts by value. One that is no valid number counts as zero. */
int dyna_number_compare(dyna_str_t a, dyna_str_t b);
