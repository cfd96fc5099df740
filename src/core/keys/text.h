/* The text of a templated key: written from values, read back into them, and stepped to its neighbours.
 * Failures are DYNA_E_KEY_FORMAT, with a message that names placeholder and template but no value. */
#pragma once

#include <dynaloop/key.h>

static inline size_t dyna_key_limit(const dyna_key_def_t *key) {
    return key->sort ? DYNA_MAX_SORT_KEY : DYNA_MAX_PARTITION_KEY;
}

/* Whether the key holds all of the value, so that parsing gives it back. */
bool dyna_key_part_is_lossless(const dyna_key_part_t *part);

/* The text through the literal after the first `count` values. It is not NUL-terminated. */
dyna_code_t dyna_key_text_write(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                                uint32_t count);

/* The same for the end of a range, whose last value need not be one that a key can hold. With
 * `last_of_value`, the text is the greatest of those that read as that value. */
dyna_code_t dyna_key_bound_write(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                                 uint32_t count, bool last_of_value);

/* Fills the zeroed `values[i]`, or skips one that is NULL, if writing them gives `text` back. Strings are
 * views into `text`. */
dyna_code_t dyna_key_text_read(void *const *values, const dyna_key_def_t *key, dyna_str_t text);

/* Appends the greatest character that fits below `limit` bytes, U+10FFFF if there is room, so that the text
 * is no less than any key that begins with it. */
void dyna_key_text_close(dyna_key_text_t *text, size_t limit);

/* Make the text a bound that is above it and no greater than the next key, or below it and no less than the
 * previous one. False if there is no such key. */
bool dyna_key_text_after(dyna_key_text_t *text, size_t limit);
bool dyna_key_text_before(dyna_key_text_t *text, size_t limit);

/* Whether the part's text has a fixed width, and digits that dyna_key_digits_step knows. */
static inline bool dyna_key_part_steps(const dyna_key_part_t *part) {
    dyna_type_kind_t kind = part->field->type->kind;
    return part->width && kind != DYNA_TYPE_CUSTOM && kind != DYNA_TYPE_ULID;
}

/* Moves the text of such a part one up or down in its last digit. False if it is at that end. */
bool dyna_key_digits_step(char *text, const dyna_key_part_t *part, bool up);
