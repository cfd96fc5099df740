/* Tests stored keys against the fields that were read with them. Every read of an entity does this for each
 * of its templated keys, so the usual parts are compared in place, without writing the key. */
#include "codec/record/kept.h"
#include "codec/record/key.h"
#include "core/keys/text.h"
#include "core/types/time_text.h"

static inline bool words_equal(const char *a, const char *b, size_t size) { return memcmp(a, b, size) == 0; }

/* Moves past `part` if the text goes on with it. Parts are short, so two overlapping words beat a call. */
static inline __attribute__((always_inline)) bool skip(dyna_str_t *rest, dyna_str_t part) {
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

static inline bool skip_digits(dyna_str_t *rest, size_t count, int64_t number) {
    uint64_t stored = 0;
    if (count > rest->len) return false;
    for (size_t i = 0; i < count; i++) {
        if (dyna_digit(rest->ptr[i]) > 9) return false;
        stored = stored * 10 + dyna_digit(rest->ptr[i]);
    }
    *rest = dyna_sn(rest->ptr + count, rest->len - count);
    return stored == (uint64_t)number;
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

/* Whether the part has the text that its field's attribute has in our own form. */
static inline bool repeats_attribute(const dyna_key_part_t *part, const dyna_type_t *type) {
    if (type->form != DYNA_FORM_DEFAULT || type->plain_tag != 'S') return false;
    return part->format == DYNA_KEY_TEXT ||
           (part->format == DYNA_KEY_TIME && part->width == DYNA_PRECISION_TICKS);
}

static inline bool is_own(const dyna_pass_t *pass, const dyna_key_def_t *key, dyna_str_t text) {
    enum { SAFE_DIGITS = 18 };
    dyna_str_t rest = text;
    if (!skip(&rest, key->prefix)) return false;
    for (const dyna_key_part_t *part = key->parts, *end = part + key->count; part != end; part++) {
        const dyna_field_t *field = part->field;
        const dyna_type_t *type = field->type;
        const void *value = pass->object + field->offset;
        size_t position = (size_t)(field - pass->record->fields);
        bool matches = false;
        if (field->compute || type->boxed) return is_written_so(key, pass->object, text);
        if (type->kind == DYNA_TYPE_STRING)
            matches = skip(&rest, *(const dyna_str_t *)value);
        else if (type->kind == DYNA_TYPE_INT && part->format == DYNA_KEY_DIGITS &&
                 part->digits <= SAFE_DIGITS)
            matches = skip_digits(&rest, part->digits, dyna_load_int(value, type->size));
        else if (position < DYNA_FEW_FIELDS && pass->noted_inputs >> position & 1 &&
                 repeats_attribute(part, type))
            matches =
                skip(&rest, dyna_tape_one_text(pass->item.document->strings, pass->notes->inputs[position]));
        else
            return is_written_so(key, pass->object, text);
        if (!matches || !skip(&rest, part->literal)) return false;
    }
    return !rest.len;
}

bool dyna_keys_are_own(const dyna_pass_t *pass) {
    const char *strings = pass->item.document->strings;
    if (pass->key_count > DYNA_FEW_KEYS) return false;
    for (uint32_t i = 0; i < pass->key_count; i++) {
        const uint64_t *value = pass->notes->keys[i].value;
        if (!is_own(pass, dyna_named_key(pass->record->entity, pass->notes->keys[i].name),
                    dyna_tape_one_text(strings, value)))
            return false;
    }
    return true;
}
