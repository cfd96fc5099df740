/* Tests a stored key against the fields that were read with it. Every read of an entity does this for each of
 * its templated keys, so the usual parts are compared in place, without writing the key. */
#include "codec/record/key.h"
#include "codec/record/parts.h"
#include "core/keys/text.h"

static inline bool words_equal(const char *a, const char *b, size_t size) { return memcmp(a, b, size) == 0; }

/* Moves past `part` if the text goes on with it. Parts are short, so two overlapping words beat a call. */
static inline bool skip(dyna_str_t *rest, dyna_str_t part) {
    const char *a = rest->ptr, *b = part.ptr;
    size_t len = part.len;
    if (!len) return true;
    if (len > rest->len) return false;
    *rest = dyna_sn(a + len, rest->len - len);
    if (len > 16) return words_equal(a, b, len);
    if (len >= 8) return words_equal(a, b, 8) && words_equal(a + len - 8, b + len - 8, 8);
    if (len >= 4) return words_equal(a, b, 4) && words_equal(a + len - 4, b + len - 4, 4);
    return a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1];
}

static inline bool skip_digits(dyna_str_t *rest, size_t count, uint64_t number) {
    if (count > rest->len) return false;
    for (size_t i = count; i-- > 0; number /= 10)
        if (dyna_digit(rest->ptr[i]) != number % 10) return false;
    *rest = dyna_sn(rest->ptr + count, rest->len - count);
    return number == 0;
}

static __attribute__((noinline)) bool is_written_so(const dyna_key_def_t *key, const char *record,
                                                    dyna_str_t text) {
    const void *values[DYNA_MAX_KEY_INPUTS];
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (field->compute) return false;
        values[i] = dyna_slot_value(field->type, record + field->offset);
    }
    dyna_key_text_t own;
    return dyna_key_text_write(&own, key, values, key->count) == DYNA_OK &&
           dyna_str_equal(dyna_key_str(&own), text);
}

bool dyna_key_is_own(const dyna_key_def_t *key, const void *record, dyna_str_t text) {
    dyna_str_t rest = text;
    if (!skip(&rest, key->prefix)) return false;
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_key_part_t *part = &key->parts[i];
        const dyna_type_t *type = part->field->type;
        const void *value = (const char *)record + part->field->offset;
        bool matches = false;
        if (part->field->compute || type->boxed) return is_written_so(key, record, text);
        if (type->kind == DYNA_TYPE_STRING)
            matches = skip(&rest, *(const dyna_str_t *)value);
        else if (type->kind == DYNA_TYPE_INT && part->format == DYNA_KEY_DIGITS)
            matches = skip_digits(&rest, part->digits, (uint64_t)dyna_load_int(value, type->size));
        else
            return is_written_so(key, record, text);
        if (!matches || !skip(&rest, part->literal)) return false;
    }
    return !rest.len;
}
