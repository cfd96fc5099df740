/* Splits a key whose values are in other spellings, and so may not have the widths of ours. */
#include "core/keys/foreign_key.h"

#include "core/keys/text.h"
#include "core/types/foreign_text.h"
#include "core/types/number.h"
#include "core/types/scalar.h"

static bool has_at(dyna_str_t text, size_t at, dyna_str_t literal) {
    return literal.len <= text.len - at &&
           (!literal.len || memcmp(text.ptr + at, literal.ptr, literal.len) == 0);
}

static bool read_whole(void *value, const dyna_type_t *type, dyna_str_t piece) {
    uint64_t number = 0;
    for (size_t i = 0; i < piece.len; i++)
        if (dyna_digit(piece.ptr[i]) > 9) return false;
    if (dyna_uint_read(&number, piece) != DYNA_NUMBER_OK ||
        number >> (8 * type->size - 1) > (type->kind == DYNA_TYPE_UINT))
        return false;
    dyna_store_uint(value, type->size, number);
    return true;
}

static bool read_other_spelling(void *value, const dyna_key_part_t *part, dyna_str_t piece) {
    const dyna_type_t *type = part->field->type;
    switch (type->kind) {
    case DYNA_TYPE_TIMESTAMP:
        if (dyna_timestamp_read_any(value, piece) != DYNA_TIMESTAMP_ZONED) return false;
        ((dyna_timestamp_t *)value)->offset_minutes = 0;
        return true;
    case DYNA_TYPE_UUID: return dyna_uuid_read_any(value, piece);
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT: return read_whole(value, type, piece);
    default: return false;
    }
}

static bool read_own_spelling(void *value, const dyna_key_def_t *key, const dyna_key_part_t *part,
                              dyna_str_t piece) {
    dyna_key_part_t alone = *part;
    dyna_key_def_t only = *key;
    alone.literal = only.prefix = dyna_s("");
    only.parts = &alone;
    only.count = 1;
    return dyna_key_text_read(&value, &only, piece) == DYNA_OK;
}

/* Reads the part at the start of `rest` into `value`, which may be NULL. Returns its length, or 0. */
static size_t read_part(void *value, const dyna_key_def_t *key, const dyna_key_part_t *part,
                        dyna_str_t rest) {
    bool last = part == key->parts + key->count - 1;
    dyna_key_slot_t unwanted;
    /* Between two placeholders without a literal, only our own width tells where the first ends. */
    bool delimited = last || part->literal.len;
    for (size_t len = 1; len <= rest.len; len++) {
        if (!has_at(rest, len, part->literal) || (last && len + part->literal.len != rest.len)) continue;
        dyna_str_t piece = dyna_sn(rest.ptr, len);
        if (read_own_spelling(value, key, part, piece) ||
            (delimited && read_other_spelling(value ? value : &unwanted, part, piece)))
            return len;
    }
    return 0;
}

bool dyna_foreign_key_read(void *value, const dyna_key_def_t *key, const dyna_key_part_t *wanted,
                           dyna_str_t text) {
    if (text.len > DYNA_MAX_PARTITION_KEY || !has_at(text, 0, key->prefix)) return false;
    size_t at = key->prefix.len;
    for (const dyna_key_part_t *part = key->parts; part != key->parts + key->count; part++) {
        size_t len = at < text.len ? read_part(part == wanted ? value : NULL, key, part,
                                               dyna_sn(text.ptr + at, text.len - at))
                                   : 0;
        if (!len) return false;
        at += len + part->literal.len;
    }
    return true;
}
