/* The members of sets and maps, in linear time: hashing, finding a duplicate, and comparing in any order. */
#pragma once

#include "core/buf.h"

#include <dynaloop/decimal.h>

/* Hashes differ from one process to the next. Equal numbers have equal hashes. */
uint64_t dyna_text_hash(dyna_str_t text);
uint64_t dyna_seeded_hash(uint64_t start, dyna_str_t text);
uint64_t dyna_decimal_hash(dyna_decimal_t number);
uint64_t dyna_number_hash(dyna_str_t text);

enum { DYNA_FEW_MEMBERS = 8 };

/* Finds a duplicate among JSON strings as they are written to `buf`. */
typedef struct {
    const dyna_buf_t *buf;
    struct dyna_span {
        size_t start, len;
    } few[DYNA_FEW_MEMBERS], *table;
    size_t count, mask, capacity;
    bool numeric; /* the strings hold numbers, which are compared by value */
} dyna_distinct_t;

dyna_code_t dyna_distinct_reserve(dyna_distinct_t *distinct, size_t count);

/* For at most `count` strings. On success, end with dyna_distinct_free. */
static inline dyna_code_t dyna_distinct_init(dyna_distinct_t *distinct, const dyna_buf_t *buf, size_t count,
                                             bool numeric) {
    distinct->buf = buf;
    distinct->table = NULL;
    distinct->count = 0;
    distinct->numeric = numeric;
    return count <= DYNA_FEW_MEMBERS ? DYNA_OK : dyna_distinct_reserve(distinct, count);
}

/* Takes the quoted string from `start` to the end of the buffer, and refuses it if it was there before. */
dyna_code_t dyna_distinct_add(dyna_distinct_t *distinct, size_t start);

static inline void dyna_distinct_free(dyna_distinct_t *distinct) {
    if (distinct->table) dyna_pool_give(distinct->buf->pool, distinct->table, distinct->capacity);
}

typedef struct {
    size_t size;
    uint64_t (*hash)(const void *member, const void *ctx);
    bool (*equal)(const void *a, const void *b, const void *ctx);
    const void *ctx;
} dyna_members_t;

/* Whether two arrays of `count` members hold the same, in any order. */
bool dyna_members_match(const dyna_members_t *members, const void *a, const void *b, size_t count);
