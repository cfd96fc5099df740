/* Decimals to and from doubles. The text in between has no decimal point, so no locale affects it. */
#include "core/types/wide.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double dyna_decimal_to_double(dyna_decimal_t number) {
    if (!dyna_decimal_is_valid(number)) return NAN;
    char text[DYNA_DECIMAL_TEXT_SIZE] = {0};
    text[0] = dyna_decimal_sign(number) < 0 ? '-' : '+';
    dyna_wide_write(text + 1, dyna_wide_of(&number), DYNA_DECIMAL_DIGITS);
    text[DYNA_DECIMAL_DIGITS + 1] = 'e';
    dyna_int_write(text + DYNA_DECIMAL_DIGITS + 2, -(int64_t)number.scale);
    return strtod(text, NULL);
}

/* `real` rounded to `count` significant digits. */
static dyna_decimal_t rounded(double real, int count) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, real);
    const char *exponent = strrchr(text, 'e');
    int64_t digits = 0;
    for (const char *at = text; at < exponent; at++)
        if (dyna_digit(*at) <= 9) digits = digits * 10 + dyna_digit(*at);
    int64_t power = 0;
    dyna_int_read(&power, dyna_s(exponent + 1));
    return dyna_decimal(real < 0 ? -digits : digits, count - 1 - (int32_t)power);
}

dyna_code_t dyna_decimal_from_double(dyna_decimal_t *out, double real) {
    for (int count = DBL_DIG; isfinite(real) && count <= DBL_DECIMAL_DIG; count++) {
        dyna_decimal_t number = rounded(real, count);
        if (dyna_decimal_to_double(number) != real) continue;
        *out = dyna_decimal_normalize(number);
        return DYNA_OK;
    }
    return dyna_fail(DYNA_E_RANGE, "the double is not finite, or its magnitude is outside 1E-130 to 1E+126");
}
