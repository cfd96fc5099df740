/* Floating-point numbers as DynamoDB's number text. `single` means that the number is a float. */
#pragma once

#include "codec/json/shim.h"
#include "core/types/number.h"

/* The shortest text of a finite number that reads back the same, spelt as .NET does: 0.25, 1E+15, 1.5E-07.
 * Returns its length. */
size_t dyna_real_write(char out[DYNA_REAL_TEXT_SIZE], double number, bool single);

/* Whether DynamoDB can store it; NaN is malformed. */
dyna_number_status_t dyna_real_check(double number);

/* Rounds to the nearest; what is too small becomes 0. */
dyna_number_status_t dyna_real_read(double *out, dyna_str_t text, bool single);
