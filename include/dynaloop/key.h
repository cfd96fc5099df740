/* Keys: their limits, their text, and how a type of your own stands in one.
 *
 * A builder such as order_key or order_sk_between holds values, not text, and borrows their strings. A value
 * that cannot be part of the key is refused with DYNA_E_KEY_FORMAT by the verb that takes it. All of this is
 * safe on any thread. */
#pragma once

#include <dynaloop/decimal.h>
#include <dynaloop/model.h>
#include <dynaloop/ulid.h>
#include <dynaloop/uuid.h>

DYNA_BEGIN_DECLS

enum {
    DYNA_MAX_PARTITION_KEY = 2048, /* bytes, as in DynamoDB */
    DYNA_MAX_SORT_KEY = 1024,
    DYNA_MAX_KEY_INPUTS = 8 /* placeholders in a partition or sort key, over all its attributes */
};

/* A key, a prefix or a bound as it is stored. `text` is NUL-terminated. */
typedef struct {
    size_t len;
    char text[DYNA_MAX_PARTITION_KEY + 8];
} dyna_key_text_t;

static inline dyna_str_t dyna_key_str(const dyna_key_text_t *key) { return dyna_sn(key->text, key->len); }

/* How a type of your own stands in a key template. */
typedef struct {
    /* Writes at most `size` bytes and returns the length of the whole text, as snprintf does; 0 refuses. */
    size_t (*format)(const void *value, char *out, size_t size);
    /* Fills the zeroed `value`, which may point into `text`; false refuses. */
    bool (*parse)(dyna_str_t text, void *value);
} dyna_key_converter_t;

DYNA_END_DECLS

#include <dynaloop/internal/key.h>
