/* The stored values that a read takes for one and the same. The service compares what is stored, so a typed
 * condition or action has to name them all. */
#pragma once

#include "codec/expr/expr.h"

/* ---- What reads as missing ---- */

/* The DYNA_MISSING_IF_ bits of the values that read as missing at the path's step `position`. None if that is
 * raw, or may not be missing. */
unsigned dyna_missing_values(const dyna_resolved_path_t *path, size_t position);

/* Whether any function below knows another spelling for some value of the type. */
bool dyna_has_other_spellings(const dyna_type_t *type);

/* ---- Values with a few spellings ---- */

enum { DYNA_MAX_OTHER_SPELLINGS = 32 };

/* It points into itself, so it must not be copied. */
typedef struct {
    dyna_value_t values[DYNA_MAX_OTHER_SPELLINGS];
    size_t count;
    char texts[3][DYNA_DECIMAL_TEXT_SIZE];
} dyna_other_spellings_t;

/* The spellings that are neither ours nor in the range below: those of a bool, an id or flags, a time since
 * 1970 with its fraction, and a number as text with leading zeros. None for the rest, or if `type` is NULL.
 */
void dyna_other_spellings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value);

/* For an element of a list or set, to which the service applies no range: those, and the usual ones of the
 * range.
 */
void dyna_element_spellings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value);

/* A time since 1970 with the fraction that a write cuts off and other clients store. False for other values.
 */
bool dyna_uncut_epoch(dyna_value_t *out, const dyna_type_t *type, const void *value);

/* ---- Values whose spellings are a range ---- */

/* Both ends belong to it. It points into itself, so it must not be copied. */
typedef struct {
    dyna_value_t low, high;
    char text[DYNA_DECIMAL_TEXT_SIZE];
} dyna_spelling_range_t;

/* The numbers that round to a float or double, or the texts of a time, a duration or a number as text, whose
 * fraction may have any length, and those of a timestamp in nanoseconds. False for other types, and if `type`
 * is NULL. */
bool dyna_spelling_range(dyna_spelling_range_t *out, const dyna_type_t *type, const void *value);

/* Whether what we write can lie outside that range: a number with an exponent, or a shortened fraction. */
bool dyna_own_spelling_may_leave_range(const dyna_type_t *type);
