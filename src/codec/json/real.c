/* Converts between floating-point numbers and the text that DynamoDB stores. */
#include "codec/json/real.h"

#include "core/visibility.h"

#include <math.h>

/* Writes `count` digits with the point after the first `whole`, which may lie outside them. */
static size_t write_plain(char *out, const char *digits, int count, int whole) {
    char *at = out;
    if (whole <= 0) *at++ = '0';
    for (int i = whole < 0 ? whole : 0; i < count || i < whole; i++) {
        if (i == whole) *at++ = '.';
        *at++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    return (size_t)(at - out);
}

DYNA_SHARED_WITH_FAKE size_t dyna_real_write(char out[DYNA_REAL_TEXT_SIZE], double number, bool single) {
    size_t len = dyna_shim_real_write(out, number == 0 ? 0 : number, single);
    size_t sign = out[0] == '-', at = sign;
    char digits[DYNA_REAL_TEXT_SIZE];
    int count = 0, exponent = 0;
    for (; out[at] != 'e'; at++)
        if (out[at] != '.') digits[count++] = out[at];
    for (size_t i = at + 2; i < len; i++) exponent = exponent * 10 + (out[i] - '0');
    int whole = (out[at + 1] == '-' ? -exponent : exponent) + 1;
    if (whole >= -3 && (whole <= count || whole <= (single ? 7 : 15)))
        return sign + write_plain(out + sign, digits, count, whole);
    out[at] = 'E';
    return len;
}

dyna_number_status_t dyna_real_check(double number) {
    if (isnan(number)) return DYNA_NUMBER_MALFORMED;
    if (number >= 1e126 || number <= -1e126) return DYNA_NUMBER_TOO_LARGE;
    return number != 0 && number < 1e-130 && number > -1e-130 ? DYNA_NUMBER_TOO_SMALL : DYNA_NUMBER_OK;
}

DYNA_SHARED_WITH_FAKE dyna_number_status_t dyna_real_read(double *out, dyna_str_t text, bool single) {
    if (text.len > 1 && text.ptr[0] == '+' && text.ptr[1] != '-') text = dyna_sn(text.ptr + 1, text.len - 1);
    if (dyna_shim_real_read(out, text, single)) return DYNA_NUMBER_OK;
    dyna_decimal_t exact;
    dyna_number_status_t status = dyna_decimal_read(&exact, text);
    if (status == DYNA_NUMBER_OK) {
        double wide = dyna_decimal_to_double(exact);
        status = wide < 1 && wide > -1 ? DYNA_NUMBER_TOO_SMALL : DYNA_NUMBER_TOO_LARGE;
    }
    if (status != DYNA_NUMBER_TOO_SMALL) return status;
    *out = 0;
    return DYNA_NUMBER_OK;
}
