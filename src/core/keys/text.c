/* Writes and reads keys by their templates. Reading writes each value again, so both apply one rule. */
#include "core/keys/text.h"

#include "core/ascii.h"
#include "core/fault.h"
#include "core/types/scalar.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"
#include "core/types/wide.h"
#include "core/utf8.h"

/* The text of one value, in `buffer` unless the value has its own. */
typedef struct {
    dyna_str_t text;
    char buffer[DYNA_MAX_PARTITION_KEY + 1];
} part_text_t;

/* Helpers return NULL, or one of these: what is wrong with the value. */
static const char unset[] = "is not set";
static const char too_long[] = "makes the key longer than DynamoDB allows";
static const char has_delimiter[] = "holds a delimiter";
static const char short_epoch[] = "lies outside 2001-09-09 to 2286-11-20, so its count has another width";
static const char no_member[] = "is no member of its enum";

bool dyna_key_part_is_lossless(const dyna_key_part_t *part) {
    return part->format != DYNA_KEY_TIME || part->width == DYNA_PRECISION_TICKS;
}

static const char *filled(part_text_t *written, size_t len, const char *otherwise) {
    written->text = dyna_sn(written->buffer, len);
    return len ? NULL : otherwise;
}

static void complement(char *digits, size_t len) {
    for (size_t i = 0; i < len; i++)
        if (dyna_digit(digits[i]) <= 9) digits[i] = (char)('0' + '9' - digits[i]);
}

static const char *write_signed(part_text_t *written, const dyna_key_part_t *part, dyna_decimal_t number) {
    dyna_wide_t digits = 0;
    dyna_number_status_t status = dyna_wide_at_scale(&digits, number, part->fraction);
    if (status == DYNA_NUMBER_FRACTION) return "has more fraction digits than its format";
    if (status != DYNA_NUMBER_OK || digits >= dyna_wide_power(part->digits + part->fraction))
        return "has more digits than its format";
    char *point = written->buffer + 1 + part->digits;
    dyna_wide_write(written->buffer + 1, digits, (size_t)part->digits + part->fraction);
    memmove(point + 1, point, part->fraction);
    *point = '.';
    written->buffer[0] = number.negative && digits ? 'N' : 'P';
    if (written->buffer[0] == 'N') complement(written->buffer, part->width);
    return filled(written, part->width, NULL);
}

static const char *write_number(part_text_t *written, const dyna_key_part_t *part, dyna_decimal_t number) {
    if (part->format == DYNA_KEY_SIGNED) return write_signed(written, part, number);
    if (part->format != DYNA_KEY_DIGITS)
        return filled(written, dyna_decimal_write_plain(written->buffer, &number), "is out of range");
    if (number.negative) return "is negative";
    if (dyna_uint_digits(number.low) > part->digits) return "has more digits than its format";
    dyna_digits_write(written->buffer, number.low, part->digits);
    return filled(written, part->digits, NULL);
}

static const char *write_enum(part_text_t *written, const dyna_key_part_t *part, const void *value) {
    const dyna_type_t *type = part->field->type;
    uint64_t position = dyna_load_uint(value, type->size);
    if (!position) return unset;
    if (position > type->enumeration->count) return no_member;
    const dyna_enum_member_t *member = &type->enumeration->members[position - 1];
    if (part->format == DYNA_KEY_DIGITS) return write_number(written, part, dyna_decimal(member->number, 0));
    written->text = member->name;
    return NULL;
}

static const char *write_flags(part_text_t *written, const dyna_key_part_t *part, uint64_t bits) {
    const dyna_enum_t *enumeration = part->field->type->enumeration;
    uint64_t unknown = bits;
    for (uint32_t i = 0; i < enumeration->count; i++) unknown &= ~(uint64_t)enumeration->members[i].number;
    return unknown ? no_member : write_number(written, part, dyna_decimal_from_uint64(bits));
}

static const char *write_custom(part_text_t *written, const dyna_key_part_t *part, const void *value) {
    size_t len = part->converter->format(value, written->buffer, sizeof written->buffer);
    if (len && part->width && len != part->width) return "has a text of another length than its key_width";
    return len < sizeof written->buffer ? filled(written, len, "is refused by its key converter") : too_long;
}

/* Other clients do not pad the count, so an instant with fewer or more digits has no key that both sort and
 * share. Its text is still written, to serve as the end of a range. */
static const char *write_epoch(part_text_t *written, const dyna_key_part_t *part,
                               const dyna_timestamp_t *at) {
    if (!at->set) return unset;
    uint64_t limit = dyna_powers_of_ten[part->digits];
    uint64_t count =
        at->ticks < 0 ? 0
                      : (uint64_t)(at->ticks / (part->fraction ? DYNA_TICKS_PER_MS : DYNA_TICKS_PER_SECOND));
    dyna_digits_write(written->buffer, count < limit ? count : limit - 1, part->digits);
    written->text = dyna_sn(written->buffer, part->digits);
    return count < limit / 10 || count >= limit ? short_epoch : NULL;
}

static const char *write_timestamp(part_text_t *written, const dyna_key_part_t *part,
                                   const dyna_timestamp_t *at) {
    if (part->format == DYNA_KEY_EPOCH) return write_epoch(written, part, at);
    if (part->format == DYNA_KEY_SPELLED)
        return filled(written, dyna_spelling_write(written->buffer, at, part->spelling), unset);
    return filled(written, dyna_timestamp_write(written->buffer, at, (dyna_precision_t)part->width), unset);
}

static const char *write_value(part_text_t *written, const dyna_key_part_t *part, const void *value) {
    const dyna_type_t *type = part->field->type;
    switch (type->kind) {
    case DYNA_TYPE_STRING: written->text = *(const dyna_str_t *)value; return NULL;
    case DYNA_TYPE_INT: return write_number(written, part, dyna_decimal(dyna_load_int(value, type->size), 0));
    case DYNA_TYPE_UINT:
        return write_number(written, part, dyna_decimal_from_uint64(dyna_load_uint(value, type->size)));
    case DYNA_TYPE_DECIMAL: return write_number(written, part, *(const dyna_decimal_t *)value);
    case DYNA_TYPE_ENUM: return write_enum(written, part, value);
    case DYNA_TYPE_FLAGS: return write_flags(written, part, dyna_load_uint(value, type->size));
    case DYNA_TYPE_UUID: return filled(written, dyna_uuid_write(written->buffer, value), NULL);
    case DYNA_TYPE_ULID: return filled(written, dyna_ulid_write(written->buffer, value), NULL);
    case DYNA_TYPE_DATE: return filled(written, dyna_date_write(written->buffer, value), unset);
    case DYNA_TYPE_TIMESTAMP: return write_timestamp(written, part, value);
    default: return write_custom(written, part, value);
    }
}

static const char *check_characters(dyna_str_t text) {
    for (size_t at = 0; at < text.len;) {
        uint32_t character = (unsigned char)text.ptr[at];
        size_t len = character < 0x80 ? 1 : dyna_utf8_read(&character, text.ptr + at, text.len - at);
        if (!len) return "is ill-formed UTF-8";
        if (character < ' ') return "holds a control character";
        if (character == DYNA_LAST_CHARACTER) return "holds U+10FFFF, which is reserved for bounds";
        at += len;
    }
    return NULL;
}

static const char *write_part(part_text_t *written, const dyna_key_def_t *key, const dyna_key_part_t *part,
                              const void *value) {
    const char *problem = value ? write_value(written, part, value) : unset;
    if (problem) return problem;
    if (part->width || part->format == DYNA_KEY_SPELLED)
        return part->converter ? check_characters(written->text) : NULL;
    dyna_str_t text = written->text;
    if (!text.ptr) return unset;
    if (!text.len) return "is empty";
    if (text.len > DYNA_MAX_PARTITION_KEY) return too_long;
    if (part->format != DYNA_KEY_RAW)
        for (const char *delimiter = key->delimiters; *delimiter; delimiter++)
            if (memchr(text.ptr, *delimiter, text.len)) return has_delimiter;
    return check_characters(text);
}

static dyna_code_t refuse(const dyna_key_def_t *key, const dyna_key_part_t *part, const char *problem) {
    if (problem == has_delimiter)
        return dyna_fail(DYNA_E_KEY_FORMAT, "%s cannot be part of the key \"%s\": it %s (one of \"%s\")",
                         part->field->name, key->text, problem, key->delimiters);
    return dyna_fail(DYNA_E_KEY_FORMAT, "%s cannot be part of the key \"%s\": it %s", part->field->name,
                     key->text, problem);
}

static bool append(dyna_key_text_t *out, dyna_str_t text, size_t limit) {
    if (text.len > limit - out->len) return false;
    if (text.len) memcpy(out->text + out->len, text.ptr, text.len);
    out->len += text.len;
    return true;
}

static inline dyna_code_t write_text(dyna_key_text_t *out, const dyna_key_def_t *key,
                                     const void *const *values, uint32_t count, bool is_bound) {
    size_t limit = dyna_key_limit(key);
    out->len = 0;
    if (!append(out, key->prefix, limit))
        return dyna_fail(DYNA_E_KEY_FORMAT, "the template of the key %s is longer than DynamoDB allows",
                         key->attribute.ptr);
    for (uint32_t i = 0; i < count; i++) {
        const dyna_key_part_t *part = &key->parts[i];
        part_text_t written;
        const char *problem = write_part(&written, key, part, values[i]);
        if (problem && !(is_bound && problem == short_epoch)) return refuse(key, part, problem);
        if (!append(out, written.text, limit) || !append(out, part->literal, limit))
            return refuse(key, part, too_long);
    }
    return DYNA_OK;
}

dyna_code_t dyna_key_text_write(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                                uint32_t count) {
    return write_text(out, key, values, count, false);
}

dyna_code_t dyna_key_bound_write(dyna_key_text_t *out, const dyna_key_def_t *key, const void *const *values,
                                 uint32_t count, bool last_of_value) {
    DYNA_TRY(write_text(out, key, values, count, true));
    const dyna_key_part_t *last = &key->parts[count - 1];
    if (last_of_value && last->format == DYNA_KEY_SPELLED && last->width)
        dyna_spelling_end_of_tick(out->text + out->len - last->literal.len - last->width, last->spelling);
    return DYNA_OK;
}

/* Readers may be lax: what they read is written again and compared. */

static bool read_number(dyna_decimal_t *number, const dyna_key_part_t *part, dyna_str_t text) {
    char digits[DYNA_DECIMAL_TEXT_SIZE];
    if (part->format == DYNA_KEY_SIGNED) {
        memcpy(digits, text.ptr, part->width);
        if (text.ptr[0] == 'N') complement(digits, part->width);
        digits[0] = text.ptr[0] == 'N' ? '-' : '+';
        text.ptr = digits;
    }
    return dyna_decimal_read(number, text) == DYNA_NUMBER_OK;
}

/* Its low 64 bits. */
static bool read_whole(uint64_t *bits, const dyna_key_part_t *part, dyna_str_t text) {
    dyna_decimal_t number;
    if (!read_number(&number, part, text)) return false;
    *bits = number.negative ? 0 - number.low : number.low;
    return true;
}

static bool read_enum(void *value, const dyna_key_part_t *part, dyna_str_t text) {
    const dyna_type_t *type = part->field->type;
    uint64_t number = 0;
    bool by_number = part->format == DYNA_KEY_DIGITS;
    if (by_number && !read_whole(&number, part, text)) return false;
    for (uint32_t i = 0; i < type->enumeration->count; i++) {
        const dyna_enum_member_t *member = &type->enumeration->members[i];
        if (by_number ? (uint64_t)member->number != number : !dyna_str_equal(member->name, text)) continue;
        dyna_store_uint(value, type->size, i + 1);
        return true;
    }
    return false;
}

static bool read_timestamp(dyna_timestamp_t *at, const dyna_key_part_t *part, dyna_str_t text) {
    if (part->format == DYNA_KEY_SPELLED) return dyna_spelling_read(at, text, part->spelling);
    if (part->format == DYNA_KEY_EPOCH) {
        uint64_t count;
        if (!dyna_ascii_number(text, &count)) return false;
        *at = dyna_timestamp_from_unix_ms((int64_t)count * (part->fraction ? 1 : 1000));
        return true;
    }
    char whole[] = "0001-01-01T00:00:00Z";
    if (text.len >= DYNA_PRECISION_SECOND) return dyna_timestamp_read(at, text);
    memcpy(whole, text.ptr, text.len);
    return dyna_timestamp_read(at, dyna_sn(whole, sizeof whole - 1));
}

static bool read_value(void *value, const dyna_key_part_t *part, dyna_str_t text) {
    const dyna_type_t *type = part->field->type;
    uint64_t bits;
    switch (type->kind) {
    case DYNA_TYPE_STRING: *(dyna_str_t *)value = text; return true;
    case DYNA_TYPE_DECIMAL: return read_number(value, part, text);
    case DYNA_TYPE_ENUM: return read_enum(value, part, text);
    case DYNA_TYPE_UUID: return dyna_uuid_read(value, text);
    case DYNA_TYPE_ULID: return dyna_ulid_read(value, text);
    case DYNA_TYPE_DATE: return dyna_date_read(value, text);
    case DYNA_TYPE_TIMESTAMP: return read_timestamp(value, part, text);
    case DYNA_TYPE_CUSTOM: return part->converter->parse(text, value);
    default:
        if (!read_whole(&bits, part, text)) return false;
        dyna_store_uint(value, type->size, bits);
        return true;
    }
}

static bool read_part(void *value, const dyna_key_def_t *key, const dyna_key_part_t *part, dyna_str_t text) {
    dyna_key_slot_t unwanted;
    if (!value && part->field->type->kind == DYNA_TYPE_CUSTOM) return true;
    if (!value) value = &unwanted;
    if (part->format == DYNA_KEY_SPELLED)
        return read_value(value, part, text) && dyna_spelling_matches(text, value, part->spelling);
    part_text_t written;
    return read_value(value, part, text) && !write_part(&written, key, part, value) &&
           dyna_str_equal(written.text, text);
}

static bool skip(dyna_str_t *rest, dyna_str_t literal) {
    if (literal.len > rest->len || !dyna_str_equal(dyna_sn(rest->ptr, literal.len), literal)) return false;
    *rest = dyna_sn(rest->ptr + literal.len, rest->len - literal.len);
    return true;
}

/* A value that varies in width holds no delimiter, so it ends where its literal starts. */
static size_t part_len(const dyna_key_part_t *part, dyna_str_t rest) {
    if (part->width) return part->width;
    if (part->format == DYNA_KEY_SPELLED) return dyna_spelling_span(part->spelling, rest);
    const char *end = part->literal.len ? memchr(rest.ptr, part->literal.ptr[0], rest.len) : NULL;
    return end ? (size_t)(end - rest.ptr) : rest.len;
}

dyna_code_t dyna_key_text_read(void *const *values, const dyna_key_def_t *key, dyna_str_t text) {
    bool fits = text.len && text.len <= dyna_key_limit(key) && skip(&text, key->prefix);
    for (uint32_t i = 0; fits && i < key->count; i++) {
        const dyna_key_part_t *part = &key->parts[i];
        size_t len = part_len(part, text);
        if (!len || len > text.len || !read_part(values[i], key, part, dyna_sn(text.ptr, len)))
            return dyna_fail(DYNA_E_KEY_FORMAT, "the text does not fit the key \"%s\" at %s", key->text,
                             part->field->name);
        text = dyna_sn(text.ptr + len, text.len - len);
        fits = skip(&text, part->literal);
    }
    if (fits && !text.len) return DYNA_OK;
    return dyna_fail(DYNA_E_KEY_FORMAT, "the text does not fit the key \"%s\"", key->text);
}
