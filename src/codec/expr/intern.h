/* A set of short texts that numbers them in the order they came: placeholders, and the paths of an update. */
#pragma once

#include "core/buf.h"

/* An expression has 4 KB, so no valid request comes near the limit, and chains stay short. */
enum { DYNA_INTERN_BUCKETS = 256, DYNA_INTERN_LIMIT = 8192 };

typedef struct {
    size_t offset, len;
    uint32_t hash;
    uint16_t next; /* in its bucket: a position plus 1, or 0 */
    uint16_t tag;  /* the caller's; 0 at first */
} dyna_interned_t;

typedef struct {
    dyna_buf_t text, entries;
    uint16_t buckets[DYNA_INTERN_BUCKETS];
} dyna_intern_t;

void dyna_intern_init(dyna_intern_t *set, dyna_pool_t *pool);
void dyna_intern_free(dyna_intern_t *set);

/* Takes what the caller has added to `set->text` since `start`, and gives its entry, old or new, which is
 * valid until the next call. Fails if memory ran out or the set is full. */
dyna_code_t dyna_intern_take(dyna_intern_t *set, size_t start, dyna_interned_t **entry);

static inline size_t dyna_intern_count(const dyna_intern_t *set) {
    return set->entries.len / sizeof(dyna_interned_t);
}

static inline dyna_interned_t *dyna_intern_at(const dyna_intern_t *set, size_t position) {
    return (dyna_interned_t *)(void *)set->entries.data + position;
}
