/* A key as one flat string, which is how a read remembers where it stands: for each attribute its name, then
 * its kind and contents. The empty string is no key. */
#pragma once

#include "codec/query/packed.h"
#include "codec/value/value.h"

enum {
    /* An index has at most 8 key attributes, and its table 2. */
    DYNA_MAX_READ_KEYS = 10,
    /* Names have at most 255 bytes and values 2,048, with room for their lengths. */
    DYNA_MAX_PACKED_KEY = DYNA_MAX_READ_KEYS * (255 + 2048 + 8)
};

/* A key taken apart. Names and values are views into the packed key, and not NUL-terminated. */
typedef struct {
    dyna_attribute_t attributes[DYNA_MAX_READ_KEYS];
    size_t count;
} dyna_open_key_t;

static inline dyna_item_t dyna_open_key_item(const dyna_open_key_t *key) {
    return dyna_item(key->attributes, key->count);
}

/* Packs into `arena`. Numbers must be text. Fails with DYNA_E_INVALID_ARGUMENT unless there are 1 to
 * DYNA_MAX_READ_KEYS attributes, each S, N or B. */
dyna_code_t dyna_packed_key_make(dyna_item_t key, dyna_arena_t *arena, dyna_str_t *packed);

/* Packs the attributes `names` of a reply's item, or with NULL all of a reply's key. DYNA_E_BAD_REPLY if
 * that gives no key. */
dyna_code_t dyna_packed_key_read(dyna_node_t item, const dyna_str_t *names, size_t count, dyna_arena_t *arena,
                                 dyna_str_t *packed);

/* Whether `packed` has the right form. What its values hold is checked when they are written. */
bool dyna_packed_key_open(dyna_str_t packed, dyna_open_key_t *key);

/* Writes it as DynamoDB JSON. DYNA_E_INVALID_ARGUMENT if it is no key. */
dyna_code_t dyna_packed_key_write(dyna_buf_t *buf, dyna_str_t packed);
