/* The stored values that a read takes for one and the same. The service compares what is stored, so a typed
 * condition or action has to name them all. */
#pragma once

#include "codec/expr/expr.h"

/* ---- What reads as missing ---- */

/* The DYNA_MISSING_IF_ bits of the values that read as missing at the path's step `position`. None if that is
 * raw, or may not be missing. */
unsigned dyna_missing_values(const dyna_resolved_path_t *path, size_t position);

/* ---- Values with a few spellings ---- */

enum { DYNA_MAX_OTHER_SPELLINGS = 3 };

/* It points into itself, so it must not be copied. */
typedef struct {
    dyna_value_t values[DYNA_MAX_OTHER_SPELLINGS];
    size_t count;
    char texts[2][DYNA_DECIMAL_TEXT_SIZE];
} dyna_other_spellings_t;

/* The spellings other than ours of a bool, a UUID or flags; none for the rest, or if `type` is NULL. */
void dyna_other_spellings(dyna_other_spellings_t *out, const dyna_type_t *type, const void *value);

/* ---- Values whose spellings are a range ---- */

/* Both ends belong to it. It points into itself, so it must not be copied. */
typedef struct {
    dyna_value_t low, high;
    char text[DYNA_DECIMAL_TEXT_SIZE];
} dyna_spelling_range_t;

/* The numbers that round to a float or double, or the texts of a time or duration, whose fraction may have
 * any length. False for other types, and if `type` is NULL. */
bool dyna_spelling_range(dyna_spelling_range_t *out, const dyna_type_t *type, const void *value);
